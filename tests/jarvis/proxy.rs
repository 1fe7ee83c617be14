//! The proxy for a URL. Nothing here opens a connection.

use jarvis_engines::proxy;
use jarvis_registry::Environment;

use crate::support::Sandbox;

fn proxy_for(variables: &[(&str, &str)], url: &str) -> String {
    let connection = proxy::for_url(&variables.iter().copied().collect(), url).unwrap();
    connection.proxy.map_or("direct".to_owned(), |proxy| proxy.expose().to_owned())
}

#[cfg(unix)]
#[test]
fn the_schemes_variable_beats_all_proxy_and_lower_case_beats_upper() {
    let all = [
        ("https_proxy", "a:1"),
        ("HTTPS_PROXY", "b:1"),
        ("all_proxy", "c:1"),
        ("ALL_PROXY", "d:1"),
        ("HTTP_PROXY", "e:1"),
    ];
    for (skipped, expected) in
        ["http://a:1", "http://b:1", "http://c:1", "http://d:1", "direct"].into_iter().enumerate()
    {
        assert_eq!(proxy_for(&all[skipped..], "https://example.com"), expected);
    }
    assert_eq!(proxy_for(&all, "http://example.com"), "http://e:1");
    assert_eq!(proxy_for(&[("https_proxy", " "), all[1]], "wss://example.com"), "http://b:1");
}

#[test]
fn a_proxy_is_written_with_its_scheme() {
    for (text, expected) in [
        ("socks://p:1080", "socks5://p:1080"),
        ("SOCKS5H://p:1080", "socks5h://p:1080"),
        ("socks4://p:1", "socks4://p:1"),
        (" p:80/ ", "http://p:80"),
        ("http://kim:pw@p:1/path?a=b", "http://kim:pw@p:1"),
        ("https://p/path", "https://p"),
        ("p:1/path", "http://p:1"),
        ("https://kim:a b@[2001:db8::1]:1", "https://kim:a%20b@[2001:db8::1]:1"),
    ] {
        assert_eq!(proxy_for(&[("ALL_PROXY", text)], "https://example.com"), expected);
    }
}

#[test]
fn loopback_and_the_entries_of_no_proxy_are_direct() {
    for (list, exempt, proxied) in [
        (
            "",
            "localhost LOCALHOST. a.localhost 127.0.0.1:8 127.9.9.9 [::1] [::ffff:127.0.0.1]",
            "localhost.example.com notlocalhost",
        ),
        ("x.test", "x.test a.X.test x.test.", "notx.test x.test.example"),
        (" a.test , .X.TEST.", "x.test a.x.test", "notx.test"),
        ("a.test *.x.test", "x.test a.b.x.test", "notx.test"),
        ("x.test:443,y.test:8", "x.test x.test:443 y.test:8", "x.test:8 y.test"),
        (
            "192.0.2.0/24,2001:db8::/32",
            "192.0.2.9 [2001:db8::5]",
            "198.51.100.1 [2001:db9::5] x.test",
        ),
        (
            "2001:db8::1,[2001:db8::2]:8,2.9",
            "[2001:db8:0::1] [2001:db8::2]:8",
            "[2001:db8::2] 192.0.2.9",
        ),
        ("bücher.test", "bücher.test xn--bcher-kva.test", "bucher.test"),
        ("a.test,*", "x.test 192.0.2.9", ""),
        (".,,:", "", "x.test"),
    ] {
        for (hosts, expected) in [(exempt, "direct"), (proxied, "http://p:1")] {
            for host in hosts.split_whitespace() {
                assert_eq!(
                    proxy_for(
                        &[("ALL_PROXY", "p:1"), ("NO_PROXY", list)],
                        &format!("https://{host}/")
                    ),
                    expected,
                    "{host} in {list}"
                );
            }
        }
    }
}

#[test]
fn the_command_prints_one_word_and_never_a_password() {
    let sandbox = Sandbox::new();
    let run = |proxy, arguments| {
        sandbox
            .run_with(&[("HTTPS_PROXY", proxy)], &format!("resolve proxy {arguments}"))
            .hides("hunter2")
    };
    assert_eq!(run("kim:hunter2@p:1", "https://example.com").stdout, "http://kim:[REDACTED]@p:1\n");
    assert_eq!(run("kim:hunter2@p:1", "http://example.com").stdout, "direct\n");
    assert_eq!(
        run("kim:a@'hunter2@p:1", "https://example.com --json").json()["node"]["NODE_USE_ENV_PROXY"],
        "1"
    );
    for bad in [
        "ftp://kim:hunter2@p",
        "http://kim:1/hunter2@p",
        "http://",
        "http:/p:1",
        "http://http://p:1",
    ] {
        run(bad, "https://example.com").exits(2).warns("the URL of a proxy");
    }
    run("", "example.com").exits(2).warns("not a URL");
}

#[test]
fn a_node_child_gets_http_proxies_and_loopback_but_no_socks() {
    let node = |variables: &[(&str, &str)]| {
        let variables = proxy::node_variables(&Environment::from_iter(variables.iter().copied()));
        let upper = variables.iter().filter(|(name, _)| name.starts_with(char::is_uppercase));
        upper
            .map(|(name, value)| {
                format!("{name}={}", value.as_ref().map_or("", |value| value.expose()))
            })
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(node(&[("ALL_PROXY", "socks://p:1")]), "");
    assert_eq!(
        node(&[
            ("https_proxy", "kim:pw@p:1"),
            ("ALL_PROXY", "socks://p:1"),
            ("NO_PROXY", "x.test, [::1]")
        ]),
        "NODE_USE_ENV_PROXY=1 HTTP_PROXY= HTTPS_PROXY=http://kim:pw@p:1 NO_PROXY=x.test,.x.test,::1,[::1],localhost,.localhost,127.0.0.1 ALL_PROXY="
    );
}

#[test]
fn a_node_child_gets_each_exemption_as_both_fetch_and_http_get_need_it() {
    let list = "*.A.test., [2001:db8::1]:8, bücher.test, 192.0.2.0/24";
    let environment = Environment::from_iter([("HTTP_PROXY", "p:1"), ("NO_PROXY", list)]);
    let (_, value) = proxy::node_variables(&environment)
        .into_iter()
        .find(|(name, _)| *name == "NO_PROXY")
        .unwrap();
    let expected = "a.test,.a.test,2001:db8::1:8,[2001:db8::1]:8,xn--bcher-kva.test,.xn--bcher-kva.test,192.0.2.0/24,";
    assert!(value.as_ref().unwrap().expose().starts_with(expected), "{value:?}");
}

#[test]
fn the_command_gives_its_reason_on_stderr() {
    let variables = [("HTTPS_PROXY", "p:1"), ("NO_PROXY", "x.test,192.0.2.0/24")];
    let run =
        |arguments| Sandbox::new().run_with(&variables, &format!("resolve proxy {arguments}"));
    assert_eq!(run("https://x.test").warns("the host is exempt").hides("Node").stdout, "direct\n");
    run("https://192.0.2.1").warns("a Node child ignores");
    run("https://y.test").warns("the scheme has its own proxy");
    run("https://y.test --json").cleanly();
}

#[test]
fn any_other_child_gets_socks_too_and_no_exemption_that_python_fails_on() {
    let other = |variables: &[(&str, &str)]| {
        let reply = Sandbox::new().run_with(variables, "resolve proxy https://a.test --json");
        reply.exits(0).hides("hunter2").json()["other"].clone()
    };
    assert_eq!(other(&[("NO_PROXY", "x.test")]), serde_json::json!({}));

    let variables = other(&[
        ("HTTPS_PROXY", "kim:hunter2@p:1"),
        ("ALL_PROXY", "socks://q:1"),
        ("NO_PROXY", "*.x.test:80 [::2],[::3]:80,fd00::/8,10.0.0.0/8,x:y,<local>"),
    ]);
    assert_eq!([&variables["http_proxy"], &variables["ALL_PROXY"]], ["socks5://q:1"; 2]);
    assert_eq!(variables["no_proxy"], "x.test:80,::2,10.0.0.0/8,<local>,localhost,127.0.0.1,::1");
    assert_eq!(variables.get("NODE_USE_ENV_PROXY"), None);

    let with_invalid = other(&[("HTTPS_PROXY", "p:1"), ("HTTP_PROXY", "ftp://p:1")]);
    assert_eq!(with_invalid.get("http_proxy"), None);
}
