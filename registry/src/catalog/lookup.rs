//! Finding a declaration by the name that a user gives it.

use super::{Catalog, Index};
use crate::declare::{Flag, Host, RemovedFlag, Rule, SettingInfo, Stage, Subject};
use crate::report::{Diagnostic, Problem, all_closest, closest, did_you_mean, renamed};
use crate::text::{is_same, quoted};

/// A declaration, and the kind of name that it was found by.
#[derive(Debug)]
pub struct Named<'a> {
    pub(crate) index: Index,
    /// The declaration.
    pub subject: Subject<'a>,
    /// A config key has the file's sense, which for an opt-out is the opposite of the variable's.
    pub is_key: bool,
    /// Set for a former name.
    pub deprecation: Option<Diagnostic>,
}

impl Named<'_> {
    /// The dotted key in a config file.
    ///
    /// # Errors
    /// If it is a setting that has none.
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

    /// The current name of the same kind.
    pub fn name(&self) -> String {
        match self.subject.variable() {
            Some(variable) if !self.is_key => variable.into_owned(),
            _ => self.subject.name().to_owned(),
        }
    }
}

impl Catalog {
    /// The flag that a user means by `id`, whatever its case and `-`/`_`. A former id works too:
    /// see [`Flag::deprecation`].
    ///
    /// # Errors
    /// If there is none. It gives a removed flag's note, or else suggests the closest id.
    pub fn find_flag(&self, id: &str) -> Result<&'static Flag, Diagnostic> {
        match (self.index_of_id(id), self.removed_flag(id)) {
            (Some(index), _) => Ok(self.flags[index]),
            (_, Some(removed)) => Err(removed.error(self.host)),
            _ if self.find_setting(id).is_ok() => {
                let [set, unset] = ["set", "unset"].map(|verb| self.host.command_line(verb));
                Err(unknown("flag", id, format!("it is a setting, so use `{set}` or `{unset}`")))
            }
            _ => {
                let fix = did_you_mean(self.meant_flag(id).as_slice());
                Err(unknown("flag", id, fix.unwrap_or_else(|| self.list_of_flags())))
            }
        }
    }

    /// The setting that a user means by `name`: its variable, a former one, or its config key.
    ///
    /// # Errors
    /// If there is none. It suggests the closest name.
    pub fn find_setting(&self, name: &str) -> Result<&SettingInfo, Diagnostic> {
        let is_meant = |info: &&SettingInfo| {
            names(info).chain(info.former_env().iter().copied()).any(|other| is_same(other, name))
        };
        self.settings().find(is_meant).ok_or_else(|| {
            let fix = self
                .fix_for_name(name, self.settings().flat_map(names))
                .unwrap_or_else(|| "check it against the list of settings".to_owned());
            unknown("setting", name, fix)
        })
    }

    /// By a config key, a flag's id or a variable. Where two have one name, the exact variable
    /// comes first, and then that order.
    #[doc(hidden)]
    pub fn find(&self, name: &str) -> Result<Named<'_>, Diagnostic> {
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
            .ok_or_else(|| match (self.removed_flag(id), self.fix_for_name(id, self.all_names())) {
                (Some(removed), _) => removed.error(self.host),
                (_, Some(fix)) => unknown("flag or setting", name, fix),
                _ => unknown(
                    "flag or setting",
                    name,
                    format!("`{}` lists them", self.host.command_line("settings")),
                ),
            })
    }

    /// The warnings about the plugin that declares the flag `name`. If no flag has that name, they
    /// include the manifests that cannot be read, since any of those may have it.
    #[doc(hidden)]
    pub fn warnings_about_plugin(&self, name: &str) -> impl Iterator<Item = &Diagnostic> {
        let id = self.id_in(name);
        let is_unknown = self.index_of_id(id).is_none();
        let relevant = self.plugin_warnings.iter().filter(move |own| match &own.ids {
            Some(ids) => ids.iter().any(|other| is_same(other, id)),
            None => is_unknown,
        });
        relevant.map(|own| &own.warning)
    }

    /// A flag or a setting, by its variable or a former one.
    pub(crate) fn find_variable(&self, name: &str) -> Option<Named<'_>> {
        let settings = (0..self.settings.len()).map(Index::Setting);
        settings.chain((0..self.flags.len()).map(Index::Flag)).find_map(|index| {
            let subject = self.subject(index);
            let current = subject.variable()?;
            let former = subject.former_variables().iter().find(|former| is_same(former, name));
            let deprecation = former.map(|former| renamed(former, &current, true));
            (former.is_some() || is_same(&current, name))
                .then(|| Named { deprecation, ..self.named(index, false) })
        })
    }

    /// Whether a declaration or the host itself reads the variable `name`, or once did.
    pub(crate) fn has_variable(&self, name: &str) -> bool {
        let removed = self.removed_flags.iter().filter_map(|removed| removed.env);
        self.find_variable(name).is_some()
            || removed.chain(self.host.own_variables.iter().copied()).any(|own| is_same(own, name))
    }

    pub(crate) fn named(&self, index: Index, is_key: bool) -> Named<'_> {
        Named { index, subject: self.subject(index), is_key, deprecation: None }
    }

    /// `name` without the flags' table before it.
    fn id_in<'a>(&self, name: &'a str) -> &'a str {
        name.split_once('.')
            .filter(|(table, _)| is_same(table, self.host.flags_table))
            .map_or(name, |(_, id)| id)
    }

    fn all_names(&self) -> impl Iterator<Item = &str> {
        let flags =
            self.flags.iter().flat_map(|flag| [flag.id()].into_iter().chain(flag.variable()));
        self.settings().flat_map(names).chain(flags)
    }

    fn fix_for_name<'a>(
        &self,
        typed: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Option<String> {
        let advice = self.host.advice_for(typed).map(str::to_owned);
        advice.or_else(|| did_you_mean(&all_closest(typed, known)))
    }

    /// The fix for a key of a policy that locks nothing, if another is likely to be meant.
    pub(crate) fn suggestion_for_lock(&self, name: &str) -> Option<String> {
        if let Some(fix) = name.rsplit_once('.').and_then(|(_, key)| self.fix_for_misplaced(key)) {
            return Some(fix);
        }
        if let Some(advice) = self.host.advice_for(name) {
            return Some(format!("remove it; {advice}"));
        }
        let meant = self.find(closest(self.id_in(name), self.all_names())?).ok()?;
        let table = match meant.subject {
            _ if matches!(meant.subject.rule(), Rule::Home) => return None,
            _ if !meant.is_key => " under [env]".to_owned(),
            Subject::Flag(_) => format!(" under [{}]", self.host.flags_table),
            Subject::Setting(_) => String::new(),
        };
        Some(format!("remove it, or did you mean `{}`{table}?", meant.name()))
    }

    /// The fix for `key` inside some table, if settings are read from that key at the top level.
    pub(crate) fn fix_for_misplaced(&self, key: &str) -> Option<String> {
        self.settings().filter_map(SettingInfo::config_key).find_map(|declared| {
            match declared.split_once('.') {
                None => is_same(declared, key).then(|| "move it above the first table".to_owned()),
                Some((table, _)) => is_same(table, key).then(|| format!("move it under [{table}]")),
            }
        })
    }

    pub(crate) fn removed_flag(&self, id: &str) -> Option<&'static RemovedFlag> {
        self.removed_flags.iter().copied().find(|gone| is_same(gone.id, id))
    }

    /// The id that a user most likely meant by one that no flag has.
    pub(crate) fn meant_flag(&self, typed: &str) -> Option<&'static str> {
        let has_variable =
            |flag: &&&Flag| flag.variable().is_some_and(|name| name.eq_ignore_ascii_case(typed));
        let by_variable = self.flags.iter().find(has_variable).map(|flag| flag.id());
        by_variable.or_else(|| closest(typed, self.flags.iter().map(|flag| flag.id())))
    }

    /// The fix for an id that is like no flag's.
    pub(crate) fn list_of_flags(&self) -> String {
        const MAX_LISTED: usize = 10;
        if !(1..=MAX_LISTED).contains(&self.flags.len()) {
            return "check it against the list of flags".to_owned();
        }
        let listed = self.flags.iter().filter(|flag| flag.stage() != Stage::Internal);
        format!("the flags are {}", Vec::from_iter(listed.map(|flag| flag.id())).join(", "))
    }
}

fn names(info: &SettingInfo) -> impl Iterator<Item = &str> {
    info.variable().into_iter().chain(info.config_key())
}

fn unknown(noun: &str, name: &str, fix: String) -> Diagnostic {
    Diagnostic::error(Problem::UnknownName, format!("no {noun} is called {}", quoted(name)))
        .with_fix(fix)
}
