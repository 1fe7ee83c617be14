//! The values that a setting accepts: how to parse them, and how to describe them to users.

use std::marker::PhantomData;
use std::num::NonZeroU64;

use super::unit::parse_size;
use crate::environment::Reading;
use crate::model::{Value, list};
use crate::redact::Secret;
use crate::text::{BOOLEAN_WORDS, is_web_url, parse_bool, parse_digits, parse_duration};

/// Changes which values a setting of type `T` accepts. Use it in the `accepts` field of
/// [`setting!`](crate::setting!).
#[derive(Debug)]
pub struct Accepts<T> {
    pub(in crate::declare) value_type: Type,
    value: PhantomData<fn() -> T>,
}

impl<T> Accepts<T> {
    pub(super) const fn new(value_type: Type) -> Self {
        Self { value_type, value: PhantomData }
    }
}

impl Accepts<bool> {
    /// Only `1` turns the setting on. Any other word for true, such as `yes`, gets a warning that
    /// asks for `1`.
    pub const EXACTLY_ONE: Self = Self::new(Type::TrueOnlyIf1);

    /// Makes the setting an opt-out: its environment variable and its config key have opposite
    /// meanings. For example, `ACME_DISABLE_TELEMETRY=1` means the same as `telemetry = false`.
    ///
    /// The setting is true when the config key is false, or when the variable is true. The variable
    /// also accepts `y` for true. A variable that is false counts as not set. A value that is not
    /// valid counts as opting out, with a warning. An opt-out needs no config key.
    pub const OPT_OUT: Self = Self::new(Type::OptOut);
}

impl Accepts<u64> {
    /// Any whole number that is 1 or more.
    pub const POSITIVE: Self = Self::range(1, u64::MAX);

    /// Any whole number from `min` to `max`, both included.
    ///
    /// # Panics
    /// If `min` is greater than `max`. In a declaration, the panic is a compile error.
    #[track_caller]
    pub const fn range(min: u64, max: u64) -> Self {
        assert!(min <= max, "`range` takes its least value first");
        Self::new(Type::Integer(min, max))
    }
}

impl Accepts<NonZeroU64> {
    /// Also accepts a negative number. Like 0, a negative number means that there is no limit.
    pub const NEGATIVE_TOO: Self = Self::new(Type::Limit { takes_negative: true });

    /// A timeout of at least 1 millisecond. The config key also accepts 0, which means no timeout.
    /// The setting is then `None`.
    pub const TIMEOUT_MS: Self = Self::new(Type::TimeoutMs);
}

impl Accepts<String> {
    /// An http or https URL. A policy's rule never puts another URL in the place of one that it
    /// refuses, and a final `/` makes no difference to it.
    pub const URL: Self = Self::new(Type::Url);

    /// The name of an entry of the declared table at the dotted key `table`. `set` refuses any other
    /// name, and `doctor` reports one.
    pub const fn entry_of(table: &'static str) -> Self {
        Self::new(Type::EntryOf(table))
    }

    /// Accepts only one of `words`, in upper or lower case.
    pub const fn one_of(words: &'static [&'static str]) -> Self {
        Self::new(Type::OneOf(words))
    }

    /// Accepts any text. If the text is one of `words`, in upper or lower case, the setting is
    /// turned off. The value is then `None`, even if there is a default.
    pub const fn text_or_off(words: &'static [&'static str]) -> Self {
        Self::new(Type::TextOrOff(words))
    }

    /// Passes the trimmed text to `parse`, which returns the value, or `None` if the text is not
    /// valid. Error messages use `description` to complete the sentence "set it to ...".
    pub const fn parsed(description: &'static str, parse: fn(&str) -> Option<String>) -> Self {
        Self::new(Type::Parsed(description, parse, &[]))
    }
}

impl Accepts<Secret> {
    /// Keeps the spaces around the text, because a password may start or end with a space.
    pub const UNTRIMMED: Self = Self::new(Type::Untrimmed);
}

/// How a setting's text is parsed, and which values are valid. This is [`Accepts`] without the Rust
/// type.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Type {
    Boolean,
    /// A boolean that accepts only `1` for true.
    TrueOnlyIf1,
    /// A boolean whose config key and environment variable have opposite meanings.
    OptOut,
    /// A whole number between a minimum and a maximum, both included.
    Integer(u64, u64),
    /// A timeout of 1 millisecond or more. The config key also accepts 0, for no timeout.
    TimeoutMs,
    /// A whole number, where 0 means no limit.
    Limit {
        takes_negative: bool,
    },
    Number,
    Text,
    /// Text that keeps the spaces around it.
    Untrimmed,
    OneOf(&'static [&'static str]),
    /// Any text. The listed words turn the setting off.
    TextOrOff(&'static [&'static str]),
    /// A description of the valid values, the function that parses them, and the usual ones.
    Parsed(&'static str, fn(&str) -> Option<String>, &'static [&'static str]),
    Url,
    /// The name of an entry of the table at this dotted key.
    EntryOf(&'static str),
    Duration,
    Size,
    Path,
    List,
    Custom(&'static CustomRule),
    /// The folder for the host's config and data. The default path is relative to the user's home
    /// directory.
    Home,
    /// Another folder of the host, such as the log folder. The default path is also relative to the
    /// user's home directory.
    Folder,
}

/// The methods of a [`CustomType`](super::CustomType) as function pointers, so that [`Type`] needs
/// no type parameter.
#[derive(Debug)]
pub(crate) struct CustomRule {
    pub valid_values: fn() -> String,
    pub words: fn() -> Vec<&'static str>,
    pub normalise: fn(&str) -> Option<String>,
}

impl Type {
    /// Parses text that is not blank.
    pub fn read(self, untrimmed: &str) -> Reading<Value> {
        let text = untrimmed.trim();
        let matching_word = |words: &[&'static str]| {
            words.iter().copied().find(|word| word.eq_ignore_ascii_case(text))
        };
        let value = match self {
            Self::Boolean => parse_bool(text).map(Value::Bool),
            Self::TrueOnlyIf1 => match parse_bool(text) {
                Some(true) if text != "1" => None,
                parsed => parsed.map(Value::Bool),
            },
            Self::OptOut => {
                let y_or_n = matching_word(&["y", "n"]).map(|word| word == "y");
                match parse_bool(text).or(y_or_n) {
                    Some(true) => Some(Value::Bool(true)),
                    // Setting the environment variable to false does not cancel an opt-out in the
                    // config file.
                    Some(false) => return Reading::Neutral,
                    None => None,
                }
            }
            Self::Integer(min, max) => {
                parse_digits(text).filter(|number| (min..=max).contains(number)).map(Value::Integer)
            }
            Self::TimeoutMs => parse_digits(text).filter(|&ms| ms > 0).map(Value::Integer),
            Self::Limit { takes_negative } => match text.strip_prefix('-') {
                Some(digits) if takes_negative => parse_digits(digits).map(|_| Value::Integer(0)),
                _ => parse_digits(text).map(Value::Integer),
            },
            Self::Number => {
                text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Number)
            }
            Self::TextOrOff(words) if matching_word(words).is_some() => Some(Value::Bool(false)),
            Self::Url if !is_web_url(text) => None,
            Self::Text
            | Self::TextOrOff(_)
            | Self::Url
            | Self::EntryOf(_)
            | Self::Home
            | Self::Folder => Some(Value::Text(text.to_owned())),
            Self::Untrimmed => Some(Value::Text(untrimmed.to_owned())),
            Self::OneOf(words) => matching_word(words).map(|word| Value::Text(word.to_owned())),
            Self::Parsed(_, parse, _) => parse(text).map(Value::Text),
            Self::Duration => parse_duration(text).map(Value::Duration),
            Self::Size => parse_size(text).map(Value::Integer),
            Self::Path => Some(Value::Path(text.into())),
            Self::List => list::read(text).map(Value::List),
            Self::Custom(rule) => (rule.normalise)(text).map(Value::Text),
        };
        value.into()
    }

    /// Converts a declared default to the same form as a parsed value.
    pub fn normalise_default(self, default: Value) -> Value {
        match (self, default) {
            (Self::Home | Self::Folder, Value::Text(folder)) if !folder.starts_with('$') => {
                Value::Text(format!("~/{folder}"))
            }
            (Self::Path, Value::Text(path)) => Value::Path(path.into()),
            (_, default) => default,
        }
    }

    /// The valid values, if they are a few fixed words.
    pub fn words(self) -> Vec<&'static str> {
        match self {
            Self::OneOf(words) => words.to_vec(),
            Self::Custom(rule) => (rule.words)(),
            _ => Vec::new(),
        }
    }

    pub fn is_boolean(self) -> bool {
        matches!(self, Self::Boolean | Self::TrueOnlyIf1 | Self::OptOut)
    }

    /// Whether its values are counts, sizes, times or other numbers.
    pub fn is_number(self) -> bool {
        self.is_zero_unlimited()
            || matches!(self, Self::Integer(..) | Self::Number | Self::Duration | Self::Size)
    }

    /// Whether 0 means that there is no limit.
    pub fn is_zero_unlimited(self) -> bool {
        matches!(self, Self::Limit { .. } | Self::TimeoutMs)
    }

    /// Describes the valid values of an environment variable, in words that complete the sentence
    /// "set it to ...".
    pub fn in_words(self) -> String {
        match self {
            Self::Boolean => BOOLEAN_WORDS.to_owned(),
            Self::TrueOnlyIf1 => "exactly 1".to_owned(),
            Self::OptOut => "1, true, yes, y or on".to_owned(),
            Self::Integer(min, u64::MAX) => format!("a whole number from {min}, in digits"),
            Self::Integer(min, max) => {
                format!("a whole number from {min} to {max}, in digits")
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
            Self::Url => "a URL that starts with https:// or http://".to_owned(),
            Self::EntryOf(table) => format!("the name of a table under [{table}]"),
            Self::Path => "a path".to_owned(),
            Self::List => "a list with commas, such as a,b".to_owned(),
            Self::Custom(rule) => (rule.valid_values)(),
            Self::Parsed(description, ..) => description.to_owned(),
            Self::Home | Self::Folder => "a folder's path".to_owned(),
        }
    }

    /// Like [`in_words`](Self::in_words), for the valid values of a config key.
    pub fn config_in_words(self) -> String {
        match self {
            Self::Boolean | Self::TrueOnlyIf1 | Self::OptOut => "true or false".to_owned(),
            Self::Text | Self::Untrimmed => "text in quotes".to_owned(),
            Self::TimeoutMs => "a whole number in digits; 0 for no timeout".to_owned(),
            Self::List => {
                r#"an array of texts, such as ["a", "b"], or one text with commas"#.to_owned()
            }
            _ => self.in_words(),
        }
    }
}
