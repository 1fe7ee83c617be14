//! A mistake beside an API key never sends the key to another server.

use jarvis_engines::service;
use serde_json::json;

use crate::support::{Sandbox, write};

const PROVIDER: &str = "[providers.gw]\ntype = 'openai'\napi_key = 'plainwords'\n";
const MODEL: &str = "[models.m]\nprovider = 'gw'\nmodel = 'x'\n";
const UNREAD_URLS: [&str; 8] = [
    "base_url = ['https://gw.test']",
    "base_url = { url = 'https://gw.test' }",
    "baseurl = 'https://gw.test'",
    "baseUrl = 'https://gw.test'",
    "bsae_url = 'https://gw.test'",
    "url = 'https://gw.test'",
    "api_base = 'https://gw.test'",
    "custom_headers.base_url = 'https://gw.test'",
];

#[test]
fn a_providers_unread_url_is_an_error_for_it_and_for_its_models() {
    let in_env =
        ["env.OPENAI_BASE_URL = 1", "env.OPENAI_BASE_UR = 'x'", "env.ANTHROPIC_BASE_URL = 'x'"];
    for line in UNREAD_URLS.into_iter().chain(in_env) {
        let sandbox = Sandbox::with_config(format!("{PROVIDER}{line}\n{MODEL}"));
        for command in ["resolve provider gw", "resolve model -m m"] {
            sandbox.run(command).exits(2).warns("config.toml:4").hides("api.openai.com");
        }
        sandbox.run("doctor").exits(1).prints("config.toml:4");
    }
}

#[test]
fn an_unread_url_counts_unless_the_url_in_use_would_win_anyway() {
    let (unread, good) =
        ("[providers.gw]\nbaseurl = 'https://a.test'", "base_url = 'https://b.test'");
    let sandbox = Sandbox::with_config(format!("{PROVIDER}{good}"));
    write(&sandbox.config.with_file_name("config.d/a.toml"), unread);
    sandbox.run("resolve provider gw").exits(0).prints("https://b.test");

    let sandbox = Sandbox::with_config(unread);
    write(&sandbox.config.with_file_name("config.d/a.toml"), format!("{PROVIDER}{good}"));
    sandbox.run("resolve provider gw").exits(2).warns("`baseurl`");
}

#[test]
fn a_url_that_means_something_else_is_no_mistake() {
    let others = "docs_url = 'https://a.test'\nbase_url = ''\nenv.HTTPS_PROXY = 'https://a.test'\n\
                  custom_headers.Host = 'a.test'\nsource.url = 'https://a.test'";
    let sandbox = Sandbox::with_config(format!("{PROVIDER}{others}"));
    sandbox.run("resolve provider gw").exits(0).prints("api.openai.com");
}

#[test]
fn a_type_that_is_not_text_does_not_fall_back_to_the_providers_name() {
    let sandbox = Sandbox::with_config("[providers.openai]\ntype = ['anthropic']\napi_key = 'k'");
    sandbox.run("resolve provider openai").exits(2).warns("no known `type`");
}

#[test]
fn a_models_own_key_never_falls_back_to_its_providers_server() {
    let incomplete = [
        "base_url = 'https://gw.test'",
        "base_url = 'https://gw.test'\nprotocol = 'opnai'",
        "protocol = 'anthropic'",
    ];
    for lines in UNREAD_URLS.into_iter().chain(incomplete) {
        let sandbox = Sandbox::with_config(format!("{PROVIDER}{MODEL}api_key = 'own'\n{lines}"));
        sandbox.run("resolve model -m m").exits(2).hides("api.openai.com");
        sandbox.run("doctor").exits(1);
    }
    let same_vendor = format!("{PROVIDER}{MODEL}api_key = 'own'\nprotocol = 'openai_responses'");
    Sandbox::with_config(same_vendor).run("resolve model -m m").cleanly();
}

#[test]
fn a_models_own_key_stays_behind_when_a_stronger_url_replaces_its_own() {
    let sandbox = Sandbox::with_config("[providers.gw]\nbase_url = 'https://b.test'");
    let model = format!("{MODEL}api_key = 'own'\nprotocol = 'kimi'\nbase_url = 'https://a.test'");
    write(
        &sandbox.config.with_file_name("config.d/a.toml"),
        format!("[providers.gw]\ntype = 'kimi'\n{model}"),
    );
    let provider =
        &sandbox.run("resolve model -m m --json").warns("is not sent").json()["provider"];
    assert_eq!(
        json!([provider["baseUrl"]["value"], provider["apiKey"]]),
        json!(["https://b.test", null])
    );
}

#[test]
fn a_services_unread_url_disables_it_and_keeps_its_key() {
    for line in UNREAD_URLS {
        for name in ["brave", "moonshot_search", "moonshot_fetch"] {
            let sandbox = Sandbox::with_config("active_search_provider = 'brave'");
            let drop_in = format!("[services.{name}]\napi_key = 'plainwords'\n{line}");
            write(&sandbox.config.with_file_name("config.d/a.toml"), drop_in);
            sandbox.run(&format!("resolve service {name}")).exits(2).warns("a.toml:3");
            let snapshot = sandbox.registry().snapshot();
            let service = match name {
                "brave" => service::brave(&snapshot),
                "moonshot_search" => service::moonshot_search(&snapshot),
                _ => service::fetch(&snapshot),
            };
            assert_eq!((service.enabled, service.api_key), (false, None), "{name}: {line}");
        }
    }
}

#[test]
fn a_misspelt_variable_for_a_url_is_an_error() {
    let sandbox = Sandbox::with_config("active_search_provider = 'brave'");
    let brave = [("JARVIS_BRAVE_API_KEY", "k"), ("JARVIS_BRAVE_URL", "https://gw.test")];
    sandbox.run_with(&brave, "resolve service search").exits(2).warns("set JARVIS_BRAVE_BASE_URL");
    let model = [
        ("JARVIS_MODEL_NAME", "m"),
        ("JARVIS_MODEL_API_KEY", "k"),
        ("JARVIS_MODEL_BASEURL", "https://gw.test"),
    ];
    sandbox.run_with(&model, "resolve model").exits(2).warns("set JARVIS_MODEL_BASE_URL");
}

#[test]
fn a_variable_that_is_no_url_does_not_send_its_key_to_the_stored_one() {
    let sandbox = Sandbox::with_config("services.moonshot_fetch.base_url = 'https://stored.test'");
    let variables = [("JARVIS_WEB_FETCH_BASE_URL", "gw.test"), ("JARVIS_WEB_FETCH_API_KEY", "k")];
    sandbox
        .run_with(&variables, "resolve service fetch")
        .exits(2)
        .warns("starts with https://")
        .hides("stored.test");
}
