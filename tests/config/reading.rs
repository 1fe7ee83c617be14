//! config.toml as people write it, and as they break it.

use std::fs;

use jarvis_registry::Problem;

use crate::support::SAMPLE;
use crate::support::host::{self};

fn explain_fork(config: &str) -> crate::support::Reply {
    host::with_config(config).run("explain subagent-fork --json").exits(0)
}

fn list(config: &str) -> crate::support::Reply {
    host::with_config(config).run("list").exits(0)
}

#[test]
fn every_usual_way_to_write_an_entry_is_read() {
    for config in [
        "[experimental]\r\nsubagent-fork = true\r\n",
        "\u{feff}[experimental]\nsubagent_fork = 1",
        "[Experimental]\n'SUBAGENT_FORK' = \" Yes \"",
        "experimental = { subagent-fork = \"true\" }",
        "experimental.Subagent-Fork = 'on'",
    ] {
        assert_eq!(explain_fork(config).cleanly().verdict(), "on config", "{config}");
    }
    for value in ["0", "\"off\"", "'0'"] {
        assert_eq!(
            explain_fork(&format!("experimental.subagent-fork = {value}")).verdict(),
            "off config"
        );
    }
}

#[test]
fn of_two_spellings_that_disagree_the_declared_one_wins_with_a_warning() {
    for config in [
        "[experimental]\nsubagent_fork = false\nsubagent-fork = true",
        "[experimental]\nsubagent-fork = true\nSubagent-Fork = false",
        "[EXPERIMENTAL]\nsubagent-fork = false\n[experimental]\nsubagent-fork = true",
    ] {
        assert_eq!(explain_fork(config).warns("disagrees").verdict(), "on config");
    }
    explain_fork("[experimental]\nsubagent_fork = 1\nsubagent-fork = true").cleanly();
}

#[test]
fn a_bad_value_affects_only_its_key_and_is_not_quoted() {
    for value in
        ["'hunter2'", "['hunter2']", "{ enabled = 'hunter2' }", "2", "1.0", "''", "2026-01-01"]
    {
        let config = format!("[experimental]\ntower = {value}\nsubagent-fork = true");
        list(&config).warns("config.toml:2: `tower`").hides("hunter2");
        assert_eq!(explain_fork(&config).verdict(), "on config");
    }
}

#[test]
fn an_unknown_key_gets_a_suggestion_and_is_safe_to_show() {
    explain_fork("[experimental]\nsubagent-frok = true").warns("did you mean `subagent-fork`?");
    list("[experimental]\nsk-abcdef123456 = true").warns("unknown flag").hides("abcdef");
    list("[experimental]\n\"\\u001b[2J\\n\" = true").warns("unknown flag").hides("\u{1b}");
    let many: String = (0..5000).map(|number| format!("experimental.x{number} = true\n")).collect();
    assert!(list(&many).warns("4980 more").stderr.lines().count() < 50);
}

#[test]
fn a_flag_in_the_wrong_place_is_pointed_out() {
    for config in [
        "subagent-fork = true",
        "[experimentl]\nsubagent-fork = true",
        "[experiments]\nsubagent-fork = true",
        "[mcp]\nexperimental.subagent-fork = true",
        "experimental = true",
        "[[experimental]]\nsubagent-fork = true",
    ] {
        assert_eq!(explain_fork(config).warns("`[experimental]`").verdict(), "off default");
    }
    explain_fork("[secondary_model]\nmodel = 'x'\n[mcp.servers.a]\ntower = true").cleanly();
}

#[test]
fn a_syntax_error_is_reported_with_its_location_and_never_quoted() {
    let cases: [(&[u8], &str); 8] = [
        (b"hunter2 = [0x]", ":1:12: not valid TOML: invalid number"),
        ("hunter2 = 1_0\u{660}".as_bytes(), ":1:11: not valid TOML"),
        (b"a = 1\napi_key = \"hunter2", ":2:19: not valid TOML"),
        (b"\xef\xbb\xbfapi_key = hunter2", ":1:11: not valid TOML"),
        (b"hunter2 = 1\r\nhunter2 = 2", ":2:1: not valid TOML: duplicate key"),
        ("'\u{e9}' = \u{201c}hunter2\u{201d}".as_bytes(), ":1:7: not valid TOML"),
        (b"a = 'hunter2'\n# caf\xe9", ":2:6: the file is not UTF-8"),
        (b"\xff\xfea\0=\0", ":1:1: the file is not UTF-8"),
    ];
    for (config, place) in cases {
        let sandbox = host::with_config(config);
        for command in ["list", "explain tower", "is-enabled tower", "enable tower", "reset tower"]
        {
            let reply = sandbox
                .run(command)
                .exits(2)
                .warns(&format!("{}{place}", sandbox.config.display()));
            assert_eq!(reply.hides("hunter2").stdout, "");
        }
        assert_eq!(fs::read(&sandbox.config).unwrap(), config);
        let registry = sandbox.builder().build_despite_files().unwrap();
        assert!(!format!("{:?}", registry.snapshot()).contains("hunter2"));
    }
}

#[test]
fn look_alike_characters_are_named_in_the_error() {
    for (config, cause) in [
        ("a\u{a0}= 1", "no-break space"),
        ("a =\u{a0}1", "no-break space"),
        ("a = “b c”", "curly quotes"),
        ("```toml\na = 1\n```\n", "Markdown code block"),
        ("a = 1\n```\n", "Markdown code block"),
    ] {
        host::with_config(config).run("list").exits(2).warns(cause);
    }
}

#[test]
fn debug_output_holds_nothing_from_the_file() {
    let builder = host::sandbox().builder().config_text(SAMPLE);
    let shown = format!("{builder:?}");
    let registry = builder.build().unwrap();
    assert!(!format!("{shown} {registry:?} {:?}", registry.snapshot()).contains("sk-fixture"));
}

#[test]
fn a_file_past_8_mib_is_refused_and_one_at_the_limit_is_read() {
    let sandbox = host::with_config("#".repeat(8 << 20));
    sandbox.run("list").cleanly();
    sandbox.run("enable tower").exits(2).warns("8 MiB");
    fs::File::options().write(true).open(&sandbox.config).unwrap().set_len(1 << 34).unwrap();
    sandbox.run("list").exits(2).warns("8 MiB");
}

#[test]
fn a_file_may_have_100_000_keys_and_tables_however_they_are_written() {
    // `form` is repeated. All repeats together add `shared` entries, and each repeat adds `each`
    // more.
    for (start, form, end, shared, each) in [
        ("", "a.b.k$ = 1.5\n", "", 2, 1),
        ("", "[t.'k$']\nv = [1, 'x']\n", "", 1, 2),
        ("", "[[rules]]\n[\"rules\".a.b]\n", "", 1, 3),
        ("list = [", "[[1], 2],", "]", 1, 2),
        ("list = [\n", "{ a = { b = [] }, c = 1 },\n", "]", 1, 4),
    ] {
        let max_count = (100_000 - shared) / each;
        for (count, is_refused) in [(max_count, false), (max_count + 1, true)] {
            let body: String =
                (0..count).map(|n: usize| form.replace('$', &n.to_string())).collect();
            let registry = host::sandbox().builder().config_text([start, &body, end].concat());
            let error = registry.build().err();
            assert_eq!(error.is_some(), is_refused, "{form}");
            if let Some(error) = error {
                assert!(error.message().contains("100,000 keys and tables"), "{form}");
            }
        }
    }
    let long_array = format!("a = [{}]", "1,".repeat(1_000_000));
    host::with_config(long_array).run("enable tower").exits(2).warns("2,000,000");
}

#[test]
fn deep_nesting_is_an_error_and_no_crash() {
    let nested = |depth: usize| {
        format!(
            "x = {{{}{}",
            format!("{}a = {{", "a.".repeat(depth)).repeat(depth),
            "}".repeat(depth + 1)
        )
    };
    assert_eq!(
        host::with_config(nested(70)).builder().build().unwrap_err().problem(),
        Problem::BrokenConfig
    );
    for allowed in [
        nested(7),
        format!("a = {}{}", "[".repeat(64), "]".repeat(64)),
        format!("a = [{}]", "[0.5], ".repeat(999)),
    ] {
        assert_eq!(host::with_config(allowed).registry().diagnostics(), []);
    }
    for config in [format!("a = {}", "[".repeat(100_000)), format!("{}a = 1", "a.".repeat(100_000))]
    {
        host::with_config(config).run("list").exits(2).warns("not valid TOML");
    }
}

#[cfg(unix)]
#[test]
fn what_is_not_a_regular_file_is_refused_without_waiting() {
    let makers: [&dyn Fn(&std::path::Path); 3] = [
        &|path| fs::create_dir(path).unwrap(),
        &|path| std::os::unix::fs::symlink("/dev/zero", path).unwrap(),
        &|path| assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success()),
    ];
    for make in makers {
        let sandbox = host::sandbox();
        fs::create_dir(&sandbox.home).unwrap();
        make(&sandbox.config);
        sandbox.run("list").exits(2).warns("not a regular file");
        sandbox.run("enable tower").exits(2).warns("not a regular file");
    }
}
