//! Programs that only run another program.

use super::script::program_name;
use super::{Args, Syntax, Word};
use crate::text::is_one_of;

pub struct Wrapper {
    syntax: Syntax,
    /// Operands of its own that come before the command, such as a duration.
    own_operands: usize,
    /// Options with which it runs nothing.
    queries: &'static str,
    /// Options that name the directory to run in.
    chdir: &'static str,
}

/// What a wrapper runs.
pub struct Wrapped<'a> {
    pub words: Vec<Word>,
    pub variables: Vec<(String, String)>,
    pub dir: Option<&'a str>,
}

impl Wrapper {
    pub fn named(program: &str) -> Option<Self> {
        let (valued, own_operands, queries, chdir) = match program {
            "builtin" | "noglob" | "nocorrect" | "nohup" | "setsid" | "unbuffer" | "chronic" | "busybox" => {
                ("", 0, "", "")
            }
            "command" => ("", 0, "-v -V", ""),
            "exec" => ("-a", 0, "", ""),
            "env" => ("-u --unset -C --chdir -P", 0, "", "-C --chdir"),
            "sudo" => (
                "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -r -t -T -U",
                0,
                "-l --list -v -e",
                "-D --chdir",
            ),
            "doas" => ("-u -C", 0, "", ""),
            "timeout" | "gtimeout" => ("-s --signal -k --kill-after", 1, "", ""),
            "time" | "gtime" => ("-f --format -o --output", 0, "", ""),
            "nice" => ("-n --adjustment", 0, "", ""),
            "ionice" => ("-c --class -n --classdata", 0, "-p", ""),
            "taskpolicy" => ("-c -d -g -t -l", 0, "-p", ""),
            "taskset" | "chrt" => ("", 1, "-p", ""),
            "stdbuf" => ("-i -o -e --input --output --error", 0, "", ""),
            "caffeinate" => ("-t -w", 0, "", ""),
            "flock" => ("-w --timeout --wait -E --conflict-exit-code", 1, "", ""),
            "strace" | "ltrace" => ("-e -o -p -s -u -E -P", 0, "", ""),
            "xvfb-run" => ("-n -s -e -f -p -w --server-args --server-num", 0, "", ""),
            "proxychains" | "proxychains4" | "torsocks" | "ssh-agent" => ("-f -t -a", 0, "", ""),
            _ => return None,
        };
        Some(Self { syntax: Syntax::new(valued).in_order(), own_operands, queries, chdir })
    }

    pub fn unwrap<'a>(&self, args: &'a [Word]) -> Option<Wrapped<'a>> {
        let args: Args<'a> = self.syntax.parse(args);
        let mut rest = args.operands.get(self.own_operands..).filter(|_| !args.has(self.queries))?;
        // `env -` is `env -i`.
        if rest.first()?.text == "-" {
            rest = &rest[1..];
        }
        let mut variables = Vec::new();
        while let Some((name, value)) = rest.first()?.text.split_once('=')
            && shuck_ast::is_shell_variable_name(name)
        {
            variables.push((name.to_owned(), value.to_owned()));
            rest = &rest[1..];
        }
        let mut words: Vec<Word> = rest.iter().copied().cloned().collect();
        // `flock FILE -c TEXT` and `env -S TEXT` hand over a whole command line.
        if words[0].text == "-c" {
            words.insert(0, "sh".into());
        } else if args.has("-S") && words[0].text.contains(' ') {
            words.insert(0, "eval".into());
        }
        Some(Wrapped { words, variables, dir: args.value(self.chdir) })
    }
}

/// The tool that a project's runner, such as `uv run`, is asked for, if it is one that a safety guard watches. The
/// runner stays an invocation of its own, since what else it does is of interest too.
pub fn run_by_runner(words: &[Word]) -> Option<Vec<Word>> {
    let is_runner = match (program_name(&words[0]), words.get(1)?.text.as_str()) {
        ("npx" | "bunx" | "dotenv", _) => true,
        (
            "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "pixi" | "conda" | "devbox" | "doppler" | "op",
            verb,
        ) => verb == "run",
        ("npm" | "pnpm" | "yarn" | "bundle" | "direnv" | "mise" | "asdf", verb) => {
            is_one_of(verb, "exec x dlx rimraf")
        }
        _ => false,
    };
    // Further on, such a word is more likely an argument of some other tool.
    let is_watched = |word: &Word| is_one_of(&word.text, "git gh rm rimraf");
    let follows_runner =
        |word: &Word| word.text.starts_with(['-', '.']) || is_one_of(&word.text, "run exec x dlx");
    let start = 1 + words[1..].iter().position(|word| !is_runner || !follows_runner(word))?;
    let after_separator = || words.iter().position(|word| word.text == "--").map(|at| at + 1);
    let tool =
        |at: usize| words.get(at).filter(|word| is_runner && is_watched(word)).map(|_| words[at..].to_vec());
    tool(start).or_else(|| tool(after_separator()?))
}
