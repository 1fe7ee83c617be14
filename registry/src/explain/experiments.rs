//! Naming the flags that may have a part in a panic.

use crate::model::{CodePlace, Source};
use crate::resolve::{Explanation, Snapshot};

impl Snapshot {
    /// One line for each flag that the program has read, and that differs from its default.
    pub(crate) fn experiments_involved(&self) -> Vec<String> {
        let reads = self.inputs.reads.in_order().into_iter();
        reads.filter_map(|(index, place)| line(&self.flags[index], place)).collect()
    }
}

fn line(explanation: &Explanation, place: CodePlace) -> Option<String> {
    let flag = explanation.flag();
    // A flag that the engine lacks, for example, is off for everybody, and so is no experiment.
    let is_unavailable = matches!(explanation.source(), Source::Engine | Source::Prerequisite);
    if explanation.enabled() == flag.default_enabled() || is_unavailable {
        return None;
    }
    Some(format!(
        "{} is {} (source: {}), read at {}:{}; to rule it out, {}",
        flag.id(),
        if explanation.enabled() { "on" } else { "off" },
        explanation.source(),
        place.file(),
        place.line(),
        way_to_default(explanation)
    ))
}

/// Prefers a way that lasts for one run, since the user only wants to try the default.
fn way_to_default(explanation: &Explanation) -> String {
    let (flag, target) = (explanation.flag(), explanation.target());
    let default = flag.default_enabled();
    if explanation.pending().is_some() {
        return "restart".to_owned();
    }
    if let Some(stronger) = explanation.winner().filter(|row| row.source().beats(Source::Env))
        && let Some(advice) = stronger.advice(&target)
    {
        return advice.undo();
    }
    match (flag.variable(), explanation.overridden()) {
        (Some(variable), _) => format!("start with {variable}={}", u8::from(default)),
        (None, Some(note)) => note.fix().unwrap_or_default().to_owned(),
        (None, None) => {
            let host = target.catalog.host();
            format!("set `{}` to {default} in {}", target.key_or_variable(), host.config_file)
        }
    }
}
