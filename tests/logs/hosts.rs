//! The logs inside a host: starting, sessions, and the ways that a process ends.

use std::pin::pin;
use std::task::{Context, Waker};
use std::{process, thread};

use jarvis_engines::HOST;
use jarvis_registry::logs::Logs;
use jarvis_registry::{Problem, Registry};
use tracing::{Instrument, error, info, info_span, warn};
use tracing_subscriber::layer::SubscriberExt;

use crate::logs::format::logged;
use crate::support::{Run, Sandbox, child, eventually, messages};

pub fn start() -> Logs {
    Registry::load(&HOST).unwrap().start_logs().unwrap()
}

fn session_messages(sandbox: &Sandbox, session: &str) -> Vec<String> {
    messages(&sandbox.root.join(session).join("logs/jarvis-code.log"))
}

#[test]
fn a_second_start_is_an_error_and_the_log_crate_arrives() {
    child::act(|| {
        let _logs = start();
        assert_eq!(
            Registry::load(&HOST).unwrap().start_logs().unwrap_err().problem(),
            Problem::LogsAlreadyStarted
        );
        log::info!("from log, token=abc");
        log::debug!("filtered");
        log::debug!(target: "jarvis::mcp", "by its rule");
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).env("JARVIS_LOG_LEVEL", "info,jarvis::mcp=debug").reply().exits(0);
    assert_eq!(sandbox.messages()[1..], ["from log, token=[REDACTED]", "by its rule"]);
}

#[cfg(unix)]
#[test]
fn process_exit_writes_the_pending_lines_of_every_thread_and_session() {
    child::act(|| {
        let logs = start();
        let session = logs.open_session("s");
        thread::spawn(|| info!("from a thread")).join().unwrap();
        session.span().in_scope(|| info!("in the session"));
        info!("last");
        process::exit(3);
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).reply().exits(3);
    assert_eq!(sandbox.messages()[1..], ["from a thread", "last"]);
    assert_eq!(session_messages(&sandbox, "s"), ["in the session"]);
}

#[test]
fn a_panic_is_logged_and_flushed_before_the_earlier_hook_runs() {
    child::act(|| {
        // As under `panic = "abort"`, nothing runs after the hooks.
        std::panic::set_hook(Box::new(|_| process::abort()));
        let logs = start();
        let session = logs.open_session("s");
        session.span().in_scope(|| info!("before"));
        panic!("boom, api_key=abc");
    });
    let sandbox = Sandbox::new();
    assert_ne!(child::command(&sandbox).reply().code, Some(0));
    assert!(
        sandbox.messages()[1]
            .starts_with(&format!("panicked: boom, api_key=[REDACTED]  at={}", file!()))
    );
    assert_eq!(session_messages(&sandbox, "s"), ["before"]);
}

#[test]
fn a_panic_and_the_report_name_the_experiments_involved_however_long_the_message_is() {
    child::act(|| {
        let registry = Registry::load(&HOST).unwrap();
        let _logs = registry.start_logs().unwrap();
        let length = std::env::var("LENGTH").unwrap().parse().unwrap();
        assert!(!registry.enabled(&jarvis_engines::tower::TOWER), "{}", "boom ".repeat(length));
    });
    for length in ["1", "1000"] {
        let sandbox = Sandbox::with_config("[experimental]\ntower = true\nsubagent-fork = true\n");
        child::command(&sandbox).env("LENGTH", length).env("RUST_BACKTRACE", "0").reply();
        let report = sandbox.run("report --json").json();
        let line = report["panics"].as_array().unwrap().last().unwrap().as_str().unwrap();
        assert!(line.contains(" pid=") && !line.contains("fork"), "{line}");
        assert!(line.contains("tower is on (source: config), read at tests"), "{line}");
        assert!(line.contains("start with JARVIS_CODE_EXPERIMENTAL_TOWER=0"), "{line}");
    }
}

#[test]
fn a_warning_and_all_before_it_survive_an_abort() {
    child::act(|| {
        let _logs = start();
        info!("one");
        warn!("two");
        process::abort();
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).reply();
    assert_eq!(sandbox.messages()[1..], ["one", "two"]);
}

#[test]
fn other_lines_arrive_with_no_flush() {
    let sandbox = Sandbox::new();
    logged(&sandbox, "info", |_| {
        for count in 1..=3 {
            info!("line");
            eventually("the line arrives", || sandbox.messages().len() == count);
        }
    });
}

#[test]
fn a_sessions_events_go_to_its_file_alone_under_every_filter() {
    child::act(|| {
        let logs = start();
        let (first, second, _unused) =
            (logs.open_session("first"), logs.open_session("second"), logs.open_session("unused"));
        let stranger = info_span!("made outside");
        let child = first.span().in_scope(|| {
            error!("entered");
            stranger.in_scope(|| error!("in a stranger"));
            second.span().in_scope(|| error!("nested"));
            log::error!("from log");
            info_span!("child")
        });
        error!(parent: first.span(), "by parent");
        thread::spawn(move || child.in_scope(|| error!("on a thread"))).join().unwrap();
        let task = async { error!("instrumented") }.instrument(first.span());
        assert!(pin!(task).poll(&mut Context::from_waker(Waker::noop())).is_ready());
        let late = first.span();
        first.close().unwrap();
        late.in_scope(|| error!("late"));
        error!("global");
    });
    for level in ["trace", "info", "error", "off,integration=error"] {
        let sandbox = Sandbox::new();
        child::command(&sandbox).env("JARVIS_LOG_LEVEL", level).reply().exits(0);
        let expected = [
            "entered",
            "in a stranger",
            "from log",
            "by parent",
            "on a thread",
            "instrumented",
            "late",
        ];
        assert_eq!(session_messages(&sandbox, "first"), expected, "{level}");
        assert_eq!(session_messages(&sandbox, "second"), ["nested"]);
        assert_eq!(
            sandbox
                .messages()
                .iter()
                .filter(|message| !message.starts_with("started"))
                .collect::<Vec<_>>(),
            ["global"]
        );
        assert!(!sandbox.root.join("unused").exists());
    }
}

#[test]
fn a_session_works_under_a_hosts_own_filter() {
    child::act(|| {
        let (layer, logs) = Registry::load(&HOST).unwrap().log_layer();
        let only_mine = tracing_subscriber::filter::Targets::new()
            .with_target("integration", tracing::Level::INFO);
        tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(layer).with(only_mine),
        )
        .unwrap();
        logs.open_session("s").span().in_scope(|| info!("routed"));
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).reply().exits(0);
    assert_eq!(session_messages(&sandbox, "s"), ["routed"]);
    assert!(!sandbox.log.exists());
}

#[test]
fn asking_whether_a_disabled_level_is_enabled_does_not_lose_the_next_event() {
    /// A host's layer that wants every level.
    struct Verbose;
    impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for Verbose {}
    child::act(|| {
        let (layer, _logs) = Registry::load(&HOST).unwrap().log_layer();
        let stack = tracing_subscriber::registry().with(layer).with(Verbose);
        tracing::subscriber::set_global_default(stack).unwrap();
        error!("one");
        assert!(tracing::enabled!(tracing::Level::DEBUG));
        error!("two");
        tracing::debug!("for the other layer");
        info!("three");
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).reply().exits(0);
    assert_eq!(sandbox.messages(), ["one", "two", "three"]);
}

#[cfg(target_os = "linux")]
mod resources {
    use std::fs;
    use std::time::Duration;

    use super::*;

    fn status_field(path: &str, name: &str) -> u64 {
        let text = fs::read_to_string(path).unwrap();
        let line = text.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    }

    #[test]
    fn a_thousand_sessions_leak_no_descriptor_or_thread() {
        child::act(|| {
            let logs = start();
            logs.flush().unwrap();
            let counts = || {
                ["/proc/self/fd", "/proc/self/task"].map(|path| fs::read_dir(path).unwrap().count())
            };
            let before = counts();
            let _spans_that_outlive_their_sessions: Vec<_> = (0..1000)
                .map(|number| {
                    let session = logs.open_session(format!("s{number}"));
                    session.span().in_scope(|| info!("hello"));
                    session.span()
                })
                .collect();
            assert_eq!(counts(), before);
        });
        let sandbox = Sandbox::new();
        child::command(&sandbox).reply().exits(0);
        assert_eq!(session_messages(&sandbox, "s999"), ["hello"]);
    }

    fn limit_descriptors(max: u64) {
        use rustix::process::{Resource, Rlimit, setrlimit};
        setrlimit(Resource::Nofile, Rlimit { current: Some(max), maximum: Some(max) }).unwrap();
    }

    #[test]
    fn open_sessions_need_no_descriptor_each_and_lose_no_line_at_exit() {
        child::act(|| {
            limit_descriptors(32);
            let logs = start();
            let sessions: Vec<_> = (0..2000).map(|n| logs.open_session(format!("s{n}"))).collect();
            thread::scope(|scope| {
                for share in sessions.chunks(40) {
                    scope.spawn(|| share.iter().for_each(|log| log.span().in_scope(|| warn!("a"))));
                }
            });
            fs::File::open(".").unwrap();
            sessions.iter().for_each(|log| log.span().in_scope(|| info!("b")));
            process::exit(0);
        });
        let sandbox = Sandbox::new();
        child::command(&sandbox).reply().exits(0);
        for number in 0..2000 {
            assert_eq!(session_messages(&sandbox, &format!("s{number}")), ["a", "b"]);
        }
    }

    #[test]
    fn the_global_log_works_when_the_host_has_used_up_its_descriptors() {
        child::act(|| {
            limit_descriptors(32);
            start().flush().unwrap();
            let _all: Vec<_> = std::iter::from_fn(|| fs::File::open(".").ok()).collect();
            error!("too many open files");
            process::exit(0);
        });
        let sandbox = Sandbox::new();
        child::command(&sandbox).reply().exits(0);
        assert_eq!(sandbox.messages()[1..], ["too many open files"]);
    }

    #[test]
    fn a_huge_message_and_a_burst_leave_little_memory_held() {
        child::act(|| {
            let _logs = start();
            let before = status_field("/proc/self/status", "RssAnon:");
            info!("{}", "x".repeat(10 << 20));
            let line = "y".repeat(1000);
            (0..10_000).for_each(|_| info!("{line}"));
            let after = status_field("/proc/self/status", "RssAnon:");
            assert!(after < before + 4096, "it grew from {before} KiB to {after} KiB");
        });
        let sandbox = Sandbox::new();
        child::command(&sandbox).reply().exits(0);
        assert_eq!(sandbox.messages().len(), 10_002);
    }

    #[test]
    fn an_idle_process_does_not_wake() {
        child::act(|| {
            let _logs = start();
            let wakes = || {
                let tasks = fs::read_dir("/proc/self/task")
                    .unwrap()
                    .map(|task| task.unwrap().path().display().to_string());
                let flusher = tasks.filter(|task| {
                    fs::read_to_string(format!("{task}/comm")).unwrap() == "log-flusher\n"
                });
                flusher
                    .map(|task| status_field(&format!("{task}/status"), "voluntary_ctxt_switches:"))
                    .next()
            };
            eventually("the flusher sleeps through 600 ms", || {
                let before = wakes();
                thread::sleep(Duration::from_millis(600));
                before.is_some() && wakes() == before
            });
        });
        child::command(&Sandbox::new()).reply().exits(0);
    }
}

#[test]
fn a_panic_in_a_session_reaches_the_global_log_too_with_its_backtrace_on_request() {
    child::act(|| {
        let logs = start();
        logs.open_session("s").span().in_scope(|| panic!("boom"));
    });
    for backtrace in ["0", "1"] {
        let sandbox = Sandbox::new();
        child::command(&sandbox).env("RUST_BACKTRACE", backtrace).reply();
        let (global, session) = (sandbox.messages(), session_messages(&sandbox, "s"));
        assert!(global[1].starts_with("panicked: boom  session_log="), "{global:?}");
        assert!(session[0].starts_with("panicked: boom  at="));
        for lines in [&global[2..], &session[1..]] {
            let names_this_test = lines.concat().contains("a_panic_in_a_session");
            assert_eq!(names_this_test, backtrace == "1", "{lines:?}");
            assert!(!lines.concat().contains("[truncated]"));
        }
    }
}

#[test]
fn each_event_gets_the_spans_as_they_are_at_that_moment() {
    let messages = logged(&Sandbox::new(), "info", |_| {
        let (outer, other) =
            (info_span!("outer", n = 1).entered(), info_span!(parent: None, "other", o = 1));
        info!("a");
        let span = outer.clone();
        thread::spawn(move || _ = span.record("n", 2)).join().unwrap();
        info!("b");
        info!(parent: &other, "c");
        info!("d");
        info_span!("inner", i = 1).in_scope(|| info!("e"));
        drop(outer);
        info!("f");
    });
    assert_eq!(messages, ["a  n=1", "b  n=2", "c  o=1", "d  n=2", "e  i=1 n=2", "f"]);
}

#[test]
fn a_session_that_was_opened_while_the_level_was_off_keeps_its_lines() {
    child::act(|| {
        let (layer, logs) = Registry::load(&HOST).unwrap().log_layer();
        let screen = tracing_subscriber::fmt::layer().with_writer(std::io::sink);
        let stack = tracing_subscriber::registry().with(layer).with(screen);
        tracing::subscriber::set_global_default(stack).unwrap();
        let session = logs.open_session("s");
        let entered = session.span().entered();
        let task = info_span!("task", n = 1);
        logs.set_level("info").unwrap();
        info!("entered before");
        drop(entered);
        session.span().in_scope(|| info!("entered after"));
        thread::spawn(move || task.in_scope(|| info!("on a thread"))).join().unwrap();
        info!("global");
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).env("JARVIS_LOG_LEVEL", "off").reply().exits(0);
    let expected = ["entered before", "entered after", "on a thread  n=1"];
    assert_eq!(session_messages(&sandbox, "s"), expected);
    assert_eq!(sandbox.messages(), ["global"]);
}

#[test]
fn a_session_outlasts_the_level_off_when_ours_is_the_only_layer() {
    let sandbox = Sandbox::new();
    let global = logged(&sandbox, "off", |logs| {
        let session = logs.open_session(sandbox.root.join("s"));
        logs.set_level("info").unwrap();
        session.span().in_scope(|| info!("routed"));
        info!("global");
    });
    assert_eq!(session_messages(&sandbox, "s"), ["routed"]);
    assert_eq!(global, ["global"]);
}
