//! The help and the manual page.

use crate::support::{Run, Sandbox};

/// Returns the name and the help of a command and of all its subcommands.
fn all_help_pages(sandbox: &Sandbox, words: &str) -> Vec<(String, String)> {
    let help = sandbox.run(&format!("{words} --help")).cleanly().stdout;
    let listed = help.split_once("Commands:\n").map_or("", |(_, rest)| rest);
    let names = listed.lines().map_while(|line| line.split_whitespace().next());
    let inner = names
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
