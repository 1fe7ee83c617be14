//! A writer that masks secrets before it passes text on to another writer.

use std::io::{self, Write};
use std::{fmt, mem};

use super::Masker;

/// A writer that masks secrets, made by [`Masker::writer`]. Text is buffered until a write ends
/// with a newline, or until the writer is flushed or dropped. So a secret that is written in
/// several pieces is still recognised.
pub struct MaskedWriter<W: Write> {
    masker: Masker,
    output: W,
    pending: Vec<u8>,
}

impl Masker {
    /// Wraps `output` in a writer that masks secrets. Use it for a `tracing` layer of your own:
    /// `fmt::layer().with_writer(move || masker.writer(io::stderr()))`.
    pub fn writer<W: Write>(&self, output: W) -> MaskedWriter<W> {
        MaskedWriter { masker: self.clone(), output, pending: Vec::new() }
    }
}

impl<W: Write> MaskedWriter<W> {
    fn write_pending(&mut self) -> io::Result<()> {
        let pending = mem::take(&mut self.pending);
        self.output.write_all(self.masker.mask(&String::from_utf8_lossy(&pending)).as_bytes())
    }
}

impl<W: Write> Write for MaskedWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        if bytes.ends_with(b"\n") {
            self.write_pending()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_pending()?;
        self.output.flush()
    }
}

impl<W: Write> Drop for MaskedWriter<W> {
    fn drop(&mut self) {
        // A destructor cannot return an error.
        let _ = self.write_pending();
    }
}

impl<W: Write> fmt::Debug for MaskedWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MaskedWriter").finish_non_exhaustive()
    }
}
