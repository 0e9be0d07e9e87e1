//! A server on this machine that speaks the documented protocols of Jev's vendors and of Anthropic.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::Server;

#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `POST /vercel`.
    pub line: String,
    headers: Vec<(String, String)>,
    pub body: Value,
}

#[derive(Clone)]
pub enum Response {
    Status(u16, String),
    Redirect(&'static str),
    /// Nothing, for as long as the stand-in lives.
    Hang,
    /// A byte now and then, for as long as anybody listens.
    Drip,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> &str {
        self.body["state"].as_str().or(self.body["messages"][0]["content"].as_str()).unwrap_or_default()
    }

    /// Answers each `noul` with `probability`, and each choice with its first option at that confidence.
    pub fn answer(&self, probability: f64) -> Response {
        Response::Status(200, self.reply(probability).to_string())
    }

    pub fn reply(&self, probability: f64) -> Value {
        let mut answers = json!({});
        for (name, question) in self.body["questions"].as_object().into_iter().flatten() {
            let first = question["criteria"].as_object().unwrap().keys().next();
            answers[name] = match question["type"].as_str().unwrap() {
                "noul" => json!({"type": "noul", "noul": probability}),
                _ => json!({"type": "choice", "choice": first, "confidence": probability}),
            };
        }
        json!({"model": "jev-1.13.0", "usage": {"input_tokens": 1000, "output_tokens": 100}, "answers": answers})
    }
}

impl Response {
    pub fn json(code: u16, body: &Value) -> Self {
        Self::Status(code, body.to_string())
    }

    /// What Anthropic's model says, in two parts.
    pub fn message(text: &str) -> Self {
        let parts = <[&str; 2]>::from(text.split_at(text.len() / 2))
            .map(|text| json!({"type": "text", "text": text}));
        Self::json(
            200,
            &json!({"model": "judge-1", "content": parts, "usage": {"input_tokens": 500, "output_tokens": 10}}),
        )
    }

    fn write(self, mut out: impl Write, is_over: &AtomicBool) -> std::io::Result<()> {
        let head = |code: u16, length: usize| format!("HTTP/1.1 {code} X\r\nContent-Length: {length}\r\n");
        let is_drip = matches!(self, Self::Drip);
        match self {
            Self::Status(code, body) => {
                return write!(out, "{}\r\n{body}", head(code, body.len())).and(out.flush());
            }
            Self::Redirect(to) => {
                return write!(out, "{}Location: {to}\r\n\r\n", head(302, 0)).and(out.flush());
            }
            Self::Drip => write!(out, "{}\r\n", head(200, 100_000))?,
            Self::Hang => {}
        }
        while !is_over.load(Ordering::Relaxed) {
            if is_drip {
                out.write_all(b" ").and(out.flush())?;
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}

pub struct StandIn {
    pub address: String,
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Request>>>,
    is_over: Arc<AtomicBool>,
}

impl StandIn {
    pub fn answering(probability: f64) -> Self {
        Self::new(move |request| request.answer(probability))
    }

    pub fn new(respond: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let (address, respond) = (server.server_addr().to_string(), Arc::new(respond));
        let own = Self { address, server: server.clone(), requests: Arc::default(), is_over: Arc::default() };
        let (requests, is_over) = (own.requests.clone(), own.is_over.clone());
        thread::spawn(move || {
            for mut raw in server.incoming_requests() {
                let request = Request {
                    line: format!("{} {}", raw.method(), raw.url()),
                    headers: raw
                        .headers()
                        .iter()
                        .map(|it| (it.field.to_string(), it.value.to_string()))
                        .collect(),
                    body: serde_json::from_reader(raw.as_reader()).unwrap_or_default(),
                };
                requests.lock().unwrap().push(request.clone());
                let (respond, is_over) = (respond.clone(), is_over.clone());
                thread::spawn(move || respond(&request).write(raw.into_writer(), &is_over));
            }
        });
        own
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn lines(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.line).collect()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
        self.server.unblock();
    }
}
