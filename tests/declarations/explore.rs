//! Running a test with every combination of the flags that it reads.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use jarvis_registry::{
    Builder, Engine, Flag, Host, Overrides, Registry, RuntimeFlag, Toggle, flag,
};

use crate::support::full_host::{self, BLUR, GPU, INDEX, LITE, MAIN, REPLACE, SEARCH, WRAP};
use crate::support::host::{self, MAX_FORKS, SEARCH_WORKER, SUBAGENT_FORK, TOOL_SELECT, TOWER};

static FIRST: Engine = Engine::new("first");
static SECOND: Engine = Engine::new("second");
/// A host whose flags are all declared at run time.
static BARE: Host = Host::new("acme", &[&FIRST, &SECOND]);

fn numbered(number: usize, default: bool) -> RuntimeFlag {
    RuntimeFlag::new(format!("f{number:02}"), "Title", "Text.", default).env(format!("F{number}"))
}

fn eighty_flags() -> Builder {
    let flags = (0..80).map(|number| numbered(number, number % 5 == 0));
    flags.fold(Registry::builder(&BARE).engine(&FIRST), Builder::declare)
}

fn failure(builder: Builder, test: impl FnMut(&Registry)) -> String {
    let panic = catch_unwind(AssertUnwindSafe(|| builder.explore(test))).unwrap_err();
    *panic.downcast().unwrap()
}

/// The engine and the values of `flags` in each run, such as `main 01`, sorted.
fn states(builder: Builder, flags: &[&Flag]) -> Vec<String> {
    let mut states = Vec::new();
    builder.explore(|registry| {
        assert_eq!(registry.diagnostics(), []);
        let values = flags.iter().map(|flag| if registry.enabled(flag) { '1' } else { '0' });
        states.push(format!("{} {}", registry.snapshot().engine(), String::from_iter(values)));
    });
    states.sort();
    states
}

#[test]
fn a_failure_names_the_smallest_case_and_where_its_flags_were_read() {
    let line = line!() + 3;
    let report = failure(Registry::builder(&host::HOST), |registry| {
        registry.enabled(&SUBAGENT_FORK);
        if registry.enabled(&TOWER) {
            assert!(registry.snapshot().enabled(&SEARCH_WORKER), "no worker");
        }
    });
    let (file, next) = (file!(), line + 1);
    let expected = format!(
        "failed in 2 of 8 runs. The smallest case:\n  \
         tower=on           read at {file}:{line}\n  \
         search_worker=off  read at {file}:{next}\n\
         Repeat it with .flag(&TOWER, true).flag(&SEARCH_WORKER, false)\n\n\
         The test panicked at {file}:{next}:13:\nno worker"
    );
    assert_eq!(report, expected);

    let report = failure(Registry::builder(&host::HOST), |run| assert!(!run.enabled(&TOOL_SELECT)));
    assert!(report.contains("with .engine(&LEGACY).flag(&TOOL_SELECT, true)\n"), "{report}");
}

#[test]
fn it_makes_only_states_that_users_can_have_and_leaves_alone_what_is_fixed() {
    let builder = || Registry::builder(&full_host::HOST);
    let main = || builder().engine(&MAIN);
    assert_eq!(states(builder(), &[&BLUR]), ["lite 0", "main 0", "main 1"]);
    assert_eq!(states(main(), &[&REPLACE, &INDEX]), ["main 00", "main 01", "main 11"]);
    assert_eq!(states(builder().engine(&LITE), &[&GPU]), ["lite 0"]);
    assert_eq!(states(builder().variable("ACME_LITE", "1"), &[&GPU]), ["lite 0"]);
    assert_eq!(states(builder().flag(&GPU, true), &[&GPU, &BLUR]), ["main 10", "main 11"]);
    assert_eq!(states(main().flag(&INDEX, false), &[&SEARCH]), ["main 0"]);
    let no_lite = builder().policy_text("company", "env.ACME_LITE = '0'\nexperimental.wrap = true");
    assert_eq!(states(no_lite, &[&WRAP]), ["main 1"]);
    let only_stable = main().policy_text("company", "policy.stages = ['stable']");
    assert_eq!(states(only_stable, &[&SEARCH, &WRAP]), ["main 00", "main 01"]);
    assert!(failure(builder().flag(&BLUR, true), |_| {}).contains("has no effect"));
}

#[test]
fn every_way_to_read_a_flag_counts_and_the_librarys_own_work_does_not() {
    let read = |test: &dyn Fn(&Registry)| {
        let exploration = Registry::builder(&host::HOST).explore(test);
        Vec::from_iter(exploration.flags_read().iter().map(|flag| flag.id()))
    };
    let ways: [&dyn Fn(&Registry); 7] = [
        &|run| _ = thread::scope(|scope| scope.spawn(|| run.enabled(&SUBAGENT_FORK)).join()),
        &|run| _ = run.for_session(&Overrides::new()).unwrap().enabled(&SUBAGENT_FORK),
        &|run| _ = run.explain(&SUBAGENT_FORK),
        &|run| _ = run.require(&SUBAGENT_FORK),
        &|run| _ = run.get(&MAX_FORKS),
        &|run| _ = run.snapshot().get_by_name("forks.max"),
        &|run| _ = run.snapshot().explain_key("subagent-fork"),
    ];
    for way in ways {
        assert_eq!(read(way), ["subagent-fork"]);
    }
    assert_eq!(read(&|run| _ = run.child_variables()).len(), 7);
    let own_work = |registry: &Registry| {
        let _session = registry.for_session(&Overrides::new().enable("tower")).unwrap();
        registry.record_start();
        registry.masker();
        registry.toggle(&SUBAGENT_FORK, Toggle::Enable).unwrap();
        registry.reload().unwrap();
        _ = (format!("{registry:?}"), registry.snapshot().check());
    };
    assert_eq!(read(&own_work), [""; 0]);
}

#[test]
fn an_implied_flag_is_tried_alone_and_is_not_listed_as_a_change() {
    static ONLY: Engine = Engine::new("main");
    static HOST: Host = Host::new("acme", &[&ONLY]);
    flag! {
        /// Is implied.
        static BASE = { id: "base", default: false, engines: [ONLY] };
        /// Implies it.
        static TOP = { id: "top", default: false, engines: [ONLY], implies: [BASE] };
    }
    assert_eq!(states(Registry::builder(&HOST), &[&BASE, &TOP]), ["main 00", "main 10", "main 11"]);
    let report = failure(Registry::builder(&HOST), |registry| assert!(!registry.enabled(&TOP)));
    assert!(report.contains("Repeat it with .flag(&TOP, true)\n"), "{report}");
}

#[test]
fn a_test_that_is_not_repeatable_is_told_so() {
    let mut calls = 0;
    let report = failure(Registry::builder(&host::HOST), |_| {
        calls += 1;
        assert!(calls > 1, "only at first");
    });
    assert!(report.contains("not repeatable") && report.contains("only at first"), "{report}");

    let mut cached = None;
    let report = failure(Registry::builder(&host::HOST), |registry| {
        cached.get_or_insert_with(|| registry.enabled(&TOWER));
    });
    assert!(report.contains("not repeatable") && report.contains("read `tower`"), "{report}");
}

fn all_values(registry: &Registry) -> Vec<bool> {
    registry.catalog().flags().iter().map(|flag| registry.enabled(flag)).collect()
}

#[test]
fn a_few_hundred_runs_give_any_three_of_eighty_flags_all_their_values() {
    let mut runs = Vec::new();
    let exploration = eighty_flags().explore(|registry| runs.push(all_values(registry)));
    assert!(
        exploration.to_string().starts_with("456 runs took a sample of the paths, and read f00, ")
    );
    // For each flag and value, a bit for each of the last 128 runs that had it, and for the 128 before.
    let bits = |flag: usize, value: bool, skipped: usize| {
        let runs = runs.iter().rev().skip(skipped).take(128);
        runs.fold(0u128, |bits, run| bits << 1 | u128::from(run[flag] == value))
    };
    let sets = Vec::from_iter((0..160).map(|n| [0, 128].map(|skip| bits(n / 2, n % 2 == 1, skip))));
    for a in 0..160 {
        for b in 0..a / 2 * 2 {
            for c in 0..b / 2 * 2 {
                let together = |half: usize| sets[a][half] & sets[b][half] & sets[c][half] != 0;
                assert!(together(0) || together(1), "{a} {b} {c}");
            }
        }
    }
}

#[test]
fn a_fault_that_needs_three_of_eighty_flags_is_shrunk_to_them() {
    let report = failure(eighty_flags(), |registry| {
        let values = all_values(registry);
        assert!(!(values[17] && !values[40] && values[79]));
    });
    let calls = r#"with .variable("F17", "1").variable("F40", "0").variable("F79", "1")"#;
    assert!(report.contains(&format!("{calls}\n")), "{report}");
}

/// A random program: what it has read so far decides which flag it reads next, or that it ends.
fn path_of_program(seed: u64, registry: &Registry) -> (&'static str, Vec<(usize, bool)>) {
    let (flags, mut random) = (registry.catalog().flags(), fastrand::Rng::with_seed(seed));
    let mut path = Vec::new();
    while path.len() < 8 && random.u8(..6) > 0 {
        let index = random.usize(..flags.len());
        let is_on = registry.enabled(flags[index]);
        path.push((index, is_on));
        random = fastrand::Rng::with_seed(random.u64(..) ^ u64::from(is_on));
    }
    (registry.snapshot().engine().name(), path)
}

#[test]
fn it_takes_each_path_that_brute_force_finds_exactly_once() {
    const COUNT: usize = 6;
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut builder, mut defaults) = (Registry::builder(&BARE), Vec::new());
        for number in 0..COUNT {
            let required = Vec::from_iter((0..number).filter(|_| random.u8(..5) == 0));
            defaults.push(random.bool() && required.iter().all(|&other| defaults[other]));
            let flag = numbered(number, defaults[number]);
            let flag = flag.requires(required.iter().map(|other| format!("f{other:02}")));
            builder =
                builder.declare(if random.u8(..6) == 0 { flag.engines(["second"]) } else { flag });
        }
        if random.bool() {
            let lock = format!("experimental.f{:02} = false", random.usize(..COUNT));
            builder = builder.policy_text("company", lock);
        }

        let mut all_paths = BTreeSet::new();
        for bits in 0..2 << COUNT {
            let mut builder = builder.clone().engine(BARE.engines()[bits >> COUNT]);
            for number in 0..COUNT {
                builder = builder.variable(format!("F{number}"), (bits >> number & 1).to_string());
            }
            all_paths.insert(path_of_program(seed, &builder.build().unwrap()));
        }
        let mut paths = Vec::new();
        let exploration = builder.explore(|registry| paths.push(path_of_program(seed, registry)));
        paths.sort();
        assert_eq!(paths, Vec::from_iter(all_paths), "seed {seed}");
        assert!(exploration.is_complete() && exploration.runs() == paths.len());
    }
}
