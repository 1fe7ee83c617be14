//! Links the command at a fixed address on Linux. The TLS client and the rule engine bring some
//! 13,000 pointers, which the loader would otherwise rewrite at every start.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=flags/build.rs");
    let has = |name: &str, text: &str| env::var(name).is_ok_and(|value| value.contains(text));
    let is_chosen = has("CARGO_ENCODED_RUSTFLAGS", "relocation-model")
        || has("CARGO_CFG_TARGET_FEATURE", "crt-static");
    if has("TARGET", "-linux-gnu") && !is_chosen {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
