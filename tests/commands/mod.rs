//! The commands that any host can mount.

mod check_files;
mod check_rules;
#[cfg(unix)]
mod completions;
mod flags;
mod help;
mod mounting;
mod relevant_warnings;
mod report;
mod scripts;
mod settings;
mod status;
mod suggestions;
mod watch;
