//! `completions`: shell completions and man pages, made from the definitions that parse the command line.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;

use super::Cli;

#[derive(clap::Args)]
pub struct Completions {
    /// A shell, or `man` for the man page
    #[arg(ignore_case = true, value_parser = targets())]
    shell: String,
    /// With `man`, write a page for every verb into DIR
    #[arg(long)]
    dir: Option<PathBuf>,
}

fn targets() -> PossibleValuesParser {
    Shell::value_variants().iter().filter_map(Shell::to_possible_value).chain(["man".into()]).into()
}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        let shell = Shell::from_str(&self.shell, true).ok();
        let mut text = Vec::new();
        if let Some(dir) = self.dir {
            ensure!(shell.is_none(), "--dir is for `man`; redirect a shell's completions to a file");
            fs::create_dir_all(&dir)
                .and_then(|()| clap_mangen::generate_to(command, &dir))
                .with_context(|| format!("cannot write to {}", dir.display()))?;
        } else if let Some(shell) = shell {
            clap_complete::generate(shell, &mut command, "anti-hall", &mut text);
            // For bash, the library spells a hyphen in the program's name in two ways that never match.
            text = String::from_utf8(text)?.replace("anti__subcmd__hall", "anti__hall").into_bytes();
        } else {
            clap_mangen::Man::new(command).render(&mut text)?;
        }
        match std::io::stdout().write_all(&text) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(ExitCode::SUCCESS),
        }
    }
}
