//! Converts a list to and from a single string, for an environment variable or the command line.

use toml::de::DeValue;
use toml_writer::{ToTomlValue, TomlStringBuilder};

/// Parses either a comma-separated list or a TOML array of strings. Only the array allows a comma
/// inside an item.
pub(crate) fn read(text: &str) -> Option<Vec<String>> {
    let after_bracket = text.strip_prefix('[').map(str::trim_start);
    if after_bracket.is_some_and(|after_bracket| after_bracket.starts_with(['"', '\'', ']'])) {
        let array = DeValue::parse(text).ok()?;
        let items = array.get_ref().as_array()?.iter();
        return items.map(|item| Some(item.get_ref().as_str()?.to_owned())).collect();
    }
    let items: Vec<_> = text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
    // `[a,b]` is rejected, because it was probably a TOML array before the shell removed the
    // quotes. `[::1],b` is a valid list, whose first item is an IPv6 address.
    let is_unquoted_array = after_bracket.is_some() && !items[0].contains(']');
    if is_unquoted_array {
        return None;
    }
    Some(items.into_iter().map(str::to_owned).collect())
}

/// Formats `items` so that [`read`] returns the same items. The plain form with commas is used
/// where possible.
pub(crate) fn write(items: &[String]) -> String {
    let plain = items.join(",");
    if !items.is_empty() && read(plain.trim()).is_some_and(|read_back| read_back == items) {
        return plain;
    }
    let quoted = items.iter().map(|item| TomlStringBuilder::new(item).as_basic().to_toml_value());
    format!("[{}]", quoted.collect::<Vec<_>>().join(", "))
}
