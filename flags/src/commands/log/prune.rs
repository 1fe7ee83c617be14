//! The `log prune` command, which removes old files of the sessions' logs.

use std::io::{self, Write};
use std::time::Duration;

use clap::{Arg, ArgGroup, ArgMatches, Command};
use jarvis_registry::logs::{Prune, Pruned, StoredFile};
use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Problem, Severity};
use serde_json::json;

use super::option_names::{self, deferred_args};
use super::units;
use crate::commands::{Context, Failure, Outcome};
use crate::console::Console;
use crate::wording::counted;

const OLDER_THAN: &str = "flags.older-than";
const MAX_SIZE: &str = "flags.max-size";

#[derive(Debug)]
pub(crate) struct Arguments {
    older_than: Option<Duration>,
    /// The `6` of `--older-than 6m`. We keep it to warn that `m` means minutes, not months.
    typed_minutes: Option<u64>,
    max_size: Option<u64>,
    dry_run: bool,
}

deferred_args!(Arguments);

impl Arguments {
    fn add_options(command: Command) -> Command {
        let older_than = Arg::new(OLDER_THAN)
            .value_name("AGE")
            .value_parser(units::parse_age)
            .help("Remove the files last written longer ago than this, such as 30d or 6months");
        let max_size = Arg::new(MAX_SIZE)
            .value_name("SIZE")
            .value_parser(units::parse_size)
            .help("Remove the oldest files until the rest fit in this, such as 500MiB");
        let command = option_names::add(command, ["older-than", "log-older-than"], older_than);
        let command = option_names::add(command, ["max-size", "log-max-size"], max_size);
        let limits = ArgGroup::new("flags.limits").args([OLDER_THAN, MAX_SIZE]);
        option_names::add_dry_run(command, "Show which files would go, and remove none")
            .group(limits.required(true).multiple(true))
    }

    fn from_matches(matches: &ArgMatches) -> Self {
        let typed_age = matches.get_raw(OLDER_THAN).and_then(|mut values| values.next()?.to_str());
        Self {
            older_than: matches.get_one(OLDER_THAN).copied(),
            typed_minutes: typed_age.and_then(|age| age.strip_suffix('m')?.trim().parse().ok()),
            max_size: matches.get_one(MAX_SIZE).copied(),
            dry_run: option_names::is_dry_run(matches),
        }
    }
}

pub(super) fn run(context: &mut Context, arguments: &Arguments) -> Outcome {
    let Arguments { older_than, typed_minutes, max_size, dry_run } = *arguments;
    // Fail if the program has no home folder.
    context.registry.home()?;
    let errors = context.console.errors;
    // Files from the last hour are never removed, so a user who types less than `60m` probably
    // means months.
    if let Some(number @ 1..60) = typed_minutes {
        let message = format!("`{number}m` is in minutes, not months");
        let fix = format!("for months, write `{number}months`");
        errors.report(&Diagnostic::warning(Problem::InvalidValue, message).with_fix(fix));
    }
    let mut prune = Prune::new().dry_run(dry_run);
    if let Some(age) = older_than {
        prune = prune.older_than(age);
    }
    if let Some(size) = max_size {
        prune = prune.max_size(size);
    }
    let pruned = context.registry.prune_logs(prune);

    pruned.diagnostics().iter().for_each(|problem| errors.report(problem));
    let has_failed =
        pruned.diagnostics().iter().any(|problem| problem.severity() == Severity::Error);
    if !has_failed && max_size.is_some_and(|limit| pruned.bytes_left() > limit) {
        let message =
            "the sessions' logs stay above the limit: files written in the last hour are kept";
        errors
            .report(&Diagnostic::warning(Problem::Conflict, message).with_fix("prune again later"));
    }
    if context.json {
        print_json(&mut context.console, &pruned, dry_run)?;
    } else {
        print(&mut context.console, &pruned, arguments)?;
    }
    if has_failed { Err(Failure::Reported) } else { Ok(()) }
}

fn removed_bytes(pruned: &Pruned) -> u64 {
    pruned.files().iter().map(StoredFile::bytes).sum()
}

fn print(console: &mut Console, pruned: &Pruned, arguments: &Arguments) -> io::Result<()> {
    for file in pruned.files() {
        let (time, size) = (units::timestamp(file.last_write()), units::size(file.bytes()));
        writeln!(console, "{time}  {size:>10}  {}", printable(&file.path().to_string_lossy()))?;
    }
    let (files, size_left) =
        (counted(pruned.files().len(), "file"), units::size(pruned.bytes_left()));
    let verb = if arguments.dry_run { "Would remove" } else { "Removed" };
    let reason = match (arguments.older_than.map(units::age_in_words), arguments.max_size) {
        (Some(age), None) => format!(" older than {age}"),
        (Some(age), Some(size)) => format!(" older than {age} or past {}", units::size(size)),
        (None, _) => String::new(),
    };
    let summary = format!(
        "{verb} {files} ({}){reason}, leaving {size_left} of session logs.",
        units::size(removed_bytes(pruned))
    );
    console.paragraph("", &summary)
}

fn print_json(console: &mut Console, pruned: &Pruned, dry_run: bool) -> io::Result<()> {
    let entry = |file: &StoredFile| {
        json!({
            "path": file.path().to_string_lossy(),
            "bytes": file.bytes(),
            "lastWrite": units::timestamp(file.last_write()),
        })
    };
    console.json(&json!({
        "dryRun": dry_run,
        "files": pruned.files().iter().map(entry).collect::<Vec<_>>(),
        "bytes": removed_bytes(pruned),
        "bytesLeft": pruned.bytes_left(),
    }))
}
