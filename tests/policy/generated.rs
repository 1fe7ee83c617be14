//! Random policies against random users. Whatever they say, and under whichever names, what Jarvis
//! resolves breaks no lock and no rule, and no key reaches an endpoint that may not have it.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use jarvis_engines::model::{self, Model};
use jarvis_engines::provider::{self, Protocol, Provider};
use jarvis_engines::{HOST, auth, image, service, tables};
use jarvis_registry::{Overrides, Registry, Snapshot, Source};

const EU: &str = "https://eu.test/v1";
const US: &str = "https://us.test/v1";
const URLS: &[&str] = &[EU, "https://us.test/v1/", "https://own.test"];
const TYPES: &[&str] = &["openai", "OpenAI", "anthropic", "kimi"];
const EFFORTS: &[&str] = &["low", "MEDIUM", "max", "off"];
const ALIASES: &[&str] = &["a", "b"];
const SIZES: &[&str] = &["800", "9000"];
/// Stands for an API key, which gets the name of its source.
const KEY: &[&str] = &[];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clause {
    LockType,
    LockUrl,
    LockKey,
    LockProvider,
    LockId,
    LockSize,
    LockDefault,
    LockEffort,
    LockThinking,
    LockOauthHost,
    LockSearch,
    LockBraveKey,
    ListUrls,
    ListTypes,
    ListProviders,
    ListModelsProviders,
    ListIds,
    CapSize,
    ListAliases,
    ListEfforts,
    ListBraveUrls,
}

use Clause::*;

const BOTH_URLS: &str = "['https://eu.test/v1', 'https://us.test/v1']";

/// Each clause, with the names under which a policy can write it, and its value.
const CLAUSES: [(Clause, &[&str], &str); 21] = [
    (LockType, &["providers.corp.type"], "'openai'"),
    (
        LockUrl,
        &["providers.corp.base_url", "providers.CORP.env.OPENAI_BASE_URL"],
        "'https://eu.test/v1'",
    ),
    (LockKey, &["providers.corp.api_key", "providers.corp.env.OPENAI_API_KEY"], "'policy'"),
    (LockProvider, &["models.a.provider", "models.a.provider_id"], "'corp'"),
    (LockId, &["models.a.model", "models.a.name"], "'listed'"),
    (LockSize, &["models.a.max_context_size", "models.a.overrides.max_context_size"], "500"),
    (LockDefault, &["default_model"], "'a'"),
    (LockEffort, &["thinking.effort"], "'low'"),
    (LockThinking, &["thinking.enabled"], "true"),
    (
        LockOauthHost,
        &["env.JARVIS_OAUTH_HOST", "env.JARVIS_CODE_OAUTH_HOST"],
        "'https://eu.test/v1'",
    ),
    (LockSearch, &["active_search_provider", "services.active_search_provider"], "'brave'"),
    (LockBraveKey, &["services.brave.api_key", "env.JARVIS_BRAVE_API_KEY"], "'policy'"),
    (
        ListUrls,
        &["policy.allow.'providers.*.base_url'", "policy.allow.'providers.*.env.JARVIS_BASE_URL'"],
        BOTH_URLS,
    ),
    (ListTypes, &["policy.allow.'providers.*.type'"], "['openai']"),
    (ListProviders, &["policy.allow.providers"], "['corp']"),
    (
        ListModelsProviders,
        &["policy.allow.'models.*.provider'", "policy.allow.'models.*.provider_id'"],
        "['corp']",
    ),
    (ListIds, &["policy.allow.'models.*.model'", "policy.allow.'models.*.name'"], "['listed']"),
    (
        CapSize,
        &[
            "policy.allow.'models.*.max_context_size'",
            "policy.allow.'models.*.overrides.max_context_size'",
        ],
        "{ max = 1000 }",
    ),
    (ListAliases, &["policy.allow.default_model"], "['a']"),
    (ListEfforts, &["policy.allow.'thinking.effort'"], "['low', 'medium']"),
    (ListBraveUrls, &["policy.allow.JARVIS_BRAVE_BASE_URL"], BOTH_URLS),
];

/// What a user can put in a file or a session. `P` is a provider's name, and `M` a model's.
const USERS_KEYS: [(&str, &[&str]); 28] = [
    ("providers.P.type", TYPES),
    ("providers.P.base_url", URLS),
    ("providers.P.env.OPENAI_BASE_URL", URLS),
    ("providers.P.env.ANTHROPIC_BASE_URL", URLS),
    ("providers.P.api_key", KEY),
    ("providers.P.env.OPENAI_API_KEY", KEY),
    ("providers.P.env.JARVIS_API_KEY", KEY),
    ("providers.P.api_key_env", &["WORK"]),
    ("models.M.provider", &["corp", "own"]),
    ("models.M.provider_id", &["corp", "own", ""]),
    ("models.M.protocol", TYPES),
    ("models.M.base_url", URLS),
    ("models.M.api_key", KEY),
    ("models.M.model", &["listed", "other"]),
    ("models.M.name", &["listed", "other"]),
    ("models.M.max_context_size", SIZES),
    ("models.M.overrides.max_context_size", SIZES),
    ("models.M.overrides.default_effort", EFFORTS),
    ("models.M.support_efforts", &["max"]),
    ("default_model", ALIASES),
    ("thinking.effort", EFFORTS),
    ("thinking.enabled", &["true", "false"]),
    ("visual_model.model", ALIASES),
    ("secondary_model.default_model", ALIASES),
    ("secondary_model.models.M", &["fast"]),
    ("active_search_provider", &["brave", "moonshot"]),
    ("services.brave.base_url", URLS),
    ("services.brave.api_key", KEY),
];

const VARIABLES: [(&str, &[&str]); 10] = [
    ("JARVIS_MODEL_NAME", &["listed", "other"]),
    ("JARVIS_MODEL_BASE_URL", URLS),
    ("JARVIS_MODEL_PROVIDER_TYPE", &["openai", "anthropic"]),
    ("JARVIS_MODEL_MAX_CONTEXT_SIZE", SIZES),
    ("JARVIS_MODEL_THINKING_EFFORT", EFFORTS),
    ("JARVIS_VISUAL_MODEL", ALIASES),
    ("JARVIS_OAUTH_HOST", URLS),
    ("JARVIS_CODE_OAUTH_HOST", URLS),
    ("JARVIS_BRAVE_BASE_URL", URLS),
    ("JARVIS_BRAVE_API_KEY", &["env"]),
];

/// A weak source that gives most cases a model which works.
const START: &str =
    "default_model = 'b'\nproviders.corp.type = 'openai'\nproviders.own.type = 'openai'
    models.a.provider = 'corp'\nmodels.b = { provider = 'own', protocol = 'openai' }";

#[derive(Debug)]
struct Case {
    clauses: BTreeSet<Clause>,
    policy: String,
    config: BTreeMap<String, &'static str>,
    session: BTreeMap<String, &'static str>,
    variables: BTreeMap<String, &'static str>,
}

fn random_entries(
    random: &mut Rng,
    keys: &[(&str, &[&'static str])],
    count: usize,
    source: &'static str,
) -> BTreeMap<String, &'static str> {
    let entry = |_| {
        let (key, values) = random.choice(keys).unwrap();
        let key = key.replace(".P.", random.choice([".corp.", ".own."]).unwrap());
        let key = key.replace(".M", random.choice([".a", ".b"]).unwrap());
        (key, random.choice(*values).copied().unwrap_or(source))
    };
    (0..count).map(entry).collect()
}

impl Case {
    fn random(random: &mut Rng) -> Self {
        let (mut clauses, mut policy) = (BTreeSet::new(), String::new());
        for (clause, names, value) in CLAUSES {
            if random.u8(..4) == 0 {
                clauses.insert(clause);
                policy += &format!("{} = {value}\n", random.choice(names).unwrap());
            }
        }
        // Two spellings of a name in one file are two providers, so a policy keeps to one.
        if policy.contains("providers.CORP") {
            policy = policy.replace("providers.corp", "providers.CORP");
        }
        let [in_config, in_session, in_variables] = [20, 4, 6].map(|most| random.usize(..most));
        let mut session = random_entries(random, &USERS_KEYS, in_session, "session");
        session.retain(|_, value| !value.is_empty());
        Self {
            clauses,
            policy,
            config: random_entries(random, &USERS_KEYS, in_config, "config"),
            session,
            variables: random_entries(random, &VARIABLES, in_variables, "env"),
        }
    }

    fn has(&self, clause: Clause) -> bool {
        self.clauses.contains(&clause)
    }

    fn registry(&self) -> Registry {
        let lines = self.config.iter().map(|(key, value)| format!("{key} = '{value}'\n"));
        let mut builder = Registry::builder(&HOST)
            .policy_text("fleet", &self.policy)
            .config_text(String::from_iter(lines))
            .defaults_text("start", START)
            .variable("JARVIS_MODEL_API_KEY", "env");
        for (name, value) in &self.variables {
            builder = builder.variable(name, value);
        }
        let session = Overrides::from_iter(self.session.clone());
        builder.build().unwrap().for_session(&session).unwrap()
    }
}

/// Judges one case, and notes which clauses had something to judge.
struct Judge<'a> {
    case: &'a Case,
    tested: &'a mut BTreeMap<Clause, usize>,
}

impl Judge<'_> {
    #[track_caller]
    fn require(&mut self, clause: Clause, holds: bool) {
        if self.case.has(clause) {
            *self.tested.entry(clause).or_default() += 1;
            assert!(holds, "{clause:?} is broken: {:#?}", self.case);
        }
    }

    fn provider(&mut self, provider: &Provider) {
        let case = self.case;
        let url = provider.base_url.as_ref().map(|url| url.value.expose().trim_end_matches('/'));
        let url_source = provider.base_url.as_ref().map_or(Source::Default, |url| url.source);
        let key = provider.api_key.as_ref().map(|key| key.value.expose());
        let is_corp = provider.name.as_ref().is_some_and(|name| name == "corp");
        self.require(ListUrls, matches!(url, Some(EU | US)));
        self.require(ListTypes, provider.protocol == Protocol::OpenAi);
        self.require(ListProviders, is_corp);
        if is_corp {
            self.require(LockType, provider.protocol == Protocol::OpenAi);
            self.require(LockUrl, url == Some(EU));
            self.require(
                LockKey,
                matches!(key, None | Some("policy")) && provider.api_key_env.is_none(),
            );
        }
        let is_locked_url = is_corp && case.has(LockUrl);
        assert!(url_source != Source::Policy || is_locked_url, "a URL was replaced: {case:#?}");
        if key == Some("policy") {
            let is_vendors = url == Some("https://api.openai.com/v1");
            assert!(is_corp && (is_locked_url || case.has(ListUrls) || is_vendors), "{case:#?}");
        }
        if matches!(key, Some("config" | "policy")) || provider.api_key_env.is_some() {
            assert!(!matches!(url_source, Source::Session | Source::Env), "{case:#?}");
        }
    }

    fn model(&mut self, snapshot: &Snapshot, model: &Model) {
        let (alias, id) = (model.alias.as_deref(), model.model.as_deref());
        let effort = model.thinking_effort.as_deref();
        let is_off = model.thinking_enabled == Some(false);
        self.require(LockDefault, alias == Some("a"));
        self.require(ListAliases, alias == Some("a"));
        self.require(ListIds, matches!(id, None | Some("listed")));
        self.require(CapSize, model.max_context_size.is_some_and(|size| size <= 1000));
        self.require(LockEffort, effort == Some("low") && !is_off);
        self.require(ListEfforts, matches!(effort, None | Some("low" | "medium")));
        self.require(LockThinking, !is_off && effort != Some("off"));
        if let Some(provider) = &model.provider {
            self.provider(provider);
            let is_corp = provider.name.as_deref() == Some("corp");
            self.require(ListModelsProviders, is_corp);
            self.require(LockProvider, is_corp || alias != Some("a"));
        }
        if alias == Some("a") {
            self.require(LockId, id == Some("listed"));
            self.require(LockSize, model.max_context_size == Some(500));
        }
        let Some(alias) = alias else { return };
        let get =
            |key| Some(snapshot.get_by_name(&format!("models.{alias}.{key}")).unwrap()?.exposed());
        let size = model.max_context_size.map(|size| size.to_string());
        assert_eq!(
            [get("name"), get("model")],
            [model.model.clone(), model.model.clone()],
            "{:#?}",
            self.case
        );
        assert_eq!(
            [get("max_context_size"), get("overrides.max_context_size")],
            [size.clone(), size],
            "{:#?}",
            self.case
        );
    }

    fn others(&mut self, snapshot: &Snapshot) {
        self.require(LockOauthHost, snapshot.get(&auth::OAUTH_HOST) == EU);
        let secondary = snapshot.merged(&tables::CONFIG).get("secondary_model");
        let secondary_has = |key| secondary.and_then(|table| table.get(key));
        self.require(
            ListAliases,
            snapshot.get(&image::VISUAL_MODEL).is_none_or(|alias| alias == "a"),
        );
        self.require(
            ListAliases,
            secondary_has("default_model").is_none_or(|own| own.text() == Some("a")),
        );
        self.require(
            ListAliases,
            secondary_has("models").is_none_or(|pool| pool.get("b").is_none()),
        );

        let search = service::search(snapshot);
        self.require(LockSearch, search.name == "brave");
        if search.name == "brave" && search.enabled {
            let url = search.base_url.as_ref().map(|url| url.value.expose().trim_end_matches('/'));
            let key = search.api_key.as_ref().map(|key| key.value.expose());
            self.require(ListBraveUrls, matches!(url, Some(EU | US)));
            self.require(
                LockBraveKey,
                key == Some("policy") && (url.is_none() || self.case.has(ListBraveUrls)),
            );
            assert!(
                search.base_url.is_none_or(|url| url.source != Source::Policy),
                "{:#?}",
                self.case
            );
        }
    }
}

#[test]
fn nothing_that_jarvis_resolves_breaks_a_policy_or_misdirects_a_key() {
    let (mut random, mut tested) = (Rng::with_seed(30), BTreeMap::new());
    for _ in 0..400 {
        let case = Case::random(&mut random);
        let snapshot = case.registry().snapshot();
        let mut judge = Judge { case: &case, tested: &mut tested };
        for argument in [None, Some("a"), Some("b")] {
            if let Ok(model) = model::choose(&snapshot, argument) {
                judge.model(&snapshot, &model);
            }
        }
        for provider in
            ["corp", "own"].map(|name| provider::named(&snapshot, name)).iter().flatten()
        {
            judge.provider(provider);
        }
        judge.others(&snapshot);
    }
    // Refusing everything would pass too.
    for (clause, ..) in CLAUSES {
        assert!(tested.get(&clause) >= Some(&3), "{clause:?} is hardly tested: {tested:?}");
    }
}
