//! An administrator's policy.

mod doctor;
mod gateway;
mod generated;
pub mod locks;
mod models;
mod plugins;
mod rules;
mod tables;
