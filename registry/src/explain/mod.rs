//! The sentences and the JSON of an explanation, which are built when somebody asks.

mod experiments;
mod json;
mod related;
mod remark;
mod require;
mod silent;
