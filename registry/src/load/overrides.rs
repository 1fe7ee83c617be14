//! Overrides: values that apply only to one run or one session.

use std::fmt;
use std::sync::Arc;

use super::{Part, check_value};
use crate::declare::{BaseType, Catalog, Flag, Kind, Literal, Setting, SettingType, Target, Type};
use crate::model::{Diagnostic, Origin, Problem, Severity, Source, Value};
use crate::text::quoted_key;
use crate::toml::nested;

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
        // A value is declared as the variable has it, and the name is the key if there is no variable.
        let value = if info.variable().is_some() {
            value.to_value()
        } else {
            info.turned(value.to_value())
        };
        self.set(info.name(), value.variable_text())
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

/// Who gives a set of overrides, which decides what they may set.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Giver {
    /// The program itself, through its builder.
    Program,
    CommandLine,
    Session,
}

/// Overrides that have been checked against a catalog. Each has its declaration's index.
#[derive(Debug, Clone, Default)]
pub(crate) struct Assignments {
    values: Vec<(usize, Value)>,
    parts: Vec<(usize, Part)>,
    pub warnings: Vec<Diagnostic>,
}

impl Assignments {
    /// Checks `overrides` and adds them.
    pub fn add(
        &mut self,
        overrides: &Overrides,
        giver: Giver,
        catalog: &Catalog,
    ) -> Result<(), Diagnostic> {
        for entry in &overrides.0 {
            match self.add_one(entry, giver, catalog) {
                // A script or a client that still names a removed flag must keep working.
                Err(error) if error.problem() == Problem::Removed => {
                    self.warnings.push(error.with_severity(Severity::Warning));
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn add_one(
        &mut self,
        entry: &Override,
        giver: Giver,
        catalog: &Catalog,
    ) -> Result<(), Diagnostic> {
        let source = if giver == Giver::Session { Source::Session } else { Source::CommandLine };
        let origin = || Arc::new(Origin::given(source));
        match entry {
            Override::Flag { id, enabled } => {
                let index = catalog.require(catalog.find_flag(id)?)?;
                self.warnings.extend(catalog.deprecation(id));
                self.values.push((index, Value::Bool(*enabled)));
            }
            Override::Text { name, value } => {
                let target = catalog.find(name)?;
                giver.ensure_may_set(&target, target.is_secret())?;
                let (value, node) = target.parse(value)?;
                check_value(&target, &node)?;
                giver.ensure_may_set(&target, target.holds_secret(&node))?;
                self.warnings.extend(catalog.deprecation(name));
                if target.table().is_some() {
                    let part = Part::new(origin(), Some(nested(&target.path, node)));
                    self.parts.push((target.index, part));
                } else if !is_neutral(&target, &value) {
                    self.values.push((target.index, value));
                }
            }
            Override::Unset { key } => {
                let target = catalog.find(key)?;
                if target.table().is_none() {
                    let message = format!("`{}` is no key of a table", target.name());
                    return Err(Diagnostic::error(Problem::InvalidValue, message).with_fix(
                        "give it a value: an override cannot unset a flag or a setting",
                    ));
                }
                self.parts.push((
                    target.index,
                    Part { unsets: Some(target.path), ..Part::new(origin(), None) },
                ));
            }
            Override::Malformed => {
                // The message omits the text, which may be a secret.
                return Err(Diagnostic::error(Problem::InvalidValue, "an override has no `=`")
                    .with_fix("write it as KEY=VALUE, with no spaces around the `=`"));
            }
        }
        Ok(())
    }

    /// Whether any override is a text, a secret or a table's key.
    pub fn has_text(&self) -> bool {
        let is_text =
            |(_, value): &(usize, Value)| matches!(value, Value::Text(_) | Value::Secret(_));
        !self.parts.is_empty() || self.values.iter().any(is_text)
    }

    /// The value for the flag or setting at `index`.
    pub fn get(&self, index: usize) -> Option<&Value> {
        self.values.iter().rfind(|(own, _)| *own == index).map(|(_, value)| value)
    }

    /// The parts for the table at `index`. The last override is the strongest, and comes first.
    pub fn parts(&self, index: usize) -> Vec<Part> {
        self.parts
            .iter()
            .rev()
            .filter(|(own, _)| *own == index)
            .map(|(_, part)| part.clone())
            .collect()
    }
}

/// An opt-out's variable does not opt in against its key when it is false, and neither does an
/// override by that name.
fn is_neutral(target: &Target<'_>, value: &Value) -> bool {
    let declaration = target.declaration();
    target.is_variable
        && declaration.config_key().is_some()
        && declaration.opted_out().is_some_and(|opted_out| opted_out != *value)
}

impl Giver {
    fn ensure_may_set(self, target: &Target<'_>, is_secret: bool) -> Result<(), Diagnostic> {
        let declaration = target.declaration();
        let other_way = || match declaration.variable() {
            Some(variable) => format!("set the variable {variable} instead"),
            None => {
                let command =
                    target.catalog.host().command_line(&format!("set {} -", target.name()));
                format!("save it with `{command}` instead")
            }
        };
        let (cause, fix) = match self {
            Self::Session if matches!(declaration.kind, Kind::HostSetting(_)) => {
                ("belongs to the whole process", "set it when the program starts".to_owned())
            }
            Self::CommandLine if matches!(declaration.value_type, Type::Home) => {
                ("is needed before the command line is read", other_way())
            }
            Self::CommandLine if is_secret => {
                ("takes a secret, and other users can read a command line", other_way())
            }
            _ => return Ok(()),
        };
        let message = format!("{} {cause}", quoted_key(&target.name()));
        Err(Diagnostic::error(Problem::InvalidValue, message)
            .with_fix(fix)
            .about(target.key_or_variable()))
    }
}
