//! No command shows a secret, wherever a user has put it.

use crate::support::Sandbox;

const SECRET: &str = "plainwords";

#[test]
fn a_credential_is_masked_wherever_it_stands() {
    for (config, key) in [
        ("[[providers]]\napi_key = 'plainwords'", "providers"),
        ("[providers]\napi_key = 'plainwords'", "providers.api_key"),
        ("[providers]\nwork = 'plainwords'", "providers"),
        ("[[models]]\nAPI-KEY = ['plainwords']", "models"),
        ("[secondary_model.models]\na.password.new = 'plainwords'", "secondary_model.models"),
        ("[secondary_model.models]\na = [1, '--token', 'plainwords']", "secondary_model.models"),
        ("[models.a]\ncapabilities = ['--api-key', 'plainwords']", "models.a.capabilities"),
    ] {
        let sandbox = Sandbox::with_config(config);
        for format in ["", " --json"] {
            for command in [format!("status{format}"), format!("explain {key}{format}")] {
                let reply = sandbox.run(&command).exits(0).hides(SECRET);
                let is_ignored = reply.stderr.contains("is not valid, so it is ignored");
                assert!(is_ignored || reply.stdout.contains("[REDACTED]"), "{reply:?}");
            }
        }
        sandbox.run(&format!("get {key}")).hides(SECRET);
    }
}

#[test]
fn an_item_after_an_ordinary_option_or_a_switch_is_shown() {
    let items = "['--port', 'eighty', '--no-auth', 'serve', '--token', '--verbose']";
    let sandbox = Sandbox::with_config(format!("[models.a]\ncapabilities = {items}"));
    sandbox.run("get models.a.capabilities").exits(0).hides("REDACTED").prints("serve");
}

#[test]
fn a_usage_error_does_not_repeat_the_rest_of_a_secret() {
    let sandbox = Sandbox::new();
    for line in [
        "--set rollout.token=Bearer plainwords",
        "--set=rollout.token=Bearer plainwords list",
        "--set rollout.token=Bearer --plainwords",
        "--set rollout.token plainwords",
        "get providers.work.api_key plainwords",
        "list https://kim:plainwords@example.test",
    ] {
        sandbox.run(line).exits(2).hides(SECRET).warns("in quotes");
    }
    sandbox.run("--enable tower lsit").exits(2).warns("'lsit'");
}
