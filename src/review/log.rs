//! The rounds of a branch's loop, in `.anti-hall/deadly-loop/`, and the record that ends it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Target;
use super::findings::Round;
use crate::git::Git;
use crate::os::{DAY, Env, Lock, Millis, files, json, paths};
use crate::project::Project;
use crate::text::{fingerprint, iso_time};

const VERSION: u32 = 1;
pub const ASK_AT: usize = 10;
pub const STOP_AT: usize = 15;
const RECORDS_KEPT: Millis = 90 * DAY;
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default, Serialize, Deserialize)]
struct Saved<R> {
    version: u32,
    rounds: R,
}

pub struct Log<'a> {
    target: &'a Target,
    project: Project,
    name: PathBuf,
}

impl<'a> Log<'a> {
    pub fn of(target: &'a Target) -> Self {
        let branch = target.branch_name();
        let readable: String =
            branch.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let name = format!("deadly-loop/{readable}-{:06x}.json", fingerprint(branch) & 0xff_ffff).into();
        Self { target, project: Project { root: target.repo.root.clone() }, name }
    }

    pub fn path(&self) -> PathBuf {
        self.project.dir().join(&self.name)
    }

    pub fn rounds(&self) -> Result<Vec<Round>> {
        json::ensure_version(&self.path(), VERSION)?;
        Ok(json::read::<Saved<Vec<Round>>>(&self.path())?.rounds)
    }

    /// The number of the round that comes next.
    pub fn next_round(&self) -> Result<usize> {
        let number = self.rounds()?.len() + 1;
        ensure!(
            number <= STOP_AT,
            "this loop has had its {STOP_AT} rounds; stop and tell the user. On their word, \
             `anti-hall deadly-loop target --restart` begins another"
        );
        Ok(number)
    }

    /// Makes our folder, so that git ignores the reports that are saved there.
    pub fn open(&self) -> Result<()> {
        self.project.create_dir().map(drop)
    }

    fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.project.prepare(&self.name)?, PATIENCE)
    }

    pub fn add(&self, round: &Round) -> Result<()> {
        let _lock = self.lock()?;
        let earlier = self.rounds()?;
        let rounds: Vec<_> = earlier.iter().chain([round]).collect();
        files::replace(&self.path(), &serde_json::to_vec_pretty(&Saved { version: VERSION, rounds })?)
    }

    /// Puts the log aside, so that the next round is the first.
    pub fn close(&self, env: &Env) -> Result<()> {
        if self.path().exists() {
            let _lock = self.lock()?;
            fs::rename(self.path(), self.path().with_extension(format!("{}.json", env.now)))?;
        }
        Ok(())
    }

    /// Notes that the last round passed this commit, and closes the log. The note permits nothing.
    pub fn record(&self, env: &Env) -> Result<PathBuf> {
        let rounds = self.rounds()?;
        let last =
            rounds.last().context("no round is logged on this branch; run `anti-hall deadly-loop round`")?;
        ensure!(last.go, "round {} was no GO; fix its findings and run another", rounds.len());
        ensure!(
            last.sha == self.target.sha,
            "HEAD has moved since the GO for {}; run another round",
            last.sha
        );
        self.target.ensure_clean()?;

        let repo = self.repo_name();
        let dir = env.data_dir().join("approvals");
        let path = dir.join(format!("{repo}@{}.json", last.sha));
        json::ensure_version(&path, VERSION)?;
        let record = json!({
            "version": VERSION, "repo": repo, "sha": last.sha, "timestamp": iso_time(env.now),
            "roundTrend": rounds.iter().map(Round::new_serious).collect::<Vec<_>>(),
            "seatVerdicts": last.seat_verdicts, "proof": false, "clone": self.clone_id(),
        });
        files::replace(&path, format!("{record:#}\n").as_bytes())?;
        self.close(env)?;
        self.prune(&dir, env).ok();
        Ok(path)
    }

    /// Removes this clone's old records, but for the commits that a branch or a worktree still stands on.
    fn prune(&self, dir: &Path, env: &Env) -> Result<()> {
        #[derive(Default, Deserialize)]
        struct Record {
            version: u32,
            sha: String,
            clone: String,
        }
        let (git, clone) = (self.target.repo.git(env), self.clone_id());
        let mut old = files::matching(dir, "*.json");
        old.retain(|path| files::modified(path).is_some_and(|at| env.now - at > RECORDS_KEPT));
        let read = |path: PathBuf| Some((json::read::<Record>(&path).ok()?, path));
        let own =
            old.into_iter().filter_map(read).filter(|(it, _)| it.version == VERSION && it.clone == clone);
        let mut tips: HashSet<_> = git.refs()?.into_iter().map(|(_, commit)| commit).collect();
        tips.extend(git.worktrees()?.iter().filter_map(|(dir, _)| Git::new(env, dir).commit("HEAD")));
        for (_, path) in own.filter(|(it, _)| !tips.contains(&it.sha)) {
            fs::remove_file(path)?;
        }
        Ok(())
    }

    /// Tells apart repositories of one name.
    fn clone_id(&self) -> String {
        format!("{:012x}", fingerprint(&paths::real(&self.target.repo.common_dir()).to_string_lossy()))
    }

    /// The main checkout's, so that every worktree files under one name.
    fn repo_name(&self) -> String {
        let common = paths::real(&self.target.repo.common_dir());
        let dir = common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common);
        dir.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(".git").to_owned()
    }
}
