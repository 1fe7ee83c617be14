//! Which name a user meant.

use crate::text::folded;

/// How a typed name differs from a real one, the likeliest mistake first.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Mistake {
    SmallTypo(usize),
    LastWord,
    OtherWord,
    LargeTypo(usize),
    /// One contains the other, and is longer by this much.
    Part(usize),
}

/// Returns the candidate that the user most likely meant by `typed`, for a "did you mean" hint.
/// Returns `None` if no candidate is similar.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    all_closest(typed, candidates).first().copied()
}

/// The likeliest candidates, sorted. Naming only one of several would be a guess.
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
    let ranked =
        candidates.into_iter().filter_map(|name| Some((mistake(&typed, &folded(name))?, name)));
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    let best = ranked.chunk_by(|a, b| a.0 == b.0).next().unwrap_or_default();
    best.iter().take(MAX_SUGGESTIONS).map(|&(_, name)| name).collect()
}

/// "did you mean `a` or `b`?", or `None` without a name.
pub(crate) fn did_you_mean(names: &[&str]) -> Option<String> {
    (!names.is_empty()).then(|| format!("did you mean `{}`?", names.join("` or `")))
}

fn mistake(typed: &str, name: &str) -> Option<Mistake> {
    let (short, long) = if typed.len() < name.len() { (typed, name) } else { (name, typed) };
    let is_part =
        (short.len() >= 4 && long.contains(short)) || (typed.len() >= 3 && name.starts_with(typed));
    match (typos(typed, name), missing_word(short, long)) {
        (Some(count @ ..=1), _) => Some(Mistake::SmallTypo(count)),
        (_, Some(mistake)) => Some(mistake),
        (Some(count), _) => Some(Mistake::LargeTypo(count)),
        _ => is_part.then(|| Mistake::Part(long.len() - short.len())),
    }
}

/// Shared words allow no more typos, or a long prefix would make `X_CODE_MODEL` a typo of
/// `X_CODE_HOME`, and `X_TOP_K` one of `X_TOP_P`.
fn typos(typed: &str, name: &str) -> Option<usize> {
    let count = distance_within(typed, name, (name.len() / 3).clamp(1, 3))?;
    let typed_words: Vec<_> = typed.split(['_', '.']).collect();
    let changed = name.split(['_', '.']).filter(|word| !typed_words.contains(word));
    let allowed = match changed.map(str::len).sum() {
        // Only the separators differ, or the typed name has more.
        0 => 3,
        1 if typed.len() == name.len() => 0,
        letters => (letters / 3).max(1),
    };
    (count <= allowed).then_some(count)
}

/// Whether `typed` is almost certainly a misspelling of `name`.
///
/// This is stricter than [`closest`]. Use it where an unknown name may be correct, for example
/// because it belongs to another program. A difference in case or in `-` and `_` is not a typo.
pub fn is_typo(typed: &str, name: &str) -> bool {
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

/// `ACME_HOME` lacks one word of `ACME_CODE_HOME`.
fn missing_word(short: &str, long: &str) -> Option<Mistake> {
    let words: Vec<_> = long.split('_').collect();
    let is_missing = |&gap: &usize| [&words[..gap], &words[gap + 1..]].concat().join("_") == short;
    let gap = (0..words.len()).filter(|_| words.len() > 2).find(is_missing)?;
    Some(if gap + 1 == words.len() { Mistake::LastWord } else { Mistake::OtherWord })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typos_and_parts_get_a_suggestion_and_strangers_none() {
        let suggest = |typed| closest(typed, ["tower", "subagent-fork", "search_worker"]);
        assert_eq!(suggest("towre"), Some("tower"));
        assert_eq!(suggest("SubagentFork"), Some("subagent-fork"));
        assert_eq!(suggest("fork"), Some("subagent-fork"));
        assert_eq!(suggest("tower_mode"), Some("tower"));
        assert_eq!(suggest("micro_compaction"), None);
        assert_eq!(suggest(""), None);
    }
}
