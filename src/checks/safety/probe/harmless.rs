//! The forms of listing and filtering programs that can neither write nor run anything.

use super::sed::is_plain_sed;
use crate::git::GitCommand;
use crate::shell::{Invocation, Syntax, Word};
use crate::text::is_one_of;

pub fn only_reads(invocation: &Invocation) -> bool {
    let words = invocation.args();
    let args = |valued| Syntax::new(valued).parse(words);
    let has_options_in = |allowed| args("").options.iter().all(|(name, _)| is_one_of(name, allowed));
    match invocation.program() {
        "find" => invocation.only_finds(),
        "ls" | "grep" | "egrep" | "fgrep" | "cut" | "tr" | "head" | "realpath" | "readlink" => true,
        "seq" => words.iter().all(|word| word.text.parse::<i16>().is_ok()),
        "tail" => {
            // `+2f` is an old way to say "follow".
            let follows = |word: &&Word| word.text.starts_with('+') && word.text[1..].parse::<u32>().is_err();
            !args("-n").has("-f -F --follow") && !args("-n").operands.iter().any(follows)
        }
        "sort" => args("-k -t").options.iter().all(|(name, _)| is_one_of(name, "-k -t -r -n -u -z -V -f")),
        "uniq" => words.is_empty(),
        "rg" => has_options_in("-l --files --files-with-matches -g --glob -i -F -0 --null -v"),
        "awk" => {
            matches!(args("-F").operands[..], [program] if is_plain_awk(&program.text))
                && args("-F").options.iter().all(|it| it.0 == "-F")
        }
        "sed" => {
            let args = args("-e");
            let mut programs: Vec<_> = args.values("-e").collect();
            let files = args.operands.len().saturating_sub(usize::from(programs.is_empty()));
            programs.extend(args.operand(0));
            files == 0
                && programs.into_iter().all(is_plain_sed)
                && args.options.iter().all(|(name, _)| is_one_of(name, "-n -E -r -e"))
        }
        _ => false,
    }
}

/// Without redirects, pipes, loops or the calls that reach outside, awk can only print.
fn is_plain_awk(program: &str) -> bool {
    let actions = program.find('{').map_or("", |start| &program[start..]);
    let words = "system getline ARGV while for func @";
    !actions.contains(['>', '|'])
        && !program.contains("\\\n")
        && !words.split(' ').any(|it| program.contains(it))
}

pub fn only_lists(git: &GitCommand) -> bool {
    let args = git.args("--merged --no-merged --contains --format --sort --points-at");
    let has_options_in = |allowed| args.options.iter().all(|(name, _)| is_one_of(name, allowed));
    // These would start a viewer for the manual, or the program that checks signatures.
    if git.words.iter().any(|word| word.text == "--help" || word.text.contains("signature")) {
        return false;
    }
    let words: Vec<_> = git.words.iter().map(|word| word.text.as_str()).collect();
    match git.verb {
        "ls-files" | "for-each-ref" | "rev-parse" => true,
        "status" => !args.has("-v --verbose"),
        "diff" => {
            args.has("--name-only")
                && has_options_in("--name-only --cached --staged --diff-filter --relative -z")
        }
        "branch" => {
            (args.operands.is_empty() || args.has("--list"))
                && has_options_in(
                    "--list --merged --no-merged --contains --format --sort --points-at --show-current --no-color -a -r -v",
                )
        }
        // It hands whatever follows to `git log`, even after a `--`.
        "stash" => {
            matches!(words[..], ["list"] | ["list", "--format=%gd" | "--pretty=%gd" | "--pretty=format:%gd"])
        }
        // `%G` would start the program that checks signatures, as might a format of the repository's own.
        "log" | "show" => {
            let is_count = |name: &str| name[1..].parse::<u8>().is_ok();
            let allowed =
                "-n -s --max-count --format --pretty --reverse --no-merges --no-patch --first-parent";
            args.options.iter().all(|(name, _)| is_count(name) || is_one_of(name, allowed))
                && args.value("--format --pretty").is_some_and(|it| it.contains('%') && !it.contains('G'))
                // Git takes a format only after a `=`, and the next word for an option.
                && !words.contains(&"--format")
                && (git.verb == "log" || args.has("-s --no-patch"))
        }
        "worktree" => words.first() == Some(&"list"),
        _ => false,
    }
}

/// Reading from a pipe or a device takes what was there, or never ends.
pub fn names_stream(invocation: &Invocation) -> bool {
    let values = invocation.args().iter().flat_map(|word| {
        let text = word.text.as_str();
        [Some(text), text.split_once('=').map(|it| it.1), text.strip_prefix("-f")]
    });
    let mut files =
        values.flatten().filter_map(|text| invocation.path(&text.into())).filter(|it| it != "/dev/null");
    files.any(|file| file.metadata().is_ok_and(|meta| !meta.is_file() && !meta.is_dir()))
}
