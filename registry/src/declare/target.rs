//! [`Target`]: the flag, setting or table key that a name refers to, and the reading of a value
//! that is given for it.

use super::{Catalog, Declaration, Shape, TableInfo, TableKey, Type};
use crate::environment::Reading;
use crate::model::{
    Diagnostic, Key, Problem, Value, all_closest, did_you_mean, leftover_quotes,
    unexpanded_variable,
};
use crate::text::quoted_key;
use crate::toml::{ConfigValue, Item, Node};

/// A flag, a setting, or a key at or below a table's own.
#[derive(Debug, Clone)]
pub(crate) struct Target<'a> {
    pub catalog: &'a Catalog,
    /// The declaration's place in the catalog.
    pub index: usize,
    /// The names that lead from a table to the key. A flag or a setting has none.
    pub path: Vec<String>,
    /// Whether it was named by its variable. An opt-out's variable says the opposite of its key.
    pub is_variable: bool,
}

impl<'a> Target<'a> {
    pub fn declaration(&self) -> &'a Declaration {
        self.catalog.declaration(self.index)
    }

    pub fn table(&self) -> Option<&'static TableInfo> {
        self.declaration().table()
    }

    /// Another key of the same table.
    pub fn at(&self, path: &[String]) -> Self {
        Self { path: path.to_vec(), ..*self }
    }

    /// The whole key, from the top of a config file. It is empty for a setting that has only a
    /// variable.
    pub fn key(&self) -> Key {
        let declared = self.declaration().config_key().unwrap_or_default().split('.');
        declared
            .filter(|name| !name.is_empty())
            .chain(self.path.iter().map(|name| &**name))
            .collect()
    }

    /// The name by which diagnostics refer to it: the whole key, or else the variable.
    pub fn key_or_variable(&self) -> String {
        match self.table() {
            Some(_) => self.key().to_string(),
            None => self.declaration().key_or_variable().to_owned(),
        }
    }

    /// Its current name, of the kind that it was named by. A flag's is its id.
    pub fn name(&self) -> String {
        match (self.declaration().variable(), self.declaration().flag()) {
            (Some(variable), _) if self.is_variable => variable.to_owned(),
            (_, Some(flag)) => flag.id().to_owned(),
            _ => self.key_or_variable(),
        }
    }

    /// Fails for a setting that has no config key.
    pub fn ensure_has_key(&self) -> Result<(), Diagnostic> {
        if self.declaration().config_key().is_some() {
            return Ok(());
        }
        let (variable, file) = (self.name(), self.catalog.host().config_file);
        Err(Diagnostic::error(Problem::UnknownName, format!("{variable} has no key in {file}"))
            .with_fix(format!("export the variable {variable} instead")))
    }

    /// The shape of a table's key, or `None` if nothing reads the key.
    pub fn shape(&self) -> Option<Shape> {
        self.table()?.shape().at(&self.path)
    }

    /// The declared type of its value. A typed table's keys have none, and neither has a table.
    pub fn value_type(&self) -> Option<Type> {
        match self.table() {
            Some(_) => self.shape()?.value_type(),
            None => Some(self.declaration().value_type),
        }
    }

    /// The declaration of a key of an untyped table.
    pub fn table_key(&self) -> Option<&'static TableKey> {
        self.shape()?.declaration()
    }

    /// Whether its value decides which server gets a credential.
    pub fn chooses_endpoint(&self) -> bool {
        self.table_key().map_or(self.declaration().chooses_endpoint, |key| key.chooses_endpoint)
    }

    /// Whether a log or a report may show `value`. A table's text or array may be private, unless its
    /// key is declared with a type and is no secret.
    pub fn may_publish(&self, value: &Value) -> bool {
        let is_declared =
            self.table().is_none() || self.table_key().is_some_and(|key| key.value_type.is_some());
        value.text_if_not_private().is_some()
            || (is_declared && !self.is_secret() && !matches!(value, Value::Table(_)))
    }

    /// Whether the key itself is a secret.
    pub fn is_secret(&self) -> bool {
        self.table().map_or(self.declaration().is_secret(), |table| table.is_secret(&self.path))
    }

    /// Whether `node` would be a secret here, or would hold one.
    pub fn holds_secret(&self, node: &Node) -> bool {
        let Some(table) = self.table() else { return self.is_secret() };
        !table.secrets_in(&self.path, ConfigValue::detached(&Item::new(node.clone()))).is_empty()
    }

    /// What `node` means here. Returns `None` if it is blank, and so counts as not set.
    pub fn read(&self, node: &Node) -> Result<Option<Value>, Diagnostic> {
        let declaration = self.declaration();
        let reading = match (self.value_type(), self.table()) {
            (Some(_), _) if self.is_variable => self.read_as_variable(node),
            (Some(value_type), None) => {
                value_type.read_node(node).map(|value| declaration.wrap_if_secret(value))
            }
            (Some(value_type), Some(table)) => {
                value_type.read_node(node).map(|value| match value {
                    Value::Duration(_) => value,
                    _ => table.to_value(&mut self.path.clone(), &to_node(&value)),
                })
            }
            (None, Some(table)) => {
                let node = self.shape().map_or_else(|| node.clone(), |shape| shape.converted(node));
                Reading::Valid(table.to_value(&mut self.path.clone(), &node))
            }
            (None, None) => Reading::Invalid,
        };
        match reading {
            Reading::Valid(value) => Ok(Some(value)),
            Reading::Neutral => Ok(Some(declaration.turned(Value::Bool(false)))),
            Reading::Unset if declaration.flag().is_none() => Ok(None),
            Reading::Unset | Reading::Invalid => Err(self.invalid_value(node, &self.accepted())),
        }
    }

    fn read_as_variable(&self, node: &Node) -> Reading<Value> {
        let declaration = self.declaration();
        match node {
            Node::Text(text) if !node.is_blank() => declaration.read_variable(text),
            // Only the config key accepts 0 for "no timeout".
            Node::Integer(0) if matches!(declaration.value_type, Type::TimeoutMs) => {
                Reading::Invalid
            }
            _ => declaration.value_type.read_node(node).map(|value| declaration.turned(value)),
        }
    }

    /// Converts text from a command line to what a config file would hold for it. The error never
    /// quotes the text, which may be a secret.
    pub fn parse(&self, text: &str) -> Result<(Value, Node), Diagnostic> {
        self.ensure_known()?;
        let unit = self.declaration().unit();
        let node = match (self.shape(), unit.and_then(|unit| unit.to_number(text))) {
            (Some(shape), _) if shape.value_type().is_none() => shape.parse(text),
            (_, Some(number)) => Node::Text(number.to_string()),
            _ => Node::Text(text.to_owned()),
        };
        if let Ok(Some(value)) = self.read(&node) {
            let node = match self.value_type() {
                Some(value_type) if value_type.has_units(text) => {
                    Node::Text(text.trim().to_owned())
                }
                Some(_) => to_node(&value),
                None => node,
            };
            return Ok((value, node));
        }
        // A config file needs quotes around text, but a command line does not.
        let accepted = match (self.value_type(), unit) {
            (Some(Type::Text | Type::Untrimmed), _) => "text that is not blank".to_owned(),
            (Some(list @ Type::List), _) => {
                format!(r#"{}, or an array such as '["a", "b"]'"#, list.in_words())
            }
            (_, Some(unit)) => format!("{}; or {}", self.accepted(), unit.input_hint()),
            _ => self.accepted(),
        };
        Err(self.invalid_value(&node, &accepted))
    }

    /// The error for the invalid value `node`, with what the user may have meant.
    fn invalid_value(&self, node: &Node, accepted: &str) -> Diagnostic {
        let hint = match (node, self.value_type()) {
            (Node::Text(text), Some(Type::Url)) => leftover_quotes(text)
                .or_else(|| unexpanded_variable(text))
                .and_then(|cause| cause.fix().map(str::to_owned)),
            (Node::Table(inner), Some(_)) => {
                let paths =
                    inner.iter().map(|(name, _)| [&self.path[..], &[name.to_owned()]].concat());
                let key =
                    paths.take(1).find_map(|path| self.at(&path).with_dotted_name(self.table()?));
                key.map(|key| format!("a name with a dot needs quotes, as in {}", quoted_key(&key)))
            }
            (Node::Text(text), Some(value_type)) if !self.is_secret() => {
                did_you_mean(&all_closest(text, value_type.words()))
            }
            _ => None,
        };
        match hint {
            Some(hint) => self.invalid(&self.name(), &format!("{accepted}; {hint}")),
            None => self.invalid(&self.name(), accepted),
        }
    }

    /// The values that are valid under this name, in words that complete "set it to".
    pub fn accepted(&self) -> String {
        match self.value_type() {
            Some(value_type) if self.is_variable => value_type.in_words(),
            Some(value_type) => value_type.config_in_words(),
            None => "a table".to_owned(),
        }
    }

    /// The error for an invalid value. `name` is what the user called it.
    pub fn invalid(&self, name: &str, accepted: &str) -> Diagnostic {
        Diagnostic::error(Problem::InvalidValue, format!("{} is not valid", quoted_key(name)))
            .with_fix(format!("set it to {accepted}"))
            .about(self.key_or_variable())
    }

    /// Fails if the table is known to have no such key. Some unknown keys can be detected only when
    /// a value is given.
    pub fn ensure_known(&self) -> Result<(), Diagnostic> {
        let Some(table) = self.table() else { return Ok(()) };
        let mut shape = table.shape().clone();
        for name in &self.path {
            let Some(child) = shape.child(name) else {
                let message = format!("nothing reads {}", quoted_key(&self.name()));
                let fix = match self.with_dotted_name(table) {
                    Some(key) => format!("put a name with a dot in quotes: {}", quoted_key(&key)),
                    None => did_you_mean(&all_closest(name, shape.names()))
                        .unwrap_or("check the key's name".to_owned()),
                };
                return Err(Diagnostic::error(Problem::UnknownName, message).with_fix(fix));
            };
            shape = child;
        }
        Ok(())
    }

    /// Guesses the intended key when one of its names contains a dot and was typed without quotes.
    /// For example, `models.gpt-4.1.url` becomes `models."gpt-4.1".url`.
    fn with_dotted_name(&self, table: &TableInfo) -> Option<String> {
        // A dot counts as part of a name only if a digit follows. Otherwise every misspelt field
        // would look like part of a dotted name.
        let path = &self.path;
        let starts_with_digit = |name: &String| name.starts_with(|c: char| c.is_ascii_digit());
        let start = path.iter().skip(1).position(starts_with_digit)?;
        let end =
            start + 1 + path[start + 1..].iter().take_while(|name| starts_with_digit(name)).count();
        let joined_path = [&path[..start], &[path[start..end].join(".")], &path[end..]].concat();
        if table.may_read(&joined_path) { Some(self.at(&joined_path).name()) } else { None }
    }
}

/// The plainest TOML for a value of a [`Type`].
pub(crate) fn to_node(value: &Value) -> Node {
    match value {
        Value::Bool(on) => Node::Bool(*on),
        Value::Integer(number) if let Ok(number) = i64::try_from(*number) => Node::Integer(number),
        // `Debug` always writes a decimal point or an exponent, so TOML reads a float.
        Value::Number(number) => Node::Other(format!("{number:?}")),
        Value::List(items) => {
            Node::Array(items.iter().map(|item| Item::new(Node::Text(item.clone()))).collect())
        }
        Value::Array(items) => {
            Node::Array(items.iter().map(|item| Item::new(to_node(item))).collect())
        }
        other => Node::Text(other.exposed()),
    }
}
