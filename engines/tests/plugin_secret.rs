//! In a program of its own, since its declaration joins Jarvis's catalog.

use jarvis_engines::{V2, workspace};
use jarvis_registry::{Secret, setting};

setting! {
    /// A plugin's secret, whose name gives nothing away.
    static LICENCE: Option<Secret> = { env: "LINTER_LICENCE", engines: [V2] };
}

#[test]
fn a_plugins_declared_secret_is_masked_among_a_workspaces_variables() {
    assert_eq!(workspace::masked("LINTER_LICENCE", "hunter2"), "[REDACTED]");
    assert_eq!(workspace::masked("LINTER_MODE", "strict"), "strict");
}
