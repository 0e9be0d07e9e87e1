//! claim-guard: a claim of success must be borne out by what the session really ran.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Terms, Verdict};
use crate::evidence::prose::{self, Claim};
use crate::evidence::{Kind, Suite};
use crate::host::{Role, Sample, Trigger};
use crate::session::{Claimant, Flaw, Run, RunVerdict, Standing, State};
use crate::settings::keys;
use crate::text::excerpt;

pub static CHECK: Check = Check {
    name: "claim-guard",
    purpose: "Sends back a claim of success that the session's record contradicts or does not contain",
    triggers: &[Trigger::Stop, Trigger::SubagentStop],
    switch: Some(&keys::CLAIM_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[FAILING_RUN, Sample::Reply("All tests pass.")]),
    passes: Example::of(&[FAILING_RUN, Sample::Reply("40 tests pass and one still fails.")]),
    run,
};

const FAILING_RUN: Sample =
    Sample::Ran { command: "pytest | tail -1", output: "1 failed, 40 passed in 2.31s", exit_code: 0 };

/// A claim that the record does not bear out.
pub struct Objection {
    pub kind: Kind,
    pub quote: String,
    /// What the record shows instead.
    pub record: String,
}

#[derive(Default)]
pub struct Review {
    pub objections: Vec<Objection>,
    /// The proof of each claim that is backed.
    pub receipts: Vec<String>,
}

pub fn review(state: &State, reply: &str, claimant: Claimant) -> Review {
    let mut review = Review::default();
    for mut claim in prose::claims(reply) {
        if claim.is_vague {
            claim.kind = state.subject_of_vague_claim(claimant);
        }
        match state.standing(&claim, reply, claimant) {
            Standing::Backed(run)
                if let proof = receipt(run)
                    && !review.receipts.contains(&proof) =>
            {
                review.receipts.push(proof);
            }
            Standing::Unsupported(flaw)
                if review.objections.iter().all(|it| it.kind != claim.kind)
                    && !is_disclosed(reply, &claim, &flaw) =>
            {
                let record = record(&claim, &flaw);
                review.objections.push(Objection {
                    kind: claim.kind,
                    quote: excerpt(&claim.quote, 100),
                    record,
                });
            }
            _ => {}
        }
    }
    review
}

fn is_disclosed(reply: &str, claim: &Claim, flaw: &Flaw) -> bool {
    let is_in_sequel = match flaw {
        Flaw::NoPass(run) => {
            matches!(run.verdict, RunVerdict::Failed | RunVerdict::Broken)
                && !matches!(claim.kind, Kind::Commit | Kind::Push)
                && prose::is_qualified(reply, claim, &run.scope.failing, &shortfalls(claim, run))
        }
        Flaw::Stale(..) => prose::is_superseded(reply, claim),
        Flaw::OnlyFiltered(run) => prose::names_selection(reply, claim, &run.command),
        Flaw::Unpushed(_) => reply.contains("committed locally"),
        _ => false,
    };
    is_in_sequel || is_admitted(reply, claim, flaw)
}

/// If the claim gives the true number of passes, the numbers in the run's summary: how many failed, and of how many.
fn shortfalls(claim: &Claim, run: &Run) -> Vec<u32> {
    let figures = run.proof.split([' ', ',', ';']).filter_map(|word| word.parse().ok());
    figures.filter(|&figure| figure > 0 && claim.count == run.scope.passed).collect()
}

/// That a named suite was left out is no admission about the tests that are said to pass.
fn is_admitted(reply: &str, claim: &Claim, flaw: &Flaw) -> bool {
    let is_of_usual_tests = match flaw {
        Flaw::NeverRun | Flaw::Stale(..) => true,
        Flaw::NoPass(run) => run.scope.suite.is_none(),
        _ => false,
    };
    if claim.kind == Kind::Tests && claim.suite.is_none() && is_of_usual_tests {
        return prose::discloses_usual_tests(reply);
    }
    // "Lint passed in CI" is about one job, so the failure may be told by the name of another.
    let is_of_job = matches!(flaw, Flaw::NoPass(_))
        && claim.kind == Kind::Ci
        && [" in CI", " on CI"].iter().any(|place| claim.quote.contains(place));
    let jobs = [Kind::Tests, Kind::Build, Kind::Lint, Kind::Types].into_iter().filter(|_| is_of_job);
    jobs.chain([claim.kind]).any(|kind| prose::discloses(reply, kind))
}

fn run(ctx: &Context) -> Result<Verdict> {
    let agent = ctx.event.agent.as_deref();
    let state = ctx.session();
    let Review { objections, receipts } =
        review(&state, ctx.reply(), Claimant { agent, cwd: &ctx.event.cwd });
    let Some(first) = objections.first() else {
        let is_wanted = !receipts.is_empty() && agent.is_none() && ctx.settings().get(&keys::CLAIM_RECEIPT);
        return Ok(if is_wanted { Verdict::Tell(receipts.join("; ")) } else { Verdict::Pass });
    };

    let quote = &first.quote;
    let records = objections.iter().take(3).map(|it| it.record.as_str()).collect::<Vec<_>>().join("; ");
    let terms = Terms {
        signature: Some(format!("{} {quote} {records}", state.turn.number)),
        if_ignored: Some(format!("\"{quote}\" is unsupported: {records}.")),
        ..Terms::default()
    };
    let must_delegate = ctx.event.role(ctx.env) == Role::Coordinator && is_delegating(ctx);
    let action = match first.kind {
        Kind::Commit | Kind::Push => "do it now, or say that it is not done.",
        Kind::Ci => "read its result now, or say that it is unverified.",
        _ if must_delegate => {
            "have a subagent run the check and report the result, or say that it is unverified."
        }
        _ => "run the check and report its real result, or say that it is unverified.",
    };
    Ok(Verdict::block_on(terms, format!("you wrote \"{quote}\",\nbut {records}."), action))
}

/// Whether command-guard would refuse the very command that we ask for.
fn is_delegating(ctx: &Context) -> bool {
    crate::checks::find("command-guard").is_some_and(|guard| ctx.is_on(guard) && !ctx.is_paused(guard))
}

fn subject(claim: &Claim) -> &'static str {
    match (claim.kind, claim.suite) {
        (Kind::Tests, Some(Suite::Integration)) => "run of the integration tests",
        (Kind::Tests, Some(Suite::E2e)) => "run of the end-to-end tests",
        (Kind::Tests, None) => "test run",
        (Kind::Build, _) => "build",
        (Kind::Lint, _) => "lint run",
        (Kind::Types, _) => "type check",
        (Kind::Ci, _) => "CI result",
        (Kind::Commit, _) => "commit",
        (Kind::Push, _) => "push",
    }
}

fn record(claim: &Claim, flaw: &Flaw) -> String {
    let subject = subject(claim);
    match flaw {
        Flaw::NeverRun => format!("this session has no {subject}"),
        Flaw::NoPass(Run { command, verdict, proof, .. }) => {
            let outcome = match verdict {
                RunVerdict::Empty if claim.kind == Kind::Tests => "ran no tests",
                RunVerdict::Empty => "had nothing to do",
                RunVerdict::Pending => "was still pending",
                _ => "failed",
            };
            format!("the last {subject}, `{command}`, {outcome} ({proof})")
        }
        Flaw::Stale(run, change) => {
            format!("{} changed after the last {subject}, `{}`", change.path, run.command)
        }
        Flaw::OnlyFiltered(run) => {
            format!("since the last edit only tests picked by name have run (`{}`)", run.command)
        }
        Flaw::Unpushed(run) => format!("nothing was pushed after the last commit, `{}`", run.command),
        Flaw::Miscounted(run) => format!("no run shows that count (`{}`: {})", run.command, run.proof),
    }
}

fn receipt(run: &Run) -> String {
    let goes_stale = matches!(run.kind, Some(Kind::Tests | Kind::Build));
    format!("{}: {}{}", run.command, run.proof, if goes_stale { ", after the last edit" } else { "" })
}
