//! Warnings about the keys in a config file that have no effect.

use super::walk::VARIABLES_TABLE;
use super::{FoundKey, KeyKind, Layer, MaySet, TypoCheck};
use crate::declare::Catalog;
use crate::declare::Flag;
use crate::load::Inputs;
use crate::load::policy::{POLICY_KEYS, POLICY_TABLE};
use crate::model::{Diagnostic, Location, Problem, all_closest, closest, did_you_mean, is_typo};
use crate::text::{are_valid_ids, folded, is_same_name, quoted};
use crate::toml::ConfigValue;

/// A file gets at most this many warnings of each kind. A final warning says how many more keys
/// have the same problem.
pub(super) const MAX_WARNINGS: usize = 20;

impl Layer {
    /// Handles each key that does not set a flag or a setting. A key that belongs to a declared
    /// table is passed to that table. Any other key may get a warning.
    pub(super) fn sort_out_other_keys(
        &mut self,
        root: ConfigValue<'_>,
        keys: &[FoundKey<'_>],
        inputs: &Inputs,
    ) {
        let (catalog, is_policy) = (&*inputs.catalog, self.kind.may_set == MaySet::Locks);
        let (mut unknown_flags, mut misplaced_flags, mut unused_keys) =
            (Vec::new(), Vec::new(), Vec::new());
        for key in keys {
            match key.kind {
                KeyKind::Declared(index, _)
                    if self.kind.may_set.allows(catalog.declaration(index)) => {}
                KeyKind::Declared(..) => unused_keys.push(key),
                KeyKind::InPolicyTable => {}
                KeyKind::RemovedFlag(removed) => {
                    let warning = removed.warning(self.removal_advice(key, catalog));
                    self.warnings
                        .push(warning.at(key.value.location()).about(key.route.dotted(root)));
                }
                KeyKind::UnknownFlag if is_policy => unused_keys.push(key),
                KeyKind::UnknownFlag => unknown_flags.push(key),
                KeyKind::NotATable(_) if is_policy => {
                    let message = format!("`{}` is not a table", key.route.dotted(root));
                    let error = Diagnostic::error(Problem::InvalidValue, message)
                        .with_fix("write its name in brackets, above its entries");
                    self.report(error.at(key.value.location()).about(key.route.dotted(root)));
                }
                KeyKind::NotATable(None) => {
                    self.warnings.push(flags_not_a_table_warning(key, catalog))
                }
                KeyKind::Other if is_policy && is_in_policy_table(root, key) => {
                    self.report(unknown_policy_key_error(root, key))
                }
                KeyKind::Other if self.is_rollout_context(root, key, catalog) => {}
                KeyKind::NotATable(Some(_)) | KeyKind::Other => {
                    let first_name = key.route.steps(root).next().map_or("", |(name, _)| name);
                    let is_variable = is_policy && is_same_name(first_name, VARIABLES_TABLE);
                    let is_in_flags_table = is_same_name(first_name, catalog.host().flags_table);
                    let mut flags = Vec::new();
                    if !is_policy && !is_in_flags_table {
                        find_misplaced_flags(key.name, key.value, key.table, catalog, &mut flags);
                    }
                    if !is_variable && let Some(target) = self.give_to_table(root, key, catalog) {
                        if !flags.is_empty() && target.shape().is_none() {
                            misplaced_flags.append(&mut flags);
                        }
                        continue;
                    }
                    // If the key holds nothing but misplaced flags, the warnings about those flags
                    // are enough.
                    let is_flat = key.value.entries().all(|(_, inner)| inner.table().is_none());
                    let is_reported_as_flags =
                        is_flat && flags.len() == key.value.entries().count().max(1);
                    misplaced_flags.append(&mut flags);
                    self.other_keys.push(key.route.clone());
                    if is_in_flags_table || !(self.kind.is_read_by_host || is_reported_as_flags) {
                        unused_keys.push(key);
                    }
                }
            }
        }
        self.report_unknown_flags(&unknown_flags, catalog);
        self.report_misplaced_flags(misplaced_flags, catalog);
        self.report_unused(root, &unused_keys, inputs);
    }

    /// Whether `key` is the table `[rollout.context]`. The user chooses the keys in that table, and
    /// the roll-out code reads those keys.
    fn is_rollout_context(
        &self,
        root: ConfigValue<'_>,
        key: &FoundKey<'_>,
        catalog: &Catalog,
    ) -> bool {
        catalog.host().rollout_prefix.is_some()
            && self.kind.may_set != MaySet::ProjectKeys
            && is_same_name(key.name, "context")
            && is_same_name(&key.route.dotted(root), "rollout.context")
    }

    fn removal_advice(&self, key: &FoundKey<'_>, catalog: &Catalog) -> String {
        // Suggest a command only if the key needs no quoting, since the user will paste the command
        // into a shell.
        let is_plain =
            are_valid_ids(key.name, &[]) && quoted(key.name) == format!("`{}`", key.name);
        match self.kind.reset {
            Some(reset) if is_plain && key.value.table().is_none() => {
                format!("run `{} {}`", catalog.host().command_line(reset), key.name)
            }
            _ => "delete its line".to_owned(),
        }
    }

    fn report_unknown_flags(&mut self, keys: &[&FoundKey<'_>], catalog: &Catalog) {
        for (number, key) in keys.iter().enumerate() {
            let mut warning = None;
            if number < MAX_WARNINGS {
                let fix = match catalog.advice_for_misplaced_key(key.name) {
                    // Do not suggest removing the key: it may be an opt-out that the user wants.
                    Some(fix) => format!("it is a setting, so {fix}"),
                    None => {
                        let removal = self.removal_advice(key, catalog);
                        match catalog.likely_flag_id(key.name) {
                            Some(id) => format!("did you mean `{id}`? To remove it, {removal}"),
                            None => format!(
                                "{}. To remove it, {removal}",
                                catalog.advice_for_unknown_flag()
                            ),
                        }
                    }
                };
                let message = format!("unknown flag {} has no effect", quoted(key.name));
                let unknown = unknown_name_warning(message, key.value.location(), &fix);
                warning = Some(unknown.about(meant_by_unknown_flag(key.name, catalog)));
            }
            self.warnings.extend(warning.clone());
            self.unknown_flags.push((key.route.clone(), warning));
        }
        if let Some(first_unreported) = keys.get(MAX_WARNINGS) {
            let message = format!("{} more unknown flags start here", keys.len() - MAX_WARNINGS);
            let fix = "remove them, or correct their names";
            self.warnings.push(unknown_name_warning(
                message,
                first_unreported.value.location(),
                fix,
            ));
        }
    }

    fn report_misplaced_flags(
        &mut self,
        mut misplaced_flags: Vec<(&str, ConfigValue<'_>)>,
        catalog: &Catalog,
    ) {
        let table = catalog.host().flags_table;
        misplaced_flags.sort_by_key(|(_, value)| value.offset());
        for (id, value) in misplaced_flags.into_iter().take(MAX_WARNINGS) {
            let message = format!("`{id}` is not in the table [{table}], so it has no effect");
            let fix = format!("move it under a line `[{table}]`");
            self.warnings.push(
                unknown_name_warning(message, value.location(), &fix)
                    .about(meant_by_unknown_flag(id, catalog)),
            );
        }
    }

    fn report_unused(&mut self, root: ConfigValue<'_>, keys: &[&FoundKey<'_>], inputs: &Inputs) {
        if keys.is_empty() {
            return;
        }
        let typos = TypoCheck::new(&inputs.catalog, root);
        for key in keys.iter().take(MAX_WARNINGS) {
            let (written_key, typo) = (key.route.dotted(root), typo_in(key, &typos));
            let meant = match (typo.as_ref().and_then(Diagnostic::key), key.kind) {
                (Some(meant), _) => meant.to_owned(),
                (_, KeyKind::UnknownFlag) => meant_by_unknown_flag(key.name, &inputs.catalog),
                _ => written_key.clone(),
            };
            let warning = self.unused_warning(key, written_key, typo, inputs);
            self.warnings.push(warning.about(meant));
        }
        if let Some(first_unreported) = keys.get(MAX_WARNINGS) {
            let description = match self.kind.may_set {
                MaySet::All => "that are not read",
                MaySet::Locks => "that are not enforced",
                MaySet::ProjectKeys | MaySet::ProjectOptOuts => "that a project may not set",
            };
            let message =
                format!("{} more keys {description} start here", keys.len() - MAX_WARNINGS);
            self.warnings.push(unknown_name_warning(
                message,
                first_unreported.value.location(),
                "remove them",
            ));
        }
    }

    fn unused_warning(
        &self,
        key: &FoundKey<'_>,
        written_key: String,
        typo: Option<Diagnostic>,
        inputs: &Inputs,
    ) -> Diagnostic {
        let (catalog, place) = (&*inputs.catalog, key.value.location());
        let (name, user_config_name) = (quoted(&written_key), inputs.config_name());
        match (self.kind.may_set, typo) {
            (MaySet::Locks, typo) => {
                let is_variable =
                    key.table.is_some_and(|table| is_same_name(table, VARIABLES_TABLE));
                let written_key = if is_variable { key.name } else { &written_key };
                let message = format!(
                    "{} is not enforced: a policy locks only what is declared, and not the home",
                    quoted(written_key)
                );
                let fix = fix_for_policy_table(written_key)
                    .or_else(|| catalog.advice_for_policy_key(written_key));
                let typo_fix = typo.as_ref().and_then(Diagnostic::fix);
                let may_belong_to_plugin =
                    matches!(key.kind, KeyKind::UnknownFlag) && catalog.host().manifests.is_some();
                let general_fix = if may_belong_to_plugin {
                    "remove it, unless it is for a plugin that is not installed here"
                } else {
                    "remove it"
                };
                unknown_name_warning(
                    message,
                    place,
                    fix.as_deref().or(typo_fix).unwrap_or(general_fix),
                )
            }
            (_, Some(typo)) => typo,
            (MaySet::All, None)
                if written_key.split('.').next().is_some_and(|first_name| {
                    is_same_name(first_name, catalog.host().flags_table)
                }) =>
            {
                let fix = format!(
                    "remove it; in a flag's table, `{}` turns it on or off",
                    Flag::ENABLED_KEY
                );
                unknown_name_warning(
                    format!("{name} is no option of that flag, so it has no effect"),
                    place,
                    &fix,
                )
            }
            (MaySet::ProjectKeys | MaySet::ProjectOptOuts, None) => {
                let message = format!("a project may not set {name}, so it is ignored");
                unknown_name_warning(
                    message,
                    place,
                    &format!("remove it, or move it to your own {user_config_name}"),
                )
            }
            (MaySet::All, None) if matches!(key.kind, KeyKind::NotATable(_)) => {
                let message = format!("{name} is not a table, so it is not read");
                unknown_name_warning(
                    message,
                    place,
                    "write its name in brackets, above its entries",
                )
            }
            (MaySet::All, None) => {
                let message = format!("{name} is not read from this file");
                let fix = format!(
                    "move it to your own {user_config_name}: other files set only the keys that the program declares"
                );
                unknown_name_warning(message, place, &fix)
            }
        }
    }
}

fn is_in_policy_table(root: ConfigValue<'_>, key: &FoundKey<'_>) -> bool {
    key.route.steps(root).next().is_some_and(|(name, _)| is_same_name(name, POLICY_TABLE))
}

/// A misspelt key would lift every rule under it, so it is an error.
fn unknown_policy_key_error(root: ConfigValue<'_>, key: &FoundKey<'_>) -> Diagnostic {
    let fix = did_you_mean(&all_closest(key.name, POLICY_KEYS))
        .unwrap_or(format!("remove it; [{POLICY_TABLE}] has {}", POLICY_KEYS.join(", ")));
    let message = format!("{} is not a known key", quoted(&key.route.dotted(root)));
    Diagnostic::error(Problem::UnknownName, message).at(key.value.location()).with_fix(fix)
}

fn typo_in(key: &FoundKey<'_>, typos: &TypoCheck<'_>) -> Option<Diagnostic> {
    match key.kind {
        KeyKind::Other => typos.mistake_in(&key.route),
        KeyKind::UnknownFlag => typos.setting_among_flags(&key.route).into_iter().next(),
        _ => None,
    }
}

/// The key that a user probably meant by writing `name` as a flag.
fn meant_by_unknown_flag(name: &str, catalog: &Catalog) -> String {
    if catalog.advice_for_misplaced_key(name).is_some() {
        return name.to_owned();
    }
    let own_id = catalog.index_of_id(name).map(|index| catalog.flags()[index].id());
    let id = own_id.or_else(|| catalog.likely_flag_id(name)).unwrap_or(name);
    format!("{}.{id}", catalog.host().flags_table)
}

fn unknown_name_warning(message: String, place: Location, fix: &str) -> Diagnostic {
    Diagnostic::warning(Problem::UnknownName, message).at(place).with_fix(fix)
}

/// Suggests a fix if `written_key` seems to belong in the table `[policy]`.
fn fix_for_policy_table(written_key: &str) -> Option<String> {
    let first_name = written_key.split('.').next()?;
    let last_name = written_key.rsplit('.').next()?;
    if is_typo(first_name, POLICY_TABLE) || is_same_name(first_name, "policies") {
        Some(format!("did you mean [{POLICY_TABLE}]?"))
    } else if is_same_name(first_name, "allow") {
        Some(format!("call that table [{POLICY_TABLE}.allow]"))
    } else if is_same_name(last_name, "stages") || is_same_name(last_name, "contact") {
        Some(format!("move it under [{POLICY_TABLE}]"))
    } else {
        None
    }
}

fn flags_not_a_table_warning(key: &FoundKey<'_>, catalog: &Catalog) -> Diagnostic {
    let table = catalog.host().flags_table;
    let message = format!("`{}` is not a table, so it is ignored", key.name);
    let fix = format!("write a line `[{table}]`, and a line `id = true` under it for each flag");
    Diagnostic::warning(Problem::InvalidValue, message)
        .at(key.value.location())
        .with_fix(fix)
        .about(table)
}

/// Finds flags that are written outside the flags' table, searching `value` and the keys nested in
/// it.
///
/// An unrelated key may have the same name as a flag. So a key counts as a flag only at the top
/// level, or in a table that looks like the flags' table. Such a table has a similar name, or a
/// common name such as `features`.
fn find_misplaced_flags<'a>(
    name: &'a str,
    value: ConfigValue<'a>,
    table: Option<&str>,
    catalog: &Catalog,
    misplaced_flags: &mut Vec<(&'a str, ConfigValue<'a>)>,
) {
    let may_be_flags_table = |table: &str| {
        ["experiment", "feature", "flags"]
            .iter()
            .any(|common_name| folded(table).starts_with(common_name))
            || closest(table, [catalog.host().flags_table]).is_some()
    };
    for (inner_name, inner) in value.entries() {
        find_misplaced_flags(inner_name, inner, Some(name), catalog, misplaced_flags);
    }
    if value.boolean().is_some()
        && catalog.index_of_id(name).is_some()
        && table.is_none_or(may_be_flags_table)
    {
        misplaced_flags.push((name, value));
    }
}
