//! What each source says about one flag or setting. A source that is not in use adds no row.

use std::borrow::Cow;
use std::sync::Arc;

use super::resolver::Resolver;
use super::{KeyExplanation, Reason, Row, Status, winner};
use crate::declare::{Declaration, Flag, Target, Type};
use crate::environment::Reading;
use crate::load::{Assignments, Entry, Layer, variable_origin};
use crate::model::{
    Diagnostic, Location, Origin, Problem, Source, Value, leftover_quotes, renamed,
    unexpanded_variable,
};
use crate::redact::Secret;

/// Collects the rows of one flag or setting.
pub(super) struct Query<'a> {
    pub resolver: &'a Resolver<'a>,
    pub target: Target<'a>,
    /// The rows from the previous load. They supply the last valid value of a `fatal` setting.
    pub previous_rows: &'a [Row],
    pub checks_required_flags: bool,
    pub rows: Vec<Row>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Query<'a> {
    /// Adds the rows of every source, strongest first.
    pub fn ask_all(&mut self) {
        let inputs = self.resolver.inputs;
        let mut layers = self.resolver.layers.in_force();
        for source in Source::all() {
            let count = layers.iter().take_while(|layer| layer.source() == source).count();
            self.ask_layers(&layers[..count]);
            layers = &layers[count..];
            match source {
                Source::Engine => self.ask_engine(),
                Source::Prerequisite => self.ask_prerequisites(),
                Source::Dependency if self.checks_required_flags => self.ask_required_flags(),
                Source::Session => self.ask_overrides(source, &inputs.session),
                Source::CommandLine => self.ask_overrides(source, &inputs.options.command_line),
                Source::Env => {
                    self.ask_variables();
                    self.ask_flag_list();
                }
                Source::Implied => self.ask_impliers(),
                Source::KillSwitch | Source::Rollout => self.ask_publisher(source),
                Source::MasterEnv => self.ask_master_switch(),
                Source::Derived | Source::Default => self.ask_fallback(source),
                _ => {}
            }
        }
        let default = match self.declaration().value_type {
            Type::Home => inputs.home_value(),
            _ => self.declaration().default_value(),
        };
        self.rows.push(Row::new(Source::Default, Reason::Given).answering(default));
    }

    fn declaration(&self) -> &'a Declaration {
        self.target.declaration()
    }

    /// While a condition is not met, a flag is off and a setting has its default.
    fn add_condition(&mut self, source: Source, reason: Reason, is_met: bool) {
        let row = Row::new(source, reason);
        self.rows.push(match self.declaration().flag() {
            _ if is_met => row,
            Some(_) => row.answering(Some(Value::Bool(false))),
            None => row.answering(self.declaration().default_value()),
        });
    }

    fn ask_engine(&mut self) {
        let (running, scope) = (&self.resolver.engine, self.declaration().engines());
        let is_met = scope.contains(&running.engine);
        self.add_condition(Source::Engine, Reason::Engine(running.clone(), scope), is_met);
    }

    fn ask_prerequisites(&mut self) {
        let (declaration, resolver) = (self.declaration(), self.resolver);
        if let Some(needed) = declaration.flag().and_then(Flag::prerequisite) {
            let is_met = !resolver.inputs.unmet.contains(&needed);
            self.add_condition(Source::Prerequisite, Reason::Prerequisite(needed), is_met);
        }
        if let Some(flag) = declaration.needs_flag() {
            self.add_condition(Source::Prerequisite, Reason::NeedsFlag(flag), resolver.is_on(flag));
        }
        if let Some(setting) = declaration.needs_setting() {
            let is_met = winner(resolver.rows_of(setting)).and_then(Row::value).is_some();
            self.add_condition(Source::Prerequisite, Reason::NeedsSetting(setting), is_met);
        }
    }

    /// A flag is off while a flag that it requires is off.
    fn ask_required_flags(&mut self) {
        for &required in self.declaration().flag().map_or(&[][..], Flag::requires) {
            let (reason, is_met) = match self.resolver.of_flag(required) {
                Some(off) if !self.resolver.is_on(required) => {
                    if self.would_imply(required, off) {
                        (Reason::Implies(required), true)
                    } else {
                        (Reason::Requires(required, off.steps_to_enable()), false)
                    }
                }
                _ => (Reason::Requires(required, Vec::new()), true),
            };
            self.add_condition(Source::Dependency, reason, is_met);
        }
    }

    /// Whether this flag is not turned on, and would bring `required` along if it were. The required
    /// flag then does not stand in its way.
    fn would_imply(&self, required: &Flag, explanation: &KeyExplanation) -> bool {
        self.declaration().flag().is_some_and(|flag| flag.implies().contains(&required))
            && explanation.winner().is_some_and(|row| Source::Implied.beats(row.source))
            && !self.resolver.wish(self.target.index).is_some_and(|row| row.is_on())
    }

    fn ask_impliers(&mut self) {
        if self.target.catalog.impliers(self.target.index).next().is_none() {
            return;
        }
        let implier = self.resolver.implier_of(self.target.index);
        let row = Row::new(Source::Implied, Reason::ImpliedBy(implier));
        self.rows.push(if implier.is_some() {
            row.answering(Some(Value::Bool(true)))
        } else {
            row
        });
    }

    /// The list of flags speaks for each flag, and its `all` for the master switch.
    fn ask_flag_list(&mut self) {
        let (declaration, host) = (self.declaration(), self.target.catalog.host());
        if declaration.flag().is_some() {
            self.rows.extend(self.row_of_list(Some(self.target.index)));
        } else if host.master_switch.is_some() && declaration.variable() == host.master_switch {
            self.rows.extend(self.row_of_list(None));
        }
    }

    /// The row of the list for the flag at `index`, or for `all` if that is `None`.
    fn row_of_list(&self, index: Option<usize>) -> Option<Row> {
        let inputs = self.resolver.inputs;
        let variable = inputs.host().flag_list?;
        let Some(entry) = inputs.options.flag_list.entry(index) else {
            return Some(Row::new(Source::Env, Reason::Listed).at(Location::variable(variable)));
        };
        let row = Row::of(&entry.origin(variable, inputs)).because(Reason::Listed);
        Some(match entry.is_on {
            Some(is_on) => row.answering(Some(Value::Bool(is_on))),
            None => row.with_status(Status::Invalid),
        })
    }

    fn ask_layers(&mut self, layers: &[Layer]) {
        let declaration = self.declaration();
        // A policy may have very many files. It gets a row for each that has an entry, or else one.
        for group in layers.chunk_by(Layer::is_in_same_policy_as) {
            let weakest = &group[group.len() - 1];
            let can_be_named = declaration.config_key().is_some() || weakest.source().is_lock();
            if !can_be_named || !weakest.kind.may_set.allows(declaration) {
                continue;
            }
            let row_count = self.rows.len();
            for layer in group {
                if let Some(entry) = layer.entry(self.target.index) {
                    self.add_entry(&layer.origin, entry);
                }
            }
            if self.rows.len() == row_count {
                self.rows.push(Row::of_silent(weakest));
            }
        }
    }

    fn add_entry(&mut self, origin: &Arc<Origin>, entry: &Entry) {
        let row = Row::of(origin).at(entry.location.clone());
        let row = match &entry.value {
            Ok(Some(value)) => row.answering(Some(value.clone())),
            // A policy's blank value locks a setting at its default.
            Ok(None) if origin.source.is_lock() => {
                row.answering(self.declaration().default_value())
            }
            Ok(None) => row,
            // An invalid value has made the whole policy unusable, and was reported then.
            Err(_) if origin.source.is_lock() => row.with_status(Status::Invalid),
            Err(error) => self.invalid(row, error.clone()),
        };
        self.rows.push(row);
    }

    /// Reports an invalid value, and returns its row.
    ///
    /// Usually the value is ignored. But for an opt-out it counts as opting out, and a `fatal`
    /// setting keeps its last valid value.
    fn invalid(&mut self, row: Row, error: Diagnostic) -> Row {
        let declaration = self.declaration();
        // A value that a condition or a policy overrules is not used, and must not stop the start.
        let is_overruled = self
            .rows
            .iter()
            .any(|row| row.has_answer() && (row.source.is_condition() || row.source.is_lock()));
        let opted_out = declaration.opted_out();
        self.diagnostics.push(match opted_out {
            _ if declaration.is_fatal() && !is_overruled => error,
            Some(_) => error.with_effect("it counts as opting out"),
            None => error.into_ignored(),
        });
        if opted_out.is_some() {
            return row.answering(opted_out).because(Reason::OptedOutInDoubt);
        }
        match self.last_valid_value(&row) {
            Some(value) if declaration.is_fatal() => {
                row.answering(Some(value)).because(Reason::LastGoodValue)
            }
            _ => row.with_status(Status::Invalid),
        }
    }

    /// The value that the origin of `row` gave before the reload.
    fn last_valid_value(&self, row: &Row) -> Option<Value> {
        let origin = row.origin.as_deref()?;
        let is_same = |other: &Origin| {
            (other.source, &other.name, &other.location)
                == (origin.source, &origin.name, &origin.location)
        };
        let previous =
            self.previous_rows.iter().find(|row| row.origin.as_deref().is_some_and(is_same));
        previous?.value.clone()
    }

    fn ask_overrides(&mut self, source: Source, overrides: &Assignments) {
        if let Some(value) = overrides.get(self.target.index) {
            self.rows
                .push(Row::of(&Arc::new(Origin::given(source))).answering(Some(value.clone())));
        }
    }

    /// Reads the variable under its current name, and then under its other and former names in order,
    /// until one has a value. Each former name that is set gets a warning.
    fn ask_variables(&mut self) {
        let (declaration, inputs) = (self.declaration(), self.resolver.inputs);
        let Some(current) = declaration.owned_variable() else { return };
        let is_set = |name: &&str| inputs.options.environment.is_set(name);
        let former_names = Vec::from_iter(declaration.former_env().iter().copied().filter(is_set));
        let mut row = self.read_variable(current.clone());
        let other_names = Vec::from_iter(declaration.also_env().iter().copied().filter(is_set));
        for &name in &other_names {
            if row.value.is_none() {
                row = self.read_variable(name.into());
            }
        }
        for &name in &former_names {
            let is_used = row.value.is_none();
            let warning = renamed(name, &current, is_used).at(Location::variable(name));
            self.diagnostics.push(warning.about(declaration.key_or_variable()));
            if is_used {
                row = self.read_variable(name.into());
            }
        }
        if let Some(location) = row.location.clone().filter(|_| row.has_entry()) {
            let names = Vec::from_iter(declaration.variables().filter(is_set));
            row.origin = Some(variable_origin(location, &names, inputs));
        }
        self.rows.push(row);
    }

    fn read_variable(&mut self, name: Cow<'static, str>) -> Row {
        let (declaration, inputs) = (self.declaration(), self.resolver.inputs);
        let environment = &inputs.options.environment;
        let reading = match declaration.value_type {
            // Paths are read separately, because they need not be UTF-8 and may start with a tilde.
            Type::Home if environment.is_set(&name) => inputs.home_value().into(),
            Type::Path if environment.is_set(&name) && environment.text(&name).is_none() => {
                environment.path(&name).map(Value::Path).into()
            }
            _ => environment.read(&name, |text| declaration.read_variable(text)),
        };
        let row = Row::new(Source::Env, Reason::Given).at(Location::variable(name.clone()));
        match reading {
            Reading::Valid(value) => row.answering(Some(value)),
            Reading::Unset => row,
            Reading::Neutral => row.with_status(Status::Neutral),
            // Start-up has already reported an invalid home folder.
            Reading::Invalid if matches!(declaration.value_type, Type::Home) => {
                row.with_status(Status::Invalid)
            }
            Reading::Invalid => {
                let mut fix = format!("set it to {}", declaration.accepts());
                let text = environment.text(&name);
                if let Some(cause) = text
                    .and_then(|text| leftover_quotes(text).or_else(|| unexpanded_variable(text)))
                {
                    fix += &format!("; {}", cause.fix().unwrap_or_default());
                }
                // The message never shows the value, which may be a misplaced secret.
                let error = Diagnostic::error(Problem::InvalidValue, "its value is not valid")
                    .at(Location::variable(name))
                    .with_fix(fix);
                self.invalid(row, error.about(declaration.key_or_variable()))
            }
        }
    }

    /// The publisher's rules can turn a `remote` flag off, and can give it a default that differs
    /// between installations.
    fn ask_publisher(&mut self, source: Source) {
        let inputs = self.resolver.inputs;
        let (Some(flag), Some(status)) = (self.declaration().flag(), &inputs.rollout) else {
            return;
        };
        if !flag.is_remote() || status.target.is_none() {
            return;
        }
        let value = status.decision(flag).and_then(|decision| match source {
            Source::KillSwitch if decision.killed == Some(true) => Some(false),
            Source::KillSwitch => None,
            _ => decision.rollout,
        });
        let row = Row::new(source, Reason::Remote(status.clone(), flag, inputs.host()));
        self.rows.push(match value {
            Some(is_on) => row.answering(Some(Value::Bool(is_on))),
            None => row,
        });
    }

    /// The master switch turns on every experimental and beta flag. It is itself a setting, so a
    /// policy can set it too. A host that has only a list of flags has only the list's `all`.
    fn ask_master_switch(&mut self) {
        let host = self.resolver.inputs.host();
        let switch = host.master_switch.or(host.flag_list);
        let (Some(flag), Some(variable)) = (self.declaration().flag(), switch) else { return };
        let row = Row::new(Source::MasterEnv, Reason::Stage(flag.stage()))
            .at(Location::variable(variable));
        if !flag.stage().is_on_trial() {
            return self.rows.push(row);
        }
        let only_all = if host.master_switch.is_none() { self.row_of_list(None) } else { None };
        let rows = self.resolver.rows_of_switch(variable).iter().chain(&only_all);
        let choices = || rows.clone().filter(|row| row.source.is_choice());
        let switch =
            choices().find(|row| row.wins()).or_else(|| choices().find(|row| row.has_entry()));
        let mut row = row.because(Reason::MasterSwitch(switch.cloned().map(Box::new)));
        if let Some(switch) = switch {
            row.location = switch.location.clone().or(row.location);
            row = match switch.value {
                Some(Value::Bool(true)) => row.answering(Some(Value::Bool(true))),
                Some(_) => row.with_status(Status::Neutral),
                None => row.with_status(Status::Invalid),
            };
        }
        self.rows.push(row);
    }

    /// A setting can take the value of another. A value that somebody chose arrives as `derived`. One
    /// from named defaults arrives as a default, so that it does not beat the setting's own.
    fn ask_fallback(&mut self, source: Source) {
        let Some(fallback) = self.declaration().fallback() else { return };
        let given = winner(self.resolver.rows_of(fallback)).filter(|row| match source {
            Source::Derived => row.source.is_choice(),
            _ => row.source == Source::Default && row.location.is_some(),
        });
        let mut row = Row::new(source, Reason::Fallback(fallback));
        if let Some(given) = given {
            row.origin = given.origin.clone();
            if let Some(value) = given.value().and_then(|value| self.converted(value, fallback)) {
                row = row.answering(Some(value));
            }
        }
        match given {
            _ if source == Source::Derived => self.rows.push(row),
            Some(given) => self.rows.push(Row { location: given.location.clone(), ..row }),
            None => {}
        }
    }

    /// The `value` of `fallback`, as a value of this setting.
    fn converted(&self, value: &Value, fallback: &Declaration) -> Option<Value> {
        let declaration = self.declaration();
        let converted = match (value, declaration.value_type) {
            // Converting through text would break an item with a comma, or a path that is not UTF-8.
            (Value::List(_), Type::List) | (Value::Path(_), Type::Path) => value.clone(),
            _ => declaration.read_variable(&fallback.turned(value.clone()).exposed()).valid()?,
        };
        // A secret remains one, even if this setting is not declared as a secret.
        let is_secret = matches!(value, Value::Secret(_));
        Some(if is_secret { Value::Secret(Secret::new(converted.exposed())) } else { converted })
    }
}

impl Row {
    /// The row of a layer that says nothing about a key.
    pub(super) fn of_silent(layer: &Layer) -> Self {
        Self::of(&layer.origin).with_status(match layer.contents.is_trusted {
            Some(false) => Status::Untrusted,
            _ if layer.contents.file.error.is_some() => Status::Unreadable,
            _ => Status::Unset,
        })
    }
}
