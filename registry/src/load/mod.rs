//! Reading what the sources say: files become [`Layer`]s, and overrides are checked. All reading of
//! files happens here, so that resolution does no I/O.

mod files;
mod flag_list;
mod folder;
mod inputs;
mod layer;
mod manifest;
mod named;
mod overrides;
mod part;
mod policy;
mod profile;
mod project;
mod rollout_status;
mod stray;
mod table_keys;
mod variables;

use std::path::PathBuf;

use self::files::PreviousFiles;
pub(crate) use self::flag_list::FlagList;
pub(crate) use self::inputs::{Inputs, Options};
pub use self::layer::Layer;
pub(crate) use self::layer::Writers;
pub(crate) use self::layer::{ASK_ADMINISTRATOR, Entry};
pub(crate) use self::manifest::{read_checked_manifests, read_manifests};
pub(crate) use self::named::NamedLayer;
pub use self::overrides::Overrides;
pub(crate) use self::overrides::{Assignments, Giver};
pub(crate) use self::part::Part;
pub(crate) use self::policy::{Allowed, Rule, RuleTree, Rules};
pub(crate) use self::profile::Profile;
use self::project::Projects;
pub(crate) use self::project::set_trust;
pub use self::project::{Project, ProjectContents, Worktree, is_repository};
pub(crate) use self::rollout_status::Context;
pub(crate) use self::rollout_status::HostContext;
#[cfg(feature = "rollout")]
pub(crate) use self::rollout_status::{CachePaths, NO_LASTING_ID, Target};
pub use self::rollout_status::{RolloutDecision, RolloutFailure, RolloutStatus, VersionSource};
pub(crate) use self::table_keys::{check_value, unused_typed_keys};
pub(crate) use self::variables::{removed_variables, table_variables, variable_origin};
use crate::model::{Diagnostic, Source};

/// Every config file and text, as one load found them.
#[derive(Debug)]
pub(crate) struct Layers {
    /// The layers in force, strongest first. For a file that cannot be used now, this is its last
    /// good version.
    in_force: Vec<Layer>,
    /// The files of the policies as they were just read, if any of them is not valid.
    rejected_policies: Vec<Layer>,
    pub rules: Rules,
    pub projects: Projects,
    /// A warning for each selected profile whose table does not exist.
    pub missing_profiles: Vec<Diagnostic>,
}

impl Layers {
    /// Reads every file. `previous` is the result of the last load, which stands in for a file that
    /// cannot be read now.
    pub fn load(inputs: &Inputs, previous: Option<&Self>) -> Self {
        let files_of = |source| PreviousFiles::of(previous, source);
        let (policies, rejected_policies) = policy::load(inputs, previous);
        let project_files = files_of(Source::Local).and(files_of(Source::Project));
        let (projects, project_layers) =
            Projects::load(inputs, previous.map(|all| &all.projects), &project_files);
        let (profiles, missing_profiles) = profile::load(inputs, &files_of(Source::Profile));

        let rules = Rules::of(&policies, &inputs.catalog);
        let mut in_force = policies;
        in_force.extend(project_layers);
        in_force.extend(profiles);
        in_force.push(files::user_file(inputs));
        in_force.extend(files::drop_ins(inputs, &files_of(Source::DropIn)));
        in_force.extend(files::system_defaults(inputs, &files_of(Source::System)));
        in_force.extend(files::named_defaults(inputs, &files_of(Source::Default)));
        Self { in_force, rejected_policies, rules, projects, missing_profiles }
    }

    /// The layers in force, strongest first.
    pub fn in_force(&self) -> &[Layer] {
        &self.in_force
    }

    /// The layers in force that belong to `source`.
    pub fn of(&self, source: Source) -> &[Layer] {
        let start = self.in_force.partition_point(|layer| layer.source().beats(source));
        let count = self.in_force[start..].partition_point(|layer| layer.source() == source);
        &self.in_force[start..start + count]
    }

    /// The layers as they were last read. They differ from those in force while a policy is not
    /// valid.
    pub fn present(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        let is_replaced =
            |layer: &&Layer| layer.source().is_lock() && !self.rejected_policies.is_empty();
        self.rejected_policies
            .iter()
            .chain(self.in_force.iter().filter(move |layer| !is_replaced(layer)))
    }

    /// Why files cannot be used, from the strongest source on. Within a source the files are in the
    /// order in which they are read.
    pub fn errors(&self) -> Vec<&Diagnostic> {
        let broken = self.present().rev().filter(|layer| !layer.errors.is_empty());
        let mut errors = Vec::from_iter(
            broken.flat_map(|layer| layer.errors.iter().map(|error| (layer.source(), error))),
        );
        errors.extend(self.projects.error.iter().map(|error| (Source::Project, error)));
        errors.sort_by_key(|(source, _)| source.rank());
        errors.into_iter().map(|(_, error)| error).collect()
    }

    /// The warnings about the files of `source`.
    pub fn warnings(&self, source: Source) -> impl Iterator<Item = &Diagnostic> {
        let in_files = self.of(source).iter().rev().flat_map(|layer| &layer.warnings);
        self.warnings_about_whole(source).iter().chain(in_files)
    }

    /// The warnings that a whole layer of `source` does not count.
    pub fn warnings_about_whole(&self, source: Source) -> &[Diagnostic] {
        match source {
            Source::Project => self.projects.warning.as_slice(),
            Source::Profile => &self.missing_profiles,
            _ => &[],
        }
    }

    /// The paths whose change or creation calls for another load, beside the layers' own files. The
    /// file name `*` stands for every file in its folder.
    #[cfg(feature = "watch")]
    pub fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let mut paths = policy::watched_paths(inputs);
        paths.extend(self.projects.watched_paths(inputs));
        paths.extend(inputs.drop_in_folder().map(|folder| folder.join("*")));
        paths.extend(files::system_path(inputs));
        paths
    }
}

/// The folders that hold config files, each with the users who should be able to write to it.
#[cfg_attr(not(unix), expect(dead_code, reason = "permissions are checked only on Unix"))]
pub(crate) fn folders(inputs: &Inputs) -> Vec<(PathBuf, Writers)> {
    let policy = policy::folders(inputs).into_iter().map(|folder| (folder, Writers::Administrator));
    policy.chain(inputs.drop_in_folder().map(|folder| (folder, Writers::User))).collect()
}

/// A warning for each file that is in one of those folders, but is not read. Listing the folders
/// takes time, so only `doctor` asks.
pub(crate) fn stray_files(inputs: &Inputs) -> Vec<Diagnostic> {
    let mut warnings = policy::stray_files(inputs);
    warnings
        .extend(inputs.drop_in_folder().iter().flat_map(|folder| stray::files_not_toml(folder)));
    warnings
}
