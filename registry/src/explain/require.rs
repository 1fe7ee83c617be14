//! The error for a feature that is needed, but off.

use crate::declare::{Flag, Host, Stage};
use crate::model::{Asked, Diagnostic, Problem};
use crate::resolve::{Explanation, Snapshot, Step};

impl Snapshot {
    /// Checks that `flag` is on. See [`Registry::require`](crate::Registry::require).
    ///
    /// # Errors
    /// If the flag is off, or belongs to another host.
    #[track_caller]
    pub fn require(&self, flag: &Flag) -> Result<(), Diagnostic> {
        let index = self.catalog().require(flag)?;
        self.note_read(index, Asked::ByName);
        let explanation = &self.flags[index];
        if explanation.enabled() {
            return Ok(());
        }
        let mut message = match flag.stage() {
            Stage::Stable => format!("{} is off", flag.title()),
            Stage::Beta => format!("{} is in beta and off", flag.title()),
            stage => format!("{} is {stage} and off", flag.title()),
        };
        if let Some(version) = flag.since() {
            message += &format!(" (added in {version})");
        }
        if let Some(cause) = cause(explanation) {
            message += &format!(": {cause}");
        }
        let mut fix = self.way_to_enable(explanation);
        if let Some(link) = flag.link() {
            fix += &format!("; see {link}");
        }
        let error = Diagnostic::error(Problem::Off, message).with_fix(fix);
        Err(error.about(explanation.declaration().key_or_variable()))
    }

    fn way_to_enable(&self, explanation: &Explanation) -> String {
        let (host, flag) = (self.catalog().host(), explanation.flag());
        let (mut steps, mut to_enable) = (Vec::new(), Vec::new());
        let mut needs_restart = flag.restart_required();
        for step in explanation.steps_to_enable() {
            match step {
                Step::Enable(flag) => {
                    needs_restart |= flag.restart_required();
                    to_enable.push(flag.id());
                }
                Step::Restart(_) => needs_restart = true,
                Step::Other(words) => steps.push(words),
            }
        }
        let is_only_step = steps.is_empty() && to_enable == [flag.id()];
        if !to_enable.is_empty() {
            steps.push(way_to_save(&to_enable, host, &self.config_name()));
        }
        if needs_restart {
            steps.push(format!("restart {}", host.name()));
        }
        match flag.variable().filter(|_| is_only_step) {
            Some(variable) => format!("{}, or start with {variable}=1", steps.join(" and ")),
            None => steps.join(", and "),
        }
    }
}

/// Why the flag is off, unless that is simply its default.
fn cause(explanation: &Explanation) -> Option<String> {
    if explanation.pending().is_some() {
        return Some("it has been turned on, but that waits for a restart".to_owned());
    }
    let after_restart = explanation.after_restart();
    Some(after_restart.winner()?.advice(&explanation.target())?.cause)
}

/// How to turn flags on in the user's `file`. A host need not have the registry's commands.
fn way_to_save(ids: &[&str], host: &Host, file: &str) -> String {
    if host.command.is_some() {
        return format!("run `{} {}`", host.command_line("enable"), ids.join(" "));
    }
    let lines = Vec::from_iter(ids.iter().map(|id| format!("`{id} = true`")));
    format!("put {} under [{}] in {file}", lines.join(" and "), host.flags_table)
}
