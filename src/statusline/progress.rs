//! Line 2: a bar for the current phase, for agents at work, or for the context.

use std::time::Duration;

use anstyle::Style;

use super::input::Input;
use super::layout::{CYAN, DIM, GREEN, PLAIN, Part, Terminal, YELLOW, duration, fullness, plain};
use super::phase::{self, Phase};
use crate::os::Env;
use crate::text::counted;
use crate::{spawns, usage};

const SPAWN_SHOWN: Duration = Duration::from_mins(2);
const SLOW_PHASE_SECONDS: u64 = 20 * 60;

/// `running` is `None` until the session has seen an agent start.
pub fn parts(env: &Env, input: &Input, running: Option<usize>, terminal: Terminal) -> Vec<Part> {
    let bar = Bar { cells: if terminal.width < 56 { 10 } else { 20 }, tick: env.now.unsigned_abs() / 1000 };
    if let Some(phase) = phase::shown(env, &input.cwd) {
        return phase_parts(env, &phase, bar);
    }
    let spawned = input.session.as_deref().map_or(0, |id| spawns::recent(env, id, SPAWN_SHOWN));
    let running = running.unwrap_or(spawned);
    if spawned > 0 && running > 0 {
        let active = format!("{} active", counted(running, "agent"));
        return vec![
            bar.sweeping(),
            Part::new(" ", 0).with(CYAN, "orchestrating"),
            Part::new(" · ", 1).with(PLAIN, active),
        ];
    }
    input.usage.percent.map(|percent| context_parts(env, input, percent, bar)).unwrap_or_default()
}

fn phase_parts(env: &Env, phase: &Phase, bar: Bar) -> Vec<Part> {
    let Phase { done, total, .. } = *phase;
    let percent = u64::from(done.min(total)) * 100 / u64::from(total);
    let seconds = phase.started.and_then(|started| u64::try_from(env.now.checked_sub(started)? / 1000).ok());
    let elapsed = seconds.map(|seconds| {
        let text =
            if (60..3600).contains(&seconds) { format!("{}m", seconds / 60) } else { duration(seconds) };
        (if seconds > SLOW_PHASE_SECONDS { YELLOW } else { DIM }, text)
    });
    let crew = phase.agents.filter(|&count| count > 0).map(|count| (PLAIN, counted(count as usize, "agent")));
    let step = Some(plain(&phase.step, 28)).filter(|step| !step.is_empty()).map(|step| (DIM, step));
    let details = [elapsed, crew, step].into_iter().flatten().zip(4..);

    let mut parts = vec![
        bar.filled(percent, if done < total { CYAN } else { GREEN }, done < total),
        Part::new(" ", 0).with(PLAIN, format!("{percent}%")),
        Part::new(" | ", 1).with(CYAN.bold(), plain(&phase.code, 16)),
        Part::new(" - ", 3).with(PLAIN, plain(&phase.desc, 32)),
        Part::new(" ", 2).with(PLAIN, format!("{done}/{total}")),
    ];
    parts.extend(
        details.map(|((style, text), rank)| {
            Part::new(if rank == 4 { " | " } else { " " }, rank).with(style, text)
        }),
    );
    parts
}

fn context_parts(env: &Env, input: &Input, percent: f64, bar: Bar) -> Vec<Part> {
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is from 0 to 100")]
    let (whole, style) = (percent.round() as u64, fullness(percent));
    let tokens = input.usage.tokens.map(|tokens| {
        // The percentage is of the point where the client compacts. Beside any other total it would look wrong.
        let point = input.usage.model.as_deref().and_then(|model| usage::compaction_point(env, model));
        let mut totals = [point, input.window_size].into_iter().flatten();
        match totals.find(|&total| usage::is_share_of(total, tokens, percent)) {
            Some(total) => format!("{}/{} tokens", thousands(tokens), thousands(total)),
            None => format!("{} tokens", thousands(tokens)),
        }
    });
    vec![
        bar.filled(whole, style, false),
        Part::new(" ", 0).with(style, format!("{whole}%")),
        Part::new(" ", 1).with(PLAIN, "context"),
        Part::new(" · ", 2).with(DIM, tokens.unwrap_or_default()),
    ]
}

fn thousands(tokens: u64) -> String {
    if tokens < 1000 { tokens.to_string() } else { format!("{}k", tokens.saturating_add(500) / 1000) }
}

#[derive(Clone, Copy)]
struct Bar {
    cells: u64,
    /// Seconds, which drive the animation.
    tick: u64,
}

impl Bar {
    fn filled(self, percent: u64, style: Style, is_moving: bool) -> Part {
        let full = ((percent * self.cells + 50) / 100).min(self.cells - u64::from(is_moving));
        let head = "◐◓◑◒".chars().zip(0..).find(|&(_, turn)| is_moving && turn == self.tick % 4);
        let lit: String = (0..full).map(|_| '█').chain(head.map(|(head, _)| head)).collect();
        Self::framed(0, style, lit, self.cells - full - u64::from(is_moving))
    }

    /// One cell that goes to and fro.
    fn sweeping(self) -> Part {
        let last = self.cells - 1;
        let at = (self.tick % (2 * last)).abs_diff(last);
        Self::framed(at, CYAN, "█".to_owned(), last - at)
    }

    fn framed(before: u64, style: Style, lit: String, after: u64) -> Part {
        let track = |cells| (0..cells).map(|_| '─').collect::<String>();
        Part::new("", 0)
            .with(DIM, format!("[{}", track(before)))
            .with(style, lit)
            .with(DIM, track(after) + "]")
    }
}
