//! `env get`, `import`, `clear`, `workspaces` and `move`, and advice that names a workspace.

use std::fs;

use serde_json::json;

use crate::support::{BINARY, Reply, Run, Sandbox, write};

fn variables(sandbox: &Sandbox, directory: &str) -> serde_json::Value {
    sandbox.run(&format!("env list --json --workspace {directory}")).cleanly().json()
}

#[test]
fn get_prints_the_exact_value_whatever_it_looks_like() {
    let sandbox = Sandbox::new();
    sandbox.command("env set EMPTY= TOKEN=hunter2").arg("A=\u{1b}[1m b").reply().exits(0);
    assert_eq!(sandbox.run("env get A").cleanly().stdout, "\u{1b}[1m b\n");
    assert_eq!(sandbox.run("env get EMPTY --json").cleanly().json(), "");
    assert_eq!(sandbox.run("env get MISSING").exits(1).stdout, "");
    assert_eq!(sandbox.run("env get TOKEN").cleanly().stdout, "hunter2\n");
    sandbox.run("env set USE_AUTH=true TO=mailto:me@example.com").cleanly();
    sandbox.run("env list").prints("USE_AUTH=true").prints("mailto:me@").hides("hunter2");
}

#[test]
fn import_tells_a_windows_path_from_escapes_and_says_when_it_cannot() {
    let import = |value: &str| {
        let sandbox = Sandbox::new();
        let file = format!("A=\"{value}\"\nB=\"other\"\n");
        let reply = sandbox.command("env import -").reply_to(file.as_bytes());
        (reply, variables(&sandbox, ".")["A"].clone())
    };
    for (written, meant) in [
        (r"Q:\nA:", "Q:\nA:"),
        (r#"Q:\"hi\""#, "Q:\"hi\""),
        (r"C:\\new", r"C:\new"),
        (r"C:\Users\new", r"C:\Users\new"),
        (r"C:\bin;D:\tools", r"C:\bin;D:\tools"),
        (r"C:\new\", r"C:\new\"),
        (r"C:\app.exe http://localhost", r"C:\app.exe http://localhost"),
    ] {
        assert_eq!(import(written).1, meant, "{written}");
    }
    for written in [r"C:\new\tools", r"Q:\nyes", r"Q:\nWhat is \d?"] {
        import(written).0.exits(2).warns("line 1 could be a Windows path");
    }
}

#[test]
fn set_says_what_was_meant_by_a_flag_or_a_key_and_refuses_a_path_that_needs_expanding() {
    let sandbox = Sandbox::new();
    for (assignment, code, advice) in [
        ("tower=on", 0, "env set JARVIS_CODE_EXPERIMENTAL_TOWER=1`"),
        ("telemetry=false", 0, "env set JARVIS_DISABLE_TELEMETRY=1`"),
        ("default_model=x", 0, "project set --local default_model VALUE`"),
        ("log.level=debug", 2, "env set JARVIS_LOG_LEVEL=VALUE`"),
        ("PATH=./bin:$PATH", 2, "would replace the PATH"),
        ("PATH=${PATH}:bin", 2, "would replace the PATH"),
    ] {
        sandbox.run(&format!("env set {assignment}")).exits(code).warns(advice);
    }
    sandbox.run("env set MODELS=a TOWER=1").cleanly();
    sandbox.run("env get PATH").exits(1);
}

#[test]
fn a_new_workspace_starts_at_the_root_of_the_repository_unless_that_is_the_home() {
    for mark in [".git", ".jj", ".hg", ".sl"] {
        let sandbox = Sandbox::new();
        for folder in [mark, &format!("repo/{mark}"), "repo/sub", "plain"] {
            fs::create_dir_all(sandbox.root.join(folder)).unwrap();
        }
        for (folder, root) in [("repo/sub", "repo"), ("plain", "plain")] {
            sandbox.command("env set A=1").current_dir(sandbox.root.join(folder)).reply().cleanly();
            assert_eq!(variables(&sandbox, root), json!({ "A": "1" }), "{mark}");
        }
    }
}

#[test]
fn a_worktree_without_a_workspace_uses_that_of_its_main_checkout() {
    let sandbox = Sandbox::new();
    let path = |name: &str| sandbox.root.join(name);
    let record = path("main/.git/worktrees/tree");
    write(&record.join("gitdir"), path("tree/.git").to_str().unwrap());
    for (folder, inner) in [("tree", "tree/sub"), ("forged", "main/sub")] {
        write(&path(folder).join(".git"), format!("gitdir: {}", record.display()));
        fs::create_dir_all(path(inner)).unwrap();
    }
    for (folder, value) in [(".", "above"), ("main", "main"), ("main/sub", "sub")] {
        sandbox.run(&format!("env set --workspace {folder} WHO={value}")).cleanly();
    }
    let run = |folder, arguments| sandbox.command(arguments).current_dir(path(folder)).reply();
    let values = ["tree", "tree/sub", "forged"].map(|folder| run(folder, "env get WHO").stdout);
    assert_eq!(values, ["main\n", "sub\n", "above\n"]);
    run("tree", "env set B=1").exits(0).warns("in the main checkout");
    run("tree", "env set --workspace . WHO=own").cleanly();
    assert_eq!(run("tree/sub", "env get WHO").stdout, "own\n");
}

#[test]
fn import_reads_a_file_as_people_write_it() {
    let file = r#"# A comment with an ' and a "
export A=1
  export	B = two words   # why
C="say \"hi\"\n\$5" # why
D='$(touch ran) `touch ran` ${HOME} \n'
E=#fff
F=
G= # nothing
H="first
# second"
I='it'\''s'
J="C:\new\tools\"
K=https://example.com/?a=b#c
export=1
A=last
"#;
    let expected = json!({
        "A": "last", "B": "two words", "C": "say \"hi\"\n$5", "D": r"$(touch ran) `touch ran` ${HOME} \n",
        "E": "#fff", "F": "", "G": "", "H": "first\n# second", "I": "it's", "J": r"C:\new\tools\",
        "K": "https://example.com/?a=b#c", "export": "1",
    });
    for text in [file.to_owned(), format!("\u{feff}{}", file.trim_end().replace('\n', "\r\n"))] {
        let sandbox = Sandbox::new();
        write(&sandbox.root.join(".env"), &text);
        sandbox.run("env import .env").exits(0).warns("D: nothing is expanded");
        assert_eq!(variables(&sandbox, "."), expected);
        assert!(!sandbox.root.join("ran").exists());

        // When a store is lost, the user imports this file to get the values back.
        let last_values = fs::read(sandbox.run("env path").stdout.trim_end()).unwrap();
        let fresh = Sandbox::new();
        fresh.command("env import -").reply_to(&last_values).exits(0);
        assert_eq!(variables(&fresh, "."), expected);
    }
}

#[test]
fn a_carriage_return_in_a_value_survives_an_import_of_proxy_env() {
    let (old, new) = (Sandbox::new(), Sandbox::new());
    old.command("env set").args(["A=one\r\ntwo", "B=three\r"]).reply().exits(0);
    let last_values = fs::read(old.run("env path").stdout.trim_end()).unwrap();
    new.command("env import -").reply_to(&last_values).exits(0);
    assert_eq!(variables(&new, "."), json!({ "A": "one\r\ntwo", "B": "three\r" }));
}

#[test]
fn import_takes_any_mix_of_line_ends_outside_quotes() {
    let sandbox = Sandbox::new();
    let file = "A=1\nB='2'\r\n# comment\rC=3\r";
    sandbox.command("env import -").reply_to(file.as_bytes()).exits(0);
    assert_eq!(variables(&sandbox, "."), json!({ "A": "1", "B": "2", "C": "3" }));
    let broken = format!("{file}D\rE=5");
    sandbox.command("env import -").reply_to(broken.as_bytes()).exits(2).warns("line 5 has no `=`");
}

#[test]
fn import_saves_nothing_from_a_file_with_a_mistake() {
    let sandbox = Sandbox::new();
    let utf16: Vec<u8> = "\u{feff}B=1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (rest, cause) in [
        (&b"hunter2\nB=1"[..], "line 3 has no `=`"),
        (b"B: hunter2", "line 3 has no `=`"),
        (b"my hunter2=1", "line 3 has no valid name"),
        (b"B=\"hunter2\nC=1", "line 3 opens a quote"),
        (b"B='a' hunter2", "line 3 has more text"),
        (b"export B=1 C=hunter2", "line 3 seems to export several"),
        (b"HOME=hunter2", "move the store"),
        (&utf16, "not UTF-8"),
        (&vec![b'#'; 4 << 20], "4 MiB"),
    ] {
        write(&sandbox.root.join(".env"), [b"A=1\n\n", rest].concat());
        sandbox.run("env import .env").exits(2).warns(cause).warns("fix:").hides("hunter2");
    }
    sandbox.run("env import missing").exits(2).warns("missing");
    assert!(!sandbox.home.exists());
}

#[test]
fn clear_empties_one_workspace() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.root.join("a")).unwrap();
    sandbox.run("env clear").cleanly().prints("Nothing was changed");
    sandbox.run("env set --workspace a A=1").cleanly();
    sandbox.run("env set B=1 C=1").cleanly();
    assert_eq!(sandbox.run("env clear --json").json()["changed"], json!(["B", "C"]));
    assert_eq!(
        (variables(&sandbox, "."), variables(&sandbox, "a")),
        (json!({}), json!({ "A": "1" }))
    );
    assert_eq!(sandbox.run("env workspaces --json").json().as_array().unwrap().len(), 1);
}

#[test]
fn a_moved_project_is_marked_as_gone_and_its_workspaces_can_follow_it() {
    let sandbox = Sandbox::new();
    sandbox.run("env workspaces").cleanly().prints("No workspace");
    for (directory, assignment) in [("old", "A=1"), ("old/inner", "B=2"), ("taken", "A=other")] {
        fs::create_dir(sandbox.root.join(directory)).unwrap();
        sandbox.run(&format!("env set --workspace {directory} {assignment}")).cleanly();
    }
    fs::rename(sandbox.root.join("old"), sandbox.root.join("new")).unwrap();
    sandbox
        .run("env workspaces")
        .cleanly()
        .prints("old (gone)")
        .prints("env move")
        .hides("taken (gone)");

    for (arguments, cause) in [
        ("old taken", "has variables already"),
        ("old missing", "name a directory that exists"),
        ("missing new", "no variables to move"),
        ("taken taken", "the same workspace"),
    ] {
        sandbox.run(&format!("env move {arguments}")).exits(2).warns(cause);
    }
    assert_eq!(variables(&sandbox, "taken"), json!({ "A": "other" }));

    sandbox.command("env move ../old .").current_dir(sandbox.root.join("new")).reply().cleanly();
    assert_eq!(
        (variables(&sandbox, "new"), variables(&sandbox, "new/inner")),
        (json!({ "A": "1" }), json!({ "B": "2" }))
    );
    sandbox.run("env workspaces").cleanly().hides("(gone)");
}

#[test]
fn a_move_that_was_cut_off_can_be_run_again() {
    let sandbox = Sandbox::new();
    for directory in ["old", "new"] {
        fs::create_dir(sandbox.root.join(directory)).unwrap();
        sandbox.run(&format!("env set --workspace {directory} A=1")).cleanly();
    }
    sandbox.run("env move old new").cleanly();
    assert_eq!(
        (variables(&sandbox, "old"), variables(&sandbox, "new")),
        (json!({}), json!({ "A": "1" }))
    );
}

#[test]
fn advice_about_a_workspaces_variable_names_the_workspace_and_env_unset() {
    const TOWER: &str = "JARVIS_CODE_EXPERIMENTAL_TOWER";
    let sandbox = Sandbox::new();
    let project = sandbox.root.join("project");
    fs::create_dir(&project).unwrap();
    let save =
        |assignments: &str| sandbox.run(&format!("env --workspace project {assignments}")).exits(0);
    let inside = |arguments: &str| -> Reply {
        let mut command = sandbox.command("env --workspace project exec --");
        command.arg(BINARY).args(arguments.split(' ')).reply()
    };
    let advice = |name: &str| {
        format!("run `jarvis-flags env unset {name}` in the workspace {}", project.display())
    };

    save(&format!("set {TOWER}=1 JARVIS_LOG_LEVEL=loud JARVIS_LOG_NOTHING_LIKE_IT=1"));
    for command in ["explain tower", "disable tower", "doctor"] {
        inside(command)
            .prints(&advice(TOWER))
            .hides(&format!(", unset {TOWER}"))
            .hides("in the shell");
    }
    inside("doctor")
        .prints(&advice("JARVIS_LOG_LEVEL"))
        .prints(&advice("JARVIS_LOG_NOTHING_LIKE_IT"));

    let in_project =
        |value| sandbox.command("explain tower").current_dir(&project).env(TOWER, value).reply();
    in_project("1").prints(&advice(TOWER)).prints("and then unset it in the shell");
    in_project("0").prints(&format!("unset {TOWER}")).hides("workspace");

    save("clear");
    save("set JARVIS_CODE_EXPERIMENTAL_FLAG=1");
    inside("explain tower")
        .prints(&advice("JARVIS_CODE_EXPERIMENTAL_FLAG"))
        .prints("set by the workspace");
}

#[test]
fn exec_refuses_an_override_that_it_cannot_pass_on() {
    let reply = Sandbox::new().run("--set default_model=other env exec -- no-such-program");
    reply.exits(2).warns("`default_model` has no variable");
}

#[test]
fn exec_passes_on_the_engine_and_that_beats_the_workspace() {
    let sandbox = Sandbox::new();
    let engine = |options: &str| {
        let mut command = sandbox.command(&format!("{options} env exec --"));
        command.args([BINARY, "status", "--json"]).reply().json()["engine"].clone()
    };
    assert_eq!(engine("--engine legacy"), "legacy");
    assert_eq!(engine("--set JARVIS_CODE_LEGACY_FLAG=1 --engine v2"), "v2");
    sandbox.run("env set JARVIS_CODE_LEGACY_FLAG=1").exits(0);
    assert_eq!([engine(""), engine("--engine v2")], ["legacy", "v2"]);
}
