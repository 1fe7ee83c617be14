//! Works out the provider that serves a model.
//!
//! A model usually names a table under `[providers]`. It may also set its own `base_url`,
//! `protocol` and `api_key`, which replace the provider's. When both set a value, the provider's
//! still wins if it comes from a stronger source (one with higher precedence), such as an
//! administrator's policy.

use jarvis_registry::{ConfigValue, Diagnostic, Problem, Snapshot};

use crate::policy_rules::fix_for_refused_entry;
use crate::provider::{Draft, EndpointKeys, Protocol, Provider, sourced_address, sourced_key};
use crate::ranking::{is_lock_over, strongest_text};
use crate::table_names;
use crate::tables::CONFIG;

/// Returns the provider of the model in `table`, or `None` if the model has no usable one.
pub(super) fn provider<'a>(
    snapshot: &'a Snapshot,
    table: ConfigValue<'a>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Provider> {
    let keys = ModelKeys::read(table);
    diagnostics.extend(keys.check());
    let mut draft = match keys.provider {
        Some(name) => match read_named_provider(snapshot, name) {
            Ok(draft) => draft,
            Err(warning) => {
                diagnostics.push(warning);
                return None;
            }
        },
        None if keys.usable_url().is_some() => Draft::unnamed(keys.known_protocol()?),
        None => return None,
    };
    let uses_model_url = keys.apply_url(&mut draft, diagnostics);
    keys.apply_protocol(&mut draft, uses_model_url, diagnostics);
    keys.apply_key(&mut draft, uses_model_url, diagnostics);
    let (provider, withheld) = draft.finish(snapshot);
    diagnostics.extend(withheld);
    Some(provider)
}

fn read_named_provider<'a>(
    snapshot: &'a Snapshot,
    name: ConfigValue<'_>,
) -> Result<Draft<'a>, Diagnostic> {
    let text = name.text().unwrap_or_default();
    if let Ok(draft) = Draft::named(snapshot, text) {
        return Ok(draft);
    }
    if let Some(warning) = table_names::split_name(snapshot.merged(&CONFIG), "providers", text) {
        return Err(warning);
    }
    let message = "`provider` names no usable table under [providers]";
    let fix = fix_for_refused_entry(snapshot, "providers", text);
    Err(Diagnostic::warning(Problem::UnknownName, message)
        .at(name.location())
        .with_fix(fix.as_deref().unwrap_or("correct the name, or add a table with a `type`")))
}

/// The keys in a model's table that concern its provider. A key with a blank value counts as not
/// set.
struct ModelKeys<'a> {
    provider: Option<ConfigValue<'a>>,
    protocol: Option<ConfigValue<'a>>,
    base_url: Option<ConfigValue<'a>>,
    api_key: Option<ConfigValue<'a>>,
}

impl<'a> ModelKeys<'a> {
    fn read(table: ConfigValue<'a>) -> Self {
        let non_blank = |keys: &[&str]| {
            let value = strongest_text(keys.iter().map(|key| table.get(key)));
            value.filter(|value| value.text().is_some())
        };
        Self {
            provider: non_blank(&["provider_id", "provider"]),
            protocol: non_blank(&["protocol"]),
            base_url: non_blank(&["base_url"]),
            api_key: non_blank(&["api_key"]),
        }
    }

    fn known_protocol(&self) -> Option<Protocol> {
        Protocol::named(self.protocol?.text()?)
    }

    /// Returns the model's `base_url`, which normally counts only together with a known `protocol`.
    ///
    /// A URL that the policy locks also counts without one, and then uses the provider's protocol.
    /// Otherwise a user could escape the lock by leaving `protocol` out.
    fn usable_url(&self) -> Option<ConfigValue<'a>> {
        let url = self.base_url?;
        let is_locked = url.source().is_lock() && self.provider.is_some();
        if self.known_protocol().is_some() || is_locked { Some(url) } else { None }
    }

    /// Returns a warning if `protocol` is unknown, if `base_url` is set without `protocol`, or if
    /// `protocol` is set without `base_url` or `provider`.
    fn check(&self) -> Option<Diagnostic> {
        let set_protocol = || format!("set `protocol` to {}", Protocol::choices());
        let has_url = self.usable_url().is_some();
        let (problem, message, value, fix) = match (self.protocol, self.base_url) {
            (Some(name), _) if self.known_protocol().is_none() => {
                let message = if has_url {
                    "`protocol` is not known, so it is ignored"
                } else {
                    "`protocol` is not known, so it and the model's `base_url` are ignored"
                };
                (Problem::InvalidValue, message, name, set_protocol())
            }
            (None, Some(url)) if !has_url => {
                let message = "a model's `base_url` is ignored without `protocol`";
                (Problem::Missing, message, url, set_protocol())
            }
            (Some(name), None) if self.provider.is_none() => {
                let fix = "add `base_url` or `provider` to its table".to_owned();
                (Problem::Missing, "the model has a `protocol`, but no endpoint", name, fix)
            }
            _ => return None,
        };
        Some(Diagnostic::warning(problem, message).at(value.location()).with_fix(fix))
    }

    /// Replaces the provider's URL with the model's, unless the provider's is stronger. Returns
    /// whether it did so.
    fn apply_url(&self, draft: &mut Draft<'a>, diagnostics: &mut Vec<Diagnostic>) -> bool {
        let Some(url) = self.usable_url() else { return false };
        if let Some(stronger) = draft.base_url.filter(|other| other.beats(url)) {
            diagnostics.push(overridden_warning("base_url", url, stronger));
            return false;
        }
        draft.provider.base_url = sourced_address(url);
        // The key `provider` decides whose credentials go to this URL, so its source must be
        // checked too.
        draft.endpoint =
            EndpointKeys::default().with("base_url", Some(url)).with("provider", self.provider);
        true
    }

    /// Replaces the provider's protocol with the model's, or adds a warning that says why it
    /// cannot.
    fn apply_protocol(
        &self,
        draft: &mut Draft<'a>,
        uses_model_url: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let (Some(name), Some(protocol)) = (self.protocol, self.known_protocol()) else { return };
        if protocol == draft.provider.protocol {
            return;
        }
        // Check whether the provider has a value that wins over the model's protocol.
        let stronger = if uses_model_url {
            // The model's URL needs the model's protocol, so only a locked `type` wins.
            draft.type_value.filter(|&other| is_lock_over(other, name))
        } else if self.base_url.is_some() {
            // We are not using the model's URL. The model's protocol was meant for that URL, so a
            // stronger provider URL wins over it too.
            [draft.type_value, draft.base_url].into_iter().flatten().find(|other| other.beats(name))
        } else {
            draft.type_value.filter(|other| other.beats(name))
        };
        if let Some(stronger) = stronger {
            diagnostics.push(overridden_warning("protocol", name, stronger));
        } else if draft.provider.base_url.is_some() {
            draft.provider.protocol = protocol;
        } else if protocol.is_google() && draft.provider.protocol.is_google() {
            // Both default servers belong to Google, so the key stays with the same company.
            draft.provider.protocol = protocol;
            draft.endpoint = draft.endpoint.clone().with("protocol", Some(name));
        } else {
            // Without a base URL, each protocol uses its vendor's default server. Changing the
            // protocol would then send the provider's key to another company.
            let message =
                "`protocol` is ignored: neither the model nor its provider has a `base_url`";
            let warning = Diagnostic::warning(Problem::Missing, message).at(name.location());
            diagnostics.push(warning.with_fix("add the `base_url` that serves this protocol"));
        }
    }

    /// Replaces the provider's API key with the model's, or adds a warning that says why it cannot.
    fn apply_key(
        &self,
        draft: &mut Draft<'a>,
        uses_model_url: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let Some(key) = self.api_key else { return };
        // The provider's key was not meant for the model's own URL. So if the model has one, the
        // provider's key wins only if the policy locks it.
        let beats_model_key =
            |other| if uses_model_url { is_lock_over(other, key) } else { other.beats(key) };
        if let Some(stronger) = draft.api_key.filter(|&other| beats_model_key(other)) {
            diagnostics.push(overridden_warning("api_key", key, stronger));
            return;
        }
        let endpoint = if uses_model_url {
            EndpointKeys::default().with("base_url", self.base_url)
        } else if self.base_url.is_some() {
            // An unknown `protocol` makes us ignore the model's URL and use the provider's. So
            // `protocol` also affects which server gets the key.
            let endpoint = draft.endpoint.clone().with("provider", self.provider);
            endpoint.with("protocol", self.protocol)
        } else {
            draft.endpoint.clone().with("provider", self.provider)
        };
        match endpoint.warning_if_withheld("key", key) {
            None => {
                draft.provider.api_key = sourced_key(key);
                // This keeps `Draft::finish` from putting the provider's key back.
                draft.api_key = None;
            }
            Some(warning) => {
                diagnostics.push(warning);
                // We normally fall back to the provider's key, but it must not replace a locked
                // key.
                if key.source().is_lock() {
                    draft.api_key = None;
                }
            }
        }
    }
}

fn overridden_warning(
    key: &str,
    model_value: ConfigValue<'_>,
    stronger: ConfigValue<'_>,
) -> Diagnostic {
    let source = stronger.source().phrase();
    let message = format!("the model's `{key}` is ignored: its provider's, from {source}, wins");
    let warning = Diagnostic::warning(Problem::Overridden, message).at(model_value.location());
    warning.with_fix("remove it, or give the model another provider")
}
