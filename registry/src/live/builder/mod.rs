//! [`Builder`], and the methods that choose a registry's inputs.

mod build;
mod expected;

use std::ffi::OsString;
use std::fmt;
use std::path::{self, PathBuf};

use self::expected::ExpectedValue;
use crate::declare::Plugin;
use crate::declare::{
    BaseType, CheckedFile, Engine, FileKind, Flag, Host, Literal, Prerequisite, RuntimeFlag,
    Setting, SettingType,
};
use crate::environment::Environment;
use crate::files::canonical;
use crate::load::HostContext;
use crate::load::{NamedLayer, Overrides, Profile};

/// Builds a [`Registry`](crate::Registry) from the inputs that you choose. Start with
/// [`Registry::builder`](crate::Registry::builder).
///
/// A new builder suits tests, because it has no environment variables and reads no files. It reads
/// files only after you give it a path, a whole [environment](Self::environment), or the home
/// folder's variable.
///
/// ```
/// # use jarvis_registry::{Engine, Host, Registry, flag};
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
/// flag! {
///     /// Renders pages on the graphics card.
///     static FAST_RENDER = {
///         id: "fast-render",
///         title: "Fast rendering",
///         env: "ACME_FAST_RENDER",
///         default: false,
///         engines: [MAIN],
///     };
/// }
///
/// let builder = Registry::builder(&HOST).config_text("[experimental]\nfast-render = true");
/// assert!(builder.clone().build()?.enabled(&FAST_RENDER));
///
/// // The flag's variable overrides the config file.
/// let registry = builder.variable("ACME_FAST_RENDER", "off").build()?;
/// assert!(!registry.enabled(&FAST_RENDER));
/// # Ok::<(), jarvis_registry::Diagnostic>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Builder {
    host: &'static Host,
    environment: Environment,
    /// Whether [`Self::environment`] was called. The machine's policy and the current directory's
    /// project then apply, and a missing home gets a warning.
    has_whole_environment: bool,
    policy_folder: Option<PathBuf>,
    /// The directory in which the search for a project starts.
    directory: Option<PathBuf>,
    command_line: Vec<Overrides>,
    profiles: Vec<Profile>,
    named_defaults: Vec<NamedLayer>,
    named_policies: Vec<NamedLayer>,
    plugins: Vec<Plugin>,
    /// The manifests, or folders of them, that a check reads.
    pub(super) given_manifests: Vec<PathBuf>,
    pub(crate) host_context: HostContext,
    pub(crate) engine: Option<&'static Engine>,
    prerequisites: Vec<(&'static Prerequisite, bool)>,
    config_text: Option<String>,
    config_path: Option<PathBuf>,
    is_strict: bool,
    /// The values that were passed to [`Self::flag`] and [`Self::setting`].
    expected_values: Vec<ExpectedValue>,
    /// [`Self::flag`] and [`Self::setting`] put a value here if there is no environment variable to
    /// set. These values act as command-line overrides.
    builder_overrides: Overrides,
    /// The file that [`Self::check_file`] is checking.
    checked_file: Option<CheckedFile>,
}

impl Builder {
    pub(crate) fn new(host: &'static Host) -> Self {
        Self {
            host,
            environment: Environment::default(),
            has_whole_environment: false,
            policy_folder: None,
            directory: None,
            command_line: Vec::new(),
            profiles: Vec::new(),
            named_defaults: Vec::new(),
            named_policies: Vec::new(),
            plugins: Vec::new(),
            given_manifests: Vec::new(),
            host_context: HostContext::default(),
            engine: None,
            prerequisites: Vec::new(),
            config_text: None,
            config_path: None,
            is_strict: false,
            expected_values: Vec::new(),
            builder_overrides: Overrides::new(),
            checked_file: None,
        }
    }

    /// Returns a builder with only the program's own inputs, such as its defaults and plugins. The
    /// new builder reads `checked_file`, and none of the files that are installed on this machine.
    pub(super) fn isolated(self, checked_file: Option<CheckedFile>) -> Self {
        let Self { host, named_defaults, plugins, given_manifests, host_context, engine, .. } =
            self;
        let mut builder = Self {
            named_defaults,
            plugins,
            given_manifests,
            host_context,
            engine,
            ..Self::new(host)
        };
        if let Some(CheckedFile { kind, path }) = checked_file.clone() {
            match kind {
                FileKind::Config => builder.config_path = Some(path),
                FileKind::Policy if path.is_dir() => builder.policy_folder = Some(path),
                FileKind::Policy => {
                    let name = path.display().to_string();
                    builder.named_policies.push(NamedLayer::file(name, path));
                }
                // The other kinds need no set-up here. Their readers use `checked_file` directly.
                _ => {}
            }
        }
        Self { checked_file, ..builder }
    }

    /// The host that the registry will belong to.
    #[doc(hidden)]
    pub fn host(&self) -> &'static Host {
        self.host
    }

    /// Uses a whole environment, usually from [`Environment::capture`].
    ///
    /// The machine's policy and the current directory's project then apply too. If the environment
    /// gives no home folder, the registry refuses to save.
    pub fn environment(mut self, environment: Environment) -> Self {
        let previous_variables = std::mem::replace(&mut self.environment, environment);
        self.environment.extend(previous_variables.iter());
        self.has_whole_environment = true;
        self
    }

    /// Sets one environment variable for this registry. This value overrides the same variable in
    /// [`environment`](Self::environment).
    pub fn variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.extend([(name, value)]);
        self
    }

    /// Turns a flag on or off, usually for a test. This method sets the flag's environment
    /// variable. If the flag has no variable, the method adds a command-line override.
    ///
    /// [`build`](Self::build) fails if the flag does not get this value, for example because the
    /// running engine does not support the flag.
    pub fn flag(mut self, flag: &'static Flag, enabled: bool) -> Self {
        self.expected_values
            .retain(|value| !matches!(value, ExpectedValue::Flag(expected_flag, _) if *expected_flag == flag));
        self.expected_values.push(ExpectedValue::Flag(flag, enabled));
        self.with_flag(flag, enabled)
    }

    /// Like [`flag`](Self::flag), but the value need not take effect.
    pub(crate) fn with_flag(mut self, flag: &Flag, enabled: bool) -> Self {
        if let Some(variable) = flag.variable() {
            return self.variable(variable, if enabled { "1" } else { "0" });
        }
        self.builder_overrides = self.builder_overrides.flag(flag, enabled);
        self
    }

    /// Gives a setting a value, usually for a test. This method sets the setting's environment
    /// variable. If the setting has no variable, the method adds a command-line override. Write
    /// `value` in the same way as the setting's `default`.
    ///
    /// [`build`](Self::build) fails if the setting does not get this value, for example because the
    /// value is not valid.
    pub fn setting<T: SettingType>(
        mut self,
        setting: &'static Setting<T>,
        value: <T::Base as BaseType>::Literal,
    ) -> Self {
        let info = setting.info();
        self.expected_values.push(ExpectedValue::Setting(info, value.to_value()));
        if let Some(variable) = info.variable() {
            return self.variable(variable, value.to_value().variable_text());
        }
        self.builder_overrides = self.builder_overrides.setting(setting, value);
        self
    }

    /// Declares a flag at run time, for example for a plugin that is not compiled in. A flag that
    /// is not valid, or clashes with another flag, is left out, and a warning is added to the
    /// [diagnostics](crate::Registry::diagnostics).
    pub fn declare(mut self, flag: RuntimeFlag) -> Self {
        self.plugins.push(Plugin { flags: vec![(flag, None)] });
        self
    }

    /// Adds the command line's overrides, such as `--enable`, `--disable` and `--set`. The
    /// overrides apply only to this run.
    ///
    /// [`build`](Self::build) fails if an override has an unknown name, has a value that is not
    /// valid, or sets a secret.
    pub fn command_line(mut self, overrides: impl Into<Overrides>) -> Self {
        self.command_line.push(overrides.into());
        self
    }

    /// Selects the profile `name` from the [table of profiles](Host::profiles) in the user's config
    /// file. A profile has the same layout as the whole config file.
    ///
    /// If several profiles set the same key, the profile that was selected last wins. A profile
    /// that does not exist gets a warning.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.profiles.push(Profile { name: name.into(), file: None });
        self
    }

    /// Like [`profile`](Self::profile), but the profile is the whole file at `path`. The file need
    /// not exist.
    pub fn profile_file(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.profiles.push(Profile { name: name.into(), file: Some(absolute(path.into())) });
        self
    }

    /// Starts the search for a project in `directory`, instead of the current directory.
    pub fn directory(mut self, directory: impl Into<PathBuf>) -> Self {
        let directory = directory.into();
        self.directory = Some(canonical(&directory).unwrap_or_else(|_| absolute(directory)));
        self
    }

    /// Reads the policy from `folder`, instead of the system's folder. This is for tests. Never let
    /// users choose the folder, because they could then avoid the policy.
    pub fn policy_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.policy_folder = Some(absolute(folder.into()));
        self
    }

    /// Sets the host's version. The `report` command shows the version, and roll-out rules can test
    /// it.
    ///
    /// While roll-outs are in use, the version is also recorded in the home. A separate tool can
    /// read the version there, and then gets the same roll-out decisions as the host.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.host_context.version = Some(version.into());
        self
    }

    /// Selects `engine`, even if the environment selects another. The policy can still forbid that
    /// engine.
    pub fn engine(mut self, engine: &'static Engine) -> Self {
        self.engine = Some(engine);
        self
    }

    /// Tells the registry whether a prerequisite is met at start-up.
    pub fn prerequisite(mut self, prerequisite: &'static Prerequisite, met: bool) -> Self {
        self.prerequisites.push((prerequisite, met));
        self
    }

    /// Uses `text` as the contents of config.toml, instead of reading a file. Saves then change
    /// only a copy in memory.
    pub fn config_text(mut self, text: impl Into<String>) -> Self {
        (self.config_text, self.config_path) = (Some(text.into()), None);
        self
    }

    /// Uses the file at `path` instead of the home's config.toml, as an option such as
    /// `--config PATH` would. The registry reads, saves and watches that file, which need not exist
    /// yet. Drop-ins and logs stay in the home.
    pub fn config_path(mut self, path: impl Into<PathBuf>) -> Self {
        (self.config_text, self.config_path) = (None, Some(absolute(path.into())));
        self
    }

    /// Adds defaults from a file that has the same layout as config.toml. The file need not exist.
    /// Explanations call these defaults `name`.
    ///
    /// These defaults override the declared defaults, and no other source. If several sets of
    /// defaults have the same key, the set that was added last wins.
    pub fn defaults_file(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.named_defaults.push(NamedLayer::file(name.into(), absolute(path.into())));
        self
    }

    /// Like [`defaults_file`](Self::defaults_file), but from a string of TOML.
    pub fn defaults_text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.named_defaults.push(NamedLayer::text(name.into(), text.into()));
        self
    }

    /// Like [`defaults_text`](Self::defaults_text), but from pairs of a dotted key and a value.
    /// This suits defaults that the host computes, such as paths. Each value is a string, and is
    /// converted in the same way as a string in a config file.
    pub fn defaults<K: Into<String>, V: Into<String>>(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let values = values.into_iter().map(|(key, value)| (key.into(), value.into()));
        self.named_defaults.push(NamedLayer::values(name.into(), values));
        self
    }

    /// Adds a policy from a file. Explanations call this policy `name`. Users cannot override a
    /// value that a policy sets.
    ///
    /// The machine's own policy overrides this policy. If several added policies set the same key,
    /// the policy that was added last wins. The file need not exist, but if it is broken,
    /// [`build`](Self::build) fails.
    pub fn policy_file(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.named_policies.push(NamedLayer::file(name.into(), absolute(path.into())));
        self
    }

    /// Like [`policy_file`](Self::policy_file), but from a string of TOML.
    pub fn policy_text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.named_policies.push(NamedLayer::text(name.into(), text.into()));
        self
    }

    /// Makes [`build`](Self::build) and [`load`](Self::load) also fail for an invalid value in a
    /// file, and for a selected profile that does not exist. Choose this if a typo such as
    /// `shell_tool = "flase"` must never fall back to a default.
    pub fn strict(mut self) -> Self {
        self.is_strict = true;
        self
    }
}

/// Makes `path` absolute, so that it stays correct if the current directory changes later.
fn absolute(path: PathBuf) -> PathBuf {
    path::absolute(&path).unwrap_or(path)
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("host", &self.host.name()).finish_non_exhaustive()
    }
}
