//! `doctor` on values that are accepted and still do not work.

use crate::doctor::findings::{doctor, finds_one_problem};
use crate::support::Sandbox;

#[test]
fn quotes_that_no_shell_removed_are_named_as_the_cause() {
    for variable in [
        ("JARVIS_CODE_BASE_URL", r#""https://hunter2.test""#),
        ("JARVIS_CODE_PASSWORD", "'hunter2'"),
        ("JARVIS_MCP_TOOL_TIMEOUT_MS", r#""5""#),
        ("JARVIS_CODE_EXPERIMENTAL_TOWER", r#""1""#),
        ("HTTPS_PROXY", r#""http://hunter2:1""#),
        ("NO_PROXY", r#""a.test,hunter2""#),
    ] {
        finds_one_problem("", &[variable], "remove the quotes");
    }
    finds_one_problem(r#"providers.kimi.api_key = '"hunter2"'"#, &[], "remove the quotes");
}

#[test]
fn a_variable_in_a_key_or_a_url_is_not_expanded() {
    for config in [
        "providers.kimi.api_key = '${hunter2}'",
        "providers.kimi.api_key = '$MY_KEY'",
        "providers.kimi.env.JARVIS_API_KEY = '${hunter2:-x}'",
        "providers.kimi.custom_headers.Authorization = 'Bearer ${hunter2}'",
        "models.a.api_key = '${hunter2}'",
        "services.brave.api_key = '${hunter2}'",
        "services.brave.base_url = 'https://${hunter2}/v1'",
    ] {
        finds_one_problem(config, &[], "nothing expands it");
    }
    doctor("identity.name = 'Agent ${x}'", &[]).exits(0);
}

#[test]
fn each_command_that_writes_to_a_home_named_after_a_variable_warns_once() {
    for command in ["doctor", "enable tower", "set telemetry false", "env set A=1", "log write a"] {
        let reply = Sandbox::new().run_with(&[("JARVIS_CODE_HOME", "${HOME}/jarvis")], command);
        let output = format!("{}{}", reply.stdout, reply.stderr);
        assert_eq!(output.matches("warning: JARVIS_CODE_HOME: this path").count(), 1, "{reply:?}");
    }
}

#[test]
fn a_no_proxy_entry_that_can_never_match_gets_the_form_that_does() {
    for (list, words) in [
        ("a.test,172.31.212.*,10.*", "entry 2 and 1 more"),
        ("192.168.", "CIDR form"),
        ("192.0.2.0/33", "CIDR form"),
        ("a.test;hunter2", "commas"),
        ("https://hunter2", "without a scheme"),
        ("*hunter2.test", "without `*`"),
        ("hunter2:http", "with a port"),
    ] {
        finds_one_problem("", &[("NO_PROXY", list)], words);
    }
    let valid = ("NO_PROXY", "*,*.a.test,.b.test.,my_host:8,::1,[::2]:8,192.0.2.1,192.0.2.0/24");
    doctor("", &[valid]).prints("No problems");
    doctor("", &[valid, ("HTTP_PROXY", "p:1")]).exits(0).prints("entry 8 is a CIDR range");
}

/// This cannot happen on Windows, where both spellings name the same variable.
#[cfg(unix)]
#[test]
fn a_lower_case_proxy_variable_that_hides_a_different_one_is_a_problem() {
    finds_one_problem(
        "",
        &[("https_proxy", "a:1"), ("HTTPS_PROXY", "hunter2:1")],
        "hidden by https_proxy",
    );
    finds_one_problem("", &[("no_proxy", "a"), ("NO_PROXY", "a,b")], "hidden by no_proxy");
    doctor("", &[("https_proxy", "a:1"), ("HTTPS_PROXY", "http://a:1/")]).prints("No problems");
}

#[test]
fn headers_that_the_client_sets_and_an_unknown_search_provider_are_problems() {
    for name in ["user-agent", "Host", "Content-Length"] {
        let words = format!("the header `{name}`");
        finds_one_problem(
            "",
            &[("JARVIS_CODE_CUSTOM_HEADERS", &format!("{name}: hunter2"))],
            &words,
        );
        finds_one_problem(
            &format!("providers.kimi.custom_headers.{name} = 'hunter2'"),
            &[],
            &words,
        );
    }
    finds_one_problem("active_search_provider = 'hunter2'", &[], "one of brave");
}
