//! An installed runtime as something to ask. It answers with whole lists of members, so that most later
//! questions need no process.

mod cache;
mod probe;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Language;
use super::member::Member;
use crate::os::Env;
use cache::Cache;
use probe::Probe;

pub enum Library {
    Standard,
    SitePackages,
    /// By its manifest.
    NodePackage(PathBuf),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    /// It exists, or its absence cannot be proven.
    Plausible,
    /// The first step on the way that does not exist.
    Missing(Member),
    /// Its module is not in this library.
    Foreign,
}

/// What a probe found at one step. Names are separated by spaces.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Fact {
    /// It has these members and no others.
    All(String),
    /// It has these members, and may make up others when asked.
    Some(String),
    /// What it holds depends on the running program, or it cannot be loaded safely.
    Opaque,
    Absent,
}

/// By [`Member::key`].
type Facts = BTreeMap<String, Fact>;

pub struct Runtime<'a> {
    probe: Probe<'a>,
    cache: Cache,
}

impl<'a> Runtime<'a> {
    pub fn open(env: &'a Env, language: Language, program: &'a Path, library: Library) -> Self {
        let probe = Probe { env, language, program, library };
        Self { cache: Cache::open(env, &probe.key()), probe }
    }

    /// Empty until the runtime has answered.
    pub fn version(&self) -> &str {
        self.cache.identity().map_or("", |identity| &identity.version)
    }

    /// The answer, if it takes no process.
    pub fn recall(&mut self, member: &Member) -> Option<Answer> {
        let root = member.root();
        if self.cache.identity()?.modules.as_ref().is_some_and(|known| !has(known, root))
            && !root.starts_with("node:")
        {
            return Some(Answer::Foreign);
        }
        let facts = self.cache.facts(root);
        let mut names = member.names().skip(1).peekable();
        for (depth, step) in member.steps().enumerate() {
            match (facts.get(step)?, names.next()) {
                (Fact::Absent, _) => return Some(Answer::Missing(member.head(depth + 1))),
                (Fact::All(known), Some(name)) if !has(known, name) => {
                    return Some(Answer::Missing(member.head(depth + 2)));
                }
                (Fact::All(known) | Fact::Some(known), Some(name))
                    if names.peek().is_some() || !has(known, name) => {}
                _ => break,
            }
        }
        Some(Answer::Plausible)
    }

    /// One answer for each of `members`, from at most one process.
    pub fn ask(&mut self, members: &[&Member], patience: Duration) -> Result<Vec<Answer>> {
        // A wrapper that we cannot see through may have turned to another version, so it confirms each absence.
        let is_unsure = self.cache.identity().is_some_and(|identity| identity.is_behind_wrapper);
        let is_open = |answer: Option<Answer>| {
            answer.is_none() || is_unsure && matches!(answer, Some(Answer::Missing(_)))
        };
        if members.iter().any(|member| is_open(self.recall(member))) {
            let (identity, facts) = self.probe.run(members, patience)?;
            self.cache.learn(identity, facts);
        }
        Ok(members.iter().map(|member| self.recall(member).unwrap_or(Answer::Plausible)).collect())
    }
}

fn has(names: &str, name: &str) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|&byte| byte == b' ');
    let bytes = names.as_bytes();
    memchr::memmem::find_iter(bytes, name)
        .any(|at| is_edge(bytes[..at].last()) && is_edge(bytes.get(at + name.len())))
}
