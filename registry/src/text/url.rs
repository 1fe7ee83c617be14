//! Web addresses, as far as a config value needs them. Nothing here rewrites an address, so what a
//! rule has judged is what the program connects to.

/// Splits an http or https URL after its host and port.
fn split(text: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = text.split_once("://")?;
    if !scheme.eq_ignore_ascii_case("http") && !scheme.eq_ignore_ascii_case("https") {
        return None;
    }
    let tail = rest.find(['/', '?', '#']).map_or(0, |start| rest.len() - start);
    Some(text.split_at(text.len() - tail))
}

/// Whether `text` is an http or https URL with a host.
pub(crate) fn is_web_url(text: &str) -> bool {
    let Some((_, authority)) = split(text).and_then(|(start, _)| start.split_once("://")) else {
        return false;
    };
    let address = authority.rsplit('@').next().unwrap_or_default();
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if !address.ends_with(']') => (host, port),
        _ => (address, ""),
    };
    let is_host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(ipv6) => ipv6.parse::<std::net::Ipv6Addr>().is_ok(),
        None => !host.is_empty() && host.chars().all(|c| c.is_alphanumeric() || "-._".contains(c)),
    };
    is_host
        && (port.is_empty() || port.parse::<u16>().is_ok())
        && !text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '\\')
}

/// Whether two URLs differ at most in a final `/`, and in the case of their scheme and host.
pub(crate) fn is_same_url(first: &str, second: &str) -> bool {
    match (split(first), split(second)) {
        (Some((first_host, first_path)), Some((second_host, second_path))) => {
            first_host.eq_ignore_ascii_case(second_host)
                && first_path.trim_end_matches('/') == second_path.trim_end_matches('/')
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_needs_a_web_scheme_and_a_plain_host() {
        for url in ["https://a.test", "HTTP://u:p@a:80/v1?x#y", "http://[::1]", "http://[::1]:8/"] {
            assert!(is_web_url(url), "{url}");
        }
        for text in [
            "a.test/v1",
            "localhost:80",
            "ftp://a.test",
            "https://",
            "https:///v1",
            "https://${HOST}/v1",
            "https://a.test:port",
            "https://a.test/v 1",
            "https://a.test\\@b.test",
            "'https://a.test'",
        ] {
            assert!(!is_web_url(text), "{text}");
        }
    }

    #[test]
    fn only_a_final_slash_and_the_hosts_case_make_no_difference() {
        assert!(is_same_url("https://a.test/v1", "HTTPS://A.test/v1/"));
        assert!(is_same_url("https://a.test", "https://a.test/"));
        for other in ["https://a.test/V1", "http://a.test/v1", "https://a.test.b.test/v1"] {
            assert!(!is_same_url("https://a.test/v1", other), "{other}");
        }
    }
}
