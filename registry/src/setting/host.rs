//! The variables of the host's description, as settings like any other.

use std::borrow::Cow;

use super::{Literal, Rule, SettingInfo};
use crate::{Host, logs};

/// Each with the role that a clash names it by.
pub(crate) fn host_settings(host: &'static Host) -> Vec<(SettingInfo, &'static str)> {
    let setting = |env: Cow<'static, str>, doc, rule, default: &'static dyn Literal| SettingInfo {
        env,
        doc,
        rule,
        config_key: None,
        default: Some(default),
        engines: host.engines(),
        fatal: false,
        former_env: &[],
        secret: false,
        needs_flag: None,
        needs_setting: None,
        fallback: None,
        site: host.site,
    };
    let mut settings = Vec::new();
    if let Some(home) = &host.home {
        let doc = "The folder for config.toml, the logs and all other data.";
        settings.push((setting(home.variable.into(), doc, Rule::Home, &home.folder), "home"));
    }
    if let Some(variable) = host.master_switch {
        let doc = "The master switch: turns on every flag that the running engine has.";
        settings.push((setting(variable.into(), doc, Rule::Boolean, &false), "master switch"));
    }
    for variable in host.engines().iter().filter_map(|engine| engine.switch) {
        let doc = "Runs its engine in place of the default one.";
        settings.push((setting(variable.into(), doc, Rule::Boolean, &false), "engine switch"));
    }
    for option in logs::OPTIONS {
        let variable = option.variable(host).map(Cow::Owned);
        settings.extend(
            variable
                .map(|env| (setting(env, option.doc, option.rule, option.default), "log option")),
        );
    }
    settings
}
