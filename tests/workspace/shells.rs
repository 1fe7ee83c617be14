//! Workspace variables in real shells and commands.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::support::shell::{Shell, installed};
use crate::support::{BINARY, Run, Sandbox, write};
use crate::workspace::store::store;

pub const HOOKED: [&str; 3] = ["bash", "zsh", "fish"];
const DUMP: &str = "/usr/bin/env -0";

fn environment_of(command: &mut Command) -> BTreeMap<String, String> {
    let output = command.reply().cleanly().stdout;
    output
        .split('\0')
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

fn source(shell: &Shell, sandbox: &Sandbox) -> String {
    format!(
        "{} '{}'",
        shell.pick(".", "source"),
        store(sandbox).join(shell.pick("proxy.env", "proxy.fish")).display()
    )
}

#[test]
fn random_values_arrive_byte_for_byte_by_every_route() {
    let pieces = [
        "'",
        "''",
        "\"",
        "\\",
        "\\'",
        "$(touch ran)",
        "`touch ran`",
        "(touch ran)",
        "${HOME}",
        "$x",
        "!",
        "!!",
        "\n",
        "\r",
        "\t",
        " ",
        "♀♂",
        "*",
        "~",
        "#",
        ";",
        "&",
        "{a,b}",
        "%s",
        ":",
        "=",
        "-e",
        "\u{1}",
        "\u{7f}",
        "\u{1b}[31m",
        "\u{83}",
        "\u{f680}",
        "a",
    ];
    let mut random = fastrand::Rng::with_seed(6);
    let mut value =
        || (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
    let mut rows: Vec<_> = (0..300).map(|number| (format!("V{number}"), value())).collect();
    rows.extend(
        [
            ("TRAILING", "a\n\n".into()),
            ("EMPTY", String::new()),
            ("MAX_LENGTH", "'".repeat(100 << 10)),
        ]
        .map(|(name, value)| (name.to_owned(), value)),
    );
    let sandbox = Sandbox::new();
    sandbox
        .command("env set")
        .args(rows.iter().map(|(name, value)| format!("{name}={value}")))
        .reply()
        .exits(0);

    let mut routes = vec![sandbox.command(&format!("env exec -- {DUMP}"))];
    for shell in installed(&["sh", "bash", "zsh", "fish"]) {
        routes.push(shell.script(&sandbox, &format!("{}; {DUMP}", source(&shell, &sandbox))));
        if HOOKED.contains(&shell.name) {
            routes.push(shell.script(&sandbox, &format!("{}; {DUMP}", shell.hook())));
        }
    }
    for mut route in routes {
        let arrived = environment_of(&mut route);
        for (name, value) in &rows {
            assert_eq!(arrived.get(name), Some(value), "{name} by {route:?}");
        }
    }
    assert!(!sandbox.root.join("ran").exists());
}

#[test]
fn a_name_that_the_shell_keeps_is_skipped_there_with_a_warning_and_nothing_runs() {
    let sandbox = Sandbox::new();
    let attack = "a[$(touch ran)]";
    let names =
        ["UID", "OPTIND", "HISTSIZE", "MAILCHECK", "SHELLOPTS", "status", "path", "version", "zzz"];
    sandbox.command("env set").args(names.map(|name| format!("{name}={attack}"))).reply().exits(0);
    for shell in installed(&["sh", "bash", "zsh", "fish"]) {
        let mut loads = vec![source(&shell, &sandbox)];
        if HOOKED.contains(&shell.name) {
            loads.push(shell.hook());
        }
        for load in loads {
            let reply = shell
                .script(&sandbox, &format!("{load}; printenv zzz"))
                .reply()
                .exits(0)
                .prints(attack)
                .warns("skipped");
            assert!(
                reply
                    .stderr
                    .lines()
                    .all(|line| line.starts_with("warning: the workspace variable")),
                "{reply:?}"
            );
        }
    }
    sandbox.run("env unset UID OPTIND HISTSIZE MAILCHECK SHELLOPTS status path version").cleanly();
    for shell in installed(&["bash", "zsh"]) {
        for own in ["readonly zzz=1", "typeset -i zzz=1"] {
            shell
                .script(&sandbox, &format!("{own}; {}; echo $zzz", shell.hook()))
                .reply()
                .exits(0)
                .prints("1\n")
                .warns("zzz is read-only");
        }
    }
    assert!(!sandbox.root.join("ran").exists());
}

#[test]
fn no_directorys_name_is_expanded_or_run() {
    let sandbox = Sandbox::new();
    let odd = sandbox.root.join("it's \"$(touch ran)\" `touch ran` \\ *\n!");
    let program = odd.join("jarvis-flags");
    fs::create_dir(&odd).unwrap();
    // Copy with `cp`. If this process opened the copy for writing, running the copy could fail with
    // "text file busy".
    assert!(Command::new("cp").arg(BINARY).arg(&program).status().unwrap().success());
    sandbox
        .command("env set A=1")
        .env("JARVIS_CODE_HOME", &odd)
        .current_dir(&odd)
        .reply()
        .cleanly();
    for shell in installed(&HOOKED) {
        let load = shell.hook().replace("jarvis-flags", "./jarvis-flags");
        let script = format!(
            "{load}; ./jarvis-flags env set A={0} >/dev/null; _jarvis_env_hook; printenv A",
            shell.name
        );
        shell
            .script(&sandbox, &script)
            .env("JARVIS_CODE_HOME", &odd)
            .current_dir(&odd)
            .reply()
            .cleanly()
            .prints(shell.name);
    }
    assert!(!odd.join("ran").exists());
}

#[test]
fn children_of_a_stale_shell_unset_the_variables_that_were_removed() {
    for shell in installed(&HOOKED) {
        let child = format!("{} -c '{}; {DUMP}'", shell.name, shell.hook());
        for child in [format!("jarvis-flags env exec -- {DUMP}"), child] {
            let sandbox = Sandbox::new();
            sandbox.run("env set GONE=1 KEPT=theirs STAYS=1").cleanly();
            let script =
                format!("{}; jarvis-flags env unset GONE KEPT >/dev/null; {child}", shell.hook());
            let arrived = environment_of(shell.script(&sandbox, &script).env("KEPT", "mine\n"));
            assert_eq!(
                ["GONE", "KEPT", "STAYS"].map(|name| arrived.get(name).map(String::as_str)),
                [None, Some("mine\n"), Some("1")]
            );
        }
    }
}

#[test]
fn a_shell_that_enters_a_damaged_workspace_leaves_the_last_one_and_warns_once() {
    for shell in installed(&HOOKED) {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.root.join("good")).unwrap();
        sandbox.run("env set --workspace good A=1").cleanly();
        sandbox.run("env set B=1").cleanly();
        write(&store(&sandbox).join("secrets.enc"), "damaged");
        let script = format!(
            "cd good; {}; cd ..; _jarvis_env_hook; _jarvis_env_hook; printenv A B",
            shell.hook()
        );
        let reply = shell.script(&sandbox, &script).reply();
        assert_eq!((reply.stdout.as_str(), reply.stderr.matches("warning:").count()), ("", 1));
    }
}

#[test]
fn exec_needs_no_shell_and_passes_on_status_and_signals() {
    let sandbox = Sandbox::new();
    sandbox.run("env set JARVIS_CODE_EXPERIMENTAL_TOWER=1").cleanly();
    sandbox.command("env exec --").args([BINARY, "is-enabled", "tower"]).reply().exits(0);
    assert_eq!(sandbox.run("env exec /bin/echo $A * --json").stdout, "$A * --json\n");
    let shell = |script| sandbox.command("env exec -- /bin/sh -c").arg(script).status().unwrap();
    assert_eq!((shell("exit 42").code(), shell("kill -TERM $$").signal()), (Some(42), Some(15)));
    sandbox.run("env exec -- no-such-program").exits(2).warns("no-such-program");
}

#[test]
fn an_exported_prompt_command_does_no_harm_in_a_child_without_the_hook() {
    for shell in installed(&["bash"]) {
        let script =
            format!("{}; export PROMPT_COMMAND; bash -uc 'eval \"$PROMPT_COMMAND\"'", shell.hook());
        shell.script(&Sandbox::new(), &script).reply().cleanly();
    }
}
