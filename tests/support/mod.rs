//! A throwaway home, and the binary run in it.

pub mod child;
pub mod full_host;
pub mod host;
pub mod layers;
#[cfg(target_os = "linux")]
pub mod privileges;
pub mod server;
#[cfg(unix)]
pub mod shell;
pub mod snapshot;
pub mod table_host;
#[cfg(unix)]
pub mod terminal;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use jarvis_registry::{Builder, Host, Registry};
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_jarvis-flags");
pub const SAMPLE: &str = include_str!("../fixtures/config.toml");
pub const MASTER: &str = "JARVIS_CODE_EXPERIMENTAL_FLAG";
pub const LEGACY: &str = "JARVIS_CODE_LEGACY_FLAG";

/// A user's home folder, in which the host has no home yet.
pub struct Sandbox {
    host: &'static Host,
    children: child::Children,
    _folder: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub config: PathBuf,
    pub log: PathBuf,
}

impl Sandbox {
    /// A sandbox for Jarvis and its real binary. Tests of the generic parts use [`host::sandbox`].
    pub fn new() -> Self {
        Self::of(&jarvis_engines::HOST, ".jarvis-code")
    }

    fn of(host: &'static Host, home: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let home = root.join(home);
        let (config, log) =
            (home.join("config.toml"), home.join("logs").join(format!("{}.log", host.name())));
        Self {
            host,
            children: child::Children::default(),
            _folder: folder,
            root,
            home,
            config,
            log,
        }
    }

    fn is_acme(&self) -> bool {
        std::ptr::eq(self.host, &host::HOST)
    }

    pub fn with_config(text: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        write(&sandbox.config, text);
        sandbox
    }

    pub fn config_text(&self) -> String {
        fs::read_to_string(&self.config).unwrap()
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", &self.root)
            .env("USERPROFILE", &self.root)
            .current_dir(&self.root);
        command
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let program = if self.is_acme() { std::env::current_exe().unwrap() } else { BINARY.into() };
        let mut command = self.program(program);
        if self.is_acme() {
            command.args(host::RUNNERS_ARGUMENTS);
        }
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Reply {
        self.run_with(&[], arguments)
    }

    pub fn run_with(&self, variables: &[(&str, &str)], arguments: &str) -> Reply {
        self.command(arguments).envs(variables.iter().copied()).reply()
    }

    pub fn builder(&self) -> Builder {
        let home = if self.is_acme() { "ACME_HOME" } else { "JARVIS_CODE_HOME" };
        Registry::builder(self.host)
            .variable(home, &self.home)
            .policy_folder(self.root.join("policy"))
    }

    pub fn registry(&self) -> Registry {
        self.builder().build().unwrap()
    }

    /// The messages in the global log and its archives, oldest first.
    pub fn messages(&self) -> Vec<String> {
        messages(&self.log)
    }
}

/// The global log's messages, after a host with this registry has started.
pub fn start_record(registry: &Registry) -> Vec<String> {
    use tracing_subscriber::layer::SubscriberExt;
    let (layer, logs) = registry.log_layer();
    let subscriber = tracing_subscriber::registry().with(layer);
    tracing::subscriber::with_default(subscriber, || registry.record_start());
    logs.flush().unwrap();
    messages(&registry.log_path().unwrap())
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = fs::File::create(path).unwrap();
    file.write_all(contents.as_ref()).unwrap();
    // Give the file an older time. A reader waits for a file that has just changed, in case the
    // save is not over.
    file.set_modified(SystemTime::now() - Duration::from_secs(1)).unwrap();
}

/// Renames a file, and tries again on failure: Windows refuses while another thread or process is
/// reading the target.
#[track_caller]
pub fn rename(from: &Path, to: &Path) {
    eventually("the rename works", || fs::rename(from, to).is_ok());
}

/// Removes a folder, and tries again on failure: Windows refuses while another thread or process is
/// listing the folder.
#[track_caller]
pub fn remove_folder(folder: &Path) {
    eventually("the folder is removed", || fs::remove_dir_all(folder).is_ok() || !folder.exists());
}

/// A log's files, oldest first.
pub fn log_files(active: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(active.parent().unwrap()).into_iter().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    // On Windows, a deleted file stays under such a name while a reader has it open.
    files.retain(|path| !path.extension().unwrap().to_str().unwrap().starts_with("deleted-"));
    files.sort_by_key(|path| {
        std::cmp::Reverse(path.extension().unwrap().to_str().unwrap().parse::<u64>().unwrap_or(0))
    });
    files
}

/// Each line of a log, after its timestamp and level.
pub fn messages(active: &Path) -> Vec<String> {
    let text: String =
        log_files(active).iter().map(|path| fs::read_to_string(path).unwrap_or_default()).collect();
    text.lines().map(|line| line.get(31..).unwrap_or(line).to_owned()).collect()
}

/// Waits until `holds` returns true. The time limit only ends a test that would otherwise hang.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "never happened: {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Sets a flag when it is dropped. Other threads' loops then end after a panic too, so a failing
/// test does not hang.
pub struct SetOnDrop<'a>(pub &'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[cfg(unix)]
pub fn mode(path: &Path) -> u32 {
    std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777
}

#[cfg(unix)]
pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

#[derive(Debug)]
pub struct Reply {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Reply {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stdout.starts_with("\nrunning 0 tests"), "the test program ran no test");
        let stdout = stdout.strip_prefix(host::RUNNERS_HEADING).unwrap_or(&stdout).to_owned();
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Reply {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} on stdout: {self:#?}");
        self
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} on stderr: {self:#?}");
        self
    }

    #[track_caller]
    pub fn hides(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} shows: {self:#?}"
        );
        self
    }

    /// Asserts that the command succeeded and printed nothing on stderr.
    #[track_caller]
    pub fn cleanly(self) -> Self {
        assert_eq!(self.stderr, "");
        self.exits(0)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// Returns the state and the source from the output of `explain --json`, such as "on config".
    #[track_caller]
    pub fn verdict(&self) -> String {
        let json = self.json();
        format!(
            "{} {}",
            if json["enabled"] == true { "on" } else { "off" },
            json["source"].as_str().unwrap()
        )
    }
}

pub trait Run {
    fn reply(&mut self) -> Reply;
    fn reply_to(&mut self, input: &[u8]) -> Reply;
}

impl Run for Command {
    fn reply(&mut self) -> Reply {
        self.output().unwrap().into()
    }

    fn reply_to(&mut self, input: &[u8]) -> Reply {
        let mut child = self
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }
}

/// Says that part of a test could not run on this machine. With `REQUIRE_ALL` set, that fails it.
#[cfg(unix)]
pub fn skip(reason: &str) {
    assert!(std::env::var_os("REQUIRE_ALL").is_none(), "{reason}");
    // Write to stderr directly, because the test runner hides what `eprintln!` prints.
    let test = thread::current();
    let _ =
        writeln!(std::io::stderr(), "skipped: {reason}, in {}", test.name().unwrap_or_default());
}
