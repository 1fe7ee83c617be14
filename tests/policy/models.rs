//! A policy's rules on Jarvis's models, for which a user has several ways to give one value.

use std::sync::Arc;

use jarvis_engines::{HOST, auth, headers, model, provider, service, tui};
use jarvis_registry::{Registry, Snapshot};

use crate::support::{LEGACY, MASTER, Sandbox, write};

const MODELS: &str = "providers.own = { type = 'kimi', api_key = 'key' }\n\
                      models.a = { provider = 'own', model = 'm', default_effort = 'max' }\n";

fn load(policy: &str, config: &str, variables: &[(&str, &str)]) -> Arc<Snapshot> {
    let mut builder = Registry::builder(&HOST).policy_text("fleet", policy).config_text(config);
    for (name, value) in variables {
        builder = builder.variable(name, value);
    }
    builder.load().unwrap().snapshot()
}

fn findings(policy: &str) -> Vec<String> {
    load(policy, "", &[]).check().iter().map(|found| found.message().to_owned()).collect()
}

#[test]
fn a_temporary_model_that_is_ruled_out_needs_no_key_and_is_not_used() {
    let config = format!("default_model = 'a'\n{MODELS}");
    // The second rule puts in a name of its own, which must not count as a lock.
    for more in ["", "JARVIS_MODEL_NAME = ['listed']"] {
        let policy = format!("[policy.allow]\ndefault_model = ['a']\n{more}");
        let snapshot = load(&policy, &config, &[("JARVIS_MODEL_NAME", "other")]);
        let model = model::choose(&snapshot, None).unwrap();
        assert_eq!(model.alias.as_deref(), Some("a"));
        assert!(model.diagnostics[0].message().starts_with("JARVIS_MODEL_NAME has no effect"));
    }
}

#[test]
fn a_rule_on_the_thinking_effort_binds_the_variable_and_a_models_default() {
    let policy = "policy.allow.'thinking.effort' = ['low', 'high']";
    for (in_file, in_variable, expected) in [
        ("", "", Some("low")),
        ("", "max", Some("low")),
        ("low", "max", Some("low")),
        ("low", "high", Some("high")),
        ("max", "", Some("low")),
    ] {
        let config = format!("default_model = 'a'\nthinking.effort = '{in_file}'\n{MODELS}");
        let variables = [("JARVIS_MODEL_THINKING_EFFORT", in_variable)];
        let model = model::choose(&load(policy, &config, &variables), None).unwrap();
        assert_eq!(model.thinking_effort.as_deref(), expected, "{in_file}, {in_variable}");
        assert_eq!(model.diagnostics.len(), usize::from(in_variable == "max"));

        if !in_file.is_empty() {
            let snapshot = load(policy, &config, &[&TEMPORARY[..], &variables].concat());
            let model = model::choose(&snapshot, None).unwrap();
            assert_eq!(model.thinking_effort.as_deref(), expected, "{in_file}, {in_variable}");
        }
    }
}

const TEMPORARY: [(&str, &str); 2] = [("JARVIS_MODEL_NAME", "m"), ("JARVIS_MODEL_API_KEY", "key")];
const TWO_URLS: &str =
    "policy.allow.'providers.*.base_url' = ['https://eu.test', 'https://us.test']";

#[test]
fn a_list_of_urls_refuses_every_other_endpoint_and_replaces_none() {
    let url_in_use = |more: &str, variables: &[(&str, &str)]| {
        let config = format!(
            "default_model = 'a'\nmodels.a.provider = 'openai'\nproviders.openai.api_key = 'k'\n{more}"
        );
        let builder = Registry::builder(&HOST).policy_text("fleet", TWO_URLS).config_text(config);
        let builder = variables.iter().fold(builder, |own, (name, text)| own.variable(name, text));
        match model::choose(&builder.build().unwrap().snapshot(), None) {
            Ok(model) => model.provider.unwrap().base_url.unwrap().value.to_string(),
            Err(error) => {
                assert!(error.message().contains("allows only https://eu.test or"), "{error}");
                "refused".to_owned()
            }
        }
    };
    for (url, expected) in
        [("", "refused"), ("https://own.test", "refused"), ("https://us.test/", "https://us.test/")]
    {
        for key in [
            "providers.openai.base_url",
            "providers.openai.env.OPENAI_BASE_URL",
            "models.a.protocol = 'kimi'\nmodels.a.base_url",
        ] {
            assert_eq!(url_in_use(&format!("{key} = '{url}'"), &[]), expected, "{key} = {url}");
        }
        let variables = [&TEMPORARY[..], &[("JARVIS_MODEL_BASE_URL", url)]].concat();
        assert_eq!(url_in_use("", &variables), expected, "{url}");
    }
}

#[test]
fn a_policys_key_goes_only_to_an_endpoint_that_the_policy_chose() {
    for (more, config, is_sent) in [
        ("", "", true),
        ("", "base_url = 'https://own.test'", false),
        ("", "type = 'kimi'", false),
        ("providers.openai.base_url = 'https://eu.test'", "type = 'kimi'", true),
        (TWO_URLS, "base_url = 'https://us.test'", true),
    ] {
        let policy = format!(
            "providers.openai.api_key = 'k'\nproviders.openai.custom_headers = {{ Authorization = 't', X-Team = 'a' }}\n{more}"
        );
        let snapshot = load(&policy, &format!("[providers.openai]\n{config}"), &[]);
        let provider = provider::named(&snapshot, "openai").unwrap();
        let has_header = |name| provider.custom_headers.contains_key(name);
        let sent = [provider.api_key.is_some(), has_header("Authorization"), has_header("X-Team")];
        assert_eq!(sent, [is_sent, is_sent, true], "{more} against {config}");
    }
}

#[test]
fn no_header_brings_a_key_of_its_own_where_the_policy_decides_the_key() {
    let config = "providers.openai = { base_url = 'https://own.test', custom_headers.Authorization = 'own' }";
    for policy in ["providers.openai.api_key = 'k'", "policy.allow.'providers.*.api_key' = []"] {
        let provider = provider::named(&load(policy, config, &[]), "openai").unwrap();
        assert!(provider.api_key.is_none() && provider.custom_headers.is_empty(), "{policy}");
    }
}

#[test]
fn a_list_of_urls_for_fetching_rules_out_fetching_without_one() {
    let policy = "policy.allow.JARVIS_WEB_FETCH_BASE_URL = ['https://eu.test']";
    for (url, is_enabled) in [("", false), ("https://own.test", false), ("https://eu.test/", true)]
    {
        let fetch = service::fetch(&load(policy, "", &[("JARVIS_WEB_FETCH_BASE_URL", url)]));
        assert_eq!(
            (fetch.enabled, fetch.diagnostics.is_empty()),
            (is_enabled, is_enabled),
            "{url}"
        );
    }
}

#[test]
fn a_cap_binds_the_temporary_model_and_a_list_the_secondary_one() {
    let snapshot = load("policy.allow.'models.*.max_context_size'.max = 1000", "", &TEMPORARY);
    assert_eq!(model::choose(&snapshot, None).unwrap().max_context_size, Some(1000));

    let variables = [("JARVIS_SECONDARY_MODEL", "b"), (LEGACY, "1"), (MASTER, "1")];
    for (own_rule, expected) in [("", "a"), ("'secondary_model.model' = ['b']", "b")] {
        let policy = format!("[policy.allow]\ndefault_model = ['a']\n{own_rule}");
        assert_eq!(load(&policy, "", &variables).get(&model::SECONDARY_ALIAS).unwrap(), expected);
    }
}

#[test]
fn stages_hold_back_the_full_screen_interface() {
    for (stages, is_on) in [("[]", false), ("['experimental']", true)] {
        let snapshot =
            load(&format!("policy.stages = {stages}"), "", &[("JARVIS_CODE_TUI_FULL_SCREEN", "1")]);
        assert_eq!(snapshot.get(&tui::FULL_SCREEN), is_on, "{stages}");
    }
}

#[test]
fn two_ranges_for_one_key_both_hold_and_a_replaced_rule_is_shown() {
    let sandbox = Sandbox::with_config("mcp.tool_timeout_ms = 600000");
    let explain = |rules: &[&str]| {
        for (number, rule) in rules.iter().enumerate() {
            let path = sandbox.root.join(format!("policy/policy.d/{number}.toml"));
            write(&path, format!("policy.allow.'mcp.tool_timeout_ms' = {rule}"));
        }
        let explanation =
            sandbox.registry().snapshot().explain_name("mcp.tool_timeout_ms").unwrap();
        let replaced = explanation.rows().iter().filter(|row| row.remark().contains("replaced by"));
        (explanation.value().unwrap().to_string(), replaced.count(), explanation.allows("10"))
    };
    assert_eq!(explain(&["{ max = '2m' }", "{ min = 5000 }"]), ("120000".into(), 0, false));
    assert_eq!(explain(&["{ min = 50, max = 100 }", "{ max = 200 }"]), ("200".into(), 0, false));
    assert_eq!(explain(&["{ max = 100 }", "{ min = 5000 }"]), ("600000".into(), 1, false));
    assert_eq!(explain(&["{ max = 100 }", "[10, 7]"]), ("10".into(), 1, true));
    assert_eq!(
        explain(&["{ max = 100 }", "{ max = 200 }", "{ min = 5 }"]),
        ("200".into(), 1, true)
    );
}

#[test]
fn check_fails_for_a_listed_model_that_the_policy_does_not_pin_down() {
    const CORP: &str = "providers.corp = { type = 'openai', base_url = 'https://eu.test' }";
    for (listed, model, finding) in [
        ("lrage", "provider = 'corp'", "which the policy does not define"),
        ("acme/*", "provider = 'corp'", "a list has no patterns"),
        ("large", "model = 'm'", "users can send it to any server"),
        ("large", "provider = 'corp'", ""),
    ] {
        let sandbox = Sandbox::new();
        let policy =
            format!("{CORP}\nmodels.large.{model}\npolicy.allow.default_model = ['{listed}']");
        write(&sandbox.root.join("etc/policy.toml"), policy);
        write(&sandbox.root.join("etc/config.toml"), "default_model = 'large'");
        sandbox.run("check policy etc").exits(i32::from(!finding.is_empty())).prints(finding);
        write(&sandbox.root.join("etc/config.d/a.toml"), "telemetry = false");
        sandbox.run("check policy etc").exits(1).prints("config.d");
    }
}

#[test]
fn doctor_notes_a_model_of_the_policys_that_its_own_list_leaves_out() {
    let note = "the rule for `default_model` does not list this model".to_owned();
    let listing = |alias| findings(&format!("policy.allow.default_model = ['{alias}']\n{MODELS}"));
    assert!(listing("misspelt").contains(&note));
    assert!(!listing("a").contains(&note));
}

#[test]
fn a_model_or_a_provider_that_a_rule_refuses_is_not_called_missing() {
    for section in ["models", "providers"] {
        let snapshot = load(&format!("policy.allow.{section} = ['corp']"), MODELS, &[]);
        let model = model::choose(&snapshot, Some("a")).unwrap();
        let fix = model.diagnostics[0].fix().unwrap();
        assert!(fix.ends_with(&format!("allows only `corp` in `{section}`")), "{fix}");
    }
}

#[test]
fn an_empty_list_on_one_name_gives_way_to_a_choice_under_another() {
    let config = "providers.own = { type = 'kimi', base_url = 'https://eu.test', api_key = 'key' }\n\
                  models.a = { provider = 'own', model = 'm', max_context_size = 7 }";
    let choose = |rules: &str| {
        let snapshot = load(&format!("[policy.allow]\n{rules}"), config, &[]);
        model::choose(&snapshot, Some("a")).ok()
    };
    let unbound = choose("");
    assert!(unbound.is_some());
    for (key, allowed, refused, closed) in [
        ("models.*.provider", "['own']", "['corp']", "models.*.provider_id"),
        ("models.*.provider_id", "['own']", "['corp']", "models.a.provider"),
        ("models.*.model", "['m']", "['n']", "models.*.name"),
        (
            "models.*.max_context_size",
            "{ max = 9 }",
            "{ max = 5 }",
            "models.*.overrides.max_context_size",
        ),
        (
            "providers.*.base_url",
            "['https://eu.test']",
            "['https://us.test']",
            "providers.*.env.JARVIS_BASE_URL",
        ),
    ] {
        assert_eq!(choose(&format!("'{key}' = {allowed}\n'{closed}' = []")), unbound, "{key}");
        assert_ne!(choose(&format!("'{key}' = {refused}\n'{closed}' = []")), unbound, "{key}");
        assert_ne!(choose(&format!("'{closed}' = []")), unbound, "{closed}");
    }
    assert_eq!(choose("'models.b.provider' = ['own']\n'models.*.provider_id' = []"), None);

    let policy = "[policy.allow]\nJARVIS_OAUTH_HOST = []\n\
                  JARVIS_CODE_OAUTH_HOST = ['https://eu.test', 'https://us.test']";
    let snapshot = load(policy, "", &[("JARVIS_CODE_OAUTH_HOST", "https://us.test")]);
    assert_eq!(snapshot.get(&auth::OAUTH_HOST), "https://us.test");
}

#[test]
fn an_empty_list_on_the_keys_variable_leaves_the_key_itself() {
    let config = "providers.kimi.api_key = 'key'\n\
                  providers.openai = { type = 'openai', api_key_env = 'MINE' }";
    let snapshot = load("policy.allow.'providers.*.api_key_env' = []", config, &[]);
    assert!(provider::named(&snapshot, "kimi").unwrap().api_key.is_some());
    assert_eq!(provider::named(&snapshot, "openai").unwrap().api_key_env, None);
}

#[test]
fn a_credential_among_a_policys_headers_goes_only_to_an_endpoint_that_it_chose() {
    const HEADERS: &str = r#"env.JARVIS_CODE_CUSTOM_HEADERS = "X-Api-Token: secret\nX-Team: a""#;
    const CONFIG: &str = "providers.own = { type = 'openai', base_url = 'https://eu.test' }";
    for (more, expected) in [
        ("", &["X-Team"][..]),
        ("providers.own.base_url = 'https://us.test'", &["X-Api-Token", "X-Team"]),
        ("policy.allow.'providers.*.base_url' = ['https://eu.test']", &["X-Api-Token", "X-Team"]),
    ] {
        let snapshot = load(&format!("{HEADERS}\n{more}"), CONFIG, &[]);
        let provider = provider::named(&snapshot, "own").unwrap();
        let sent = headers::for_request(&snapshot, Some(&provider), headers::Request::Chat, &[]);
        assert_eq!(Vec::from_iter(sent.headers.iter().map(|own| &own.name)), expected, "{more}");
        assert_eq!(sent.diagnostics.len(), 2 - expected.len(), "{more}");
    }
}

#[test]
fn doctor_warns_when_a_rule_leaves_the_chosen_model_without_an_endpoint() {
    let policy = "policy.allow.'providers.*.base_url' = ['https://eu.test']";
    for (choice, warning_count) in [("default_model = 'a'", 1), ("", 0)] {
        let findings = load(policy, &format!("{choice}\n{MODELS}"), &[]).check();
        let warnings = findings.iter().filter(|own| own.message().contains("cannot be used"));
        assert_eq!(warnings.count(), warning_count, "{findings:?}");
    }
}
