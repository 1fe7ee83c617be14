//! The help and the manual page.

use crate::support::{Run, Sandbox};

/// The commands that a help lists, in all of its groups.
pub fn commands_in(help: &str) -> Vec<&str> {
    let after_usage = help.split("\n\n").skip_while(|part| !part.starts_with("Usage:")).skip(1);
    let groups = after_usage
        .take_while(|part| !part.starts_with("Arguments:") && !part.starts_with("Options:"));
    let lines =
        groups.flat_map(|group| group.lines().skip(1)).filter(|line| !line.starts_with("   "));
    lines.filter_map(|line| line.split_whitespace().next()).collect()
}

/// Returns the name and the help of a command and of all its subcommands.
fn all_help_pages(sandbox: &Sandbox, words: &str) -> Vec<(String, String)> {
    let help = sandbox.run(&format!("{words} --help")).cleanly().stdout;
    let inner = commands_in(&help)
        .into_iter()
        .filter(|&name| name != "help")
        .flat_map(|name| all_help_pages(sandbox, format!("{words} {name}").trim()));
    inner.chain([(words.to_owned(), help.clone())]).collect()
}

#[test]
fn every_command_has_an_example_that_it_accepts_and_a_place_in_the_manual_page() {
    let sandbox = Sandbox::new();
    let (helps, manual) =
        (all_help_pages(&sandbox, ""), sandbox.run("man").cleanly().stdout.replace(r"\-", "-"));
    assert!(helps.iter().any(|(words, _)| words == "env import"));
    for (words, help) in helps {
        assert!(manual.contains(&format!("jarvis-flags {words}")), "{words}");
        let examples = help
            .split_once("\nExamples")
            .map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
        let examples: Vec<_> =
            examples.lines().filter_map(|line| line.trim().strip_prefix("jarvis-flags ")).collect();
        assert!(
            !examples.is_empty() && examples.iter().all(|line| line.starts_with(&words)),
            "{help}"
        );
        // `--follow` and `watch` would never end, and `exec` would run a program.
        let can_run =
            |line: &&str| !["--follow", "watch", "exec"].iter().any(|word| line.contains(word));
        for example in examples.into_iter().filter(can_run) {
            let (arguments, text) = example.split_once('\'').unwrap_or((example, ""));
            let mut command = sandbox.command(arguments.split(['>', '&', '|']).next().unwrap());
            let reply = command.args(text.strip_suffix('\'')).reply();
            assert!(
                !reply.stderr.contains("Usage:") && !reply.stderr.contains("did you mean"),
                "{example}: {reply:?}"
            );
        }
    }
    sandbox.run("--help").prints("~/.jarvis-code/config.toml").prints("JARVIS_CODE_HOME");
}

#[test]
fn the_commands_stand_in_groups_and_show_only_the_options_that_they_use() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("--help").prints("\nFlags:\n  list ").prints("\nGenerators:").stdout;
    let commands = commands_in(&help);
    assert_eq!((commands.len(), commands.last()), (26, Some(&"schema")));
    for (command, has_json, has_engine) in [
        ("list", true, true),
        ("log show", true, false),
        ("project trust", true, false),
        ("env exec", false, true),
        ("env hook", false, false),
        ("schema", false, false),
    ] {
        let help = sandbox.run(&format!("{command} --help")).stdout;
        let shown = (help.contains(" --json  "), help.contains(" --engine <"));
        assert_eq!(shown, (has_json, has_engine), "{help}");
    }
}
