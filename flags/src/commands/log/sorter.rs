//! Sorting any number of lines by time in a fixed amount of memory.
//!
//! Even one log is not quite in order, since its writers each collect lines for a while. So merging
//! the logs as they are read would not do. Lines that do not fit in memory go to temporary files in
//! sorted runs, which are merged. Those files are private, and go when the process ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

const MAX_BYTES_IN_MEMORY: usize = 8 << 20;
/// This many runs of one size are merged into one, so that few files are ever open.
const RUNS_PER_MERGE: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Match {
    /// Timestamps have one width, so they sort as text.
    pub time: String,
    /// The index of its log.
    pub log: usize,
    pub line: String,
}

/// Matches with the same time keep their order.
pub(super) struct Sorter<'a> {
    /// For the temporary files, if the system's own folder cannot take one.
    spare_folder: Option<&'a Path>,
    max_bytes: usize,
    in_memory: Vec<Match>,
    bytes: usize,
    /// The oldest first, which are also the largest.
    runs: Vec<Run>,
}

struct Run {
    file: File,
    /// How many merges its lines have been through.
    merges: u32,
}

impl<'a> Sorter<'a> {
    pub fn new(spare_folder: Option<&'a Path>) -> Self {
        let max_bytes = MAX_BYTES_IN_MEMORY;
        Self { spare_folder, max_bytes, in_memory: Vec::new(), bytes: 0, runs: Vec::new() }
    }

    pub fn push(&mut self, found: Match) -> io::Result<()> {
        self.bytes += size_of::<Match>() + found.time.capacity() + found.line.capacity();
        self.in_memory.push(found);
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
        matches.sort_by(|one, other| one.time.cmp(&other.time));
        matches.into_iter().map(Ok)
    }

    fn write_run(&mut self) -> io::Result<()> {
        let matches = self.take_sorted();
        self.runs.push(Run { file: self.write_file(matches)?, merges: 0 });
        let mut merges = 0;
        while let Some(first) = self.runs.len().checked_sub(RUNS_PER_MERGE)
            && self.runs[first].merges == merges
        {
            let matches = Merge::of(self.runs.split_off(first))?;
            merges += 1;
            self.runs.push(Run { file: self.write_file(matches)?, merges });
        }
        Ok(())
    }

    fn write_file(&self, matches: impl Iterator<Item = io::Result<Match>>) -> io::Result<File> {
        let file = match (tempfile::tempfile(), self.spare_folder) {
            (Err(_), Some(folder)) => tempfile::tempfile_in(folder)?,
            (outcome, _) => outcome?,
        };
        let mut writer = BufWriter::new(file);
        for found in matches {
            found?.write(&mut writer)?;
        }
        let mut file = writer.into_inner()?;
        file.rewind()?;
        Ok(file)
    }
}

/// The next match of each run that has one left, and the rest of that run.
struct Merge(Vec<(Match, BufReader<File>)>);

impl Merge {
    fn of(runs: Vec<Run>) -> io::Result<Self> {
        let mut heads = Vec::new();
        for run in runs {
            let mut reader = BufReader::new(run.file);
            if let Some(first) = Match::read(&mut reader)? {
                heads.push((first, reader));
            }
        }
        Ok(Self(heads))
    }
}

impl Iterator for Merge {
    type Item = io::Result<Match>;

    fn next(&mut self) -> Option<Self::Item> {
        // Of equal times this takes the first, which is from the oldest run.
        let earliest = (0..self.0.len()).min_by_key(|&index| &self.0[index].0.time)?;
        Some(Match::read(&mut self.0[earliest].1).map(|next| match next {
            Some(next) => std::mem::replace(&mut self.0[earliest].0, next),
            None => self.0.remove(earliest).0,
        }))
    }
}

impl Match {
    fn write(&self, writer: &mut impl Write) -> io::Result<()> {
        writer.write_all(&self.log.to_ne_bytes())?;
        for text in [&self.time, &self.line] {
            writer.write_all(&text.len().to_ne_bytes())?;
            writer.write_all(text.as_bytes())?;
        }
        Ok(())
    }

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
            expected.sort_by_key(|found| found.time.clone());
            assert_eq!(sorter.finish().unwrap().map(Result::unwrap).collect::<Vec<_>>(), expected);
        }
    }
}
