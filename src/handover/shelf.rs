//! Where a project's handovers are kept: `.anti-hall/handovers/<date>/<session>/`.

use std::fs;
use std::path::{Path, PathBuf};

use super::format;
use crate::os::{DAY, Millis, files};
use crate::project::Project;
use crate::session::file_stem;
use crate::text::{excerpt, local_time, mend_line_ends};

pub(super) const FOLDER: &str = "handovers";
const KEEPS_MS: Millis = 7 * DAY;
/// A session that is resumed after more working days than this starts a new folder.
const DAYS_SEARCHED: usize = 10;
/// Of one day's sessions, the latest are looked into.
const SESSIONS_SEARCHED: usize = 24;

/// One session's view of the project's handovers.
pub struct Shelf {
    pub project: Project,
    pub stem: String,
    now: Millis,
    /// Newest first.
    days: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Handover {
    pub path: PathBuf,
    pub number: u32,
    /// When its content was last written. A line that verifies a resume does not count.
    pub written: Millis,
    pub text: String,
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The number in `HANDOVER-2.md` or `PRECOMPACT-1.md`. A name without one is the first.
fn number_of(path: &Path, kind: &str) -> Option<u32> {
    match path.file_name()?.to_str()?.strip_prefix(kind)?.strip_suffix(".md")? {
        "" => Some(1),
        rest => rest.strip_prefix('-')?.parse().ok(),
    }
}

/// Highest number first.
fn numbered(dirs: impl Iterator<Item = PathBuf>, kind: &str) -> Vec<(u32, PathBuf)> {
    let mut found: Vec<_> =
        dirs.flat_map(|dir| entries(&dir)).filter_map(|path| Some((number_of(&path, kind)?, path))).collect();
    found.sort_by(|a, b| b.cmp(a));
    found
}

impl Handover {
    /// `None` if the path is no handover's.
    pub fn at(path: &Path) -> Option<Self> {
        let number = number_of(path, "HANDOVER").filter(|_| path.iter().any(|part| part == FOLDER))?;
        let text =
            mend_line_ends(String::from_utf8_lossy(&files::read_tail(path, 1 << 20).ok()?).into_owned());
        let modified = files::modified(path)?;
        // If verifying was the last write, the content is as old as the file.
        let is_last =
            format::verified_at(&text).is_some_and(|verified| (modified - verified).abs() < 120_000);
        let born = is_last.then(|| files::millis(path.metadata().and_then(|meta| meta.created()))).flatten();
        Some(Self {
            path: path.to_owned(),
            number,
            written: born.map_or(modified, |born| born.min(modified)),
            text,
        })
    }

    /// The session that wrote it, as its folder is named.
    pub fn session(&self) -> &str {
        self.path.parent().and_then(|dir| dir.file_name()?.to_str()).unwrap_or_default()
    }

    /// Its path from the folder of handovers.
    pub fn link(&self) -> String {
        let start = self.path.ancestors().nth(3).unwrap_or(Path::new(""));
        self.path.strip_prefix(start).unwrap_or(&self.path).to_string_lossy().into_owned()
    }

    /// The newest in these folders that is more than an untouched skeleton.
    fn newest(dirs: impl Iterator<Item = PathBuf>) -> Option<Self> {
        numbered(dirs, "HANDOVER")
            .iter()
            .filter_map(|(_, path)| Self::at(path))
            .find(|it| !format::is_skeleton(&it.text))
    }
}

impl Shelf {
    pub fn new(project: Project, session: Option<&str>, now: Millis) -> Self {
        let is_day =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"2"));
        let mut days: Vec<_> = entries(&project.dir().join(FOLDER)).filter(is_day).collect();
        days.sort_by(|a, b| b.cmp(a));
        days.truncate(DAYS_SEARCHED);
        Self { project, stem: file_stem(session.unwrap_or_default()), now, days }
    }

    fn own_dirs(&self) -> impl Iterator<Item = PathBuf> {
        self.days.iter().map(|day| day.join(&self.stem))
    }

    /// This session's folder, from the project's `.anti-hall/`. It keeps the one that it has past midnight.
    pub fn folder(&self) -> PathBuf {
        let kept = self
            .own_dirs()
            .find(|dir| dir.is_dir())
            .and_then(|dir| Some(dir.parent()?.file_name()?.to_owned()));
        Path::new(FOLDER)
            .join(kept.unwrap_or_else(|| local_time(self.now, "%Y-%m-%d").into()))
            .join(&self.stem)
    }

    pub fn own(&self) -> Option<Handover> {
        Handover::newest(self.own_dirs())
    }

    /// The number and the name of the next handover. A skeleton that was never filled in is that one.
    pub fn next(&self) -> (u32, PathBuf) {
        let number = self.own().map_or(1, |own| own.number.saturating_add(1));
        let name = if number == 1 { "HANDOVER.md".to_owned() } else { format!("HANDOVER-{number}.md") };
        (number, self.folder().join(name))
    }

    /// This session's latest snapshot, with its number.
    pub fn snapshot(&self) -> Option<(u32, PathBuf)> {
        numbered(self.own_dirs(), "PRECOMPACT").into_iter().next()
    }

    /// The handover to go on from: this session's, or else the newest of the last week.
    pub fn to_resume(&self) -> Option<Handover> {
        let is_recent = |handover: &Handover| self.now - handover.written < KEEPS_MS;
        let of_day = |day: &PathBuf| {
            let mut sessions: Vec<_> = entries(day).collect();
            sessions.sort_by_cached_key(|dir| std::cmp::Reverse(files::modified(dir)));
            let mut found = sessions
                .into_iter()
                .take(SESSIONS_SEARCHED)
                .filter_map(|dir| Handover::newest(std::iter::once(dir)));
            [found.next(), found.next()].into_iter().flatten().max_by_key(|it| it.written)
        };
        let anyones = || self.days.iter().filter_map(of_day).take(2).max_by_key(|it| it.written);
        self.own().filter(is_recent).or_else(|| anyones().filter(is_recent))
    }

    /// A `state.md` that another session left on the latest day.
    pub fn earlier_state(&self) -> Option<PathBuf> {
        let day = self.project.dir().join(self.folder().parent()?);
        let others = entries(&day).filter(|dir| !dir.ends_with(&self.stem)).map(|dir| dir.join("state.md"));
        others.filter_map(|path| Some((files::modified(&path)?, path))).max().map(|(_, path)| path)
    }

    /// What the index says of a handover.
    pub fn outcome(&self, handover: &Handover) -> Option<String> {
        let index = files::read_tail(&self.project.dir().join(FOLDER).join("INDEX.md"), 64 << 10).ok()?;
        let index = String::from_utf8_lossy(&index);
        let row = index.lines().rfind(|row| row.contains(&format!("({})", handover.link())))?;
        Some(excerpt(row.split(" · ").nth(3)?, 120))
    }
}
