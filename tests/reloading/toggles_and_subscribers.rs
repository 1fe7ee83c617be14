//! Toggles, reloads and subscribers within one process.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::{fs, thread};

use jarvis_registry::{Problem, Registry, Source, Subscription, Toggle};

use crate::support::host::{self, SECONDARY_MODEL, SUBAGENT_FORK, TIMEOUT, TOWER};
use crate::support::{SetOnDrop, eventually, write};

/// Subscribes to `registry`. Each change arrives as the text "id old→new source".
pub fn listen(registry: &Registry) -> (Subscription, Receiver<String>) {
    let (sender, changes) = mpsc::channel();
    let subscription = registry.subscribe(move |change| {
        let _ = sender.send(format!(
            "{} {}→{} {}",
            change.flag.id(),
            change.old,
            change.new,
            change.source
        ));
    });
    (subscription, changes)
}

#[test]
fn a_toggle_is_saved_and_seen_by_clones_but_not_by_an_earlier_snapshot() {
    let sandbox = host::sandbox();
    let registry = sandbox.registry();
    let (clone, before) = (registry.clone(), registry.snapshot());
    thread::spawn(move || clone.toggle(&SUBAGENT_FORK, Toggle::Enable).unwrap()).join().unwrap();
    assert!(registry.enabled(&SUBAGENT_FORK) && !before.enabled(&SUBAGENT_FORK));
    sandbox.run("is-enabled subagent-fork").exits(0);
}

#[test]
fn a_broken_file_keeps_the_last_good_values_and_a_missing_one_means_defaults() {
    let sandbox = host::with_config("experimental.subagent-fork = true");
    let registry = sandbox.registry();
    write(&sandbox.config, "[experimental");
    assert_eq!(registry.reload().unwrap_err().problem(), Problem::BrokenConfig);
    assert!(registry.enabled(&SUBAGENT_FORK) && registry.diagnostics().len() == 1);
    fs::remove_file(&sandbox.config).unwrap();
    registry.reload().unwrap();
    assert!(!registry.enabled(&SUBAGENT_FORK) && registry.diagnostics().is_empty());
}

#[test]
fn a_restart_flag_keeps_its_value_and_reports_the_pending_one() {
    let registry = host::sandbox().builder().config_text("").build().unwrap();
    let (_subscription, changes) = listen(&registry);
    let state = registry.toggle(&TOWER, Toggle::Enable).unwrap().explanation;
    assert_eq!(
        (state.enabled(), state.source(), state.pending()),
        (false, Source::Default, Some(true))
    );
    registry.reload().unwrap();
    assert!(
        !registry.enabled(&TOWER) && registry.explain(&TOWER).unwrap().after_restart().enabled()
    );
    assert_eq!(registry.toggle(&TOWER, Toggle::Reset).unwrap().explanation.pending(), None);
    assert_eq!(changes.try_iter().count(), 0);
}

#[test]
fn subscribers_may_toggle_and_panic_and_still_hear_everything_in_order() {
    let registry = host::sandbox().builder().config_text("").build().unwrap();
    let inner = registry.clone();
    let chain = registry.subscribe(move |change| {
        if *change.flag == SUBAGENT_FORK && inner.enabled(&SUBAGENT_FORK) {
            inner.toggle(&SECONDARY_MODEL, Toggle::Enable).unwrap();
            std::panic::resume_unwind(Box::new("a subscriber's bug"));
        }
    });
    let (subscription, changes) = listen(&registry);
    registry.toggle(&SUBAGENT_FORK, Toggle::Enable).unwrap();
    drop(chain);
    registry.toggle(&SUBAGENT_FORK, Toggle::Reset).unwrap();
    drop(subscription);
    registry.toggle(&SUBAGENT_FORK, Toggle::Enable).unwrap();
    assert_eq!(
        changes.iter().collect::<Vec<_>>(),
        [
            "subagent-fork false→true config",
            "secondary-model false→true config",
            "subagent-fork true→false default",
        ]
    );
}

#[test]
fn readers_on_several_threads_never_see_half_a_reload() {
    // The values are chosen so that a reader can detect a mix of two rounds, or of a round and the
    // defaults.
    let text = |round: u64| {
        let is_even = round.is_multiple_of(2);
        format!(
            "tools.timeout = {round}\n[experimental]\nsearch_worker = false\n\
             subagent-fork = {is_even}\nsecondary-model = {}",
            !is_even
        )
    };
    let sandbox = host::with_config(text(1));
    let (registry, done) = (sandbox.registry(), AtomicBool::new(false));
    let last_seen = [(); 3].map(|()| AtomicU64::new(0));
    thread::scope(|scope| {
        let _end_readers = SetOnDrop(&done);
        for last in &last_seen {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    let snapshot = registry.snapshot();
                    let round = snapshot.get(&TIMEOUT);
                    assert_eq!(snapshot.enabled(&SUBAGENT_FORK), round.is_multiple_of(2));
                    assert_ne!(snapshot.enabled(&SECONDARY_MODEL), round.is_multiple_of(2));
                    assert!(!registry.enabled(&host::SEARCH_WORKER));
                    assert!(last.swap(round, Ordering::Relaxed) <= round);
                }
            });
        }
        for round in 1..=100 {
            write(&sandbox.config, text(round));
            registry.reload().unwrap();
            assert_eq!(registry.enabled(&SUBAGENT_FORK), round.is_multiple_of(2));
            eventually("every reader sees this round", || {
                last_seen.iter().all(|last| last.load(Ordering::Relaxed) == round)
            });
        }
    });
}
