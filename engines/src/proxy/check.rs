//! Mistakes in the proxy variables.

use jarvis_registry::__private::proxy::{
    ALL, Entry, HTTP, HTTPS, Hosts, NO, Names, entries, in_use, normalised, read,
};
use jarvis_registry::__private::{leftover_quotes, unexpanded_variable};
use jarvis_registry::{Diagnostic, Environment, Location, Problem, Severity};

use super::node_variables;

pub(crate) fn check(environment: &Environment) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for variable in [HTTP, HTTPS, ALL].into_iter().filter_map(|names| in_use(environment, names)) {
        found.extend(match read(environment, variable) {
            // It stops only the requests that need it.
            Err(error) => Some(error.with_severity(Severity::Warning)),
            Ok(_) => environment
                .text(variable)
                .and_then(unexpanded_variable)
                .map(|warning| warning.at(Location::variable(variable))),
        });
    }
    found.extend(
        [HTTP, HTTPS, ALL, NO]
            .into_iter()
            .filter_map(|names| hidden_upper_case(environment, names)),
    );
    if let Some(variable) = in_use(environment, NO) {
        let findings = match environment.text(variable).and_then(leftover_quotes) {
            Some(quotes) => vec![quotes],
            None => useless_entries(environment)
                .into_iter()
                .chain(range_for_node(environment))
                .collect(),
        };
        found.extend(findings.into_iter().map(|finding| finding.at(Location::variable(variable))));
    }
    found
}

fn hidden_upper_case(
    environment: &Environment,
    names @ [lower, upper]: Names,
) -> Option<Diagnostic> {
    let meaning = |variable| {
        let text = environment.text(variable)?;
        if names != NO {
            return normalised(text).or_else(|| Some(text.to_owned()));
        }
        let mut list: Vec<_> = text.split([',', ' ']).filter(|entry| !entry.is_empty()).collect();
        list.sort_unstable();
        Some(list.join(","))
    };
    (meaning(lower)? != meaning(upper)?).then(|| {
        Diagnostic::warning(
            Problem::Conflict,
            format!("this variable is hidden by {lower}, which has a different value"),
        )
        .at(Location::variable(upper))
        .with_fix(format!("give both the same value, or unset {lower}"))
    })
}

/// One warning for each kind of mistake. Entries are named by number, since they are values.
fn useless_entries(environment: &Environment) -> Vec<Diagnostic> {
    let mut by_fix: Vec<(&str, usize, usize)> = Vec::new();
    for (text, number) in
        entries(environment).zip(1..).filter(|(text, _)| Entry::parse(text).is_none())
    {
        let fix = fix_for(text);
        match by_fix.iter_mut().find(|(other, ..)| *other == fix) {
            Some((.., more)) => *more += 1,
            None => by_fix.push((fix, number, 0)),
        }
    }
    let warnings = by_fix.into_iter().map(|(fix, first, more)| {
        let others = if more == 0 { String::new() } else { format!(" and {more} more like it") };
        Diagnostic::warning(
            Problem::InvalidValue,
            format!("entry {first}{others} can never match a host"),
        )
        .with_fix(fix)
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

fn range_for_node(environment: &Environment) -> Option<Diagnostic> {
    let is_remote_range = |text| matches!(Entry::parse(text), Some(Entry { hosts: Hosts::Range(range), .. }) if !range.addr().is_loopback());
    let index = entries(environment).position(is_remote_range)?;
    (!node_variables(environment).is_empty()).then(|| {
        let message = format!(
            "entry {} is a CIDR range, which a Node child such as an MCP server ignores",
            index + 1
        );
        Diagnostic::note(Problem::InvalidValue, message)
            .with_fix("also list each address that a child must reach directly")
    })
}
