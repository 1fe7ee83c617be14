//! The `watch` command, which prints the current values and then each change to a value.

use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};

use jarvis_registry::__private::Subject;
use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{Diagnostic, Snapshot, Source, Value};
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
struct Watched<'a> {
    name: String,
    target: Target<'a>,
    last_printed: Option<State>,
}

enum Target<'a> {
    /// A flag or a setting.
    Declared {
        subject: Subject<'a>,
        /// True if the name is a config key or a flag's id, and false if it is an environment
        /// variable. The key and the variable of an opt-out setting have opposite values.
        is_key: bool,
    },
    TableKey,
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
fn all_items(snapshot: &Snapshot) -> Vec<Watched<'_>> {
    let catalog = snapshot.catalog();
    let flags = catalog.flags().iter().map(|&flag| {
        Watched::new(flag.id(), Target::Declared { subject: Subject::Flag(flag), is_key: true })
    });
    let settings = catalog.settings().map(|info| {
        let (subject, is_key) = (Subject::Setting(info), info.config_key().is_some());
        Watched::new(info.config_key().unwrap_or(info.name()), Target::Declared { subject, is_key })
    });
    flags.chain(settings).collect()
}

/// Looks up `names`. Each name is later printed as the user spelt it, because the reader of the
/// output looks for that spelling.
fn named_items<'a>(
    context: &Context,
    snapshot: &'a Snapshot,
    names: &[String],
) -> Result<Vec<Watched<'a>>, Diagnostic> {
    let mut watched_items: Vec<Watched<'a>> = Vec::new();
    for name in names {
        if watched_items.iter().any(|item| item.name == *name) {
            continue;
        }
        // Fail if the name is unknown, or if the setting has an invalid value that would stop the
        // program from starting.
        snapshot.get_by_name(name).inspect_err(|_| context.warn_of_rejected_manifest(name))?;
        let target = if snapshot.explain_key(name)?.is_some() {
            Target::TableKey
        } else {
            let lookup = snapshot.catalog().find(name)?;
            context.console.errors.report_warnings(&lookup.deprecation);
            Target::Declared { subject: lookup.subject, is_key: lookup.is_key }
        };
        watched_items.push(Watched::new(name, target));
    }
    Ok(watched_items)
}

fn warnings_about(watched_items: &[Watched<'_>], snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for warning in watched_items.iter().flat_map(|item| item.warnings(snapshot)) {
        if !warnings.contains(warning) {
            warnings.push(warning.clone());
        }
    }
    warnings
}

impl<'a> Watched<'a> {
    fn new(name: &str, target: Target<'a>) -> Self {
        Self { name: name.to_owned(), target, last_printed: None }
    }

    /// Whether this is an internal flag that `list` would leave out.
    fn is_unlisted(&self, snapshot: &Snapshot) -> bool {
        match self.target {
            Target::Declared { subject: Subject::Flag(flag), .. } => {
                snapshot.explain(flag).is_some_and(|explanation| !explanation.is_listed())
            }
            _ => false,
        }
    }

    fn warnings<'s>(&self, snapshot: &'s Snapshot) -> Vec<&'s Diagnostic> {
        match self.target {
            Target::Declared { subject, .. } => snapshot.diagnostics_about(subject),
            Target::TableKey => match snapshot.explain_key(&self.name) {
                Ok(Some(explanation)) => snapshot.diagnostics_about_key(&explanation),
                _ => Vec::new(),
            },
        }
    }

    fn state(&self, snapshot: &Snapshot) -> Option<State> {
        match self.target {
            Target::Declared { subject: Subject::Flag(flag), .. } => {
                let explanation = snapshot.explain(flag)?;
                let value = Some(Value::Bool(explanation.enabled()));
                Some(State { value, source: explanation.source(), pending: explanation.pending() })
            }
            Target::Declared { subject: Subject::Setting(info), is_key } => {
                let explanation = snapshot.explain_setting(info)?;
                let value = match explanation.value() {
                    Some(value) if is_key => Some(explanation.as_key_says(value)),
                    value => value.cloned(),
                };
                Some(State { value, source: explanation.source(), pending: None })
            }
            Target::TableKey => {
                let explanation = snapshot.explain_key(&self.name).ok()??;
                Some(State {
                    value: explanation.value().cloned(),
                    source: explanation.source(),
                    pending: None,
                })
            }
        }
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
