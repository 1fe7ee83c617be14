//! Which name a user meant.

use crate::text::folded;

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
            Some(typos @ ..=1) => typos,
            _ if lacks_one_word(short, long) => 2,
            Some(typos) => typos + 1,
            None if is_part => 4 + long.len() - short.len(),
            None => return None,
        };
        Some((rank, candidate))
    });
    scored.min().map(|(_, candidate)| candidate)
}

/// Stricter than [`closest`]: for where `typed` may well be a name of someone else's.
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

/// As `ACME_HOME` does beside `ACME_CODE_HOME`.
fn lacks_one_word(short: &str, long: &str) -> bool {
    let words: Vec<_> = long.split('_').collect();
    words.len() > 2
        && (0..words.len())
            .any(|gap| [&words[..gap], &words[gap + 1..]].concat().join("_") == short)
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
