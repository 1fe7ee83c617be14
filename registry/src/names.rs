//! When two names are the same, and when one is a slip for another.

/// The form in which names are compared: case and `-`/`_` make no difference.
pub fn folded(name: &str) -> String {
    let mut folded = name.replace('-', "_");
    folded.make_ascii_lowercase();
    folded
}

/// Orders names as their [`folded`] forms would.
pub(crate) fn compare_folded(a: &str, b: &str) -> std::cmp::Ordering {
    let fold = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    a.bytes().map(fold).cmp(b.bytes().map(fold))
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
        let (short, long) =
            if typed.len() < name.len() { (&typed, &name) } else { (&name, &typed) };
        let is_part = (short.len() >= 4 && long.contains(short.as_str()))
            || (typed.len() >= 3 && name.starts_with(&typed));
        // From the likeliest mistake to the least likely.
        let rank = match distance_within(&typed, &name, (name.len() / 3).clamp(1, 3)) {
            Some(slips @ ..=1) => slips,
            _ if lacks_one_word(short, long) => 2,
            Some(slips) => slips + 1,
            None if is_part => 4 + long.len() - short.len(),
            None => return None,
        };
        Some((rank, candidate))
    });
    scored.min().map(|(_, candidate)| candidate)
}

/// Stricter than [`closest`]: for where `typed` may well be a name of someone else's.
pub fn is_slip(typed: &str, name: &str) -> bool {
    name.len() >= 6
        && matches!(
            distance_within(&folded(typed), &folded(name), if name.len() < 12 { 1 } else { 2 }),
            Some(1..)
        )
}

fn distance_within(a: &str, b: &str, most: usize) -> Option<usize> {
    (a.len().abs_diff(b.len()) <= most)
        .then(|| strsim::osa_distance(a, b))
        .filter(|&distance| distance <= most)
}

/// As `ACME_HOME` does beside `ACME_CODE_HOME`.
fn lacks_one_word(short: &str, long: &str) -> bool {
    let words: Vec<_> = long.split('_').collect();
    words.len() > 2
        && (0..words.len())
            .any(|gap| [&words[..gap], &words[gap + 1..]].concat().join("_") == short)
}

pub(crate) const fn or_none(names: Option<&'static [&'static str]>) -> &'static [&'static str] {
    match names {
        Some(names) => names,
        None => &[],
    }
}

pub(crate) const fn are_ids(first: &str, others: &[&str]) -> bool {
    is_word(first.as_bytes(), true)
        && match others {
            [next, rest @ ..] => are_ids(next, rest),
            [] => true,
        }
}

pub(crate) const fn are_variables(first: &str, others: &[&str]) -> bool {
    is_variable(first)
        && match others {
            [next, rest @ ..] => are_variables(next, rest),
            [] => true,
        }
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
