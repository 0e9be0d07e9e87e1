//! `debt`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::report::{HEADING, NOTABLE, PLAIN, Report};
use crate::debt::{self, Marker};
use crate::os::Env;
use crate::text::{counted, excerpt};

#[derive(clap::Args)]
pub struct Debt {
    /// Where to look
    #[arg(long, default_value = ".")]
    dir: PathBuf,
    /// A marker is a rot risk once its file has had no commit for longer than this
    #[arg(long, value_name = "DAYS", default_value_t = 90)]
    stale_days: u32,
}

impl Debt {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let markers = debt::harvest(env, &self.dir, self.stale_days)?;
        let at_risk = markers.iter().filter(|it| it.rot_risk).count();
        let with_trigger = markers.iter().filter(|it| it.when.is_some()).count();
        let row = |it: &Marker| {
            let [when, risk] =
                [&it.when, &it.rot_reason].map(|text| excerpt(text.as_deref().unwrap_or("-"), 60));
            let cells = [excerpt(&it.file, 200), it.line.to_string(), excerpt(&it.ceiling, 60), when, risk];
            (if it.rot_risk { NOTABLE } else { PLAIN }, cells)
        };
        if !markers.is_empty() {
            let head = (HEADING, ["FILE", "LINE", "CEILING", "WHEN", "ROT-RISK"].map(str::to_owned));
            report.table(std::iter::once(head).chain(markers.iter().map(row)));
        }
        let total = counted(markers.len(), "marker");
        report.line(format_args!("{total}, {with_trigger} with a trigger, {at_risk} at risk of rot"));
        let summary = json!({"total": markers.len(), "rotRisk": at_risk, "withTrigger": with_trigger});
        report.json(&json!({"markers": markers, "summary": summary}))?;
        Ok(ExitCode::SUCCESS)
    }
}
