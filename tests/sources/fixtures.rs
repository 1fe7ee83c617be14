//! A stored policy and a stored project's file, which every later release must read in the same way.

use jarvis_registry::Registry;

use crate::support::host::{
    self, KEY, NO_REPORTS, SEARCH_WORKER, SERVER, SUBAGENT_FORK, TIMEOUT, TOWER, UPLOADS,
};
use crate::support::write;

#[test]
fn a_stored_policy_keeps_its_locks_and_rules() {
    let config = "experimental.tower = true\nserver = { url = 'https://c.example.com', key = 'k' }";
    let builder = Registry::builder(&host::HOST).config_text(config);
    let registry =
        builder.policy_text("fleet", include_str!("../fixtures/policy.toml")).build().unwrap();
    assert_eq!(registry.snapshot().diagnostics(), []);
    assert!(registry.get(&NO_REPORTS));
    assert!(!registry.enabled(&SEARCH_WORKER) && !registry.enabled(&TOWER));
    assert_eq!(registry.get(&UPLOADS).unwrap(), "https://uploads.example.com");
    assert_eq!(registry.get(&TIMEOUT), 30);
    assert_eq!(registry.get(&SERVER).unwrap(), "https://a.example.com");
    assert!(registry.get(&KEY).is_none());
}

#[test]
fn a_stored_projects_file_keeps_its_values() {
    let sandbox = host::sandbox();
    let project = sandbox.root.join("work");
    write(&project.join(".acme/config.toml"), include_str!("../fixtures/project.toml"));
    let registry = sandbox.builder().directory(&project).build().unwrap();
    registry.set_project_trust(true).unwrap();
    assert_eq!(registry.snapshot().diagnostics(), []);
    assert!(registry.enabled(&SUBAGENT_FORK));
    assert_eq!(registry.get(&TIMEOUT), 25);
}
