//! `mesh read` and `mesh history`.

use anyhow::Result;

use super::inbox::listing;
use super::input::{self, DEFAULT_LIMIT, Since};
use super::{Answer, Call};
use crate::devswarm::refuse;
use crate::devswarm::store::{EVERYONE, Filter, Message};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Show the broadcasts that you have not read, and mark them read
    Read(Read),
    /// Show the latest broadcasts, summaries included
    History(Window),
}

#[derive(Default, clap::Args)]
pub struct Window {
    /// Only the newest N
    #[arg(long, value_name = "N", value_parser = input::positive)]
    last: Option<usize>,
    /// From this date (UTC), or within an age such as 30m
    #[arg(long, value_parser = Since::parse_time)]
    since: Option<Since>,
}

#[derive(Default, clap::Args)]
pub struct Read {
    /// Leave them unread
    #[arg(long)]
    peek: bool,
    /// Show those after this seq, and leave them as they are
    #[arg(long, value_name = "N")]
    seq: Option<i64>,
    #[command(flatten)]
    window: Window,
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        match self {
            Self::Read(read) => read.run(call),
            Self::History(window) => {
                let filter = Filter { from_end: true, ..window.filter(call) };
                let (messages, is_truncated) = call.mesh()?.store()?.messages(EVERYONE, &filter)?;
                Ok(answer(call, &messages, is_truncated))
            }
        }
    }
}

impl Window {
    fn filter(&self, call: &Call) -> Filter<'static> {
        let since = self.since.and_then(|since| since.time(call.env.now));
        Filter {
            since,
            limit: self.last.unwrap_or(DEFAULT_LIMIT),
            from_end: self.last.is_some(),
            ..Filter::default()
        }
    }
}

impl Read {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let mesh = call.mesh()?;
        if self.peek || self.seq.is_some() {
            let (messages, is_truncated) =
                mesh.broadcasts(&mesh.caller()?, self.seq, &self.window.filter(call))?;
            return Ok(answer(call, &messages, is_truncated));
        }
        if self.window.last.is_some() || self.window.since.is_some() {
            refuse!(
                "filter-requires-peek",
                "--last and --since would mark what they hide as read; add --peek"
            );
        }
        mesh.take_broadcasts(DEFAULT_LIMIT, |messages, is_truncated| {
            call.print(answer(call, messages, is_truncated)).map(drop)
        })?;
        Ok(Answer::default().shown())
    }
}

fn answer(call: &Call, messages: &[Message], is_truncated: bool) -> Answer {
    let mut fields = listing(call, messages, is_truncated);
    fields["broadcasts"] = fields["messages"].clone();
    Answer::of(fields)
}
