//! Wording why a row overrides a user's choice, and what the user can do about it.

use std::fmt;

use super::{KeyExplanation, Reason, Row, Status};
use crate::declare::{Flag, Target};
use crate::load::RolloutStatus;
use crate::load::Rule;
use crate::model::{Diagnostic, Problem, Source};

/// Phrases for messages about one row.
pub(crate) struct Advice {
    /// The source's name, as in "hidden by NAME". Messages never say that of an unmet condition or a
    /// default, so these have `None`.
    pub name: Option<String>,
    /// The reason, as in "the flag is still off: CAUSE".
    pub cause: String,
    /// What to do, as in "to change that, STEP, and STEP".
    pub steps: Vec<String>,
    /// Another thing that the user could do. It is offered only for the strongest overriding row.
    pub alternative: Option<String>,
}

impl Advice {
    fn new(cause: String, step: String) -> Self {
        Self { name: None, cause, steps: vec![step], alternative: None }
    }

    fn of_rule(rule: &Rule) -> Self {
        Self {
            name: Some(rule.origin.name.clone()),
            alternative: rule.alternative.map(str::to_owned),
            ..Self::new(rule.cause(), rule.way_to_undo())
        }
    }

    pub fn undo(&self) -> String {
        self.steps.join(", and ")
    }
}

/// One thing that the user must do to turn a flag on.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Step {
    /// Turn this flag on in the user's file.
    Enable(&'static Flag),
    /// Restart, since this flag waits for that.
    Restart(&'static Flag),
    Other(String),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enable(flag) => write!(f, "enable `{}`", flag.id()),
            Self::Restart(flag) => write!(f, "restart, which turns `{}` on", flag.id()),
            Self::Other(words) => f.write_str(words),
        }
    }
}

impl KeyExplanation {
    /// All the steps that are needed to turn on a flag that is off. Several sources may be keeping it
    /// off, and it may itself require flags that are off.
    pub(crate) fn steps_to_enable(&self) -> Vec<Step> {
        const MAX_STEPS: usize = 10;
        let Some(flag) = self.declaration().flag() else { return Vec::new() };
        let mut steps = Vec::new();
        let answers = self.rows_after_restart().iter().filter(|row| row.has_answer());
        for row in answers.take_while(|row| !row.is_on()) {
            // `enable` writes to the user's file, which overrides this row and all weaker ones.
            if !row.source.beats(Source::Config) {
                steps.push(Step::Enable(flag));
                break;
            }
            let own_steps = match (&row.reason, row.advice(&self.target())) {
                (Reason::Requires(_, steps), _) => steps.clone(),
                (_, Some(advice)) => advice.steps.into_iter().map(Step::Other).collect(),
                (_, None) => Vec::new(),
            };
            for step in own_steps {
                if !steps.contains(&step) {
                    steps.push(step);
                }
            }
        }
        if steps.is_empty() {
            steps.push(Step::Restart(flag));
        }
        steps.truncate(MAX_STEPS);
        steps
    }
}

impl Row {
    /// Advice on this row of `target`. Returns `None` if the row overrides nothing, or is a default
    /// that the program declares.
    pub(crate) fn advice(&self, target: &Target<'_>) -> Option<Advice> {
        match &self.status {
            Status::Refused(rule) => return Some(Advice::of_rule(rule)),
            _ if !self.has_answer() => return None,
            _ => {}
        }
        let unmet =
            |step: String| Advice::new(format!("it {}", self.need().unwrap_or_default()), step);
        Some(match &self.reason {
            Reason::Rule(rule) | Reason::TableRule(rule) => Advice::of_rule(rule),
            Reason::Engine(running, scope) => {
                let cause = format!("it {}, and {} is running", self.need()?, running.engine);
                Advice::new(cause, running.how_to_switch_to(scope))
            }
            Reason::Prerequisite(needed) => unmet(format!("set up {needed}")),
            Reason::NeedsFlag(flag) => unmet(format!("turn `{}` on", flag.id())),
            Reason::NeedsSetting(setting) => unmet(format!("set {}", setting.name())),
            Reason::Requires(_, steps) => Advice {
                steps: steps.iter().map(Step::to_string).collect(),
                ..unmet(String::new())
            },
            Reason::ImpliedBy(implier) => {
                let cause = format!("the flag `{}` implies it", implier.as_ref()?.id());
                Advice::new(cause, self.command_to_reverse(target.declaration().flag()?, target))
            }
            Reason::MasterSwitch(switch) => master_switch_advice(switch.as_deref()?, target)?,
            Reason::Remote(status, flag, _) if self.source == Source::KillSwitch => {
                let name = "the publisher's kill switch";
                let cause = format!("{name} keeps it off{}", kill_reason(status, flag));
                Advice {
                    name: Some(name.to_owned()),
                    alternative: flag.variable().map(|variable| format!("set {variable}=1")),
                    ..Advice::new(cause, "wait until the publisher lifts the switch".to_owned())
                }
            }
            Reason::Remote(_, flag, _) => {
                let cause = format!("the publisher's roll-out turns it {}", self.state());
                Advice::new(cause, self.command_to_reverse(flag, target))
            }
            Reason::Fallback(_)
            | Reason::Stage(_)
            | Reason::Implies(_)
            | Reason::ReplacedRule(_) => return None,
            Reason::Given
            | Reason::Listed
            | Reason::OptedOutInDoubt
            | Reason::LastGoodValue
            | Reason::Unsets => self.advice_of_origin(target)?,
        })
    }

    fn advice_of_origin(&self, target: &Target<'_>) -> Option<Advice> {
        let origin = self.origin.as_ref()?;
        let (effect, alternative) = match target.declaration().flag() {
            Some(flag) if Source::Config.beats(self.source) => {
                (format!("turns it {}", self.state()), Some(self.command_to_reverse(flag, target)))
            }
            Some(_) => (format!("keeps it {}", self.state()), None),
            None => ("sets it".to_owned(), None),
        };
        let undo = origin.way_to_undo(&target.name(), self.location());
        let cause = format!("{} {effect}", origin.name);
        Some(Advice { name: Some(origin.name.clone()), alternative, ..Advice::new(cause, undo) })
    }

    fn state(&self) -> &'static str {
        if self.is_on() { "on" } else { "off" }
    }

    fn command_to_reverse(&self, flag: &Flag, target: &Target<'_>) -> String {
        let verb = if self.is_on() { "disable" } else { "enable" };
        format!("run `{} {}`", target.catalog.host().command_line(verb), flag.id())
    }

    /// For the row of a condition, what is needed and whether it is there.
    pub(crate) fn need(&self) -> Option<String> {
        let is_met = self.value.is_none() && matches!(self.status, Status::Unset);
        let either = |met: &'static str, unmet: &'static str| if is_met { met } else { unmet };
        Some(match &self.reason {
            Reason::Engine(_, scope) if !is_met => {
                let names = Vec::from_iter(scope.iter().map(|engine| engine.name()));
                format!("needs the {} engine", names.join(" or "))
            }
            Reason::Prerequisite(needed) => {
                format!("needs {needed}{}", either("; not reported missing", ", which is missing"))
            }
            Reason::NeedsFlag(flag) | Reason::Requires(flag, _) => {
                format!("needs the flag `{}`, which is {}", flag.id(), either("on", "off"))
            }
            Reason::NeedsSetting(setting) => {
                format!("needs {}, which {}", setting.name(), either("is set", "has no value"))
            }
            _ => return None,
        })
    }
}

/// Advice on a flag that the master switch turns on. `switch` is the row that set the switch.
fn master_switch_advice(switch: &Row, target: &Target<'_>) -> Option<Advice> {
    let host = target.catalog.host();
    let variable = if switch.is_from_list() { host.flag_list } else { host.master_switch }?;
    let origin = switch.origin.as_ref()?;
    // A variable's origin has a name that also says what set the variable, such as a .env file.
    let switch_name = if switch.source == Source::Env { &origin.name } else { variable };
    let kind = if switch.is_from_list() { "`all` in" } else { "the master switch" };
    let cause = format!("{kind} {switch_name} keeps it on");
    Some(Advice {
        name: Some(variable.to_owned()),
        alternative: target.declaration().variable().map(|own| format!("set {own}=0")),
        ..Advice::new(cause, origin.way_to_undo(variable, switch.location()))
    })
}

/// The publisher's reason for a kill, as ` (reason: "...")` for the end of a sentence. The text is
/// empty if the publisher gave none.
pub(crate) fn kill_reason(status: &RolloutStatus, flag: &Flag) -> String {
    match status.decision(flag).and_then(|decision| decision.reason.as_deref()) {
        Some(reason) => format!(" (reason: \"{reason}\")"),
        None => String::new(),
    }
}

/// If something overrides `source`, returns a note that names the strongest overriding row. The
/// note's fix lists every step that is needed for `source` to decide.
pub(crate) fn overridden(rows: &[Row], source: Source, target: &Target<'_>) -> Option<Diagnostic> {
    let mut own_rows = rows.iter().filter(|row| row.source == source);
    // If a rule forbids the source's own value, removing the stronger rows would not help.
    let obstacles = match own_rows.clone().find(|row| row.is_refused()) {
        Some(refused) => vec![refused],
        None => rows.iter().filter(|row| row.has_answer() && row.source.beats(source)).collect(),
    };
    let advice = Vec::from_iter(obstacles.into_iter().filter_map(|row| row.advice(target)));
    let Some(strongest) = advice.first() else {
        return own_rows.find_map(|row| match &row.status {
            Status::LeftOut(note) => Some(note.clone()?.without_location()),
            _ => None,
        });
    };
    let mut steps = Vec::new();
    for step in advice.iter().flat_map(|advice| &advice.steps) {
        if !steps.contains(&step.as_str()) {
            steps.push(step.as_str());
        }
    }
    let mut fix = steps.join(", and ");
    if let Some(alternative) = &strongest.alternative {
        fix += &format!(", or {alternative}");
    }
    let note = Diagnostic::note(Problem::Overridden, &strongest.cause);
    Some(note.with_fix(fix).about(target.key_or_variable()))
}
