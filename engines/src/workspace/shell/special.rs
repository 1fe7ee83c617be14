//! Lists the variables that each shell reserves for itself, and that a workspace must not set.
//!
//! fish also treats a name that ends in `PATH` as a list, and turns an empty part of `PATH` or
//! `CDPATH` into `.`.

use super::Shell;

const BASH_RESERVED: &str = "_ BASHOPTS BASHPID BASH_ALIASES BASH_ARGC BASH_ARGV BASH_CMDS BASH_COMMAND BASH_LINENO \
    BASH_REMATCH BASH_SOURCE BASH_SUBSHELL BASH_VERSINFO DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS \
    HISTCMD LINENO OPTIND PIPESTATUS PPID RANDOM SECONDS SHELLOPTS SRANDOM UID";

/// Zsh lets us set `UID`, `EUID`, `GID`, `EGID` and `USERNAME`, but setting them makes zsh try to
/// switch to another user or group.
const ZSH_RESERVED: &str = "_ ARGC EGID EPOCHREALTIME EPOCHSECONDS ERRNO EUID GID HISTCMD LINENO OPTIND PPID RANDOM SECONDS \
    TRY_BLOCK_ERROR TRY_BLOCK_INTERRUPT TTYIDLE UID USERNAME ZSH_EVAL_CONTEXT ZSH_SUBSHELL aliases argv builtins cdpath chpwd_functions \
    commands dirstack dis_aliases dis_builtins dis_functions dis_functions_source dis_galiases dis_patchars dis_reswords \
    dis_saliases fignore fpath funcfiletrace funcsourcetrace funcstack functions functions_source functrace galiases \
    history historywords jobdirs jobstates jobtexts keymaps mailpath manpath module_path modules nameddirs options \
    parameters patchars path pipestatus psvar reswords saliases signals status termcap terminfo userdirs usergroups \
    watch widgets zle_bracketed_paste zsh_eval_context zsh_scheduled_events";

const FISH_RESERVED: &str = "_ FISH_VERSION SHLVL argv fish_kill_signal fish_killring fish_pid history hostname pipestatus \
    status status_generation umask version";

// The shell evaluates the values of the following variables as arithmetic expressions, and such an
// expression can run commands. So we set these variables only to plain numbers.
const BASH_NUMERIC: &str = "MAILCHECK";
const ZSH_NUMERIC: &str = "BAUD COLUMNS DIRSTACKSIZE FUNCNEST HISTSIZE KEYTIMEOUT LINES LISTMAX LOGCHECK MAILCHECK PERIOD \
    REPORTMEMORY REPORTTIME SAVEHIST SHLVL TMOUT ZLE_RPROMPT_INDENT";

/// Whether `value` is only decimal digits, with no sign and no leading zero.
pub(super) fn is_plain_number(value: &str) -> bool {
    value.parse::<u32>().is_ok_and(|number| number.to_string() == value)
}

fn is_listed(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

impl Shell {
    /// Whether setting `name` to `value` is impossible or unsafe in this shell.
    pub(in crate::workspace) fn must_skip(self, name: &str, value: &str) -> bool {
        let numeric_names = match self {
            Self::Bash => BASH_NUMERIC,
            Self::Zsh => ZSH_NUMERIC,
            Self::Fish => "",
        };
        self.is_reserved(name) || (is_listed(name, numeric_names) && !is_plain_number(value))
    }

    /// Whether this shell reserves `name`, whatever the value.
    pub(super) fn is_reserved(self, name: &str) -> bool {
        let reserved_names = match self {
            Self::Bash => BASH_RESERVED,
            Self::Zsh => ZSH_RESERVED,
            Self::Fish => FISH_RESERVED,
        };
        is_listed(name, reserved_names)
    }
}
