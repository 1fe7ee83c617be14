//! Finds mistakes in the environment variables that configure proxies. Each variable has two
//! spellings: lower case and upper case.

use super::bypass::{Entry, Hosts};
use super::children::node_variables;
use super::variables::{
    ALL_PROXY, HTTP_PROXY, HTTPS_PROXY, NO_PROXY, Spellings, no_proxy_entries,
    normalised_proxy_url, read_proxy_url, spelling_in_use,
};
use crate::environment::Environment;
use crate::model::{Diagnostic, Location, Problem, Severity, leftover_quotes, unexpanded_variable};

/// Returns warnings and notes about the proxy variables, such as an invalid URL or an entry of
/// `NO_PROXY` that can never match. Call this function from your
/// [`doctor_check`](crate::Host::doctor_check).
pub fn check(environment: &Environment) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for variable in [HTTP_PROXY, HTTPS_PROXY, ALL_PROXY] {
        let Some(name) = spelling_in_use(environment, variable) else { continue };
        if let Err(error) = read_proxy_url(environment, name) {
            // This is only a warning, because requests that do not need this proxy still work.
            findings.push(error.with_severity(Severity::Warning));
        } else if let Some(warning) = environment.text(name).and_then(unexpanded_variable) {
            findings.push(warning.at(Location::variable(name)));
        }
    }
    for variable in [HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, NO_PROXY] {
        findings.extend(conflicting_spellings(environment, variable));
    }
    if let Some(name) = spelling_in_use(environment, NO_PROXY) {
        let mut mistakes = Vec::new();
        if let Some(warning) = environment.text(name).and_then(leftover_quotes) {
            mistakes.push(warning);
        } else {
            mistakes.extend(invalid_entries(environment));
            mistakes.extend(cidr_ignored_by_nodejs(environment));
        }
        findings.extend(mistakes.into_iter().map(|mistake| mistake.at(Location::variable(name))));
    }
    findings
}

/// Warns if both spellings of `variable` are set, to values that mean different things.
fn conflicting_spellings(environment: &Environment, variable: Spellings) -> Option<Diagnostic> {
    let normalised_value = |name| {
        let text = environment.text(name)?;
        if variable != NO_PROXY {
            return Some(normalised_proxy_url(text).unwrap_or_else(|| text.to_owned()));
        }
        let mut list: Vec<_> = text.split([',', ' ']).filter(|entry| !entry.is_empty()).collect();
        list.sort_unstable();
        Some(list.join(","))
    };
    let [lower_name, upper_name] = variable;
    if normalised_value(lower_name)? == normalised_value(upper_name)? {
        return None;
    }
    let message = format!("this variable is hidden by {lower_name}, which has a different value");
    Some(
        Diagnostic::warning(Problem::Conflict, message)
            .at(Location::variable(upper_name))
            .with_fix(format!("give both the same value, or unset {lower_name}")),
    )
}

/// The invalid entries of `NO_PROXY` that need the same fix.
struct InvalidEntries {
    fix: &'static str,
    /// The position of the first of these entries in `NO_PROXY`, counted from 1.
    first_position: usize,
    other_count: usize,
}

/// Returns one warning for each kind of mistake in `NO_PROXY`. A warning gives the position of the
/// entry and not its text, because a diagnostic never quotes a rejected value.
fn invalid_entries(environment: &Environment) -> Vec<Diagnostic> {
    let mut groups: Vec<InvalidEntries> = Vec::new();
    for (index, text) in no_proxy_entries(environment).enumerate() {
        if Entry::parse(text).is_some() {
            continue;
        }
        let fix = fix_for(text);
        match groups.iter_mut().find(|group| group.fix == fix) {
            Some(group) => group.other_count += 1,
            None => groups.push(InvalidEntries { fix, first_position: index + 1, other_count: 0 }),
        }
    }
    let warnings = groups.into_iter().map(|group| {
        let others_phrase = match group.other_count {
            0 => String::new(),
            count => format!(" and {count} more like it"),
        };
        let message =
            format!("entry {}{others_phrase} can never match a host", group.first_position);
        Diagnostic::warning(Problem::InvalidValue, message).with_fix(group.fix)
    });
    warnings.collect()
}

fn fix_for(entry: &str) -> &'static str {
    if entry.contains(';') {
        "separate the entries with commas, not semicolons"
    } else if entry.contains("://") {
        "write only the host, without a scheme or a path"
    } else if entry.chars().all(|c| c.is_ascii_digit() || ".*/-".contains(c)) {
        "write a range of addresses in CIDR form, as in 192.0.2.0/24"
    } else if entry.contains('*') {
        "write a domain without `*`, as in example.com, which covers its subdomains too"
    } else {
        "write a domain or an address, with a port if needed, or a CIDR range"
    }
}

fn cidr_ignored_by_nodejs(environment: &Environment) -> Option<Diagnostic> {
    let index = no_proxy_entries(environment).position(is_remote_range)?;
    let nodejs_uses_proxy = !node_variables(environment).is_empty();
    if !nodejs_uses_proxy {
        return None;
    }
    let message = format!(
        "entry {} is a CIDR range, which a Node child such as an MCP server ignores",
        index + 1
    );
    let fix = "also list each address that a child must reach directly";
    Some(Diagnostic::note(Problem::InvalidValue, message).with_fix(fix))
}

fn is_remote_range(entry: &str) -> bool {
    match Entry::parse(entry) {
        Some(Entry { hosts: Hosts::Range(range), .. }) => !range.addr().is_loopback(),
        _ => false,
    }
}
