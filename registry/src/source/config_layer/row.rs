//! The row that a config file adds to the explanation of a flag or a setting.

use super::entries::Invalid;
use super::{ConfigLayer, Writers};
use crate::declare::{Subject, Value};
use crate::environment::Reading;
use crate::report::Location;
use crate::source::{Advice, Layer, Query, Source};

impl ConfigLayer {
    /// Adds this file's row to `query`. Adds nothing if the subject is a setting without a config
    /// key, or if this kind of file may not set the subject.
    pub(crate) fn add_row(&self, query: &mut Query<'_>) {
        let (subject, contents) = (query.subject, &self.contents);
        let setting = subject.setting();
        if !self.kind.may_set.allows(subject)
            || setting.is_some_and(|info| info.config_key().is_none())
        {
            return;
        }
        let mut row = self.read(query);
        if contents.is_trusted == Some(false) {
            row = row.with_value_and_remark(None, "not trusted");
        } else if contents.file.error.is_some() {
            row.is_unreadable = true;
            if !row.has_entry {
                row = row.with_value_and_remark(None, "cannot be read");
            }
        }
        row.credential_rules = self.kind.credential_rules;
        if contents.shows_name {
            row = row.with_remark_prefix(&contents.name);
            row.is_logged = true;
        }
        let row = row.with_advice(|row| self.advice(row, query));
        query.add(row);
    }

    fn read(&self, query: &mut Query<'_>) -> Layer<Value> {
        let source = self.kind.source;
        let Some(entry) = self.entries.get(query.index) else {
            return Layer::read(source, Reading::Unset, self.contents.file.document.whole_file());
        };
        let place = entry.location.clone();
        match (&entry.value, query.subject) {
            (Ok(Some(value)), _) => Layer::read(source, Reading::Valid(value.clone()), place),
            (Ok(None), _) => Layer::read(source, Reading::Unset, place),
            (Err(_), Subject::Flag(_)) => Layer::read(source, Reading::Invalid, place),
            (Err(Invalid::Value), subject) => {
                let accepted = subject.rule().config_in_words();
                query.invalid(source, &format!("`{}`", subject.name()), &accepted, place)
            }
            (Err(Invalid::NotATable), _) => {
                let table = entry.route.as_ref().map(|route| self.written_name(route));
                let table = table.unwrap_or_default();
                let accepted = format!("a table, written as [{table}]");
                query.invalid(source, &format!("`{table}`"), &accepted, place)
            }
        }
    }

    /// The advice for removing a value from this file, as a prefix and a suffix. The caller puts
    /// the value's location between the two texts.
    pub(super) fn undo(&self) -> (String, String) {
        if self.kind.source.is_lock() || self.kind.writers == Writers::Administrator {
            let contact = self.contact.as_ref().map(|contact| format!(" ({contact})"));
            let words = format!("ask your administrator{} to change ", contact.unwrap_or_default());
            return (words, String::new());
        }
        let other_way_to_unset =
            self.contents.other_way_to_unset.as_ref().map(|advice| format!(" or {advice}"));
        ("change ".to_owned(), other_way_to_unset.unwrap_or_default())
    }

    pub(crate) fn advice(&self, row: &Layer<Value>, query: &Query<'_>) -> Advice {
        let place = row.location().map(Location::to_string).unwrap_or_default();
        let (prefix, suffix) = self.undo();
        let undo = [prefix, place, suffix].concat();
        let mut advice =
            Advice::choice(self.contents.name.clone(), query.subject, row.value(), undo);
        if let Subject::Flag(flag) = query.subject
            && Source::Config.beats(self.kind.source)
        {
            let is_on = row.value() == Some(&Value::Bool(true));
            let (state, verb) = if is_on { ("on", "disable") } else { ("off", "enable") };
            let command = query.inputs.host().command_line(verb);
            advice.cause = format!("{} turns it {state}", self.contents.name);
            advice.alternative = Some(format!("run `{command} {}`", flag.id()));
        }
        advice
    }
}
