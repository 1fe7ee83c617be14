//! Works out the provider that serves a model.
//!
//! A model usually names a table under `[providers]`. The model may also set its own `base_url`,
//! `protocol` and `api_key`, which replace the provider's values. But the provider's value wins if
//! it is stronger, that is, if its source has higher precedence. A value is locked if it comes from
//! an administrator's policy.

use jarvis_registry::{ConfigValue, Diagnostic, KeyExplanation, Problem, Severity, Snapshot};

use crate::domains::tables::CONFIG;
use crate::resolve::keys::{self, UNNAMED, fix_for_refused_entry, is_lock_over};
use crate::resolve::provider::{
    Draft, EndpointKeys, Protocol, Provider, sourced_address, sourced_api_key,
};
use crate::resolve::{table_names, unread_url};

/// Returns the provider of the model in `table`, or `None` if the model has no usable provider.
/// Fails if an API key would go to a server that it may not be meant for, or that the policy does
/// not allow.
pub(super) fn provider<'a>(
    snapshot: &'a Snapshot,
    alias: &'a str,
    table: ConfigValue<'a>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Option<Provider>, Diagnostic> {
    let model_keys = ModelKeys::read(snapshot, alias, table)?;
    let mut draft = match model_keys.provider {
        Some(name) => match read_named_provider(snapshot, name) {
            Ok(draft) => draft,
            Err(warning) => {
                diagnostics.extend(model_keys.check());
                diagnostics.push(warning);
                return Ok(None);
            }
        },
        None => match (model_keys.base_url, model_keys.known_protocol()) {
            (Some(url), Some(protocol)) => {
                let provider_key = model_keys.explain("provider")?;
                if let Some(rule) = provider_key.list_rule().filter(|_| !url.source().is_lock()) {
                    let error =
                        keys::not_allowed("a model without a provider", &provider_key, &rule);
                    return Err(error.at(table.location()));
                }
                Draft::unnamed(snapshot, protocol)?
            }
            _ => {
                model_keys.ensure_key_has_its_server(table, None)?;
                diagnostics.extend(model_keys.check());
                return Ok(None);
            }
        },
    };
    model_keys.ensure_key_has_its_server(table, Some(&draft))?;
    diagnostics.extend(model_keys.check());
    let uses_model_url = model_keys.apply_url(&mut draft, diagnostics)?;
    model_keys.apply_protocol(&mut draft, uses_model_url, diagnostics)?;
    model_keys.apply_api_key(&mut draft, uses_model_url, diagnostics)?;
    let (provider, withheld_warnings) = draft.finish(snapshot)?;
    diagnostics.extend(withheld_warnings);
    Ok(Some(provider))
}

fn read_named_provider<'a>(
    snapshot: &'a Snapshot,
    name: ConfigValue<'_>,
) -> Result<Draft<'a>, Diagnostic> {
    let text = name.text().unwrap_or_default();
    if snapshot.merged(&CONFIG).get("providers").is_some_and(|all| all.get(text).is_some()) {
        // This is only a warning, because the model's other values are still of use.
        return Draft::named(snapshot, text)
            .map_err(|error| error.with_severity(Severity::Warning));
    }
    if let Some(warning) =
        table_names::split_name_warning(snapshot.merged(&CONFIG), "providers", text)
    {
        return Err(warning);
    }
    let message = "`provider` matches no table under [providers]";
    let fix = fix_for_refused_entry(snapshot, "providers", text)
        .or_else(|| table_names::similar_name(snapshot.merged(&CONFIG), "providers", text));
    Err(Diagnostic::warning(Problem::UnknownName, message)
        .at(name.location())
        .with_fix(fix.as_deref().unwrap_or("correct the name, or add a table with a `type`")))
}

/// The config keys in a model's table that concern the model's provider. A key with a blank value
/// counts as not set.
struct ModelKeys<'a> {
    snapshot: &'a Snapshot,
    alias: &'a str,
    provider: Option<ConfigValue<'a>>,
    protocol: Option<ConfigValue<'a>>,
    base_url: Option<ConfigValue<'a>>,
    api_key: Option<ConfigValue<'a>>,
}

impl<'a> ModelKeys<'a> {
    /// Fails if the model's provider or URL is not valid or is refused, since its requests would then
    /// go to another.
    fn read(
        snapshot: &'a Snapshot,
        alias: &'a str,
        table: ConfigValue<'a>,
    ) -> Result<Self, Diagnostic> {
        let non_blank = |key| table.get(key).filter(|value| value.text().is_some());
        let model_keys = Self {
            snapshot,
            alias,
            provider: non_blank("provider"),
            protocol: keys::ignored(table, "protocol").or(non_blank("protocol")),
            base_url: non_blank("base_url"),
            api_key: non_blank("api_key"),
        };
        for key in ["provider", "base_url"] {
            if keys::ignored(table, key).is_some() {
                model_keys.explain(key)?.ensure_as_asked()?;
            }
        }
        Ok(model_keys)
    }

    fn explain(&self, key: &str) -> Result<KeyExplanation, Diagnostic> {
        keys::explain(self.snapshot, &["models", self.alias, key])
    }

    /// Fails if the rules for the provider's `provider_key` refuse the model's `key` in its place.
    fn ensure_allowed(
        &self,
        key: &str,
        draft: &Draft<'_>,
        provider_key: &str,
    ) -> Result<(), Diagnostic> {
        let name = draft.provider.name.as_deref().unwrap_or(UNNAMED);
        let provider_key = keys::explain(self.snapshot, &["providers", name, provider_key])?;
        keys::ensure_allowed_as(&provider_key, &self.explain(key)?)
    }

    fn known_protocol(&self) -> Option<Protocol> {
        Protocol::named(self.protocol?.text()?)
    }

    /// Returns the model's `base_url`. The URL is normally used only if the model also has a known
    /// `protocol`.
    ///
    /// A URL that the policy locks is also used without `protocol`, and the provider's protocol
    /// then applies. Otherwise a user could escape the lock by leaving `protocol` out.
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

    /// Fails if the model has its own API key, and a mistake in `table` would send that key to the
    /// provider's server in place of the one that the user meant.
    fn ensure_key_has_its_server(
        &self,
        table: ConfigValue<'_>,
        draft: Option<&Draft<'_>>,
    ) -> Result<(), Diagnostic> {
        if self.api_key.is_none() {
            return Ok(());
        }
        if let Some(error) = unread_url::in_table(table, self.base_url) {
            return Err(error);
        }
        let (message, value, fix) = match (self.base_url, self.protocol, draft) {
            (Some(url), ..) if self.usable_url().is_none() => (
                "the model has its own `base_url` and `api_key`, but no known `protocol`",
                self.protocol.unwrap_or(url),
                format!("set `protocol` to {}", Protocol::choices()),
            ),
            (None, Some(protocol), Some(draft)) if self.is_for_another_vendor(&draft.provider) => (
                "the model has its own `protocol` and `api_key`, but its provider's server belongs to another vendor",
                protocol,
                "add the `base_url` that serves this protocol".to_owned(),
            ),
            _ => return Ok(()),
        };
        Err(Diagnostic::error(Problem::Missing, message).at(value.location()).with_fix(fix))
    }

    fn is_for_another_vendor(&self, provider: &Provider) -> bool {
        let is_same_vendor = |protocol: Protocol| protocol.has_same_vendor_as(provider.protocol);
        provider.has_default_url() && !self.known_protocol().is_some_and(is_same_vendor)
    }

    /// Replaces the provider's URL with the model's URL, unless the provider's URL is stronger.
    /// Returns whether the URL was replaced.
    fn apply_url(
        &self,
        draft: &mut Draft<'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<bool, Diagnostic> {
        let Some(url) = self.usable_url() else { return Ok(false) };
        if let Some(stronger_value) =
            draft.base_url.filter(|provider_value| provider_value.beats(url))
        {
            diagnostics.push(overridden_warning("base_url", url, stronger_value));
            return Ok(false);
        }
        let url_key = self.explain("base_url")?;
        keys::ensure_allowed_as(&draft.url_key, &url_key)?;
        draft.provider.base_url = sourced_address(url);
        draft.url_error = None;
        // The config key `provider` decides whose credentials go to this URL. So we also check
        // which source set `provider`.
        draft.endpoint = EndpointKeys::default()
            .with("base_url", &url_key)
            .with("provider", &self.explain("provider")?);
        Ok(true)
    }

    /// Replaces the provider's protocol with the model's protocol. If that is not allowed, adds a
    /// warning with the reason.
    fn apply_protocol(
        &self,
        draft: &mut Draft<'a>,
        uses_model_url: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let (Some(name), Some(protocol)) = (self.protocol, self.known_protocol()) else {
            return Ok(());
        };
        if protocol == draft.provider.protocol && draft.provider.name.is_some() {
            return Ok(());
        }
        // Check whether the provider has a value that wins over the model's protocol.
        let stronger_value = if uses_model_url {
            // The model's URL needs the model's protocol, so only a locked `type` wins.
            draft.type_value.filter(|&provider_value| is_lock_over(provider_value, name))
        } else if self.base_url.is_some() {
            // The model's protocol belongs with the model's URL, which is not used. So ignore the
            // protocol if the provider's `type` or URL is stronger.
            [draft.type_value, draft.base_url]
                .into_iter()
                .flatten()
                .find(|provider_value| provider_value.beats(name))
        } else {
            draft.type_value.filter(|provider_value| provider_value.beats(name))
        };
        if let Some(stronger_value) = stronger_value {
            diagnostics.push(overridden_warning("protocol", name, stronger_value));
        } else if draft.provider.base_url.is_some() {
            self.ensure_allowed("protocol", draft, "type")?;
            draft.provider.protocol = protocol;
        } else if protocol.is_google() && draft.provider.protocol.is_google() {
            // Both default servers belong to Google, so the API key stays with the same company.
            self.ensure_allowed("protocol", draft, "type")?;
            draft.provider.protocol = protocol;
            draft.endpoint = draft.endpoint.clone().with("protocol", &self.explain("protocol")?);
        } else {
            // Without a base URL, each protocol uses its vendor's default server. Changing the
            // protocol would then send the provider's API key to another company.
            let message =
                "`protocol` is ignored: neither the model nor its provider has a `base_url`";
            let warning = Diagnostic::warning(Problem::Missing, message).at(name.location());
            diagnostics.push(warning.with_fix("add the `base_url` that serves this protocol"));
        }
        Ok(())
    }

    /// Replaces the provider's API key with the model's API key. If that is not allowed, adds a
    /// warning with the reason.
    fn apply_api_key(
        &self,
        draft: &mut Draft<'a>,
        uses_model_url: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let Some(model_api_key) = self.api_key else { return Ok(()) };
        draft.provider.has_locked_key |= model_api_key.source().is_lock();
        // The provider's API key was not meant for the model's own URL. So if the model's URL is
        // used, the provider's API key wins only if that key is locked.
        let beats_model_key = |provider_value| {
            if uses_model_url {
                is_lock_over(provider_value, model_api_key)
            } else {
                provider_value.beats(model_api_key)
            }
        };
        if let Some(stronger_value) = draft
            .api_key
            .or(draft.api_key_env)
            .filter(|&provider_value| beats_model_key(provider_value))
        {
            diagnostics.push(overridden_warning("api_key", model_api_key, stronger_value));
            return Ok(());
        }
        // The model's key was meant for the model's URL, so it does not follow the requests to a URL
        // that has replaced that one. A key from a stronger source was chosen with the new URL in view.
        if let Some(model_url) = self.base_url
            && !uses_model_url
            && !model_api_key.beats(model_url)
            && draft.base_url.and_then(ConfigValue::text) != model_url.text()
        {
            let message = "the model's `api_key` is not sent, since its `base_url` is not in use";
            let warning = Diagnostic::warning(Problem::Overridden, message);
            diagnostics.push(
                warning
                    .at(model_api_key.location())
                    .with_fix("remove the model's `base_url`, to send the key to its provider's"),
            );
            if model_api_key.source().is_lock() {
                draft.drop_api_key();
            }
            return Ok(());
        }
        self.ensure_allowed("api_key", draft, "api_key")?;
        let endpoint = if uses_model_url {
            EndpointKeys::default().with("base_url", &self.explain("base_url")?)
        } else {
            draft.endpoint.clone().with("provider", &self.explain("provider")?)
        };
        match endpoint.warning_if_withheld("key", model_api_key) {
            None => {
                draft.provider.api_key = sourced_api_key(model_api_key);
                // This keeps `Draft::finish` from putting the provider's API key back.
                draft.drop_api_key();
            }
            Some(warning) => {
                diagnostics.push(warning);
                // The model's API key is not sent, so we normally use the provider's API key. But
                // if the policy locks the model's key, we send no key.
                if model_api_key.source().is_lock() {
                    draft.drop_api_key();
                }
            }
        }
        Ok(())
    }
}

fn overridden_warning(
    key: &str,
    model_value: ConfigValue<'_>,
    stronger_value: ConfigValue<'_>,
) -> Diagnostic {
    let source = stronger_value.source().phrase();
    let message = format!("the model's `{key}` is ignored: its provider's, from {source}, wins");
    let warning = Diagnostic::warning(Problem::Overridden, message).at(model_value.location());
    warning.with_fix("remove it, or give the model another provider")
}
