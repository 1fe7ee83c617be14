//! Writing `NO_PROXY` for a child.

use std::collections::HashSet;

use jarvis_registry::__private::proxy::entries;
use jarvis_registry::Environment;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

/// The user's entries and loopback, each in the forms that `spellings` gives for it.
pub(super) fn no_proxy(environment: &Environment, spellings: fn(&str) -> Vec<String>) -> String {
    let spelt = entries(environment).chain(LOOPBACK).flat_map(spellings);
    let mut seen = HashSet::new();
    let list: Vec<_> = spelt.filter(|entry| seen.insert(entry.clone())).collect();
    // Node's `fetch`, curl and urllib take `*` only as the whole value.
    if seen.contains("*") { "*".to_owned() } else { list.join(",") }
}
