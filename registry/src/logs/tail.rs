//! Finding where the last lines of a file start, without reading the whole file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::display::printable_line;

const BLOCK_BYTES: u64 = 64 << 10;

/// Reads `file` backwards, and subtracts one from `lines_wanted` for each line that `keep` accepts.
/// Returns the offset of the line that brings `lines_wanted` to zero, or 0 if the file has too few
/// lines.
pub(super) fn start_of_last_lines(
    mut file: &File,
    lines_wanted: &mut usize,
    keep: &impl Fn(&str) -> bool,
) -> io::Result<u64> {
    let mut block_start = file.metadata()?.len();
    // The end of a line that starts in an earlier block. That block is not read yet.
    let mut partial_line = Vec::new();
    while block_start > 0 {
        let length = block_start.min(BLOCK_BYTES);
        block_start -= length;
        let mut block = Vec::new();
        file.seek(SeekFrom::Start(block_start))?;
        file.take(length).read_to_end(&mut block)?;
        block.append(&mut partial_line);
        let mut line_end = block.len();
        let line_starts = memchr::memrchr_iter(b'\n', &block).map(|newline| newline + 1);
        // The file's first line has no newline before it, so add its start separately.
        let first_line_start = if block_start == 0 { Some(0) } else { None };
        for line_start in line_starts.chain(first_line_start) {
            // A last line without a newline is still being written, so it is not counted.
            if let Some(line) = block[line_start..line_end].strip_suffix(b"\n")
                && keep(&printable_line(line))
            {
                *lines_wanted -= 1;
                if *lines_wanted == 0 {
                    return Ok(block_start + line_start as u64);
                }
            }
            line_end = line_start;
        }
        // Keep at most one block of a partial line. A line that is longer than a block is not
        // counted. Our logger never writes so long a line.
        block.truncate(line_end.min(BLOCK_BYTES as usize));
        partial_line = block;
    }
    Ok(0)
}
