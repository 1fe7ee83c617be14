//! What a publisher ships with, and what a user or an administrator accepts of it.

use jarvis_flags::panel::ExperimentsPanel;
use jarvis_registry::{Engine, Host, Problem, Registry, Source};
use serde_json::{Value, json};

use crate::panel::widget::keys;
use crate::rollout::decisions::{on, on_if, refreshed, rules, verdict};
use crate::support::host::{self, SEARCH_WORKER, SUBAGENT_FORK};
use crate::support::snapshot::drawn;
use crate::support::{Sandbox, write};

fn kill(name: &str, description: &str) -> Value {
    json!({ "name": name, "enabled": true, "description": description })
}

#[test]
fn a_hosts_default_url_applies_until_any_source_names_another() {
    const URL: &str = "https://rules.example/features.json";
    static MAIN: Engine = Engine::new("main");
    static HOST: Host =
        Host::new("acme", &[&MAIN]).home("ACME_HOME", ".acme").rollout("ACME_R").rollout_url(URL);
    let sandbox = host::sandbox();
    let builder = Registry::builder(&HOST).variable("ACME_HOME", &sandbox.home);
    let other = "rollout.url = 'https://other.example/'";
    for (builder, url) in [
        (builder.clone(), URL),
        (builder.clone().defaults_text("package", "rollout.id = 'a'"), URL),
        (builder.clone().defaults_text("package", other), "https://other.example/"),
        (builder.clone().config_text(other), "https://other.example/"),
    ] {
        let snapshot = builder.build().unwrap().snapshot();
        assert_eq!(snapshot.rollout().unwrap().url.as_deref(), Some(url));
        assert_eq!(snapshot.get_by_name("rollout.url").unwrap().unwrap().to_string(), url);
    }
    let refusing = builder.config_text("rollout.enabled = false").build().unwrap();
    assert_eq!(refusing.refresh_rollout().unwrap_err().problem(), Problem::Missing);
    Sandbox::new().run("get rollout.url").exits(1);
}

#[test]
fn a_default_url_that_others_could_tamper_with_is_a_mistake_in_the_program() {
    static MAIN: Engine = Engine::new("main");
    static HOST: Host =
        Host::new("acme", &[&MAIN]).rollout("ACME_R").rollout_url("http://rules.example/");
    assert_eq!(Registry::builder(&HOST).build().unwrap_err().problem(), Problem::Declaration);
}

#[test]
fn kills_only_refuses_experiments_and_keeps_kills_and_a_policy_can_lock_it() {
    let sandbox = refreshed("", &[on("tower"), on("search_worker.kill")]);
    let verdicts = || ["tower", "search_worker"].map(|id| verdict(&sandbox, id));
    sandbox.run("set rollout.kills_only true").exits(0);
    assert_eq!(verdicts(), ["off default", "off kill-switch"]);
    sandbox.run("explain tower").prints("refused: `rollout.kills_only`");
    assert_eq!(sandbox.run("rollout status --json").json()["killsOnly"], true);

    write(&sandbox.home.join("rules.json"), rules(&[on("tower"), on("subagent-fork.kill")]));
    sandbox.run("rollout refresh").cleanly();
    assert_eq!(verdict(&sandbox, "subagent-fork"), "off kill-switch");

    let policy = sandbox.root.join("policy/policy.toml");
    write(&policy, "rollout.kills_only = false");
    assert_eq!(verdict(&sandbox, "tower"), "on rollout");
    write(&policy, "rollout.kills_only = true");
    let reply = sandbox.run_with(&[("ACME_ROLLOUT_KILLS_ONLY", "0")], "explain tower --json");
    assert_eq!(reply.verdict(), "off default");
    sandbox.run("project set rollout.kills_only false").exits(2);
}

#[test]
fn experiments_stay_refused_while_kills_only_is_not_valid() {
    let sandbox =
        refreshed("kills_only = 'ture'", &[on("subagent-fork"), on("search_worker.kill")]);
    let registry = sandbox.registry();
    assert!(!registry.enabled(&SUBAGENT_FORK));
    assert_eq!(registry.explain(&SEARCH_WORKER).unwrap().source(), Source::KillSwitch);
}

#[test]
fn a_kills_reason_shows_in_explain_a_toggles_reply_and_the_panel() {
    let sandbox = refreshed("", &[kill("search_worker.kill", "It loses\n  the index")]);
    let reason = "keeps it off (reason: \"It loses the index\")";
    sandbox.run("explain search_worker").prints(reason);
    sandbox.run("enable search_worker").prints(reason);
    let status = sandbox.run("rollout status --json").json();
    assert_eq!(status["decisions"][0]["reason"], "It loses the index");

    let mut panel = ExperimentsPanel::new(&sandbox.registry());
    keys("search_w").for_each(|key| drop(panel.handle_key(key)));
    let screen = drawn(&mut panel, 160, 30);
    assert!(screen.contains(reason), "{screen}");
}

#[test]
fn a_reason_is_plain_text_of_at_most_200_characters() {
    let description = format!("\u{1b}[2J\u{202e}{}", "é".repeat(300));
    let sandbox = refreshed("", &[kill("search_worker.kill", &description)]);
    sandbox.run("explain search_worker").hides("\u{1b}").hides("\u{202e}").prints("é…");
    let status = sandbox.run("rollout status --json").json();
    assert_eq!(status["decisions"][0]["reason"].as_str().unwrap().chars().count(), 200);
}

#[test]
fn a_kill_that_stays_by_its_last_good_rule_keeps_its_reason() {
    let sandbox = refreshed("", &[kill("search_worker.kill", "It loses the index")]);
    let unclear = json!({ "name": "search_worker.kill", "enabled": "yes" });
    write(&sandbox.home.join("rules.json"), rules(&[unclear]));
    sandbox.run("rollout refresh").exits(0);
    sandbox.run("explain search_worker").prints("It loses the index");
}

#[test]
fn doctor_notes_a_flag_that_is_forced_on_over_a_kill() {
    let sandbox = refreshed("", &[kill("search_worker.kill", "It loses the index")]);
    let note = "the publisher has killed `search_worker` (reason: \"It loses the index\"), but";
    sandbox.run("doctor").hides(note);
    sandbox.run_with(&[("ACME_SEARCH_WORKER", "0")], "doctor").hides(note);
    let forced = [("ACME_SEARCH_WORKER", "1")];
    sandbox.run_with(&forced, "doctor").exits(0).prints(note).prints("unset ACME_SEARCH_WORKER");
    sandbox.run_with(&forced, "list").cleanly();
    sandbox.run("--enable search_worker doctor").prints(note);
    write(&sandbox.root.join("policy/policy.toml"), "experimental.search_worker = true");
    sandbox.run("doctor").prints(note).prints("ask your administrator");
}

#[test]
fn a_policy_puts_a_machine_in_a_ring_that_its_user_cannot_leave() {
    let features =
        [on_if("tower", "ring", "IN", "early"), on_if("subagent-fork", "team", "IN", "red")];
    let sandbox = refreshed("context = { ring = 'early', team = 'red' }", &features);
    write(&sandbox.root.join("policy/policy.toml"), "[rollout.context]\nring = 'early'");
    write(&sandbox.root.join("policy/policy.d/ring.toml"), "[rollout.context]\nring = 'late'");
    let context = &sandbox.run("rollout status --json").cleanly().json()["context"];
    assert_eq!([&context["ring"], &context["team"]], ["late", "red"]);
    assert_eq!(
        ["tower", "subagent-fork"].map(|id| verdict(&sandbox, id)),
        ["off rollout", "on rollout"]
    );
}

#[test]
fn rules_come_only_from_a_url_that_the_policy_allows() {
    let (corp, other) = ("https://corp.example/", "https://other.example/");
    let sandbox = host::with_config(format!("rollout.url = '{other}'"));
    let url_under = |policy: &str| {
        write(&sandbox.root.join("policy/policy.toml"), policy);
        let [plain, with_variable] = [&[][..], &[("ACME_ROLLOUT_URL", other)]]
            .map(|variables| sandbox.run_with(variables, "rollout status --json").json());
        assert_eq!(plain["url"], with_variable["url"]);
        plain["url"].clone()
    };
    assert_eq!(url_under("policy.allow.'rollout.url' = []"), Value::Null);
    let list = format!("policy.allow.'rollout.url' = ['https://first.example/', '{corp}']");
    assert_eq!(url_under(&list), "https://first.example/");
    write(&sandbox.root.join("policy/config.toml"), format!("rollout.url = '{corp}'"));
    assert_eq!(url_under(&list), corp);
}
