//! Who made a change, for a log that many programs and users share.

use std::{env, process};

use crate::environment::Environment;

/// The fields `program`, `user` and `pid` of a log line.
#[derive(Debug)]
pub struct Actor {
    /// The file name of the executable.
    pub program: String,
    /// The user's name, or else number.
    pub user: String,
    /// The process.
    pub pid: u32,
}

impl Actor {
    /// This process.
    pub fn current(environment: &Environment) -> Self {
        let path = env::current_exe().unwrap_or_default();
        let program = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name =
            ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| environment.text(name));
        #[cfg(unix)]
        let number = rustix::process::geteuid().as_raw().to_string();
        #[cfg(not(unix))]
        let number = String::new();
        Self { program, user: name.map_or(number, str::to_owned), pid: process::id() }
    }
}
