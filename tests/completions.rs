//! Completion scripts, in real shells.

use crate::support::Sandbox;
use crate::support::shell::installed;
use crate::support::terminal::Terminal;

#[test]
fn tab_completes_flag_ids_and_setting_names() {
    for shell in installed(&["bash", "zsh", "fish"]) {
        let sandbox = Sandbox::new();
        let load = match shell.name {
            "bash" => r#"eval "$(jarvis-flags completions bash)""#,
            "zsh" => r#"autoload -U compinit; compinit -u; eval "$(jarvis-flags completions zsh)""#,
            _ => "jarvis-flags completions fish | source",
        };
        let mut terminal = Terminal::open(shell.command(&sandbox).arg("-i").env("TERM", "dumb"));
        terminal.press(&format!("{load}; printf 'load%s\\n' ed\r"));
        terminal.shows("loaded");
        for (typed, reply) in [
            ("explain towe", "tower is off"),
            ("enable tower subagent-for", "subagent-fork: turned on"),
            ("resolve service fe", "moonshot_fetch"),
            ("settings JARVIS_MCP_TO", "is 60000"),
        ] {
            terminal.press(&format!("jarvis-flags {typed}\t\r"));
            terminal.shows(reply);
        }
        terminal.child.kill().unwrap();
    }
}
