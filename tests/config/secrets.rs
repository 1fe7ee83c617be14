//! A save deletes only the secrets that it names, and shows none to other users.

use crate::support::{Run, Sandbox};

const KEYS: &str = "\
[providers.work]
type = 'openai'
api_key = 'first-secret'

[providers.my-llm]
type = 'openai'
api_key = 'second-secret'
custom_headers.X-Team = 'third-secret'

[services.brave]
api_key = 'fourth-secret'
";

#[test]
fn a_save_that_would_delete_a_secret_is_refused_with_a_command_that_works() {
    for (arguments, input, advice) in [
        ("unset providers", "", "unset providers.my-llm"),
        ("unset services", "", "unset services.brave"),
        ("set providers {}", "", "unset providers.my-llm.api_key"),
        ("set providers.work {type='openai'}", "", "unset providers.work.api_key"),
        ("set providers.work -", "{type='openai',api_key=' '}", "unset providers.work.api_key"),
        ("set providers.my_llm {type='openai'}", "", "unset providers.my-llm.api_key"),
        ("set providers.my_llm -", "{api_key='new'}", "unset providers.my-llm.api_key"),
        ("set providers.my-llm -", "{api_key='k'}", "unset providers.my-llm.custom_headers.X-Team"),
        ("set providers.work.api_key -", "", "unset providers.work.api_key"),
        ("set providers.work.api_key -", " \n", "unset providers.work.api_key"),
        ("set services.brave.api_key -", "\n", "unset services.brave.api_key"),
    ] {
        let sandbox = Sandbox::with_config(KEYS);
        let reply = sandbox.command(arguments).reply_to(input.as_bytes());
        reply.exits(2).warns(&format!("{advice}`")).hides("-secret");
        assert_eq!(sandbox.config_text(), KEYS, "{arguments}");
        sandbox.run(advice).exits(0).prints("is deleted").hides("-secret");
        assert!(sandbox.config_text().matches("-secret").count() < 4, "{advice}");
    }
}

#[test]
fn a_host_cannot_blank_a_secret_either() {
    let sandbox = Sandbox::with_config(KEYS);
    for key in ["providers.work.api_key", "services.brave.api_key"] {
        sandbox.registry().set(key, "").unwrap_err();
    }
    assert_eq!(sandbox.config_text(), KEYS);
}

#[test]
fn a_list_of_entries_with_secrets_is_not_removed_whole() {
    let text = "[[providers]]\napi_key = 'first-secret'\n[[providers]]\napi_key = 'other-secret'\n";
    let sandbox = Sandbox::with_config(text);
    sandbox.run("unset providers").exits(2).warns("in an editor").hides("-secret");
    assert_eq!(sandbox.config_text(), text);
}

#[test]
fn a_secret_can_be_replaced_and_what_holds_none_can_go_without_a_word() {
    let sandbox = Sandbox::with_config(KEYS);
    sandbox.command("set providers.work -").reply_to(b"{type='kimi',api_key='new'}").exits(0);
    sandbox.command("set providers.my_llm.api_key -").reply_to(b"newer").exits(0);
    sandbox.run("unset providers.work.type").exits(0).hides("is deleted");
    let removed = sandbox.run("unset providers.work --json").exits(0).json();
    assert_eq!(removed["removedSecrets"], serde_json::json!(["providers.work.api_key"]));
    assert!(sandbox.config_text().contains("newer"));

    Sandbox::with_config("providers.a.type = 'kimi'").run("unset providers").exits(0);
}

#[cfg(unix)]
#[test]
fn a_file_that_others_can_read_is_made_private_for_a_secret_only() {
    use crate::support::{mode, set_mode};

    for text in [KEYS, ""] {
        for key in ["providers.work.api_key", "services.brave.api_key"] {
            let sandbox = Sandbox::with_config(text);
            let set = || sandbox.command(&format!("set {key} -")).reply_to(b"new");
            set_mode(&sandbox.config, 0o444);
            set().exits(2);
            assert_eq!(mode(&sandbox.config), 0o444);

            set_mode(&sandbox.config, 0o664);
            sandbox.run("set providers.work.type kimi").exits(0).hides("private");
            assert_eq!(mode(&sandbox.config), 0o664);
            set().exits(0).prints("made private");
            assert_eq!(mode(&sandbox.config), 0o600);
            set().exits(0).hides("private");
        }
    }
}
