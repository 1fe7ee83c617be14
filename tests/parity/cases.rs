//! Each mistake and each layer, on a flag, a setting and the keys of both kinds of table.

use std::collections::BTreeMap;

use super::answer::Step::{self, Command, CommandLine, File, Layer, Session, Variable};
use super::answer::{Answer, answer};
use crate::support::layers::Kind;

const BOOLEAN: &str = "fast_mode";
const NOT_FOR_PROJECTS: &str = "own_choice";
const NUMBER: &str = "max_jobs";
const TEXT: &str = "model_name";

const CONFIG: &str = ".acme/config.toml";
const DROP_IN: &str = ".acme/config.d/a.toml";
const POLICY: &str = "policy/policy.toml";
const UNTRUSTED: &str = "work/.acme/config.toml";

const EXPLAIN: Step = Command(&["explain", "NAME"]);
const DOCTOR: Step = Command(&["doctor"]);
const UNSET: &str = "nothing from default";
const REFUSED: &str = "refused";

struct Case {
    title: String,
    leaf: &'static str,
    steps: Vec<Step>,
    /// Parts of the flag's answer, or of the setting's if the key is no boolean, by their aspect.
    expected: Vec<(&'static str, String)>,
    tables: Vec<&'static str>,
    ignored_aspects: Vec<&'static str>,
}

fn case(title: &str, leaf: &'static str, steps: impl Into<Vec<Step>>) -> Case {
    let mut tables = vec!["experimental", "setting", "untyped", "typed"];
    if leaf == NUMBER || leaf == TEXT {
        tables.remove(0);
    }
    let (title, steps) = (title.to_owned(), steps.into());
    Case { title, leaf, steps, expected: Vec::new(), tables, ignored_aspects: Vec::new() }
}

impl Case {
    fn gives(self, result: &str) -> Self {
        self.with("result", result)
    }

    fn with(mut self, aspect: &'static str, text: &str) -> Self {
        self.expected.push((aspect, text.to_owned()));
        self
    }

    /// A typed table takes keys and text exactly as they are, and drops no invalid value.
    fn lenient(mut self) -> Self {
        self.tables.retain(|&table| table != "typed");
        self
    }

    fn ignoring(mut self, aspect: &'static str) -> Self {
        self.ignored_aspects.push(aspect);
        self
    }
}

fn in_layer(kind: Kind) -> Vec<Case> {
    let layer = |text: &str| Layer(kind, text.to_owned());
    let source = kind.source();
    let from_layer = |value: &str| format!("{value} from {source}");
    let is_policy = source == "policy";
    let invalid = |title, leaf, text| {
        let case = case(title, leaf, [layer(text)]).lenient();
        if is_policy {
            case.gives(REFUSED)
        } else {
            case.gives(UNSET).with("warnings", "warning invalid-value")
        }
    };
    let is_below_drop_ins = matches!(source, "system" | "default");
    let mut cases = vec![
        case("a boolean", BOOLEAN, [layer("KEY = true")]).gives(&from_layer("true")),
        case("a number", NUMBER, [layer("KEY = 7")]).gives(&from_layer("7")),
        case("a text", TEXT, [layer("KEY = 'a'")]).gives(&from_layer("\"a\"")),
        case("a boolean in words", BOOLEAN, [layer("KEY = 'on'")]).gives(&from_layer("true")),
        case("a number in quotes", NUMBER, [layer("KEY = '7'")]).gives(&from_layer("7")),
        invalid("a word for a boolean", BOOLEAN, "KEY = 'maybe'"),
        invalid("an array for a boolean", BOOLEAN, "KEY = [true]"),
        invalid("a boolean for a number", NUMBER, "KEY = true"),
        invalid("a negative number", NUMBER, "KEY = -1"),
        invalid("a number for a text", TEXT, "KEY = 5"),
        case("a blank text", TEXT, [layer("KEY = ''")]).lenient().gives("nothing from"),
        case("another spelling", BOOLEAN, [layer("TABLE.Fast-Mode = true")])
            .lenient()
            .gives(&from_layer("true")),
        case("two spellings", BOOLEAN, [layer("TABLE.fast-mode = false\nKEY = true")])
            .lenient()
            .gives(&if is_policy { REFUSED.into() } else { from_layer("true") })
            .with(
                if is_policy { "error" } else { "warnings" },
                if is_policy { "policy" } else { "conflict" },
            ),
        // A file may hold keys that only the host reads, so a start warns only of unknown flags.
        case("a misspelt key", BOOLEAN, [layer("TABLE.fast_mdoe = true")])
            .gives(UNSET)
            .with("doctor", "unknown-name")
            .ignoring("warnings")
            .ignoring("`explain NAME`"),
        case("a broken file", BOOLEAN, [layer("KEY = true\n[broken")]).gives(REFUSED),
        case("against a drop-in", BOOLEAN, [layer("KEY = true"), File(DROP_IN, "KEY = false")])
            .gives(&if is_below_drop_ins {
                "false from drop-in".into()
            } else {
                from_layer("true")
            }),
        case("against a variable", BOOLEAN, [layer("KEY = true"), Variable("false")])
            .gives(if is_policy { "true from policy" } else { "false from env" }),
        case(
            "invalid, by a drop-in",
            BOOLEAN,
            [layer("KEY = 'maybe'"), File(DROP_IN, "KEY = true")],
        )
        .lenient()
        .gives(if is_policy { REFUSED } else { "true from drop-in" }),
    ];
    if !is_policy {
        let rule = File(POLICY, "policy.allow.'NAME' = { max = 5 }");
        cases.push(case("above a range", NUMBER, [layer("KEY = 9"), rule]).gives("5 from policy"));
    }
    for case in &mut cases {
        case.title = format!("{}/{kind:?}", case.title);
        // A process for every layer would be slow, and exit codes depend only on the diagnostics.
        if matches!(kind, Kind::Config | Kind::Policy) {
            case.steps.extend([EXPLAIN, DOCTOR]);
        }
    }
    cases
}

fn projects() -> Vec<Case> {
    let project = || Layer(Kind::Project, "KEY = true".to_owned());
    vec![
        case("an untrusted project", BOOLEAN, [File(UNTRUSTED, "KEY = true"), EXPLAIN, DOCTOR])
            .gives(UNSET)
            .with("rows", "trusted"),
        case("a project hides yours", BOOLEAN, [project(), File(CONFIG, "KEY = false"), DOCTOR])
            .gives("true from project")
            .with("doctor", "note overridden"),
        case("not for a project", NOT_FOR_PROJECTS, [project(), EXPLAIN, DOCTOR])
            .gives(UNSET)
            .with("warnings", "warning"),
    ]
}

fn variables_and_overrides() -> Vec<Case> {
    let (own, lock) = (|| File(CONFIG, "KEY = false"), || File(POLICY, "KEY = false"));
    let (set, session) = (|value| CommandLine("NAME", value), |value| Session("NAME", value));
    vec![
        case("a variable", BOOLEAN, [own(), Variable("yes"), DOCTOR]).gives("true from env"),
        case("a blank variable", BOOLEAN, [own(), Variable("")]).gives("false from config"),
        case("an invalid variable", BOOLEAN, [own(), Variable("maybe"), EXPLAIN, DOCTOR])
            .lenient()
            .gives("false from config")
            .with("warnings", "warning invalid-value"),
        case("a variable of 0x10", NUMBER, [Variable("0x10")]).lenient().gives(UNSET),
        case("--set", BOOLEAN, [own(), Variable("0"), set("on")]).gives("true from command-line"),
        case("an invalid --set", BOOLEAN, [set("maybe")]).gives(REFUSED),
        case("--set of 0x10", NUMBER, [set("0x10")]).lenient().gives(REFUSED),
        case("a misspelt --set", BOOLEAN, [CommandLine("NAMEe", "true")]).gives(REFUSED),
        case("--set against a lock", BOOLEAN, [lock(), set("true")]).gives("false from policy"),
        case(
            "--set with quotes",
            BOOLEAN,
            [
                CommandLine("\"TABLE\".\"fast_mode\"", "true"),
                Command(&["--set", "\"TABLE\".\"fast_mode\"=true", "explain", "NAME"]),
            ],
        ),
        case("a session", BOOLEAN, [own(), set("0"), session("1")]).gives("true from session"),
        case("an invalid session", BOOLEAN, [session("maybe")]).gives(REFUSED),
        case("a session against a lock", BOOLEAN, [lock(), session("1")])
            .gives("false from policy"),
    ]
}

fn rules() -> Vec<Case> {
    let (own, policy) = (|text| File(CONFIG, text), |text| File(POLICY, text));
    let range = || policy("policy.allow.'NAME' = { min = 2, max = 5 }");
    let list = || policy("policy.allow.'NAME' = ['a', 'b']");
    let nobody = || policy("policy.allow.'NAME' = []");
    vec![
        case("inside a range", NUMBER, [range(), own("KEY = 3")]).gives("3 from config"),
        case("below a range", NUMBER, [range(), own("KEY = 1"), EXPLAIN, DOCTOR])
            .gives("2 from policy"),
        case("a variable above a range", NUMBER, [range(), Variable("9")]).gives("5 from policy"),
        case("a session above a range", NUMBER, [range(), Session("NAME", "9")])
            .gives("5 from policy"),
        case(
            "invalid under a range",
            NUMBER,
            [range(), own("KEY = 'x'"), File(DROP_IN, "KEY = 3")],
        )
        .lenient()
        .gives("3 from drop-in"),
        case("listed", TEXT, [list(), own("KEY = 'b'")]).gives("\"b\" from config"),
        case("not listed", TEXT, [list(), own("KEY = 'c'"), EXPLAIN, DOCTOR])
            .gives("\"a\" from policy"),
        case("a weaker one is listed", TEXT, [list(), own("KEY = 'b'"), CommandLine("NAME", "c")])
            .gives("\"b\" from config"),
        case("a list and no value", TEXT, [list()]).gives("nothing from"),
        case(
            "one listed boolean",
            BOOLEAN,
            [policy("policy.allow.'NAME' = [true]"), own("KEY = false")],
        )
        .gives("true from policy"),
        case("an empty list", BOOLEAN, [nobody(), own("KEY = true"), DOCTOR]).gives("nothing from"),
        case(
            "a rule and its own lock",
            NUMBER,
            [policy("KEY = 9\npolicy.allow.'NAME' = { max = 5 }")],
        )
        .gives("9 from policy"),
        case("an empty range", NUMBER, [policy("policy.allow.'NAME' = { min = 5, max = 2 }")])
            .gives(REFUSED),
        case("a range on a boolean", BOOLEAN, [policy("policy.allow.'NAME' = { max = 2 }")])
            .gives(REFUSED),
        case("an invalid listed value", BOOLEAN, [policy("policy.allow.'NAME' = ['maybe']")])
            .gives(REFUSED),
        case("a misspelt rule", BOOLEAN, [policy("policy.allow.'NAMEe' = []"), DOCTOR])
            .with("warnings", "unknown-name"),
    ]
}

fn saves() -> Vec<Case> {
    const SET: Step = Command(&["set", "NAME", "on"]);
    const REMOVE: Step = Command(&["unset", "NAME"]);
    let both = || File(CONFIG, "[TABLE]\nfast_mode = false\nfast-mode = false\n");
    let refused = |title, leaf, words| case(title, leaf, [Command(words)]).gives(UNSET);
    vec![
        case("set", BOOLEAN, [SET]).gives("true from config"),
        case("set under a variable", BOOLEAN, [Variable("0"), SET]).gives("false from env"),
        case("set under a lock", BOOLEAN, [File(POLICY, "KEY = false"), SET])
            .gives("false from policy"),
        case(
            "set outside a range",
            NUMBER,
            [File(POLICY, "policy.allow.'NAME' = { max = 5 }"), Command(&["set", "NAME", "9"])],
        ),
        case("set with two spellings", BOOLEAN, [both(), SET]).lenient().gives("true from config"),
        case("unset", BOOLEAN, [File(CONFIG, "[TABLE]\nfast_mode = true\n"), REMOVE]).gives(UNSET),
        case("unset of nothing", BOOLEAN, [REMOVE]).gives(UNSET),
        case("unset with two spellings", BOOLEAN, [both(), REMOVE]).lenient().gives(UNSET),
        refused("set to a word", BOOLEAN, &["set", "NAME", "maybe"]),
        refused("set to 0x10", NUMBER, &["set", "NAME", "0x10"]).lenient(),
        refused("set a boolean to a blank", BOOLEAN, &["set", "NAME", ""]),
        refused("set a text to a blank", TEXT, &["set", "NAME", ""]).lenient(),
        refused("set a misspelt name", BOOLEAN, &["set", "NAMEe", "true"]),
        refused("project set of your own key", NOT_FOR_PROJECTS, &["project", "set", "NAME", "1"]),
    ]
}

/// The aspects in which two answers differ. The most telling comes first.
fn differences<'a>(case: &Case, table: &str, model: &'a Answer, found: &'a Answer) -> Vec<&'a str> {
    if model["result"] != found["result"] {
        return vec!["result"];
    }
    // A rule cannot see a default in the host's own type, so on a typed table it adds a warning.
    let has_rule =
        case.steps.iter().any(|step| matches!(step, File(_, text) if text.contains("allow")));
    let compares_values_only = table == "typed" && has_rule;
    let mut aspects = Vec::from_iter(model.keys().rev().map(String::as_str));
    aspects.retain(|aspect| {
        let is_about_values = ["get", "host reads", "rows", "file", "error"].contains(aspect);
        model[*aspect] != found[*aspect]
            && !case.ignored_aspects.contains(aspect)
            && (is_about_values || !compares_values_only)
    });
    aspects
}

/// Returns what is wrong and an example of it, for each way in which the case fails.
fn failures(case: &Case) -> Vec<(String, String)> {
    let (first, others) = case.tables.split_first().unwrap();
    let model = answer(&case.steps, first, case.leaf);
    let mut failures = Vec::new();
    for (aspect, expected) in &case.expected {
        if !model.get(*aspect).is_some_and(|text| text.contains(expected)) {
            let found = model.get(*aspect).or(model.get("error"));
            failures.push((format!("{first} {aspect}"), format!("{found:?} lacks {expected:?}")));
        }
    }
    for table in others {
        let found = answer(&case.steps, table, case.leaf);
        let aspects = differences(case, table, &model, &found);
        if let Some(&aspect) = aspects.first() {
            let example = format!("[{}], but {first} has [{}]", found[aspect], model[aspect]);
            failures.push((format!("{table} {}", aspects.join(", ")), example));
        }
    }
    failures
}

#[test]
fn a_flag_a_setting_and_a_tables_key_give_the_same_answer() {
    let by_layer = Kind::ALL.into_iter().flat_map(in_layer);
    let others = [projects(), variables_and_overrides(), rules(), saves()].into_iter().flatten();
    // A fault tends to show in many layers, so each is told once, with the names of those layers.
    let mut groups: BTreeMap<(String, String), (String, Vec<String>)> = BTreeMap::new();
    for case in by_layer.chain(others) {
        let (title, layer) = case.title.split_once('/').unwrap_or((&case.title, ""));
        for (aspect, text) in failures(&case) {
            let group = groups.entry((title.to_owned(), aspect)).or_insert((text, Vec::new()));
            group.1.push(layer.to_owned());
        }
    }
    let lines = groups.iter().map(|((title, aspect), (text, layers))| match &layers[..] {
        [first, _, _, _, ..] => {
            format!("{title}: {aspect}: {text} in {first} and {} more", layers.len() - 1)
        }
        _ => format!("{title}: {aspect}: {text} {}", layers.join(" ")),
    });
    assert!(
        groups.is_empty(),
        "{} differences:\n{}",
        groups.len(),
        Vec::from_iter(lines).join("\n")
    );
}
