//! Roll-outs and kill switches.

mod arrival;
mod choices;
pub mod decisions;
pub mod fetching;
mod lifting;
mod proxies;
mod secrets;
