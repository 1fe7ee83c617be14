//! The `/experiments` panel's state, and what each key does to it.

mod details;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;

use jarvis_registry::{Diagnostic, Explanation, Registry, Saved, Snapshot, Toggle};
use ratatui::crossterm::event::{KeyCode, KeyEvent};

use super::cursor::Cursor;
use super::{Key, Outcome};
use crate::wording::{is_separator, searchable};

/// Lists a registry's flags, and saves the user's toggles in one write.
///
/// Draw `&mut panel` as a `ratatui` widget. Each drawing shows the registry as it is then, so
/// with [`Registry::watch`] running, other processes' changes appear too.
#[derive(Debug)]
pub struct ExperimentsPanel {
    registry: Registry,
    snapshot: Arc<Snapshot>,
    filter: String,
    /// Indices of the flags that match the filter, by title.
    matches: Vec<usize>,
    cursor: Cursor,
    /// By the flag's index. Only these are saved, so changes from outside survive.
    drafts: BTreeMap<usize, Toggle>,
    /// Set while the details fill the panel.
    details: Option<Cursor>,
    /// The answer to the last key.
    notice: Option<Notice>,
    /// Set just after Space, which the next key may show to have been text.
    before_space: Option<BTreeMap<usize, Toggle>>,
    is_showing_keys: bool,
}

#[derive(Debug)]
enum Notice {
    Locked,
    NotSaved(Diagnostic),
}

super::terminal::runs_on_the_terminal!(ExperimentsPanel, Vec<Saved>);

impl ExperimentsPanel {
    /// Opens on the first flag, with no drafts.
    pub fn new(registry: &Registry) -> Self {
        let mut panel = Self {
            registry: registry.clone(),
            snapshot: registry.snapshot(),
            filter: String::new(),
            matches: Vec::new(),
            cursor: Cursor::default(),
            drafts: BTreeMap::new(),
            details: None,
            notice: None,
            before_space: None,
            is_showing_keys: false,
        };
        panel.edit_filter(String::clear);
        panel
    }

    /// How many flags have a change that is not saved yet.
    pub fn change_count(&self) -> usize {
        self.drafts.len()
    }

    /// Acts on one key. After a failed save the panel stays open, with the cause and the drafts.
    pub fn handle_key(&mut self, event: KeyEvent) -> Outcome<Vec<Saved>> {
        let Some(key) = Key::pressed(event) else {
            return Outcome::Open;
        };
        self.refresh();
        let before_space = self.before_space.take();
        if std::mem::take(&mut self.is_showing_keys) && key != Key::Control('c') {
            return Outcome::Open;
        }
        if self.details.is_none() && key != Key::Other(KeyCode::Tab) {
            self.notice = None;
        }
        match (key, &mut self.details) {
            (Key::Control('c'), _) => return Outcome::Cancelled,
            (Key::Other(KeyCode::Enter), _) => return self.save(),
            (Key::Text(' '), _) => {
                self.before_space = before_space.or_else(|| Some(self.drafts.clone()));
                self.draft(flipped);
            }
            (Key::Text('?'), _) => self.is_showing_keys = true,
            (Key::Control('r') | Key::Other(KeyCode::Delete), _) => {
                self.draft(|state, _| state.is_in_config().then_some(Toggle::Reset));
            }
            (Key::Other(KeyCode::Tab | KeyCode::Esc), Some(_)) => self.details = None,
            (Key::Other(code), Some(scroll)) => scroll.move_by_key(code, usize::from(u16::MAX)),
            (_, Some(_)) => {}
            (Key::Other(KeyCode::Tab), None) => {
                self.details = self.selected().map(|_| Cursor::default())
            }
            (Key::Other(KeyCode::Esc), None) if self.filter.is_empty() => {
                return Outcome::Cancelled;
            }
            (Key::Other(KeyCode::Esc) | Key::Control('u'), None) => self.edit_filter(String::clear),
            (Key::Other(KeyCode::Backspace), None) => match before_space {
                // The Space was typed as a part of the filter, and is what the user takes back.
                Some(drafts) if !self.filter.is_empty() => self.drafts = drafts,
                _ => self.edit_filter(|filter| _ = filter.pop()),
            },
            (Key::Other(code), None) => self.cursor.move_by_key(code, self.matches.len()),
            (Key::Text(c), None) => {
                if let Some(drafts) = before_space.filter(|_| self.starts_next_word(c)) {
                    self.drafts = drafts;
                    self.handle_paste(" ");
                }
                self.handle_paste(c.encode_utf8(&mut [0; 4]));
            }
            (Key::Control(_), None) => {}
        }
        Outcome::Open
    }

    /// Adds pasted text to the filter.
    pub fn handle_paste(&mut self, text: &str) {
        const MAX_FILTER_LEN: usize = 100;
        let room = MAX_FILTER_LEN.saturating_sub(self.filter.chars().count());
        (self.details, self.before_space, self.is_showing_keys) = (None, None, false);
        self.edit_filter(|filter| {
            filter.extend(text.chars().filter(|c| !c.is_control()).take(room))
        });
    }

    /// Whether the filter, a space and `letter` are the words of a flag that matches.
    fn starts_next_word(&self, letter: char) -> bool {
        let (typed, letter) =
            (searchable(&self.filter), searchable(letter.encode_utf8(&mut [0; 4])));
        let continues = |text: &str| {
            text.match_indices(is_separator).any(|(at, _)| {
                searchable(&text[..at]).ends_with(&typed)
                    && searchable(&text[at..]).starts_with(&letter)
            })
        };
        let mut flags = self.matches.iter().map(|&index| self.snapshot.explain_all()[index].flag());
        !typed.is_empty()
            && !letter.is_empty()
            && flags.any(|flag| {
                continues(flag.title()) || continues(flag.id()) || continues(&flag.description())
            })
    }

    /// Takes in changes from outside, which may have made a draft needless.
    fn refresh(&mut self) {
        let earlier = std::mem::replace(&mut self.snapshot, self.registry.snapshot());
        if !Arc::ptr_eq(&earlier, &self.snapshot) {
            self.find_matches(true);
        }
        let states = self.snapshot.explain_all();
        self.drafts.retain(|&index, toggle| match toggle.config_value() {
            None => states[index].is_in_config(),
            wanted => states[index].config_value() != wanted,
        });
    }

    fn selected(&self) -> Option<usize> {
        self.matches.get(self.cursor.row).copied()
    }

    fn edit_filter(&mut self, edit: impl FnOnce(&mut String)) {
        edit(&mut self.filter);
        // Typing goes to the best match; clearing stays on the flag that was found.
        self.find_matches(self.filter.is_empty());
    }

    fn find_matches(&mut self, keeps_selection: bool) {
        let selected = self.selected();
        let wanted = searchable(&self.filter);
        let found_in = |text: &str| searchable(text).contains(&wanted);
        let is_offered = |&(index, state): &(usize, &Explanation)| {
            state.flag().stage().is_on_trial()
                || (state.is_set() && state.is_listed())
                || self.drafts.contains_key(&index)
        };
        let mut ranked: Vec<_> =
            (self.snapshot.explain_all().iter().enumerate().filter(is_offered))
                .filter_map(|(index, state)| {
                    let flag = state.flag();
                    let by_name = found_in(flag.id()) || found_in(flag.title());
                    let is_match = by_name
                        || found_in(&flag.description())
                        || flag
                            .variable()
                            .is_some_and(|name| name.eq_ignore_ascii_case(&self.filter));
                    is_match.then(|| (!by_name, flag.title().to_lowercase(), index))
                })
                .collect();
        ranked.sort_unstable();
        // Descriptions count only when no name matches.
        let best = ranked.first().map(|&(by_description, ..)| by_description);
        ranked.retain(|&(by_description, ..)| Some(by_description) == best);
        self.matches = ranked.into_iter().map(|(.., index)| index).collect();
        let kept = self.matches.iter().position(|&index| Some(index) == selected);
        self.cursor.row = kept.filter(|_| keeps_selection).unwrap_or(0);
    }

    fn draft(&mut self, next: impl FnOnce(&Explanation, Option<Toggle>) -> Option<Toggle>) {
        let Some(index) = self.selected() else { return };
        let state = &self.snapshot.explain_all()[index];
        let earlier = self.drafts.remove(&index);
        if lock(state).is_some() {
            self.notice = Some(Notice::Locked);
        } else if let Some(toggle) = next(state, earlier) {
            self.drafts.insert(index, toggle);
        }
    }

    fn save(&mut self) -> Outcome<Vec<Saved>> {
        let flags = self.registry.catalog().flags();
        let toggles: Vec<_> =
            self.drafts.iter().map(|(&index, &toggle)| (flags[index], toggle)).collect();
        let saved =
            if toggles.is_empty() { Ok(Vec::new()) } else { self.registry.toggle_all(&toggles) };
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

/// What keeps a draft from counting. A required flag that only waits for a restart does not.
fn lock(state: &Explanation) -> Option<Diagnostic> {
    state.after_restart().overridden().cloned()
}

/// The value that the flag will have once `draft` is saved, and any restart is done.
fn drafted_value(state: &Explanation, draft: Option<Toggle>) -> bool {
    match draft {
        Some(toggle) => toggle.config_value().unwrap_or(state.without_config().0),
        None => state.pending().unwrap_or(state.enabled()),
    }
}

fn flipped(state: &Explanation, draft: Option<Toggle>) -> Option<Toggle> {
    let wanted = !drafted_value(state, draft);
    (wanted != drafted_value(state, None)).then_some(if wanted {
        Toggle::Enable
    } else {
        Toggle::Disable
    })
}
