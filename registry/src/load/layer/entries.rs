//! Reading what a layer says about each flag and setting.

use super::walk::Spelling;
use super::{FoundKey, KeyKind, Layer, MaySet, WrittenKey, choose};
use crate::declare::{Catalog, KnownKey, Target};
use crate::model::{Diagnostic, Location, Problem, Value};
use crate::text::quoted;
use crate::toml::ConfigValue;

/// What one layer says about one flag or setting.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    /// The value, or `None` if it is blank. The resolver reports an invalid value, since its effect
    /// depends on the other sources.
    pub value: Result<Option<Value>, Diagnostic>,
    pub location: Location,
    /// The dotted key, as it is written.
    pub key: String,
}

impl Layer {
    pub(super) fn read_entries(
        &mut self,
        root: ConfigValue<'_>,
        keys: &[FoundKey<'_>],
        catalog: &Catalog,
    ) {
        let mut declared_keys = Vec::new();
        for key in keys {
            let KeyKind::Declared(index, spelling) = key.kind else { continue };
            let declaration = catalog.declaration(index);
            self.has_secret_setting |= declaration.is_secret() && key.value.text().is_some();
            if self.kind.may_set.allows(declaration) {
                declared_keys.push((index, spelling, key));
            }
        }
        declared_keys.sort_by_key(|&(index, spelling, _)| (index, spelling));
        for same_index in declared_keys.chunk_by(|a, b| a.0 == b.0) {
            let target = catalog.target(same_index[0].0);
            let spellings = same_index.iter().map(|&(_, spelling, key)| (spelling, key));
            self.read_entry(&target, root, spellings);
        }
        for key in keys {
            if let KeyKind::NotATable(Some(declared_key)) = key.kind {
                self.invalidate_settings_below(root, key, declared_key, catalog);
            }
        }
    }

    fn read_entry<'a>(
        &mut self,
        target: &Target<'_>,
        root: ConfigValue<'_>,
        spellings: impl Iterator<Item = (Spelling, &'a FoundKey<'a>)>,
    ) {
        let (mut keys, mut dotted_keys) = (Vec::new(), Vec::new());
        for (spelling, key) in spellings {
            let dotted_key = key.route.dotted(root);
            let is_setting_key = spelling.is_key && target.declaration().flag().is_none();
            let name = if is_setting_key { dotted_key.clone() } else { key.name.to_owned() };
            let target = Target { is_variable: !spelling.is_key, ..target.clone() };
            let written = WrittenKey {
                is_former: spelling.is_former,
                ..WrittenKey::read(&target, name, key.value)
            };
            if self.may_give(&target, &written) {
                keys.push(written);
                dotted_keys.push(dotted_key);
            }
        }
        if keys.is_empty() {
            return;
        }
        let mut problems = Vec::new();
        let chosen = choose(&keys, target, self.source().is_lock(), &mut problems);
        let WrittenKey { value, location, .. } = keys.swap_remove(chosen);
        if self.source().is_lock() {
            problems.extend(value.clone().err());
        }
        problems.into_iter().for_each(|problem| self.report(problem));
        self.set_entry(
            target.index,
            Entry { value, location, key: dotted_keys.swap_remove(chosen) },
        );
    }

    /// Whether this kind of layer may give the value. A project may only opt out of some settings,
    /// and so may a project that a nearer one hides.
    fn may_give(&mut self, target: &Target<'_>, written: &WrittenKey) -> bool {
        let declaration = target.declaration();
        let opts_in = matches!(&written.value, Ok(value) if *value != declaration.opted_out());
        match self.kind.may_set {
            MaySet::ProjectOptOuts => !opts_in,
            MaySet::ProjectKeys
                if declaration.is_project_opt_out() && opts_in && written.value != Ok(None) =>
            {
                let name = quoted(&written.name);
                let message = format!("a project may set {name} only to false, so it is ignored");
                let warning = Diagnostic::warning(Problem::InvalidValue, message)
                    .with_fix("remove it, and each user decides")
                    .about(target.key_or_variable());
                self.warnings.push(warning.at(written.location.clone()));
                false
            }
            _ => true,
        }
    }

    /// Handles a `key` that should be a table but is not. Marks the table's opt-outs and `fatal`
    /// settings as invalid, so that the mistake is not silently ignored.
    fn invalidate_settings_below(
        &mut self,
        root: ConfigValue<'_>,
        key: &FoundKey<'_>,
        declared_key: &KnownKey,
        catalog: &Catalog,
    ) {
        for index in declared_key.settings_below() {
            let setting = catalog.declaration(index);
            if (setting.is_fatal() || setting.is_opt_out())
                && self.kind.may_set.allows(setting)
                && self.entry(index).is_none()
            {
                let (key, location) = (key.route.dotted(root), key.value.location());
                let error =
                    catalog.target(index).invalid(&key, &format!("a table, written as [{key}]"));
                self.set_entry(
                    index,
                    Entry { value: Err(error.at(location.clone())), location, key },
                );
            }
        }
    }

    pub(super) fn set_entry(&mut self, index: usize, entry: Entry) {
        match self.entries.binary_search_by_key(&index, |(own, _)| *own) {
            Ok(position) => self.entries[position].1 = entry,
            Err(position) => self.entries.insert(position, (index, entry)),
        }
    }
}
