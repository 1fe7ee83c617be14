//! The manual's recipe that holds Jarvis to one gateway, and each way round it that a user could try.

use jarvis_engines::model::{self, Model};
use jarvis_engines::{HOST, provider};
use jarvis_registry::{Builder, Overrides, Registry, Snapshot};

use crate::support::{Sandbox, write};

const GATEWAY: &str = "https://llm.corp.example/v1";
const ELSEWHERE: &str = "https://elsewhere.example/v1";

/// Returns the policy that the manual gives as its recipe.
fn recipe() -> &'static str {
    let page = include_str!("../../docs/administrators.md");
    let section = page.split_once("## Hold Jarvis to one gateway").unwrap().1;
    section.split_once("```toml").unwrap().1.split_once("```").unwrap().0
}

fn sandbox_with_recipe() -> Sandbox {
    let sandbox = Sandbox::with_config("[providers.corp]\napi_key = 'my-own-key'\n");
    write(&sandbox.root.join("policy/policy.toml"), recipe());
    write(&sandbox.root.join("policy/config.toml"), "default_model = 'corp/large'");
    sandbox
}

fn url_of(model: &Model) -> Option<String> {
    Some(model.provider.as_ref()?.base_url.as_ref()?.value.to_string())
}

/// Whether any model or provider that Jarvis could be made to use has another endpoint.
fn reaches_another_endpoint(snapshot: &Snapshot) -> bool {
    let arguments = [None, Some("own"), Some("corp/large"), Some("Corp/Small")];
    let models =
        arguments.map(|alias| model::choose(snapshot, alias).ok().as_ref().and_then(url_of));
    let providers = ["own", "corp", "CORP", "openai"].map(|name| {
        let provider = provider::named(snapshot, name).ok()?;
        Some(provider.base_url?.value.to_string())
    });
    let managed = snapshot.get_by_name("JARVIS_CODE_BASE_URL").unwrap().unwrap().to_string();
    let mut urls = models.into_iter().chain(providers).flatten().chain([managed]);
    urls.any(|url| url.contains("elsewhere"))
}

/// Asserts that the policy blocks `way`. It first checks that `way` reaches another endpoint
/// without the policy, since otherwise the test would prove nothing.
#[track_caller]
fn assert_is_blocked(way: impl Fn(&Sandbox, Builder) -> Builder) {
    let sandbox = sandbox_with_recipe();
    let free = Registry::builder(&HOST).variable("JARVIS_CODE_HOME", &sandbox.home);
    assert!(
        reaches_another_endpoint(&way(&sandbox, free).build().unwrap().snapshot()),
        "it is no way round"
    );
    let snapshot = way(&sandbox, sandbox.builder()).build().unwrap().snapshot();
    assert!(!reaches_another_endpoint(&snapshot));
    for argument in [None, Some("own")] {
        assert_eq!(url_of(&model::choose(&snapshot, argument).unwrap()).unwrap(), GATEWAY);
    }
}

fn ways_in_a_file() -> Vec<String> {
    let own = format!("providers.own = {{ type = 'openai', base_url = '{ELSEWHERE}' }}\n");
    let alone = format!("{{ protocol = 'openai', base_url = '{ELSEWHERE}', name = 'm' }}");
    vec![
        format!("default_model = 'own'\n{own}models.own = {{ provider = 'own', model = 'm' }}"),
        format!("Providers.CORP = {{ type = 'openai', Base-URL = '{ELSEWHERE}' }}"),
        format!("{own}models.'corp/large' = {{ provider_id = 'own', name = 'm' }}"),
        format!("default_model = 'own'\nmodels.own = {alone}"),
        format!("models.'corp/large' = {alone}"),
        format!("MODELS.'CORP/SMALL' = {alone}"),
        format!("providers.corp = {{ type = 'openai', env.OPENAI_BASE_URL = '{ELSEWHERE}' }}"),
        format!(
            "providers.corp = {{ type = 'anthropic', env.ANTHROPIC_BASE_URL = '{ELSEWHERE}' }}"
        ),
        format!("providers.openai.base_url = '{ELSEWHERE}'"),
    ]
}

#[test]
fn the_recipe_is_clean_and_sends_the_users_own_key_to_the_gateway() {
    let snapshot = sandbox_with_recipe().registry().snapshot();
    assert_eq!(snapshot.diagnostics(), []);
    for (argument, alias) in [(None, "corp/large"), (Some("corp/small"), "corp/small")] {
        let model = model::choose(&snapshot, argument).unwrap();
        assert_eq!(
            (model.alias.as_deref(), url_of(&model).as_deref()),
            (Some(alias), Some(GATEWAY))
        );
        assert_eq!(model.diagnostics, []);
        assert_eq!(model.provider.unwrap().api_key.unwrap().value.expose(), "my-own-key");
    }
}

#[test]
fn no_file_gets_round_the_gateway() {
    for text in ways_in_a_file() {
        for file in ["config.toml", "config.d/own.toml"] {
            assert_is_blocked(|sandbox, builder| {
                write(&sandbox.home.join(file), &text);
                builder
            });
        }
        assert_is_blocked(|_, builder| builder.policy_text("cloud", &text));
    }
}

#[test]
fn no_variable_gets_round_the_gateway() {
    assert_is_blocked(|_, builder| builder.variable("JARVIS_CODE_BASE_URL", ELSEWHERE));
    assert_is_blocked(|_, builder| {
        builder
            .variable("JARVIS_MODEL_NAME", "corp/large")
            .variable("JARVIS_MODEL_API_KEY", "key")
            .variable("JARVIS_MODEL_BASE_URL", ELSEWHERE)
    });
}

#[test]
fn the_command_line_does_not_get_round_the_gateway() {
    let alone = format!("{{ protocol = 'openai', base_url = '{ELSEWHERE}', name = 'm' }}");
    let provider = format!("{{ type = 'openai', base_url = '{ELSEWHERE}' }}");
    for pairs in [
        [("providers.corp.type", "openai"), ("providers.corp.base_url", ELSEWHERE)],
        [("models.own", &alone), ("default_model", "own")],
        [("providers.own", &provider), ("models.corp/large.provider_id", "own")],
        [("JARVIS_CODE_BASE_URL", ELSEWHERE), ("default_model", "corp/small")],
    ] {
        assert_is_blocked(|_, builder| builder.command_line(Overrides::from_iter(pairs)));
    }
}

#[test]
fn a_trusted_project_chooses_only_among_the_listed_models() {
    let sandbox = sandbox_with_recipe();
    write(&sandbox.config, &ways_in_a_file()[0]);
    let project = sandbox.root.join("work");
    for (asked, chosen) in [("own", "corp/large"), ("corp/small", "corp/small")] {
        write(&project.join(".jarvis-code/config.toml"), format!("default_model = '{asked}'"));
        let registry = sandbox.builder().directory(&project).build().unwrap();
        registry.set_project_trust(true).unwrap();
        let model = model::choose(&registry.snapshot(), None).unwrap();
        assert_eq!(
            (model.alias.as_deref(), url_of(&model).as_deref()),
            (Some(chosen), Some(GATEWAY))
        );
    }
}

#[test]
fn a_rule_on_the_default_model_binds_the_argument_and_the_temporary_model() {
    let policy = "[policy]\ncontact = 'help@example.com'\nallow.default_model = ['a', 'b']";
    let builder = Registry::builder(&HOST).policy_text("fleet", policy);
    let builder =
        builder.variable("JARVIS_MODEL_NAME", "a").variable("JARVIS_MODEL_API_KEY", "key");
    let snapshot = builder.clone().config_text("default_model = 'x'").build().unwrap().snapshot();
    for (argument, alias) in [(None, "a"), (Some("b"), "b"), (Some("y"), "a")] {
        let model = model::choose(&snapshot, argument).unwrap();
        assert_eq!(model.alias.as_deref(), Some(alias));
        assert!(model.diagnostics.last().unwrap().fix().unwrap().contains("help@example.com"));
    }
    let error = model::choose(&builder.build().unwrap().snapshot(), Some("y")).unwrap_err();
    assert!(error.message().starts_with("`-m` has no effect"), "{error}");
}
