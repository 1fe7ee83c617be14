//! Edits TOML text by cutting and inserting at the byte positions that the parser reported. Each
//! function returns the whole new text.
//!
//! The text is edited directly, because printing a parsed document would lose the byte order mark
//! and the CRLF line endings.

use std::ops::Range;

use super::{Document, Item, Node, Table};

/// A key and its item. A "route" is a list of steps that leads from the root of the document to a
/// table.
pub(super) type Step<'a> = (&'a str, &'a Item);

const BLANKS: [char; 2] = [' ', '\t'];

pub(super) fn set_value(document: &Document, item: &Item, value: &str) -> String {
    replaced(&document.text, item.span.clone(), value)
}

/// Adds `assignment`, such as `key = 1`, to the table at the end of `route`. `missing_tables` names
/// any tables that must first be created below that table, outermost first. The assignment then
/// goes into the innermost new table.
///
/// The new text follows the style that the file already has there: a header, braces or dotted keys.
pub(super) fn insert(
    document: &Document,
    route: &[Step<'_>],
    missing_tables: &[&str],
    assignment: &str,
) -> String {
    let text = &document.text;
    // The names of the tables from step `from` onwards, spelt as they are in the file.
    let names = |from: usize| {
        let written_names = route[from..].iter().map(|(_, item)| &text[item.key.clone()]);
        written_names.chain(missing_tables.iter().copied()).collect::<Vec<_>>()
    };
    let dotted = |from: usize| [&names(from)[..], &[assignment]].concat().join(".");
    let explicit_index = last_explicit_table(route);
    let first_dotted = explicit_index.map_or(0, |index| index + 1);
    if let Some(inline_table) = enclosing_inline_table(document, route) {
        return match last_assignment(document, inline_table.value.as_table()) {
            Some(last) => inserted(text, last.span.end, &format!(", {}", dotted(first_dotted))),
            None => inserted(text, inline_table.span.start + 1, &dotted(first_dotted)),
        };
    }

    if !missing_tables.is_empty() {
        return append_table(document, &names(0).join("."), assignment);
    }
    // `table_item` is `None` for the root table.
    let table_item = route.last().map(|&(_, item)| item);
    let table = table_item.map_or(Some(&document.root), |item| item.value.as_table());
    let (previous_item, line) = match (last_assignment(document, table), table_item) {
        (Some(last), _) => {
            (last, format!("{}{}", indent(text, last.key.start), dotted(first_dotted)))
        }
        (None, None) => return prepend(document, assignment),
        // The table is empty, and has a header of its own.
        (None, Some(header)) if first_dotted == route.len() => (header, assignment.to_owned()),
        // The table exists only as the parent of other tables, so it needs a header.
        (None, Some(_)) => return append_table(document, &names(0).join("."), assignment),
    };
    let end = line_end(text, previous_item.span.end);
    inserted(text, end, &format!("{}{line}", newline(text, end)))
}

/// The index of the last table in `route` that has a header or braces. The later tables in `route`
/// are written as dotted keys.
fn last_explicit_table(route: &[Step<'_>]) -> Option<usize> {
    route.iter().rposition(|(_, item)| item.span != item.key)
}

/// The nearest `{ ... }` table that is, or contains, the last table of `route`.
fn enclosing_inline_table<'a>(document: &Document, route: &[Step<'a>]) -> Option<&'a Item> {
    let (_, table) = route[last_explicit_table(route)?];
    if document.is_written_as_assignment(table) { Some(table) } else { None }
}

/// Adds the file's first top-level key. The key goes above the first header, and above the comments
/// that belong to that header.
fn prepend(document: &Document, assignment: &str) -> String {
    let text = &document.text;
    let (mut line_start, mut comments_start) = (line_start(text, 0), None);
    for line in text[line_start..].split_inclusive('\n') {
        let content = line.trim_start();
        if content.starts_with('[') {
            let newline = newline(text, line_start);
            let at = comments_start.unwrap_or(line_start);
            return inserted(text, at, &format!("{assignment}{newline}{newline}"));
        }
        // A `#:schema` line is an instruction for editors and must stay first, so such a line does
        // not count as a comment.
        let is_comment = content.starts_with('#') && !content.starts_with("#:");
        if !is_comment {
            comments_start = None;
        } else if comments_start.is_none() {
            comments_start = Some(line_start);
        }
        line_start += line.len();
    }
    let newline = newline(text, text.len());
    let lacks_final_newline =
        !text.trim_start_matches('\u{feff}').is_empty() && !text.ends_with('\n');
    format!("{text}{}{assignment}{newline}", if lacks_final_newline { newline } else { "" })
}

/// Adds the table `[name]` at the end of the file, after a blank line.
fn append_table(document: &Document, name: &str, assignment: &str) -> String {
    let text = &document.text;
    let newline = newline(text, text.len());
    let body = text.trim_start_matches('\u{feff}');
    let newlines_to_add = match body.strip_suffix('\n') {
        Some(rest) if rest.rsplit('\n').next().is_some_and(|line| line.trim().is_empty()) => 0,
        Some(_) => 1,
        None if body.is_empty() => 0,
        None => 2,
    };
    format!("{text}{}[{name}]{newline}{assignment}{newline}", newline.repeat(newlines_to_add))
}

/// Removes `item` from the table at the end of `route`. A comment on the same line is kept.
pub(super) fn remove(document: &Document, route: &[Step<'_>], item: &Item) -> String {
    let text = &document.text;
    let Some(inline_table) = enclosing_inline_table(document, route) else {
        let start = line_start(text, item.key.start) + indent(text, item.key.start).len();
        return cut(text, start..item.span.end);
    };

    // In an inline table, one of the commas next to the entry must be removed too.
    let ends = assignments(document, inline_table.value.as_table())
        .into_iter()
        .map(|entry| entry.span.end);
    let previous_end = ends.filter(|&end| end <= item.key.start).max();
    let previous_comma = previous_end.and_then(|end| comma_after(text, end));
    // `item.key` is only the last part of a dotted key, so find the entry's start from the
    // preceding comma or brace.
    let entry =
        next_token(text, previous_comma.unwrap_or(inline_table.span.start) + 1)..item.span.end;
    if let Some(comma) = comma_after(text, entry.end) {
        return if text[entry.end..comma].contains('\n') {
            cut(&cut(text, comma..comma + 1), entry)
        } else {
            cut(text, entry.start..comma + 1)
        };
    }
    match previous_comma {
        Some(comma) if text[comma..entry.start].contains('\n') => {
            replaced(&cut(text, entry), comma..comma + 1, "")
        }
        Some(comma) => replaced(text, comma..entry.end, ""),
        None => cut(text, entry),
    }
}

/// Removes a table and all its contents. `item` must not itself be an inline table. Comments are
/// kept.
///
/// If `item` is a dotted table inside an inline table, like `a` in `{ a.x = 1, a.y = 2 }`, each
/// call removes only one key. The caller must then repeat the call.
pub(super) fn remove_table(document: &Document, route: &[Step<'_>], item: &Item) -> String {
    let text = &document.text;
    if enclosing_inline_table(document, route).is_some()
        && let Some(last) = last_assignment(document, item.value.as_table())
    {
        return remove(document, route, last);
    }
    let mut ranges = Vec::new();
    add_lines_of(document, item, &mut ranges);
    ranges.sort_by_key(|range| range.start);
    let (mut kept_text, mut from) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        let cut = extent_of_cut(text, range);
        kept_text += &text[from..cut.start.max(from)];
        from = cut.end;
    }
    kept_text + &text[from..]
}

/// Adds to `ranges` every header and assignment that belongs to `item`. The item must not be inside
/// an inline table.
fn add_lines_of(document: &Document, item: &Item, ranges: &mut Vec<Range<usize>>) {
    let text = &document.text;
    let indent_end = |at: usize| line_start(text, at) + indent(text, at).len();
    if document.is_written_as_assignment(item) {
        ranges.push(indent_end(item.key.start)..item.span.end);
        return;
    }
    match &item.value {
        Node::Array(tables) => {
            tables.iter().for_each(|table| add_lines_of(document, table, ranges))
        }
        Node::Table(table) => {
            if text[item.span.clone()].starts_with('[') {
                ranges.push(item.span.clone());
            }
            table.iter().for_each(|(_, inner)| add_lines_of(document, inner, ranges));
        }
        _ => {}
    }
}

/// The `key = value` items written directly in `table`, dotted ones included.
fn assignments<'a>(document: &Document, table: Option<&'a Table>) -> Vec<&'a Item> {
    let mut items = Vec::new();
    for (_, item) in table.into_iter().flat_map(Table::iter) {
        if document.is_written_as_assignment(item) {
            items.push(item);
        } else if item.span == item.key {
            items.extend(assignments(document, item.value.as_table()));
        }
    }
    items
}

fn last_assignment<'a>(document: &Document, table: Option<&'a Table>) -> Option<&'a Item> {
    assignments(document, table).into_iter().max_by_key(|item| item.span.end)
}

/// The position of the comma after a value in an inline table, if there is one.
fn comma_after(text: &str, value_end: usize) -> Option<usize> {
    let token_start = next_token(text, value_end);
    if text[token_start..].starts_with(',') { Some(token_start) } else { None }
}

/// The first position from `from` onwards that is not white space or part of a comment.
fn next_token(text: &str, from: usize) -> usize {
    let mut rest = text[from..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    }
    text.len() - rest.len()
}

/// Removes `range` and the blanks after it. If nothing else is on the line, the whole line is
/// removed.
fn cut(text: &str, range: Range<usize>) -> String {
    replaced(text, extent_of_cut(text, range), "")
}

/// The range that [`cut`] removes.
fn extent_of_cut(text: &str, range: Range<usize>) -> Range<usize> {
    let (start, end) = (line_start(text, range.start), line_end(text, range.end));
    let after = text[range.end..end].trim_start_matches(BLANKS);
    if !after.is_empty() || !text[start..range.start].trim().is_empty() {
        return range.start..end - after.len();
    }
    match text[end..].find('\n') {
        Some(newline) => start..end + newline + 1,
        // The file had no final newline, so the result should not end with a newline either.
        None => without_newline(&text[..start]).len()..text.len(),
    }
}

fn replaced(text: &str, range: Range<usize>, replacement: &str) -> String {
    [&text[..range.start], replacement, &text[range.end..]].concat()
}

fn inserted(text: &str, at: usize, addition: &str) -> String {
    replaced(text, at..at, addition)
}

fn without_newline(text: &str) -> &str {
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
}

pub(super) fn line_start(text: &str, at: usize) -> usize {
    let after_bom = || text.len() - text.trim_start_matches('\u{feff}').len();
    text[..at].rfind('\n').map_or_else(after_bom, |newline| newline + 1)
}

/// The position of the CRLF or LF that ends the line.
fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |offset| at + offset)
}

pub(super) fn indent(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

/// The line ending, CRLF or LF, of the line at `at`. If that line has no line ending, the previous
/// line's ending is used.
pub(super) fn newline(text: &str, at: usize) -> &'static str {
    let newline_position =
        text[at..].find('\n').map(|offset| at + offset).or_else(|| text.rfind('\n'));
    if newline_position.is_some_and(|newline| text[..newline].ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}
