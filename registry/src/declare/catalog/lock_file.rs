//! Compares a host's declarations with a committed list of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs, io};

use super::Catalog;
use crate::declare::{Engine, Host};
use crate::text::{folded, parse_bool};

const HEADING: &str = "# The flags and settings that users rely on. To rewrite this file, run the tests with UPDATE_FLAGS=1.";
const FORMAT: &str = "format 1";

/// Asserts that the host's declarations match the list in the file at `path`. Call this function
/// from one of the host's tests, and commit the file, so that a reviewer sees each change.
///
/// With `UPDATE_FLAGS=1` in the environment, it writes the file instead. Cargo runs a test in its
/// package's folder, so a relative path starts there.
///
/// # Panics
/// If the declarations differ from the list. Even with `UPDATE_FLAGS=1`, it panics if an id, a
/// variable or a key has gone and is not kept as a former name or by
/// [`removed_flag!`](crate::removed_flag!).
#[track_caller]
pub fn assert_flags_match(host: &'static Host, path: impl AsRef<Path>) {
    let catalog = Catalog::collect(host, &[], Vec::new()).unwrap_or_else(|error| panic!("{error}"));
    let may_update = env::var("UPDATE_FLAGS").is_ok_and(|text| parse_bool(&text) == Some(true));
    if let Err(problem) = compare(&lines_of(&catalog), path.as_ref(), may_update) {
        panic!("{}: {problem}", path.as_ref().display());
    }
}

fn compare(declared: &BTreeSet<String>, path: &Path, may_update: bool) -> Result<(), String> {
    let listed = read(path)?;
    if listed.as_ref() == Some(declared) {
        return Ok(());
    }
    let listed = listed.unwrap_or_default();
    let kept_names =
        BTreeSet::from_iter(names_in(declared).map(|(kind, name)| (kind, folded(name))));
    let gone =
        names_in(&listed).filter(|&(kind, name)| !kept_names.contains(&(kind, folded(name))));
    let gone = String::from_iter(gone.map(|(kind, name)| format!("  the {kind} `{name}`\n")));
    if !gone.is_empty() {
        return Err(format!(
            "these names have gone, but users may still set them:\n{gone}\
             Keep each as a former name, or with `removed_flag!`. If a plugin's crate declares it, \
             link the crate with `use plugin as _;`. To drop a name on purpose, delete it from the \
             file yourself; UPDATE_FLAGS=1 does not."
        ));
    }
    if may_update {
        let lines = [HEADING, FORMAT].into_iter().chain(declared.iter().map(String::as_str));
        let text = String::from_iter(lines.flat_map(|line| [line, "\n"]));
        return fs::write(path, text).map_err(|error| format!("cannot write it: {error}"));
    }
    let old = listed.difference(declared).map(|line| format!("- {line}\n"));
    let new = declared.difference(&listed).map(|line| format!("+ {line}\n"));
    Err(format!(
        "the declarations differ from this list:\n{}\
         If that is meant, run the test with UPDATE_FLAGS=1, and commit the file.",
        String::from_iter(old.chain(new))
    ))
}

/// The lines of the list at `path`, or `None` if there is no such file yet.
fn read(path: &Path) -> Result<Option<BTreeSet<String>>, String> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        text => text.map_err(|error| format!("cannot read it: {error}"))?,
    };
    let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    if lines.next().is_some_and(|first| first != FORMAT) {
        return Err(format!(
            "it does not start with `{FORMAT}`, so it is another file, or is from a later version"
        ));
    }
    Ok(Some(lines.map(str::to_owned).collect()))
}

/// One line for each declaration: its kind, and then `field=value` for each fact. In a list of
/// names, the other and former ones follow the main one.
fn lines_of(catalog: &Catalog) -> BTreeSet<String> {
    let engines = |engines: &[&Engine]| {
        field("engines", BTreeSet::from_iter(engines.iter().map(|engine| engine.name())))
    };
    let on_off = |is_on| [if is_on { "on" } else { "off" }];
    let mut lines = BTreeSet::new();
    let mut add = |kind: &str, fields: &[String]| lines.insert(kind.to_owned() + &fields.concat());
    let host = catalog.host();
    add("host", &[field("key", [host.flags_table]), field("env", host.flag_list)]);
    for flag in catalog.flags() {
        let fields = [
            names("id", Some(flag.id()), flag.former_ids()),
            field("default", on_off(flag.default_enabled())),
            field("stage", [flag.stage().name()]),
            engines(flag.engines()),
            names("env", flag.variable(), flag.former_env()),
        ];
        add("flag", &fields);
    }
    for removed in &catalog.removed_flags {
        let now = field("now", on_off(removed.now));
        add("removed", &[field("id", removed.ids()), now, field("env", removed.variables())]);
    }
    for setting in catalog.settings() {
        let variables =
            names("env", setting.variable(), &[setting.also_env(), setting.former_env()].concat());
        let keys = names("key", setting.config_key(), setting.former_config());
        add("setting", &[variables, keys, engines(setting.engines())]);
    }
    for table in catalog.tables() {
        let key = if table.config_key().is_empty() { "*" } else { table.config_key() };
        add("table", &[field("key", [key]), field("env", table.env_prefix())]);
    }
    lines
}

fn names(kind: &str, current: Option<&str>, former: &[&str]) -> String {
    field(kind, current.into_iter().chain(former.iter().copied()))
}

fn field<'a>(name: &str, values: impl IntoIterator<Item = &'a str>) -> String {
    let values = Vec::from_iter(values).join(",");
    if values.is_empty() { values } else { format!(" {name}={values}") }
}

/// Every name in `lines` that a user may have written, after the word for its kind.
fn names_in(lines: &BTreeSet<String>) -> impl Iterator<Item = (&'static str, &str)> {
    let words = lines.iter().flat_map(|line| line.split(' '));
    let lists = words.filter_map(|word| match word.split_once('=')? {
        ("id", names) => Some(("id", names)),
        ("env", names) => Some(("variable", names)),
        ("key", names) => Some(("key", names)),
        _ => None,
    });
    lists.flat_map(|(kind, names)| names.split(',').map(move |name| (kind, name)))
}
