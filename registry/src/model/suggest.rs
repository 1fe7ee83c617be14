//! Guessing which name a user meant, for a "did you mean" hint.

use crate::text::folded;

/// How a typed name differs from a real name. The variants are ordered with the likeliest mistake
/// first.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Mistake {
    /// The names are this many edits apart. The number is 0 or 1.
    SmallTypo(usize),
    /// One name is the other without its last word.
    MissingLastWord,
    /// One name is the other without one word, and that word is not the last.
    MissingOtherWord,
    /// The names are this many edits apart. The number is 2 or more.
    LargeTypo(usize),
    /// One name contains the other, and is this many bytes longer.
    Substring(usize),
}

/// Returns the candidate that the user most likely meant by `typed`, for a "did you mean" hint.
/// Returns `None` if no candidate is similar.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    all_closest(typed, candidates).first().copied()
}

/// Like [`closest`], but if several candidates are equally likely, returns up to three of them,
/// sorted by name.
pub(crate) fn all_closest<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    const MAX_NAME_LEN: usize = 128;
    const MAX_SUGGESTIONS: usize = 3;
    if typed.len() > MAX_NAME_LEN {
        return Vec::new();
    }
    let typed = folded(typed.trim());
    let mut ranked_names = Vec::new();
    for name in candidates {
        if let Some(mistake) = mistake(&typed, &folded(name)) {
            ranked_names.push((mistake, name));
        }
    }
    ranked_names.sort_unstable();
    let best_names = ranked_names.chunk_by(|a, b| a.0 == b.0).next().unwrap_or_default();
    best_names.iter().take(MAX_SUGGESTIONS).map(|&(_, name)| name).collect()
}

/// Formats the hint "did you mean `a` or `b`?". Returns `None` if `names` is empty.
pub(crate) fn did_you_mean(names: &[&str]) -> Option<String> {
    if names.is_empty() {
        return None;
    }
    Some(format!("did you mean `{}`?", names.join("` or `")))
}

/// The mistake that could turn `name` into `typed`, or `None` if the two are unrelated.
fn mistake(typed: &str, name: &str) -> Option<Mistake> {
    let (shorter_name, longer_name) =
        if typed.len() < name.len() { (typed, name) } else { (name, typed) };
    let is_substring = (shorter_name.len() >= 4 && longer_name.contains(shorter_name))
        || (typed.len() >= 3 && name.starts_with(typed));
    match (typo_count(typed, name), missing_word(shorter_name, longer_name)) {
        (Some(count @ ..=1), _) => Some(Mistake::SmallTypo(count)),
        (_, Some(mistake)) => Some(mistake),
        (Some(count), _) => Some(Mistake::LargeTypo(count)),
        _ if is_substring => Some(Mistake::Substring(longer_name.len() - shorter_name.len())),
        _ => None,
    }
}

/// The number of edits between `typed` and `name`, or `None` if there are too many edits for a
/// typo.
///
/// The length of the whole name sets a first limit on the edits. The length of the words that
/// differ can lower that limit. Without the lower limit, a long shared prefix would make
/// `X_CODE_MODEL` a typo of `X_CODE_HOME`.
fn typo_count(typed: &str, name: &str) -> Option<usize> {
    let count = distance_within(typed, name, (name.len() / 3).clamp(1, 3))?;
    let typed_words: Vec<_> = typed.split(['_', '.']).collect();
    let changed_words = name.split(['_', '.']).filter(|word| !typed_words.contains(word));
    let allowed_edits = match changed_words.map(str::len).sum() {
        // Every word of `name` was typed, so the edits are only extra words or wrong separators.
        0 => 3,
        // If the differing word is a single letter, the names mean different things: `X_TOP_K` is
        // not a typo of `X_TOP_P`.
        1 if typed.len() == name.len() => 0,
        letters => (letters / 3).max(1),
    };
    if count <= allowed_edits { Some(count) } else { None }
}

/// Whether `typed` is almost certainly a misspelling of `name`.
///
/// This function is stricter than [`closest`]. Use it when a name that we do not recognise may
/// still be valid, for example because the name belongs to another program. A difference in case or
/// in `-` and `_` is not a typo.
pub fn is_typo(typed: &str, name: &str) -> bool {
    const MIN_NAME_LEN: usize = 6;
    if name.len() < MIN_NAME_LEN {
        return false;
    }
    let max_distance = if name.len() < 12 { 1 } else { 2 };
    distance_within(&folded(typed), &folded(name), max_distance)
        .is_some_and(|distance| distance > 0)
}

/// The edit distance between `a` and `b`, or `None` if it is more than `max_distance`.
fn distance_within(a: &str, b: &str, max_distance: usize) -> Option<usize> {
    if a == b {
        return Some(0);
    }
    if a.len().abs_diff(b.len()) > max_distance {
        return None;
    }
    // A letter that is in `a` but not in `b` needs an edit. Counting these letters is far cheaper
    // than computing the distance.
    let missing_letters =
        a.bytes().filter(|&byte| byte.is_ascii() && !b.bytes().any(|b_byte| b_byte == byte));
    if missing_letters.count() > max_distance {
        return None;
    }
    let distance = strsim::osa_distance(a, b);
    if distance <= max_distance { Some(distance) } else { None }
}

/// Checks whether `shorter_name` is `longer_name` without one word. For example, `ACME_HOME` is
/// `ACME_CODE_HOME` without `CODE`. `longer_name` must have at least three words.
fn missing_word(shorter_name: &str, longer_name: &str) -> Option<Mistake> {
    // The names must start with the same letter, unless the missing word is the first word. This
    // quick check rules out most names.
    let (short_bytes, long_bytes) = (shorter_name.as_bytes(), longer_name.as_bytes());
    if short_bytes.first() != long_bytes.first() && !long_bytes.ends_with(short_bytes) {
        return None;
    }
    let words: Vec<_> = longer_name.split('_').collect();
    if words.len() < 3 {
        return None;
    }
    let is_missing =
        |&gap: &usize| [&words[..gap], &words[gap + 1..]].concat().join("_") == shorter_name;
    let gap = (0..words.len()).find(is_missing)?;
    Some(if gap + 1 == words.len() { Mistake::MissingLastWord } else { Mistake::MissingOtherWord })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typos_and_substrings_get_a_suggestion_and_unrelated_names_do_not() {
        let suggest = |typed| closest(typed, ["tower", "subagent-fork", "search_worker"]);
        assert_eq!(suggest("towre"), Some("tower"));
        assert_eq!(suggest("SubagentFork"), Some("subagent-fork"));
        assert_eq!(suggest("fork"), Some("subagent-fork"));
        assert_eq!(suggest("tower_mode"), Some("tower"));
        assert_eq!(suggest("micro_compaction"), None);
        assert_eq!(suggest(""), None);
    }
}
