//! `hook`, parsed by hand to stay off clap.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use crate::checks::{self, Check};
use crate::hook::{self, Options};
use crate::os::Env;

/// Only for `--help`.
#[derive(clap::Args)]
pub struct Usage {
    /// The client that sent the event; without it the payload decides
    #[arg(long, value_parser = ["claude", "codex"])]
    host: Option<String>,
    /// Run only this check
    #[arg(long, value_name = "CHECK")]
    only: Vec<String>,
}

pub fn run(check: Option<&'static Check>, args: &[OsString], env: Env) -> ExitCode {
    let response = hook::run(parse(check, args), io::stdin().lock(), env);
    // The exit code still carries a block when the client has closed a pipe.
    io::stdout().write_all(response.stdout.as_bytes()).ok();
    io::stderr().write_all(response.stderr.as_bytes()).ok();
    ExitCode::from(response.exit_code)
}

fn parse(check: Option<&'static Check>, args: &[OsString]) -> Result<Options> {
    let mut options = Options { host: None, only: check.into_iter().collect() };
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let mut words = args.iter().flat_map(|arg| arg.splitn(2, '='));
    while let Some(name) = words.next() {
        let mut value = || words.next().with_context(|| format!("{name} needs a value"));
        match name {
            "--host" => options.host = Some(value()?.parse()?),
            "--only" => options.only.push(checks::named(value()?)?),
            // Every verb takes it, and the answer is JSON anyway.
            "--json" => {}
            _ => bail!("`hook` takes --host and --only, not {name:?}"),
        }
    }
    Ok(options)
}
