//! Comparing text with a file that is committed.

use std::path::Path;
use std::{env, fs};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;

/// Asserts that the file at `path` holds `text`. `path` is relative to the repository's root.
#[track_caller]
pub fn assert_current(path: &str, text: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if env::var_os("UPDATE_SNAPSHOTS").is_some() {
        super::write(&file, text);
    }
    let committed = fs::read_to_string(file).unwrap_or_default();
    assert!(
        committed == text,
        "{path} is stale; run `UPDATE_SNAPSHOTS=1 cargo test` and review it. It is now:\n{text}"
    );
}

/// Draws `widget` and returns only the characters, so that no test depends on colour.
pub fn drawn(widget: impl Widget, width: u16, height: u16) -> String {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    widget.render(buffer.area, &mut buffer);
    let row = |y| {
        (0..width).map(|x| buffer[(x, y)].symbol()).collect::<String>().trim_end().to_owned() + "\n"
    };
    (0..height).map(row).collect()
}
