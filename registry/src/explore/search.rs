//! [`Search`]: which combinations to run.
//!
//! A run stands for every combination that agrees with it on the flags that it read. If it read `a`,
//! `b` and `c`, the others fall into three groups: `a` differs; `a` agrees and `b` differs; both
//! agree and `c` differs. Each group gets a run, and is split again by what that run reads. This
//! leaves nothing out in whatever order threads read the flags.

use std::collections::VecDeque;
use std::rc::Rc;

use super::report;
use super::run::Run;
use super::space::{Space, Values};
use crate::live::Registry;

/// These limits hold for each engine.
const MAX_PATHS: usize = 256;
/// One random run in 8 has any given values of three flags, so the chance that 200 all miss them is
/// below one in 10^11.
const RANDOM_RUNS: usize = 200;
/// A random combination is lost if it takes away what one of the builder's settings needs.
const MAX_SEEDS: usize = 10 * RANDOM_RUNS;
/// The paths with the fewest changes come first, so more failures would teach nothing.
const MAX_FAILURES: usize = 10;

pub(super) struct Search<'a> {
    test: &'a mut dyn FnMut(&Registry),
    /// The runs that count, without those that shrink a failure or check a result.
    pub runs: Vec<Run<'a>>,
}

/// The combinations that agree with `path` before `position`, and differ from it there.
struct Group {
    path: Rc<[(usize, bool)]>,
    position: usize,
    /// The number of the run that took `path`.
    parent: usize,
}

impl<'a> Search<'a> {
    pub fn new(test: &'a mut dyn FnMut(&Registry)) -> Self {
        Self { test, runs: Vec::new() }
    }

    /// Runs the test throughout `space`, and returns whether that took every path.
    pub fn cover(&mut self, space: &'a Space) -> Result<bool, String> {
        if self.follow_paths(space)? {
            return Ok(true);
        }
        let cases = (0..MAX_SEEDS).filter_map(|seed| space.case(&space.random_values(seed)));
        for case in cases.take(RANDOM_RUNS) {
            if self.runs.iter().any(|run| run.panic.is_some()) {
                break;
            }
            self.runs.push(Run::new(space, case, self.test));
        }
        Ok(false)
    }

    fn follow_paths(&mut self, space: &'a Space) -> Result<bool, String> {
        let first = self.runs.len();
        let mut groups = VecDeque::new();
        let start = self.run(space, &Values::new()).ok_or("the registry cannot be built again")?;
        self.add(start, Vec::new(), &mut groups);
        while let Some(Group { path, position, parent }) = groups.pop_front() {
            let (flipped, was_on) = path[position];
            let path = [&path[..position], &[(flipped, !was_on)]].concat();
            let wanted = Values::from_iter(path.iter().copied());
            let Some(case) = space.case(&wanted).filter(|case| case.has(&wanted)) else { continue };
            let own_runs = &self.runs[first..];
            let failures = own_runs.iter().filter(|run| run.panic.is_some()).count();
            if own_runs.len() == MAX_PATHS || failures == MAX_FAILURES {
                return Ok(false);
            }
            let run = Run::new(space, case, self.test);
            // The test was told the same as before, and yet did not get to this flag. That can have
            // a good reason, such as a session's own overrides, so it takes a repeat to be sure.
            if run.read_of(flipped).is_none() {
                self.ensure_repeats(&self.runs[parent].clone())?;
            }
            self.add(run, path, &mut groups);
        }
        Ok(true)
    }

    /// Counts `run`, which was asked to start with `path`, and splits off what it does not stand for.
    fn add(&mut self, run: Run<'a>, mut path: Vec<(usize, bool)>, groups: &mut VecDeque<Group>) {
        let (given, parent) = (Values::from_iter(path.iter().copied()), self.runs.len());
        for read in &run.reads {
            if !given.contains_key(&read.index) && !run.space.is_fixed(read.index) {
                path.push((read.index, read.is_on));
            }
        }
        let path: Rc<[_]> = path.into();
        let positions = given.len()..path.len();
        groups.extend(positions.map(|position| Group { path: path.clone(), position, parent }));
        self.runs.push(run);
    }

    fn run(&mut self, space: &'a Space, values: &Values) -> Option<Run<'a>> {
        Some(Run::new(space, space.case(values)?, self.test))
    }

    /// Fails if the same flags now give other reads or another outcome. It tries twice, to catch a
    /// test that alternates.
    fn ensure_repeats(&mut self, run: &Run<'a>) -> Result<(), String> {
        for _ in 0..2 {
            let again = self.run(run.space, &run.changes);
            again.map_or(Ok(()), |again| report::ensure_same(run, &again))?;
        }
        Ok(())
    }

    /// The failure with the fewest changes, after taking away every change that it can do without.
    pub fn smallest_failure(&mut self) -> Result<Option<Run<'a>>, String> {
        let failures = self.runs.iter().filter(|run| run.panic.is_some());
        let Some(mut failure) = failures.min_by_key(|run| run.changes.len()).cloned() else {
            return Ok(None);
        };
        let mut at_once = failure.changes.len().div_ceil(2);
        while at_once > 0 {
            let indexes = Vec::from_iter(failure.changes.keys().copied());
            match indexes.chunks(at_once).find_map(|dropped| self.fails_without(&failure, dropped))
            {
                Some(smaller) => failure = smaller,
                None => at_once /= 2,
            }
        }
        self.ensure_repeats(&failure)?;
        Ok(Some(failure))
    }

    fn fails_without(&mut self, failure: &Run<'a>, dropped: &[usize]) -> Option<Run<'a>> {
        let mut values = failure.changes.clone();
        values.retain(|index, _| !dropped.contains(index));
        // A flag comes back if one of the remaining flags requires it.
        let is_smaller = |changes: &Values| changes.len() < failure.changes.len();
        let case = failure.space.case(&values).filter(|case| is_smaller(&case.changes))?;
        Some(Run::new(failure.space, case, self.test)).filter(|run| run.panic.is_some())
    }
}
