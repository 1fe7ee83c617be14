//! The library's calls, with the results that the release gave.

use std::sync::mpsc;

use jarvis_engines::{mcp, model, service, subagent, telemetry};
use jarvis_flags::panel::{ExperimentsPanel, Outcome};
use jarvis_flags::ratatui::crossterm::event::KeyCode;
use jarvis_registry::{Change, Diagnostic, Layer, Problem, Registry, Source, Toggle, Value};

use crate::*;

pub fn check() -> Result<(), Diagnostic> {
    jarvis_registry::assert_no_overdue_flags(&HOST);
    values()?;
    changes()?;
    jarvis()
}

fn values() -> Result<(), Diagnostic> {
    let text = "author = 'Kim'\nzoom = 1.5\nreports = false\nserver.key = 'hunter2'\n\
                hooks.workers = 8\nexperimental.triggers = true";
    let registry =
        Registry::builder(&HOST).config_text(text).variable("QUILL_PAGES", "0").build()?;
    assert_eq!(registry.enabled_ids(), ["hooks", "sync"]);
    assert_eq!((registry.get(&WORKERS), registry.get(&ZOOM)), (8, 1.5));
    assert_eq!((registry.get(&SIGNER).as_str(), registry.get(&PAGES)), ("Kim", None));
    assert!(registry.get(&NO_REPORTS));
    assert_eq!(registry.get(&KEY).as_ref().map(Secret::expose), Some("hunter2"));
    assert_eq!(registry.diagnostics()[0].problem(), Problem::Deprecated);

    let snapshot = registry.snapshot();
    let sources: Vec<_> = snapshot.explain_all()[1].layers().iter().map(Layer::source).collect();
    use Source::{Config, Default, Engine, Env, MasterEnv, Prerequisite};
    assert_eq!(sources, [Engine, Prerequisite, Env, MasterEnv, Config, Default]);
    let signer = snapshot.explain_setting(SIGNER.info()).unwrap();
    assert_eq!(signer.source(), Source::Derived);
    assert_eq!(signer.value(), Some(&Value::Text("Kim".to_owned())));

    let classic = Registry::builder(&HOST).engine(&CLASSIC).flag(&HOOKS, true).build()?;
    assert_eq!(classic.enabled_ids(), ["hooks"]);
    let wrong = Registry::builder(&HOST).flag(&HOOKS, true).setting(&WORKERS, 0).build();
    assert_eq!(wrong.unwrap_err().problem(), Problem::Overridden);
    Ok(())
}

fn changes() -> Result<(), Diagnostic> {
    let registry = Registry::builder(&HOST).build()?;
    let (sender, heard) = mpsc::channel();
    let _subscription = registry.subscribe(move |change: &Change| sender.send(*change).unwrap());
    assert!(registry.toggle(&HOOKS, Toggle::Enable)?.changed);
    let change = heard.try_recv().unwrap();
    assert_eq!((change.flag, change.new, change.source), (&HOOKS, true, Source::Config));
    let saved = registry.toggle(&SYNC, Toggle::Disable)?;
    assert_eq!((saved.explanation.enabled(), saved.explanation.pending()), (true, Some(false)));
    registry.reload()?;

    let mut panel = ExperimentsPanel::new(&registry);
    assert!(matches!(panel.handle_key(KeyCode::Char(' ').into()), Outcome::Open));
    assert!(matches!(panel.handle_key(KeyCode::Enter.into()), Outcome::Saved(_)));
    assert!(!registry.enabled(&HOOKS));
    Ok(())
}

fn jarvis() -> Result<(), Diagnostic> {
    let registry = Registry::builder(&jarvis_engines::HOST)
        .config_text("[services.moonshot_search]\nbase_url = 'https://a.test'\napi_key = 'k'")
        .flag(&subagent::SUBAGENT_FORK, true)
        .setting(&mcp::TOOL_TIMEOUT_MS, 5)
        .variable("JARVIS_MODEL_NAME", "trial")
        .variable("JARVIS_MODEL_API_KEY", "k")
        .build()?;
    let timeouts: [u64; 2] =
        [registry.get(&mcp::TOOL_TIMEOUT_MS), registry.get(&subagent::TIMEOUT_MS)];
    assert_eq!(timeouts, [5, 7_200_000]);
    assert!(!registry.get(&telemetry::DISABLED));
    let snapshot = registry.snapshot();
    assert_eq!(service::search(&snapshot).api_key.unwrap().source, Source::Config);
    assert_eq!(model::choose(&snapshot, None)?.model.as_deref(), Some("trial"));
    Ok(())
}
