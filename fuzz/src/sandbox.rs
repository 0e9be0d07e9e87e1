//! Inputs name files, and the library reads some of them. Landlock keeps that away from the user's own.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, panic, process};

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
};

pub struct Sandbox {
    /// A directory with `a.py`, `.env` and `src/b.js` in it.
    pub project: PathBuf,
}

impl Sandbox {
    /// From the first call on, the process can start no program, and can write only in this crate and in temp.
    ///
    /// Targets call it with each input and not at start-up, so that `-fork` can still start its workers.
    pub fn enter() -> &'static Self {
        static SANDBOX: OnceLock<Sandbox> = OnceLock::new();
        SANDBOX.get_or_init(|| {
            // libFuzzer's hook would abort even at a panic that the library catches. The others still count.
            drop(panic::take_hook());
            confine().expect("Landlock takes the rules");
            Self::create().expect("temp can be written")
        })
    }

    fn create() -> std::io::Result<Self> {
        let project = env::temp_dir().join(format!("anti-hall-fuzz/{}", process::id()));
        fs::create_dir_all(project.join("src"))?;
        fs::write(project.join("a.py"), "import os\n\ndef f():\n    return 1\n")?;
        fs::write(project.join(".env"), "A=1\n")?;
        fs::write(project.join("src/b.js"), "\u{feff}let a = 1;\r\nlet b = 2;")?;
        Ok(Self { project })
    }
}

fn confine() -> Result<(), landlock::RulesetError> {
    let all = AccessFs::from_all(ABI::V2);
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    let status = Ruleset::default()
        .handle_access(all)?
        .create()?
        .add_rules(path_beneath_rules([this_crate, &env::temp_dir()], all & !AccessFs::Execute))?
        .add_rules(path_beneath_rules(
            [this_crate.join("../tests/fixtures")],
            AccessFs::ReadFile | AccessFs::ReadDir,
        ))?
        .restrict_self()?;
    assert_ne!(status.ruleset, RulesetStatus::NotEnforced, "fuzzing needs Linux with Landlock");
    Ok(())
}
