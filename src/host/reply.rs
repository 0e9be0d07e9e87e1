//! Our answer, in the one form that both clients' strict schemas accept.

use serde::Serialize;

use super::{Event, Occasion};

#[derive(Debug, Default)]
pub struct Reply {
    /// Why the tool call or the end of the turn is refused.
    pub block: Option<String>,
    /// For the model.
    pub context: Option<String>,
    /// For the user.
    pub notice: Option<String>,
}

/// What the process prints and exits with.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Response {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: u8,
}

impl Response {
    /// Both clients refuse the tool call and show `reason` to the model.
    pub fn refusal(reason: &str) -> Self {
        Self { stdout: String::new(), stderr: format!("{reason}\n"), exit_code: 2 }
    }

    /// Both clients carry on and show the line to the user.
    pub fn failure(line: &str) -> Self {
        Self { stdout: String::new(), stderr: format!("anti-hall: {line}\n"), exit_code: 1 }
    }
}

// A null field makes Claude Code drop the whole reply.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Wire<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Context<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Context<'a> {
    hook_event_name: &'a str,
    additional_context: &'a str,
}

impl Reply {
    pub fn encode(&self, event: &Event) -> Response {
        let is_stop = matches!(event.occasion, Occasion::Stop(_));
        // At Stop, context would continue Claude Code's turn and void Codex's reply.
        let context = self.context.as_deref().filter(|_| !is_stop);
        match (&self.block, context, &self.notice) {
            (None, None, None) => Response::default(),
            (Some(reason), ..) if !is_stop => Response::refusal(reason),
            (block, context, notice) => {
                let output = Wire {
                    decision: block.as_ref().map(|_| "block"),
                    reason: block.as_deref(),
                    system_message: notice.as_deref(),
                    hook_specific_output: context.map(|additional_context| Context {
                        hook_event_name: &event.name,
                        additional_context,
                    }),
                };
                let json = serde_json::to_string(&output).expect("strings always serialise");
                Response { stdout: json + "\n", ..Response::default() }
            }
        }
    }
}
