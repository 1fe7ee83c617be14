//! Reading a merged table into a serde type, and finding out which keys that type has.

mod deserializer;
mod error;
mod probe;
mod shape;

pub(crate) use self::deserializer::ValueDeserializer;
pub(crate) use self::error::{Cause, ReadError, Step};
pub(crate) use self::probe::{Probe, ProbeFn};
pub(crate) use self::shape::{TypeShape, Wanted};
