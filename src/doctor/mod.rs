//! Is it working? Looking writes nothing, and the self-tests run in scratch homes. Each file here is one section
//! of the report.

mod clients;
mod conflicts;
mod machine;
mod mesh;
mod project;
pub mod prune;
mod repair;
mod self_test;
mod settings_file;
mod settle;
mod units;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use repair::{Outcome, Repair, Repaired, repair};
pub use self_test::self_tests;
pub use settle::settle_in;

use crate::os::Env;
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Worth knowing, and perhaps a choice.
    Note,
    /// Amiss, though the guards work.
    Warn,
    Fail,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub section: &'static str,
    pub level: Level,
    pub subject: String,
    /// The fact and, unless `repair` is the remedy, what to do.
    pub text: String,
    pub repair: Option<Repair>,
}

impl Level {
    fn of(self, subject: &str, text: impl Into<String>) -> Finding {
        Finding { section: "", level: self, subject: subject.to_owned(), text: text.into(), repair: None }
    }
}

impl Finding {
    fn mended_by(self, repair: Option<Repair>) -> Self {
        Self { repair, ..self }
    }
}

pub fn is_healthy(findings: &[Finding]) -> bool {
    findings.iter().all(|finding| finding.level != Level::Fail)
}

/// Where doctor was called, and as which program.
#[derive(Clone)]
pub struct Patient<'a> {
    pub env: &'a Env,
    pub cwd: PathBuf,
    pub binary: PathBuf,
}

type Section = (&'static str, fn(&Patient, &Settings) -> Vec<Finding>);

const MIGRATIONS: Section = ("Migrations", machine::migrations);
const SECTIONS: [Section; 7] = [
    ("Clients", clients::examine),
    ("Machine", machine::examine),
    MIGRATIONS,
    ("Project", project::examine),
    ("Other plugins", conflicts::examine),
    ("Background jobs", units::examine),
    ("DevSwarm", mesh::examine),
];

impl<'a> Patient<'a> {
    pub fn here(env: &'a Env) -> anyhow::Result<Self> {
        // A deleted directory is no reason to give no report.
        let cwd = std::env::current_dir().unwrap_or_else(|_| "/".into());
        Ok(Self { env, cwd, binary: std::env::current_exe()? })
    }

    /// Everything but the self-tests.
    pub fn examine(&self) -> Vec<Finding> {
        self.look_at(&SECTIONS)
    }

    pub fn examine_migrations(&self) -> Vec<Finding> {
        self.look_at(&[MIGRATIONS])
    }

    fn look_at(&self, sections: &[Section]) -> Vec<Finding> {
        let mut env = self.env.clone();
        env.is_read_only = true;
        let (patient, settings) = (Patient { env: &env, ..self.clone() }, Settings::load(&env));
        let findings = |&(section, examine): &Section| {
            examine(&patient, &settings).into_iter().map(move |finding| Finding { section, ..finding })
        };
        sections.iter().flat_map(findings).collect()
    }

    /// The self-tests of each program that a client calls, or without any, of this one.
    pub fn self_tests(&self) -> Vec<Finding> {
        let wired = clients::wired(self.env);
        let mut binaries: Vec<&Path> = wired.iter().map(|(_, binary)| binary.as_path()).collect();
        binaries.extend(wired.is_empty().then_some(self.binary.as_path()));
        binaries.dedup();
        let live = wired.iter().map(|(host, binary)| self_test::through_wiring(self.env, *host, binary));
        live.chain(binaries.iter().flat_map(|binary| self_tests(self.env, binary))).collect()
    }
}
