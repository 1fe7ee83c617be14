//! Finds custom headers that are valid HTTP, but that break a request or have no effect.

use http::header::{CONTENT_LENGTH, HOST, TRANSFER_ENCODING};
use jarvis_registry::user_text::unexpanded_variable;
use jarvis_registry::{ConfigValue, Diagnostic, Problem};

use super::USER_AGENT;

/// Checks the `custom_headers` in the table of one provider or service.
pub(crate) fn check_table(table: ConfigValue<'_>) -> impl Iterator<Item = Diagnostic> {
    let headers = table.get("custom_headers").into_iter().flat_map(ConfigValue::entries);
    headers.filter_map(|(name, value)| {
        let finding = check_name(name.trim()).or_else(|| unexpanded_variable(value.text()?));
        Some(finding?.at(value.location()))
    })
}

/// Warns if a custom header called `name` clashes with a header that the HTTP client or Jarvis
/// sets.
pub(crate) fn check_name(name: &str) -> Option<Diagnostic> {
    let (cause, fix) = if [HOST, CONTENT_LENGTH, TRANSFER_ENCODING]
        .iter()
        .any(|reserved| reserved == name)
    {
        ("is set by the HTTP client, so a custom one is ignored or breaks requests", "remove it")
    } else if name != USER_AGENT && name.eq_ignore_ascii_case(USER_AGENT) {
        (
            "joins the real `User-Agent`, and does not replace it",
            "remove it, or spell it `User-Agent` in the provider's `custom_headers`",
        )
    } else {
        return None;
    };
    Some(
        Diagnostic::warning(Problem::Conflict, format!("the header `{name}` {cause}"))
            .with_fix(fix),
    )
}
