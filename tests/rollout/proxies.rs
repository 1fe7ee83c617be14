//! The way to the roll-out rules: proxies, redirects and passwords.
//!
//! Every server and proxy is on loopback. A name under `.test` is only ever given to a proxy, which
//! refuses it, so nothing looks it up.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use jarvis_registry::{Diagnostic, Refreshed};

use crate::support::server::{Server, header};
use crate::support::{Sandbox, host};

const REMOTE: &str = "https://rules.corp.test/a";
const RULES: &str = r#"{"version": 2, "features": []}"#;
/// `kim@corp:p@ss/w%rd` in Base64.
const BASIC: &str = "Basic a2ltQGNvcnA6cEBzcy93JXJk";
const USER_AND_PASSWORD: &str = "kim%40corp:p%40ss%2Fw%25rd";

fn answering(head: &str) -> Server {
    let server = Server::start();
    server.answer(head, "");
    server
}

fn http_proxy() -> Server {
    answering("403 Forbidden")
}

fn redirecting_to(url: &str) -> Server {
    answering(&format!("302 Found\r\nLocation: {url}"))
}

/// `head_for` gets the request's path, and gives the status and any headers after it.
fn routing(head_for: fn(&str) -> &str) -> Server {
    let server = Server::start();
    server.answer_by_path(head_for, RULES);
    server
}

/// A SOCKS5 proxy that refuses every request. It records `user:password name:port`, or only
/// `name:port` if the client has no password.
fn socks_proxy() -> Server {
    fn read_bytes<const N: usize>(stream: &mut TcpStream) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        stream.read_exact(&mut bytes)?;
        Ok(bytes)
    }
    fn read_prefixed_text(stream: &mut TcpStream) -> io::Result<String> {
        let [length] = read_bytes(stream)?;
        io::read_to_string(stream.take(length.into()))
    }
    const PASSWORD_METHOD: u8 = 2;
    const NAME_TYPE: u8 = 3;
    const REFUSAL: [u8; 10] = [5, 2, 0, 1, 0, 0, 0, 0, 0, 0];
    let proxy = Server::reading(|stream| {
        let [_version] = read_bytes(stream)?;
        let mut asked = String::new();
        if read_prefixed_text(stream)?.as_bytes().contains(&PASSWORD_METHOD) {
            stream.write_all(&[5, PASSWORD_METHOD])?;
            let [_version] = read_bytes(stream)?;
            asked = format!("{}:{} ", read_prefixed_text(stream)?, read_prefixed_text(stream)?);
            stream.write_all(&[1, 0])?;
        } else {
            stream.write_all(&[5, 0])?;
        }
        if let [_, _, _, NAME_TYPE] = read_bytes(stream)? {
            asked += &format!(
                "{}:{}",
                read_prefixed_text(stream)?,
                u16::from_be_bytes(read_bytes(stream)?)
            );
        }
        Ok(asked)
    });
    proxy.send(REFUSAL);
    proxy
}

/// Fetches the rules in this process. `variables` are given to the registry, and the process
/// environment stays as it is.
fn refresh(url: &str, variables: &[(&str, &str)]) -> Result<Refreshed, Diagnostic> {
    let sandbox = host::sandbox();
    let mut builder = sandbox.builder().variable("ACME_ROLLOUT_URL", url);
    for (name, value) in variables {
        builder = builder.variable(name, value);
    }
    builder.build().unwrap().refresh_rollout()
}

#[track_caller]
fn assert_fails(outcome: Result<Refreshed, Diagnostic>, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.message().contains(cause), "no {cause:?} in {error}");
}

#[test]
fn every_host_takes_the_schemes_proxy_before_all_proxy_from_its_own_environment() {
    let (own, other) = (http_proxy(), http_proxy());
    let variables = [
        ("HTTPS_PROXY", &*own.address),
        ("HTTP_PROXY", &other.address),
        ("ALL_PROXY", &other.address),
        ("NO_PROXY", "orp.test,rules.corp.test:8"),
    ];
    assert_fails(refresh(REMOTE, &variables), "403");
    assert_eq!(own.first_lines(), ["CONNECT rules.corp.test:443 HTTP/1.1"]);
    assert_eq!(other.take_requests().len(), 0);
}

#[test]
fn an_invalid_proxy_is_an_error_that_names_its_variable_and_no_other_way_is_tried() {
    let other = http_proxy();
    let variables = [
        ("ACME_ROLLOUT_URL", REMOTE),
        ("https_proxy", "ftp://kim:hunter2@127.0.0.1"),
        ("ALL_PROXY", &other.address),
    ];
    let sandbox = host::sandbox();
    sandbox
        .run_with(&variables, "rollout refresh")
        .exits(2)
        .warns("https_proxy: its value is not the URL of a proxy")
        .warns("write it as http://host:port")
        .hides("hunter2");
    assert_eq!(other.take_requests().len(), 0);
}

#[test]
fn a_socks5_proxy_is_given_the_name_to_look_up() {
    let proxy = socks_proxy();
    for scheme in ["socks5", "socks", "SOCKS5", "socks5h"] {
        let url = format!("{scheme}://{}", proxy.address);
        let variables = [("JARVIS_ROLLOUT_URL", REMOTE), ("ALL_PROXY", &url)];
        Sandbox::new().run_with(&variables, "rollout refresh").exits(2);
        refresh(REMOTE, &variables).unwrap_err();
        assert_eq!(proxy.take_requests(), ["rules.corp.test:443"; 2], "{scheme}");
    }
}

#[test]
fn a_proxys_password_is_sent_decoded() {
    let (http, socks) = (http_proxy(), socks_proxy());
    for (scheme, proxy) in [("http", &http), ("socks5", &socks)] {
        let url = format!("{scheme}://{USER_AND_PASSWORD}@{}", proxy.address);
        refresh(REMOTE, &[("HTTPS_PROXY", &url)]).unwrap_err();
    }
    assert_eq!(header(&http.take_requests()[0], "proxy-authorization"), Some(BASIC));
    assert_eq!(socks.take_requests(), ["kim@corp:p@ss/w%rd rules.corp.test:443"]);
}

#[test]
fn the_proxy_is_chosen_again_after_a_redirect() {
    let (server, proxy) = (redirecting_to(REMOTE), http_proxy());
    let variables = [("JARVIS_ROLLOUT_URL", &*server.url_of("/a")), ("ALL_PROXY", &proxy.address)];
    Sandbox::new().run_with(&variables, "rollout refresh").exits(2);
    assert_eq!(server.first_lines(), ["GET /a HTTP/1.1"]);
    assert_eq!(proxy.first_lines(), ["CONNECT rules.corp.test:443 HTTP/1.1"]);
}

#[test]
fn a_redirect_to_anything_but_https_or_loopback_is_refused_before_it_is_requested() {
    let proxy = http_proxy();
    for (location, cause) in [
        ("http://rules.corp.test/a", "redirects to plain http"),
        ("//rules.corp.test/a", "redirects to plain http"),
        ("http://127.0.0.1@rules.corp.test/a", "redirects to plain http"),
        ("ftp://rules.corp.test/a", "not an https URL"),
        ("file:///rules.json", "not an https URL"),
        ("https://", "not an https URL"),
    ] {
        let server = redirecting_to(location);
        assert_fails(refresh(&server.url_of("/a"), &[("ALL_PROXY", &proxy.address)]), cause);
        assert_eq!(proxy.take_requests().len(), 0, "{location}");
    }
}

#[test]
fn each_kind_of_redirect_is_followed_with_the_etag() {
    let server = routing(|path| match path {
        "/a/one" => "301 Moved Permanently\r\nLocation: two",
        "/a/two" => "302 Found\r\nLocation: ../three",
        "/three" => "303 See Other\r\nLocation: ?four#part",
        "/three?four" => "307 Temporary Redirect\r\nLocation: /fünf und",
        "/f%C3%BCnf%20und" => "308 Permanent Redirect\r\nLocation: /rules",
        "/rules" => "200 OK\r\nETag: \"one\"",
        _ => "404 Not Found",
    });
    let sandbox = host::with_config(format!("rollout.url = '{}'", server.url_of("/a/one")));
    let registry = sandbox.registry();
    assert_eq!(registry.refresh_rollout().unwrap(), Refreshed::Fetched);
    assert_eq!(server.take_requests().len(), 6);
    registry.refresh_rollout().unwrap();
    assert_eq!(header(&server.take_requests()[5], "if-none-match"), Some("\"one\""));
}

#[test]
fn a_circle_of_redirects_and_a_redirect_to_nowhere_are_errors() {
    let circle = redirecting_to("/a");
    assert_fails(refresh(&circle.url_of("/a"), &[]), "more than 10 times");
    assert_eq!(circle.take_requests().len(), 11);
    let nowhere = answering("302 Found");
    assert_fails(refresh(&nowhere.url_of("/a"), &[]), "302");
}

#[test]
fn a_urls_password_is_sent_decoded_and_neither_it_nor_a_token_follows_a_redirect() {
    let server =
        routing(|path| if path == "/a" { "302 Found\r\nLocation: /rules" } else { "200 OK" });
    for (user, token, expected) in [
        (USER_AND_PASSWORD, "", BASIC),
        ("kim", "", "Basic a2ltOg=="),
        (":%FF", "", "Basic Ov8="),
        (USER_AND_PASSWORD, "Bearer hunter2", "Bearer hunter2"),
    ] {
        let url = format!("http://{user}@{}/a", server.address);
        refresh(&url, &[("ACME_ROLLOUT_TOKEN", token)]).unwrap();
        let requests = server.take_requests();
        let sent = Vec::from_iter(requests.iter().map(|head| header(head, "authorization")));
        assert_eq!(sent, [Some(expected), None]);
    }

    let first = redirecting_to(&format!("http://kim:hunter2@{}/rules", server.address));
    refresh(&first.url_of("/a"), &[]).unwrap();
    assert_eq!(header(&server.take_requests()[0], "authorization"), None);
}
