//! The `watch` command, which prints the current values and then each change to a value.

use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};

use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{Diagnostic, Explanation, KeyExplanation, Snapshot, Source, Value};
use serde::Serialize;

use super::{Context, Outcome};
use crate::console::BOLD;

/// Why the command's loop wakes up.
enum Wake {
    Changed,
    /// The process that reads our output has closed it.
    #[cfg(unix)]
    OutputClosed,
}

/// One watched item: a flag, a setting or a key of a config table.
struct Watched {
    /// The name as the user spelt it, because the reader of the output looks for that spelling.
    name: String,
    /// A name that surely means this item. A flag's id may also be the key of a setting.
    exact_name: String,
    last_printed: Option<State>,
}

/// The current value of something that is watched, and where the value comes from.
#[derive(Serialize)]
struct State {
    value: Option<Value>,
    source: Source,
    /// The value that a flag would have after a restart, if it differs from the current value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pending: Option<bool>,
}

pub(super) fn run(context: &mut Context, names: &[String]) -> Outcome {
    // A queue with room for one message is enough. The loop always reads the latest values, so one
    // message covers any number of changes.
    let (sender, wakes) = mpsc::sync_channel(1);
    wake_when_output_closes(sender.clone())?;
    let registry = context.registry.clone();
    let _subscription = registry.subscribe_all(move |_| _ = sender.try_send(Wake::Changed));

    let initial_snapshot = context.snapshot()?;
    let watches_everything = names.is_empty();
    let mut watched_items = if watches_everything {
        all_items(&initial_snapshot)
    } else {
        named_items(context, &initial_snapshot, names)?
    };
    let _watcher = registry.watch()?;
    let mut reported_warnings: Vec<Diagnostic> = Vec::new();
    loop {
        let snapshot = registry.snapshot();
        let current_warnings = if watches_everything {
            snapshot.diagnostics().to_vec()
        } else {
            warnings_about(&watched_items, &snapshot)
        };
        let new_warnings =
            current_warnings.iter().filter(|warning| !reported_warnings.contains(warning));
        context.console.errors.report_warnings(new_warnings);
        reported_warnings = current_warnings;

        for item in &mut watched_items {
            // An internal flag is left out until somebody sets it.
            if watches_everything && item.last_printed.is_none() && item.is_unlisted(&snapshot) {
                continue;
            }
            item.print_if_changed(context, &snapshot)?;
        }
        if !matches!(wakes.recv(), Ok(Wake::Changed)) {
            return Ok(());
        }
    }
}

#[cfg(unix)]
fn wake_when_output_closes(sender: SyncSender<Wake>) -> io::Result<()> {
    let thread = std::thread::Builder::new().name("output-watcher".into());
    thread.spawn(move || {
        if crate::console::wait_for_stdout_to_close(None) {
            // Sending fails only if the command has already ended.
            let _ = sender.send(Wake::OutputClosed);
        }
    })?;
    Ok(())
}

/// On Windows a program learns of a closed pipe only by writing to it. So on Windows the command
/// ends when it prints its next line.
#[cfg(not(unix))]
fn wake_when_output_closes(_: SyncSender<Wake>) -> io::Result<()> {
    Ok(())
}

/// Returns an item for every flag and setting. A flag goes by its id. A setting goes by its config
/// key, or by its environment variable if it has no key.
fn all_items(snapshot: &Snapshot) -> Vec<Watched> {
    let flags = snapshot.explain_all().iter().map(|flag| &**flag);
    let item = |explanation: &KeyExplanation| Watched {
        name: explanation.name(),
        exact_name: explanation.key().unwrap_or_else(|| explanation.name()),
        last_printed: None,
    };
    flags.chain(snapshot.explain_all_settings()).map(item).collect()
}

fn named_items(
    context: &Context,
    snapshot: &Snapshot,
    names: &[String],
) -> Result<Vec<Watched>, Diagnostic> {
    let mut watched_items: Vec<Watched> = Vec::new();
    for name in names {
        if watched_items.iter().any(|item| item.name == *name) {
            continue;
        }
        // Fail if the name is unknown, or if the setting has an invalid value that would stop the
        // program from starting.
        context.explain(snapshot, name)?;
        snapshot.get_by_name(name)?;
        watched_items.push(Watched {
            name: name.clone(),
            exact_name: name.clone(),
            last_printed: None,
        });
    }
    Ok(watched_items)
}

fn warnings_about(watched_items: &[Watched], snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for warning in watched_items.iter().flat_map(|item| item.warnings(snapshot)) {
        if !warnings.contains(warning) {
            warnings.push(warning.clone());
        }
    }
    warnings
}

impl Watched {
    fn explain(&self, snapshot: &Snapshot) -> Option<KeyExplanation> {
        snapshot.explain_name(&self.exact_name).ok()
    }

    fn as_flag<'s>(&self, snapshot: &'s Snapshot) -> Option<&'s Explanation> {
        snapshot.explain(self.explain(snapshot)?.declaration().flag()?)
    }

    /// Whether this is an internal flag that `list` would leave out.
    fn is_unlisted(&self, snapshot: &Snapshot) -> bool {
        self.as_flag(snapshot).is_some_and(|flag| !flag.is_listed())
    }

    fn warnings<'s>(&self, snapshot: &'s Snapshot) -> Vec<&'s Diagnostic> {
        self.explain(snapshot).map_or_else(Vec::new, |key| snapshot.diagnostics_about(&key))
    }

    fn state(&self, snapshot: &Snapshot) -> Option<State> {
        let explanation = self.explain(snapshot)?;
        let pending = self.as_flag(snapshot).and_then(Explanation::pending);
        Some(State { value: explanation.value().cloned(), source: explanation.source(), pending })
    }

    /// Prints a line if the value differs from the last printed value. If only the value's source
    /// has changed, nothing is printed.
    fn print_if_changed(&mut self, context: &mut Context, snapshot: &Snapshot) -> io::Result<()> {
        let Some(state) = self.state(snapshot) else { return Ok(()) };
        let is_same = |last_state: &State| {
            last_state.value == state.value && last_state.pending == state.pending
        };
        if self.last_printed.as_ref().is_some_and(is_same) {
            return Ok(());
        }
        print(context, &masked_value(&self.name), &state)?;
        self.last_printed = Some(state);
        context.console.flush()
    }
}

/// Prints one line. No secret can appear in it, because a `Value` masks its own secrets, both as
/// text and as JSON.
fn print(context: &mut Context, name: &str, state: &State) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        name: &'a str,
        #[serde(flatten)]
        state: &'a State,
        secret: bool,
    }
    if context.json {
        let secret = state.value.as_ref().is_some_and(Value::holds_secret);
        return context.console.json_line(&Line { name, state, secret });
    }
    let (name, source) = (printable(name), state.source);
    let value = match &state.value {
        Some(value) => format!("= {value}"),
        None => "has no value".to_owned(),
    };
    let pending = match state.pending {
        Some(pending) => format!("; {pending} after a restart"),
        None => String::new(),
    };
    writeln!(context.console, "{BOLD}{name}{BOLD:#} {value} (source: {source}{pending})")
}
