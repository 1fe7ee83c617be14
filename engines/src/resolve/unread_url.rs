//! Finds a URL that a user meant as a `base_url`, but that is not read as one: its name is wrong,
//! or its value is not text.
//!
//! Ignoring such a URL would send the API key beside it to another server, usually the vendor's. So
//! each function here returns an error.
//!
//! | In | Mistake |
//! |---|---|
//! | a provider, a service, or a model with its own `api_key` | a `base_url` in an inner table; a name such as `baseurl`, `url` or `api_base`; in `env`, the URL of another `type` |
//! | the variables | a name such as `JARVIS_MODEL_BASEURL` or `JARVIS_BRAVE_URL` |
//!
//! A misspelt URL does no harm while the same source or a stronger one gives a good one.

use jarvis_registry::user_text::{is_typo, quoted};
use jarvis_registry::{ConfigValue, Diagnostic, Location, Problem, SettingInfo, Snapshot, Source};

use crate::resolve::names::normalised;

/// A key that a user appends to a provider or a model lands in the last of these inner tables.
const INNER_TABLES: [&str; 4] = ["env", "oauth", "custom_headers", "overrides"];

/// Searches the merged table of a provider or a model. `url_in_use` is the URL that was read. A
/// mistake does not count if that URL would win even with the mistake corrected.
pub(crate) fn in_table(
    table: ConfigValue<'_>,
    url_in_use: Option<ConfigValue<'_>>,
) -> Option<Diagnostic> {
    let would_win = |value: ConfigValue<'_>| url_in_use.is_none_or(|url| value.beats(url));
    mistakes(table).into_iter().find(|&(value, _)| would_win(value)).map(|(_, error)| error)
}

/// Searches the variables, and `[services.<name>]` in each file that beats the source of `url`.
pub(crate) fn of_service(snapshot: &Snapshot, name: &str, url: &SettingInfo) -> Option<Diagnostic> {
    let source_in_use = snapshot.explain_setting(url)?.source();
    // A misspelt key is in no setting and in no merged table, so we read the files themselves. A
    // project cannot choose a service's URL, so its mistakes do not count.
    let files = snapshot
        .present_layers()
        .filter(|file| !file.source().is_in_project() && file.source().beats(source_in_use));
    let tables = files.filter_map(|file| file.whole_file().get("services")?.get(name));
    among_variables(snapshot, url).or_else(|| Some(tables.flat_map(mistakes).next()?.1))
}

/// Searches for a misspelling of the variable of `url`, such as `JARVIS_MODEL_BASEURL`.
pub(crate) fn among_variables(snapshot: &Snapshot, url: &SettingInfo) -> Option<Diagnostic> {
    if !Source::Env.beats(snapshot.explain_setting(url)?.source()) {
        return None;
    }
    let (environment, correct_name) = (snapshot.environment(), url.variable()?);
    let prefix = correct_name.strip_suffix("BASE_URL")?;
    let name = environment.iter().filter_map(|(name, _)| name.to_str()).find(|name| {
        *name != correct_name
            && name.strip_prefix(prefix).is_some_and(is_name_for_url)
            && environment.is_set(name)
    })?;
    let error = Diagnostic::error(Problem::UnknownName, "it is not read as the base URL");
    Some(
        error
            .at(Location::variable(name.to_owned()))
            .with_fix(format!("set {correct_name} to the URL instead")),
    )
}

/// Each entry at or just below `table` that may be an unread URL, with the error for it.
fn mistakes(table: ConfigValue<'_>) -> Vec<(ConfigValue<'_>, Diagnostic)> {
    let mut suspects = Vec::new();
    for (name, value) in all_entries(table) {
        match normalised(name).as_str() {
            "base_url" if value.is_text() => {}
            inner_table if INNER_TABLES.contains(&inner_table) => {
                // The names of headers and of a login's keys are free, so only the exact name counts.
                suspects.extend(all_entries(value).filter(|(name, _)| {
                    if inner_table == "env" { is_name_for_url(name) } else { *name == "base_url" }
                }));
            }
            _ if is_name_for_url(name) => suspects.push((name, value)),
            _ => {}
        }
    }
    suspects.into_iter().filter_map(|(name, value)| Some((value, error(name, value)?))).collect()
}

/// The entries of `table`, also those that the registry ignores as invalid.
fn all_entries(table: ConfigValue<'_>) -> impl Iterator<Item = (&str, ConfigValue<'_>)> {
    table.entries().chain(table.ignored_entries())
}

/// Returns `None` for a blank value, which counts as not set.
fn error(name: &str, value: ConfigValue<'_>) -> Option<Diagnostic> {
    if !value.is_text() && normalised(name).ends_with("base_url") {
        let error = Diagnostic::error(Problem::InvalidValue, format!("`{name}` is not text"));
        return Some(error.at(value.location()).with_fix("put its value in quotes"));
    }
    if value.is_text() && value.text().is_none() {
        return None;
    }
    let message = format!("{} is not read as the base URL here", quoted(name));
    let fix = "call it `base_url`, and put it directly under the table's heading";
    Some(Diagnostic::error(Problem::UnknownName, message).at(value.location()).with_fix(fix))
}

/// Whether `name` is `base_url`, a misspelling of it, or what another tool calls it. A prefix, as in
/// `OPENAI_API_BASE`, makes no difference. A name such as `docs_url` means something else.
fn is_name_for_url(name: &str) -> bool {
    const WHOLE_NAMES: [&str; 6] = ["url", "uri", "host", "server", "address", "base"];
    const ENDINGS: [&str; 8] = [
        "baseurl",
        "baseuri",
        "apibase",
        "apiurl",
        "apihost",
        "endpoint",
        "endpointurl",
        "serverurl",
    ];
    let name = normalised(name);
    let letters = name.replace('_', "");
    let last_two_words = name.rmatch_indices('_').nth(1).map_or(&*name, |(at, _)| &name[at + 1..]);
    WHOLE_NAMES.contains(&&*letters)
        || ENDINGS.iter().any(|ending| letters.ends_with(ending))
        || is_typo(last_two_words, "base_url")
}
