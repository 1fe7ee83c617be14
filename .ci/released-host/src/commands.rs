//! The mounted commands, with the exit codes and JSON that the release gave.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

const OWN_OPTIONS: &str = "--enable a --disable b -c k=v --profile p --project dir --policy 3 \
                           --verbose --since 7 --dry-run";
const OWN_VALUES: &str = r#"["a"] ["b"] ["k=v"] Some("p") Some("dir") Some(3) Some(7) true"#;

/// Runs this program with all of its own options after `arguments`, and returns what it printed.
#[track_caller]
fn run(home: &Path, arguments: &str, code: i32) -> String {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(arguments.split(' ')).args(OWN_OPTIONS.split_whitespace());
    let output = command.env_clear().env("QUILL_HOME", home).current_dir(home).output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{arguments}: {output:?}");
    assert!(output.stderr.starts_with(OWN_VALUES.as_bytes()), "{arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A later release may add keys.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(found.get(key), Some(value), "`{key}` in {found}");
    }
}

pub fn check() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    let json = |arguments: &str| -> Value {
        serde_json::from_str(&run(home, &format!("flags {arguments} --json"), 0)).unwrap()
    };
    fs::write(home.join("config.toml"), "# mine\n[hooks]\nworkers = 8\n").unwrap();

    run(home, "flags is-enabled hooks", 1);
    assert_has(&json("enable hooks")[0], json!({ "changed": true, "overridden": null }));
    run(home, "flags is-enabled triggers", 0);
    assert_eq!(
        fs::read_to_string(home.join("config.toml")).unwrap(),
        "# mine\n[hooks]\nworkers = 8\n\n[experimental]\nhooks = true\n"
    );
    assert_has(
        &json("list")[0],
        json!({
            "id": "hooks", "title": "Hooks", "description": "Runs the user's hooks.",
            "env": "QUILL_HOOKS", "engines": ["main", "classic"], "defaultEnabled": false,
            "enabled": true, "source": "config", "configValue": true, "restartRequired": false,
        }),
    );
    assert_has(
        &json("explain sync --engine classic")["layers"][0],
        json!({ "source": "engine", "value": false, "location": null, "wins": true }),
    );
    assert_has(
        &json("settings hooks.workers"),
        json!({
            "env": "QUILL_WORKERS", "configKey": "hooks.workers", "value": 8, "source": "config",
            "default": 4, "engines": ["main"], "secret": false,
            "description": "How many hooks run at once.",
        }),
    );
    assert_eq!(json("doctor"), json!([]));
    assert_has(&json("schema")["properties"]["zoom"], json!({ "type": "number" }));
    assert!(run(home, "flags docs", 0).contains("QUILL_ZOOM"));

    assert_eq!(run(home, "write", 0), "true 8\n");
    assert_has(
        &json("log show --session-dir session"),
        json!({ "level": "info", "text": "in a session  api_key=[REDACTED]" }),
    );
    run(home, "flags log write --level warn careful", 0);
    assert_has(&json("log show --level warn -n 1"), json!({ "text": "careful" }));
    assert_eq!(json("log path")["path"], json!(home.join("logs/quill.log")));

    for (arguments, code) in [("disable hooks", 0), ("reset hooks", 0), ("enable tabs", 2)] {
        run(home, &format!("flags {arguments}"), code);
    }
    fs::write(home.join("config.toml"), "theme = 1").unwrap();
    run(home, "flags doctor", 1);
    fs::write(home.join("config.toml"), "[broken").unwrap();
    run(home, "flags list", 2);
    assert_eq!(run(home, "write", 0), "false 4\n");
}
