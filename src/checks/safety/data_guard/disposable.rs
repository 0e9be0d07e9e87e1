//! Files whose loss costs nothing: build output, caches, logs and copies.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::os::files;
use crate::text::is_one_of;

/// Directories that only tools fill.
const CACHES: &str = "node_modules bower_components jspm_packages __pycache__ __pypackages__ .pytest_cache .mypy_cache \
    .ruff_cache .hypothesis .tox .nox .eggs .venv site-packages .ipynb_checkpoints htmlcov .cache .next .nuxt .output \
    .svelte-kit .astro .angular .docusaurus .expo .parcel-cache .turbo .vite .swc .sass-cache .nyc_output .pnpm-store \
    .npm .serverless .aws-sam cdk.out .gradle .build .cxx .dart_tool .pub-cache .stack-work dist-newstyle elm-stuff \
    .zig-cache zig-cache zig-out CMakeFiles autom4te.cache .ccache DerivedData Pods Caches .jekyll-cache _site _build \
    .terraform storybook-static playwright-report test-results mutants.out blob-report out-tsc .pyre .pytype \
    .rpt2_cache .phpunit.cache .kotlin";
/// The usual names of build output, which people also give to directories of their own.
const OUTPUT: &str = "build dist out target coverage venv";
/// Output only where git is told to ignore it.
const IGNORED_OUTPUT: &str = "bin obj vendor deps pkg lib libs esm cjs env gen generated __generated__ site cache \
    debug release Debug Release artifacts reports typings .yarn .bundle .nx .vercel .netlify";
/// Caches of package managers, from the home directory or the root.
const STORES: &str = ".cargo/registry .cargo/git .m2/repository .ivy2/cache .nuget/packages .bun/install/cache \
    .yarn/cache .local/share/pnpm/store go/pkg /var/cache /var/lib/apt/lists";
const COMPILED: &str = "pyc pyo o obj class rlib rmeta elc beam hi gcda gcno profraw tsbuildinfo";
const BYPRODUCTS: &str = "log tmp temp pid sock swp swo rej prof pprof lcov cache aux toc fls fdb_latexmk";
const IGNORED_BUILT: &str = "a so dylib dll exe lib pdb d jar war whl egg gem wasm map out test vsix tgz apk aab ipa \
    deb rpm lock lockb mo";
const LITTER: &str = ".DS_Store Thumbs.db .coverage coverage.xml coverage.out coverage.txt coverage.html lcov.info \
    junit.xml .eslintcache .stylelintcache nohup.out CMakeCache.txt compile_commands.json cover.out cover.html \
    .dmypy.json .phpunit.result.cache next-env.d.ts expo-env.d.ts";
/// A package manager writes these again. Once committed, changes to them count like any other.
const LOCK_FILES: &str =
    "package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb Cargo.lock poetry.lock uv.lock";
/// Where installers, services and downloads put files, from the home directory or the root.
const TOOL_PLACES: &str =
    "Downloads Library bin /etc/apt /etc/systemd /opt /private/var /run /usr/local /var";
/// Where macOS keeps a person's synced documents, in the midst of what is the tools'.
const CLOUD_DRIVES: [&str; 2] = ["Library/CloudStorage", "Library/Mobile Documents"];
/// What people write themselves, or cannot have again, among the hidden files of a home.
const PERSONAL: &str =
    ".ssh .gnupg .aws .kube .password-store .gitconfig .profile .zshenv .zprofile .tmux.conf";
const INSTALLERS: &str = "deb rpm dmg pkg msi whl iso AppImage";
/// BSD's `sed -i -e` takes the `-e` for a suffix.
const BACKUPS: &str = ".bak .backup .orig .old .save ~ -e";
pub const TEMPLATES: &str = ".example .sample .template .dist";

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn extension(path: &Path) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// A directory that is a cache, whatever git thinks of it.
pub fn is_cache(dir: &Path) -> bool {
    let is_marked = || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| dir.join(mark).exists());
    is_one_of(name(dir), CACHES) || is_one_of(extension(dir), "egg-info dist-info dSYM") || is_marked()
}

pub fn is_in_store(path: &Path, home: &Path) -> bool {
    let below: Vec<_> =
        path.strip_prefix(home).into_iter().flatten().filter_map(|it| it.to_str()).take(2).collect();
    let is_tools_own = matches!(below[..], [tool, dir] if tool.starts_with('.') && is_one_of(dir, "cache caches downloads logs tmp"));
    is_tools_own || STORES.split_ascii_whitespace().any(|store| path.starts_with(home.join(store)))
}

/// Whether a directory without tracked files is a cache or build output.
pub fn is_output(dir: &Path, is_ignored: bool) -> bool {
    let name = name(dir);
    let is_variant =
        || name.split(['-', '_', '.']).any(|word| is_one_of(word, "build dist coverage venv cache"));
    let is_source = || dir.parent().is_some_and(|parent| is_one_of(self::name(parent), "src lib app"));
    is_one_of(name, OUTPUT) && (is_ignored || !is_source())
        || name.starts_with("cmake-build-")
        || is_ignored && (is_one_of(name, IGNORED_OUTPUT) || is_variant())
        || is_cache(dir)
}

/// Litter even where it is tracked.
pub fn is_litter(file: &Path) -> bool {
    is_one_of(extension(file), "pyc pyo tsbuildinfo") || name(file) == ".DS_Store"
}

/// Of any package manager, also one that needs the network to write it again.
pub fn is_lock_file(file: &Path) -> bool {
    is_one_of(extension(file), "lock lockb lockfile sum resolved")
        || name(file).contains("-lock.")
        || name(file).contains(".lock.")
}

/// A `.env` or one of its variants, but no template for one.
pub fn is_env_file(file: &Path) -> bool {
    let suffix = name(file).strip_prefix(".env");
    suffix.is_some_and(|it| {
        it.is_empty() || it.starts_with('.') && !TEMPLATES.split(' ').any(|end| it.ends_with(end))
    })
}

/// Secrets and databases, which no build remakes wherever they lie.
fn is_precious(file: &Path) -> bool {
    name(file).starts_with(".env")
        || is_one_of(extension(file), "env db sqlite sqlite3 duckdb pem key tfstate")
}

/// Whether a file in no project is a tool's rather than a person's, going by where it lies.
pub fn belongs_to_tool(file: &Path, home: &Path) -> bool {
    let top = file.strip_prefix(home).ok().and_then(|below| below.iter().next()?.to_str());
    let is_personal = |top: &str| {
        is_one_of(top, PERSONAL)
            || top.starts_with(".bash")
            || top.ends_with("rc")
            || top.ends_with("_history")
    };
    // A home may itself lie in one of the system's places.
    let mut places = TOOL_PLACES.split(' ').map(|place| home.join(place)).filter(|it| !home.starts_with(it));
    !is_precious(file)
        && !CLOUD_DRIVES.iter().any(|drive| file.starts_with(home.join(drive)))
        && (top.is_some_and(|top| top.starts_with('.') && !is_personal(top))
            || is_one_of(extension(file), INSTALLERS)
            || places.any(|place| file.starts_with(place)))
}

/// A marker, with no content to lose.
pub fn is_empty(file: &Path) -> bool {
    !is_precious(file) && file.metadata().is_ok_and(|meta| meta.len() == 0)
}

/// Whether a file that git does not track can be had again, or was never wanted. `within` is its path from the
/// top of its working tree.
pub fn is_byproduct(file: &Path, within: &Path, is_ignored: bool) -> bool {
    let (name, extension) = (name(file), extension(file));
    let is_scratch =
        || within.iter().any(|part| is_one_of(&part.to_string_lossy(), "tmp temp .tmp log logs"));
    is_one_of(extension, COMPILED)
        || is_one_of(extension, BYPRODUCTS)
        || is_one_of(name, LITTER)
        || is_one_of(name, LOCK_FILES)
        || [".snap.new", ".pending-snap"].iter().any(|ending| name.ends_with(ending))
        || name.starts_with(".coverage.")
        || name.contains(".log.")
        || name.starts_with(".zcompdump")
        || (extension == "lock" || is_one_of(name, "lock LOCK lock-frontend"))
            && file.metadata().is_ok_and(|meta| meta.len() < 64)
        || is_ignored
            && !is_precious(file)
            && (is_one_of(extension, IGNORED_BUILT) || is_scratch() || has_source(file))
}

/// Whether what it is compiled from lies beside it.
fn has_source(file: &Path) -> bool {
    let sources = match extension(file) {
        "js" | "mjs" | "cjs" | "ts" => "ts tsx mts cts js coffee",
        "css" => "scss sass less css",
        "pdf" | "html" => "tex md typ rst",
        "c" => "pyx y l",
        _ => return false,
    };
    let stem = name(file).split('.').next().unwrap_or_default();
    let mut siblings = sources.split(' ').map(|source| file.with_file_name(format!("{stem}.{source}")));
    siblings.any(|source| source != file && source.exists())
}

/// Whether it starts as a compiled program does or, if ignored, says that a tool wrote it.
pub fn is_generated(file: &Path, is_ignored: bool) -> bool {
    let mut head = Vec::new();
    files::open_regular(file).and_then(|it| it.take(256).read_to_end(&mut head)).ok();
    let text = String::from_utf8_lossy(&head).to_lowercase();
    let says_so =
        || text.contains("generated") && (text.contains("do not edit") || text.contains("@generated"));
    [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"].iter().any(|magic| head.starts_with(*magic))
        || is_ignored && !is_precious(file) && says_so()
}

/// The file that `file` is a backup of, going by its name.
pub fn original_of(file: &Path) -> Option<PathBuf> {
    let original = BACKUPS.split(' ').find_map(|suffix| name(file).strip_suffix(suffix))?;
    Some(file.with_file_name(original)).filter(|original| original.is_file() && !is_precious(original))
}

/// Where a copy of `file` would be: under a backup's name, its own or that of a directory above it. A `.env` is also
/// copied from its variants.
pub fn twins(file: &Path) -> impl Iterator<Item = PathBuf> {
    let suffixes = || BACKUPS.split(' ').chain(TEMPLATES.split(' ')).chain([".copy", "-backup", "_backup"]);
    let variants = file.parent().filter(|_| is_env_file(file)).map(|dir| files::matching(dir, ".env*"));
    let variants = variants.into_iter().flatten().filter(move |it| it != file);
    variants.chain(file.ancestors().take(6).flat_map(move |part| {
        let renamed = suffixes().map(move |suffix| match name(part).strip_suffix(suffix) {
            Some(stem) => part.with_file_name(stem),
            None => files::suffixed(part, suffix),
        });
        let below = file.strip_prefix(part).unwrap_or(file);
        renamed.map(move |twin| twin.iter().chain(below).collect())
    }))
}

pub fn have_same_content(one: &Path, other: &Path) -> bool {
    const MAX_BYTES: u64 = 64 << 20;
    let size =
        |path: &Path| path.symlink_metadata().ok().filter(fs::Metadata::is_file).map(|meta| meta.len());
    size(other).is_some_and(|bytes| bytes <= MAX_BYTES && Some(bytes) == size(one))
        && fs::read(one).is_ok_and(|content| fs::read(other).is_ok_and(|it| it == content))
}
