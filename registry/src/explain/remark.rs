//! The short comment in a row of an explanation.

use crate::declare::{Flag, Host};
use crate::load::RolloutStatus;
use crate::model::Source;
use crate::resolve::{Reason, Row, Status, kill_reason};

impl Row {
    /// A short comment on what the source found, such as "not set". It is empty if there is nothing
    /// to add to the value.
    pub fn remark(&self) -> String {
        let remark = match (&self.status, &self.reason) {
            (Status::Refused(_), _) => return "not allowed by the policy".to_owned(),
            (_, Reason::Rule(rule) | Reason::TableRule(rule)) => {
                return match rule.origin.contact().filter(|_| !self.has_answer()) {
                    Some(contact) => format!("{} (contact: {contact})", rule.words),
                    None => rule.words.clone(),
                };
            }
            (_, Reason::ReplacedRule(rule)) => return rule.words.clone(),
            (_, Reason::Engine(running, _)) => match self.need() {
                Some(need) => format!("{need}; {}", running.in_words()),
                None => running.in_words(),
            },
            (
                _,
                Reason::Prerequisite(_)
                | Reason::NeedsFlag(_)
                | Reason::NeedsSetting(_)
                | Reason::Requires(..),
            ) => self.need().unwrap_or_default(),
            (_, Reason::Implies(flag)) => format!("turns on the flag `{}` with it", flag.id()),
            (_, Reason::ImpliedBy(Some(flag))) => format!("by the flag `{}`", flag.id()),
            (_, Reason::ImpliedBy(None)) => "no flag that implies it is turned on".to_owned(),
            (_, Reason::Stage(stage)) => format!("does not apply, since the flag is {stage}"),
            (_, Reason::Remote(status, flag, host)) => self.remote_remark(status, flag, host),
            (_, Reason::Fallback(setting)) => return format!("from {}", setting.name()),
            (_, Reason::OptedOutInDoubt) => "not valid, so it counts as opting out".to_owned(),
            (_, Reason::LastGoodValue) => "not valid, so the last good value stays".to_owned(),
            (_, Reason::Unsets) => "unsets it".to_owned(),
            (_, Reason::Given | Reason::Listed | Reason::MasterSwitch(_)) => {
                self.status_in_words().to_owned()
            }
        };
        match self.label() {
            Some(label) if remark.is_empty() => label,
            Some(label) => format!("{label}: {remark}"),
            None => remark,
        }
    }

    fn status_in_words(&self) -> &'static str {
        match self.status {
            Status::Unset => "not set",
            Status::Untrusted => "not trusted",
            Status::Unreadable => "cannot be read",
            Status::Invalid => "not valid, so ignored",
            Status::Neutral => "false, the same as not set",
            Status::LeftOut(_) => "left out of the merge",
            _ if self.source == Source::Default && self.value.is_none() => "there is none",
            Status::Hidden | Status::Wins | Status::Refused(_) => "",
        }
    }

    /// Says where the value is from, if the location does not.
    fn label(&self) -> Option<String> {
        match &self.reason {
            Reason::MasterSwitch(Some(switch)) if switch.source != Source::Env => {
                Some(format!("set by {}", switch.source.phrase()))
            }
            Reason::MasterSwitch(switch) => switch.as_ref()?.label(),
            _ => {
                let name = self.other_name().and_then(|name| name.rsplit("*.").next());
                match (self.origin.as_ref()?.label.clone(), name) {
                    (Some(label), Some(name)) => Some(format!("{label}, as `{name}`")),
                    (None, Some(name)) => Some(format!("as `{name}`")),
                    (label, None) => label,
                }
            }
        }
    }

    fn remote_remark(&self, status: &RolloutStatus, flag: &Flag, host: &Host) -> String {
        let origin = status.origin();
        match self.source {
            Source::KillSwitch if self.value.is_some() => origin + &kill_reason(status, flag),
            Source::KillSwitch => "not set".to_owned(),
            _ if self.value.is_some() => origin,
            _ if status.paused => "paused, while `rollout.enabled` is not valid".to_owned(),
            _ if status.kills_only => {
                "refused: `rollout.kills_only` is true, or not valid".to_owned()
            }
            _ if status.decision(flag).is_some_and(|decision| !decision.broken.is_empty()) => {
                format!(
                    "no usable rule {origin}; `{}` says why",
                    host.command_line("rollout status")
                )
            }
            _ => format!("no rule {origin}"),
        }
    }
}
