//! The variables of the host's description, as settings like any other.

use std::borrow::Cow;

use super::{Literal, Rule, SettingInfo};
use crate::declare::{Host, log_options};

/// Each with the role that a clash names it by.
pub(crate) fn host_settings(host: &'static Host) -> Vec<(SettingInfo, &'static str)> {
    let setting = |env: Cow<'static, str>,
                   doc: &'static str,
                   rule,
                   default: &'static dyn Literal| SettingInfo {
        env,
        doc: doc.into(),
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
        let doc = "Tries all experiments at once, whatever config.toml says. A flag's own variable still wins.";
        settings.push((setting(variable.into(), doc, Rule::Boolean, &false), "master switch"));
    }
    for (engine, variable) in
        host.engines().iter().filter_map(|engine| Some((engine, engine.switch?)))
    {
        let doc = format!("Runs the {engine} engine in place of {}.", host.engines()[0]);
        settings.push((
            SettingInfo { doc: doc.into(), ..setting(variable.into(), "", Rule::Boolean, &false) },
            "engine switch",
        ));
    }
    for option in log_options::ALL {
        let variable = option.variable(host).map(Cow::Owned);
        settings.extend(
            variable
                .map(|env| (setting(env, option.doc, option.rule, option.default), "log option")),
        );
    }
    settings
}
