//! Admitting the flags of plugins that are not compiled in. A plugin with a mistake is left out,
//! and costs nothing but the plugins that need it.

use std::collections::{HashMap, HashSet};

use super::order::dependencies_first;
use super::unmet::unmet_requirements;
use super::validate::Names;
use crate::declare::{Engine, Flag, Host, RuntimeFlag};
use crate::report::{Diagnostic, Location, Problem};
use crate::text::{are_ids, folded, is_variable, quoted};

const MAX_ID_LEN: usize = 64;
const MAX_TITLE_LEN: usize = 200;
const MAX_DESCRIPTION_LEN: usize = 2000;

/// Flags that are admitted together or not at all.
#[derive(Debug, Clone)]
pub(crate) struct Plugin {
    /// Each with its place, if it is in a manifest.
    pub flags: Vec<(RuntimeFlag, Option<Location>)>,
}

/// Something wrong with a plugin, and the flags that it bears on.
#[derive(Debug)]
pub(crate) struct PluginWarning {
    /// `None` if the plugin's flags are not known, because its manifest cannot be read.
    pub ids: Option<Vec<String>>,
    pub warning: Diagnostic,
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
    warnings: &mut Vec<PluginWarning>,
) -> Vec<&'static Flag> {
    let mut remaining = Vec::from_iter(plugins);
    loop {
        let mut gone = HashSet::new();
        for unmet in unmet_requirements(&remaining, |id| compiled(id).is_some()) {
            let plugin = remaining[unmet.plugin];
            let (flag, place) = &plugin.flags[unmet.flag];
            warnings.push(left_out(plugin, flag, place.as_ref(), no_such_flag(unmet.id)));
            gone.insert(unmet.plugin);
        }

        let (mut candidates, mut refusals) = (Vec::new(), Vec::new());
        for (index, plugin) in remaining.iter().enumerate() {
            if !gone.contains(&index) {
                match check_and_claim(host, index, plugin, &mut names) {
                    Ok(mut own) => candidates.append(&mut own),
                    Err(warning) => refusals.push(warning),
                }
            }
        }
        let mistakes = match link(&candidates, &compiled) {
            Ok(flags) => {
                warnings.append(&mut refusals);
                return flags;
            }
            Err(mistakes) => mistakes,
        };

        let refused_ids = refusals.iter().flat_map(|refusal| refusal.ids.iter().flatten());
        let refused_ids: HashSet<_> = refused_ids.map(|id| folded(id)).collect();
        for (index, mistake) in mistakes {
            let Candidate { plugin, flag, place, .. } = candidates[index];
            if !gone.insert(plugin) {
                continue;
            }
            let plugin = remaining[plugin];
            warnings.push(left_out(plugin, flag, place, mistake));
            // It may have kept out a valid plugin, which those after it need.
            if plugin.flags.iter().any(|(own, _)| refused_ids.contains(&folded(&own.id))) {
                break;
            }
        }
        // Start again, since the names of those that are gone are free.
        release(&candidates, &mut names);
        let kept = remaining.into_iter().enumerate().filter(|(index, _)| !gone.contains(index));
        remaining = kept.map(|(_, plugin)| plugin).collect();
    }
}

/// Takes the names of all the plugin's flags, or of none.
fn check_and_claim<'a>(
    host: &Host,
    index: usize,
    plugin: &'a Plugin,
    names: &mut Names,
) -> Result<Vec<Candidate<'a>>, PluginWarning> {
    let mut own = Vec::new();
    for (flag, place) in &plugin.flags {
        let candidate = check(host, index, flag, place.as_ref());
        match candidate.and_then(|candidate| candidate.claim(names).map(|()| candidate)) {
            Ok(candidate) => own.push(candidate),
            Err(mistake) => {
                release(&own, names);
                return Err(left_out(plugin, flag, place.as_ref(), mistake));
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
    if !are_ids(&flag.id, &[]) || flag.id.len() > MAX_ID_LEN {
        return mistake(
            "its id is not valid",
            format!("use up to {MAX_ID_LEN} ASCII letters, digits, `_` and inner `-`"),
        );
    }
    for (name, text, most) in [
        ("title", &flag.title, MAX_TITLE_LEN),
        ("description", &flag.description, MAX_DESCRIPTION_LEN),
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

/// The handles, or the candidates whose `requires` cannot be met.
fn link(
    candidates: &[Candidate<'_>],
    compiled: impl Fn(&str) -> Option<&'static Flag>,
) -> Result<Vec<&'static Flag>, Vec<(usize, Mistake)>> {
    let by_id: HashMap<_, _> =
        candidates.iter().enumerate().map(|(index, own)| (folded(&own.flag.id), index)).collect();
    let (mut needs, mut mistakes) = (Vec::with_capacity(candidates.len()), Vec::new());
    for (index, Candidate { flag, .. }) in candidates.iter().enumerate() {
        let find = |id: &String| {
            let (needed, default) = match (compiled(id), by_id.get(&folded(id))) {
                (Some(other), _) => (Needed::Compiled(other), other.default_enabled()),
                (_, Some(&other)) => (Needed::Candidate(other), candidates[other].flag.default),
                _ => return Err(no_such_flag(id)),
            };
            match flag.default && !default {
                true => Err((
                    format!("it is on by default and requires {}, which is not", quoted(id)),
                    "make it off by default".to_owned(),
                )),
                false => Ok(needed),
            }
        };
        match flag.requires.iter().map(find).collect::<Result<Vec<_>, _>>() {
            Ok(found) => needs.push(found),
            Err(mistake) => mistakes.push((index, mistake)),
        }
    }
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    let order = dependencies_first(candidates.len(), |index| {
        needs[index].iter().filter_map(|needed| match *needed {
            Needed::Candidate(other) => Some(other),
            Needed::Compiled(_) => None,
        })
    });
    let order = order.map_err(|(index, other)| {
        let cause = format!("it requires `{}`, which leads back to it", candidates[other].flag.id);
        vec![(index, (cause, "remove one `requires` of the cycle".to_owned()))]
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

fn no_such_flag(id: &str) -> Mistake {
    let fix = "add the plugin that has it, or correct the id";
    (format!("it requires {}, which is no flag", quoted(id)), fix.to_owned())
}

/// All of `plugin` is left out for a mistake in `flag`.
fn left_out(
    plugin: &Plugin,
    flag: &RuntimeFlag,
    place: Option<&Location>,
    (cause, fix): Mistake,
) -> PluginWarning {
    let id = quoted(&flag.id);
    let warning =
        |message: String| Diagnostic::warning(Problem::Declaration, message).with_fix(&fix);
    let warning = match place {
        Some(place) => warning(format!("the manifest is left out for its flag {id}: {cause}"))
            .at(place.clone()),
        None => warning(format!("the flag {id} is left out: {cause}")),
    };
    let ids = plugin.flags.iter().map(|(own, _)| own.id.clone()).collect();
    PluginWarning { ids: Some(ids), warning }
}
