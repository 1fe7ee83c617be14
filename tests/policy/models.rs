//! A policy's rules on Jarvis's models, for which a user has several ways to give one value.

use std::sync::Arc;

use jarvis_engines::{HOST, model};
use jarvis_registry::{Registry, Snapshot};

const MODELS: &str = "providers.own = { type = 'openai', api_key = 'key' }\n\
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
    let temporary = [("JARVIS_MODEL_NAME", "m"), ("JARVIS_MODEL_API_KEY", "key")];
    for (in_file, in_variable, expected) in [
        ("", "", None),
        ("", "max", None),
        ("low", "max", Some("low")),
        ("low", "high", Some("high")),
        ("max", "", Some("low")),
    ] {
        let config = format!("default_model = 'a'\nthinking.effort = '{in_file}'\n{MODELS}");
        let variables = [("JARVIS_MODEL_THINKING_EFFORT", in_variable)];
        let model = model::choose(&load(policy, &config, &variables), None).unwrap();
        assert_eq!(model.thinking_effort.as_deref(), expected, "{in_file}, {in_variable}");
        assert_eq!(model.diagnostics.len(), usize::from(in_variable == "max"));

        if !in_variable.is_empty() {
            let snapshot = load(policy, &config, &[&temporary[..], &variables].concat());
            let model = model::choose(&snapshot, None).unwrap();
            assert_eq!(model.thinking_effort.as_deref(), expected, "{in_file}, {in_variable}");
        }
    }
}

#[test]
fn doctor_names_a_key_that_gets_round_a_rule() {
    let way_round = |key: &str| format!("a user can get round this rule with `{key}`");
    for (rule, others) in [
        ("'models.*.provider' = ['corp']", &["models.*.provider_id"][..]),
        ("'models.*.max_output_size'.max = 9", &["models.*.overrides.max_output_size"]),
        ("active_search_provider = []", &["services.active_search_provider"]),
        ("'providers.*.base_url' = []", &["providers.*.env", "models.*.base_url"]),
        ("'models.*.provider' = ['corp']\n'models.*.provider_id' = []", &[]),
        ("models = ['a']\nproviders = ['corp']", &[]),
    ] {
        let expected = Vec::from_iter(others.iter().map(|key| way_round(key)));
        assert_eq!(findings(&format!("[policy.allow]\n{rule}")), expected, "{rule}");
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
