//! Reports about anti-hall itself, which stay on this machine. A defect is one file of lines that only grows, and
//! its state is worked out from them on every reading.

mod line;
mod register;

use std::path::Path;

use semver::Version;
use serde::Serialize;
use sha2::{Digest, Sha256};

pub use line::{CLASSES, Entry, Line, RULINGS, Report, Ruling, SEVERITIES};
pub use register::{Archived, Refusal, Register, Written};

use crate::devswarm::Worktree;
use crate::os::Millis;
use crate::settings::{Settings, keys};
use crate::text::is_one_of;
use crate::text::timestamp;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Defect {
    pub fp: String,
    pub proj: String,
    pub class: String,
    pub sev: String,
    pub status: String,
    pub occurrences: usize,
    pub first_seen: String,
    pub last_seen: String,
    pub ruling_count: usize,
    /// Since it was fixed, it has been reported only from builds without the fix.
    pub stale_build: bool,
    #[serde(skip)]
    pub lines: Vec<Line>,
}

impl Defect {
    /// `None` if no line is a report.
    fn of(fp: &str, lines: Vec<Line>) -> Option<Self> {
        let mut defect = Self { fp: fp.to_owned(), status: "open".into(), ..Self::default() };
        let mut fixed_in = None;
        for line in &lines {
            match &line.entry {
                Entry::Report(report) => defect.add_report(report, &line.at, fixed_in.as_ref()),
                Entry::Ruling(ruling) => {
                    defect.ruling_count += 1;
                    defect.status.clone_from(&ruling.status);
                    defect.stale_build = false;
                    fixed_in = ruling.fixed_in.as_deref().and_then(version);
                }
            }
        }
        (defect.occurrences > 0).then_some(Self { lines, ..defect })
    }

    fn add_report(&mut self, report: &Report, at: &str, fixed_in: Option<&Version>) {
        if self.occurrences == 0 {
            (self.proj, self.class) = (report.proj.clone(), report.class.clone());
            (self.sev, self.first_seen) = (report.sev.clone(), at.to_owned());
        }
        self.occurrences += 1;
        at.clone_into(&mut self.last_seen);
        if self.status == "fixed" {
            // Unless the build is known to be older, the fix is in doubt.
            self.stale_build = version(&report.v).zip(fixed_in).is_some_and(|(build, fix)| build < *fix);
            if !self.stale_build {
                self.status = "regressed".into();
            }
        }
    }

    pub fn is_closed(&self) -> bool {
        is_one_of(&self.status, "fixed wontfix notabug dup")
    }

    fn was_fixed(&self) -> bool {
        self.lines.iter().any(|line| matches!(&line.entry, Entry::Ruling(it) if it.status == "fixed"))
    }

    pub fn age_in_days(&self, now: Millis) -> Millis {
        timestamp(&self.first_seen).map_or(0, |first| (now - first).max(0) / crate::os::DAY)
    }

    /// Whether a project with one of these names has reported it.
    pub fn is_from(&self, names: &[String]) -> bool {
        self.lines.iter().any(|line| line.is_report_from(names))
    }

    /// When it was last ruled on, if that was after the last report of a project with one of these names.
    pub fn answered_at(&self, names: &[String]) -> Option<Millis> {
        let reported = self.lines.iter().rposition(|line| line.is_report_from(names))?;
        let ruling = self.lines[reported..].iter().rfind(|line| matches!(line.entry, Entry::Ruling(_)))?;
        timestamp(&ruling.at)
    }
}

pub fn version(text: &str) -> Option<Version> {
    Version::parse(text.trim().trim_start_matches(['v', 'V'])).ok()
}

/// The same for the same fault, whatever ids and hashes its symptom quotes.
fn fingerprint(class: &str, symptom: &str) -> String {
    let letters: Vec<_> = symptom.to_lowercase().chars().collect();
    let runs = letters.chunk_by(|a, b| a.is_ascii_hexdigit() && b.is_ascii_hexdigit());
    let text: String = runs.filter(|run| run.len() < 6).flatten().collect();
    let words: Vec<_> = text.split_whitespace().collect();
    hex::encode(&Sha256::digest(format!("{class}\n{}", words.join(" ")))[..6])
}

/// What the project around `cwd` goes by. A new report takes the first name.
pub fn project_names(settings: &Settings, cwd: &Path) -> Vec<String> {
    let worktree = Worktree::around(cwd);
    let folder = worktree.as_ref().map_or(cwd, Worktree::root).file_name().unwrap_or_default();
    let mut names = vec![
        settings.get(&keys::DEFECT_PROJECT),
        worktree.as_ref().map_or("no-repo", |it| &it.repo_key).to_owned(),
        folder.to_string_lossy().into_owned(),
    ];
    names.retain(|name| !name.is_empty());
    names
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::Env;

    #[test]
    fn any_text_is_stored_as_one_bounded_line_and_read_back() {
        let home = tempfile::tempdir().unwrap();
        let env = Env::bare(home.path(), 0);
        let (register, mut random) = (Register::new(&env), fastrand::Rng::with_seed(1));
        let pieces = ["\n", "\r\n", "\0", "\x1b[2J", "\"", "\\", "é", "😀", " ", "word", "\u{2028}"];
        for number in 0..50 {
            let noise: String = (0..random.usize(..300)).filter_map(|_| random.choice(pieces)).collect();
            let sym = format!("no {number}: {noise}");
            register
                .report(Report { class: "doc".into(), sev: "p2".into(), sym, ..Report::default() })
                .unwrap();
        }
        let all = register.all();
        assert_eq!(all.len(), 50);
        for defect in all {
            let [Line { entry: Entry::Report(report), .. }] = &defect.lines[..] else { panic!("{defect:?}") };
            assert!(report.sym.chars().count() <= 200 && !report.sym.contains(char::is_control));
            assert_eq!(fingerprint("doc", &report.sym), defect.fp);
        }
    }
}
