//! The `experiments` command, which opens a full-screen panel for turning flags on and off.

use super::{Context, Outcome, toggle};
use crate::panel::{ExperimentsPanel, terminal};

pub(super) fn run(context: &mut Context) -> Outcome {
    let fix_if_no_terminal =
        "use `list` to see the flags, and `enable`, `disable` or `reset` to change them";
    let terminal_claim = terminal::claim(context.registry.environment(), fix_if_no_terminal)?;
    context.require_config_file()?;
    // Fail before the panel opens if a config file cannot be read.
    context.snapshot()?;
    let watcher = context.registry.watch();
    context.console.errors.report_warnings(watcher.as_ref().err());

    let (mut panel, mut logs) = (ExperimentsPanel::new(&context.registry), None);
    // The logs start only at the first save, so that just opening the panel creates no file.
    let saved = terminal::run(terminal_claim, &mut panel, || {
        logs.get_or_insert_with(|| context.start_logs());
    })?;

    context.report_warnings();
    toggle::reply(context, &saved.unwrap_or_default(), &[], panel.destination())
}
