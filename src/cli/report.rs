//! Printing for people or, with `--json`, for programs.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::os::Millis;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const HEADING: Style = Style::new().bold();
pub const PLAIN: Style = Style::new();

/// A verb describes its result both ways, and one of them is printed.
pub struct Report {
    is_json: bool,
    out: anstream::Stdout,
}

impl Report {
    pub fn new(is_json: bool) -> Self {
        Self { is_json, out: anstream::stdout() }
    }

    pub fn is_json(&self) -> bool {
        self.is_json
    }

    // A closed pipe is no error, so failed writes are dropped here and below.
    pub fn line(&mut self, text: impl Display) {
        if !self.is_json {
            writeln!(self.out, "{text}").ok();
        }
    }

    /// On stderr, so that it reaches a person without disturbing a program.
    pub fn warn(&mut self, text: impl Display) {
        self.out.flush().ok();
        writeln!(anstream::stderr(), "{NOTABLE}note:{NOTABLE:#} {text}").ok();
    }

    pub fn heading(&mut self, text: impl Display) {
        self.line(format_args!("{HEADING}{text}{HEADING:#}"));
    }

    /// Aligned columns. Each row's style colours its first cell.
    pub fn table<const N: usize>(&mut self, rows: impl IntoIterator<Item = (Style, [String; N])>) {
        let rows: Vec<_> = rows.into_iter().collect();
        let width =
            |column: usize| rows.iter().map(|(_, cells)| cells[column].chars().count()).max().unwrap_or(0);
        let widths: [usize; N] = std::array::from_fn(width);
        for (style, cells) in &rows {
            let padded: Vec<_> =
                cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            self.line(format!("{style}{}{style:#}  {}", padded[0], padded[1..].join("  ")).trim_end());
        }
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        if self.is_json {
            let text = serde_json::to_string(value)?;
            writeln!(self.out, "{text}").ok();
        }
        Ok(())
    }

    pub fn finish(mut self, outcome: Result<ExitCode>) -> ExitCode {
        outcome.unwrap_or_else(|error| {
            self.json(&json!({"ok": false, "error": format!("{error:#}")})).ok();
            if !self.is_json {
                writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {error:#}").ok();
            }
            ExitCode::FAILURE
        })
    }
}

pub fn exit_code(is_ok: bool) -> ExitCode {
    if is_ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn local_time(time: Millis) -> String {
    crate::text::local_time(time, "%Y-%m-%d %H:%M:%S")
}
