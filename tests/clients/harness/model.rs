//! A model on loopback that plays a script and records what it is asked.

use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::{fs, mem, thread};

use serde_json::Value;
use tiny_http::{Header, Response, Server};

use super::client::Api;
use super::script::{Action, Reply, Script};
use super::turn::{Request, Thread, Turn};

/// Claude Code keeps only what is inside these tags.
const SUMMARY: &str = "<summary>The work so far.</summary>";

pub struct Model {
    pub url: String,
    service: Arc<Service>,
}

struct Service {
    api: &'static dyn Api,
    /// Gets a copy of each request, for whoever has to explain a failure.
    archive: PathBuf,
    playback: Mutex<Playback>,
    replied: Condvar,
}

#[derive(Default)]
struct Playback {
    script: Script,
    turn: Turn,
    /// The requests that the script had no reply for.
    unscripted: Vec<String>,
    served: usize,
}

impl Model {
    pub fn serve(api: &'static dyn Api, archive: PathBuf) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let service = Arc::new(Service { api, archive, playback: Mutex::default(), replied: Condvar::new() });
        let model = Self { url: format!("http://{}", server.server_addr()), service: Arc::clone(&service) };
        thread::spawn(move || {
            for http in server.incoming_requests() {
                let service = Arc::clone(&service);
                thread::spawn(move || service.handle(http));
            }
        });
        model
    }

    pub fn begin_turn(&self, script: Script) {
        self.playback().script = script;
    }

    /// Whether the main thread has made a request in this turn.
    pub fn is_asked(&self) -> bool {
        !self.playback().turn.main().is_empty()
    }

    /// The id of the main thread's latest reply, once the script has played out.
    pub fn final_reply_id(&self) -> Option<String> {
        let playback = self.playback();
        playback.script.is_played_out().then_some(playback.turn.main().last()?.id.clone())
    }

    /// Fails unless the client asked for exactly the replies in the script.
    #[track_caller]
    pub fn end_turn(&self) -> Turn {
        let Playback { script, turn, unscripted, .. } = &mut *self.playback();
        assert!(script.is_played_out(), "the turn ended before its script did: {script:#?}");
        assert!(unscripted.is_empty(), "the script had no reply for {unscripted:?}");
        mem::take(turn)
    }

    fn playback(&self) -> MutexGuard<'_, Playback> {
        self.service.playback.lock().unwrap()
    }
}

impl Service {
    fn handle(&self, mut http: tiny_http::Request) {
        let response = if http.url().split('?').next() == Some(self.api.endpoint()) {
            let body: Value = serde_json::from_reader(http.as_reader()).unwrap();
            let model = body["model"].clone();
            let (reply, id) = self.answer(self.api.thread(&http, &body), body);
            event_stream(&self.api.events(&reply, &id, &model)).boxed()
        } else {
            Response::empty(404).boxed()
        };
        // A client is free to hang up on a request.
        http.respond(response).ok();
    }

    fn answer(&self, thread: Thread, body: Value) -> (Reply, String) {
        // A subagent that finished before its parent began to wait would change the number of requests.
        let is_early = |it: &mut Playback| thread == Thread::Subagent && it.script.is_about_to_wait();
        let mut playback = self.replied.wait_while(self.playback.lock().unwrap(), is_early).unwrap();

        playback.served += 1;
        let id = format!("{:03}_{thread:?}", playback.served);
        fs::write(self.archive.join(&id).with_extension("json"), format!("{body:#}")).unwrap();
        playback.turn.requests.push(Request { thread, id: id.clone(), body });

        let say = |text: &str| Reply::from(Action::Say(text.into()));
        let scripted = match thread {
            Thread::Main => playback.script.next_reply(),
            Thread::Subagent => playback.script.next_subagent_reply(),
            Thread::Compaction => Some(say(SUMMARY)),
            Thread::Side => Some(say("Nothing to add.")),
        };
        let reply = scripted.unwrap_or_else(|| {
            playback.unscripted.push(id.clone());
            say("The script is over.")
        });
        self.replied.notify_all();
        (reply, id)
    }
}

fn event_stream(events: &[Value]) -> Response<impl std::io::Read + Send + use<>> {
    let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    let content_type = Header::from_bytes("Content-Type", "text/event-stream").unwrap();
    Response::from_data(events.iter().map(frame).collect::<Vec<_>>().concat()).with_header(content_type)
}
