//! The Rust types that a setting can have.

use std::fmt;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;

use super::accepts::CustomRule;
use super::{Accepts, Type};
use crate::model::Value;
use crate::redact::Secret;
use crate::text::is_same_name;

/// The types that a setting can have. A setting either has a `default`, or its type is wrapped in
/// an `Option`.
///
/// | Type | Users write | A `default` is |
/// |---|---|---|
/// | `bool`, `u64`, `f64`, `String` | `true`, `8`, `0.5`, any text | the same |
/// | [`Duration`] | `30s`, `1h 30m` | `Duration::from_secs(30)` |
/// | [`ByteSize`] | `64KiB`, `1.5MB`, or a number of bytes | `ByteSize::kib(64)` |
/// | [`PathBuf`] | a path, in which a leading `~` is the user's home | `"~/out"` |
/// | `Vec<String>` | a TOML array, or `a,b` | `["a", "b"]` |
/// | a [`SettingEnum`] or a [`CustomType`] | the words that the type defines | a value of the type |
/// | `Option<Secret>` | any text, which is never shown | |
/// | `Option<NonZeroU64>` | a limit, or 0 for no limit | `8` |
#[diagnostic::on_unimplemented(
    message = "a setting cannot have the type `{Self}`",
    note = "use `bool`, `u64`, `f64`, `String`, `Duration`, `ByteSize`, `PathBuf`, `Vec<String>`, or a type that implements `SettingEnum` or `CustomType`; or an `Option` of one of them, of `Secret` or of `NonZeroU64`"
)]
pub trait SettingType: Sized + 'static {
    #[doc(hidden)]
    type Base: BaseType;
    #[doc(hidden)]
    const IS_OPTIONAL: bool;
    #[doc(hidden)]
    fn from_value(value: Option<&Value>) -> Self;
}

/// Lets a host use its own enum as the type of a setting. Error messages, generated docs and the
/// JSON Schema list the valid words.
///
/// ```
/// # use jarvis_registry::{Engine, Host, Registry, SettingEnum, setting};
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
/// #[derive(Debug, Clone, Copy, PartialEq)]
/// enum Sandbox {
///     ReadOnly,
///     Writable,
/// }
///
/// impl SettingEnum for Sandbox {
///     const VALUES: &[(&str, Self)] = &[("read-only", Self::ReadOnly), ("writable", Self::Writable)];
/// }
///
/// setting! {
///     /// What commands may change.
///     static SANDBOX: Sandbox = { env: "ACME_SANDBOX", default: Sandbox::ReadOnly, engines: [MAIN] };
/// }
///
/// let registry = Registry::builder(&HOST).variable("ACME_SANDBOX", "Writable").build()?;
/// assert_eq!(registry.get(&SANDBOX), Sandbox::Writable);
/// # Ok::<(), jarvis_registry::Diagnostic>(())
/// ```
pub trait SettingEnum: Clone + PartialEq + fmt::Debug + Sync + 'static {
    /// The valid words, each paired with its value. Matching ignores case, and treats `-` and `_`
    /// as the same.
    const VALUES: &'static [(&'static str, Self)];
}

/// Lets a host use any type of its own as the type of a setting. Users write the value as text. For
/// a simple enum, [`SettingEnum`] is easier.
///
/// ```
/// #[derive(Debug)]
/// struct Port(u16);
///
/// impl jarvis_registry::CustomType for Port {
///     fn valid_values() -> String {
///         "a port from 1024".to_owned()
///     }
///
///     fn parse(text: &str) -> Option<Self> {
///         text.parse().ok().filter(|&port| port >= 1024).map(Self)
///     }
///
///     fn to_text(&self) -> String {
///         self.0.to_string()
///     }
/// }
/// ```
pub trait CustomType: Sized + fmt::Debug + Sync + 'static {
    /// Describes the valid values. Error messages use the description to complete the sentence "set
    /// it to ...".
    fn valid_values() -> String;

    /// Parses `text`, or returns `None` if it is not valid. The text is already trimmed, and is
    /// never blank. `parse` must accept everything that [`to_text`](Self::to_text) returns.
    fn parse(text: &str) -> Option<Self>;

    /// Formats the value for showing and for saving.
    fn to_text(&self) -> String;

    /// All the valid values as text, for an editor to offer as completions. Leave the list empty if
    /// there are too many.
    fn words() -> Vec<&'static str> {
        Vec::new()
    }
}

#[diagnostic::do_not_recommend]
impl<E: SettingEnum> CustomType for E {
    fn valid_values() -> String {
        format!("one of {}", Self::words().join(", "))
    }

    fn parse(text: &str) -> Option<Self> {
        Self::VALUES
            .iter()
            .find(|(word, _)| is_same_name(word, text))
            .map(|(_, value)| value.clone())
    }

    /// Returns `""` for a value that is missing from `VALUES`. The catalog rejects a setting whose
    /// default is missing from `VALUES`.
    fn to_text(&self) -> String {
        Self::VALUES.iter().find(|(_, value)| value == self).map_or("", |(word, _)| word).to_owned()
    }

    fn words() -> Vec<&'static str> {
        Self::VALUES.iter().map(|&(word, _)| word).collect()
    }
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a setting cannot hold a `{Self}`",
    note = "the documentation of `SettingType` lists the types"
)]
/// A setting's type without its `Option`. For example, `u64` is the base type of both `u64` and
/// `Option<u64>`.
pub trait BaseType: Sized + fmt::Debug + 'static {
    /// The type of the `default` in a declaration, such as `&str` for a `String`.
    type Literal: Literal;
    const ACCEPTS: Accepts<Self>;
    const IS_SECRET: bool = false;
    fn from_value(value: &Value) -> Option<Self>;
}

/// A value that can be written as the `default` of a declaration.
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

/// Implements `SettingType` and `BaseType` for built-in types. Each line gives four things: the
/// type, the type of its `default`, the parsing rule, and the conversion from a `Value`.
macro_rules! plain_types {
    ($($type:ty, written as $literal:ty, by $rule:expr, from $pattern:pat => $value:expr;)*) => {$(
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
                    $pattern => Some($value),
                    _ => None,
                }
            }
        }
    )*};
}

plain_types! {
    bool, written as bool, by Type::Boolean, from Value::Bool(on) => *on;
    u64, written as u64, by Type::Integer(0, u64::MAX), from Value::Integer(number) => *number;
    f64, written as f64, by Type::Number, from Value::Number(number) => *number;
    String, written as &'static str, by Type::Text, from Value::Text(text) => text.clone();
    Duration, written as Duration, by Type::Duration, from Value::Duration(duration) => *duration;
    ByteSize, written as ByteSize, by Type::Size, from Value::Integer(bytes) => ByteSize(*bytes);
    PathBuf, written as &'static str, by Type::Path, from Value::Path(path) => path.clone();
    Vec<String>, written as &'static [&'static str], by Type::List, from Value::List(items) => items.clone();
}

/// Implements `Literal`. Each line gives a type, and how to turn it into a `Value`.
macro_rules! literals {
    ($($type:ty: $literal:ident => $value:expr;)*) => {$(
        impl Literal for $type {
            fn to_value(&self) -> Value {
                let $literal = *self;
                $value
            }
        }
    )*};
}

literals! {
    bool: on => Value::Bool(on);
    u64: number => Value::Integer(number);
    f64: number => Value::Number(number);
    &'static str: text => Value::Text(text.to_owned());
    Duration: duration => Value::Duration(duration);
    ByteSize: size => Value::Integer(size.as_u64());
    &'static [&'static str]: items => Value::List(items.iter().map(|&item| item.to_owned()).collect());
}

impl BaseType for NonZeroU64 {
    type Literal = u64;
    const ACCEPTS: Accepts<Self> = Accepts::new(Type::Limit { takes_negative: false });

    fn from_value(value: &Value) -> Option<Self> {
        Self::new(BaseType::from_value(value)?)
    }
}

impl BaseType for Secret {
    type Literal = &'static str;
    const ACCEPTS: Accepts<Self> = Accepts::new(Type::Text);
    const IS_SECRET: bool = true;

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Secret(secret) => Some(secret.clone()),
            _ => None,
        }
    }
}

#[diagnostic::do_not_recommend]
impl<C: CustomType> SettingType for C {
    type Base = Self;
    const IS_OPTIONAL: bool = false;

    fn from_value(value: Option<&Value>) -> Self {
        <Option<Self>>::from_value(value).expect("`parse` must accept whatever `to_text` gives")
    }
}

#[diagnostic::do_not_recommend]
impl<C: CustomType> BaseType for C {
    type Literal = Self;
    const ACCEPTS: Accepts<Self> = Accepts::new(Type::Custom(&CustomRule {
        valid_values: C::valid_values,
        words: C::words,
        normalise: |text| Some(C::parse(text)?.to_text()),
    }));

    fn from_value(value: &Value) -> Option<Self> {
        Self::parse(&<String as BaseType>::from_value(value)?)
    }
}

impl<C: CustomType> Literal for C {
    fn to_value(&self) -> Value {
        Value::Text(self.to_text())
    }
}
