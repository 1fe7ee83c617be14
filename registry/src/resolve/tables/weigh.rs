//! Finding which of the values at one key of a table count. Where a policy has a rule on the value,
//! they become rows, and `decide` judges them as it does a setting's.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::candidate::{Candidate, rule_out};
use super::merger::Merger;
use crate::declare::{KeyId, Shape, TableKey};
use crate::load::{Allowed, Rule, RuleTree};
use crate::model::{Diagnostic, Origin, Problem, Source, Value};
use crate::resolve::decide::{decide, first_bound_by, show_replaced};
use crate::resolve::{Reason, Row, Status};
use crate::toml::{ConfigValue, Item, Node};
use crate::typed::Wanted;

/// A rule that lists the entries of a table, with the listed names.
pub(super) type EntryList<'a> = (&'a Arc<Rule>, BTreeSet<KeyId<'a>>);

/// The rules that concern one key of a table.
#[derive(Default)]
pub(super) struct RuleScope<'a> {
    /// Several patterns can match one key, so there may be several trees.
    trees: Vec<&'a RuleTree>,
    /// The rules on tables above that forbid this key. They are kept only to be shown.
    pub enclosing: Vec<&'a Arc<Rule>>,
}

impl<'a> RuleScope<'a> {
    pub fn of(tree: Option<&'a RuleTree>) -> Self {
        Self { trees: Vec::from_iter(tree), enclosing: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.trees.is_empty()
    }

    /// The rules on the key itself, in the order in which they are applied.
    fn own(&self) -> Vec<&'a Arc<Rule>> {
        let mut rules = Vec::from_iter(self.trees.iter().flat_map(|tree| &tree.own));
        rules.sort_by_key(|(order, _)| order);
        rules.into_iter().map(|(_, rule)| rule).collect()
    }

    pub fn for_entry(&self, name: &str, shape: &Shape, is_explained: bool) -> Self {
        let trees = self.trees.iter().flat_map(|tree| tree.for_entry(name, shape)).collect();
        let mut enclosing = Vec::new();
        if is_explained {
            enclosing.extend(&self.enclosing);
            enclosing.extend(
                self.own().into_iter().filter(|rule| matches!(rule.allowed, Allowed::Nothing)),
            );
        }
        Self { trees, enclosing }
    }

    pub fn lists_entries(&self) -> bool {
        self.own().iter().any(|rule| matches!(rule.allowed, Allowed::OneOf(_)))
    }

    /// Whether the key's values are listed by a policy that the owner of `credential` stands behind.
    pub fn has_list_for(&self, credential: &Origin) -> bool {
        self.own().iter().any(|rule| {
            matches!(rule.allowed, Allowed::OneOf(_)) && credential.approves_of(&rule.origin)
        })
    }

    /// For a table, each rule that lists its entries, with the listed names.
    pub fn lists_of_entries(&self, shape: &Shape) -> Vec<EntryList<'a>> {
        if self.is_empty() || !(shape.is_table() || shape.wanted() == Wanted::Any) {
            return Vec::new();
        }
        let id_of = |item: &'a Item| match &item.value {
            Node::Text(name) => Some(shape.id_of(name)),
            _ => None,
        };
        let lists = self.own().into_iter().filter(|rule| matches!(rule.allowed, Allowed::OneOf(_)));
        lists.map(|rule| (rule, rule.items.iter().filter_map(id_of).collect())).collect()
    }
}

impl<'a> Merger<'a> {
    /// Gives a status to each candidate that does not count, and adds one if a rule supplies the
    /// value. Returns the key's rows if it is in focus.
    pub fn weigh(
        &mut self,
        candidates: &mut Vec<Candidate<'a>>,
        shape: &Shape,
        rules: &RuleScope<'a>,
    ) -> Vec<Row> {
        self.apply_overrules(candidates);
        for candidate in candidates.iter_mut().filter(|candidate| candidate.counts()) {
            if let Some(status) = self.status_of_unusable(candidate, shape) {
                candidate.status = status;
            }
        }
        if rules.is_empty() && !self.is_in_focus() {
            return Vec::new();
        }
        self.refuse_shorthands(candidates, shape, rules);

        let strongest = candidates.iter().find(|candidate| candidate.counts());
        let has_entries = shape.is_table()
            || (shape.wanted() == Wanted::Any && strongest.is_some_and(Candidate::is_table));
        let is_on_entries =
            |rule: &&Arc<Rule>| has_entries && !matches!(rule.allowed, Allowed::Range { .. });
        let (table_rules, value_rules): (Vec<_>, Vec<_>) =
            rules.own().into_iter().partition(is_on_entries);
        for rule in &table_rules {
            match rule.allowed {
                Allowed::Nothing => {
                    self.refuse(candidates, rule, |own| self.origin(own).source != Source::Default)
                }
                _ => self.refuse(candidates, rule, |own| !own.is_table()),
            }
        }
        if value_rules.is_empty() && !self.is_in_focus() {
            return Vec::new();
        }

        let mut rows = Vec::from_iter(candidates.iter().map(|candidate| self.row_of(candidate)));
        for rule in rules.enclosing.iter().chain(&table_rules) {
            add_table_rule(&mut rows, rule);
        }
        decide(&mut rows, value_rules.iter().copied());
        self.follow_decision(candidates, &rows, &value_rules);
        show_replaced(&mut rows, rules.trees.iter().flat_map(|tree| &tree.replaced));
        rows
    }

    /// Applies the `lists` of a table to the `candidates` for its entry `name`, and returns the rules
    /// for that entry.
    pub fn enter(
        &self,
        name: &str,
        candidates: &mut [Candidate<'a>],
        shape: &Shape,
        (rules, lists): (&RuleScope<'a>, &[EntryList<'a>]),
    ) -> RuleScope<'a> {
        let mut own_rules = rules.for_entry(name, shape, self.explains_below());
        for (rule, _) in lists.iter().filter(|(_, listed)| !listed.contains(&shape.id_of(name))) {
            self.refuse(candidates, rule, |_| true);
            own_rules.enclosing.push(rule);
        }
        own_rules
    }

    /// Refuses each candidate that `rule` binds and that `is_forbidden` accepts.
    pub fn refuse(
        &self,
        candidates: &mut [Candidate<'a>],
        rule: &Arc<Rule>,
        is_forbidden: impl Fn(&Candidate<'a>) -> bool,
    ) {
        let is_refused = |own: &Candidate<'a>| {
            !self.is_held(own) && rule.binds(self.origin(own)) && is_forbidden(own)
        };
        rule_out(candidates, || Status::Refused(rule.clone()), is_refused);
    }

    fn is_held(&self, candidate: &Candidate<'_>) -> bool {
        (candidate.rank as usize) < self.held_count
    }

    /// Leaves out what an override unsets, and all that would replace a last good value.
    fn apply_overrules(&self, candidates: &mut [Candidate<'a>]) {
        let path = &self.target.path;
        if self.held_paths.contains(path) {
            let note = Diagnostic::note(
                Problem::Overridden,
                "the table would not be valid, so the last good value stays",
            );
            rule_out(candidates, || Status::LeftOut(Some(note.clone())), |own| !self.is_held(own));
        }
        for &rank in &self.unsetting_ranks {
            let Some(unset_path) = &self.parts[rank as usize].unsets else { continue };
            if unset_path.len() == path.len() && self.table.is_start_of(unset_path, path) {
                let origin = &self.origins[rank as usize];
                let note =
                    Diagnostic::note(Problem::Overridden, format!("{} unsets it", origin.name))
                        .with_fix(origin.way_to_undo(&self.target.name(), None));
                let is_unset = |own: &Candidate<'a>| {
                    own.rank > rank && self.origin(own).source != Source::Default
                };
                rule_out(candidates, || Status::LeftOut(Some(note.clone())), is_unset);
            }
        }
    }

    /// The status of a value that is blank, or that is a secret which its entry may not have.
    fn status_of_unusable(&self, candidate: &Candidate<'a>, shape: &Shape) -> Option<Status> {
        // As for a setting, a blank value is not set. A policy's hides the weaker values.
        if candidate.item.value.is_blank()
            && shape.value_type().is_some()
            && !self.origin(candidate).source.is_lock()
        {
            return Some(Status::Unset);
        }
        let note = candidate.withholds_secrets.as_ref().filter(|_| !candidate.is_table())?;
        let secrets =
            self.table.secrets_in(&self.target.path, ConfigValue::detached(candidate.item));
        if secrets.is_empty() { None } else { Some(Status::LeftOut(Some(note.clone()))) }
    }

    /// A Rust type may take an array or a text in a table's place, as in `server = "command"`. Such a
    /// shorthand may set any key below, so it is refused if one of those has a rule.
    fn refuse_shorthands(
        &self,
        candidates: &mut [Candidate<'a>],
        shape: &Shape,
        rules: &RuleScope<'a>,
    ) {
        let is_shorthand = |own: &Candidate<'a>| {
            matches!(
                (&own.item.value, shape.wanted()),
                (Node::Array(_), Wanted::Any | Wanted::Struct(_)) | (Node::Text(_), Wanted::Any)
            )
        };
        if !candidates.iter().any(is_shorthand) {
            return;
        }
        for rule in rules.trees.iter().flat_map(|tree| tree.rules_below()) {
            self.refuse(candidates, rule, |own| match rule.allowed {
                _ if !is_shorthand(own) => false,
                Allowed::Nothing => self.origin(own).source != Source::Default,
                Allowed::Range { .. } => !matches!(own.item.value, Node::Text(_)),
                Allowed::OneOf(_) => true,
            });
        }
    }

    fn row_of(&self, candidate: &Candidate<'a>) -> Row {
        let origin = self.origin(candidate);
        let mut row = Row::of(origin).with_status(candidate.status.clone());
        if row.location.is_some() && !self.target.path.is_empty() {
            row = row.at(origin.locate(candidate.item.key.start));
        }
        if self.is_held(candidate) {
            row = row.because(Reason::LastGoodValue);
        }
        let other_name = candidate.other_name;
        Row { value: self.value_of(candidate.item, other_name), other_name, ..row }
    }

    fn value_of(&self, item: &Item, name: Option<&TableKey>) -> Option<Value> {
        let value = match (name.filter(|key| key.is_stand_in), self.target.path.split_last()) {
            (Some(stand_in), Some((_, table))) => {
                let own_name = stand_in.pattern().rsplit('.').next()?.to_owned();
                self.target.at(&[table, &[own_name]].concat()).read(&item.value)
            }
            _ => self.target.read(&item.value),
        };
        value.ok().flatten()
    }

    /// Makes `candidates` agree with their decided `rows`.
    fn follow_decision(
        &mut self,
        candidates: &mut Vec<Candidate<'a>>,
        rows: &[Row],
        rules: &[&'a Arc<Rule>],
    ) {
        let own_rows = rows.iter().filter(|row| row.rule().is_none());
        for (candidate, row) in candidates.iter_mut().zip(own_rows) {
            if row.is_refused() {
                candidate.status = row.status.clone();
            }
        }
        let Some(Row { reason: Reason::Rule(winning_rule), value, .. }) =
            rows.iter().find(|row| row.wins())
        else {
            return;
        };
        // The value is one of the rule's own, or else a default that the rule keeps.
        let rule_items =
            rules.iter().flat_map(|rule| rule.items.iter().map(|item| (item, rule.stand_in)));
        let mut items = rule_items.chain(candidates.iter().map(|own| (own.item, own.other_name)));
        let item =
            items.find(|&(item, name)| value.is_some() && self.value_of(item, name) == *value);
        candidates.retain(|candidate| !matches!(candidate.status, Status::Unset));
        rule_out(candidates, || Status::Refused(winning_rule.clone()), |_| true);
        if let Some((item, other_name)) = item {
            let rank = *self.rule_ranks.entry(Arc::as_ptr(winning_rule)).or_insert_with(|| {
                self.origins.push(winning_rule.origin.clone());
                self.origins.len() as u32 - 1
            });
            candidates.insert(0, Candidate { other_name, ..Candidate::new(rank, item) });
        }
    }
}

/// Shows a rule on the entries of a table. Its row has the answer if it has left no other.
fn add_table_rule(rows: &mut Vec<Row>, rule: &Arc<Rule>) {
    let position = first_bound_by(rule, rows);
    let row = Row::of(&rule.origin).because(Reason::TableRule(rule.clone()));
    let has_refused =
        |row: &Row| matches!(&row.status, Status::Refused(own) if Arc::ptr_eq(own, rule));
    let decides = rows.iter().any(has_refused) && !rows.iter().any(Row::has_answer);
    rows.insert(position, if decides { row.answering(None) } else { row });
}
