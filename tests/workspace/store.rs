//! Saving a workspace's variables.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use jarvis_engines::workspace::Workspace;
use serde_json::json;

use crate::support::{Run, Sandbox, write};

pub fn store(sandbox: &Sandbox) -> PathBuf {
    Path::new(sandbox.run("env path").cleanly().stdout.trim_end()).parent().unwrap().to_owned()
}

fn generation(sandbox: &Sandbox) -> String {
    fs::read_to_string(store(sandbox).join("env.generation")).unwrap()
}

#[test]
fn variables_are_set_listed_and_unset_and_the_generation_counts_changes() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("env list").stdout, "No environment variables are configured.\n");
    assert_eq!(sandbox.run("env list --json").json(), json!({}));
    assert!(!store(&sandbox).exists() && !sandbox.home.exists());

    sandbox
        .run("env set A=first A=1=2 EMPTY=")
        .cleanly()
        .prints("Changed A, EMPTY in the workspace");
    sandbox.run("env set A=1=2").prints("Nothing was changed");
    sandbox.run("env unset NEVER").cleanly();
    assert_eq!(
        (sandbox.run("env list").stdout.as_str(), generation(&sandbox).as_str()),
        ("A=1=2\nEMPTY=\n", "1\n")
    );
    assert_eq!(
        sandbox.run("env unset A --json").json(),
        json!({ "workspace": sandbox.root, "changed": ["A"] })
    );
    assert_eq!(
        (sandbox.run("env list --json").json(), generation(&sandbox).as_str()),
        (json!({ "EMPTY": "" }), "2\n")
    );
    assert!(sandbox.messages().last().unwrap().contains(" names=A removed=A "));
}

#[test]
fn a_directorys_workspace_is_the_nearest_one_that_has_variables() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.root.join("project/inner/deep")).unwrap();
    let run_in = |directory: &str, arguments: &str| {
        sandbox.command(arguments).current_dir(sandbox.root.join(directory)).reply().exits(0)
    };
    run_in("project", "env set A=outer").cleanly();
    run_in("project/inner", "env set B=outer").warns("project, which is above this directory");
    assert_eq!(run_in("project/inner/deep", "env list").stdout, "A=outer\nB=outer\n");
    assert_eq!(run_in("", "env list --json").json(), json!({}));
    run_in("", "env set --workspace project/inner/ A=inner");
    assert_eq!(run_in("project/inner/deep", "env list").stdout, "A=inner\n");
    run_in("project/inner", "env unset A");
    assert_eq!(run_in("project/inner/deep", "env list").stdout, "A=outer\nB=outer\n");
    assert_eq!(fs::read_dir(sandbox.root.join("project")).unwrap().count(), 1);

    fs::remove_dir_all(sandbox.root.join("project")).unwrap();
    run_in("", "env --workspace project/ unset A B").prints("Removed A, B");
    write(&sandbox.root.join("file"), "");
    for nowhere in ["missing", "file"] {
        sandbox
            .run(&format!("env set A=1 --workspace {nowhere}"))
            .exits(2)
            .warns("name a directory");
    }
}

#[test]
fn a_bad_name_or_a_reserved_one_saves_nothing() {
    let sandbox = Sandbox::new();
    for bad in [
        "1A=x",
        "A-B=x",
        "É=x",
        "=x",
        "hunter2",
        "HOME=x",
        "JARVIS_CODE_HOME=x",
        "_JARVIS_ENV_WAS_A=x",
        "_jarvis_env_file=x",
        "PROMPT_COMMAND=x",
    ] {
        sandbox.run(&format!("env set GOOD=1 {bad}")).exits(2).warns("fix:").hides("hunter2");
    }
    assert!(!sandbox.home.exists());
}

#[test]
fn nul_and_what_is_past_a_limit_are_refused() {
    let sandbox = Sandbox::new();
    let workspace = Workspace::of(&sandbox.registry(), &sandbox.root).unwrap();
    let longest = "\u{1}".repeat(100 << 10);
    let refusal = |name, value: &str| workspace.set(&[(name, value)]).unwrap_err().to_string();
    assert!(refusal("A", "a\0b").contains("NUL"));
    assert!(refusal("A", &format!("{longest}x")).contains("100 KiB"));
    workspace
        .set(
            &["A", "B", "C", "D", "E", "F", "G", "H", "I", "J"]
                .map(|name| (name, longest.as_str())),
        )
        .unwrap();
    assert!(refusal("K", &longest).contains("1 MiB"));
    assert_eq!(workspace.variables().unwrap().len(), 10);
}

#[test]
fn a_doubtful_row_is_saved_with_a_warning() {
    for (assignment, warning) in [
        ("GITHUB_TOKEN=hunter2", "in the clear"),
        ("DB=postgres://kim:hunter2@db", "in the clear"),
        ("https_proxy=kim:hunter2@p:1", "in the clear"),
        ("JARVIS_CODE_CUSTOM_HEADERS=X-A:hunter2", "in the clear"),
        ("JARVIS_MODEL_NAME=m", "JARVIS_MODEL_API_KEY: it must be set"),
        ("JARVIS_LOG_GLOBAL_FILES=2", "all workspaces share"),
        ("JARVIS_LOG_LEVL=debug", "did you mean JARVIS_LOG_LEVEL?"),
        ("JARVIS_LOG_LEVEL=hunter2", "off, error, warn"),
        ("JARVIS_CODE_AGENT_SWARM_MAX_CONCURRENCY=0", "a whole number from 1"),
        ("BIN=$HOME/bin", "nothing is expanded"),
        ("BIN=a:${B}", "nothing is expanded"),
        ("A='hunter2'", "the quotes around this value"),
        ("BIN=~/bin", "nothing is expanded"),
        ("PATH=./bin", "unset PATH"),
        ("UID=5", "bash and zsh"),
    ] {
        let (sandbox, (name, value)) = (Sandbox::new(), assignment.split_once('=').unwrap());
        sandbox
            .run(&format!("env set {assignment}"))
            .exits(0)
            .warns(warning)
            .hides("hunter2")
            .hides("unset it in the shell");
        sandbox.run("env list").prints(name).hides(if warning == "in the clear" {
            "hunter2"
        } else {
            "REDACTED"
        });
        assert_eq!(sandbox.run("env list --json").json()[name], value);
        assert!(!sandbox.messages().concat().contains("hunter2"));
    }
    Sandbox::new()
        .run("env set JARVIS_LOG_LEVEL=debug JARVIS_CODE_EXPERIMENTAL_TOOL_SELECT=1 MAX_TOKENS=5 PRICE=$5")
        .cleanly();
}

#[test]
fn a_row_is_judged_beside_the_others_and_the_shells_own_variables() {
    let (sandbox, key) = (Sandbox::new(), [("JARVIS_MODEL_API_KEY", "k")]);
    sandbox.run_with(&key, "env set JARVIS_MODEL_NAME=m").cleanly();
    sandbox
        .run_with(&key, "env set JARVIS_MODEL_PROVIDER_TYPE=odd")
        .warns("not valid")
        .hides("ignored");
}

#[test]
fn twenty_concurrent_saves_lose_nothing() {
    let sandbox = Sandbox::new();
    thread::scope(|scope| {
        for number in 0..20 {
            let mut command = sandbox.command(&format!("env set V{number}=1"));
            scope.spawn(move || command.reply().cleanly());
        }
    });
    assert_eq!(
        (sandbox.run("env list").stdout.lines().count(), generation(&sandbox).as_str()),
        (20, "20\n")
    );
    assert_eq!(
        fs::read_to_string(store(&sandbox).join("proxy.env")).unwrap().matches("\nexport ").count(),
        20
    );
}

#[test]
fn after_a_crash_between_the_files_any_save_repairs_the_derived_ones() {
    let sandbox = Sandbox::new();
    sandbox.run("env set A=old").cleanly();
    let folder = store(&sandbox);
    // The paths are in the order in which a save writes them.
    let paths = [
        folder.join("proxy.env"),
        folder.join("proxy.fish"),
        sandbox.home.join("workspaces.stamp"),
        folder.join("env.generation"),
    ];
    let read_all = || paths.each_ref().map(|path| fs::read(path).unwrap());
    let old = read_all();
    sandbox.run("env set A=new").cleanly();
    let new = read_all();
    for written in 0..paths.len() {
        paths.iter().zip(&old).skip(written).for_each(|(path, contents)| write(path, contents));
        sandbox.run("env set A=new").prints("Nothing was changed");
        let fixed = read_all();
        assert!([0, 1, 3].iter().all(|&index| fixed[index] == new[index]) && fixed[2] != old[2]);
    }
}

#[test]
fn a_damaged_store_or_a_lost_key_is_an_error_and_nothing_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.run("env set A=hunter2").cleanly();
    let (blob_path, key_path) =
        (store(&sandbox).join("secrets.enc"), sandbox.home.join("workspaces.key"));
    let (blob, key) = (fs::read(&blob_path).unwrap(), fs::read(&key_path).unwrap());
    assert!(!String::from_utf8_lossy(&blob).contains("hunter2"));
    let assert_refused = |cause| {
        let before = [&blob_path, &key_path].map(|path| fs::read(path).ok());
        for command in ["env list", "env set B=1", "env unset A", "env exec -- true"] {
            sandbox.run(command).exits(2).warns(cause).hides("hunter2");
        }
        assert_eq!([&blob_path, &key_path].map(|path| fs::read(path).ok()), before);
    };
    for position in [0, 8, 20, blob.len() - 1] {
        let mut flipped = blob.clone();
        flipped[position] ^= 2;
        write(&blob_path, flipped);
        assert_refused("damaged");
        write(&blob_path, &blob[..position]);
        assert_refused("damaged");
    }
    write(&blob_path, blob);
    write(&key_path, [7; 32]);
    assert_refused("not the key");
    write(&key_path, "short");
    assert_refused("damaged");
    fs::remove_file(&key_path).unwrap();
    assert_refused("missing");
    sandbox.run("env set A=1 --workspace .jarvis-code").exits(2).warns("missing");
    write(&key_path, key);
    assert_eq!(sandbox.run("env list").stdout, "A=hunter2\n");
}

#[cfg(unix)]
#[test]
fn the_store_is_for_its_owner_alone_and_a_link_leads_to_the_same_one() {
    use crate::support::mode;
    let sandbox = Sandbox::new();
    sandbox.run("env set A=1").cleanly();
    let folder = store(&sandbox);
    assert_eq!(
        [mode(&folder), mode(folder.parent().unwrap()), mode(&sandbox.home.join("workspaces.key"))],
        [0o700, 0o700, 0o600]
    );
    assert_eq!(
        fs::read_dir(&folder)
            .unwrap()
            .map(|entry| mode(&entry.unwrap().path()))
            .collect::<Vec<_>>(),
        [0o600; 5]
    );
    std::os::unix::fs::symlink(".", sandbox.root.join("link")).unwrap();
    assert_eq!(sandbox.run("env list --workspace link").stdout, "A=1\n");
}

/// The fixture is the workspace of `/`, the one directory that every Unix has. Never regenerate it.
#[cfg(unix)]
#[test]
fn a_store_in_format_1_opens_and_takes_a_save() {
    let sandbox = Sandbox::new();
    write(
        &sandbox.home.join("workspaces.key"),
        include_bytes!("../fixtures/format-1/workspaces.key"),
    );
    write(
        &sandbox.home.join("workspaces/8a5edab282632443219e051e4ade2d1d/secrets.enc"),
        include_bytes!("../fixtures/format-1/secrets.enc"),
    );
    assert_eq!(sandbox.run("env workspaces --json").json()[0]["workspace"], "/");
    sandbox.run("env set NEW=1").exits(0).prints("workspace /\n");
    assert_eq!(
        sandbox.run("env list --json").json(),
        json!({ "JARVIS_LOG_LEVEL": "debug", "NEW": "1", "TEXT": "it's ♀\n" })
    );
    assert_eq!(generation(&sandbox), "2\n");
}

#[cfg(unix)]
#[test]
fn a_record_of_the_directory_in_format_1_is_read_and_a_store_without_one_is_still_listed() {
    let sandbox = Sandbox::new();
    write(
        &sandbox.home.join("workspaces.key"),
        include_bytes!("../fixtures/format-1/workspaces.key"),
    );
    let folder = sandbox.home.join("workspaces/d4cff9156b2481dc2255da0ba291f3de");
    write(&folder.join("secrets.enc"), include_bytes!("../fixtures/format-1/secrets.enc"));
    let listed = |key: &str| sandbox.run("env workspaces --json").cleanly().json()[0][key].clone();
    assert_eq!(
        (listed("workspace"), listed("names")),
        (json!(null), json!(["JARVIS_LOG_LEVEL", "TEXT"]))
    );
    sandbox.run("env workspaces").prints("(not recorded)");

    write(&folder.join("directory"), include_bytes!("../fixtures/workspace-directory-1"));
    assert_eq!((listed("workspace"), listed("gone")), (json!("/nonexistent/project"), json!(true)));
    sandbox.run("env move /nonexistent/project .").cleanly();
    assert_eq!(sandbox.run("env get JARVIS_LOG_LEVEL").stdout, "debug\n");
}
