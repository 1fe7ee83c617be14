//! What the commands say about a mistake in a provider or a model, and about keys with several names.

use crate::support::{Run, Sandbox, write};

const CONFIG: &str = "default_model = 'large'
[providers.work]
type = 'openai'
api_key = 'plainwords'
[models.large]
provider = 'work'
";

fn sandbox_with(more: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(format!("{CONFIG}{more}\n"));
    #[cfg(unix)]
    crate::support::set_mode(&sandbox.config, 0o600);
    sandbox
}

#[test]
fn set_refuses_a_mistake_and_says_what_was_meant() {
    let sandbox = sandbox_with("");
    for (arguments, advice) in [
        ("providers.work.type antropic", "did you mean `anthropic`?"),
        ("providers.other {type='antropic'}", "did you mean `anthropic`?"),
        ("providers.work.base_url llm.example.com", "https://"),
        ("services.brave.base_url brave.example", "https://"),
        ("models.large.max_context_size 0", "from 1"),
        ("default_model lrage", "did you mean `large`?"),
        ("visual_model.model lrage", "did you mean `large`?"),
        ("secondary_model.models.lrage fast", "did you mean `large`?"),
        ("models.small {provider_id='wrok'}", "did you mean `work`?"),
        ("secondary_model.models.acme/k3.1-pro fast", r#"secondary_model.models."acme/k3.1-pro""#),
    ] {
        sandbox.run(&format!("set {arguments}")).exits(2).warns(advice);
    }
    assert_eq!(sandbox.config_text().trim_end(), CONFIG.trim_end());
    sandbox.run("set providers.work.type Anthropic").cleanly().prints("set to anthropic");
}

#[test]
fn a_project_may_name_a_model_that_this_user_lacks() {
    let sandbox = sandbox_with("");
    let project = sandbox.root.join("work");
    std::fs::create_dir_all(project.join(".git")).unwrap();
    let reply = sandbox.command("project set default_model theirs").current_dir(project).reply();
    reply.exits(0).warns("matches no table under [models]");
}

#[test]
fn doctor_finds_the_same_mistakes_in_a_file_once_each() {
    sandbox_with("").run("doctor").exits(0);
    for (lines, advice) in [
        ("[providers.b]\ntype = 'antropic'", "did you mean `anthropic`?"),
        ("[providers.kimi]\nbase_url = 'llm.example.com'", "https://"),
        ("[models.b]\nprovider = 'wrok'", "did you mean `work`?"),
        ("[visual_model]\nmodel = 'lrage'", "did you mean `large`?"),
        ("[secondary_model]\nmodel = 'lrage'", "did you mean `large`?"),
        ("[secondary_model]\ndefault_model = 'lrage'", "did you mean `large`?"),
        ("[secondary_model.models]\nlrage = 'fast'", "did you mean `large`?"),
        ("[secondary_model.models]\nk3.1-pro = 'fast'", "needs quotes"),
        ("[mpc]\ntool_timeout_ms = 5", "did you mean `mcp`?"),
        ("[providers.kimi]\napi_key = '{env:KIMI_KEY}'", "`{env:NAME}`"),
    ] {
        sandbox_with(lines).run("doctor").exits(1).prints(advice).prints("1 problem");
    }
}

#[test]
fn doctor_says_when_the_chosen_models_provider_cannot_sign_in() {
    for (line, can_sign_in) in [
        ("", false),
        ("api_key_env = 'WORK'", true),
        ("oauth.storage = 'file'", true),
        ("base_url = 'http://localhost:8000'", true),
    ] {
        let sandbox = Sandbox::with_config(CONFIG.replace("api_key = 'plainwords'", line));
        let says_so = sandbox.run("doctor").stdout.contains("set providers.work.api_key -");
        assert_eq!(says_so, !can_sign_in, "{line}");
    }
}

#[test]
fn a_list_of_providers_is_explained_and_never_deleted() {
    let sandbox = Sandbox::with_config("[[providers]]\nname = 'work'\napi_key = 'plainwords'\n");
    sandbox.run("doctor").exits(1).prints("[providers.NAME]");
    sandbox.run("set providers.work.type openai").exits(2).warns("[providers.NAME]");
    sandbox.run("unset providers").exits(2);
    assert!(sandbox.config_text().contains("plainwords"));
}

#[test]
fn unset_takes_a_key_that_nothing_reads_but_no_secret_below_it() {
    let sandbox = Sandbox::with_config(
        "telemetri = true\n[mpc]\na = 1\n[mcp]\ntool_timout_ms = 5\n[experimental]\ntowre = true\n\
         [provider.work]\napi_key = 'plainwords'\n",
    );
    for key in ["telemetri", "mpc", "mcp.tool_timout_ms", "experimental.towre"] {
        sandbox.run(&format!("unset {key}")).exits(0).prints("removed from");
        sandbox.run(&format!("unset {key}")).exits(2);
    }
    sandbox.run("unset mcp").exits(2);
    sandbox.run("unset provider").exits(2).warns("unset provider.work.api_key");
    sandbox.run("unset provider.work.api_key").exits(0).prints("is deleted");
    sandbox.run("unset provider").exits(0);
}

#[test]
fn resolve_model_exits_1_with_the_cause_if_the_model_cannot_be_used() {
    for (config, cause) in [
        (CONFIG.replace("'openai'", "'openai_legacy'"), "no known `type`"),
        (CONFIG.replace("= 'work'", "= 'wrok'"), "did you mean `work`?"),
        (CONFIG.replace("= 'large'", "= 'lrage'"), "did you mean `large`?"),
        (CONFIG.replace("provider = 'work'", ""), "has no `provider`"),
        (String::new(), "no model is chosen"),
    ] {
        Sandbox::with_config(config).run("resolve model").exits(1).warns(cause);
    }
}

#[test]
fn set_get_and_resolve_agree_whichever_name_the_file_uses() {
    let sandbox =
        sandbox_with("name = 'old'\nmax_context_size = 1\noverrides.max_context_size = 2");
    sandbox.run("set models.large.model new").cleanly();
    sandbox.run("set models.large.max_context_size 3").cleanly();
    let resolved = sandbox.run("resolve model --json").json();
    assert_eq!((&resolved["model"], &resolved["maxContextSize"]), (&"new".into(), &3.into()));
    sandbox.run("doctor").exits(0).prints("under a name that wins");
    sandbox.run("get models.large.model").prints("new");
    sandbox.run("explain models.large.model").prints("as `name`").prints("The model's id");

    sandbox.run("unset models.large.overrides.max_context_size").cleanly().prints("it is 1");
    sandbox.run("unset models.large.model").cleanly().prints("has no value");
    assert!(!sandbox.config_text().contains("name"));
}

#[test]
fn the_users_variable_for_a_key_beats_a_drop_ins_key() {
    let sandbox = Sandbox::with_config("providers.openai.api_key_env = 'WORK'");
    write(
        &sandbox.home.join("config.d/team.toml"),
        "providers.openai.env.OPENAI_API_KEY = 'teams'",
    );
    let provider = sandbox.run("resolve provider openai --json").json();
    assert!(provider["apiKey"].is_null() && provider["apiKeyEnv"]["value"] == "WORK", "{provider}");
}

#[test]
fn the_schema_has_each_key_with_its_values() {
    let schema = Sandbox::new().run("schema").json();
    let entry = |table: &str| &schema["properties"][table]["additionalProperties"]["properties"];
    assert_eq!(entry("providers")["type"]["enum"][1], "anthropic");
    assert_eq!(entry("models")["overrides"]["properties"]["max_context_size"]["minimum"], 1);
    assert!(entry("models")["name"]["description"].as_str().unwrap().contains("`models.*.model`"));
}
