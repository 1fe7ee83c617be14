//! Finding the plugins that require a flag which nobody declares, in linear time.

use std::collections::{HashMap, VecDeque};

use super::Plugin;
use crate::text::folded;

/// A requirement that cannot be met.
#[derive(Clone, Copy)]
pub(super) struct Unmet<'a> {
    /// The position of the plugin among those given.
    pub plugin: usize,
    /// The position of the flag in its plugin.
    pub flag: usize,
    /// The id that it requires.
    pub id: &'a str,
}

/// One requirement for each plugin that must be left out, also if it only needs another that must.
pub(super) fn unmet_requirements<'a>(
    plugins: &[&'a Plugin],
    is_compiled: impl Fn(&str) -> bool,
) -> Vec<Unmet<'a>> {
    // By folded id: how many flags have it. Two plugins may, and the second counts if the first goes.
    let mut declared: HashMap<String, usize> = HashMap::new();
    for (flag, _) in plugins.iter().flat_map(|plugin| &plugin.flags) {
        *declared.entry(folded(&flag.id)).or_default() += 1;
    }

    let mut waiting: HashMap<String, Vec<Unmet<'a>>> = HashMap::new();
    let mut pending = VecDeque::new();
    for (plugin, own) in plugins.iter().enumerate() {
        for (flag, (declaration, _)) in own.flags.iter().enumerate() {
            for id in declaration.requires.iter().filter(|id| !is_compiled(id)) {
                let (requirement, id) = (Unmet { plugin, flag, id }, folded(id));
                if declared.contains_key(&id) {
                    waiting.entry(id).or_default().push(requirement);
                } else {
                    pending.push_back(requirement);
                }
            }
        }
    }

    let (mut unmet, mut is_left_out) = (Vec::new(), vec![false; plugins.len()]);
    while let Some(requirement) = pending.pop_front() {
        if is_left_out[requirement.plugin] {
            continue;
        }
        is_left_out[requirement.plugin] = true;
        unmet.push(requirement);
        for (flag, _) in &plugins[requirement.plugin].flags {
            let id = folded(&flag.id);
            let count = declared.entry(id.clone()).or_insert(1);
            *count -= 1;
            if *count == 0 {
                pending.extend(waiting.remove(&id).unwrap_or_default());
            }
        }
    }
    unmet
}
