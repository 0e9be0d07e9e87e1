//! The layout of a handover's main file.

use crate::os::Millis;
use crate::text::timestamp;

pub const MOST_LINES: usize = 200;
/// Opens each gap that `handover new` leaves for the agent.
pub(super) const GAP: &str = "<fill in:";

pub(super) const SECTIONS: [&str; 12] = [
    "Situation",
    "Next action",
    "Goal + definition of done",
    "Session rules (verbatim)",
    "Done + Verified",
    "NOT verified / gaps",
    "Open items",
    "Decisions summary",
    "Do-not-repeat summary",
    "Detail files",
    "Predecessor",
    "Resume-verification checklist",
];

fn heading(line: &str) -> Option<&str> {
    line.strip_prefix("##")?.strip_prefix(char::is_whitespace)
}

/// Letter case and the kind of space do not matter.
fn opens(line: &str, name: &str) -> bool {
    let words = |text: &str| text.split_whitespace().map(str::to_lowercase).collect::<Vec<_>>();
    heading(line).is_some_and(|it| words(it) == words(name))
}

/// The lines under a heading that are not blank.
pub fn section<'a>(text: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    let from = text.lines().skip_while(move |line| !opens(line, name));
    from.skip(1).take_while(|line| heading(line).is_none()).map(str::trim_end).filter(|line| !line.is_empty())
}

/// Whether the agent has yet to write the part that matters most.
pub fn is_skeleton(text: &str) -> bool {
    section(text, "Next action").any(|line| line.contains(GAP))
}

pub fn has_open_items(text: &str) -> bool {
    let is_none = |line: &str| line.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case("none");
    let mut items = section(text, "Open items").peekable();
    items.peek().is_none() || !items.all(is_none)
}

/// The time on the latest `resume-verified:` line. The checklist's own placeholder has none.
pub fn verified_at(text: &str) -> Option<Millis> {
    let time = |line: &str| {
        let stamp = line.split_once("resume-verified:")?.1.split_whitespace().next()?;
        timestamp(stamp)
    };
    text.lines().filter_map(time).max()
}

/// Everything that keeps `text` from being a finished handover.
pub fn faults(text: &str) -> Vec<String> {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let mut faults = Vec::new();
    if !text.starts_with("# Handover") {
        faults.push("it does not open with its `# Handover` title".to_owned());
    }
    let length = text.lines().filter(|line| !line.starts_with("resume-verified:")).count();
    if length > MOST_LINES {
        faults.push(format!(
            "it has {length} lines, of {MOST_LINES} at most; move detail to the files beside it"
        ));
    }
    let place = |name: &str| text.lines().position(|line| opens(line, name));
    let mut previous = None;
    for name in SECTIONS {
        let fault = match place(name) {
            None => "is missing",
            at if at < previous => "is out of order",
            _ if section(text, name).next().is_none() => "is empty; write `none` if that is so",
            _ if section(text, name).any(|line| line.contains(GAP)) => "still has a gap to fill in",
            _ => "",
        };
        previous = previous.max(place(name));
        faults.extend((!fault.is_empty()).then(|| format!("`## {name}` {fault}")));
    }
    if place("Situation").is_some() && !section(text, "Situation").any(|line| line.contains("Trigger:")) {
        faults.push("`## Situation` lacks its `Trigger:` line".to_owned());
    }
    faults
}
