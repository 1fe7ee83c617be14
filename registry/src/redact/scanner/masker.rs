//! [`Masker`], which masks secrets in text. A masker recognises some secrets by their name or
//! shape. It also searches the text for the known secrets, whose exact values it has been given.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, mem};

use arc_swap::ArcSwap;

use super::forms::Form;
use super::holders::Holders;
use super::{KnownSecrets, json, without_secrets};

/// Masks secrets in the same way as the logs do. A secret that is added to one clone is masked by
/// every clone.
///
/// ```
/// # use jarvis_registry::{Engine, Host, Registry};
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
/// # let registry = Registry::builder(&HOST).build()?;
/// let masker = registry.masker();
/// masker.add_secret("correct-horse");
/// assert_eq!(masker.mask("correct-horse was refused"), "[REDACTED] was refused");
/// assert_eq!(masker.mask(r#"{"password":1234}"#), r#"{"password":"[REDACTED]"}"#);
/// # Ok::<(), jarvis_registry::Diagnostic>(())
/// ```
#[derive(Clone, Default)]
pub struct Masker(Arc<MaskerState>);

#[derive(Default)]
struct MaskerState {
    known_secrets: ArcSwap<KnownSecrets>,
    /// A number that changes whenever `known_secrets` changes.
    version: AtomicU64,
    /// Tracks who still needs each secret to be masked. The mutex is locked while `known_secrets`
    /// is replaced, but never while text is masked. It is the standard library's mutex, so that
    /// `Masker` stays `UnwindSafe`.
    holders: Mutex<Holders>,
}

/// Keeps a session's secrets masked. Drop this value when the session ends.
pub(crate) struct SessionSecrets {
    masker: Masker,
    forms: Vec<Form>,
}

impl Masker {
    /// Masks `secret` from now on wherever it appears, also when it is escaped. A secret of fewer
    /// than 8 characters is ignored.
    pub fn add_secret(&self, secret: &str) {
        self.add_secrets([secret]);
    }

    /// Masks `secrets` for the life of the process, because an API key may still be valid after the
    /// user has replaced it.
    pub(crate) fn add_secrets<'a>(&self, secrets: impl IntoIterator<Item = &'a str>) {
        let forms = Form::all_of(secrets);
        let mut holders = self.0.holders.lock().unwrap_or_else(PoisonError::into_inner);
        self.add_forms(&holders.add_for_process(forms));
    }

    /// Masks `secrets` for one session. After the returned value is dropped, the secrets stay
    /// masked until many more sessions have ended.
    pub(crate) fn add_session_secrets<'a>(
        &self,
        secrets: impl IntoIterator<Item = &'a str>,
    ) -> SessionSecrets {
        let mut forms = Form::all_of(secrets);
        let mut holders = self.0.holders.lock().unwrap_or_else(PoisonError::into_inner);
        self.add_forms(&holders.add_for_session(&mut forms));
        SessionSecrets { masker: self.clone(), forms }
    }

    fn add_forms(&self, forms: &[Form]) {
        if !forms.is_empty() {
            self.replace_known_secrets(self.known_secrets().with_forms(forms));
        }
    }

    fn replace_known_secrets(&self, known_secrets: KnownSecrets) {
        static NEXT_VERSION: AtomicU64 = AtomicU64::new(1);
        self.0.known_secrets.store(Arc::new(known_secrets));
        self.0.version.store(NEXT_VERSION.fetch_add(1, Relaxed), Release);
    }

    /// Returns `text` with `[REDACTED]` in place of each secret. A JSON object or array stays valid
    /// JSON.
    pub fn mask(&self, text: &str) -> String {
        let known_secrets = self.0.known_secrets.load();
        json::masked(text, &known_secrets)
            .or_else(|| without_secrets(text, &known_secrets))
            .unwrap_or_else(|| text.to_owned())
    }

    /// A number that identifies the current set of secrets, even among different maskers. To cache
    /// the secrets, read the version first and [`known_secrets`](Self::known_secrets) second. The
    /// other order could store old secrets under a new version.
    #[inline]
    pub(crate) fn version(&self) -> u64 {
        self.0.version.load(Acquire)
    }

    pub(crate) fn known_secrets(&self) -> Arc<KnownSecrets> {
        self.0.known_secrets.load_full()
    }
}

impl Drop for SessionSecrets {
    fn drop(&mut self) {
        if self.forms.is_empty() {
            return;
        }
        let mut holders = self.masker.0.holders.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(smaller_set) = holders.end_session(mem::take(&mut self.forms)) {
            self.masker.replace_known_secrets(smaller_set);
        }
    }
}

impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Masker").finish_non_exhaustive()
    }
}
