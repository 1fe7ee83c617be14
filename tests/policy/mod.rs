//! An administrator's policy.

mod doctor;
mod gateway;
pub mod locks;
mod models;
mod rules;
mod tables;
