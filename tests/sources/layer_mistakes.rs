//! Every mistake, in every kind of file that has the shape of config.toml.

use crate::logs::options::with_logs;
use crate::support::layers::{Kind, Layered};

/// This text does not look like a secret, so it is masked only because of its key.
const SECRET: &str = "plain old words";

/// What `doctor` finds: the severity, the problem, and words of the message or the fix.
type Finding = (&'static str, &'static str, &'static str);

struct Mistake {
    name: &'static str,
    /// Returns false if this kind of layer cannot have the mistake.
    make: fn(&Layered) -> bool,
    /// The line that the finding names.
    line: Option<u32>,
    /// Returns `None` if this is not a mistake in that kind of layer.
    expected: fn(Kind) -> Option<Finding>,
}

fn write(layer: &Layered, text: &str) -> bool {
    layer.write(text);
    #[cfg(unix)]
    crate::support::set_mode(&layer.path, 0o600);
    true
}

fn broken(kind: Kind, words: &'static str) -> Option<Finding> {
    Some(match kind.source() {
        "policy" => ("error", "broken-policy", words),
        _ => ("error", "broken-config", words),
    })
}

const MISTAKES: &[Mistake] = &[
    Mistake {
        name: "a misspelt key",
        make: |layer| write(layer, "tools.timeuot = 5"),
        line: Some(2),
        expected: |_| Some(("warning", "unknown-name", "did you mean")),
    },
    Mistake {
        name: "a misspelt flag",
        make: |layer| write(layer, "experimental.towr = true"),
        line: Some(2),
        expected: |_| Some(("warning", "unknown-name", "did you mean `tower`")),
    },
    Mistake {
        name: "a former id",
        make: |layer| write(layer, "experimental.second-model = true"),
        line: Some(2),
        expected: |_| Some(("warning", "deprecated", "secondary-model`")),
    },
    Mistake {
        name: "a removed flag",
        make: |layer| write(layer, "experimental.side-notes = true"),
        line: Some(2),
        expected: |_| Some(("warning", "removed", "it is always on")),
    },
    Mistake {
        name: "a flag outside its table",
        make: |layer| write(layer, "tower = true"),
        line: Some(2),
        expected: |_| Some(("warning", "unknown-name", "experimental")),
    },
    Mistake {
        name: "a flag in another table",
        make: |layer| write(layer, "features.tower = true"),
        line: Some(2),
        expected: |kind| match kind.source() {
            "policy" => Some(("warning", "unknown-name", "not enforced")),
            _ => Some(("warning", "unknown-name", "move it under a line `[experimental]`")),
        },
    },
    Mistake {
        name: "a setting in another table",
        make: |layer| write(layer, "server.tools.timeout = 5"),
        line: Some(2),
        expected: |_| Some(("warning", "unknown-name", "move it under [tools]")),
    },
    Mistake {
        name: "a setting among the flags",
        make: |layer| write(layer, "experimental.tools.timeout = 5"),
        line: Some(2),
        expected: |_| Some(("warning", "unknown-name", "move it under [tools]")),
    },
    Mistake {
        name: "an invalid setting",
        make: |layer| write(layer, "tools.timeout = 'plain old words'"),
        line: Some(2),
        expected: |kind| match kind.source() {
            "policy" => Some(("error", "broken-policy", "a whole number")),
            _ => Some(("warning", "invalid-value", "a whole number")),
        },
    },
    Mistake {
        name: "an invalid flag",
        make: |layer| write(layer, "experimental.tower = 'plain old words'"),
        line: Some(2),
        expected: |kind| match kind.source() {
            "policy" => Some(("error", "broken-policy", "true or false")),
            _ => Some(("warning", "invalid-value", "true or false")),
        },
    },
    Mistake {
        name: "a syntax error",
        make: |layer| write(layer, "server.key = plain old words"),
        line: Some(2),
        expected: |kind| broken(kind, "not valid TOML"),
    },
    Mistake {
        name: "an undeclared table",
        make: |layer| write(layer, "permission.rules = [{ decision = 'deny' }]"),
        line: Some(2),
        expected: |kind| match kind {
            Kind::Config | Kind::ConfigPath | Kind::ProfileTable => None,
            Kind::Project => Some(("warning", "unknown-name", "a project may not set")),
            _ if kind.source() == "policy" => Some(("warning", "unknown-name", "not enforced")),
            _ => Some(("warning", "unknown-name", "is not read from this file")),
        },
    },
    #[cfg(unix)]
    Mistake {
        name: "a link to nothing",
        make: |layer| {
            layer.write("");
            std::fs::remove_file(&layer.path).unwrap();
            std::os::unix::fs::symlink("moved/away.toml", &layer.path).unwrap();
            !layer.kind.is_text()
        },
        line: None,
        expected: |kind| broken(kind, "a link to nothing"),
    },
    #[cfg(unix)]
    Mistake {
        name: "a key that others can read",
        make: |layer| {
            layer.write("server.key = 'plain old words'");
            crate::support::set_mode(&layer.path, 0o644);
            !layer.kind.is_text()
        },
        line: None,
        expected: |kind| match kind {
            // Every user must be able to read these files, so this is only a note.
            Kind::Policy | Kind::System => Some(("note", "exposed", "other users can read it")),
            _ => Some(("warning", "exposed", "other users can read it")),
        },
    },
];

/// What `doctor` finds at `line` of the layer, or in its file as a whole.
fn findings(layer: &Layered, line: Option<u32>) -> Vec<[String; 3]> {
    let place = match line {
        Some(line) => format!("{}:{line}", layer.place()),
        None => layer.place(),
    };
    let mut findings = Vec::new();
    for found in layer.run("doctor --json").hides(SECRET).json().as_array().unwrap() {
        let text = |key: &str| found[key].as_str().unwrap_or_default().to_owned();
        let words = format!("{}; {}", text("message"), text("fix"));
        let has_column = line.is_some() && text("location").starts_with(&format!("{place}:"));
        // Unless the tests run as root, the administrator's files belong to an ordinary user.
        if (text("location") == place || has_column) && !words.contains("can write here") {
            findings.push([text("severity"), text("problem"), words]);
        }
    }
    findings
}

#[test]
fn each_mistake_gets_one_finding_in_each_kind_of_file() {
    let mut failures = Vec::new();
    for mistake in MISTAKES {
        for kind in Kind::ALL {
            let layer = Layered::new(kind);
            if !(mistake.make)(&layer) {
                continue;
            }
            let found = findings(&layer, mistake.line);
            let is_right = match ((mistake.expected)(kind), &found[..]) {
                (None, []) => true,
                (Some((severity, problem, words)), [own]) => {
                    own[0] == severity && own[1] == problem && own[2].contains(words)
                }
                _ => false,
            };
            if !is_right {
                failures.push(format!("{} in {kind:?}: {found:?}", mistake.name));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_logs_mask_an_undeclared_key_of_each_kind_of_file_even_a_broken_one() {
    for kind in Kind::ALL {
        for rest in ["", "= ="] {
            let layer = Layered::with(kind, &format!("mail.api_key = '{SECRET}'\n{rest}"));
            let registry = layer.builder().build_despite_files().unwrap();
            with_logs(&registry, |_, _| tracing::info!("refused {SECRET}"));
            assert_eq!(layer.sandbox.messages(), ["refused [REDACTED]"], "{kind:?} {rest}");
        }
    }
}

#[test]
fn without_a_mistake_each_kind_of_file_sets_flags_and_settings_and_gets_no_warning() {
    for kind in Kind::ALL {
        let layer = Layered::with(kind, "tools.timeout = 5\nexperimental.subagent-fork = true");
        let verdict = layer.run("explain subagent-fork --json").cleanly().verdict();
        assert_eq!(verdict, format!("on {}", kind.source()));
        let setting = layer.run("explain tools.timeout --json").json();
        assert_eq!((&setting["value"], &setting["source"]), (&5.into(), &kind.source().into()));
    }
}
