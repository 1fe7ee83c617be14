//! A host with its own terminal interface. Each line that you type takes a turn of its
//! [engine], `/experiments` opens the panel, and `/tower` needs a flag.
//!
//! Run it with `cargo run --example tui_host`. It also shows what `jarvis-flags enable` does in
//! another terminal. With `JARVIS_CODE_LEGACY_FLAG=1` it runs the other engine.

mod engine;

use std::error::Error;
use std::sync::mpsc;
use std::time::Duration;

use jarvis_engines::HOST;
use jarvis_flags::panel::{ExperimentsPanel, Outcome};
use jarvis_registry::Registry;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use ratatui::widgets::{Paragraph, Wrap};

use self::engine::Conversation;

fn main() -> Result<(), Box<dyn Error>> {
    let registry = Registry::load(&HOST)?;
    let _logs = registry.start_logs()?;
    let _watcher = registry.watch()?;
    ratatui::run(|terminal| chat(terminal, &registry))
}

fn chat(terminal: &mut DefaultTerminal, registry: &Registry) -> Result<(), Box<dyn Error>> {
    let (sender, changes) = mpsc::channel();
    let _subscription = registry.subscribe(move |change| _ = sender.send(*change));
    let mut transcript = String::from("Type a message, /experiments, /tower or /quit.\n");
    for problem in registry.diagnostics() {
        transcript += &format!("{}: {problem}\n", problem.severity());
    }
    let mut conversation = Conversation::default();
    let mut input = String::new();
    let mut panel: Option<ExperimentsPanel> = None;

    loop {
        for change in changes.try_iter() {
            let state = if change.new { "on" } else { "off" };
            transcript += &format!("{} is now {state} ({}).\n", change.flag.title(), change.source);
        }
        terminal.draw(|frame| match &mut panel {
            Some(panel) => frame.render_widget(panel, frame.area()),
            None => {
                // Half the height leaves room for lines that wrap.
                let lines = Vec::from_iter(transcript.lines());
                let first = lines.len().saturating_sub(usize::from(frame.area().height / 2));
                let text = format!("{}\n> {input}", lines[first..].join("\n"));
                frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: false }), frame.area())
            }
        })?;
        if !event::poll(Duration::from_millis(100))? {
            continue;
        }
        let Some(key) = event::read()?.as_key_press_event() else { continue };

        if let Some(open) = &mut panel {
            match open.handle_key(key) {
                Outcome::Open => continue,
                Outcome::Saved(saved) => {
                    for state in saved.iter().map(|saved| &saved.explanation) {
                        if state.pending().is_some() {
                            transcript += &format!("Restart to apply {}.\n", state.flag().title());
                        }
                    }
                }
                _ => {}
            }
            panel = None;
            continue;
        }
        match key.code {
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Ok(()),
            KeyCode::Char(c) => input.push(c),
            KeyCode::Backspace => _ = input.pop(),
            KeyCode::Enter => match std::mem::take(&mut input).as_str() {
                "/experiments" => panel = Some(ExperimentsPanel::new(registry)),
                "/quit" => return Ok(()),
                "/tower" => match conversation.enter_tower_mode(registry) {
                    Ok(()) => transcript += "Tower mode is on.\n",
                    Err(error) => transcript += &format!("{error}\n"),
                },
                message => {
                    transcript += &format!("> {message}\n{}\n", conversation.take_turn(registry))
                }
            },
            _ => {}
        }
    }
}
