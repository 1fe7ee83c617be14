//! Settings for background and scheduled tasks.

use jarvis_registry::{Accepts, setting};

use crate::{LEGACY, V2};

setting! {
    /// Leaves background tasks running after their session has closed.
    pub static KEEP_ALIVE_ON_EXIT: bool = {
        env: "JARVIS_CODE_BACKGROUND_KEEP_ALIVE_ON_EXIT",
        config: "background.keep_alive_on_exit",
        default: false,
        engines: [V2, LEGACY],
    };

    /// How many background tasks may run at once. With no value there is no limit.
    pub static MAX_RUNNING_TASKS: Option<u64> = {
        env: "JARVIS_CODE_BACKGROUND_MAX_RUNNING_TASKS",
        accepts: Accepts::POSITIVE,
        config: "background.max_running_tasks",
        project: true,
        engines: [V2, LEGACY],
    };

    /// Switches scheduled tasks off: none can be added, and none runs.
    pub static CRON_DISABLED: bool = {
        env: "JARVIS_DISABLE_CRON",
        accepts: Accepts::OPT_OUT,
        default: false,
        engines: [V2, LEGACY],
    };
}
