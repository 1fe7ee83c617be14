//! The `check` command, which validates a file before it is deployed.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{Builder, CheckReport, Diagnostic, FileKind, Simulation};

use super::{Failure, Options, doctor, examples};
use crate::console::{Console, PLAIN};
use crate::table::Table;

#[derive(Debug, Args)]
#[group(skip)]
#[command(after_help = examples!("check policy policy.toml", "check config config.toml --json"))]
pub(crate) struct Check {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(Debug, Subcommand)]
enum Kind {
    /// Check one file of a policy, or the folder that holds them all
    #[command(after_help = examples!("check policy policy.toml", "check policy deploy/etc"))]
    Policy(File),
    /// Check a project's file, trusted or not
    #[command(after_help = examples!("check project config.toml"))]
    Project(File),
    /// Check a user's config file
    #[command(after_help = examples!("check config config.toml"))]
    Config(File),
    /// Check a plugin's manifest, or a folder of them
    #[command(after_help = examples!("check manifest my-plugin.toml"))]
    Manifest(File),
    /// Check the rules for roll-outs, and show what share of installations gets each flag
    #[cfg(feature = "rollout")]
    #[command(after_help = examples!("check rules rules.json", "check rules rules.json os=windows version=1.4.0"))]
    Rules {
        #[command(flatten)]
        file: File,
        /// What the installations give the rules to test
        #[arg(id = "flags.context", value_name = "NAME=VALUE")]
        context: Vec<String>,
    },
}

#[derive(Debug, Args)]
#[group(skip)]
struct File {
    /// The file. This machine's own config and policy are not read
    #[arg(id = "flags.file", value_name = "FILE")]
    path: PathBuf,
    /// Also read this plugin's manifest, or this folder of them, to know their flags
    #[arg(id = "flags.manifests", long = "manifests", value_name = "PATH")]
    manifests: Vec<PathBuf>,
}

impl Check {
    /// Runs the check. Unlike the other commands it takes no `Context`, because loading a registry
    /// would read this machine's config files and could write in the program's home folder.
    pub fn run(self, options: &Options, builder: Builder) -> ExitCode {
        options.run_without_registry(builder, |builder, console| {
            let report = self.kind.check(builder)?;
            let written =
                if options.json { console.json(&report) } else { write_report(console, &report) };
            // Problems take priority over a write error. A closed pipe counts as success, so
            // otherwise `check | head` could exit with 0 for a bad file.
            if report.has_problems() { Err(Failure::NegativeAnswer) } else { Ok(written?) }
        })
    }
}

impl Kind {
    fn check(self, builder: Builder) -> Result<CheckReport, Diagnostic> {
        let (kind, file) = match &self {
            Self::Policy(file) => (FileKind::Policy, file),
            Self::Project(file) => (FileKind::Project, file),
            Self::Config(file) => (FileKind::Config, file),
            Self::Manifest(file) => (FileKind::Manifest, file),
            #[cfg(feature = "rollout")]
            Self::Rules { file, .. } => (FileKind::Rules, file),
        };
        let builder = file.manifests.iter().fold(builder, Builder::check_with_manifests);
        match &self {
            #[cfg(feature = "rollout")]
            Self::Rules { context, .. } => builder.check_rules(&file.path, parse_pairs(context)?),
            _ => builder.check_file(kind, &file.path),
        }
    }
}

/// Splits each `NAME=VALUE` argument into its name and its value.
#[cfg(feature = "rollout")]
fn parse_pairs(arguments: &[String]) -> Result<Vec<(&str, &str)>, Diagnostic> {
    use jarvis_registry::Problem;
    use jarvis_registry::user_text::quoted;

    let mut pairs = Vec::new();
    for argument in arguments {
        let Some(pair) = argument.split_once('=').filter(|(name, _)| !name.is_empty()) else {
            let message = format!("{} is not NAME=VALUE", quoted(argument));
            return Err(Diagnostic::error(Problem::InvalidValue, message)
                .with_fix("give one file, and then values such as os=windows"));
        };
        pairs.push(pair);
    }
    Ok(pairs)
}

fn write_report(console: &mut Console, report: &CheckReport) -> io::Result<()> {
    doctor::write_findings(console, &report.findings)?;
    match &report.simulation {
        Some(simulation) => write_simulation(console, simulation),
        None => Ok(()),
    }
}

fn write_simulation(console: &mut Console, simulation: &Simulation) -> io::Result<()> {
    let context = simulation.context.iter().map(|(name, value)| format!("{name}={value}"));
    let context = printable(&masked_value(&Vec::from_iter(context).join(" ")));
    let count = simulation.installations;
    console.paragraph("", &format!("\nOf {count} made-up installations with {context}:\n"))?;
    let mut table = Table::new(["FLAG", "ON", "KILLED"]);
    for share in &simulation.flags {
        let killed = match share.percent_killed {
            0.0 => "no".to_owned(),
            100.0 => "yes".to_owned(),
            percent => format!("for {percent}%"),
        };
        let cells = [share.flag.clone(), format!("{}%", share.percent_on), killed];
        table.row(cells.map(|cell| (cell, PLAIN)));
    }
    table.write(console)
}
