//! Every source at once, against a model that takes its order from the list of sources.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;

use jarvis_registry::{
    Builder, Engine, Host, Overrides, Prerequisite, Registry, Source, flag, setting,
};
use serde_json::json;

use crate::rollout::decisions::{on, rules};
use crate::support::{Sandbox, host, write};

static NEW: Engine = Engine::new("new");
static OLD: Engine = Engine::new("old").selected_by("ACME_OLD");
static LOGIN: Prerequisite = Prerequisite::new("a login");
static HOST: Host = Host::new("acme", &[&NEW, &OLD])
    .home("ACME_HOME", ".acme")
    .master_switch("ACME_ALL")
    .policy("acme-under-test")
    .system_defaults()
    .drop_ins("config.d")
    .project(".acme")
    .profiles("profiles")
    .rollout("ACME_ROLLOUT");

flag! {
    /// Another flag needs it.
    static INDEX = { id: "index", title: "Index", env: "ACME_INDEX", default: true, engines: [NEW, OLD] };
    /// Every source of flags can decide it.
    static SEARCH = {
        id: "search",
        title: "Search",
        env: "ACME_SEARCH",
        default: false,
        engines: [NEW],
        prerequisite: LOGIN,
        requires: [INDEX],
        remote: true,
    };
}

setting! {
    /// Another setting falls back to it.
    static CORES: Option<u64> = { env: "ACME_CORES", engines: [NEW, OLD] };
    /// Every source of settings can decide it.
    static JOBS: u64 = {
        env: "ACME_JOBS",
        config: "jobs",
        project: true,
        default: 1,
        engines: [NEW],
        needs_flag: INDEX,
        fallback: CORES,
    };
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Subject {
    Flag,
    Setting,
}

/// A source, and the number of one of its layers. The strongest layer is number 0.
type Place = (Source, usize);

/// The places that can decide `subject`, the strongest first.
fn places(subject: Subject) -> Vec<Place> {
    let mut places = Vec::new();
    for source in Source::all() {
        let count = match (source, subject) {
            (Source::Derived, Subject::Flag) | (Source::Implied, _) => 0,
            (
                Source::Dependency | Source::KillSwitch | Source::MasterEnv | Source::Rollout,
                Subject::Setting,
            ) => 0,
            (Source::Policy | Source::Default, _) => 3,
            (Source::Profile | Source::DropIn, _) => 2,
            _ => 1,
        };
        places.extend((0..count).map(|layer| (source, layer)));
    }
    if subject == Subject::Setting {
        places.sort_by_key(|&(source, _)| source != Source::Policy);
    }
    places
}

const DECLARATION: Place = (Source::Default, 2);

/// Returns a value for `place`, as text. The value is random, unless that source can give only one
/// value.
fn value(place: Place, subject: Subject, random: &mut fastrand::Rng) -> String {
    use Source::*;
    let gives_default =
        place == DECLARATION || matches!(place.0, Engine | Prerequisite | Dependency);
    match (subject, place.0) {
        (Subject::Setting, _) if gives_default => "1".to_owned(),
        (Subject::Setting, _) => random.u32(2..).to_string(),
        (Subject::Flag, source) if gives_default || source == KillSwitch => "false".to_owned(),
        (Subject::Flag, MasterEnv) => "true".to_owned(),
        (Subject::Flag, _) => random.bool().to_string(),
    }
}

fn builder(sandbox: &Sandbox) -> Builder {
    Registry::builder(&HOST)
        .variable("ACME_HOME", &sandbox.home)
        .policy_folder(sandbox.root.join("policy"))
        .directory(sandbox.root.join("work"))
}

/// Each set of rules has a file of its own, which is fetched when it is first needed.
fn fetched_rules(sandbox: &Sandbox, rollout: Option<bool>, is_killed: bool) -> PathBuf {
    let path = sandbox.root.join(format!("rules-{rollout:?}-{is_killed}.json"));
    if !path.exists() {
        let mut features = Vec::new();
        if let Some(enabled) = rollout {
            features.push(json!({ "name": "search", "enabled": enabled }));
        }
        if is_killed {
            features.push(on("search.kill"));
        }
        write(&path, rules(&features));
        let registry = builder(sandbox).variable("ACME_ROLLOUT_URL", &path).build().unwrap();
        registry.refresh_rollout().unwrap();
    }
    path
}

/// A registry in which only the places in `values` have a value.
fn registry(sandbox: &Sandbox, subject: Subject, values: &[(Place, String)]) -> Registry {
    let (key, variable) = match subject {
        Subject::Flag => ("experimental.search", "ACME_SEARCH"),
        Subject::Setting => ("jobs", "ACME_JOBS"),
    };
    let text = |place: Place, prefix: &str| {
        let mut text = "# A file.\n".to_owned();
        if let Some((_, value)) = values.iter().find(|(own, _)| *own == place) {
            writeln!(text, "{prefix}{key} = {value}").unwrap();
        }
        text
    };
    let file = |name: &str, place: Place| {
        let path = sandbox.root.join(name);
        write(&path, text(place, ""));
        path
    };
    file("policy/policy.toml", (Source::Policy, 0));
    file("work/.acme/config.local.toml", (Source::Local, 0));
    file("work/.acme/config.toml", (Source::Project, 0));
    file(".acme/config.d/b.toml", (Source::DropIn, 0));
    file(".acme/config.d/a.toml", (Source::DropIn, 1));
    file("policy/config.toml", (Source::System, 0));
    let profile = text((Source::Profile, 1), "profiles.first.");
    write(&sandbox.config, profile + &text((Source::Config, 0), ""));

    let mut builder = builder(sandbox)
        .policy_text("first", text((Source::Policy, 2), ""))
        .policy_file("last", file("locks.toml", (Source::Policy, 1)))
        .profile("first")
        .profile_file("last", file("profile.toml", (Source::Profile, 0)))
        .defaults_file("first", file("defaults.toml", (Source::Default, 1)))
        .defaults_text("last", text((Source::Default, 0), ""));
    let (mut session, mut rollout, mut is_killed) = (Overrides::new(), None, false);
    for ((source, _), value) in values {
        use Source::*;
        match source {
            Engine => builder = builder.variable("ACME_OLD", "1"),
            Prerequisite if subject == Subject::Flag => {
                builder = builder.prerequisite(&LOGIN, false)
            }
            Prerequisite | Dependency => builder = builder.variable("ACME_INDEX", "0"),
            Session => session = session.set(key, value),
            CommandLine => builder = builder.command_line(Overrides::new().set(key, value)),
            Env => builder = builder.variable(variable, value),
            KillSwitch => is_killed = true,
            MasterEnv => builder = builder.variable("ACME_ALL", "1"),
            Rollout => rollout = Some(value == "true"),
            Derived => builder = builder.variable("ACME_CORES", value),
            Policy | Local | Project | Profile | Config | DropIn | System | Default => {}
            other => panic!("this test cannot give `{other}` a value yet"),
        }
    }
    let rules = fetched_rules(sandbox, rollout, is_killed);
    builder.variable("ACME_ROLLOUT_URL", rules).build().unwrap().for_session(&session).unwrap()
}

#[test]
fn the_first_source_that_sets_a_value_wins() {
    let sandbox = host::sandbox();
    write(&sandbox.root.join("work/.acme/config.toml"), "");
    builder(&sandbox).build().unwrap().set_project_trust(true).unwrap();
    let (mut random, mut winners) = (fastrand::Rng::with_seed(11), HashSet::new());
    for subject in [Subject::Flag, Subject::Setting] {
        let places = places(subject);
        for first in 0..places.len() {
            // In the first round every weaker place has a value too.
            for round in 0..8 {
                let mut values = Vec::new();
                for &place in &places[first..] {
                    if values.is_empty() || round == 0 || place == DECLARATION || random.bool() {
                        values.push((place, value(place, subject, &mut random)));
                    }
                }
                let snapshot = registry(&sandbox, subject, &values).snapshot();
                let flag = snapshot.explain(&SEARCH).unwrap();
                let setting = snapshot.explain_setting(JOBS.info()).unwrap();
                let found = match subject {
                    Subject::Flag => (flag.source(), flag.enabled().to_string()),
                    Subject::Setting => (setting.source(), snapshot.get(&JOBS).to_string()),
                };
                let ((source, _), value) = values[0].clone();
                assert_eq!(found, (source, value), "{subject:?}: {values:?}");
                winners.insert(found.0);
            }
        }
    }
    // The tests of `implies` cover the place of this source.
    winners.insert(Source::Implied);
    assert_eq!(winners, HashSet::from_iter(Source::all()));
}

/// The names in the first column of the table that stands under `heading` in a page of the manual.
fn sources_listed<'a>(page: &'a str, heading: &str) -> Vec<&'a str> {
    let (_, section) = page.split_once(heading).unwrap();
    let rows = section.lines().take_while(|line| !line.starts_with("## "));
    let cells = rows.filter_map(|row| row.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

#[test]
fn the_manual_lists_every_source_in_the_order_of_the_code() {
    let listed = sources_listed(include_str!("../../docs/users.md"), "## The order");
    assert_eq!(listed, Vec::from_iter(Source::all().map(Source::name)));
}
