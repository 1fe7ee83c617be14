//! The events that every logger writes, as fields or through a format string, and counting them
//! in the files afterwards.

use std::collections::HashSet;
use std::fs;
use std::hint::black_box;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Events {
    /// One short event, with no span and nothing for the masking to look at.
    Plain,
    /// The first three kinds of the mix.
    Three,
    /// What a coding agent logs, inside a span.
    Mix,
}

impl Events {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Three, Self::Mix];

    /// Which kind of event the request with this number logs. It is `None` for the plain event.
    #[inline]
    pub fn kind(self, request: u64) -> Option<u64> {
        match self {
            Self::Plain => None,
            Self::Three => Some(request % 3),
            Self::Mix => Some(request % 8),
        }
    }
}

/// Our logger masks these secrets in every run.
pub const SECRETS: [&str; 5] = [
    "sk-bench-4fT9qLw2Zr7XbN1cVm8KdY3hGs6PjA0e",
    "0d5b7c1e9a3f48d2b6e0c4a87f1d3952",
    "proxy p@ss/w0rd!",
    "Bearer eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJiZW5jaCJ9.Zm9yIHRoZSBiZW5jaG1hcms",
    "correct-horse-battery",
];

#[derive(Debug)]
#[expect(dead_code, reason = "it is only printed")]
pub struct Usage {
    cached: u64,
    output: u64,
}

pub struct Values {
    pub path: &'static str,
    pub status: u16,
    pub url: &'static str,
    pub ms: u64,
    pub tool: &'static str,
    pub command: &'static str,
    pub error: &'static str,
    pub file: &'static str,
    pub arguments: &'static str,
    pub output: &'static str,
    pub model: &'static str,
    pub usage: Usage,
    pub header: &'static str,
    pub session: &'static str,
    pub turn: u64,
}

/// The events' values. They are hidden from the compiler, which would otherwise fold them into the
/// format string.
pub fn values() -> &'static Values {
    black_box(&Values {
        path: "/v1/chat/completions/stream",
        status: 200,
        url: "https://api.example.com/v1/chat/completions?stream=true",
        ms: 1234,
        tool: "Bash",
        command: "cargo test --workspace -- --nocapture src/main.rs:42",
        error: "error: connection reset by peer (os error 104); retrying task 3 of 10",
        file: "/home/kim/projects/shop/src/checkout/basket.rs",
        arguments: r#"{"query":"open issues","limit":20}"#,
        output: "error[E0308]: mismatched types\n --> src/lib.rs:7:5",
        model: "kimi-k2-instruct",
        usage: Usage { cached: 18_432, output: 611 },
        header: "Authorization: Bearer 7Hq2LmX9vRt4Kd8sWp3Zc6Yb",
        session: "session_01HZX",
        turn: 7,
    })
}

pub fn span(events: Events) -> tracing::Span {
    let Values { session, turn, .. } = values();
    match events {
        Events::Plain => tracing::Span::none(),
        _ => tracing::info_span!("turn", session, turn),
    }
}

pub fn tracing_event(events: Events, request: u64) {
    use tracing::info;
    let values = values();
    match events.kind(request) {
        None => info!(
            request,
            path = values.path,
            status = values.status,
            "request finished and its reply was sent"
        ),
        Some(0) => {
            info!(
                url = values.url,
                input_tokens = request,
                ms = values.ms,
                request,
                "llm request finished"
            )
        }
        Some(1) => {
            info!(tool = values.tool, command = values.command, exit = 0, request, "tool call")
        }
        Some(2) => info!(request, "step failed: {}", values.error),
        Some(3) => info!(file = values.file, added = values.turn, request, "file edited"),
        Some(4) => info!(arguments = values.arguments, request, "mcp call"),
        Some(5) => info!(output = values.output, request, "build failed"),
        Some(6) => info!(model = values.model, usage = ?values.usage, request, "turn finished"),
        Some(_) => info!(request, "sending {}", values.header),
    }
}

/// Writes the same event as text, for loggers that have no fields or spans.
#[rustfmt::skip]
macro_rules! text_event {
    ($($write:ident)::+, $events:expr, $request:expr) => {{
        let (values, request) = ($crate::log_events::values(), $request);
        match $events.kind(request) {
            None => $($write)::+!("request finished and its reply was sent  request={} path={} status={}", request, values.path, values.status),
            Some(0) => $($write)::+!("llm request finished  url=\"{}\" input_tokens={} ms={} request={} session={} turn={}", values.url, request, values.ms, request, values.session, values.turn),
            Some(1) => $($write)::+!("tool call  tool={} command=\"{}\" exit={} request={} session={} turn={}", values.tool, values.command, 0, request, values.session, values.turn),
            Some(2) => $($write)::+!("step failed: {}  request={} session={} turn={}", values.error, request, values.session, values.turn),
            Some(3) => $($write)::+!("file edited  file={} added={} request={} session={} turn={}", values.file, values.turn, request, values.session, values.turn),
            Some(4) => $($write)::+!("mcp call  arguments=\"{}\" request={} session={} turn={}", values.arguments, request, values.session, values.turn),
            Some(5) => $($write)::+!("build failed  output=\"{}\" request={} session={} turn={}", values.output, request, values.session, values.turn),
            Some(6) => $($write)::+!("turn finished  model={} usage=\"{:?}\" request={} session={} turn={}", values.model, values.usage, request, values.session, values.turn),
            Some(_) => $($write)::+!("sending {}  request={} session={} turn={}", values.header, request, values.session, values.turn),
        }
    }};
}
pub(crate) use text_event;

pub struct Count {
    /// The numbers of the events that were found intact, each on a line of its own.
    pub whole: HashSet<u64>,
    /// How many lines repeat an event that was found already.
    pub duplicates: u64,
}

pub fn count(folder: &Path) -> Count {
    let (mut events, mut duplicates) = (HashSet::new(), 0);
    let logs = folder.join("logs");
    for entry in fs::read_dir(if logs.exists() { &logs } else { folder }).unwrap() {
        let bytes = fs::read(entry.unwrap().path()).unwrap();
        for number in String::from_utf8_lossy(&bytes).lines().filter_map(number_of) {
            duplicates += u64::from(!events.insert(number));
        }
    }
    Count { whole: events, duplicates }
}

/// The number of the event on `line`, or `None` if the line is cut short or mixed with another.
fn number_of(line: &str) -> Option<u64> {
    let (start, rest) = line.split_once(" request=")?;
    let (number, end) = rest.split_once(' ').unwrap_or((rest, ""));
    let is_whole = match end {
        // tracing-subscriber puts the span first.
        "" => start.contains("turn=7}"),
        _ if end.starts_with("session=") => end == "session=session_01HZX turn=7",
        _ => start.contains("request finished") && end.ends_with("status=200"),
    };
    if !is_whole || rest.contains("request=") {
        return None;
    }
    number.parse().ok()
}
