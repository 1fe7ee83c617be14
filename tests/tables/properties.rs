//! The merge against a short model, and `set` against the `toml` crate's reading of the result.

use fastrand::Rng;
use jarvis_registry::{Engine, Host, Overrides, Registry, table};
use toml::{Table, Value};

use crate::support::host;

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("acme", &[&MAIN]);

table! {
    /// Anything.
    static ALL: Table = { config: "", engines: [MAIN] };
}

const NAMES: [&str; 5] = ["a", "A", "b", "c.d", "é e"];

fn random_value(random: &mut Rng, depth: u8) -> Value {
    match random.u8(..if depth < 3 { 8 } else { 4 }) {
        0 => Value::Integer(random.i64(-2..3)),
        1 => Value::Boolean(random.bool()),
        2 => Value::String(random.choice(["", " x ", "line\n\"two\""]).unwrap().to_owned()),
        3 => Value::Float(0.5),
        4 => Value::Array((0..random.u8(..3)).map(|_| random_value(random, depth + 1)).collect()),
        _ => Value::Table(random_table(random, depth + 1)),
    }
}

fn random_table(random: &mut Rng, depth: u8) -> Table {
    let entry = |_| (random.choice(NAMES).unwrap().to_owned(), random_value(random, depth));
    (0..3).map(entry).skip(usize::from(depth)).collect()
}

fn dotted(path: &[&str]) -> String {
    Vec::from_iter(path.iter().map(|name| format!("\"{name}\""))).join(".")
}

fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Table(table) => {
            let entries =
                table.iter().map(|(name, value)| format!("\"{name}\" = {}", inline(value)));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
        scalar => serde_json::to_string(scalar).unwrap(),
    }
}

/// Writes each table in one of TOML's forms: in braces, with dotted keys, or under a header.
fn random_toml_text(random: &mut Rng, path: &[&str], table: &Table) -> String {
    let (mut lines, mut sections) = (String::new(), String::new());
    for (name, value) in table {
        let full = [path, &[name]].concat();
        match (value, random.u8(..3)) {
            (Value::Table(inner), 0) => {
                sections += &format!(
                    "[{}] # Kept.\n{}",
                    dotted(&full),
                    random_toml_text(random, &full, inner)
                )
            }
            (Value::Table(inner), 1) if !inner.is_empty() => {
                lines.extend(
                    inner.iter().map(|(key, value)| {
                        format!("{} = {}\n", dotted(&[name, key]), inline(value))
                    }),
                );
            }
            (Value::Array(items), _) if !items.is_empty() && items.iter().all(Value::is_table) => {
                for item in items {
                    sections += &format!(
                        "[[{}]]\n{}",
                        dotted(&full),
                        random_toml_text(random, &full, item.as_table().unwrap())
                    );
                }
            }
            _ => lines += &format!("  {} = {} # Kept.\n", dotted(&[name]), inline(value)),
        }
    }
    lines + &sections
}

fn merge(weaker: &mut Table, stronger: Table) {
    for (name, value) in stronger {
        match (weaker.get_mut(&name), value) {
            (Some(Value::Table(old)), Value::Table(new)) => merge(old, new),
            (_, value) => drop(weaker.insert(name, value)),
        }
    }
}

fn random_path(random: &mut Rng) -> Vec<&'static str> {
    (0..random.u8(1..4)).map(|_| random.choice(NAMES).unwrap()).collect()
}

#[test]
fn merging_gives_the_same_result_as_a_simple_model() {
    let mut random = Rng::with_seed(21);
    for case in 0..400 {
        let [defaults, config, policy] = [(); 3].map(|()| random_table(&mut random, 0));
        let (path, value) = (random_path(&mut random), random_value(&mut random, 2));
        let session: Table = format!("{} = {}", dotted(&path), inline(&value)).parse().unwrap();
        let registry = Registry::builder(&HOST)
            .defaults_text("own", random_toml_text(&mut random, &[], &defaults))
            .config_text(random_toml_text(&mut random, &[], &config))
            .policy_text("own", random_toml_text(&mut random, &[], &policy))
            .build()
            .and_then(|registry| {
                registry.for_session(&Overrides::new().set(dotted(&path), inline(&value)))
            })
            .unwrap();
        let mut model = defaults;
        [config, session, policy].into_iter().for_each(|stronger| merge(&mut model, stronger));
        assert_eq!(*registry.table(&ALL), model, "case {case}");
    }
}

/// Returns the table at `path`, and creates missing tables. Returns `None` if a key on the path
/// holds another kind of value.
fn table_at<'a>(root: &'a mut Table, path: &[&str]) -> Option<&'a mut Table> {
    path.iter().try_fold(root, |table, name| {
        table.entry(*name).or_insert(Table::new().into()).as_table_mut()
    })
}

/// An edit may keep or remove a table that becomes empty, depending on how the table was written.
/// So comparisons leave empty tables out.
fn without_empty_tables(table: Table) -> Table {
    let entries = table.into_iter().filter_map(|(name, value)| match value {
        Value::Table(inner) => Some(without_empty_tables(inner))
            .filter(|inner| !inner.is_empty())
            .map(|inner| (name, inner.into())),
        other => Some((name, other)),
    });
    entries.collect()
}

#[test]
fn set_and_unset_change_that_key_alone_and_keep_every_comment() {
    let (mut random, sandbox) = (Rng::with_seed(22), host::sandbox());
    let mut saves = 0;
    for case in 0..300 {
        let mut model = random_table(&mut random, 0);
        let text = random_toml_text(&mut random, &[], &model)
            .replace('\n', if random.bool() { "\n" } else { "\r\n" });
        crate::support::write(&sandbox.config, &text);
        let registry = Registry::builder(&HOST).config_path(&sandbox.config).build().unwrap();
        let (path, value) =
            (random_path(&mut random), random.bool().then(|| random_value(&mut random, 1)));
        let outcome = match &value {
            Some(value) => registry.set(&dotted(&path), &inline(value)),
            None => registry.unset(&dotted(&path)),
        };
        let (name, tables) = path.split_last().unwrap();
        let Some(table) = table_at(&mut model, tables) else {
            assert_eq!(
                (outcome.is_err(), sandbox.config_text()),
                (value.is_some(), text),
                "case {case}"
            );
            continue;
        };
        saves += usize::from(
            outcome
                .unwrap_or_else(|error| panic!("case {case}, {path:?}: {error}\n{text}"))
                .changed,
        );
        match value {
            Some(value) => table.insert((*name).to_owned(), value),
            None => table.remove(*name),
        };
        let saved = sandbox.config_text();
        let read: Table = saved.parse().unwrap();
        assert_eq!(*registry.table(&ALL), read, "case {case}");
        assert_eq!(
            without_empty_tables(read),
            without_empty_tables(model),
            "case {case}:\n{text}\n{saved}"
        );
        assert_eq!(
            saved.matches("# Kept.").count(),
            text.matches("# Kept.").count(),
            "case {case}"
        );
    }
    assert!(saves > 100);
}

#[test]
fn a_rule_gives_each_entry_the_value_that_the_model_does() {
    let mut random = Rng::with_seed(22);
    for case in 0..400 {
        let (min, max) = (random.i64(0..4), random.i64(4..8));
        let is_range = random.bool();
        let rule = if is_range {
            format!("{{ min = {min}, max = {max} }}")
        } else {
            format!("[{max}, {min}]")
        };
        // The layers are a session, the user's file and the host's defaults, with the strongest
        // first.
        let layers = [(); 3].map(|()| NAMES.map(|_| random.bool().then(|| random.i64(-1..9))));
        let pairs = |layer: usize| {
            let values = NAMES.into_iter().zip(layers[layer]);
            values.filter_map(|(name, value)| Some((dotted(&[name, "n"]), value?.to_string())))
        };
        let text = |layer| String::from_iter(pairs(layer).map(|(key, n)| format!("{key} = {n}\n")));
        let registry = Registry::builder(&HOST)
            .policy_text("own", format!("policy.allow.'*.n' = {rule}"))
            .config_text(text(1))
            .defaults_text("own", text(2))
            .build()
            .and_then(|registry| registry.for_session(&Overrides::from_iter(pairs(0))));
        let merged = registry.unwrap().table(&ALL);

        for (position, name) in NAMES.into_iter().enumerate() {
            let asked = Vec::from_iter(layers.iter().filter_map(|layer| layer[position]));
            let listed = asked.iter().copied().find(|value| [min, max].contains(value));
            let expected = match asked.first() {
                None => None,
                Some(&strongest) if is_range => Some(strongest.clamp(min, max)),
                Some(_) => listed.or(Some(max)),
            };
            let found = merged.get(name).and_then(|entry| entry["n"].as_integer());
            assert_eq!(found, expected, "case {case}: {name} of {layers:?} under {rule}");
        }
    }
}
