//! Finds a flag or a setting by the name that a user typed.

use super::{Catalog, Index};
use crate::declare::{Flag, Host, RemovedFlag, Rule, SettingInfo, Stage, Subject};
use crate::report::{Diagnostic, Problem, all_closest, closest, did_you_mean, renamed};
use crate::text::{is_same_name, quoted};

/// A flag or a setting that was found by name, and the kind of name that was used.
#[derive(Debug)]
pub struct Named<'a> {
    pub(crate) index: Index,
    /// The declaration.
    pub subject: Subject<'a>,
    /// Whether the name was a config key or a flag's id, and not an environment variable. The
    /// difference matters for an opt-out, because its config key and its variable have opposite
    /// meanings.
    pub is_key: bool,
    /// A deprecation warning, if the user typed a former name.
    pub deprecation: Option<Diagnostic>,
}

impl Named<'_> {
    /// The dotted key in a config file.
    ///
    /// # Errors
    /// If this is a setting that has no config key.
    pub fn key(&self, host: &Host) -> Result<String, Diagnostic> {
        match self.subject {
            Subject::Flag(flag) => Ok(format!("{}.{}", host.flags_table, flag.id())),
            Subject::Setting(info) => info.config_key().map(str::to_owned).ok_or_else(|| {
                let message = format!("{} has no key in {}", info.name(), host.config_file);
                Diagnostic::error(Problem::UnknownName, message)
                    .with_fix(format!("export the variable {} instead", info.name()))
            }),
        }
    }

    /// The current name of the flag or setting. If the user typed an environment variable, this is
    /// the current variable. Otherwise it is the config key or the flag's id.
    pub fn name(&self) -> String {
        match self.subject.variable() {
            Some(variable) if !self.is_key => variable.into_owned(),
            _ => self.subject.name().to_owned(),
        }
    }
}

impl Catalog {
    /// Finds a flag by its id. The search ignores case, and treats `-` and `_` as the same. A
    /// former id works too, and [`Flag::deprecation`] gives the warning for a former id.
    ///
    /// # Errors
    /// If no flag has that id. For a removed flag, the error includes the note that explains the
    /// removal. Otherwise the error suggests the most similar id.
    pub fn find_flag(&self, id: &str) -> Result<&'static Flag, Diagnostic> {
        if let Some(index) = self.index_of_id(id) {
            return Ok(self.flags[index]);
        }
        if let Some(removed) = self.removed_flag(id) {
            return Err(removed.error(self.host));
        }
        let fix = if self.find_setting(id).is_ok() {
            let [set, unset] = ["set", "unset"].map(|verb| self.host.command_line(verb));
            format!("it is a setting, so use `{set}` or `{unset}`")
        } else {
            did_you_mean(self.likely_flag_id(id).as_slice())
                .unwrap_or_else(|| self.advice_for_unknown_flag())
        };
        Err(unknown_name_error("flag", id, fix))
    }

    /// Finds a setting by its config key, or by its current or former environment variable.
    ///
    /// # Errors
    /// If no setting has that name. The error suggests the most similar name.
    pub fn find_setting(&self, name: &str) -> Result<&SettingInfo, Diagnostic> {
        let has_name = |info: &&SettingInfo| {
            variable_and_key(info)
                .chain(info.former_env().iter().copied())
                .any(|setting_name| is_same_name(setting_name, name))
        };
        self.settings().find(has_name).ok_or_else(|| {
            let fix = self
                .advice_for_name(name, self.settings().flat_map(variable_and_key))
                .unwrap_or_else(|| "check it against the list of settings".to_owned());
            unknown_name_error("setting", name, fix)
        })
    }

    /// Finds a flag or a setting by any of its names. The kinds of name are tried in this order: a
    /// setting's environment variable in its exact spelling, a config key, a former config key, a
    /// flag's id, and then any environment variable, ignoring case.
    #[doc(hidden)]
    pub fn find(&self, name: &str) -> Result<Named<'_>, Diagnostic> {
        self.lookup(name).ok_or_else(|| self.not_found_error(name))
    }

    /// Like [`find`](Self::find), but skips the slow search for a suggestion.
    pub(crate) fn lookup(&self, name: &str) -> Option<Named<'_>> {
        let id = self.strip_flags_table(name);
        let by_exact_variable =
            self.index_of_variable(name).map(|index| self.named(Index::Setting(index), false));
        let by_key = || {
            let index = self
                .settings()
                .position(|info| info.config_key().is_some_and(|key| is_same_name(key, name)))?;
            Some(self.named(Index::Setting(index), true))
        };
        let by_former_key = || {
            self.settings().enumerate().find_map(|(index, info)| {
                let former_name =
                    info.former_config().iter().find(|key| is_same_name(key, name))?;
                let deprecation = Some(renamed(former_name, info.config_key()?, true));
                Some(Named { deprecation, ..self.named(Index::Setting(index), true) })
            })
        };
        let by_id = || {
            let index = self.index_of_id(id)?;
            Some(Named {
                deprecation: self.flags[index].deprecation(id),
                ..self.named(Index::Flag(index), true)
            })
        };
        by_exact_variable
            .or_else(by_key)
            .or_else(by_former_key)
            .or_else(by_id)
            .or_else(|| self.find_variable(name))
    }

    fn not_found_error(&self, name: &str) -> Diagnostic {
        let id = self.strip_flags_table(name);
        if let Some(removed) = self.removed_flag(id) {
            return removed.error(self.host);
        }
        let fix = self
            .advice_for_name(id, self.all_names())
            .unwrap_or_else(|| format!("`{}` lists them", self.host.command_line("settings")));
        unknown_name_error("flag or setting", name, fix)
    }

    /// The warnings about the plugin that declares the flag `name`.
    ///
    /// If no flag has that name, the result also includes the warnings about unreadable manifests.
    /// Any unreadable manifest might declare the flag.
    #[doc(hidden)]
    pub fn warnings_about_plugin(&self, name: &str) -> impl Iterator<Item = &Diagnostic> {
        let id = self.strip_flags_table(name);
        let is_unknown = self.index_of_id(id).is_none();
        let relevant_warnings =
            self.plugin_warnings.iter().filter(move |plugin| match &plugin.ids {
                Some(ids) => ids.iter().any(|plugin_flag_id| is_same_name(plugin_flag_id, id)),
                None => is_unknown,
            });
        relevant_warnings.map(|plugin| &plugin.warning)
    }

    /// Finds a flag or a setting by its current or former environment variable.
    pub(crate) fn find_variable(&self, name: &str) -> Option<Named<'_>> {
        let settings = (0..self.settings.len()).map(Index::Setting);
        let flags = (0..self.flags.len()).map(Index::Flag);
        for index in settings.chain(flags) {
            let subject = self.subject(index);
            let Some(current_variable) = subject.variable() else { continue };
            let former_name = subject
                .former_variables()
                .iter()
                .find(|former_name| is_same_name(former_name, name));
            if former_name.is_some() || is_same_name(&current_variable, name) {
                let deprecation =
                    former_name.map(|former_name| renamed(former_name, &current_variable, true));
                return Some(Named { deprecation, ..self.named(index, false) });
            }
        }
        None
    }

    /// Whether `name` is a known environment variable. It may belong to a flag, a setting, a
    /// removed flag or the host itself. Former names count too.
    pub(crate) fn has_variable(&self, name: &str) -> bool {
        let removed = self.removed_flags.iter().filter_map(|removed| removed.env);
        self.find_variable(name).is_some()
            || removed
                .chain(self.host.own_variables.iter().copied())
                .any(|variable| is_same_name(variable, name))
    }

    pub(crate) fn named(&self, index: Index, is_key: bool) -> Named<'_> {
        Named { index, subject: self.subject(index), is_key, deprecation: None }
    }

    /// Strips the name of the flags' table from the start of `name`, so `experimental.x` becomes
    /// `x`.
    fn strip_flags_table<'a>(&self, name: &'a str) -> &'a str {
        match name.split_once('.') {
            Some((table, id)) if is_same_name(table, self.host.flags_table) => id,
            _ => name,
        }
    }

    fn all_names(&self) -> impl Iterator<Item = &str> {
        let flags =
            self.flags.iter().flat_map(|flag| [flag.id()].into_iter().chain(flag.variable()));
        self.settings().flat_map(variable_and_key).chain(flags)
    }

    /// Advice for an unknown name. The host's own advice is preferred. Otherwise the advice
    /// suggests the most similar of `known_names`.
    fn advice_for_name<'a>(
        &self,
        typed_name: &str,
        known_names: impl Iterator<Item = &'a str>,
    ) -> Option<String> {
        let advice = self.host.advice_for(typed_name).map(str::to_owned);
        advice.or_else(|| did_you_mean(&all_closest(typed_name, known_names)))
    }

    /// Advice for an unknown config key in a policy. Returns `None` unless the key looks like a
    /// misspelt or misplaced known name.
    pub(crate) fn advice_for_policy_key(&self, name: &str) -> Option<String> {
        if let Some(fix) =
            name.rsplit_once('.').and_then(|(_, key)| self.advice_for_misplaced_key(key))
        {
            return Some(fix);
        }
        if let Some(advice) = self.host.advice_for(name) {
            return Some(format!("remove it; {advice}"));
        }
        let suggestion =
            self.find(closest(self.strip_flags_table(name), self.all_names())?).ok()?;
        // A policy cannot set the home folder, so suggesting that setting would not help.
        if matches!(suggestion.subject.rule(), Rule::Home) {
            return None;
        }
        let table = match suggestion.subject {
            Subject::Flag(_) | Subject::Setting(_) if !suggestion.is_key => {
                " under [env]".to_owned()
            }
            Subject::Flag(_) => format!(" under [{}]", self.host.flags_table),
            Subject::Setting(_) => String::new(),
        };
        Some(format!("remove it, or did you mean `{}`{table}?", suggestion.name()))
    }

    /// Advice for a `key` that was found inside a table, but belongs at the top level of the file.
    pub(crate) fn advice_for_misplaced_key(&self, key: &str) -> Option<String> {
        for declared_key in self.settings().filter_map(SettingInfo::config_key) {
            if !declared_key.get(..key.len()).is_some_and(|start| is_same_name(start, key)) {
                continue;
            }
            match declared_key.split_once('.') {
                None if is_same_name(declared_key, key) => {
                    return Some("move it above the first table".to_owned());
                }
                Some((table, _)) if is_same_name(table, key) => {
                    return Some(format!("move it under [{table}]"));
                }
                _ => {}
            }
        }
        None
    }

    pub(crate) fn removed_flag(&self, id: &str) -> Option<&'static RemovedFlag> {
        self.removed_flags.iter().copied().find(|removed| is_same_name(removed.id, id))
    }

    /// Guesses which flag the user meant by the unknown `typed_name`, and returns that flag's id.
    /// The user may have typed the flag's environment variable, or misspelt the id.
    pub(crate) fn likely_flag_id(&self, typed_name: &str) -> Option<&'static str> {
        let has_variable = |flag: &&&Flag| {
            flag.variable().is_some_and(|name| name.eq_ignore_ascii_case(typed_name))
        };
        let by_variable = self.flags.iter().find(has_variable).map(|flag| flag.id());
        by_variable.or_else(|| closest(typed_name, self.flags.iter().map(|flag| flag.id())))
    }

    /// Advice for an unknown id that is not similar to any flag's id. The advice lists the flags if
    /// there are only a few.
    pub(crate) fn advice_for_unknown_flag(&self) -> String {
        const MAX_LISTED: usize = 10;
        if !(1..=MAX_LISTED).contains(&self.flags.len()) {
            return "check it against the list of flags".to_owned();
        }
        let listed_flags = self.flags.iter().filter(|flag| flag.stage() != Stage::Internal);
        format!("the flags are {}", Vec::from_iter(listed_flags.map(|flag| flag.id())).join(", "))
    }
}

fn variable_and_key(info: &SettingInfo) -> impl Iterator<Item = &str> {
    info.variable().into_iter().chain(info.config_key())
}

fn unknown_name_error(noun: &str, name: &str, fix: String) -> Diagnostic {
    Diagnostic::error(Problem::UnknownName, format!("no {noun} is called {}", quoted(name)))
        .with_fix(fix)
}
