//! The verbs of a workspace's later life.

use anyhow::Result;

use super::{Answer, Call};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {}

impl Verb {
    pub fn run(self, _call: &Call) -> Result<Answer> {
        match self {}
    }
}
