//! The names that belong to the embedding program.

use std::panic;
use std::path::PathBuf;
use std::{fmt, ptr};

use super::{Folder, PrefixedOption, Site};
use crate::environment::{Environment, FindOrigins};
use crate::report::{Diagnostic, Problem};
use crate::resolve::Snapshot;
use crate::text::{are_ids, is_variable};

/// Describes the program that embeds the registry: its engines, its home and its variables.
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
    pub(crate) policy: Option<&'static str>,
    pub(crate) has_system_defaults: bool,
    pub(crate) drop_ins: Option<&'static str>,
    pub(crate) project: Option<&'static str>,
    pub(crate) profiles: Option<&'static str>,
    pub(crate) manifests: Option<Manifests>,
    command: Option<&'static str>,
    pub(crate) config_file: &'static str,
    pub(crate) flags_table: &'static str,
    pub(crate) master_switch: Option<&'static str>,
    pub(crate) log_prefix: Option<&'static str>,
    pub(crate) has_log_table: bool,
    pub(crate) variable_prefix: Option<&'static str>,
    pub(crate) own_variables: &'static [&'static str],
    pub(crate) find_origins: Option<FindOrigins>,
    pub(crate) rollout_prefix: Option<&'static str>,
    pub(crate) rollout_options: &'static [PrefixedOption],
    pub(crate) rollout_url: Option<&'static str>,
    #[allow(dead_code, reason = "only the cargo feature `rollout` reads it")]
    pub(crate) rollout_proxy: Option<ChooseProxy>,
    pub(crate) check: Option<Check>,
    pub(crate) doctor_check: Option<Check>,
    name_advice: Option<fn(&str) -> Option<&'static str>>,
    pub(crate) site: Site,
}

/// The one place where a declaration names a type from further on, in `resolve`.
type Check = fn(&Snapshot) -> Vec<Diagnostic>;

/// Gives the URL of the proxy for a URL, or `None` for a direct connection.
pub type ChooseProxy = fn(&Environment, &str) -> Result<Option<String>, Diagnostic>;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Manifests {
    pub folder: &'static str,
    pub prefix: &'static str,
}

impl Host {
    /// A host whose log is `<name>.log`. The first engine is the default one.
    ///
    /// # Panics
    /// If `engines` is empty, which in a `static` is a compile error.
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
            log_prefix: None,
            has_log_table: false,
            variable_prefix: None,
            own_variables: &[],
            find_origins: None,
            rollout_prefix: None,
            rollout_options: &[],
            rollout_url: None,
            rollout_proxy: None,
            check: None,
            doctor_check: None,
            name_advice: None,
            site,
        }
    }

    /// Keeps config.toml and the logs in the folder that `variable` names, else in `~/<folder>`.
    /// `folder` may start with an XDG variable instead, as in `"$XDG_CONFIG_HOME/acme"`.
    #[must_use]
    pub const fn home(mut self, variable: &'static str, folder: &'static str) -> Self {
        self.home = Some(Folder { variable, default: folder });
        self
    }

    /// Keeps the global log apart from the home: in the folder that `variable` names, else in
    /// `folder`, which is written as for [`home`](Self::home), such as `"$XDG_STATE_HOME/acme"`.
    #[must_use]
    pub const fn log_folder(mut self, variable: &'static str, folder: &'static str) -> Self {
        self.log_folder = Some(Folder { variable, default: folder });
        self
    }

    /// Calls the user's file, and a project's, `name` in place of `config.toml`.
    #[must_use]
    pub const fn config_file(mut self, name: &'static str) -> Self {
        self.config_file = name;
        self
    }

    /// Keeps the flags in the table `name`, in place of `[experimental]`.
    ///
    /// # Panics
    /// If `name` is not a bare key, which in a `static` is a compile error.
    #[must_use]
    #[track_caller]
    pub const fn flags_table(mut self, name: &'static str) -> Self {
        assert!(are_ids(name, &[]), "a table's name takes ASCII letters, digits, `_` and `-`");
        self.flags_table = name;
        self
    }

    /// Lets an administrator lock values in `policy.toml` and `policy.d/*.toml` in the folder
    /// `name`: under `/etc`, on macOS under `/Library/Application Support`, and on Windows under
    /// Program Files.
    #[must_use]
    pub const fn policy(mut self, name: &'static str) -> Self {
        self.policy = Some(name);
        self
    }

    /// Reads an administrator's defaults, which users may change, from `config.toml` in the
    /// [policy's](Self::policy) folder.
    #[must_use]
    pub const fn system_defaults(mut self) -> Self {
        self.has_system_defaults = true;
        self
    }

    /// Reads the `*.toml` in `folder`, under the home, in name order and below the user's file.
    /// Nothing is ever saved there, so they can be shared or read-only.
    #[must_use]
    pub const fn drop_ins(mut self, folder: &'static str) -> Self {
        self.drop_ins = Some(folder);
        self
    }

    /// Reads the nearest `<folder>/config.toml` in the current directory or above, once the user
    /// trusts it.
    #[must_use]
    pub const fn project(mut self, folder: &'static str) -> Self {
        self.project = Some(folder);
        self
    }

    /// Names the table of the user's file whose tables are profiles, for
    /// [`Builder::profile`](crate::Builder::profile).
    #[must_use]
    pub const fn profiles(mut self, table: &'static str) -> Self {
        self.profiles = Some(table);
        self
    }

    /// Takes flags from the manifests `*.toml` in `folder`, under the home. The variable of such a
    /// flag is `prefix` and then its id in capitals.
    #[must_use]
    pub const fn manifests(mut self, folder: &'static str, prefix: &'static str) -> Self {
        self.manifests = Some(Manifests { folder, prefix });
        self
    }

    /// Says how users run the mounted commands, such as `"acme flags"`, for advice that names one.
    #[must_use]
    pub const fn command(mut self, words: &'static str) -> Self {
        self.command = Some(words);
        self
    }

    /// Names the variable that turns every experimental and beta flag on.
    #[must_use]
    pub const fn master_switch(mut self, variable: &'static str) -> Self {
        self.master_switch = Some(variable);
        self
    }

    /// Reads the log options from `<prefix>_LEVEL`, `<prefix>_GLOBAL_MAX_BYTES`,
    /// `<prefix>_GLOBAL_FILES`, `<prefix>_SESSION_MAX_BYTES` and `<prefix>_SESSION_FILES`.
    #[must_use]
    pub const fn log_prefix(mut self, prefix: &'static str) -> Self {
        self.log_prefix = Some(prefix);
        self
    }

    /// Also reads the options of [`log_prefix`](Self::log_prefix) from the table `[log]`, as `level`,
    /// `global_max_bytes` and so on. Running logs follow each reload.
    #[must_use]
    pub const fn log_table(mut self) -> Self {
        self.has_log_table = true;
        self
    }

    /// Has [`Snapshot::check`] report each variable that starts with `prefix` and that nothing declares.
    #[must_use]
    pub const fn variable_prefix(mut self, prefix: &'static str) -> Self {
        self.variable_prefix = Some(prefix);
        self
    }

    /// Lists the variables under the [prefix](Self::variable_prefix) that the host reads or sets
    /// itself, with no declaration. [`Snapshot::check`] does not report them, and suggests them for
    /// a misspelt name.
    ///
    /// # Panics
    /// If one is not the name of a variable, which in a `static` is a compile error.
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

    /// Lets explanations and advice say what set an environment variable, such as your shell hook.
    ///
    /// `find` is called once, when the registry is built. It gets the environment, the home, and the
    /// working directory if the registry has one. It returns each [origin](crate::VariableOrigin)
    /// that it knows, by the variable's name.
    #[must_use]
    pub const fn variable_origins(mut self, find: FindOrigins) -> Self {
        self.find_origins = Some(find);
        self
    }

    /// Adds the host's own findings to [`Snapshot::check`]. An error among them is fatal.
    #[must_use]
    pub const fn check(mut self, check: fn(&Snapshot) -> Vec<Diagnostic>) -> Self {
        self.check = Some(check);
        self
    }

    /// Like [`check`](Self::check), for findings that are never fatal. Start-up skips this function,
    /// so it may be slow. [`Snapshot::check`] and the `doctor` command run it.
    #[must_use]
    pub const fn doctor_check(mut self, check: fn(&Snapshot) -> Vec<Diagnostic>) -> Self {
        self.doctor_check = Some(check);
        self
    }

    /// Replaces the "did you mean" hint for names that users often guess wrongly.
    ///
    /// `advise` gets an unknown name, key or variable as the user wrote it. It returns the fix to
    /// show, or `None` to let the registry suggest the most similar declared name.
    #[must_use]
    pub const fn name_advice(mut self, advise: fn(&str) -> Option<&'static str>) -> Self {
        self.name_advice = Some(advise);
        self
    }

    /// The program's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The program's engines, the default one first.
    pub fn engines(&self) -> &'static [&'static Engine] {
        self.engines
    }

    /// The name of the user's file.
    #[doc(hidden)]
    pub fn config_file_name(&self) -> &'static str {
        self.config_file
    }

    /// The name of the flags' table.
    #[doc(hidden)]
    pub fn flags_table_name(&self) -> &'static str {
        self.flags_table
    }

    /// What a user types to run the mounted command `words`.
    #[doc(hidden)]
    pub fn command_line(&self, words: &str) -> String {
        self.command.map_or_else(|| words.to_owned(), |command| [command, words].join(" "))
    }

    /// What is wrong with the variables that name the home and the log folder.
    #[doc(hidden)]
    pub fn folder_warnings(&self, environment: &Environment) -> Vec<Diagnostic> {
        let folders = self.home.into_iter().chain(self.log_folder);
        folders.filter_map(|folder| folder.shell_syntax(environment)).collect()
    }

    pub(crate) fn advice_for(&self, unknown_name: &str) -> Option<&'static str> {
        self.name_advice?(unknown_name)
    }

    /// The variables of the master switch and of the engines.
    pub(crate) fn switches(&self) -> impl Iterator<Item = &'static str> {
        self.master_switch.into_iter().chain(self.engines.iter().filter_map(|engine| engine.switch))
    }

    pub(crate) fn owns_any(&self, engines: &[&Engine]) -> bool {
        engines.iter().any(|engine| self.engines.contains(engine))
    }

    pub(crate) fn home_in(&self, environment: &Environment) -> Result<PathBuf, Diagnostic> {
        let no_home = |fix: &str| {
            let message = format!("there is no home folder for {} and the logs", self.config_file);
            Diagnostic::error(Problem::Missing, message).with_fix(fix)
        };
        let home = self.home.ok_or_else(|| no_home("give the host a home with `Host::home`"))?;
        home.locate(environment.path(home.variable), environment)
            .ok_or_else(|| no_home(&home.way_to_set()))
    }
}

/// One way that a host can run. Declare it as a `static`: an engine equals only itself.
#[derive(Debug)]
pub struct Engine {
    name: &'static str,
    pub(crate) switch: Option<&'static str>,
}

impl Engine {
    /// An engine that users know as `name`.
    pub const fn new(name: &'static str) -> Self {
        Self { name, switch: None }
    }

    /// Runs this engine, in place of the default one, when `variable` is true.
    #[must_use]
    pub const fn selected_by(mut self, variable: &'static str) -> Self {
        self.switch = Some(variable);
        self
    }

    /// The name that users know.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl PartialEq for Engine {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Engine {}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// Something that a flag needs and only the host can check, such as a login.
/// Declare it as a `static`. It counts as met until the host reports otherwise.
#[derive(Debug)]
pub struct Prerequisite {
    name: &'static str,
}

impl Prerequisite {
    /// `name` completes the sentence "This flag needs ...".
    pub const fn new(name: &'static str) -> Self {
        Self { name }
    }

    /// What is needed.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl PartialEq for Prerequisite {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Prerequisite {}

impl fmt::Display for Prerequisite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
