//! Finding the API keys of well-known services by their prefix, such as `ghp_` for GitHub.

use std::ops::Range;

use super::scan::{is_name_char, skip_while};

/// Each prefix, with the minimum number of characters that follow it in a key. A prefix must have
/// at least three characters. A minimum of 6 has a special meaning: see [`DISTINCTIVE_MIN_LEN`].
#[rustfmt::skip]
pub(super) const KEY_PREFIXES: &[(&str, usize)] = &[
    // Models and search
    ("sk-", 6), ("sk_", 24), ("gsk_", 20), ("xai-", 20), ("pplx-", 20), ("nvapi-", 20), ("hf_", 30),
    ("r8_", 30), ("csk-", 30), ("fw_", 20), ("tgp_v1_", 20), ("tvly-", 20), ("jina_", 30),
    ("pcsk_", 30), ("lsv2_", 30), ("fc-", 32), ("ABSK", 60),
    // Code, builds and packages
    ("ghp_", 6), ("gho_", 6), ("ghu_", 6), ("ghs_", 6), ("ghr_", 6), ("github_pat_", 6),
    ("glpat-", 6), ("glptt-", 6), ("glrt-", 6), ("glrtr-", 6), ("gldt-", 6), ("glcbt-", 6),
    ("gloas-", 6), ("glffct-", 6), ("glft-", 6), ("glimt-", 6), ("glagent-", 6), ("glsoat-", 6),
    ("glwt-", 6),
    ("ATATT", 30), ("ATCTT", 30), ("ATBB", 24), ("npm_", 36), ("pypi-", 40), ("rubygems_", 40),
    ("dckr_pat_", 20), ("dckr_oat_", 20), ("AKCp", 40), ("CCIPAT_", 30), ("bkua_", 30),
    ("sqp_", 36), ("squ_", 36), ("sqa_", 36), ("sgp_", 36),
    // Clouds and databases
    ("AKIA", 16), ("ASIA", 16), ("AIza", 30), ("ya29.", 20), ("GOCSPX-", 20), ("1//0", 30),
    ("AQ.", 30), ("AQ.Ab8", 6),
    ("LTAI", 16), ("AKID", 32), ("dop_v1_", 40), ("doo_v1_", 40), ("dor_v1_", 40), ("dapi", 32),
    ("HRKU-", 30), ("fo1_", 30), ("fm2_", 40), ("nfp_", 30), ("rnd_", 24), ("vcp_", 24),
    ("sbp_", 36), ("sb_secret_", 20), ("pscale_", 30), ("AVNS_", 16), ("pul-", 40), ("tskey-", 20),
    // Stores of secrets
    ("hvs.", 24), ("hvb.", 24), ("dp.pt.", 30), ("dp.st.", 30), ("dp.sa.", 30), ("ops_", 60),
    ("AGE-SECRET-KEY-", 40),
    // Payments and shops
    ("sk_live_", 6), ("sk_test_", 6), ("rk_live_", 6), ("rk_test_", 6), ("whsec_", 20),
    ("sq0atp-", 20), ("sq0csp-", 20), ("EAAA", 56), ("shpat_", 30), ("shpca_", 30), ("shppa_", 30),
    ("shpss_", 30),
    // Chat, mail and documents
    ("xoxa-", 6), ("xoxb-", 6), ("xoxp-", 6), ("xoxc-", 20), ("xoxd-", 20), ("xoxe-", 20),
    ("xoxr-", 20), ("xoxs-", 20), ("xapp-", 20), ("SG.", 40), ("xkeysib-", 40), ("key-", 32),
    ("re_", 30), ("ntn_", 30), ("secret_", 40), ("lin_api_", 30), ("figd_", 30), ("PMAK-", 40),
    ("CFPAT-", 30), ("sl.", 60), ("pat-na1-", 30), ("pat-eu1-", 30),
    // Monitoring
    ("sntrys_", 30), ("sntryu_", 30), ("glsa_", 30), ("glc_", 30), ("NRAK-", 24), ("dt0c01.", 40),
    ("phx_", 30),
    // A JSON Web Token
    ("eyJ", 20),
];

/// A prefix with this minimum in `KEY_PREFIXES` is distinctive: only API keys start with it. The
/// text after a distinctive prefix is masked even if the text looks like ordinary words.
const DISTINCTIVE_MIN_LEN: usize = 6;

/// How many bytes after the prefix are read to decide whether the text is an API key.
const MAX_EXAMINED_LEN: usize = 64;

/// These prefixes do not start API keys. They start scikit-learn's package names and OpenSSH's
/// hardware key types.
const NOT_KEYS: [&str; 3] = ["sk-learn", "sk-ssh-", "sk-ecdsa-"];

/// The range of the API key whose prefix is at `prefix`. Returns `None` if the text after the
/// prefix is not an API key.
pub(super) fn api_key(text: &str, prefix: Range<usize>, min_len: usize) -> Option<Range<usize>> {
    // Ordinary names can also start with an ambiguous prefix, so we reject text that looks like
    // words. `pat-` keys skip that check, because their UUID looks like words.
    let is_ambiguous = min_len > DISTINCTIVE_MIN_LEN && !text[prefix.clone()].starts_with("pat-");
    // The prefix must start a word. Otherwise the `sk-` in `task-list` would start a key.
    let starts_word = match text.as_bytes()[..prefix.start] {
        // A word also starts after an escape such as `\n` or `%3D`, or after a terminal's colour
        // code.
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'0'..=b'9' | b'[', b'm'] => true,
        // `key-` is often the middle of a name, as in `cache-key-<hash>`.
        [.., b'-' | b'_'] if text[prefix.clone()] == *"key-" => false,
        [.., last] => !last.is_ascii_alphabetic(),
        [] => true,
    };
    if !starts_word || NOT_KEYS.iter().any(|name| text[prefix.start..].starts_with(name)) {
        return None;
    }
    let is_key_char = |c| is_name_char(c) || c == '.';
    // Examine only the start of the key. This keeps the search linear on a long run of prefixes.
    let window = &text[..text.floor_char_boundary(prefix.end + MAX_EXAMINED_LEN)];
    let examined_text =
        text[prefix.end..skip_while(window, prefix.end, is_key_char)].trim_end_matches('.');
    if examined_text.len() < min_len || (is_ambiguous && is_made_of_words(examined_text)) {
        return None;
    }
    let tail = text[prefix.end..skip_while(text, prefix.end, is_key_char)].trim_end_matches('.');
    Some(prefix.start..prefix.end + tail.len())
}

/// Whether `text` is made of words and short ids, like the end of
/// `npm_package_devDependencies_eslint` or a name with a UUID in it.
fn is_made_of_words(text: &str) -> bool {
    let is_word = |part: &str| {
        let is_short_id = part.len() <= 12 && !part.contains(char::is_uppercase);
        is_short_id || (part.len() <= 20 && !super::values::looks_random(part))
    };
    text.contains(['_', '-', '.']) && text.split(['_', '-', '.']).all(is_word)
}
