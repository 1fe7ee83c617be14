//! When two names are the same, and when one is a slip for another.

/// The form in which names are compared: case and `-`/`_` make no difference.
pub(crate) fn folded(name: &str) -> String {
    let mut folded = name.replace('-', "_");
    folded.make_ascii_lowercase();
    folded
}

/// The candidate that `typed` most likely stands for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 128;
    if typed.len() > LONGEST {
        return None;
    }
    let typed = folded(typed.trim());
    let scored = candidates.into_iter().filter_map(|candidate| {
        let name = folded(candidate);
        let allowed = (name.len() / 3).clamp(1, 3);
        let distance = (typed.len().abs_diff(name.len()) <= allowed)
            .then(|| strsim::osa_distance(&typed, &name))
            .filter(|&distance| distance <= allowed);
        let overlaps =
            typed.len().min(name.len()) >= 4 && (name.contains(&typed) || typed.contains(&name));
        // A slip of the fingers is likelier than a missing or added word.
        let score = distance.or(overlaps.then(|| 4 + typed.len().abs_diff(name.len())))?;
        Some((score, candidate))
    });
    scored.min().map(|(_, candidate)| candidate)
}

pub(crate) const fn is_id(text: &str) -> bool {
    is_word(text.as_bytes(), true)
}

/// Whether a shell accepts `text` as the name of a variable: `[A-Za-z_][A-Za-z0-9_]*`.
pub const fn is_variable(text: &str) -> bool {
    is_word(text.as_bytes(), false) && !text.as_bytes()[0].is_ascii_digit()
}

const fn is_word(bytes: &[u8], with_dashes: bool) -> bool {
    let mut index = 0;
    while index < bytes.len() {
        let byte = bytes[index];
        // A leading dash would read as an option on a command line.
        let is_inner_dash = with_dashes && index > 0 && byte == b'-';
        if !(byte.is_ascii_alphanumeric() || byte == b'_' || is_inner_dash) {
            return false;
        }
        index += 1;
    }
    !bytes.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_and_parts_get_a_suggestion_and_strangers_none() {
        let suggest = |typed| closest(typed, ["tower", "subagent-fork", "search_worker"]);
        assert_eq!(suggest("towre"), Some("tower"));
        assert_eq!(suggest("SubagentFork"), Some("subagent-fork"));
        assert_eq!(suggest("fork"), Some("subagent-fork"));
        assert_eq!(suggest("tower_mode"), Some("tower"));
        assert_eq!(suggest("micro_compaction"), None);
        assert_eq!(suggest(""), None);
    }
}
