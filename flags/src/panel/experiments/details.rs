//! The text under the list of flags: any problem, the unsaved changes (drafts), and the details of
//! the selected flag.

use jarvis_registry::{Diagnostic, Explanation, Problem, Row, Toggle, Value};
use ratatui::style::Style;
use ratatui::text::Line;

use super::{ExperimentsPanel, Notice, lock_reason};
use crate::panel::drawing::{
    BAD, CAUTION, DIM, MIN_WIDE_WIDTH, PLAIN, diagnostic_text, wrapped_lines,
};
use crate::wording::{engine_names, on_off, row_detail};

const MAX_NAMED_DRAFTS: usize = 4;

impl ExperimentsPanel {
    /// Returns the text with its most urgent part first, because a small panel shows only the top.
    pub(super) fn detail_lines(&self, width: usize) -> Vec<Line<'static>> {
        let mut paragraphs: Vec<(String, Style)> = Vec::new();
        match (&self.notice, &self.snapshot.ensure_readable().err()) {
            (Some(Notice::NotSaved(error)), _) => {
                paragraphs.push((diagnostic_text("Not saved", error), BAD))
            }
            (_, Some(error)) => {
                paragraphs.push((diagnostic_text("Showing the last good values", error), BAD))
            }
            // Some broken files, such as an extra config file in `config.d`, do not prevent saving.
            // But the values from the broken file may be missing or out of date.
            _ if let Some(warning) = self.broken_file_warning() => {
                paragraphs.push((diagnostic_text("A file cannot be used", warning), CAUTION))
            }
            _ => {}
        }
        if let Some(summary) = self.drafts_summary() {
            paragraphs.push((summary, CAUTION));
        }
        let explanation = self.selected().map(|index| &self.snapshot.explain_all()[index]);
        if let Some(explanation) = explanation {
            paragraphs.extend(self.flag_paragraphs(explanation));
        }
        let mut lines: Vec<_> = paragraphs
            .iter()
            .flat_map(|(text, style)| wrapped_lines(text, *style, width))
            .collect();
        if let Some(explanation) = explanation {
            for row in explanation.rows() {
                lines.extend(row_lines(row, width));
            }
        }
        lines
    }

    fn broken_file_warning(&self) -> Option<&Diagnostic> {
        self.snapshot
            .diagnostics()
            .iter()
            .find(|diagnostic| diagnostic.problem() == Problem::BrokenConfig)
    }

    /// A sentence that says what Enter would save. The sentence also includes the drafts of flags
    /// that the filter hides.
    fn drafts_summary(&self) -> Option<String> {
        if self.drafts.is_empty() {
            return None;
        }
        let describe = |(&index, toggle): (&usize, &Toggle)| {
            let id = self.snapshot.explain_all()[index].flag().id();
            format!("{id} {}", toggle.config_value().map_or("reset", on_off))
        };
        let (selected_drafts, other_drafts): (Vec<_>, Vec<_>) =
            self.drafts.iter().partition(|&(&index, _)| Some(index) == self.selected());
        let drafts: Vec<_> =
            selected_drafts.into_iter().chain(other_drafts).map(describe).collect();
        let (named_drafts, remaining_drafts) = drafts.split_at(drafts.len().min(MAX_NAMED_DRAFTS));
        let remainder_text = if remaining_drafts.is_empty() {
            String::new()
        } else {
            format!(", and {} more", remaining_drafts.len())
        };
        Some(format!("Enter saves: {}{remainder_text}.", named_drafts.join(", ")))
    }

    fn flag_paragraphs(&self, explanation: &Explanation) -> Vec<(String, Style)> {
        let flag = explanation.flag();
        let mut paragraphs = Vec::new();
        if let Some(reason) = lock_reason(explanation) {
            let fix = reason.fix().unwrap_or_default();
            let text = format!("Locked: {}. To unlock it, {fix}.", reason.message());
            let has_tried_to_change = matches!(self.notice, Some(Notice::Locked));
            let style = if has_tried_to_change { CAUTION.reversed() } else { CAUTION };
            paragraphs.push((text, style));
        }
        if let Some(next_value) = explanation.pending() {
            let (current_value, next_value) = (on_off(explanation.enabled()), on_off(next_value));
            paragraphs.push((
                format!("Restart pending: {current_value} now, {next_value} after a restart."),
                CAUTION,
            ));
        }
        paragraphs.push((flag.summary(), PLAIN));
        let engines = engine_names(flag.engines()).join(", ");
        let variable =
            flag.variable().map(|name| format!("  Variable: {name}")).unwrap_or_default();
        paragraphs.push((format!("Engines: {engines}{variable}\n"), DIM));
        paragraphs
    }
}

/// Formats the flag's value from one source, such as a config file. In a narrow panel, the location
/// and remark go below the value.
fn row_lines(row: &Row, width: usize) -> Vec<Line<'static>> {
    let value = row.value().map_or("-", |value| on_off(*value == Value::Bool(true)));
    let style = if row.wins() { PLAIN.bold() } else { DIM };
    let source_and_value =
        format!("{:<13}{value:<4}{:<6}", row.source(), if row.wins() { "wins" } else { "" });
    let detail = row_detail(row);
    let (mut lines, indent) = if width >= MIN_WIDE_WIDTH {
        (Vec::new(), source_and_value.len())
    } else {
        (vec![Line::styled(source_and_value.clone(), style)], 2)
    };
    for line in wrapped_lines(&detail, style, width.saturating_sub(indent)) {
        if lines.is_empty() {
            lines.push(Line::styled(format!("{source_and_value}{line}"), style));
        } else if line.width() > 0 {
            lines.push(Line::styled(format!("{:indent$}{line}", ""), style));
        }
    }
    lines
}
