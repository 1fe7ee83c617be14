//! Keeping the user's name out of a report.

use jarvis_registry::Environment;

/// User names that are not hidden in a report. These names identify nobody, and they also occur as
/// ordinary words in messages.
const COMMON_NAMES: [&str; 4] = ["root", "user", "admin", "administrator"];

/// The user's home folder and login name, in each spelling that may occur in a report.
pub(super) struct Identity {
    homes: Vec<String>,
    names: Vec<String>,
}

impl Identity {
    pub fn of(environment: &Environment) -> Self {
        let mut homes = Vec::new();
        for home in ["HOME", "USERPROFILE"].into_iter().filter_map(|name| environment.path(name)) {
            for path in home.canonicalize().into_iter().chain([home]) {
                // Skip a home of `/`. That path reveals no name, and it is a part of every path.
                if path.parent().is_some() && path.is_absolute() {
                    let text = path.to_string_lossy().trim_end_matches(['/', '\\']).to_owned();
                    // A quoted field of a log line doubles each backslash.
                    homes.extend([text.replace('\\', r"\\"), text]);
                }
            }
        }
        let names = ["USER", "LOGNAME", "USERNAME", "SUDO_USER"]
            .into_iter()
            .filter_map(|variable| environment.text(variable))
            .filter(|name| !COMMON_NAMES.contains(&name.to_lowercase().as_str()))
            .map(str::to_owned)
            .collect();
        Self { homes, names }
    }

    /// Returns `text` with the home folder replaced by `~`, and the login name replaced by
    /// `<user>`.
    pub fn hide(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for home in &self.homes {
            text = replace_whole_word(&text, home, "~");
        }
        for name in &self.names {
            text = replace_whole_word(&text, name, "<user>");
        }
        text
    }
}

/// Replaces `word` only where it is not part of a longer name. For example, the word `/home/kim` is
/// not replaced in `/home/kim-2`.
fn replace_whole_word(text: &str, word: &str, replacement: &str) -> String {
    let is_name_char = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let (mut result, mut copied_up_to) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(is_name_char) && !text[end..].starts_with(is_name_char) {
            result.push_str(&text[copied_up_to..start]);
            result.push_str(replacement);
            copied_up_to = end;
        }
    }
    result + &text[copied_up_to..]
}

/// Removes the `user=` field from a log line. [`Identity::hide`] is not enough, because the field
/// may name another user.
pub(super) fn without_user_field(line: &str) -> String {
    let Some((before, rest)) = line.rsplit_once(" user=") else { return line.to_owned() };
    match rest.split_once(" pid=") {
        Some((_, after)) => format!("{before} pid={after}"),
        None => line.to_owned(),
    }
}
