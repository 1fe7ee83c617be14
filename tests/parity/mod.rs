//! A flag, a setting and a table's key are one kind of thing, so they give the same answers.

mod answer;
mod cases;
mod host;
mod properties;
mod typed_tables;
