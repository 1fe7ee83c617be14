//! Collecting declarations. Every flag here is declared outside the registry's crate.

use jarvis_engines::tower::TOWER;
use jarvis_registry::{Engine, Host, Problem, Registry, Toggle, flag};

/// A host with the given flags, each `(id, variable)`.
macro_rules! host {
    ($(($id:literal, $variable:literal)),*) => {{
        static ENGINE: Engine = Engine::new("main");
        static HOST: Host = Host::new("acme", &[&ENGINE]).master_switch("ACME_ALL").log_prefix("ACME_LOG");
        $(const _: () = {
            flag! {
                /// Spans two
                /// lines.
                static FLAG = { id: $id, title: "A flag", env: $variable, default: false, engines: [ENGINE] };
            }
        };)*
        &HOST
    }};
}

#[test]
fn a_host_gets_its_own_flags_sorted_under_its_own_names() {
    let builder = Registry::builder(host!(("zebra", "ACME_Z"), ("ant", "ACME_A")));
    let registry = builder.variable("ACME_ALL", "1").build().unwrap();
    assert_eq!(registry.enabled_ids(), ["ant", "zebra"]);
    assert_eq!(registry.catalog().find_flag("ANT").unwrap().description(), "Spans two lines.");
}

#[test]
fn another_hosts_flag_reads_as_off_and_cannot_be_toggled() {
    let jarvis = Registry::builder(&jarvis_engines::HOST)
        .variable(TOWER.variable().unwrap(), "1")
        .build()
        .unwrap();
    let acme = Registry::builder(host!(("tower", "ACME_TOWER")))
        .variable("ACME_ALL", "1")
        .build()
        .unwrap();
    assert!(jarvis.enabled(&TOWER) && !acme.enabled(&TOWER));
    assert!(acme.explain(&TOWER).is_none());
    assert_eq!(acme.toggle(&TOWER, Toggle::Enable).unwrap_err().problem(), Problem::Declaration);
}

#[test]
fn a_clash_is_rejected_and_names_both_sites() {
    let cases = [
        (host!(("a-b", "ONE"), ("A_b", "TWO")), "the id"),
        (host!(("one", "SAME"), ("two", "SAME")), "the variable `SAME`"),
        (host!(("one", "ACME_ALL")), "master switch"),
        (host!(("one", "ACME_LOG_LEVEL")), "ACME_LOG_LEVEL"),
    ];
    for (host, cause) in cases {
        let error = Registry::builder(host).build().unwrap_err();
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(error.message().matches(&format!("({}:", file!())).count(), 2, "{error}");
    }
}

#[test]
fn a_real_host_without_a_home_refuses_to_save() {
    let builder = Registry::builder(host!(("one", "ONE")));
    let registry = builder.environment(jarvis_registry::Environment::default()).build().unwrap();
    let error = registry.toggle(registry.catalog().flags()[0], Toggle::Enable).unwrap_err();
    assert!(format!("{error:?}").starts_with("there is no home folder"));
}
