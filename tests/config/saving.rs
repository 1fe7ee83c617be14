//! How an edit reaches the disk.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use jarvis_registry::{Engine, Host, Registry, Toggle, flag};

use crate::support::host::{self, TOWER};
use crate::support::{SAMPLE, child, eventually};

#[test]
fn a_change_that_changes_nothing_leaves_the_file_alone() {
    let sandbox = host::with_config("[experimental]\ntower = 'on'\n");
    let past = std::time::UNIX_EPOCH + Duration::from_secs(1000);
    fs::File::options().write(true).open(&sandbox.config).unwrap().set_modified(past).unwrap();
    sandbox.run("enable tower tower").exits(0).prints("already on");
    sandbox.run("reset search_worker").exits(0);
    assert_eq!(fs::metadata(&sandbox.config).unwrap().modified().unwrap(), past);

    let empty = host::sandbox();
    empty.run("reset tower").exits(0);
    assert!(!empty.config.exists());
}

static ENGINE: Engine = Engine::new("main");
static TWENTY: Host = Host::new("twenty", &[&ENGINE]).home("TWENTY_HOME", ".acme");

macro_rules! flags {
    ($($number:literal)*) => {$(const _: () = {
        flag! {
            /// Each writer has a flag of its own.
            static FLAG = { id: concat!("f", $number), title: "F", env: concat!("F", $number), default: false, engines: [ENGINE] };
        }
    };)*};
}
flags!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);

#[test]
fn twenty_concurrent_writers_lose_no_update() {
    child::act(|| {
        let registry = Registry::load(&TWENTY).unwrap();
        // Each writer waits for the end of its input, so that all writers start together.
        let id = std::io::read_to_string(std::io::stdin()).unwrap();
        let flag = registry.catalog().find_flag(&id).unwrap();
        for toggle in [Toggle::Enable, Toggle::Reset, Toggle::Disable, Toggle::Enable] {
            assert!(
                registry.toggle(flag, toggle).unwrap().changed,
                "another writer undid the last change"
            );
        }
    });
    let sandbox = host::sandbox();
    let spawn =
        || child::command(&sandbox).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut writers = [(); 20].map(|()| spawn());
    for (number, writer) in writers.iter_mut().enumerate() {
        std::io::Write::write_all(
            &mut writer.stdin.take().unwrap(),
            format!("f{number}").as_bytes(),
        )
        .unwrap();
    }
    assert!(writers.iter_mut().all(|writer| writer.wait().unwrap().success()));
    let registry =
        Registry::builder(&TWENTY).variable("TWENTY_HOME", &sandbox.home).build().unwrap();
    assert_eq!(registry.enabled_ids().len(), 20);
}

#[test]
fn a_killed_writer_leaves_the_old_file_or_the_new_and_no_lock() {
    child::act(|| {
        let registry = Registry::load(&host::HOST).unwrap();
        for toggle in [Toggle::Disable, Toggle::Enable].into_iter().cycle().take(100_000) {
            registry.toggle(&TOWER, toggle).unwrap();
        }
    });
    let sandbox = host::with_config(SAMPLE);
    let disabled = SAMPLE.replace("tower = true", "tower = false");
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..15 {
        let mut writer = child::command(&sandbox).stdout(Stdio::null()).spawn().unwrap();
        eventually("a first write", || sandbox.config_text() == disabled);
        thread::sleep(Duration::from_micros(random.u64(..5000)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert!([SAMPLE, &disabled].contains(&sandbox.config_text().as_str()));
        sandbox.run("disable tower").exits(0);
        sandbox.run("enable tower").exits(0);
    }
    let others = fs::read_dir(&sandbox.home).unwrap().map(|entry| entry.unwrap().path());
    assert!(
        others
            .filter(|path| *path != sandbox.config)
            .all(|path| fs::read(path).unwrap_or_default().is_empty()),
        "a copy of the keys was left"
    );
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, chown, symlink};

    use super::*;
    use crate::support::{mode, set_mode, write};

    #[test]
    fn new_files_and_folders_are_for_their_owner_alone() {
        let sandbox = host::sandbox();
        sandbox.run("enable tower").exits(0);
        let modes = [&sandbox.home, &sandbox.home.join("logs"), &sandbox.config, &sandbox.log]
            .map(|path| mode(path));
        assert_eq!(modes, [0o700, 0o700, 0o600, 0o600]);
    }

    #[test]
    fn a_link_stays_a_link_and_its_target_keeps_its_mode_and_owner() {
        let sandbox = host::sandbox();
        let target = sandbox.root.join("dotfiles/acme.toml");
        write(&target, "# mine\n");
        set_mode(&target, 0o640);
        // Only root can change a file's owner. For other users this fails, and they stay the owner.
        let _ = chown(&target, Some(1234), Some(5678));
        let owner =
            || fs::metadata(&target).map(|metadata| (metadata.uid(), metadata.gid())).unwrap();
        let owner_before = owner();
        fs::create_dir(&sandbox.home).unwrap();
        symlink("dotfiles/acme.toml", sandbox.root.join("middle")).unwrap();
        symlink("../middle", &sandbox.config).unwrap();

        sandbox.run("enable tower").exits(0);
        assert!(sandbox.config.is_symlink() && sandbox.root.join("middle").is_symlink());
        assert_eq!(
            fs::read_to_string(&target).unwrap(),
            "# mine\n\n[experimental]\ntower = true\n"
        );
        assert_eq!((mode(&target), owner()), (0o640, owner_before));
        assert_eq!(fs::read_dir(target.parent().unwrap()).unwrap().count(), 1);

        fs::remove_file(&target).unwrap();
        sandbox.run("enable tower").exits(2).warns("a link to nothing");
        assert!(sandbox.config.is_symlink() && !target.exists());
    }

    #[test]
    fn a_link_to_the_null_device_is_an_empty_file_that_takes_no_save() {
        let sandbox = host::sandbox();
        fs::create_dir_all(sandbox.home.join("config.d")).unwrap();
        for link in [&sandbox.config, &sandbox.home.join("config.d/blanked.toml")] {
            symlink("/dev/null", link).unwrap();
        }
        sandbox.run("get reports").cleanly().prints("true");
        sandbox.run("doctor").cleanly().hides("chmod");
        sandbox.run("reset tower").cleanly();
        sandbox.run("enable tower").exits(2).warns("/dev/null");
        assert!(sandbox.config.is_symlink() && !sandbox.config.is_file());
    }

    #[test]
    fn a_read_only_file_is_refused_untouched() {
        let sandbox = host::with_config(SAMPLE);
        set_mode(&sandbox.config, 0o444);
        sandbox.run("disable tower").exits(2).warns("read-only");
        assert_eq!(sandbox.config_text(), SAMPLE);
    }
}
