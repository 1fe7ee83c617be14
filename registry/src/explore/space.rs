//! [`Space`]: the combinations of flags that users can have under one engine.
//!
//! This module has no rules of its own about what may be on. It asks for values, builds a registry,
//! and sees what the resolver made of them.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use crate::declare::{Engine, Flag};
use crate::live::{Builder, Registry};
use crate::model::{Diagnostic, Source};
use crate::resolve::{Row, Snapshot, own_choice};

/// Whether some flags are on, by their indexes in the catalog.
pub(super) type Values = BTreeMap<usize, bool>;

pub(super) struct Space {
    builder: Builder,
    /// The engine, unless it is the one that the builder would run by itself.
    pub other_engine: Option<&'static Engine>,
    /// The values before any change.
    start: Arc<Snapshot>,
    /// The flags that have only one value here, because of the builder, a policy or the engine.
    fixed: Values,
}

/// A registry that nothing has read yet, and the flags that were set to get it.
pub(super) struct Case {
    pub registry: Registry,
    pub changes: Values,
}

impl Case {
    pub fn has(&self, values: &Values) -> bool {
        let snapshot = self.registry.snapshot();
        values.iter().all(|(&index, &is_on)| snapshot.flags[index].enabled() == is_on)
    }
}

impl Space {
    /// One space for each engine that may run, the builder's own first. An engine under which the
    /// builder fails is left out, since the builder may set a flag that only some engines have.
    pub fn for_each_engine(builder: Builder) -> Result<Vec<Self>, Diagnostic> {
        let own = Self::new(builder.clone(), None);
        let own_engine = own.as_ref().ok().map(|space| space.start.engine());
        let mut spaces = Vec::new();
        for &engine in builder.host().engines() {
            if builder.engine.is_none() && own_engine != Some(engine) {
                let space = Self::new(builder.clone().engine(engine), Some(engine));
                spaces.extend(space.ok().filter(|space| space.may_run(engine)));
            }
        }
        match own {
            Ok(own) => spaces.insert(0, own),
            Err(error) if spaces.is_empty() => return Err(error),
            Err(_) => {}
        }
        Ok(spaces)
    }

    fn new(builder: Builder, other_engine: Option<&'static Engine>) -> Result<Self, Diagnostic> {
        let start = builder.clone().build()?.snapshot();
        let mut fixed = Values::new();
        for (index, flag) in start.flags.iter().enumerate() {
            let source = flag.source();
            let is_decided = flag.is_set() || source.is_condition() || source.is_lock();
            if is_decided && source != Source::Dependency {
                fixed.insert(index, flag.enabled());
            }
        }
        Ok(Self { builder, other_engine, start, fixed })
    }

    /// Whether `engine` runs, and no variable or policy speaks for another.
    fn may_run(&self, engine: &Engine) -> bool {
        let agrees = |(variable, is_running): (&str, bool)| {
            let index = self.start.catalog().index_of_variable(variable);
            let switch = index.map(|index| self.start.explanation_at(index));
            switch.is_none_or(|switch| !switch.is_given() || switch.is_on() == is_running)
        };
        self.start.engine() == engine && self.start.engine_switches().all(agrees)
    }

    pub fn flag(&self, index: usize) -> &'static Flag {
        self.start.flags[index].flag()
    }

    pub fn is_fixed(&self, index: usize) -> bool {
        self.fixed.contains_key(&index)
    }

    /// The case that is nearest to `wanted`, with as few changes as it takes. Returns `None` if it
    /// would disturb what the builder fixed.
    pub fn case(&self, wanted: &Values) -> Option<Case> {
        let values = self.with_requirements(wanted);
        let mut changes = values.clone();
        changes.retain(|&index, &mut is_on| self.must_be_set(index, is_on, &values));
        loop {
            let mut builder = self.builder.clone();
            for (&index, &is_on) in &changes {
                builder = builder.with_flag(self.flag(index), is_on);
            }
            let registry = builder.build().ok()?;
            let (snapshot, count) = (registry.snapshot(), changes.len());
            // A change without effect would get a warning, and could not be repeated with `flag`.
            changes.retain(|&index, is_on| snapshot.flags[index].enabled() == *is_on);
            if changes.len() == count {
                return Some(Case { registry, changes }).filter(|case| case.has(&self.fixed));
            }
        }
    }

    fn with_requirements(&self, wanted: &Values) -> Values {
        let catalog = self.start.catalog();
        let mut values = wanted.clone();
        values.extend(&self.fixed);
        // Backwards, each flag comes before those that it requires.
        for &index in catalog.order.iter().rev() {
            if values.get(&index) == Some(&true) {
                values.extend(catalog.dependencies(index).map(|needed| (needed, true)));
            }
        }
        values
    }

    /// Whether the flag at `index` needs to be told its value, while the others have `values`.
    fn must_be_set(&self, index: usize, is_on: bool, values: &Values) -> bool {
        let flag = &self.start.flags[index];
        let impliers = Vec::from_iter(self.start.catalog().impliers(index));
        if flag.is_set() || self.is_fixed(index) {
            false
        } else if impliers.is_empty() {
            is_on != own_choice(flag.rows()).is_some_and(Row::is_on)
        } else {
            !is_on || impliers.iter().all(|implier| values.get(implier) != Some(&true))
        }
    }

    /// A value for every flag, which depends only on `seed` and the flag's id.
    pub fn random_values(&self, seed: usize) -> Values {
        let catalog = self.start.catalog();
        let mut values = self.fixed.clone();
        for &index in catalog.order.iter().filter(|&&index| index < self.start.flags.len()) {
            let hasher = BuildHasherDefault::<DefaultHasher>::default();
            let is_heads = hasher.hash_one((seed as u64, self.flag(index).id())) & 1 == 1;
            // A flag that many others require would nearly always be turned on for one of them. So
            // with every other seed, those give way instead.
            let gives_way =
                seed % 2 == 1 && catalog.dependencies(index).any(|needed| !values[&needed]);
            values.entry(index).or_insert(is_heads && !gives_way);
        }
        values
    }
}
