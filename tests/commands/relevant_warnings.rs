//! A question about one flag or setting gets only the warnings that concern that flag or setting.

use crate::sources::project::Checkout;
use crate::support::full_host::FullHost;
use crate::support::{Sandbox, host, write};

const QUESTIONS: [&str; 3] = ["is-enabled", "get", "explain"];

#[test]
fn an_untrusted_project_is_mentioned_only_for_values_that_it_could_set() {
    let checkout = Checkout::new(Some("[experimental]\nsubagent-fork = true\n"));
    checkout.run("is-enabled subagent-fork").exits(1).warns("`acme project trust`");
    checkout.run("get tools.timeout").exits(0).warns("`acme project trust`");
    for question in QUESTIONS {
        checkout.run(&format!("{question} persistence_minidb_readmodel")).cleanly();
    }
    checkout.run("explain server.url").cleanly();
}

#[test]
fn a_mistake_in_a_file_is_mentioned_only_for_the_flag_that_was_meant() {
    for (text, warning) in [
        ("[experimental]\nsecondary-model = 'yes please'", "set it to true or false"),
        ("[experimental]\nsecondary-modle = true", "did you mean `secondary-model`?"),
        ("[experimental]\nsecond-model = true", "`second-model`"),
        ("[experimental]\nsecondary-model = true\nSecondary_Model = false", "disagrees"),
        ("[experimental.secondary-model]\nenable = true", "no option of that flag"),
        ("secondary-model = true", "is not in the table"),
        ("experimental.secondary-modle = true\nexperimental.search_worker = true", "unknown flag"),
    ] {
        let sandbox = host::with_config(text);
        for question in QUESTIONS {
            sandbox.run(&format!("{question} secondary-model")).warns(warning);
            sandbox.run(&format!("{question} search_worker")).cleanly();
        }
        sandbox.run("get tools.timeout").cleanly();
    }
    let sandbox = host::with_config("experimental = true");
    sandbox.run("is-enabled tower").warns("is not a table");
    sandbox.run("get tools.timeout").cleanly();
}

#[test]
fn a_variable_is_mentioned_only_for_values_that_it_can_decide() {
    let sandbox = host::sandbox();
    for (variable, affected, unaffected) in [
        ("ACME_TOWER", "tower", "subagent-fork"),
        ("ACME_TIMEOUT", "tools.timeout", "tower"),
        (host::MASTER, "tower", "tools.timeout"),
        ("ACME_SUBAGENT_FORK", "forks.max", "tools.timeout"),
        ("ACME_ROLLOUT_ENABLED", "tower", "secondary-model"),
    ] {
        for question in ["get", "explain"] {
            let ask = |name| sandbox.run_with(&[(variable, "?")], &format!("{question} {name}"));
            ask(affected).exits(0).warns(variable);
            ask(unaffected).cleanly();
        }
    }
    sandbox.run_with(&[(host::LEGACY, "?")], "is-enabled tower").warns(host::LEGACY);
    sandbox.run_with(&[("ACME_HOME", "${HOME}/x")], "is-enabled tower").warns("ACME_HOME");
    sandbox.run_with(&[("HOME", ""), ("USERPROFILE", "")], "is-enabled tower").warns("ACME_HOME");
}

#[test]
fn a_mistake_in_a_required_flag_is_mentioned_for_the_flags_that_need_it() {
    let acme = FullHost::new();
    write(&acme.0.config, "[experimental]\nindex = 'perhaps'\nsearch = true\nreplace = true");
    acme.run("is-enabled replace").exits(1).warns("`index` is not valid");
    assert_eq!(acme.run("is-enabled wrap").exits(1).stderr, "");
}

#[test]
fn a_tables_key_gets_only_its_own_warnings() {
    let sandbox = Sandbox::with_config("[experimental]\nnonsense = true");
    write(&sandbox.home.join("config.d/a.toml"), "[thinking]\nefort = 'high'");
    for question in ["get", "explain"] {
        sandbox.run(&format!("{question} thinking.effort")).warns("efort").hides("nonsense");
        sandbox.run(&format!("{question} default_model")).hides("warning");
    }
}
