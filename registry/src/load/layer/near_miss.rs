//! Guessing which declared config key a user meant, when a file has an unknown key. The unknown key
//! may be valid, because the program can read keys that it does not declare. So we require a closer
//! match here than we do for a flag's name.

use crate::declare::KnownKey;
use crate::model::is_typo;
use crate::text::folded;

const UNITS: [&str; 10] =
    ["ms", "millis", "s", "sec", "secs", "seconds", "minutes", "px", "bytes", "mb"];

/// The names of the `candidates` that the user may have meant by `typed`. If `last_word_is_enough`
/// is set, a single typed word matches each declared key that ends in that word. For example,
/// `timeout` matches `tool_timeout_ms`.
pub(super) fn likely_keys(
    typed: &str,
    candidates: &[&KnownKey],
    last_word_is_enough: bool,
) -> Vec<&'static str> {
    let matching = |is_meant: &dyn Fn(&KnownKey) -> bool| -> Vec<_> {
        candidates.iter().filter(|key| is_meant(key)).map(|key| key.name).collect()
    };
    let (letters, words) = (letters_of(typed), words_of(typed));
    let close_spellings = matching(&|key| {
        is_typo(typed, key.name)
            || letters_of(key.name) == letters
            || has_swapped_letters(&letters, key.name)
    });
    if !close_spellings.is_empty() {
        return close_spellings;
    }
    matching(&|key| {
        let key_words = words_of(key.name);
        match &words[..] {
            _ if words == key_words => true,
            [word] => last_word_is_enough && key.is_declared && key_words.last() == Some(word),
            _ => {
                // Every typed word must occur in the key, in the same order.
                let mut remaining_key_words = key_words.iter();
                words.iter().all(|word| remaining_key_words.any(|key_word| key_word == word))
            }
        }
    })
}

/// Whether `letters` are those of `name` with two neighbours swapped. Unlike other typos, that is safe
/// to report in a name as short as `mcp`.
fn has_swapped_letters(letters: &str, name: &str) -> bool {
    let (typed, name) = (letters.as_bytes(), name.as_bytes());
    let same_start = typed.iter().zip(name).take_while(|(a, b)| a == b).count();
    match (&typed[same_start..], &name[same_start..]) {
        ([a, b, typed_rest @ ..], [c, d, rest @ ..]) => (a, b, typed_rest) == (d, c, rest),
        _ => false,
    }
}

/// `name` in lower case and without separators, so that `log.level`, `log_level` and `logLevel`
/// compare as equal.
pub(super) fn letters_of(name: &str) -> String {
    folded(name).replace(['_', '.'], "")
}

/// The words of `name`, without a unit such as `ms` at the end.
fn words_of(name: &str) -> Vec<String> {
    let mut words: Vec<_> = folded(name).split('_').map(str::to_owned).collect();
    if words.len() > 1 {
        words.pop_if(|last| UNITS.contains(&last.as_str()));
    }
    words
}
