//! The library's calls for values and their sources, with the results that the release gave.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use jarvis_engines::{proxy, subagent};
use jarvis_registry::{
    ByteSize, Diagnostic, Event, Flag, Overrides, Problem, Registry, RuntimeFlag, SavedValue,
    Source, Stage, Toggle, Value,
};

use crate::declarations::*;
use crate::sandbox::{MANIFEST, Sandbox};

pub fn check() -> Result<(), Diagnostic> {
    types()?;
    stages_and_dependencies()?;
    overrides_and_sessions()?;
    profiles()?;
    policy()?;
    project()?;
    plugins()?;
    saving()?;
    events()?;
    jarvis()
}

pub fn state(registry: &Registry, flag: &Flag) -> (bool, Source) {
    let explanation = registry.explain(flag).unwrap();
    (explanation.enabled(), explanation.source())
}

fn types() -> Result<(), Diagnostic> {
    let defaults = Registry::builder(&HOST).build()?;
    assert_eq!((defaults.get(&BRUSH), defaults.get(&CANVAS)), (Brush::Round, Canvas(640, 480)));
    assert_eq!(defaults.get(&DRYING), Duration::from_secs(2));
    assert_eq!((defaults.get(&CACHE), defaults.get(&EXPORTS)), (ByteSize::kib(64), None));
    assert_eq!(defaults.get(&FORMATS), ["png"]);

    let text = "brush = 'FLAT'\ncanvas = '2x3'\ndrying = '1h 30m'\ncache = '1MiB'\n\
                formats = ['a,b', 'c']\nexports = 'out'\ngallery = { url = 'a', key = 'k' }";
    let builder = || Registry::builder(&HOST).config_text(text);
    let snapshot = builder().build()?.snapshot();
    assert_eq!((snapshot.get(&BRUSH), snapshot.get(&CANVAS)), (Brush::Flat, Canvas(2, 3)));
    assert_eq!(snapshot.get(&CACHE), ByteSize::mib(1));
    assert_eq!(snapshot.get(&EXPORTS), Some(PathBuf::from("out")));
    assert_eq!(snapshot.get(&FORMATS), ["a,b", "c"]);
    assert_eq!(snapshot.get_by_name("drying")?, Some(Value::Duration(Duration::from_mins(90))));
    assert_eq!(snapshot.get_by_name("nothing").unwrap_err().problem(), Problem::UnknownName);
    assert!(snapshot.catalog().find_setting("edit.undo")?.is_for_projects());

    let elsewhere = builder().variable("EASEL_GALLERY", "b").build()?.snapshot();
    for (snapshot, is_allowed) in [(snapshot, true), (elsewhere, false)] {
        let [key, url] = [KEY.info(), GALLERY.info()].map(|it| snapshot.explain_setting(it));
        assert_eq!(key.unwrap().may_be_sent_to(url.unwrap()), is_allowed);
        assert_eq!(url.unwrap().may_receive_stored_credentials(), is_allowed);
    }
    Ok(())
}

fn stages_and_dependencies() -> Result<(), Diagnostic> {
    let stages = [&TILES, &GPU, &LAYERS, &AUTOSAVE, &PALETTE].map(|flag| flag.stage().name());
    assert_eq!(stages, ["internal", "experimental", "beta", "stable", "deprecated"]);
    assert_eq!(BLEND.requires(), [&LAYERS]);
    assert!(LAYERS.is_remote() && !BLEND.is_remote());
    assert!(LAYERS.is_for_projects() && !AUTOSAVE.is_for_projects());

    let all = Registry::builder(&HOST).variable("EASEL_EXPERIMENTAL", "1").build()?;
    assert_eq!(all.enabled_ids(), ["autosave", "blend", "gpu", "layers"]);
    let registry = Registry::builder(&HOST).config_text("features.blend = true").build()?;
    assert_eq!(state(&registry, &BLEND), (false, Source::Dependency));
    assert_eq!(registry.toggle(&LAYERS, Toggle::Enable)?.followers, [&BLEND]);
    assert!(registry.child_variables().contains(&("EASEL_BLEND", "1")));
    Ok(())
}

fn overrides_and_sessions() -> Result<(), Diagnostic> {
    let overrides = Overrides::new().enable("gpu").disable("autosave").assign("edit.undo=20");
    let builder = Registry::builder(&HOST).variable("EASEL_GPU", "0");
    let registry = builder.command_line(overrides).build()?;
    assert_eq!(state(&registry, &GPU), (true, Source::CommandLine));
    assert_eq!((registry.enabled(&AUTOSAVE), registry.get(&UNDO)), (false, 20));

    let own = Overrides::new().flag(&AUTOSAVE, true).setting(&UNDO, 30).set("brush", "flat");
    let session = registry.for_session(&own)?;
    assert_eq!(state(&session, &AUTOSAVE), (true, Source::Session));
    assert_eq!((session.get(&UNDO), session.get(&BRUSH)), (30, Brush::Flat));
    assert_eq!(registry.get(&UNDO), 20);
    registry.toggle(&LAYERS, Toggle::Enable)?;
    assert!(session.enabled(&LAYERS));

    let problem = |overrides| registry.for_session(&overrides).unwrap_err().problem();
    assert_eq!(problem(Overrides::new().enable("nothing")), Problem::UnknownName);
    assert_eq!(problem(Overrides::new().set("edit.undo", "0")), Problem::InvalidValue);
    Ok(())
}

fn profiles() -> Result<(), Diagnostic> {
    let sandbox = Sandbox::new();
    sandbox.write("home/settings.toml", "[profiles.deep]\nedit.undo = 50\nfeatures.layers = true");
    let file = sandbox.write("work.toml", "edit.undo = 60");
    let registry = sandbox.builder().profile("deep").profile_file("work", file).strict().load()?;
    assert_eq!((state(&registry, &LAYERS), registry.get(&UNDO)), ((true, Source::Profile), 60));

    sandbox.write("home/settings.toml", "[broken");
    assert!(sandbox.builder().load()?.snapshot().ensure_readable().is_err());
    assert!(sandbox.builder().strict().load().is_err());
    let _: fn(_) -> Result<Registry, Diagnostic> = Registry::load_strict;
    Ok(())
}

fn policy() -> Result<(), Diagnostic> {
    let sandbox = Sandbox::new();
    let first = sandbox.write("policy/policy.toml", "edit.undo = 3\nfeatures.layers = false");
    let second = sandbox.write("policy/policy.d/10.toml", "env.EASEL_UNDO = 5");
    let registry = sandbox.builder().variable("EASEL_LAYERS", "1").load()?;
    assert_eq!((state(&registry, &LAYERS), registry.get(&UNDO)), ((false, Source::Policy), 5));
    assert_eq!(registry.snapshot().policy_files().collect::<Vec<&Path>>(), [&first, &second]);
    assert!(!registry.for_session(&Overrides::new().enable("layers"))?.enabled(&LAYERS));
    assert!(registry.toggle(&LAYERS, Toggle::Enable)?.overridden.is_some());

    sandbox.write("policy/policy.d/10.toml", "[broken");
    assert!(registry.reload().is_err() && sandbox.builder().build().is_err());
    assert_eq!(registry.get(&UNDO), 5);
    Ok(())
}

fn project() -> Result<(), Diagnostic> {
    let sandbox = Sandbox::new();
    let text = "brush = 'flat'\n[features]\nlayers = true\nautosave = false\n";
    let path = sandbox.write("repository/.easel/settings.toml", text);
    let registry = sandbox.builder().load()?;
    let snapshot = registry.snapshot();
    let project = snapshot.project().unwrap();
    assert_eq!((project.root(), project.path()), (&*sandbox.path("repository"), &*path));
    assert!(!project.is_trusted() && !registry.enabled(&LAYERS));

    assert!(registry.set_project_trust(true)?);
    assert_eq!(state(&registry, &LAYERS), (true, Source::Project));
    assert!(registry.enabled(&AUTOSAVE) && registry.get(&BRUSH) == Brush::Round);
    assert!(registry.toggle_in_project(&[(&BLEND, Toggle::Enable)])?[0].explanation.enabled());
    assert_eq!(registry.set_in_project("edit.undo", "7")?.source, Source::Project);
    assert_eq!(sandbox.builder().load()?.get(&UNDO), 7);
    assert_eq!(registry.unset_in_project("edit.undo")?.source, Source::Default);
    assert!(registry.set_in_project("gallery.key", "k").is_err());
    Ok(())
}

fn plugins() -> Result<(), Diagnostic> {
    let sandbox = Sandbox::new();
    sandbox.write("home/flags.d/stamps.toml", MANIFEST);
    let frames = RuntimeFlag::new("frames", "Frames", "Adds frames.", false)
        .env("EASEL_FRAMES")
        .engines(["main"])
        .stage(Stage::Stable)
        .restart(true)
        .project(false)
        .remote(true)
        .requires(["autosave"]);
    let builder = sandbox.builder().variable("EASEL_PLUGIN_STAMPS", "1");
    let registry = builder.variable("EASEL_FRAMES", "1").declare(frames).load()?;
    assert_eq!(registry.enabled_ids(), ["autosave", "frames", "stamps"]);
    let stamps = registry.catalog().find_flag("stamps")?;
    assert_eq!((stamps.stage(), stamps.requires()), (Stage::Beta, &[&AUTOSAVE][..]));
    Ok(())
}

fn saving() -> Result<(), Diagnostic> {
    let sandbox = Sandbox::new();
    sandbox.write("home/settings.toml", "[edit]\nundo = 2 # mine\n");
    let registry = sandbox.builder().load()?;
    let SavedValue { key, saved, changed, value, source, overridden, .. } =
        registry.set("EASEL_UNDO", "40")?;
    assert_eq!((key.as_str(), changed, source), ("edit.undo", true, Source::Config));
    assert!(saved == Some(Value::Integer(40)) && value == saved && overridden.is_none());
    assert_eq!(registry.set("edit.undo", "100").unwrap_err().problem(), Problem::InvalidValue);
    assert_eq!(sandbox.read("home/settings.toml"), "[edit]\nundo = 40 # mine\n");
    assert_eq!(registry.unset("edit.undo")?.value, Some(Value::Integer(10)));
    Ok(())
}

fn events() -> Result<(), Diagnostic> {
    let sandbox = Sandbox::new();
    let registry = sandbox.builder().load()?;
    let ((event_sender, events), (undo_sender, undos)) = (mpsc::channel(), mpsc::channel());
    let _all = registry.subscribe_all(move |event| event_sender.send(event.clone()).unwrap());
    let _undo = registry.subscribe_setting(&UNDO, move |undo| undo_sender.send(undo).unwrap());
    let next = || events.try_recv().unwrap();

    registry.set("edit.undo", "4")?;
    assert_eq!(undos.try_recv(), Ok(4));
    let Event::Setting { old, new, .. } = next() else { panic!("no change of a setting") };
    assert_eq!((old.source(), new.source()), (Source::Default, Source::Config));
    assert_eq!(serde_json::to_value(&new).unwrap()["value"], 4);
    registry.toggle(&LAYERS, Toggle::Enable)?;
    assert!(matches!(next(), Event::Flag(change) if change.flag == &LAYERS));
    let saved = registry.toggle(&GPU, Toggle::Enable)?;
    assert!(matches!(next(), Event::RestartPending { pending: Some(true), .. }));
    assert!(saved.explanation.is_set() && saved.explanation.after_restart().enabled());
    assert_eq!(serde_json::to_value(&saved.explanation).unwrap()["id"], "gpu");

    let text = sandbox.read("home/settings.toml");
    let path = sandbox.write("home/settings.toml", "[broken");
    assert!(registry.reload().is_err() && matches!(next(), Event::FileBroken(_)));
    sandbox.write("home/settings.toml", &text);
    registry.reload()?;
    assert!(matches!(next(), Event::FileFixed(fixed) if fixed == path));
    Ok(())
}

fn jarvis() -> Result<(), Diagnostic> {
    let registry = Registry::builder(&jarvis_engines::HOST)
        .config_text("subagent.timeout_ms = 0\nswarm.timeout_ms = 5")
        .variable("https_proxy", "http://proxy.test:8080")
        .build()?;
    let snapshot = registry.snapshot();
    assert_eq!(subagent::timeout(&snapshot), None);
    assert_eq!(subagent::swarm_timeout(&snapshot), Some(Duration::from_millis(5)));
    let variables = proxy::node_variables(registry.environment());
    assert!(variables.iter().any(|(name, value)| *name == "HTTPS_PROXY" && value.is_some()));
    Ok(())
}
