//! Admitting the flags of plugins that are not compiled in. A plugin with a mistake is left out,
//! and costs nothing but the plugins that need it.

use std::collections::HashMap;

use super::order::dependencies_first;
use super::validate::Names;
use crate::declare::{Engine, Flag, Host, RuntimeFlag};
use crate::report::{Diagnostic, Location, Problem};
use crate::text::{are_ids, folded, is_variable, quoted};

const LONGEST_ID: usize = 64;
const LONGEST_TITLE: usize = 200;
const LONGEST_DESCRIPTION: usize = 2000;

/// Flags that are admitted together or not at all.
#[derive(Debug, Clone)]
pub(crate) struct Plugin {
    /// Each with its place, if it is in a manifest.
    pub flags: Vec<(RuntimeFlag, Option<Location>)>,
}

/// A flag whose own fields and names are valid.
struct Candidate<'a> {
    plugin: usize,
    flag: &'a RuntimeFlag,
    place: Option<&'a Location>,
    env: String,
    engines: Vec<&'static Engine>,
}

/// What is wrong with a flag, and the fix.
type Mistake = (String, String);

enum Needed {
    Compiled(&'static Flag),
    Candidate(usize),
}

/// The earlier of two plugins that clash stays. `compiled` finds a compiled flag by its id.
pub(super) fn admit(
    host: &Host,
    plugins: &[Plugin],
    mut names: Names,
    compiled: impl Fn(&str) -> Option<&'static Flag>,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<&'static Flag> {
    let mut remaining: Vec<_> = plugins.iter().enumerate().collect();
    loop {
        let (mut candidates, mut refusals) = (Vec::new(), Vec::new());
        for &(index, plugin) in &remaining {
            match check_and_claim(host, index, plugin, &mut names) {
                Ok(mut own) => candidates.append(&mut own),
                Err(warning) => refusals.push(warning),
            }
        }
        match link(&candidates, &compiled) {
            Ok(flags) => {
                warnings.append(&mut refusals);
                return flags;
            }
            Err((index, mistake)) => {
                let Candidate { plugin, flag, place, .. } = candidates[index];
                warnings.push(left_out(flag, place, mistake));
                remaining.retain(|&(other, _)| other != plugin);
                // Start again, since its names may have kept a valid plugin out.
                release(&candidates, &mut names);
            }
        }
    }
}

/// Takes the names of all the plugin's flags, or of none.
fn check_and_claim<'a>(
    host: &Host,
    index: usize,
    plugin: &'a Plugin,
    names: &mut Names,
) -> Result<Vec<Candidate<'a>>, Diagnostic> {
    let mut own = Vec::new();
    for (flag, place) in &plugin.flags {
        let candidate = check(host, index, flag, place.as_ref());
        match candidate.and_then(|candidate| candidate.claim(names).map(|()| candidate)) {
            Ok(candidate) => own.push(candidate),
            Err(mistake) => {
                release(&own, names);
                return Err(left_out(flag, place.as_ref(), mistake));
            }
        }
    }
    Ok(own)
}

fn release(candidates: &[Candidate<'_>], names: &mut Names) {
    candidates.iter().for_each(|candidate| names.release(&candidate.flag.id, &candidate.env));
}

fn check<'a>(
    host: &Host,
    plugin: usize,
    flag: &'a RuntimeFlag,
    place: Option<&'a Location>,
) -> Result<Candidate<'a>, Mistake> {
    let mistake = |cause: &str, fix: String| Err((cause.to_owned(), fix));
    if !are_ids(&flag.id, &[]) || flag.id.len() > LONGEST_ID {
        return mistake(
            "its id is not valid",
            format!("use up to {LONGEST_ID} ASCII letters, digits, `_` and inner `-`"),
        );
    }
    for (name, text, most) in [
        ("title", &flag.title, LONGEST_TITLE),
        ("description", &flag.description, LONGEST_DESCRIPTION),
    ] {
        if text.trim().is_empty() || text.chars().count() > most {
            return mistake(
                &format!("its {name} is blank or too long"),
                format!("write one of up to {most} characters"),
            );
        }
    }
    let prefixed =
        || Some(format!("{}{}", host.manifests?.prefix, folded(&flag.id).to_ascii_uppercase()));
    let Some(env) = flag.env.clone().or_else(prefixed).filter(|env| is_variable(env)) else {
        return mistake(
            "it has no valid variable",
            "name one that matches [A-Za-z_][A-Za-z0-9_]*".to_owned(),
        );
    };
    let named = |name: &String| {
        host.engines().iter().copied().find(|engine| engine.name().eq_ignore_ascii_case(name))
    };
    let engines = flag
        .engines
        .as_ref()
        .map_or(Some(host.engines().to_vec()), |names| names.iter().map(named).collect());
    match engines.filter(|engines| !engines.is_empty()) {
        Some(engines) => Ok(Candidate { plugin, flag, place, env, engines }),
        None => {
            let known: Vec<_> = host.engines().iter().map(|engine| engine.name()).collect();
            mistake(
                "its engines are not valid",
                format!("name one or more of {}", known.join(", ")),
            )
        }
    }
}

impl Candidate<'_> {
    fn claim(&self, names: &mut Names) -> Result<(), Mistake> {
        let origin = self.place.map_or("declared at run time".to_owned(), Location::to_string);
        let owner = format!("flag `{}` ({origin})", self.flag.id);
        names
            .claim_for_plugin(&self.flag.id, &self.env, owner)
            .map_err(|cause| (cause, "give it another id".to_owned()))
    }
}

/// The handles, or the first candidate whose `requires` cannot be met.
fn link(
    candidates: &[Candidate<'_>],
    compiled: impl Fn(&str) -> Option<&'static Flag>,
) -> Result<Vec<&'static Flag>, (usize, Mistake)> {
    let by_id: HashMap<_, _> =
        candidates.iter().enumerate().map(|(index, own)| (folded(&own.flag.id), index)).collect();
    let mut needs = Vec::with_capacity(candidates.len());
    for (index, Candidate { flag, .. }) in candidates.iter().enumerate() {
        let find = |id: &String| {
            let (needed, default) = match (compiled(id), by_id.get(&folded(id))) {
                (Some(other), _) => (Needed::Compiled(other), other.default_enabled()),
                (_, Some(&other)) => (Needed::Candidate(other), candidates[other].flag.default),
                _ => {
                    return Err((
                        format!("it requires {}, which is no flag", quoted(id)),
                        "add the plugin that has it, or correct the id",
                    ));
                }
            };
            match flag.default && !default {
                true => Err((
                    format!("it is on by default and requires {}, which is not", quoted(id)),
                    "make it off by default",
                )),
                false => Ok(needed),
            }
        };
        let found = flag.requires.iter().map(find).collect::<Result<Vec<_>, _>>();
        needs.push(found.map_err(|(cause, fix)| (index, (cause, fix.to_owned())))?);
    }
    let order = dependencies_first(candidates.len(), |index| {
        needs[index].iter().filter_map(|needed| match *needed {
            Needed::Candidate(other) => Some(other),
            Needed::Compiled(_) => None,
        })
    });
    let order = order.map_err(|(index, other)| {
        let cause = format!("it requires `{}`, which leads back to it", candidates[other].flag.id);
        (index, (cause, "remove one `requires` of the cycle".to_owned()))
    })?;

    let mut handles: Vec<Option<&'static Flag>> = vec![None; candidates.len()];
    for index in order {
        let requires = needs[index].iter().filter_map(|needed| match *needed {
            Needed::Compiled(flag) => Some(flag),
            Needed::Candidate(other) => handles[other],
        });
        let Candidate { flag, env, engines, .. } = &candidates[index];
        handles[index] = Some(flag.intern(env, engines.clone(), requires.collect()));
    }
    Ok(handles.into_iter().flatten().collect())
}

fn left_out(flag: &RuntimeFlag, place: Option<&Location>, (cause, fix): Mistake) -> Diagnostic {
    let id = quoted(&flag.id);
    let warning =
        |message: String| Diagnostic::warning(Problem::Declaration, message).with_fix(&fix);
    match place {
        Some(place) => warning(format!("the manifest is left out for its flag {id}: {cause}"))
            .at(place.clone()),
        None => warning(format!("the flag {id} is left out: {cause}")),
    }
}
