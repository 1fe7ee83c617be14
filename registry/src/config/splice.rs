//! Cuts and insertions at the parser's spans. Printing a parsed document would lose the BOM and CRLF.

use std::ops::Range;

use super::{Document, Item, Node, Table};

/// A key, and what it holds. A list of these leads from the root to a table.
pub(super) type Step<'a> = (&'a str, &'a Item);

const BLANKS: [char; 2] = [' ', '\t'];

pub(super) fn set_value(document: &Document, item: &Item, value: &str) -> String {
    replaced(&document.text, item.span.clone(), value)
}

/// Adds `assignment` to the table at the end of `route`, or to the tables `missing` below it, in
/// the form that the file is written in there.
pub(super) fn insert(
    document: &Document,
    route: &[Step<'_>],
    missing: &[&str],
    assignment: &str,
) -> String {
    let text = &document.text;
    // The names from one step on, as the user spells them.
    let names = |from: usize| {
        let written = route[from..].iter().map(|(_, item)| &text[item.key.clone()]);
        written.chain(missing.iter().copied()).collect::<Vec<_>>()
    };
    let dotted = |from: usize| [&names(from)[..], &[assignment]].concat().join(".");
    let enclosing = enclosing(route);
    let below = enclosing.map_or(0, |index| index + 1);
    if let Some(inline) =
        enclosing.map(|index| route[index].1).filter(|item| document.is_assigned(item))
    {
        return match last_assignment(document, inline.value.as_table()) {
            Some(last) => inserted(text, last.span.end, &format!(", {}", dotted(below))),
            None => inserted(text, inline.span.start + 1, &dotted(below)),
        };
    }

    let own = route.last().map(|&(_, item)| item);
    let table = own.map_or(Some(&document.root), |item| item.value.as_table());
    let (after, line) = match (last_assignment(document, table), own) {
        _ if !missing.is_empty() => return append_table(document, &names(0).join("."), assignment),
        (Some(last), _) => (last, format!("{}{}", indent(text, last.key.start), dotted(below))),
        (None, None) => return prepend(document, assignment),
        (None, Some(header)) if below == route.len() => (header, assignment.to_owned()),
        // So far the table exists only as the parent of others.
        (None, Some(_)) => return append_table(document, &names(0).join("."), assignment),
    };
    let end = line_end(text, after.span.end);
    inserted(text, end, &format!("{}{line}", newline(text, end)))
}

/// The last step that has a header or braces. The keys of those after it are written with dots.
fn enclosing(route: &[Step<'_>]) -> Option<usize> {
    route.iter().rposition(|(_, item)| item.span != item.key)
}

/// The first top-level key goes above the first header, and above the comments on that header.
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
        // An editor's `#:schema` line must stay first.
        let is_comment = content.starts_with('#') && !content.starts_with("#:");
        comments_start = comments_start.or(Some(line_start)).filter(|_| is_comment);
        line_start += line.len();
    }
    let newline = newline(text, text.len());
    let is_unfinished = !text.trim_start_matches('\u{feff}').is_empty() && !text.ends_with('\n');
    format!("{text}{}{assignment}{newline}", if is_unfinished { newline } else { "" })
}

fn append_table(document: &Document, name: &str, assignment: &str) -> String {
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

/// Removes an entry of the table at the end of `route`. A comment beside it stays.
pub(super) fn remove(document: &Document, route: &[Step<'_>], item: &Item) -> String {
    let text = &document.text;
    let enclosing = enclosing(route).map(|index| route[index].1);
    let Some(inline) = enclosing.filter(|table| document.is_assigned(table)) else {
        let start = line_start(text, item.key.start) + indent(text, item.key.start).len();
        return cut(text, start..item.span.end);
    };

    let ends =
        assignments(document, inline.value.as_table()).into_iter().map(|other| other.span.end);
    let previous_end = ends.filter(|&end| end <= item.key.start).max();
    let previous_comma = previous_end.and_then(|end| comma_after(text, end));
    // A dotted key starts before its last part.
    let entry = next_token(text, previous_comma.unwrap_or(inline.span.start) + 1)..item.span.end;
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

/// Removes an entry that is written with headers or dotted keys, and all that is below it. Comments
/// stay. Inside braces it removes only one of the keys, and must be called again.
pub(super) fn remove_table(document: &Document, route: &[Step<'_>], item: &Item) -> String {
    let text = &document.text;
    if enclosing(route).is_some_and(|index| document.is_assigned(route[index].1))
        && let Some(last) = last_assignment(document, item.value.as_table())
    {
        return remove(document, route, last);
    }
    let mut ranges = Vec::new();
    add_lines_of(document, item, &mut ranges);
    ranges.sort_by_key(|range| range.start);
    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        let cut = extent_of_cut(text, range);
        kept += &text[from..cut.start.max(from)];
        from = cut.end;
    }
    kept + &text[from..]
}

/// The headers and the assignments of `item`, which is not inside braces.
fn add_lines_of(document: &Document, item: &Item, ranges: &mut Vec<Range<usize>>) {
    let text = &document.text;
    let from_line_start = |at: usize| line_start(text, at) + indent(text, at).len();
    if document.is_assigned(item) {
        return ranges.push(from_line_start(item.key.start)..item.span.end);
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
    let mut found = Vec::new();
    for (_, item) in table.into_iter().flat_map(Table::iter) {
        if document.is_assigned(item) {
            found.push(item);
        } else if item.span == item.key {
            found.extend(assignments(document, item.value.as_table()));
        }
    }
    found
}

fn last_assignment<'a>(document: &Document, table: Option<&'a Table>) -> Option<&'a Item> {
    assignments(document, table).into_iter().max_by_key(|item| item.span.end)
}

/// The comma that follows a value in an inline table.
fn comma_after(text: &str, value_end: usize) -> Option<usize> {
    Some(next_token(text, value_end)).filter(|&at| text[at..].starts_with(','))
}

/// Past any blanks, line ends and comments.
fn next_token(text: &str, from: usize) -> usize {
    let mut rest = text[from..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    }
    text.len() - rest.len()
}

/// Removes `range` and the blanks after it, and its line if nothing else is on it.
fn cut(text: &str, range: Range<usize>) -> String {
    replaced(text, extent_of_cut(text, range), "")
}

fn extent_of_cut(text: &str, range: Range<usize>) -> Range<usize> {
    let (start, end) = (line_start(text, range.start), line_end(text, range.end));
    let after = text[range.end..end].trim_start_matches(BLANKS);
    if !after.is_empty() || !text[start..range.start].trim().is_empty() {
        return range.start..end - after.len();
    }
    match text[end..].find('\n') {
        Some(newline) => start..end + newline + 1,
        // The file had no final newline, and keeps having none.
        None => without_newline(&text[..start]).len()..text.len(),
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
