//! Whether the work of a commit is held anywhere else.
//!
//! A squash, a rebase or a cherry-pick keeps a change under another commit id. So changes are compared file by
//! file: one is held if another commit leaves the same blob there, or adds and removes the same lines.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, ensure};

use super::Git;
use crate::text::fingerprint;

const PATCH: [&str; 7] =
    ["-p", "-U0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"];
/// Past this many commits of their own, branches are not compared change by change.
const MAX_COMMITS: usize = 2000;
/// How long before the oldest commit in question a copy of it is looked for.
const LOOK_BACK_SECONDS: i64 = 90 * 24 * 3600;

/// What a patch does to one file.
struct FileChange {
    path: String,
    /// Fingerprints of the resulting blob, and of the lines added and removed.
    marks: [u64; 2],
}

impl FileChange {
    fn parse(section: &str) -> Self {
        let (names, rest) = section.split_once('\n').unwrap_or((section, ""));
        // Without renames the two names are the same, whatever their prefixes.
        let path =
            names.get(names.len() / 2..).and_then(|name| name.split_once('/')).map_or(names, |it| it.1);
        let blob = rest.lines().find_map(|line| line.strip_prefix("index ")?.split(['.', ' ']).nth(2));
        let hunks = rest.split_once("\n@@").map_or("", |(_, hunks)| hunks);
        let lines: String = hunks.split_inclusive('\n').filter(|line| line.starts_with(['+', '-'])).collect();
        let blob = blob.unwrap_or_default();
        let marks = [blob, if lines.is_empty() { blob } else { &lines }];
        Self { path: path.to_owned(), marks: marks.map(|mark| fingerprint(&format!("{path}\n{mark}"))) }
    }

    fn all(patch: &str) -> Vec<Self> {
        format!("\n{patch}")
            .split("\ndiff --git ")
            .skip(1)
            .map(|it| Self::parse(&format!("{it}\n")))
            .collect()
    }

    fn is_in(&self, held: &HashSet<u64>) -> bool {
        self.marks.iter().any(|mark| held.contains(mark))
    }
}

/// Commits that no kept ref reaches, with their parents.
struct Strays {
    parents: HashMap<String, Vec<String>>,
    oldest: i64,
}

impl Strays {
    /// The strays that `tip` reaches, and the kept commits on which they are built.
    fn below<'a>(&'a self, tip: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
        let (mut seen, mut pending) = (BTreeSet::from([tip]), vec![tip]);
        while let Some(commit) = pending.pop() {
            let parents = self.parents.get(commit).into_iter().flatten().map(String::as_str);
            pending.extend(parents.filter(|parent| seen.insert(parent)));
        }
        seen.into_iter().partition(|commit| self.parents.contains_key(*commit))
    }
}

fn lines(items: impl IntoIterator<Item = impl AsRef<str>>, prefix: &str) -> String {
    items.into_iter().flat_map(|item| [prefix, item.as_ref(), "\n"].map(str::to_owned)).collect()
}

impl Git<'_> {
    /// The full name and the id of every ref, and of `HEAD`.
    pub fn refs(&self) -> Result<Vec<(String, String)>> {
        // With no refs at all, it fails in silence.
        let output = self.run(&["show-ref", "--head"], "")?;
        ensure!(output.status.code().is_some_and(|code| code <= 1), "git cannot list the refs");
        let listing = String::from_utf8_lossy(&output.stdout);
        let pairs = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(id, name)| (name.to_owned(), id.to_owned())).collect())
    }

    /// The ids of the stashes, newest first.
    pub fn stashes(&self) -> Result<Vec<String>> {
        let listing =
            self.answer(&["rev-list", "--ignore-missing", "--walk-reflogs", "refs/stash", "--"], "")?;
        Ok(listing.lines().map(str::to_owned).collect())
    }

    /// Whether some commit is remembered only by a reflog.
    pub fn has_reflog_strays(&self) -> Result<bool> {
        Ok(!self.answer(&["rev-list", "-n1", "--reflog", "--not", "--all"], "")?.is_empty())
    }

    /// Those of `tips` with work that the history of `kept` does not hold. At most three calls.
    pub fn unmerged<'t>(&self, tips: &[&'t str], kept: &[&str]) -> Result<Vec<&'t str>> {
        let strays = self.strays(tips, kept)?;
        let mut doubtful: Vec<_> =
            tips.iter().copied().filter(|tip| strays.parents.contains_key(*tip)).collect();
        if doubtful.is_empty() || kept.is_empty() || strays.parents.len() > MAX_COMMITS {
            return Ok(doubtful);
        }
        // A branch is held if all that it changed since a base is, or if each of its commits is.
        let wholes = |tip| strays.below(tip).1.into_iter().map(move |base| format!("{tip} {base}"));
        let asked: Vec<_> =
            strays.parents.keys().cloned().chain(doubtful.iter().flat_map(|tip| wholes(tip))).collect();
        let changes = self.changes(&asked)?;
        let held = self.held(changes.values().flatten(), kept, strays.oldest)?;
        let is_held =
            |range: &str| changes.get(range).is_some_and(|files| files.iter().all(|it| it.is_in(&held)));
        doubtful.retain(|tip| {
            !wholes(tip).any(|it| is_held(&it)) && !strays.below(tip).0.into_iter().all(is_held)
        });
        Ok(doubtful)
    }

    /// Those of `stashes` with work that is neither in the history of `kept` nor, if it counts, in the working tree.
    pub fn unapplied<'t>(
        &self,
        stashes: &[&'t str],
        kept: &[&str],
        counts_tree: bool,
    ) -> Result<Vec<&'t str>> {
        let strays = self.strays(stashes, kept)?;
        // A stash's parents are its base, its index and its untracked files.
        let parts = |stash: &str| -> Vec<String> {
            let parents = strays.parents.get(stash).map_or(&[][..], Vec::as_slice);
            parents
                .first()
                .map(|base| format!("{stash} {base}"))
                .into_iter()
                .chain(parents.get(2).cloned())
                .collect()
        };
        let changes = self.changes(&stashes.iter().flat_map(|stash| parts(stash)).collect::<Vec<_>>())?;
        let mut held = self.held(changes.values().flatten(), kept, strays.oldest)?;
        if counts_tree {
            held.extend(self.uncommitted(changes.values().flatten())?);
        }
        let is_held =
            |part: &String| changes.get(part).is_some_and(|files| files.iter().all(|it| it.is_in(&held)));
        Ok(stashes.iter().copied().filter(|stash| !parts(stash).iter().all(is_held)).collect())
    }

    fn strays(&self, tips: &[&str], kept: &[&str]) -> Result<Strays> {
        let input = lines(tips, "") + &lines(kept, "^");
        let mut strays = Strays { parents: HashMap::new(), oldest: i64::MAX };
        for line in self.answer(&["rev-list", "--timestamp", "--parents", "--stdin"], &input)?.lines() {
            let mut fields = line.split(' ').map(str::to_owned);
            strays.oldest = strays.oldest.min(fields.next().and_then(|time| time.parse().ok()).unwrap_or(0));
            strays.parents.insert(fields.next().unwrap_or_default(), fields.collect());
        }
        Ok(strays)
    }

    /// What each range changes. A range is a commit, or a commit and what to compare it with.
    fn changes(&self, ranges: &[String]) -> Result<HashMap<String, Vec<FileChange>>> {
        // Git remembers a stated parent for the commit's later lines, so the lone commits go first.
        let mut ranges = ranges.to_vec();
        ranges.sort_by_key(String::len);
        let options = ["diff-tree", "--stdin", "--always", "--root", "--format=%x00"];
        let listing = self.answer(&[&options[..], &PATCH].concat(), &lines(&ranges, ""))?;
        Ok(ranges.into_iter().zip(listing.split('\0').skip(1).map(FileChange::all)).collect())
    }

    /// The marks of all that the history of `kept` has lately done to the same files.
    fn held<'c>(
        &self,
        wanted: impl Iterator<Item = &'c FileChange>,
        kept: &[&str],
        oldest: i64,
    ) -> Result<HashSet<u64>> {
        let mut paths: BTreeSet<_> = wanted.map(|change| change.path.as_str()).collect();
        if paths.is_empty() || kept.is_empty() {
            return Ok(HashSet::new());
        }
        // A name that git had to quote cannot be given back to it.
        paths.retain(|path| !path.ends_with('"'));
        let since = format!("--max-age={}", (oldest - LOOK_BACK_SECONDS).max(0));
        let options =
            ["--literal-pathspecs", "log", "--stdin", "--format=", "--full-history", "-n1000", &since];
        let input = lines(kept, "") + "--\n" + &lines(paths, "");
        let log = self.answer(&[&options[..], &PATCH].concat(), &input)?;
        Ok(FileChange::all(&log).iter().flat_map(|change| change.marks).collect())
    }

    /// The marks of the working tree's own changes, and of the files among `wanted` as they are on disk.
    fn uncommitted<'c>(&self, wanted: impl Iterator<Item = &'c FileChange>) -> Result<Vec<u64>> {
        let blobs = self.blobs_on_disk(wanted.map(|it| it.path.as_str()))?;
        let on_disk = blobs.iter().map(|(path, blob)| fingerprint(&format!("{path}\n{blob}")));
        let patch = self.ask(&[&["diff-index"], &PATCH[..], &["HEAD", "--"]].concat())?.unwrap_or_default();
        Ok(FileChange::all(&patch).iter().flat_map(|change| change.marks).chain(on_disk).collect())
    }
}
