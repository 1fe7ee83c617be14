//! The whole process of a command, beside a program that does nothing.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use jarvis_registry::Registry;

use crate::instructions;
use crate::timing::{Ratio, compare, per_call};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

pub fn release_binary() -> PathBuf {
    let target = Path::new(ROOT).join("target");
    succeed(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--quiet", "--target-dir"])
            .arg(&target)
            .current_dir(ROOT),
    );
    target.join("release/jarvis-flags")
}

/// This part runs in a mount namespace of its own, where it can put a policy in /etc.
pub const CHILD: &str = "startup-child";

const POLICY: &str = "telemetry = false\n[experimental]\nsecondary-model = false\n[env]\nJARVIS_CODE_NO_AUTO_UPDATE = true\n";
const PROJECT: &str = "[experimental]\nsubagent-fork = true\n[mcp]\ntool_timeout_ms = 90000\n";

pub fn run() -> Vec<Ratio> {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let config = env::var_os("BENCH_CONFIG")
        .map_or(Path::new(ROOT).join("tests/fixtures/config.toml"), Into::into);
    for name in ["home", "etc/jarvis-code", "work/.jarvis-code", "work/src"] {
        fs::create_dir_all(at(name)).unwrap();
    }
    fs::copy(config, at("home/config.toml")).unwrap();
    // Without this cache the dynamic loader would slow both programs, and so flatter the ratio.
    fs::copy("/etc/ld.so.cache", at("etc/ld.so.cache")).unwrap();
    fs::write(at("etc/jarvis-code/policy.toml"), POLICY).unwrap();
    fs::write(at("work/.jarvis-code/config.toml"), PROJECT).unwrap();
    fs::write(at("empty.rs"), "fn main() {}").unwrap();
    succeed(Command::new("rustc").args(["-O", "empty.rs"]).current_dir(&folder));

    let binary = release_binary();
    print_instructions(&binary, folder.path());

    let mut child = Command::new("unshare");
    child.args(["-rm", "sh", "-ec", r#"mount --bind etc /etc; cd work/src; exec "$@""#, "sh"]);
    child.arg(env::current_exe().unwrap()).arg(CHILD).arg(binary);
    succeed(
        child
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("JARVIS_CODE_HOME", at("home"))
            .current_dir(&folder),
    );
    let ratios = fs::read_to_string(at("work/src/ratios")).unwrap();
    ["list/empty", "list-decisions/list"]
        .into_iter()
        .zip(ratios.lines().map(|line| line.parse().unwrap()))
        .collect()
}

/// Each command runs with the user's file alone, and with no variable but the one that finds it.
fn print_instructions(binary: &Path, folder: &Path) {
    println!("\nStart-up with the user's file alone, in instructions");
    let count = |program: &Path, arguments: &[&str]| {
        instructions::count(program, |command| {
            command.args(arguments).current_dir(folder);
            command.env_clear().env("JARVIS_CODE_HOME", folder.join("home"))
        })
    };
    instructions::print("an empty Rust program", count(&folder.join("empty"), &[]));
    for arguments in [&["--version"][..], &["is-enabled", "tower"], &["list"], &["list", "--json"]]
    {
        let name = format!("jarvis-flags {}", arguments.join(" "));
        instructions::print(&name, count(binary, arguments));
    }
}

/// Times the commands. This process has a nearly empty environment, because Cargo's LD_LIBRARY_PATH
/// would slow both programs, and so flatter the ratio.
pub fn child(binary: &Path) {
    succeed(Command::new(binary).args(["project", "trust"]).stdout(Stdio::null()));
    let listed = String::from_utf8(Command::new(binary).output().unwrap().stdout).unwrap();
    assert!(listed.contains(" policy ") && listed.contains(" project "), "{listed}");
    let time = |program: &Path| {
        per_call(16, || {
            succeed(Command::new(program).arg("list").stdout(Stdio::null()).stderr(Stdio::null()))
        })
    };
    let [empty, list, _] = compare(
        "Start-up, with a policy and a trusted project",
        101,
        [
            ("an empty Rust program", &|| time("../../empty".as_ref())),
            ("jarvis-flags list", &|| time(binary)),
            ("Registry::load alone, for Jarvis", &|| {
                per_call(16, || Registry::load(&jarvis_engines::HOST).unwrap())
            }),
        ],
    );
    fs::write("ratios", format!("{}\n{}", list.over(&empty), with_decisions(binary))).unwrap();
}

/// How many times longer `list` takes with roll-outs than without, in a home that has 100 remote
/// flags and a cached decision for each.
fn with_decisions(binary: &Path) -> f64 {
    let home = std::path::absolute("../../fleet").unwrap();
    fs::create_dir_all(home.join("flags.d")).unwrap();
    fs::copy("../../home/config.toml", home.join("config.toml")).unwrap();
    let ids = || (0..100).map(|number| format!("feature-{number}"));
    let manifest = ids().map(|id| format!("[flags.{id}]\ntitle = 'A feature'\ndescription = 'Does one thing.'\ndefault = false\nremote = true\n"));
    fs::write(home.join("flags.d/fleet.toml"), manifest.collect::<String>()).unwrap();
    let rules = ids().map(|id| {
        format!(r#"{{"name": "{id}", "enabled": true, "strategies": [{{"name": "flexibleRollout", "parameters": {{"rollout": "50", "stickiness": "userId", "groupId": "{id}"}}}}]}}"#)
    });
    fs::write(
        home.join("rules.json"),
        format!(r#"{{"features": [{}]}}"#, Vec::from_iter(rules).join(",")),
    )
    .unwrap();

    let command = |url: &Path, arguments: &[&str]| {
        let mut command = Command::new(binary);
        command
            .args(arguments)
            .env("JARVIS_CODE_HOME", &home)
            .env("JARVIS_ROLLOUT_URL", url)
            .current_dir("/");
        command
    };
    let rules = home.join("rules.json");
    succeed(command(&rules, &["rollout", "refresh"]).stdout(Stdio::null()));
    let listed = String::from_utf8(command(&rules, &["list"]).output().unwrap().stdout).unwrap();
    assert_eq!(listed.matches(" rollout ").count(), 100);
    let time = |url: &Path| {
        per_call(16, || {
            succeed(command(url, &["list"]).stdout(Stdio::null()).stderr(Stdio::null()))
        })
    };
    let [without, with] = compare(
        "jarvis-flags list, with 100 more flags",
        101,
        [("no roll-outs", &|| time("".as_ref())), ("a cached decision for each", &|| time(&rules))],
    );
    with.over(&without)
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}
