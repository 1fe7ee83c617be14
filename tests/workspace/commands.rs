//! `env get`, `import`, `clear`, `workspaces` and `move`, and advice that names a workspace.

use std::fs;

use serde_json::json;

use crate::support::{BINARY, Reply, Run, Sandbox, write};

fn variables(sandbox: &Sandbox, directory: &str) -> serde_json::Value {
    sandbox.run(&format!("env list --json --workspace {directory}")).cleanly().json()
}

#[test]
fn get_prints_the_exact_value_and_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.command("env set EMPTY= TOKEN=hunter2").arg("A=\u{1b}[1m b").reply().exits(0);
    assert_eq!(sandbox.run("env get A").cleanly().stdout, "\u{1b}[1m b\n");
    assert_eq!(sandbox.run("env get EMPTY --json").cleanly().json(), "");
    assert_eq!(sandbox.run("env get MISSING").exits(1).stdout, "");
    sandbox.run("env get TOKEN").exits(2).hides("hunter2");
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
