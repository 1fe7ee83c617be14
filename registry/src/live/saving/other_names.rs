//! Saving a key of a table that has [several names](crate::TableKey::same_as).

use super::Destination;
use super::assignment::Assignment;
use crate::declare::Target;
use crate::live::Registry;

impl Registry {
    /// The assignments that give `asked` its effect, whichever of the key's names `file` uses.
    ///
    /// A value goes under the name that wins in the file. A removal takes every name, unless the user
    /// asks for one of the other names and the file has that. A stand-in holds another kind of value,
    /// so it is only ever changed by its own name.
    pub(super) fn under_names_in<'a>(
        &self,
        file: Destination,
        asked: Assignment<'a>,
    ) -> Vec<Assignment<'a>> {
        let Some(member) =
            asked.target.table().and_then(|table| table.group_at(&asked.target.path))
        else {
            return vec![asked];
        };
        let own_name = member.name;
        let is_one_removal =
            asked.new.is_none() && !own_name.is_main() && self.has_key(file, &asked.target);
        if own_name.key.is_stand_in || is_one_removal {
            return vec![asked];
        }
        let (mut stronger, mut weaker): (Vec<Target<'a>>, Vec<Target<'a>>) = Default::default();
        let mut is_past_own_name = false;
        for (name, path) in
            self.snapshot().table_at(asked.target.index).names_of(&asked.target.path)
        {
            let target = asked.target.at(&path);
            if std::ptr::eq(name, own_name) {
                is_past_own_name = true;
            } else if !name.key.is_stand_in && self.has_key(file, &target) {
                if is_past_own_name { &mut weaker } else { &mut stronger }.push(target);
            }
        }
        if asked.new.is_some() {
            let target = stronger.into_iter().next().unwrap_or(asked.target);
            return vec![Assignment { target, new: asked.new }];
        }
        let removals =
            stronger.into_iter().chain(weaker).map(|target| Assignment { target, new: None });
        [asked].into_iter().chain(removals).collect()
    }
}
