//! The text under the list of flags: any problem, the unsaved changes (drafts), and the details of
//! the selected flag.

use jarvis_registry::{Diagnostic, Explanation, Problem, Row, Source, Toggle, Value};
use ratatui::style::Style;
use ratatui::text::Line;

use super::{ExperimentsPanel, Notice};
use crate::panel::drawing::{
    BAD, CAUTION, DIM, MIN_WIDE_WIDTH, PLAIN, diagnostic_text, wrapped_lines,
};
use crate::wording::{engine_names, on_off, row_detail, why};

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
        if matches!(self.notice, Some(Notice::NothingToReset)) {
            paragraphs
                .push(("The file sets no flag, so there is nothing to reset.".to_owned(), CAUTION));
        }
        let explanation = self.selected().map(|index| &self.snapshot.explain_all()[index]);
        let draft = self.selected().and_then(|index| self.drafts.get(&index).copied());
        if let Some(explanation) = explanation {
            paragraphs.extend(self.flag_paragraphs(explanation, draft));
        }
        paragraphs.extend(self.drafts_summary().map(|summary| (summary, CAUTION)));
        let mut lines: Vec<_> = paragraphs
            .iter()
            .flat_map(|(text, style)| wrapped_lines(text, *style, width))
            .collect();
        if let Some(explanation) = explanation {
            // The sources describe what is saved, so beside a draft they would mislead.
            let rows = Vec::from_iter(explanation.rows().iter().filter(|row| !row.is_silent()));
            if draft.is_none() && rows.len() > 1 {
                lines.extend(rows.into_iter().flat_map(|row| row_lines(row, width)));
            }
            lines.extend(
                wrapped_lines(&self.facts(explanation), DIM, width).filter(|line| line.width() > 0),
            );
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
        let audience = self.file().audience();
        Some(format!("Enter saves for {audience}: {}{remainder_text}.", named_drafts.join(", ")))
    }

    /// What the flag does, and why it is on or off.
    fn flag_paragraphs(
        &self,
        explanation: &Explanation,
        draft: Option<Toggle>,
    ) -> Vec<(String, Style)> {
        let mut paragraphs = vec![(explanation.flag().summary(), PLAIN)];
        let lock_reason = self.file().lock_reason(explanation);
        paragraphs.push(match draft {
            Some(draft) if lock_reason.is_none() => {
                (self.draft_sentence(explanation, draft), CAUTION)
            }
            _ => (why(explanation), if explanation.pending().is_some() { CAUTION } else { PLAIN }),
        });
        if let Some(reason) = lock_reason {
            let (cause, fix) = (reason.message(), reason.fix().unwrap_or_default());
            let text = format!("Locked: {cause}. To unlock it, {fix}.");
            if matches!(self.notice, Some(Notice::Locked)) {
                // The user has just tried to change it, and a small panel shows only the top.
                paragraphs.insert(0, (text, CAUTION.reversed()));
            } else if explanation.after_restart().cause().as_deref() == Some(cause) {
                paragraphs.push((format!("To unlock it, {fix}."), CAUTION));
            } else {
                paragraphs.push((text, CAUTION));
            }
        }
        paragraphs
    }

    fn draft_sentence(&self, explanation: &Explanation, draft: Toggle) -> String {
        let (now, next) = (explanation.enabled(), self.file().value_with(explanation, Some(draft)));
        let may_need_restart =
            explanation.flag().restart_required() || explanation.source() == Source::Dependency;
        let when = if may_need_restart && next != now { "save and restart" } else { "save" };
        let decider = match draft {
            Toggle::Reset => {
                format!(", as {} says", explanation.below(self.destination.source()).1.phrase())
            }
            _ => String::new(),
        };
        format!(
            "Not saved yet: it is {} now, and {} once you {when}{decider}.",
            on_off(now),
            on_off(next)
        )
    }

    fn facts(&self, explanation: &Explanation) -> String {
        let flag = explanation.flag();
        let mut facts = Vec::from_iter(flag.variable().map(|name| format!("Variable: {name}")));
        if flag.engines().len() < self.snapshot.catalog().host().engines().len() {
            facts.push(format!("Engines: {}", engine_names(flag.engines()).join(", ")));
        }
        facts.join("  ")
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
