//! A list as one text, for a variable or a command line.

use toml::de::DeValue;
use toml_writer::{ToTomlValue, TomlStringBuilder};

/// Items between commas, or a TOML array of texts, in which an item can hold a comma.
pub(super) fn read(text: &str) -> Option<Vec<String>> {
    let inside = text.strip_prefix('[').map(str::trim_start);
    if inside.is_some_and(|inside| inside.starts_with(['"', '\'', ']'])) {
        let array = DeValue::parse(text).ok()?;
        let items = array.get_ref().as_array()?.iter();
        return items.map(|item| Some(item.get_ref().as_str()?.to_owned())).collect();
    }
    let items: Vec<_> = text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
    // `[a,b]` is an array whose quotes the shell took, while `[::1],b` is a list.
    let is_unquoted_array = inside.is_some() && !items[0].contains(']');
    (!is_unquoted_array).then(|| items.into_iter().map(str::to_owned).collect())
}

/// The text that [`read`] turns into `items`.
pub(super) fn write(items: &[String]) -> String {
    let plain = items.join(",");
    if !items.is_empty() && read(plain.trim()).is_some_and(|same| same == items) {
        return plain;
    }
    let quoted = items.iter().map(|item| TomlStringBuilder::new(item).as_basic().to_toml_value());
    format!("[{}]", quoted.collect::<Vec<_>>().join(", "))
}
