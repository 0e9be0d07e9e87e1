//! Reading a remote repository, without a clone of it and without a prompt.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::os::process;

const PATIENCE: Duration = Duration::from_mins(2);

pub struct Remote<'a> {
    pub url: &'a str,
    /// `HEAD`, or a ref by its full name.
    pub reference: &'a str,
}

impl Remote<'_> {
    /// The commit that the reference names. `None` if there is no such reference, and `Err` if it cannot be reached.
    pub fn tip(&self) -> Result<Option<String>> {
        let peeled = format!("{}^{{}}", self.reference);
        let listing = git(&["ls-remote", "--", self.url, self.reference, &peeled])?;
        let id_of = |name: &str| listing.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t'));
        Ok(id_of(&peeled).or_else(|| id_of(self.reference)).map(str::to_owned))
    }

    /// A file as that commit has it.
    pub fn file(&self, path: &str) -> Result<Option<String>> {
        let scratch = tempfile::tempdir()?;
        let dir = format!("--git-dir={}", scratch.path().display());
        git(&[&dir, "init", "-q", "--bare", "--template="])?;
        git(&[&dir, "fetch", "-q", "--depth=1", "--no-tags", "--", self.url, self.reference])?;
        Ok(git(&[&dir, "cat-file", "blob", &format!("FETCH_HEAD:{path}")]).ok())
    }
}

fn git(args: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    command.args(["-c", "maintenance.auto=false"]).args(args).current_dir("/");
    command.envs([
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GCM_INTERACTIVE", "never"),
        ("SSH_ASKPASS_REQUIRE", "never"),
    ]);
    let output = process::run(&mut command, b"", PATIENCE).context("cannot ask git")?;
    ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
