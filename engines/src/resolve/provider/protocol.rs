//! The API protocols that a provider can speak, and the names that each protocol reads from the
//! provider's `env` table.

use jarvis_registry::CustomType;
use serde::Serialize;

/// The API protocol of a provider. The provider's config key `type` sets the protocol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Protocol {
    /// `kimi`
    Kimi,
    /// `anthropic`
    Anthropic,
    /// `openai`
    OpenAi,
    /// `openai_responses`
    OpenAiResponses,
    /// `google-genai`
    GoogleGenAi,
    /// `vertexai`
    VertexAi,
}

impl Protocol {
    pub(crate) const ALL: [Self; 6] = [
        Self::Kimi,
        Self::Anthropic,
        Self::OpenAi,
        Self::OpenAiResponses,
        Self::GoogleGenAi,
        Self::VertexAi,
    ];

    /// Returns the name that is written in config.toml.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kimi => "kimi",
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::OpenAiResponses => "openai_responses",
            Self::GoogleGenAi => "google-genai",
            Self::VertexAi => "vertexai",
        }
    }

    /// Finds a protocol by its name, ignoring case, `-` and `_`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let letters = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
        Self::ALL.into_iter().find(|protocol| letters(protocol.name()) == letters(name))
    }

    /// Lists the protocols for a message, as "one of kimi, anthropic, ...".
    pub(crate) fn choices() -> String {
        format!("one of {}", Self::ALL.map(Self::name).join(", "))
    }

    pub(crate) fn is_google(self) -> bool {
        matches!(self, Self::GoogleGenAi | Self::VertexAi)
    }

    /// Whether one company runs the default servers of both protocols.
    pub(crate) fn has_same_vendor_as(self, other: Self) -> bool {
        let is_openai = |protocol| matches!(protocol, Self::OpenAi | Self::OpenAiResponses);
        self == other
            || (self.is_google() && other.is_google())
            || (is_openai(self) && is_openai(other))
    }

    /// Returns the names in a provider's `env` table that can hold the API key or the URL.
    pub(crate) fn variable_names(self) -> impl Iterator<Item = &'static str> {
        self.api_key_names().iter().copied().chain([self.base_url_name()])
    }

    /// Returns the names that can hold the API key. If several are set, the first one wins.
    pub(crate) fn api_key_names(self) -> &'static [&'static str] {
        match self {
            Self::Kimi => &["JARVIS_API_KEY"],
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::OpenAi | Self::OpenAiResponses => &["OPENAI_API_KEY"],
            Self::GoogleGenAi => &["GOOGLE_API_KEY"],
            Self::VertexAi => &["VERTEXAI_API_KEY", "GOOGLE_API_KEY"],
        }
    }

    pub(crate) fn base_url_name(self) -> &'static str {
        match self {
            Self::Kimi => "JARVIS_BASE_URL",
            Self::Anthropic => "ANTHROPIC_BASE_URL",
            Self::OpenAi | Self::OpenAiResponses => "OPENAI_BASE_URL",
            Self::GoogleGenAi => "GOOGLE_GEMINI_BASE_URL",
            Self::VertexAi => "GOOGLE_VERTEX_BASE_URL",
        }
    }

    /// Returns `None` for the protocols whose SDK has its own default URL.
    pub(crate) fn default_base_url(self) -> Option<&'static str> {
        match self {
            Self::Kimi => Some("https://api.moonshot.ai/v1"),
            Self::OpenAi | Self::OpenAiResponses => Some("https://api.openai.com/v1"),
            _ => None,
        }
    }
}

impl CustomType for Protocol {
    fn valid_values() -> String {
        Self::choices()
    }

    fn parse(text: &str) -> Option<Self> {
        Self::named(text)
    }

    fn to_text(&self) -> String {
        self.name().to_owned()
    }

    fn words() -> Vec<&'static str> {
        Self::ALL.map(Self::name).to_vec()
    }
}

impl Serialize for Protocol {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
