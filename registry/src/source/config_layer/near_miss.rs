//! Which key of a table the user meant. The table may hold keys that we do not know, so this is
//! stricter than the suggestions for a name that must be ours.

use crate::catalog::KnownKey;
use crate::report::is_typo;
use crate::text::folded;

const UNITS: [&str; 10] =
    ["ms", "millis", "s", "sec", "secs", "seconds", "minutes", "px", "bytes", "mb"];

/// With `one_word_counts`, `timeout` is close to a declared `tool_timeout_ms`.
pub(super) fn meant_keys(
    typed: &str,
    candidates: &[&KnownKey],
    one_word_counts: bool,
) -> Vec<&'static str> {
    let matching = |is_meant: &dyn Fn(&KnownKey) -> bool| -> Vec<_> {
        candidates.iter().filter(|key| is_meant(key)).map(|key| key.name).collect()
    };
    let (letters, words) = (letters_of(typed), words_of(typed));
    let misspelt = matching(&|key| is_typo(typed, key.name) || letters_of(key.name) == letters);
    if !misspelt.is_empty() {
        return misspelt;
    }
    matching(&|key| {
        let all = words_of(key.name);
        match &words[..] {
            _ if words == all => true,
            [word] => one_word_counts && key.is_declared && all.last() == Some(word),
            _ => {
                let mut rest = all.iter();
                words.iter().all(|word| rest.any(|other| other == word))
            }
        }
    })
}

/// The form in which `log.level`, `log_level` and `logLevel` are the same.
pub(super) fn letters_of(name: &str) -> String {
    folded(name).replace(['_', '.'], "")
}

/// Without a unit at the end.
fn words_of(name: &str) -> Vec<String> {
    let mut words: Vec<_> = folded(name).split('_').map(str::to_owned).collect();
    if words.len() > 1 {
        words.pop_if(|last| UNITS.contains(&last.as_str()));
    }
    words
}
