//! Who serves a model: the provider that it names, with the model's own endpoint and key applied.

use jarvis_registry::{ConfigValue, Diagnostic, Problem, Snapshot};

use crate::policy_rules::fix_for_refused_entry;
use crate::provider::{Draft, Endpoint, Protocol, Provider, sourced_address, sourced_key};
use crate::ranking::{is_lock_over, strongest_text};
use crate::table_names;
use crate::tables::CONFIG;

pub(super) fn provider<'a>(
    snapshot: &'a Snapshot,
    table: ConfigValue<'a>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Provider> {
    let own = OwnKeys::read(table);
    diagnostics.extend(own.mistake());
    let mut draft = match own.provider {
        Some(name) => {
            named_provider(snapshot, name).map_err(|warning| diagnostics.push(warning)).ok()?
        }
        None if own.usable_url().is_some() => Draft::unnamed(own.known_protocol()?),
        None => return None,
    };
    let has_own_url = own.apply_url(&mut draft, diagnostics);
    own.apply_protocol(&mut draft, has_own_url, diagnostics);
    own.apply_key(&mut draft, has_own_url, diagnostics);
    let (provider, withheld) = draft.finish(snapshot);
    diagnostics.extend(withheld);
    Some(provider)
}

fn named_provider<'a>(
    snapshot: &'a Snapshot,
    name: ConfigValue<'_>,
) -> Result<Draft<'a>, Diagnostic> {
    let text = name.text().unwrap_or_default();
    Draft::named(snapshot, text).map_err(|_| {
        table_names::split_name(snapshot.merged(&CONFIG), "providers", text).unwrap_or_else(|| {
            let fix = fix_for_refused_entry(snapshot, "providers", text);
            Diagnostic::warning(
                Problem::UnknownName,
                "`provider` names no usable table under [providers]",
            )
            .at(name.location())
            .with_fix(fix.as_deref().unwrap_or("correct the name, or add a table with a `type`"))
        })
    })
}

/// What a model says about its provider, or in place of it. None of them is blank.
struct OwnKeys<'a> {
    provider: Option<ConfigValue<'a>>,
    protocol: Option<ConfigValue<'a>>,
    base_url: Option<ConfigValue<'a>>,
    api_key: Option<ConfigValue<'a>>,
}

impl<'a> OwnKeys<'a> {
    fn read(table: ConfigValue<'a>) -> Self {
        let given = |keys: &[&str]| {
            let value = strongest_text(keys.iter().map(|key| table.get(key)));
            value.filter(|value| value.text().is_some())
        };
        Self {
            provider: given(&["provider_id", "provider"]),
            protocol: given(&["protocol"]),
            base_url: given(&["base_url"]),
            api_key: given(&["api_key"]),
        }
    }

    fn known_protocol(&self) -> Option<Protocol> {
        Protocol::named(self.protocol?.text()?)
    }

    /// A URL needs a protocol. A locked one can do with its provider's, or a user could lift the lock
    /// by leaving the protocol out.
    fn usable_url(&self) -> Option<ConfigValue<'a>> {
        let url = self.base_url?;
        let is_locked = url.source().is_lock() && self.provider.is_some();
        (self.known_protocol().is_some() || is_locked).then_some(url)
    }

    /// A warning if a part of the endpoint is ignored or missing.
    fn mistake(&self) -> Option<Diagnostic> {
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

    /// Returns whether the model's URL takes the place of the provider's.
    fn apply_url(&self, draft: &mut Draft<'a>, diagnostics: &mut Vec<Diagnostic>) -> bool {
        let Some(url) = self.usable_url() else { return false };
        if let Some(stronger) = draft.base_url.filter(|other| other.beats(url)) {
            diagnostics.push(hidden("base_url", url, stronger));
            return false;
        }
        draft.provider.base_url = sourced_address(url);
        // Whoever names the provider chooses whose credentials go to this URL.
        draft.endpoint = Endpoint::default()
            .chosen_by("base_url", Some(url))
            .chosen_by("provider", self.provider);
        true
    }

    fn apply_protocol(
        &self,
        draft: &mut Draft<'a>,
        has_own_url: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let (Some(name), Some(protocol)) = (self.protocol, self.known_protocol()) else { return };
        if protocol == draft.provider.protocol {
            return;
        }
        // A model's URL and protocol belong together, so only a lock parts them.
        let stronger = if has_own_url {
            draft.type_key.filter(|&other| is_lock_over(other, name))
        } else if self.base_url.is_some() {
            [draft.type_key, draft.base_url].into_iter().flatten().find(|other| other.beats(name))
        } else {
            draft.type_key.filter(|other| other.beats(name))
        };
        if let Some(stronger) = stronger {
            diagnostics.push(hidden("protocol", name, stronger));
        } else if draft.provider.base_url.is_some() {
            draft.provider.protocol = protocol;
        } else if protocol.is_google() && draft.provider.protocol.is_google() {
            draft.provider.protocol = protocol;
            draft.endpoint = draft.endpoint.clone().chosen_by("protocol", Some(name));
        } else {
            // With no base URL the protocol chooses the server, which would be another company's.
            let message =
                "`protocol` is ignored: neither the model nor its provider has a `base_url`";
            let warning = Diagnostic::warning(Problem::Missing, message).at(name.location());
            diagnostics.push(warning.with_fix("add the `base_url` that serves this protocol"));
        }
    }

    fn apply_key(
        &self,
        draft: &mut Draft<'a>,
        has_own_url: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let Some(key) = self.api_key else { return };
        // The provider's key is for another server than the model's own, so there only a lock wins.
        let wins = |other| if has_own_url { is_lock_over(other, key) } else { other.beats(key) };
        if let Some(stronger) = draft.api_key.filter(|&other| wins(other)) {
            diagnostics.push(hidden("api_key", key, stronger));
            return;
        }
        let endpoint = if has_own_url {
            Endpoint::default().chosen_by("base_url", self.base_url)
        } else if self.base_url.is_some() {
            // A protocol that is not known turns the model's URL off, and so chooses the provider's.
            let endpoint = draft.endpoint.clone().chosen_by("provider", self.provider);
            endpoint.chosen_by("protocol", self.protocol)
        } else {
            draft.endpoint.clone().chosen_by("provider", self.provider)
        };
        match endpoint.refusal("key", key) {
            None => (draft.provider.api_key, draft.api_key) = (sourced_key(key), None),
            Some(warning) => {
                diagnostics.push(warning);
                // The provider's own key may still go, but not in the place of a locked one.
                if key.source().is_lock() {
                    draft.api_key = None;
                }
            }
        }
    }
}

fn hidden(key: &str, own: ConfigValue<'_>, stronger: ConfigValue<'_>) -> Diagnostic {
    let source = stronger.source().phrase();
    let message = format!("the model's `{key}` is ignored: its provider's, from {source}, wins");
    let warning = Diagnostic::warning(Problem::Overridden, message).at(own.location());
    warning.with_fix("remove it, or give the model another provider")
}
