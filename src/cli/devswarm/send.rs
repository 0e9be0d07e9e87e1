//! `send`, `relay`, `heartbeat` and `done`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ArgGroup;
use serde_json::{Value, json};

use super::{Answer, Call, input};
use crate::devswarm::lifecycle::plan::Status;
use crate::devswarm::send::{self, Address, Letter, LetterKind, Sent, check_body};
use crate::devswarm::store::{Progress, Urgency};
use crate::devswarm::{Mesh, Refusal, refuse};
use crate::settings::keys;
use crate::text::excerpt;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("target").required(true)), group(ArgGroup::new("body").required(true)))]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct Send {
    /// A workspace's id or alias. Repeat it, or use commas, for several
    #[arg(long, group = "target", value_name = "ID")]
    to: Vec<String>,
    /// To the project's Primary
    #[arg(long, group = "target")]
    to_primary: bool,
    /// To every workspace
    #[arg(long, group = "target")]
    broadcast: bool,
    /// The text, of at most 1 MiB
    #[arg(long, group = "body", allow_hyphen_values = true, value_name = "TEXT")]
    message: Option<String>,
    /// Take the text from a file
    #[arg(long, group = "body", value_name = "FILE")]
    message_file: Option<PathBuf>,
    /// Take the text from stdin
    #[arg(long, group = "body")]
    message_stdin: bool,
    /// low, normal, high or urgent
    #[arg(long, default_value = "normal", value_parser = input::urgency)]
    urgency: Urgency,
    /// It stays open until the recipient writes back
    #[arg(long, conflicts_with = "broadcast")]
    question: bool,
    /// With --question: it also answers what the recipient asked
    #[arg(long, conflicts_with = "broadcast")]
    answers: bool,
    /// Refuse unless this is the caller
    #[arg(long, value_name = "ID")]
    from: Option<String>,
    /// Send the Primary a copy
    #[arg(long, conflicts_with = "broadcast")]
    cc_primary: bool,
    /// Print one line for each recipient
    #[arg(long)]
    quiet: bool,
}

impl Send {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let mut lines = Vec::new();
        let answer = self.deliver(call, &mut lines).unwrap_or_else(|error| Answer::failure(&error));
        if !self.quiet {
            return Ok(answer);
        }
        lines.extend(
            answer.refusal().map(|it| format!("ok:false {}: {}", it.reason, excerpt(&it.message, 600))),
        );
        Ok(call.text(answer, |report| lines.iter().for_each(|line| report.line(line))))
    }

    fn names(&self, call: &Call) -> Vec<&str> {
        if !call.settings.get(&keys::SEND_MULTI_RECIPIENT) {
            return self.to.last().map(String::as_str).into_iter().collect();
        }
        let mut names = Vec::new();
        for name in self.to.iter().flat_map(|list| list.split(',')).map(str::trim) {
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    fn deliver(&self, call: &Call, lines: &mut Vec<String>) -> Result<Answer> {
        let body = self.message.clone().map_or_else(|| input::text(self.message_file.as_deref()), Ok)?;
        check_body(&body)?;
        let kind =
            if self.question { LetterKind::Question { answers: self.answers } } else { LetterKind::Plain };
        let letter = Letter { body: &body, urgency: self.urgency, kind, hash: None };
        let mesh = call.mesh()?;
        if let Some(from) = &self.from {
            let caller = mesh.caller()?;
            if *from != caller.label && !mesh.lookup(from)?.is_some_and(|row| caller.is(&row)) {
                refuse!(
                    "from-mismatch",
                    "this worktree sends as {}, not {from}; leave --from out",
                    caller.label
                );
            }
        }
        let mut deliver = |address, letter: &Letter| {
            let sent = mesh.send(address, letter)?;
            let to = sent.to.as_deref().unwrap_or("broadcast");
            lines.push(format!("sent seq {} -> {to}, {} bytes, ok", sent.seq, body.len()));
            anyhow::Ok(sent)
        };
        let names = self.names(call);
        let address = match names[..] {
            _ if self.broadcast => Address::Everyone,
            _ if self.to_primary => Address::Primary,
            [] => refuse!("usage", "--to names no workspace"),
            [name] => Address::Named(name),
            _ if self.cc_primary => {
                refuse!("usage", "--cc-primary takes one recipient; add the Primary to the list")
            }
            _ => {
                return Ok(to_several(&mesh, &names, body.len(), |name| {
                    deliver(Address::Named(name), &letter)
                }));
            }
        };
        let sent = deliver(address, &letter)?;
        let mut answer = Answer::of(receipt(&sent, names.first().copied(), &letter));
        if self.cc_primary && !sent.is_to_primary {
            let copy = Letter { kind: LetterKind::Aside, ..letter };
            let outcome =
                deliver(Address::Primary, &copy).map(|sent| Answer::of(receipt(&sent, None, &copy)));
            let outcome = outcome.unwrap_or_else(|error| Answer::failure(&error));
            lines.extend(outcome.refusal().map(|it| format!("no copy went to the Primary: {}", it.reason)));
            answer = answer.and(json!({"ccPrimary": outcome.into_json("send")}));
        }
        Ok(answer)
    }
}

fn to_several<'a>(
    mesh: &Mesh,
    names: &[&'a str],
    bytes: usize,
    mut deliver: impl FnMut(&'a str) -> Result<Sent>,
) -> Answer {
    let (mut reached, mut recipients, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for &name in names {
        // Two names of one workspace are one recipient.
        if mesh.lookup(name).ok().flatten().is_some_and(|row| reached.contains(&Some(row.id))) {
            continue;
        }
        match deliver(name).map_err(|error| Refusal::of(&error)) {
            Ok(sent) => {
                recipients
                    .push(json!({"to": name, "toId": sent.to, "ok": true, "seq": sent.seq, "bytes": bytes}));
                reached.push(sent.to);
            }
            Err(refusal) => {
                recipients.push(
                    json!({"to": name, "ok": false, "reason": refusal.reason, "error": refusal.message}),
                );
                failures.push(format!("{name} ({})", refusal.reason));
            }
        }
    }
    let answer =
        Answer::of(json!({"recipients": recipients, "sent": reached.len(), "failed": failures.len()}));
    if failures.is_empty() {
        return answer;
    }
    answer.failing(Refusal::new(
        "recipient-failed",
        format!("not sent to {}; do not resend to the others", failures.join(", ")),
    ))
}

fn receipt(sent: &Sent, name: Option<&str>, letter: &Letter) -> Value {
    json!({
        "from": sent.from,
        "to": name.or(sent.to.as_deref()),
        "toId": sent.to,
        "type": if sent.to.is_some() { "direct" } else { "broadcast" },
        "urgency": letter.urgency,
        "sent": true,
        "seq": sent.seq,
        "bytes": letter.body.len(),
        "hash": sent.hash,
        "needsReply": matches!(letter.kind, LetterKind::Question { .. }),
    })
}

#[derive(clap::Args)]
pub struct Relay {
    /// The message's seq, or the receipt of a read that returned only it
    message: String,
    /// The workspace to forward it to
    #[arg(long, value_name = "ID")]
    to: String,
    /// A file whose text follows the message
    #[arg(long, value_name = "FILE")]
    note_file: Option<PathBuf>,
}

impl Relay {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let note = self.note_file.as_deref().map(|path| input::text(Some(path))).transpose()?;
        let mesh = call.mesh()?;
        let message = mesh.received(&self.message)?;
        let body = message.relayed(note.as_deref());
        let letter = Letter { body: &body, urgency: message.urgency, ..Letter::default() };
        let sent =
            Answer::of(receipt(&mesh.send(Address::Named(&self.to), &letter)?, Some(&self.to), &letter));
        Ok(Answer::of(
            json!({"seq": message.seq, "sourceBytes": message.bytes, "send": sent.into_json("send")}),
        ))
    }
}

#[derive(clap::Args)]
pub struct Heartbeat {
    /// Your workspace
    id: Option<String>,
    /// How far the work is, from 0 to 100
    #[arg(long, value_parser = percent)]
    progress: Option<f64>,
    /// The stage that it is in
    #[arg(long)]
    phase: Option<String>,
    /// A piece of work in hand. Repeatable
    #[arg(long, allow_hyphen_values = true)]
    wip: Vec<String>,
    /// Something that holds the work up. Repeatable
    #[arg(long, allow_hyphen_values = true)]
    blockers: Vec<String>,
    /// The step of your plan that --status is about
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// todo, doing, done or blocked; without it, doing
    #[arg(long, requires = "step", value_parser = |text: &str| Status::parse(text).ok_or("use todo, doing, done or blocked"))]
    status: Option<Status>,
    /// The session that works here
    #[arg(long)]
    session: Option<String>,
    /// A line for the roster, which is also broadcast
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
    /// The summary's urgency
    #[arg(long, value_parser = input::urgency, requires = "summary")]
    urgency: Option<Urgency>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|it| (0.0..=100.0).contains(it))
        .ok_or("use a number from 0 to 100")
}

impl Heartbeat {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let progress =
            Progress { percent: self.progress, phase: self.phase, wip: self.wip, blockers: self.blockers };
        let beat =
            send::Heartbeat { progress, session: self.session, summary: self.summary, urgency: self.urgency };
        let mesh = call.mesh()?;
        let (row, sent, moved) = mesh.write(|_| {
            let (row, sent) = mesh.heartbeat(self.id.as_deref(), &beat)?;
            let moved = self
                .step
                .map(|n| mesh.set_step(&row, n, self.status.unwrap_or(Status::Doing)))
                .transpose()?;
            Ok((row, sent, moved))
        })?;
        let step = moved.map(|(plan, changed)| json!({"plan": plan.view(), "stepChanged": changed}));
        let broadcast = sent.map(|sent| json!({"ok": true, "sent": true, "seq": sent.seq}));
        Ok(Answer::of(json!({"id": row.id, "heartbeat": row.progress, "meshBroadcast": broadcast}))
            .and(step.into()))
    }
}

#[derive(clap::Args)]
pub struct Done {
    /// Your workspace
    id: Option<String>,
    /// What was done
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
}

impl Done {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let done = call.mesh()?.done(self.id.as_deref(), self.summary.as_deref())?;
        let (messaged, duplicate) = (done.sent.is_some(), done.is_duplicate);
        Ok(Answer::of(
            json!({"id": done.id, "head": done.head, "gateSet": true, "messaged": messaged, "duplicate": duplicate}),
        ))
    }
}
