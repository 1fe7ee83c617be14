//! The log variables, read once at start-up.

use std::path::{Path, PathBuf};

use super::level::{LEVEL_WORDS, LevelRules};
use crate::environment::{Reading, ignored_variable, parse_digits};
use crate::{Diagnostic, Environment, Host};

const LEVEL: &str = "LEVEL";

/// A number's variable, less the host's prefix, and its default.
type Number = (&'static str, u64);
const GLOBAL_MAX_BYTES: Number = ("GLOBAL_MAX_BYTES", 6 << 20);
const GLOBAL_FILES: Number = ("GLOBAL_FILES", 5);
const SESSION_MAX_BYTES: Number = ("SESSION_MAX_BYTES", 5 << 20);
const SESSION_FILES: Number = ("SESSION_FILES", 3);

pub(crate) fn variables(host: &Host) -> impl Iterator<Item = String> {
    let names = [LEVEL, GLOBAL_MAX_BYTES.0, GLOBAL_FILES.0, SESSION_MAX_BYTES.0, SESSION_FILES.0];
    host.log_prefix.into_iter().flat_map(move |prefix| names.map(|name| format!("{prefix}_{name}")))
}

#[derive(Debug, Clone)]
pub(crate) struct LogOptions {
    name: &'static str,
    pub(super) home: Option<PathBuf>,
    pub(super) level: LevelRules,
    pub(super) global: Retention,
    pub(super) session: Retention,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Retention {
    pub max_bytes: u64,
    /// The active file counts as one.
    pub files: u64,
}

impl LogOptions {
    pub fn read(host: &Host, home: Option<&Path>, environment: &Environment) -> Self {
        let mut variables =
            Variables { prefix: host.log_prefix, environment, diagnostics: Vec::new() };
        Self {
            name: host.name(),
            home: home.map(Path::to_owned),
            level: variables.read(LEVEL, LevelRules::parse, LEVEL_WORDS).unwrap_or_default(),
            global: Retention {
                max_bytes: variables.number(GLOBAL_MAX_BYTES),
                files: variables.number(GLOBAL_FILES),
            },
            session: Retention {
                max_bytes: variables.number(SESSION_MAX_BYTES),
                files: variables.number(SESSION_FILES),
            },
            diagnostics: variables.diagnostics,
        }
    }

    /// Absolute, so that a later change of directory does not move the log.
    pub(super) fn path_in(&self, folder: &Path) -> PathBuf {
        let path = folder.join("logs").join(format!("{}.log", self.name));
        std::path::absolute(&path).unwrap_or(path)
    }
}

struct Variables<'a> {
    prefix: Option<&'static str>,
    environment: &'a Environment,
    diagnostics: Vec<Diagnostic>,
}

impl Variables<'_> {
    fn read<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&str) -> Option<T>,
        accepted: &str,
    ) -> Option<T> {
        let variable = format!("{}_{name}", self.prefix?);
        let reading = self.environment.read(&variable, parse);
        if matches!(reading, Reading::Invalid) {
            self.diagnostics.push(ignored_variable(&variable, accepted));
        }
        reading.valid()
    }

    fn number(&mut self, (name, default): Number) -> u64 {
        let positive = |text: &str| parse_digits(text).filter(|&number| number > 0);
        self.read(name, positive, "a whole number from 1, in digits alone").unwrap_or(default)
    }
}
