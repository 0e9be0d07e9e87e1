//! An exclusive lock that the kernel releases when its holder dies.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::files;

#[derive(Debug)]
pub struct Lock {
    _held: File,
}

impl Lock {
    /// Locks the file at `path` against other writers, waiting at most `patience`.
    pub fn acquire(path: &Path, patience: Duration) -> Result<Self> {
        Self::try_acquire(path, patience)?
            .with_context(|| format!("another process is writing {}; try again", path.display()))
    }

    /// The same, with `None` if another process keeps it.
    pub fn try_acquire(path: &Path, patience: Duration) -> Result<Option<Self>> {
        // A file of its own, since the guarded one is replaced by renaming.
        let file = files::open_private(&files::suffixed(path, ".lock"))?;
        let deadline = Instant::now() + patience;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self { _held: file })),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_micros(500));
                }
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => {
                    return Err(error).with_context(|| format!("cannot lock {}", path.display()));
                }
            }
        }
    }
}
