//! Users write manifests, so no manifest may change what a policy means.

use jarvis_engines::{model, provider};

use crate::support::{Sandbox, write};

const CONFIG: &str = "
default_model = 'own'
providers.own = { type = 'openai', api_key = 'k' }
models.own = { provider = 'own', model = 'm', max_context_size = 9 }
models.chosen = { provider = 'own', model = 'n', max_context_size = 9 }
";

fn with_policy_and_flag(policy: &str, id: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(CONFIG);
    write(&sandbox.root.join("policy/policy.toml"), policy);
    let manifest = format!("[flags.{id}]\ntitle = 'T'\ndescription = 'D'\ndefault = true");
    write(&sandbox.home.join("flags.d/own.toml"), manifest);
    sandbox
}

#[test]
fn a_plugins_flag_that_is_named_like_a_table_lifts_no_rule() {
    for rule in ["providers = []", "providers = ['work']"] {
        let registry =
            with_policy_and_flag(&format!("policy.allow.{rule}"), "providers").registry();
        assert!(provider::named(&registry.snapshot(), "own").is_err(), "{rule}");
        assert!(registry.enabled(registry.catalog().find_flag("providers").unwrap()));
    }
}

#[test]
fn a_plugins_flag_that_is_named_like_a_key_lifts_no_lock() {
    for policy in ["default_model = 'chosen'", "policy.allow.default_model = ['chosen']"] {
        let builder = with_policy_and_flag(policy, "default_model");
        let snapshot = builder.registry().snapshot();
        assert_eq!(snapshot.get_by_name("default_model").unwrap().unwrap().exposed(), "chosen");
        let choice = model::choose(&snapshot, Some("own"));
        let chosen = choice.map(|model| serde_json::json!(model)["alias"].clone());
        assert!(!chosen.is_ok_and(|alias| alias.to_string().contains("own")), "{policy}");
    }
}

#[test]
fn a_rule_still_names_a_plugins_flag_by_its_id() {
    let registry = with_policy_and_flag("policy.allow.lint = [false]", "lint").registry();
    assert!(!registry.enabled(registry.catalog().find_flag("lint").unwrap()));
}
