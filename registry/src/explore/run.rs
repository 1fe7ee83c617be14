//! [`Run`]: one call of the test.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::space::{Case, Space, Values};
use crate::live::Registry;
use crate::model::CodePlace;

#[derive(Clone)]
pub(super) struct Run<'a> {
    pub space: &'a Space,
    pub changes: Values,
    /// The flags that the test read, the earliest first.
    pub reads: Vec<Read>,
    /// The place and the message of the test's panic.
    pub panic: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Read {
    pub index: usize,
    /// The value when the run started. The test itself may have changed it since.
    pub is_on: bool,
    pub place: CodePlace,
}

impl<'a> Run<'a> {
    pub fn new(space: &'a Space, case: Case, test: &mut dyn FnMut(&Registry)) -> Self {
        let start = case.registry.snapshot();
        let panic = catch_quietly(|| test(&case.registry));
        let reads = start.inputs.reads.in_order().into_iter();
        let reads =
            reads.map(|(index, place)| Read { index, is_on: start.flags[index].enabled(), place });
        Self { space, changes: case.changes, reads: reads.collect(), panic }
    }

    pub fn read_of(&self, index: usize) -> Option<&Read> {
        self.reads.iter().find(|read| read.index == index)
    }
}

thread_local! {
    static IS_QUIET: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

/// Calls `test`, and returns the words of its panic instead of printing them.
///
/// A process has one panic hook, and other tests run beside this one. So the hook is installed once
/// and stays, and hands every other thread's panic to the previous hook.
fn catch_quietly(test: impl FnOnce()) -> Option<String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if IS_QUIET.get() {
                LAST_PANIC.set(Some(info.to_string()))
            } else {
                previous_hook(info)
            }
        }));
    });
    let was_quiet = IS_QUIET.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(test));
    IS_QUIET.set(was_quiet);
    let (from_hook, payload) = (LAST_PANIC.take(), outcome.err()?);
    // The hook does not see a panic that is passed on from another thread or a task.
    from_hook.or_else(|| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        Some(format!("panicked:\n{}", text.unwrap_or("(not text)")))
    })
}
