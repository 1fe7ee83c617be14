//! What a host declares: its names, flags, settings and plugins.

mod catalog;
mod dependencies;
mod flag_options;
mod host_names;
mod lifecycle;
mod manifests;
mod optional_variables;
mod setting_types;
mod stages;
