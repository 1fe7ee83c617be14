//! An edit of a config file changes the key that it names, and loses no other value and no comment.
//!
//! An input is a line with a dotted key, a line with its new value, and then the file. An empty
//! value removes the key.

#![no_main]

use std::fs;

use jarvis_registry::{Engine, Host, Registry, flag, setting, table};
use libfuzzer_sys::fuzz_target;
use toml::{Table, Value};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("acme", &[&MAIN]);

flag! {
    /// A flag, whose entry may be a table of options.
    static TOWER = { id: "tower", default: false, engines: [MAIN] };
}

setting! {
    /// An option of the flag.
    static FLOORS: u64 = { config: "experimental.tower.floors", default: 1, engines: [MAIN] };
    /// A setting, whose key may have several spellings.
    static TITLE: Option<String> = { config: "ui.window.title", engines: [MAIN] };
}

table! {
    /// Every other key, with any value.
    static REST: Table = { config: "", engines: [MAIN] };
}

fuzz_target!(|input: &str| {
    let [key, value, before] = input.splitn(3, '\n').collect::<Vec<_>>()[..] else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.toml");
    fs::write(&path, before).unwrap();
    let Ok(registry) = Registry::builder(&HOST).config_path(&path).build() else { return };

    let outcome = if value.is_empty() { registry.unset(key) } else { registry.set(key, value) };
    let after = fs::read_to_string(&path).unwrap();
    let saved = match outcome {
        Ok(saved) => saved,
        Err(error) => {
            assert_eq!(after, before);
            // The editor checks its own work, and says this when it has made a mistake.
            assert!(!error.to_string().contains("without disturbing"), "{error}");
            return;
        }
    };
    assert_eq!(saved.changed, after != before);
    assert_eq!(comments(&after), comments(before), "{after:?}");
    let Ok(mut old) = before.parse::<Table>() else { return };
    let mut new = after.parse::<Table>().unwrap();

    let mut names = names_in(&saved.key);
    if names[0] == "experimental" {
        // A flag's own value moves when its entry becomes a table.
        names.truncate(2);
    }
    take(&mut old, &names);
    assert!(take(&mut new, &names) || value.is_empty(), "{after:?}");
    // As text, `nan` equals itself.
    assert_eq!(format!("{new:?}"), format!("{old:?}"), "{after:?}");
});

fn comments(text: &str) -> Vec<&str> {
    let tokens = Source::new(text).lex().filter(|token| token.kind() == TokenKind::Comment);
    let mut comments = Vec::from_iter(tokens.map(|it| &text[it.span().start()..it.span().end()]));
    comments.sort_unstable();
    comments
}

fn names_in(key: &str) -> Vec<String> {
    let mut value = Value::Table(format!("{key} = 0").parse().unwrap());
    let mut names = Vec::new();
    while let Value::Table(table) = value {
        let (name, inner) = table.into_iter().next().unwrap();
        names.push(name);
        value = inner;
    }
    names
}

/// Removes every spelling of a key, and the tables that this leaves empty. Returns whether it was there.
fn take(table: &mut Table, names: &[String]) -> bool {
    let folded = |name: &str| name.to_ascii_lowercase().replace('-', "_");
    let mut was_there = false;
    table.retain(|name, value| match (&names[1..], value) {
        _ if folded(name) != folded(&names[0]) => true,
        ([], _) => {
            was_there = true;
            false
        }
        (rest, Value::Table(inner)) => {
            was_there |= take(inner, rest);
            !inner.is_empty()
        }
        _ => true,
    });
    was_there
}
