//! devswarm-version: a new series of the app can change its command line and its database.

use crate::checks::{Check, Class, Example, Verdict};
use crate::host::{Sample, Trigger};
use crate::settings::keys;
use crate::versions;

const PROBED: &str = r#"mkdir -p ~/.anti-hall/cache &&
    echo '{"version":1,"at":'$(date +%s)'000,"value":"9.0.0"}' > ~/.anti-hall/cache/devswarm-version.json"#;

pub static CHECK: Check = Check {
    name: "devswarm-version",
    purpose: "Tells the user when DevSwarm is not of the series that anti-hall was tested with",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::DEVSWARM_VERSION_ALERT.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]).after(PROBED),
    passes: Example::of(&[Sample::SessionStart, Sample::SessionStart]).after(PROBED),
    run: |ctx| Ok(versions::DEVSWARM.news_of_drift(ctx.env).map_or(Verdict::Pass, Verdict::Tell)),
};
