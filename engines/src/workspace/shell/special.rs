//! The names that each shell keeps for itself.

use super::Shell;

const BASH_FIXED: &str = "_ BASHOPTS BASHPID BASH_ALIASES BASH_ARGC BASH_ARGV BASH_CMDS BASH_COMMAND BASH_LINENO \
    BASH_REMATCH BASH_SOURCE BASH_SUBSHELL BASH_VERSINFO DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS \
    HISTCMD LINENO OPTIND PIPESTATUS PPID RANDOM SECONDS SHELLOPTS SRANDOM UID";

/// Setting the ids or `USERNAME` would make zsh change its user.
const ZSH_FIXED: &str = "_ ARGC EGID EPOCHREALTIME EPOCHSECONDS ERRNO EUID GID HISTCMD LINENO OPTIND PPID RANDOM SECONDS \
    TRY_BLOCK_ERROR TRY_BLOCK_INTERRUPT TTYIDLE UID USERNAME ZSH_EVAL_CONTEXT ZSH_SUBSHELL aliases argv builtins cdpath chpwd_functions \
    commands dirstack dis_aliases dis_builtins dis_functions dis_functions_source dis_galiases dis_patchars dis_reswords \
    dis_saliases fignore fpath funcfiletrace funcsourcetrace funcstack functions functions_source functrace galiases \
    history historywords jobdirs jobstates jobtexts keymaps mailpath manpath module_path modules nameddirs options \
    parameters patchars path pipestatus psvar reswords saliases signals status termcap terminfo userdirs usergroups \
    watch widgets zle_bracketed_paste zsh_eval_context zsh_scheduled_events";

const FISH_FIXED: &str = "_ FISH_VERSION SHLVL argv fish_kill_signal fish_killring fish_pid history hostname pipestatus \
    status status_generation umask version";

/// The shell evaluates what these are given as arithmetic, which can run commands.
const BASH_NUMBERS: &str = "MAILCHECK";
const ZSH_NUMBERS: &str = "BAUD COLUMNS DIRSTACKSIZE FUNCNEST HISTSIZE KEYTIMEOUT LINES LISTMAX LOGCHECK MAILCHECK PERIOD \
    REPORTMEMORY REPORTTIME SAVEHIST SHLVL TMOUT ZLE_RPROMPT_INDENT";

pub(super) fn is_number(value: &str) -> bool {
    value.parse::<u32>().is_ok_and(|number| number.to_string() == value)
}

impl Shell {
    pub(in crate::workspace) fn skips(self, name: &str, value: &str) -> bool {
        let (fixed, numbers) = match self {
            Self::Bash => (BASH_FIXED, BASH_NUMBERS),
            Self::Zsh => (ZSH_FIXED, ZSH_NUMBERS),
            Self::Fish => (FISH_FIXED, ""),
        };
        let is_in = |names: &str| names.split(' ').any(|other| other == name);
        is_in(fixed) || (is_in(numbers) && !is_number(value))
    }
}
