//! A `Host` names some environment variables, such as those for the home folder and the log
//! options. This module turns those variables into ordinary settings.

use std::borrow::Cow;
use std::panic::RefUnwindSafe;

use super::{Literal, Rule, SettingInfo};
use crate::declare::{Host, log_options};

/// One roll-out option. Its environment variable is `<the host's roll-out prefix>_<suffix>`.
#[derive(Debug)]
pub(crate) struct RolloutOption {
    pub suffix: &'static str,
    pub key: &'static str,
    pub doc: &'static str,
    pub rule: Rule,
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

/// Returns the settings that come from `host` itself. Each setting is paired with a label for its
/// role, such as "home". Errors about name clashes show that label.
pub(crate) fn host_settings(host: &'static Host) -> Vec<(SettingInfo, &'static str)> {
    let setting = |env: Cow<'static, str>,
                   doc: Cow<'static, str>,
                   rule,
                   default: &'static dyn Literal| SettingInfo {
        env,
        doc,
        rule,
        unit: None,
        config_key: None,
        default: Some(default),
        engines: host.engines(),
        fatal: false,
        former_env: &[],
        former_config: &[],
        has_well_formed_keys: true,
        secret: false,
        project: false,
        project_opt_out: false,
        is_declared_by_host: true,
        needs_flag: None,
        needs_setting: None,
        fallback: None,
        site: host.site,
    };
    let mut settings = Vec::new();
    if let Some(home) = &host.home {
        let logs = if host.log_folder.is_some() { "" } else { ", the logs" };
        let doc = format!("The folder for {}{logs} and all other data.", host.config_file);
        let info = setting(home.variable.into(), doc.into(), Rule::Home, &home.default);
        settings.push((info, "home"));
    }
    if let Some(folder) = &host.log_folder {
        let doc = "The folder for the global log.";
        let info = setting(folder.variable.into(), doc.into(), Rule::Folder, &folder.default);
        settings.push((info, "log folder"));
    }
    if let Some(variable) = host.master_switch {
        let doc = format!(
            "Tries all experiments at once, whatever {} says. A flag's own variable still wins.",
            host.config_file
        );
        let info = setting(variable.into(), doc.into(), Rule::Boolean, &false);
        settings.push((info, "master switch"));
    }
    for engine in host.engines() {
        let Some(variable) = engine.switch else { continue };
        let doc = format!("Runs the {engine} engine in place of {}.", host.engines()[0]);
        let info = setting(variable.into(), doc.into(), Rule::Boolean, &false);
        settings.push((info, "engine switch"));
    }
    for option in log_options::ALL {
        let Some(variable) = option.variable(host) else { continue };
        let mut info = setting(variable.into(), option.doc.into(), option.rule, option.default);
        info.unit = option.unit;
        if host.has_log_table {
            info.config_key = Some(option.key);
        }
        settings.push((info, "log option"));
    }
    for option in host.rollout_options {
        let Some(variable) = option.variable(host) else { continue };
        // `&true` is a placeholder. The real default, which may be `None`, is set just below.
        let mut info = setting(variable.into(), option.doc.into(), option.rule, &true);
        info.default = match (option.key, &host.rollout_url) {
            (ROLLOUT_URL_KEY, Some(url)) => Some(url as &dyn Literal),
            _ => option.default.map(|value| value as &dyn Literal),
        };
        info.config_key = Some(option.key);
        info.secret = option.is_secret;
        settings.push((info, "roll-out option"));
    }
    settings
}
