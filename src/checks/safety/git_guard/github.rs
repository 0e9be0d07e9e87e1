//! The prose that `gh` would publish, and whether it credits an AI.

use super::credit::{self, Medium};
use super::text::Text;
use crate::checks::Verdict;
use crate::git::GitCommand;
use crate::shell::{Filter, Gap, Invocation, Script, Syntax};
use crate::text::is_one_of;

const GH: Syntax = Syntax::new(
    "-t --title -b --body -F --body-file -n --notes --notes-file -c --comment --subject -R --repo -B --base -H \
     --head -l --label -a --assignee --search -q --jq",
);
/// In these, `-c` and `-a` are flags.
const GH_REVIEW: Syntax = Syntax::new("-b --body -F --body-file -R --repo");
const GH_API: Syntax =
    Syntax::new("-f --raw-field -F --field --input -X --method -H --header -q --jq -t --template");

#[derive(Default)]
pub struct Prose {
    pub titles: Vec<String>,
    pub bodies: Vec<String>,
}

impl Prose {
    pub fn of(text: &Text, gh: &Invocation) -> Option<Self> {
        let words = (gh.program() == "gh").then(|| GH.parse(gh.args()))?;
        match (words.operand(0)?, words.operand(1).unwrap_or_default()) {
            ("api", _) => Some(Self::of_request(text, gh)),
            ("pr" | "issue" | "release", verb)
                if is_one_of(verb, "create new edit comment review merge close reopen") =>
            {
                let args = if verb == "review" { GH_REVIEW.parse(gh.args()) } else { words };
                let written = |options| args.values(options).map(|it| text.fill(it));
                let files = args.values("-F --body-file --notes-file").map(|file| text.read(gh, file));
                Some(Self {
                    titles: written("-t --title --subject").collect(),
                    bodies: written("-b --body -n --notes -c --comment").chain(files).collect(),
                })
            }
            _ => None,
        }
    }

    fn of_request(text: &Text, gh: &Invocation) -> Self {
        let args = GH_API.parse(gh.args());
        let mut prose = Self::default();
        for (options, reads_files) in [("-f --raw-field", false), ("-F --field", true)] {
            for (name, value) in args.values(options).filter_map(|field| field.split_once('=')) {
                let texts = match name.trim_end_matches(']').rsplit('[').next().unwrap_or(name) {
                    "title" | "commit_title" => &mut prose.titles,
                    "body" | "message" | "commit_message" => &mut prose.bodies,
                    _ => continue,
                };
                let file = value.strip_prefix('@').filter(|_| reads_files);
                texts.push(file.map_or_else(|| text.fill(value), |file| text.read(gh, file)));
            }
        }
        let is_about = |part: &str| args.operands.iter().any(|word| word.text.contains(part));
        if ["/pulls", "/issues", "/releases"].into_iter().any(is_about) {
            // A JSON body's strings stand between quotes.
            prose.bodies.extend(args.values("--input").map(|file| text.read(gh, file).replace('"', "\n")));
        }
        prose
    }
}

pub fn judge(text: &Text, gh: &Invocation) -> Option<Verdict> {
    let Prose { titles, bodies } = Prose::of(text, gh)?;
    if let Some(line) = titles.iter().chain(&bodies).find_map(|text| credit::find(text, Medium::GitHub)) {
        return Some(credit::refuse(line));
    }
    (text.env().is_some() && bodies.iter().any(|body| hides_lines(text.script, body))).then(|| {
        let fact = "the text that this would publish on GitHub cannot be known, so it cannot be checked for AI credit.";
        Verdict::block(fact, "save the text to a file first, then pass that file in a second command.")
    })
}

/// Whether a gap in `text` could be a credit line. One in mid-line is a value, such as a version or a count, and one in
/// a code block is quoted output.
fn hides_lines(script: &Script, text: &str) -> bool {
    let prose = text.split("```").step_by(2).flat_map(str::lines);
    let mut gaps = prose.filter(|line| Gap::is_all_of(line)).flat_map(Gap::within);
    gaps.any(|gap| script.source_of(gap).is_none_or(|source| may_print_prose(script, source)))
}

/// Facts about the repository or the machine are no prose, and what is on GitHub already is not published anew.
fn may_print_prose<'a>(script: &'a Script, mut source: &'a Invocation) -> bool {
    while let Some(filter) = Filter::of(source) {
        if source.program() == "grep" && Syntax::new("-e").parse(source.args()).has("-c --count -l") {
            return false;
        }
        let Some(writer) = script.writer_of(source).filter(|_| filter.files == ["-"]) else { return true };
        source = writer;
    }
    match GitCommand::of(source) {
        Some(git) => {
            git.verb == "cat-file" || git.verb == "show" && git.words.iter().any(|it| it.text.contains(':'))
        }
        None => {
            !is_one_of(source.program(), "gh date wc basename dirname whoami hostname uname nproc ls tree du")
                && source.texts()[1..] != ["--version"]
        }
    }
}
