//! Formatting one event as one line:
//! `2026-01-02T03:04:05.678Z INFO  message  name=value name="two words"`.

mod clock;
mod escape;
mod fields;
mod names;
mod recent;
mod scan;
mod span_fields;

use tracing::span::Record;
use tracing::{Event, Level};

use self::clock::Clock;
use self::fields::FieldWriter;
pub(super) use self::span_fields::SpanFields;
use crate::redact::Masker;

/// The maximum length of a line in bytes, including its newline.
const MAX_LINE_LEN: usize = 4096;
const TRUNCATION_MARK: &str = "…[truncated]";

/// Buffers that one thread reuses for every line.
#[derive(Default)]
pub(super) struct Line {
    clock: Clock,
    writer: FieldWriter,
}

impl Line {
    /// Refreshes this thread's copy of `masker`'s secrets, if they have changed.
    #[inline]
    pub fn use_secrets_of(&mut self, masker: &Masker) {
        let version = masker.version();
        if self.writer.secrets_version != version {
            (self.writer.secrets_version, self.writer.known_secrets) =
                (version, masker.known_secrets());
            self.writer.clean_messages.clear();
        }
    }

    /// Starts a new line, with the time and the event's level, message and fields.
    pub fn start(&mut self, event: &Event<'_>) {
        self.write_time_and_level(*event.metadata().level());
        event.record(&mut self.writer);
    }

    fn write_time_and_level(&mut self, level: Level) {
        self.writer.clear();
        self.clock.push_now(&mut self.writer.head);
        self.writer.head.extend_from_slice(match level {
            Level::ERROR => b" ERROR ",
            Level::WARN => b" WARN  ",
            Level::INFO => b" INFO  ",
            Level::DEBUG => b" DEBUG ",
            Level::TRACE => b" TRACE ",
        });
    }

    /// Formats a span's values. This overwrites the line that was in the buffers.
    pub fn format_span_fields(&mut self, values: &Record<'_>) -> SpanFields {
        SpanFields::record(&mut self.writer, values)
    }

    #[inline]
    pub fn add_span_fields(&mut self, fields: &[u8]) {
        self.writer.fields.extend_from_slice(fields);
    }

    /// Returns a finished copy of this line, with one more field before the other fields.
    pub fn finished_with_field(&self, name: &str, value: &str) -> Vec<u8> {
        let mut copy = Self::default();
        copy.writer.head.clone_from(&self.writer.head);
        copy.writer.fields = format!(" {name}=").into_bytes();
        escape::push_value(&mut copy.writer.fields, value, &self.writer.known_secrets);
        copy.add_span_fields(&self.writer.fields);
        copy.finish().to_owned()
    }

    /// Joins the message and the fields, truncates the line if it is too long, and adds the
    /// newline.
    pub fn finish(&mut self) -> &[u8] {
        let FieldWriter { head: line, fields, .. } = &mut self.writer;
        if !fields.is_empty() {
            // `fields` starts with a space. After a message, add a second space. If there is no
            // message, remove a space, so that the first field starts where the message would.
            if line.len() == MESSAGE_START {
                line.pop();
            } else {
                line.push(b' ');
            }
            line.extend_from_slice(fields);
        }
        if line.len() >= MAX_LINE_LEN {
            // UTF-8 continuation bytes start with the bits `10`.
            let starts_character = |byte: &u8| byte & 0xc0 != 0x80;
            let end =
                line[..MAX_LINE_LEN - TRUNCATION_MARK.len()].iter().rposition(starts_character);
            line.truncate(end.unwrap_or_default());
            line.extend_from_slice(TRUNCATION_MARK.as_bytes());
        }
        line.push(b'\n');
        line
    }
}

/// The position in a line at which the message starts.
const MESSAGE_START: usize = clock::TIMESTAMP_LEN + " LEVEL ".len();

/// The warning line that is logged in place of `count` dropped lines.
pub(super) fn dropped_notice(count: u64) -> Vec<u8> {
    let mut line = Line::default();
    line.write_time_and_level(Level::WARN);
    let message = format!("dropped {count} lines while the log could not be written");
    line.writer.head.extend_from_slice(message.as_bytes());
    line.finish().to_owned()
}

/// Reads the level from a line of a log. Returns `None` if the line does not have our format.
pub fn level_of(line: &str) -> Option<Level> {
    let word = line.get(clock::TIMESTAMP_LEN - 1..)?.strip_prefix("Z ")?.split(' ').next()?;
    // `Level` would also parse a number, such as `1`.
    if word.starts_with(char::is_alphabetic) { word.parse().ok() } else { None }
}
