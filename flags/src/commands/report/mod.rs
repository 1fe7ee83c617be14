//! The `report` command, which prints one document for a bug report. The command works even if the
//! config files are broken.
//!
//! It holds the versions, each value that is set, the findings of `doctor`, the latest panics, the
//! last 50 lines of the global log, and the last 30 warnings and errors of the 50 latest sessions.

mod identity;
mod sessions;

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};

use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Problem, Snapshot, Source, Value};
use serde::Serialize;
use serde_json::Value as Json;

use self::identity::{Identity, without_user_field};
use self::sessions::SessionLine;
use super::{Context, Outcome, doctor, status};
use crate::wording::{on_off, unambiguous_text, winning_detail};

const MAX_LOG_LINES: usize = 50;
const MAX_PANIC_LINES: usize = 20;
const PRIVACY_WARNING: &str = "Secrets are masked as far as they can be found, but paths, names and log lines may still be private.";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    host: &'static str,
    host_version: Option<String>,
    library_version: &'static str,
    system: String,
    engine: &'static str,
    flags: Vec<ChangedValue>,
    settings: Vec<ChangedValue>,
    tables: Vec<ChangedValue>,
    findings: Vec<Diagnostic>,
    panics: Vec<String>,
    log: Vec<String>,
    session_log: Vec<SessionLine>,
}

/// A flag, a setting or a key of a config table. The report lists it because somebody has set it,
/// or because it differs from its default.
#[derive(Serialize)]
struct ChangedValue {
    name: String,
    value: String,
    source: Source,
    detail: String,
}

/// Prints the report. `host_findings` are the results of the host program's own checks.
pub(crate) fn run(context: &mut Context, host_findings: Vec<Diagnostic>) -> Outcome {
    let (registry, snapshot) = (&context.registry, context.registry.snapshot());
    let mut findings = doctor::findings(registry, host_findings);
    let log = registry.last_log_lines(MAX_LOG_LINES, |_| true).unwrap_or_else(|error| {
        findings.push(error);
        Vec::new()
    });
    // A log that cannot be read has just been reported.
    let panics = registry.last_log_lines(MAX_PANIC_LINES, is_panic).unwrap_or_default();
    let session_log = sessions::latest_problems(registry, &mut findings);
    let report = Report {
        host: context.host().name(),
        host_version: snapshot.host_version().map(str::to_owned),
        library_version: env!("CARGO_PKG_VERSION"),
        system: system(),
        engine: snapshot.engine().name(),
        flags: changed_flags(&snapshot),
        settings: changed_settings(&snapshot),
        tables: changed_table_keys(&snapshot),
        findings,
        panics: panics.iter().map(|line| without_user_field(line)).collect(),
        log: log.iter().map(|line| without_user_field(line)).collect(),
        session_log,
    };
    // Any value may contain a secret, so mask all text. Mask before hiding the user's name: a
    // secret may contain the name, and the masker would miss the altered secret.
    let (masker, identity) = (registry.masker(), Identity::of(registry.environment()));
    let redact = |text: &str| identity.hide(&masker.mask(text));
    if context.json {
        let mut json = serde_json::to_value(&report).map_err(io::Error::from)?;
        redact_json(&mut json, &redact);
        context.console.json(&json)?;
    } else {
        report.write_markdown(&mut context.console, redact)?;
    }
    context.console.flush()?;
    context.console.errors.report(&Diagnostic::note(
        Problem::Exposed,
        format!("read the report before you post it. {PRIVACY_WARNING}"),
    ));
    Ok(())
}

fn is_panic(line: &str) -> bool {
    line.split_once(' ').is_some_and(|(_time, rest)| rest.starts_with("ERROR panicked: "))
}

/// Applies `redact` to the strings in `json`. Fields that hold a fixed word, such as `severity`,
/// are skipped, because scripts rely on the exact word.
fn redact_json(json: &mut Json, redact: &impl Fn(&str) -> String) {
    const FIXED_FIELDS: [&str; 5] = ["host", "engine", "source", "severity", "problem"];
    match json {
        Json::String(text) => *text = redact(text),
        Json::Array(items) => items.iter_mut().for_each(|item| redact_json(item, redact)),
        Json::Object(fields) => {
            for (name, value) in fields {
                if !FIXED_FIELDS.contains(&name.as_str()) {
                    redact_json(value, redact);
                }
            }
        }
        _ => {}
    }
}

fn system() -> String {
    #[cfg(unix)]
    return format!("{OS} {} {ARCH}", rustix::system::uname().release().to_string_lossy());
    #[cfg(not(unix))]
    format!("{OS} {ARCH}")
}

fn changed_flags(snapshot: &Snapshot) -> Vec<ChangedValue> {
    snapshot
        .explain_all()
        .iter()
        .filter(|explanation| {
            explanation.enabled() != explanation.flag().default_enabled() || explanation.is_set()
        })
        .map(|explanation| ChangedValue {
            name: explanation.flag().id().to_owned(),
            value: on_off(explanation.enabled()).to_owned(),
            source: explanation.source(),
            detail: winning_detail(explanation),
        })
        .collect()
}

fn changed_settings(snapshot: &Snapshot) -> Vec<ChangedValue> {
    snapshot
        .explain_all_settings()
        .iter()
        .filter(|explanation| explanation.is_given())
        .map(|explanation| ChangedValue {
            name: explanation.declaration().name().to_owned(),
            value: explanation
                .value()
                .map_or("no value".to_owned(), |value| unambiguous_text(explanation, value)),
            source: explanation.source(),
            detail: winning_detail(explanation),
        })
        .collect()
}

fn changed_table_keys(snapshot: &Snapshot) -> Vec<ChangedValue> {
    snapshot
        .explain_all_table_keys()
        .iter()
        .filter(|key| status::is_chosen(key))
        .map(|key| ChangedValue {
            name: key.name(),
            value: key.public_value().map_or("set".to_owned(), Value::to_string),
            source: key.source(),
            detail: winning_detail(key),
        })
        .collect()
}

impl Report {
    fn write_markdown(
        &self,
        output: &mut impl Write,
        redact: impl Fn(&str) -> String,
    ) -> io::Result<()> {
        writeln!(
            output,
            "# Report from {}\n\n<!-- Read this before you post it. {PRIVACY_WARNING} -->",
            self.host
        )?;
        let versions = vec![
            format!(
                "{} {}",
                self.host,
                self.host_version.as_deref().unwrap_or("(version not known)")
            ),
            format!("jarvis-flags {}", self.library_version),
            format!("engine {}", self.engine),
            self.system.clone(),
        ];
        let value_lines = |values: &[ChangedValue]| {
            let line = |ChangedValue { name, value, source, detail }: &ChangedValue| {
                format!("{name} is {value} (source: {source}) {detail}")
            };
            values.iter().map(line).collect()
        };
        let finding_line = |finding: &Diagnostic| format!("{}: {finding}", finding.severity());
        let session_line =
            |SessionLine { session, line }: &SessionLine| format!("{session}  {line}");
        for (heading, lines) in [
            ("Versions and system", versions),
            ("Flags that are set, or differ from their defaults", value_lines(&self.flags)),
            (
                "Settings that are set",
                [value_lines(&self.settings), value_lines(&self.tables)].concat(),
            ),
            ("Findings of doctor", self.findings.iter().map(finding_line).collect()),
            ("Latest panics, with the experiments involved", self.panics.clone()),
            ("Last lines of the global log", self.log.clone()),
            (
                "Latest warnings and errors of the sessions",
                self.session_log.iter().map(session_line).collect(),
            ),
        ] {
            let text: Vec<_> =
                lines.iter().map(|line| printable(redact(line).trim_end())).collect();
            writeln!(
                output,
                "\n## {heading}\n\n{}",
                if text.is_empty() { "None.".to_owned() } else { fenced(&text.join("\n")) }
            )?;
        }
        Ok(())
    }
}

/// Puts `text` in a Markdown code block. The fence has more backticks than the longest run of
/// backticks in `text`, so that nothing in `text` can end the block.
fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}
