//! An invocation of git, split into its global options, its verb and the verb's arguments.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Git, Repo};
use crate::os::{Env, paths};
use crate::shell::{Args, Invocation, Script, Syntax, Word};
use crate::text::is_one_of;

const GLOBAL: Syntax =
    Syntax::new("-C -c --git-dir --work-tree --namespace --config-env --attr-source").in_order();
/// The options of `git commit`, and those for a message of the other verbs that take one.
pub const COMMIT: Syntax = Syntax::new(
    "-m --message -F --file -C --reuse-message -c --reedit-message -t --template --author --date --trailer \
     --cleanup --fixup --squash --pathspec-from-file",
)
.attached("-S -u");

pub struct GitCommand<'a> {
    pub invocation: &'a Invocation,
    pub verb: &'a str,
    pub words: &'a [Word],
    /// Where it runs, after any `-C`.
    pub dir: Option<PathBuf>,
    global: Args<'a>,
}

impl<'a> GitCommand<'a> {
    pub fn of(invocation: &'a Invocation) -> Option<Self> {
        let (program, all) = (invocation.program(), invocation.args());
        let (global, verb, words) = match program.strip_prefix("git").or((program == "hub").then_some(""))? {
            "" | ".exe" => {
                let global = GLOBAL.parse(all);
                let (verb, words) = all[all.len() - global.operands.len()..].split_first()?;
                (global, verb.text.as_str(), words)
            }
            dashed => (GLOBAL.parse(&[]), dashed.strip_prefix('-')?, all),
        };
        let start = invocation.dir.as_deref().map(Path::to_owned);
        let dir = global.values("-C").fold(start, |dir, step| Word::from(step).path_from(dir.as_deref()));
        Some(Self { invocation, verb, words, dir, global })
    }

    pub fn all(script: &'a Script) -> impl Iterator<Item = Self> {
        script.invocations.iter().filter_map(Self::of)
    }

    /// The git commands of `script` that start before this one, the latest first.
    pub fn earlier(&self, script: &'a Script) -> impl Iterator<Item = Self> + use<'a> {
        script.invocations.iter().take(self.invocation.index).rev().filter_map(Self::of)
    }

    /// Whether an earlier step may have moved `HEAD` from where we see it.
    pub fn follows_new_head(&self, script: &'a Script) -> bool {
        self.earlier(script).any(|it| is_one_of(it.verb, "commit reset checkout switch rebase merge pull"))
    }

    /// The verb's arguments. `valued` lists its options that take a value.
    pub fn args(&self, valued: &'static str) -> Args<'a> {
        Syntax::new(valued).parse(self.words)
    }

    /// The words before the verb.
    pub(super) fn lead(&self) -> &'a [Word] {
        &self.invocation.words[..self.invocation.words.len() - self.words.len() - 1]
    }

    /// The settings that the command itself supplies, with names in lower case, lowest priority first.
    pub fn config(&self) -> Vec<(String, &'a str)> {
        let variable = |name: &str| self.invocation.variable(name);
        let numbered = (0..).map_while(|n| {
            variable(&format!("GIT_CONFIG_KEY_{n}")).zip(variable(&format!("GIT_CONFIG_VALUE_{n}")))
        });
        let indirect = self.global.values("--config-env").filter_map(|pair| {
            pair.split_once('=').and_then(|(name, source)| Some((name, variable(source)?)))
        });
        let direct = self.global.values("-c").map(|pair| pair.split_once('=').unwrap_or((pair, "true")));
        numbered
            .chain(indirect)
            .chain(direct)
            .map(|(name, value)| (name.to_ascii_lowercase(), value))
            .collect()
    }

    /// The settings that earlier steps of `script` store for its repository, then those of [`Self::config`].
    pub fn config_after(&self, script: &'a Script) -> Vec<(String, &'a str)> {
        let earlier = script.invocations.iter().take(self.invocation.index);
        let setters =
            earlier.filter(|it| it.args().iter().any(|word| word.text == "config")).filter_map(Self::of);
        let stored = setters.filter(|it| it.dir == self.dir).filter_map(|it| it.stored_setting());
        stored.chain(self.config()).collect()
    }

    /// The name, in lower case, and the value that a `git config` stores.
    fn stored_setting(&self) -> Option<(String, &'a str)> {
        let args = (self.verb == "config").then(|| self.args("-f --file --type --comment"))?;
        let operands =
            (!args.has("--get --get-all --get-regexp --unset --unset-all")).then_some(args.operands)?;
        let mut operands = operands.into_iter().skip_while(|word| !word.text.contains('.'));
        Some((operands.next()?.text.to_lowercase(), &operands.next()?.text))
    }

    /// The full name, in lower case, and the body of the alias that a `git config` defines.
    pub fn defined_alias(&self) -> Option<(String, &'a str)> {
        self.stored_setting().filter(|(name, _)| name.starts_with("alias."))
    }

    /// The absolute path that an argument names.
    pub fn path(&self, text: &str) -> Option<PathBuf> {
        Word::from(text).path_from(self.dir.as_deref())
    }

    fn location(&self, option: &str, variable: &str) -> Option<PathBuf> {
        self.path(self.global.value(option).or_else(|| self.invocation.variable(variable))?)
    }

    /// The working tree that it acts on, with symlinks resolved as git resolves them.
    pub fn repo(&self) -> Option<Repo> {
        let tree = self.location("--work-tree", "GIT_WORK_TREE").or_else(|| self.dir.clone());
        let tree = paths::real(&tree?);
        match self.location("--git-dir", "GIT_DIR") {
            Some(git_dir) => Some(Repo { root: tree, git_dir }),
            None => Repo::around(&tree),
        }
    }

    /// What the command prints. The caller must know that it only lists things.
    pub fn listing(&self, env: &Env) -> Result<Option<String>> {
        self.list(env, self.words.iter().map(|word| word.text.as_str()))
    }

    /// Whether this `git diff --quiet` or `--exit-code` would succeed, if it has no other option than `--cached`.
    pub fn finds_no_difference(&self, env: &Env) -> Option<bool> {
        let words: Vec<_> = self.words.iter().map(Word::known).collect::<Option<_>>()?;
        let is_plain = words.iter().all(|word| {
            !word.starts_with('-') || is_one_of(word, "--quiet --exit-code --cached --staged --")
        });
        let counting = words
            .into_iter()
            .map(|word| if is_one_of(word, "--quiet --exit-code") { "--numstat" } else { word });
        Some(
            is_plain
                .then(|| self.list(env, ["--no-textconv"].into_iter().chain(counting)))?
                .ok()??
                .is_empty(),
        )
    }

    fn list<'w>(&'w self, env: &Env, words: impl Iterator<Item = &'w str>) -> Result<Option<String>> {
        // `git diff` would write the index, even without optional locks.
        let lead = ["-c", "color.ui=never", "-c", "diff.autoRefreshIndex=false", self.verb];
        let args: Vec<_> = lead.into_iter().chain(words).collect();
        if self.dir.as_deref().is_some_and(Path::is_dir) { self.git(env).ask(&args) } else { Ok(None) }
    }

    /// A way to ask about the repository that it acts on. Its `-c` settings are left out, since they can name
    /// programs to run and the command is not approved yet.
    pub fn git<'e>(&self, env: &'e Env) -> Git<'e> {
        let named = [("--git-dir", "GIT_DIR"), ("--work-tree", "GIT_WORK_TREE")].into_iter();
        let location = named.filter_map(|(option, variable)| {
            self.location(option, variable).map(|path| format!("{option}={}", path.display()))
        });
        Git::new(env, self.dir.as_deref().unwrap_or(Path::new("/"))).located(location.collect())
    }
}
