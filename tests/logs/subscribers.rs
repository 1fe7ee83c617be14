//! Which log a subscriber's lines go to.

use jarvis_engines::subagent::SUBAGENT_FORK;
use jarvis_registry::Toggle;
use tracing::{info, info_span};

use crate::logs::options::with_logs;
use crate::support::{Sandbox, messages};

#[test]
fn a_subscriber_logs_where_it_subscribed_whichever_session_makes_the_toggle() {
    let sandbox = Sandbox::new();
    let folder = |name: &str| sandbox.root.join(name);
    let registry = sandbox.registry();
    with_logs(&registry, |registry, logs| {
        let subscribe = |name: &'static str| {
            registry.subscribe(move |_| info_span!("inner").in_scope(|| info!("heard by {name}")))
        };
        let [toggler, listener, ended] =
            ["toggler", "listener", "ended"].map(|name| logs.open_session(folder(name)));
        let _subscriptions = [
            subscribe("the program"),
            toggler.span().in_scope(|| subscribe("the toggler")),
            listener.span().in_scope(|| subscribe("the listener")),
            ended.span().in_scope(|| subscribe("an ended session")),
        ];
        ended.close().unwrap();
        toggler.span().in_scope(|| {
            registry.toggle(&SUBAGENT_FORK, Toggle::Enable).unwrap();
            info!("heard by nobody");
        });
    });
    let hearers = |messages: Vec<String>| {
        Vec::from_iter(
            messages.iter().filter_map(|line| Some(line.strip_prefix("heard by ")?.to_owned())),
        )
    };
    let in_session = |name| hearers(messages(&registry.session_log_path(folder(name))));
    assert_eq!(hearers(sandbox.messages()), ["the program", "an ended session"]);
    assert_eq!(in_session("toggler"), ["the toggler", "nobody"]);
    assert_eq!(in_session("listener"), ["the listener"]);
}
