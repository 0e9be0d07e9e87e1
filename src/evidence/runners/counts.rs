//! The numbers in a summary, such as `1 failed, 40 passed` or `Tests run: 41, Failures: 1`.

/// What a number counts. Of a label's words the greatest decides: `expected failures` are not failures.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    Filler,
    Total,
    Passed,
    Failed,
    Skipped,
    Filtered,
    Other,
}

impl Label {
    fn of(word: &[u8]) -> Option<Self> {
        let mut buffer = [0; 12];
        let lower = buffer.get_mut(..word.len())?;
        lower.copy_from_slice(word);
        lower.make_ascii_lowercase();
        Some(match &*lower {
            b"out" | b"did" | b"completed" => Self::Filler,
            b"total" | b"test" | b"tests" | b"run" | b"runs" | b"example" | b"examples" | b"spec"
            | b"specs" | b"doctest" | b"doctests" | b"property" | b"properties" => Self::Total,
            b"passed" | b"pass" | b"passing" | b"succeeded" | b"successful" | b"successes" | b"ok" => {
                Self::Passed
            }
            b"failed" | b"fail" | b"failing" | b"failure" | b"failures" | b"error" | b"errors"
            | b"errored" | b"timed" | b"timeout" | b"unexpected" | b"invalid" | b"aborted" => Self::Failed,
            b"skipped" | b"skip" | b"skips" | b"ignored" | b"pending" | b"todo" | b"incomplete" | b"not"
            | b"excluded" | b"canceled" | b"cancelled" | b"xfailed" | b"expected" => Self::Skipped,
            b"filtered" | b"deselected" => Self::Filtered,
            b"warning" | b"warnings" | b"measured" | b"assertion" | b"assertions" | b"xpassed" | b"rerun"
            | b"flaky" | b"flakes" | b"slow" | b"leaky" | b"subtests" | b"step" | b"steps" | b"risky"
            | b"deprecations" | b"notices" | b"phpunit" | b"deprecated" => Self::Other,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub passed: Option<u32>,
    pub failed: Option<u32>,
    pub total: Option<u32>,
    pub skipped: Option<u32>,
    pub filtered: Option<u32>,
}

impl Counts {
    pub fn add(&mut self, label: Label, number: u32) {
        let count = match label {
            Label::Passed => &mut self.passed,
            Label::Failed => &mut self.failed,
            Label::Total => &mut self.total,
            Label::Skipped => &mut self.skipped,
            Label::Filtered => &mut self.filtered,
            Label::Filler | Label::Other => return,
        };
        *count = Some(count.unwrap_or(0).saturating_add(number));
    }

    /// Takes in the next line of a summary of several lines.
    pub fn extend(&mut self, next: Self) {
        let sum = |a: Option<u32>, b: Option<u32>| a.into_iter().chain(b).reduce(u32::saturating_add);
        *self = Self {
            passed: sum(self.passed, next.passed),
            failed: sum(self.failed, next.failed),
            total: sum(self.total, next.total),
            skipped: sum(self.skipped, next.skipped),
            filtered: sum(self.filtered, next.filtered),
        };
    }

    pub fn is_blank(self) -> bool {
        self.passed.or(self.failed).or(self.total).or(self.skipped).or(self.filtered).is_none()
    }

    pub fn has_failures(self) -> bool {
        self.failed > Some(0)
    }

    /// The number that passed, worked out from the total where the runner does not say.
    pub fn passing(self) -> Option<u32> {
        let others = self.failed.unwrap_or(0).saturating_add(self.skipped.unwrap_or(0));
        self.passed.or(self.total.map(|total| total.saturating_sub(others)))
    }

    /// Reads the list of labelled numbers that starts `text`, and returns what follows it.
    pub fn tally(text: &[u8]) -> Option<(Self, &[u8])> {
        let (mut counts, mut rest, mut next) = (Self::default(), text, text);
        while let Some((label, number, after)) = labelled_number(next) {
            counts.add(label, number);
            rest = after;
            next = skip(rest, |byte| b" ,;:|()".contains(&byte));
            next = next.strip_prefix(b"and ").or(next.strip_prefix(b"with ")).unwrap_or(next);
        }
        // The last item may have been in brackets.
        if text[..text.len() - rest.len()].iter().rfind(|byte| b"()".contains(byte)) == Some(&b'(') {
            rest = rest.strip_prefix(b")").unwrap_or(rest);
        }
        (!counts.is_blank()).then_some((counts, rest))
    }
}

/// `3 passed`, `Passed: 3` or `passed=3`.
fn labelled_number(text: &[u8]) -> Option<(Label, u32, &[u8])> {
    if let Some((number, rest)) = number(text) {
        let (label, rest) = label(rest.strip_prefix(b" ")?)?;
        return Some((label, number, rest));
    }
    let (label, rest) = label(text)?;
    let (number, rest) = number(skip(rest, |byte| b" :=".contains(&byte)))?;
    Some((label, number, rest))
}

fn label(text: &[u8]) -> Option<(Label, &[u8])> {
    let (mut found, mut next) = (None, text);
    loop {
        let rest = skip(next, |byte| byte.is_ascii_alphabetic());
        let Some(label) = Label::of(&next[..next.len() - rest.len()]) else { return found };
        found = Some((found.map_or(label, |(before, _)| label.max(before)), rest));
        let Some(after) = rest.strip_prefix(b" ") else { return found };
        next = after;
    }
}

pub fn number(text: &[u8]) -> Option<(u32, &[u8])> {
    let rest = skip(text, |byte| byte.is_ascii_digit());
    Some((str::from_utf8(&text[..text.len() - rest.len()]).ok()?.parse().ok()?, rest))
}

/// `text` without the leading bytes that are `wanted`.
pub fn skip(text: &[u8], wanted: impl Fn(u8) -> bool) -> &[u8] {
    &text[text.iter().take_while(|&&byte| wanted(byte)).count()..]
}
