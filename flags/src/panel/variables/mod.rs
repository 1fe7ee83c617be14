//! The state of the panel that edits a workspace's environment variables, and how each key press
//! changes the state. A workspace is a directory for which the user has saved variables.
//!
//! A paste into a name is read as a .env file, and one into a value stays as it is. On Windows a
//! paste arrives as typed keys, so it is not split into rows.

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

/// A panel for editing a workspace's variables, with one row for each variable. Draw `&mut panel`
/// as a `ratatui` widget.
pub struct VariablesPanel {
    workspace: Workspace,
    color: bool,
    /// The variables as they were when the panel opened or last saved. A save writes only what has
    /// changed since then.
    saved_variables: BTreeMap<String, String>,
    /// There is always at least one row, which may be blank.
    rows: Vec<Row>,
    cursor: Cursor,
    /// Whether the cursor is in the selected row's value, rather than in its name.
    is_on_value: bool,
    /// Whether the last key edited a field. A value that looks like a secret is shown only while
    /// this is true.
    is_typing: bool,
    save_error: Option<Diagnostic>,
    /// The cached warnings about the selected row. Computing the warnings is slow, so they are kept
    /// until the next key press or paste.
    row_warnings: OnceLock<Vec<Diagnostic>>,
}

#[derive(Default)]
struct Row {
    name: Field,
    value: Field,
    /// The name that the row had when the panel opened, or empty for a new row. Masking checks both
    /// this name and the current name, so renaming a secret does not reveal it.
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

super::terminal::impl_panel!(VariablesPanel, Vec<String>);

impl VariablesPanel {
    /// Creates a panel with the cursor in an empty row below the saved variables, ready for
    /// `NAME=value`.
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
            saved_variables: variables,
            cursor: Cursor::default(),
            is_on_value: false,
            is_typing: false,
            save_error: None,
            row_warnings: OnceLock::new(),
        };
        panel.add_row();
        Ok(panel)
    }

    /// How many names are added, changed or removed, and not saved yet.
    pub fn change_count(&self) -> usize {
        self.changes().len()
    }

    /// Handles one key. A successful save returns the names that changed. If a save fails, the
    /// panel stays open, shows the error and keeps the rows.
    pub fn handle_key(&mut self, event: KeyEvent) -> Outcome<Vec<String>> {
        let Some(key) = Key::pressed(event) else {
            return Outcome::Open;
        };
        self.save_error = None;
        self.is_typing = false;
        self.row_warnings.take();
        match key {
            Key::Control('c') | Key::Other(KeyCode::Esc) => return Outcome::Cancelled,
            Key::Other(KeyCode::Enter) => match self.save() {
                Ok(changed_names) => return Outcome::Saved(changed_names),
                Err(error) => self.save_error = Some(error),
            },
            Key::Control('n') => self.add_row(),
            Key::Control('d') => self.remove_row(),
            Key::Other(KeyCode::Tab | KeyCode::BackTab) => self.is_on_value = !self.is_on_value,
            Key::Other(
                code @ (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown),
            ) => self.move_cursor(code),
            Key::Text('=') if !self.is_on_value => self.finish_name(),
            Key::Text(c) => self.insert(c.encode_utf8(&mut [0; 4])),
            Key::Control('j') if self.is_on_value => self.insert("\n"),
            _ => self.is_typing = self.focused_field().edit(event),
        }
        Outcome::Open
    }

    /// Handles pasted text. If the cursor is in a value, `text` is inserted unchanged. If the
    /// cursor is in a name, each line of the form `NAME=value` becomes a new row, or replaces the
    /// value in the row with that name.
    pub fn handle_paste(&mut self, text: &str) {
        self.save_error = None;
        self.row_warnings.take();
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
        // If the text is not valid .env syntax, make rows anyway. The user can then correct them.
        let pasted_variables =
            dotenv::parse(&text).unwrap_or_else(|_| split_lines_leniently(&text));
        self.rows.retain(|row| !row.is_blank());
        if pasted_variables.is_empty() {
            return self.add_row();
        }
        let mut row_by_name: BTreeMap<_, _> = self
            .rows
            .iter()
            .enumerate()
            .map(|(index, row)| (row.name.text().to_owned(), index))
            .collect();
        for (name, value) in pasted_variables {
            self.cursor.row = *row_by_name.entry(name.clone()).or_insert(self.rows.len());
            match self.rows.get_mut(self.cursor.row) {
                Some(row) => row.value = Field::new(&value),
                None => self.rows.push(Row::new(&name, &value)),
            }
        }
        self.is_on_value = true;
        self.is_typing = false;
        if text.ends_with('\n') {
            self.add_row();
        }
    }

    /// Moves from the name to the value when the user types `=`. Spaces and a leading `export` are
    /// removed from the name, because people also type `export NAME=` and `NAME =`.
    fn finish_name(&mut self) {
        let typed_name = self.focused_field().text().trim();
        let name = Field::new(typed_name.strip_prefix("export ").unwrap_or(typed_name).trim());
        *self.focused_field() = name;
        self.is_on_value = true;
    }

    fn insert(&mut self, text: &str) {
        self.is_typing = true;
        self.focused_field().insert(text);
    }

    fn move_cursor(&mut self, key: KeyCode) {
        let was_blank = self.rows[self.cursor.row].is_blank();
        self.cursor.move_by_key(key, self.rows.len());
        if self.rows[self.cursor.row].is_blank() {
            // A blank row needs a name first.
            self.is_on_value = false;
        } else if was_blank {
            // A user who leaves the blank row most likely wants to change a value.
            self.is_on_value = true;
        }
    }

    fn remove_row(&mut self) {
        self.rows.remove(self.cursor.row);
        if self.cursor.row == self.rows.len() {
            self.add_row();
        }
        if self.rows[self.cursor.row].is_blank() {
            self.is_on_value = false;
        }
    }

    /// Adds a blank row at the end, unless there is one, and selects it.
    fn add_row(&mut self) {
        if !self.rows.last().is_some_and(Row::is_blank) {
            self.rows.push(Row::default());
        }
        self.cursor.row = self.rows.len() - 1;
        self.is_on_value = false;
    }

    fn focused_field(&mut self) -> &mut Field {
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
        self.filled_rows().filter(|&(row_name, _)| row_name == name).count() > 1
    }

    /// Returns the name and the new value of each changed variable. The value is `None` for a
    /// removed variable.
    fn changes(&self) -> Vec<(&str, Option<&str>)> {
        let current_variables: BTreeMap<_, _> = self.filled_rows().collect();
        let mut changes = Vec::new();
        for name in self.saved_variables.keys() {
            if !current_variables.contains_key(name.as_str()) {
                changes.push((name.as_str(), None));
            }
        }
        for (name, value) in current_variables {
            if self.saved_variables.get(name).is_none_or(|saved| saved != value) {
                changes.push((name, Some(value)));
            }
        }
        changes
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
        let changed_names = self.workspace.save(&self.changes())?;
        self.saved_variables =
            self.filled_rows().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Ok(changed_names)
    }
}

/// Splits each line into a name and a value at its first `=`. Blank lines and comments are skipped.
fn split_lines_leniently(text: &str) -> Vec<(String, String)> {
    let is_content = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
    text.lines()
        .filter(is_content)
        .map(|line| line.split_once('=').unwrap_or((line, "")))
        .map(|(name, value)| (name.trim().to_owned(), value.to_owned()))
        .collect()
}

/// The `Debug` output leaves out the values, because they may be secrets.
impl fmt::Debug for VariablesPanel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VariablesPanel").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}
