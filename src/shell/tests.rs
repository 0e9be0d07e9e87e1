use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::*;
use crate::os::process;

fn resolved(command: &str) -> Script {
    resolve(command, Path::new("/project"), &Env::bare(Path::new("/home/me"), 0))
}

fn listed(command: &str) -> String {
    resolved(command).invocations.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}

#[test]
fn finds_what_would_run() {
    for (command, expected) in [
        ("a && b || c; d | e & f", "a; b; c; d; e; f"),
        ("x $(y `z`) # w", "z; y …; x …"),
        ("if a; then b; elif c; then d; else e; fi", "a; b; c; d; e"),
        ("for n in 1 2; do x $n; done", "x 1; x 2"),
        ("case $(a) in b) c;; esac", "a; c"),
        ("[[ $(a) == $(b) ]] && (( $(c) + 1 )); x $(( $(d) ))", "a; b; c; d; x …"),
        ("f() { x \"$@\"; f; }; f 1 '2 3'", "x 1 '2 3'; f"),
        ("f() { x; }", ""),
        ("A=1 sudo -u me env B=2 timeout -s9 5 nice -n 3 x y", "x y"),
        ("command -v x", "command -v x"),
        ("flock /tmp/l -c 'x y'; env -S 'z w'", "x y; z w"),
        ("bash -euo pipefail -c 'x \"$1\"' _ y", "x y"),
        ("eval 'x' y; trap 'z' EXIT", "x y; z"),
        ("bash <<'E'\nx\nE\ncat <<'E'\ny\nE", "x; cat"),
        ("cat <<E\n$(x)\nE", "x; cat"),
        ("echo x | sh; bash <<< y; source <(echo z)", "echo x; x; y; echo z; z"),
        ("bash script.sh; bash -n -c x", "bash script.sh; bash -n -c x"),
        ("echo a b | xargs x; y | xargs -I% z %.c", "echo a b; x a b; y; z ….c"),
        ("parallel -j2 x {} ::: a b", "x a; x b"),
        ("find . -exec x {} \\; -exec y {} +", "find . -exec x {} ; -exec y {} +; x …; y …"),
        ("A=(x y); A+=(z); \"${A[@]}\"", "x y z"),
        ("A=1; (A=2); x $A ${B:-3} ${A:+4}", "x 1 3 4"),
        ("$(which x) y", "which x; x y"),
        ("repeat 2 { x }", "x"),
        ("alias x='x y'\nx z; \\x; unalias x; x", "alias 'x=x y'; x y z; x; unalias x; x"),
        ("A=1; f() { local A=2; x $A; }; f; x $A", "x 2; x 1"),
        ("A=a.b.b; x ${A%.*} ${A/b/c} ${A//b/c} ${A/#a/c}", "x a.b a.c.b a.c.c …"),
        ("while read a b; do x $b; done <<< '1 2'", "read a b; x 2"),
    ] {
        assert_eq!(listed(command), expected, "{command}");
    }
}

#[test]
fn words_are_what_bash_makes_of_them() {
    for words in [
        r#"a\ b "c d" 'e f' g"h"'i' "" \" \\ \$x"#,
        r#""a\"b" "a\\b" "a\nb" "\$x \`y\`" 'a\b'"#,
        r"$'a\nb' $'\x2df' --for\ce \-f",
        "a\\\nb \"c\\\nd\" \\\n e",
        r#"$V "$V" x${V}y $E "$E""#,
        r#"{a,b}c "{a,b}" {a} {} a,b x{1,{2,3}} {08..10} {1..2}{a,b} \{a,b\}"#,
        r#"~ ~/a "~" a~ \~"#,
        r#""$(echo "a  b")" $(echo c d) "`echo \"e\"`" `echo f\\ g` `echo \`echo h\``"#,
        r#""$(printf '%s\n' a b)" "$(printf 'a\\n%d%%' 1)" "$(echo -e 'a\tb')""#,
        "\"$(cat <<'E'\na \\n $V \\$ `b`\nE\n)\" \"$(cat <<E\n$V \\$V \\\\ \\n \"\nE\n)\"",
        "\"$(cat <<-E\n\ta \\$V $V\n\tE\n)\"",
    ] {
        let command = format!("V='1  2'; E=; printf '%s\\0' {words}");
        let bash = Command::new("bash").args(["-c", &command]).env("HOME", "/home/me").output().unwrap();
        let expected: Vec<_> = str::from_utf8(&bash.stdout).unwrap().split_terminator('\0').collect();
        assert_eq!(resolved(&command).invocations.last().unwrap().texts()[2..], expected, "{words}");
    }
}

#[test]
fn each_branch_that_sets_a_variable_has_its_reading() {
    for (command, expected) in [
        ("if a; then V=1; elif b; then c; else V=2; fi; x $V", "2 1"),
        ("case $(a) in b) V=1;; c) V=2;; *) V=3;; esac; x $V", "3 1 2"),
        ("a && V=1 || V=2; x $V", "2 1"),
        ("V=0; if a; then V=1; fi; b && V=2 && c || d; x $V", "2"),
    ] {
        let (cwd, env) = (Path::new("/"), Env::bare(Path::new("/home/me"), 0));
        let first = resolve(command, cwd, &env);
        let others = Source::of(command).other_readings(&first, cwd, &env, &|_| None);
        let values: Vec<_> =
            [&first].into_iter().chain(&others).map(|it| it.invocations.last().unwrap().texts()[1]).collect();
        assert_eq!(values.join(" "), expected, "{command}");
    }
}

#[test]
fn only_unquoted_wildcards_glob() {
    let script = resolved(r#"x "[id]"/*.js '*' \* [; for f in *.log; do y "$f"; done"#);
    let globs: Vec<_> =
        script.invocations.iter().flat_map(Invocation::args).map(|it| it.glob.as_deref()).collect();
    assert_eq!(globs, [Some("[[]id[]]/*.js"), None, None, None, Some("*.log")]);
}

#[test]
fn follows_the_directory() {
    for (command, dir) in [
        ("cd a/../b && x", Some("/project/b")),
        ("(cd a); cd b | y; x", Some("/project")),
        ("cd; cd /a; cd -; x", Some("/home/me")),
        ("pushd a; popd; env -C b x", Some("/project/b")),
        ("cd $(y); x", None),
    ] {
        assert_eq!(
            resolved(command).invocations.last().unwrap().dir.as_deref(),
            dir.map(Path::new),
            "{command}"
        );
    }
}

#[test]
fn knows_whose_failure_would_fail_the_command() {
    for (command, decisive) in [
        ("a && b", "a b"),
        ("a; b", "b"),
        ("a | b", "b"),
        ("a || b && c", "c"),
        ("! a", ""),
        ("set -eo pipefail; a | b; c || d; e", "a b e"),
        ("bash -c 'a && b' && c", "a b c"),
    ] {
        let script = resolved(command);
        let found: Vec<_> =
            script.invocations.iter().filter(|it| it.decides_exit).map(Invocation::program).collect();
        assert_eq!(found.join(" "), decisive, "{command}");
    }
}

#[test]
fn reads_files_that_the_command_writes() {
    for command in [
        "echo a > f; echo b >> f; x",
        "{ echo a; echo b; } > g; cat g > f; x",
        "tee f <<E >/dev/null\na\nb\nE\nx",
        "cd sub; printf 'a\\nb\\n' > ../f; cd ..; x; echo c > f",
    ] {
        let script = resolved(command);
        let reader = script.invocations.iter().find(|it| it.program() == "x").unwrap();
        assert_eq!(script.read(reader, "f"), "a\nb\n", "{command}");
    }
}

#[test]
fn says_when_text_is_read_only_in_part() {
    for command in ["echo 'a; x", "if a; then x", "bash -c 'x \"'", "y $(x; fi)"] {
        assert!(resolved(command).unparsed.is_some(), "{command}");
    }
    for command in
        ["echo {a; x", "echo {a\nx", "echo {a && x }", "echo a{b | x", "echo {\"a\"; x", "echo {a x }; x"]
    {
        let script = resolved(command);
        assert!(
            script.unparsed.is_some() || script.invocations.iter().any(|it| it.program() == "x"),
            "{command}"
        );
    }
    assert_eq!(resolved(r"find . -exec x {} \; ; y '{a;' @{u}").unparsed, None);
}

#[test]
fn limits_hold() {
    let nested = |open: &str, close: &str, depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
    let walk = move || {
        for (open, close) in [("( ", " )"), ("{ ", "; }"), ("y $(", ")"), ("y \"$(", ")\""), ("eval ", "")] {
            let within = resolved(&nested(open, close, 10));
            assert!(within.invocations.iter().any(|it| it.program() == "x"), "{open}");
            let edge = resolved(&nested(open, close, 60));
            assert_eq!(edge.past_limit, None, "{open}");
            assert!(
                edge.unparsed.is_some() || edge.invocations.iter().any(|it| it.program() == "x"),
                "{open}"
            );
            for depth in [70, 5000] {
                assert_eq!(
                    resolved(&nested(open, close, depth)).past_limit,
                    Some(Limit::Depth),
                    "{open} {depth}"
                );
            }
        }
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(walk).unwrap().join().unwrap();
    assert_eq!(resolved(&"x".repeat(MAX_BYTES + 1)).past_limit, Some(Limit::Size));
    assert_eq!(resolved(&format!("{}x", "y; ".repeat(5000))).invocations.len(), 5001);
    assert_eq!(resolved(&format!("{}x", "y && ".repeat(900))).invocations.len(), 901);
    assert!(resolved(&format!("{}x", "y && ".repeat(5000))).unparsed.is_some());
    assert!(resolved(&format!("a=0123456789; {}x", "a=$a$a; ".repeat(64))).unparsed.is_some());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn any_text_resolves_to_well_formed_invocations(
        text in r#"(x|é|eval |sh -c |xargs |cd |a=|<<E\n|\nE\n|\$\(|\$\{|[ \n;&|<>(){},'"`$\\*~#]){0,30}"#
    ) {
        for (index, invocation) in resolved(&text).invocations.iter().enumerate() {
            prop_assert!(invocation.index == index && !invocation.words.is_empty());
        }
    }
}

/// One layer of syntax around a command, where `@` stands for the command and `%` for it in single quotes.
const LAYERS: [&str; 20] = [
    "a && @",
    "a || { @\n}",
    "( @\n) | a",
    "a \"$( @\n)\"",
    "v=$( @\n)",
    "a <( @\n)",
    "if a; then @\nfi",
    "if @\nthen a; fi",
    "while a; do @\ndone",
    "for i in 1; do @\ndone",
    "case $v in a) a;; *) @\n;; esac",
    "a <<'E'\n\"'(\nE\n@",
    "# it's a comment\n@",
    "a ';' \"&&\" \\| é; @",
    "[[ -n $( @\n) ]]",
    "a \"${v:-$( @\n)}\"",
    "sh -c %",
    "eval %",
    "sudo -u me timeout 5 bash -ec %",
    "echo % | bash",
];

fn layered(layers: &[&str], core: &str) -> String {
    layers.iter().fold(core.to_owned(), |inner, layer| {
        let quoted = format!("'{}'", inner.replace('\'', r"'\''"));
        if layer.contains('@') { layer.replace('@', &inner) } else { layer.replace('%', &quoted) }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 400, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_command_is_found_with_its_words_under_any_layers(
        layers in prop::collection::vec(prop::sample::select(&LAYERS[..]), 0..5),
        word in r#"[a-zé \t;&|<>(){}#$`*"\\]{0,8}"#,
    ) {
        let command = layered(&layers, &format!("x '{word}'"));
        let script = resolved(&command);
        let is_found = script.invocations.iter().any(|it| it.texts() == ["x", &word]);
        prop_assert!(is_found || script.unparsed.is_some(), "{command}");
    }
}

/// The programs that shfmt's syntax tree names outright.
fn called(node: &Value, programs: &mut BTreeSet<String>) {
    let name = node.pointer("/Args/0/Parts/0/Value").filter(|_| node["Type"] == "CallExpr");
    programs.extend(name.and_then(Value::as_str).map(str::to_owned));
    match node {
        Value::Array(items) => items.iter().for_each(|item| called(item, programs)),
        Value::Object(fields) => fields.values().for_each(|field| called(field, programs)),
        _ => {}
    }
}

#[test]
#[ignore = "needs shfmt"]
fn finds_every_command_that_shfmt_finds() {
    let cores = [
        "x",
        "x 2>&1 >$(y) <<<`z`",
        "v=($(x) \"$(y)\"); z",
        "export v=$(x) w=`y`; ! z |& w",
        "x <<E\n$(y) `z` \\$(w) ${v:=$(u)}\nE",
        "x $((1 + $(y))) ${v/$(z)/$(w)} ${v:$(u):$(t)} ${v%$(s)} ${v[$(r)]}",
        "v[$(x)]=1; (( $(y) )); for ((i = $(z); i < $(w); i++)); do u; done",
        "case $(x) in $(y) | b) z;& c) w;;& esac",
        "select v in $(x); do y; done; until z; do w; done",
        "f() { x; }; function g { y; }; f; g; time z; coproc w",
        "x {a,b} @{u} '{' \\{ a#b $# ${#v} $'\\'' ; y",
    ];
    let pairs = LAYERS.iter().flat_map(|layer| cores.map(|core| layered(&[layer], core)));
    let mut missed = Vec::new();
    for command in pairs {
        let shfmt =
            process::run(Command::new("shfmt").arg("--to-json"), command.as_bytes(), Duration::from_mins(1));
        let mut programs = BTreeSet::new();
        called(
            &serde_json::from_slice(&shfmt.expect("shfmt is installed").stdout).expect(&command),
            &mut programs,
        );
        let script = resolved(&command);
        for invocation in &script.invocations {
            programs.retain(|it| it != invocation.program() && !invocation.wrappers.contains(it));
        }
        programs.retain(|name| name != "f" && name != "g");
        missed.extend(
            (!programs.is_empty() && script.unparsed.is_none())
                .then(|| format!("{programs:?} in {command:?}")),
        );
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}
