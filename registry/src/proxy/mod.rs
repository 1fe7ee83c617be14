//! Which proxy a request goes through, by the usual variables. Nothing here uses the network.

mod bypass;
mod choice;
mod variables;

pub use self::bypass::{Entry, Hosts, is_loopback};
pub use self::choice::{Choice, Reason, choose};
pub use self::variables::{ALL, HTTP, HTTPS, NO, Names, entries, in_use, normalised, read};
