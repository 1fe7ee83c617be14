//! Whether the chosen model thinks, and with which effort.

use jarvis_engines::{HOST, model};
use jarvis_registry::{Registry, Severity};

const MODELS: &str = "providers = { kimi = {}, anthropic = {} }
    models.kimi = { provider = 'kimi', default_effort = 'Max', support_efforts = ['Low', 'max'] }
    models.claude = { provider = 'anthropic' }";

/// The effort or `off`, followed by a `!` for each warning. The alias `-` is the temporary model.
fn thinking(alias: &str, policy: &str, keys: &str, variable: &str) -> String {
    let mut builder = Registry::builder(&HOST)
        .policy_text("fleet", policy)
        .config_text(format!("default_model = '{alias}'\n{MODELS}\nthinking = {{ {keys} }}"))
        .variable("JARVIS_MODEL_THINKING_EFFORT", variable);
    if alias == "-" {
        builder = builder
            .variable("JARVIS_MODEL_NAME", "m")
            .variable("JARVIS_MODEL_API_KEY", "key")
            .variable("JARVIS_MODEL_PROVIDER_TYPE", "anthropic");
    }
    let model = model::choose(&builder.load().unwrap().snapshot(), None).unwrap();
    let warnings = model.diagnostics.iter().filter(|own| own.severity() == Severity::Warning);
    let effort = match (model.thinking_enabled, model.thinking_effort.as_deref()) {
        (Some(false), None) => "off",
        (Some(false), _) | (_, Some("off")) => panic!("{model:?}"),
        (_, effort) => effort.unwrap_or("-"),
    };
    effort.to_owned() + &"!".repeat(warnings.count())
}

#[test]
fn the_variable_forces_an_effort_on_kimi_and_the_temporary_model_while_thinking_is_on() {
    for (alias, keys, variable, expected) in [
        ("kimi", "effort = 'low'", "HIGH", "high"),
        ("claude", "effort = 'low'", "max", "low"),
        ("claude", "", "max", "-"),
        ("-", "effort = 'low'", "max", "max"),
        ("-", "effort = 'low'", "", "low"),
        ("kimi", "enabled = true", "high", "high"),
        ("kimi", "enabled = false", "high", "off"),
        ("kimi", "effort = 'OFF'", "high", "off"),
        ("kimi", "", "off", "off"),
        ("-", "enabled = false", "high", "off"),
    ] {
        assert_eq!(thinking(alias, "", keys, variable), expected, "{alias}, {keys}, {variable}");
    }
}

#[test]
fn an_effort_is_read_in_any_case_and_one_that_is_not_supported_gets_a_warning() {
    assert_eq!(thinking("kimi", "", "effort = 'LOW'", ""), "low");
    assert_eq!(thinking("kimi", "", "effort = 'medium'", ""), "max!");
    assert_eq!(thinking("kimi", "", "effort = 'medium', enabled = false", ""), "off");
}

#[test]
fn an_effort_of_off_does_not_get_round_a_policy_that_keeps_thinking_on() {
    for policy in ["thinking.enabled = true", "policy.allow.'thinking.enabled' = [true]"] {
        assert_eq!(thinking("kimi", policy, "effort = 'off'", ""), "-!", "{policy}");
        assert_eq!(thinking("kimi", policy, "enabled = false", ""), "max", "{policy}");
    }
}

#[test]
fn only_the_policy_turns_thinking_off_where_it_locks_an_effort() {
    for (policy, expected) in [
        ("thinking.effort = 'low'", "low!"),
        ("thinking.effort = 'off'", "off"),
        ("thinking = { effort = 'low', enabled = false }", "off"),
        ("policy.allow.'thinking.effort' = ['low']", "off"),
    ] {
        assert_eq!(thinking("kimi", policy, "enabled = false", ""), expected, "{policy}");
    }
}
