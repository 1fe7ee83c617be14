//! The log layer, masking and pruning, with the results that the release gave.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, SystemTime};

use jarvis_registry::logs::{LogReader, MaskedWriter, Masker, Prune};
use jarvis_registry::{Diagnostic, Problem};
use tracing_subscriber::layer::SubscriberExt;

use crate::sandbox::Sandbox;

const DAY: Duration = Duration::from_hours(24);

pub fn check() -> Result<(), Diagnostic> {
    let sandbox = Sandbox::new();
    sandbox.write("home/settings.toml", "log.level = 'warn'\ngallery.key = 'firstword'");
    let registry = sandbox.builder().load()?;
    let masker: Masker = registry.masker();
    masker.add_secret("secondword");
    assert_eq!(masker.mask("firstword secondword"), "[REDACTED] [REDACTED]");
    let mut output = Vec::new();
    let mut writer: MaskedWriter<_> = masker.writer(&mut output);
    writeln!(writer, r#"{{"password":1}}"#).unwrap();
    drop(writer);
    assert_eq!(output, b"{\"password\":\"[REDACTED]\"}\n");

    let (layer, logs) = registry.log_layer();
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();
    tracing::info!("left out");
    logs.set_level("debug")?;
    assert_eq!(logs.set_level("loud").unwrap_err().problem(), Problem::InvalidValue);
    tracing::debug!("refused firstword");
    logs.flush()?;
    assert_eq!(registry.log_path()?, sandbox.path("state/easel.log"));
    let mut reader = LogReader::new(registry.log_path()?);
    assert!(reader.next_line()?.unwrap().ends_with("Z DEBUG refused [REDACTED]"));
    assert!(reader.next_line()?.is_none() && reader.take_gap().is_none());

    let session = logs.open_session(sandbox.path("home/one"));
    session.span().in_scope(|| tracing::info!("in a session"));
    session.close()?;
    let path = registry.session_log_path(sandbox.path("home/one"));
    File::options().write(true).open(&path).unwrap().set_modified(SystemTime::now() - DAY).unwrap();
    let stored = registry.stored_logs();
    let [old, global] = stored.logs() else { panic!("{stored:?}") };
    assert_eq!((old.session(), old.path(), global.session()), (Some("one"), &*path, None));
    assert!(old.last_write() < global.last_write() && stored.diagnostics().is_empty());
    assert_eq!(stored.bytes(), old.bytes() + global.bytes());

    assert!(registry.prune_logs(Prune::new().older_than(DAY * 2)).files().is_empty());
    let planned = registry.prune_logs(Prune::new().max_size(0).dry_run(true));
    let [file] = planned.files() else { panic!("{planned:?}") };
    assert_eq!((file.path(), file.bytes()), (&*path, old.bytes()));
    assert!(file.last_write() == old.last_write() && path.exists());
    let pruned = registry.prune_logs(Prune::new().older_than(DAY / 2));
    assert!(pruned.bytes_left() == 0 && pruned.diagnostics().is_empty() && !path.exists());
    Ok(())
}
