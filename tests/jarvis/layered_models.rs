//! Providers, models, headers and services, from every layer.

use std::sync::Arc;

use jarvis_engines::headers::{self, Request};
use jarvis_engines::model::{self, Model};
use jarvis_engines::{provider, service};
use jarvis_registry::{Builder, Diagnostic, Overrides, Problem, Snapshot};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, write};

const WORK: &str = "default_model = 'a'
    providers.work = { type = 'openai', base_url = 'https://work.test', api_key = 'users' }
    models.a = { provider = 'work', model = 'big' }";

const TEMPORARY: &str = "JARVIS_MODEL_NAME=trial\nJARVIS_MODEL_API_KEY=key";

/// Each of `layers` is a source's name and its text. For a source that is not a file, the text has
/// one `KEY=VALUE` on each line.
fn builder(sandbox: &Sandbox, layers: &[(&str, &str)]) -> (Builder, Overrides) {
    let (mut builder, mut session) = (sandbox.builder(), Overrides::new());
    for (number, &(source, text)) in layers.iter().enumerate() {
        let overrides = || text.lines().fold(Overrides::new(), Overrides::assign);
        match source {
            "policy" => write(&sandbox.root.join(format!("policy/policy.d/{number}.toml")), text),
            "session" => session = overrides(),
            "command-line" => builder = builder.command_line(overrides()),
            "env" => {
                for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
                    builder = builder.variable(name, value);
                }
            }
            "profile" => {
                let path = sandbox.root.join("profile.toml");
                write(&path, text);
                builder = builder.profile_file("other", path);
            }
            "config" => write(&sandbox.config, text),
            "drop-in" => write(&sandbox.home.join(format!("config.d/{number}.toml")), text),
            "default" => builder = builder.defaults_text("built in", text),
            _ => panic!("no source is called {source}"),
        }
    }
    (builder, session)
}

fn snapshot(layers: &[(&str, &str)]) -> Arc<Snapshot> {
    let sandbox = Sandbox::new();
    let (builder, session) = builder(&sandbox, layers);
    builder.build().unwrap().for_session(&session).unwrap().snapshot()
}

fn chosen_model(layers: &[(&str, &str)]) -> Model {
    model::choose(&snapshot(layers), None).unwrap()
}

/// The protocol, the URL and the key of a request to `model`. A plain `http://` is left out.
fn request(model: &Model) -> String {
    let provider = model.provider.as_ref().unwrap();
    let url = provider.base_url.as_ref().map_or("-", |url| url.value.expose());
    let url = url.trim_start_matches("http://");
    let key = provider.api_key.as_ref().map_or("-", |key| key.value.expose());
    format!("{} {url} {key}", provider.protocol.name())
}

/// Each header of a request to the chosen model, with its value and its source.
fn sent_headers(layers: &[(&str, &str)]) -> Vec<String> {
    let snapshot = snapshot(layers);
    let provider = model::choose(&snapshot, None).unwrap().provider;
    let all = headers::for_request(&snapshot, provider.as_ref(), Request::Chat, &[]).headers;
    let source = |header: &headers::Header| json!(header.source).as_str().unwrap().to_owned();
    all.iter()
        .map(|own| format!("{}: {} ({})", own.name, own.value.expose(), source(own)))
        .collect()
}

fn any_message_contains(diagnostics: &[Diagnostic], text: &str) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.message().contains(text))
}

#[test]
fn each_value_has_its_true_source() {
    let file = "default_model = 'a'\nmodels.a.provider = 'kimi'
        providers.kimi = { base_url = 'http://u', api_key = 'k', custom_headers.X-A = 'h' }";
    let session = "default_model=a\nmodels.a.provider=kimi\nproviders.kimi.base_url=http://u
        providers.kimi.api_key=k\nproviders.kimi.custom_headers.X-A=h";
    for source in ["policy", "session", "profile", "config", "drop-in", "default"] {
        let layers = [(source, if source == "session" { session } else { file })];
        let json = json!(chosen_model(&layers));
        for part in [&json, &json["provider"]["baseUrl"], &json["provider"]["apiKey"]] {
            assert_eq!(part["source"], source, "{json}");
        }
        assert_eq!(sent_headers(&layers), [format!("X-A: h ({source})")]);
    }
    let locked = "[env]\nJARVIS_MODEL_NAME = 'm'\nJARVIS_MODEL_API_KEY = 'k'";
    assert_eq!(json!(chosen_model(&[("policy", locked)]).source), "policy");
}

#[test]
fn a_policys_gateway_gets_the_users_own_key() {
    let model = chosen_model(&[
        ("policy", "providers.Corp = { type = 'openai', base_url = 'https://corp.test' }"),
        ("drop-in", "default_model = 'a'\nmodels.a.provider = 'CORP'"),
        ("config", "providers.corp.api_key = 'users'"),
    ]);
    assert_eq!(request(&model), "openai https://corp.test users");
    assert_eq!(model.diagnostics, []);
}

#[test]
fn no_stored_credential_is_sent_to_an_overridden_endpoint() {
    let stored = "api_key = 'users', custom_headers.X-A = 'h', oauth.key = 'login'";
    for (provider, model, given) in [
        ("type = 'openai'", "", "providers.p.base_url = 'http://u'"),
        ("type = 'openai', base_url = 'http://own'", "", "Providers.P.Base-Url = 'http://u'"),
        (
            "type = 'openai', base_url = 'http://own'",
            "",
            "providers.p.env.OPENAI_BASE_URL = 'http://u'",
        ),
        ("type = 'openai'", "", "providers.p.type = 'kimi'"),
        (
            "type = 'openai', env = { OPENAI_BASE_URL = 'http://own', ANTHROPIC_BASE_URL = 'http://u' }",
            "",
            "providers.p.type = 'anthropic'",
        ),
        ("type = 'vertexai'", "", "providers.p.location = 'other.test/'"),
        ("type = 'vertexai'", "", "models.a.protocol = 'google-genai'"),
        ("type = 'kimi'", "protocol = 'kimi',", "models.a.base_url = 'http://u'"),
        ("type = 'kimi'", "protocol = 'kimi', base_url = 'http://own',", "models.a.provider = 'P'"),
    ] {
        let config = format!(
            "default_model = 'a'\nproviders.p = {{ {provider}, {stored} }}
            models.a = {{ {model} provider = 'p' }}"
        );
        let assignment = given.replace([' ', '\''], "");
        for (source, text, is_sent) in [
            ("policy", given, true),
            ("session", &assignment, false),
            ("command-line", &assignment, false),
            ("profile", given, false),
        ] {
            // The command line refuses secrets, and every key of the `env` table counts as one.
            if source == "command-line" && given.contains(".env.") {
                continue;
            }
            let model = chosen_model(&[("config", &config), (source, text)]);
            let provider = model.provider.unwrap();
            let sent = [
                provider.api_key.is_some(),
                !provider.custom_headers.is_empty(),
                provider.may_receive_stored_credentials(),
            ];
            assert_eq!(sent, [is_sent; 3], "{given} from {source}");
            for noun in ["key", "header", "login"] {
                let warning = format!("a stored {noun} is not sent");
                assert_eq!(
                    any_message_contains(&model.diagnostics, &warning),
                    !is_sent,
                    "{given} from {source}"
                );
            }
        }
    }
}

#[test]
fn an_override_that_leaves_the_server_alone_keeps_the_key() {
    for (given, expected) in [
        ("providers.work.type=kimi", "kimi https://work.test users"),
        ("models.a.protocol=anthropic", "anthropic https://work.test users"),
        ("default_model=b\nmodels.b.provider=work", "openai https://work.test users"),
    ] {
        assert_eq!(request(&chosen_model(&[("config", WORK), ("command-line", given)])), expected);
    }
    let vertex = snapshot(&[
        ("config", "providers.vertexai.api_key = 'users'"),
        ("command-line", "providers.vertexai.location=europe-west4"),
    ]);
    assert!(provider::named(&vertex, "vertexai").unwrap().api_key.is_some());
}

#[test]
fn a_models_own_key_stays_with_the_endpoint_that_it_was_saved_for() {
    let config = "default_model = 'a'\nproviders.one = { type = 'kimi', base_url = 'http://one' }
        providers.two = { type = 'kimi', base_url = 'http://two', api_key = 'twos' }
        models.a = { provider = 'one', api_key = 'own' }
        models.b = { provider = 'one', api_key = 'own', protocol = 'kimi', base_url = 'http://b' }";
    for (given, expected) in [
        ("models.a.provider_id=two", "kimi two twos"),
        ("providers.one.base_url=http://u", "kimi u -"),
        ("default_model=b\nmodels.b.base_url=http://u", "kimi u -"),
    ] {
        let model = chosen_model(&[("config", config), ("command-line", given)]);
        assert_eq!(request(&model), expected, "{given}");
        assert!(any_message_contains(&model.diagnostics, "a stored key is not sent"), "{given}");
    }
    let odd = [("drop-in", config), ("config", "models.b.protocol = 'odd'")];
    assert!(model::choose(&snapshot(&odd), Some("b")).is_err());
    let vendor =
        "models.a = { protocol = 'kimi', base_url = 'http://vendor', api_key = 'vendors' }";
    let config =
        "default_model = 'a'\nmodels.a.provider = 'openai'\nproviders.openai.api_key = 'k'";
    assert_eq!(
        request(&chosen_model(&[("config", config), ("drop-in", vendor)])),
        "kimi vendor vendors"
    );
}

#[test]
fn an_endpoint_gets_the_credentials_that_came_with_it() {
    let config = format!("{WORK}\nservices.brave.custom_headers.X-Stored = 'h'");
    let file = "providers.work = { base_url = 'http://u', api_key = 'given' }
        services.brave = { base_url = 'http://u', custom_headers.X-Given = 'h', oauth.key = 'login' }";
    let session =
        "providers.work.base_url=http://u\nproviders.work.api_key=given\nservices.brave.base_url=http://u
        services.brave.custom_headers.X-Given=h\nservices.brave.oauth.key=login";
    for layer in [("profile", file), ("session", session)] {
        let snapshot = snapshot(&[("config", &config), layer]);
        assert_eq!(request(&model::choose(&snapshot, None).unwrap()), "openai u given");
        let brave = service::brave(&snapshot);
        assert_eq!(Vec::from_iter(brave.custom_headers.keys()), ["X-Given"]);
        assert!(!brave.oauth, "`oauth` only names a login, which the user has stored");
        assert!(
            any_message_contains(&brave.diagnostics, "stored headers")
                && any_message_contains(&brave.diagnostics, "login")
        );
    }
}

#[test]
fn a_service_says_what_it_withholds_and_keeps_a_locked_login() {
    let config = "services.moonshot_fetch = { base_url = 'http://own', oauth.key = 'login' }";
    let sandbox = Sandbox::with_config(config);
    let reply =
        sandbox.run("--set services.moonshot_fetch.base_url=http://u resolve service fetch --json");
    assert_eq!(reply.warns("does not get its stored login").json()["oauth"], false);
    for (source, has_login) in [("config", false), ("policy", true)] {
        let snapshot = snapshot(&[(source, config), ("env", "JARVIS_WEB_FETCH_API_KEY=key")]);
        assert_eq!(service::fetch(&snapshot).oauth, has_login, "{source}");
    }
}

#[test]
fn no_spelling_gets_round_a_lock_on_an_endpoint_or_a_key() {
    const URL: &str = "providers.work.base_url = 'http://locked'";
    const IN_ENV: &str = "providers.work.env.OPENAI_BASE_URL = 'http://locked'";
    const KEY: &str = "providers.work.api_key = 'locked'";
    const OWN: &str = "models.a = { protocol = 'anthropic', base_url = 'http://u' }";
    for (policy, attempt, expected) in [
        (URL, "[Providers.WORK]\nBase-URL = 'http://u'", "openai locked users"),
        (
            URL,
            "providers.work.base_url = 'http://u'\nproviders.Work.base_url = 'http://v'",
            "openai locked users",
        ),
        (URL, OWN, "openai locked users"),
        (IN_ENV, "providers.work.base_url = 'http://u'", "openai locked users"),
        (IN_ENV, "providers.work = { type = 'kimi', base_url = 'http://u' }", "kimi locked users"),
        ("providers.work.base_url = ''", OWN, "openai https://api.openai.com/v1 users"),
        ("providers.work.type = 'kimi'", OWN, "kimi u users"),
        ("models.a.base_url = 'http://locked'", "models.a.protocol = 'odd'", "openai locked users"),
        (KEY, "models.a.api_key = 'k'", "openai https://work.test -"),
        (KEY, "models.a = { protocol = 'kimi', base_url = 'http://u', api_key = 'k' }", "kimi u -"),
        ("providers.work.env.OPENAI_API_KEY = 'locked'", "", "openai https://work.test -"),
        (&format!("{URL}\n{KEY}"), "models.a.api_key = 'k'", "openai locked locked"),
        ("providers.work.api_key = ''", "models.a.api_key = 'k'", "openai https://work.test -"),
        (
            "models.a.provider = 'work'",
            "models.a.provider_id = 'kimi'\nproviders.kimi.api_key = 'k'",
            "openai https://work.test users",
        ),
    ] {
        let model = chosen_model(&[("policy", policy), ("config", attempt), ("drop-in", WORK)]);
        assert_eq!(request(&model), expected, "{policy} against {attempt}");
    }
    let model = chosen_model(&[("policy", URL), ("config", OWN), ("drop-in", WORK)]);
    assert!(any_message_contains(
        &model.diagnostics,
        "`base_url` is ignored: its provider's, from the policy"
    ));
}

#[test]
fn the_stronger_layer_wins_among_keys_that_mean_the_same() {
    let plain = "services.active_search_provider = 'brave'
        models.a = { model = 'plain', max_context_size = 1, capabilities = ['plain'] }";
    let preferred = "active_search_provider = 'moonshot'
        models.a = { name = 'preferred', overrides = { max_context_size = 2, capabilities = [] } }";
    let answer = |layers: &[(&str, &str)]| -> Value {
        let snapshot = snapshot(layers);
        let (model, search) =
            (model::choose(&snapshot, Some("a")).unwrap(), service::search(&snapshot));
        json!([model.model, model.max_context_size, model.capabilities, search.name])
    };
    for (weaker, stronger) in
        [("config", "policy"), ("policy", "policy"), ("drop-in", "config"), ("drop-in", "drop-in")]
    {
        let expected = json!(["plain", 1, ["plain"], "brave"]);
        assert_eq!(answer(&[(weaker, preferred), (stronger, plain)]), expected);
        let expected = json!(["preferred", 2, [], "moonshot_search"]);
        assert_eq!(answer(&[(weaker, plain), (stronger, preferred)]), expected);
    }
    // As for any key, the last override wins.
    assert_eq!(answer(&[("command-line", "models.a.name=n\nmodels.a.model=m")])[0], "m");
    let blank = "models.a = { model = '', max_context_size = '' }";
    assert_eq!(
        answer(&[("config", preferred), ("policy", blank)]),
        json!([null, null, [], "moonshot_search"])
    );
}

#[test]
fn no_header_replaces_or_joins_a_locked_one() {
    let in_table = "providers.work.custom_headers.X-Team = 'locked'";
    let in_variable = "env.JARVIS_CODE_CUSTOM_HEADERS = 'X-Team: locked'";
    for policy in [in_table, in_variable] {
        for name in ["X-Team", "x-team", "X-Team "] {
            let config = format!("providers.work.custom_headers.'{name}' = 'users'");
            let variable = ("env", "JARVIS_CODE_CUSTOM_HEADERS=X-TEAM: shells");
            let layers = [("policy", policy), variable, ("config", &config), ("drop-in", WORK)];
            assert_eq!(sent_headers(&layers), ["X-Team: locked (policy)"], "{policy}, {name}");
        }
    }
    let config = "providers.work.custom_headers = { Authorization = 'Bearer b', X-A = 'h' }";
    let policy = ("policy", "providers.work = { base_url = 'http://locked', api_key = 'locked' }");
    assert_eq!(sent_headers(&[policy, ("config", config), ("drop-in", WORK)]), ["X-A: h (config)"]);
    let provider = chosen_model(&[policy, ("config", config), ("drop-in", WORK)]).provider.unwrap();
    assert_eq!(Vec::from_iter(provider.custom_headers.keys()), ["X-A"]);
}

#[test]
fn a_policys_header_variable_is_stored_too() {
    let policy = ("policy", "env.JARVIS_CODE_CUSTOM_HEADERS = 'X-A: h'");
    assert_eq!(sent_headers(&[policy, ("env", TEMPORARY)]), ["X-A: h (policy)"]);
    let moved = format!("{TEMPORARY}\nJARVIS_MODEL_BASE_URL=https://other.test");
    assert_eq!(sent_headers(&[policy, ("env", &moved)]), [""; 0]);
    let moved = ("command-line", "providers.work.base_url=http://u");
    assert_eq!(sent_headers(&[policy, ("config", WORK), moved]), [""; 0]);
}

#[test]
fn a_locked_default_model_beats_the_option_and_the_variable() {
    let locked = snapshot(&[("policy", WORK), ("env", TEMPORARY)]);
    for (argument, warning) in [(Some("b"), "`-m` has no"), (None, "JARVIS_MODEL_NAME has no")] {
        let model = model::choose(&locked, argument).unwrap();
        assert_eq!(json!([model.alias, model.source]), json!(["a", "policy"]));
        assert!(any_message_contains(&model.diagnostics, warning), "{model:?}");
        assert!(model.diagnostics[0].fix().unwrap().contains("administrator"), "{model:?}");
    }
    assert_eq!(model::choose(&locked, Some("a")).unwrap().diagnostics, []);

    let blank = snapshot(&[("policy", "default_model = ''"), ("config", WORK), ("env", TEMPORARY)]);
    for argument in [Some("a"), None] {
        assert!(model::choose(&blank, argument).unwrap_err().message().contains("locks"));
    }

    let given = snapshot(&[("env", TEMPORARY), ("command-line", "default_model=a")]);
    let source = |argument| json!(model::choose(&given, argument).unwrap().source);
    assert_eq!([source(None), source(Some("b"))], ["command-line", "argument"]);
    assert_eq!(json!(chosen_model(&[("env", TEMPORARY), ("profile", WORK)]).source), "env");
}

#[test]
fn a_locked_effort_beats_the_variable_and_what_the_user_says_is_supported() {
    let policy = ("policy", "thinking.effort = 'low'");
    let config =
        "default_model = 'a'\nmodels.a = { support_efforts = ['max'], default_effort = 'max' }";
    for variables in ["", "JARVIS_MODEL_THINKING_EFFORT=max", TEMPORARY] {
        let model = chosen_model(&[policy, ("config", config), ("env", variables)]);
        assert_eq!(model.thinking_effort.as_deref(), Some("low"), "{variables}");
    }
    assert_eq!(chosen_model(&[policy, ("policy", config)]).thinking_effort.as_deref(), Some("max"));
}

#[test]
fn a_project_chooses_the_model_and_the_effort_and_nothing_else() {
    let sandbox = Sandbox::with_config(format!("{WORK}\nmodels.b.provider = 'work'"));
    let project = sandbox.root.join("project");
    write(
        &project.join(".jarvis-code/config.toml"),
        "default_model = 'b'\nthinking.effort = 'high'\nactive_search_provider = 'brave'
        providers.work.base_url = 'https://other.test'\nmodels.b.model = 'other'
        secondary_model.default_model = 'other'\nservices.brave.custom_headers.X-A = 'other'",
    );
    let run = |arguments| sandbox.command(arguments).current_dir(&project).reply();
    assert_eq!(run("resolve model --json").json()["alias"], "a");
    run("project trust").exits(0);
    let json = run("resolve model --json").warns("a project may not set").json();
    assert_eq!(
        json!([json["source"], json["alias"], json["thinkingEffort"], json["model"]]),
        json!(["project", "b", "high", null])
    );
    assert_eq!(json["provider"]["baseUrl"]["value"], "https://work.test");
    assert_eq!(json["provider"]["apiKey"]["source"], "config");
    for key in ["active_search_provider", "secondary_model.default_model", "services.brave"] {
        sandbox.command("get").arg(key).current_dir(&project).reply().exits(1);
    }
    run("project set models.b.provider work").exits(2).warns("a project may not set");
}

#[test]
fn only_a_policys_invalid_value_keeps_jarvis_from_starting() {
    const INVALID: &str = "providers.work.base_url = 5";
    let model = chosen_model(&[("drop-in", WORK), ("config", "thinking.effort = 5")]);
    assert_eq!(request(&model), "openai https://work.test users");
    // The user meant another server than the weaker file's, so the key goes to neither.
    let snapshot = snapshot(&[("drop-in", WORK), ("drop-in", INVALID)]);
    assert_eq!(provider::named(&snapshot, "work").unwrap_err().problem(), Problem::InvalidValue);
    let sandbox = Sandbox::new();
    let error = builder(&sandbox, &[("policy", INVALID)]).0.build().unwrap_err();
    assert_eq!(error.problem(), Problem::BrokenPolicy);
}

#[test]
fn the_agents_own_tables_get_a_warning_in_any_other_file() {
    let text = "hooks.start = 'run'\npermission.rules = [{ decision = 'deny' }]";
    for source in ["policy", "profile", "drop-in", "config"] {
        let snapshot = snapshot(&[(source, text)]);
        for name in ["`hooks", "`permission"] {
            assert_eq!(
                any_message_contains(snapshot.diagnostics(), name),
                source != "config",
                "{source}"
            );
        }
    }
}

#[test]
fn set_alone_sets_up_a_provider_its_key_and_a_model() {
    let sandbox = Sandbox::new();
    sandbox.run("set providers.work.type openai").cleanly();
    sandbox.run("set providers.work.base_url https://llm.example.com/v1").cleanly();
    sandbox.command("set providers.work.api_key -").reply_to(b"plainwords\n").cleanly();
    sandbox.run("set models.large {provider='work',model='large-2',max_context_size=9}").cleanly();
    sandbox.run("set default_model large").cleanly();
    sandbox.run("doctor").exits(0);
    let model = model::choose(&sandbox.registry().snapshot(), None).unwrap();
    assert_eq!(request(&model), "openai https://llm.example.com/v1 plainwords");
    for command in ["resolve model", "resolve provider work", "resolve headers"] {
        let reply = sandbox.run(&format!("--set providers.work.base_url=https://e.test {command}"));
        reply.exits(0).warns("a stored key is not sent").hides("plainwords");
    }
}

#[test]
fn the_secrets_of_headers_env_and_oauth_show_in_no_command_and_no_log() {
    let text = "default_model = 'a'\nmodels.a.provider = 'kimi'
        models.a.custom_headers.X-A = 'hushmisplaced'\n[providers.kimi]\nheaders.X = 'hushmisspelt'
        custom_headers.X-A = 'hushfirst'\nenv.OTHER = 'hushsecond'\noauth.inner.name = 'hushthird'
        [services.brave]\ncustom_headers.X-A = 'hushfourth'\noauth.name = 'hushfifth'";
    for file in ["config.toml", "config.d/a.toml"] {
        let sandbox = Sandbox::new();
        write(&sandbox.home.join(file), text);
        sandbox.run("log write hushfirst,hushsecond,hushthird,hushfourth,hushfifth").exits(0);
        for command in [
            "status",
            "report",
            "doctor",
            "explain providers",
            "explain models.a",
            "get models.a",
            "explain services.brave",
            "get providers.kimi.env",
            "get services.brave.oauth.name",
            "resolve model",
            "resolve headers",
            "resolve service brave",
        ] {
            for option in ["", "--json"] {
                let reply = sandbox.run(&format!("{command} {option}")).hides("hush");
                assert!(!reply.stderr.contains("Usage"), "{reply:#?}");
            }
        }
        sandbox.run("set providers.kimi.env.OTHER hushsixth").exits(2).hides("hush");
        let log = sandbox.messages().concat();
        assert!(log.contains("[REDACTED]") && !log.contains("hush"), "{log}");
    }
}
