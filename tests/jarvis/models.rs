//! A model's table under `[models]`.

use jarvis_engines::{HOST, model};
use jarvis_registry::Registry;
use serde_json::{Value, json};

use crate::support::Sandbox;

const PROVIDERS: &str =
    "providers.kimi.api_key = 'providers'\nproviders.anthropic.api_key = 'providers'";

fn chosen_model(config: &str, variables: &[(&str, &str)]) -> model::Model {
    let builder = Registry::builder(&HOST).config_text(config);
    let builder =
        variables.iter().fold(builder, |builder, (name, text)| builder.variable(name, text));
    model::choose(&builder.build().unwrap().snapshot(), Some("a")).unwrap()
}

#[test]
fn overrides_beat_the_models_own_fields_but_not_its_identity() {
    let own = "[models.a]\nmodel = 'own'\nmax_context_size = 1\nmax_output_size = 1\ncapabilities = ['own']
        display_name = 'own'\nreasoning_key = 'own'\nadaptive_thinking = true\ndefault_effort = 'low'";
    let overrides = "[models.a.overrides]\nmodel = 'new'\nmax_context_size = 2\nmax_output_size = 3\ncapabilities = []
        display_name = 'new'\nreasoning_key = 'why'\nadaptive_thinking = false\ndefault_effort = 'max'";
    let fields = |config: &str| -> Value {
        let json = json!(chosen_model(config, &[]));
        let names = "model maxContextSize maxOutputSize capabilities displayName reasoningKey adaptiveThinking thinkingEffort";
        names.split(' ').map(|name| json[name].clone()).collect()
    };
    assert_eq!(
        fields(&format!("{own}\n{overrides}")),
        json!(["own", 2, 3, [], "new", "why", false, "max"])
    );
    assert_eq!(
        fields(&format!("{own}\noverrides.max_output_size = 3")),
        json!(["own", 1, 3, ["own"], "own", "own", true, "low"])
    );
}

#[test]
fn the_effort_comes_from_the_variable_then_the_user_if_supported_then_the_model() {
    let effort = |wanted, variable| {
        let config = format!(
            "{PROVIDERS}\nthinking.effort = '{wanted}'\nmodels.a = {{ provider = 'kimi', default_effort = 'low', support_efforts = ['low', 'high'] }}"
        );
        chosen_model(&config, &[("JARVIS_MODEL_THINKING_EFFORT", variable)])
            .thinking_effort
            .unwrap()
    };
    assert_eq!(
        [effort("high", "max"), effort("high", ""), effort("medium", "")],
        ["max", "high", "low"]
    );
}

#[test]
fn a_models_own_endpoint_beats_its_providers_and_no_key_goes_to_a_server_that_nobody_named() {
    const KIMI: &str = "https://api.moonshot.ai/v1";
    for (keys, expected, warnings) in [
        (
            "provider = 'kimi', protocol = 'anthropic', base_url = 'http://u'",
            json!(["anthropic", "http://u", "providers"]),
            0,
        ),
        ("provider = 'kimi', protocol = 'anthropic'", json!(["anthropic", KIMI, "providers"]), 0),
        ("provider = 'kimi', base_url = 'http://u'", json!(["kimi", KIMI, "providers"]), 1),
        (
            "provider = 'kimi', protocol = 'odd', base_url = 'http://u'",
            json!(["kimi", KIMI, "providers"]),
            1,
        ),
        ("provider = 'anthropic', protocol = 'openai'", json!(["anthropic", null, "providers"]), 1),
        (
            "protocol = 'openai', base_url = 'http://u', api_key = 'own'",
            json!(["openai", "http://u", "own"]),
            0,
        ),
        ("protocol = 'kimi', base_url = 'http://u'", json!(["kimi", "http://u", null]), 0),
        ("protocol = 'openai', api_key = 'own'", json!(null), 1),
    ] {
        let model = chosen_model(&format!("{PROVIDERS}\nmodels.a = {{ {keys} }}"), &[]);
        let endpoint = model.provider.map(|provider| {
            let (url, key) = (provider.base_url.as_ref(), provider.api_key.as_ref());
            json!([
                provider.protocol,
                url.map(|url| url.value.expose()),
                key.map(|key| key.value.expose())
            ])
        });
        assert_eq!((json!(endpoint), model.diagnostics.len()), (expected, warnings), "{keys}");
    }
}

#[test]
fn a_stand_alone_models_key_shows_in_no_output_and_no_log() {
    const KEY: &str = "plainwordsthatlooklikenokey";
    let sandbox = Sandbox::with_config(format!(
        "default_model = 'a'\n[models.a]\nname = 'big'\nprotocol = 'openai'\nbase_url = 'https://e.test'\napi_key = '{KEY}'"
    ));
    assert_eq!(sandbox.run("resolve model --json").cleanly().hides(KEY).json()["model"], "big");
    sandbox.run(&format!("log write sent:{KEY}")).cleanly();
    sandbox.run("log show").prints("sent:[REDACTED]").hides(KEY);
}
