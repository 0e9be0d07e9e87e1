//! Finding a vendor's key. A key knows its vendor, and a call takes its address from that.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Vendor;
use crate::os::{Env, files, paths};
use crate::settings::{Settings, keys};

const MAX_BYTES: u64 = 4096;

/// It has no `Debug` or `Display`, so that it cannot be printed by mistake.
pub struct ApiKey {
    pub vendor: Vendor,
    /// The option, variable or file that it came from.
    pub source: String,
    pub(super) secret: String,
}

enum Source {
    Variable(String),
    File(PathBuf),
}

/// The first usable key. It is an error if there is none, and one of the sources holds something else.
pub fn find(env: &Env, settings: &Settings, vendor: Vendor) -> Result<Option<ApiKey>> {
    let mut problem = None;
    for source in sources(env, settings, vendor) {
        let (name, secret) = match source {
            Source::Variable(name) => {
                (name.clone(), env.var(&name).map(|it| token(it.as_bytes())).transpose())
            }
            Source::File(path) => (path.display().to_string(), read_file(env, &path)),
        };
        match secret.with_context(|| format!("{name} is not used")) {
            Ok(Some(secret)) => return Ok(Some(ApiKey { vendor, source: name, secret })),
            Ok(None) => {}
            Err(error) => problem = problem.or(Some(error)),
        }
    }
    problem.map_or(Ok(None), Err)
}

fn sources(env: &Env, settings: &Settings, vendor: Vendor) -> Vec<Source> {
    let option = |index: usize| {
        Source::Variable(format!(
            "CLAUDE_PLUGIN_OPTION_{}",
            keys::SECRET_OPTIONS[index].0.to_ascii_uppercase()
        ))
    };
    let gets_generic = settings.get(&keys::JEV_GENERIC_KEY_VENDOR) == vendor.name();
    let mut sources = vec![option(vendor as usize)];
    sources.extend(gets_generic.then(|| option(3)));
    sources.push(Source::File(path(env, vendor)));

    let (opt_in, variable, usual) = match vendor {
        Vendor::Vercel => {
            (&keys::JEV_LEGACY_KEYS, "AI_GATEWAY_API_KEY", Some(".config/vercel/ai-gateway-key"))
        }
        Vendor::Typesafe => (&keys::JEV_LEGACY_KEYS, "TYPESAFE_API_KEY", Some(".config/typesafe/key")),
        Vendor::Anthropic => (&keys::ANTHROPIC_ENV_KEY, "ANTHROPIC_API_KEY", None),
    };
    if settings.get(opt_in) {
        let named = Some(settings.get(&keys::JEV_KEY_FILE)).filter(|file| gets_generic && !file.is_empty());
        let file = named.as_deref().map(|file| file.strip_prefix("~/").unwrap_or(file)).or(usual);
        sources.push(Source::Variable(variable.to_owned()));
        sources.extend(file.map(|file| Source::File(env.home.join(file))));
    }
    sources
}

fn path(env: &Env, vendor: Vendor) -> PathBuf {
    env.data_dir().join("keys").join(vendor.name())
}

fn read_file(env: &Env, path: &Path) -> Result<Option<String>> {
    let real = match path.canonicalize() {
        Err(error) if files::is_absent(&error) => return Ok(None),
        real => real?,
    };
    let is_inside =
        [env.home.join(".config"), env.data_dir()].iter().any(|it| real.starts_with(paths::real(it)));
    ensure!(is_inside, "it lies outside ~/.config and ~/.anti-hall");
    token(files::open_regular(&real)?).map(Some)
}

fn token(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "a key has at most {MAX_BYTES} bytes");
    let text = String::from_utf8_lossy(&bytes);
    let token = text.trim_start_matches('\u{feff}').trim();
    ensure!(!token.is_empty(), "the key is empty");
    ensure!(token.bytes().all(|byte| byte.is_ascii_graphic()), "a key is one word of plain ASCII");
    Ok(token.to_owned())
}

/// Keeps the key that `source` holds, where hooks, verbs and Codex all find it.
pub fn save(env: &Env, vendor: Vendor, source: impl Read) -> Result<PathBuf> {
    let path = path(env, vendor);
    files::replace(&path, format!("{}\n", token(source)?).as_bytes())?;
    Ok(path)
}
