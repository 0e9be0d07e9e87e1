//! The folder of defects, and the bounds that keep it small.

use std::fmt;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::line::FORMAT;
use super::{CLASSES, Defect, Entry, Line, RULINGS, Report, Ruling, SEVERITIES, fingerprint, version};
use crate::os::{DAY, Env, Lock, files};
use crate::text::timestamp;
use crate::text::{excerpt, is_one_of, iso_time};

const LINE_BYTES: usize = 4096;
const FILE_BYTES: usize = 64 << 10;
const MAX_DEFECTS: usize = 200;
const MAX_REPORTS: usize = 20;
/// So that a full defect can still be reported as a regression.
const MAX_REPORTS_ONCE_FIXED: usize = 23;
const IDLE_DAYS: i64 = 30;

/// Why nothing was written.
#[derive(Debug)]
pub struct Refusal {
    pub outcome: &'static str,
    cause: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.cause)
    }
}

impl std::error::Error for Refusal {}

macro_rules! require {
    ($condition:expr, $outcome:expr, $($cause:tt)+) => {
        ensure!($condition, Refusal { outcome: $outcome, cause: format!($($cause)+) })
    };
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    outcome: &'static str,
    fp: String,
    status: String,
    stale_build: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    truncated: Vec<&'static str>,
}

#[derive(Debug, Serialize)]
pub struct Archived {
    fp: String,
    moved: bool,
    reason: &'static str,
    dest: Option<String>,
}

pub struct Register<'a> {
    env: &'a Env,
    dir: PathBuf,
}

impl<'a> Register<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self { env, dir: env.data_dir().join("defects") }
    }

    pub fn exists(&self) -> bool {
        self.dir.is_dir()
    }

    fn path(&self, fp: &str) -> PathBuf {
        self.dir.join(format!("{fp}.jsonl"))
    }

    fn paths(&self) -> Vec<PathBuf> {
        files::matching(&self.dir, "*.jsonl")
    }

    /// Its file, in the archive if need be.
    fn locate(&self, fp: &str) -> Option<PathBuf> {
        let is_well_formed = fp.len() == 12 && fp.bytes().all(|byte| byte.is_ascii_hexdigit());
        let archived = || files::matching(&self.dir, &format!("archive/*/{fp}.jsonl")).pop();
        is_well_formed.then(|| Some(self.path(fp)).filter(|path| path.exists()).or_else(archived))?
    }

    fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.dir, Duration::from_secs(10))
    }

    /// Those that are not archived.
    pub fn all(&self) -> Vec<Defect> {
        self.paths().iter().filter_map(|path| read(path)).collect()
    }

    pub fn find(&self, fp: &str) -> Result<Defect> {
        let found = self.locate(&fp.trim().to_lowercase()).and_then(|path| read(&path));
        let cause = format!("there is no defect {:?}; `anti-hall defect list` shows them", excerpt(fp, 40));
        Ok(found.ok_or(Refusal { outcome: "not-found", cause })?)
    }

    pub fn report(&self, mut report: Report) -> Result<Written> {
        choose(&mut report.class, CLASSES, "--class", "invalid-class")?;
        choose(&mut report.sev, SEVERITIES, "--sev", "invalid-severity")?;
        let truncated = report.tidy();
        require!(!report.sym.is_empty(), "no-symptom", "say what went wrong with --sym or --sym-file");
        let fp = fingerprint(&report.class, &report.sym);

        let _lock = self.lock()?;
        let known = self.find(&fp).ok();
        if let Some(known) = &known {
            let most = if known.was_fixed() { MAX_REPORTS_ONCE_FIXED } else { MAX_REPORTS };
            require!(
                known.occurrences < most,
                "occurrence-capped",
                "{fp} has {most} reports, and needs no more"
            );
        }
        let outcome = if known.is_some() { "occurrence-appended" } else { "recorded" };
        self.append(&fp, Entry::Report(report), outcome, truncated)
    }

    pub fn rule(&self, fp: &str, mut ruling: Ruling) -> Result<Written> {
        choose(&mut ruling.status, RULINGS, "--status", "invalid-status")?;
        let is_version = ruling.fixed_in.as_deref().is_none_or(|text| version(text).is_some());
        require!(is_version, "invalid-version", "--fixed-in takes a version such as 1.2.3");
        let truncated = ruling.tidy();
        let fp = self.find(fp)?.fp;
        let _lock = self.lock()?;
        self.append(&fp, Entry::Ruling(ruling), "ruled", truncated)
    }

    /// An archived defect comes back first, so that its history counts.
    fn append(
        &self,
        fp: &str,
        entry: Entry,
        outcome: &'static str,
        truncated: Vec<&'static str>,
    ) -> Result<Written> {
        let line = serde_json::to_string(&Line { entry, at: iso_time(self.env.now), format: FORMAT })? + "\n";
        require!(
            line.len() <= LINE_BYTES,
            "too-large",
            "the line is over {LINE_BYTES} bytes; shorten the text"
        );
        let (path, present) = (self.path(fp), self.locate(fp));
        let before = present.as_deref().map(content).unwrap_or_default();
        require!(!is_from_newer(&before), "newer-format", "a newer anti-hall wrote {fp}; use that one");
        require!(
            before.len() + line.len() <= FILE_BYTES,
            "defect-full",
            "{fp} has reached {FILE_BYTES} bytes"
        );
        require!(
            path.exists() || self.paths().len() < MAX_DEFECTS,
            "registry-full",
            "there are {MAX_DEFECTS} defects; rule on some, then run `anti-hall defect archive`"
        );
        if let Some(archived) = present.filter(|present| *present != path) {
            fs::rename(&archived, &path).with_context(|| format!("cannot move {}", archived.display()))?;
        }
        // A write that was cut off must not take this line with it.
        let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
        files::open_private(&path)?
            .write_all(format!("{gap}{line}").as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        require!(
            content(&path).ends_with(&line),
            "write-unverified",
            "{} did not keep the line",
            path.display()
        );
        let Defect { fp, status, stale_build, .. } = self.find(fp)?;
        Ok(Written { outcome, fp, status, stale_build, truncated })
    }

    /// Moves away the closed defects that have been idle for a month.
    pub fn archive(&self) -> Result<Vec<Archived>> {
        let _lock = self.exists().then(|| self.lock()).transpose()?;
        let folder = self.dir.join("archive").join(&iso_time(self.env.now)[..7]);
        let archive = |defect: Defect| {
            let (path, dest) = (self.path(&defect.fp), folder.join(format!("{}.jsonl", defect.fp)));
            let touched = defect.lines.iter().filter_map(|line| timestamp(&line.at)).max();
            let reason = match touched {
                _ if is_from_newer(&content(&path)) => "newer-format",
                _ if !defect.is_closed() => "unfinished",
                Some(at) if self.env.now - at < IDLE_DAYS * DAY => "recent",
                _ if dest.exists() => "already-archived",
                _ => "idle",
            };
            let moved = reason == "idle";
            if moved {
                fs::create_dir_all(&folder)
                    .and_then(|()| fs::rename(&path, &dest))
                    .with_context(|| format!("cannot move {}", path.display()))?;
            }
            Ok(Archived { fp: defect.fp, moved, reason, dest: moved.then(|| dest.display().to_string()) })
        };
        self.all().into_iter().map(archive).collect()
    }
}

fn choose(value: &mut String, among: &str, flag: &str, outcome: &'static str) -> Result<()> {
    *value = value.trim().to_lowercase();
    require!(is_one_of(value, among), outcome, "{flag} takes one of {}", among.replace(' ', ", "));
    Ok(())
}

fn content(path: &Path) -> String {
    let bytes = files::read_tail(path, 2 * FILE_BYTES as u64).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}

fn is_from_newer(content: &str) -> bool {
    #[derive(Deserialize)]
    struct Marked {
        format: u32,
    }
    content.lines().any(|line| serde_json::from_str(line).is_ok_and(|it: Marked| it.format > FORMAT))
}

fn read(path: &Path) -> Option<Defect> {
    let lines = content(path).lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    Defect::of(path.file_stem()?.to_str()?, lines)
}
