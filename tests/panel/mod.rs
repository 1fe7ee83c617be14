//! The `/experiments` panel.

mod terminal;
pub mod widget;
