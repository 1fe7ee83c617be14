//! Parsing and printing dotted keys in TOML's syntax, such as `mcp."a.b".enabled`.

use std::path::Path;

use crate::config::{Document, Node, key_to_toml};

/// The maximum number of names in a dotted key. Tables in a file have the same depth limit.
pub(super) const MAX_NAMES: usize = 64;

/// Joins `names` with dots, and adds quotes where TOML requires them.
pub(crate) fn dotted(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    Vec::from_iter(names.into_iter().map(|name| key_to_toml(name.as_ref()))).join(".")
}

/// Splits a dotted key into its names. Returns `None` if `text` is not a valid key.
pub(crate) fn parse(text: &str) -> Option<Vec<String>> {
    // A key with no special characters is simply split at its dots. A name such as `kimi/k2` is
    // then accepted. TOML would require quotes around that name, and quotes are awkward to type in
    // a shell.
    if !text.contains(['"', '\'', '=', '#', '[']) && !text.contains(char::is_whitespace) {
        let names = Vec::from_iter(text.split('.').map(str::to_owned));
        let is_key = names.len() <= MAX_NAMES && names.iter().all(|name| !name.is_empty());
        return if is_key { Some(names) } else { None };
    }
    // Otherwise let the TOML parser read the key, as part of an assignment.
    let line = format!("{text} = 0");
    let document = Document::parse(Path::new(""), line.clone().into_bytes()).ok()?;
    let (mut table, mut names) = (&document.root, Vec::new());
    loop {
        let [(name, item)] = Vec::from_iter(table.iter())[..] else { return None };
        names.push(name.to_owned());
        match &item.value {
            Node::Table(inner) => table = inner,
            // The value must be the `0` added above, at the end of the line. Otherwise `text`
            // contained more than a key.
            _ if item.span.end == line.len() && !text.contains('\n') => return Some(names),
            _ => return None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_as_toml_reads_it() {
        assert_eq!(parse(r#"mcp."a.b".enabled"#).unwrap(), ["mcp", "a.b", "enabled"]);
        assert_eq!(dotted(["mcp", "a.b", "", "é"]), r#"mcp."a.b".""."é""#);
        assert_eq!(parse("models.kimi/k2").unwrap(), ["models", "kimi/k2"]);
        for text in ["", "a.", "a b", "a = 1 #", "[a]\nb", &["a"; 100].join(".")] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
