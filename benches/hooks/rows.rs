//! What is measured. To measure something more, add a line to [`ROWS`].

use crate::payload::Event::{self, PostShell, PreShell, PreWrite, Prompt, SessionStart, Statusline, Stop};
use crate::payload::Host::{self, Claude, Codex};
use crate::transcript::{CLAIM, TEST_COMMAND, TEST_OUTPUT};

const MB: u64 = 1_000_000;

const SCRIPT: &str = include_str!("script.sh");
const PYTHON: &str = "import json\nimport os\n\nprint(json.dumps(os.listdir(os.path.expanduser('~'))))\n";

const ROWS: &[Row] = &[
    Row::new("PreToolUse ls", PreShell("ls -la")),
    Row::new("PreToolUse git", PreShell("git status --short && git log --oneline -5")),
    Row::new("PreToolUse 60-line script", PreShell(SCRIPT)),
    Row::new("PreToolUse force push", PreShell("git push --force origin main")).expect(Answer::Block),
    Row::new("PreToolUse Python file", PreWrite { path: "src/list.py", content: PYTHON }),
    Row::new("PostToolUse ls", PostShell { command: "ls", output: "Cargo.toml\nsrc\n" }),
    Row::new("PostToolUse test run", PostShell { command: TEST_COMMAND, output: TEST_OUTPUT }),
    Row::new("SessionStart", SessionStart).state(State::NewSession).expect(Answer::Context),
    Row::new("UserPromptSubmit", Prompt("Make the parser accept trailing commas.")),
    Row::new("Stop 1 MB", Stop(CLAIM)).transcript(MB),
    Row::new("Stop 1 GB", Stop(CLAIM)).transcript(1_000 * MB),
    Row::new("Stop 100 MB cold", Stop(CLAIM)).transcript(100 * MB).state(State::Cold).expect(Answer::Block),
    Row::new("SessionStart, crowded", SessionStart)
        .state(State::NewSession)
        .expect(Answer::Context)
        .crowded(),
    Row::new("Statusline", Statusline),
    Row::new("Statusline, crowded", Statusline).crowded(),
];

pub struct Row {
    name: &'static str,
    pub event: Event,
    pub transcript_bytes: u64,
    pub state: State,
    pub expected: Answer,
    /// The repository has 100,000 files, and the home a long history.
    pub is_crowded: bool,
}

/// What a hook knows when it is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// It has been called in this session before, and has had the chance to read the transcript.
    CaughtUp,
    /// It has been called before, but never in this session.
    NewSession,
    /// Its home directory is empty.
    Cold,
}

/// How a hook answered, in brief.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Pass,
    Context,
    Block,
    Error,
}

impl Row {
    /// A call that passes, early in a session.
    const fn new(name: &'static str, event: Event) -> Self {
        Self {
            name,
            event,
            transcript_bytes: 1,
            state: State::CaughtUp,
            expected: Answer::Pass,
            is_crowded: false,
        }
    }

    const fn transcript(self, transcript_bytes: u64) -> Self {
        Self { transcript_bytes, ..self }
    }

    const fn state(self, state: State) -> Self {
        Self { state, ..self }
    }

    const fn crowded(self) -> Self {
        Self { is_crowded: true, ..self }
    }

    const fn expect(self, expected: Answer) -> Self {
        Self { expected, ..self }
    }
}

/// A row on one host.
pub struct Case {
    pub row: &'static Row,
    pub host: Host,
}

impl Case {
    pub fn name(&self) -> String {
        format!("{} ({})", self.row.name, self.host.name())
    }
}

pub fn cases() -> Vec<Case> {
    let cases = ROWS.iter().flat_map(|row| [Claude, Codex].map(|host| Case { row, host }));
    cases.filter(|case| !matches!((case.row.event, case.host), (Statusline, Codex))).collect()
}
