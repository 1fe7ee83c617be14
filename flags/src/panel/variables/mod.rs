//! The workspace variables panel's state, and what each key does to it.

mod field;
mod view;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use jarvis_engines::workspace::{Workspace, masked};
use jarvis_registry::__private::quoted;
use jarvis_registry::{Diagnostic, Problem, Registry};
use ratatui::crossterm::event::{KeyCode, KeyEvent};

use self::field::Field;
use super::cursor::Cursor;
use super::{Key, Outcome};

/// Edits a workspace's rows of name and value. Draw `&mut panel` as a `ratatui` widget.
pub struct VariablesPanel {
    workspace: Workspace,
    color: bool,
    /// The rows when the panel opened. Only differences from them are saved.
    opened_with: BTreeMap<String, String>,
    rows: Vec<Row>,
    cursor: Cursor,
    is_on_value: bool,
    /// A value that looks like a secret stays masked until the user edits it.
    is_typing: bool,
    not_saved: Option<Diagnostic>,
    /// About the selected row. Finding them resolves a registry, so they last until the next input.
    findings: OnceLock<Vec<Diagnostic>>,
}

#[derive(Default)]
struct Row {
    name: Field,
    value: Field,
    /// The name that it was saved under, so that changing a secret's name does not reveal it.
    saved_name: String,
}

impl Row {
    fn masked_value(&self) -> String {
        masked(self.name.text(), &masked(&self.saved_name, self.value.text()))
    }

    fn is_blank(&self) -> bool {
        self.name.text().is_empty() && self.value.text().is_empty()
    }
}

super::terminal::runs_on_the_terminal!(VariablesPanel, Vec<String>);

impl VariablesPanel {
    /// Opens on the first row's value.
    ///
    /// # Errors
    /// If the workspace's store cannot be opened.
    pub fn new(registry: &Registry, workspace: &Workspace) -> Result<Self, Diagnostic> {
        let variables = workspace.variables()?;
        Ok(Self {
            workspace: workspace.clone(),
            color: registry.environment().color() != Some(false),
            rows: variables
                .iter()
                .map(|(name, value)| Row {
                    name: Field::new(name),
                    value: Field::new(value),
                    saved_name: name.clone(),
                })
                .collect(),
            opened_with: variables,
            cursor: Cursor::default(),
            is_on_value: true,
            is_typing: false,
            not_saved: None,
            findings: OnceLock::new(),
        })
    }

    /// How many names are added, changed or removed, and not saved yet.
    pub fn change_count(&self) -> usize {
        self.changes().len()
    }

    /// Acts on one key. A save gives the names that changed; after a failed one the panel stays
    /// open, with the cause and the rows.
    pub fn handle_key(&mut self, event: KeyEvent) -> Outcome<Vec<String>> {
        let Some(key) = Key::pressed(event) else {
            return Outcome::Open;
        };
        (self.not_saved, self.is_typing) = (None, false);
        self.findings.take();
        match key {
            Key::Control('c') | Key::Other(KeyCode::Esc) => return Outcome::Cancelled,
            Key::Other(KeyCode::Enter) => match self.save() {
                Ok(changed) => return Outcome::Saved(changed),
                Err(error) => self.not_saved = Some(error),
            },
            Key::Control('n') => self.add_row(),
            Key::Control('d') if !self.rows.is_empty() => {
                self.rows.remove(self.cursor.row);
                self.cursor.travel(KeyCode::Null, self.rows.len());
            }
            Key::Other(KeyCode::Tab | KeyCode::BackTab) => self.is_on_value = !self.is_on_value,
            Key::Other(
                code @ (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown),
            ) => {
                self.cursor.travel(code, self.rows.len());
            }
            Key::Text(c) => self.handle_paste(c.encode_utf8(&mut [0; 4])),
            Key::Control('j') if self.is_on_value => self.handle_paste("\n"),
            _ => self.is_typing = self.focused().is_some_and(|field| field.edit(key)),
        }
        Outcome::Open
    }

    /// Inserts text at the cursor. In a name, `=` moves on to the value.
    pub fn handle_paste(&mut self, text: &str) {
        self.is_typing = true;
        self.findings.take();
        if self.rows.is_empty() {
            self.add_row();
        }
        // Terminals send a pasted newline as a carriage return.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let row = &mut self.rows[self.cursor.row];
        match text.split_once('=') {
            _ if self.is_on_value => row.value.insert(&text),
            None => row.name.insert(&text),
            Some((name, value)) => {
                row.name.insert(name);
                row.value.insert(value);
                self.is_on_value = true;
            }
        }
    }

    fn add_row(&mut self) {
        if !self.rows.last().is_some_and(Row::is_blank) {
            self.rows.push(Row::default());
        }
        (self.cursor.row, self.is_on_value) = (self.rows.len() - 1, false);
    }

    fn focused(&mut self) -> Option<&mut Field> {
        let row = self.rows.get_mut(self.cursor.row)?;
        Some(if self.is_on_value { &mut row.value } else { &mut row.name })
    }

    fn filled_rows(&self) -> impl Iterator<Item = (&str, &str)> {
        self.rows
            .iter()
            .filter(|row| !row.is_blank())
            .map(|row| (row.name.text(), row.value.text()))
    }

    fn is_repeated(&self, name: &str) -> bool {
        self.filled_rows().filter(|&(other, _)| other == name).count() > 1
    }

    fn changes(&self) -> Vec<(&str, Option<&str>)> {
        let now: BTreeMap<_, _> = self.filled_rows().collect();
        let removed = self.opened_with.keys().filter(|name| !now.contains_key(name.as_str()));
        let changed = now
            .iter()
            .filter(|&(&name, &value)| self.opened_with.get(name).is_none_or(|was| was != value));
        removed
            .map(|name| (name.as_str(), None))
            .chain(changed.map(|(&name, &value)| (name, Some(value))))
            .collect()
    }

    fn save(&mut self) -> Result<Vec<String>, Diagnostic> {
        let mut names: Vec<_> = self.filled_rows().map(|(name, _)| name).collect();
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Diagnostic::error(
                Problem::Conflict,
                format!("two rows are called {}", quoted(pair[0])),
            )
            .with_fix("rename or remove one"));
        }
        let changed = self.workspace.save(&self.changes())?;
        self.opened_with =
            self.filled_rows().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Ok(changed)
    }
}

/// Without the values, which may be secrets.
impl fmt::Debug for VariablesPanel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VariablesPanel").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}
