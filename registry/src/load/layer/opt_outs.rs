//! Opt-outs that count although they are not where they belong. A user who wrote
//! `telemetry = false` has said what they want, even with a typo or in the wrong table.

use super::{Entry, FoundKey, KeyKind, Layer};
use crate::declare::Catalog;
use crate::model::{Diagnostic, Problem, Value, is_typo};
use crate::text::{is_same_name, quoted};
use crate::toml::ConfigValue;
use crate::typed::Wanted;

impl Layer {
    /// Takes each `false` that nothing reads, and whose key ends like an opt-out's, as that opt-out.
    pub(super) fn take_misplaced_opt_outs(
        &mut self,
        root: ConfigValue<'_>,
        keys: &[FoundKey<'_>],
        catalog: &Catalog,
    ) {
        let mut opt_outs = Vec::new();
        for (index, info) in catalog.setting_indexes().zip(catalog.settings()) {
            if info.is_opt_out() && self.kind.may_set.allows(info) {
                opt_outs.extend(info.config_key().map(|key| (index, key)));
            }
        }
        if opt_outs.is_empty() {
            return;
        }
        for key in keys {
            if !matches!(key.kind, KeyKind::Other | KeyKind::UnknownFlag | KeyKind::NotATable(_)) {
                continue;
            }
            let mut path = Vec::from_iter(key.route.steps(root).map(|(name, _)| name));
            for_each_false(key.value, &mut path, &mut |path, value| {
                for &(index, declared) in &opt_outs {
                    if ends_like(path, declared) && !is_read_by_table(path, value, catalog) {
                        self.take_opt_out(index, declared, &path.join("."), value);
                    }
                }
            });
        }
    }

    fn take_opt_out(&mut self, index: usize, declared: &str, written: &str, at: ConfigValue<'_>) {
        let location = at.location();
        let message = format!("no setting reads {}, but it counts as opting out", quoted(written));
        let mut fix = format!("move it above the first table, as `{declared} = false`");
        if let Some(line) = self.entry(index).and_then(|entry| entry.location.line()) {
            fix += &format!(", in place of line {line}");
        }
        let is_here = |warning: &Diagnostic| warning.location() == Some(&location);
        self.warnings.retain(|warning| !is_here(warning));
        self.unknown_flags.retain(|(_, warning)| !warning.as_ref().is_some_and(is_here));
        let warning = Diagnostic::warning(Problem::UnknownName, message);
        self.warnings.push(warning.at(location.clone()).with_fix(fix).about(declared));
        self.set_entry(
            index,
            Entry { value: Ok(Some(Value::Bool(false))), location, key: declared.to_owned() },
        );
    }
}

/// Whether a table reads the boolean `value` at the key `names`, as opposed to only letting it pass.
fn is_read_by_table(names: &[&str], value: ConfigValue<'_>, catalog: &Catalog) -> bool {
    let Some(target) = catalog.owner_of(names) else { return false };
    match target.shape().map(|shape| shape.wanted()) {
        Some(Wanted::Boolean) => true,
        Some(Wanted::Text) => value.is_text(),
        Some(Wanted::Number) => value.integer().is_some(),
        Some(Wanted::Any) => target.table().is_some_and(|table| table.is_typed()),
        _ => false,
    }
}

/// Calls `visit` for each value at or below `value` that means false. Arrays of tables are searched
/// too, since a line that is appended to a file may land in one.
fn for_each_false<'a>(
    value: ConfigValue<'a>,
    path: &mut Vec<&'a str>,
    visit: &mut impl FnMut(&[&str], ConfigValue<'a>),
) {
    if value.boolean() == Some(false) {
        visit(path, value);
    }
    for item in value.items().filter(|item| item.table().is_some()) {
        for_each_false(item, path, visit);
    }
    for (name, inner) in value.entries() {
        path.push(name);
        for_each_false(inner, path, visit);
        path.pop();
    }
}

/// Whether `path` ends in the names of the dotted key `declared`, or in typos of them.
fn ends_like(path: &[&str], declared: &str) -> bool {
    let mut written = path.iter().rev();
    declared.rsplit('.').all(|name| {
        written.next().is_some_and(|typed| is_same_name(typed, name) || is_typo(typed, name))
    })
}
