//! What to tell a user about a name that the catalog does not have.

use super::Catalog;
use crate::declare::{Declaration, Flag, Stage, Type};
use crate::model::{Diagnostic, Problem, all_closest, closest, did_you_mean, is_typo};
use crate::redact::masked;
use crate::text::{is_same_name, quoted};

impl Catalog {
    pub(super) fn no_such_flag(&self, id: &str) -> Diagnostic {
        if let Some(removed) = self.removed_flag(id) {
            return removed.error(self.host);
        }
        let is_setting = |declaration: &Declaration| declaration.flag().is_none();
        let fix = match self.lookup(id) {
            Ok(Some(target)) if is_setting(target.declaration()) => {
                let [set, unset] = ["set", "unset"].map(|verb| self.host.command_line(verb));
                format!("it is a setting, so use `{set}` or `{unset}`")
            }
            _ => did_you_mean(self.likely_flag_id(id).as_slice())
                .unwrap_or_else(|| self.advice_for_unknown_flag()),
        };
        unknown_name_error("flag", id, fix)
    }

    pub(super) fn no_such_name(&self, name: &str) -> Diagnostic {
        if let Some(removed) = self.find_removed(name) {
            return removed.error(self.host);
        }
        let id = self.strip_flags_table(name);
        let fix = (self.host.advice_for(id).map(str::to_owned))
            .or_else(|| self.advice_for_misspelt_table(name))
            .or_else(|| did_you_mean(&all_closest(id, self.all_names())))
            .unwrap_or_else(|| format!("`{}` lists them", self.host.command_line("settings")));
        unknown_name_error("flag or setting", name, fix)
    }

    /// A suggestion if the first name of the key `name` is nearly that of a table.
    fn advice_for_misspelt_table(&self, name: &str) -> Option<String> {
        let first = name.split('.').next()?;
        let mut names = self.tables().flat_map(|table| match table.key_segments().next() {
            Some(declared) => vec![declared],
            None => table.shape().names(),
        });
        let meant = names.find(|&declared| {
            is_typo(first, declared) || (is_same_name(first, declared) && first != declared)
        })?;
        Some(format!("did you mean `{meant}{}`?", masked(&name[first.len()..])))
    }

    fn all_names(&self) -> impl Iterator<Item = &str> {
        let flags =
            self.flags.iter().flat_map(|flag| [flag.id()].into_iter().chain(flag.variable()));
        self.settings()
            .flat_map(|info| info.variable().into_iter().chain(info.config_key()))
            .chain(flags)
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
        let meant =
            self.find_flag_or_setting(closest(self.strip_flags_table(name), self.all_names())?)?;
        let table = match meant.declaration() {
            // A policy cannot set the home folder, so suggesting that setting would not help.
            declaration if matches!(declaration.value_type, Type::Home) => return None,
            _ if meant.is_variable => " under [env]".to_owned(),
            declaration if declaration.flag().is_some() => {
                format!(" under [{}]", self.host.flags_table)
            }
            _ => String::new(),
        };
        Some(format!("remove it, or did you mean `{}`{table}?", meant.name()))
    }

    /// Advice for a `name` that was found inside a table, but belongs at the top level of the file.
    pub(crate) fn advice_for_misplaced_key(&self, name: &str) -> Option<String> {
        let key = self.keys.child(name).filter(|key| !key.settings_below().is_empty())?;
        Some(match key.setting {
            Some(_) => "move it above the first table".to_owned(),
            None => format!("move it under [{}]", key.name),
        })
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

fn unknown_name_error(noun: &str, name: &str, fix: String) -> Diagnostic {
    Diagnostic::error(Problem::UnknownName, format!("no {noun} is called {}", quoted(name)))
        .with_fix(fix)
}
