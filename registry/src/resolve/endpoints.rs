//! The methods of [`KeyExplanation`] that keep a credential from going to the wrong server. An
//! "endpoint" is a value that chooses a server, such as a URL.

use super::{KeyExplanation, Reason, Row, Status};
use crate::declare::Target;
use crate::load::Allowed;
use crate::model::{Diagnostic, Origin, Problem, Severity, Source};
use crate::text::quoted_key;
use crate::toml::ConfigValue;

impl KeyExplanation {
    fn origin(&self) -> Option<&Origin> {
        self.winner()?.origin.as_deref()
    }

    /// Checks that the value which was asked for is the one in use. Call this for an endpoint, before
    /// you use its value or fall back to another.
    ///
    /// # Errors
    /// If the strongest source gives a value that is not valid, or that a policy's rule refuses.
    pub fn ensure_as_asked(&self) -> Result<(), Diagnostic> {
        set_aside(self.rows(), &self.target()).map_or(Ok(()), Err)
    }

    /// Whether the value was saved in a file, as opposed to being given for this run. A project's
    /// file does not count. A stored credential may be [sent](Self::may_be_sent_to) only to certain
    /// endpoints.
    pub fn is_stored(&self) -> bool {
        self.origin().is_some_and(|origin| origin.is_stored)
    }

    /// Whether the endpoint in this value may receive the credentials and headers that are stored in
    /// the user's config file. That depends on which source supplied the endpoint.
    pub fn may_receive_stored_credentials(&self) -> bool {
        match self.origin() {
            Some(origin) => origin.may_receive_stored,
            // Conditions and declared defaults supply only the program's own endpoints.
            None => self.winner().is_some_and(|row| !row.source.is_choice()),
        }
    }

    /// Whether the credential in this value may be sent to `endpoint`.
    ///
    /// A [stored](Self::is_stored) credential may be sent only to an endpoint that is set in the
    /// same file, or that [may receive stored credentials](Self::may_receive_stored_credentials).
    /// A policy's also needs an endpoint that the policy sets or lists, or the program's own. Any
    /// other credential may be sent to every endpoint.
    pub fn may_be_sent_to(&self, endpoint: &Self) -> bool {
        self.origin().is_none_or(|origin| endpoint.may_receive_from(origin))
    }

    /// Whether the endpoint in this value may receive `credential`, which is a value from a
    /// [merged](crate::Snapshot::merged) table. See [`may_be_sent_to`](Self::may_be_sent_to).
    pub fn may_receive(&self, credential: ConfigValue<'_>) -> bool {
        match credential.origin() {
            Some(origin) => self.may_receive_from(origin),
            None => {
                let is_in_same_file =
                    |own: &Origin| own.location.path() == credential.location().path();
                self.may_receive_stored_credentials() || self.origin().is_some_and(is_in_same_file)
            }
        }
    }

    fn may_receive_from(&self, credential: &Origin) -> bool {
        let Some(endpoint) = self.origin() else {
            return !credential.is_stored || self.may_receive_stored_credentials();
        };
        let is_listed_for_it = |row: &Row| {
            matches!(&row.reason, Reason::Rule(rule)
                if matches!(rule.allowed, Allowed::OneOf(_))
                    && rule.binds(endpoint)
                    && credential.approves_of(&rule.origin))
        };
        credential.may_send_secrets_to(endpoint)
            && (credential.approves_of(endpoint) || self.rows().iter().any(is_listed_for_it))
    }
}

/// The error for the value that `rows` ask for, if that is not valid or is refused.
fn set_aside(rows: &[Row], target: &Target<'_>) -> Option<Diagnostic> {
    let is_asking =
        |row: &&Row| row.has_entry() && !matches!(row.status, Status::LeftOut(_) | Status::Neutral);
    let row = rows.iter().find(is_asking)?;
    let error = match &row.status {
        Status::Invalid => target.invalid(&target.name(), &target.accepted()),
        Status::Refused(rule) => {
            let subject = if row.source == Source::Default { "the default of " } else { "" };
            let name = quoted_key(&target.name());
            let message = format!("{subject}{name} is not allowed: {}", rule.cause());
            let own_way =
                if rule.allowed.values().is_empty() { "remove it" } else { "choose what it lists" };
            Diagnostic::error(Problem::Overridden, message)
                .with_fix(format!("{own_way}, or {}", rule.way_to_undo()))
                .about(target.key_or_variable())
        }
        _ => return None,
    };
    Some(match &row.location {
        Some(location) => error.at(location.clone()),
        None => error,
    })
}

/// Reports a setting that a rule has left without its endpoint.
pub(super) fn refused_endpoint(rows: &[Row], target: &Target<'_>) -> Option<Diagnostic> {
    let has_no_value = |row: &Row| row.wins() && row.rule().is_some() && row.value.is_none();
    if !target.chooses_endpoint() || !rows.iter().any(has_no_value) {
        return None;
    }
    let error = set_aside(rows, target).filter(|error| error.problem() == Problem::Overridden)?;
    Some(if target.declaration().is_fatal() {
        error
    } else {
        error.with_severity(Severity::Warning)
    })
}
