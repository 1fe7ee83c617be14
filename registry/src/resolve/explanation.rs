//! [`KeyExplanation`]: a value, with the reasons for it.

use std::fmt;
use std::sync::Arc;

use super::advice::overridden;
use super::{Row, Status, winner};
use crate::declare::{Catalog, Declaration, SettingType, TableInfo, Target};
use crate::model::{Diagnostic, Problem, Source, Value};
use crate::text::quoted_key;

/// The value of a flag, a setting or a key of a table, with the reasons for it. A clone is cheap.
///
/// For an [opt-out](crate::Accepts::OPT_OUT) with a config key, the values are the key's, unless the
/// explanation was asked for [by the variable](Self::for_variable).
#[derive(Clone)]
pub struct KeyExplanation(Arc<Facts>);

/// The explanation of a setting.
pub type SettingExplanation = KeyExplanation;

#[derive(Clone)]
struct Facts {
    catalog: Arc<Catalog>,
    index: usize,
    path: Vec<String>,
    is_variable: bool,
    rows: Vec<Row>,
    /// The value and its source, where they are not the winning row's. A table is merged from
    /// several rows, and a flag may be waiting for a restart.
    outcome: Option<(Option<Value>, Source)>,
    /// The rows that a flag will have after a restart, while a flag that it requires waits for one.
    rows_after_restart: Option<Vec<Row>>,
    /// The warnings and errors from reading the value.
    diagnostics: Vec<Diagnostic>,
}

impl KeyExplanation {
    pub(super) fn new(
        catalog: Arc<Catalog>,
        index: usize,
        path: Vec<String>,
        rows: Vec<Row>,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        Self(Arc::new(Facts {
            catalog,
            index,
            path,
            is_variable: false,
            rows,
            outcome: None,
            rows_after_restart: None,
            diagnostics,
        }))
    }

    fn changed(mut self, change: impl FnOnce(&mut Facts)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    pub(super) fn with_merged_value(self, value: Option<Value>) -> Self {
        let source = self.source();
        self.changed(|facts| facts.outcome = Some((value, source)))
    }

    pub(super) fn with_rows_after_restart(self, after_restart: Self) -> Self {
        self.changed(|facts| facts.rows_after_restart = Some(after_restart.rows().to_vec()))
    }

    /// Keeps the value of `previous`, for a flag that changes only at a restart. A missing
    /// prerequisite, or a required flag that is off, still turns it off at once.
    pub(super) fn until_restart(self, previous: &Self) -> Self {
        let is_immediate = |row: &Row| {
            row.has_answer() && matches!(row.source, Source::Prerequisite | Source::Dependency)
        };
        if self.value() == previous.value() || self.rows().iter().any(is_immediate) {
            return self;
        }
        self.changed(|facts| facts.outcome = Some((previous.value().cloned(), previous.source())))
    }

    pub(crate) fn rows_after_restart(&self) -> &[Row] {
        self.0.rows_after_restart.as_ref().unwrap_or(&self.0.rows)
    }

    /// Whether a restart would change a flag.
    pub(super) fn is_pending(&self) -> bool {
        winner(self.rows_after_restart()).is_some_and(Row::is_on) != self.is_on()
    }

    /// The explanation as it would be after a restart, which only a flag can wait for.
    pub(crate) fn after_restart(&self) -> Self {
        if self.declaration().flag().is_none() {
            return self.clone();
        }
        self.clone().changed(|facts| {
            facts.outcome = None;
            facts.rows = facts.rows_after_restart.take().unwrap_or_else(|| facts.rows.clone());
        })
    }

    pub(crate) fn is_on(&self) -> bool {
        self.value() == Some(&Value::Bool(true))
    }

    pub(crate) fn target(&self) -> Target<'_> {
        let Facts { catalog, index, path, is_variable, .. } = &*self.0;
        Target { catalog, index: *index, path: path.clone(), is_variable: *is_variable }
    }

    pub(crate) fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// The same explanation under the name of its variable, if it has one. The values of an opt-out
    /// are then the variable's, which are the opposite of its key's.
    #[must_use]
    pub fn for_variable(&self) -> Self {
        let declaration = self.declaration();
        if self.0.is_variable || declaration.variable().is_none() {
            return self.clone();
        }
        self.clone().changed(|facts| {
            facts.is_variable = true;
            for row in &mut facts.rows {
                row.value = row.value.take().map(|value| declaration.turned(value));
            }
        })
    }

    /// What is explained: a flag's id, a dotted key, or a variable.
    pub fn name(&self) -> String {
        self.target().name()
    }

    /// Whether [`name`](Self::name) is a variable.
    pub fn is_for_variable(&self) -> bool {
        self.0.is_variable || self.declaration().config_key().is_none()
    }

    /// The whole dotted key in a config file, or `None` for a setting that has only a variable.
    pub fn key(&self) -> Option<String> {
        self.declaration().config_key().map(|_| self.target().key_or_variable())
    }

    /// The declaration of the flag or setting, or of the table that has the key.
    pub fn declaration(&self) -> &Declaration {
        self.0.catalog.declaration(self.0.index)
    }

    /// What the key is for. A table's key without a description of its own has its table's.
    pub fn description(&self) -> String {
        match self.target().table_key().map(|key| key.description()) {
            Some(description) if !description.is_empty() => description.to_owned(),
            _ => self.declaration().description(),
        }
    }

    /// A description of the valid values. It is `None` for a table, and for a key of a typed table.
    pub fn accepts(&self) -> Option<String> {
        Some(self.target().value_type()?.in_words())
    }

    /// The value, or `None` if no source sets one. A default from a table's Rust type, such as
    /// `#[serde(default)]`, is not shown.
    pub fn value(&self) -> Option<&Value> {
        match &self.0.outcome {
            Some((value, _)) => value.as_ref(),
            None => self.winner()?.value(),
        }
    }

    /// The source that decided the value. For a table, it is the strongest that sets any key in it.
    pub fn source(&self) -> Source {
        match &self.0.outcome {
            Some((_, source)) => *source,
            None => self.winner().map_or(Source::Default, Row::source),
        }
    }

    /// The value that applies when nobody chooses one: the declared default, or for a table's key
    /// that of the host's named defaults.
    pub fn default_value(&self) -> Option<Value> {
        let declaration = self.declaration();
        match declaration.default_value() {
            _ if declaration.table().is_some() => {
                let mut defaults = self.rows().iter().filter(|row| row.source == Source::Default);
                defaults.find_map(|row| row.value.clone())
            }
            Some(default) if self.0.is_variable => Some(declaration.turned(default)),
            default => default,
        }
    }

    /// One row for each source and rule that was consulted, strongest first. They show what the
    /// sources say now, even if a flag is waiting for a restart.
    pub fn rows(&self) -> &[Row] {
        &self.0.rows
    }

    /// The row that wins.
    pub fn winner(&self) -> Option<&Row> {
        winner(self.rows())
    }

    /// Whether the value was set on purpose: by a user, an administrator, or the host's named
    /// defaults. The default in the declaration does not count.
    pub fn is_given(&self) -> bool {
        match self.source() {
            Source::Default => self.winner().is_some_and(|row| row.location.is_some()),
            source => source.is_choice(),
        }
    }

    /// If the user's config file cannot decide the value, returns a note that says what overrides it
    /// and how to remove that.
    pub fn overridden(&self) -> Option<Diagnostic> {
        self.overridden_in(Source::Config)
    }

    /// Like [`overridden`](Self::overridden), for a value in `source`.
    pub fn overridden_in(&self, source: Source) -> Option<Diagnostic> {
        overridden(self.rows(), source, &self.target())
    }

    /// Why the winning row decides, in words that can follow "because". Returns `None` for the
    /// declared default.
    pub fn cause(&self) -> Option<String> {
        Some(self.winner()?.advice(&self.target())?.cause)
    }

    /// Reads `text` as `set` would read it for this key.
    ///
    /// # Errors
    /// If the text is not a valid value. The error says what is.
    pub fn parse(&self, text: &str) -> Result<Value, Diagnostic> {
        Ok(self.target().parse(text)?.0)
    }

    /// Whether a project's file may set the key, or any key inside it.
    pub fn is_for_projects(&self) -> bool {
        let declaration = self.declaration();
        let is_in_reach = |table: &TableInfo| table.patterns().may_be_for_projects(&self.0.path);
        declaration.is_for_projects() && declaration.table().is_none_or(is_in_reach)
    }

    /// The value, if a log or a bug report may show it: a number, a boolean, or the value of a key that
    /// is declared with a type and is no secret.
    pub fn public_value(&self) -> Option<&Value> {
        self.value().filter(|value| self.target().may_publish(value))
    }

    /// Whether the key itself is a secret.
    pub fn is_secret(&self) -> bool {
        self.target().is_secret()
    }

    /// Fails if `text`, read as this key's value, is or holds a secret. Call this for a value from a
    /// command line. `fix` tells the user how to give the secret safely.
    pub fn ensure_no_secret_in(&self, text: &str, fix: &str) -> Result<(), Diagnostic> {
        let target = self.target();
        let holds_secret = |(_, node)| target.holds_secret(&node);
        if !target.parse(text).map_or(target.is_secret(), holds_secret) {
            return Ok(());
        }
        let name = quoted_key(&self.name());
        let message = format!("{name} takes a secret, and a command line is not private");
        Err(Diagnostic::error(Problem::Exposed, message).with_fix(fix))
    }

    /// Notes that say why the merge of a table left out a value for this key, or one inside it.
    pub fn notes(&self) -> Vec<&Diagnostic> {
        let mut notes = Vec::new();
        for row in self.rows() {
            if let Status::LeftOut(Some(note)) = &row.status
                && !notes.contains(&note)
            {
                notes.push(note);
            }
        }
        if self.declaration().table().is_some() {
            notes.extend(self.diagnostics());
        }
        notes
    }

    /// The value, as the Rust type that the setting is declared with.
    pub(crate) fn typed<T: SettingType>(&self) -> T {
        let declaration = self.declaration();
        match self.value() {
            // The value is from a fallback that is a secret, so read its text as this setting's type.
            Some(Value::Secret(secret)) if !declaration.is_secret() => {
                T::from_value(declaration.value_type.read(secret.expose()).valid().as_ref())
            }
            Some(value @ Value::Bool(_)) => T::from_value(Some(&declaration.turned(value.clone()))),
            value => T::from_value(value),
        }
    }

    /// Fails with the first error from reading the value. Warnings are ignored.
    pub(crate) fn ensure_valid(&self) -> Result<(), Diagnostic> {
        self.diagnostics().iter().find(|problem| problem.is_error()).cloned().map_or(Ok(()), Err)
    }
}

impl fmt::Debug for KeyExplanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("KeyExplanation");
        fields.field("name", &self.name()).field("value", &self.value());
        fields.field("source", &self.source()).finish_non_exhaustive()
    }
}
