//! Keeping a question to git from running the project's own programs.
//!
//! To compare a file with the index, git runs the filter that its attributes name. Without the filter, a file that
//! was touched may look changed, which errs on the side of keeping it.

use anyhow::Result;

use super::{Git, Repo};
use crate::text::is_one_of;

const COMPARING: &str = "status diff diff-index diff-files ls-files hash-object";
/// Installed tools, without which their repositories make no sense.
const TRUSTED: &str = "git-lfs git-crypt";

impl Git<'_> {
    /// The options that turn off the filters of the repository's own configuration, if `args` could run one.
    pub(super) fn without_filters(&self, repo: Option<&Repo>, args: &[&str]) -> Result<Vec<String>> {
        if !args.iter().any(|word| is_one_of(word, COMPARING)) {
            return Ok(Vec::new());
        }
        // A project can carry a bare repository, configuration and all, among its files.
        let mut settings = vec!["safe.bareRepository=explicit".to_owned()];
        if repo.is_some_and(|repo| repo.may_configure("[filter")) {
            for (name, command) in self.own_config(r"^filter\..*\.(clean|process)$")? {
                let program = command.split(' ').next().unwrap_or_default().trim_matches('"');
                if let Some((filter, _)) = name.rsplit_once('.').filter(|_| !is_one_of(program, TRUSTED)) {
                    settings.extend([format!("{name}="), format!("{filter}.required=false")]);
                }
            }
        }
        Ok(settings.into_iter().flat_map(|setting| ["-c".to_owned(), setting]).collect())
    }
}
