//! An edit changes its own entry's bytes, and no others.

use jarvis_registry::{Engine, Host, Registry, Toggle, table};

use crate::support::host::{self, SUBAGENT_FORK};
use crate::support::write;

#[track_caller]
fn assert_edits(command: &str, cases: &[(&str, &str)]) {
    for (before, after) in cases {
        let sandbox = host::with_config(before);
        sandbox.run(command).exits(0);
        assert_eq!(sandbox.config_text(), *after, "from {before:?}");
    }
}

#[test]
fn a_value_changes_in_place_under_the_users_spelling() {
    assert_edits(
        "disable tower",
        &[
            (
                "\u{feff}[Experimental]\r\n  'TOWER'=\t\"on\"  # why\r\n",
                "\u{feff}[Experimental]\r\n  'TOWER'=\tfalse  # why\r\n",
            ),
            ("experimental = {tower # why\n= 1}", "experimental = {tower # why\n= false}"),
            ("experimental = {tower = [1,\n2], b = 1}", "experimental = {tower = false, b = 1}"),
            (
                "experimental.tower = 1\nexperimental.Tower = 1",
                "experimental.tower = false\nexperimental.Tower = false",
            ),
        ],
    );
}

#[test]
fn a_new_entry_takes_the_form_of_its_table() {
    assert_edits(
        "enable tower",
        &[
            ("", "[experimental]\ntower = true\n"),
            ("\u{feff}", "\u{feff}[experimental]\ntower = true\n"),
            ("a = 1\r\n# end", "a = 1\r\n# end\r\n\r\n[experimental]\r\ntower = true\r\n"),
            ("a = 1\n\n", "a = 1\n\n[experimental]\ntower = true\n"),
            ("[experimental] # mine", "[experimental] # mine\ntower = true"),
            (
                "[experimental]\n  a = 1 # a\n\n# next\n[b]\n",
                "[experimental]\n  a = 1 # a\n  tower = true\n\n# next\n[b]\n",
            ),
            (
                "[experimental]\n[x]\n[experimental.sub]\na = 1\n",
                "[experimental]\ntower = true\n[x]\n[experimental.sub]\na = 1\n",
            ),
            ("[experimental.sub]\n", "[experimental.sub]\n\n[experimental]\ntower = true\n"),
            (
                "[experimental.sub]\n[experimental]\n",
                "[experimental.sub]\n[experimental]\ntower = true\n",
            ),
            ("experimental = {}", "experimental = {tower = true}"),
            ("experimental = { a.b = 1 }", "experimental = { a.b = 1, tower = true }"),
            (
                "'Experimental'.a = 1\r\n[b]\r\n",
                "'Experimental'.a = 1\r\n'Experimental'.tower = true\r\n[b]\r\n",
            ),
            (
                "a = '''\n[experimental]\ntower = false\n'''\n",
                "a = '''\n[experimental]\ntower = false\n'''\n\n[experimental]\ntower = true\n",
            ),
        ],
    );
}

#[test]
fn reset_removes_every_spelling_and_keeps_every_comment() {
    assert_edits(
        "reset tower",
        &[
            (
                "[experimental]\r\n# above\r\n  tower = 1 # beside\r\nTOWER = 0\r\n",
                "[experimental]\r\n# above\r\n  # beside\r\n",
            ),
            ("\u{feff}experimental . tower = true\na = 1", "\u{feff}a = 1"),
            ("[experimental]\ntower = true", "[experimental]"),
            ("experimental = { tower = true }", "experimental = { }"),
            ("experimental = { Tower = 1, a = ',', tower = 1 }", "experimental = { a = ',' }"),
            (
                "experimental = {\n  a = 1, # one, two\n  tower = true # why\n}",
                "experimental = {\n  a = 1 # one, two\n  # why\n}",
            ),
            ("experimental = {\n  tower = true,\n  a = 1,\n}", "experimental = {\n  a = 1,\n}"),
        ],
    );
}

#[test]
fn if_one_edit_would_lose_data_none_of_the_edits_is_saved() {
    for config in [
        "experimental = 5",
        "[experimental.tower.enabled]\nalways = true",
        "[experimental]\ntower.enabled.always = true",
    ] {
        let sandbox = host::with_config(config);
        sandbox.run("enable subagent-fork tower").exits(2).warns("table");
        assert_eq!(sandbox.config_text(), config);
    }
}

/// Returns a random file in three parts: the text before the entry of `subagent-fork`, the entry
/// with `$` for its value, and the text after the entry.
fn random_file(random: &mut fastrand::Rng) -> (String, String, String) {
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let noise = [
        "",
        "\n",
        "# é tower = true\n",
        "k1 = \"\"\"\n[experimental]\n\"\"\"\n",
        "k2 = [\n 1, # ]\n]\n",
        " k3 . x = nan\n",
    ];
    let start = [pick(&["", "\u{feff}"]), pick(&noise)].concat();
    let table = pick(&["experimental", "Experimental", "\"experimental\""]);
    let key = pick(&["subagent-fork", "subagent_fork", "'SUBAGENT-FORK'"]);
    let assignment = [key, pick(&["=", " = ", "\t=  "])].concat();
    let (before, entry, after) = match pick(&["header", "dotted", "inline"]) {
        "header" => (
            format!(
                "[{table}]{}\n{}",
                pick(&["", " # t"]),
                pick(&["", "tower = 1\n", "a.b = 2 # c\n"])
            ),
            [assignment.as_str(), "$\n"].concat(),
            pick(&["", "z = 0\n", "# z\n"]).to_owned(),
        ),
        "dotted" => (
            pick(&["", "other = 1\n"]).to_owned(),
            format!("{table}.{assignment}$\n"),
            format!("{table}.z = 0\n"),
        ),
        _ => (
            format!("{table} = {{ {}", pick(&["", "a = '}', "])),
            assignment + "$, ",
            "z = 0 }\n".to_owned(),
        ),
    };
    let end = [pick(&["[mcp]\n", "[[rules]]\n"]), pick(&noise), pick(&["", "last = 1"])].concat();
    let newline = pick(&["\n", "\r\n"]);
    let [before, entry, after] =
        [start + &before, entry, after + &end].map(|text| text.replace('\n', newline));
    (before, entry, after)
}

#[test]
fn in_random_files_an_edit_changes_nothing_else() {
    let mut random = fastrand::Rng::with_seed(7);
    let sandbox = host::sandbox();
    let registry = sandbox.registry();
    let edit = |toggle: Toggle| {
        let saved = registry.toggle(&SUBAGENT_FORK, toggle).unwrap();
        assert_eq!(saved.explanation.config_value(), toggle.config_value());
        sandbox.config_text()
    };
    for _ in 0..150 {
        let (before, entry, after) = random_file(&mut random);
        let with =
            |value: &str| [before.clone(), entry.replace('$', value), after.clone()].concat();
        let without = before.clone() + &after;
        write(&sandbox.config, with(["false", "0", "'off'", "'''\nodd'''"][random.usize(..4)]));
        assert_eq!(edit(Toggle::Enable), with("true"));
        assert_eq!(edit(Toggle::Reset), without);
        // A new entry is one insertion, which `reset` takes back.
        let added = edit(Toggle::Disable);
        let common = added.bytes().zip(without.bytes()).take_while(|(a, b)| a == b).count();
        assert!(added.as_bytes().ends_with(&without.as_bytes()[common..]), "{added:?}");
        assert_eq!(edit(Toggle::Reset), without);
    }
}

#[test]
fn comments_inside_a_value_that_goes_stay_above_its_place() {
    for (before, command, after) in [
        (
            "[models.m]\n  capabilities = [ # one\n  'a#b', # two\n] # three\n",
            "set models.m.capabilities ['c']",
            "[models.m]\n  # one\n  # two\n  capabilities = [\"c\"] # three\n",
        ),
        (
            "\u{feff}models.m = { # one\r\n  name = '#', # two\r\n}\r\nx = 1\r\n",
            "unset models.m",
            "\u{feff}# one\r\n# two\r\nx = 1\r\n",
        ),
        (
            "[models.m]\ncapabilities = [ # one\n]\n# two\nsupport_efforts = [\n# three\n]\n",
            "unset models.m",
            "# one\n# two\n# three\n",
        ),
        (
            "models.m = { name = '''\n''', capabilities = [ # one\n] }\n",
            "unset models.m.capabilities",
            "# one\nmodels.m = { name = '''\n''' }\n",
        ),
    ] {
        let sandbox = crate::support::Sandbox::with_config(before);
        sandbox.run(command).exits(0);
        assert_eq!(sandbox.config_text(), after);
    }
}

#[test]
fn a_number_that_other_readers_would_refuse_is_not_saved() {
    static ENGINE: Engine = Engine::new("any-value");
    static HOST: Host = Host::new("any-value", &[&ENGINE]);
    table! {
        /// Keys with any value.
        static ANY: serde_json::Value = { config: "any", engines: [ENGINE] };
    }
    let registry = Registry::builder(&HOST).config_text("").build().unwrap();
    for number in
        ["18446744073709551616", "-9_223_372_036_854_775_809", "0xf0000000000000000", "1e999"]
    {
        for value in [number.to_owned(), format!("{{ a = [{number}] }}")] {
            let error = registry.set("any.key", &value).unwrap_err();
            assert!(error.fix().unwrap().contains("64 bits"), "{value}: {error}");
        }
    }
    for value in ["18446744073709551615", "1e308", "-inf", "2030-01-31", "['18446744073709551616']"]
    {
        assert!(registry.set("any.key", value).unwrap().changed, "{value}");
    }
}
