//! Roll-outs from a local file, with the results that the release gave.

use std::sync::mpsc;
use std::time::Duration;

use jarvis_registry::{
    Diagnostic, Problem, Refreshed, Refresher, RolloutDecision, Source, Toggle, VersionSource,
};

use crate::declarations::{AUTOSAVE, LAYERS};
use crate::library::state;
use crate::sandbox::{RULES, Sandbox};

pub fn check() -> Result<(), Diagnostic> {
    by_hand()?;
    in_the_background()
}

fn by_hand() -> Result<(), Diagnostic> {
    let sandbox = Sandbox::new();
    let rules = sandbox.write("rules.json", RULES);
    let builder = || {
        let builder = sandbox.builder().variable("EASEL_ROLLOUT_URL", &rules);
        builder.version("1.2.3").rollout_context("channel", "stable")
    };
    let registry = builder().load()?;
    assert_eq!(registry.enabled_ids(), ["autosave"]);
    assert!(matches!(registry.refresh_rollout()?, Refreshed::Fetched));
    assert_eq!(state(&registry, &LAYERS), (true, Source::Rollout));
    registry.toggle(&AUTOSAVE, Toggle::Enable)?;
    assert_eq!(state(&registry, &AUTOSAVE), (false, Source::KillSwitch));

    let snapshot = registry.snapshot();
    let status = snapshot.rollout().unwrap();
    assert!(status.enabled && !status.paused && status.url.is_some() && status.id.is_some());
    assert!(status.last_success.is_some() && status.last_failure.is_none());
    assert_eq!(status.version.as_deref(), Some("1.2.3"));
    assert_eq!(status.version_source, Some(VersionSource::Host));
    assert_eq!(status.context["channel"], "stable");
    let RolloutDecision { flag, rollout, killed, broken, .. } = &status.decisions[0];
    assert_eq!((flag.as_str(), *rollout, *killed, broken.len()), ("autosave", None, Some(true), 0));

    sandbox.write("rules.json", "<html>");
    assert_eq!(registry.refresh_rollout().unwrap_err().problem(), Problem::Fetch);
    let later = builder().load()?;
    assert_eq!(later.enabled_ids(), ["layers"]);
    let failure = later.snapshot().rollout().unwrap().last_failure.clone().unwrap();
    assert!(!failure.cause.is_empty() && Some(failure.at) >= status.last_success);
    assert_eq!(
        builder().variable("EASEL_ROLLOUT_ENABLED", "0").load()?.enabled_ids(),
        ["autosave"]
    );
    Ok(())
}

fn in_the_background() -> Result<(), Diagnostic> {
    for interval in [None, Some(Duration::from_secs(600))] {
        let sandbox = Sandbox::new();
        let rules = sandbox.write("rules.json", RULES);
        let registry = sandbox.builder().variable("EASEL_ROLLOUT_URL", rules).load()?;
        let (sender, changes) = mpsc::channel();
        let _subscription = registry.subscribe(move |change| _ = sender.send(*change));
        let _refresher: Refresher = match interval {
            None => registry.refresh_rollout_in_background()?,
            Some(interval) => registry.refresh_rollout_every(interval)?,
        };
        let change = changes.recv_timeout(Duration::from_secs(60)).unwrap();
        assert_eq!((change.flag, change.source), (&AUTOSAVE, Source::KillSwitch));
    }
    Ok(())
}
