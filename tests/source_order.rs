//! Every source at once, against a model of the table of precedence.

use std::fmt::Write;

use jarvis_registry::{Overrides, Registry, Source};

use crate::support::host::{
    self, AUTO_SESSION_TITLE, MANAGED_LOGIN, MOST_FORKS, SUBAGENT_FORK, TOWER,
};
use crate::support::{Sandbox, write};

/// The sources that can be given a value, the strongest first. The last profile added comes first.
const ORDER: [Source; 9] = {
    use Source::*;
    [Policy, Session, CommandLine, Env, MasterEnv, Project, Profile, Profile, Config]
};

/// What each of [`ORDER`] says.
type Says<T> = [Option<T>; 9];

/// `unmet` is the first condition that fails, with the value that it gives.
fn model<T: Copy>(
    is_setting: bool,
    unmet: Option<(Source, T)>,
    says: Says<T>,
    default: T,
) -> (Source, T) {
    let mut rows: Vec<_> =
        ORDER.into_iter().zip(says).filter_map(|(source, value)| Some((source, value?))).collect();
    let after_policy = usize::from(is_setting && says[0].is_some());
    rows.splice(after_policy..after_policy, unmet);
    rows.first().copied().unwrap_or((Source::Default, default))
}

/// `values` has each key, its variable, and what each source says as text.
fn registry(
    sandbox: &Sandbox,
    values: &[(&str, &str, Says<String>)],
    switches: [bool; 3],
) -> Registry {
    let file = |index: usize, prefix: &str| {
        values.iter().fold("# a file\n".to_owned(), |mut text, (key, _, says)| {
            says[index].iter().for_each(|value| writeln!(text, "{prefix}{key} = {value}").unwrap());
            text
        })
    };
    let overrides = |index: usize| {
        let given = values.iter().filter_map(|(key, _, says)| Some((key, says[index].as_ref()?)));
        given.fold(Overrides::new(), |all, (key, value)| all.set(*key, value))
    };
    write(&sandbox.root.join("policy/policy.toml"), file(0, ""));
    write(&sandbox.root.join("work/.acme/config.toml"), file(5, ""));
    write(&sandbox.root.join("last.toml"), file(6, ""));
    write(&sandbox.config, file(7, "profiles.first.") + &file(8, ""));

    let [is_legacy, is_master, is_logged_in] = switches;
    let builder = sandbox.builder().directory(sandbox.root.join("work")).command_line(overrides(2));
    let builder = builder.profile("first").profile_file("last", sandbox.root.join("last.toml"));
    let builder = builder
        .variable(host::LEGACY, is_legacy.to_string())
        .variable(host::MASTER, is_master.to_string());
    let variables =
        values.iter().filter_map(|(_, variable, says)| Some((variable, says[3].as_ref()?)));
    let builder =
        variables.fold(builder, |builder, (variable, value)| builder.variable(variable, value));
    builder
        .prerequisite(&MANAGED_LOGIN, is_logged_in)
        .build()
        .unwrap()
        .for_session(&overrides(1))
        .unwrap()
}

#[test]
fn the_first_source_that_sets_a_value_wins() {
    let sandbox = host::sandbox();
    write(&sandbox.root.join("work/.acme/config.toml"), "");
    sandbox
        .builder()
        .directory(sandbox.root.join("work"))
        .build()
        .unwrap()
        .set_project_trust(true)
        .unwrap();
    let mut random = fastrand::Rng::with_seed(11);
    let mut winners = std::collections::HashSet::new();
    for case in 0..500 {
        let switches @ [is_legacy, is_master, is_logged_in] =
            [4, 4, 2].map(|odds| random.u8(..odds) == 0);
        let flags = [&SUBAGENT_FORK, &TOWER, &AUTO_SESSION_TITLE].map(|flag| {
            let mut says: Says<bool> =
                [(); 9].map(|()| (random.u8(..5) == 0).then(|| random.bool()));
            says[4] = is_master.then_some(true);
            (flag, format!("experimental.{}", flag.id()), says)
        });
        let numbers: Says<u64> = std::array::from_fn(|index| {
            (index != 4 && random.u8(..5) == 0).then_some(10 + index as u64)
        });
        let mut values: Vec<_> = flags
            .iter()
            .map(|(flag, key, says)| {
                (key.as_str(), flag.env(), says.map(|on| Some(on?.to_string())))
            })
            .collect();
        values.push((
            "forks.most",
            "ACME_MOST_FORKS",
            numbers.map(|number| Some(number?.to_string())),
        ));
        let registry = registry(&sandbox, &values, switches);

        let unmet = [
            None,
            is_legacy.then_some(Source::Engine),
            (!is_logged_in).then_some(Source::Prerequisite),
        ];
        for ((flag, _, says), unmet) in flags.iter().zip(unmet) {
            let found = (registry.explain(flag).unwrap().source(), registry.enabled(flag));
            assert_eq!(
                found,
                model(false, unmet.map(|source| (source, false)), *says, false),
                "case {case}"
            );
            winners.insert(found.0);
        }
        let needs_flag = (!registry.enabled(&SUBAGENT_FORK)).then_some(Source::Prerequisite);
        let unmet = is_legacy.then_some(Source::Engine).or(needs_flag).map(|source| (source, 1));
        let source = registry.snapshot().explain_setting(MOST_FORKS.info()).unwrap().source();
        assert_eq!(
            (source, registry.get(&MOST_FORKS)),
            model(true, unmet, numbers, 1),
            "case {case}"
        );
    }
    assert_eq!(winners.len(), 11);
}
