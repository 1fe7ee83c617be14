//! The rows of a table that has the config file's shape.

use super::query::opted_out;
use super::{Layer, Query, Source};
use crate::catalog::{Catalog, Index};
use crate::config::{ConfigFile, ConfigValue, flags_table};
use crate::declare::{SettingInfo, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Location};

pub(super) struct Entries {
    pub file: ConfigFile,
    /// The keys that lead to the table. The whole file has none.
    table: Vec<String>,
    /// In the catalog's order.
    flags: Vec<(Reading<bool>, Location)>,
    pub warnings: Vec<Diagnostic>,
}

impl Entries {
    /// `reset` is the command that removes a flag from this table, if there is one.
    pub fn new(
        file: ConfigFile,
        table: Vec<String>,
        catalog: &Catalog,
        reset: Option<&str>,
    ) -> Self {
        let mut warnings = Vec::new();
        let root = ConfigValue::root(&file.document).find(table.iter().map(String::as_str));
        let flags = flags_table::read(
            &file.document,
            root.and_then(ConfigValue::table),
            catalog,
            reset,
            &mut warnings,
        );
        Self { file, table, flags, warnings }
    }

    /// `None` for a setting that has no key.
    pub fn layer(&self, source: Source, query: &mut Query<'_>) -> Option<Layer<Value>> {
        let mut layer = match (query.index, query.subject) {
            (Index::Flag(index), _) => {
                let (reading, location) = self.flags[index].clone();
                Layer::read(source, reading.map(Value::Bool), location)
            }
            (_, subject) => self.setting_layer(source, subject.setting()?, query)?,
        };
        layer.is_unreadable = self.file.error.is_some();
        Some(match query.subject.setting() {
            _ if self.file.error.is_none() => layer,
            Some(info) if info.is_opt_out() => opted_out(layer, "cannot be read"),
            _ if layer.has_entry => layer,
            _ => layer.with_value_and_remark(None, "cannot be read"),
        })
    }

    fn setting_layer(
        &self,
        source: Source,
        info: &SettingInfo,
        query: &mut Query<'_>,
    ) -> Option<Layer<Value>> {
        let key = info.config_key()?;
        let root = ConfigValue::root(&self.file.document);
        if info.is_fatal() || info.is_opt_out() {
            for (end, _) in key.match_indices('.') {
                let parent = &key[..end];
                let found =
                    root.find(self.table.iter().map(String::as_str).chain(parent.split('.')));
                if let Some(found) = found.filter(|found| found.table().is_none()) {
                    let accepted = format!("a table, written as [{parent}]");
                    return Some(query.invalid(
                        source,
                        &format!("`{parent}`"),
                        &accepted,
                        found.location(),
                    ));
                }
            }
        }
        let found = root.find(self.table.iter().map(String::as_str).chain(key.split('.')));
        let location = found.unwrap_or(root).location();
        Some(
            match found
                .and_then(ConfigValue::raw)
                .map_or(Reading::Unset, |node| info.rule.read_config(node))
            {
                Reading::Invalid => query.invalid(
                    source,
                    &format!("`{key}`"),
                    &info.rule.config_in_words(),
                    location,
                ),
                reading => {
                    Layer::read(source, reading.map(|value| info.wrap_if_secret(value)), location)
                }
            },
        )
    }
}
