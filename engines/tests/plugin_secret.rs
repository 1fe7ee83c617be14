//! This test has a binary of its own, because the setting that it declares becomes part of the
//! catalog of Jarvis and would change the results of other tests.

use jarvis_engines::{V2, workspace};
use jarvis_registry::{Secret, setting};

setting! {
    /// A secret of a plugin. Its name does not look like the name of a secret.
    static LICENCE: Option<Secret> = { env: "LINTER_LICENCE", engines: [V2] };
}

#[test]
fn a_plugins_declared_secret_is_masked_among_a_workspaces_variables() {
    assert_eq!(workspace::masked("LINTER_LICENCE", "hunter2"), "[REDACTED]");
    assert_eq!(workspace::masked("LINTER_MODE", "strict"), "strict");
}
