//! Sorts any number of lines by time in a fixed amount of memory.
//!
//! Merging the logs while reading them would not be enough. Even a single log is not fully in
//! order, because each process buffers its lines for a moment before it writes them.
//!
//! So this is an external merge sort. When the lines in memory reach a size limit, they are sorted
//! and written to a temporary file, called a run. At the end the runs are merged. Only the user can
//! read the temporary files, and the system removes the files when the process ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

const MAX_BYTES_IN_MEMORY: usize = 8 << 20;
/// When there are this many runs of the same size, they are merged into one run. That keeps the
/// number of open files small.
const RUNS_PER_MERGE: usize = 16;

/// A log line that matches the search.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Match {
    /// The line's timestamp. All timestamps have the same length, so comparing them as text sorts
    /// by time.
    pub time: String,
    /// Which log the line is from, as an index into the list of logs.
    pub log: usize,
    pub line: String,
}

/// Sorts matches by time. Matches with the same time keep their order.
pub(super) struct Sorter<'a> {
    /// Where to write the runs if the system's temporary folder is unusable.
    fallback_folder: Option<&'a Path>,
    max_bytes: usize,
    in_memory: Vec<Match>,
    /// How many bytes the matches in `in_memory` take.
    bytes: usize,
    /// The runs in the order they were written. Earlier runs are at least as large as later ones.
    runs: Vec<Run>,
}

struct Run {
    file: File,
    /// How many merges the run's lines have been through.
    merge_count: u32,
}

impl<'a> Sorter<'a> {
    pub fn new(fallback_folder: Option<&'a Path>) -> Self {
        let max_bytes = MAX_BYTES_IN_MEMORY;
        Self { fallback_folder, max_bytes, in_memory: Vec::new(), bytes: 0, runs: Vec::new() }
    }

    pub fn push(&mut self, log_match: Match) -> io::Result<()> {
        self.bytes += size_of::<Match>() + log_match.time.capacity() + log_match.line.capacity();
        self.in_memory.push(log_match);
        if self.bytes > self.max_bytes {
            self.write_run()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Box<dyn Iterator<Item = io::Result<Match>>>> {
        if self.runs.is_empty() {
            return Ok(Box::new(self.take_sorted()));
        }
        self.write_run()?;
        Ok(Box::new(Merge::of(self.runs)?))
    }

    fn take_sorted(&mut self) -> impl Iterator<Item = io::Result<Match>> + use<> {
        let mut matches = std::mem::take(&mut self.in_memory);
        self.bytes = 0;
        matches.sort_by(|a, b| a.time.cmp(&b.time));
        matches.into_iter().map(Ok)
    }

    fn write_run(&mut self) -> io::Result<()> {
        let matches = self.take_sorted();
        self.runs.push(Run { file: self.write_file(matches)?, merge_count: 0 });
        // While the newest `RUNS_PER_MERGE` runs have the same `merge_count`, merge them into one.
        let mut merge_count = 0;
        while let Some(group_start) = self.runs.len().checked_sub(RUNS_PER_MERGE)
            && self.runs[group_start].merge_count == merge_count
        {
            let matches = Merge::of(self.runs.split_off(group_start))?;
            merge_count += 1;
            self.runs.push(Run { file: self.write_file(matches)?, merge_count });
        }
        Ok(())
    }

    fn write_file(&self, matches: impl Iterator<Item = io::Result<Match>>) -> io::Result<File> {
        let file = match (tempfile::tempfile(), self.fallback_folder) {
            (Err(_), Some(folder)) => tempfile::tempfile_in(folder)?,
            (outcome, _) => outcome?,
        };
        let mut writer = BufWriter::new(file);
        for log_match in matches {
            log_match?.write(&mut writer)?;
        }
        let mut file = writer.into_inner()?;
        file.rewind()?;
        Ok(file)
    }
}

/// An iterator over the matches of several runs, in order of time.
struct Merge {
    /// The runs that still have a match, the oldest first.
    runs: Vec<OpenRun>,
}

struct OpenRun {
    next: Match,
    rest: BufReader<File>,
}

impl Merge {
    fn of(runs: Vec<Run>) -> io::Result<Self> {
        let mut open_runs = Vec::new();
        for run in runs {
            let mut reader = BufReader::new(run.file);
            if let Some(first) = Match::read(&mut reader)? {
                open_runs.push(OpenRun { next: first, rest: reader });
            }
        }
        Ok(Self { runs: open_runs })
    }
}

impl Iterator for Merge {
    type Item = io::Result<Match>;

    fn next(&mut self) -> Option<Self::Item> {
        // If times are equal, `min_by_key` takes the oldest run, which keeps the sort stable.
        let earliest_run = (0..self.runs.len()).min_by_key(|&index| &self.runs[index].next.time)?;
        let run = &mut self.runs[earliest_run];
        Some(match Match::read(&mut run.rest) {
            Ok(Some(next_match)) => Ok(std::mem::replace(&mut run.next, next_match)),
            Ok(None) => Ok(self.runs.remove(earliest_run).next),
            Err(error) => Err(error),
        })
    }
}

impl Match {
    /// Writes the match to a run's file. Each text is preceded by its length.
    fn write(&self, writer: &mut impl Write) -> io::Result<()> {
        writer.write_all(&self.log.to_ne_bytes())?;
        for text in [&self.time, &self.line] {
            writer.write_all(&text.len().to_ne_bytes())?;
            writer.write_all(text.as_bytes())?;
        }
        Ok(())
    }

    /// Reads what [`write`](Self::write) wrote. Returns `None` at the end of the file.
    fn read(reader: &mut impl BufRead) -> io::Result<Option<Self>> {
        if reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let log = read_number(reader)?;
        Ok(Some(Self { log, time: read_text(reader)?, line: read_text(reader)? }))
    }
}

fn read_number(reader: &mut impl Read) -> io::Result<usize> {
    let mut bytes = [0; size_of::<usize>()];
    reader.read_exact(&mut bytes)?;
    Ok(usize::from_ne_bytes(bytes))
}

fn read_text(reader: &mut impl Read) -> io::Result<String> {
    let mut bytes = vec![0; read_number(reader)?];
    reader.read_exact(&mut bytes)?;
    String::from_utf8(bytes).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_runs_gives_the_order_of_a_stable_sort_with_few_files_open() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [0, 1, 2, 3, 50, 1500] {
            let mut sorter = Sorter { max_bytes: 2 * size_of::<Match>(), ..Sorter::new(None) };
            let mut expected = Vec::new();
            for log in 0..count {
                let (time, line) = (random.u8(..20).to_string(), "é\n".repeat(log % 3));
                expected.push(Match { time, log, line });
                sorter.push(expected[log].clone()).unwrap();
                assert!(sorter.in_memory.len() < 3 && sorter.runs.len() < 3 * RUNS_PER_MERGE);
            }
            expected.sort_by_key(|log_match| log_match.time.clone());
            assert_eq!(sorter.finish().unwrap().map(Result::unwrap).collect::<Vec<_>>(), expected);
        }
    }
}
