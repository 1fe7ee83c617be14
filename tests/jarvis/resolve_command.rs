//! `resolve`: models, providers, services, headers and the system.

use jarvis_engines::headers::{self, HeaderSource, Request};
use jarvis_engines::{HOST, auth, model, provider, service};
use jarvis_registry::{Registry, Snapshot};
use serde_json::{Value, json};
use std::sync::Arc;

use crate::support::{SAMPLE, Sandbox};

fn snapshot(config: &str, variables: &[(&str, &str)]) -> Arc<Snapshot> {
    let builder = Registry::builder(&HOST).config_text(config);
    variables
        .iter()
        .fold(builder, |builder, (name, text)| builder.variable(name, text))
        .build()
        .unwrap()
        .snapshot()
}

/// Returns an array of the values at `pointers`, which are JSON pointers separated by spaces.
fn values_at(json: &Value, pointers: &str) -> Value {
    pointers.split(' ').map(|pointer| json.pointer(pointer).cloned().unwrap_or_default()).collect()
}

const TEMPORARY: [(&str, &str); 2] =
    [("JARVIS_MODEL_NAME", "trial"), ("JARVIS_MODEL_API_KEY", "hunter2")];

fn resolve_temporary_model(more: &[(&str, &str)]) -> crate::support::Reply {
    Sandbox::with_config(SAMPLE)
        .run_with(&[&TEMPORARY, more].concat(), "resolve model --json")
        .hides("hunter2")
}

#[test]
fn the_model_comes_from_the_option_then_the_variables_then_the_file() {
    let sandbox = Sandbox::with_config(SAMPLE);
    let chosen = |variables, options| {
        values_at(
            &sandbox.run_with(variables, &format!("resolve model --json {options}")).json(),
            "/source /model /provider/type",
        )
    };
    assert_eq!(chosen(&[], ""), json!(["config", "large", "openai"]));
    assert_eq!(chosen(&TEMPORARY, ""), json!(["env", "trial", "kimi"]));
    assert_eq!(chosen(&TEMPORARY, "-m work/large"), json!(["argument", "large", "openai"]));
    sandbox.run("resolve model -m other").warns("`other` matches no table");
    sandbox.run("resolve model").prints("[REDACTED] (config)").hides("sk-fixture");
    Sandbox::new().run("resolve model").exits(1).warns("default_model");

    sandbox.run_with(&TEMPORARY, "disable tower").exits(0);
    assert_eq!(sandbox.config_text(), SAMPLE.replace("tower = true", "tower = false"));
}

#[test]
fn the_temporary_model_has_its_defaults_and_only_its_protocols_options() {
    let defaults = values_at(
        &resolve_temporary_model(&[]).json(),
        "/displayName /maxContextSize /capabilities /provider/baseUrl/value",
    );
    assert_eq!(
        defaults,
        json!(["trial", 262144, ["image_in", "thinking"], "https://api.moonshot.ai/v1"])
    );
    for (protocol, expected) in [
        ("OpenAI", json!(["https://api.openai.com/v1", null, "why", null, "max", ["a", "b"]])),
        ("anthropic", json!([null, 9, null, false, "max", ["a", "b"]])),
    ] {
        let reply = resolve_temporary_model(&[
            ("JARVIS_MODEL_PROVIDER_TYPE", protocol),
            ("JARVIS_MODEL_MAX_OUTPUT_SIZE", "9"),
            ("JARVIS_MODEL_REASONING_KEY", "why"),
            ("JARVIS_MODEL_ADAPTIVE_THINKING", "off"),
            ("JARVIS_MODEL_THINKING_EFFORT", "MAX"),
            ("JARVIS_MODEL_CAPABILITIES", " a,,b, a"),
        ]);
        assert_eq!(
            values_at(
                &reply.json(),
                "/provider/baseUrl/value /maxOutputSize /reasoningKey /adaptiveThinking /thinkingEffort /capabilities"
            ),
            expected
        );
    }
    let model = model::choose(&snapshot("", &TEMPORARY), None).unwrap();
    assert!(!format!("{model:?}").contains("hunter2"));
    assert_eq!(model.provider.unwrap().api_key.unwrap().value.expose(), "hunter2");
}

#[test]
fn a_missing_key_or_an_invalid_value_is_fatal_only_with_a_model_name() {
    for (name, text) in [
        ("JARVIS_MODEL_API_KEY", " "),
        ("JARVIS_MODEL_PROVIDER_TYPE", "vertexai"),
        ("JARVIS_MODEL_BASE_URL", "example.com"),
        ("JARVIS_MODEL_MAX_CONTEXT_SIZE", "0"),
        ("JARVIS_MODEL_MAX_OUTPUT_SIZE", "1e3"),
        ("JARVIS_MODEL_THINKING_EFFORT", "extreme"),
        ("JARVIS_MODEL_ADAPTIVE_THINKING", "maybe"),
    ] {
        resolve_temporary_model(&[(name, text)]).exits(2).warns(&format!(r#""location":"{name}""#));
        assert!(snapshot("", &[TEMPORARY[0], TEMPORARY[1], (name, text)]).ensure_valid().is_err());
        snapshot("", &[(name, text)]).ensure_valid().unwrap();
    }
}

#[test]
fn credentials_come_from_the_provider_then_its_env_table_and_never_from_the_shell() {
    for (protocol, key_name, url_name, default) in [
        ("kimi", "JARVIS_API_KEY", "JARVIS_BASE_URL", Some("https://api.moonshot.ai/v1")),
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", None),
        ("google-genai", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", None),
        ("vertexai", "VERTEXAI_API_KEY", "GOOGLE_VERTEX_BASE_URL", None),
        ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", Some("https://api.openai.com/v1")),
        (
            "openai_responses",
            "OPENAI_API_KEY",
            "OPENAI_BASE_URL",
            Some("https://api.openai.com/v1"),
        ),
    ] {
        let read = |keys: &str| {
            let config = format!("[providers.p]\ntype = '{protocol}'\n{keys}");
            let provider = provider::named(
                &snapshot(&config, &[(key_name, "shell"), (url_name, "shell")]),
                "p",
            )
            .unwrap();
            json!([
                provider.api_key.as_ref().map(|key| key.value.expose()),
                provider.base_url.as_ref().map(|url| url.value.expose())
            ])
        };
        let env_table = format!("env = {{ {key_name} = 'k2', {url_name} = 'http://u2' }}");
        assert_eq!(
            read(&format!("api_key = 'k1'\nbase_url = 'http://u1'\n{env_table}")),
            json!(["k1", "http://u1"])
        );
        assert_eq!(read(&format!("api_key = ''\n{env_table}")), json!(["k2", "http://u2"]));
        let foreign = if protocol == "kimi" { "GOOGLE_API_KEY" } else { "JARVIS_API_KEY" };
        assert_eq!(read(&format!("env.{foreign} = 'k3'")), json!([null, default]));
    }
}

#[test]
fn google_providers_have_their_own_keys_and_report_the_credentials_file() {
    let table = "env = { GOOGLE_API_KEY = 'g', VERTEXAI_API_KEY = 'v', GOOGLE_CLOUD_PROJECT = 'p', GOOGLE_CLOUD_LOCATION = 'l' }";
    let config = format!(
        "[providers.vertexai]\n{table}\n[providers.gemini]\ntype = 'google-genai'\n{table}\n[providers.odd]"
    );
    let snapshot = snapshot(&config, &[("GOOGLE_APPLICATION_CREDENTIALS", "/account.json")]);
    for (name, key, rest) in [
        ("vertexai", "v", json!(["p", "l", "/account.json"])),
        ("gemini", "g", json!([null, null, "/account.json"])),
    ] {
        let provider = provider::named(&snapshot, name).unwrap();
        assert_eq!(
            values_at(&json!(provider), "/project /location /googleApplicationCredentials"),
            rest
        );
        assert_eq!(provider.api_key.unwrap().value.expose(), key);
    }
    let sandbox = Sandbox::with_config(config);
    sandbox.run("resolve provider gemni").exits(2).warns("did you mean `gemini`?");
    sandbox.run("resolve provider odd").exits(2).warns("no known `type`");
}

const SERVICES: [(&str, &str); 3] = [
    ("moonshot_search", "JARVIS_WEB_SEARCH"),
    ("moonshot_fetch", "JARVIS_WEB_FETCH"),
    ("brave", "JARVIS_BRAVE"),
];

#[test]
fn a_services_stored_credentials_stay_with_its_stored_endpoint() {
    for (name, prefix) in SERVICES {
        let sandbox = Sandbox::with_config(format!(
            "active_search_provider = 'brave'\n[services.{name}]\nbase_url = 'https://stored'\napi_key = 'hunter2'\n\
             oauth = {{ key = 'x' }}\ncustom_headers = {{ X-A = 'hunter2' }}"
        ));
        let (url, key) = (format!("{prefix}_BASE_URL"), format!("{prefix}_API_KEY"));
        let (url, key) = ((url.as_str(), "https://other"), (key.as_str(), "hunter2"));
        let resolved = |variables: &[(&str, &str)]| {
            sandbox
                .run_with(variables, &format!("resolve service {name}"))
                .cleanly()
                .hides("hunter2");
            let reply = sandbox
                .run_with(variables, &format!("resolve service {name} --json"))
                .hides("hunter2");
            values_at(&reply.json(), "/baseUrl/value /apiKey/source /oauth /customHeaders/X-A")
        };
        assert_eq!(resolved(&[]), json!(["https://stored", "config", true, "[REDACTED]"]));
        assert_eq!(resolved(&[url]), json!(["https://other", null, false, null]));
        assert_eq!(resolved(&[key]), json!(["https://stored", "env", false, "[REDACTED]"]));
        assert_eq!(resolved(&[url, key]), json!(["https://other", "env", false, null]));
    }
}

#[test]
fn search_needs_a_url_or_an_active_brave_and_fetch_is_always_available() {
    let search = |config, variables| {
        values_at(&json!(service::search(&snapshot(config, variables))), "/name /enabled")
    };
    let (active, key) = ("active_search_provider = 'brave'", ("JARVIS_BRAVE_API_KEY", "k"));
    let (with_key, in_legacy) = ([key], [key, ("JARVIS_CODE_LEGACY_FLAG", "1")]);
    assert_eq!(search("", &with_key), json!(["moonshot_search", false]));
    assert_eq!(
        search("", &[("JARVIS_WEB_SEARCH_BASE_URL", "https://s")]),
        json!(["moonshot_search", true])
    );
    assert_eq!(search(active, &with_key), json!(["brave", true]));
    assert_eq!(search(active, &[]), json!(["brave", false]));
    assert_eq!(search(active, &in_legacy), json!(["moonshot_search", false]));

    assert_eq!(
        Sandbox::new().run("resolve service fetch --json").json()["routes"],
        json!(["managed-oauth", "direct"])
    );
    let signed_out =
        Registry::builder(&HOST).prerequisite(&auth::MANAGED_LOGIN, false).build().unwrap();
    assert_eq!(service::fetch(&signed_out.snapshot()).routes, [service::Route::Direct]);
}

const HEADERS: &str = "JARVIS_CODE_CUSTOM_HEADERS";

#[test]
fn headers_merge_by_exact_name_with_the_providers_on_top() {
    let text = " X-A : a:b \r\nno colon\n: no name\nUser-Agent: env\nuser-agent: env\nX-Msh-Id: env\nX-Empty:";
    let snapshot =
        snapshot("providers.kimi.custom_headers.X-Msh-Id = 'config'", &[(HEADERS, text)]);
    let provider = provider::named(&snapshot, "kimi").unwrap();
    let merged = headers::for_request(
        &snapshot,
        Some(&provider),
        Request::Chat,
        &[("User-Agent", "identity"), ("X-Msh-Id", "identity")],
    );
    let pairs: Vec<_> = merged
        .headers
        .iter()
        .map(|header| format!("{}={}", header.name, header.value.expose()))
        .collect();
    assert_eq!(
        pairs,
        ["User-Agent=identity", "X-A=a:b", "X-Empty=", "X-Msh-Id=config", "user-agent=env"]
    );
    assert_eq!((merged.headers[0].source, merged.diagnostics), (HeaderSource::Identity, vec![]));
}

#[test]
fn authorization_replaces_a_bearer_token_only_in_chat_and_by_its_exact_name() {
    let sandbox = Sandbox::with_config(
        "[providers]\nkimi = {}\nopenai = {}\nopenai_responses = {}\nanthropic = {}",
    );
    let replaces = |text, options: &str| {
        sandbox
            .run_with(&[(HEADERS, text)], &format!("resolve headers --json --provider {options}"))
            .hides("hunter2")
    };
    for (options, expected) in
        [("kimi", true), ("openai", true), ("openai_responses", true), ("anthropic", false)]
    {
        assert_eq!(
            replaces("Authorization: hunter2", options).cleanly().json()["replacesBearerToken"],
            expected
        );
    }
    assert_eq!(
        replaces("Authorization: hunter2", "kimi --models").hides("Authorization").json()["replacesBearerToken"],
        false
    );
    assert_eq!(
        replaces("authorization: hunter2", "kimi").warns("`authorization`").json()["replacesBearerToken"],
        false
    );
}

#[test]
fn a_header_that_http_forbids_is_dropped_with_a_warning() {
    let reply = Sandbox::new().run_with(
        &[(
            HEADERS,
            "X-Good: hunter2\nBearer hunter2: x\nX-Bad: a\rhunter2\n\"X-Bad: x\nX-Name: Zoë",
        )],
        "resolve headers",
    );
    reply
        .exits(0)
        .prints("X-Good")
        .prints("X-Name")
        .hides("X-Bad")
        .hides("hunter2")
        .warns("line 2 has a name")
        .warns("line 3 has a value");
}

#[test]
fn the_system_is_read_from_its_usual_variables() {
    let system = |variables| {
        values_at(
            &Sandbox::new().run_with(variables, "resolve system --json").cleanly().json(),
            "/editor /color /ci /tmux /graphicalSession /wsl /term",
        )
    };
    assert_eq!(system(&[("CI", "0")]), json!([null, null, false, false, null, false, null]));
    assert_eq!(
        system(&[
            ("VISUAL", "code -w"),
            ("EDITOR", "vi"),
            ("NO_COLOR", "0"),
            ("CI", "false"),
            ("TMUX", "/s"),
            ("DISPLAY", ":0"),
            ("WSLENV", "A"),
            ("TERM", "xterm")
        ]),
        json!(["code -w", false, true, true, "x11", true, "xterm"])
    );
    assert_eq!(
        system(&[
            ("VISUAL", ""),
            ("EDITOR", "vi"),
            ("FORCE_COLOR", "1"),
            ("DISPLAY", ":0"),
            ("XDG_SESSION_TYPE", "wayland"),
            ("WSL_DISTRO_NAME", "D")
        ]),
        json!(["vi", true, false, false, "wayland", true, null])
    );
}

#[cfg(unix)]
#[test]
fn tools_are_the_executables_on_the_given_path() {
    let sandbox = Sandbox::new();
    for (name, mode) in [("rg", 0o644), ("fdfind", 0o755), ("git", 0o755)] {
        crate::support::write(&sandbox.root.join(name), "");
        crate::support::set_mode(&sandbox.root.join(name), mode);
    }
    let tools = &sandbox
        .run_with(&[("PATH", sandbox.root.to_str().unwrap())], "resolve system --json")
        .json()["tools"];
    assert_eq!(
        *tools,
        json!({ "rg": null, "fd": sandbox.root.join("fdfind"), "git": sandbox.root.join("git") })
    );
}

#[test]
fn the_models_table_starts_with_the_model_and_leaves_out_minor_fields_that_are_empty() {
    let sandbox = Sandbox::new();
    let table = sandbox.run_with(&TEMPORARY, "resolve model").cleanly().hides("google").stdout;
    let fields = Vec::from_iter(table.lines().map(|line| line.split(' ').next().unwrap()));
    assert_eq!(fields[..5], ["FIELD", "model", "alias", "source", "provider.name"]);
    assert!(fields.contains(&"maxContextSize") && !fields.contains(&"reasoningKey"), "{table}");
}
