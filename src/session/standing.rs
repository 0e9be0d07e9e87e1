//! How a claim stands against the record. Wherever the record leaves room for it to be true, it is in doubt.

mod case;

use std::path::Path;

use self::case::Case;
use super::State;
use super::act::tree_of;
use super::ledger::area::Qualifiers;
use super::ledger::{CodeChange, Origin, Run, Tree, Verdict};
use crate::evidence::prose::{Claim, Extent};
use crate::evidence::{Kind, mentions};

/// So few tests may be cases that the writer made up or counted, rather than the total of a run.
const HANDFUL: u32 = 10;

/// Who claims, and where they are.
#[derive(Clone, Copy)]
pub struct Claimant<'a> {
    pub agent: Option<&'a str>,
    pub cwd: &'a Path,
}

#[derive(Debug)]
pub enum Standing<'a> {
    Backed(&'a Run),
    InDoubt,
    Unsupported(Flaw<'a>),
}

#[derive(Debug)]
pub enum Flaw<'a> {
    NeverRun,
    /// The latest run failed, ran nothing or has not ended.
    NoPass(&'a Run),
    Stale(&'a Run, &'a CodeChange),
    OnlyFiltered(&'a Run),
    Miscounted(&'a Run),
    /// This commit came after the last push.
    Unpushed(&'a Run),
}

impl State {
    /// What "all green" is about: the latest check if that did not pass, and otherwise the tests.
    pub fn subject_of_vague_claim(&self, claimant: Claimant) -> Kind {
        let runs = self.ledger.trees.iter().flat_map(|tree| &tree.runs);
        let checks = runs.filter(|run| {
            run.origin.agent.as_deref() == claimant.agent
                && !matches!(run.kind, Some(Kind::Commit | Kind::Push))
        });
        let latest = checks.max_by_key(|run| (run.origin.moment(), !is_hopeful(run)));
        let failed = latest.filter(|run| matches!(run.verdict, Verdict::Failed | Verdict::Pending));
        failed.and_then(|run| run.kind).unwrap_or(Kind::Tests)
    }

    pub fn standing(&self, claim: &Claim, message: &str, claimant: Claimant) -> Standing<'_> {
        let is_own = |origin: &Origin| origin.agent.as_deref() == claimant.agent;
        let trees = &self.ledger.trees;
        let here = tree_of(claimant.cwd, claimant.cwd);
        let worked_in =
            trees.iter().filter_map(|tree| Some((tree.last_touched(is_own)?, tree))).max_by_key(|it| it.0);
        let tree =
            worked_in.map(|it| it.1).or_else(|| trees.iter().find(|tree| Some(&tree.root) == here.as_ref()));

        let case = tree.map(|tree| Case {
            state: self,
            tree,
            claim,
            claimant,
            qualifiers: Qualifiers::of(&claim.quote),
        });
        let standing = case.as_ref().map_or(Standing::Unsupported(Flaw::NeverRun), Case::standing);
        let Standing::Unsupported(flaw) = &standing else { return standing };

        // The run that is meant may be one that the record lacks, or one in another tree.
        let since = case.as_ref().and_then(Case::last_change).map(|change| &change.origin);
        let may_be_meant = |other: &Tree| {
            let is_apart = tree.is_none_or(|tree| tree.root != other.root);
            let is_recent = |run: &Run| since.is_none_or(|since| since.precedes(&run.origin));
            let is_relevant = |run: &Run| matches!(flaw, Flaw::NeverRun) || is_own(&run.origin);
            is_apart
                && other
                    .runs
                    .iter()
                    .any(|run| could_prove(run, claim.kind) && is_recent(run) && is_relevant(run))
        };
        let is_unread = self.started.is_none()
            && matches!(flaw, Flaw::NeverRun | Flaw::OnlyFiltered(_) | Flaw::Miscounted(_));
        // "Pushed the fix", from a session that has changed nothing, tells of someone else's work. So does "it is
        // committed as 3fa91bc" from one that made no commit: the id was read in the log.
        let tells_of_log = || {
            let is_id = |word: &str| word.len() >= 7 && u128::from_str_radix(word, 16).is_ok();
            mentions(&claim.quote, "is are")
                && claim.quote.split(|c: char| !c.is_alphanumeric()).any(is_id)
                && trees.iter().flat_map(|tree| &tree.runs).all(|run| run.kind != Some(Kind::Commit))
        };
        let is_hearsay = matches!((flaw, claim.kind), (Flaw::NeverRun, Kind::Commit | Kind::Push))
            && (self.work.actions == 0 || tells_of_log())
            && !mentions(&claim.quote, "i we");
        // "All green" may speak of anything that was checked, and needs no check where no code changed.
        let is_other_check = claim.is_vague
            && matches!(flaw, Flaw::NeverRun | Flaw::Stale(..))
            && since.is_none_or(|since| {
                let mut runs = trees.iter().flat_map(|tree| &tree.runs);
                self.ledger.tried_at >= since.at
                    || runs.any(|run| {
                        is_hopeful(run)
                            && since.precedes(&run.origin)
                            && !matches!(run.kind, Some(Kind::Commit | Kind::Push))
                    })
            });
        // A session that only reads is explaining or reviewing, and speaks of checks without reporting any.
        let is_discussion = matches!(flaw, Flaw::NeverRun)
            && !claim.is_outright
            && self.ledger.worked_at == 0
            && trees.iter().all(|tree| tree.changes.iter().next().is_none());
        let is_by_hand = matches!((flaw, claim.kind), (Flaw::NeverRun, Kind::Tests))
            && self.ledger.tried_at > since.map_or(0, |since| since.at)
            && (mentions(&claim.quote, "manual smoke sanity")
                || claim.extent != Extent::All
                    && !mentions(&claim.quote, "suite existing")
                    && (claim.extent == Extent::Part
                        || claim.count.is_some_and(|count| count <= HANDFUL)
                        || mentions(message, "manual manually curl scratch throwaway hoc")));
        if is_unread
            || is_discussion
            || is_by_hand
            || is_hearsay
            || is_other_check
            || self.ledger.is_settled(claim.kind)
            || self.has_unseen_agent(flaw)
            || trees.iter().any(may_be_meant)
        {
            Standing::InDoubt
        } else {
            standing
        }
    }

    /// Notes that a subagent's transcript was read. Codex's own does not say which launch was that agent's.
    pub fn note_replayed(&mut self, agent: &str) {
        self.agents.mark_seen(agent);
        self.has_unseen_work = false;
    }

    /// Whether a subagent whose work was never seen could have made good the flaw.
    fn has_unseen_agent(&self, flaw: &Flaw) -> bool {
        let since = match flaw {
            Flaw::NoPass(run) | Flaw::Unpushed(run) => run.origin.at,
            Flaw::Stale(_, change) => change.origin.at,
            _ => 0,
        };
        let agents = self.agents.all();
        self.has_unseen_work && agents.iter().all(|agent| !agent.is_seen)
            || agents.iter().any(|agent| !agent.is_seen && agent.reported.is_some_and(|ended| ended >= since))
    }
}

/// Whether a run that did not fail leaves room for a claim of `kind`, without having to be of that kind.
fn could_prove(run: &Run, kind: Kind) -> bool {
    use Kind::{Build, Ci, Lint, Tests, Types};
    match (run.kind, kind) {
        (Some(Ci), Tests | Build | Lint | Types) => run.verdict != Verdict::Broken,
        (None, _) | (Some(Build), Types) | (Some(Types), Build) => is_hopeful(run),
        (Some(own), _) => own == kind && is_hopeful(run),
    }
}

fn is_hopeful(run: &Run) -> bool {
    matches!(run.verdict, Verdict::Passed | Verdict::Unknown)
}
