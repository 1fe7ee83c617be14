//! The committed list of a host's declarations.

use std::{env, fs};

use jarvis_registry::{Engine, Host, assert_flags_match, flag, removed_flag, setting};

use crate::support::{Run, Sandbox, child};

static FIRST: Engine = Engine::new("main");
static CARELESS: Engine = Engine::new("main");
static CAREFUL: Engine = Engine::new("main");
static RELEASES: [Host; 3] =
    [Host::new("acme", &[&FIRST]), Host::new("acme", &[&CARELESS]), Host::new("acme", &[&CAREFUL])];

flag! {
    /// Is removed later.
    static TABS = { id: "tabs", env: "TABS", default: false, engines: [FIRST] };
    /// Is renamed later.
    static SPLIT = { id: "split", default: false, engines: [FIRST] };
    /// Keeps its former id.
    static PANES = { id: "panes", former_ids: ["split"], default: true, engines: [CAREFUL] };
}
removed_flag!(id: "tabs", env: "TABS", engines: [CAREFUL], now: true, note: "it is standard");
setting! {
    /// Moves later.
    static JOBS: u64 = { config: "jobs", default: 1, engines: [FIRST] };
    /// Keeps its former key.
    static WORKERS: u64 = { config: "workers", former_config: ["jobs"], default: 1, engines: [CAREFUL] };
}

const FIRST_LIST: &str = include_str!("../fixtures/flags-1.lock");

#[test]
fn a_change_needs_an_update_and_a_lost_name_cannot_be_updated_away() {
    child::act(|| {
        let release: usize = env::var("RELEASE").unwrap().parse().unwrap();
        assert_flags_match(&RELEASES[release], "flags.lock");
    });
    let sandbox = Sandbox::new();
    let path = &sandbox.root.join("flags.lock");
    let [first, careless, careful] = ["0", "1", "2"];
    let test = |release: &str, update: &str| {
        let mut command = child::command(&sandbox);
        command
            .current_dir(&sandbox.root)
            .env("RELEASE", release)
            .env("UPDATE_FLAGS", update)
            .reply()
    };
    test(first, "").exits(101).warns("run the test with UPDATE_FLAGS=1");
    assert!(!path.exists());
    for line_end in ["\r\n", "\n"] {
        fs::write(path, FIRST_LIST.replace('\n', line_end)).unwrap();
        test(first, "").exits(0);
    }

    let refusal = test(careless, "1").exits(101);
    refusal.warns("id `split`").warns("id `tabs`").warns("variable `TABS`").warns("key `jobs`");
    test(careful, "").exits(101).warns("+ flag id=panes,split default=on ");
    assert_eq!(fs::read_to_string(path).unwrap(), FIRST_LIST);

    test(careful, "1").exits(0);
    test(careful, "").exits(0);
    fs::write(path, "format 2\n").unwrap();
    test(careful, "1").exits(101).warns("a later version");
}
