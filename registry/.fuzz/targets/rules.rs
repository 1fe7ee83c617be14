//! No file of roll-out rules makes the reader or Unleash's engine panic, hang or exhaust the memory.
//!
//! An input is a file of rules for the flags `tower` and `search_worker`.

#![no_main]

use std::fs;

use jarvis_registry::{Engine, Host, Registry, flag};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use serde_json::Value;

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("acme", &[&MAIN]).home("ACME_HOME", ".acme").rollout("ACME_ROLLOUT");

flag! {
    /// A flag to roll out.
    static TOWER = { id: "tower", default: false, remote: true, engines: [MAIN] };
    /// A flag to kill.
    static SEARCH_WORKER = { id: "search_worker", default: true, remote: true, engines: [MAIN] };
}

/// A check simulates 10,000 installations, so only one length of input in this many gets one.
const CHECK_EVERY: usize = 200;

fuzz_target!(|rules: &[u8]| {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("rules.json");
    fs::write(&path, rules).unwrap();
    let builder = Registry::builder(&HOST)
        .variable("ACME_HOME", home.path())
        .variable("ACME_ROLLOUT_URL", &path)
        .variable("ACME_ROLLOUT_ID", "installation")
        .version("1.4.0")
        .rollout_context("seats", "5")
        .rollout_context("remoteAddress", "10.0.0.1");
    let registry = builder.clone().build().unwrap();
    if registry.refresh_rollout().is_ok() && rules.len().is_multiple_of(CHECK_EVERY) {
        builder.check_rules(&path, [("seats", "5")]).unwrap();
    }
});

// Most changes to the bytes only break the JSON, so most changes are made to one of its values.
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.u8(..4) > 0
        && let Ok(mut json) = serde_json::from_slice::<Value>(&data[..size])
    {
        let other = any_part(&mut json, &mut random).clone();
        change(any_part(&mut json, &mut random), other, &mut random);
        let text = json.to_string();
        if text.len() <= max_size {
            data[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    fuzzer_mutate(data, size, max_size)
});

fn any_part<'a>(json: &'a mut Value, random: &mut fastrand::Rng) -> &'a mut Value {
    let count = match json {
        Value::Array(items) => items.len(),
        Value::Object(entries) => entries.len(),
        _ => 0,
    };
    if count == 0 || random.u8(..10) == 0 {
        return json;
    }
    let index = random.usize(..count);
    match json {
        Value::Object(entries) => any_part(entries.values_mut().nth(index).unwrap(), random),
        list => any_part(&mut list[index], random),
    }
}

/// Changes `part`, perhaps with `other`, which is another part of the same file.
fn change(part: &mut Value, other: Value, random: &mut fastrand::Rng) {
    match (part, other) {
        (Value::String(text), _) if random.u8(..4) > 0 => {
            let (mut bytes, size) = (text.clone().into_bytes(), text.len());
            bytes.resize(size + 64, 0);
            let size = fuzzer_mutate(&mut bytes, size, size + 64);
            *text = String::from_utf8_lossy(&bytes[..size]).into_owned();
        }
        (Value::Array(items), _) if !items.is_empty() && random.bool() => {
            items.extend_from_within(random.usize(..items.len())..);
        }
        (Value::Array(items), other) => items.push(other),
        (Value::Object(entries), Value::Object(more)) => entries.extend(more),
        (Value::Bool(value), _) => *value = !*value,
        (Value::Number(number), _) => *number = (random.i64(..) >> random.u8(..64)).into(),
        (part, other) => *part = other,
    }
}
