//! What the sources are opened with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config_layer::{ConfigLayer, Contents};
use super::{Assignments, NamedLayer, Profile, Source, config, project};
use crate::catalog::Catalog;
use crate::config::{ConfigFile, Document};
use crate::decisions::{HostContext, RolloutStatus};
use crate::declare::{CheckedFile, Engine, FileKind, Host, Prerequisite, Value};
use crate::environment::{Environment, VariableOrigin};
use crate::files::canonical;
use crate::report::{Diagnostic, FixKind, Location};
use crate::tables::Tables;

#[derive(Debug, Clone)]
pub(crate) struct Inputs {
    pub catalog: Arc<Catalog>,
    pub tables: Arc<Tables>,
    pub options: Arc<Options>,
    pub unmet: Vec<&'static Prerequisite>,
    /// The user's file.
    pub config: ConfigFile,
    pub session: Arc<Assignments>,
    /// `None` for a host without roll-outs.
    pub rollout: Option<Arc<RolloutStatus>>,
}

/// What is fixed when a registry is built.
#[derive(Debug)]
pub(crate) struct Options {
    pub environment: Environment,
    /// By variable.
    pub origins: BTreeMap<String, VariableOrigin>,
    pub home: Result<PathBuf, Diagnostic>,
    /// Set when the host chose the engine itself.
    pub engine: Option<&'static Engine>,
    pub policy_folder: Option<PathBuf>,
    /// Where the search for a project starts.
    pub directory: Option<PathBuf>,
    pub command_line: Assignments,
    pub profiles: Vec<Profile>,
    /// The last of each is the strongest.
    pub named_defaults: Vec<NamedLayer>,
    pub named_policies: Vec<NamedLayer>,
    /// Set when the host chose the user's file itself.
    pub config_path: Option<PathBuf>,
    pub host_context: HostContext,
    /// Set in a registry that exists only to check that file.
    pub checked: Option<CheckedFile>,
    /// Problems found at start-up, outside resolution.
    pub notices: Vec<Diagnostic>,
}

impl Options {
    pub fn checked_path(&self, kind: FileKind) -> Option<&Path> {
        self.checked.as_ref().filter(|file| file.kind == kind).map(|file| &*file.path)
    }
}

impl Inputs {
    pub fn host(&self) -> &'static Host {
        self.catalog.host()
    }

    /// The home, as the value of its setting.
    pub fn home_value(&self) -> Option<Value> {
        Some(Value::Text(self.options.home.as_ref().ok()?.to_string_lossy().into_owned()))
    }

    /// Adds to a problem with a variable what sets that variable, and so where to fix it.
    pub fn naming_origin(&self, problem: Diagnostic) -> Diagnostic {
        let variable = problem.location().and_then(Location::variable_name);
        let origin = variable.and_then(|name| self.options.origins.get(name));
        let (Some(VariableOrigin { name, undo }), Some(fix)) = (origin, problem.fix()) else {
            return problem;
        };
        let fix = match problem.fix_kind() {
            FixKind::Plain => format!("{fix} (it is set by {name}; to remove it, {undo})"),
            FixKind::Unset { rest } => format!("{undo}{rest}"),
            FixKind::NamesOrigin => return problem,
        };
        problem.with_fix_of_kind(fix, FixKind::NamesOrigin)
    }

    /// What messages call the user's file.
    pub fn config_name(&self) -> String {
        match &self.options.config_path {
            Some(path) => Location::file(path).to_string(),
            None => self.host().config_file.to_owned(),
        }
    }

    /// The layer that the user's file or a trusted project's would be, if it held `document`.
    pub fn layer_of(&self, source: Source, document: &Arc<Document>) -> ConfigLayer {
        let (kind, name) = match source {
            Source::Project => (&project::KIND, project::NAME.to_owned()),
            _ => (&config::KIND, self.config_name()),
        };
        ConfigLayer::new(kind, Contents::new(self.config.saved(document.clone()), name), self)
    }

    /// Whether `file` is the user's own under another name, as through a link or `--config`. It
    /// must not count twice, or its undeclared keys would be reported as not read.
    pub fn is_user_file(&self, file: &ConfigFile) -> bool {
        if !file.exists || !self.config.exists || self.config.is_text {
            return false;
        }
        let (own, other) = (&self.config.document, &file.document);
        own.text == other.text
            && matches!((canonical(&own.path), canonical(&other.path)), (Ok(a), Ok(b)) if a == b)
    }

    pub fn drop_in_folder(&self) -> Option<PathBuf> {
        Some(self.options.home.as_ref().ok()?.join(self.host().drop_ins?))
    }

    pub fn set_prerequisite(&mut self, prerequisite: &'static Prerequisite, met: bool) {
        self.unmet.retain(|&other| other != prerequisite);
        self.unmet.extend((!met).then_some(prerequisite));
    }
}
