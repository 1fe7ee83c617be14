//! The panel of `env edit`.

use jarvis_engines::workspace::Workspace;
use jarvis_flags::panel::{Outcome, VariablesPanel};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::widgets::Widget;
use serde_json::json;

use crate::panel::widget::keys;
use crate::support::Sandbox;
use crate::support::snapshot::drawn;

const ADD: char = '\u{e}';
const REMOVE: char = '\u{4}';

fn open(sandbox: &Sandbox, directory: impl AsRef<std::path::Path>) -> VariablesPanel {
    let registry = sandbox.registry();
    VariablesPanel::new(&registry, &Workspace::at(&registry, directory).unwrap()).unwrap()
}

fn press(panel: &mut VariablesPanel, text: &str) -> Outcome<Vec<String>> {
    keys(text).map(|key| panel.handle_key(key)).last().unwrap()
}

#[cfg(unix)]
#[test]
fn the_panel_is_drawn_as_in_the_snapshots() {
    let sandbox = Sandbox::new();
    let mut panel = open(&sandbox, "/");
    for (name, text) in [
        ("empty", "↓".to_owned()),
        ("rows", format!("JARVIS_LOG_LEVEL=debug{ADD}NPM_TOKEN=abc{ADD}my-name=x")),
    ] {
        let _ = press(&mut panel, &text);
        let screens = drawn(&mut panel, 80, 24) + "\n" + &drawn(&mut panel, 40, 10);
        crate::support::snapshot::assert_current(
            &format!("tests/snapshots/variables-{name}.txt"),
            &screens,
        );
    }
}

#[test]
fn rows_are_added_edited_and_removed_and_a_change_from_outside_stays() {
    let sandbox = Sandbox::new();
    sandbox.run("env set A=1 B=♀2 C=3").cleanly();
    let mut panel = open(&sandbox, &sandbox.root);
    let _ = press(&mut panel, &format!("↑↑↑{REMOVE}←⌫x{ADD}{ADD}D="));
    panel.handle_paste("a=b\rc");
    sandbox.run("env set C=outside E=5").cleanly();
    assert_eq!(
        press(&mut panel, &format!("{ADD}\n")),
        Outcome::Saved(["A", "B", "D"].map(String::from).to_vec())
    );
    assert_eq!(
        sandbox.run("env list --json").json(),
        json!({ "B": "x2", "C": "outside", "D": "a=b\nc", "E": "5" })
    );
}

#[test]
fn typing_adds_a_row_and_leaves_the_saved_ones_alone() {
    let sandbox = Sandbox::new();
    sandbox.run("env set FOO=bar").cleanly();
    let _ = press(&mut open(&sandbox, &sandbox.root), "NEW=a=1\n");
    assert_eq!(sandbox.run("env list --json").json(), json!({ "FOO": "bar", "NEW": "a=1" }));
    let _ = press(&mut open(&sandbox, &sandbox.root), "export A =1\n");
    assert_eq!(sandbox.run("env get A").stdout, "1\n");
}

#[test]
fn a_paste_in_a_name_becomes_rows() {
    for (typed, pasted, then, expected) in [
        ("", "A=1\rB=x=y\rC=3", "", json!({ "A": "1", "B": "x=y", "C": "3", "FOO": "bar" })),
        ("", "# note\r\nexport FOO=\"a b\"\r\n\r\n", "D=4", json!({ "D": "4", "FOO": "a b" })),
        ("MY_", "A=1", "2", json!({ "FOO": "bar", "MY_A": "12" })),
        ("", "NAME\n", "=1", json!({ "FOO": "bar", "NAME": "1" })),
        ("↑\t", "A=1\nB=2", "", json!({ "A": "1", "B": "2", "FOO": "bar" })),
        ("", "A=1\nbad name=2\nC='", "", json!({ "A": "1", "C": "'", "FOO": "bar" })),
        ("", "# a=b\n", "A=1", json!({ "A": "1", "FOO": "bar" })),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run("env set FOO=bar").cleanly();
        let mut panel = open(&sandbox, &sandbox.root);
        keys(typed).for_each(|key| _ = panel.handle_key(key));
        panel.handle_paste(pasted);
        assert!(matches!(press(&mut panel, &format!("{then}\n")), Outcome::Saved(_)));
        assert_eq!(sandbox.run("env list --json").json(), expected, "{pasted:?}");
    }
}

#[test]
fn an_invalid_name_is_marked_in_orange_kept_and_not_exported() {
    let sandbox = Sandbox::new();
    assert!(matches!(press(&mut open(&sandbox, &sandbox.root), "$(bad)=x\n"), Outcome::Saved(_)));
    let mut buffer = Buffer::empty(Rect::new(0, 0, 80, 24));
    open(&sandbox, &sandbox.root).render(buffer.area, &mut buffer);
    let orange: String = (0..80)
        .map(|x| &buffer[(x, 2)])
        .filter(|cell| cell.fg == Color::Indexed(208))
        .map(|cell| cell.symbol())
        .collect();
    assert_eq!(orange, " ! invalid name, not exported");
    sandbox.run("env list").prints("$(bad)=x  (invalid name, not exported)");
    assert!(
        !std::fs::read_to_string(crate::workspace::store::store(&sandbox).join("proxy.env"))
            .unwrap()
            .contains("bad")
    );
}

#[test]
fn a_save_that_would_lose_a_row_or_move_the_store_is_refused_and_keeps_the_rows() {
    let sandbox = Sandbox::new();
    for (second, cause) in [("A=2", "two rows are called `A`"), ("HOME=2", "move the store")] {
        let mut panel = open(&sandbox, &sandbox.root);
        assert_eq!(press(&mut panel, &format!("A=1{ADD}{second}\n")), Outcome::Open);
        let screen = drawn(&mut panel, 80, 24);
        assert!(screen.contains(cause) && screen.contains("2/2"), "{screen}");
    }
    assert!(!sandbox.home.exists());
}

#[test]
fn random_keys_at_random_sizes_keep_the_help_in_view() {
    let sandbox = Sandbox::new();
    let mut panel = open(&sandbox, &sandbox.root);
    let alphabet: Vec<char> = "↑↓←⇟⇲⌫\t\u{e}\u{4}\u{1}\u{15}=aA♀旗\u{202e} ".chars().collect();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..600 {
        let _ = press(&mut panel, &random.choice(&alphabet).unwrap().to_string());
        let (width, height) = (random.u16(..100), random.u16(..30));
        let screen = drawn(&mut panel, width, height);
        assert!(
            !screen.contains('\u{202e}')
                && (width < 40 || height < 10 || screen.contains("Esc cancel")),
            "{screen}"
        );
    }
}

#[cfg(unix)]
#[test]
fn the_real_command_saves_what_is_typed() {
    let sandbox = Sandbox::new();
    sandbox.run("env edit").exits(2).warns("`env set`");
    let mut terminal = crate::support::terminal::Terminal::open(&sandbox.command("env edit"));
    terminal.shows("No secrets here");
    terminal.press("GREETING=two words\nand a line\r");
    assert!(terminal.ends_restored().success());
    assert_eq!(
        sandbox.run("env list --json").json(),
        json!({ "GREETING": "two words\nand a line" })
    );
}

#[test]
fn a_secret_under_the_cursor_shows_only_while_it_is_edited() {
    let sandbox = Sandbox::new();
    sandbox.run("env set TOKEN=hunter2").exits(0);
    let mut panel = open(&sandbox, &sandbox.root);
    let _ = panel.handle_key(ratatui::crossterm::event::KeyCode::F(5).into());
    assert!(!drawn(&mut panel, 80, 24).contains("hunter2"));
    for (text, is_shown) in
        [("↑", false), ("←", true), ("↑", false), ("\u{18}", false), ("\t⌫\t", false)]
    {
        let _ = press(&mut panel, text);
        assert_eq!(drawn(&mut panel, 80, 24).contains("hunter2"), is_shown);
    }
}
