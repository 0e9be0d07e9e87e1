//! Times whole hook processes against `cat` reading the same payload. `docs/benchmark.md` has the method.

mod lifecycle;
mod measure;
mod mesh;
mod payload;
mod program;
mod report;
mod rows;
mod scratch;
mod statusline;
mod transcript;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use program::Program;
use report::Report;

/// Times whole hook processes against `cat` reading the same payload.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench hooks --")]
struct Options {
    /// Run only the rows whose name contains this, such as "Stop" or "codex". "mesh" and "lifecycle" run DevSwarm's
    filter: Option<String>,

    /// The build of anti-hall to measure
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_anti-hall"))]
    binary: PathBuf,

    /// Measure another hook on the same payloads; may be repeated
    #[arg(long, value_name = "NAME=COMMAND", value_parser = Program::parse)]
    compare: Vec<Program>,

    /// Timed calls of each program in each row
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,

    /// Passed by `cargo bench`, and not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if !options.bench {
        return Ok(());
    }
    let binary = options.binary.canonicalize();
    let binary = binary.with_context(|| format!("cannot find {}", options.binary.display()))?;

    let filter = options.filter.unwrap_or_default();
    // These rows need stores of their own, and one of them takes a while to make.
    if filter == "mesh" {
        return mesh::run(&binary, options.rounds.into());
    }
    if filter == "lifecycle" {
        return lifecycle::run(&binary, options.rounds.into());
    }
    let mut cases = rows::cases();
    cases.retain(|case| case.name().to_lowercase().contains(&filter.to_lowercase()));
    ensure!(!cases.is_empty(), "no row has {filter:?} in its name");

    let report = Report::begin(&cases, &options.compare);
    for case in &cases {
        let ours = Program::anti_hall(&binary, case.host, case.row.event);
        let results = measure::case(case, &ours, &options.compare, options.rounds.into());
        report.add(case, &results.with_context(|| case.name())?);
    }
    Ok(())
}
