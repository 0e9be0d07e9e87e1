//! Settings: one typed table, read from the first source that has a usable value.

pub mod keys;
mod kind;
mod skips;
mod spec;
mod store;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use kind::{Kind, List};
pub use skips::Skips;
pub use spec::{Key, Risk, Spec};
pub use store::{Changed, change};

use crate::os::json::{self, Object};
use crate::os::{Env, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Env,
    File,
    PluginOption,
    Legacy,
    Default,
}

impl Source {
    pub fn label(self) -> &'static str {
        match self {
            Self::Env => "env",
            Self::File => "file",
            Self::PluginOption => "/config",
            Self::Legacy => "legacy",
            Self::Default => "default",
        }
    }
}

pub struct Settings<'a> {
    env: &'a Env,
    file: Object,
    /// Why `settings.json` is being ignored, if it is.
    pub problem: Option<String>,
    plugin_options: OnceCell<Object>,
    legacy: OnceCell<Object>,
    /// A sweep asks for the same few once for each workspace.
    known: RefCell<BTreeMap<&'static str, Value>>,
}

pub fn path(env: &Env) -> PathBuf {
    env.data_dir().join("settings.json")
}

impl<'a> Settings<'a> {
    pub fn load(env: &'a Env) -> Self {
        match json::read(&path(env)) {
            Ok(file) => Self::over(env, file),
            Err(error) => Self { problem: Some(format!("{error:#}")), ..Self::over(env, Object::new()) },
        }
    }

    fn over(env: &'a Env, file: Object) -> Self {
        Self {
            env,
            file,
            problem: None,
            plugin_options: OnceCell::new(),
            legacy: OnceCell::new(),
            known: RefCell::default(),
        }
    }

    pub fn get<T: serde::de::DeserializeOwned + Default>(&self, key: &Key<T>) -> T {
        let mut known = self.known.borrow_mut();
        T::deserialize(&*known.entry(key.spec.name).or_insert_with(|| self.resolve(&key.spec).0))
            .unwrap_or_default()
    }

    /// Whether a check's switch, which is a flag or a mode, leaves it running.
    pub fn is_on(&self, switch: &Spec) -> bool {
        let (value, _) = self.resolve(switch);
        value != false && value != "off"
    }

    pub fn resolve(&self, spec: &Spec) -> (Value, Source) {
        // Until repair has copied the legacy file forward, it is the user's older and more deliberate word.
        let order = [Source::Env, Source::File, Source::Legacy, Source::PluginOption];
        let usable = |source| Some((self.read(spec, source)?, source));
        order.into_iter().find_map(usable).unwrap_or_else(|| (spec.default_value(), Source::Default))
    }

    fn legacy(&self) -> &Object {
        self.legacy.get_or_init(|| json::read(&self.env.data_dir().join("jev.json")).unwrap_or_default())
    }

    fn read(&self, spec: &Spec, source: Source) -> Option<Value> {
        let variable = |name: &str| spec.kind.read(&self.env.var(name)?.into());
        let (section, key) = spec.section_and_key();
        match source {
            Source::File => stored(self.file.get(section)?, key).find_map(|value| spec.kind.read(value)),
            _ if spec.is_file_only => None,
            // The environment may only turn an integration off.
            Source::Env if section == "jevIntegrations" => spec
                .variables()
                .any(|name| self.env.var(name).map(str::trim) == Some("0"))
                .then(|| "off".into()),
            Source::Env if spec.name == keys::AUTO_HANDOVER.spec.name => {
                (self.env.var("ANTIHALL_AUTO_HANDOVER_PCT")?.trim() == "0").then_some(false.into())
            }
            Source::Env => spec.variables().find_map(variable),
            Source::Legacy if section == "jev" => spec.kind.read(nested(self.legacy(), key)?),
            Source::Legacy if section == "jevIntegrations" => {
                spec.kind.read(self.legacy().get("integrations")?.get(key)?)
            }
            Source::PluginOption => {
                let option = spec.option_name();
                variable(&format!("CLAUDE_PLUGIN_OPTION_{}", option.to_ascii_uppercase())).or_else(|| {
                    spec.kind.read(self.plugin_options.get_or_init(|| plugin_options(self.env)).get(&option)?)
                })
            }
            Source::Legacy | Source::Default => None,
        }
    }
}

/// A key's values in its section: the flat form, then the nested one.
fn stored<'v>(section: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> {
    section.get(key).into_iter().chain(section.as_object().and_then(|section| nested(section, key)))
}

fn nested<'v>(object: &'v Object, key: &str) -> Option<&'v Value> {
    let mut steps = key.split('.');
    let first = object.get(steps.next()?)?;
    steps.try_fold(first, |value, step| value.get(step))
}

/// What `/config` saved for this plugin, or for the Node plugin of the same name.
fn plugin_options(env: &Env) -> Object {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct ClientSettings {
        plugin_configs: BTreeMap<String, PluginConfig>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct PluginConfig {
        options: Object,
    }

    // Every hook comes here, and most users have saved no option.
    let text = files::read_text(&env.claude_dir().join("settings.json")).ok().flatten();
    let parsed =
        text.filter(|text| text.contains("\"anti-hall@")).and_then(|text| serde_json::from_str(&text).ok());
    let client: ClientSettings = parsed.unwrap_or_default();
    let mut configs: Vec<_> = client
        .plugin_configs
        .into_iter()
        .filter(|(id, _)| id.split('@').next() == Some("anti-hall"))
        .collect();
    configs.sort_by_key(|(id, _)| id == "anti-hall@skills-dir");
    configs.into_iter().flat_map(|(_, config)| config.options).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn sources_are_tried_in_order() {
        const MODE: Key<String> = Key::choice("jev.budget.mode", "a b c d e", "a", "").env("MODE");
        let home = tempfile::tempdir().unwrap();
        let env = Env::bare(home.path(), 0);
        let save = |name: &str, text: &str| {
            fs::create_dir_all(home.path().join(name).parent().unwrap()).unwrap();
            fs::write(home.path().join(name), text).unwrap();
        };
        let read = |env: &Env| Settings::load(env).resolve(&MODE.spec);

        assert_eq!(read(&env), ("a".into(), Source::Default));
        save(
            ".claude/settings.json",
            r#"{"pluginConfigs":{"anti-hall@x":{"options":{"jev_budget_mode":"b"}}}}"#,
        );
        assert_eq!(read(&env), ("b".into(), Source::PluginOption));
        let env = env.with("CLAUDE_PLUGIN_OPTION_JEV_BUDGET_MODE", "e");
        assert_eq!(read(&env), ("e".into(), Source::PluginOption));
        save(".anti-hall/jev.json", r#"{"budget":{"mode":"c"}}"#);
        assert_eq!(read(&env), ("c".into(), Source::Legacy));
        save(".anti-hall/settings.json", r#"{"jev":{"budget":{"mode":"d"}}}"#);
        assert_eq!(read(&env), ("d".into(), Source::File));
        save(".anti-hall/settings.json", r#"{"jev":{"budget":{"mode":"d"},"budget.mode":"b"}}"#);
        assert_eq!(read(&env.clone().with("MODE", "nonsense")), ("b".into(), Source::File));
        assert_eq!(read(&env.with("MODE", " E ")), ("e".into(), Source::Env));
    }
}
