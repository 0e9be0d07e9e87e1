//! claude-cli-version: a new series of the client can change what its hooks are sent.

use crate::checks::{Check, Class, Example, Verdict};
use crate::host::{Host, Sample, Trigger};
use crate::settings::keys;
use crate::versions;

macro_rules! probed {
    ($version:literal) => {
        concat!(
            r#"mkdir -p ~/.anti-hall/cache && echo '{"version":1,"at":'$(date +%s)'000,"value":""#,
            $version,
            r#""}' > ~/.anti-hall/cache/claude-version.json"#
        )
    };
}

pub static CHECK: Check = Check {
    name: "claude-cli-version",
    purpose: "Tells the user when Claude Code is not of the series that anti-hall was tested with",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::CLAUDE_CLI_VERSION.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]).after(probed!("9.0.0")),
    passes: Example::of(&[Sample::SessionStart, Sample::SessionStart]).after(probed!("9.0.0")),
    run: |ctx| {
        let news = (ctx.event.host == Host::Claude).then(|| versions::CLAUDE.news_of_drift(ctx.env));
        Ok(news.flatten().map_or(Verdict::Pass, Verdict::Tell))
    },
};
