//! A `Host` names some environment variables, such as those for the home folder and the log
//! options. This module turns those variables into ordinary settings.

use std::borrow::Cow;
use std::panic::RefUnwindSafe;

use super::{Literal, Type, Unit};
use crate::declare::{Declaration, Host, Kind};

/// A setting of the logs or of roll-outs, which a host gets by opting in.
#[derive(Debug)]
pub(crate) struct HostOption {
    pub key: &'static str,
    pub doc: &'static str,
    pub value_type: Type,
    pub unit: Option<Unit>,
    /// The default must be `RefUnwindSafe`, because a `Host` holds this option and programs may use
    /// their `Host` inside `catch_unwind`.
    pub default: Option<&'static (dyn Literal + RefUnwindSafe)>,
    pub is_secret: bool,
}

/// The config key of the roll-out URL. Unlike the other options, the URL gets its default from the
/// host, through `Host::rollout_url`.
const ROLLOUT_URL_KEY: &str = "rollout.url";

impl HostOption {
    /// The option's environment variable: `prefix`, `_`, and the last name of the key in capitals.
    pub fn variable(&self, prefix: Option<&str>) -> Option<String> {
        let (_, name) = self.key.rsplit_once('.')?;
        Some([prefix?, &name.to_ascii_uppercase()].join("_"))
    }

    fn declaration(&self, host: &Host, prefix: Option<&str>, role: &'static str) -> Declaration {
        Declaration {
            key: Some(self.key.into()),
            variable: self.variable(prefix).map(Cow::Owned),
            doc: self.doc.into(),
            value_type: self.value_type,
            unit: self.unit,
            default: self.default.map(|value| value as &dyn Literal),
            is_secret: self.is_secret,
            kind: Kind::HostSetting(role),
            ..Declaration::blank(host.engines(), host.site)
        }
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
    for option in host.log_options {
        let mut info = option.declaration(host, host.log_prefix, "log option");
        if !host.has_log_table {
            info.key = None;
        }
        settings.push(info);
    }
    for option in host.rollout_options {
        let mut info = option.declaration(host, host.rollout_prefix, "roll-out option");
        if let (ROLLOUT_URL_KEY, Some(url)) = (option.key, &host.rollout_url) {
            info.default = Some(url);
        }
        settings.push(info);
    }
    settings
}
