//! The variables of the host's description, as settings like any other.

use std::borrow::Cow;
use std::panic::RefUnwindSafe;

use super::{Literal, Rule, SettingInfo};
use crate::declare::{Host, log_options};

/// One of the roll-outs' settings, whose variable is the host's prefix and then `suffix`.
#[derive(Debug)]
pub(crate) struct PrefixedOption {
    pub suffix: &'static str,
    pub key: &'static str,
    pub doc: &'static str,
    pub rule: Rule,
    /// A `Host` holds it, and hosts may use theirs inside `catch_unwind`.
    pub default: Option<&'static (dyn Literal + RefUnwindSafe)>,
    pub is_secret: bool,
}

/// The one whose default is the host's to give.
const ROLLOUT_URL_KEY: &str = "rollout.url";

impl PrefixedOption {
    pub fn variable(&self, host: &Host) -> Option<String> {
        Some(format!("{}_{}", host.rollout_prefix?, self.suffix))
    }
}

/// Each with the role that a clash names it by.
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
        secret: false,
        project: false,
        project_opt_out: false,
        is_hosts_own: true,
        needs_flag: None,
        needs_setting: None,
        fallback: None,
        site: host.site,
    };
    let mut settings = Vec::new();
    if let Some(home) = &host.home {
        let logs = if host.log_folder.is_some() { "" } else { ", the logs" };
        let doc = format!("The folder for {}{logs} and all other data.", host.config_file);
        settings
            .push((setting(home.variable.into(), doc.into(), Rule::Home, &home.default), "home"));
    }
    if let Some(folder) = &host.log_folder {
        let doc = "The folder for the global log.".into();
        settings.push((
            setting(folder.variable.into(), doc, Rule::Folder, &folder.default),
            "log folder",
        ));
    }
    if let Some(variable) = host.master_switch {
        let doc = format!(
            "Tries all experiments at once, whatever {} says. A flag's own variable still wins.",
            host.config_file
        );
        settings
            .push((setting(variable.into(), doc.into(), Rule::Boolean, &false), "master switch"));
    }
    for (engine, variable) in
        host.engines().iter().filter_map(|engine| Some((engine, engine.switch?)))
    {
        let doc = format!("Runs the {engine} engine in place of {}.", host.engines()[0]);
        settings
            .push((setting(variable.into(), doc.into(), Rule::Boolean, &false), "engine switch"));
    }
    for option in log_options::ALL {
        let variable = option.variable(host).map(Cow::Owned);
        settings.extend(variable.map(|env| {
            let info = setting(env, option.doc.into(), option.rule, option.default);
            let config_key = host.has_log_table.then_some(option.key);
            (SettingInfo { config_key, unit: option.unit, ..info }, "log option")
        }));
    }
    for option in host.rollout_options {
        let Some(env) = option.variable(host) else { break };
        let info = setting(env.into(), option.doc.into(), option.rule, &true);
        let default = match (option.key, &host.rollout_url) {
            (ROLLOUT_URL_KEY, Some(url)) => Some(url as &dyn Literal),
            _ => option.default.map(|value| value as &dyn Literal),
        };
        let (config_key, secret) = (Some(option.key), option.is_secret);
        settings.push((SettingInfo { config_key, default, secret, ..info }, "roll-out option"));
    }
    settings
}
