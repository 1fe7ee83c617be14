//! [`TableKey`]: the declaration of one key of a table that has no Rust type.

use crate::declare::{Accepts, BaseType, Type, ValueKind};

/// One key in the `keys` of a [`table!`](crate::table!). Its pattern is a dotted key, in which `*`
/// stands for any name.
///
/// ```
/// # use jarvis_registry::{Accepts, Engine, Host, Registry, TableKey, table};
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
/// table! {
///     /// Where dictionaries are downloaded from.
///     static MIRRORS = {
///         config: "mirrors",
///         engines: [MAIN],
///         keys: [
///             TableKey::accepting("*.url", Accepts::URL, "The mirror's address."),
///             TableKey::same_as("*.address", "*.url"),
///             TableKey::of::<u64>("*.weight", "How often the mirror is chosen."),
///         ],
///     };
/// }
///
/// let registry = Registry::builder(&HOST)
///     .config_text("mirrors.main.url = 'https://near.example'")
///     .policy_text("company", "mirrors.main.address = 'https://corp.example'")
///     .build()?;
/// let snapshot = registry.snapshot();
/// let url = snapshot.merged(&MIRRORS).get("main").and_then(|mirror| mirror.get("url"));
/// assert_eq!(url.and_then(|url| url.text()), Some("https://corp.example"));
/// # Ok::<(), jarvis_registry::Diagnostic>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct TableKey {
    pattern: &'static str,
    description: &'static str,
    /// `None` for any value, and for a key that has the type of its main key.
    pub(crate) value_type: Option<Type>,
    pub(super) is_secret: bool,
    is_user_file_only: bool,
    main_key: Option<&'static str>,
    /// Whether the key takes the place of its main key with another kind of value.
    pub(crate) is_stand_in: bool,
    pub(crate) condition: Option<Condition>,
    pub(crate) limited_by: Option<&'static str>,
    pub(crate) chooses_endpoint: bool,
    pub(crate) is_unset_unlimited: bool,
}

/// A key beside the main key, and the values that it must have for another name to count.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Condition {
    pub key: &'static str,
    pub values: &'static [&'static str],
}

impl TableKey {
    /// A key with a plain kind of value. The pair `(pattern, kind)` is short for one without a
    /// description.
    pub const fn new(pattern: &'static str, kind: ValueKind, description: &'static str) -> Self {
        Self {
            pattern,
            description,
            value_type: kind.value_type(),
            is_secret: false,
            is_user_file_only: matches!(kind, ValueKind::UserFileOnly),
            main_key: None,
            is_stand_in: false,
            condition: None,
            limited_by: None,
            chooses_endpoint: false,
            is_unset_unlimited: false,
        }
    }

    /// A key that is read as a setting of the [type](crate::SettingType) `T` is.
    pub const fn of<T: BaseType>(pattern: &'static str, description: &'static str) -> Self {
        Self::accepting(pattern, T::ACCEPTS, description)
    }

    /// A key that is read as a setting with `accepts` is. On a key that has further keys inside it,
    /// [`Accepts::entry_of`] is about the names of those keys.
    pub const fn accepting<T: BaseType>(
        pattern: &'static str,
        accepts: Accepts<T>,
        description: &'static str,
    ) -> Self {
        Self {
            value_type: Some(accepts.value_type),
            is_secret: T::IS_SECRET,
            chooses_endpoint: matches!(accepts.value_type, Type::Url),
            ..Self::new(pattern, ValueKind::Any, description)
        }
    }

    /// Another name for `main_key`. The two are one key for every source, lock, rule and command, and
    /// the merged table has it under the main name only. If one file has several names, the one that
    /// is declared first wins.
    ///
    /// `pattern` must lie in the table that has `main_key`, or in one with a fixed name below that.
    pub const fn same_as(pattern: &'static str, main_key: &'static str) -> Self {
        Self { main_key: Some(main_key), ..Self::new(pattern, ValueKind::Any, "") }
    }

    /// Like [`same_as`](Self::same_as), for a key beside `main_key` that gives the same thing in
    /// another form, such as the name of a file that holds a password. The merged table has only the
    /// one that wins, under its own name.
    pub const fn instead_of(self, main_key: &'static str) -> Self {
        Self { main_key: Some(main_key), is_stand_in: true, ..self }
    }

    /// Makes this a name of its main key only in an entry whose `key` has one of `values`. An entry
    /// without `key` is judged by its own name. In a policy the name also counts whenever a weaker
    /// source sets `key`, since a user could otherwise leave a lock behind by changing `key`.
    pub const fn when(self, key: &'static str, values: &'static [&'static str]) -> Self {
        Self { condition: Some(Condition { key, values }), ..self }
    }

    /// Lets a policy's rule on `key` bind this key too, unless that policy has a rule on this one.
    /// `key` is a whole dotted key, as a rule names it.
    pub const fn limited_by(self, key: &'static str) -> Self {
        Self { limited_by: Some(key), ..self }
    }

    /// Says that the value decides which server gets a credential, as every [URL](Accepts::URL)
    /// does. A rule then never puts another value in the place of one that it refuses.
    pub const fn chooses_endpoint(self) -> Self {
        Self { chooses_endpoint: true, ..self }
    }

    /// Says that a number without a value has no limit. It then gets the `max` of a policy's range.
    pub const fn unlimited_if_unset(self) -> Self {
        Self { is_unset_unlimited: true, ..self }
    }

    /// The key's pattern, below the table's own key.
    pub const fn pattern(&self) -> &'static str {
        self.pattern
    }

    /// What the key is for. It is empty if the declaration gives no description.
    pub fn description(&self) -> &'static str {
        self.description
    }

    /// The pattern of the key that this one is another name for, or stands in for.
    pub fn main_key(&self) -> Option<&'static str> {
        self.main_key
    }

    /// Whether this is only [another name](Self::same_as), with the type and the description of its
    /// main key.
    pub fn is_other_name(&self) -> bool {
        self.main_key.is_some() && !self.is_stand_in
    }

    /// Whether the key is [read only from the user's file](ValueKind::UserFileOnly).
    pub fn is_user_file_only(&self) -> bool {
        self.is_user_file_only
    }

    /// A description of the valid values, or `None` if the key has no type of its own.
    pub fn accepts(&self) -> Option<String> {
        self.value_type.map(Type::in_words)
    }

    /// A JSON Schema of what the key may hold, or `None` if the key has no type of its own.
    pub fn config_schema(&self) -> Option<impl serde::Serialize + use<>> {
        self.value_type.map(|value_type| value_type.schema(None))
    }
}

/// Lets the `keys` of `table!` have both a [`TableKey`] and a pair of a pattern and a kind.
#[doc(hidden)]
#[derive(Debug)]
pub struct KeyForm<T>(pub T);

impl KeyForm<TableKey> {
    pub const fn declare(self) -> TableKey {
        self.0
    }
}

impl KeyForm<(&'static str, ValueKind)> {
    pub const fn declare(self) -> TableKey {
        let (pattern, kind) = self.0;
        TableKey::new(pattern, kind, "")
    }
}
