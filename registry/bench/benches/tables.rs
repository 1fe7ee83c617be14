//! Three files, 100 keys and three variables into one struct, beside figment and config-rs.
//!
//! It is a program of its own, since the other benchmark links 11,000 flags that every load would
//! have to pass over.

#[path = "side_by_side/instructions.rs"]
mod instructions;
#[path = "side_by_side/timing.rs"]
mod timing;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use figment::providers::{Env, Format, Toml};
use jarvis_registry::{Engine, Host, Overrides, Registry, table};
use serde::Deserialize;
use timing::{Ratio, compare, per_call};

const CHILD: &str = "load-once";
const HOME: &str = "TABLES_HOME";
/// The files, from the lowest precedence to the highest.
const FILES: [&str; 3] = ["config.d/10-base.toml", "config.d/20-team.toml", "config.toml"];

#[derive(Debug, PartialEq, Deserialize)]
struct Section {
    name: String,
    url: String,
    path: PathBuf,
    mode: Mode,
    enabled: bool,
    verbose: bool,
    retries: u32,
    timeout: u64,
    ratio: f64,
    tags: Vec<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Quick,
    Careful,
}

#[derive(Deserialize)]
#[expect(dead_code)]
struct Entry {
    url: String,
    timeout: u64,
    tags: Vec<String>,
}

macro_rules! settings {
    ($($name:ident)*) => {
        const SECTIONS: [&str; 10] = [$(stringify!($name)),*];

        #[derive(Debug, PartialEq, Deserialize)]
        struct Settings {
            $($name: Section,)*
        }
    };
}
settings!(sync search style keys cache daemon stats history theme update);

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("tables", &[&MAIN]).home(HOME, ".tables").drop_ins("config.d");
static MANY: Engine = Engine::new("main");
static MANY_HOST: Host = Host::new("many", &[&MANY]);

table! {
    /// The whole file.
    static SETTINGS: Settings = { config: "", engines: [MAIN], env_prefix: "QUILL_" };
    /// A map with many entries.
    static ENTRIES: BTreeMap<String, Entry> = { config: "all", engines: [MANY], defined_by: ["*.url"] };
}

fn section(header: &str) -> String {
    format!(
        "[{header}]\nname = \"the name\"\nurl = \"https://example.com/api\"\npath = \"/var/lib/quill\"\n\
         mode = \"quick\"\nenabled = true\nverbose = false\nretries = 3\ntimeout = 30\nratio = 0.5\n\
         tags = [\"a\", \"b\"]\n\n"
    )
}

/// The first file has all 100 keys, and each of the others changes 10.
fn write_files(home: &Path) {
    let texts = [
        SECTIONS.map(section).concat(),
        SECTIONS.map(|name| format!("[{name}]\nmode = \"careful\"\n\n")).concat(),
        SECTIONS.map(|name| format!("[{name}]\ntimeout = 60\n\n")).concat(),
    ];
    fs::create_dir(home.join("config.d")).unwrap();
    for (name, text) in FILES.iter().zip(texts) {
        fs::write(home.join(name), text).unwrap();
    }
    // The registry waits for a file or a folder that has only just changed, so make them older.
    for name in FILES.iter().chain(&["config.d", "."]) {
        let file = fs::File::open(home.join(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(5)).unwrap();
    }
}

fn ours() -> std::sync::Arc<Settings> {
    Registry::load(&HOST).unwrap().table(&SETTINGS)
}

fn figment(home: &Path) -> Settings {
    // `file_exact` skips the search of the folders above.
    let files = FILES.iter().map(|name| Toml::file_exact(home.join(name)));
    let all = files.fold(figment::Figment::new(), figment::Figment::merge);
    all.merge(Env::prefixed("QUILL_").split("__")).extract().unwrap()
}

fn config_rs(home: &Path) -> Settings {
    let files = FILES
        .iter()
        .map(|name| config::File::from(home.join(name)).format(config::FileFormat::Toml));
    let variables = config::Environment::with_prefix("QUILL").prefix_separator("_").separator("__");
    let all = files.fold(config::Config::builder(), |all, file| all.add_source(file));
    all.add_source(variables).build().unwrap().try_deserialize().unwrap()
}

/// The instructions of a new process that does `task` once, as a real start does.
fn count_in_child(task: &[&str]) -> f64 {
    instructions::count(&env::current_exe().unwrap(), |child| child.arg(CHILD).args(task))
}

fn beside_peers(home: &Path) -> Vec<Ratio> {
    assert!(*ours() == figment(home) && *ours() == config_rs(home) && ours().sync.retries == 7);
    let [own, by_figment, by_config] = compare(
        "Three files, 100 keys and three variables into a struct",
        31,
        [
            ("this registry", &|| per_call(80, ours)),
            ("figment", &|| per_call(80, || figment(home))),
            ("config-rs", &|| per_call(80, || config_rs(home))),
        ],
    );
    println!("\nThe same once, in instructions");
    let nothing = count_in_child(&["nothing"]);
    let counts = ["this registry", "figment", "config-rs"].map(|name| {
        let count = count_in_child(&[name]) - nothing;
        instructions::print(name, count);
        count
    });
    vec![
        ("table/fastest-peer", own.over(&by_figment).max(own.over(&by_config))),
        ("table/fastest-peer-instructions", counts[0] / counts[1].min(counts[2])),
    ]
}

fn reading() {
    let (registry, value) = (Registry::load(&HOST).unwrap(), ours());
    let session = |overrides: Overrides| registry.for_session(&overrides).unwrap();
    compare(
        "Reading a table",
        31,
        [
            ("Registry::table", &|| per_call(80_000, || black_box(&registry).table(&SETTINGS))),
            ("Arc::clone", &|| per_call(80_000, || black_box(&value).clone())),
            ("a session that overrides none of it", &|| {
                per_call(800, || session(Overrides::new()))
            }),
            ("a session that overrides one key", &|| {
                per_call(80, || session(Overrides::new().set("sync.timeout", "1")))
            }),
        ],
    );
}

/// A map's entries, and a policy that patches each of them.
struct ManyEntries {
    count: usize,
    config: String,
    policy: String,
}

impl ManyEntries {
    fn new(count: usize) -> Self {
        let (mut config, mut policy) = (String::new(), String::new());
        for number in 0..count {
            writeln!(config, "[all.entry-{number}]").unwrap();
            writeln!(config, "url = 'https://example.com'\ntimeout = 30\ntags = ['a']").unwrap();
            writeln!(policy, "all.entry-{number}.timeout = 5").unwrap();
        }
        Self { count, config, policy }
    }

    fn load(&self) {
        let builder = Registry::builder(&MANY_HOST)
            .config_text(&self.config)
            .policy_text("all", &self.policy);
        assert_eq!(builder.build().unwrap().table(&ENTRIES).len(), self.count);
    }
}

/// How the cost of a load grows with the number of a map's entries.
fn growth() -> Vec<Ratio> {
    let [small, large] = [1_000, 10_000].map(ManyEntries::new);
    let [small_times, large_times] = compare(
        "A map of entries with three keys, each patched by a policy",
        5,
        [
            ("1,000 entries", &|| per_call(8, || small.load())),
            ("10,000 entries", &|| per_call(8, || large.load())),
        ],
    );
    println!("\nThe same once, in instructions");
    let [small_count, large_count] = [small.count, large.count].map(|entries| {
        let size = entries.to_string();
        let count = count_in_child(&["entries", &size]) - count_in_child(&["texts", &size]);
        instructions::print(&format!("{entries} entries"), count);
        count
    });
    vec![
        ("table-10000/table-1000", large_times.over(&small_times)),
        ("table-10000/table-1000-instructions", large_count / small_count),
    ]
}

/// Does one task once, in the process whose instructions are counted.
fn child(task: &[String]) {
    let home = PathBuf::from(env::var_os(HOME).unwrap());
    let entries = || ManyEntries::new(task[1].parse().unwrap());
    match task[0].as_str() {
        "nothing" => {}
        "this registry" => drop(black_box(ours())),
        "figment" => drop(black_box(figment(&home))),
        "config-rs" => drop(black_box(config_rs(&home))),
        "texts" => drop(black_box(entries())),
        "entries" => entries().load(),
        other => panic!("no task is called {other}"),
    }
}

fn main() {
    let words = Vec::from_iter(env::args().skip(1).filter(|word| !word.starts_with("--")));
    if words.first().is_some_and(|word| word == CHILD) {
        return child(&words[1..]);
    }
    if !words.is_empty() && !words.iter().any(|word| word == "tables") {
        return;
    }
    let home = tempfile::tempdir().unwrap();
    write_files(home.path());
    let variables = [
        ("QUILL_SYNC__RETRIES", "7"),
        ("QUILL_STYLE__NAME", "dark"),
        ("QUILL_CACHE__ENABLED", "false"),
    ];
    // SAFETY: this is the only thread. The peers can read no other environment than the process's.
    unsafe {
        env::set_var(HOME, home.path());
        variables.iter().for_each(|(name, value)| env::set_var(name, value));
    }
    let mut ratios = beside_peers(home.path());
    reading();
    ratios.extend(growth());
    println!();
    for (name, ratio) in ratios {
        println!("ratio {name} {ratio:.2}");
    }
}
