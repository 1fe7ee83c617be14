//! The commands, on the keys of a typed table.

use serde_json::json;

use crate::support::Run;
use crate::support::table_host::{CONFIG, Quill};

const SECRET: &str = "hunter2-hunter2";
const DOCS: &str =
    "# Mine.\n[mcp.\"a.b\"] # Docs.\ncommand = 'private-text'\nenv.KEY = 'hunter2-hunter2'\n";

#[test]
fn set_writes_text_where_the_type_asks_for_text_else_toml_else_text() {
    let quill = Quill::with_config("");
    for (key, value) in [
        ("name", "007"),
        ("deny", "['a']"),
        ("auth", "none"),
        ("sync.records", "yes"),
        ("sync.offset", "-3"),
    ] {
        quill.set(key, value).cleanly();
    }
    quill.set("mcp.docs", "{ url = 'https://a', timeout = 5 }").cleanly();
    assert_eq!(
        quill.0.config_text(),
        "name = \"007\"\ndeny = [\"a\"]\nauth = \"none\"\n\n[sync]\nrecords = true\noffset = -3\n\n\
         [mcp.docs]\nurl = \"https://a\"\ntimeout = 5\n"
    );
    assert_eq!(quill.run("get name").stdout, "007\n");
    assert_eq!(
        quill.run("get mcp.docs --json").json(),
        json!({ "url": "https://a", "timeout": 5 })
    );
    quill.run("get style.width").exits(1);
}

#[test]
fn set_and_unset_edit_in_place_and_under_the_name_that_the_file_uses() {
    let quill = Quill::with_config(&format!("{DOCS}\n[synchronise]\nattempts = 1 # Why.\n"));
    quill.set("sync.max-tries", "2").cleanly();
    let replace_entry = || quill.set(r#"mcp."a.b""#, "{ command = 'new' }");
    replace_entry().exits(2).warns(r#"`quill unset 'mcp."a.b".env.KEY'`"#);
    quill.run(r#"unset mcp."a.b".env.KEY"#).exits(0);
    replace_entry().exits(0);
    assert_eq!(
        quill.0.config_text(),
        "# Mine.\n[mcp.\"a.b\"] # Docs.\ncommand = \"new\"\n\n[synchronise]\nattempts = 2 # Why.\n"
    );
    quill.run(r#"unset mcp."a.b""#).exits(0).prints("removed");
    assert_eq!(quill.0.config_text(), "# Mine.\n# Docs.\n\n[synchronise]\nattempts = 2 # Why.\n");
}

#[test]
fn set_refuses_an_error_or_a_key_that_nothing_reads_even_while_a_variable_hides_it() {
    let text = "remote = { port = 22, host = 'a' }\n";
    let quill = Quill::with_config(text);
    for (key, value, cause) in [
        ("style.width", "wide", "a whole number"),
        ("style.wdith", "1", "did you mean `width`?"),
        ("style", "{ wdith = 1 }", "nothing reads `style.wdith`"),
        ("stlye.width", "1", "no flag or setting"),
        ("auth.helper.program", "vault", "inline table"),
        ("mcp.new.timeout", "1", "inline table"),
        ("remote.hots", "b", "nothing reads `remote.hots`"),
        ("remote.host", "[]", "not valid"),
        ("hooks", "[{ on = 'exit' }, { on = 'save', run = 'a', rnu = 'b' }]", "nothing reads"),
    ] {
        let mut command = quill.command(&["set", key, value]);
        command.env("QUILL_STYLE__WIDTH", "1").reply().exits(2).warns(cause);
    }
    quill.run("unset remote.port").exits(2).warns("remove the whole entry");
    assert_eq!(quill.0.config_text(), text);
}

#[test]
fn a_file_with_two_mistakes_can_be_repaired_with_the_commands() {
    let quill = Quill::with_config("style.width = 'wide'\nsync.recrods = true\nnmae = 1\n");
    quill
        .run("doctor")
        .exits(1)
        .prints("`style.width` is not valid")
        .prints("did you mean `name`?");
    quill.run("get name").exits(2);
    quill.run("enable wrap").exits(0);
    quill.run("is-enabled wrap").exits(0);
    quill.set("sync.offset", "far").exits(2);
    for command in ["unset sync.recrods", "unset nmae", "set style.width 80"] {
        quill.run(command).exits(0);
    }
    assert_eq!(quill.registry().table(&CONFIG).style.width, 80);
    quill.run("doctor").exits(0);
}

#[test]
fn explain_shows_each_source_and_a_lock_says_so() {
    let quill = Quill::with_config("style.width = 1");
    quill.write("policy/policy.toml", "\nstyle.width = 3");
    let explained =
        quill.run("--set style.width=2 explain style.width --json").warns("has no effect").json();
    let rows =
        explained["layers"].as_array().unwrap().iter().map(|row| {
            (row["source"].as_str().unwrap(), row["value"].as_u64(), row["wins"] == true)
        });
    assert_eq!(
        Vec::from_iter(rows),
        [("policy", Some(3), true), ("command-line", Some(2), false), ("config", Some(1), false)]
    );
    quill.run("explain style.width").prints("policy.toml:2").prints("ask your administrator");
    quill.set("style.width", "4").exits(0).prints("still 3, because");
    assert_eq!(quill.run("status --json").json()["tables"][0]["source"], "policy");

    quill.write(".acme/config.toml", "mcp.docs.command = 'serve'");
    let mut command = quill.command(&["explain", "mcp.docs.command"]);
    command
        .env("QUILL_MCP__DOCS__URL", "https://a")
        .reply()
        .prints("has no value")
        .prints("left out");
}

#[test]
fn a_secret_is_taken_only_from_stdin_and_never_shown() {
    let quill = Quill::with_config(DOCS);
    let entry = format!("{{ command = 'x', env = {{ A = '{SECRET}' }} }}");
    for (key, value) in
        [("api_token", "q-hunter2-hunter2"), (r#"mcp."a.b".env.B"#, SECRET), ("mcp.new", &entry)]
    {
        quill.set(key, value).exits(2).warns("not private").hides(SECRET);
        quill.command(&["--set", &format!("{key}={value}"), "list"]).reply().exits(2).hides(SECRET);
        quill.command(&["set", key, "-"]).reply_to(value.as_bytes()).exits(0).hides(SECRET);
    }
    assert_eq!(quill.0.config_text().matches(SECRET).count(), 4);
    for command in [
        "get mcp",
        "get api_token",
        "explain mcp",
        "explain mcp --json",
        "status",
        "status --json",
        "doctor",
    ] {
        quill.run(command).hides(SECRET);
    }
    quill.run("get mcp").exits(2).warns("holds a secret");
    quill.set(r#"mcp."a.b".command"#, "other-private-text").exits(0);
    for command in ["report", "report --json"] {
        quill.run(command).prints("mcp.new.command").hides(SECRET).hides("private-text");
    }
    let log = quill.0.messages().concat();
    assert!(
        log.contains("command = (hidden)")
            && !log.contains(SECRET)
            && !log.contains("private-text"),
        "{log}"
    );
}

#[test]
fn project_set_takes_only_what_a_project_may_set() {
    let quill = Quill::with_config(DOCS);
    quill.write("work/.git", "");
    quill.run(r#"project set mcp."a.b".timeout 9"#).exits(0);
    for key in ["name", r#"mcp."a.b".command"#, r#"mcp."a.b".env.A"#] {
        quill.run(&format!("project set {key} x")).exits(2).warns("a project may not set");
    }
    quill.run("project show").prints(r#"mcp."a.b".timeout = 9"#);
    assert_eq!(quill.registry().table(&CONFIG).mcp["a.b"].timeout, 9);
}

#[test]
fn doctor_names_a_key_that_nothing_reads_in_any_file() {
    let quill = Quill::with_config(
        "remote = { port = 1, host = 'a', tls = true }\n[featurse]\nwrap = true\n",
    );
    quill.write(
        ".acme/config.d/10.toml",
        "style.thmee = 'dark'\n[[hooks]]\non = 'save'\nrun = 'a'\nquiet = true",
    );
    quill.write("policy/policy.toml", "style.wdith = 1");
    let reply = quill
        .run("doctor")
        .exits(1)
        .prints("nothing reads `remote.tls`")
        .prints("did you mean `theme`?");
    reply
        .prints("nothing reads `hooks.quiet`")
        .prints("`wrap` is not in the table [features]")
        .hides("remote.host");
    quill.run("list").warns("`style.wdith` is not enforced").hides("thmee");
}

#[test]
fn the_schema_includes_the_schema_of_each_table() {
    let schema = Quill::with_config("").run("schema").json();
    assert_eq!(schema["properties"]["style"], json!({ "$ref": "#/$defs/Style" }));
    assert_eq!(schema["$defs"], json!({ "Style": {} }));
    let flags = &schema["properties"]["features"]["properties"];
    assert_eq!(
        (&flags["lint"]["type"], &flags["wrap"]["type"]),
        (&json!(["boolean", "object"]), &json!("boolean"))
    );
}

#[test]
fn a_key_of_an_entry_that_a_stronger_source_defines_says_why_it_has_no_effect() {
    let quill = Quill::with_config("");
    quill.write("policy/policy.toml", "mcp.docs.url = 'https://corp'\nmcp.absent.timeout = 1");
    quill.set("mcp.docs.timeout", "5").prints("defines `mcp.docs`").prints("the same `url`");
    quill.run("explain mcp.docs.timeout").prints("defines `mcp.docs`").hides("mcp.absent");
    quill.run("get mcp.docs.timeout").exits(1);

    quill.write(".acme/config.toml", "mcp.docs = { url = 'https://corp', timeout = 5 }");
    assert_eq!(quill.run("get mcp.docs.timeout").stdout, "5\n");
}

#[test]
fn the_text_of_a_misspelt_key_is_masked_since_it_may_be_a_secret() {
    let config = "api_tokne = 'q-opensesame'\nmcp.a = { url = 'u', evn.A = 'swordfish' }\nhooks = [{ on = 'save', run = 'make' }]";
    let quill = Quill::with_config(config);
    for command in ["status", "status --json"] {
        quill.run(command).exits(0).hides("opensesame").hides("swordfish").prints("make");
    }
}

#[test]
fn a_name_with_a_dot_gets_the_key_in_quotes_as_its_fix() {
    let quill = Quill::with_config("");
    quill.set("mcp.docs-4.1.2b.url", "u").exits(2).warns(r#"in quotes: `mcp."docs-4.1.2b".url`"#);
    quill.set("mcp.docs.urll", "u").exits(2).warns("did you mean `url`");
}
