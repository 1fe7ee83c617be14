//! The hook in a shell that stays open.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::support::shell::installed;
use crate::support::terminal::Terminal;
use crate::support::{BINARY, Run, Sandbox, write};
use crate::workspace::shells::HOOKED;

/// Copies `program` with another process. If this process opened the copy for writing, running the
/// copy could fail with "text file busy".
fn install(program: &Path, path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    assert!(Command::new("install").arg(program).arg(path).status().unwrap().success());
}

/// A sandbox with these workspaces, each with one assignment.
fn with_workspaces(workspaces: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (directory, assignment) in workspaces {
        fs::create_dir_all(sandbox.root.join(directory)).unwrap();
        sandbox.run(&format!("env set --workspace {directory} {assignment}")).cleanly();
    }
    sandbox
}

/// An interactive shell. Each step types a line, and then checks a value at the next prompt.
struct Session {
    terminal: Terminal,
    steps: usize,
}

impl Session {
    fn open(command: &mut Command) -> Self {
        Self { terminal: Terminal::open(command.arg("-i").env("TERM", "dumb")), steps: 0 }
    }

    #[track_caller]
    fn step(&mut self, line: &str, expression: &str, expected: &str) {
        self.steps += 1;
        let number = self.steps;
        self.terminal.press(&format!("{line}\rprintf '%s-%s<%s>\\n' step {number} {expression}\r"));
        self.terminal.shows(&format!("step-{number}<"));
        let screen = self.terminal.screen();
        assert!(
            screen.contains(&format!("step-{number}<{expected}>")),
            "expected {expected:?} after {line:?}"
        );
    }
}

#[test]
fn an_open_shell_follows_saves_and_directories_at_its_next_prompt() {
    for shell in installed(&HOOKED) {
        let sandbox = Sandbox::new();
        fs::create_dir_all(sandbox.root.join("project/inner")).unwrap();
        let save = |arguments: &str| {
            _ = sandbox.run(&format!("env --workspace project {arguments}")).cleanly()
        };
        let mut session = Session::open(shell.command(&sandbox).env("KEPT", "mine"));
        let other_hook = match shell.name {
            "bash" => "set -u; LOCAL=own; PROMPT_COMMAND='seen=$?'",
            "zsh" => "set -u; LOCAL=own; other() { seen=$?; }; precmd_functions=(other)",
            _ => "set -g LOCAL own; function fish_prompt; set -g seen $status; end",
        };
        let (seen, both) =
            ("\"$seen\"", shell.pick("\"${NEW-}/$KEPT/$LOCAL\"", "\"$NEW/$KEPT/$LOCAL\""));
        session.step(
            &format!("{other_hook}; {0}; {0}; cd project", shell.hook()),
            both,
            "/mine/own",
        );

        save("set NEW=1 KEPT=theirs LOCAL=theirs");
        session.step("sh -c 'exit 7'", &format!("{seen}{both}"), "71/theirs/theirs");
        session.step("sh -c 'exit 8'", seen, "8");
        session.step("export NEW=by-hand; cd inner", both, "by-hand/theirs/theirs");
        save("set NEW=2");
        save("unset KEPT");
        session.step("", both, "2/mine/theirs");
        session.step("cd ../..", both, "/mine/own");
        session.step(
            "",
            shell.pick(
                "\"$(env | grep -cE '^(NEW|LOCAL|_JARVIS_ENV_W)')\"",
                "(env | grep -cE '^(NEW|LOCAL|_JARVIS_ENV_W)')",
            ),
            "0",
        );
        session.step("cd project", both, "2/mine/theirs");
        session.terminal.child.kill().unwrap();
    }
}

#[test]
fn a_prompt_at_which_nothing_changed_starts_no_process() {
    for shell in installed(&HOOKED) {
        let sandbox = Sandbox::new();
        sandbox.run("env set A=1").cleanly();
        let counting = sandbox.root.join("counting");
        write(
            &sandbox.root.join("script"),
            format!("#!/bin/sh\necho >> calls; exec '{BINARY}' \"$@\""),
        );
        install(&sandbox.root.join("script"), &counting);
        let hook = sandbox
            .run(&format!("env hook {}", shell.name))
            .stdout
            .replace(&format!("'{BINARY}'"), "./counting");
        let prompts = "_jarvis_env_hook; ".repeat(5);
        shell
            .script(&sandbox, &format!("{hook}{prompts} jarvis-flags env set A=2; {prompts}"))
            .reply()
            .cleanly();
        assert_eq!(fs::read_to_string(sandbox.root.join("calls")).unwrap(), "\n\n");
    }
}

#[test]
fn the_variables_change_with_the_directory() {
    let sandbox = with_workspaces(&[("a", "WHO=a"), ("b", "WHO=b")]);
    for shell in installed(&HOOKED) {
        let script = format!(
            "cd a; {}; printenv WHO; cd ../b && printenv WHO; cd ..; printenv WHO",
            shell.hook()
        );
        assert_eq!(shell.script(&sandbox, &script).reply().stdout, "a\nb\n");
    }
}

#[test]
fn bash_follows_pushd_and_popd_and_keeps_the_users_own_cd() {
    let sandbox = with_workspaces(&[("a", "WHO=a"), ("b", "WHO=b")]);
    for bash in installed(&["bash"]) {
        let hook = bash.hook();
        let own = r#"cd() { builtin cd "$@" && echo own; }"#;
        let wrap = r#"eval "old_$(declare -f cd)"; cd() { old_cd "$@"; echo outer; }"#;
        for (script, expected) in [
            (
                format!("{hook}; pushd a >&2 && printenv WHO; popd >&2; echo ${{WHO-none}}"),
                "a\nnone\n",
            ),
            (format!("{hook}; cd a; (cd ../b && printenv WHO); printenv WHO"), "b\na\n"),
            (format!("{hook}; cd missing; echo $?"), "1\n"),
            (format!("set -eu; {own}; {hook}; {hook}; cd a && printenv WHO"), "own\na\n"),
            (format!("{own}; {hook}; {wrap}; {hook}; cd a; printenv WHO"), "own\nouter\na\n"),
            (format!("{own}; export -f cd; {hook}; bash -c 'cd a && echo moved'"), "own\nmoved\n"),
        ] {
            assert_eq!(bash.script(&sandbox, &script).reply().stdout, expected, "{script}");
        }
    }
}

#[test]
fn a_failed_command_that_set_e_allows_does_not_end_the_shell() {
    let sandbox = with_workspaces(&[("a", "WHO=a")]);
    for shell in installed(&["bash", "zsh"]) {
        let mut session = Session::open(&mut shell.command(&sandbox));
        session.step(&format!("set -eu; {}; cd a; false && true", shell.hook()), "$?$WHO", "1a");
        session.step("cd ..; ! true", "${WHO-none}", "none");
        session.terminal.child.kill().unwrap();
    }
}

#[test]
fn an_open_shell_outlives_an_upgrade_and_takes_its_variables_back_when_the_program_is_gone() {
    for shell in installed(&HOOKED) {
        let sandbox = with_workspaces(&[("a", "WHO=a"), ("b", "WHO=b NEW=1 LOCAL=b")]);
        for version in ["v1", "v2", "v3"] {
            install(Path::new(BINARY), &sandbox.root.join(version).join("jarvis-flags"));
        }
        fs::create_dir(sandbox.root.join("bin")).unwrap();
        symlink("../v1/jarvis-flags", sandbox.root.join("bin/jarvis-flags")).unwrap();
        let script = format!(
            "{local}; {hook}
             ln -sf ../v2/jarvis-flags bin/jarvis-flags; rm -r v1; cd a; _jarvis_env_hook; printenv WHO
             rm -r ../bin; cd ../b; _jarvis_env_hook; printenv WHO
             rm -r ../v3; cd ../a; _jarvis_env_hook; cd ..; _jarvis_env_hook
             printenv WHO NEW LOCAL; echo $LOCAL; env | grep _JARVIS_ENV_W",
            local = shell.pick("LOCAL=own", "set -g LOCAL own"),
            hook = shell.hook(),
        );
        let path = format!("{0}/bin:{0}/v3:/usr/bin:/bin", sandbox.root.display());
        let reply = shell.script(&sandbox, &script).env("PATH", path).env("WHO", "=mine\n").reply();
        assert_eq!(reply.stdout, "a\nb\n=mine\n\nown\n", "{}", shell.name);
        assert_eq!(
            (reply.stderr.lines().count(), reply.stderr.contains("is gone")),
            (1, true),
            "{reply:?}"
        );
    }
}

#[test]
fn beside_direnv_the_workspace_wins_and_nothing_leaks_out_of_the_project() {
    if installed(&["direnv"]).is_empty() {
        return;
    }
    for shell in installed(&HOOKED) {
        let sandbox = with_workspaces(&[("both", "WHO=ours"), ("outer", "WHO=ours")]);
        for directory in ["both", "outer/inner", "theirs"] {
            write(&sandbox.root.join(directory).join(".envrc"), "export WHO=theirs ONLY=theirs\n");
        }
        let mut session = Session::open(shell.command(&sandbox).env("WHO", "mine"));
        let (direnv, both) = (shell.hook().replace("jarvis-flags env", "direnv"), "\"$WHO/$ONLY\"");
        for (line, expected) in [
            (
                format!(
                    "{direnv}; {}; direnv allow outer/inner; direnv allow theirs",
                    shell.hook()
                )
                .as_str(),
                "mine/",
            ),
            ("cd both", "ours/"),
            ("direnv allow", "ours/theirs"),
            ("cd ..", "mine/"),
            ("cd both", "ours/theirs"),
            ("cd ../theirs", "theirs/theirs"),
            ("cd ../outer", "ours/"),
            ("cd inner", "ours/theirs"),
            ("cd ../..", "mine/"),
            ("cd outer/inner", "ours/theirs"),
            ("cd ..", "ours/"),
            ("cd ..", "mine/"),
        ] {
            session.step(line, both, expected);
        }
        session.terminal.child.kill().unwrap();
    }
}

#[test]
fn a_save_mentions_the_hook_only_if_this_shell_has_none() {
    const NOTE: &str = "Nothing will happen in this shell";
    for shell in installed(&HOOKED) {
        let run = |script: &str| shell.script(&Sandbox::new(), script).reply().cleanly();
        run("jarvis-flags env set A=1").prints(NOTE);
        run(&format!("{}; jarvis-flags env set A=1; true", shell.hook())).hides(NOTE);
        run(&format!("{}; bash -c 'jarvis-flags env set A=1; true'; true", shell.hook()))
            .prints(NOTE);
    }
}

#[test]
fn the_suggested_command_repairs_a_broken_path_variable() {
    for shell in installed(&HOOKED) {
        let sandbox = Sandbox::new();
        let warning = sandbox.run("env set PATH=./bin").exits(0).stderr;
        let way_back = warning.split_once("no longer found, run ").unwrap().1.trim_end();
        let script = format!("{}; {way_back}; _jarvis_env_hook; printenv HOME", shell.hook());
        shell.script(&sandbox, &script).reply().cleanly();
    }
}
