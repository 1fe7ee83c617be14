//! The `log prune` command, which removes old files of the sessions' logs.

use std::io::{self, Write};
use std::time::Duration;

use clap::{ArgGroup, Args};
use jarvis_registry::logs::{Prune, Pruned, StoredFile};
use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Problem, Severity};
use serde_json::json;

use super::units;
use crate::commands::{Context, Failure, Outcome};
use crate::console::Console;
use crate::wording::counted;

#[derive(Debug, Args)]
#[group(skip)]
#[command(group = ArgGroup::new("flags.limits").required(true).multiple(true))]
pub(crate) struct Arguments {
    /// Remove the files last written longer ago than this, such as 30d or 6months
    #[arg(id = "flags.older-than", long = "older-than", value_name = "AGE", value_parser = Age::parse, group = "flags.limits")]
    older_than: Option<Age>,
    /// Remove the oldest files until the rest fit in this, such as 500MiB
    #[arg(id = "flags.max-size", long = "max-size", value_name = "SIZE", value_parser = units::parse_size, group = "flags.limits")]
    max_size: Option<u64>,
    // The id is plain on purpose, so that this is the same option as a host's global `--dry-run`.
    /// Show which files would go, and remove none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Debug, Clone, Copy)]
struct Age {
    duration: Duration,
    /// The `6` of `--older-than 6m`. We keep it to warn that `m` means minutes, not months.
    typed_minutes: Option<u64>,
}

impl Age {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let typed_minutes = text.strip_suffix('m').and_then(|number| number.trim().parse().ok());
        Ok(Self { duration: units::parse_age(text)?, typed_minutes })
    }
}

pub(super) fn run(context: &mut Context, arguments: &Arguments) -> Outcome {
    let Arguments { older_than: age, max_size, dry_run } = *arguments;
    let older_than = age.map(|age| age.duration);
    let typed_minutes = age.and_then(|age| age.typed_minutes);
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
    let age = arguments.older_than.map(|age| units::age_in_words(age.duration));
    let reason = match (age, arguments.max_size) {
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
