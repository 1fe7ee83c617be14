//! Completion scripts, in real shells.

use crate::support::shell::installed;
use crate::support::terminal::Terminal;
use crate::support::{Run, Sandbox, write};

#[test]
fn tab_completes_flag_ids_and_setting_names() {
    for shell in installed(&["bash", "zsh", "fish"]) {
        let sandbox = Sandbox::new();
        write(&sandbox.root.join("it's $a file.env"), "FROM_FILE=1");
        write(
            &sandbox.config,
            "[providers.\"a b:c\"]\ntype = \"kimi\"\n[models.quick]\nmodel = 'q'\n",
        );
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
            ("explain thinking.ef", "thinking.effort has no value"),
            ("settings JARVIS_MCP_TO", "is 60000"),
            ("set log.level deb", "log.level: set to debug"),
            ("set providers.b.type anth", "set to anthropic"),
            ("set default_model qui", "set to quick"),
            ("set telemetry f", "telemetry: set to false"),
            ("env import it", "Changed FROM_FILE"),
            ("--set tower=tr\t explain towe", "is on (source: command-line)"),
            ("explain providers.\\\"a\\ b:c\\\".ty", "type is kimi"),
        ] {
            terminal.press(&format!("jarvis-flags {typed}\t\r"));
            terminal.shows(reply);
        }
        terminal.child.kill().unwrap();
    }
}

#[test]
fn fish_offers_each_argument_its_own_words_and_files_only_for_a_path() {
    let sandbox = Sandbox::new();
    write(&sandbox.root.join("a-file"), "");
    for fish in installed(&["fish"]) {
        let offered = |line: &str| {
            let script = "jarvis-flags completions fish | source; complete -C $argv[1]";
            let reply = fish.script(&sandbox, script).arg(format!("jarvis-flags {line}")).reply();
            let output = reply.cleanly().stdout;
            Vec::from_iter(output.lines().map(|line| line.split('\t').next().unwrap().to_owned()))
        };
        for (line, word) in [
            ("--enable ", "tower"),
            ("--enable tower --engine ", "legacy"),
            ("--engine legacy log show --level ", "warn"),
            ("project set ", "default_model"),
            ("enable tower ", "search_worker"),
            ("watch tower ", "thinking.effort"),
            ("env ", "exec"),
            ("--set ", "log.level="),
            ("project set --json tower ", "true"),
            ("check ", "manifest"),
            ("project ", "list"),
        ] {
            let words = offered(line);
            assert!(words.iter().any(|own| own == word), "{line}: {words:?}");
            assert!(words.iter().all(|own| own != "a-file"), "{line}: {words:?}");
        }
        for line in ["env set ", "env get ", "list ", "get tower ", "log search "] {
            assert_eq!(offered(line), [""; 0], "{line}");
        }
        for line in ["env import a", "check rules a", "log show --session-dir a"] {
            assert_eq!(offered(line), ["a-file"], "{line}");
        }
    }
}

#[test]
fn a_typed_tables_fixed_keys_are_known() {
    let snapshot = crate::support::table_host::Quill::with_config("").registry().snapshot();
    let keys = Vec::from_iter(snapshot.catalog().tables().flat_map(|table| table.fixed_keys()));
    for key in ["name", "deny", "sync.max-tries", "style.theme"] {
        assert!(keys.iter().any(|own| own == key), "{key}: {keys:?}");
    }
    assert!(keys.iter().all(|key| !key.starts_with("mcp")), "{keys:?}");
}
