//! The sentences and the JSON of an explanation, which are built when somebody asks.

mod json;
mod related;
mod remark;
mod silent;
