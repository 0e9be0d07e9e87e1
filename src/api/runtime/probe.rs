//! Starting a runtime, away from the project, to have it describe its library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::cache::{Identity, stamp};
use super::{Facts, Library};
use crate::api::Language;
use crate::api::member::Member;
use crate::os::{Env, HOUR, Millis, paths, process};

/// What version managers and relocated runtimes read. Beyond `HOME` and `PATH`, a probe inherits nothing else,
/// so neither `NODE_OPTIONS` nor `PYTHONPATH` can bring in code.
const SELECTING_VARIABLES: &str = "PYENV_VERSION PYENV_ROOT NODENV_VERSION NODENV_ROOT ASDF_PYTHON_VERSION \
    ASDF_NODEJS_VERSION ASDF_DIR ASDF_DATA_DIR MISE_PYTHON_VERSION MISE_NODE_VERSION MISE_DATA_DIR \
    MISE_CONFIG_DIR VOLTA_HOME XDG_CONFIG_HOME XDG_DATA_HOME DEVELOPER_DIR LD_LIBRARY_PATH";
/// Where version managers keep the user's choice, from the directory above their shims and from the home.
const MANAGER_FILES: &str =
    "version versions installs/python installs/node installs/nodejs tools/user/platform.json";
const HOME_FILES: &str = ".tool-versions .config/mise/config.toml";
/// How long a shim or wrapper is believed, in case it chooses by something that is not watched.
const SHIM_LIFE: Millis = HOUR;

pub struct Probe<'a> {
    pub env: &'a Env,
    pub language: Language,
    pub program: &'a Path,
    pub library: Library,
}

#[derive(Serialize)]
struct Request<'a> {
    members: &'a [&'a Member],
    site_packages: bool,
    manifest: Option<&'a Path>,
}

#[derive(Deserialize)]
struct Reply {
    version: String,
    executable: PathBuf,
    /// The directories that its modules come from.
    directories: Vec<PathBuf>,
    modules: Option<String>,
    facts: Facts,
}

impl Probe<'_> {
    /// Everything that decides which runtime answers and can be known without a look at the disk.
    pub fn key(&self) -> String {
        let variables: Vec<_> = self.variables(SELECTING_VARIABLES).collect();
        let Request { site_packages, manifest, .. } = self.request(&[]);
        format!("{:?}", (env!("CARGO_PKG_VERSION"), self.program, variables, site_packages, manifest))
    }

    pub fn run(&self, members: &[&Member], patience: Duration) -> Result<(Identity, Facts)> {
        let mut command = Command::new(self.program);
        command.env_clear().current_dir("/");
        command.envs(self.variables("HOME PATH")).envs(self.variables(SELECTING_VARIABLES));
        match self.language {
            // No working directory, no `.pth` files and no bytecode written.
            Language::Python => command.args(["-I", "-S", "-B", "-c", include_str!("probe.py")]),
            Language::JavaScript => command.args(["--no-warnings", "-e", include_str!("probe.cjs")]),
        };
        let request = self.request(members);
        let output = process::run(&mut command, &serde_json::to_vec(&request)?, patience)?;
        // A package may print when it is imported, so the reply is the last line.
        let line = output.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let reply: Reply = serde_json::from_slice(line)
            .ok()
            .with_context(|| format!("{} gave no answer ({})", self.program.display(), output.status))?;

        let is_shim = paths::real(self.program) != paths::real(&reply.executable);
        let manager = self.manager().filter(|_| is_shim);
        let mut watched = vec![self.program.to_owned(), reply.executable];
        watched.dedup();
        watched.extend(reply.directories);
        watched.extend(request.manifest.map(Path::to_owned));
        if let Some(manager) = manager {
            watched.extend(MANAGER_FILES.split(' ').map(|name| manager.join(name)));
            watched.extend(HOME_FILES.split(' ').map(|name| self.env.home.join(name)));
        }
        let identity = Identity {
            version: reply.version,
            modules: reply.modules,
            is_behind_wrapper: is_shim && manager.is_none(),
            expires: is_shim.then_some(self.env.now + SHIM_LIFE),
            stamp: stamp(&watched),
            watched,
        };
        Ok((identity, reply.facts))
    }

    fn request<'a>(&'a self, members: &'a [&'a Member]) -> Request<'a> {
        let manifest =
            if let Library::NodePackage(manifest) = &self.library { Some(&**manifest) } else { None };
        Request { members, site_packages: matches!(self.library, Library::SitePackages), manifest }
    }

    fn variables(&self, names: &'static str) -> impl Iterator<Item = (&str, &Path)> {
        names.split(' ').filter_map(|name| Some((name, self.env.path(name)?)))
    }

    /// The directory of the version manager whose shim the program is.
    fn manager(&self) -> Option<&Path> {
        let dir = self.program.parent()?;
        dir.parent().filter(|_| dir.ends_with("shims") || dir.ends_with(".volta/bin"))
    }
}
