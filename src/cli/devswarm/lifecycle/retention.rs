//! `retention`, which works on every store of the machine and from any directory.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::{Answer, Call};
use crate::devswarm::lifecycle::retention::Retention;
use crate::devswarm::{Refusal, store};
use crate::settings::keys;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Show each store's size, its archives, and how many bodies may go
    Status(Stores),
    /// Remove the bodies that may go
    Run {
        #[command(flatten)]
        stores: Stores,
        /// Only count them
        #[arg(long)]
        dry_run: bool,
    },
    /// Refill the bodies of one month from its archive
    Restore {
        /// The project's key, as `retention status` shows it
        #[arg(long, value_name = "KEY")]
        store: String,
        /// In UTC
        #[arg(long, value_name = "YYYY-MM")]
        month: String,
    },
}

#[derive(clap::Args)]
pub struct Stores {
    /// Only the project with this key
    #[arg(long, value_name = "KEY")]
    store: Option<String>,
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        match self {
            Self::Status(stores) => stores.each(call, Retention::status),
            Self::Run { stores, dry_run } => stores.each(call, |it| it.run(dry_run)),
            Self::Restore { store, month } => {
                let done = Retention::open(call.env, call.settings, &store)?.restore(&month)?;
                let damage = done.damaged.then(|| {
                    Refusal::new(
                        "archive-damaged",
                        "part of the archive cannot be read; the rest was restored",
                    )
                });
                Ok(Answer::of(json!({"store": store, "month": month})).and(json!(done)).failing(damage))
            }
        }
    }
}

impl Stores {
    /// One store's failure fails the verb, and costs no other store its turn.
    fn each<'a, T: Serialize>(
        self,
        call: &Call<'a>,
        work: impl Fn(&Retention<'a>) -> Result<T>,
    ) -> Result<Answer> {
        let (mut answer, mut stores) = (Answer::default(), Vec::new());
        for key in self.store.map_or_else(|| store::repo_keys(call.env), |key| vec![key]) {
            match Retention::open(call.env, call.settings, &key).and_then(|it| work(&it)) {
                Ok(done) => stores.push(json!(done)),
                Err(error) => {
                    stores.push(json!({"store": key, "error": format!("{error:#}")}));
                    answer = Answer::failure(&error);
                }
            }
        }
        Ok(answer.and(json!({"days": call.settings.get(&keys::RETENTION_DAYS), "stores": stores})))
    }
}
