//! Lines of the user's crontab, whose other lines are kept as they are.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::step::{run, words};
use super::{Installed, Job, Unit, systemd};
use crate::os::Env;
use crate::text::excerpt;

const EVERY_MINUTE: &str = "* * * * * ";

/// For cron and then the shell. Crons differ on two backslashes in a row, so a pair of quotes follows each.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r#"'"'"'"#).replace('\\', r"\''").replace('%', r"\%"))
}

/// The crontab line that runs `job` every minute.
pub fn line(job: &Job) -> String {
    let variables = job.vars.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
    let command: Vec<_> = variables.chain(job.argv.iter().map(|word| quoted(word))).collect();
    let [dir, log] = [&job.dir, &job.log].map(|path| quoted(&path.to_string_lossy()));
    format!("{EVERY_MINUTE}cd {dir} && {} >> {log} 2>&1 # {}", command.join(" "), job.unit.name())
}

/// A crontab that cannot be read is an error, since it would then be replaced by ours alone.
pub fn read(env: &Env) -> Result<String> {
    let output = run(env, &words(&["crontab", "-l"]), "")?;
    let said = String::from_utf8_lossy(&output.stderr);
    let is_absent = said.contains("no crontab") || said.contains("No such file");
    ensure!(output.status.success() || is_absent, "cannot read the crontab: {}", excerpt(&said, 200));
    String::from_utf8(output.stdout).context("the crontab is not UTF-8; convert it")
}

/// Each line, with the name of the job that it belongs to. A mark ends its line or stands alone above it.
fn marked(table: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut above = None;
    table.split_inclusive('\n').map(move |line| {
        let mark = line.trim_end().rsplit_once("# ").filter(|(before, name)| {
            name.starts_with(systemd::PREFIX) && !name.contains(' ') && !before.starts_with('#')
        });
        let inherited = above.filter(|_| line.starts_with(EVERY_MINUTE));
        above = mark.filter(|(before, _)| before.is_empty()).map(|(_, name)| name);
        (line, mark.map(|(_, name)| name).or(inherited))
    })
}

pub fn edited(table: &str, name: &str, line: Option<&str>) -> String {
    let mut kept: String =
        marked(table).filter(|&(_, mark)| mark != Some(name)).map(|(line, _)| line).collect();
    // Cron needs the last newline, and some versions refuse empty input.
    if !kept.ends_with('\n') && (!kept.is_empty() || line.is_none()) {
        kept.push('\n');
    }
    kept.extend(line.map(|line| format!("{line}\n")));
    kept
}

pub fn installed(table: &str) -> Vec<Installed> {
    let read = |(line, mark): (&str, Option<&str>)| {
        let unit = Unit::new(mark?.strip_prefix(systemd::PREFIX)?);
        let words = shlex::split(&line.strip_prefix(EVERY_MINUTE)?.replace(r"\%", "%")).unwrap_or_default();
        let (dir, rest) = match &words[..] {
            [cd, dir, _and, rest @ ..] if cd == "cd" => (Some(PathBuf::from(dir)), rest),
            rest => (None, rest),
        };
        let command = rest.iter().skip_while(|word| !word.starts_with('/'));
        let argv = command.take_while(|word| !word.starts_with('>')).cloned().collect();
        Some(Installed { unit, file: None, argv, dir })
    };
    marked(table).filter_map(read).collect()
}
