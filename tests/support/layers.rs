//! One of each kind of file or text that has the shape of config.toml.

use std::path::PathBuf;

use jarvis_registry::{Builder, Environment, Registry};

use super::{Reply, Run, Sandbox, host, write};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Policy,
    NamedPolicy,
    PolicyText,
    Project,
    ProfileFile,
    ProfileTable,
    Config,
    ConfigPath,
    DropIn,
    System,
    NamedDefaults,
    DefaultsText,
}

impl Kind {
    pub const ALL: [Self; 12] = [
        Self::Policy,
        Self::NamedPolicy,
        Self::PolicyText,
        Self::Project,
        Self::ProfileFile,
        Self::ProfileTable,
        Self::Config,
        Self::ConfigPath,
        Self::DropIn,
        Self::System,
        Self::NamedDefaults,
        Self::DefaultsText,
    ];

    /// The name of its source.
    pub fn source(self) -> &'static str {
        match self {
            Self::Policy | Self::NamedPolicy | Self::PolicyText => "policy",
            Self::Project => "project",
            Self::ProfileFile | Self::ProfileTable => "profile",
            Self::Config | Self::ConfigPath => "config",
            Self::DropIn => "drop-in",
            Self::System => "system",
            Self::NamedDefaults | Self::DefaultsText => "default",
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::PolicyText | Self::DefaultsText)
    }
}

/// What the host calls each of its own layers.
pub const NAME: &str = "cloud";

/// Adds the layers that the variables `PROFILES`, `LAYER` and `LAYER_KIND` describe. A real host
/// would have options for them.
pub fn add_from(environment: &Environment, mut builder: Builder) -> Builder {
    for name in environment.text("PROFILES").unwrap_or_default().split_whitespace() {
        builder = builder.profile(name);
    }
    let Some(path) = environment.path("LAYER") else { return builder };
    let text = || std::fs::read_to_string(&path).unwrap();
    match environment.text("LAYER_KIND").unwrap() {
        "NamedPolicy" => builder.policy_file(NAME, path),
        "PolicyText" => builder.policy_text(NAME, text()),
        "ProfileFile" => builder.profile_file(NAME, path),
        "ProfileTable" => builder.profile(NAME),
        "ConfigPath" => builder.config_path(path),
        "NamedDefaults" => builder.defaults_file(NAME, path),
        "DefaultsText" => builder.defaults_text(NAME, text()),
        _ => builder,
    }
}

/// A home of Acme's in which one layer is in use.
pub struct Layered {
    pub kind: Kind,
    pub sandbox: Sandbox,
    /// The layer's file. For a layer that is given as text, the host reads this file once, at its
    /// start.
    pub path: PathBuf,
}

impl Layered {
    /// The layer's file does not exist yet. The exception is a project's file, which is created
    /// empty and trusted.
    pub fn new(kind: Kind) -> Self {
        let sandbox = host::sandbox();
        let name = match kind {
            Kind::Policy => "policy/policy.toml",
            Kind::Project => "work/.acme/config.toml",
            Kind::Config | Kind::ProfileTable => ".acme/config.toml",
            Kind::DropIn => ".acme/config.d/team.toml",
            Kind::System => "policy/config.toml",
            _ => "given/own.toml",
        };
        // Join the parts one by one, so that the path has the separators that the commands print.
        let path = name.split('/').fold(sandbox.root.clone(), |path, part| path.join(part));
        std::fs::create_dir(sandbox.root.join("work")).unwrap();
        let layered = Self { kind, sandbox, path };
        if kind == Kind::Project {
            layered.write("");
            layered.registry().set_project_trust(true).unwrap();
        }
        layered
    }

    pub fn with(kind: Kind, text: &str) -> Self {
        let layered = Self::new(kind);
        layered.write(text);
        layered
    }

    /// `text` starts at line 2, and uses dotted keys in place of tables.
    pub fn write(&self, text: &str) {
        let first_line = match self.kind {
            Kind::ProfileTable => format!("[profiles.{NAME}]"),
            _ => "# A layer.".to_owned(),
        };
        write(&self.path, format!("{first_line}\n{text}\n"));
    }

    /// The layer's name in the location of a diagnostic.
    pub fn place(&self) -> String {
        if self.kind.is_text() { NAME.to_owned() } else { self.path.display().to_string() }
    }

    fn variables(&self) -> [(&'static str, String); 2] {
        [("LAYER", self.path.display().to_string()), ("LAYER_KIND", format!("{:?}", self.kind))]
    }

    pub fn builder(&self) -> Builder {
        let builder = self.sandbox.builder().directory(self.sandbox.root.join("work"));
        add_from(&Environment::from_iter(self.variables()), builder)
    }

    pub fn registry(&self) -> Registry {
        self.builder().build().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Reply {
        let mut command = self.sandbox.command(arguments);
        command.envs(self.variables()).current_dir(self.sandbox.root.join("work")).reply()
    }
}
