//! Checking the values that one origin gives a table's keys.

mod typed;
mod untyped;

pub(crate) use self::typed::unused_typed_keys;
pub(super) use self::untyped::read_untyped;
use crate::declare::Target;
use crate::model::{Diagnostic, Location, Problem, all_closest, did_you_mean};
use crate::text::quoted_key;
use crate::toml::{ConfigValue, Item, Node, nested};

/// A key that is set in a table, but that the program never reads.
#[derive(Debug)]
pub(crate) struct UnusedKey {
    pub path: Vec<String>,
    pub location: Location,
    /// The known names that resemble the key's name. The user may have meant one of them.
    pub meant: Vec<&'static str>,
}

impl UnusedKey {
    fn new(path: &[String], value: ConfigValue<'_>, known_names: Vec<&'static str>) -> Self {
        let meant = all_closest(path.last().map_or("", String::as_str), known_names);
        Self { path: path.to_vec(), location: value.location(), meant }
    }

    /// The error for a user who asks to set this key of `table`.
    pub fn error(&self, table: &Target<'_>) -> Diagnostic {
        let message = format!("nothing reads {}", quoted_key(&table.at(&self.path).name()));
        let fix = did_you_mean(&self.meant).unwrap_or("check the key's name".to_owned());
        Diagnostic::error(Problem::UnknownName, message).with_fix(fix)
    }
}

/// Checks a value for a key of a table, as far as that is possible without the rest of the table. The
/// value of a flag or a setting passes, since reading it has checked it.
pub(crate) fn check_value(target: &Target<'_>, node: &Node) -> Result<(), Diagnostic> {
    let Some(table) = target.table() else { return Ok(()) };
    let item = Item::new(node.clone());
    let value = ConfigValue::detached(&item);
    let root = nested(&target.path, node.clone());
    let unused_keys = if table.is_typed() {
        unused_typed_keys(target, value, None)
    } else {
        let reading = read_untyped(&target.at(&[]), ConfigValue::detached(&root), false);
        if let Some(problem) = reading.problems.into_iter().next() {
            return Err(problem.without_location());
        }
        reading.unused_keys
    };
    if let Some(unused) = unused_keys.first() {
        return Err(unused.error(target));
    }
    match table.deserialize(Some(&root.value), None) {
        // A table that the type's own validation rejects may still get more keys from other files.
        Err(error)
            if error.is_about_value_at(target.path.len())
                && !(error.is_custom() && value.table().is_some()) =>
        {
            let error = table.describe_error(&error, ConfigValue::detached(&root));
            Err(error.without_location().with_fix("give a value of that kind"))
        }
        _ => Ok(()),
    }
}
