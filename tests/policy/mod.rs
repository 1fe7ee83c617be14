//! An administrator's policy.

mod doctor;
mod gateway;
pub mod locks;
mod rules;
mod tables;
