//! A throwaway folder with a home, a log folder, a policy's folder and a repository.

use std::fs;
use std::path::PathBuf;

use jarvis_registry::{Builder, Registry};
use tempfile::TempDir;

use crate::declarations::HOST;

pub const MANIFEST: &str = "[flags.stamps]\ntitle = 'Stamps'\ndescription = 'Adds stamps.'\n\
                            default = false\nstage = 'beta'\nrequires = ['autosave']\n";
pub const RULES: &str = r#"{"version": 2, "features": [
    {"name": "layers", "enabled": true, "strategies": [{"name": "default", "constraints": [
        {"contextName": "version", "operator": "SEMVER_GT", "value": "1.0.0"}
    ]}]},
    {"name": "autosave.kill", "enabled": true, "strategies": [{"name": "default"}]}
]}"#;

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("repository/.git/HEAD", "ref: refs/heads/main\n");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn builder(&self) -> Builder {
        Registry::builder(&HOST)
            .variable("EASEL_HOME", self.path("home"))
            .variable("EASEL_LOGS", self.path("state"))
            .policy_folder(self.path("policy"))
            .directory(self.path("repository"))
    }
}
