//! Secrets that the logs hold, and masking on a host's own output.

use std::io::Write;

use serde_json::{Value, json};
use tracing::{info, info_span};

use crate::logs::options::with_logs;
use crate::support::{Run, Sandbox, write};

const SECRET: &str = "plain \"old\" words";

#[test]
fn a_known_secret_is_masked_in_messages_fields_numbers_and_older_spans() {
    let sandbox = Sandbox::new();
    with_logs(&sandbox.registry(), |registry, _| {
        let _span = info_span!("s", early = SECRET).entered();
        info!("before");
        registry.masker().add_secret(SECRET);
        registry.masker().add_secret("12345678");
        info!(text = SECRET, debug = ?Some(SECRET), pin = 12_345_678, "refused {SECRET}");
    });
    assert_eq!(
        sandbox.messages()[1],
        r#"refused [REDACTED]  text="[REDACTED]" debug="Some(\"[REDACTED]\")" pin=[REDACTED] early="[REDACTED]""#
    );
}

#[test]
fn a_message_that_was_harmless_is_masked_once_its_secret_is_held() {
    let sandbox = Sandbox::new();
    with_logs(&sandbox.registry(), |registry, _| {
        for secret in ["", "", "abcdefgh", ""] {
            if !secret.is_empty() {
                registry.masker().add_secret(secret);
            }
            info!("abcdefgh");
        }
    });
    assert_eq!(sandbox.messages(), ["abcdefgh", "abcdefgh", "[REDACTED]", "[REDACTED]"]);
}

#[test]
fn the_length_limit_leaves_no_start_of_a_held_secret() {
    let sandbox = Sandbox::new();
    with_logs(&sandbox.registry(), |registry, _| {
        let secret = "Q".repeat(60);
        registry.masker().add_secret(&secret);
        for padding in (3980..4110).map(|length| "x".repeat(length)) {
            info!("{padding}{secret}{padding}");
            info!(field = format!("{padding}{secret}{padding}"));
        }
    });
    let messages = sandbox.messages();
    assert_eq!(messages.len(), 260);
    assert!(messages.iter().all(|message| !message.contains('Q')));
}

#[test]
fn registries_do_not_share_their_secrets() {
    let sandbox = Sandbox::new();
    for holds in [true, false] {
        with_logs(&sandbox.registry(), |registry, _| {
            registry.masker().add_secret(if holds { "abcdefgh" } else { "ijklmnop" });
            info!("abcdefgh");
        });
    }
    assert_eq!(sandbox.messages(), ["[REDACTED]", "abcdefgh"]);
}

#[test]
fn a_field_with_a_doubtful_name_is_masked_if_its_value_looks_generated() {
    let sandbox = Sandbox::new();
    with_logs(&sandbox.registry(), |_, _| info!(maps_key = "q7Lm2Xv9Rt4K", key = "zoom"));
    assert_eq!(sandbox.messages(), ["maps_key=[REDACTED] key=zoom"]);
}

#[test]
fn a_hosts_writer_masks_a_secret_that_comes_in_pieces() {
    let (masker, mut output) = (Sandbox::new().registry().masker(), Vec::new());
    masker.add_secret("abcdefgh");
    let mut writer = masker.writer(&mut output);
    for piece in ["got abcd", "efgh\n", "\u{1b}[3mtoken\u{1b}[0m=", "abc"] {
        writer.write_all(piece.as_bytes()).unwrap();
    }
    drop(writer);
    assert_eq!(String::from_utf8(output).unwrap(), "got [REDACTED]\ntoken=[REDACTED]");
}

#[test]
fn json_is_masked_by_value() {
    let masker = Sandbox::new().registry().masker();
    masker.add_secret(SECRET);
    let event = |secret: Value, text: &str| {
        json!({
            "message": format!("sent {text}, password=\"{text}"),
            "fields": { "token": secret, "has_token": true, "credentials": { "id": [secret] }, "n": 1.5 },
            "args": ["--password", secret, "-v"],
            "env": [{ "name": "API_KEY", "value": secret }, { "name": "PORT", "value": 80 }],
        })
    };
    let masked = masker.mask(&event(json!(1234), SECRET).to_string());
    assert_eq!(
        serde_json::from_str::<Value>(&masked).unwrap(),
        event(json!("[REDACTED]"), "[REDACTED]")
    );
}

#[test]
fn a_known_secret_that_is_json_itself_is_masked_in_json() {
    for (secret, text, expected) in [
        (r#"{"pin":"a"}"#, r#"{"login":{"pin":"a"},"n":1}"#, r#"{"login":{"*":"*"},"n":1}"#),
        ("[1,true,3]", r#"{"a":[1,true,3]}"#, r#"{"a":["*","*","*"]}"#),
        (r#"abc","def"#, r#"["abc","def","x"]"#, r#"["*","*","x"]"#),
        (r"a\u0041bcdef", r#"["a\u0041bcdef"]"#, r#"["*"]"#),
        ("[[{},{}]]", r#"{"a":[[{},{}]]}"#, r#"{"a":*}"#),
    ] {
        let masker = Sandbox::new().registry().masker();
        masker.add_secret(secret);
        assert_eq!(masker.mask(text).replace("[REDACTED]", "*"), expected);
    }
}

#[test]
fn a_known_secret_with_control_characters_is_found_as_serde_json_escapes_it() {
    for secret in ["form\u{c}feed", "back\u{8}space", "\"delete\"\u{7f}", "\"next\u{85}line"] {
        let masker = Sandbox::new().registry().masker();
        masker.add_secret(secret);
        assert_eq!(masker.mask(&format!("got {}", json!(secret))), r#"got "[REDACTED]""#);
    }
}

#[test]
fn any_json_stays_valid() {
    #[rustfmt::skip]
    let pieces = [
        "token", "password", "=", ": ", "\"", "'", "\\", "\n", "{", "}", "[", "(", "Bearer ", "é", "😀",
        "\u{1b}[1m", "a://b:", "@", "x", "", "-----BEGIN PRIVATE KEY-----", SECRET,
    ];
    let (masker, mut random) = (Sandbox::new().registry().masker(), fastrand::Rng::with_seed(1));
    masker.add_secret(SECRET);
    for _ in 0..3000 {
        let mut text = || -> String {
            (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect()
        };
        let line = json!({ text(): text(), "list": [text(), 7, { text(): null }], "last": 1 });
        let masked = masker.mask(&format!("{line}\n"));
        let parsed: Value = serde_json::from_str(&masked).unwrap_or_else(|_| panic!("{line}"));
        assert!(parsed["last"] == 1 && !masked.contains("old"), "{masked}");
    }
}

#[test]
fn the_last_lines_are_masked_again() {
    let sandbox = Sandbox::new();
    write(&sandbox.log, "first\nrefused abcdefgh\nApiKey(\"abc\") token=[REDACTED]\n");
    let registry = sandbox.registry();
    registry.masker().add_secret("abcdefgh");
    assert_eq!(
        registry.last_log_lines(2, |_| true).unwrap(),
        ["refused [REDACTED]", "ApiKey(\"[REDACTED]\") token=[REDACTED]"]
    );
}

#[test]
fn every_secret_of_the_file_and_the_variables_is_held_from_the_start() {
    let sandbox = Sandbox::with_config(
        "[providers.a]\ntype = 'kimi'\napi_key = 'firstword'\nbase_url = 'https://me:secondword@e/v1'
        custom_headers = { X-Api-Key = 'thirdword', Accept = 'text/plain' }
        [providers.b.env]\nOPENAI_API_KEY = 'fourthword'
        [services.moonshot_search]\napi_key = 'fifthword'",
    );
    let variables = [
        ("JARVIS_WEB_SEARCH_API_KEY", "sixthword"),
        ("JARVIS_MODEL_API_KEY", "seventhword"),
        ("https_proxy", "me:eighth%40word@proxy:8080"),
        ("JARVIS_CODE_CUSTOM_HEADERS", "X-Team: platform\nAuthorization: Bearer ninthword"),
    ];
    let line = "firstword secondword thirdword fourthword fifthword sixthword seventhword eighth@word ninthword";
    sandbox
        .command("log write")
        .arg(format!("{line} text/plain platform"))
        .envs(variables)
        .reply()
        .exits(0);
    assert_eq!(sandbox.messages(), ["[REDACTED] ".repeat(10) + "platform"]);
}

#[test]
fn a_secret_that_arrives_by_reload_or_with_a_session_is_held_and_the_old_one_stays() {
    let sandbox = Sandbox::with_config("providers.a.api_key = 'firstword'");
    with_logs(&sandbox.registry(), |registry, _| {
        write(&sandbox.config, "providers.a.api_key = 'secondword'");
        registry.reload().unwrap();
        let overrides = jarvis_registry::Overrides::new().set("JARVIS_BRAVE_API_KEY", "thirdword");
        let _session = registry.for_session(&overrides).unwrap();
        info!("Incorrect: firstword secondword thirdword");
    });
    assert_eq!(sandbox.messages().last().unwrap(), "Incorrect: [REDACTED] [REDACTED] [REDACTED]");
}

#[test]
fn a_hosts_own_text_and_json_layers_print_no_key() {
    use tracing_subscriber::fmt::layer;
    use tracing_subscriber::layer::SubscriberExt;

    let sandbox = Sandbox::with_config("providers.a.api_key = 'firstword'");
    let masker = sandbox.registry().masker();
    let [text, json] = ["text", "json"].map(|name| sandbox.root.join(name));
    let writer = |path: &std::path::Path| {
        let (masker, file) = (masker.clone(), std::fs::File::create(path).unwrap());
        move || masker.writer(file.try_clone().unwrap())
    };
    let subscriber = tracing_subscriber::registry()
        .with(layer().with_writer(writer(&text)))
        .with(layer().json().with_writer(writer(&json)));
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    tracing::subscriber::with_default(subscriber, || {
        info!(password = "hunter2", "refused firstword")
    });

    let [text, json] = [text, json].map(|path| std::fs::read_to_string(path).unwrap());
    assert!(text.ends_with("refused [REDACTED] password=\"[REDACTED]\"\n"), "{text}");
    let fields = &serde_json::from_str::<Value>(&json).unwrap()["fields"];
    assert_eq!(*fields, json!({ "message": "refused [REDACTED]", "password": "[REDACTED]" }));
}

#[test]
fn a_sessions_secret_is_held_while_it_lives_and_until_many_more_have_ended() {
    let registry = Sandbox::with_config("providers.a.api_key = 'configured'").registry();
    let masker = registry.masker();
    let is_held = |secret: &str| masker.mask(secret) == "[REDACTED]";
    let open = |secret: &str| {
        let overrides = jarvis_registry::Overrides::new().set("JARVIS_BRAVE_API_KEY", secret);
        registry.for_session(&overrides).unwrap()
    };
    let _living = open("shared by two");
    let _nested = open("the parent's").for_session(&Default::default()).unwrap();
    for secret in ["shared by two", "configured", "added later"] {
        drop(open(secret));
    }
    masker.add_secret("added later");

    let secrets: Vec<_> = (0..2000).map(|number| format!("word-{number:04}")).collect();
    for secret in &secrets {
        let _session = open(secret);
        assert!(is_held(secret));
    }
    assert!(secrets[2000 - 256..].iter().all(|secret| is_held(secret)));
    assert!(!secrets[..1000].iter().any(|secret| is_held(secret)));
    for secret in ["shared by two", "the parent's", "configured", "added later"] {
        assert!(is_held(secret), "{secret}");
    }
}

#[test]
fn a_known_secret_is_found_however_a_json_writer_escapes_it() {
    for (secret, written) in [
        ("abcd\u{8}ef\u{c}gh", r"abcd\u0008ef\u000cgh"),
        ("abcd/\u{7f}efgh", r"abcd\/\u007fefgh"),
        ("abcd/\u{e9}efgh", r"abcd\/\u00e9efgh"),
    ] {
        let masker = Sandbox::new().registry().masker();
        masker.add_secret(secret);
        assert_eq!(masker.mask(&format!("got {written}")), "got [REDACTED]");
    }
}

#[test]
fn the_logs_know_the_variable_that_a_key_names_and_the_argument_of_a_secret_option() {
    let sandbox = Sandbox::with_config(
        "[providers.work]\napi_key_env = 'WORK'\nregion_env = 'REGION'\n\
         [mcp.one]\nargs = ['--token', 'thirdword', '--name', 'harmless']",
    );
    let variables = [("WORK", "firstword"), ("OTHER", "secondword"), ("REGION", "somewhere")];
    let mut command = sandbox.command("--set providers.other.api_key_env=OTHER log write");
    command.envs(variables).reply_to(b"firstword secondword thirdword harmless somewhere").exits(0);
    assert_eq!(sandbox.messages(), ["[REDACTED] [REDACTED] [REDACTED] harmless somewhere"]);
}
