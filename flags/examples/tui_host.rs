//! A host with its own terminal interface, which opens the panel on `/experiments`.
//!
//! Run it with `cargo run --example tui_host`. It also shows what `jarvis-flags enable` does in
//! another terminal.

use std::error::Error;
use std::sync::mpsc;
use std::time::Duration;

use jarvis_engines::HOST;
use jarvis_flags::panel::{ExperimentsPanel, Outcome};
use jarvis_registry::Registry;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use ratatui::widgets::Paragraph;

fn main() -> Result<(), Box<dyn Error>> {
    let registry = Registry::load(&HOST)?;
    let _logs = registry.start_logs()?;
    let _watcher = registry.watch()?;
    ratatui::run(|terminal| chat(terminal, &registry))
}

fn chat(terminal: &mut DefaultTerminal, registry: &Registry) -> Result<(), Box<dyn Error>> {
    let (sender, changes) = mpsc::channel();
    let _subscription = registry.subscribe(move |change| _ = sender.send(*change));
    let mut transcript = String::from("Type /experiments or /quit.\n");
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
                frame.render_widget(Paragraph::new(format!("{transcript}> {input}")), frame.area())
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
                _ => transcript += "Type /experiments or /quit.\n",
            },
            _ => {}
        }
    }
}
