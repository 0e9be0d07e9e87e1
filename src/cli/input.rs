//! What a verb reads besides its arguments.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};

use crate::host::Host;
use crate::os::Env;

/// The file or, without one, stdin, up to one byte past `limit`.
pub fn bytes(path: Option<&Path>, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(limit as u64 + 1).read_to_end(&mut bytes);
    match path {
        Some(path) => File::open(path).and_then(|mut file| read(&mut file)),
        None => read(&mut io::stdin()),
    }
    .with_context(|| format!("cannot read {}", name(path)))?;
    Ok(bytes)
}

pub fn name(path: Option<&Path>) -> String {
    path.map_or("stdin".to_owned(), |path| path.display().to_string())
}

/// The session of the agent that runs this command, if one does.
pub fn session(env: &Env) -> Option<String> {
    Host::ALL.into_iter().find_map(|host| host.session(env)).map(str::to_owned)
}
