//! version-alert: a newer release is out where this one was installed from.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Host, Sample, Trigger};
use crate::settings::keys;
use crate::update::{self, VERSION};

const PROBED: &str = r#"mkdir -p ~/.anti-hall/cache &&
    echo '{"version":1,"at":'$(date +%s)'000,"value":"999.0.0"}' > ~/.anti-hall/cache/latest-release.json"#;

pub static CHECK: Check = Check {
    name: "version-alert",
    purpose: "Tells the user, once a session, of a newer release of anti-hall",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::VERSION_ALERT.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]).after(PROBED),
    passes: Example::of(&[Sample::SessionStart, Sample::SessionStart]).after(PROBED),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let newer = update::watch_for_release(ctx.env).map(|version| version.to_string());
    let Some(newer) = newer.filter(|newer| ctx.state().is_news(&format!("{} {newer}", CHECK.name))) else {
        return Ok(Verdict::Pass);
    };
    let host = ctx.event.host;
    let sigil = if host == Host::Claude { '/' } else { '$' };
    Ok(Verdict::Tell(format!("{newer} is out, and this is {VERSION}. run {sigil}{}.", host.skill("update"))))
}
