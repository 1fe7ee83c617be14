//! `report`: one document for a bug report. It works whatever is broken.

mod identity;
mod sessions;

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};

use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Problem, Snapshot, Source};
use serde::Serialize;
use serde_json::Value as Json;

use self::identity::{Identity, without_user_field};
use self::sessions::SessionLine;
use super::{Context, Outcome, doctor, status};
use crate::wording::{on_off, setting_value, winning_detail};

const LOG_LINES: usize = 50;
const ADVICE: &str = "Secrets are masked as far as they can be found, but paths, names and log lines may still be private.";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    host: &'static str,
    host_version: Option<String>,
    library_version: &'static str,
    system: String,
    engine: &'static str,
    flags: Vec<Difference>,
    settings: Vec<Difference>,
    tables: Vec<Difference>,
    findings: Vec<Diagnostic>,
    log: Vec<String>,
    session_log: Vec<SessionLine>,
}

#[derive(Serialize)]
struct Difference {
    name: String,
    value: String,
    source: Source,
    detail: String,
}

pub(crate) fn run(context: &mut Context, more: Vec<Diagnostic>) -> Outcome {
    let (registry, snapshot) = (&context.registry, context.registry.snapshot());
    let mut findings = doctor::findings(registry, more);
    let log = registry.last_log_lines(LOG_LINES).unwrap_or_else(|error| {
        findings.push(error);
        Vec::new()
    });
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
        log: log.iter().map(|line| without_user_field(line)).collect(),
        session_log,
    };
    // A held secret may stand in any value, so the whole is masked once more. That comes first,
    // since a secret that has the user's name in it would not be found afterwards.
    let (masker, identity) = (registry.masker(), Identity::of(registry.environment()));
    let clean = |text: &str| identity.hide(&masker.mask(text));
    if context.json {
        let mut json = serde_json::to_value(&report).map_err(io::Error::from)?;
        clean_json(&mut json, &clean);
        context.console.json(&json)?;
    } else {
        report.write_markdown(&mut context.console, clean)?;
    }
    context.console.flush()?;
    context.console.errors.report(&Diagnostic::note(
        Problem::Exposed,
        format!("read the report before you post it. {ADVICE}"),
    ));
    Ok(())
}

/// Applies `clean` to the free text in `json`. The other texts are fixed words that scripts match on.
fn clean_json(json: &mut Json, clean: &impl Fn(&str) -> String) {
    const FIXED_WORDS: [&str; 5] = ["host", "engine", "source", "severity", "problem"];
    match json {
        Json::String(text) => *text = clean(text),
        Json::Array(items) => items.iter_mut().for_each(|item| clean_json(item, clean)),
        Json::Object(fields) => {
            for (name, value) in fields {
                if !FIXED_WORDS.contains(&name.as_str()) {
                    clean_json(value, clean);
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

fn changed_flags(snapshot: &Snapshot) -> Vec<Difference> {
    let changed = snapshot
        .explain_all()
        .iter()
        .filter(|state| state.enabled() != state.flag().default_enabled() || state.is_set());
    let differences = changed.map(|state| Difference {
        name: state.flag().id().to_owned(),
        value: on_off(state.enabled()).to_owned(),
        source: state.source(),
        detail: winning_detail(state.layers()),
    });
    differences.collect()
}

fn changed_settings(snapshot: &Snapshot) -> Vec<Difference> {
    let chosen = snapshot.explain_all_settings().iter().filter(|state| state.is_given());
    let differences = chosen.map(|state| Difference {
        name: state.setting().name().to_owned(),
        value: state
            .value()
            .map_or("no value".to_owned(), |value| setting_value(state.setting(), value)),
        source: state.source(),
        detail: winning_detail(state.layers()),
    });
    differences.collect()
}

fn changed_table_keys(snapshot: &Snapshot) -> Vec<Difference> {
    let differences = status::chosen_table_keys(snapshot).into_iter().map(|leaf| Difference {
        value: leaf.value.unless_private().unwrap_or("set".to_owned()),
        name: leaf.key,
        source: leaf.source,
        detail: leaf.location.to_string(),
    });
    differences.collect()
}

impl Report {
    fn write_markdown(
        &self,
        output: &mut impl Write,
        clean: impl Fn(&str) -> String,
    ) -> io::Result<()> {
        writeln!(
            output,
            "# Report from {}\n\n<!-- Read this before you post it. {ADVICE} -->",
            self.host
        )?;
        let about = vec![
            format!(
                "{} {}",
                self.host,
                self.host_version.as_deref().unwrap_or("(version not known)")
            ),
            format!("jarvis-flags {}", self.library_version),
            format!("engine {}", self.engine),
            self.system.clone(),
        ];
        let lines = |differences: &[Difference]| {
            let line = |Difference { name, value, source, detail }: &Difference| {
                format!("{name} is {value} (source: {source}) {detail}")
            };
            differences.iter().map(line).collect()
        };
        let finding = |finding: &Diagnostic| format!("{}: {finding}", finding.severity());
        let in_session = |SessionLine { session, line }: &SessionLine| format!("{session}  {line}");
        for (heading, lines) in [
            ("Versions and system", about),
            ("Flags that are set, or differ from their defaults", lines(&self.flags)),
            ("Settings that are set", [lines(&self.settings), lines(&self.tables)].concat()),
            ("Findings of doctor", self.findings.iter().map(finding).collect()),
            ("Last lines of the global log", self.log.clone()),
            (
                "Latest warnings and errors of the sessions",
                self.session_log.iter().map(in_session).collect(),
            ),
        ] {
            let text: Vec<_> = lines.iter().map(|line| printable(clean(line).trim_end())).collect();
            writeln!(
                output,
                "\n## {heading}\n\n{}",
                if text.is_empty() { "None.".to_owned() } else { fenced(&text.join("\n")) }
            )?;
        }
        Ok(())
    }
}

/// The fence is longer than any in the text, which so stays text.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}
