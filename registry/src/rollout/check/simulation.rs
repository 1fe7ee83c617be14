//! Simulating the roll-out rules on many made-up installations, to show what share of the
//! installations would get each flag.
//!
//! The shares assume users who have set nothing, and an engine that has the flag. The made-up ids
//! are the same in every run. `os`, `arch`, the time and the host's name are this machine's, unless
//! the context gives them.

use std::env::consts::{ARCH, OS};

use super::Audience;
use crate::declare::Host;
use crate::load::{Context, HostContext};
use crate::model::{Diagnostic, Problem, is_typo};
use crate::resolve::{FlagShare, Simulation};
use crate::rollout::decider::Decider;
use crate::rollout::masked_context;
use crate::rollout::reader::Platforms;
use crate::rollout::version;
use crate::text::{is_same_name, quoted};

const INSTALLATIONS: u32 = 10_000;

/// Builds the context (the properties that rules can test) for the simulated installations. The
/// context has this machine's properties, but no id. `from_defaults` is the `[rollout.context]`
/// table in the program's defaults. The user's `overrides` take precedence over all other
/// properties.
///
/// # Errors
/// Fails if an override has a misspelt name or an impossible value, since the simulation would then
/// be misleading.
pub(crate) fn made_up_context(
    host: &Host,
    from_defaults: Context,
    from_host: &HostContext,
    overrides: Context,
) -> Result<Context, Diagnostic> {
    for (name, value) in &overrides {
        ensure_no_near_miss(name)?;
        let fix = match Platforms::of(name) {
            Some(platforms) if !platforms.names().any(|platform| platform == value) => {
                platforms.suggestion(value)
            }
            None if name == "version" && version::as_semver(value).is_none() => {
                "give one such as 1.4.0".to_owned()
            }
            _ => continue,
        };
        let message = format!("the value given for {} is not valid", quoted(name));
        return Err(Diagnostic::error(Problem::InvalidValue, message).with_fix(fix));
    }
    let mut context = Context::from([("appName".to_owned(), host.name().to_owned())]);
    context.extend(from_defaults);
    context.extend(from_host.properties.clone());
    context.extend([("os".to_owned(), OS.to_owned()), ("arch".to_owned(), ARCH.to_owned())]);
    if let Some(version) = from_host.version.as_deref().or(from_host.fallback_version) {
        context.insert("version".to_owned(), version.to_owned());
    }
    context.extend(overrides);
    Ok(context)
}

/// Fails if `name` is a misspelling of a built-in property. Otherwise `OS=windows`, for example,
/// would be ignored, and the simulation would use this machine's `os`.
fn ensure_no_near_miss(name: &str) -> Result<(), Diagnostic> {
    let is_near_miss = |built_in: &&str| {
        name != *built_in && (is_same_name(name, built_in) || is_typo(name, built_in))
    };
    match ["os", "arch", "version"].into_iter().find(is_near_miss) {
        Some(intended_name) => {
            let message = format!("no installation has the context name {}", quoted(name));
            Err(Diagnostic::error(Problem::UnknownName, message)
                .with_fix(format!("did you mean {}?", quoted(intended_name))))
        }
        None => Ok(()),
    }
}

pub(super) fn run(decider: &Decider<'_>, audience: &Audience<'_>) -> Simulation {
    let (catalog, flags) = (audience.catalog, audience.catalog.flags());
    let (mut times_on, mut times_killed) = (vec![0; flags.len()], vec![0; flags.len()]);
    let mut context = audience.context.clone();
    for number in 0..INSTALLATIONS {
        // The ids are the same in every run, so the result changes only when the rules do.
        let given_id = audience.context.get("userId").or(audience.context.get("sessionId"));
        let id = given_id.cloned().unwrap_or_else(|| format!("installation-{number}"));
        context.extend([("userId".to_owned(), id.clone()), ("sessionId".to_owned(), id)]);

        let mut is_on = audience.defaults.clone();
        for decision in decider.decide(&context) {
            let Some(index) = catalog.index_of_id(&decision.flag) else { continue };
            let is_killed = decision.killed == Some(true);
            is_on[index] = !is_killed && decision.rollout.unwrap_or(is_on[index]);
            times_killed[index] += u32::from(is_killed);
        }
        for &index in catalog.order.iter().filter(|&&index| index < flags.len()) {
            let requirements_are_on = catalog.dependencies(index).all(|needed| is_on[needed]);
            is_on[index] &= requirements_are_on;
            times_on[index] += u32::from(is_on[index]);
        }
    }

    let percent = |count: u32| f64::from(count) * 100.0 / f64::from(INSTALLATIONS);
    let shares = flags.iter().enumerate().map(|(index, flag)| FlagShare {
        flag: flag.id().to_owned(),
        percent_on: percent(times_on[index]),
        percent_killed: percent(times_killed[index]),
        killed: times_killed[index] > 0,
    });
    Simulation {
        installations: INSTALLATIONS,
        context: masked_context(&audience.context),
        flags: shares.collect(),
    }
}
