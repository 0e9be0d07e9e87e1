//! What the user wrote in our own files that has no effect. A hook passes over it in silence.

use serde_json::Value;

use super::Finding;
use super::Level::{Fail, Note, Warn};
use crate::os::Env;
use crate::os::json::{self, Object};
use crate::settings::{self, Settings, Skips, Source, Spec, keys};
use crate::statusline::base::Base;
use crate::text::excerpt;

const SUBJECT: &str = "settings";

pub fn examine(env: &Env, settings: &Settings) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(cause) = &settings.problem {
        findings.push(Fail.of(SUBJECT, format!("{cause}; the defaults apply until you mend it")));
    } else {
        let file: Object = json::read(&settings::path(env)).unwrap_or_default();
        let sections = file.iter().filter(|(_, section)| section.is_object());
        findings.extend(sections.flat_map(|(name, section)| ignored(settings, name, section)));
    }
    let skips = Skips::problem(env);
    findings.extend(
        skips.map(|cause| Warn.of("skips", format!("{cause:#}; it pauses nothing until you mend it"))),
    );
    let bases = [Base::Whole, Base::Consolidated].map(|base| json::read::<Object>(&base.file(env)));
    findings.extend(bases.into_iter().filter_map(Result::err).map(|cause| {
        Warn.of("statusline", format!("{cause:#}; your own line is not drawn until you mend it"))
    }));
    findings
}

fn ignored(settings: &Settings, name: &str, value: &Value) -> Vec<Finding> {
    let finding = match (keys::find(name), value) {
        (Ok(spec), _) if spec.name == name => unusable(settings, spec, value),
        (_, Value::Object(inner)) => {
            return inner
                .iter()
                .flat_map(|(key, it)| ignored(settings, &format!("{name}.{key}"), it))
                .collect();
        }
        (Ok(spec), _) => Some(Warn.of(SUBJECT, format!("{name} is ignored; spell it {}", spec.name))),
        // It may be a newer version's, or the Node plugin's.
        (Err(unknown), _) => Some(Note.of(SUBJECT, excerpt(&unknown.to_string(), 200))),
    };
    finding.into_iter().collect()
}

fn unusable(settings: &Settings, spec: &Spec, value: &Value) -> Option<Finding> {
    let is_blank = value.is_null()
        || value.as_str().is_some_and(|text| text.trim().is_empty())
        || value.as_array().is_some_and(Vec::is_empty);
    let is_passed_over = !matches!(settings.resolve(spec).1, Source::File | Source::Env);
    let text = format!(
        "{} takes {}, so {} is ignored",
        spec.name,
        spec.kind.allowed(),
        excerpt(&value.to_string(), 60)
    );
    (is_passed_over && !is_blank).then(|| Warn.of(SUBJECT, text))
}
