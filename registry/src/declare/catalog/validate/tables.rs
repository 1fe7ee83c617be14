//! Checking a program's table declarations, against each other and against the program's flags and
//! settings.

use crate::declare::{Catalog, Flag, Host, Shape, TableInfo, TableKey, Target, Type};
use crate::model::{Diagnostic, Problem};
use crate::text::{is_dotted_key, is_same_name};
use crate::typed::Wanted;

/// Fails on the first mistake in the declarations of the catalog's tables.
pub(in crate::declare::catalog) fn tables(catalog: &Catalog) -> Result<(), Diagnostic> {
    let tables = Vec::from_iter(catalog.tables());
    for (position, table) in tables.iter().enumerate() {
        let mistake = mistake_in_declaration(table, catalog).or_else(|| {
            let other_table = tables[..position]
                .iter()
                .find(|other_table| overlap(other_table, table, catalog.host()))?;
            Some(format!(
                "shares keys or variables with table `{}` ({})",
                other_table.config_key(),
                other_table.site
            ))
        });
        if let Some(mistake) = mistake {
            let message = format!("table `{}` ({}) {mistake}", table.config_key(), table.site);
            return Err(Diagnostic::error(Problem::Declaration, message)
                .with_fix("correct the declaration"));
        }
    }
    for setting in catalog.settings() {
        let value_type = Some(setting.value_type);
        if let Some(mistake) = mistake_in_links(value_type, setting.limited_by, catalog) {
            return Err(Diagnostic::error(Problem::Declaration, format!("{setting} {mistake}"))
                .with_fix("correct the declaration"));
        }
    }
    Ok(())
}

fn mistake_in_key(key: &TableKey, table: &TableInfo, catalog: &Catalog) -> Option<String> {
    let pattern = key.pattern();
    let Some(main) = key.main_key() else {
        let mistake = match key.condition {
            Some(_) => "has `when`, but is no other name of a key".to_owned(),
            None => mistake_in_links(key.value_type, key.limited_by, catalog)?,
        };
        return Some(format!("has the key `{pattern}`, which {mistake}"));
    };
    let (parent, main_name) = main.split_at(main.rfind('.').map_or(0, |dot| dot + 1));
    let is_plain_key = |name: &str| {
        table.keys.iter().any(|own| {
            own.pattern().strip_prefix(parent) == Some(name)
                && own.main_key().is_none()
                && own.value_type.is_some()
        })
    };
    let is_near = pattern
        .strip_prefix(parent)
        .is_some_and(|rest| !(rest.contains('*') || (key.is_stand_in && rest.contains('.'))));
    let mistake = if main_name == "*" || !is_plain_key(main_name) {
        "that is no key with a name and a type of its own"
    } else if !is_near {
        "the two are not in one table"
    } else if key.condition.is_some_and(|condition| !is_plain_key(condition.key)) {
        "its `when` names no key beside that one"
    } else {
        return None;
    };
    Some(format!("has `{pattern}` as a name of `{main}`, but {mistake}"))
}

/// Checks the keys that a declaration refers to. A misspelt one would leave it unbound in silence.
fn mistake_in_links(
    value_type: Option<Type>,
    limited_by: Option<&str>,
    catalog: &Catalog,
) -> Option<String> {
    if let Some(Type::EntryOf(table)) = value_type
        && !catalog
            .declared_key(table)
            .and_then(|own| own.shape())
            .is_some_and(|own| own.is_table())
    {
        return Some(format!("names an entry of `{table}`, but no such table is declared"));
    }
    let key = limited_by?;
    let kind = |own: Type| (own.is_boolean(), own.is_number(), matches!(own, Type::List));
    match catalog.declared_key(key).as_ref().and_then(Target::value_type) {
        Some(other) if value_type.map(kind) == Some(kind(other)) => None,
        _ => Some(format!("is limited by `{key}`, but no such key has the same kind of value")),
    }
}

/// Describes the first mistake in a table's declaration. In the message, this text follows the
/// table's name.
fn mistake_in_declaration(table: &TableInfo, catalog: &Catalog) -> Option<String> {
    let (key, names) = (table.config_key(), Vec::from_iter(table.key_segments()));
    if !key.is_empty() && !is_dotted_key(key, false) {
        return Some("has a `config` that is not bare keys joined by dots".to_owned());
    }
    let mut patterns = [table.project, table.secrets, table.defined_by].into_iter().flatten();
    let malformed_pattern = patterns.find(|pattern| !is_dotted_key(pattern, true)).copied();
    if let Some(pattern) = malformed_pattern.or(table.malformed_key) {
        return Some(format!("has `{pattern}`, which is not bare keys and `*` joined by dots"));
    }
    // Each pattern must match some key. A misspelt pattern would silently leave a secret or an
    // entry unprotected.
    let mut patterns = [table.project, table.secrets, table.defined_by].into_iter().flatten();
    if let Some(pattern) = patterns
        .find(|pattern| !may_match(table.shape(), table.without_table_key(pattern, table.shape())))
    {
        return Some(format!("has the pattern `{pattern}`, which matches none of its keys"));
    }
    if let Some(mistake) = table.keys.iter().find_map(|key| mistake_in_key(key, table, catalog)) {
        return Some(mistake);
    }
    let first = names.first()?;
    let host = catalog.host();
    let is_below_flag = catalog.flag_at(&names).is_some()
        && names.get(2).is_none_or(|name| !is_same_name(name, Flag::ENABLED_KEY));
    if catalog.is_reserved_table(first) || (is_same_name(first, host.flags_table) && !is_below_flag)
    {
        return Some(format!("is in `[{first}]`, which the library reads itself"));
    }
    let mut known_key = &catalog.keys;
    for name in names {
        known_key = known_key.child(name)?;
        if let Some(index) = known_key.setting {
            return Some(format!("is at or below the key of {}", catalog.declaration(index)));
        }
    }
    None
}

/// Whether a table of this `shape` can have a key that matches `pattern`.
fn may_match(shape: &Shape, pattern: &str) -> bool {
    let (name, rest) = pattern.split_once('.').unwrap_or((pattern, ""));
    let has_fixed_names = matches!(shape.wanted(), Wanted::Struct(_) | Wanted::Enum(_));
    let mut names = vec![name];
    if name == "*" {
        names.extend(shape.names());
    }
    let mut children = names.into_iter().filter_map(|name| shape.child(name)).peekable();
    if children.peek().is_none() {
        // The shape is unknown inside an array, and inside a map whose keys are not text. The
        // pattern may match there.
        return shape.wanted() == Wanted::Array || (name == "*" && !has_fixed_names);
    }
    rest.is_empty() || children.any(|child| may_match(&child, rest))
}

/// Whether two tables would read the same keys or the same environment variables.
fn overlap(first: &TableInfo, second: &TableInfo, host: &Host) -> bool {
    let is_below_flag = |table: &TableInfo| {
        table.key_segments().next().is_some_and(|name| is_same_name(name, host.flags_table))
    };
    let share_keys = is_below_flag(first) == is_below_flag(second)
        && first.key_segments().zip(second.key_segments()).all(|(a, b)| is_same_name(a, b));
    share_keys
        || first.env_prefix().is_some_and(|prefix| {
            second.env_prefix().is_some_and(|second_prefix| is_same_name(prefix, second_prefix))
        })
}
