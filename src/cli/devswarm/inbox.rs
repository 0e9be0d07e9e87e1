//! `inbox`.

use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;
use serde_json::{Value, json};

use super::answer::print_line;
use super::input::{self, DEFAULT_LIMIT, Since};
use super::{Answer, Call, wake};
use crate::cli::time;
use crate::devswarm::inbox::{Count, Reading, Through};
use crate::devswarm::store::{EVERYONE, Filter, Message, Workspace};
use crate::devswarm::{Caller, Mesh, Refusal, Registration, refuse};
use crate::jev::Jev;
use crate::jev::triage::Labels;
use crate::os::Millis;
use crate::text::excerpt;

const POLL: Duration = Duration::from_millis(50);

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Count unread mail
    Count(Whose),
    /// Read unread mail, and get the command that acknowledges it
    ReadPrimary(Read),
    /// Acknowledge exactly what one read returned
    AckPrimary(AckReceipt),
    /// Show unread mail, without a receipt
    #[command(visible_alias = "read")]
    PeekPrimary(View),
    /// Acknowledge up to an index, or everything
    Ack(Ack),
    /// Show and search history
    Messages(History),
    /// Block until there is unread mail
    Wait(Wait),
    /// Fetch mail from DevSwarm's own queue
    Pull(Whose),
    /// Count unread mail and record a sign of life, on a schedule
    Tick(wake::Tick),
}

#[derive(clap::Args)]
pub struct Whose {
    /// The workspace; without it, yours
    pub id: Option<String>,
    /// Act on a workspace that is not yours
    #[arg(long)]
    ack_as_owner: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Json,
    Text,
}

#[derive(clap::Args)]
pub struct View {
    #[command(flatten)]
    whose: Whose,
    /// At most this many, oldest first
    #[arg(long, default_value_t = DEFAULT_LIMIT, value_parser = input::positive)]
    limit: usize,
    /// Text shows control characters as escapes
    #[arg(long, value_enum, default_value = "json")]
    format: Format,
}

#[derive(clap::Args)]
pub struct Read {
    #[command(flatten)]
    view: View,
    /// Acknowledge the mail as soon as it is printed
    #[arg(long)]
    ack_after_print: bool,
}

#[derive(clap::Args)]
pub struct AckReceipt {
    #[command(flatten)]
    whose: Whose,
    /// The read's `readReceiptId`
    #[arg(long)]
    receipt: String,
}

#[derive(clap::Args)]
pub struct Ack {
    #[command(flatten)]
    whose: Whose,
    /// The index of the last message to acknowledge
    #[arg(long, value_name = "INDEX", value_parser = clap::value_parser!(i64).range(0..))]
    to: Option<i64>,
}

#[derive(clap::Args)]
pub struct History {
    #[command(flatten)]
    view: View,
    /// Only what is unread
    #[arg(long)]
    unread: bool,
    /// After this index, from this date (UTC), or within an age such as 30m
    #[arg(long, value_parser = Since::parse)]
    since: Option<Since>,
    /// Only the newest N
    #[arg(long, value_name = "N", value_parser = input::positive)]
    tail: Option<usize>,
    /// Only bodies that match this regular expression, in any letter case
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Include broadcasts
    #[arg(long)]
    with_broadcasts: bool,
}

#[derive(clap::Args)]
pub struct Wait {
    /// The workspace; without it, yours
    id: Option<String>,
    /// Give up after this many seconds, or a length such as 5m
    #[arg(long, value_parser = time::span)]
    timeout: Option<Millis>,
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        match self {
            Self::Count(whose) => {
                Ok(count(call, whose.id.as_deref()).unwrap_or_else(|error| unknown(&error)))
            }
            Self::ReadPrimary(read) => read.run(call),
            Self::AckPrimary(it) => ack(call, &it.whose, Through::Receipt(&it.receipt)),
            Self::PeekPrimary(view) => view.peek(call),
            Self::Ack(it) => ack(call, &it.whose, it.to.map_or(Through::Everything, Through::Index)),
            Self::Messages(history) => history.run(call),
            Self::Wait(wait) => wait.run(call),
            Self::Pull(whose) => {
                let mesh = call.mesh()?;
                let row = whose.ensured(&mesh)?;
                Ok(Answer::of(json!({"id": row.id})).and(json!(mesh.pull(&row)?)))
            }
            Self::Tick(tick) => tick.run(call),
        }
    }
}

impl Whose {
    /// The mailbox, for a verb that only its owner may run.
    pub fn owned(&self, mesh: &Mesh, caller: &Caller) -> Result<Workspace> {
        match &self.id {
            Some(id) if self.ack_as_owner => mesh.resolve(id, "unregistered-workspace"),
            id => mesh.own_mailbox(caller, id.as_deref()),
        }
    }

    /// The same, registering the caller under this id if nobody has it.
    pub fn ensured(&self, mesh: &Mesh) -> Result<Workspace> {
        let caller = mesh.caller()?;
        let id = self.id.as_deref().filter(|id| *id != caller.label);
        let known = id.map_or_else(|| Ok(caller.workspace.clone()), |id| mesh.lookup(id))?;
        if known.is_some_and(|row| row.registered_at.is_some()) {
            return self.owned(mesh, &caller);
        }
        mesh.register(&Registration { id, keeps_values: true, ..Registration::default() })
    }
}

pub fn counted(id: &str, count: Count) -> Answer {
    let Count { total, cursor } = count;
    Answer::of(
        json!({"id": id, "unreadTotal": count.unread(), "total": total, "cursor": cursor, "known": true}),
    )
}

/// A count that failed, in a form that nobody can take for zero.
pub fn unknown(error: &anyhow::Error) -> Answer {
    Answer::failure(error).and(json!({"unreadTotal": null, "known": false}))
}

fn count(call: &Call, id: Option<&str>) -> Result<Answer> {
    let mesh = call.mesh()?;
    let (id, count) = mesh.count_of(id)?;
    Ok(counted(&id, count))
}

fn ack(call: &Call, whose: &Whose, through: Through) -> Result<Answer> {
    let mesh = call.mesh()?;
    let caller = mesh.caller()?;
    let row = whose.owned(&mesh, &caller)?;
    let (before, after) = mesh.ack(&caller, &row, through)?;
    Ok(counted(&row.id, after).and(json!({"acked": after.cursor - before.cursor})))
}

/// A message with Jev's labels, if it has any.
#[derive(serde::Serialize)]
struct Labelled<'a> {
    #[serde(flatten)]
    message: &'a Message,
    #[serde(skip_serializing_if = "Option::is_none")]
    triage: Option<Labels>,
}

fn labelled<'a>(call: &Call, messages: &'a [Message]) -> Vec<Labelled<'a>> {
    let cwd = std::env::current_dir().unwrap_or_default();
    let jev = Jev { env: call.env, settings: call.settings, cwd: &cwd, session: None };
    let labels = jev.triage(messages.iter().map(Message::text));
    messages.iter().zip(labels).map(|(message, triage)| Labelled { message, triage }).collect()
}

/// The fields that every listing of messages has.
pub fn listing(call: &Call, messages: &[Message], is_truncated: bool) -> Value {
    let bytes: i64 = messages.iter().map(|message| message.bytes).sum();
    let messages = labelled(call, messages);
    json!({"count": messages.len(), "totalBodyBytes": bytes, "truncated": is_truncated, "messages": messages})
}

/// A message for a terminal. Only newlines and tabs keep their effect.
fn as_text(Labelled { message, triage }: &Labelled) -> String {
    let sender = excerpt(message.sender.as_deref().unwrap_or("unknown"), 200);
    let question = if message.needs_reply { ", question" } else { "" };
    let (seq, urgency, bytes) = (message.seq, message.urgency.label(), message.bytes);
    let mut text = format!("from: {sender}\nseq: {seq} ({urgency}{question}, {bytes} bytes)\n");
    if let Some(labels) = triage {
        text.extend(["triage: ", &labels.words().collect::<Vec<_>>().join(", "), "\n"]);
    }
    for c in message.body.as_deref().unwrap_or("(removed by retention)").replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\t' => text.push(c),
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                text.extend(c.escape_unicode());
            }
            _ => text.push(c),
        }
    }
    text + "\n"
}

impl View {
    fn peek(&self, call: &Call) -> Result<Answer> {
        let mesh = call.mesh()?;
        let caller = mesh.caller()?;
        let row = mesh.mailbox(&caller, self.whose.id.as_deref())?;
        let reading = row.as_ref().map(|row| mesh.peek(row, self.limit)).transpose()?.unwrap_or_default();
        self.print(call, row.as_ref().map_or(&caller.label, |row| &row.id), &reading, None)
    }

    fn print(&self, call: &Call, id: &str, reading: &Reading, ack: Option<&str>) -> Result<Answer> {
        let Reading { count, messages, is_truncated, receipt } = reading;
        if self.format == Format::Text && !call.is_json {
            let mut parts: Vec<_> = labelled(call, messages).iter().map(as_text).collect();
            parts.extend(messages.is_empty().then(|| "no messages".to_owned()));
            parts.extend(is_truncated.then(|| "there are more messages than these".to_owned()));
            parts.extend(ack.map(|command| format!("once you have acted on them, run: {command}")));
            return print_line(parts.join("\n")).map(|()| Answer::default().shown());
        }
        let head = json!({"id": id, "unreadCount": count.unread(), "total": count.total, "cursor": count.cursor, "known": true});
        // Before the bodies, so that a client that cuts long output keeps the command.
        let head = Answer::of(head).and(json!({"readReceiptId": receipt, "ackCommand": ack}));
        call.print(head.and(listing(call, messages, *is_truncated)))
    }
}

impl Read {
    fn run(self, call: &Call) -> Result<Answer> {
        let (mesh, whose) = (call.mesh()?, &self.view.whose);
        let caller = mesh.caller()?;
        let row = whose.owned(&mesh, &caller)?;
        if self.ack_after_print {
            mesh.require_seat(&caller)?;
        }
        let reading = mesh.read(&row, self.view.limit)?;
        let command = reading.receipt.as_ref().filter(|_| !self.ack_after_print).map(|receipt| {
            let flag = if whose.ack_as_owner { " --ack-as-owner" } else { "" };
            format!("{} inbox ack-primary {} --receipt {receipt}{flag}", mesh.launcher(), row.id)
        });
        let answer = self.view.print(call, &row.id, &reading, command.as_deref())?;
        if let Some(receipt) = reading.receipt.as_ref().filter(|_| self.ack_after_print) {
            mesh.ack(&caller, &row, Through::Receipt(receipt))?;
        }
        Ok(answer)
    }
}

impl History {
    fn run(self, call: &Call) -> Result<Answer> {
        let compile = |pattern: &str| regex::RegexBuilder::new(pattern).case_insensitive(true).build();
        let pattern = match self.grep.as_deref().map(compile).transpose() {
            Ok(pattern) => pattern,
            Err(error) => {
                refuse!("usage", "--grep takes a regular expression: {}", excerpt(&error.to_string(), 300))
            }
        };
        let matches = |body: &str| pattern.as_ref().is_none_or(|pattern| pattern.is_match(body));
        let mesh = call.mesh()?;
        let (caller, store) = (mesh.caller()?, mesh.store()?);
        let row = mesh.mailbox(&caller, self.view.whose.id.as_deref())?;
        let count = row.as_ref().map(|row| mesh.count(row)).transpose()?.unwrap_or_default();
        let index = if let Some(Since::Index(index)) = self.since { index } else { 0 };
        let filter = Filter {
            after_index: index.max(if self.unread { count.cursor } else { 0 }),
            since: self.since.and_then(|since| since.time(call.env.now)),
            limit: self.view.limit.min(self.tail.unwrap_or(usize::MAX)),
            from_end: self.tail.is_some(),
            body_matches: Some(&matches),
        };
        let mut found =
            row.as_ref().map(|row| store.messages(row.key, &filter)).transpose()?.unwrap_or_default();
        if self.with_broadcasts {
            let broadcasts = match &row {
                Some(row) if self.unread => {
                    store.announcements(row.broadcast_seen, Some(row.key), &filter)?
                }
                _ => store.messages(EVERYONE, &Filter { after_index: 0, ..filter })?,
            };
            found = filter.merge(found, broadcasts);
        }
        let reading = Reading { count, messages: found.0, is_truncated: found.1, receipt: None };
        self.view.print(call, row.as_ref().map_or(&caller.label, |row| &row.id), &reading, None)
    }
}

impl Wait {
    fn run(self, call: &Call) -> Result<Answer> {
        let deadline =
            self.timeout.map(|millis| Instant::now() + Duration::from_millis(millis.unsigned_abs()));
        let mut mesh = call.mesh()?;
        loop {
            let (id, count) = match mesh.count_of(self.id.as_deref()) {
                Ok(found) => found,
                Err(error) => return Ok(unknown(&error)),
            };
            if count.unread() > 0 {
                return Ok(counted(&id, count));
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(counted(&id, count).failing(Refusal::new("timeout", "no mail arrived in time")));
            }
            std::thread::sleep(POLL);
            if !mesh.has_store()? {
                mesh = call.mesh()?;
            }
        }
    }
}
