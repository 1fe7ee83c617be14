//! A file that another program is still writing or moving does not count.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::support::host::{self, TIMEOUT};
use crate::support::{SetOnDrop, rename, write};

#[test]
fn a_policy_file_that_is_renamed_during_a_start_still_locks() {
    let sandbox = host::sandbox();
    let [first, second] =
        ["20.toml", "30.toml"].map(|name| sandbox.root.join("policy/policy.d").join(name));
    write(&first, "tools.timeout = 5");
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let _end_renames = SetOnDrop(&done);
        scope.spawn(|| {
            for (from, to) in [(&first, &second), (&second, &first)].into_iter().cycle() {
                if done.load(Ordering::Relaxed) {
                    break;
                }
                rename(from, to);
                thread::sleep(Duration::from_millis(15));
            }
        });
        for _ in 0..20 {
            // The start waits for this new file, between listing the folder and reading the lock.
            fs::write(first.with_file_name("10.toml"), "").unwrap();
            assert_eq!(sandbox.registry().get(&TIMEOUT), 5);
        }
    });
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::File;
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    use super::*;
    use crate::support::layers::{Kind, Layered};
    use crate::support::privileges::{as_user, give_to_user, is_root};
    use crate::support::{Sandbox, eventually};

    #[test]
    fn a_running_process_keeps_each_kind_of_file_until_its_writer_closes_it() {
        for kind in Kind::ALL.into_iter().filter(|kind| !kind.is_text()) {
            let layer = Layered::with(kind, "tools.timeout = 5");
            let finished_text = fs::read_to_string(&layer.path).unwrap().replace('5', "7");
            let registry = layer.registry();
            let _watcher = registry.watch().unwrap();
            let mut writer = File::create(&layer.path).unwrap();
            for line in finished_text.split_inclusive('\n') {
                let error = registry.reload().unwrap_err();
                assert!(error.message().contains("open for writing"), "{kind:?}: {error}");
                assert_eq!(registry.get(&TIMEOUT), 5, "{kind:?}");
                writer.write_all(line.as_bytes()).unwrap();
            }
            // Let the watcher deal with the last write, so that only the close can wake it.
            thread::sleep(Duration::from_millis(500));
            drop(writer);
            eventually("the finished file counts", || registry.get(&TIMEOUT) == 7);
        }
    }

    #[test]
    fn a_start_waits_for_a_writer_and_fails_if_it_does_not_finish() {
        let layer = Layered::new(Kind::Policy);
        layer.write("");
        let mut writer = File::options().append(true).open(&layer.path).unwrap();
        let error = layer.builder().build().unwrap_err();
        assert!(error.message().contains("open for writing"), "{error}");
        thread::scope(|scope| {
            let start = scope.spawn(|| layer.registry().get(&TIMEOUT));
            thread::sleep(Duration::from_millis(600));
            writer.write_all(b"tools.timeout = 5").unwrap();
            drop(writer);
            assert_eq!(start.join().unwrap(), 5);
        });
    }

    #[test]
    fn a_watcher_sees_the_writer_of_a_file_that_belongs_to_root() {
        if !is_root() {
            return;
        }
        let sandbox = Sandbox::with_config("");
        give_to_user(&sandbox);
        let path = sandbox.home.join("config.d/root.toml");
        write(&path, "experimental.tower = true\n");
        let mut command = as_user(&sandbox, "watch tower subagent_fork");
        let mut watch = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.by_ref().take(2).count(), 2);

        let mut writer = File::create(&path).unwrap();
        writer.write_all(b"# The download stalls for longer than any guess.\n").unwrap();
        thread::sleep(Duration::from_secs(3));
        writer.write_all(b"experimental = { tower = true, subagent_fork = true }\n").unwrap();
        drop(writer);
        let first_change = lines.next().unwrap();
        watch.kill().unwrap();
        watch.wait().unwrap();
        assert!(first_change.contains("subagent_fork"), "{first_change}");
    }
}
