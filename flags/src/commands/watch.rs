//! `watch`: the present values, and then each change.

use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};

use jarvis_registry::__private::Subject;
use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{Diagnostic, Snapshot, Source, Value};
use serde::Serialize;

use super::flags::warn_of_plugin;
use super::{Context, Outcome};
use crate::console::BOLD;

/// Why the command wakes.
enum Wake {
    Changed,
    #[cfg(unix)]
    ReaderGone,
}

/// One value that is followed.
struct Watched<'a> {
    name: String,
    target: Target<'a>,
    last_printed: Option<State>,
}

enum Target<'a> {
    Declared {
        subject: Subject<'a>,
        /// An opt-out's key has the opposite sense to its variable.
        is_key: bool,
    },
    TableKey,
}

#[derive(Serialize)]
struct State {
    value: Option<Value>,
    source: Source,
    /// The value that a flag would have after a restart, if that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pending: Option<bool>,
}

pub(super) fn run(context: &mut Context, names: &[String]) -> Outcome {
    // One wake that is waiting stands for any number, since each reads the newest values.
    let (sender, wakes) = mpsc::sync_channel(1);
    wake_when_reader_goes(sender.clone())?;
    let registry = context.registry.clone();
    let _subscription = registry.subscribe_all(move |_| _ = sender.try_send(Wake::Changed));

    let first = context.snapshot()?;
    let is_everything = names.is_empty();
    let mut watched =
        if is_everything { everything(&first) } else { find(context, &first, names)? };
    let _watcher = registry.watch()?;
    let mut warnings = Vec::new();
    loop {
        let snapshot = registry.snapshot();
        let earlier = warnings;
        warnings = if is_everything {
            snapshot.diagnostics().to_vec()
        } else {
            warnings_about(&watched, &snapshot)
        };
        context
            .console
            .errors
            .report_warnings(warnings.iter().filter(|new| !earlier.contains(new)));

        for own in &mut watched {
            if is_everything && own.last_printed.is_none() && own.is_unlisted(&snapshot) {
                continue;
            }
            own.print_if_changed(context, &snapshot)?;
        }
        if !matches!(wakes.recv(), Ok(Wake::Changed)) {
            return Ok(());
        }
    }
}

#[cfg(unix)]
fn wake_when_reader_goes(sender: SyncSender<Wake>) -> io::Result<()> {
    let thread = std::thread::Builder::new().name("output-watcher".into());
    thread.spawn(move || {
        if crate::console::wait_for_reader_to_go(None) {
            // It fails only if the command has ended already.
            let _ = sender.send(Wake::ReaderGone);
        }
    })?;
    Ok(())
}

/// Windows tells only a program that writes, so there the next line ends the command.
#[cfg(not(unix))]
fn wake_when_reader_goes(_: SyncSender<Wake>) -> io::Result<()> {
    Ok(())
}

/// Each flag by its id, and each setting by its key, or else its variable.
fn everything(snapshot: &Snapshot) -> Vec<Watched<'_>> {
    let catalog = snapshot.catalog();
    let flags = catalog.flags().iter().map(|&flag| {
        Watched::new(flag.id(), Target::Declared { subject: Subject::Flag(flag), is_key: true })
    });
    let settings = catalog.settings().map(|info| {
        let (subject, is_key) = (Subject::Setting(info), info.config_key().is_some());
        Watched::new(info.config_key().unwrap_or(info.env()), Target::Declared { subject, is_key })
    });
    flags.chain(settings).collect()
}

/// Each keeps the name that it was asked for by, since that is what the reader looks for.
fn find<'a>(
    context: &Context,
    snapshot: &'a Snapshot,
    names: &[String],
) -> Result<Vec<Watched<'a>>, Diagnostic> {
    let mut watched: Vec<Watched<'a>> = Vec::new();
    for name in names {
        if watched.iter().any(|earlier| earlier.name == *name) {
            continue;
        }
        // It refuses an unknown name, and a fatal value that is not valid.
        snapshot.get_by_name(name).inspect_err(|_| warn_of_plugin(context, name))?;
        let target = if snapshot.explain_key(name)?.is_some() {
            Target::TableKey
        } else {
            let found = snapshot.catalog().find(name)?;
            context.console.errors.report_warnings(&found.deprecation);
            Target::Declared { subject: found.subject, is_key: found.is_key }
        };
        watched.push(Watched::new(name, target));
    }
    Ok(watched)
}

fn warnings_about(watched: &[Watched<'_>], snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for warning in watched.iter().flat_map(|own| own.warnings(snapshot)) {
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

    /// Whether it is a flag that `list` would leave out.
    fn is_unlisted(&self, snapshot: &Snapshot) -> bool {
        match self.target {
            Target::Declared { subject: Subject::Flag(flag), .. } => {
                snapshot.explain(flag).is_some_and(|state| !state.is_listed())
            }
            _ => false,
        }
    }

    fn warnings<'s>(&self, snapshot: &'s Snapshot) -> Vec<&'s Diagnostic> {
        match self.target {
            Target::Declared { subject, .. } => snapshot.diagnostics_about(subject),
            Target::TableKey => match snapshot.explain_key(&self.name) {
                Ok(Some(state)) => snapshot.diagnostics_about_key(&state),
                _ => Vec::new(),
            },
        }
    }

    fn state(&self, snapshot: &Snapshot) -> Option<State> {
        match self.target {
            Target::Declared { subject: Subject::Flag(flag), .. } => {
                let state = snapshot.explain(flag)?;
                let value = Some(Value::Bool(state.enabled()));
                Some(State { value, source: state.source(), pending: state.pending() })
            }
            Target::Declared { subject: Subject::Setting(info), is_key } => {
                let state = snapshot.explain_setting(info)?;
                let value = match state.value() {
                    Some(value) if is_key => Some(state.as_key_says(value)),
                    value => value.cloned(),
                };
                Some(State { value, source: state.source(), pending: None })
            }
            Target::TableKey => {
                let state = snapshot.explain_key(&self.name).ok()??;
                Some(State { value: state.value().cloned(), source: state.source(), pending: None })
            }
        }
    }

    /// A value that only comes from another source has not changed.
    fn print_if_changed(&mut self, context: &mut Context, snapshot: &Snapshot) -> io::Result<()> {
        let Some(state) = self.state(snapshot) else { return Ok(()) };
        let is_same = |last: &State| last.value == state.value && last.pending == state.pending;
        if self.last_printed.as_ref().is_some_and(is_same) {
            return Ok(());
        }
        print(context, &masked_value(&self.name), &state)?;
        self.last_printed = Some(state);
        context.console.flush()
    }
}

/// A `Value` masks its own secrets, as text and as JSON.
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
