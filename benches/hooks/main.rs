//! Times whole hook processes against `cat` reading the same payload. `docs/benchmark.md` has the method.

mod daemon;
mod measure;
mod payload;
mod program;
mod report;
mod row;
mod rows;
mod scratch;
mod statusline;
mod swarm;
mod transcript;
mod verbs;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use regex::RegexBuilder;

use program::Program;
use report::Report;
use row::Case;

/// Times whole hook processes against `cat` reading the same payload.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench hooks --")]
struct Options {
    /// Run only the rows whose name matches this regular expression, such as "^Stop", "codex" or "mesh"
    #[arg(default_value = "")]
    filter: String,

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
    #[cfg(target_os = "linux")]
    evict(&binary)?;

    let filter = RegexBuilder::new(&options.filter).case_insensitive(true).build()?;
    let is_chosen = |name: &str| filter.is_match(name);
    let mut cases = rows::cases();
    cases.retain(|case| is_chosen(&case.name()));
    let daemon = Some(daemon::NAME).filter(|name| is_chosen(name));
    ensure!(!cases.is_empty() || daemon.is_some(), "no row's name matches {filter}");

    let mut report =
        Report::begin(cases.iter().map(Case::name).chain(daemon.map(String::from)), &options.compare);
    for case in &cases {
        let ours = Program::anti_hall(&binary, case.host, case.row.event);
        let results = measure::case(case, &ours, &options.compare, options.rounds.into());
        report.add(case, &results.with_context(|| case.name())?);
    }
    if let Some(name) = daemon {
        report.add_size(name, daemon::resident_kib(&binary)?);
    }
    println!("\nTargets missed: {}. They are for the static build.", report.misses);
    Ok(())
}

/// Linux can cache a freshly written file in pieces of 2 MB, and counts a whole piece as resident once a process touches it.
#[cfg(target_os = "linux")]
fn evict(binary: &std::path::Path) -> Result<()> {
    let file = std::fs::File::open(binary)?;
    file.sync_all()?;
    Ok(rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed)?)
}
