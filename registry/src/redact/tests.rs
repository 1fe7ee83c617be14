use super::*;

#[test]
fn secrets_are_masked_and_what_surrounds_them_stays() {
    // The secret is what stands between the angle brackets.
    let cases = [
        "api_key=«abc» next=1",
        "x-api-key: «abc» sent",
        "MY_API_KEY=«abc»",
        "MAPS_KEY=«abc» MYSQL_PWD=«abc» openai_key=«abc» API_KEY_PROD=«abc» GITHUB_TOKEN_CI=«abc» developer_token=«abc»",
        r#""curl" "--api-key" "«a b»" "-v""#,
        "curl -u kim:«abc» https://example.com/?key=«abc»&sig=«abc»&n=1",
        r#"Cookie: «theme="dark"; session=abc» sent"#,
        r#"[{"name":"API_KEY","value":"«abc»"},{"type":"password","label":"Sign in"}]"#,
        r#"{"pass": "«abc»"}"#,
        r#"const apiKey: string = "«abc»";"#,
        "**API key:** «abc» and **Password**: «abc»",
        "postgres://kim:«p@ss/word»@db/app",
        r#"{"url":"postgres:\/\/kim:«abc»@db.example.com\/app"}"#,
        "the API key: «abc» failed",
        "apiKey = \"«two words»\" ok",
        "password='«it is»' ok",
        "password=«a,b&c;d(e)f» ok",
        "password=«ab(c)d» ok",
        "db.password2=«é♀»",
        "token => «abc»",
        "password:\n  «abc»\nnext",
        "password = \"\"\"«a\nb»\"\"\" ok",
        r#"{"refresh_token":"«a\"b»","max_tokens":4096}"#,
        r#"{"password": «1234», "user": "kim"}"#,
        r#"{"secret":«{"a":"}","b":[1]}»,"user":"kim"}"#,
        r#"body: "{\"api_key\":\"«a\\\"b c»\",\"n\":1}""#,
        r#"Login { user: "kim", password: «Some("a ) b")», tries: 2 }"#,
        "Login {\n    token: «Some(\n        \"abc\",\n    )»,\n}",
        r#"credentials: «Pair { id: "a", key: "b" }» ok"#,
        r#"secret: «[1, 2, 3]», n: 1"#,
        r#"secret: b"«a b»" ok"#,
        r#"[("authorization", "«Basic abc»"), ("accept", "*/*")]"#,
        r#"env["API_KEY"] = "«abc»""#,
        "password=\"«never closed»",
        "Authorization: «Basic dXNlcjpwYXNz» sent",
        "authorization=«Bearer abc» status=200",
        "Authorization: «Digest user=\"a\", response=\"b\"»\nHost: x",
        "Cookie: «a=1; b=2; c=3» sent",
        "sent Bearer «abc.def-1» today",
        r#"{"h":"Bearer «abc»","n":1}"#,
        "curl --password «abc» --verbose",
        "https://kim:«p@ss»@example.com/a@b",
        "postgres://kim:«a/b#c»@db/app",
        "redis://:«abc»@cache",
        "https://«0123456789abcdef01234567»@example.com/repo",
        "https://example.com/?api_key=«abc»&page=2",
        "key «sk-abcdef0123456789».",
        "(«sk-ant-api03-a_b-c»)",
        r"line\n«sk-abcdef0123456789»",
        r"\u{1b}[31m«sk-abcdef0123456789»\u{1b}[0m",
        "«ghp_abcdefghijklmnopqrstuvwxyz0123456789» and «AKIAABCDEFGHIJKLMNOP»",
        "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln» ok",
        "-----BEGIN RSA PRIVATE KEY-----«\nMIIB\nabc\n»-----END RSA PRIVATE KEY-----",
    ];
    for case in cases {
        let parts = || case.split(['«', '»']).enumerate();
        let text: String = parts().map(|(_, part)| part).collect();
        let expected: String =
            parts().map(|(index, part)| if index % 2 == 1 { MASK } else { part }).collect();
        assert_eq!(masked(&text), expected);
    }
}

#[test]
fn a_url_that_is_a_whole_value_loses_any_password() {
    for password in ["123/a", "a\"b", "a b", "a@b#c?d"] {
        for scheme in ["https://", ""] {
            assert_eq!(
                masked_value(&format!("{scheme}kim:{password}@example.com/v1")),
                format!("{scheme}kim:{MASK}@example.com/v1")
            );
        }
    }
    for value in [
        "git@example.com:a/b",
        "node:20@sha256:abc",
        "http://localhost:1/@a/b",
        "/bin:/opt/a@2/bin",
        "see a: b@c",
    ] {
        assert_eq!(masked_value(value), value);
    }
}

#[test]
fn colour_codes_hide_no_secret_and_stay_where_there_is_none() {
    assert_eq!(
        masked("\u{1b}[3mapi_key\u{1b}[0m\u{1b}[2m=\u{1b}[0m\"abc\""),
        "api_key=\"[REDACTED]\""
    );
    assert_eq!(masked("\u{1b}[1;31msk-abcdef0123456789\u{1b}[m"), MASK);
    assert_eq!(masked("\u{1b}[31mn=1"), "\u{1b}[31mn=1");
}

/// These would take minutes if a rule looked to the end of the text at every anchor.
#[test]
fn a_long_run_of_empty_values_is_passed_over() {
    for piece in [
        "token=&",
        "token=true&",
        "a://",
        "pwd=/a,",
        "cookie=true ",
        "--",
        "\"token\",\"a\":",
        "-u ",
    ] {
        let text = format!("?{}", piece.repeat(20_000));
        assert_eq!(masked(&text), text, "{piece}");
    }
}

#[test]
fn what_only_looks_like_a_secret_stays() {
    for text in [
        "max_tokens=4096 token_count=12 tokens=7 tokenizer=bpe",
        "task-list disk-usage-report risk-assessment sk-learn",
        "key=value cache_key=abc PWD=/srv oauth=managed",
        "jarvis::token::refresh failed",
        "https://example.com:8080/@scope/name ssh://git@example.com/repo http://[::1]:80/a@b",
        "a bearer token is needed",
        "sent to Ken: hello",
        "time_to_first_token=350 cost_per_token=0.00002 pwd=/srv use_auth=false",
        r#"{"has_token": true, "scopes": ["auth", "billing"]} missing Bearer token"#,
        "file://C:/app/node_modules/@types/node http://localhost:${PORT}/@vite/client",
        "docker run -u 1000:1000 && git push -u https://example.com/a",
        "password= user=kim",
        "--token --verbose",
        "-----BEGIN CERTIFICATE-----\nMIIB",
    ] {
        assert_eq!(masked(text), text);
    }
}

#[test]
fn any_mix_of_anchors_and_punctuation_is_masked_without_a_panic() {
    let pieces = [
        "token",
        "cookie",
        "authorization",
        "Basic",
        "digest",
        " ",
        "\n",
        "\"",
        "'",
        "\"\"\"",
        "\\",
        "(",
        ")",
        "{",
        "}",
        "[",
        "]",
        "@",
        "/",
        "?",
        "&",
        ";",
        ",",
        "é",
        "♀",
        "x",
        "b",
        "%20",
        ">",
        "PRIVATE KEY-----",
        "abcdefgh",
        "=",
        ":",
        "-",
        "--",
        "<",
        "</",
        "|",
        "!!",
        "${",
        "%22",
        "&quot;",
        "\\n",
        "value",
        "password",
        " -u",
        " -p",
        "sk-",
        "is",
        "String",
        "a1B2c3D4e5",
    ];
    let pieces: Vec<_> = pieces.into_iter().chain(anchors::words()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60_000 {
        let noise: String =
            (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let text = format!("api_key=hunter2 {noise}");
        assert!(!masked(&text).contains("hunter2"), "{text:?}");
    }
}
