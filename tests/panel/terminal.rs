//! The real `experiments` command in a pseudo-terminal.

use crate::support::host::{self};

#[test]
fn without_a_terminal_the_panel_points_to_the_plain_commands() {
    host::sandbox().run("experiments").exits(2).warns("`list`").warns("`enable`");
}

#[cfg(unix)]
mod unix {
    use rustix::process::{Pid, Signal, kill_process};

    use crate::support::host::{self};
    use crate::support::terminal::Terminal;
    use crate::support::{SAMPLE, Sandbox};

    fn open(sandbox: &Sandbox) -> Terminal {
        let terminal = Terminal::open(&sandbox.command("experiments"));
        terminal.shows("Esc cancel");
        terminal
    }

    #[test]
    fn a_toggle_is_saved_beside_a_change_from_outside() {
        let sandbox = host::with_config(SAMPLE);
        let mut terminal = open(&sandbox);
        terminal.press("\x1b[B\x1b[B ");
        terminal.shows("1 change");
        sandbox.run("disable tower").exits(0);
        terminal.shows("restart to turn it off");
        terminal.resize(40, 10);
        terminal.shows("Tab: more");
        terminal.resize(80, 24);
        terminal.press("\r");
        assert!(terminal.ends_restored().success());
        terminal.shows("search_worker: turned on");
        let expected = SAMPLE
            .replace("tower = true", "tower = false")
            .replace("worker = false", "worker = true");
        assert_eq!(sandbox.config_text(), expected);
        assert!(sandbox.messages().last().unwrap().starts_with("flag toggled  flag=search_worker"));
    }

    #[test]
    fn a_paste_toggles_nothing_and_ctrl_c_saves_nothing() {
        let sandbox = host::sandbox();
        let mut terminal = open(&sandbox);
        terminal.press("\x1b[200~tower mode\r\x1b[201~");
        terminal.shows("filter: tower mode");
        terminal.shows("no changes");
        terminal.press(" \x03");
        assert!(terminal.ends_restored().success());
        assert!(!sandbox.home.exists());
    }

    #[test]
    fn a_signal_restores_the_terminal_and_still_ends_the_process() {
        // This uses the real binary. In the test program, the runner's own thread would get the
        // signal.
        let sandbox = Sandbox::new();
        let mut terminal = open(&sandbox);
        kill_process(
            Pid::from_raw(terminal.child.process_id().unwrap() as i32).unwrap(),
            Signal::TERM,
        )
        .unwrap();
        assert!(terminal.ends_restored().signal().is_some());
    }

    #[derive(clap::Parser)]
    struct Program {
        #[command(flatten)]
        commands: jarvis_flags::Commands,
    }

    fn run_mounted_panel() {
        let program = <Program as clap::Parser>::parse_from(["host", "experiments"]);
        program.commands.run(&host::HOST);
    }

    #[test]
    fn after_a_mounted_panel_signals_do_what_the_host_has_arranged() {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1};
        use std::sync::{Arc, atomic::AtomicUsize, atomic::Ordering};
        crate::support::child::act(|| {
            let last = Arc::new(AtomicUsize::new(0));
            let handle =
                |signal| signal_hook::flag::register_usize(signal, last.clone(), signal as usize);
            handle(SIGINT).and_then(|_| handle(SIGUSR1)).unwrap();
            run_mounted_panel();
            handle(SIGHUP).unwrap();
            for signal in [SIGINT, SIGHUP, SIGUSR1] {
                signal_hook::low_level::raise(signal).unwrap();
                assert_eq!(last.load(Ordering::SeqCst), signal as usize);
            }
            println!("its handlers ran");
            signal_hook::low_level::raise(SIGTERM).unwrap();
        });
        let sandbox = host::sandbox();
        let mut terminal = Terminal::open(&crate::support::child::command(&sandbox));
        terminal.shows("Esc cancel");
        terminal.press("\x03");
        assert_eq!(terminal.ends_restored().signal(), Some("Terminated"));
        terminal.shows("its handlers ran");
    }

    #[test]
    fn a_panic_restores_the_terminal_and_its_message_stays_in_view() {
        use tracing_subscriber::layer::{Context, SubscriberExt};

        /// A host's tracing layer that panics when the toggle is logged.
        struct Buggy;
        impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for Buggy {
            fn on_event(&self, _: &tracing::Event<'_>, _: Context<'_, S>) {
                panic!("a host's bug");
            }
        }
        crate::support::child::act(|| {
            tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Buggy))
                .unwrap();
            run_mounted_panel();
        });
        let sandbox = host::sandbox();
        let mut terminal = Terminal::open(&crate::support::child::command(&sandbox));
        terminal.shows("Esc cancel");
        terminal.press(" \r");
        assert!(!terminal.ends_restored().success());
        terminal.shows("a host's bug");
    }
}
