//! The sources of values, their order, and what happens when one is broken.

mod defaults;
mod failing_closed;
mod failing_safe;
mod fixtures;
mod host_files;
mod layer_mistakes;
mod order;
mod overrides;
mod precedence;
pub mod project;
