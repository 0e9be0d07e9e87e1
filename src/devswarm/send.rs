//! Sending. The recipient is found and the message stored in one transaction, so none can be stranded.

use anyhow::{Context, Result};

use super::store::{Draft, EVERYONE, Gate, Message, Progress, Store, Urgency, Workspace};
use super::{Caller, Mesh, refuse};
use crate::git::Git;
use crate::text::excerpt;

pub const MAX_BODY_BYTES: usize = 1 << 20;
pub const DONE_MARK: &str = "[[ANTIHALL_DONE]]";
pub const ARCHIVE_REQUEST_MARK: &str = "[[ANTIHALL_ARCHIVE_REQUEST]]";

#[derive(Clone, Copy, Debug)]
pub enum Address<'a> {
    Named(&'a str),
    Primary,
    Everyone,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Letter<'a> {
    pub body: &'a str,
    pub urgency: Urgency,
    pub kind: LetterKind,
    /// For a letter that must be stored only once.
    pub hash: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LetterKind {
    /// It answers whatever the recipient has asked.
    #[default]
    Plain,
    Question {
        answers: bool,
    },
    /// A copy or a notice, which answers nothing.
    Aside,
    /// A heartbeat's summary, which is never unread.
    Summary,
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub from: String,
    /// The recipient's id, unless it was a broadcast.
    pub to: Option<String>,
    pub is_to_primary: bool,
    pub seq: i64,
    pub hash: String,
}

/// What a heartbeat may carry. Anything left out keeps its value.
#[derive(Clone, Debug, Default)]
pub struct Heartbeat {
    pub progress: Progress,
    pub session: Option<String>,
    pub summary: Option<String>,
    pub urgency: Option<Urgency>,
}

#[derive(Debug)]
pub struct Done {
    pub id: String,
    pub head: String,
    /// The message to the Primary, unless this commit was reported before or there is no Primary.
    pub sent: Option<Sent>,
    pub is_duplicate: bool,
}

pub fn check_body(body: &str) -> Result<()> {
    if body.is_empty() {
        refuse!("empty-body", "the message is empty");
    }
    check_size(body.len())
}

pub fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_BODY_BYTES {
        refuse!(
            "body-too-large",
            "the message is over {MAX_BODY_BYTES} bytes; put it in a file and send the path"
        );
    }
    Ok(())
}

impl Message {
    /// Its exact text, under a line that says where it came from.
    pub fn relayed(&self, note: Option<&str>) -> String {
        let sender = excerpt(self.sender.as_deref().unwrap_or("an unknown sender"), 200);
        let note = note.map(|note| format!("\n\n{note}")).unwrap_or_default();
        format!("relayed from {sender}, seq {}, {} bytes\n\n{}{note}", self.seq, self.bytes, self.text())
    }
}

impl Mesh<'_> {
    /// Sends as the caller.
    pub fn send(&self, to: Address, letter: &Letter) -> Result<Sent> {
        check_body(letter.body)?;
        self.write(|store| {
            let caller = self.caller()?;
            self.require_seat(&caller)?;
            let recipient = self.recipient(&caller, to)?;
            self.post(store, &self.sender(store, &caller)?, recipient.as_ref(), letter)
        })
    }

    fn recipient(&self, caller: &Caller, to: Address) -> Result<Option<Workspace>> {
        const TO_SELF: &str = "that is this workspace; `anti-hall devswarm roster` lists the others";
        let row = match to {
            Address::Everyone => return Ok(None),
            Address::Named(name) if name == caller.label => refuse!("self-send", "{TO_SELF}"),
            Address::Primary if caller.is_primary => refuse!("self-send", "{TO_SELF}"),
            Address::Named(name) => self.resolve(name, "unregistered-recipient")?,
            Address::Primary => match self.store()?.primary()? {
                Some(primary) => primary,
                None => refuse!(
                    "primary-unregistered",
                    "this project has no Primary yet; run `anti-hall devswarm register-primary` in its main checkout"
                ),
            },
        };
        if caller.is(&row) {
            refuse!("self-send", "{TO_SELF}");
        }
        if !row.is_open() {
            let state = if row.archived.is_some() { "archived" } else { "not registered" };
            refuse!("unregistered-recipient", "{} is {state}, so nobody would read this", row.id);
        }
        Ok(Some(row))
    }

    fn post(&self, store: &Store, from: &Workspace, to: Option<&Workspace>, letter: &Letter) -> Result<Sent> {
        let is_question = matches!(letter.kind, LetterKind::Question { .. });
        let (seq, hash) = store.append(&Draft {
            mailbox: to.map_or(EVERYONE, |row| row.key),
            hash: letter.hash,
            ts: self.env.now,
            sender: Some(&from.id),
            sender_key: Some(from.key),
            urgency: letter.urgency,
            is_heartbeat: letter.kind == LetterKind::Summary,
            needs_reply: is_question,
            body: Some(letter.body),
            ..Draft::default()
        })?;
        if let (Some(asker), LetterKind::Plain | LetterKind::Question { answers: true }) = (to, letter.kind) {
            store.close_questions(from.key, asker.key)?;
        }
        // Whoever asks needs a mailbox for the answer.
        store.record_report(from.key, self.env.now, is_question)?;
        let is_to_primary = to.is_some_and(|row| row.is_primary);
        Ok(Sent { from: from.id.clone(), to: to.map(|row| row.id.clone()), is_to_primary, seq, hash })
    }

    /// A message in the caller's mailbox, by its `seq` or by the receipt of a read that returned only it.
    pub fn received(&self, which: &str) -> Result<Message> {
        let own = self.own_mailbox(&self.caller()?, None)?;
        let store = self.store()?;
        let found = match (which.parse(), store.receipt(which)?.filter(|it| it.mailbox == own.key)) {
            (Ok(seq), _) => store.message(seq)?.filter(|message| message.mailbox == own.key),
            (_, Some(receipt)) if receipt.first < receipt.last => {
                refuse!("ambiguous-receipt", "that read returned several messages; name one by its seq")
            }
            (_, Some(receipt)) => store.message_at(own.key, receipt.first)?,
            (_, None) => None,
        };
        match found {
            Some(message) if message.text().is_empty() => {
                refuse!("empty-body", "message {} has no body", message.seq)
            }
            Some(message) => Ok(message),
            None => refuse!("message-not-found", "{} has no message {:?}", own.id, excerpt(which, 40)),
        }
    }

    /// Records a sign of life, and broadcasts the summary if there is one.
    pub fn heartbeat(&self, name: Option<&str>, beat: &Heartbeat) -> Result<(Workspace, Option<Sent>)> {
        beat.summary.as_deref().map(check_body).transpose()?;
        self.write(|store| {
            let row = self.own_mailbox(&self.caller()?, name)?;
            let session =
                beat.session.as_deref().filter(|it| !row.is_primary || self.may_take_seat(&row, it));
            let given = beat.progress.clone();
            let row = store.update(row.key, |row| {
                row.beat(self.env.now);
                row.take_session(session.or(row.session.clone().as_deref()));
                let kept = std::mem::take(&mut row.progress);
                let either = |given: Vec<String>, kept| if given.is_empty() { kept } else { given };
                row.progress = Progress {
                    percent: given.percent.or(kept.percent),
                    phase: given.phase.or(kept.phase),
                    wip: either(given.wip, kept.wip),
                    blockers: either(given.blockers, kept.blockers),
                };
                if let Some(summary) = &beat.summary {
                    row.working_on = Some(summary[..summary.floor_char_boundary(2000)].to_owned());
                }
            })?;
            let announce = |body| {
                let urgency = beat.urgency.unwrap_or(Urgency::Low);
                self.post(store, &row, None, &Letter { body, urgency, kind: LetterKind::Summary, hash: None })
            };
            let sent = beat.summary.as_deref().map(announce).transpose()?;
            Ok((row, sent))
        })
    }

    /// A child's word that its work is finished at the current commit.
    pub fn done(&self, name: Option<&str>, summary: Option<&str>) -> Result<Done> {
        let caller = self.caller()?;
        if caller.is_primary {
            refuse!(
                "primary-checkout",
                "`done` is a child's word to its Primary, and this is the Primary checkout"
            );
        }
        let Some(row) = self.mailbox(&caller, name)?.filter(|row| self.owns(&caller, row)) else {
            refuse!(
                "not-own-workspace",
                "run `done` in the worktree of the registered workspace that is finished"
            );
        };
        let (head, _) =
            Git::of(self.env, &self.here.repo).head_commit()?.context("this worktree has no commit")?;
        let summary = summary.map(|text| format!(": {text}")).unwrap_or_default();
        let body = format!("{DONE_MARK} {} is done at {head}{summary}", row.id);
        check_body(&body)?;
        let hash = format!("done:{}:{head}", row.key);
        self.write(|store| {
            let (set_by, at) = (Some(format!("devswarm-done@{head}")), self.env.now);
            store.set_gate(
                row.key,
                &Gate { name: "done".to_owned(), is_set: true, at, set_by, head: Some(head.clone()) },
            )?;
            store.record_report(row.key, at, false)?;
            let is_duplicate = store.message_with_hash(&hash)?.is_some();
            let letter = Letter { body: &body, hash: Some(&hash), ..Letter::default() };
            let primary = store.primary()?.filter(|_| !is_duplicate);
            let sent = primary.map(|primary| self.post(store, &row, Some(&primary), &letter)).transpose()?;
            Ok(Done { id: row.id.clone(), head: head.clone(), sent, is_duplicate })
        })
    }
}
