//! Checks the flags of plugins that are not compiled in, and adds the valid flags to the catalog.
//!
//! A plugin with a mistake is left out, and so are the plugins that require its flags. All other
//! plugins still work.

use std::collections::{HashMap, HashSet};

use super::order::dependencies_first;
use super::unmet::unmet_requirements;
use super::validate::Names;
use crate::declare::{Engine, Flag, Host, RuntimeFlag};
use crate::model::{Diagnostic, Location, Problem};
use crate::text::{are_valid_ids, folded, is_variable, quoted};

const MAX_ID_LEN: usize = 64;
const MAX_TITLE_LEN: usize = 200;
const MAX_DESCRIPTION_LEN: usize = 2000;

/// The flags of one plugin. A plugin is admitted to the catalog with all its flags, or not at all.
#[derive(Debug, Clone)]
pub(crate) struct Plugin {
    /// Each flag, with its location if it comes from a manifest.
    pub flags: Vec<(RuntimeFlag, Option<Location>)>,
}

/// A warning about a plugin.
#[derive(Debug)]
pub(crate) struct PluginWarning {
    /// The ids of the flags that the warning is about. This field is `None` if the plugin's
    /// manifest cannot be read, because the ids are then unknown.
    pub ids: Option<Vec<String>>,
    pub warning: Diagnostic,
}

/// A plugin's flag with valid fields. Its `requires` has not been checked yet.
struct Candidate<'a> {
    /// The index of the plugin that declares the flag.
    plugin: usize,
    flag: &'a RuntimeFlag,
    location: Option<&'a Location>,
    env: String,
    engines: Vec<&'static Engine>,
}

/// What is wrong with a flag, and how to fix it.
type Mistake = (String, String);

/// A flag that a candidate requires. It is either a compiled-in flag or the index of another
/// candidate.
enum RequiredFlag {
    Compiled(&'static Flag),
    Candidate(usize),
}

/// Returns the flags of every plugin that can be admitted, and adds a warning for each rejected
/// plugin. If two plugins claim the same id or variable, the earlier plugin wins.
///
/// `find_compiled` looks up a compiled-in flag by its id.
pub(super) fn admit(
    host: &Host,
    plugins: &[Plugin],
    mut names: Names,
    find_compiled: impl Fn(&str) -> Option<&'static Flag>,
    warnings: &mut Vec<PluginWarning>,
) -> Vec<&'static Flag> {
    let mut remaining_plugins = Vec::from_iter(plugins);
    loop {
        let mut rejected_indices = HashSet::new();
        for unmet in unmet_requirements(&remaining_plugins, |id| find_compiled(id).is_some()) {
            let plugin = remaining_plugins[unmet.plugin];
            let (flag, location) = &plugin.flags[unmet.flag];
            warnings.push(left_out_warning(
                plugin,
                flag,
                location.as_ref(),
                no_such_flag(unmet.id),
            ));
            rejected_indices.insert(unmet.plugin);
        }

        let (mut candidates, mut refusals) = (Vec::new(), Vec::new());
        for (index, plugin) in remaining_plugins.iter().enumerate() {
            if !rejected_indices.contains(&index) {
                match check_and_claim(host, index, plugin, &mut names) {
                    Ok(mut plugin_candidates) => candidates.append(&mut plugin_candidates),
                    Err(warning) => refusals.push(warning),
                }
            }
        }
        let mistakes = match link_requirements(&candidates, &find_compiled) {
            Ok(flags) => {
                warnings.append(&mut refusals);
                return flags;
            }
            Err(mistakes) => mistakes,
        };

        let refused_ids = refusals.iter().flat_map(|refusal| refusal.ids.iter().flatten());
        let refused_ids: HashSet<_> = refused_ids.map(|id| folded(id)).collect();
        for (index, mistake) in mistakes {
            let Candidate { plugin, flag, location, .. } = candidates[index];
            if !rejected_indices.insert(plugin) {
                continue;
            }
            let plugin = remaining_plugins[plugin];
            warnings.push(left_out_warning(plugin, flag, location, mistake));
            // This plugin may have blocked a valid plugin by claiming the same id. The valid plugin
            // may provide the missing flags, so retry before rejecting any more.
            if plugin.flags.iter().any(|(flag, _)| refused_ids.contains(&folded(&flag.id))) {
                break;
            }
        }
        // Start again, because other plugins can now use the names of the rejected plugins.
        release(&candidates, &mut names);
        let kept_plugins = remaining_plugins
            .into_iter()
            .enumerate()
            .filter(|(index, _)| !rejected_indices.contains(index));
        remaining_plugins = kept_plugins.map(|(_, plugin)| plugin).collect();
    }
}

/// Checks each flag of a plugin, and reserves the flag's id and environment variable. If any flag
/// fails, no names stay reserved.
fn check_and_claim<'a>(
    host: &Host,
    index: usize,
    plugin: &'a Plugin,
    names: &mut Names,
) -> Result<Vec<Candidate<'a>>, PluginWarning> {
    let mut candidates = Vec::new();
    for (flag, location) in &plugin.flags {
        let candidate = check_fields(host, index, flag, location.as_ref());
        match candidate.and_then(|candidate| candidate.claim(names).map(|()| candidate)) {
            Ok(candidate) => candidates.push(candidate),
            Err(mistake) => {
                release(&candidates, names);
                return Err(left_out_warning(plugin, flag, location.as_ref(), mistake));
            }
        }
    }
    Ok(candidates)
}

fn release(candidates: &[Candidate<'_>], names: &mut Names) {
    candidates.iter().for_each(|candidate| names.release(&candidate.flag.id, &candidate.env));
}

fn check_fields<'a>(
    host: &Host,
    plugin: usize,
    flag: &'a RuntimeFlag,
    location: Option<&'a Location>,
) -> Result<Candidate<'a>, Mistake> {
    let mistake = |cause: &str, fix: String| Err((cause.to_owned(), fix));
    if !are_valid_ids(&flag.id, &[]) || flag.id.len() > MAX_ID_LEN {
        return mistake(
            "its id is not valid",
            format!("use up to {MAX_ID_LEN} ASCII letters, digits, `_` and inner `-`"),
        );
    }
    for (name, text, max_len) in [
        ("title", &flag.title, MAX_TITLE_LEN),
        ("description", &flag.description, MAX_DESCRIPTION_LEN),
    ] {
        if text.trim().is_empty() || text.chars().count() > max_len {
            return mistake(
                &format!("its {name} is blank or too long"),
                format!("write one of up to {max_len} characters"),
            );
        }
    }
    let env = match (&flag.env, host.manifests) {
        (Some(env), _) => Some(env.clone()),
        (None, Some(manifests)) => {
            Some(format!("{}{}", manifests.prefix, folded(&flag.id).to_ascii_uppercase()))
        }
        (None, None) => None,
    };
    let Some(env) = env.filter(|env| is_variable(env)) else {
        return mistake(
            "it has no valid variable",
            "name one that matches [A-Za-z_][A-Za-z0-9_]*".to_owned(),
        );
    };
    let find_engine = |name: &String| {
        host.engines().iter().copied().find(|engine| engine.name().eq_ignore_ascii_case(name))
    };
    let engines = match &flag.engines {
        Some(names) => names.iter().map(find_engine).collect(),
        None => Some(host.engines().to_vec()),
    };
    match engines.filter(|engines| !engines.is_empty()) {
        Some(engines) => Ok(Candidate { plugin, flag, location, env, engines }),
        None => {
            let engine_names: Vec<_> = host.engines().iter().map(|engine| engine.name()).collect();
            mistake(
                "its engines are not valid",
                format!("name one or more of {}", engine_names.join(", ")),
            )
        }
    }
}

impl Candidate<'_> {
    fn claim(&self, names: &mut Names) -> Result<(), Mistake> {
        let origin = self.location.map_or("declared at run time".to_owned(), Location::to_string);
        let owner = format!("flag `{}` ({origin})", self.flag.id);
        names
            .claim_for_plugin(&self.flag.id, &self.env, owner)
            .map_err(|cause| (cause, "give it another id".to_owned()))
    }
}

/// Resolves each candidate's `requires`, and turns the candidates into flags. On failure, returns
/// the index and the mistake of each failed candidate.
fn link_requirements(
    candidates: &[Candidate<'_>],
    find_compiled: impl Fn(&str) -> Option<&'static Flag>,
) -> Result<Vec<&'static Flag>, Vec<(usize, Mistake)>> {
    let by_id: HashMap<_, _> = candidates
        .iter()
        .enumerate()
        .map(|(index, candidate)| (folded(&candidate.flag.id), index))
        .collect();
    let (mut needs, mut mistakes) = (Vec::with_capacity(candidates.len()), Vec::new());
    for (index, Candidate { flag, .. }) in candidates.iter().enumerate() {
        let find = |id: &String| {
            let (needed, default) = match (find_compiled(id), by_id.get(&folded(id))) {
                (Some(compiled_flag), _) => {
                    (RequiredFlag::Compiled(compiled_flag), compiled_flag.default_enabled())
                }
                (_, Some(&required_index)) => (
                    RequiredFlag::Candidate(required_index),
                    candidates[required_index].flag.default,
                ),
                _ => return Err(no_such_flag(id)),
            };
            if flag.default && !default {
                let cause =
                    format!("it is on by default and requires {}, which is not", quoted(id));
                return Err((cause, "make it off by default".to_owned()));
            }
            Ok(needed)
        };
        match flag.requires.iter().map(find).collect::<Result<Vec<_>, _>>() {
            Ok(required_flags) => needs.push(required_flags),
            Err(mistake) => mistakes.push((index, mistake)),
        }
    }
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    let order = dependencies_first(candidates.len(), |index| {
        needs[index].iter().filter_map(|needed| match *needed {
            RequiredFlag::Candidate(required_index) => Some(required_index),
            RequiredFlag::Compiled(_) => None,
        })
    });
    let order = order.map_err(|(index, required_index)| {
        let cause =
            format!("it requires `{}`, which leads back to it", candidates[required_index].flag.id);
        vec![(index, (cause, "remove one `requires` of the cycle".to_owned()))]
    })?;

    let mut interned_flags: Vec<Option<&'static Flag>> = vec![None; candidates.len()];
    for index in order {
        let requires = needs[index].iter().filter_map(|needed| match *needed {
            RequiredFlag::Compiled(flag) => Some(flag),
            RequiredFlag::Candidate(required_index) => interned_flags[required_index],
        });
        let Candidate { flag, env, engines, .. } = &candidates[index];
        interned_flags[index] = Some(flag.intern(env, engines.clone(), requires.collect()));
    }
    Ok(interned_flags.into_iter().flatten().collect())
}

fn no_such_flag(id: &str) -> Mistake {
    let fix = "add the plugin that has it, or correct the id";
    (format!("it requires {}, which is no flag", quoted(id)), fix.to_owned())
}

/// The warning that the whole `plugin` is left out because of a mistake in `flag`.
fn left_out_warning(
    plugin: &Plugin,
    flag: &RuntimeFlag,
    location: Option<&Location>,
    (cause, fix): Mistake,
) -> PluginWarning {
    let id = quoted(&flag.id);
    let warning =
        |message: String| Diagnostic::warning(Problem::Declaration, message).with_fix(&fix);
    let warning = match location {
        Some(location) => warning(format!("the manifest is left out for its flag {id}: {cause}"))
            .at(location.clone()),
        None => warning(format!("the flag {id} is left out: {cause}")),
    };
    let ids = plugin.flags.iter().map(|(flag, _)| flag.id.clone()).collect();
    PluginWarning { ids: Some(ids), warning }
}
