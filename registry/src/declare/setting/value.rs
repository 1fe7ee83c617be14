//! A setting's value, with and without its Rust type.

use std::fmt;
use std::num::NonZeroU64;

use serde::Serialize;

use super::{Accepts, Rule};
use crate::redact::{Secret, masked_value};
use crate::text::printable;

/// The value of a setting of any type. `Display`, `Debug` and `Serialize` mask a secret, and also
/// what looks like one inside text, such as a URL's password.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A switch, or text that is switched off.
    Bool(bool),
    /// A whole number.
    Integer(u64),
    /// A finite number.
    Number(f64),
    /// Text.
    Text(String),
    /// A key or a password.
    Secret(Secret),
}

impl Value {
    /// The text that would set a variable to this.
    pub(crate) fn variable_text(&self) -> String {
        match self {
            Self::Bool(on) => u8::from(*on).to_string(),
            other => other.exposed(),
        }
    }

    /// As text, with nothing masked.
    pub(crate) fn exposed(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Secret(secret) => secret.expose().to_owned(),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Text(text) => f.pad(&printable(&masked_value(text))),
            Self::Secret(secret) => secret.fmt(f),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(value) => value.serialize(serializer),
            Self::Integer(value) => value.serialize(serializer),
            Self::Number(value) => value.serialize(serializer),
            Self::Text(text) => masked_value(text).serialize(serializer),
            Self::Secret(secret) => secret.serialize(serializer),
        }
    }
}

/// The types that a setting can have: `bool`, `u64`, `f64` and `String`, each with a default or in
/// an `Option`; `Option<Secret>`; and `Option<NonZeroU64>`, a limit that 0 lifts.
#[diagnostic::on_unimplemented(
    message = "a setting cannot have the type `{Self}`",
    note = "use `bool`, `u64`, `f64` or `String`, or an `Option` of one of them, of `Secret` or of `NonZeroU64`"
)]
pub trait SettingType: Sized + 'static {
    #[doc(hidden)]
    type Base: BaseType;
    #[doc(hidden)]
    const IS_OPTIONAL: bool;
    #[doc(hidden)]
    fn from_value(value: Option<&Value>) -> Self;
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a setting cannot hold a `{Self}`",
    note = "use `bool`, `u64`, `f64`, `String`, `Secret` or `NonZeroU64`"
)]
pub trait BaseType: Sized + fmt::Debug + 'static {
    /// How a declaration writes a default.
    type Literal: Literal;
    const ACCEPTS: Accepts<Self>;
    const IS_SECRET: bool = false;
    fn from_value(value: &Value) -> Option<Self>;
}

#[doc(hidden)]
pub trait Literal: Sync + fmt::Debug + 'static {
    fn to_value(&self) -> Value;
}

impl<B: BaseType> SettingType for Option<B> {
    type Base = B;
    const IS_OPTIONAL: bool = true;

    fn from_value(value: Option<&Value>) -> Self {
        value.and_then(B::from_value)
    }
}

macro_rules! plain_types {
    ($($type:ty, written as $literal:ty, in $variant:ident, by $rule:expr;)*) => {$(
        impl SettingType for $type {
            type Base = Self;
            const IS_OPTIONAL: bool = false;

            fn from_value(value: Option<&Value>) -> Self {
                <Option<Self>>::from_value(value).unwrap_or_default()
            }
        }

        impl BaseType for $type {
            type Literal = $literal;
            const ACCEPTS: Accepts<Self> = Accepts::new($rule);

            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::$variant(value) => Some(value.to_owned()),
                    _ => None,
                }
            }
        }

        impl Literal for $literal {
            fn to_value(&self) -> Value {
                Value::$variant((*self).into())
            }
        }
    )*};
}

plain_types! {
    bool, written as bool, in Bool, by Rule::Boolean;
    u64, written as u64, in Integer, by Rule::Integer(0, u64::MAX);
    f64, written as f64, in Number, by Rule::Number;
    String, written as &'static str, in Text, by Rule::Text;
}

impl BaseType for NonZeroU64 {
    type Literal = u64;
    const ACCEPTS: Accepts<Self> = Accepts::new(Rule::Limit { takes_negative: false });

    fn from_value(value: &Value) -> Option<Self> {
        Self::new(BaseType::from_value(value)?)
    }
}

impl BaseType for Secret {
    type Literal = &'static str;
    const ACCEPTS: Accepts<Self> = Accepts::new(Rule::Text);
    const IS_SECRET: bool = true;

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Secret(secret) => Some(secret.clone()),
            _ => None,
        }
    }
}
