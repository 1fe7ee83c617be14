//! The text under the list: any problem, then all about the selected flag.

use jarvis_registry::{Diagnostic, Explanation, Layer, Problem, Toggle};
use ratatui::style::Style;
use ratatui::text::Line;

use super::{ExperimentsPanel, Notice, lock};
use crate::panel::look::{BAD, CAUTION, PLAIN, QUIET, WIDE, problem, wrapped};
use crate::wording::{engine_names, layer_detail, on_off};

const MAX_NAMED_DRAFTS: usize = 4;

impl ExperimentsPanel {
    /// The most urgent comes first, since a small panel shows only the top.
    pub(super) fn detail_lines(&self, width: usize) -> Vec<Line<'static>> {
        let mut paragraphs: Vec<(String, Style)> = Vec::new();
        match (&self.notice, &self.snapshot.ensure_readable().err()) {
            (Some(Notice::NotSaved(error)), _) => {
                paragraphs.push((problem("Not saved", error), BAD))
            }
            (_, Some(error)) => {
                paragraphs.push((problem("Showing the last good values", error), BAD))
            }
            // Such a file stops no save, but its values may be missing or old.
            _ if let Some(warning) = self.broken_file() => {
                paragraphs.push((problem("A file cannot be used", warning), CAUTION))
            }
            _ => {}
        }
        paragraphs.extend(self.drafts_in_words().map(|text| (text, CAUTION)));
        let state = self.selected().map(|index| &self.snapshot.explain_all()[index]);
        if let Some(state) = state {
            paragraphs.extend(self.about(state));
        }
        let mut lines: Vec<_> =
            paragraphs.iter().flat_map(|(text, style)| wrapped(text, *style, width)).collect();
        for layer in state.map_or(&[][..], Explanation::layers) {
            lines.extend(layer_lines(layer, width));
        }
        lines
    }

    fn broken_file(&self) -> Option<&Diagnostic> {
        self.snapshot.diagnostics().iter().find(|found| found.problem() == Problem::BrokenConfig)
    }

    /// All of them, since the filter may hide a row that Enter would save.
    fn drafts_in_words(&self) -> Option<String> {
        let in_words = |(&index, toggle): (&usize, &Toggle)| {
            let id = self.snapshot.explain_all()[index].flag().id();
            format!("{id} {}", toggle.config_value().map_or("reset", on_off))
        };
        let (selected, others): (Vec<_>, Vec<_>) =
            self.drafts.iter().partition(|&(&index, _)| Some(index) == self.selected());
        let drafts: Vec<_> = selected.into_iter().chain(others).map(in_words).collect();
        let (shown, rest) = drafts.split_at(drafts.len().min(MAX_NAMED_DRAFTS));
        let more =
            if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
        (!shown.is_empty()).then(|| format!("Enter saves: {}{more}.", shown.join(", ")))
    }

    fn about(&self, state: &Explanation) -> Vec<(String, Style)> {
        let flag = state.flag();
        let mut paragraphs = Vec::new();
        if let Some(lock) = lock(state) {
            let text = format!(
                "Locked: {}. To unlock it, {}.",
                lock.message(),
                lock.fix().unwrap_or_default()
            );
            paragraphs.push((
                text,
                if matches!(self.notice, Some(Notice::Locked)) {
                    CAUTION.reversed()
                } else {
                    CAUTION
                },
            ));
        }
        if let Some(next) = state.pending() {
            let (now, next) = (on_off(state.enabled()), on_off(next));
            paragraphs
                .push((format!("Restart pending: {now} now, {next} after a restart."), CAUTION));
        }
        paragraphs.push((flag.summary(), PLAIN));
        let engines = engine_names(flag.engines()).join(", ");
        let variable =
            flag.variable().map(|name| format!("  Variable: {name}")).unwrap_or_default();
        paragraphs.push((format!("Engines: {engines}{variable}\n"), QUIET));
        paragraphs
    }
}

fn layer_lines(layer: &Layer, width: usize) -> Vec<Line<'static>> {
    let value = layer.value().map_or("-", |&value| on_off(value));
    let style = if layer.wins() { PLAIN.bold() } else { QUIET };
    let head =
        format!("{:<13}{value:<4}{:<6}", layer.source(), if layer.wins() { "wins" } else { "" });
    let detail = layer_detail(layer);
    let (mut lines, indent) = if width >= WIDE {
        (Vec::new(), head.len())
    } else {
        (vec![Line::styled(head.clone(), style)], 2)
    };
    for line in wrapped(&detail, style, width.saturating_sub(indent)) {
        if lines.is_empty() {
            lines.push(Line::styled(format!("{head}{line}"), style));
        } else if line.width() > 0 {
            lines.push(Line::styled(format!("{:indent$}{line}", ""), style));
        }
    }
    lines
}
