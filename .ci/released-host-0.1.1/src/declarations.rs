//! The host, its flags and its settings.

use std::path::PathBuf;
use std::time::Duration;

use jarvis_registry::{
    Accepts, ByteSize, ChooseProxy, CustomType, Engine, Host, Secret, SettingEnum, flag, setting,
};

const DIRECT: ChooseProxy = |_environment, _url| Ok(None);

pub static MAIN: Engine = Engine::new("main");
pub static HOST: Host = Host::new("easel", &[&MAIN])
    .home("EASEL_HOME", "$XDG_CONFIG_HOME/easel")
    .log_folder("EASEL_LOGS", "$XDG_STATE_HOME/easel")
    .config_file("settings.toml")
    .flags_table("features")
    .command("easel flags")
    .variable_prefix("EASEL_")
    .master_switch("EASEL_EXPERIMENTAL")
    .log_prefix("EASEL_LOG")
    .log_table()
    .policy("easel")
    .project(".easel")
    .profiles("profiles")
    .manifests("flags.d", "EASEL_PLUGIN_")
    .rollout("EASEL_ROLLOUT")
    .rollout_proxy(DIRECT);

flag! {
    /// Draws on layers.
    pub static LAYERS = {
        id: "layers",
        title: "Layers",
        env: "EASEL_LAYERS",
        default: false,
        engines: [MAIN],
        stage: beta,
        remote: true,
    };

    /// Blends the layers.
    pub static BLEND = {
        id: "blend",
        title: "Blending",
        env: "EASEL_BLEND",
        default: false,
        engines: [MAIN],
        requires: [LAYERS],
    };

    /// Saves each stroke.
    pub static AUTOSAVE = {
        id: "autosave",
        title: "Autosave",
        env: "EASEL_AUTOSAVE",
        default: true,
        engines: [MAIN],
        stage: stable,
        project: false,
        remote: true,
    };

    /// Draws on the graphics card.
    pub static GPU = {
        id: "gpu",
        title: "Graphics card",
        env: "EASEL_GPU",
        default: false,
        engines: [MAIN],
        stage: experimental,
        restart: true,
    };

    /// Shows the tiles.
    pub static TILES = {
        id: "tiles",
        title: "Tiles",
        env: "EASEL_TILES",
        default: false,
        engines: [MAIN],
        stage: internal,
    };

    /// Uses the first palette.
    pub static PALETTE = {
        id: "palette",
        title: "First palette",
        env: "EASEL_PALETTE",
        default: false,
        engines: [MAIN],
        stage: deprecated,
    };
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Brush {
    Round,
    Flat,
}

impl SettingEnum for Brush {
    const VALUES: &[(&str, Self)] = &[("round", Self::Round), ("flat", Self::Flat)];
}

#[derive(Debug, PartialEq)]
pub struct Canvas(pub u32, pub u32);

impl CustomType for Canvas {
    fn valid_values() -> String {
        "a size such as 640x480".to_owned()
    }

    fn parse(text: &str) -> Option<Self> {
        let (width, height) = text.split_once('x')?;
        Some(Self(width.parse().ok()?, height.parse().ok()?))
    }

    fn to_text(&self) -> String {
        format!("{}x{}", self.0, self.1)
    }
}

setting! {
    /// How many strokes can be undone.
    pub static UNDO: u64 = {
        env: "EASEL_UNDO",
        accepts: Accepts::range(1, 99),
        config: "edit.undo",
        default: 10,
        engines: [MAIN],
        project: true,
    };

    /// The brush.
    pub static BRUSH: Brush =
        { env: "EASEL_BRUSH", config: "brush", default: Brush::Round, engines: [MAIN] };

    /// The size of a new picture.
    pub static CANVAS: Canvas =
        { env: "EASEL_CANVAS", config: "canvas", default: Canvas(640, 480), engines: [MAIN] };

    /// How long paint stays wet.
    pub static DRYING: Duration =
        { env: "EASEL_DRYING", config: "drying", default: Duration::from_secs(2), engines: [MAIN] };

    /// The size of the cache.
    pub static CACHE: ByteSize =
        { env: "EASEL_CACHE", config: "cache", default: ByteSize::kib(64), engines: [MAIN] };

    /// The formats to export.
    pub static FORMATS: Vec<String> =
        { env: "EASEL_FORMATS", config: "formats", default: ["png"], engines: [MAIN] };

    /// Where exports go.
    pub static EXPORTS: Option<PathBuf> =
        { env: "EASEL_EXPORTS", config: "exports", engines: [MAIN] };

    /// The gallery's server.
    pub static GALLERY: Option<String> =
        { env: "EASEL_GALLERY", config: "gallery.url", engines: [MAIN] };

    /// The gallery's key.
    pub static KEY: Option<Secret> = { env: "EASEL_KEY", config: "gallery.key", engines: [MAIN] };
}
