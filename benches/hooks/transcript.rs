//! Transcripts of any size, made of turns in which the model reads, edits, tests and says that the tests pass.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::payload::{Host, uuid};

pub const CLAIM: &str = "I changed the parser. All tests pass.";
pub const TEST_COMMAND: &str = "cargo test";
pub const TEST_OUTPUT: &str = "   Compiling parser v0.1.0
    Finished `test` profile [unoptimized + debuginfo] target(s) in 1.42s
     Running unittests src/lib.rs (target/debug/deps/parser-4fa0e00e5b02458c)

running 3 tests
test accepts_a_trailing_comma ... ok
test parses_an_empty_list ... ok
test rejects_a_lone_comma ... ok

test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s
";

const PROMPT: &str = "Make the parser accept trailing commas.";
const SOURCE_LINE: &str = "    let items = input.split(\",\").map(str::trim).collect::<Vec<_>>();\n";

/// Writes whole turns until the file has at least `bytes`, and returns its path.
pub fn write(host: Host, directory: &Path, project: &Path, bytes: u64) -> io::Result<PathBuf> {
    let path = directory.join(match host {
        Host::Claude => "transcript.jsonl".to_owned(),
        Host::Codex => format!("rollout-{}.jsonl", uuid(0)),
    });
    let file = BufWriter::new(File::create(&path)?);
    // Early enough that the last of a million lines is still in the past.
    let start = Utc::now() - TimeDelta::minutes(20);
    let mut writer = Writer { host, project, file, start, lines: 0 };
    writer.heading()?;
    while writer.file.stream_position()? < bytes {
        writer.turn()?;
    }
    // Otherwise the kernel would be writing it out during the measurement.
    writer.file.into_inner()?.sync_all()?;
    Ok(path)
}

struct Writer<'a> {
    host: Host,
    project: &'a Path,
    file: BufWriter<File>,
    start: DateTime<Utc>,
    lines: u32,
}

impl Writer<'_> {
    fn heading(&mut self) -> io::Result<()> {
        match self.host {
            Host::Claude => Ok(()),
            Host::Codex => {
                self.codex("session_meta", &json!({"id": uuid(0), "cwd": self.project, "source": "cli"}))
            }
        }
    }

    fn turn(&mut self) -> io::Result<()> {
        self.prompt()?;
        self.shell("cat src/lib.rs", &SOURCE_LINE.repeat(60))?;
        self.edit()?;
        self.shell(TEST_COMMAND, TEST_OUTPUT)?;
        self.claim()
    }

    fn prompt(&mut self) -> io::Result<()> {
        match self.host {
            Host::Claude => self.claude("user", &PROMPT.into(), None),
            Host::Codex => self.codex_item(json!({"type": "UserMessage", "content": [{"text": PROMPT}]})),
        }
    }

    fn claim(&mut self) -> io::Result<()> {
        match self.host {
            Host::Claude => self.claude("assistant", &json!([{"type": "text", "text": CLAIM}]), None),
            Host::Codex => self.codex_item(json!({"type": "AgentMessage", "content": [{"text": CLAIM}]})),
        }
    }

    fn shell(&mut self, command: &str, output: &str) -> io::Result<()> {
        match self.host {
            Host::Claude => {
                let result = json!({"stdout": output, "stderr": "", "interrupted": false});
                self.claude_call("Bash", &json!({"command": command}), output, result)
            }
            Host::Codex => self.codex_item(json!({
                "type": "CommandExecution", "command": ["/bin/bash", "-lc", command],
                "cwd": format!("file://{}", self.project.display()),
                "status": "completed", "aggregated_output": output, "exit_code": 0,
            })),
        }
    }

    fn edit(&mut self) -> io::Result<()> {
        let path = self.project.join("src/lib.rs").display().to_string();
        match self.host {
            Host::Claude => {
                let input =
                    json!({"file_path": path, "old_string": "split", "new_string": "split_terminator"});
                self.claude_call("Edit", &input, "The file has been updated.", json!({"filePath": path}))
            }
            Host::Codex => {
                let change =
                    json!({"type": "update", "unified_diff": "@@ -1 +1 @@\n-split\n+split_terminator\n"});
                self.codex_item(
                    json!({"type": "FileChange", "changes": {path: change}, "status": "completed"}),
                )
            }
        }
    }

    fn claude_call(&mut self, tool: &str, input: &Value, shown: &str, result: Value) -> io::Result<()> {
        let id = format!("toolu_{:024}", self.lines);
        self.claude(
            "assistant",
            &json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]),
            None,
        )?;
        let content =
            json!([{"tool_use_id": id, "type": "tool_result", "content": shown, "is_error": false}]);
        self.claude("user", &content, Some(result))?;
        // The client repeats the conversation in lines of its own.
        self.line(&json!({"type": "api-request-blob", "message": {"role": "user", "content": content}}))
    }

    fn claude(&mut self, role: &str, content: &Value, tool_result: Option<Value>) -> io::Result<()> {
        let number = self.lines as usize;
        let mut line = json!({
            "parentUuid": uuid(number), "isSidechain": false, "type": role,
            "message": {"role": role, "content": content}, "uuid": uuid(number + 1), "timestamp": self.now(),
            "entrypoint": "cli", "cwd": self.project, "sessionId": uuid(0), "gitBranch": "main",
        });
        if role == "assistant" {
            line["message"]["usage"] = json!({"input_tokens": 100, "cache_read_input_tokens": 40_000});
        }
        if let Some(result) = tool_result {
            line["toolUseResult"] = result;
        }
        self.line(&line)
    }

    /// Codex records everything twice: for its interface, and for the model.
    fn codex_item(&mut self, mut item: Value) -> io::Result<()> {
        item["id"] = format!("item-{}", self.lines).into();
        self.codex("event_msg", &json!({"type": "item_completed", "thread_id": uuid(0), "item": item}))?;
        self.codex("response_item", &json!({"type": "custom_tool_call_output", "output": item.to_string()}))?;
        let info = json!({"last_token_usage": {"total_tokens": 40_000}, "model_context_window": 258_400});
        self.codex("event_msg", &json!({"type": "token_count", "info": info}))
    }

    fn codex(&mut self, kind: &str, payload: &Value) -> io::Result<()> {
        self.line(&json!({"timestamp": self.now(), "ordinal": self.lines, "type": kind, "payload": payload}))
    }

    fn line(&mut self, line: &Value) -> io::Result<()> {
        self.lines += 1;
        serde_json::to_writer(&mut self.file, line)?;
        self.file.write_all(b"\n")
    }

    fn now(&self) -> String {
        (self.start + TimeDelta::milliseconds(self.lines.into())).to_rfc3339_opts(SecondsFormat::Millis, true)
    }
}
