//! The value of one key of a table, with the reasons for it.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::key_trail::KeyTrail;
use super::tables::TableState;
use super::trail::Trail;
use crate::declare::Value;
use crate::report::{Diagnostic, Problem};
use crate::source::{Layer, Source};
use crate::tables::{Allowed, Narrowed, TableInfo, TableKey, TableLimit};
use crate::text::quoted_key;

/// The value of one key in a [`Table`](crate::Table), with the reasons for it.
#[derive(Debug, Clone)]
pub struct KeyExplanation {
    pub(super) key: TableKey,
    pub(super) value: Option<Value>,
    trail: Arc<Trail<Value>>,
    /// The policy's rules for the key's table.
    limits: Arc<[TableLimit]>,
}

impl KeyExplanation {
    pub(super) fn new(key: TableKey, state: &TableState) -> Self {
        let (value, trail) = KeyTrail::explain(state, &key.path);
        Self { key, value, trail: Arc::new(trail), limits: state.limits.clone() }
    }

    /// The dotted key.
    pub fn key(&self) -> String {
        self.key.name()
    }

    /// The table that the key belongs to.
    pub fn table(&self) -> &'static TableInfo {
        self.key.table
    }

    /// The value, or `None` if no source sets the key. A default from the Rust type, such as
    /// `#[serde(default)]`, is not shown.
    pub fn value(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    /// The source that decided the value. If the value is a table, several sources may set its
    /// keys. This method then returns the one with the highest precedence.
    pub fn source(&self) -> Source {
        self.trail.source()
    }

    /// One row for each source and policy rule that was consulted, highest precedence first.
    pub fn layers(&self) -> &[Layer<Value>] {
        &self.trail.layers
    }

    /// If the deciding source has higher precedence than the user's config file, returns a note
    /// that names the source and says how to remove its effect.
    pub fn overridden(&self) -> Option<&Diagnostic> {
        self.trail.overridden()
    }

    /// Whether a policy sets the key directly. If a policy rule only replaced a forbidden value,
    /// the key is not locked, since the user can still choose an allowed value.
    pub fn is_locked(&self) -> bool {
        self.trail.is_locked()
    }

    /// If a policy rule limits this key's value, returns a note that says what the rule allows,
    /// where the rule is written, and whom to ask.
    pub fn rule(&self) -> Option<Diagnostic> {
        let path = &self.key.path;
        let limit = self.limits.iter().rev().find(|limit| {
            // A rule on an enclosing table lists the names that are allowed in that table. Such a
            // rule does not limit the values under those names.
            let limits_value =
                limit.pattern.len() == path.len() || matches!(limit.allowed, Allowed::Nothing);
            limits_value && self.table().pattern_covers(&limit.pattern, path)
        })?;
        Some(limit.text.note().at(limit.text.origin.whole()))
    }

    /// Whether the policy's rules allow `text` as this key's value. The text is parsed in the same
    /// way as a value for the `set` command.
    ///
    /// A program may have its own command-line option that overrides the key. The program can call
    /// this method to apply the policy to that option.
    pub fn allows(&self, text: &str) -> bool {
        let part = self.key.part_with(self.key.parse(text));
        Narrowed::new(self.table(), &[part], &self.limits).refusals.is_empty()
    }

    /// Whether the key itself is a secret.
    pub fn is_secret(&self) -> bool {
        self.key.table.is_secret(&self.key.path)
    }

    /// Notes that say why a source's value, or a key inside that value, was left out of the merge.
    #[doc(hidden)]
    pub fn notes(&self) -> &[Diagnostic] {
        &self.trail.diagnostics
    }

    /// Fails if `text`, read as this key's value, contains a secret. Call this method for a value
    /// from the command line. `fix` tells the user how to give the secret safely.
    #[doc(hidden)]
    pub fn ensure_no_secret_in(&self, text: &str, fix: &str) -> Result<(), Diagnostic> {
        if !self.key.holds_secret(&self.key.parse(text)) {
            return Ok(());
        }
        let message = format!(
            "{} takes a secret, and a command line is not private",
            quoted_key(&self.key())
        );
        Err(Diagnostic::error(Problem::Exposed, message).with_fix(fix))
    }
}

/// What `explain KEY --json` prints. Secrets are masked.
impl Serialize for KeyExplanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            key: String,
            value: Option<&'a Value>,
            source: Source,
            secret: bool,
            layers: &'a [Layer<Value>],
        }
        let (key, value, source) = (self.key(), self.value(), self.source());
        Json { key, value, source, secret: self.is_secret(), layers: self.layers() }
            .serialize(serializer)
    }
}
