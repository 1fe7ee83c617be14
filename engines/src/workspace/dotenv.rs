//! Parses a .env file. Nothing in the file is expanded or run. We do not use the `dotenvy` crate,
//! because it expands `$NAME` in values.
//!
//! Each `take_*` function parses the start of `rest`, and advances `rest` past what it has read.
//!
//! | In the file | Meaning |
//! |---|---|
//! | `export A=1`, `A = 1` | the same as `A=1`; if a name comes twice, the last wins |
//! | `# text`, `A=1 # text` | comments; in a value, `#` starts one only after a space |
//! | `A='text'` | exactly that text, which may span lines |
//! | `A="text"` | likewise, but `\n`, `\r`, `\t`, `\"`, `\\` and `\$` are escapes |
//! | `A="C:\Users\new"` | a Windows path, kept as it is; `"C:\new"` could be either, and is refused |
//!
//! A CR inside quotes is kept only if the file's first line ends with LF alone.

use jarvis_registry::{Diagnostic, Problem};

use crate::resolve::names::is_variable_name;

/// The description of a syntax error, and how to fix it. Neither text quotes the line, because the
/// line may hold a secret.
type SyntaxError = (&'static str, &'static str);

const BLANKS: [char; 2] = [' ', '\t'];
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Returns the names and values, in the order of the file.
///
/// # Errors
/// Fails at the first line that is not an assignment, a comment or blank.
pub fn parse(text: &str) -> Result<Vec<(String, String)>, Diagnostic> {
    let text = text.trim_start_matches('\u{feff}');
    // The first line shows the file's line ending. In an LF file, such as our `proxy.env`, a quoted
    // CR belongs to the value and must be kept.
    let uses_lf = text.matches(LINE_ENDS).next() == Some("\n");
    let text = if uses_lf { text.to_owned() } else { with_lf_line_ends(text) };
    let mut rest = text.trim_start();
    let mut variables = Vec::new();
    while !rest.is_empty() {
        if rest.starts_with('#') {
            take_line(&mut rest);
        } else {
            let before = &text[..text.len() - rest.len()];
            variables.push(take_assignment(&mut rest).map_err(|(cause, fix)| {
                let line = with_lf_line_ends(before).matches('\n').count() + 1;
                Diagnostic::error(Problem::InvalidValue, format!("line {line} {cause}"))
                    .with_fix(fix)
            })?);
        }
        rest = rest.trim_start();
    }
    Ok(variables)
}

fn with_lf_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn take_line<'a>(rest: &mut &'a str) -> &'a str {
    let line;
    (line, *rest) = rest.split_once(LINE_ENDS).unwrap_or((rest, ""));
    line
}

fn take_assignment(rest: &mut &str) -> Result<(String, String), SyntaxError> {
    let (before_equals, after_equals) = rest
        .split_once('=')
        .filter(|(before_equals, _)| !before_equals.contains(LINE_ENDS))
        .ok_or(("has no `=`", "write it as NAME=value, or start it with `#`"))?;
    let after_export =
        before_equals.trim_end().strip_prefix("export").filter(|name| name.starts_with(BLANKS));
    let name = after_export.unwrap_or(before_equals).trim();
    if !is_variable_name(name) {
        return Err((
            "has no valid name before its `=`",
            "use ASCII letters, digits and `_`, and start with no digit",
        ));
    }
    *rest = after_equals;
    if starts_with_quote(after_equals.trim_start_matches(BLANKS)) {
        return Ok((name.to_owned(), take_quoted(rest)?));
    }
    let value = take_unquoted(rest);
    // For `export A=1 B=2`, a shell sets two variables, but most .env readers set only `A`. We
    // refuse such a line rather than guess.
    let is_assignment =
        |word: &str| word.split_once('=').is_some_and(|(name, _)| is_variable_name(name));
    if after_export.is_some() && value.split(BLANKS).skip(1).any(is_assignment) {
        return Err((
            "seems to export several variables",
            "give each its own line, or put the value in quotes",
        ));
    }
    Ok((name.to_owned(), value))
}

fn starts_with_quote(text: &str) -> bool {
    text.starts_with(['\'', '"']) || text.starts_with(r"\'")
}

/// Reads a value without quotes. A `#` starts a comment only after a space or a tab, so the value
/// of `COLOR=#fff` is `#fff`.
fn take_unquoted(rest: &mut &str) -> String {
    let line = take_line(rest);
    let comment = line.match_indices('#').find(|&(at, _)| line[..at].ends_with(BLANKS));
    line[..comment.map_or(line.len(), |(at, _)| at)].trim().to_owned()
}

/// Reads a value in quotes. It may consist of several quoted pieces with nothing between them, as
/// in `'it'\''s'`, which is how a shell writes a quote inside quotes.
fn take_quoted(rest: &mut &str) -> Result<String, SyntaxError> {
    const UNCLOSED: SyntaxError = ("opens a quote that is never closed", "add the closing quote");
    let mut value = String::new();
    *rest = rest.trim_start_matches(BLANKS);
    while starts_with_quote(rest) {
        let (quote, inside) = rest.split_at(1);
        *rest = match quote {
            // This is `\'`, an escaped quote between two pieces.
            "\\" => {
                value.push('\'');
                &inside[1..]
            }
            "\"" if !is_windows_path(inside)? => unescape(inside, &mut value).ok_or(UNCLOSED)?,
            _ => {
                let (piece, after) = inside.split_once(quote).ok_or(UNCLOSED)?;
                value.push_str(piece);
                after
            }
        };
    }
    if !is_end_of_value(take_line(rest)) {
        return Err((
            "has more text after its closing quote",
            "put the whole value in one pair of quotes, and check that they are closed",
        ));
    }
    Ok(value)
}

/// Whether nothing but blanks or a comment is left on the first line of `text`.
fn is_end_of_value(mut text: &str) -> bool {
    matches!(take_line(&mut text).trim().chars().next(), None | Some('#'))
}

/// Whether the text after an opening `"` is a path such as `C:\Users\new`, whose backslashes are no
/// escapes. Fails if it could as well be either, as `C:\new` could.
fn is_windows_path(inside: &str) -> Result<bool, SyntaxError> {
    let literal = inside.split_once('"').filter(|(_, after)| is_end_of_value(after));
    let Some((literal, _)) = literal else { return Ok(false) };
    if !after_drive(literal).is_some_and(|rest| rest.starts_with('\\') && !rest.starts_with(r"\\"))
    {
        return Ok(false);
    }
    let mut decoded = String::new();
    let is_closed = unescape(inside, &mut decoded).is_some_and(is_end_of_value);
    let has_other_backslash = literal
        .replace(r"\\", "")
        .split('\\')
        .skip(1)
        .any(|after| !after.is_empty() && !after.starts_with(['n', 'r', 't', '$', '`']));
    let is_path = |path| !after_drive(path).unwrap_or(path).contains([':', '<', '>', '|', '?']);
    match (literal.split(';').all(is_path), is_closed && !has_other_backslash) {
        _ if decoded == literal || !is_closed => Ok(true),
        (true, false) => Ok(true),
        (false, true) => Ok(false),
        _ => Err((
            "could be a Windows path, or text with escapes such as `\\n`",
            "put a path in single quotes; in a text, type a line break or a tab as it is",
        )),
    }
}

/// What follows the `C:` at the start of `path`.
fn after_drive(path: &str) -> Option<&str> {
    path.strip_prefix(|c: char| c.is_ascii_alphabetic())?.strip_prefix(':')
}

/// Appends the text before the closing `"` to `value`, with its escape sequences decoded. Returns
/// the text after that quote, or `None` if there is no closing quote.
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
