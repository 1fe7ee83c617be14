//! `env hook`.

use std::io::{self, Write};
use std::path::{self, PathBuf};
use std::{env, fs};

use jarvis_engines::workspace;
use jarvis_registry::Environment;

use crate::commands::{Context, Outcome};
use crate::completions::Shell;

pub(super) const EXAMPLES: &str = r#"Examples, as the last line of ~/.bashrc, ~/.zshrc and ~/.config/fish/config.fish:
  eval "$(jarvis-flags env hook bash)"
  eval "$(jarvis-flags env hook zsh)"
  jarvis-flags env hook fish | source"#;

pub(super) fn run(
    context: &mut Context,
    shell: Shell,
    known: Option<&str>,
    asks_direnv: bool,
) -> Outcome {
    let shell = match shell {
        Shell::Bash => workspace::Shell::Bash,
        Shell::Zsh => workspace::Shell::Zsh,
        Shell::Fish => workspace::Shell::Fish,
    };
    let environment = context.registry.environment();
    let script = match known {
        _ if asks_direnv => shell.changes_of_direnv(environment),
        None => shell.hook(&own_path(environment)?).into(),
        Some(known) => {
            let (script, error) =
                shell.changes(&context.registry, env::current_dir().ok().as_deref(), known);
            context.console.errors.report_warnings(&error);
            script.into()
        }
    };
    // Not through the console, which would strip escape sequences from the values.
    Ok(io::stdout().write_all(&script)?)
}

/// The path that this program was started by. If that is a link, it outlives an upgrade, which the
/// file behind it may not.
pub(super) fn own_path(environment: &Environment) -> io::Result<PathBuf> {
    let (file, typed) =
        (env::current_exe()?, PathBuf::from(env::args_os().next().unwrap_or_default()));
    let candidates = match (typed.components().count(), environment.get("PATH")) {
        (1, Some(folders)) => env::split_paths(folders).map(|folder| folder.join(&typed)).collect(),
        _ => vec![typed],
    };
    let real = fs::canonicalize(&file)?;
    let found =
        candidates.into_iter().find(|path| fs::canonicalize(path).is_ok_and(|path| path == real));
    found.map_or(Ok(file), path::absolute)
}
