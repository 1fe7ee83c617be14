//! The words with which an exploration fails.

use super::run::Run;

pub(super) fn runs(count: usize) -> String {
    format!("{count} run{}", if count == 1 { "" } else { "s" })
}

pub(super) fn failure(smallest: &Run<'_>, all: &[Run<'_>], is_complete: bool) -> String {
    format!(
        "failed in {} of {}{}. The smallest case:\n{}\n\nThe test {}",
        all.iter().filter(|run| run.panic.is_some()).count(),
        runs(all.len()),
        if is_complete { "" } else { ", and more paths remain" },
        case(smallest),
        smallest.panic.as_deref().unwrap_or_default()
    )
}

/// Fails if two runs with the same flags differ in their outcome. Two that pass must also have read
/// the same flags; a failure may cut other threads short.
pub(super) fn ensure_same(first: &Run<'_>, second: &Run<'_>) -> Result<(), String> {
    let difference = match (&first.panic, &second.panic) {
        (Some(_), Some(_)) => return Ok(()),
        (Some(panic), None) | (None, Some(panic)) => format!("One run passed, and another {panic}"),
        (None, None) => {
            let is_in_both =
                |index| first.read_of(index).is_some() && second.read_of(index).is_some();
            let mut reads = first.reads.iter().chain(&second.reads);
            let Some(read) = reads.find(|read| !is_in_both(read.index)) else { return Ok(()) };
            format!(
                "One run read `{}` at {}:{}, and another did not. Look for a value that is kept \
                 between runs, or a thread that the test does not wait for.",
                first.space.flag(read.index).id(),
                read.place.file(),
                read.place.line()
            )
        }
    };
    Err(format!("the test is not repeatable. In this case:\n{}\n\n{difference}", case(first)))
}

/// Lists what `run` changed, in the order of the reads, and the calls that repeat it.
fn case(run: &Run<'_>) -> String {
    let (mut rows, mut calls) = (Vec::new(), String::new());
    if let Some(engine) = run.space.other_engine {
        rows.push((format!("engine={engine}"), String::new()));
        calls += &format!(".engine(&{})", engine.name().to_uppercase().replace('-', "_"));
    }
    let mut changes = Vec::from_iter(&run.changes);
    changes.sort_by_key(|&(&index, _)| run.reads.iter().position(|read| read.index == index));
    for (&index, &is_on) in changes {
        let flag = run.space.flag(index);
        let remark = match run.read_of(index) {
            Some(read) => format!("read at {}:{}", read.place.file(), read.place.line()),
            None => "not read, but it decides another flag".to_owned(),
        };
        rows.push((format!("{}={}", flag.id(), if is_on { "on" } else { "off" }), remark));
        calls += &match flag.static_name {
            Some(name) => format!(".flag(&{name}, {is_on})"),
            None => format!(
                ".variable({:?}, \"{}\")",
                flag.variable().unwrap_or_default(),
                u8::from(is_on)
            ),
        };
    }
    if rows.is_empty() {
        return "  no flag is changed".to_owned();
    }
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let lines = rows
        .iter()
        .map(|(name, remark)| format!("  {name:width$}  {remark}").trim_end().to_owned());
    format!("{}\nRepeat it with {calls}", Vec::from_iter(lines).join("\n"))
}
