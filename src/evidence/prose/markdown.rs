//! From Markdown to the lines that the writer says in their own voice.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::sentence::{Sentence, sentences};
use crate::evidence::mentions;

/// Stands where a quotation was.
const QUOTATION: &str = "\"…\"";
/// Column titles of a table that explains results and reports none.
const LEGEND_COLUMNS: &str = "when if condition conditions meaning means trigger triggers";
/// An opening quote with no partner within this many bytes is a stray mark.
const LONGEST_QUOTATION: usize = 600;

/// A message without its markup, code blocks and quotations. Inline code keeps its backticks, and a table
/// row reads `cell: cell`.
#[derive(Default)]
pub struct Prose {
    text: String,
    /// `text` in lower case, byte for byte.
    lower: String,
    lines: Vec<Line>,
}

struct Line {
    range: Range<usize>,
    place: Place,
}

/// Where in the message a sentence stands.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// Counts paragraphs, headings, whole lists and whole tables.
    pub block: usize,
    /// In an open checkbox, or under a lead-in such as "Next steps:".
    pub planned: bool,
    pub in_table: bool,
    /// In a list, a table or a quotation.
    pub is_nested: bool,
}

impl Prose {
    pub fn new(message: &str) -> Self {
        let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
        let mut reader = Reader::default();
        // The parser makes two spaces of a CRLF in inline code.
        let message = message.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Parser::new_ext(&message, options).for_each(|event| reader.read(event));
        reader.end_line();
        reader.prose
    }

    /// Like [`Prose::new`], but a message that is nothing except quotation or code speaks through it.
    pub fn or_quoted(message: &str) -> Self {
        let prose = Self::new(message);
        if prose.text.split('`').step_by(2).any(|outside| outside.contains(char::is_alphabetic)) {
            return prose;
        }
        let bare = message.replace(['`', '>', '"', '“', '”', '~'], "");
        Self::new(&bare.lines().map(str::trim).collect::<Vec<_>>().join("\n"))
    }

    /// The whole text in lower case, to rule a search out cheaply.
    pub fn lower(&self) -> &str {
        &self.lower
    }

    pub fn sentences(&self) -> impl Iterator<Item = Sentence<'_>> {
        self.lines.iter().flat_map(|line| self.sentences_of(line))
    }

    fn sentences_of<'a>(&'a self, line: &Line) -> impl Iterator<Item = Sentence<'a>> + use<'a> {
        sentences(&self.text[line.range.clone()], &self.lower[line.range.clone()], line.place)
    }
}

#[derive(Default)]
struct Reader {
    prose: Prose,
    line: String,
    place: Place,
    depth: usize,
    /// How many code blocks and struck-out spans are open.
    hidden: usize,
    blockquotes: usize,
    /// The depth of the latest lead-in to a plan, and the last block that it covers.
    plan: Option<(usize, usize)>,
    checkbox: Option<bool>,
    after_soft_break: bool,
}

impl Reader {
    fn read(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.open(&tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) if self.hidden == 0 => {
                self.join_wrapped(&text);
                self.line.extend(text.chars().map(|c| if c == '`' { '\'' } else { c }));
            }
            Event::Code(code) if self.hidden == 0 => {
                self.join_wrapped(&code);
                self.line.extend(["`", &code.replace('`', "'"), "`"]);
            }
            Event::SoftBreak => self.after_soft_break = true,
            Event::HardBreak => self.end_line(),
            Event::TaskListMarker(checked) => self.checkbox = Some(checked),
            _ => {}
        }
    }

    /// A line break inside a paragraph ends a statement, unless the text was merely wrapped.
    fn join_wrapped(&mut self, next: &str) {
        if !std::mem::take(&mut self.after_soft_break) {
            return;
        }
        if next.starts_with(char::is_lowercase) && !self.line.contains(':') && self.line.len() < 1000 {
            self.line.push(' ');
        } else {
            self.end_line();
        }
    }

    fn open(&mut self, tag: &Tag) {
        match tag {
            Tag::Strikethrough => self.hidden += 1,
            Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. } => {}
            Tag::TableCell if self.line.is_empty() => {}
            Tag::TableCell => self.line.push_str(": "),
            _ => {
                self.end_line();
                self.place.block += usize::from(self.depth == 0);
                self.depth += 1;
                match tag {
                    Tag::CodeBlock(_) => self.hidden += 1,
                    Tag::BlockQuote(_) => self.blockquotes += 1,
                    Tag::Table(_) => self.place.in_table = true,
                    Tag::Item if self.plan.is_some_and(|(depth, _)| depth >= self.depth) => self.plan = None,
                    _ => {}
                }
            }
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strikethrough => self.hidden -= 1,
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image | TagEnd::TableCell => {}
            TagEnd::TableHead => {
                if self.line.to_ascii_lowercase().contains("expect") || mentions(&self.line, LEGEND_COLUMNS) {
                    self.plan = Some((0, self.place.block));
                }
                self.line.clear();
                self.depth -= 1;
            }
            _ => {
                self.finish_line(matches!(tag, TagEnd::Heading(_)));
                self.depth -= 1;
                match tag {
                    TagEnd::CodeBlock => self.hidden -= 1,
                    TagEnd::BlockQuote(_) => self.blockquotes -= 1,
                    TagEnd::Table => self.place.in_table = false,
                    _ => {}
                }
            }
        }
    }

    fn end_line(&mut self) {
        self.finish_line(false);
    }

    fn finish_line(&mut self, is_heading: bool) {
        self.after_soft_break = false;
        if self.line.is_empty() {
            return;
        }
        let own = if self.blockquotes > 0 { after_quoted_part(&self.line) } else { &self.line };
        let start = self.prose.text.len();
        let checkbox = self.checkbox.take();
        if checkbox == Some(true) {
            self.prose.text.push_str("✓ ");
        }
        push_unquoted(&mut self.prose.text, own.trim());
        push_lowercase(&mut self.prose.lower, &self.prose.text[start..]);
        self.line.clear();

        let under_plan = !is_heading && self.plan.is_some_and(|(_, last)| self.place.block <= last);
        let planned = checkbox.map_or(under_plan, |checked| !checked);
        let line = Line {
            range: start..self.prose.text.len(),
            place: Place { planned, is_nested: self.depth > 1, ..self.place },
        };
        if is_heading || self.prose.text.ends_with([':', '：']) {
            let is_top_level = self.depth <= 1;
            if self.prose.sentences_of(&line).last().is_some_and(|last| last.leads_into_plan()) {
                // Inside a list item, a lead-in covers that item alone.
                self.plan = Some((self.depth.min(2), self.place.block + usize::from(is_top_level)));
            } else if is_heading {
                self.plan = None;
            }
        }
        self.prose.lines.push(line);
    }
}

/// The writer's own comment at the end of a quoted line.
fn after_quoted_part(line: &str) -> &str {
    let ends = ["—", " -- ", ", so ", "; so "].into_iter();
    ends.filter_map(|end| Some(line.find(end)? + end.len())).min().map_or("", |at| &line[at..])
}

fn push_unquoted(out: &mut String, line: &str) {
    let mut rest = line;
    while let Some((at, mark)) = rest.char_indices().find(|(_, c)| closing_mark(*c).is_some()) {
        out.push_str(&rest[..at]);
        rest = &rest[at + mark.len_utf8()..];
        let is_apostrophe = mark == '\'' && out.ends_with(|c: char| c.is_alphanumeric() || c == '`');
        match if is_apostrophe { None } else { quotation_length(rest, mark) } {
            Some(length) => {
                if mark == '`' {
                    out.extend(["`", &rest[..length]]);
                } else {
                    out.push_str(QUOTATION);
                }
                rest = &rest[length..];
            }
            None => out.push(mark),
        }
    }
    out.push_str(rest);
}

fn closing_mark(opening: char) -> Option<char> {
    Some(match opening {
        '"' | '\'' | '`' => opening,
        '“' => '”',
        '„' => '“',
        '‘' => '’',
        '«' => '»',
        '「' => '」',
        _ => return None,
    })
}

/// How far the quotation that `opening` began reaches into `rest`, with its closing mark.
fn quotation_length(rest: &str, opening: char) -> Option<usize> {
    let closing = closing_mark(opening)?;
    let reach = if opening == '`' { rest } else { &rest[..rest.floor_char_boundary(LONGEST_QUOTATION)] };
    let mut ends = reach.match_indices(closing).map(|(at, mark)| at + mark.len());
    ends.find(|&end| !matches!(closing, '\'' | '’') || !rest[end..].starts_with(char::is_alphanumeric))
}

/// Appends `text` in lower case, sparing the few letters whose length in bytes would change.
fn push_lowercase(out: &mut String, text: &str) {
    out.extend(text.chars().map(|c| {
        if c.is_ascii() {
            return c.to_ascii_lowercase();
        }
        c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c)
    }));
}
