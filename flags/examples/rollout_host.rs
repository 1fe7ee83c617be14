//! A running host that follows the publisher's rules, and prints each flag that changes.
//! It runs until its standard input is closed.

use std::error::Error;
use std::io;
use std::time::Duration;

use jarvis_engines::HOST;
use jarvis_registry::{Environment, RefreshOptions, Registry};

fn main() -> Result<(), Box<dyn Error>> {
    let registry =
        Registry::builder(&HOST).environment(Environment::capture()).version("1.3.0").load()?;
    let _subscription = registry.subscribe(|change| {
        println!(
            "{} is {} ({})",
            change.flag.id(),
            if change.new { "on" } else { "off" },
            change.source
        );
    });
    // A real host calls `refresh_rollout_in_background`, which fetches every 15 minutes.
    let every_second = RefreshOptions::new().interval(Duration::from_secs(1));
    let _refresher = registry.refresh_rollout_with(every_second)?;
    println!("started with {:?}", registry.enabled_ids());
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
