//! Deliberate shortcuts, marked in comments with how far they hold and when to pay them back.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::git::{Git, Repo};
use crate::os::{DAY, Env, Millis};

const TAG: &str = "anti-hall:";
const OPENERS: [&str; 6] = ["//", "//!", "#", "--", "/*", "/**"];
const MAX_FILE_BYTES: u64 = 2 << 20;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Marker {
    pub file: String,
    pub line: usize,
    pub ceiling: String,
    pub when: Option<String>,
    pub rot_risk: bool,
    pub rot_reason: Option<String>,
}

/// Every marker below `dir`, by file and line.
pub fn harvest(env: &Env, dir: &Path, stale_days: u32) -> Result<Vec<Marker>> {
    ensure!(dir.is_dir(), "{} is not a directory", dir.display());
    let dir = dir.canonicalize()?;
    let walk = ignore::WalkBuilder::new(&dir)
        .ignore(false)
        .max_filesize(Some(MAX_FILE_BYTES))
        .filter_entry(|entry| {
            let name = entry.file_name().as_encoded_bytes();
            entry.depth() == 0 || name != b"node_modules" && !name.starts_with(b".")
        })
        .sort_by_file_name(Ord::cmp)
        .build();
    let mut markers = Vec::new();
    for entry in walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())) {
        let path = entry.path();
        let bytes = fs::read(path).unwrap_or_default();
        if memchr::memmem::find(&bytes, TAG.as_bytes()).is_none() || bytes.contains(&0) {
            continue;
        }
        let text = String::from_utf8_lossy(&bytes);
        let found: Vec<_> =
            text.lines().zip(1..).filter_map(|(text, line)| Some((line, parse(text)?))).collect();
        let age = (!found.is_empty()).then(|| days_untouched(env, path)).flatten();
        let staleness =
            age.filter(|&days| days > stale_days.into()).map(|days| format!("untouched for {days} days"));
        markers.extend(found.into_iter().map(|(line, (ceiling, when))| {
            let rot_reason = if when.is_none() { Some("no trigger".to_owned()) } else { staleness.clone() };
            Marker {
                file: path.strip_prefix(&dir).unwrap_or(path).to_string_lossy().into_owned(),
                line,
                ceiling: ceiling.to_owned(),
                when: when.map(str::to_owned),
                rot_risk: rot_reason.is_some(),
                rot_reason,
            }
        }));
    }
    Ok(markers)
}

/// `None` for a file that was never committed.
fn days_untouched(env: &Env, path: &Path) -> Option<Millis> {
    let committed = Git::of(env, &Repo::around(path.parent()?)?).last_commit_time(path).ok()??;
    Some((env.now - committed) / DAY)
}

/// The ceiling and the trigger of the marker on a line.
fn parse(line: &str) -> Option<(&str, Option<&str>)> {
    let is_opened = |at: &usize| OPENERS.iter().any(|opener| line[..*at].trim_end().ends_with(opener));
    let at = line.match_indices(TAG).map(|(at, _)| at).find(is_opened)?;
    let closer = if line[..at].trim_end().ends_with('*') { "*/" } else { "-->" };
    let body = line[at + TAG.len()..].split(closer).next()?.trim_end().trim_end_matches("*/");
    let (ceiling, when) = body.split_once(',').unwrap_or((body, ""));
    let when = Some(when.trim()).filter(|when| !when.is_empty());
    (!body.trim().is_empty()).then_some((ceiling.trim(), when))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_line_gives_a_tidy_marker_or_none() {
        let pieces = [TAG, TAG, "//", "#", "/*", "*/", "<!--", "-->", ",", " ", "\t", "é", "rows"];
        let mut random = fastrand::Rng::with_seed(1);
        let lines =
            std::iter::repeat_with(|| (0..8).filter_map(|_| random.choice(pieces)).collect::<String>());
        let mut found = 0;
        for line in lines.take(5000) {
            let Some((ceiling, when)) = parse(&line) else { continue };
            found += 1;
            assert!(!ceiling.contains(',') && ceiling == ceiling.trim(), "{line}");
            assert!(when.is_none_or(|when| !when.is_empty() && when == when.trim()), "{line}");
        }
        assert!(found > 500);
    }
}
