//! One line of a defect's file.

use serde::{Deserialize, Deserializer, Serialize};

use crate::text::redact;

/// The Node plugin's lines have none, and are the same otherwise.
pub(super) const FORMAT: u32 = 1;
const NAME_CHARS: usize = 64;

pub const CLASSES: &str = "guard-false-positive guard-miss hook-crash state-leak messaging doc install other";
pub const SEVERITIES: &str = "p0 p1 p2";
pub const RULINGS: &str = "ack partial fixed wontfix notabug dup";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    #[serde(flatten)]
    pub entry: Entry,
    pub at: String,
    #[serde(default)]
    pub format: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "t", rename_all = "lowercase")]
pub enum Entry {
    Report(Report),
    Ruling(Ruling),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The version of anti-hall that showed the fault.
    #[serde(deserialize_with = "or_empty")]
    pub v: String,
    #[serde(deserialize_with = "or_empty")]
    pub proj: String,
    pub sid: Option<String>,
    pub class: String,
    pub sev: String,
    pub sym: String,
    pub repro: Option<String>,
    pub claimed: Option<String>,
    pub observed: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    pub status: String,
    pub note: Option<String>,
    pub fixed_in: Option<String>,
    pub commit: Option<String>,
    pub superseded_by: Option<String>,
}

fn or_empty<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(field)?.unwrap_or_default())
}

impl Line {
    pub(super) fn is_report_from(&self, names: &[String]) -> bool {
        let is_named = |proj: &str| names.iter().any(|name| name.chars().take(NAME_CHARS).eq(proj.chars()));
        matches!(&self.entry, Entry::Report(report) if is_named(&report.proj))
    }
}

impl Report {
    /// Makes each field fit to be stored, and returns the names of those that were cut.
    pub(super) fn tidy(&mut self) -> Vec<&'static str> {
        tidy([
            ("v", Some(&mut self.v), NAME_CHARS),
            ("proj", Some(&mut self.proj), NAME_CHARS),
            ("sid", self.sid.as_mut(), NAME_CHARS),
            ("sym", Some(&mut self.sym), 200),
            ("repro", self.repro.as_mut(), 1200),
            ("claimed", self.claimed.as_mut(), 600),
            ("observed", self.observed.as_mut(), 600),
        ])
    }
}

impl Ruling {
    pub(super) fn tidy(&mut self) -> Vec<&'static str> {
        tidy([
            ("note", self.note.as_mut(), 1200),
            ("fixedIn", self.fixed_in.as_mut(), NAME_CHARS),
            ("commit", self.commit.as_mut(), NAME_CHARS),
            ("supersededBy", self.superseded_by.as_mut(), NAME_CHARS),
        ])
    }
}

fn tidy<const N: usize>(fields: [(&'static str, Option<&mut String>, usize); N]) -> Vec<&'static str> {
    let was_cut = |text: &mut String, limit: usize| {
        // A line break parts words, so it leaves a space.
        let spaced = redact(text).replace("\r\n", " ").replace(['\n', '\r', '\t'], " ");
        let mut letters = spaced.trim().chars().filter(|letter| !letter.is_control());
        *text = letters.by_ref().take(limit).collect();
        letters.next().is_some()
    };
    fields.into_iter().filter_map(|(name, text, limit)| was_cut(text?, limit).then_some(name)).collect()
}
