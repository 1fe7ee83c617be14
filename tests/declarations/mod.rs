//! What a host declares: its names, flags, settings and plugins.

mod catalog;
mod dependencies;
mod explore;
mod flag_list;
mod flag_options;
mod host_names;
mod implies;
mod lifecycle;
mod lock_file;
mod manifests;
mod optional_variables;
mod require;
mod setting_types;
mod stages;
