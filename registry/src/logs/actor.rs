//! Identifies who made a change. Many programs and users may write to the same log.

use std::{env, process};

use crate::environment::Environment;

/// The program, user and process that made a change.
///
/// Whenever the registry saves something, it logs the fields `program`, `user` and `pid`. Add the
/// same fields to the log lines about your own changes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Actor {
    /// The file name of the executable.
    pub program: String,
    /// The user's name from the environment. If the environment has no name, this field is the
    /// numeric user id on Unix, and is empty on other systems.
    pub user: String,
    /// The process id.
    pub pid: u32,
}

impl Actor {
    /// Describes the current process.
    pub fn current(environment: &Environment) -> Self {
        let path = env::current_exe().unwrap_or_default();
        let program = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let user_name =
            ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| environment.text(name));
        #[cfg(unix)]
        let user_id = rustix::process::geteuid().as_raw().to_string();
        #[cfg(not(unix))]
        let user_id = String::new();
        Self { program, user: user_name.map_or(user_id, str::to_owned), pid: process::id() }
    }
}
