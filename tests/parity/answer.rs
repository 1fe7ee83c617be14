//! Tries one case on one key, and words the answer so that it compares with another key's.

use std::collections::BTreeMap;

use jarvis_registry::{Diagnostic, Environment, Overrides, Registry};
use serde_json::{Value, json};

use super::host::{self, HOST};
use crate::support::layers::{self, Kind, Layered};
use crate::support::{Run, write};

/// One step of a case. In its text `KEY` stands for the dotted key, `TABLE` for that key's table,
/// and `NAME` for what commands call it.
#[derive(Debug, Clone)]
pub enum Step {
    /// The case's one layer of any kind. Without this step it is an empty config.toml.
    Layer(Kind, String),
    /// A file, by its path from the user's home folder.
    File(&'static str, &'static str),
    Variable(&'static str),
    /// A name and its value.
    CommandLine(&'static str, &'static str),
    Session(&'static str, &'static str),
    /// A command of the real program, which runs once all the files are written.
    Command(&'static [&'static str]),
}

/// The text of each aspect, such as "rows" or "doctor".
pub type Answer = BTreeMap<String, String>;

struct Trial<'a> {
    table: &'a str,
    key: String,
    layered: Layered,
    variables: Vec<(String, String)>,
}

pub fn answer(steps: &[Step], table: &str, leaf: &str) -> Answer {
    let kind = steps.iter().find_map(|step| match step {
        Step::Layer(kind, _) => Some(*kind),
        _ => None,
    });
    let layered = Layered::new(kind.unwrap_or(Kind::Config));
    let variables = vec![
        ("LAYER".to_owned(), layered.path.display().to_string()),
        ("LAYER_KIND".to_owned(), format!("{:?}", layered.kind)),
    ];
    let mut trial = Trial { table, key: format!("{table}.{leaf}"), layered, variables };
    let (mut command_line, mut session, mut commands) = (Overrides::new(), None, Vec::new());
    for step in steps {
        match step {
            Step::Layer(_, text) => trial.layered.write(&trial.fill(text)),
            Step::File(path, text) => {
                write(&trial.layered.sandbox.root.join(path), trial.fill(text));
            }
            Step::Variable(value) => {
                trial.variables.push((host::variable_of(&trial.key), (*value).to_owned()));
            }
            Step::CommandLine(name, value) => {
                command_line = command_line.set(trial.fill(name), *value);
            }
            Step::Session(name, value) => {
                session = Some(Overrides::new().set(trial.fill(name), *value));
            }
            Step::Command(words) => commands.push(*words),
        }
    }
    let mut answer = Answer::from_iter(commands.into_iter().flat_map(|words| trial.run(words)));
    match trial.start(command_line, session) {
        Ok(registry) => answer.extend(trial.ask(&registry)),
        Err(error) => {
            answer.insert("result".to_owned(), "refused".to_owned());
            answer.insert("error".to_owned(), trial.findings(&[error]));
        }
    }
    answer
}

impl Trial<'_> {
    fn fill(&self, text: &str) -> String {
        text.replace("KEY", &self.key)
            .replace("NAME", host::name_of(&self.key))
            .replace("TABLE", self.table)
    }

    /// Takes out what must differ between two keys: their names, and their sandboxes.
    fn neutral(&self, text: &str) -> String {
        text.replace(self.layered.sandbox.root.to_str().unwrap(), "~")
            .replace(&host::variable_of(&self.key), "VARIABLE")
            .replace(&self.key, "KEY")
            .replace(self.key.rsplit('.').next().unwrap(), "KEY")
    }

    fn start(&self, own: Overrides, session: Option<Overrides>) -> Result<Registry, Diagnostic> {
        let (sandbox, environment) =
            (&self.layered.sandbox, Environment::from_iter(self.variables.clone()));
        let mut builder = layers::add_from(&environment, Registry::builder(&HOST))
            .variable("ACME_HOME", &sandbox.home)
            .policy_folder(sandbox.root.join("policy"))
            .directory(sandbox.root.join("work"));
        for (name, value) in &self.variables {
            builder = builder.variable(name, value);
        }
        let registry = builder.command_line(own).build()?;
        match session {
            Some(overrides) => registry.for_session(&overrides),
            None => Ok(registry),
        }
    }

    fn run(&self, words: &[&str]) -> [(String, String); 2] {
        let sandbox = &self.layered.sandbox;
        let reply = sandbox
            .program(std::env::current_exe().unwrap())
            .args(["--exact", "parity::host::program", "--ignored", "--nocapture", "--quiet", "--"])
            .args(words.iter().map(|word| self.fill(word)))
            .envs(self.variables.clone())
            .current_dir(sandbox.root.join("work"))
            .reply();
        let severities = reply.stderr.lines().filter_map(|line| {
            ["error", "warning"].into_iter().find(|severity| line.starts_with(severity))
        });
        let outcome = format!("exit {} {:?}", reply.code.unwrap(), Vec::from_iter(severities));
        let file = std::fs::read_to_string(&sandbox.config).unwrap_or_default();
        [
            (format!("`{}`", words.join(" ")), outcome),
            ("file".to_owned(), format!("{:?}", self.neutral(&file).replace(self.table, "TABLE"))),
        ]
    }

    fn ask(&self, registry: &Registry) -> Answer {
        let explanation = host::explanation(registry, &self.key);
        let rows = explanation["layers"].as_array().unwrap();
        let rows = Vec::from_iter(rows.iter().filter(|row| is_about_an_input(row)));
        // A table's key has no declared default, so all that compares is whether a value is given.
        let is_given = rows.iter().any(|row| row["wins"] == true && !is_only_a_default(row));
        let shown = |value: Value| match value {
            Value::Null => "nothing".to_owned(),
            _ if !is_given && value == self.declared_default() => "nothing".to_owned(),
            _ => value.to_string(),
        };
        let source = explanation["source"].as_str().unwrap();
        let row_texts = rows.iter().map(|row| {
            let value = if is_only_a_default(row) { &Value::Null } else { &row["value"] };
            let wins = if row["wins"] == true { " wins" } else { "" };
            let [source, location, remark] =
                ["source", "location", "remark"].map(|field| row[field].as_str().unwrap_or(""));
            self.neutral(&format!("{source} {value}{wins} {location} ({remark})"))
        });
        let snapshot = registry.snapshot();
        let aspects = [
            ("result", format!("{} from {source}", shown(explanation["value"].clone()))),
            ("get", shown(host::get(registry, &self.key))),
            ("host reads", shown(host::read(registry, &self.key))),
            ("rows", Vec::from_iter(row_texts).join(", ")),
            ("warnings", self.findings(snapshot.diagnostics())),
            ("doctor", self.findings(&snapshot.check())),
        ];
        Answer::from_iter(aspects.map(|(aspect, text)| (aspect.to_owned(), text)))
    }

    fn declared_default(&self) -> Value {
        match self.key.as_str() {
            "setting.max_jobs" => json!(4),
            "setting.model_name" => Value::Null,
            _ if matches!(self.table, "experimental" | "setting") => json!(false),
            _ => Value::Null,
        }
    }

    /// Leaves out the sentences, which may rightly call a flag a flag and a key a key.
    fn findings(&self, diagnostics: &[Diagnostic]) -> String {
        let texts = diagnostics.iter().map(|diagnostic| {
            let json = json!(diagnostic);
            let [severity, problem, location] =
                ["severity", "problem", "location"].map(|field| json[field].as_str().unwrap_or(""));
            self.neutral(&format!("{severity} {problem} {location}"))
        });
        Vec::from_iter(texts).join(", ")
    }
}

/// Whether a row tells of something that the case put there. The rows of silent sources, of the
/// engine and of the declared default depend on the declaration.
fn is_about_an_input(row: &Value) -> bool {
    let remark = row["remark"].as_str().unwrap();
    let has_no_remark = remark.is_empty() || remark.ends_with("not set");
    let is_silent = row["value"].is_null() && row["wins"] == false && has_no_remark;
    let is_declared_default = row["source"] == "default" && row["location"].is_null();
    !is_silent && !is_declared_default && row["source"] != "engine"
}

/// Whether this is the row of a rule `[]`, which holds the key at its declared default.
fn is_only_a_default(row: &Value) -> bool {
    row["source"] == "policy" && row["remark"].as_str().unwrap().contains("nobody else")
}
