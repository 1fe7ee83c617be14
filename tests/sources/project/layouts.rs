//! Projects in worktrees, in nested repositories and in monorepos, and the list of those trusted.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Checkout, FORK};
use crate::support::host::SUBAGENT_FORK;
use crate::support::{Reply, Run, Sandbox, eventually, remove_folder, write};

impl Checkout {
    fn trusted() -> Self {
        let checkout = Self::new(Some(FORK));
        checkout.run("project trust").exits(0);
        checkout
    }

    fn run_in(&self, folder: &Path, arguments: &str) -> Reply {
        self.sandbox.command(arguments).current_dir(folder).reply()
    }

    fn applies_in(&self, folder: &Path) -> bool {
        self.sandbox.builder().directory(folder).build().unwrap().enabled(&SUBAGENT_FORK)
    }

    /// Creates a folder beside the checkout, with a project's file in it.
    fn add_folder(&self, name: &str) -> PathBuf {
        let folder = self.sandbox.root.join(name);
        write(&folder.join(".acme/config.toml"), FORK);
        folder
    }

    /// Writes what `git worktree add` would, with the record in `git_folder`.
    fn add_worktree(&self, git_folder: &Path, name: &str) -> PathBuf {
        let (worktree, record) = (self.add_folder(name), git_folder.join("worktrees").join(name));
        write(&worktree.join(".git"), format!("gitdir: {}\n", record.display()));
        write(&record.join("gitdir"), format!("{}\n", worktree.join(".git").display()));
        worktree
    }
}

#[test]
fn a_worktree_is_trusted_while_its_main_checkout_is_and_says_so() {
    let main = Checkout::new(Some(FORK));
    let worktree = main.add_worktree(&main.root.join(".git"), "fix");
    assert!(!main.applies_in(&worktree));
    main.run("project trust").exits(0);
    assert!(main.applies_in(&worktree));

    let origin = format!("main checkout's {}", main.root.display());
    main.run_in(&worktree, "project show").cleanly().prints("is trusted").prints(&origin);
    assert_eq!(
        main.run_in(&worktree, "project show --json").json()["trustedThrough"],
        json!(main.root)
    );
    let way_out = format!("`acme project untrust` in {}", main.root.display());
    main.run_in(&worktree, "disable subagent-fork").prints(&way_out);
    for untrust in ["project untrust", "project untrust ."] {
        main.run_in(&worktree, untrust).exits(1).prints("still trusted").prints(&origin);
        main.run_in(&worktree, "project trust").cleanly().hides(&origin);
        main.run_in(&worktree, untrust).exits(1).prints("still trusted").prints(&origin);
    }
    main.run("project untrust").cleanly();
    assert!(!main.applies_in(&worktree));
}

#[test]
fn a_worktree_inside_its_main_checkout_has_its_own_file_and_hides_nothing() {
    let main = Checkout::trusted();
    let worktree = main.add_folder("work/trees/fix");
    write(&worktree.join(".git"), "gitdir: ../../.git/worktrees/fix\n");
    write(&main.root.join(".git/worktrees/fix/gitdir"), "../../../trees/fix/.git\n");
    write(&worktree.join(".acme/config.toml"), "");
    assert!(!main.applies_in(&worktree));
    main.run_in(&worktree, "project show").cleanly().prints("is trusted").hides("is hidden");
}

#[test]
fn only_the_same_folder_of_a_worktree_has_the_trust() {
    let main = Checkout::new(None);
    write(&main.root.join("src/.acme/config.toml"), FORK);
    main.run("project trust").exits(0);
    let worktree = main.add_worktree(&main.root.join(".git"), "fix");
    let (same, other) = (main.add_folder("fix/src"), main.add_folder("fix/other/src"));
    // A submodule's own `.git` does not hide the worktree around it.
    write(&same.join(".git"), "gitdir: ../../work/.git/worktrees/fix/modules/src\n");
    assert!(main.applies_in(&same) && !main.applies_in(&worktree) && !main.applies_in(&other));
}

#[test]
fn relative_links_and_a_checkout_whose_git_folder_is_elsewhere_are_followed() {
    let main = Checkout::trusted();
    let relative = main.add_folder("relative");
    write(&relative.join(".git"), "gitdir: ../work/.git/worktrees/relative\r\n");
    write(&main.root.join(".git/worktrees/relative/gitdir"), "../../../../relative/.git\r\n");
    assert!(main.applies_in(&relative));

    let module = main.add_folder("work/lib");
    write(&module.join(".git"), "gitdir: ../.git/modules/lib\n");
    let worktree = main.add_worktree(&main.root.join(".git/modules/lib"), "lib-fix");
    assert!(!main.applies_in(&worktree));
    main.run_in(&module, "project trust").exits(0);
    assert!(main.applies_in(&worktree));
}

#[test]
fn a_folder_with_a_forged_git_file_gains_nothing() {
    let main = Checkout::trusted();
    let real = main.add_worktree(&main.root.join(".git"), "real");
    let forged = main.add_folder("forged");
    let name_forged = |record: &str| {
        write(
            &main.sandbox.root.join(record).join("gitdir"),
            forged.join(".git").to_str().unwrap(),
        );
    };
    // The author of the forged folder can write worktree records in that folder, and among the
    // files that the trusted checkout tracks.
    let records = ["forged/x/.git/worktrees/a", "work/worktrees/a", "work/src/.git/worktrees/a"];
    records.into_iter().for_each(name_forged);
    for target in records.into_iter().chain(["work/.git/worktrees/real", "work/.git", "nothing"]) {
        write(&forged.join(".git"), format!("gitdir: ../{target}\n"));
        assert!(!main.applies_in(&forged), "{target}");
    }
    #[cfg(unix)]
    {
        fs::remove_file(forged.join(".git")).unwrap();
        std::os::unix::fs::symlink(real.join(".git"), forged.join(".git")).unwrap();
        assert!(!main.applies_in(&forged));
    }

    // The record is left behind, and another repository makes a worktree in the same place.
    remove_folder(&real);
    main.add_worktree(&main.sandbox.root.join("stranger/.git"), "real");
    assert!(!main.applies_in(&real));
}

#[cfg(unix)]
#[test]
fn another_user_cannot_take_the_place_of_a_deleted_worktree() {
    let main = Checkout::trusted();
    let worktree = main.add_worktree(&main.root.join(".git"), "fix");
    if std::os::unix::fs::chown(worktree.join(".git"), Some(54321), None).is_err() {
        return crate::support::skip("only root can give a file away");
    }
    assert!(!main.applies_in(&worktree));
}

#[test]
fn a_running_process_loses_the_trust_when_its_worktree_is_pruned() {
    let main = Checkout::trusted();
    let worktree = main.add_worktree(&main.root.join(".git"), "fix");
    let registry = main.sandbox.builder().directory(worktree).build().unwrap();
    let _watcher = registry.watch().unwrap();
    assert!(registry.enabled(&SUBAGENT_FORK));
    remove_folder(&main.root.join(".git/worktrees"));
    eventually("the trust goes", || !registry.enabled(&SUBAGENT_FORK));
}

#[test]
fn the_list_marks_what_is_gone_and_a_path_takes_it_off() {
    let main = Checkout::new(None);
    main.run("project list").cleanly().prints("No project is trusted");
    let [emptied, gone, kept] = ["emptied", "gone%41", "kept"].map(|name| main.add_folder(name));
    for folder in [&emptied, &gone, &kept] {
        main.run_in(folder, "project trust").exits(0);
    }
    remove_folder(&emptied.join(".acme"));
    remove_folder(&gone);
    let rows = || {
        let list = main.run("project list --json").cleanly().json();
        Vec::from_iter(
            list.as_array().unwrap().iter().map(|row| json!([row["root"], row["state"]])),
        )
    };
    assert_eq!(
        rows(),
        [json!([emptied, "no-file"]), json!([gone, "gone"]), json!([kept, "present"])]
    );
    main.run("project list").prints(&format!("gone     {}", gone.display())).prints("untrust PATH");

    main.run("project untrust ../../gone%41/").cleanly().prints("is no longer trusted");
    let reply = main.run("project untrust ../../emptied --json").cleanly().json();
    assert_eq!(
        json!([reply["root"], reply["trusted"], reply["changed"]]),
        json!([emptied, false, true])
    );
    main.run("project untrust ../../kept/.acme").exits(1).prints("`acme project list`");
    assert_eq!(rows(), [json!([kept, "present"])]);
}

#[cfg(unix)]
#[test]
fn a_listed_folder_that_has_become_a_link_is_untrusted_by_its_own_name() {
    let main = Checkout::trusted();
    let old = main.add_folder("old");
    main.run_in(&old, "project trust").exits(0);
    remove_folder(&old);
    std::os::unix::fs::symlink(&main.root, &old).unwrap();
    main.run_in(&main.sandbox.root, "project untrust old").cleanly();
    assert!(main.applies_in(&main.root));
    main.run_in(&main.sandbox.root, "project untrust old").cleanly();
    assert!(!main.applies_in(&main.root));
}

#[test]
fn an_edit_stops_at_the_repositorys_root() {
    for is_outer_trusted in [false, true] {
        let outer = if is_outer_trusted { Checkout::trusted() } else { Checkout::new(Some(FORK)) };
        let (inner, directory) = (outer.root.join("inner"), outer.root.join("inner/src"));
        fs::create_dir_all(&directory).unwrap();
        write(&inner.join(".git"), "gitdir: ../.git/modules/inner\n");
        for edit in ["reset subagent-fork", "unset tools.timeout"] {
            outer
                .run_in(&directory, &format!("project {edit}"))
                .exits(0)
                .prints("not in a project's file");
        }
        let file = inner.join(".acme").join("config.toml");
        outer
            .run_in(&directory, "project set tools.timeout 5")
            .cleanly()
            .prints(file.to_str().unwrap());
        outer.run_in(&directory, "project enable tower").cleanly();
        assert!(fs::read_to_string(file).unwrap().contains("tower = true"));
        assert_eq!(fs::read_to_string(&outer.file).unwrap(), FORK);
    }
}

#[test]
fn keys_of_the_roots_file_that_a_nearer_file_hides_are_named() {
    let text = "tools.timeout = 5\n[experimental]\nSubagent_Fork = true\nsecondary-model = true";
    let monorepo = Checkout::new(Some(text));
    write(&monorepo.root.join("src/.acme/config.toml"), "experimental.secondary-model = true");
    monorepo.run("project trust").exits(0);
    let note =
        |line: u32, key: &str| format!("{}:{line}: `{key}` is hidden", monorepo.file.display());
    let (timeout, fork) = (note(1, "tools.timeout"), note(3, "experimental.subagent-fork"));

    monorepo.run("explain subagent-fork").cleanly().prints("is off").prints(&fork).hides(&timeout);
    monorepo.run("explain subagent-fork --json").exits(0).warns("subagent-fork` is hidden");
    monorepo.run("explain ACME_TIMEOUT").cleanly().prints(&timeout).hides(&fork);
    monorepo.run("explain secondary-model").cleanly().hides("is hidden");
    for command in ["project show", "doctor"] {
        monorepo.run(command).exits(0).prints(&timeout).prints(&fork).hides("secondary-model` is");
    }
    assert_eq!(monorepo.run("project show --json").json()["hidden"].as_array().unwrap().len(), 2);

    // A file above the repository is someone else's, unless the user has trusted it.
    fs::create_dir(monorepo.root.join("src/.git")).unwrap();
    monorepo.run("project show").hides("is hidden");
    monorepo.run_in(&monorepo.root, "project trust").exits(0);
    monorepo.run("project show").prints(&fork);
}

#[test]
fn a_trusted_project_may_turn_telemetry_off_but_never_on_and_has_no_say_in_roll_outs() {
    let sandbox = Sandbox::new();
    let (root, file) =
        (sandbox.root.join("work"), sandbox.root.join("work/.jarvis-code/config.toml"));
    let run = |arguments: &str| sandbox.command(arguments).current_dir(&root).reply();
    write(&file, "telemetry = false");
    run("get telemetry").prints("true");
    run("project trust").cleanly().prints("telemetry = false");
    sandbox.run("set telemetry true").exits(0);
    run("get telemetry").cleanly().prints("false");
    for text in ["telemetry = 'perhaps'", "telemetry = true\nTelemetry = false"] {
        write(&file, text);
        run("get telemetry").prints("false").warns("telemetry");
    }

    sandbox.run("set telemetry false").exits(0);
    write(&file, "telemetry = true\n[rollout]\nenabled = false\nid = 'x'\ncontext.team = 'a'");
    run("get telemetry").prints("false").warns("only to false");
    let shown = run("project show").prints("It sets nothing");
    for key in ["rollout.enabled", "rollout.id", "rollout.context"] {
        assert!(shown.stderr.contains(&format!("may not set `{key}`")), "{shown:?}");
    }
    run("project set telemetry true").exits(2).warns("only to false");
    run("project set JARVIS_DISABLE_TELEMETRY 0").exits(2);
    run("project set rollout.enabled false").exits(2).warns("may not set");
    run("project set telemetry false").exits(0);
    assert!(fs::read_to_string(&file).unwrap().starts_with("telemetry = false"));
}
