//! Reading and replacing files so that a crash or a full disk loses nothing.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::NamedTempFile;

use super::Millis;

/// The text of a file that a person may have saved, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').to_owned())),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Opens a regular file. Anything else is refused, since opening a pipe could wait for ever.
pub fn open_regular(path: &Path) -> io::Result<File> {
    Ok(open_sized(path)?.0)
}

fn open_sized(path: &Path) -> io::Result<(File, u64)> {
    let meta = fs::metadata(path)?;
    if meta.is_file() {
        Ok((File::open(path)?, meta.len()))
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

/// At most the last `limit` bytes of a regular file.
pub fn read_tail(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, length) = open_sized(path)?;
    let mut bytes = vec![0; usize::try_from(length.min(limit)).map_err(io::Error::other)?];
    file.read_exact_at(&mut bytes, length.saturating_sub(limit))?;
    Ok(bytes)
}

/// The paths below `dir` that match a glob without `**`, in order.
pub fn matching(dir: &Path, pattern: &str) -> Vec<PathBuf> {
    let descend = |dirs: Vec<PathBuf>, step: &str| {
        let step = glob::Pattern::new(step).unwrap_or_default();
        let entries = dirs.iter().flat_map(|dir| fs::read_dir(dir).into_iter().flatten().flatten());
        entries.filter(|it| step.matches(&it.file_name().to_string_lossy())).map(|it| it.path()).collect()
    };
    let mut found = pattern.split('/').fold(vec![dir.to_owned()], descend);
    found.sort();
    found
}

pub fn millis(time: io::Result<SystemTime>) -> Option<Millis> {
    time.ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis().try_into().ok()
}

/// When the file was last written.
pub fn modified(path: &Path) -> Option<Millis> {
    millis(fs::metadata(path).and_then(|meta| meta.modified()))
}

/// The size of all the regular files below `dir`.
pub fn bytes_under(dir: &Path) -> u64 {
    let entries = ignore::WalkBuilder::new(dir).standard_filters(false).build().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(fs::Metadata::is_file)
        .map(|meta| meta.len())
        .sum()
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
}

/// Runs `create` on `path`, making its private parent directories if they turn out to be missing.
fn creating_parents<T>(path: &Path, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let parent = path.parent().unwrap_or(Path::new("."));
    match create(parent) {
        Err(error) if is_absent(&error) => {
            DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
            create(parent)
        }
        result => result,
    }
}

/// Opens one of our own files for appending, creating it private.
pub fn open_private(path: &Path) -> Result<File> {
    creating_parents(path, |_| OpenOptions::new().append(true).create(true).mode(0o600).open(path))
        .with_context(|| format!("cannot write {}", path.display()))
}

const STAGED_PREFIX: &str = ".anti-hall-tmp-";

/// A private file in `dir`, to be renamed into place once it is whole.
pub fn stage_in(dir: &Path) -> io::Result<NamedTempFile> {
    NamedTempFile::with_prefix_in(STAGED_PREFIX, dir)
}

pub fn is_staged(entry: &fs::DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(STAGED_PREFIX.as_bytes())
}

/// Removes what killed writers left in `dir`. No write takes an hour.
pub fn sweep(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten().filter(is_staged) {
        let age = entry.metadata().and_then(|meta| meta.modified()).ok().and_then(|at| at.elapsed().ok());
        if age > Some(Duration::from_hours(1)) {
            fs::remove_file(entry.path()).ok();
        }
    }
}

fn sweep_beside(path: &Path) {
    sweep(path.parent().unwrap_or(Path::new(".")));
}

fn staged(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = creating_parents(path, stage_in)?;
    file.write_all(bytes)?;
    Ok(file)
}

/// Atomically replaces one of our own private files.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    sweep_beside(path);
    let write = || -> io::Result<File> { Ok(staged(path, bytes)?.persist(path)?) };
    write().map(drop).with_context(|| format!("cannot write {}", path.display()))
}

/// Like [`replace`], for a file that can be made again if a power cut empties it. Renaming over a file makes ext4
/// write the new one out first, which takes longer than a whole hook. Exchanging the two does not.
pub fn replace_cached(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let file = staged(path, bytes)?;
        if renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_err() {
            file.persist(path)?;
        }
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Atomically and durably replaces a file of the user's, through a symlink and keeping its mode.
pub fn replace_users(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // A link to a file that does not exist yet cannot be resolved, only read.
        let linked = fs::read_link(path).map_or_else(|_| path.to_owned(), |link| path.with_file_name(link));
        let target = super::paths::real(&linked);
        write_durably(&target, bytes, &target)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Copies a file with its mode. The copy is whole or absent.
pub fn copy(source: &Path, target: &Path) -> io::Result<()> {
    write_durably(target, &fs::read(source)?, source)
}

fn write_durably(path: &Path, bytes: &[u8], mode_of: &Path) -> io::Result<()> {
    sweep_beside(path);
    let file = staged(path, bytes)?;
    if let Ok(meta) = fs::metadata(mode_of) {
        file.as_file().set_permissions(meta.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// `path` with `suffix` added to its name.
pub fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

const LOG_BYTES: u64 = 4 << 20;

/// Where the older half of a log is kept.
pub fn rotated(path: &Path) -> PathBuf {
    suffixed(path, ".1")
}

/// Appends one line to a private log, which keeps its current file and the one before.
pub fn append_log(path: &Path, line: &str) -> Result<()> {
    let mut file = open_private(path)?;
    // One write, so that lines from parallel hooks never interleave.
    let written = file.write(format!("{line}\n").as_bytes())?;
    if written <= line.len() {
        // The part that fitted would spoil the next line.
        file.set_len(file.metadata()?.len().saturating_sub(written as u64))?;
        bail!("there is no room for another line in {}", path.display());
    }
    let is_full = |meta: fs::Metadata| meta.len() > LOG_BYTES;
    // The second look, under the lock, sees whether another hook has rotated it already.
    if is_full(file.metadata()?) && file.try_lock().is_ok() && is_full(fs::metadata(path)?) {
        fs::rename(path, rotated(path))?;
    }
    Ok(())
}
