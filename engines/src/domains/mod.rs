//! Every flag, setting and table of Jarvis, with one file for each area of the product.

pub mod agent_loop;
pub mod auth;
pub mod background;
pub(crate) mod headers;
pub mod identity;
pub mod image;
pub mod mcp;
pub(crate) mod model;
pub mod persistence;
pub mod plugins;
pub mod search;
pub mod server;
pub(crate) mod service;
pub mod session;
pub mod subagent;
pub(crate) mod system;
pub mod tables;
pub mod telemetry;
pub(crate) mod temporary_model;
pub mod tools;
pub mod tower;
pub mod tui;
pub mod update;
