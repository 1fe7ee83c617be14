//! The sources of values, their order, and what happens when one is broken.

mod broken_files;
mod defaults;
mod failing_closed;
mod failing_safe;
mod fixtures;
mod host_files;
mod layer_mistakes;
mod opt_outs;
mod order;
mod overrides;
mod precedence;
pub mod project;
