//! Chooses the model for a run.

mod choice;
pub(crate) mod configured;
mod model_provider;
mod temporary;
mod thinking;

pub use self::choice::{Model, ModelSource, choose};
pub(crate) use self::temporary::check as check_temporary;
