//! Whatever the sources say, `get`, the winning row of `explain` and the host agree.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use jarvis_registry::{Diagnostic, Overrides, Registry};
use serde_json::Value;

use super::host::{self, HOST};
use crate::support::layers::{Kind, Layered};
use crate::support::write;

const BOOLEANS: &[&str] = &["true", "false", "'on'", "0"];
const NUMBERS: &[&str] = &["1", "3", "6", "9", "'7'"];
const TEXTS: &[&str] = &["'a'", "'b'", "'c'"];
const MISTAKES: &[&str] = &["'maybe'", "5", "-1", "true", "''", "[1]", "{ x = 1 }"];

/// Each key, with its valid values as TOML.
const KEYS: [(&str, &[&str]); 19] = [
    ("experimental.fast_mode", BOOLEANS),
    ("experimental.own_choice", BOOLEANS),
    ("setting.fast_mode", BOOLEANS),
    ("setting.max_jobs", NUMBERS),
    ("setting.model_name", TEXTS),
    ("untyped.fast_mode", BOOLEANS),
    ("untyped.own_choice", BOOLEANS),
    ("untyped.max_jobs", NUMBERS),
    ("untyped.model_name", TEXTS),
    ("untyped.pools.a.size", NUMBERS),
    ("untyped.pools.b.size", NUMBERS),
    ("typed.fast_mode", BOOLEANS),
    ("typed.max_jobs", NUMBERS),
    ("typed.model_name", TEXTS),
    ("servers.a.command", TEXTS),
    ("servers.a.url", TEXTS),
    ("servers.a.timeout", NUMBERS),
    ("servers.b.url", TEXTS),
    ("servers.b.timeout", NUMBERS),
];

const FILES: [&str; 6] = [
    "work/.acme/config.toml",
    "profile.toml",
    ".acme/config.toml",
    ".acme/config.d/a.toml",
    ".acme/config.d/b.toml",
    "policy/config.toml",
];

/// Gives a value to about one key in `rarity`.
fn random_pairs(random: &mut Rng, rarity: u8) -> Vec<(&'static str, &'static str)> {
    let pair = |(key, values): (&'static str, &[&'static str])| {
        (random.u8(..rarity) == 0).then(|| (key, values[random.usize(..values.len())]))
    };
    KEYS.into_iter().filter_map(pair).collect()
}

fn random_file(random: &mut Rng) -> String {
    let mut text = String::new();
    for (key, value) in random_pairs(random, 4) {
        // A mistake in a typed table stops the start, which would leave nothing to compare.
        let is_typed = key.starts_with("typed") || key.starts_with("servers");
        let (respelt, mistake) = (key.replace('_', "-"), random.choice(MISTAKES).unwrap());
        text += &match random.u8(..10) {
            0 if !is_typed => format!("{key} = {mistake}\n"),
            1 if !is_typed => format!("{respelt} = {value}\n"),
            2 if !is_typed && respelt != key => format!("{respelt} = {mistake}\n{key} = {value}\n"),
            _ => format!("{key} = {value}\n"),
        };
    }
    text
}

fn random_policy(random: &mut Rng) -> String {
    let locks = random_pairs(random, 14);
    let mut rules = BTreeMap::new();
    for (key, values) in KEYS {
        let choices: &[&str] = match values {
            BOOLEANS => &["[]", "[true]", "[false]", "[false, true]"],
            NUMBERS => &["[]", "[3, 6]", "{ min = 2, max = 6 }", "{ max = 3 }", "{ min = 3 }"],
            _ => &["[]", "['a']", "['b', 'a']"],
        };
        if random.u8(..7) == 0 {
            let name = host::name_of(key);
            let name = if random.bool() { name.replace(".a.", ".*.") } else { name.to_owned() };
            rules.insert(name, *random.choice(choices).unwrap());
        }
    }
    for table in ["servers", "untyped.pools"] {
        if random.u8(..10) == 0 {
            rules.insert(table.to_owned(), random.choice(["[]", "['a']"]).unwrap());
        }
    }
    let locks = locks.iter().map(|(key, value)| format!("{key} = {value}\n"));
    let rules = rules.iter().map(|(name, rule)| format!("policy.allow.'{name}' = {rule}\n"));
    locks.chain(rules).collect()
}

/// Builds a registry from random sources, and describes them in `story`.
fn random_registry(
    random: &mut Rng,
    home: &Layered,
    story: &mut String,
) -> Result<Registry, Diagnostic> {
    let root = &home.sandbox.root;
    let mut told = |name: &str, text: String| {
        *story += &format!("# {name}\n{text}");
        text
    };
    for name in FILES {
        write(&root.join(name), told(name, random_file(random)));
    }
    write(&root.join("policy/policy.toml"), told("policy", random_policy(random)));
    let mut builder = Registry::builder(&HOST)
        .variable("ACME_HOME", &home.sandbox.home)
        .policy_folder(root.join("policy"))
        .directory(root.join("work"))
        .profile_file("own", root.join("profile.toml"))
        .defaults_text("built-in", told("defaults", random_file(random)));
    if random.u8(..3) == 0 {
        builder = builder.policy_text("fleet", told("named policy", random_policy(random)));
    }
    let [variables, command_line, session] = ["variables", "--set", "session"].map(|name| {
        let pairs = random_pairs(random, 8);
        told(name, format!("{pairs:?}\n"));
        pairs.into_iter().map(|(key, value)| (key, value.trim_matches('\'')))
    });
    for (key, value) in variables {
        builder = builder.variable(host::variable_of(key), value);
    }
    let [command_line, session] = [command_line, session]
        .map(|pairs| Overrides::from_iter(pairs.map(|(key, value)| (host::name_of(key), value))));
    builder.command_line(command_line).build()?.for_session(&session)
}

/// Says how the answers for one key disagree, if they do.
fn disagreement(explanation: &Value, got: &Value, read: &Value) -> Option<&'static str> {
    let rows = explanation["layers"].as_array().unwrap();
    match Vec::from_iter(rows.iter().filter(|row| row["wins"] == true))[..] {
        _ if got != read => Some("the host reads another value than `get`"),
        _ if *got != explanation["value"] => Some("`explain` has another value than `get`"),
        [] if got.is_null() => None,
        [] => Some("no row wins"),
        [winner] if winner["value"] != *got => Some("the winning row has another value"),
        [winner] if winner["source"] != explanation["source"] => {
            Some("the winning row has another source")
        }
        [_] => None,
        _ => Some("several rows win"),
    }
}

#[test]
fn get_is_the_winning_row_of_explain_and_is_what_the_host_reads() {
    let home = Layered::new(Kind::Project);
    let mut failures: BTreeMap<String, (usize, String)> = BTreeMap::new();
    let mut winners = BTreeSet::new();
    let mut first_story = None;
    for seed in 0..200 {
        let mut story = String::new();
        let registry = random_registry(&mut Rng::with_seed(seed), &home, &mut story)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{story}"));
        for (key, _) in KEYS {
            let explanation = host::explanation(&registry, key);
            let (got, read) = (host::get(&registry, key), host::read(&registry, key));
            let table = key.split('.').next().unwrap();
            winners.insert((table, explanation["source"].to_string()));
            if let Some(fault) = disagreement(&explanation, &got, &read) {
                let rows = explanation["layers"].as_array().unwrap();
                let winner = rows.iter().find(|row| row["wins"] == true).unwrap_or(&Value::Null);
                let example = format!("seed {seed}, {key}: get {got}, host {read}, row {winner}");
                failures.entry(format!("{table}: {fault}")).or_insert((0, example)).0 += 1;
                first_story.get_or_insert_with(|| format!("The sources of seed {seed}:\n{story}"));
            }
        }
    }
    assert_eq!(winners.len(), 5 * 10, "each source must win in each table: {winners:?}");
    let lines = failures.iter().map(|(fault, (n, first))| format!("{n} of {fault} ({first})\n"));
    assert!(failures.is_empty(), "{}{}", String::from_iter(lines), first_story.unwrap());
}
