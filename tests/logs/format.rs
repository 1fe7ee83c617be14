//! What a line looks like, and which lines are kept.

use std::{fmt, fs, io};

use tracing::{debug, error, info, info_span, trace, warn};
use tracing_subscriber::layer::SubscriberExt;

use crate::support::{Run, Sandbox, child};

/// Runs `events` with our log layer as the only layer, and returns the messages of the global log.
pub fn logged(
    sandbox: &Sandbox,
    level: &str,
    events: impl FnOnce(&jarvis_registry::logs::Logs),
) -> Vec<String> {
    // While only one subscriber exists, `tracing` asks the current thread whether a callsite is
    // enabled, and caches the answer. A test with no subscriber could then disable our events.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let registry = sandbox.builder().variable("JARVIS_LOG_LEVEL", level).build().unwrap();
    let (layer, logs) = registry.log_layer();
    tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), || events(&logs));
    logs.flush().unwrap();
    sandbox.messages()
}

fn lines(events: impl FnOnce()) -> Vec<String> {
    logged(&Sandbox::new(), "info", |_| events())
}

#[test]
fn an_event_is_a_timestamp_a_level_a_message_and_fields() {
    let sandbox = Sandbox::new();
    logged(&sandbox, "info", |_| {
        info!(key = "value", other = "two words", empty = "", n = -1, ratio = 0.5, debug = ?"a \"b\"", "message");
        error!(alone = true);
    });
    let text = fs::read_to_string(&sandbox.log).unwrap();
    let shapes: Vec<_> = text
        .lines()
        .map(|line| line[..24].replace(|c: char| c.is_ascii_digit(), "0") + &line[24..])
        .collect();
    assert_eq!(
        shapes,
        [
            r#"0000-00-00T00:00:00.000Z INFO  message  key=value other="two words" empty="" n=-1 ratio=0.5 debug="a \"b\"""#,
            "0000-00-00T00:00:00.000Z ERROR alone=true",
        ]
    );
}

#[test]
fn enclosing_spans_add_their_latest_fields_at_any_level() {
    let messages = logged(&Sandbox::new(), "warn", |_| {
        let outer = info_span!("turn", turn = 1, late = tracing::field::Empty).entered();
        let _inner = info_span!("tool", tool = "grep", message = "kept").entered();
        outer.record("turn", 2).record("late", "yes");
        warn!(n = 3, "slow");
    });
    assert_eq!(messages, ["slow  n=3 tool=grep message=kept turn=2 late=yes"]);
}

#[derive(Debug)]
struct Failed(io::Error);

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bad token")
    }
}

impl std::error::Error for Failed {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}

#[test]
fn an_error_is_logged_with_its_sources() {
    let failed = Failed(io::Error::other("rejected password=abc"));
    let messages = lines(|| error!(error = &failed as &dyn std::error::Error, "no"));
    assert_eq!(messages, [r#"no  error="bad token; caused by: rejected password=[REDACTED]""#]);
}

#[test]
fn no_text_can_forge_a_line_or_drive_a_terminal() {
    let text = "a\r\nb\u{1b}[2J\u{9b}\u{2028}\u{202e}é";
    let escaped = r"a\r\nb\u{1b}[2J\u{9b}\u{2028}\u{202e}é";
    let messages = lines(|| {
        info_span!("s", span = text).in_scope(|| info!("x\ny" = text, shown = %text, "{text}"))
    });
    assert_eq!(
        messages,
        [format!(r#"{escaped}  x\ny="{escaped}" shown="{escaped}" span="{escaped}""#)]
    );
}

#[test]
fn secrets_are_masked_in_messages_fields_and_spans() {
    let messages = lines(|| {
        let _span = info_span!("s", cookie = "a", url = "https://u:p@h").entered();
        info!("x-api-key" = "a", MY_API_KEY = ?[1], password = 7, has_token = true, max_tokens = 4096, "Bearer abc task-list");
    });
    assert_eq!(
        messages,
        [
            "Bearer [REDACTED] task-list  x-api-key=[REDACTED] MY_API_KEY=[REDACTED] password=[REDACTED] \
        has_token=true max_tokens=4096 cookie=[REDACTED] url=https://u:[REDACTED]@h"
        ]
    );
}

#[test]
fn a_long_line_is_cut_on_a_character_boundary_after_masking() {
    let sandbox = Sandbox::new();
    let messages = logged(&sandbox, "info", |_| {
        info!("token={} the end", "x".repeat(100_000));
        info!("{}", "x".repeat(4096 - 32));
        for padding in 0..3 {
            info!("{}{}", "x".repeat(padding), "♀".repeat(100_000));
        }
        info!("{} https://kim:{}@host", "x".repeat(4000), "hunter2".repeat(99));
        info!(a = "\n".repeat(9000), b = "y".repeat(9000));
    });
    assert_eq!(messages[0], "token=[REDACTED] the end");
    assert!(messages[1].ends_with('x') && messages[5].ends_with("[REDACTED]@host"));
    assert!([2, 3, 4, 6].iter().all(|&index| messages[index].ends_with("…[truncated]")));
    assert!(
        fs::read_to_string(&sandbox.log)
            .unwrap()
            .split_inclusive('\n')
            .all(|line| line.len() <= 4096)
    );
}

#[test]
fn levels_and_rules_choose_the_lines() {
    let cases = [
        ("", "ewi"),
        (" ERROR ", "e"),
        ("Warn", "ew"),
        ("debug", "ewidm"),
        ("trace", "ewidtm"),
        ("warn, jarvis::mcp = DEBUG", "ewm"),
        ("jarvis::mcp=debug", "ewim"),
        ("verbose", "ewi"),
        ("debug,verbose", "ewi"),
        ("4", "ewi"),
    ];
    for (level, kept) in cases {
        let messages = logged(&Sandbox::new(), level, |_| {
            error!("e");
            warn!("w");
            info!("i");
            debug!("d");
            trace!("t");
            debug!(target: "jarvis::mcp::client", "m");
        });
        assert_eq!(messages.concat(), kept, "{level}");
    }
}

#[test]
fn a_value_that_logs_while_it_is_formatted_loses_neither_line() {
    struct Chatty;
    impl fmt::Display for Chatty {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            info!("inner");
            f.write_str("outer")
        }
    }
    child::act(|| {
        let _logs = crate::logs::hosts::start();
        info!("{Chatty}");
    });
    let sandbox = Sandbox::new();
    child::command(&sandbox).reply().exits(0);
    assert_eq!(sandbox.messages()[1..], ["inner", "outer"]);
}

#[test]
fn a_session_entered_inside_another_span_keeps_that_spans_fields() {
    let sandbox = Sandbox::new();
    logged(&sandbox, "info", |logs| {
        let session = logs.open_session(sandbox.root.join("s"));
        let _request = info_span!("request", id = 7).entered();
        session.span().in_scope(|| {
            info_span!("turn", turn = 1).in_scope(|| info!(message = "field", "text"))
        });
    });
    assert_eq!(
        crate::support::messages(&sandbox.root.join("s/logs/jarvis-code.log")),
        ["text  message=field turn=1 id=7"]
    );
}

#[test]
fn a_number_of_any_length_is_written_in_full() {
    let powers = (0..19).map(|exponent| 10_i64.pow(exponent));
    let numbers: Vec<_> = powers.flat_map(|power| [power - 1, power, power / 7, -power]).collect();
    let messages = lines(|| numbers.iter().for_each(|&n| info!(n)));
    assert_eq!(messages, numbers.iter().map(|n| format!("n={n}")).collect::<Vec<_>>());
}
