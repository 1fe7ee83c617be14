//! The workspace variables panel's state, and what each key does to it.

mod field;
mod view;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use jarvis_engines::workspace::{Workspace, dotenv, masked};
use jarvis_registry::user_text::quoted;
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
    /// Never empty.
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
    fn new(name: &str, value: &str) -> Self {
        Self { name: Field::new(name), value: Field::new(value), saved_name: String::new() }
    }

    fn masked_value(&self) -> String {
        masked(self.name.text(), &masked(&self.saved_name, self.value.text()))
    }

    fn is_blank(&self) -> bool {
        self.name.text().is_empty() && self.value.text().is_empty()
    }
}

super::terminal::runs_on_the_terminal!(VariablesPanel, Vec<String>);

impl VariablesPanel {
    /// Opens on an empty row under the saved ones, ready for `NAME=value`.
    ///
    /// # Errors
    /// If the workspace's store cannot be opened.
    pub fn new(registry: &Registry, workspace: &Workspace) -> Result<Self, Diagnostic> {
        let variables = workspace.variables()?;
        let rows = variables
            .iter()
            .map(|(name, value)| Row { saved_name: name.clone(), ..Row::new(name, value) });
        let mut panel = Self {
            workspace: workspace.clone(),
            color: registry.environment().color() != Some(false),
            rows: rows.collect(),
            opened_with: variables,
            cursor: Cursor::default(),
            is_on_value: false,
            is_typing: false,
            not_saved: None,
            findings: OnceLock::new(),
        };
        panel.add_row();
        Ok(panel)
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
            Key::Control('d') => self.remove_row(),
            Key::Other(KeyCode::Tab | KeyCode::BackTab) => self.is_on_value = !self.is_on_value,
            Key::Other(
                code @ (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown),
            ) => self.move_cursor(code),
            Key::Text('=') if !self.is_on_value => self.end_name(),
            Key::Text(c) => self.insert(c.encode_utf8(&mut [0; 4])),
            Key::Control('j') if self.is_on_value => self.insert("\n"),
            _ => self.is_typing = self.focused().edit(event),
        }
        Outcome::Open
    }

    /// In a value, inserts `text` as it is. In a name, each line of `NAME=value` becomes a row,
    /// or replaces the value of the row that has that name.
    pub fn handle_paste(&mut self, text: &str) {
        self.not_saved = None;
        self.findings.take();
        // Terminals send a pasted newline as a carriage return.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if self.is_on_value {
            self.insert(&text);
        } else if text.contains('=') || text.trim().contains('\n') {
            self.paste_rows(&text);
        } else {
            self.insert(text.trim());
        }
    }

    fn paste_rows(&mut self, text: &str) {
        let row = &self.rows[self.cursor.row];
        // The start of a new name may have been typed already.
        let is_unfinished = row.saved_name.is_empty() && row.value.text().is_empty();
        let text = if is_unfinished {
            self.rows.remove(self.cursor.row).name.text().to_owned() + text
        } else {
            text.to_owned()
        };
        // What is not a .env file still shows, as rows that are marked invalid.
        let pasted = dotenv::parse(&text).unwrap_or_else(|_| {
            let lines = text
                .lines()
                .filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
            let pairs = lines.map(|line| line.split_once('=').unwrap_or((line, "")));
            pairs.map(|(name, value)| (name.trim().to_owned(), value.to_owned())).collect()
        });
        self.rows.retain(|row| !row.is_blank());
        if pasted.is_empty() {
            return self.add_row();
        }
        let mut positions: BTreeMap<_, _> = self
            .rows
            .iter()
            .enumerate()
            .map(|(index, row)| (row.name.text().to_owned(), index))
            .collect();
        for (name, value) in pasted {
            self.cursor.row = *positions.entry(name.clone()).or_insert(self.rows.len());
            match self.rows.get_mut(self.cursor.row) {
                Some(row) => row.value = Field::new(&value),
                None => self.rows.push(Row::new(&name, &value)),
            }
        }
        (self.is_on_value, self.is_typing) = (true, false);
        if text.ends_with('\n') {
            self.add_row();
        }
    }

    /// People type `export NAME=` and `NAME =` too.
    fn end_name(&mut self) {
        let typed = self.focused().text().trim();
        let name = Field::new(typed.strip_prefix("export ").unwrap_or(typed).trim());
        *self.focused() = name;
        self.is_on_value = true;
    }

    fn insert(&mut self, text: &str) {
        self.is_typing = true;
        self.focused().insert(text);
    }

    /// An empty row is entered at its name, and left for a value.
    fn move_cursor(&mut self, key: KeyCode) {
        let was_blank = self.rows[self.cursor.row].is_blank();
        self.cursor.move_by_key(key, self.rows.len());
        self.is_on_value =
            !self.rows[self.cursor.row].is_blank() && (was_blank || self.is_on_value);
    }

    fn remove_row(&mut self) {
        self.rows.remove(self.cursor.row);
        if self.cursor.row == self.rows.len() {
            self.add_row();
        }
        self.move_cursor(KeyCode::Null);
    }

    fn add_row(&mut self) {
        if !self.rows.last().is_some_and(Row::is_blank) {
            self.rows.push(Row::default());
        }
        (self.cursor.row, self.is_on_value) = (self.rows.len() - 1, false);
    }

    fn focused(&mut self) -> &mut Field {
        let row = &mut self.rows[self.cursor.row];
        if self.is_on_value { &mut row.value } else { &mut row.name }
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
