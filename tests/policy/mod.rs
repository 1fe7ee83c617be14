//! An administrator's policy.

mod doctor;
mod gateway;
pub mod locks;
mod models;
mod plugins;
mod rules;
mod tables;
