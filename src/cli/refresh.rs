//! `refresh`, which a hook or the statusline starts detached to renew a cached answer.

use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::cache;
use crate::os::Env;
use crate::{account, migrations, statusline, update, versions};

#[derive(clap::Args)]
pub struct Refresh {
    probe: String,
    #[arg(default_value = "")]
    subject: String,
}

impl Refresh {
    pub fn run(self, env: &Env) -> Result<ExitCode> {
        let probes: &[&dyn cache::Refresh] = &[
            &statusline::WORKING_TREE,
            &account::PROBE,
            &migrations::BACKGROUND_RUN,
            &update::LATEST_RELEASE,
            &versions::CLAUDE.probe,
            &versions::DEVSWARM.probe,
        ];
        let probe = probes.iter().find(|probe| probe.name() == self.probe);
        probe.with_context(|| format!("there is no probe {:?}", self.probe))?.refresh(env, &self.subject)?;
        Ok(ExitCode::SUCCESS)
    }
}
