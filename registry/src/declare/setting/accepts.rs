//! Which values a setting takes: how to read them, and how to describe them.

use std::marker::PhantomData;
use std::num::NonZeroU64;

use super::unit::parse_size;
use super::{Value, list};
use crate::environment::Reading;
use crate::redact::Secret;
use crate::text::{BOOLEAN_WORDS, parse_bool, parse_digits, parse_duration};

/// The valid values of a setting of type `T`, where they are fewer than the type's own.
#[derive(Debug)]
pub struct Accepts<T> {
    pub(super) rule: Rule,
    value: PhantomData<fn() -> T>,
}

impl<T> Accepts<T> {
    pub(super) const fn new(rule: Rule) -> Self {
        Self { rule, value: PhantomData }
    }
}

impl Accepts<bool> {
    /// Only `1` turns it on. Another true word gets a warning that says so.
    pub const EXACTLY_ONE: Self = Self::new(Rule::ExactlyOne);

    /// For a variable such as `X_DISABLE_Y`, whose config key says the opposite. The setting is
    /// true when the key is false or the variable is true (`y` too); a false variable says nothing.
    pub const OPT_OUT: Self = Self::new(Rule::OptOut);
}

impl Accepts<u64> {
    /// From 1.
    pub const POSITIVE: Self = Self::range(1, u64::MAX);

    /// A timeout of at least 1 millisecond. The config key also accepts 0, which means no timeout.
    ///
    /// For 0, `get` returns `i32::MAX`, about 25 days, so that the value is safe to give to any
    /// timer. [`SettingExplanation::value`](crate::SettingExplanation::value) still has the 0.
    pub const TIMEOUT_MS: Self = Self::new(Rule::TimeoutMs);

    /// From `least` to `most`, both included.
    ///
    /// # Panics
    /// If that is no number at all, which in a declaration is a compile error.
    #[track_caller]
    pub const fn range(least: u64, most: u64) -> Self {
        assert!(least <= most, "`range` takes its least value first");
        Self::new(Rule::Integer(least, most))
    }
}

impl Accepts<NonZeroU64> {
    /// A negative number lifts the limit, as 0 does.
    pub const NEGATIVE_TOO: Self = Self::new(Rule::Limit { takes_negative: true });
}

impl Accepts<String> {
    /// One of `words`, in any case.
    pub const fn one_of(words: &'static [&'static str]) -> Self {
        Self::new(Rule::OneOf(words))
    }

    /// Any text, but each of `words`, in any case, means `None` even when there is a default.
    pub const fn text_or_off(words: &'static [&'static str]) -> Self {
        Self::new(Rule::TextOrOff(words))
    }

    /// What `parse` makes of the trimmed text. `description` completes "set it to ...".
    pub const fn parsed(description: &'static str, parse: fn(&str) -> Option<String>) -> Self {
        Self::new(Rule::Parsed(description, parse))
    }
}

impl Accepts<Secret> {
    /// Keeps the spaces around the text, as a password may have them.
    pub const UNTRIMMED: Self = Self::new(Rule::Untrimmed);
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Rule {
    Boolean,
    ExactlyOne,
    OptOut,
    Integer(u64, u64),
    /// From 1, or in a config key 0 for no timeout.
    TimeoutMs,
    Limit {
        takes_negative: bool,
    },
    Number,
    Text,
    Untrimmed,
    OneOf(&'static [&'static str]),
    TextOrOff(&'static [&'static str]),
    Parsed(&'static str, fn(&str) -> Option<String>),
    Duration,
    Size,
    Path,
    List,
    Custom(&'static CustomRule),
    /// The host's home, whose default is this folder under the user's.
    Home,
    /// Another of the host's folders, with a default like the home's.
    Folder,
}

/// What a [`CustomType`](super::CustomType) says, without the type.
#[derive(Debug)]
pub(crate) struct CustomRule {
    pub valid_values: fn() -> String,
    pub words: fn() -> Vec<&'static str>,
    pub normalise: fn(&str) -> Option<String>,
}

impl Rule {
    /// Reads text that is not blank.
    pub fn read(self, untrimmed: &str) -> Reading<Value> {
        let text = untrimmed.trim();
        let among = |words: &[&'static str]| {
            words.iter().copied().find(|word| word.eq_ignore_ascii_case(text))
        };
        let value = match self {
            Self::Boolean => parse_bool(text).map(Value::Bool),
            Self::ExactlyOne => parse_bool(text).filter(|&on| !on || text == "1").map(Value::Bool),
            Self::OptOut => match parse_bool(text).or(among(&["y", "n"]).map(|word| word == "y")) {
                Some(false) => return Reading::Neutral,
                on => on.map(Value::Bool),
            },
            Self::Integer(least, most) => parse_digits(text)
                .filter(|number| (least..=most).contains(number))
                .map(Value::Integer),
            Self::TimeoutMs => parse_digits(text).filter(|&ms| ms > 0).map(Value::Integer),
            Self::Limit { takes_negative } => match text.strip_prefix('-') {
                Some(digits) if takes_negative => parse_digits(digits).map(|_| Value::Integer(0)),
                _ => parse_digits(text).map(Value::Integer),
            },
            Self::Number => {
                text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Number)
            }
            Self::TextOrOff(words) if among(words).is_some() => Some(Value::Bool(false)),
            Self::Text | Self::TextOrOff(_) | Self::Home | Self::Folder => {
                Some(Value::Text(text.to_owned()))
            }
            Self::Untrimmed => Some(Value::Text(untrimmed.to_owned())),
            Self::OneOf(words) => among(words).map(|word| Value::Text(word.to_owned())),
            Self::Parsed(_, parse) => parse(text).map(Value::Text),
            Self::Duration => parse_duration(text).map(Value::Duration),
            Self::Size => parse_size(text).map(Value::Integer),
            Self::Path => Some(Value::Path(text.into())),
            Self::List => list::read(text).map(Value::List),
            Self::Custom(rule) => (rule.normalise)(text).map(Value::Text),
        };
        value.into()
    }

    pub fn default_from(self, declared: Value) -> Value {
        match (self, declared) {
            (Self::Home | Self::Folder, Value::Text(folder)) if !folder.starts_with('$') => {
                Value::Text(format!("~/{folder}"))
            }
            (Self::Path, Value::Text(path)) => Value::Path(path.into()),
            (_, declared) => declared,
        }
    }

    /// A value as the config key says it, or the other way round.
    pub fn inverted_for_opt_out(self, value: Value) -> Value {
        match (self, value) {
            (Self::OptOut, Value::Bool(on)) => Value::Bool(!on),
            (_, value) => value,
        }
    }

    /// For a reader that cannot take "no timeout": the longest one that every timer accepts.
    pub fn longest_timeout_for(self, value: &Value) -> Option<Value> {
        matches!((self, value), (Self::TimeoutMs, Value::Integer(0)))
            .then_some(Value::Integer(i32::MAX as u64))
    }

    /// Completes "set it to ...".
    pub fn in_words(self) -> String {
        match self {
            Self::Boolean => BOOLEAN_WORDS.to_owned(),
            Self::ExactlyOne => "exactly 1".to_owned(),
            Self::OptOut => "1, true, yes, y or on".to_owned(),
            Self::Integer(least, u64::MAX) => format!("a whole number from {least}, in digits"),
            Self::Integer(least, most) => {
                format!("a whole number from {least} to {most}, in digits")
            }
            Self::TimeoutMs => {
                "a whole number from 1, in digits; only the config key takes 0, for no timeout"
                    .to_owned()
            }
            Self::Limit { takes_negative: false } => {
                "a whole number in digits; 0 for no limit".to_owned()
            }
            Self::Limit { takes_negative: true } => {
                "a whole number in digits; 0 or less for no limit".to_owned()
            }
            Self::Number => "a number, such as 0.5".to_owned(),
            Self::Text | Self::Untrimmed => "any text".to_owned(),
            Self::OneOf(words) => format!("one of {}", words.join(", ")),
            Self::TextOrOff(words) => format!("any text; for off, one of {}", words.join(", ")),
            Self::Duration => "a time with its unit, such as 500ms, 30s or 1h 30m".to_owned(),
            Self::Size => "a number of bytes, or a size such as 64KiB or 1.5MB".to_owned(),
            Self::Path => "a path".to_owned(),
            Self::List => "a list with commas, such as a,b".to_owned(),
            Self::Custom(rule) => (rule.valid_values)(),
            Self::Parsed(description, _) => description.to_owned(),
            Self::Home | Self::Folder => "a folder's path".to_owned(),
        }
    }

    pub fn config_in_words(self) -> String {
        match self {
            Self::Boolean | Self::ExactlyOne | Self::OptOut => "true or false".to_owned(),
            Self::Text | Self::Untrimmed => "text in quotes".to_owned(),
            Self::TimeoutMs => "a whole number in digits; 0 for no timeout".to_owned(),
            Self::List => {
                r#"an array of texts, such as ["a", "b"], or one text with commas"#.to_owned()
            }
            _ => self.in_words(),
        }
    }
}
