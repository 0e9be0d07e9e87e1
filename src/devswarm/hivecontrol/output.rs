//! What `hivecontrol` prints, in each shape that it has been seen to use.

use std::path::PathBuf;
use std::process::Output;

use anyhow::Result;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::devswarm::Refusal;
use crate::devswarm::app::Builder;
use crate::os::json;
use crate::text::excerpt;

#[derive(Clone, Debug)]
pub struct Reply {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A row of `list` or `info`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub id: String,
    pub branch: Option<String>,
    pub source_branch: Option<String>,
    pub repository_id: Option<String>,
    pub label: Option<String>,
    pub ai_agent: Option<String>,
    pub worktree_path: Option<PathBuf>,
    #[serde(skip_serializing)]
    path: Option<PathBuf>,
    pub is_archived: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NativeMessage {
    pub from_branch: Option<String>,
    pub message: String,
    pub created_at: Option<String>,
}

impl From<&Builder> for Listed {
    fn from(builder: &Builder) -> Self {
        Self {
            id: builder.id.clone(),
            branch: builder.branch.clone(),
            source_branch: builder.source_branch.clone(),
            repository_id: builder.repository_id.clone(),
            label: builder.label.clone(),
            ai_agent: builder.terminal.as_ref().and_then(|terminal| terminal.agent.clone()),
            worktree_path: builder.worktree.clone(),
            path: None,
            is_archived: Some(builder.is_archived()),
        }
    }
}

impl Reply {
    pub(super) fn of(output: &Output) -> Self {
        let (stdout, stderr) = (json::well_formed(&output.stdout), String::from_utf8_lossy(&output.stderr));
        Self { code: output.status.code(), stdout: stdout.into_owned(), stderr: stderr.into_owned() }
    }

    /// Why it failed, in one harmless line. `None` if it did not.
    pub fn error(&self) -> Option<String> {
        #[derive(Default, Deserialize)]
        struct Failure {
            success: Option<bool>,
            error: Option<String>,
            code: Option<String>,
            hint: Option<String>,
        }
        let said: Failure = self.json().or_else(|_| serde_json::from_str(&self.stderr)).unwrap_or_default();
        if self.code == Some(0) && said.success != Some(false) {
            return None;
        }
        let mut parts: Vec<_> = [said.error, said.code, said.hint].into_iter().flatten().collect();
        if parts.is_empty() {
            parts.push(anstream::adapter::strip_str(&format!("{} {}", self.stderr, self.stdout)).to_string());
        }
        let ending = self.code.map_or_else(|| "was killed".to_owned(), |code| format!("exited with {code}"));
        Some(format!("hivecontrol {ending}: {}", excerpt(&parts.join("; "), 400)))
    }

    pub fn success(self) -> Result<Self> {
        // 127 is its wrapper failing to find `node`.
        let reason = if self.code == Some(127) { "hivecontrol-unavailable" } else { "hivecontrol-failed" };
        self.error().map_or(Ok(self), |error| Err(Refusal::new(reason, error).into()))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.stdout).map_err(|_| {
            let message = format!("hivecontrol printed something unknown: {}", excerpt(&self.stdout, 120));
            Refusal::new("hivecontrol-shape-unrecognized", message).into()
        })
    }

    pub(super) fn listed(&self) -> Result<Vec<Listed>> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Shape {
            Bare(Vec<Listed>),
            Wrapped { children: Vec<Listed> },
        }
        let (Shape::Bare(rows) | Shape::Wrapped { children: rows }) = self.json()?;
        Ok(rows
            .into_iter()
            .map(|row| Listed { worktree_path: row.worktree_path.or(row.path), path: None, ..row })
            .collect())
    }

    /// The id and worktree in what `create` printed, which may follow git's own output.
    pub fn created(&self) -> (Option<String>, Option<PathBuf>) {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Made {
            id: Option<String>,
            path: Option<PathBuf>,
            worktree_path: Option<PathBuf>,
            workspace: Option<Box<Made>>,
        }
        let parse =
            |at: usize| serde_json::Deserializer::from_str(&self.stdout[at..]).into_iter().next()?.ok();
        let top: Made = self.stdout.find('{').and_then(parse).unwrap_or_default();
        let inner = top.workspace.unwrap_or_default();
        (inner.id.or(top.id), top.worktree_path.or(top.path).or(inner.worktree_path).or(inner.path))
    }

    pub fn says_archived(&self) -> bool {
        self.json::<json::Object>().is_ok_and(|said| said.get("archived") == Some(&true.into()))
    }

    /// The `terminalId` and `startup` that `info` printed, each as JSON unless it is null.
    pub fn terminal(&self) -> Result<(Option<String>, Option<String>)> {
        let said: json::Object = self.json()?;
        let field = |name| said.get(name).filter(|value| !value.is_null()).map(ToString::to_string);
        Ok((field("terminalId"), field("startup")))
    }

    pub(super) fn count(&self) -> Result<u64> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Shape {
            Bare(u64),
            Wrapped { count: u64 },
        }
        let (Shape::Bare(count) | Shape::Wrapped { count }) = self.json()?;
        Ok(count)
    }
}

/// The messages in a batch, and whether all of it was understood. Of a cut batch, the whole ones are kept.
pub fn native_messages(batch: &[u8]) -> (Vec<NativeMessage>, bool) {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Shape {
        Bare(Vec<NativeMessage>),
        Wrapped {
            #[serde(alias = "data")]
            messages: Vec<NativeMessage>,
        },
        /// A report of success or failure, whose `message` is no mail.
        Status {
            #[serde(rename = "success")]
            _success: bool,
            #[serde(default, rename = "messages", alias = "data")]
            unread: Option<IgnoredAny>,
        },
        One(NativeMessage),
    }
    let text = json::well_formed(batch);
    let read = |shape| match shape {
        Ok(Shape::Bare(messages) | Shape::Wrapped { messages }) => Some(messages),
        Ok(Shape::One(message)) => Some(vec![message]),
        Ok(Shape::Status { unread: None, .. }) => Some(Vec::new()),
        _ => None,
    };
    if let Some(batches) =
        serde_json::Deserializer::from_str(&text).into_iter().map(read).collect::<Option<Vec<_>>>()
    {
        return (batches.concat(), true);
    }
    let (mut salvaged, mut rest) = (Vec::new(), &text[..]);
    while let Some(start) = rest.find('{') {
        let mut objects = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<NativeMessage>();
        let found = objects.next().and_then(Result::ok).filter(|message| message.created_at.is_some());
        rest = &rest[start + if found.is_some() { objects.byte_offset() } else { 1 }..];
        salvaged.extend(found);
    }
    (salvaged, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_cut_anywhere_gives_exactly_its_whole_messages() {
        let one =
            |n| format!(r#"{{"fromBranch":"a","message":"é{n} {{\"message\":\"x\"}}","createdAt":"t"}}"#);
        let batch = format!(r#"{{"success":true,"messages":[{},{},{}]}}"#, one(1), one(2), one(3));
        for cut in 1..=batch.len() {
            let (messages, is_whole) = native_messages(&batch.as_bytes()[..cut]);
            let expected = batch.match_indices(r#""t"}"#).filter(|(at, end)| at + end.len() <= cut).count();
            assert_eq!((messages.len(), is_whole), (expected, cut == batch.len()), "cut at {cut}");
        }
        for shape in [one(1), format!("[{}]", one(1)), format!(r#"{{"data":[{}]}}"#, one(1))] {
            assert_eq!(native_messages(shape.as_bytes()).0.len(), 1, "{shape}");
        }
        assert_eq!(
            native_messages(br#" {"success":false,"error":"no","message":"sorry"}"#),
            (Vec::new(), true)
        );
        assert_eq!(native_messages(b"\n"), (Vec::new(), true));
    }
}
