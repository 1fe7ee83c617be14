//! Where values come from.

mod layer;

pub(crate) use self::layer::pick_winner;
pub use self::layer::{Layer, Source};
