//! Roll-outs and kill switches.

mod arrival;
mod choices;
pub mod decisions;
pub mod fetching;
mod lifting;
mod limits;
mod proxies;
mod secrets;
