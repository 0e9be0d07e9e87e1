//! Programs that run a command for each item of a list: `xargs`, `parallel` and `find`.

use std::ops::Range;

use super::bytes::text_of;
use super::flow::records;
use super::launch::joined;
use super::walk::{Frame, Walker};
use super::{Gap, Input, Invocation, Sink, Syntax, Word};
use crate::text::is_one_of;

const XARGS: Syntax =
    Syntax::new("-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars")
        .attached("-i -l -e")
        .in_order();
const PARALLEL: Syntax =
    Syntax::new("-j -P -n -N -L -I -a -S -d --jobs --colsep --halt --joblog --timeout --delay --retries")
        .in_order();
const RUNS: &str = "-exec -execdir -ok -okdir";

/// `words` with each `placeholder` replaced by `item`.
fn filled<'w>(words: impl IntoIterator<Item = &'w Word>, placeholder: &str, item: &str) -> Vec<Word> {
    let fill = |word: &Word| {
        if word.text.contains(placeholder) {
            word.text.replace(placeholder, item).into()
        } else {
            word.clone()
        }
    };
    words.into_iter().map(fill).collect()
}

/// Where each action stands among the words of a `find`, its arguments included.
fn find_actions(words: &[Word]) -> Vec<Range<usize>> {
    let mut actions = Vec::new();
    let mut at = 0;
    while let Some(word) = words.get(at) {
        let rest = &words[at..];
        let length = match word.text.as_str() {
            "-delete" | "-print" | "-print0" | "-ls" => 1,
            "-printf" | "-fprint" | "-fprint0" | "-fls" => 2,
            "-fprintf" => 3,
            runs if is_one_of(runs, RUNS) => {
                1 + rest.iter().position(|word| is_one_of(&word.text, "; +")).unwrap_or(rest.len())
            }
            _ => 0,
        };
        actions.extend((length > 0).then(|| at..words.len().min(at + length)));
        at += length.max(1);
    }
    actions
}

impl Invocation {
    /// Whether this is a `find` that does nothing but print.
    pub fn only_finds(&self) -> bool {
        let acts = |word: &Word| {
            is_one_of(&word.text, RUNS) || is_one_of(&word.text, "-delete -rm -fprint -fprint0 -fprintf -fls")
        };
        self.program() == "find" && !self.args().iter().any(acts)
    }
}

impl Walker<'_> {
    pub fn xargs(&mut self, words: &[Word], variables: &[(String, String)], frame: &Frame) -> Option<String> {
        let args = XARGS.parse(words);
        args.operands.first()?;
        let input = match args.value("-a --arg-file") {
            Some(file) => {
                let stdin = Input::File(Word::from(file).path_from(self.scope.dir.as_deref()));
                self.rehearsed_input(&Frame { stdin, ..Frame::default() })
            }
            None => self.input(frame),
        };
        let input = input.unwrap_or_else(|| Gap::Unknown.into());
        let frame = Frame { stdin: Input::Inherited, ..frame.clone() };
        let command = args.operands.iter().copied();
        let placeholder = args.value("-I -J -i --replace").or(args.has("-i --replace").then_some("{}"));
        if let Some(placeholder) = placeholder.filter(|placeholder| !placeholder.is_empty()) {
            let commands = records(&input).map(|line| filled(command.clone(), placeholder, line.trim()));
            return Some(commands.map(|words| self.launch_paid(words, variables, &frame)).collect());
        }
        let items: Vec<Word> = if args.has("-0 --null -d --delimiter") {
            records(&input).map(Word::from).collect()
        } else {
            input.split_whitespace().map(Word::from).collect()
        };
        if items.is_empty() && !args.has("-r --no-run-if-empty") {
            return Some(self.launch_paid(command.cloned().collect(), variables, &frame));
        }
        let batch =
            args.value("-n -L --max-args").and_then(|count| count.parse().ok()).unwrap_or(items.len());
        let commands =
            items.chunks(batch.max(1)).map(|items| command.clone().chain(items).cloned().collect());
        Some(commands.map(|words| self.launch_paid(words, variables, &frame)).collect())
    }

    pub fn parallel(&mut self, words: &[Word], frame: &Frame) -> Option<String> {
        let args = PARALLEL.parse(words);
        let listed = args.operands.iter().position(|word| word.text.starts_with(":::"));
        let (command, items) = args.operands.split_at(listed.unwrap_or(args.operands.len()));
        let unknown = String::from(Gap::Unknown);
        let items: Vec<&str> = match (items.split_first(), frame.stdin.text()) {
            (Some((mark, items)), _) if mark.text == ":::" => items.iter().map(|item| &*item.text).collect(),
            (None, Some(text)) => records(text).collect(),
            _ if command.is_empty() => return None,
            _ => vec![&unknown],
        };
        let placeholder = args.value("-I").unwrap_or("{}");
        let template = joined(command.iter().copied());
        let frame = Frame { stdin: Input::Inherited, ..frame.clone() };
        let run = |item: &str| {
            let has_place = template.contains(placeholder);
            let text =
                if has_place { template.replace(placeholder, item) } else { format!("{template} {item}") };
            self.subshell(|walker| walker.text(&text, &frame))
        };
        Some(items.into_iter().map(run).collect())
    }

    /// Starts what `find` would. In a rehearsal, `-delete` is an `rm -d` of what it finds.
    pub fn find(&mut self, find: &Invocation, frame: &Frame) {
        let frame = frame.ignoring_failure().inside("find");
        let actions = find_actions(&find.words);
        for action in &actions {
            let removal = ["rm", "-d", "--", "{}"].map(Word::from);
            let (name, words) = (&find.words[action.start].text, &find.words[action.start + 1..action.end]);
            let command = match name.as_str() {
                "-delete" if self.rehearsal.is_some() => &removal,
                name if !is_one_of(name, RUNS) => continue,
                _ if words.last().is_some_and(|word| is_one_of(&word.text, "; +")) => {
                    &words[..words.len() - 1]
                }
                _ => words,
            };
            let found = self.found(find, &actions, action);
            let found = found.unwrap_or_else(|| vec![Gap::Output(find.index).into()]);
            let takes_all = words.last().is_some_and(|word| word.text == "+")
                || command.first().is_some_and(|word| word.text == "rm");
            self.subshell(|walker| {
                if name.ends_with("dir") {
                    walker.scope.dir = None;
                }
                match command.split_last() {
                    Some((last, lead)) if takes_all && last.text == "{}" && !found.is_empty() => {
                        walker.launch_paid([lead, &found].concat(), &[], &frame);
                    }
                    _ => {
                        for file in &found {
                            walker.launch_paid(filled(command, "{}", &file.text), &[], &frame);
                        }
                    }
                }
            });
        }
    }

    /// The absolute paths that reach one action, asked for by a `find` that prints there and acts nowhere.
    fn found(&self, find: &Invocation, actions: &[Range<usize>], wanted: &Range<usize>) -> Option<Vec<Word>> {
        self.rehearsal?;
        let mut query = Invocation { stdout: Sink::Captured, ..find.clone() };
        for action in actions.iter().rev() {
            query.words.splice(action.clone(), [if action == wanted { "-print0" } else { "-true" }.into()]);
        }
        let absolute = |file: &str| Some(text_of(find.path(&file.into())?).into());
        records(&self.rehearsed_output(&query)?).map(absolute).collect()
    }
}
