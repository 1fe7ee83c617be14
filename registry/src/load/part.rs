//! [`Part`]: what one file, variable or override gives a table.

use std::sync::Arc;

use crate::model::Origin;
use crate::toml::{ConfigValue, Item};

#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub origin: Arc<Origin>,
    /// The value at the table's own key, or `None` if the origin has nothing there.
    pub item: Option<Item>,
    /// For an override that unsets a key, the key's path. Weaker parts then do not count for that
    /// key and the keys below it, but defaults do.
    pub unsets: Option<Vec<String>>,
}

impl Part {
    pub fn new(origin: Arc<Origin>, item: Option<Item>) -> Self {
        Self { origin, item, unsets: None }
    }

    pub fn root(&self) -> Option<ConfigValue<'_>> {
        Some(ConfigValue::from_origin(self.item.as_ref()?, &self.origin))
    }
}
