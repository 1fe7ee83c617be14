//! The `/experiments` panel as a state machine and a widget.

use jarvis_flags::panel::{ExperimentsPanel, Outcome};
use jarvis_registry::{Builder, Engine, Host, Registry, Toggle, flag};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use crate::sources::project::Checkout;
use crate::support::host::{self, MASTER, SUBAGENT_FORK, TOWER};
use crate::support::snapshot::{assert_current, drawn};
use crate::support::{SAMPLE, write};

/// Turns `text` into key presses. A few symbols stand for the arrows and other special keys.
pub fn keys(text: &str) -> impl Iterator<Item = KeyEvent> {
    text.chars().map(|c| match c {
        '↑' => KeyCode::Up.into(),
        '↓' => KeyCode::Down.into(),
        '←' => KeyCode::Left.into(),
        '⇟' => KeyCode::PageDown.into(),
        '⇞' => KeyCode::PageUp.into(),
        '⇲' => KeyCode::End.into(),
        '⌫' => KeyCode::Backspace.into(),
        '⎋' => KeyCode::Esc.into(),
        '\t' => KeyCode::Tab.into(),
        '\n' => KeyCode::Enter.into(),
        '\u{1}'..='\u{1a}' => {
            KeyEvent::new(KeyCode::Char((c as u8 + b'`') as char), KeyModifiers::CONTROL)
        }
        _ => KeyCode::Char(c).into(),
    })
}

const RESET: &str = "\u{12}";

fn press(panel: &mut ExperimentsPanel, text: &str) -> Outcome<Vec<jarvis_registry::Saved>> {
    keys(text).map(|key| panel.handle_key(key)).last().unwrap()
}

fn sample() -> Builder {
    Registry::builder(&host::HOST).config_text(SAMPLE)
}

fn panel_after_keys(registry: &Registry, text: &str) -> ExperimentsPanel {
    let mut panel = ExperimentsPanel::new(registry);
    assert!(matches!(press(&mut panel, text), Outcome::Open));
    panel
}

#[test]
fn the_panel_is_drawn_as_in_the_snapshots() {
    let plain = sample().build().unwrap();
    let forced = sample()
        .variable(MASTER, "1")
        .variable(SUBAGENT_FORK.variable().unwrap(), "0")
        .build()
        .unwrap();
    let pending = sample().build().unwrap();
    pending.toggle(&TOWER, Toggle::Disable).unwrap();
    let scenes = [
        ("drafts", &plain, format!(" ↓↓{RESET}⇲ ↑↑↑↑↑↑")),
        ("locked", &forced, "↓↓ ".to_owned()),
        ("pending", &pending, "tow".to_owned()),
        ("details", &plain, "⇲↑\t↓↓".to_owned()),
        ("no-match", &plain, "xyz ".to_owned()),
        ("keys", &plain, "?".to_owned()),
    ];
    for (name, registry, text) in scenes {
        let mut panel = panel_after_keys(registry, &text);
        let small = drawn(&mut panel, 40, 10);
        assert_current(
            &format!("tests/snapshots/experiments-{name}.txt"),
            &(drawn(&mut panel, 80, 24) + "\n" + &small),
        );
    }
}

#[test]
fn enter_saves_the_drafts_and_keeps_what_changed_outside() {
    let sandbox = host::with_config(SAMPLE);
    let mut panel =
        panel_after_keys(&sandbox.registry(), &format!("tower ⎋search{RESET}⎋minidb  "));
    assert_eq!((panel.change_count(), sandbox.config_text().as_str()), (2, SAMPLE));
    sandbox.run("disable subagent-fork").exits(0);
    assert!(matches!(press(&mut panel, "\n"), Outcome::Saved(saved) if saved.len() == 2));
    let expected =
        SAMPLE.replace("tower = true", "tower = false").replace("search_worker = false   ", "");
    assert_eq!(sandbox.config_text(), expected.replace("fork = true", "fork = false"));
}

#[test]
fn a_space_between_the_words_of_a_name_is_text_and_any_other_toggles() {
    let registry = sample().build().unwrap();
    for (typed, drafts) in [
        ("search worker", 0),
        ("Search  W", 0),
        ("minidb read model", 0),
        ("minidbread m", 0),
        ("persistence minidb", 0),
        ("global search index", 0),
        ("search ⌫", 0),
        ("search worker ", 1),
        ("search x", 1),
        ("search ↓w", 1),
        (" w", 1),
        ("fork ⎋search w", 1),
    ] {
        assert_eq!(panel_after_keys(&registry, typed).change_count(), drafts, "{typed}");
    }
    let screen = drawn(&mut panel_after_keys(&registry, "search worker"), 80, 24);
    assert!(screen.contains("filter: search worker") && screen.contains("1/1"), "{screen}");
}

#[test]
fn a_draft_that_the_filter_hides_still_shows_and_the_key_that_closes_the_help_does_nothing() {
    let mut panel = panel_after_keys(&sample().build().unwrap(), "search x?\n");
    let screen = drawn(&mut panel, 40, 10);
    assert!(screen.contains("Enter saves for me: search_worker on."), "{screen}");
}

#[test]
fn with_room_every_row_has_its_description_and_its_stage() {
    let registry = sample().build().unwrap();
    for (width, height) in [(80, 24), (130, 32), (160, 16)] {
        let screen = drawn(&mut ExperimentsPanel::new(&registry), width, height);
        for flag in registry.catalog().flags().iter().filter(|flag| flag.stage().is_on_trial()) {
            assert!(screen.contains(&flag.description()), "{screen}");
        }
        assert_eq!(screen.matches("  experimental").count(), 7, "{screen}");
    }
}

#[test]
fn one_key_drafts_every_flag_back_to_its_default() {
    let sandbox = host::with_config(SAMPLE);
    let mut panel = panel_after_keys(&sandbox.registry(), " tower\u{4}");
    assert_eq!(sandbox.config_text(), SAMPLE);
    assert!(matches!(press(&mut panel, "\n"), Outcome::Saved(_)));
    let registry = sandbox.registry();
    assert!(registry.snapshot().explain_all().iter().all(|flag| !flag.is_in_config()));
    let screen = drawn(&mut panel_after_keys(&registry, "\u{4}"), 80, 24);
    assert!(screen.contains("nothing to reset"), "{screen}");
}

#[test]
fn one_key_chooses_the_file_and_a_lock_is_about_that_file() {
    let checkout = Checkout::new(None);
    let open = |keys| {
        panel_after_keys(
            &checkout.sandbox.builder().directory(&checkout.root).build().unwrap(),
            keys,
        )
    };
    let mut panel = open("fork \u{10}");
    assert!(drawn(&mut panel, 80, 24).contains("Enter saves for this project: subagent-fork on."));
    assert!(matches!(press(&mut panel, "\n"), Outcome::Saved(_)));
    checkout.run("explain subagent-fork").prints("is on (source: project)");
    assert!(!checkout.sandbox.config.exists());

    assert_eq!([open("fork ").change_count(), open("\u{10}fork ").change_count()], [0, 1]);
    assert!(matches!(press(&mut open("\u{10}\u{10}fork "), "\n"), Outcome::Saved(_)));
    checkout.run("explain subagent-fork").prints("is off (source: local)");
    checkout.run("project untrust").exits(0);
    let screen = drawn(&mut open("\u{10}fork "), 80, 24);
    assert!(screen.contains("not trusted") && screen.contains("no changes"), "{screen}");
}

#[test]
fn escape_clears_the_filter_and_then_cancels() {
    let sandbox = host::sandbox();
    let mut panel = panel_after_keys(&sandbox.registry(), "fork ⎋");
    assert!(drawn(&mut panel, 80, 24).contains("> [on ]*Subagent fork"));
    assert!(matches!(press(&mut panel, "⎋"), Outcome::Cancelled));
    assert!(!sandbox.home.exists());
}

#[test]
fn a_locked_row_a_needless_reset_and_a_key_release_make_no_draft() {
    let mut panel =
        panel_after_keys(&sample().build().unwrap(), &format!("tool-select {RESET}⎋minidb{RESET}"));
    let _ = panel.handle_key(KeyEvent::new_with_kind(
        KeyCode::Char(' '),
        KeyModifiers::NONE,
        KeyEventKind::Release,
    ));
    assert_eq!(panel.change_count(), 0);
}

#[test]
fn a_failed_save_shows_the_cause_and_keeps_the_drafts() {
    let sandbox = host::sandbox();
    let mut panel = panel_after_keys(&sandbox.registry(), "fork ");
    write(&sandbox.config, "key = \"hunter2");
    assert!(matches!(press(&mut panel, "\n"), Outcome::Open));
    for screen in [drawn(&mut panel, 40, 10), drawn(&mut panel, 80, 24)] {
        assert!(
            screen.contains("Not saved: not valid TOML")
                && screen.contains("1 change")
                && !screen.contains("hunter2"),
            "{screen}"
        );
    }
    write(&sandbox.config, "");
    assert!(matches!(press(&mut panel, "\n"), Outcome::Saved(_)));
    sandbox.run("is-enabled subagent-fork").exits(0);
}

static ENGINE: Engine = Engine::new("main");
static THOUSAND: Host = Host::new("thousand", &[&ENGINE]);

macro_rules! each_digit {
    (done $($digit:literal)*) => {
        const _: () = {
            flag! {
                /// One of many.
                static FLAG = {
                    id: concat!("f", $($digit),*),
                    title: concat!("旗 ", $($digit),*, " with a title too long for a narrow panel"),
                    env: concat!("F", $($digit),*),
                    default: false,
                    engines: [ENGINE],
                };
            }
        };
    };
    ([] $($digit:literal)*) => { each_digit!(done $($digit)*); };
    ([$_:tt $($more:tt)*] $($digit:literal)*) => { each_digit!(@ [$($more)*] ($($digit)*) 0 1 2 3 4 5 6 7 8 9); };
    (@ $more:tt $digits:tt $($next:literal)*) => { $(each_digit!(# $more $digits $next);)* };
    (# $more:tt ($($digit:literal)*) $next:literal) => { each_digit!($more $($digit)* $next); };
}
each_digit!([hundreds tens units]);

#[test]
fn a_thousand_flags_scroll_by_the_page() {
    let mut panel = ExperimentsPanel::new(&Registry::builder(&THOUSAND).build().unwrap());
    drawn(&mut panel, 40, 10);
    for (text, position) in [("⇟⇟", "f006"), ("⇞", "f003"), ("⇲↓", "1000/1000"), ("f42↓", "2/10")]
    {
        let _ = press(&mut panel, text);
        let screen = drawn(&mut panel, 40, 10);
        assert!(screen.contains(position) && screen.contains("> [off]"), "{screen}");
    }
}

#[test]
fn random_keys_at_random_sizes_never_lose_the_selected_row() {
    let alphabet: Vec<char> = "↑↓⇟⇞⇲⌫⎋\t \u{12}\neo♀".chars().collect();
    let mut panel = ExperimentsPanel::new(&sample().build().unwrap());
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..1500 {
        let _ = press(&mut panel, &random.choice(&alphabet).unwrap().to_string());
        let (width, height) = (random.u16(..100), random.u16(..30));
        let screen = drawn(&mut panel, width, height);
        if width >= 40 && height >= 10 {
            assert!(
                screen.contains("Esc ")
                    && ["> [", "No flag", "Tab list"].iter().any(|text| screen.contains(text)),
                "{screen}"
            );
        }
    }
}

#[test]
fn a_draft_that_another_process_has_saved_is_no_change_any_more() {
    let registry = sample().build().unwrap();
    let mut panel = panel_after_keys(&registry, "fork ");
    registry.toggle(&SUBAGENT_FORK, Toggle::Disable).unwrap();
    assert!(drawn(&mut panel, 80, 24).contains("no changes"));
}
