//! Approves hooks with the calls that Codex's own review screen makes.
//!
//! Codex computes the hashes, so a test cannot share a mistake with anti-hall's copy of that algorithm.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Map, Value, json};

use crate::harness::machine::Machine;
use crate::harness::process::PATIENCE;

pub fn grant(machine: &Machine) {
    let mut server = AppServer::start(machine);
    server.call("initialize", &json!({"clientInfo": {"name": "tests", "version": "1"}}));
    let listing = &server.call("hooks/list", &json!({"cwds": [machine.project]}))["data"][0];
    assert_eq!(listing["warnings"], json!([]), "Codex finds fault with the hooks");

    let record =
        |hook: &Value| (hook["key"].as_str().unwrap().into(), json!({"trusted_hash": hook["currentHash"]}));
    let records: Map<String, Value> = listing["hooks"].as_array().unwrap().iter().map(record).collect();
    let edit = json!({"keyPath": "hooks.state", "value": records, "mergeStrategy": "upsert"});
    server.call("config/batchWrite", &json!({"edits": [edit]}));
}

/// `codex app-server`, which speaks JSON-RPC, a message to a line.
struct AppServer {
    process: Child,
    lines: Receiver<String>,
}

impl AppServer {
    fn start(machine: &Machine) -> Self {
        let mut command = machine.client_command();
        command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        // A channel can be read with a deadline, and a pipe cannot.
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { process, lines }
    }

    fn call(&mut self, method: &str, params: &Value) -> Value {
        let request = json!({"id": method, "method": method, "params": params});
        writeln!(self.process.stdin.as_ref().unwrap(), "{request}").unwrap();
        loop {
            let line = self.lines.recv_timeout(PATIENCE).unwrap_or_else(|error| panic!("{method}: {error}"));
            let mut message: Value = serde_json::from_str(&line).unwrap();
            if message["id"] == method {
                assert!(message["error"].is_null(), "{method}: {line}");
                return message["result"].take();
            }
        }
    }
}

impl Drop for AppServer {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
