//! Saves the comments inside an array or an inline table that is about to be replaced or removed.

use std::ops::Range;

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::splice::{indent, line_start, newline};
use super::{Document, Item, Node};

/// Moves each comment from inside the assignments of `item` to a line above its assignment. Returns
/// the new text, or `None` if there is no such comment.
pub(super) fn move_out_of(document: &Document, item: &Item) -> Option<String> {
    let text = &document.text;
    let mut assignments = assignments_of(document, item);
    assignments.retain(|range| text[range.clone()].contains('#'));
    assignments.sort_by_key(|range| range.start);
    if assignments.is_empty() {
        return None;
    }

    // The lexer tells a comment or a line's end from the same characters inside a string.
    let mut tokens = Source::new(text).lex().peekable();
    let mut changes = Vec::new();
    let mut line = line_start(text, 0);
    for assignment in assignments {
        while let Some(token) = tokens.next_if(|token| token.span().start() < assignment.end) {
            let span = token.span().start()..token.span().end();
            if token.kind() == TokenKind::Newline && span.end <= assignment.start {
                line = span.end;
            } else if token.kind() == TokenKind::Comment && span.start > assignment.start {
                let moved = [indent(text, line), &text[span.clone()], newline(text, line)].concat();
                changes.extend([(line..line, moved), (span, String::new())]);
            }
        }
    }
    if changes.is_empty() {
        return None;
    }
    changes.sort_by_key(|(range, _)| range.start);
    let (mut new_text, mut from) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in changes {
        new_text.extend([&text[from..range.start], &replacement]);
        from = range.end;
    }
    Some(new_text + &text[from..])
}

/// The extent of each outermost `key = value` that makes up `item`.
fn assignments_of(document: &Document, item: &Item) -> Vec<Range<usize>> {
    let inner_items = match &item.value {
        _ if document.is_written_as_assignment(item) => {
            let whole_assignment = item.key.start..item.span.end;
            return vec![whole_assignment];
        }
        Node::Array(tables) => Vec::from_iter(tables.iter()),
        Node::Table(table) => Vec::from_iter(table.iter().map(|(_, inner)| inner)),
        _ => Vec::new(),
    };
    inner_items.into_iter().flat_map(|inner| assignments_of(document, inner)).collect()
}
