use super::{anchors, keys};
use crate::redact::*;

#[test]
fn secrets_are_masked_and_what_surrounds_them_stays() {
    // In each case, the text between « and » is the secret that must be masked.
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
        "https://example.com/unleash/42?instance_id=«abc»&app_name=production",
        r"/features?app_name=a\u0026instance_id=«abc» /features?a=b&amp;INSTANCE_ID=«abc»",
        "sent «glffct-q7Lm2X-v9Rt4K_q7Lm2X» and «glrt-q7Lm2X-v9Rt4K_q7Lm2X»",
        "sent «AQ.Ab8RN6-q7Lm2Xv_9Rt4Kq7-Lm2Xv9Rt_4Kq7Lm2Xv-9Rt4Kq7L».",
        "key «sk-abcdef0123456789».",
        "(«sk-ant-api03-a_b-c»)",
        r"line\n«sk-abcdef0123456789»",
        r"\u{1b}[31m«sk-abcdef0123456789»\u{1b}[0m",
        "«ghp_abcdefghijklmnopqrstuvwxyz0123456789» and «AKIAABCDEFGHIJKLMNOP»",
        "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln» ok",
        "-----BEGIN RSA PRIVATE KEY-----«\nMIIB\nabc\n»-----END RSA PRIVATE KEY-----",
        "password=«a» token=«valid» secret=«off-by-one» password=«no,b» api_key: «MyOwnKey»",
        "bind_pw=«abc» upload -p «q7Lm2Xv9Rt4K» Authorization: «SharedKey kim:abc»",
        "password: !vault |\n  «abc»\ntoken: !!str «abc»",
        "signing_key: |-\n  «one\n\n  two»\nport: 80",
        r"db:\n  password: >\n    «one\n    two»\n  port: 80",
        "passwords:\n  «- one\n  - two»\nport: 80",
        "passphrase: «three plain words»\nport: 80",
        "- name: SMTP_PASSWORD\n  value: «abc»\n- name: PORT\n  value: 25",
        "<a:ClientSecret lang=\"en\">«a b»</a:ClientSecret>",
        "<secret><![CDATA[«a<b»]]></secret>",
        "<key>AuthToken</key> <string>«abc»</string>",
        "<entry name='db.password'>«abc»</entry> <entry name='token' value='«abc»'/>",
        "&quot;cookie&quot;: &quot;«a b»&quot; next=%2F%3Ftoken%3D«abc»",
        r#"Some(RefreshToken("«abc»")) Secret { inner: "«q7Lm2Xv9Rt4K»" }"#,
        "Password(\n    \"«abc»\",\n)",
        r#"["run", "--token", "«abc»", "-v"]"#,
        "curl -sSu «q7Lm2Xv9Rt4K»: -H 'Accept: a' --cookie '«a=b»' example.com",
        "mysqldump -u kim -p«abc» shop && sshpass -p «abc» ssh -p 22 host",
        "echo «abc» | podman login --password-stdin",
        "htpasswd -b users kim «abc»",
        "create user kim identified by '«abc»'",
        "kim:«abc»@tcp(db)/shop oracle:thin:kim/«abc»@db",
        "the password for kim was «hunter22» and API key given: «q7Lm2Xv9Rt4K»",
        "maps_key=«q7Lm2Xv9Rt4K» CI_TOKEN_DEPLOY=«q7Lm2Xv9Rt4K»",
        "with Basic «a2ltOmFiYw==» set",
        "truncated Basic «a2ltOmFiY» and Basic «a2ltOmFiY2» and Basic «a2ltOmFiY2R»",
        "https://discord.com/api/webhooks/12/«q7Lm2Xv9Rt4Kq7Lm2Xv9Rt4K»?wait=true",
    ];
    for case in cases {
        let parts = || case.split(['«', '»']).enumerate();
        let text: String = parts().map(|(_, part)| part).collect();
        let expected: String =
            parts().map(|(index, part)| if index % 2 == 1 { MASK } else { part }).collect();
        assert_eq!(masked(&text), expected);
        assert_eq!(masked(&expected), expected, "masking twice changes it");
    }
}

#[test]
fn any_password_is_masked_in_a_value_that_is_only_a_url() {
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
        "vertex:claude-3@20240229",
        "vertex:text-bison@001",
        "npm:left-pad@1.3.0",
        "mailto:me@example.com",
    ] {
        assert_eq!(masked_value(value), value);
    }
    for value in ["kim:hunter2@10.0.0.1", "kim:hunter2@123", "http://kim:hunter2@default"] {
        assert!(!masked_value(value).contains("hunter2"), "{value}");
    }
}

#[test]
fn secrets_are_found_among_colour_codes_and_other_coloured_text_is_unchanged() {
    assert_eq!(
        masked("\u{1b}[3mapi_key\u{1b}[0m\u{1b}[2m=\u{1b}[0m\"abc\""),
        "api_key=\"[REDACTED]\""
    );
    assert_eq!(masked("\u{1b}[1;31msk-abcdef0123456789\u{1b}[m"), MASK);
    assert_eq!(masked("\u{1b}[31mn=1"), "\u{1b}[31mn=1");
}

/// These cases would take minutes if a rule read to the end of the text at every repetition.
#[test]
fn text_that_only_looks_like_a_secret_is_unchanged() {
    for text in [
        "max_tokens=4096 token_count=12 tokens=7 tokenizer=bpe",
        "task-list disk-usage-report risk-assessment sk-learn",
        "key=value cache_key=abc PWD=/srv oauth=managed",
        "instance_id=i-0a1b2c3d4e5f6a7b8 /spans?trace_id=q7Lm2Xv9Rt4K",
        "FAQ.q7Lm2Xv9Rt4Kq7Lm2Xv9Rt4Kq7Lm2Xv9Rt4K AQ.md",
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
        "unexpected token: `)` and expected token: identifier",
        "cannot read the secret: access denied",
        "fn check(password: &str, token: Option<Token>) { let token = next; }",
        "api_key: ${API_KEY} token=$CI_TOKEN Authorization: Bearer <your token>",
        "cat: /run/secrets: Is a directory",
        "page_token=q7Lm2Xv9Rt4K SORT_KEY=name key_id=q7Lm2Xv9Rt4K request_id=q7Lm2Xv9Rt4K",
        "lock_key=123e4567-e89b-12d3-a456-426614174000 token_file=/srv/a1b2/c3d4.txt",
        "podman run -u app:app image; mysql -p shop; curl -b jar.txt example.com",
        "Basic setup is done, and Vec<Token> is <b>empty</b>",
        "npm_config_some_quite_long_option_name_with_many_words",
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

fn random_key(random: &mut fastrand::Rng, length: usize) -> String {
    (0..length).map(|_| random.alphanumeric()).collect()
}

#[test]
fn every_key_in_the_table_is_masked_at_any_place_in_a_text() {
    let mut random = fastrand::Rng::with_seed(2);
    for (index, (prefix, min_len)) in keys::KEY_PREFIXES.iter().enumerate() {
        let (before, key) = (" ".repeat(index % 20), random_key(&mut random, *min_len));
        assert_eq!(masked(&format!("{before}{prefix}{key}")), format!("{before}{MASK}"));
    }
}

#[test]
fn a_known_secret_is_masked_at_any_place_and_length() {
    let mut random = fastrand::Rng::with_seed(3);
    let masker = Masker::default();
    for length in 8..24 {
        let secret = random_key(&mut random, length);
        masker.add_secret(&secret);
        for (before, after) in (0..12).flat_map(|before| (0..6).map(move |after| (before, after))) {
            let (before, after) =
                ("é".repeat(before / 2) + &"x".repeat(before % 2), "y".repeat(after));
            assert_eq!(
                masker.mask(&format!("{before}{secret}{after}")),
                format!("{before}{MASK}{after}")
            );
        }
    }
    masker.add_secret("7 chars");
    assert_eq!(masker.mask("7 chars"), "7 chars");
}

#[test]
fn a_known_secret_is_masked_in_its_escaped_forms_and_its_parts() {
    let masker = Masker::default();
    masker.add_secrets(["a\"b\\c/d é&", "first line\nsecond line", "Bearer abcdefgh"]);
    for form in [
        "a\"b\\c/d é&",
        r#"a\"b\\c/d é&"#,
        r#"a\\\"b\\\\c/d é&"#,
        r#"a\"b\\c\/d é&"#,
        r#"a\"b\\c/d \u00e9&"#,
        "a%22b%5Cc%2Fd%20%C3%A9%26",
        "a&quot;b\\c/d é&amp;",
        r"first line\nsecond line",
        "second line",
        "abcdefgh",
    ] {
        assert_eq!(masker.mask(&format!("got {form}.")), format!("got {MASK}."), "{form}");
    }
}

#[test]
fn json_with_half_a_surrogate_pair_or_a_raw_control_character_is_still_masked_as_json() {
    let masker = Masker::default();
    for text in [r"\ud83d", r"\ud83d\n", r"\ude00", "a\tb\\n"] {
        assert_eq!(
            masker.mask(&format!(r#"{{"text":"{text}","password":1234}}"#)),
            format!(r#"{{"text":"{text}","password":"{MASK}"}}"#)
        );
    }
}

#[test]
fn a_masked_json_string_keeps_its_control_characters_escaped() {
    assert_eq!(
        Masker::default().mask(r#"["\u009b\u007f\b\n\"é token=abc"]"#),
        r#"["\u009b\u007f\b\n\"é token=[REDACTED]"]"#
    );
}

#[test]
fn a_known_secret_does_not_stop_the_rules_from_finding_an_overlapping_one() {
    let masker = Masker::default();
    masker.add_secrets(["password", "two words", "words again"]);
    assert_eq!(masker.mask("password=abc"), format!("{MASK}={MASK}"));
    assert_eq!(masker.mask("token=two words again!"), format!("token={MASK}!"));
}

/// This would take hours if each session copied the secrets of all other sessions.
#[test]
fn the_secrets_of_very_many_sessions_are_masked_and_then_freed() {
    let (masker, mut random) = (Masker::default(), fastrand::Rng::with_seed(4));
    let secrets: Vec<_> = (0..50_000).map(|_| random_key(&mut random, 12)).collect();
    let count_masked =
        || secrets.iter().filter(|secret| masker.known_secrets().masked(secret).is_some()).count();
    let sessions: Vec<_> =
        secrets.iter().map(|secret| masker.add_session_secrets([secret.as_str()])).collect();
    assert_eq!(count_masked(), secrets.len());
    drop(sessions);
    // The secrets of the last 256 sessions stay masked. Up to 256 older secrets may not have been
    // removed yet.
    assert!((256..=512).contains(&count_masked()));
}
