//! The JSON Schema of what a config key may hold.

use serde::Serialize;

use super::{Rule, Value};

impl Rule {
    /// The plain form of each type, which an editor should offer. Reading is more lenient.
    pub(super) fn schema(self, default: Option<Value>) -> Schema {
        let kinds: &[&str] = match self {
            Self::Boolean | Self::ExactlyOne | Self::OptOut => &["boolean"],
            Self::Integer(..) | Self::TimeoutMs | Self::Limit { .. } => &["integer"],
            Self::Number => &["number"],
            Self::TextOrOff(_) => &["string", "boolean"],
            Self::Size => &["string", "integer"],
            Self::List => &["array"],
            _ => &["string"],
        };
        let mut schema =
            Schema { kinds, minimum: None, maximum: None, words: Vec::new(), items: None, default };
        match (self, &mut schema.default) {
            (Self::Integer(least, most), _) => {
                (schema.minimum, schema.maximum) = (Some(least), (most < u64::MAX).then_some(most))
            }
            (Self::TimeoutMs | Self::Limit { takes_negative: false }, _) => {
                schema.minimum = Some(0)
            }
            (Self::OneOf(words), _) => schema.words = words.to_vec(),
            (Self::Custom(rule), _) => schema.words = (rule.words)(),
            (Self::List, _) => schema.items = Some(Box::new(Self::Text.schema(None))),
            (Self::OptOut, Some(Value::Bool(opted_out))) => *opted_out = !*opted_out,
            _ => {}
        }
        schema
    }
}

#[derive(Serialize)]
pub(super) struct Schema {
    #[serde(rename = "type", serialize_with = "one_or_many")]
    kinds: &'static [&'static str],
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

fn one_or_many<S: serde::Serializer>(kinds: &[&str], serializer: S) -> Result<S::Ok, S::Error> {
    match kinds {
        [kind] => kind.serialize(serializer),
        _ => kinds.serialize(serializer),
    }
}
