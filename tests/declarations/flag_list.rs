//! One variable that lists flags.

use jarvis_registry::{Builder, Engine, Host, Problem, Registry, Source, flag, removed_flag};

static MAIN: Engine = Engine::new("main");
static HOST: Host =
    Host::new("quill", &[&MAIN]).flag_list("QUILL_FEATURES").variable_prefix("QUILL_");
static WITH_MASTER: Host =
    Host::new("quill", &[&MAIN]).flag_list("QUILL_FEATURES").master_switch("QUILL_ALL");

flag! {
    /// Has a variable.
    static INK = { id: "ink", env: "QUILL_INK", default: false, engines: [MAIN], former_ids: ["dye"] };
    /// Is on by default.
    static NIB = { id: "nib", default: true, engines: [MAIN] };
    /// Is not for the master switch.
    static WAX = { id: "wax", default: false, engines: [MAIN], stage: stable };
}
removed_flag!(id: "sand", engines: [MAIN], note: "ink dries by itself");

fn listing(host: &'static Host, list: &str) -> Builder {
    Registry::builder(host).variable("QUILL_FEATURES", list)
}

fn enabled(builder: Builder) -> String {
    builder.build().unwrap().enabled_ids().join(" ")
}

#[test]
fn names_beat_all_and_the_last_entry_wins() {
    for host in [&HOST, &WITH_MASTER] {
        for (list, expected) in [
            ("", "nib"),
            (" WAX , nib = off,,", "wax"),
            ("all", "ink nib"),
            ("ink=false,all", "nib"),
            ("all,all=false", "nib"),
            ("ink=0,ink", "ink nib"),
        ] {
            assert_eq!(enabled(listing(host, list)), expected, "{list}");
            assert_eq!(listing(host, list).build().unwrap().diagnostics(), []);
        }
    }
    assert_eq!(listing(&HOST, "ink").build().unwrap().snapshot().check(), []);
}

#[test]
fn it_stands_between_a_flags_own_variable_and_the_file() {
    assert_eq!(enabled(listing(&HOST, "ink").variable("QUILL_INK", "0")), "nib");
    let off_in_file = |list| listing(&HOST, list).config_text("experimental.ink = false").build();
    let ink = off_in_file("ink").unwrap().explain(&INK).unwrap();
    assert_eq!((ink.enabled(), ink.source()), (true, Source::Env));
    assert_eq!(ink.overridden().unwrap().fix(), Some("take `ink` out of QUILL_FEATURES"));
    let ink = off_in_file("all").unwrap().explain(&INK).unwrap();
    assert_eq!(ink.source(), Source::MasterEnv);
    assert_eq!(ink.overridden().unwrap().message(), "`all` in QUILL_FEATURES keeps it on");
}

#[test]
fn what_keeps_the_master_switch_off_keeps_all_off() {
    let all = || listing(&WITH_MASTER, "all");
    assert_eq!(enabled(all().variable("QUILL_ALL", "0")), "nib");
    assert_eq!(enabled(all().policy_text("company", "env.QUILL_ALL = '0'")), "nib");
}

#[test]
fn a_mistake_is_a_warning_and_the_other_entries_count() {
    let registry = listing(&HOST, "inc,sand,dye,wax,wax=hunter2").load().unwrap();
    assert_eq!(registry.enabled_ids(), ["ink", "nib", "wax"]);
    let warnings = registry.diagnostics();
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|warning| warning.problem())),
        [Problem::UnknownName, Problem::Removed, Problem::Deprecated, Problem::InvalidValue]
    );
    let unknown = "QUILL_FEATURES: no flag is called `inc` (fix: did you mean `ink`?)";
    assert_eq!(warnings[0].to_string(), unknown);
    assert!(!format!("{warnings:?}").contains("hunter2"));
}
