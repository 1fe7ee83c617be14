//! Cuts and insertions at the parser's spans. Printing a parsed document would lose the BOM and CRLF.

use std::ops::Range;

use super::{Document, Item, Table};

const BLANKS: [char; 2] = [' ', '\t'];

pub(super) fn set_value(document: &Document, item: &Item, value: &str) -> String {
    replaced(&document.text, item.span.clone(), value)
}

/// Adds `assignment` after the table's last entry, in the form that the table is written in.
pub(super) fn insert(document: &Document, table: &Item, assignment: &str) -> String {
    let text = &document.text;
    let last = assignments(document, table).into_iter().max_by_key(|item| item.span.end);
    if document.is_assigned(table) {
        return match last {
            Some(last) => inserted(text, last.span.end, &format!(", {assignment}")),
            None => inserted(text, table.span.start + 1, assignment),
        };
    }
    let has_header = table.span != table.key;
    let name = &text[table.key.clone()];
    let (after, line) = match last {
        Some(last) if has_header => (last, format!("{}{assignment}", indent(text, last.key.start))),
        Some(last) => (last, format!("{}{name}.{assignment}", indent(text, last.key.start))),
        None if has_header => (table, assignment.to_owned()),
        // So far the table exists only as the parent of others.
        None => return append_table(document, name, assignment),
    };
    let end = line_end(text, after.span.end);
    inserted(text, end, &format!("{}{line}", newline(text, end)))
}

pub(super) fn append_table(document: &Document, name: &str, assignment: &str) -> String {
    let text = &document.text;
    let newline = newline(text, text.len());
    let body = text.trim_start_matches('\u{feff}');
    let gap = match body.strip_suffix('\n') {
        _ if body.is_empty() => 0,
        Some(rest) if rest.rsplit('\n').next().is_some_and(|line| line.trim().is_empty()) => 0,
        Some(_) => 1,
        None => 2,
    };
    format!("{text}{}[{name}]{newline}{assignment}{newline}", newline.repeat(gap))
}

/// Removes an entry of `table`. A comment beside it stays.
pub(super) fn remove(document: &Document, table: &Item, item: &Item) -> String {
    let text = &document.text;
    if !document.is_assigned(table) {
        let start = line_start(text, item.key.start) + indent(text, item.key.start).len();
        return cut(text, start..item.span.end);
    }

    let entry = item.key.start..item.span.end;
    if let Some(comma) = comma_after(text, entry.end) {
        return if text[entry.end..comma].contains('\n') {
            cut(&cut(text, comma..comma + 1), entry)
        } else {
            cut(text, entry.start..comma + 1)
        };
    }
    let ends = assignments(document, table).into_iter().map(|other| other.span.end);
    let previous_end = ends.filter(|&end| end <= entry.start).max();
    match previous_end.and_then(|end| comma_after(text, end)) {
        Some(comma) if text[comma..entry.start].contains('\n') => {
            replaced(&cut(text, entry), comma..comma + 1, "")
        }
        Some(comma) => replaced(text, comma..entry.end, ""),
        None => cut(text, entry),
    }
}

/// The `key = value` items written directly in `table`, dotted ones included.
fn assignments<'a>(document: &Document, table: &'a Item) -> Vec<&'a Item> {
    let mut found = Vec::new();
    for (_, item) in table.value.as_table().into_iter().flat_map(Table::iter) {
        if document.is_assigned(item) {
            found.push(item);
        } else if item.span == item.key {
            found.extend(assignments(document, item));
        }
    }
    found
}

/// The comma that follows a value in an inline table, past any blanks and comments.
fn comma_after(text: &str, value_end: usize) -> Option<usize> {
    let mut rest = text[value_end..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n')?.1.trim_start();
    }
    rest.starts_with(',').then(|| text.len() - rest.len())
}

/// Removes `range` and the blanks after it, and its line if nothing else is on it.
fn cut(text: &str, range: Range<usize>) -> String {
    let (start, end) = (line_start(text, range.start), line_end(text, range.end));
    let after = text[range.end..end].trim_start_matches(BLANKS);
    if !after.is_empty() || !text[start..range.start].trim().is_empty() {
        return replaced(text, range.start..end - after.len(), "");
    }
    match text[end..].find('\n') {
        Some(newline) => replaced(text, start..end + newline + 1, ""),
        // The file had no final newline, and keeps having none.
        None => without_newline(&text[..start]).to_owned(),
    }
}

fn replaced(text: &str, range: Range<usize>, with: &str) -> String {
    [&text[..range.start], with, &text[range.end..]].concat()
}

fn inserted(text: &str, at: usize, what: &str) -> String {
    replaced(text, at..at, what)
}

fn without_newline(text: &str) -> &str {
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
}

fn line_start(text: &str, at: usize) -> usize {
    let after_bom = || text.len() - text.trim_start_matches('\u{feff}').len();
    text[..at].rfind('\n').map_or_else(after_bom, |newline| newline + 1)
}

/// Where the line's CRLF or LF begins.
fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |offset| at + offset)
}

fn indent(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

/// The line ending in use at `at`, or else last before it.
fn newline(text: &str, at: usize) -> &'static str {
    let nearest = text[at..].find('\n').map(|offset| at + offset).or_else(|| text.rfind('\n'));
    if nearest.is_some_and(|newline| text[..newline].ends_with('\r')) { "\r\n" } else { "\n" }
}
