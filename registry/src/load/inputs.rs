//! [`Inputs`]: everything that the sources need in order to read their values.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::layer::{Contents, Layer};
use super::{Assignments, FlagList, NamedLayer, Profile, files, project};
use crate::declare::Catalog;
use crate::declare::{CheckedFile, Engine, FileKind, Host, Prerequisite};
use crate::environment::{Environment, VariableOrigin};
use crate::files::canonical;
use crate::load::{HostContext, RolloutStatus};
use crate::model::{Diagnostic, FirstReads, FixKind, Location, Source, Value};
use crate::toml::{ConfigFile, Document};

#[derive(Debug, Clone)]
pub(crate) struct Inputs {
    pub catalog: Arc<Catalog>,
    pub options: Arc<Options>,
    /// The prerequisites that the program has reported as missing.
    pub unmet: Vec<&'static Prerequisite>,
    /// The user's config file.
    pub config: ConfigFile,
    /// The session's overrides. They are empty unless `Registry::for_session` made the registry.
    pub session: Arc<Assignments>,
    /// What the roll-out rules decide, or `None` for a program without roll-outs.
    pub rollout: Option<Arc<RolloutStatus>>,
    /// Where the program has read each flag. Every snapshot of a registry and of its sessions adds
    /// to this record, and resolution never looks at it.
    pub reads: Arc<FirstReads>,
}

/// The inputs that are set when a registry is built, and never change.
#[derive(Debug)]
pub(crate) struct Options {
    pub environment: Environment,
    /// Maps an environment variable's name to its origin, such as a `.env` file. The map holds only
    /// the origins that the program has reported.
    pub origins: BTreeMap<String, VariableOrigin>,
    pub home: Result<PathBuf, Diagnostic>,
    /// The engine, if the program chose it in code.
    pub engine: Option<&'static Engine>,
    pub policy_folder: Option<PathBuf>,
    /// Where the search for a project starts.
    pub directory: Option<PathBuf>,
    pub command_line: Assignments,
    pub flag_list: FlagList,
    pub profiles: Vec<Profile>,
    /// Defaults that the program supplies as named files or texts, lowest precedence first.
    pub named_defaults: Vec<NamedLayer>,
    /// Policies that the program supplies as named files or texts. The last policy has the highest
    /// precedence.
    pub named_policies: Vec<NamedLayer>,
    /// The path of the user's config file, if the program chose it in code.
    pub config_path: Option<PathBuf>,
    pub host_context: HostContext,
    /// The file that is being checked, if the registry was built only for the `check` command.
    pub checked: Option<CheckedFile>,
    /// The problems that start-up found before any value was resolved.
    pub notices: Vec<Diagnostic>,
}

impl Options {
    /// The path of the file that the `check` command was given, if that file is of this `kind`.
    pub fn checked_path(&self, kind: FileKind) -> Option<&Path> {
        self.checked.as_ref().filter(|file| file.kind == kind).map(|file| &*file.path)
    }
}

impl Inputs {
    pub fn host(&self) -> &'static Host {
        self.catalog.host()
    }

    /// The program's home folder, as the value of the home folder setting.
    pub fn home_value(&self) -> Option<Value> {
        Some(Value::Text(self.options.home.as_ref().ok()?.to_string_lossy().into_owned()))
    }

    /// Rewrites the fix of a `problem` with an environment variable, if the variable's origin is
    /// known. The new fix says where the variable is set, and how to remove it there.
    pub fn with_variable_origin(&self, problem: Diagnostic) -> Diagnostic {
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

    /// The name of the user's config file, as messages show it.
    pub fn config_name(&self) -> String {
        match &self.options.config_path {
            Some(path) => Location::file(path).to_string(),
            None => self.host().config_file.to_owned(),
        }
    }

    /// Builds a config layer from `document`, treating the document as the user's config file. If
    /// `source` is in a project, the document is treated as that file of a trusted project.
    pub fn layer_of(&self, source: Source, document: &Arc<Document>) -> Layer {
        let (kind, name) = if source.is_in_project() {
            (project::kind(source), project::name(source).to_owned())
        } else {
            (&files::USER_FILE, self.config_name())
        };
        Layer::new(kind, Contents::new(self.config.saved(document.clone()), name), self)
    }

    /// Whether `file` is the user's config file under another path, for example through a symbolic
    /// link or `--config`. The user's file must not be read a second time, for example as a
    /// drop-in. Only the user's file may have undeclared keys, so the second reading would warn
    /// about them.
    pub fn is_user_file(&self, file: &ConfigFile) -> bool {
        if !file.exists || !self.config.exists || self.config.is_in_memory {
            return false;
        }
        let (user_document, other_document) = (&self.config.document, &file.document);
        user_document.text == other_document.text
            && matches!(
                (canonical(&user_document.path), canonical(&other_document.path)),
                (Ok(a), Ok(b)) if a == b
            )
    }

    pub fn drop_in_folder(&self) -> Option<PathBuf> {
        Some(self.options.home.as_ref().ok()?.join(self.host().drop_ins?))
    }

    pub fn set_prerequisite(&mut self, prerequisite: &'static Prerequisite, met: bool) {
        self.unmet.retain(|&other| other != prerequisite);
        if !met {
            self.unmet.push(prerequisite);
        }
    }
}
