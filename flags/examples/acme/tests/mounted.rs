//! The example program, which `cargo test` builds beside this test.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn command(home: &Path, arguments: &str) -> Command {
    let program = env::current_exe().unwrap().with_file_name("../examples/acme");
    let mut command = Command::new(program.with_extension(env::consts::EXE_EXTENSION));
    command.args(arguments.split(' ')).env_clear().env("ACME_HOME", home).current_dir(home);
    command.env("JARVIS_CODE_EXPERIMENTAL_FLAG", "1");
    command
}

/// The exit code, and stdout followed by stderr.
fn reply(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().expect("run all of `cargo test`");
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn acme(home: &Path, arguments: &str) -> (Option<i32>, String) {
    reply(&mut command(home, arguments))
}

#[test]
fn the_commands_show_the_hosts_and_the_plugins_flags_and_none_of_jarviss() {
    let home = tempfile::tempdir().unwrap();
    let listed: serde_json::Value =
        serde_json::from_str(&acme(home.path(), "flags list --json").1).unwrap();
    let states: Vec<_> = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|flag| format!("{} {}", flag["id"], flag["enabled"]))
        .collect();
    assert_eq!(states, [r#""incremental" false"#, r#""spellcheck" false"#]);

    for (command, expected) in [
        ("explain spellcheck --json", "ACME_EXPERIMENTAL"),
        ("settings --json", "ACME_LOG_LEVEL"),
        ("log path", "acme.log"),
        ("doctor", "No problems"),
        ("schema", "spellcheck"),
        ("docs", "Formerly `fast-build`, `ACME_FAST_BUILD`"),
        ("--help", "experiments"),
    ] {
        let (code, text) = acme(home.path(), &format!("flags {command}"));
        assert!(code == Some(0) && text.contains(expected), "{command}: {text}");
        assert!(
            !text.replace(home.path().to_str().unwrap(), "").to_lowercase().contains("jarvis"),
            "{command}: {text}"
        );
    }
}

#[test]
fn a_toggle_under_a_former_id_reaches_the_host_and_a_removed_flag_gives_its_note() {
    let home = tempfile::tempdir().unwrap();
    let (code, text) = acme(home.path(), "flags enable fast-build");
    assert!(code == Some(0) && text.contains("it is now `incremental`"), "{text}");
    assert_eq!(acme(home.path(), "plan").1, "changed pages, 4 at a time\n");
    assert!(acme(home.path(), "flags log show").1.contains("enabled=incremental(config)"));
    let (code, text) = acme(home.path(), "flags enable minify");
    assert!(code == Some(0) && text.contains("pages are always minified"), "{text}");
    assert_eq!(acme(home.path(), "flags is-enabled minify").0, Some(0));
}

#[test]
fn each_source_beats_those_before_it() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    fs::write(home.join("config.toml"), "build.workers = 1\nprofiles.big.build.workers = 2")
        .unwrap();
    assert_eq!(acme(home, "plan").1, "all pages, 1 at a time\n");
    assert_eq!(acme(home, "--profile big plan").1, "all pages, 2 at a time\n");

    fs::create_dir(home.join(".acme")).unwrap();
    fs::write(home.join(".acme/config.toml"), "build.workers = 3\nfeatures.incremental = true")
        .unwrap();
    assert!(acme(home, "plan").1.contains("run `acme flags project trust`"));
    assert_eq!(acme(home, "flags project trust").0, Some(0));
    assert_eq!(acme(home, "--profile big plan").1, "changed pages, 3 at a time\n");
    assert_eq!(
        acme(home, "--disable incremental --set build.workers=4 plan").1,
        "all pages, 4 at a time\n"
    );

    fs::write(home.join("requests"), "build.workers=5\n\nbuild.workers=99\n").unwrap();
    let mut server = command(home, "--set build.workers=4 serve");
    let (_, text) = reply(server.stdin(fs::File::open(home.join("requests")).unwrap()));
    assert!(
        text.starts_with("changed pages, 5 at a time\nchanged pages, 4 at a time\nrefused: "),
        "{text}"
    );

    fs::write(home.join("policy.toml"), "build.workers = 6").unwrap();
    let locked =
        jarvis_registry::Registry::builder(&acme_host::HOST).policy_folder(home).build().unwrap();
    let overrides = jarvis_registry::Overrides::new().setting(&acme_host::WORKERS, 5);
    assert_eq!(locked.for_session(&overrides).unwrap().get(&acme_host::WORKERS), 6);
}

#[test]
fn a_server_is_merged_from_its_sources_and_its_token_goes_only_to_its_own_url() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    assert_eq!(acme(home, "flags set servers.live.url https://live.example").0, Some(0));
    fs::write(home.join("token"), "swordfish").unwrap();
    let mut set_token = command(home, "flags set servers.live.token -");
    let (code, text) = reply(set_token.stdin(fs::File::open(home.join("token")).unwrap()));
    assert!(code == Some(0) && !text.contains("swordfish"), "{text}");

    fs::create_dir(home.join(".acme")).unwrap();
    let project = "[servers.live]\nretries = 3\nurl = 'https://project.example'";
    fs::write(home.join(".acme/config.toml"), project).unwrap();
    assert_eq!(acme(home, "flags project trust").0, Some(0));
    let (_, text) = acme(home, "plan");
    assert!(text.contains("live at https://live.example, with a token, retries: 3"), "{text}");

    let mut plan = command(home, "plan");
    let (_, text) = reply(plan.env("ACME_SERVERS__LIVE__URL", "https://other.example"));
    assert!(text.contains("live at https://other.example, without a token, retries: 0"), "{text}");
}

#[test]
fn an_invalid_server_stops_the_start_until_set_corrects_it() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    let config = "[servers.live]\nurl = 'https://live.example'\nretries = 'many'\n";
    fs::write(home.join("config.toml"), config).unwrap();
    let (code, text) = acme(home, "plan");
    assert!(code == Some(2) && text.contains("config.toml:3"), "{text}");
    assert!(text.contains("`servers.live.retries` is not valid"), "{text}");

    assert_eq!(acme(home, "flags set servers.live.retries 2").0, Some(0));
    assert!(acme(home, "plan").1.contains("retries: 2"));
}

#[test]
fn completion_scripts_call_the_hosts_own_command() {
    let home = tempfile::tempdir().unwrap();
    for shell in ["bash", "zsh", "fish"] {
        let (code, script) = acme(home.path(), &format!("completions {shell}"));
        assert!(code == Some(0) && script.contains(&format!("acme completions {shell} --offer")));
    }
}

#[test]
fn no_flag_is_overdue() {
    use acme_plugin as _;
    jarvis_registry::assert_no_overdue_flags(&acme_host::HOST);
}
