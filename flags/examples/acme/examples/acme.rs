//! Acme's command line, with the generic commands under `acme flags`.
//!
//! Run it from its folder with `cargo run --example acme -- flags list`.

use std::process::ExitCode;

use acme_host::{HOST, INCREMENTAL, WORKERS};
// Without this line the linker drops the plugin, and its flags with it.
use acme_plugin as _;
use clap::Parser;
use jarvis_registry::{Diagnostic, Registry};

/// A made-up static site generator.
#[derive(Parser)]
#[command(name = "acme")]
enum Acme {
    /// Say how the site would be built
    Plan,
    /// Show, explain and change feature flags
    Flags(jarvis_flags::Commands),
}

fn main() -> Result<ExitCode, Diagnostic> {
    match Acme::parse() {
        Acme::Flags(commands) => Ok(commands.run(&HOST)),
        Acme::Plan => {
            let registry = Registry::load(&HOST)?;
            let _logs = registry.start_logs()?;
            let pages = if registry.enabled(&INCREMENTAL) { "changed" } else { "all" };
            println!("{pages} pages, {} at a time", registry.get(&WORKERS));
            Ok(ExitCode::SUCCESS)
        }
    }
}
