//! Programs that only run another program.

use super::{Args, Syntax, Word};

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
