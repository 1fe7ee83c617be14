//! The flag for tower mode, in which several agents work together.

use jarvis_registry::flag;

use crate::V2;

flag! {
    /// Lets several agents work together on one goal, through /tower.
    pub static TOWER = {
        id: "tower",
        title: "Tower mode",
        env: "JARVIS_CODE_EXPERIMENTAL_TOWER",
        default: false,
        engines: [V2],
        remote: true,
        restart: true,
    };
}
