//! The description of the host, which is the program that embeds the registry.

use std::panic;
use std::path::PathBuf;

use super::{Engine, Folder, HostOption, Site};
use crate::environment::{Environment, FindOrigins};
use crate::model::{Diagnostic, Problem};
use crate::resolve::{Publisher, Snapshot};
use crate::text::{are_valid_ids, is_variable};

/// Describes the host's engines, home folder and environment variables. The host is the program
/// that embeds the registry.
///
/// Start with [`Host::new`]. Then chain the methods for the optional features that the program
/// needs.
///
/// ```
/// use jarvis_registry::{Engine, Host};
///
/// static MAIN: Engine = Engine::new("main");
/// static HOST: Host = Host::new("acme", &[&MAIN])
///     .home("ACME_HOME", ".acme")
///     .master_switch("ACME_EXPERIMENTAL")
///     .log_prefix("ACME_LOG");
/// ```
#[derive(Debug)]
pub struct Host {
    name: &'static str,
    engines: &'static [&'static Engine],
    pub(crate) home: Option<Folder>,
    pub(crate) log_folder: Option<Folder>,
    /// The name of the folder that holds the administrator's policy.
    pub(crate) policy: Option<&'static str>,
    pub(crate) has_system_defaults: bool,
    /// The name of the folder for extra config files. The folder is inside the home folder.
    pub(crate) drop_ins: Option<&'static str>,
    /// The name of the folder in which a project keeps its config file.
    pub(crate) project: Option<&'static str>,
    /// The name of the table that holds the profiles.
    pub(crate) profiles: Option<&'static str>,
    pub(crate) manifests: Option<Manifests>,
    /// What users type to reach the registry's commands, such as `acme flags`.
    pub(crate) command: Option<&'static str>,
    pub(crate) config_file: &'static str,
    pub(crate) flags_table: &'static str,
    pub(crate) master_switch: Option<&'static str>,
    /// The environment variable that lists flags.
    pub(crate) flag_list: Option<&'static str>,
    pub(crate) log_prefix: Option<&'static str>,
    pub(crate) log_options: &'static [HostOption],
    pub(crate) has_log_table: bool,
    pub(crate) variable_prefix: Option<&'static str>,
    /// Environment variables that the host reads or sets itself, without declaring them.
    pub(crate) own_variables: &'static [&'static str],
    /// Finds the origin of each environment variable, such as a shell hook.
    pub(crate) find_origins: Option<FindOrigins>,
    /// The prefix of the roll-out settings' environment variables. `None` means that the host has
    /// no roll-outs.
    pub(crate) rollout_prefix: Option<&'static str>,
    pub(crate) rollout_options: &'static [HostOption],
    pub(crate) rollout_url: Option<&'static str>,
    pub(crate) new_publisher: Option<fn() -> Box<dyn Publisher>>,
    /// The host's own check, which can stop start-up.
    pub(crate) check: Option<Check>,
    /// Like `check`, but start-up skips it.
    pub(crate) doctor_check: Option<Check>,
    name_advice: Option<fn(&str) -> Option<&'static str>>,
    /// Where in the source code the host is declared.
    pub(crate) site: Site,
}

/// A check that the host supplies. Such functions are the only way in which `declare`
/// depends on `resolve`, which is a higher-level module.
type Check = fn(&Snapshot) -> Vec<Diagnostic>;

/// Says where to find plugin manifests, and how to name each plugin flag's environment variable.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Manifests {
    /// The name of the folder for the manifests. The folder is inside the home folder.
    pub folder: &'static str,
    /// The prefix of each plugin flag's environment variable.
    pub prefix: &'static str,
}

impl Host {
    /// The name that stands for the master switch in a [list of flags](Self::flag_list).
    pub(crate) const ALL_FLAGS: &str = "all";

    /// Creates a host called `name`. The host's log file is `<name>.log`. The first of `engines`
    /// runs by default.
    ///
    /// # Panics
    /// If `engines` is empty. In a `static`, the panic is a compile error.
    #[track_caller]
    pub const fn new(name: &'static str, engines: &'static [&'static Engine]) -> Self {
        assert!(!engines.is_empty(), "a host needs at least one engine");
        let caller = panic::Location::caller();
        let site = Site { file: caller.file(), line: caller.line() };
        Self {
            name,
            engines,
            home: None,
            log_folder: None,
            policy: None,
            has_system_defaults: false,
            drop_ins: None,
            project: None,
            profiles: None,
            manifests: None,
            command: None,
            config_file: "config.toml",
            flags_table: "experimental",
            master_switch: None,
            flag_list: None,
            log_prefix: None,
            log_options: &[],
            has_log_table: false,
            variable_prefix: None,
            own_variables: &[],
            find_origins: None,
            rollout_prefix: None,
            rollout_options: &[],
            rollout_url: None,
            new_publisher: None,
            check: None,
            doctor_check: None,
            name_advice: None,
            site,
        }
    }

    /// Sets the home, which is the folder for config.toml and the logs. The home is the path in the
    /// environment variable `variable`, or `~/<folder>` if that variable is not set.
    ///
    /// `folder` may also start with an XDG variable, as in `"$XDG_CONFIG_HOME/acme"`.
    #[must_use]
    pub const fn home(mut self, variable: &'static str, folder: &'static str) -> Self {
        self.home = Some(Folder { variable, default: folder });
        self
    }

    /// Sets the name of the config file, for both the user and projects. The default is
    /// `config.toml`.
    #[must_use]
    pub const fn config_file(mut self, name: &'static str) -> Self {
        self.config_file = name;
        self
    }

    /// Sets the name of the TOML table that holds the flags. The default is `experimental`.
    ///
    /// # Panics
    /// If `name` is not a bare TOML key. In a `static`, the panic is a compile error.
    #[must_use]
    #[track_caller]
    pub const fn flags_table(mut self, name: &'static str) -> Self {
        assert!(
            are_valid_ids(name, &[]),
            "a table's name takes ASCII letters, digits, `_` and `-`"
        );
        self.flags_table = name;
        self
    }

    /// Lets an administrator lock values, with the files `policy.toml` and `policy.d/*.toml`.
    ///
    /// The files are read from a folder called `name`. That folder is under
    /// `/Library/Application Support` on macOS, under Program Files on Windows, and under `/etc` on
    /// other systems.
    #[must_use]
    pub const fn policy(mut self, name: &'static str) -> Self {
        self.policy = Some(name);
        self
    }

    /// Reads an administrator's defaults from `config.toml` in the [policy's folder](Self::policy).
    /// Users may override these defaults.
    #[must_use]
    pub const fn system_defaults(mut self) -> Self {
        self.has_system_defaults = true;
        self
    }

    /// Reads extra config files, called drop-ins, from `<home>/<folder>/*.toml`, in the order of
    /// their names. The user's config file overrides the drop-ins. Nothing is ever saved to a
    /// drop-in, so drop-ins can be shared or read-only.
    #[must_use]
    pub const fn drop_ins(mut self, folder: &'static str) -> Self {
        self.drop_ins = Some(folder);
        self
    }

    /// Reads a project's config file, which is the nearest `<folder>/config.toml` in the current
    /// directory or above it. The file applies only after the user has trusted it.
    #[must_use]
    pub const fn project(mut self, folder: &'static str) -> Self {
        self.project = Some(folder);
        self
    }

    /// Names the table that holds the profiles in the user's config file. Each `[<table>.<name>]`
    /// is one profile, which [`Builder::profile`](crate::Builder::profile) can select.
    #[must_use]
    pub const fn profiles(mut self, table: &'static str) -> Self {
        self.profiles = Some(table);
        self
    }

    /// Lets plugins declare flags in manifest files, which are read from `<home>/<folder>/*.toml`.
    /// The environment variable of such a flag is `prefix` followed by the flag's id in capitals.
    #[must_use]
    pub const fn manifests(mut self, folder: &'static str, prefix: &'static str) -> Self {
        self.manifests = Some(Manifests { folder, prefix });
        self
    }

    /// Sets what users type to reach the registry's commands in this program, such as
    /// `"acme flags"`. Messages use these words when they suggest a command.
    #[must_use]
    pub const fn command(mut self, words: &'static str) -> Self {
        self.command = Some(words);
        self
    }

    /// Sets the master switch: the environment variable that turns on every experimental and beta
    /// flag.
    #[must_use]
    pub const fn master_switch(mut self, variable: &'static str) -> Self {
        self.master_switch = Some(variable);
        self
    }

    /// Reads a list of flags from an environment variable, as in `a,b=false,all`. A flag's own
    /// variable beats the list, and the list beats everything else that the variable beats.
    ///
    /// `all` is the [master switch](Self::master_switch), even if the host has no variable for that,
    /// so no flag may have that id. An unknown name gets a warning.
    #[must_use]
    pub const fn flag_list(mut self, variable: &'static str) -> Self {
        self.flag_list = Some(variable);
        self
    }

    /// The variable of the [list of flags](Self::flag_list), if the host has one.
    #[doc(hidden)]
    pub fn flag_list_variable(&self) -> Option<&'static str> {
        self.flag_list
    }

    /// Makes [`Snapshot::check`] report each environment variable that starts with `prefix` but is
    /// not declared.
    #[must_use]
    pub const fn variable_prefix(mut self, prefix: &'static str) -> Self {
        self.variable_prefix = Some(prefix);
        self
    }

    /// Lists the environment variables that the host reads or sets itself, without declaring them.
    /// [`Snapshot::check`] does not report these variables, even if they have the host's
    /// [prefix](Self::variable_prefix). The check may also suggest one of them as the fix for a
    /// misspelt name.
    ///
    /// # Panics
    /// If a name is not a valid name for an environment variable. In a `static`, the panic is a
    /// compile error.
    #[must_use]
    #[track_caller]
    pub const fn own_variables(mut self, names: &'static [&'static str]) -> Self {
        let mut index = 0;
        while index < names.len() {
            assert!(is_variable(names[index]), "a variable must match [A-Za-z_][A-Za-z0-9_]*");
            index += 1;
        }
        self.own_variables = names;
        self
    }

    /// Lets explanations and advice name the origin of an environment variable, such as your shell
    /// hook.
    ///
    /// `find` is called once, when the registry is built. Its arguments are the environment, the
    /// home folder and the working directory (`None` if unknown). `find` returns a map from each
    /// variable's name to the variable's [origin](crate::VariableOrigin).
    #[must_use]
    pub const fn variable_origins(mut self, find: FindOrigins) -> Self {
        self.find_origins = Some(find);
        self
    }

    /// Adds the host's own check to [`Snapshot::check`]. If the check returns an error, the host
    /// does not start.
    #[must_use]
    pub const fn check(mut self, check: fn(&Snapshot) -> Vec<Diagnostic>) -> Self {
        self.check = Some(check);
        self
    }

    /// Like [`check`](Self::check), for findings that are never fatal. Start-up skips this check,
    /// so it can afford to be slow. Only [`Snapshot::check`] and the `doctor` command call the
    /// function.
    #[must_use]
    pub const fn doctor_check(mut self, check: fn(&Snapshot) -> Vec<Diagnostic>) -> Self {
        self.doctor_check = Some(check);
        self
    }

    /// Replaces the "did you mean" hint for names that users often guess wrongly.
    ///
    /// `advise` gets an unknown flag id, config key or environment variable, exactly as the user
    /// wrote it. The function returns the fix to show, or `None` to let the registry suggest the
    /// most similar declared name.
    #[must_use]
    pub const fn name_advice(mut self, advise: fn(&str) -> Option<&'static str>) -> Self {
        self.name_advice = Some(advise);
        self
    }

    /// The program's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The program's engines. The first is the default engine.
    pub fn engines(&self) -> &'static [&'static Engine] {
        self.engines
    }

    /// The name of the user's config file.
    #[doc(hidden)]
    pub fn config_file_name(&self) -> &'static str {
        self.config_file
    }

    /// The name of the TOML table that holds the flags.
    #[doc(hidden)]
    pub fn flags_table_name(&self) -> &'static str {
        self.flags_table
    }

    /// The full command that a user types to run the subcommand `words`, such as `acme flags list`
    /// for `list`.
    #[doc(hidden)]
    pub fn command_line(&self, words: &str) -> String {
        match self.command {
            Some(command) => [command, words].join(" "),
            None => words.to_owned(),
        }
    }

    /// Warnings about mistakes in the environment variables that set the home folder and the log
    /// folder.
    #[doc(hidden)]
    pub fn folder_warnings(&self, environment: &Environment) -> Vec<Diagnostic> {
        let folders = self.home.into_iter().chain(self.log_folder);
        folders
            .filter_map(|folder| {
                Some(folder.shell_syntax_warning(environment)?.about(folder.variable))
            })
            .collect()
    }

    /// Whether an administrator can set a [policy](Self::policy).
    #[doc(hidden)]
    pub fn has_policy(&self) -> bool {
        self.policy.is_some()
    }

    /// Whether the host reads the config files of [projects](Self::project).
    #[doc(hidden)]
    pub fn has_projects(&self) -> bool {
        self.project.is_some()
    }

    /// Whether the host reads the [manifests](Self::manifests) of plugins.
    #[doc(hidden)]
    pub fn has_manifests(&self) -> bool {
        self.manifests.is_some()
    }

    /// Whether the host follows roll-out rules.
    #[doc(hidden)]
    pub fn has_rollout(&self) -> bool {
        self.rollout_prefix.is_some()
    }

    /// The host's own advice for an unknown name, or `None` if the host has no advice.
    pub(crate) fn advice_for(&self, unknown_name: &str) -> Option<&'static str> {
        let advise = self.name_advice?;
        advise(unknown_name)
    }

    /// The environment variables that act as switches: the master switch, and the variables that
    /// select an engine.
    pub(crate) fn switches(&self) -> impl Iterator<Item = &'static str> {
        self.master_switch.into_iter().chain(self.engines.iter().filter_map(|engine| engine.switch))
    }

    /// Whether at least one of `engines` belongs to this host.
    pub(crate) fn owns_any(&self, engines: &[&Engine]) -> bool {
        engines.iter().any(|engine| self.engines.contains(engine))
    }

    /// Finds the home folder from the variables in `environment`.
    pub(crate) fn home_in(&self, environment: &Environment) -> Result<PathBuf, Diagnostic> {
        let no_home = |fix: &str| {
            let message = format!("there is no home folder for {} and the logs", self.config_file);
            Diagnostic::error(Problem::Missing, message).with_fix(fix)
        };
        let home = self.home.ok_or_else(|| no_home("give the host a home with `Host::home`"))?;
        home.locate(environment.path(home.variable), environment)
            .ok_or_else(|| no_home(&home.advice_if_missing()))
    }
}
