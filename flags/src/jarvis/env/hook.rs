//! The `env hook` command. It prints the shell hook, a script that keeps a shell's environment
//! variables in step with the current directory. The hook itself runs `env hook` with hidden
//! options, to get the commands that update the variables.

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
    shell_digest: Option<&str>,
    is_for_direnv: bool,
) -> Outcome {
    let shell = match shell {
        Shell::Bash => workspace::Shell::Bash,
        Shell::Zsh => workspace::Shell::Zsh,
        Shell::Fish => workspace::Shell::Fish,
    };
    let environment = context.registry.environment();
    let script = if is_for_direnv {
        shell.direnv_script(environment)
    } else if let Some(digest) = shell_digest {
        let directory = env::current_dir().ok();
        let (script, error) = shell.update_script(&context.registry, directory.as_deref(), digest);
        context.console.errors.report_warnings(&error);
        script.into_bytes()
    } else {
        shell.hook(&program_path(environment)?).into_bytes()
    };
    // Write to stdout directly, because `context.console` would strip escape sequences from the
    // values.
    Ok(io::stdout().write_all(&script)?)
}

/// Returns the absolute path by which this program was started, without resolving symbolic links.
///
/// A package manager often puts the program in a versioned folder and links to it. After an upgrade
/// the link still works, but the old version's file may be gone.
pub(super) fn program_path(environment: &Environment) -> io::Result<PathBuf> {
    let executable = env::current_exe()?;
    let started_as = PathBuf::from(env::args_os().next().unwrap_or_default());
    let is_bare_name = started_as.components().count() == 1;
    let candidates = match environment.get("PATH") {
        Some(folders) if is_bare_name => {
            env::split_paths(folders).map(|folder| folder.join(&started_as)).collect()
        }
        _ => vec![started_as],
    };
    let real_file = fs::canonicalize(&executable)?;
    for candidate in candidates {
        if fs::canonicalize(&candidate).is_ok_and(|target| target == real_file) {
            return path::absolute(candidate);
        }
    }
    Ok(executable)
}
