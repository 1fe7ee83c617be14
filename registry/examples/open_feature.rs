//! Wraps a registry as an OpenFeature provider, for code that uses the OpenFeature standard.
//!
//! The example needs no async runtime, because every future here is ready immediately.

use jarvis_registry::{Engine, Host, Registry, flag};
use open_feature::provider::{FeatureProvider, ProviderMetadata, ResolutionDetails};
use open_feature::{
    EvaluationContext as Context, EvaluationError, EvaluationErrorCode as Code, EvaluationReason,
    EvaluationResult, OpenFeature, StructValue, async_trait,
};

type Answer<T> = EvaluationResult<ResolutionDetails<T>>;

struct RegistryProvider {
    registry: Registry,
    metadata: ProviderMetadata,
}

fn error(code: Code) -> EvaluationError {
    EvaluationError { code, message: None }
}

#[async_trait]
impl FeatureProvider for RegistryProvider {
    fn metadata(&self) -> &ProviderMetadata {
        &self.metadata
    }

    async fn resolve_bool_value(&self, id: &str, _: &Context) -> Answer<bool> {
        let flag = self.registry.catalog().find_flag(id).ok();
        let explanation =
            flag.and_then(|flag| self.registry.explain(flag)).ok_or(error(Code::FlagNotFound))?;
        let reason = Some(EvaluationReason::Other(explanation.source().to_string()));
        Ok(ResolutionDetails { reason, ..ResolutionDetails::new(explanation.enabled()) })
    }

    // Flags are booleans, so a request for any other type is an error.
    async fn resolve_int_value(&self, _: &str, _: &Context) -> Answer<i64> {
        Err(error(Code::TypeMismatch))
    }
    async fn resolve_float_value(&self, _: &str, _: &Context) -> Answer<f64> {
        Err(error(Code::TypeMismatch))
    }
    async fn resolve_string_value(&self, _: &str, _: &Context) -> Answer<String> {
        Err(error(Code::TypeMismatch))
    }
    async fn resolve_struct_value(&self, _: &str, _: &Context) -> Answer<StructValue> {
        Err(error(Code::TypeMismatch))
    }
}

static MAIN: Engine = Engine::new("main");
static HOST: Host = Host::new("acme", &[&MAIN]);

flag! {
    /// Renders pages on the graphics card.
    static FAST_RENDER = {
        id: "fast-render",
        title: "Fast rendering",
        env: "ACME_FAST_RENDER",
        default: false,
        engines: [MAIN],
    };
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let registry =
        Registry::builder(&HOST).config_text("experimental.fast-render = true").build()?;
    pollster::block_on(async {
        let mut api = OpenFeature::default();
        let metadata = ProviderMetadata::new(HOST.name());
        api.set_provider(RegistryProvider { registry, metadata }).await;
        let client = api.create_client();

        let details = client.get_bool_details("fast-render", None, None).await.unwrap();
        println!("fast-render is {} ({:?})", details.value, details.reason);
        assert!(details.value);
        assert_eq!(details.reason, Some(EvaluationReason::Other("config".to_owned())));
        assert_eq!(
            client.get_bool_value("other", None, None).await,
            Err(error(Code::FlagNotFound))
        );
    });
    Ok(())
}
