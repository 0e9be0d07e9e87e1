//! What belongs to the project, and which runtime it says that it is for.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Language, Revision};
use crate::git::Repo;
use crate::os::{Env, files, paths};
use crate::text::is_one_of;

pub struct Project {
    /// `None` where the agent works in the home or above it, which holds runtimes as well as projects.
    root: Option<PathBuf>,
}

impl Project {
    pub fn around(cwd: &Path, env: &Env) -> Self {
        let candidates = Repo::around(cwd).map(|repo| repo.root).into_iter().chain([cwd.to_owned()]);
        Self { root: candidates.into_iter().find(|root| !env.home.starts_with(root)) }
    }

    /// The first runtime on the `PATH` that is not a file of the project's.
    pub fn program(&self, language: Language, env: &Env) -> Option<PathBuf> {
        let root = self.root.as_deref().map(paths::real);
        let is_own =
            |program: &Path| root.as_ref().is_some_and(|root| paths::real(program).starts_with(root));
        std::env::split_paths(env.path("PATH")?)
            .filter(|dir| dir.is_absolute())
            .map(|dir| dir.join(language.program()))
            .find(|program| files::is_executable(program) && !is_own(program))
    }

    /// Whether `import name` in `file` may find a module of the project's, or one that the same call writes.
    pub fn has_python_module(&self, name: &str, file: &Path, written: &[Revision]) -> bool {
        let exists = |path: PathBuf| path.is_file() || written.iter().any(|it| it.path == path);
        let is_inside = |dir: &&Path| self.root.as_ref().is_some_and(|root| dir.starts_with(root));
        let above =
            file.ancestors().skip(2).take_while(is_inside).filter(|it| !exists(it.join("__init__.py")));
        let source = self.root.as_ref().map(|root| root.join("src"));
        file.parent()
            .into_iter()
            .chain(above)
            .chain(source.as_deref())
            .any(|dir| exists(dir.join(format!("{name}.py"))) || exists(dir.join(name).join("__init__.py")))
    }
}

/// The manifest of the installed package that `specifier` names in `file`. A workspace's package, which is
/// linked into `node_modules`, is project code.
pub fn node_package(specifier: &str, file: &Path) -> Option<PathBuf> {
    let name: PathBuf = specifier.split('/').take(if specifier.starts_with('@') { 2 } else { 1 }).collect();
    let mut manifests = file.ancestors().map(|dir| dir.join("node_modules").join(&name).join("package.json"));
    let manifest = manifests.find(|path| path.is_file())?;
    paths::real(&manifest).iter().any(|part| part == "node_modules").then_some(manifest)
}

/// A version that a file of the project's names.
struct Pin {
    file: &'static str,
    version: String,
    is_minimum: bool,
}

/// What the project says about its runtime, if that rules out the `asked` version.
pub fn other_version(language: Language, file: &Path, asked: &str, env: &Env) -> Option<String> {
    let top = Repo::around(file).map(|repo| repo.root);
    let is_inside = |dir: &&Path| top.as_ref().map_or(!env.home.starts_with(dir), |top| dir.starts_with(top));
    let active = env.path("VIRTUAL_ENV").filter(|_| language == Language::Python);
    let active = active.and_then(|dir| pin(dir, "pyvenv.cfg"));
    let names = match language {
        Language::Python => {
            ".venv/pyvenv.cfg venv/pyvenv.cfg env/pyvenv.cfg .python-version .tool-versions pyproject.toml"
        }
        Language::JavaScript => ".nvmrc .node-version .tool-versions package.json",
    };
    let in_dir = |dir| names.split(' ').filter_map(move |name| pin_for(language, dir, name));
    let mut pins = file.ancestors().skip(1).take_while(is_inside).flat_map(in_dir).chain(active);
    let Pin { file, version, .. } = pins.find(|pin| !pin.admits(asked))?;
    Some(format!("{file} names {version}"))
}

impl Pin {
    /// Members come and go with minor versions, not with patches. An alias such as `lts/*` could be anything.
    fn admits(&self, asked: &str) -> bool {
        let numbers = |text: &str| -> Vec<u32> {
            let parts =
                text.trim_start_matches(|c| " v=>^~".contains(c)).split(|c: char| !c.is_ascii_digit());
            parts.map_while(|part| part.parse().ok()).take(2).collect()
        };
        let (wanted, asked) = (numbers(&self.version), numbers(asked));
        if self.is_minimum {
            return asked >= wanted;
        }
        self.version == "system" || !wanted.is_empty() && asked.starts_with(&wanted)
    }
}

fn pin_for(language: Language, dir: &Path, file: &'static str) -> Option<Pin> {
    if file != ".tool-versions" {
        return pin(dir, file);
    }
    let tools = if language == Language::Python { "python" } else { "node nodejs" };
    let version = read(&dir.join(file))?.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|tool| is_one_of(tool, tools)).and(words.next()).map(str::to_owned)
    })?;
    Some(Pin { file, version, is_minimum: false })
}

#[derive(Deserialize)]
struct Manifest {
    #[serde(alias = "project")]
    engines: Requirement,
}

#[derive(Deserialize)]
struct Requirement {
    #[serde(alias = "requires-python")]
    node: String,
}

fn pin(dir: &Path, file: &'static str) -> Option<Pin> {
    let text = read(&dir.join(file))?;
    let mut lines = text.lines().map(str::trim);
    let (version, is_minimum) = match file.rsplit('/').next()? {
        "package.json" => (serde_json::from_str::<Manifest>(&text).ok()?.engines.node, true),
        "pyproject.toml" => (toml::from_str::<Manifest>(&text).ok()?.engines.node, true),
        "pyvenv.cfg" => {
            let mut pairs = lines.filter_map(|line| line.split_once('='));
            (pairs.find(|(key, _)| is_one_of(key.trim(), "version version_info"))?.1.trim().to_owned(), false)
        }
        _ => (lines.find(|line| !line.is_empty() && !line.starts_with('#'))?.to_owned(), false),
    };
    Some(Pin { file, version, is_minimum })
}

fn read(path: &Path) -> Option<String> {
    let mut text = String::new();
    files::open_regular(path).ok()?.take(1 << 20).read_to_string(&mut text).ok()?;
    Some(text.trim_start_matches('\u{feff}').to_owned())
}
