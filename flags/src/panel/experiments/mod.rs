//! The state of the experiments panel, and how each key press changes the state.
//!
//! A draft is a toggle that the user has made but not yet saved. A flag's index is its position in
//! `Snapshot::explain_all`.
//!
//! A filter can have several words, so a space is ambiguous. It toggles at first, and the panel
//! takes that toggle back when the next word of a match is typed, or at a Backspace.

mod details;
mod file;
mod rows;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;

use jarvis_registry::{Destination, Diagnostic, Explanation, Registry, Saved, Snapshot, Toggle};
use ratatui::crossterm::event::{KeyCode, KeyEvent};

use self::file::File;
use super::cursor::Cursor;
use super::{Key, Outcome};
use crate::wording::{is_separator, searchable};

/// Lists a registry's flags, and saves the user's toggles in one write.
///
/// Draw `&mut panel` as a `ratatui` widget. Each drawing shows the registry's current values. So
/// while [`Registry::watch`] is running, changes by other processes appear too.
#[derive(Debug)]
pub struct ExperimentsPanel {
    registry: Registry,
    snapshot: Arc<Snapshot>,
    destination: Destination,
    filter: String,
    /// The indices of the flags that match the filter, sorted by title.
    matches: Vec<usize>,
    cursor: Cursor,
    /// The drafts, by the flag's index. Only these flags are saved, so that a save keeps the
    /// changes that other processes have made to other flags.
    drafts: BTreeMap<usize, Toggle>,
    /// The scroll position of the details while the details fill the panel. `None` while the list
    /// is shown.
    details: Option<Cursor>,
    /// Why the last key press did not work.
    notice: Option<Notice>,
    /// The drafts as they were before Space was pressed, if Space was the last key. Space toggles a
    /// flag, but the next key may show that the user was typing a filter. The toggle is then
    /// undone.
    drafts_before_space: Option<BTreeMap<usize, Toggle>>,
    is_showing_keys: bool,
}

#[derive(Debug)]
enum Notice {
    /// The user tried to change a flag that the config file cannot change, because another source
    /// overrides the file.
    Locked,
    NothingToReset,
    NotSaved(Diagnostic),
}

super::terminal::impl_panel!(ExperimentsPanel, Vec<Saved>);

impl ExperimentsPanel {
    /// Creates a panel with the first flag selected and no unsaved changes.
    pub fn new(registry: &Registry) -> Self {
        let mut panel = Self {
            registry: registry.clone(),
            snapshot: registry.snapshot(),
            destination: Destination::User,
            filter: String::new(),
            matches: Vec::new(),
            cursor: Cursor::default(),
            drafts: BTreeMap::new(),
            details: None,
            notice: None,
            drafts_before_space: None,
            is_showing_keys: false,
        };
        panel.edit_filter(String::clear);
        panel
    }

    /// How many flags have a change that is not saved yet.
    pub fn change_count(&self) -> usize {
        self.drafts.len()
    }

    /// The file that Enter saves to. The user chooses it with Ctrl-P.
    pub fn destination(&self) -> Destination {
        self.destination
    }

    fn file(&self) -> File<'_> {
        File { destination: self.destination, snapshot: &self.snapshot }
    }

    /// Handles one key. If a save fails, the panel stays open, shows the error and keeps the
    /// unsaved changes.
    pub fn handle_key(&mut self, event: KeyEvent) -> Outcome<Vec<Saved>> {
        let Some(key) = Key::pressed(event) else {
            return Outcome::Open;
        };
        self.refresh();
        let drafts_before_space = self.drafts_before_space.take();
        if self.is_showing_keys {
            // Any key closes the keyboard help. Ctrl-C also closes the panel.
            self.is_showing_keys = false;
            if key != Key::Control('c') {
                return Outcome::Open;
            }
        }
        if self.details.is_none() && key != Key::Other(KeyCode::Tab) {
            self.notice = None;
        }
        match (key, &mut self.details) {
            (Key::Control('c'), _) => return Outcome::Cancelled,
            (Key::Other(KeyCode::Enter), _) => return self.save(),
            (Key::Text(' '), _) => {
                self.drafts_before_space =
                    drafts_before_space.or_else(|| Some(self.drafts.clone()));
                self.update_draft(|file, explanation, draft| file.toggled(explanation, draft));
            }
            (Key::Text('?'), _) => self.is_showing_keys = true,
            (Key::Control('r') | Key::Other(KeyCode::Delete), _) => {
                self.update_draft(|file, explanation, _| {
                    if file.has_entry(explanation) { Some(Toggle::Reset) } else { None }
                });
            }
            (Key::Control('d'), _) => self.reset_all(),
            (Key::Control('p'), _) => self.destination = self.file().next(),
            (Key::Other(KeyCode::Tab | KeyCode::Esc), Some(_)) => self.details = None,
            // The number of lines is not known here. Drawing limits the scroll position later.
            (Key::Other(code), Some(scroll)) => scroll.move_by_key(code, usize::from(u16::MAX)),
            (_, Some(_)) => {}
            (Key::Other(KeyCode::Tab), None) => {
                if self.selected().is_some() {
                    self.details = Some(Cursor::default());
                }
            }
            (Key::Other(KeyCode::Esc), None) if self.filter.is_empty() => {
                return Outcome::Cancelled;
            }
            (Key::Other(KeyCode::Esc) | Key::Control('u'), None) => self.edit_filter(String::clear),
            (Key::Other(KeyCode::Backspace), None) => match drafts_before_space {
                // The user meant the Space as part of the filter, so Backspace undoes its toggle.
                Some(drafts) if !self.filter.is_empty() => self.drafts = drafts,
                _ => self.edit_filter(|filter| _ = filter.pop()),
            },
            (Key::Other(code), None) => self.cursor.move_by_key(code, self.matches.len()),
            (Key::Text(c), None) => {
                if let Some(drafts) = drafts_before_space
                    && self.starts_next_word(c)
                {
                    // The Space was between two words of the filter, so undo its toggle.
                    self.drafts = drafts;
                    self.append_to_filter(" ");
                }
                self.append_to_filter(c.encode_utf8(&mut [0; 4]));
            }
            (Key::Control(_), None) => {}
        }
        Outcome::Open
    }

    /// Adds pasted text to the filter.
    pub fn handle_paste(&mut self, text: &str) {
        self.append_to_filter(text);
    }

    fn append_to_filter(&mut self, text: &str) {
        const MAX_FILTER_LEN: usize = 100;
        let room = MAX_FILTER_LEN.saturating_sub(self.filter.chars().count());
        self.details = None;
        self.drafts_before_space = None;
        self.is_showing_keys = false;
        self.edit_filter(|filter| {
            filter.extend(text.chars().filter(|c| !c.is_control()).take(room))
        });
    }

    /// Whether the filter, a space and `letter` would match one of the listed flags. For example,
    /// the filter `search` and the letter `w` fit "Search worker".
    fn starts_next_word(&self, letter: char) -> bool {
        let (filter_text, letter) =
            (searchable(&self.filter), searchable(letter.encode_utf8(&mut [0; 4])));
        let has_next_word = |text: &str| {
            text.match_indices(is_separator).any(|(at, _)| {
                searchable(&text[..at]).ends_with(&filter_text)
                    && searchable(&text[at..]).starts_with(&letter)
            })
        };
        let mut flags = self.matches.iter().map(|&index| self.snapshot.explain_all()[index].flag());
        !filter_text.is_empty()
            && !letter.is_empty()
            && flags.any(|flag| {
                has_next_word(flag.title())
                    || has_next_word(flag.id())
                    || has_next_word(&flag.description())
            })
    }

    /// Takes the registry's latest snapshot, and drops each draft that another process has saved.
    fn refresh(&mut self) {
        let previous_snapshot = std::mem::replace(&mut self.snapshot, self.registry.snapshot());
        if Arc::ptr_eq(&previous_snapshot, &self.snapshot) {
            return;
        }
        self.update_matches_and_keep_selection();
        let file = File { destination: self.destination, snapshot: &self.snapshot };
        let explanations = self.snapshot.explain_all();
        self.drafts.retain(|&index, toggle| file.is_changed_by(&explanations[index], *toggle));
    }

    /// The index of the selected flag, or `None` if no flag matches the filter.
    fn selected(&self) -> Option<usize> {
        self.matches.get(self.cursor.row).copied()
    }

    fn edit_filter(&mut self, edit: impl FnOnce(&mut String)) {
        edit(&mut self.filter);
        if self.filter.is_empty() {
            // When the filter is cleared, the selected flag stays selected.
            self.update_matches_and_keep_selection();
        } else {
            self.matches = self.find_matches();
            self.cursor.row = 0;
        }
    }

    fn update_matches_and_keep_selection(&mut self) {
        let selected = self.selected();
        self.matches = self.find_matches();
        let row = self.matches.iter().position(|&index| Some(index) == selected);
        self.cursor.row = row.unwrap_or(0);
    }

    /// Returns the indices of the flags that match the filter, sorted by title. Descriptions and
    /// environment variable names are searched only if no id or title matches.
    fn find_matches(&self) -> Vec<usize> {
        let search_text = searchable(&self.filter);
        let contains_filter = |text: &str| searchable(text).contains(&search_text);
        let mut name_matches = Vec::new();
        let mut other_text_matches = Vec::new();
        for (index, explanation) in self.snapshot.explain_all().iter().enumerate() {
            let flag = explanation.flag();
            let is_offered = flag.stage().is_on_trial()
                || (explanation.is_set() && explanation.is_listed())
                || self.drafts.contains_key(&index);
            if !is_offered {
                continue;
            }
            if contains_filter(flag.id()) || contains_filter(flag.title()) {
                name_matches.push((flag.title().to_lowercase(), index));
            } else if contains_filter(&flag.description())
                || flag.variable().is_some_and(|name| name.eq_ignore_ascii_case(&self.filter))
            {
                other_text_matches.push((flag.title().to_lowercase(), index));
            }
        }
        let mut matches = if name_matches.is_empty() { other_text_matches } else { name_matches };
        matches.sort_unstable();
        matches.into_iter().map(|(_title, index)| index).collect()
    }

    /// Replaces the selected flag's draft with what `next_draft` returns for the flag and its old
    /// draft.
    fn update_draft(
        &mut self,
        next_draft: impl FnOnce(File<'_>, &Explanation, Option<Toggle>) -> Option<Toggle>,
    ) {
        let Some(index) = self.selected() else { return };
        let explanation = &self.snapshot.explain_all()[index];
        let previous_draft = self.drafts.remove(&index);
        if self.file().lock_reason(explanation).is_some() {
            self.notice = Some(Notice::Locked);
        } else if let Some(toggle) = next_draft(self.file(), explanation, previous_draft) {
            self.drafts.insert(index, toggle);
        }
    }

    /// Replaces all drafts with the removal of every flag from the file. That includes flags that are
    /// locked or filtered out, since their entries would count again later.
    fn reset_all(&mut self) {
        let explanations = self.snapshot.explain_all().iter().enumerate();
        let in_file = explanations.filter(|(_, explanation)| self.file().has_entry(explanation));
        self.drafts = in_file.map(|(index, _)| (index, Toggle::Reset)).collect();
        if self.drafts.is_empty() {
            self.notice = Some(Notice::NothingToReset);
        }
    }

    fn save(&mut self) -> Outcome<Vec<Saved>> {
        let flags = self.registry.catalog().flags();
        let toggles: Vec<_> =
            self.drafts.iter().map(|(&index, &toggle)| (flags[index], toggle)).collect();
        let saved = if toggles.is_empty() {
            Ok(Vec::new())
        } else {
            self.registry.toggle_in(self.destination, &toggles, &[])
        };
        match saved {
            Ok(saved) => {
                self.drafts.clear();
                Outcome::Saved(saved)
            }
            Err(error) => {
                self.notice = Some(Notice::NotSaved(error));
                Outcome::Open
            }
        }
    }
}
