//! Parsing dotted keys in TOML's syntax, such as `mcp."a.b".enabled`.

use std::path::Path;

use super::{Document, Node};
use crate::model::Key;

/// The maximum number of names in a dotted key. Tables in a file have the same depth limit.
pub(crate) const MAX_NAMES: usize = 64;

/// Splits a dotted key into its names. Returns `None` if `text` is not a valid key.
pub(crate) fn parse_key(text: &str) -> Option<Key> {
    // A key with no special characters is simply split at its dots. A name such as `kimi/k2` is
    // then accepted. TOML would require quotes around that name, and quotes are awkward to type in
    // a shell.
    if !text.contains(['"', '\'', '=', '#', '[']) && !text.contains(char::is_whitespace) {
        let names = Key::from_iter(text.split('.'));
        let is_key = names.len() <= MAX_NAMES && names.iter().all(|name| !name.is_empty());
        return if is_key { Some(names) } else { None };
    }
    // Otherwise let the TOML parser read the key, as part of an assignment.
    let line = format!("{text} = 0");
    let document = Document::parse(Path::new(""), line.clone().into_bytes()).ok()?;
    let (mut table, mut names) = (&document.root, Vec::new());
    loop {
        let [(name, item)] = Vec::from_iter(table.iter())[..] else { return None };
        names.push(name);
        match &item.value {
            Node::Table(inner) => table = inner,
            // The value must be the `0` added above, at the end of the line. Otherwise `text`
            // contained more than a key.
            _ if item.span.end == line.len() && !text.contains('\n') => {
                return Some(Key::from_iter(names));
            }
            _ => return None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_as_toml_reads_it() {
        assert_eq!(*parse_key(r#"mcp."a.b".enabled"#).unwrap(), ["mcp", "a.b", "enabled"]);
        assert_eq!(Key::from_iter(["mcp", "a.b", "", "é"]).to_string(), r#"mcp."a.b".""."é""#);
        assert_eq!(*parse_key("models.kimi/k2").unwrap(), ["models", "kimi/k2"]);
        for text in ["", "a.", "a b", "a = 1 #", "[a]\nb", &["a"; 100].join(".")] {
            assert_eq!(parse_key(text), None, "{text}");
        }
    }
}
