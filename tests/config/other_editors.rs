//! A toggle while an editor, which takes no lock, is saving the file.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use jarvis_registry::Toggle;

use crate::support::host::{self, TOWER};
use crate::support::{SAMPLE, Sandbox, SetOnDrop, eventually, rename};

const KEYS: &str = "[providers.kimi]\napi_key = 'hunter2'\n# a comment that is long enough\n";

/// Starts a toggle, waits for `pause`, and then calls `finish` to end the editor's save. Returns
/// the file's final text.
fn toggle_during(sandbox: &Sandbox, pause: Duration, finish: impl FnOnce()) -> String {
    let mut toggle = sandbox.command("enable tower").stdout(Stdio::null()).spawn().unwrap();
    thread::sleep(pause);
    finish();
    assert!(toggle.wait().unwrap().success());
    sandbox.config_text()
}

#[test]
fn a_writer_that_has_emptied_the_file_keeps_its_text_however_slow_it_is() {
    for pause in [80, 700].map(Duration::from_millis) {
        let sandbox = host::with_config(SAMPLE);
        let mut editor = File::create(&sandbox.config).unwrap();
        let finish = move || editor.write_all(KEYS.as_bytes()).unwrap();
        let text = toggle_during(&sandbox, pause, finish);
        assert!(text.starts_with(KEYS), "{text}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_toggle_waits_for_a_writer_that_stalls_anywhere_and_both_keep_their_text() {
    for written in [0, KEYS.find('\n').unwrap() + 1] {
        let sandbox = host::with_config(SAMPLE);
        let registry = sandbox.registry();
        let mut editor = File::create(&sandbox.config).unwrap();
        editor.write_all(&KEYS.as_bytes()[..written]).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| registry.toggle(&TOWER, Toggle::Enable).unwrap());
            thread::sleep(Duration::from_millis(700));
            editor.write_all(&KEYS.as_bytes()[written..]).unwrap();
            drop(editor);
        });
        assert_eq!(sandbox.config_text(), format!("{KEYS}\n[experimental]\ntower = true\n"));
    }
}

#[test]
fn a_writer_that_has_flushed_one_buffer_keeps_the_rest() {
    // A toggle waits 300 ms for the rest of the file. If a busy machine makes the editor slower
    // than that, the test tries again.
    eventually("the editor is in time", || {
        let (sandbox, start) = (host::with_config(SAMPLE), Instant::now());
        let mut editor = File::create(&sandbox.config).unwrap();
        editor.write_all("#234567\n".repeat(512).as_bytes()).unwrap();
        let mut is_in_time = false;
        let text = toggle_during(&sandbox, Duration::from_millis(40), || {
            editor.write_all(KEYS.as_bytes()).unwrap();
            drop(editor);
            is_in_time = start.elapsed() < Duration::from_millis(250);
        });
        assert!(!is_in_time || text.contains(KEYS), "{text}");
        is_in_time
    });
}

#[test]
fn a_file_that_is_really_empty_or_missing_is_saved_to() {
    let (empty, missing) = (host::with_config(""), host::with_config(""));
    fs::rename(&missing.config, missing.home.join("config.toml~")).unwrap();
    for sandbox in [empty, missing] {
        sandbox.run("enable tower").cleanly();
        assert_eq!(sandbox.config_text(), "[experimental]\ntower = true\n");
    }
}

/// Calls `save` many times while another thread toggles a flag. After a pause of random length, the
/// file must still have the saved text.
fn assert_no_save_is_wiped(save: impl Fn(&Sandbox)) {
    let sandbox = host::with_config(KEYS);
    let (registry, done) = (sandbox.registry(), AtomicBool::new(false));
    let mut random = fastrand::Rng::with_seed(10);
    thread::scope(|scope| {
        let toggler = scope.spawn(|| {
            let toggles = [Toggle::Enable, Toggle::Disable].into_iter().cycle();
            let toggles = toggles.take_while(|_| !done.load(Ordering::Relaxed));
            toggles.filter(|&toggle| registry.toggle(&TOWER, toggle).is_ok()).count()
        });
        let end_toggles = SetOnDrop(&done);
        let mut wiped = 0;
        for _ in 0..2000 {
            save(&sandbox);
            thread::sleep(Duration::from_micros(random.u64(..3000)));
            if !fs::read_to_string(&sandbox.config).is_ok_and(|text| text.contains(KEYS)) {
                wiped += 1;
            }
        }
        drop(end_toggles);
        assert_eq!(wiped, 0);
        assert!(toggler.join().unwrap() > 0);
    });
}

/// Saves the file with a modification time in the past. A toggle then does not wait for the file to
/// settle, and so it races every save.
fn write_keys(sandbox: &Sandbox) {
    crate::support::write(&sandbox.config, KEYS);
}

#[test]
fn two_thousand_saves_in_place_survive_a_loop_of_toggles() {
    assert_no_save_is_wiped(write_keys);
}

#[test]
fn two_thousand_saves_that_rename_the_file_away_survive_a_loop_of_toggles() {
    assert_no_save_is_wiped(|sandbox| {
        let backup = sandbox.home.join("config.toml~");
        rename(&sandbox.config, &backup);
        thread::sleep(Duration::from_micros(200));
        write_keys(sandbox);
        fs::remove_file(backup).unwrap();
    });
}
