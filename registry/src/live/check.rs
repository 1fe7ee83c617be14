//! Checks the permissions of a registry's files, or one file before it is deployed.
//!
//! That file is read by the same code as in a running program. The check builds a registry that is
//! isolated from this machine, with no environment variables, no home folder and no installed
//! policy.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::{Builder, Registry};
use crate::declare::{CheckedFile, FileKind, Host};
use crate::files::{is_null_device, open_regular, toml_files_in};
use crate::load::ASK_ADMINISTRATOR;
use crate::model::{Diagnostic, Location, Problem, Severity, Source};
use crate::resolve::Simulation;
use crate::resolve::Snapshot;
use crate::toml::ConfigValue;

/// The result of checking a file. Its serialized form is the output of `check --json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Every error, warning and note, sorted by file and line.
    pub findings: Vec<Diagnostic>,
    /// For a file of roll-out rules, what the rules would do. This is `None` for other kinds of
    /// file, and for rules that cannot be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulation: Option<Simulation>,
}

impl CheckReport {
    /// Whether there is any warning or error. Notes do not count.
    pub fn has_problems(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity() > Severity::Note)
    }
}

impl Registry {
    /// Checks that the config file and the logs can be written. On Unix it also finds keys that other
    /// users can read, and config files that they can write. The check writes nothing.
    pub fn check_permissions(&self) -> Vec<Diagnostic> {
        #[cfg(feature = "logs")]
        let log_path = self.log_path().ok();
        #[cfg(not(feature = "logs"))]
        let log_path: Option<PathBuf> = None;
        self.snapshot().check_permissions(log_path.as_deref())
    }
}

impl Builder {
    /// Lets a check know the flags of a plugin's manifest, or of a folder of manifests. The check
    /// reports their mistakes too.
    pub fn check_with_manifests(mut self, path: impl Into<PathBuf>) -> Self {
        self.given_manifests.push(path.into());
        self
    }

    /// Checks the file at `path` as if it were the only config file. This method is meant for CI.
    /// The check writes nothing, and needs no network access, root permissions or trusted project.
    ///
    /// The check uses only the builder's inputs that belong to the program itself: its
    /// [declared](Self::declare) flags, its [defaults](Self::defaults_text), its engine, its
    /// version and its roll-out context.
    ///
    /// ```
    /// use jarvis_registry::{Engine, FileKind, Host, Registry};
    ///
    /// static MAIN: Engine = Engine::new("main");
    /// static HOST: Host = Host::new("acme", &[&MAIN]).policy("acme");
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("policy.toml");
    /// std::fs::write(&path, "[experimental]\nno-such-flag = false").unwrap();
    /// let report = Registry::builder(&HOST).check_file(FileKind::Policy, &path)?;
    /// assert!(report.has_problems());
    /// # Ok::<(), jarvis_registry::Diagnostic>(())
    /// ```
    ///
    /// # Errors
    /// If the file cannot be opened, if the host does not read this kind of file, or if the
    /// program's declarations have a mistake. Mistakes inside the file are not errors, and are
    /// listed in the report.
    pub fn check_file(
        self,
        kind: FileKind,
        path: impl AsRef<Path>,
    ) -> Result<CheckReport, Diagnostic> {
        let path = path.as_ref();
        #[cfg(feature = "rollout")]
        if kind == FileKind::Rules {
            return self.check_rules(path, std::iter::empty::<(String, String)>());
        }
        self.ensure_checkable(kind, path)?;
        let mut baseline = self.clone().isolated(None);
        baseline.given_manifests.clear();
        let baseline_findings = baseline.snapshot()?.check();
        let builder = self.isolated(Some(CheckedFile { kind, path: path.to_owned() }));
        let snapshot = builder.clone().snapshot()?;

        let mut findings = findings_in(&snapshot);
        if path.is_dir() {
            findings.extend(empty_folder_warning(kind, path, &snapshot));
        }
        for name in profile_names(&snapshot) {
            for finding in findings_in(&*builder.clone().profile(name).snapshot()?) {
                // Skip notes. A note would only say that the profile overrides the file's own
                // values, and overriding is the purpose of a profile.
                if finding.severity() > Severity::Note && !findings.contains(&finding) {
                    findings.push(finding);
                }
            }
        }
        // Drop the findings that also appear without the file, because the file did not cause them.
        // But if the user's file lacks a required key, keep that finding.
        findings.retain(|finding| {
            let is_in_file = finding.location().and_then(Location::path) == Some(path);
            (kind == FileKind::Config && is_in_file) || !baseline_findings.contains(finding)
        });
        // No other file can be blamed for what each user has yet to add, such as an API key.
        let users_file = snapshot.config().location();
        findings.retain(|finding| {
            kind == FileKind::Config
                || finding.is_error()
                || finding.location() != Some(&users_file)
        });
        findings.sort_by_cached_key(|finding| {
            let location = finding.location();
            (
                location.and_then(Location::path).map(Path::to_owned),
                location.and_then(Location::line),
            )
        });
        let findings = findings.into_iter().map(without_ask_administrator).collect();
        Ok(CheckReport { findings, simulation: None })
    }

    /// Checks a file of roll-out rules, like [`check_file`](Self::check_file), and simulates the
    /// rules on installations that have the properties in `context`.
    ///
    /// Every name in `context` counts as a known property, so a rule that tests it gets no warning.
    /// `os`, `arch` and the builder's [version](Self::version) apply unless `context` sets them. Rules
    /// that test the version get a warning and no simulation if there is none.
    ///
    /// # Errors
    /// The same as `check_file`, and also if `context` has an invalid `os`, `arch` or `version`.
    #[cfg(feature = "rollout")]
    pub fn check_rules(
        self,
        path: impl AsRef<Path>,
        context: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<CheckReport, Diagnostic> {
        let (path, host) = (path.as_ref(), self.host());
        self.ensure_checkable(FileKind::Rules, path)?;
        let snapshot = self.isolated(None).snapshot()?;
        let context = context.into_iter().map(|(name, value)| (name.into(), value.into()));
        let new_publisher = host.new_publisher.expect("the host has roll-outs");
        let (mut findings, simulation) =
            new_publisher().check_rules(&snapshot, path, context.collect())?;
        findings.extend(snapshot.catalog().plugin_warnings.iter().map(|own| own.warning.clone()));
        Ok(CheckReport { findings, simulation })
    }

    fn ensure_checkable(&self, kind: FileKind, path: &Path) -> Result<(), Diagnostic> {
        ensure_checkable(self.host(), kind, path)?;
        let mut manifests = self.given_manifests.iter();
        manifests.try_for_each(|path| ensure_checkable(self.host(), FileKind::Manifest, path))
    }

    fn snapshot(self) -> Result<Arc<Snapshot>, Diagnostic> {
        Ok(self.build_despite_files()?.snapshot())
    }
}

/// Fails if the host does not read this kind of file, or if `path` cannot be opened.
fn ensure_checkable(host: &Host, kind: FileKind, path: &Path) -> Result<(), Diagnostic> {
    let (host_reads_kind, noun) = match kind {
        FileKind::Policy => (true, "policies"),
        FileKind::Project => (host.project.is_some(), "projects"),
        FileKind::Config => (true, "config files"),
        FileKind::Manifest => (host.manifests.is_some(), "manifests"),
        #[cfg(feature = "rollout")]
        FileKind::Rules => (host.rollout_prefix.is_some(), "roll-outs"),
    };
    if !host_reads_kind {
        let message = format!("{} has no {noun}, so there is nothing to check", host.name());
        return Err(Diagnostic::error(Problem::Missing, message)
            .with_fix("check the file with the program that it is for"));
    }
    let opened = if path.is_dir() && matches!(kind, FileKind::Policy | FileKind::Manifest) {
        fs::read_dir(path).map(drop)
    } else if is_null_device(path) {
        Ok(())
    } else {
        open_regular(path, File::options().read(true)).map(drop)
    };
    opened.map_err(|error| {
        let diagnostic = Diagnostic::io("open it", path, &error);
        match error.kind() {
            io::ErrorKind::InvalidInput => diagnostic.with_fix("give the path of the file itself"),
            _ => diagnostic,
        }
    })
}

fn findings_in(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut findings = snapshot.check();
    if let Some(new_publisher) = snapshot.catalog().host().new_publisher {
        findings.extend(new_publisher().context_warnings(snapshot));
    }
    findings
}

/// Removes the advice to ask an administrator from the finding's fix. The person who checks a
/// policy is the administrator.
fn without_ask_administrator(finding: Diagnostic) -> Diagnostic {
    match finding.fix().and_then(|fix| fix.strip_prefix(ASK_ADMINISTRATOR)) {
        Some(fix) => finding.clone().with_fix(fix),
        None => finding,
    }
}

/// Returns a warning if `folder` has no file to check. Otherwise, checking the wrong folder would
/// seem to succeed.
fn empty_folder_warning(kind: FileKind, folder: &Path, snapshot: &Snapshot) -> Option<Diagnostic> {
    let (has_files, fix) = if kind == FileKind::Policy {
        let has_files = snapshot
            .present_layers()
            .any(|layer| matches!(layer.source(), Source::Policy | Source::System));
        (has_files, "give one file, or the folder that holds policy.toml and policy.d")
    } else {
        let has_files = toml_files_in(folder).is_ok_and(|files| !files.is_empty());
        (has_files, "give one manifest, or a folder with some named *.toml")
    };
    if has_files {
        return None;
    }
    let warning = Diagnostic::warning(Problem::Missing, "this folder has no file that is read");
    Some(warning.at(Location::file(folder)).with_fix(fix))
}

/// The names of all the profiles in the file. Each profile must be checked separately, because a
/// registry reads only the profiles that were selected.
fn profile_names(snapshot: &Snapshot) -> Vec<&str> {
    let table = snapshot.catalog().host().profiles.and_then(|name| snapshot.config().get(name));
    table.into_iter().flat_map(ConfigValue::entries).map(|(name, _)| name).collect()
}
