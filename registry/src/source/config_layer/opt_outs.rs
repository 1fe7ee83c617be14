//! Opt-outs that count although they are not where they belong. A user who wrote
//! `telemetry = false` has said what they want, even with a typo or in the wrong table.

use super::entries::Entry;
use super::{ConfigLayer, Key, KeyKind};
use crate::catalog::{Catalog, Index};
use crate::config::ConfigValue;
use crate::declare::Value;
use crate::report::{Diagnostic, Problem, is_typo};
use crate::source::Inputs;
use crate::text::{is_same_name, quoted};

impl ConfigLayer {
    /// Takes each `false` that nothing reads, and whose key ends like an opt-out's, as that opt-out.
    pub(super) fn take_misplaced_opt_outs(
        &mut self,
        root: ConfigValue<'_>,
        keys: &[Key<'_>],
        inputs: &Inputs,
    ) {
        let catalog = &*inputs.catalog;
        let mut opt_outs = Vec::new();
        for (position, info) in catalog.settings().enumerate() {
            let index = Index::Setting(position);
            if info.is_opt_out() && self.kind.may_set.allows(catalog.subject(index)) {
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
                    if ends_like(path, declared) && !inputs.tables.reads(path, value, catalog) {
                        self.take_opt_out(index, declared, &path.join("."), value);
                    }
                }
            });
        }
    }

    fn take_opt_out(&mut self, index: Index, declared: &str, written: &str, at: ConfigValue<'_>) {
        let location = at.location();
        let message = format!("no setting reads {}, but it counts as opting out", quoted(written));
        let mut fix = format!("move it above the first table, as `{declared} = false`");
        if let Some(line) = self.entries.get(index).and_then(|entry| entry.location.line()) {
            fix += &format!(", in place of line {line}");
        }
        let is_here = |warning: &Diagnostic| warning.location() == Some(&location);
        self.warnings.retain(|warning| !is_here(warning));
        self.unknown_flags.retain(|(_, warning)| !warning.as_ref().is_some_and(is_here));
        let warning = Diagnostic::warning(Problem::UnknownName, message);
        self.warnings.push(warning.at(location.clone()).with_fix(fix));
        let value = Ok(Some(Value::Bool(true)));
        self.entries.insert(index, Entry { value, location, route: None });
    }

    /// Drops all that a hidden project's file says, except where it opts out.
    pub(super) fn keep_only_opt_outs(&mut self, catalog: &Catalog) {
        let may_set = self.kind.may_set;
        self.entries.retain(|index, entry| {
            may_set.allows(catalog.subject(index))
                && matches!(entry.value, Ok(Some(Value::Bool(true))) | Err(_))
        });
        self.owned_keys.clear();
        self.other_keys.clear();
        self.unknown_flags.clear();
        self.warnings.clear();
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
