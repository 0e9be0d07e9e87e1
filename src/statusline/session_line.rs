//! Line 1: the project, git, the model, and what the session has used.

use std::path::Path;

use anstyle::Style;

use super::input::Input;
use super::layout::{BLUE, CYAN, DIM, GREEN, MAGENTA, PLAIN, Part, RED, Terminal, YELLOW};
use super::layout::{duration, fullness, plain};
use super::place::Place;
use crate::account::Account;
use crate::git::Summary;
use crate::os::Env;
use crate::settings::{Settings, keys};
use crate::update;

pub const VERSION: &str = concat!("AH: V", env!("CARGO_PKG_VERSION"));

/// A narrow terminal loses these from the last to the first.
#[derive(Clone, Copy)]
enum Piece {
    Project,
    Branch,
    Changes,
    Model,
    Agents,
    Context,
    Cost,
    Manner,
    Elapsed,
    Directory,
    User,
    Version,
    Email,
}

impl Piece {
    fn segment(self) -> Part {
        Part::new(" │ ", self as u8)
    }

    /// A piece that belongs to the segment before it.
    fn attached(self) -> Part {
        Part::new(" ", self as u8)
    }
}

pub fn parts(env: &Env, settings: &Settings, input: &Input, agents: usize, terminal: Terminal) -> Vec<Part> {
    let (star_style, star) = star_for_release(env, settings);
    // One long name must not push everything else out.
    let name = |text: &str| plain(text, (terminal.width / 3).clamp(12, 48));
    let place = Place::of(env, input);
    let mut directories = place.inside.components();
    let project = Path::new(place.root.file_name().unwrap_or("/".as_ref()));
    let project = directories.next().map_or_else(|| project.to_owned(), |top| project.join(top));
    let deeper = Some(name(&directories.as_path().to_string_lossy())).filter(|path| !path.is_empty());
    let branch = place.head.map(|head| match &place.worktree {
        Some(worktree) => format!("🌳 {}", name(&format!("{worktree}@{head}"))),
        None => format!("🌿 {}", name(&head)),
    });
    let email = (!settings.get(&keys::STATUSLINE_NO_EMAIL)).then(|| Account::current(env).email).flatten();
    let manner = input.manner.as_ref().filter(|_| input.model.is_some());
    let percent = input.usage.percent;
    [
        Some(Piece::Project.segment().with(BLUE.bold(), format!("▊ {}", name(&project.to_string_lossy())))),
        place.user.map(|user| Piece::User.attached().with(DIM, "● ").with(PLAIN, name(&user))),
        deeper.map(|path| Piece::Directory.segment().with(PLAIN, format!("📂 {path}"))),
        branch.map(|branch| Piece::Branch.segment().with(CYAN, branch)),
        place.summary.as_ref().map(changes),
        input.model.as_ref().map(|model| Piece::Model.segment().with(MAGENTA, name(model))),
        manner.map(|manner| Piece::Manner.attached().with(DIM, format!("({})", name(manner)))),
        (agents > 0).then(|| Piece::Agents.segment().with(YELLOW, format!("🤖 {agents}"))),
        input.elapsed_ms.map(|ms| Piece::Elapsed.segment().with(PLAIN, format!("⏱ {}", duration(ms / 1000)))),
        percent.map(|it| Piece::Context.segment().with(fullness(it), format!("● {}% ctx", it.round()))),
        input.cost_usd.map(|cost| Piece::Cost.segment().with(PLAIN, format!("${cost:.2}"))),
        Some(Piece::Version.segment().with(DIM, VERSION).with(star_style, star)),
        email.map(|email| Piece::Email.segment().with(DIM, format!("✉ {}", plain(&email, 64)))),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// `+1~2?3 ↑4 ↓5 📦 6`, without the zeros.
fn changes(summary: &Summary) -> Part {
    let counts = [
        (GREEN, "+", summary.staged),
        (YELLOW, "~", summary.modified),
        (DIM, "?", summary.untracked),
        (GREEN, " ↑", summary.ahead),
        (RED, " ↓", summary.behind),
        (PLAIN, " 📦 ", summary.stashes),
    ];
    let shown = counts.into_iter().filter(|&(.., count)| count > 0).enumerate();
    shown.fold(Piece::Changes.attached(), |part, (index, (style, mark, count))| {
        part.with(style, format!("{}{count}", if index == 0 { mark.trim_start() } else { mark }))
    })
}

/// What follows our version: a star if a newer minor or major one is out.
pub fn star_for_release(env: &Env, settings: &Settings) -> (Style, &'static str) {
    let own = update::own_version();
    match update::known_release(env).filter(|_| settings.get(&keys::VERSION_ALERT)) {
        Some(newer) if newer.major > own.major => (RED, " ★"),
        Some(newer) if newer.minor > own.minor => (YELLOW, " ★"),
        _ => (PLAIN, ""),
    }
}
