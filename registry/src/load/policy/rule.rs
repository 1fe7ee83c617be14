//! The rules under a policy's `[policy]`. A rule sets no value. It limits the values that weaker
//! sources may set, in the same way for a flag, a setting and a table's key.
//!
//! - A listed value is compared as a whole, so a rule on an array lists arrays. A URL's final `/`
//!   makes no difference. A flag or a boolean with one listed value is locked.
//! - A `[]` on one name of a key gives way to a list or a range on another, which binds both. A
//!   `[]` on a key that only stands in for another, such as `api_key_env`, leaves the other open.
//! - A list for an endpoint replaces the program's own default, but never a user's URL.
//! - In a typed table a rule judges only the values that sources give, and what is no number counts
//!   as above a range. It cannot see a default in the host's type, so it gets a warning unless a
//!   named default sets the key.
//! - No rule covers `[rollout.context]`. The names that a policy sets there are locked, and users
//!   can add others.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::combine::rules_of_policy;
use crate::declare::{Catalog, KeyId, Shape, TableKey, Type};
use crate::load::Layer;
use crate::model::{ANY_NAME, Diagnostic, Origin, Problem, Value};
use crate::text::{folded, is_same_url};
use crate::toml::Item;

/// The values that a rule allows.
#[derive(Clone)]
pub(crate) enum Allowed<T> {
    /// Both bounds are included.
    Range { min: Option<T>, max: Option<T> },
    /// At least one value. For a rule on a table, these are the names of the entries that may exist.
    OneOf(Vec<T>),
    /// Only the policy may set the key.
    Nothing,
}

impl<T> Allowed<T> {
    /// The listed values, or the bounds.
    pub fn values(&self) -> Vec<&T> {
        match self {
            Self::Range { min, max } => min.iter().chain(max).collect(),
            Self::OneOf(values) => values.iter().collect(),
            Self::Nothing => Vec::new(),
        }
    }

    pub fn try_map<U, E>(&self, convert: impl Fn(&T) -> Result<U, E>) -> Result<Allowed<U>, E> {
        Ok(match self {
            Self::Range { min, max } => Allowed::Range {
                min: min.as_ref().map(&convert).transpose()?,
                max: max.as_ref().map(&convert).transpose()?,
            },
            Self::OneOf(values) => {
                Allowed::OneOf(values.iter().map(convert).collect::<Result<_, _>>()?)
            }
            Self::Nothing => Allowed::Nothing,
        })
    }
}

/// A rule on one flag, one setting, or the keys of a table that match one pattern.
#[derive(Clone)]
pub(crate) struct Rule {
    pub allowed: Allowed<Value>,
    /// The same values as the policy's file has them, to put into a table.
    pub items: Vec<Item>,
    /// The type of the values, unless they are for a typed table.
    pub value_type: Option<Type>,
    /// Whether having no value means having no limit, as for a setting that is a count, a size or a
    /// time. A range then replaces that too.
    pub is_unset_unlimited: bool,
    /// Whether the values choose a server. The rule then puts none in the place of one that it
    /// refuses, since the user's credential was meant for that one.
    pub guards_endpoint: bool,
    /// The key that the values are for, if that stands in for the key that the rule binds.
    pub stand_in: Option<&'static TableKey>,
    /// What the rule does, such as "allows only 1 to 9". In a message it follows the policy's name.
    pub words: String,
    /// What a user can do without the administrator, such as "choose a value in that range".
    pub alternative: Option<&'static str>,
    /// The policy that has the rule. Its location is the rule's line.
    pub origin: Arc<Origin>,
}

impl Rule {
    /// Whether the rule limits the values of `origin`. It does not limit what its own policy sets, or
    /// a stronger one. It does limit what their rules supply.
    pub fn binds(&self, origin: &Origin) -> bool {
        !(origin.source.is_lock()
            && origin.is_file()
            && origin.policy_rank <= self.origin.policy_rank)
    }

    /// Whether `value` is in the rule's list, if it has one.
    pub fn lists(&self, value: &Value) -> bool {
        let Allowed::OneOf(values) = &self.allowed else { return true };
        values.iter().any(|listed| match self.value_type {
            Some(Type::Url) => is_same_url(&listed.exposed(), &value.exposed()),
            _ => listed.is_same_as(value),
        })
    }

    /// A value of a range's type as a number, or `None` if it is not one.
    pub fn magnitude(&self, value: &Value) -> Option<f64> {
        value.magnitude(self.value_type.is_some_and(Type::is_zero_unlimited))
    }

    /// Why a value has no effect, such as "the policy allows only 1 to 9".
    pub fn cause(&self) -> String {
        format!("{} {}", self.origin.name, self.words)
    }

    /// How to get the rule changed, such as "ask your administrator to change ...".
    pub fn way_to_undo(&self) -> String {
        self.origin.way_to_undo("", None)
    }

    /// A note that says what the rule allows, where it is written, and whom to ask.
    pub fn note(&self) -> Diagnostic {
        let note = Diagnostic::note(Problem::Overridden, self.cause());
        note.with_fix(self.way_to_undo()).at(self.origin.location.clone())
    }
}

/// `Debug` omits the values, since they may be secrets.
impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rule({})", self.origin.location)
    }
}

/// A rule, and what it is a rule on.
#[derive(Debug, Clone)]
pub(super) struct PlacedRule {
    /// The declaration's index in the catalog.
    pub index: usize,
    /// For a table, the path below its key. `*` stands for any name that the user chose.
    pub pattern: Vec<String>,
    pub rule: Arc<Rule>,
    /// The name that the rule was written for, if that is not the key's main one.
    pub other_name: Option<&'static str>,
    /// Whether its policy has put another rule in its place.
    pub is_replaced: bool,
}

/// The rules of all the policies in force, by the index of the declaration that they are on.
#[derive(Debug, Default)]
pub(crate) struct Rules(BTreeMap<usize, RuleTree>);

/// The rules on one key, and on the keys below it.
#[derive(Debug, Default)]
pub(crate) struct RuleTree {
    /// Each rule has its place in the order in which all rules are applied.
    pub own: Vec<(usize, Arc<Rule>)>,
    /// The rules that a later file has replaced. They are kept only to be shown.
    pub replaced: Vec<Arc<Rule>>,
    /// By name, which is folded for an untyped table.
    below: BTreeMap<String, RuleTree>,
}

impl Rules {
    /// Collects the rules of `policies`, which are ordered strongest first. The strongest policy's
    /// rules are applied last, and so have the last word.
    pub(in crate::load) fn of(policies: &[Layer], catalog: &Catalog) -> Self {
        let mut rules = Self::default();
        let by_policy = policies.chunk_by(Layer::is_in_same_policy_as).rev();
        for (order, placed) in
            by_policy.flat_map(|files| rules_of_policy(files, catalog)).enumerate()
        {
            let is_typed =
                catalog.declaration(placed.index).table().is_some_and(|table| table.is_typed());
            let mut tree = rules.0.entry(placed.index).or_default();
            for name in placed.pattern {
                tree = tree.below.entry(if is_typed { name } else { folded(&name) }).or_default();
            }
            if placed.is_replaced {
                tree.replaced.push(placed.rule);
            } else {
                tree.own.push((order, placed.rule));
            }
        }
        rules
    }

    pub fn on(&self, index: usize) -> Option<&RuleTree> {
        self.0.get(&index)
    }

    /// Every rule in force. One that binds several keys may come several times.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.0.values().flat_map(RuleTree::with_patterns).map(|(_, rule)| rule)
    }
}

impl RuleTree {
    /// The trees for the entry `name` of a table that has this tree and `shape`.
    pub fn for_entry(&self, name: &str, shape: &Shape) -> Vec<&Self> {
        let mut trees = match shape.id_of(name) {
            KeyId::Name(name) => Vec::from_iter(self.below.get(&*name)),
            field => {
                let aliases = self.below.iter().filter(|(alias, _)| shape.id_of(alias) == field);
                aliases.map(|(_, tree)| tree).collect()
            }
        };
        // A pattern's `*` was expanded to each declared name when the rule was read.
        if let Some(any) =
            self.below.get(ANY_NAME).filter(|_| name != ANY_NAME && !shape.is_field(name))
        {
            trees.push(any);
        }
        trees
    }

    /// Every rule at or below this key, with its path from here.
    pub fn with_patterns(&self) -> Vec<(Vec<String>, &Arc<Rule>)> {
        let mut rules = Vec::from_iter(self.own_rules().map(|rule| (Vec::new(), rule)));
        for (name, tree) in &self.below {
            let below = tree.with_patterns().into_iter();
            rules.extend(below.map(|(path, rule)| ([vec![name.clone()], path].concat(), rule)));
        }
        rules
    }

    pub fn rules_below(&self) -> Vec<&Arc<Rule>> {
        self.with_patterns()
            .into_iter()
            .filter(|(path, _)| !path.is_empty())
            .map(|(_, rule)| rule)
            .collect()
    }

    pub fn own_rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.own.iter().map(|(_, rule)| rule)
    }
}
