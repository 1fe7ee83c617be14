//! Reading a .env file. Nothing in it is expanded or run, which the usual crate cannot promise.

use jarvis_registry::{Diagnostic, Problem};

use crate::names::is_variable_name;

/// A cause, and its fix. Neither quotes the line, which may hold a secret.
type Mistake = (&'static str, &'static str);

const BLANKS: [char; 2] = [' ', '\t'];

/// The names and values, in the file's order.
///
/// # Errors
/// For the first line that is not an assignment, a comment or blank.
pub fn parse(text: &str) -> Result<Vec<(String, String)>, Diagnostic> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let (mut rest, mut rows) = (text.trim_start(), Vec::new());
    while !rest.is_empty() {
        if rest.starts_with('#') {
            take_line(&mut rest);
        } else {
            let before = &text[..text.len() - rest.len()];
            rows.push(take_assignment(&mut rest).map_err(|(cause, fix)| {
                let line = before.matches('\n').count() + 1;
                Diagnostic::error(Problem::InvalidValue, format!("line {line} {cause}"))
                    .with_fix(fix)
            })?);
        }
        rest = rest.trim_start();
    }
    Ok(rows)
}

fn take_line<'a>(rest: &mut &'a str) -> &'a str {
    let line;
    (line, *rest) = rest.split_once('\n').unwrap_or((rest, ""));
    line
}

fn take_assignment(rest: &mut &str) -> Result<(String, String), Mistake> {
    let (left, right) = rest
        .split_once('=')
        .filter(|(left, _)| !left.contains('\n'))
        .ok_or(("has no `=`", "write it as NAME=value, or start it with `#`"))?;
    let after_export =
        left.trim_end().strip_prefix("export").filter(|name| name.starts_with(BLANKS));
    let name = after_export.unwrap_or(left).trim();
    if !is_variable_name(name) {
        return Err((
            "has no valid name before its `=`",
            "use ASCII letters, digits and `_`, and start with no digit",
        ));
    }
    *rest = right;
    let value = if starts_quoted(right.trim_start_matches(BLANKS)) {
        take_quoted(rest)?
    } else {
        take_unquoted(rest)
    };
    // A shell would set two variables here, and most other programs one.
    let is_assignment =
        |word: &str| word.split_once('=').is_some_and(|(name, _)| is_variable_name(name));
    if after_export.is_some()
        && !starts_quoted(right.trim_start_matches(BLANKS))
        && value.split(BLANKS).skip(1).any(is_assignment)
    {
        return Err((
            "seems to export several variables",
            "give each its own line, or put the value in quotes",
        ));
    }
    Ok((name.to_owned(), value))
}

fn starts_quoted(text: &str) -> bool {
    text.starts_with(['\'', '"']) || text.starts_with(r"\'")
}

/// A `#` starts a comment only after a blank, so `COLOR=#fff` keeps it.
fn take_unquoted(rest: &mut &str) -> String {
    let line = take_line(rest);
    let comment = line.match_indices('#').find(|&(at, _)| line[..at].ends_with(BLANKS));
    line[..comment.map_or(line.len(), |(at, _)| at)].trim().to_owned()
}

/// Pieces may touch, as in `'it'\''s'`, which is how shells write a quote.
fn take_quoted(rest: &mut &str) -> Result<String, Mistake> {
    const UNCLOSED: Mistake = ("opens a quote that is never closed", "add the closing quote");
    let mut value = String::new();
    *rest = rest.trim_start_matches(BLANKS);
    while starts_quoted(rest) {
        let (quote, inside) = rest.split_at(1);
        *rest = match quote {
            "\\" => {
                value.push('\'');
                &inside[1..]
            }
            "\"" if !is_windows_path(inside) => unescape(inside, &mut value).ok_or(UNCLOSED)?,
            _ => {
                let (piece, after) = inside.split_once(quote).ok_or(UNCLOSED)?;
                value.push_str(piece);
                after
            }
        };
    }
    match take_line(rest).trim().chars().next() {
        None | Some('#') => Ok(value),
        Some(_) => Err((
            "has more text after its closing quote",
            "put the whole value in one pair of quotes, and check that they are closed",
        )),
    }
}

/// In `"C:\new\tools"` nobody means a newline and a tab.
fn is_windows_path(text: &str) -> bool {
    matches!(text.as_bytes(), [drive, b':', b'\\', next, ..] if drive.is_ascii_alphabetic() && *next != b'\\')
}

/// Adds the text up to the closing `"` to `value`, and returns what follows.
fn unescape<'a>(inside: &'a str, value: &mut String) -> Option<&'a str> {
    let mut chars = inside.chars();
    loop {
        match chars.next()? {
            '"' => return Some(chars.as_str()),
            '\\' => match chars.next()? {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                't' => value.push('\t'),
                escaped @ ('"' | '\\' | '$' | '`') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            other => value.push(other),
        }
    }
}
