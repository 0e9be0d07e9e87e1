//! Reading another program's options the way getopt would.

use super::Word;
use crate::text::is_one_of;

/// What must be known about a program's options to tell them from its operands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Syntax {
    valued: &'static str,
    attached: &'static str,
    in_order: bool,
}

impl Syntax {
    /// `valued` lists the options that take a value, as in `"-m --message -F"`.
    pub const fn new(valued: &'static str) -> Self {
        Self { valued, attached: "", in_order: false }
    }

    /// Short options whose value is optional and so can only be attached, as in `-uno`.
    pub const fn attached(self, attached: &'static str) -> Self {
        Self { attached, ..self }
    }

    /// Options end at the first operand, as they do for a program that runs another.
    pub const fn in_order(self) -> Self {
        Self { in_order: true, ..self }
    }

    pub fn parse(self, words: &[Word]) -> Args<'_> {
        let mut args = Args { syntax: self, options: Vec::new(), operands: Vec::new(), separator: None };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = word.text.as_str();
            if text == "--" {
                args.separator = Some(args.operands.len());
                break;
            } else if text.starts_with("--") {
                let (name, value) =
                    text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
                let value = value.or_else(|| self.takes_value(name).then(|| words.next())?.map(|w| &*w.text));
                args.options.push((name.to_owned(), value));
            } else if text.len() > 1 && text.starts_with('-') {
                self.parse_cluster(&text[1..], &mut words, &mut args);
            } else {
                args.operands.push(word);
                if self.in_order {
                    break;
                }
            }
        }
        args.operands.extend(words);
        args
    }

    fn parse_cluster<'a>(self, cluster: &'a str, rest: &mut std::slice::Iter<'a, Word>, args: &mut Args<'a>) {
        for (at, letter) in cluster.char_indices() {
            let name = format!("-{letter}");
            let attached = Some(&cluster[at + letter.len_utf8()..]).filter(|value| !value.is_empty());
            if is_one_of(&name, self.valued) {
                return args.options.push((name, attached.or_else(|| rest.next().map(|word| &*word.text))));
            } else if is_one_of(&name, self.attached) {
                return args.options.push((name, attached));
            }
            args.options.push((name, None));
        }
    }

    fn takes_value(self, given: &str) -> bool {
        self.means(given, self.valued)
    }

    /// Whether `given` is one of `names`, or abbreviates one without being an option in its own right.
    fn means(self, given: &str, names: &str) -> bool {
        let may_abbreviate = given.len() > 3 && !is_one_of(given, self.valued);
        names.split_ascii_whitespace().any(|name| name == given || may_abbreviate && name.starts_with(given))
    }
}

/// A parsed command line. Options are asked for by all their spellings, as in `"-f --force"`.
#[derive(Debug)]
pub struct Args<'a> {
    syntax: Syntax,
    pub options: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a Word>,
    /// How many operands stood before `--`, if it was given.
    pub separator: Option<usize>,
}

impl<'a> Args<'a> {
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(given, _)| self.syntax.means(given, names))
    }

    pub fn count(&self, names: &str) -> usize {
        self.options.iter().filter(|(given, _)| self.syntax.means(given, names)).count()
    }

    /// Whether one of `names` is given and not cancelled by a later one of `negations`.
    pub fn is_on(&self, names: &str, negations: &str) -> bool {
        let last = |names| self.options.iter().rposition(|(given, _)| self.syntax.means(given, names));
        last(names) > last(negations)
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(|(given, _)| self.syntax.means(given, names))
            .filter_map(|(_, value)| *value)
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    pub fn operand(&self, index: usize) -> Option<&'a str> {
        self.operands.get(index).map(|word| word.text.as_str())
    }
}
