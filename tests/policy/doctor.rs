//! What `doctor` tells an administrator about a policy that does not do what it seems to.

use jarvis_registry::{Engine, Host, Registry, flag};

use crate::policy::locks::with_policy;
use crate::support::write;

#[cfg(unix)]
#[test]
fn a_policy_that_only_its_owner_can_read_is_a_problem() {
    use crate::support::set_mode;
    let sandbox = with_policy("tools.timeout = 5");
    let (folder, finding) = (sandbox.root.join("policy"), "ordinary users cannot read this");
    write(&folder.join("policy.d/10-more.toml"), "reports = false");
    let places = [
        ("", 0o755),
        ("policy.toml", 0o644),
        ("policy.d", 0o755),
        ("policy.d/10-more.toml", 0o644),
    ];
    for (name, mode) in places {
        set_mode(&folder.join(name), mode);
    }
    sandbox.run("doctor").hides(finding);
    for (name, mode) in places {
        set_mode(&folder.join(name), mode & 0o750);
        sandbox.run("doctor").exits(1).prints(finding).prints("chmod a+rX");
        set_mode(&folder.join(name), mode);
    }
}

#[test]
fn a_file_that_is_not_read_is_a_problem_unless_it_is_a_leftover() {
    let sandbox = with_policy("");
    let strays = [
        ".acme/config.d/shared.yaml",
        "policy/locks.toml",
        "policy/policy.d/10-lock.conf",
        "policy/policy.d/20-lock",
        "policy/policy.d/30-lock.toml.txt",
        "policy/policy.tml",
    ];
    let leftovers = [
        "a.toml.dpkg-old",
        "a.toml.rpmsave",
        "a.toml.pacnew",
        "a.toml~",
        ".a.toml.swp",
        "README.md",
    ];
    for name in strays {
        write(&sandbox.root.join(name), "reports = false");
    }
    for name in leftovers {
        write(&sandbox.root.join("policy/policy.d").join(name), "reports = false");
    }
    // The system's defaults are read, and the other file is the program's own.
    write(&sandbox.root.join("policy/config.toml"), "reports = false");
    write(&sandbox.root.join("policy/themes.toml"), "dark = true");
    let mut found = sandbox.registry().snapshot().check();
    found.retain(|finding| finding.message() == "this file is not read");
    let mut paths = Vec::from_iter(found.iter().map(|own| own.location().unwrap().path().unwrap()));
    paths.sort();
    assert_eq!(paths, strays.map(|name| sandbox.root.join(name)));
    sandbox.run("doctor").exits(1).prints("ends in .toml");
}

static NEW: Engine = Engine::new("new");
static OLD: Engine = Engine::new("old").selected_by("LOCKS_OLD");
static HOST: Host = Host::new("locks", &[&NEW, &OLD]);

flag! {
    /// What the other needs.
    static BASE = { id: "base", title: "Base", default: true, engines: [NEW, OLD] };
    /// It needs another.
    static AUDIT = { id: "audit", title: "Audit", default: false, engines: [NEW, OLD], requires: [BASE] };
    /// Only one engine has it.
    static GUARD = { id: "guard", title: "Guard", default: false, engines: [NEW] };
}

#[test]
fn a_flag_that_is_locked_on_and_that_a_user_can_still_turn_off_is_found() {
    let fixes = |policy: &str| {
        let registry = Registry::builder(&HOST).policy_text("fleet", policy).build().unwrap();
        Vec::from_iter(registry.snapshot().check().iter().map(|own| own.fix().unwrap().to_owned()))
    };
    assert_eq!(fixes("experimental.audit = true"), ["lock `base` on too"]);
    assert_eq!(fixes("experimental.guard = true"), ["add `LOCKS_OLD = false` under [env]"]);
    for sound in [
        "experimental = { audit = true, base = true }",
        "experimental.audit = true\npolicy.allow.base = []",
        "experimental.audit = false",
        "experimental.guard = true\nenv.LOCKS_OLD = false",
    ] {
        assert_eq!(fixes(sound), [""; 0], "{sound}");
    }
}
