//! `experiments`: a loop around the panel.

use std::io::Write;

use jarvis_registry::Severity;
use ratatui::crossterm::event::{Event, KeyCode};

use super::{Context, Outcome, toggle};
use crate::panel::{self, ExperimentsPanel, terminal};

pub(super) fn run(context: &mut Context) -> Outcome {
    let instead = "use `list` to see the flags, and `enable`, `disable` or `reset` to change them";
    terminal::require(context.registry.environment(), instead)?;
    context.snapshot()?;
    let watcher = context.registry.watch();
    if let Err(error) = &watcher {
        context.console.errors.report(&error.clone().with_severity(Severity::Warning));
    }

    let mut logs = None;
    let saved = terminal::run(&mut ExperimentsPanel::new(&context.registry), |panel, event| {
        match event {
            Some(Event::Key(key)) => {
                // Only looking creates no file.
                if key.code == KeyCode::Enter && panel.change_count() > 0 {
                    logs.get_or_insert_with(|| context.start_logs());
                }
                return panel.handle_key(key);
            }
            Some(Event::Paste(text)) => panel.handle_paste(&text),
            _ => {}
        }
        panel::Outcome::Open
    })?;

    context.report_warnings();
    let saved = saved.unwrap_or_default();
    if saved.is_empty() && !context.json {
        return Ok(writeln!(context.console, "Nothing was changed.")?);
    }
    toggle::reply(context, &saved)
}
