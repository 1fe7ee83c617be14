//! Finds a flag or a setting by the name that a user typed.

use super::{Catalog, Index};
use crate::declare::{Flag, Host, RemovedFlag, Rule, SettingInfo, Stage, Subject};
use crate::report::{Diagnostic, Problem, all_closest, closest, did_you_mean, renamed};
use crate::text::{is_same, quoted};

/// A flag or a setting that was found by name, and the kind of name that was used.
#[derive(Debug)]
pub struct Named<'a> {
    pub(crate) index: Index,
    /// The declaration.
    pub subject: Subject<'a>,
    /// Whether the name was a config key or a flag's id, and not a variable. This matters for an
    /// opt-out, whose key means the opposite of its variable.
    pub is_key: bool,
    /// A warning, if the name is a former one.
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
                let message = format!("{} has no key in {}", info.env(), host.config_file);
                Diagnostic::error(Problem::UnknownName, message)
                    .with_fix(format!("export the variable {} instead", info.env()))
            }),
        }
    }

    /// The current variable if the name was a variable, and otherwise the current key or id.
    pub fn name(&self) -> String {
        match self.subject.variable() {
            Some(variable) if !self.is_key => variable.into_owned(),
            _ => self.subject.name().to_owned(),
        }
    }
}

impl Catalog {
    /// Finds a flag by its id. This ignores case, and treats `-` and `_` as the same. A former id
    /// works too, and [`Flag::deprecation`] gives the warning for it.
    ///
    /// # Errors
    /// If no flag has that id. For a removed flag, the error includes its note. Otherwise it
    /// suggests the most similar id.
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

    /// Finds a setting by its variable, a former variable or its config key.
    ///
    /// # Errors
    /// If no setting has that name. The error suggests the most similar name.
    pub fn find_setting(&self, name: &str) -> Result<&SettingInfo, Diagnostic> {
        let has_name = |info: &&SettingInfo| {
            variable_and_key(info)
                .chain(info.former_env().iter().copied())
                .any(|other| is_same(other, name))
        };
        self.settings().find(has_name).ok_or_else(|| {
            let fix = self
                .advice_for_name(name, self.settings().flat_map(variable_and_key))
                .unwrap_or_else(|| "check it against the list of settings".to_owned());
            unknown_name_error("setting", name, fix)
        })
    }

    /// Finds a flag or a setting by any of its names. The kinds of name are tried in this order: a
    /// setting's variable in its exact spelling, a config key, a former config key, a flag's id,
    /// and any variable in any spelling.
    #[doc(hidden)]
    pub fn find(&self, name: &str) -> Result<Named<'_>, Diagnostic> {
        self.lookup(name).ok_or_else(|| self.not_found_error(name))
    }

    /// Like [`find`](Self::find), but skips the slow search for a suggestion.
    pub(crate) fn lookup(&self, name: &str) -> Option<Named<'_>> {
        let id = self.id_in(name);
        let by_exact_variable =
            self.index_of_variable(name).map(|index| self.named(Index::Setting(index), false));
        let by_key = || {
            let index = self
                .settings()
                .position(|info| info.config_key().is_some_and(|key| is_same(key, name)))?;
            Some(self.named(Index::Setting(index), true))
        };
        let by_former_key = || {
            self.settings().enumerate().find_map(|(index, info)| {
                let former = info.former_config().iter().find(|key| is_same(key, name))?;
                let deprecation = Some(renamed(former, info.config_key()?, true));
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
        let id = self.id_in(name);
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
    /// If no flag has that name, this also returns the warnings about manifests that cannot be
    /// read, because any of them might declare it.
    #[doc(hidden)]
    pub fn warnings_about_plugin(&self, name: &str) -> impl Iterator<Item = &Diagnostic> {
        let id = self.id_in(name);
        let is_unknown = self.index_of_id(id).is_none();
        let relevant = self.plugin_warnings.iter().filter(move |plugin| match &plugin.ids {
            Some(ids) => ids.iter().any(|other| is_same(other, id)),
            None => is_unknown,
        });
        relevant.map(|plugin| &plugin.warning)
    }

    /// Finds a flag or a setting by its current or former variable.
    pub(crate) fn find_variable(&self, name: &str) -> Option<Named<'_>> {
        let settings = (0..self.settings.len()).map(Index::Setting);
        let flags = (0..self.flags.len()).map(Index::Flag);
        for index in settings.chain(flags) {
            let subject = self.subject(index);
            let Some(current) = subject.variable() else { continue };
            let former = subject.former_variables().iter().find(|former| is_same(former, name));
            if former.is_some() || is_same(&current, name) {
                let deprecation = former.map(|former| renamed(former, &current, true));
                return Some(Named { deprecation, ..self.named(index, false) });
            }
        }
        None
    }

    /// Whether `name` is a known variable: a current or former one of a declaration, one of a
    /// removed flag, or one that the host reads itself.
    pub(crate) fn has_variable(&self, name: &str) -> bool {
        let removed = self.removed_flags.iter().filter_map(|removed| removed.env);
        self.find_variable(name).is_some()
            || removed
                .chain(self.host.own_variables.iter().copied())
                .any(|known| is_same(known, name))
    }

    pub(crate) fn named(&self, index: Index, is_key: bool) -> Named<'_> {
        Named { index, subject: self.subject(index), is_key, deprecation: None }
    }

    /// Strips the name of the flags' table from the start of `name`, so `experimental.x` becomes
    /// `x`.
    fn id_in<'a>(&self, name: &'a str) -> &'a str {
        match name.split_once('.') {
            Some((table, id)) if is_same(table, self.host.flags_table) => id,
            _ => name,
        }
    }

    fn all_names(&self) -> impl Iterator<Item = &str> {
        let flags =
            self.flags.iter().flat_map(|flag| [flag.id()].into_iter().chain(flag.variable()));
        self.settings().flat_map(variable_and_key).chain(flags)
    }

    /// Advice for the unknown name `typed`: the host's own, or else the most similar `known` names.
    fn advice_for_name<'a>(
        &self,
        typed: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Option<String> {
        let advice = self.host.advice_for(typed).map(str::to_owned);
        advice.or_else(|| did_you_mean(&all_closest(typed, known)))
    }

    /// Advice for a key in a policy that matches no declaration, if it looks like a mistake for a
    /// known name.
    pub(crate) fn advice_for_policy_key(&self, name: &str) -> Option<String> {
        if let Some(fix) =
            name.rsplit_once('.').and_then(|(_, key)| self.advice_for_misplaced_key(key))
        {
            return Some(fix);
        }
        if let Some(advice) = self.host.advice_for(name) {
            return Some(format!("remove it; {advice}"));
        }
        let meant = self.find(closest(self.id_in(name), self.all_names())?).ok()?;
        // A policy cannot set the home, so suggesting it would not help.
        if matches!(meant.subject.rule(), Rule::Home) {
            return None;
        }
        let table = match meant.subject {
            Subject::Flag(_) | Subject::Setting(_) if !meant.is_key => " under [env]".to_owned(),
            Subject::Flag(_) => format!(" under [{}]", self.host.flags_table),
            Subject::Setting(_) => String::new(),
        };
        Some(format!("remove it, or did you mean `{}`{table}?", meant.name()))
    }

    /// Advice for a `key` that was found inside a table, but belongs at the top level of the file.
    pub(crate) fn advice_for_misplaced_key(&self, key: &str) -> Option<String> {
        for declared in self.settings().filter_map(SettingInfo::config_key) {
            if !declared.get(..key.len()).is_some_and(|start| is_same(start, key)) {
                continue;
            }
            match declared.split_once('.') {
                None if is_same(declared, key) => {
                    return Some("move it above the first table".to_owned());
                }
                Some((table, _)) if is_same(table, key) => {
                    return Some(format!("move it under [{table}]"));
                }
                _ => {}
            }
        }
        None
    }

    pub(crate) fn removed_flag(&self, id: &str) -> Option<&'static RemovedFlag> {
        self.removed_flags.iter().copied().find(|removed| is_same(removed.id, id))
    }

    /// The id that the user most likely meant by the unknown id `typed`. The user may have typed
    /// the flag's variable, or misspelt its id.
    pub(crate) fn likely_flag_id(&self, typed: &str) -> Option<&'static str> {
        let has_variable =
            |flag: &&&Flag| flag.variable().is_some_and(|name| name.eq_ignore_ascii_case(typed));
        let by_variable = self.flags.iter().find(has_variable).map(|flag| flag.id());
        by_variable.or_else(|| closest(typed, self.flags.iter().map(|flag| flag.id())))
    }

    /// Advice for an unknown id that is not similar to any flag's id. It lists the flags if there
    /// are only a few.
    pub(crate) fn advice_for_unknown_flag(&self) -> String {
        const MAX_LISTED: usize = 10;
        if !(1..=MAX_LISTED).contains(&self.flags.len()) {
            return "check it against the list of flags".to_owned();
        }
        let listed = self.flags.iter().filter(|flag| flag.stage() != Stage::Internal);
        format!("the flags are {}", Vec::from_iter(listed.map(|flag| flag.id())).join(", "))
    }
}

fn variable_and_key(info: &SettingInfo) -> impl Iterator<Item = &str> {
    info.variable().into_iter().chain(info.config_key())
}

fn unknown_name_error(noun: &str, name: &str, fix: String) -> Diagnostic {
    Diagnostic::error(Problem::UnknownName, format!("no {noun} is called {}", quoted(name)))
        .with_fix(fix)
}
