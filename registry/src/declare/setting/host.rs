//! A `Host` names some environment variables, such as those for the home folder and the log
//! options. This module turns those variables into ordinary settings.

use std::borrow::Cow;
use std::panic::RefUnwindSafe;

use super::{Literal, Type};
use crate::declare::{Declaration, Host, Kind, log_options};

/// One roll-out option. Its environment variable is `<the host's roll-out prefix>_<suffix>`.
#[derive(Debug)]
pub(crate) struct RolloutOption {
    pub suffix: &'static str,
    pub key: &'static str,
    pub doc: &'static str,
    pub value_type: Type,
    /// The default must be `RefUnwindSafe`, because a `Host` holds this option and programs may use
    /// their `Host` inside `catch_unwind`.
    pub default: Option<&'static (dyn Literal + RefUnwindSafe)>,
    pub is_secret: bool,
}

/// The config key of the roll-out URL. Unlike the other options, the URL gets its default from the
/// host, through `Host::rollout_url`.
const ROLLOUT_URL_KEY: &str = "rollout.url";

impl RolloutOption {
    pub fn variable(&self, host: &Host) -> Option<String> {
        Some([host.rollout_prefix?, self.suffix].join("_"))
    }
}

/// Returns the settings that come from `host` itself.
pub(crate) fn host_settings(host: &'static Host) -> Vec<Declaration> {
    let setting = |variable: Cow<'static, str>,
                   doc: Cow<'static, str>,
                   value_type,
                   default: &'static dyn Literal| Declaration {
        variable: Some(variable),
        doc,
        value_type,
        default: Some(default),
        ..Declaration::blank(host.engines(), host.site)
    };
    let mut settings = Vec::new();
    if let Some(home) = &host.home {
        let logs = if host.log_folder.is_some() { "" } else { ", the logs" };
        let doc = format!("The folder for {}{logs} and all other data.", host.config_file);
        let info = setting(home.variable.into(), doc.into(), Type::Home, &home.default);
        settings.push(Declaration { kind: Kind::HostSetting("home"), ..info });
    }
    if let Some(folder) = &host.log_folder {
        let doc = "The folder for the global log.";
        let info = setting(folder.variable.into(), doc.into(), Type::Folder, &folder.default);
        settings.push(Declaration { kind: Kind::HostSetting("log folder"), ..info });
    }
    if let Some(variable) = host.master_switch {
        let doc = format!(
            "Tries all experiments at once, whatever {} says. A flag's own variable still wins.",
            host.config_file
        );
        let info = setting(variable.into(), doc.into(), Type::Boolean, &false);
        settings.push(Declaration { kind: Kind::HostSetting("master switch"), ..info });
    }
    for engine in host.engines() {
        let Some(variable) = engine.switch else { continue };
        let doc = format!("Runs the {engine} engine in place of {}.", host.engines()[0]);
        let info = setting(variable.into(), doc.into(), Type::Boolean, &false);
        settings.push(Declaration { kind: Kind::HostSetting("engine switch"), ..info });
    }
    for option in log_options::ALL {
        let Some(variable) = option.variable(host) else { continue };
        let mut info =
            setting(variable.into(), option.doc.into(), option.value_type, option.default);
        info.unit = option.unit;
        if host.has_log_table {
            info.key = Some(option.key.into());
        }
        settings.push(Declaration { kind: Kind::HostSetting("log option"), ..info });
    }
    for option in host.rollout_options {
        let Some(variable) = option.variable(host) else { continue };
        // `&true` is a placeholder. The real default, which may be `None`, is set just below.
        let mut info = setting(variable.into(), option.doc.into(), option.value_type, &true);
        info.default = match (option.key, &host.rollout_url) {
            (ROLLOUT_URL_KEY, Some(url)) => Some(url as &dyn Literal),
            _ => option.default.map(|value| value as &dyn Literal),
        };
        info.key = Some(option.key.into());
        info.is_secret = option.is_secret;
        settings.push(Declaration { kind: Kind::HostSetting("roll-out option"), ..info });
    }
    settings
}
