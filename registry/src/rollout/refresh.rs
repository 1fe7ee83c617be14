//! Fetching into the cache, once for all the processes of a home.

use std::time::Duration;

use super::cache::{self, Cache, Header, Time};
pub(crate) use super::fetch::Request;
use super::fetch::{Answer, fetch, unusable};
use super::rules::Rules;
use super::status::{RolloutStatus, Target};
use crate::catalog::Catalog;
use crate::files::{self, FolderLock};
use crate::report::{Diagnostic, Problem};

/// What a refresh found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Refreshed {
    /// The rules were read in full.
    Fetched,
    /// The server answered 304. The kept rules were evaluated again, since they may hold dates.
    NotModified,
}

/// With an `interval` it fetches only if that is due and no other process is fetching.
pub(crate) fn refresh(
    status: &RolloutStatus,
    target: &Target,
    catalog: &Catalog,
    request: &Request<'_>,
    interval: Option<Duration>,
) -> Result<Option<Refreshed>, Diagnostic> {
    let cannot_save = |error| Diagnostic::io("save the roll-out cache", &target.cache, &error);
    let folder = files::folder_of(&target.cache);
    files::create_private_folder(folder).map_err(cannot_save)?;
    let lock = match interval {
        Some(_) => FolderLock::try_acquire(folder),
        None => FolderLock::acquire(folder, &target.cache).map(Some),
    };
    let Some(lock) = lock
        .map_err(cannot_save)?
        .filter(|_| interval.is_none_or(|interval| is_due(target, interval)))
    else {
        return Ok(None);
    };

    let mut cache = Cache::read(&target.cache).unwrap_or_default();
    let outcome = update(&mut cache, target.address.expose(), request);
    let header = &mut cache.header;
    header.jitter = 0.9 + 0.2 * fastrand::f64();
    match (&outcome, &cache.rules) {
        (Err(error), _) => {
            (header.failed_at, header.failure) =
                (Some(Time::now()), Some(error.message().to_owned()));
            header.failures_in_a_row = header.failures_in_a_row.saturating_add(1);
        }
        (Ok(_), rules) => {
            (header.fetched_at, header.failures_in_a_row) = (Some(Time::now()), 0);
            // Other versions evaluate for themselves when they next read it.
            header.clear_results();
            rules.iter().for_each(|(_, rules)| {
                header.add_result(&target.key, rules.decide(catalog, &status.context))
            });
        }
    }
    let kept = if cache.rules.is_some() { "; the last good ones stay" } else { "" };
    cache.write(&lock, &target.cache).map_err(cannot_save)?;
    outcome.map(Some).map_err(|error| {
        let url = status.url.as_deref().unwrap_or_default();
        Diagnostic::error(
            Problem::Fetch,
            format!("cannot get the rules from {url} ({}){kept}", error.message()),
        )
        .with_fix(error.fix().unwrap_or_default())
    })
}

fn update(
    cache: &mut Cache,
    address: &str,
    request: &Request<'_>,
) -> Result<Refreshed, Diagnostic> {
    let Answer::Rules { bytes, etag } = fetch(address, cache.header.etag.as_deref(), request)?
    else {
        return Ok(Refreshed::NotModified);
    };
    let rules = Rules::parse(&bytes).map_err(unusable)?;
    (cache.rules, cache.header.etag) = (Some((bytes, rules)), etag);
    Ok(Refreshed::Fetched)
}

pub(crate) fn is_due(target: &Target, interval: Duration) -> bool {
    let header = &cache::read_header(&target.cache).unwrap_or_default();
    let last = if header.failures_in_a_row > 0 { header.failed_at } else { header.fetched_at };
    // A time in the future means that the clock was set back.
    let age = last.and_then(|last| last.get().elapsed().ok());
    age.is_none_or(|age| age.as_secs_f64() >= interval.as_secs_f64() * intervals_to_wait(header))
}

fn intervals_to_wait(header: &Header) -> f64 {
    let back_off = match header.failures_in_a_row {
        0 | 1 => 1.0,
        2 => 2.0,
        _ => 4.0,
    };
    back_off * header.jitter.clamp(0.9, 1.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_with_failures_up_to_four_intervals() {
        let waits = [0, 1, 2, 3, 99].map(|failures| {
            let mut header = Header::default();
            (header.failures_in_a_row, header.jitter) = (failures, 1.0);
            intervals_to_wait(&header)
        });
        assert_eq!(waits, [1.0, 1.0, 2.0, 4.0, 4.0]);
    }
}
