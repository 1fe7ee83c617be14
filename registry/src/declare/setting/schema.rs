//! The JSON Schema of what a config key may hold.

use serde::Serialize;

use super::Type;
use crate::model::Value;

impl Type {
    /// Returns the schema that an editor uses for completions. The schema describes only the usual
    /// way to write the value. The parser accepts more forms than the schema does.
    pub(crate) fn schema(self, default: Option<Value>) -> Schema {
        let json_types: &[&str] = match self {
            Self::Boolean | Self::TrueOnlyIf1 | Self::OptOut => &["boolean"],
            Self::Integer(..) | Self::TimeoutMs | Self::Limit { .. } => &["integer"],
            Self::Number => &["number"],
            Self::TextOrOff(_) => &["string", "boolean"],
            Self::Size => &["string", "integer"],
            Self::List => &["array"],
            _ => &["string"],
        };
        let mut schema = Schema {
            json_types,
            minimum: None,
            maximum: None,
            words: self.words(),
            items: None,
            default,
        };
        match self {
            Self::Integer(min, max) => {
                schema.minimum = Some(min);
                if max < u64::MAX {
                    schema.maximum = Some(max);
                }
            }
            Self::TimeoutMs | Self::Limit { takes_negative: false } => schema.minimum = Some(0),
            Self::List => schema.items = Some(Box::new(Self::Text.schema(None))),
            _ => {}
        }
        schema
    }
}

#[derive(Serialize)]
pub(crate) struct Schema {
    #[serde(rename = "type", serialize_with = "one_or_many")]
    json_types: &'static [&'static str],
    #[serde(skip_serializing_if = "Option::is_none")]
    minimum: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    maximum: Option<u64>,
    #[serde(rename = "enum", skip_serializing_if = "Vec::is_empty")]
    words: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Box<Schema>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<Value>,
}

/// Serializes a single type as a string, and several types as an array.
fn one_or_many<S: serde::Serializer>(
    json_types: &[&str],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match json_types {
        [json_type] => json_type.serialize(serializer),
        _ => json_types.serialize(serializer),
    }
}
