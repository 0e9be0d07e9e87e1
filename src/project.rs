//! The project that a session works in, and our folder there.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::git::Repo;
use crate::os::{Env, files, paths};

/// Our folder never dirties the tree, but the allow files in it are the project's to commit.
const IGNORED: &str = "*\n!command-allow.json\n!edit-allow.json\n";

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
}

impl Project {
    /// The working tree around `cwd`, or for a submodule its superproject's. A home directory under git is no
    /// project, so there, as outside git, it is `cwd` itself.
    pub fn around(cwd: &Path, env: &Env) -> Self {
        let superproject = |repo: &Repo| {
            let is_inner = repo.git_dir.iter().any(|part| part == "modules");
            let outer = Repo::around(repo.root.parent().filter(|_| is_inner)?)?;
            repo.git_dir.starts_with(outer.git_dir.join("modules")).then_some(outer)
        };
        let outermost = std::iter::successors(Repo::around(cwd), superproject).last();
        let root = outermost
            .map(|repo| repo.root)
            .filter(|root| !(env.home.starts_with(root) && cwd.starts_with(&env.home)));
        Self { root: root.unwrap_or_else(|| cwd.to_owned()) }
    }

    pub fn dir(&self) -> PathBuf {
        self.root.join(".anti-hall")
    }

    /// Whether it is a checkout of anti-hall itself.
    pub fn is_anti_hall(&self) -> bool {
        let manifest = files::read_tail(&self.root.join("Cargo.toml"), 1 << 20).unwrap_or_default();
        String::from_utf8_lossy(&manifest).lines().any(|line| line.trim() == r#"name = "anti-hall""#)
    }

    /// Makes our folder if it is missing. One that exists is left as the user has it.
    pub fn create_dir(&self) -> Result<PathBuf> {
        let dir = self.dir();
        let rules = dir.join(".gitignore");
        // A full disk or a kill stopped its making: it holds an empty `.gitignore` and nothing else.
        let is_half_made = || {
            rules.symlink_metadata().is_ok_and(|meta| meta.is_file() && meta.len() == 0)
                && files::matching(&dir, "*").len() == 1
        };
        match fs::create_dir(&dir) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
            Err(_) if !is_half_made() => Ok(()),
            _ => fs::write(&rules, IGNORED),
        }
        .with_context(|| format!("cannot create {}", dir.display()))?;
        Ok(dir)
    }

    /// The path of a file in our folder, with its directories made. A cloned project can hold links there, and
    /// what we write must not follow them out.
    pub fn prepare(&self, name: &Path) -> Result<PathBuf> {
        let path = self.create_dir()?.join(name);
        let is_inside = paths::real(&path).starts_with(paths::real(&self.dir())) && !path.is_symlink();
        ensure!(is_inside, "{} is a link to somewhere else, and was left alone", path.display());
        fs::create_dir_all(path.parent().unwrap_or(&path))
            .with_context(|| format!("cannot create {}", path.display()))?;
        Ok(path)
    }

    /// Adds `text` on lines of its own to a file in our folder.
    pub fn append(&self, name: &Path, text: &str) -> Result<()> {
        let path = self.prepare(name)?;
        let is_mid_line = files::read_tail(&path, 1).is_ok_and(|last| !last.is_empty() && last != b"\n");
        let text = format!("{}{text}\n", if is_mid_line { "\n" } else { "" });
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(&path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Like [`Self::append`], unless the file holds `mark` already.
    pub fn append_once(&self, name: &Path, text: &str, mark: &str) -> Result<()> {
        let content = files::read_tail(&self.dir().join(name), 1 << 20).unwrap_or_default();
        if memchr::memmem::rfind(&content, mark.as_bytes()).is_some() {
            Ok(())
        } else {
            self.append(name, text)
        }
    }
}

/// Whether a write failed because the project takes none, which is a way to work and no fault.
pub fn is_unwritable(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| {
        matches!(
            error.kind(),
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::NotADirectory
        )
    })
}
