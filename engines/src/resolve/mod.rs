//! Works out the values that depend on several keys and variables, such as the model for a run.

pub(crate) mod header_rules;
pub mod headers;
pub(crate) mod keys;
pub(crate) mod model;
pub(crate) mod names;
pub mod provider;
pub mod proxy;
pub mod service;
pub(crate) mod sourced;
pub(crate) mod system;
pub(crate) mod table_names;
pub(crate) mod unread_url;
