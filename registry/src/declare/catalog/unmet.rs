//! Finds each plugin that requires an undeclared flag. The search takes linear time.

use std::collections::{HashMap, VecDeque};

use super::Plugin;
use crate::text::folded;

/// One entry in the `requires` list of a plugin's flag.
#[derive(Clone, Copy)]
pub(super) struct Requirement<'a> {
    /// The index of the plugin that has the requirement.
    pub plugin: usize,
    /// The index, within that plugin, of the flag that has the requirement.
    pub flag: usize,
    /// The id of the required flag.
    pub id: &'a str,
}

/// Returns one unmet requirement for each plugin that must be left out. Leaving a plugin out
/// removes its flags, so the plugins that require those flags are left out too.
///
/// `is_compiled` tells whether a flag with the given id is compiled into the program.
pub(super) fn unmet_requirements<'a>(
    plugins: &[&'a Plugin],
    is_compiled: impl Fn(&str) -> bool,
) -> Vec<Requirement<'a>> {
    // Count how often the plugins declare each id. Two plugins may declare the same id, and the id
    // stays available until both are left out.
    let mut declaration_counts: HashMap<String, usize> = HashMap::new();
    for (flag, _) in plugins.iter().flat_map(|plugin| &plugin.flags) {
        *declaration_counts.entry(folded(&flag.id)).or_default() += 1;
    }

    // Maps the id of a plugin's flag to the requirements for that id. They become unmet if every
    // plugin that declares the id is left out.
    let mut met_requirements: HashMap<String, Vec<Requirement<'a>>> = HashMap::new();
    let mut newly_unmet = VecDeque::new();
    for (plugin, contents) in plugins.iter().enumerate() {
        for (flag, (declaration, _)) in contents.flags.iter().enumerate() {
            for id in declaration.requires.iter().filter(|id| !is_compiled(id)) {
                let (requirement, id) = (Requirement { plugin, flag, id }, folded(id));
                if declaration_counts.contains_key(&id) {
                    met_requirements.entry(id).or_default().push(requirement);
                } else {
                    newly_unmet.push_back(requirement);
                }
            }
        }
    }

    let (mut unmet, mut is_left_out) = (Vec::new(), vec![false; plugins.len()]);
    while let Some(requirement) = newly_unmet.pop_front() {
        if is_left_out[requirement.plugin] {
            continue;
        }
        is_left_out[requirement.plugin] = true;
        unmet.push(requirement);
        for (flag, _) in &plugins[requirement.plugin].flags {
            let id = folded(&flag.id);
            let count = declaration_counts.entry(id.clone()).or_insert(1);
            *count -= 1;
            if *count == 0 {
                newly_unmet.extend(met_requirements.remove(&id).unwrap_or_default());
            }
        }
    }
    unmet
}
