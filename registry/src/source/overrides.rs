//! Overrides: values for flags and settings that apply only to one run or one session.

use std::fmt;
use std::sync::Arc;

use super::{Advice, Layer, Query, Source, winner};
use crate::catalog::{Catalog, Index};
use crate::config::{Item, Node};
use crate::declare::{BaseType, Flag, Literal, Setting, SettingInfo, SettingType, Value};
use crate::report::{Diagnostic, Problem};
use crate::tables::{Part, TableKey, Tables, nested};

/// A list of values that override flags and settings for one run or one session.
///
/// Pass it to [`Builder::command_line`](crate::Builder::command_line) or
/// [`Registry::for_session`](crate::Registry::for_session), which check the names and values. If a
/// name is set twice, the last value wins.
///
/// ```
/// # use jarvis_registry::Overrides;
/// let overrides = Overrides::new().enable("fast-render").set("render.workers", "8");
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Overrides(Vec<Override>);

#[derive(Clone)]
enum Override {
    Flag {
        id: String,
        enabled: bool,
    },
    Text {
        name: String,
        value: String,
    },
    Unset {
        key: String,
    },
    /// An assignment without `=`. The error is reported when the overrides are checked.
    Malformed,
}

impl Overrides {
    /// Creates an empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Turns on the flag `id`, which may be written in any form that a user could type.
    pub fn enable(self, id: impl Into<String>) -> Self {
        self.with(Override::Flag { id: id.into(), enabled: true })
    }

    /// Turns off the flag `id`, which may be written in any form that a user could type.
    pub fn disable(self, id: impl Into<String>) -> Self {
        self.with(Override::Flag { id: id.into(), enabled: false })
    }

    /// Sets a value by name. `name` may be a config key (including a key inside a table), an
    /// environment variable or a flag's id.
    ///
    /// With a config key, `value` has the same meaning as in the config file. For example, the key
    /// `telemetry` opts out with `false`, while its opt-out variable opts out with `true`.
    pub fn set(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(Override::Text { name: name.into(), value: value.into() })
    }

    /// Resets a key of a [table](crate::table!), and every key nested in it, to the program's
    /// defaults. If there is no default, the key has no value. No override can change a key that a
    /// policy locks.
    pub fn unset(self, key: impl Into<String>) -> Self {
        self.with(Override::Unset { key: key.into() })
    }

    /// Like [`set`](Self::set), but takes one text of the form `KEY=VALUE`.
    pub fn assign(self, assignment: &str) -> Self {
        match assignment.split_once('=') {
            Some((name, value)) => self.set(name.trim(), value),
            None => self.with(Override::Malformed),
        }
    }

    /// Turns a flag on or off.
    pub fn flag(self, flag: &Flag, enabled: bool) -> Self {
        self.with(Override::Flag { id: flag.id().to_owned(), enabled })
    }

    /// Sets a setting. `value` has the same form as the `default` in the setting's declaration.
    pub fn setting<T: SettingType>(
        self,
        setting: &Setting<T>,
        value: <T::Base as BaseType>::Literal,
    ) -> Self {
        let info = setting.info();
        self.set(info.name(), info.value_for_name(value.to_value()).variable_text())
    }

    fn with(mut self, entry: Override) -> Self {
        self.0.push(entry);
        self
    }
}

/// Each pair is a name and its value, as for [`set`](Overrides::set).
impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Overrides {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        pairs.into_iter().fold(Self::new(), |overrides, (name, value)| overrides.set(name, value))
    }
}

/// The values are not shown, since they may be secrets.
impl fmt::Debug for Overrides {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Overrides").field("count", &self.0.len()).finish_non_exhaustive()
    }
}

/// Overrides that have been checked against a catalog.
#[derive(Debug, Clone, Default)]
pub(crate) struct Assignments {
    values: Vec<(Index, Value)>,
    /// The overridden keys of tables, each with its value, or with `None` if it is unset.
    pub(super) keys: Vec<(TableKey, Option<Item>)>,
    pub warnings: Vec<Diagnostic>,
}

impl Assignments {
    /// Checks `overrides` and adds them. `reason_to_refuse` can reject the override of a setting,
    /// by returning a reason and a fix.
    pub fn add(
        &mut self,
        overrides: &Overrides,
        catalog: &Catalog,
        tables: &Tables,
        reason_to_refuse: impl Fn(&SettingInfo) -> Option<(&'static str, String)>,
    ) -> Result<(), Diagnostic> {
        for entry in &overrides.0 {
            let (index, value) = match entry {
                Override::Flag { id, enabled } => {
                    let flag = catalog.find_flag(id)?;
                    self.warnings.extend(flag.deprecation(id));
                    (Index::Flag(catalog.require(flag)?), Value::Bool(*enabled))
                }
                Override::Text { name, value } => {
                    if let Some(key) = tables.lookup(name, catalog)? {
                        let node = key.read(value)?;
                        self.keys.push((key, Some(Item::new(node))));
                        continue;
                    }
                    let named = catalog.find(name)?;
                    if let Some((cause, fix)) = named.subject.setting().and_then(&reason_to_refuse)
                    {
                        let message = format!("`{}` {cause}", named.name());
                        return Err(Diagnostic::error(Problem::InvalidValue, message).with_fix(fix));
                    }
                    self.warnings.extend(named.deprecation.clone());
                    let value = named.read(value)?;
                    // An opt-out variable has no effect when it is false: it does not opt in. An
                    // override that uses the variable's name behaves the same way, unless there is
                    // no key to opt in with.
                    let has_opt_in_key = named
                        .subject
                        .setting()
                        .is_some_and(|info| info.is_opt_out() && info.config_key().is_some());
                    if has_opt_in_key && !named.is_key && value == Value::Bool(false) {
                        continue;
                    }
                    (named.index, value)
                }
                Override::Unset { key } => {
                    let Some(key) = tables.lookup(key, catalog)? else {
                        let message =
                            format!("`{}` is no key of a table", catalog.find(key)?.name());
                        return Err(Diagnostic::error(Problem::InvalidValue, message).with_fix(
                            "give it a value: an override cannot unset a flag or a setting",
                        ));
                    };
                    self.keys.push((key, None));
                    continue;
                }
                Override::Malformed => {
                    // The message omits the text, which may be a secret.
                    return Err(Diagnostic::error(Problem::InvalidValue, "an override has no `=`")
                        .with_fix("write it as KEY=VALUE, with no spaces around the `=`"));
                }
            };
            self.values.push((index, value));
        }
        Ok(())
    }

    /// Whether any override is a text, a secret or a table's key.
    pub fn has_text(&self) -> bool {
        !self.keys.is_empty()
            || self
                .values
                .iter()
                .any(|(_, value)| matches!(value, Value::Text(_) | Value::Secret(_)))
    }

    /// The overridden keys of one table, with their values. `position` is the table's index in the
    /// program's list of tables.
    pub fn table_keys(&self, position: usize) -> impl Iterator<Item = (&[String], &Node)> {
        let in_table = self.keys.iter().filter(move |(key, _)| key.position == position);
        in_table.filter_map(|(key, item)| Some((&key.path[..], &item.as_ref()?.value)))
    }

    /// Converts each override of one table to a `Part`, ready for merging. `position` is the
    /// table's index. The last override comes first, since it has the highest precedence.
    pub fn table_parts(&self, position: usize, source: Source) -> Vec<Part> {
        let part = |(key, item): &(TableKey, Option<Item>)| {
            let origin = Arc::new(source.origin());
            match item {
                Some(item) => Part::new(origin, Some(nested(&key.path, item.value.clone()))),
                None => Part { unsets: Some(key.path.clone()), ..Part::new(origin, None) },
            }
        };
        self.keys.iter().rev().filter(|(key, _)| key.position == position).map(part).collect()
    }

    pub fn get(&self, index: Index) -> Option<&Value> {
        self.values.iter().rfind(|(value_index, _)| *value_index == index).map(|(_, value)| value)
    }

    /// Adds a row if the query's flag or setting is overridden. `undo` takes the name of the flag
    /// or setting, and says how to remove the override.
    pub(super) fn read(&self, source: Source, query: &mut Query<'_>, undo: fn(&str) -> String) {
        if let Some(value) = self.get(query.index) {
            let subject = query.subject;
            query.add(Layer::new(source, Some(value.clone()), "").with_advice(|layer| {
                Advice::choice(
                    source.phrase().to_owned(),
                    subject,
                    layer.value(),
                    undo(subject.name()),
                )
            }));
        }
    }
}

/// Warns if the override in `own_row` has no effect. The user has only just given the override, and
/// expects it to apply.
pub(super) fn warn_if_overridden(own_row: &Layer<Value>, query: &Query<'_>) -> Option<Diagnostic> {
    let advice = if own_row.is_refused() {
        own_row.advice.as_ref()?
    } else {
        winner(&query.layers).filter(|winner| winner.value() != own_row.value())?.advice.as_ref()?
    };
    let (name, origin) = (query.subject.name(), own_row.source().phrase());
    let message = format!("`{name}` from {origin} has no effect: {}", advice.cause);
    Some(Diagnostic::warning(Problem::Overridden, message).with_fix(&advice.undo))
}
