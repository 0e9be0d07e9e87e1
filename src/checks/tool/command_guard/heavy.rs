//! Which commands are heavy.

use crate::git::GitCommand;
use crate::shell::{Args, Input, Invocation, Syntax, Word};
use crate::text::is_one_of;

const HEAVY: &str = "npm npx pnpm pnpx yarn bun bunx pip poetry uv uvx conda make cmake gradle gradlew mvn mvnw ant \
    bazel buck ninja tsc swc esbuild rollup vite webpack turbo pytest py.test jest vitest mocha jasmine karma cypress \
    playwright ctest flutter go cargo dotnet firebase gcloud aws az kubectl helm terraform pulumi serverless vercel \
    netlify heroku psql mysql mongosh redis-cli sqlite3 prisma knex alembic flyway liquibase docker docker-compose \
    podman vagrant ansible ansible-playbook";
/// For these `-v` is "verbose", and a word like `version` is a target, a path or a database.
const TAKES_TARGETS: &str =
    "pytest py.test ctest ninja ant mocha jasmine karma psql mysql mongosh sqlite3 python";

const PYTHON: Syntax = Syntax::new("-c -m -W -X").in_order();
const NODE: Syntax = Syntax::new(
    "-e --eval -p --print -r --require --import --loader --input-type --env-file -C --conditions",
)
.in_order();

/// The program, without the version in `python3.12` or `pip3`.
pub fn tool(invocation: &Invocation) -> &str {
    match invocation.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        name @ ("python" | "pip") => name,
        "nodejs" => "node",
        _ => invocation.program(),
    }
}

pub fn is_heavy(invocation: &Invocation) -> bool {
    let (tool, words) = (tool(invocation), invocation.args());
    let is_heavy = match tool {
        "python" => runs_python(words),
        "node" => runs_node(words),
        "deno" => verb_is(words, "", "-q --quiet", "run task"),
        "gh" => changes_github(invocation),
        "npm" => {
            !verb_is(words, "--prefix -w --workspace --registry", "-g --global --json", "view info ls list")
        }
        "go" => !verb_is(words, "-C", "", "env") || Syntax::new("").parse(words).has("-w -u"),
        "docker" => !verb_is(words, "-c --context -H --host --config", "", "ps images inspect logs stats"),
        "kubectl" => !verb_is(words, "-n --namespace --context --kubeconfig --cluster", "-A", "get describe"),
        "sqlite3" => !only_reads_sqlite(invocation),
        _ => GitCommand::of(invocation).map_or_else(|| is_one_of(tool, HEAVY), |git| reaches_remote(&git)),
    };
    is_heavy && !is_query(tool, words)
}

/// Whether the subcommand is one of `verbs`. After an option that we do not know, the word may be its value.
fn verb_is(words: &[Word], valued: &'static str, flags: &str, verbs: &str) -> bool {
    let args = Syntax::new(valued).in_order().parse(words);
    args.options.iter().all(|(name, value)| value.is_some() || is_one_of(name, flags))
        && args.operand(0).is_some_and(|verb| is_one_of(verb, verbs))
}

/// Whether it only asks for a version or for help.
fn is_query(tool: &str, words: &[Word]) -> bool {
    let texts: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
    let has_subcommands = !is_one_of(tool, TAKES_TARGETS) && tool != "node";
    let is_option = |text: &&str| text.starts_with('-');
    match texts[..] {
        ["--version" | "-version" | "-help"]
        | [_, "--version"]
        | ["compose", "version"]
        | ["-m", _, "--help" | "--version" | "-h" | "-V"] => true,
        ["-v"] => has_subcommands,
        ["-V"] => tool != "ctest",
        ["help", ..] => has_subcommands && (tool != "make" || texts.len() == 1),
        // These three take `version` for a script, a target or a request to raise it.
        ["version", ref rest @ ..] => {
            has_subcommands && !is_one_of(tool, "make yarn npx") && rest.iter().all(is_option)
        }
        // After `run NAME`, an option belongs to whatever is run.
        [ref lead @ .., "--help" | "-h"] => {
            !lead.iter().any(is_option) && !lead.iter().rev().skip(1).any(|word| is_one_of(word, "run exec"))
        }
        _ => false,
    }
}

/// The first of `-c` and `-m`, which ends the interpreter's own options.
fn python_program<'a>(args: &Args<'a>) -> Option<(bool, &'a str)> {
    let (name, value) = args.options.iter().find(|(name, _)| is_one_of(name, "-c -m"))?;
    Some((name == "-m", (*value)?))
}

fn runs_python(words: &[Word]) -> bool {
    let args = PYTHON.parse(words);
    match python_program(&args) {
        Some((is_module, name)) => is_module && is_one_of(name, "pytest unittest pip"),
        None => args.operand(0).is_some_and(|script| script != "-"),
    }
}

fn runs_node(words: &[Word]) -> bool {
    const ACTS: &str = "child_process worker_threads execa spawn fork eval Function vm writeFile appendFile \
        createWriteStream writev copyFile cp rename rm rmdir unlink mkdir mkdtemp truncate chmod chown symlink";
    let args = NODE.parse(words);
    let code = match args.value("-e --eval -p --print") {
        // In `-pe CODE` and `-p -e CODE`, the value of `-p` is the other option.
        Some("e" | "-e") => args.operand(0),
        code => code,
    };
    let Some(code) = code else {
        return args.has("--test")
            || args.operand(0).is_some_and(|script| script != "-") && !args.has("-c --check");
    };
    code.split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|name| name == "writeSync" || is_one_of(name.trim_end_matches("Sync"), ACTS))
}

fn reaches_remote(git: &GitCommand) -> bool {
    let args = || git.args("-o --push-option --server-option --depth -j --jobs");
    match git.verb {
        "clone" => true,
        "push" => !args().is_on("-n --dry-run", "--no-dry-run"),
        "pull" => !args().is_on("--dry-run", "--no-dry-run"),
        "fetch" => {
            let args = args();
            // The first operand is the remote, and a URL has a colon.
            args.has("-p -P --prune --prune-tags -f --force")
                || args.operands.iter().skip(1).any(|refspec| refspec.text.contains(['+', ':']))
        }
        _ => false,
    }
}

/// Whether it is a `gh` call that changes something other than comments.
fn changes_github(invocation: &Invocation) -> bool {
    const METHOD: &str = "-X --method";
    const FIELDS: &str = "-f -F --field --raw-field --input";
    let args = Syntax::new("-R --repo -X --method -f -F --field --raw-field --input -H --header -q --jq")
        .parse(invocation.args());
    let verbs = match (args.operand(0).unwrap_or_default(), args.operand(1)) {
        ("api", Some("graphql")) => {
            let may_mutate = |field: &str| field.starts_with("query=@") || field.contains("mutation");
            return args.has("--input") || args.values(FIELDS).any(may_mutate);
        }
        ("api", _) => {
            let writes = |method: &str| !is_one_of(&method.to_ascii_uppercase(), "GET HEAD");
            return args.value(METHOD).map_or_else(|| args.has(FIELDS), writes);
        }
        ("pr", Some("review")) => return !args.has("-c --comment"),
        ("pr", _) => "create new merge close reopen edit ready lock unlock update-branch revert",
        ("issue", _) => "create new close reopen edit delete transfer pin unpin lock unlock",
        ("release", _) => "create new delete edit upload delete-asset",
        ("repo", _) => "create new delete edit fork rename archive unarchive sync",
        ("secret", _) => "set delete remove",
        ("workflow", _) => "run",
        _ => "",
    };
    args.operand(1).is_some_and(|verb| is_one_of(verb, verbs))
}

fn only_reads_sqlite(invocation: &Invocation) -> bool {
    const VALUED: &str = "cmd separator newline nullvalue vfs";
    const READING: &str = ".tables .schema .fullschema .indexes .indices .databases .dbinfo .dump .header .headers \
        .mode .width .separator .nullvalue .timer .timeout .show .print .help .quit .exit";
    let mut is_readonly = false;
    let mut operands = Vec::new();
    let mut statements = Vec::new();
    let mut words = invocation.args().iter();
    // Its long options have one dash, so they are not getopt's.
    while let Some(word) = words.next() {
        match word.text.strip_prefix('-').map(|name| name.trim_start_matches('-')) {
            Some("readonly") => is_readonly = true,
            Some("init" | "A") => return false,
            Some(name) if is_one_of(name, VALUED) => {
                statements.extend(words.next().filter(|_| name == "cmd"));
            }
            Some(_) => {}
            None => operands.push(word),
        }
    }
    let only_reads = |sql: &str| {
        let sql = sql.to_lowercase();
        let commands =
            sql.lines().filter_map(|line| line.split_whitespace().next().filter(|it| it.starts_with('.')));
        let mut names = sql.split(|c: char| !c.is_alphanumeric() && c != '_');
        commands.into_iter().all(|command| is_one_of(command, READING))
            && !names.any(|name| is_one_of(name, "attach vacuum writefile load_extension"))
    };
    is_readonly
        && invocation.stdin == Input::Inherited
        && operands.iter().skip(1).chain(&statements).all(|word| word.known().is_some_and(only_reads))
}
