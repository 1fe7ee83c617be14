//! Counting lines from the end of a file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::display::printable_line;

const BLOCK: u64 = 64 << 10;

/// Reads `file` backwards, and subtracts one from `wanted` for each line that `keep` accepts.
/// Returns the offset of the line that brings `wanted` to zero, or 0 if there are too few lines.
pub(super) fn start_of_last(
    mut file: &File,
    wanted: &mut usize,
    keep: &impl Fn(&str) -> bool,
) -> io::Result<u64> {
    let mut start = file.metadata()?.len();
    // The end of a line that starts in an earlier block.
    let mut carried = Vec::new();
    while start > 0 {
        let length = start.min(BLOCK);
        start -= length;
        let mut block = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        file.take(length).read_to_end(&mut block)?;
        block.append(&mut carried);
        let mut end = block.len();
        let starts = memchr::memrchr_iter(b'\n', &block).map(|newline| newline + 1);
        let first_line_start = if start == 0 { Some(0) } else { None };
        for line_start in starts.chain(first_line_start) {
            // The reader leaves an unfinished line for later, so it does not count.
            if let Some(line) = block[line_start..end].strip_suffix(b"\n")
                && keep(&printable_line(line))
            {
                *wanted -= 1;
                if *wanted == 0 {
                    return Ok(start + line_start as u64);
                }
            }
            end = line_start;
        }
        // A line longer than a block was written by another program, and is not counted.
        block.truncate(end.min(BLOCK as usize));
        carried = block;
    }
    Ok(0)
}
