//! The commands that git runs in its turn: aliases, `rebase --exec`, `bisect run` and `submodule foreach`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use super::GitCommand;
use crate::os::Env;
use crate::shell::{Delegation, Invocation, Word};
use crate::text::is_one_of;

const MAX_CHAIN: usize = 10;
/// Git ignores an alias with one of these names, so they never cost a look at its configuration.
const BUILTINS: &str = "status diff log add commit push pull fetch show branch checkout switch restore reset stash \
    merge rebase rev-parse remote tag config clean clone init grep ls-files ls-tree ls-remote cat-file worktree \
    cherry-pick revert rm mv am apply archive bisect blame bundle check-ignore cherry commit-tree count-objects \
    describe diff-tree for-each-ref format-patch fsck gc hash-object help merge-base merge-tree name-rev notes prune \
    range-diff read-tree reflog rev-list send-pack shortlog show-ref sparse-checkout submodule symbolic-ref \
    checkout-index interpret-trailers update-index update-ref version write-tree";

type Table = Vec<(String, String)>;

/// Asks each repository for its aliases at most once.
pub struct Aliases<'a> {
    env: &'a Env,
    by_dir: Mutex<HashMap<Option<PathBuf>, Table>>,
    /// Those that earlier steps of the command define.
    defined: Mutex<Table>,
}

impl<'a> Aliases<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self { env, by_dir: Mutex::default(), defined: Mutex::default() }
    }

    pub fn follow(&self, invocation: &Invocation) -> Option<Delegation> {
        let command = GitCommand::of(invocation)?;
        if invocation.wrappers.iter().filter(|wrapper| *wrapper == "git").count() > MAX_CHAIN {
            return None;
        }
        let scripts: Vec<String> = match command.verb {
            "rebase" => command.args("-x --exec").values("-x --exec").map(str::to_owned).collect(),
            "submodule" => {
                let rest =
                    command.words.iter().map(|word| word.text.as_str()).skip_while(|word| *word != "foreach");
                vec![rest.skip(1).skip_while(|word| word.starts_with('-')).collect::<Vec<_>>().join(" ")]
            }
            "bisect" => {
                return Some(Delegation::Also(vec![command.words.strip_prefix(&["run".into()])?.to_vec()]));
            }
            "config" => {
                let (name, body) = command.defined_alias()?;
                self.defined.lock().ok()?.push((name, body.to_owned()));
                return None;
            }
            verb if is_one_of(verb, BUILTINS) => return None,
            verb => return Self::expand(&command, &self.lookup(&command, verb)?).map(Delegation::Instead),
        };
        let mut dirs = vec![None];
        if command.verb == "submodule" {
            let known = command.repo().map(|repo| repo.submodules()).unwrap_or_default();
            dirs = known.iter().map(|it| Some(it.root.to_string_lossy().into_owned())).collect();
            // Those that an earlier step checks out have no work in them yet, but could be pushed from.
            dirs.extend(known.is_empty().then(|| Some("/dev/null".to_owned())));
        }
        let runs =
            dirs.iter().flat_map(|dir| scripts.iter().map(|script| in_shell(&command, dir.clone(), script)));
        Some(Delegation::Also(runs.collect()))
    }

    fn lookup(&self, command: &GitCommand, verb: &str) -> Option<String> {
        let name = format!("alias.{}", verb.to_ascii_lowercase());
        if let Some((_, body)) = command.config().into_iter().rfind(|(key, _)| *key == name) {
            return Some(body.to_owned());
        }
        if let Some((_, body)) = self.defined.lock().ok()?.iter().rfind(|(key, _)| *key == name) {
            return Some(body.clone());
        }
        let mut by_dir = self.by_dir.lock().ok()?;
        let stored = || command.git(self.env).config(r"^alias\.").unwrap_or_default();
        let table = by_dir.entry(command.repo().map(|repo| repo.git_dir)).or_insert_with(stored);
        table.iter().rfind(|(key, _)| *key == name).map(|(_, body)| body.clone())
    }

    fn expand(command: &GitCommand, body: &str) -> Option<Vec<Word>> {
        let lead = match body.strip_prefix('!') {
            Some(script) => in_shell(command, None, &format!("{} \"$@\"", script.trim_end())),
            None => command
                .lead()
                .iter()
                .cloned()
                .chain(shlex::split(body)?.into_iter().map(Word::from))
                .collect(),
        };
        Some([&lead, command.words].concat())
    }
}

/// The words that run `script` as git would: at the top of the working tree, with the command's settings.
fn in_shell(command: &GitCommand, dir: Option<String>, script: &str) -> Vec<Word> {
    let root = || Some(command.repo()?.root.to_string_lossy().into_owned());
    let dir = dir.or_else(root).unwrap_or_else(|| ".".to_owned());
    let config = command.config().into_iter().enumerate().flat_map(|(n, (name, value))| {
        [format!("GIT_CONFIG_KEY_{n}={name}"), format!("GIT_CONFIG_VALUE_{n}={value}")]
    });
    let env = ["env", "-C", &dir].map(Word::from).into_iter().chain(config.map(Word::from));
    env.chain(["sh", "-c", script, "git"].map(Word::from)).collect()
}
