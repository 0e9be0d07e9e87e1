//! The archives: one file for each project and month, to which each batch adds one gzip member.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use memchr::memmem;

use crate::devswarm::store::lifecycle::ArchivedRow;
use crate::os::{Env, Millis, files};
use crate::text::utc_time;

const SUFFIX: &str = ".ndjson.gz";
const GZIP_START: [u8; 3] = [0x1f, 0x8b, 0x08];

fn dir(env: &Env) -> PathBuf {
    crate::devswarm::dir(env).join("archive")
}

/// Such as `2026-09`, in UTC.
pub fn of(time: Millis) -> String {
    utc_time(time, "%Y-%m")
}

pub fn path(env: &Env, repo_key: &str, month: &str) -> PathBuf {
    dir(env).join(repo_key).join(format!("{month}{SUFFIX}"))
}

pub fn length(path: &Path) -> Result<u64> {
    match fs::metadata(path) {
        Err(error) if files::is_absent(&error) => Ok(0),
        meta => Ok(meta.with_context(|| format!("cannot read {}", path.display()))?.len()),
    }
}

/// The month, path and size of each archive of the projects that match a glob, oldest first.
pub fn list(env: &Env, projects: &str) -> Vec<(String, PathBuf, u64)> {
    let entry = |path: PathBuf| {
        Some((
            path.file_name()?.to_str()?.strip_suffix(SUFFIX)?.to_owned(),
            path.clone(),
            length(&path).ok()?,
        ))
    };
    let mut all: Vec<_> =
        files::matching(&dir(env), &format!("{projects}/*{SUFFIX}")).into_iter().filter_map(entry).collect();
    all.sort();
    all
}

/// Returns once the rows, and the file's name, are on the disk.
pub fn append(path: &Path, rows: &[ArchivedRow]) -> Result<()> {
    let mut lines = Vec::new();
    for row in rows {
        serde_json::to_writer(&mut lines, row)?;
        lines.push(b'\n');
    }
    let mut member = GzEncoder::new(files::open_private(path)?, Compression::default());
    member
        .write_all(&lines)
        .and_then(|()| member.finish()?.sync_all())
        .with_context(|| format!("cannot write {}", path.display()))?;
    // A file system that cannot sync a folder has no better way to offer.
    path.ancestors().skip(1).take(3).for_each(|folder| drop(File::open(folder).and_then(|it| it.sync_all())));
    Ok(())
}

/// Takes back whatever was added after the file had `bytes`.
pub fn cut_back(path: &Path, bytes: u64) -> Result<()> {
    if length(path)? > bytes {
        let cut = OpenOptions::new().write(true).open(path).and_then(|file| file.set_len(bytes));
        cut.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Shows `visit` the lines of each whole member, and returns whether anything else was in the way.
pub fn read(path: &Path, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (mut rest, mut is_damaged) = (&bytes[..], false);
    while !rest.is_empty() {
        let (mut member, mut lines) = (GzDecoder::new(rest), Vec::new());
        if member.read_to_end(&mut lines).is_ok() {
            visit(&lines)?;
            rest = member.into_inner();
        } else {
            is_damaged = true;
            rest = memmem::find(&rest[1..], &GZIP_START).map_or(&[], |at| &rest[at + 1..]);
        }
    }
    Ok(is_damaged)
}

/// Deletes the oldest months of all projects until the rest fit in `limit` bytes, and returns their paths.
pub fn trim(env: &Env, limit: u64) -> Result<Vec<PathBuf>> {
    let all = list(env, "*");
    let (mut total, mut dropped) = (all.iter().map(|(.., bytes)| bytes).sum::<u64>(), Vec::new());
    for (_, path, bytes) in all {
        if total > limit {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            total -= bytes;
            dropped.push(path);
        }
    }
    Ok(dropped)
}
