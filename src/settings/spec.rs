//! What a setting is, and how its values are read.

use std::marker::PhantomData;

use anyhow::{Result, anyhow};
use serde_json::Value;

#[derive(Debug)]
pub struct Spec {
    /// The section, a dot, and the key.
    pub name: &'static str,
    pub about: &'static str,
    pub kind: Kind,
    /// Hidden from `settings show` without `--all`.
    pub is_advanced: bool,
    /// Offered in Claude Code's `/config`.
    pub is_plugin_option: bool,
    /// The change that needs `--confirmed`, and its consequence.
    pub risk: Option<(Risk, &'static str)>,
    variables: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Flag {
        default: bool,
    },
    /// `among` is separated by spaces.
    Choice {
        among: &'static str,
        default: &'static str,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Risk {
    TurningOff,
}

/// A setting whose value has the type `T`.
pub struct Key<T> {
    pub spec: Spec,
    value: PhantomData<T>,
}

impl Key<bool> {
    pub const fn flag(name: &'static str, default: bool, about: &'static str) -> Self {
        Self::new(name, Kind::Flag { default }, about)
    }
}

impl Key<String> {
    pub const fn choice(
        name: &'static str,
        among: &'static str,
        default: &'static str,
        about: &'static str,
    ) -> Self {
        Self::new(name, Kind::Choice { among, default }, about)
    }
}

impl<T> Key<T> {
    const fn new(name: &'static str, kind: Kind, about: &'static str) -> Self {
        let spec = Spec {
            name,
            about,
            kind,
            is_advanced: false,
            is_plugin_option: false,
            risk: None,
            variables: "",
        };
        Self { spec, value: PhantomData }
    }

    /// The variables that set it, separated by spaces.
    pub const fn env(mut self, variables: &'static str) -> Self {
        self.spec.variables = variables;
        self
    }

    pub const fn advanced(mut self) -> Self {
        self.spec.is_advanced = true;
        self
    }

    pub const fn plugin_option(mut self) -> Self {
        self.spec.is_plugin_option = true;
        self
    }

    pub const fn risky(mut self, risk: Risk, consequence: &'static str) -> Self {
        self.spec.risk = Some((risk, consequence));
        self
    }
}

impl Spec {
    pub fn section_and_key(&self) -> (&'static str, &'static str) {
        self.name.split_once('.').unwrap_or(("", self.name))
    }

    pub fn variables(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.variables.split_ascii_whitespace()
    }

    /// Its name in `/config`: `safety.gitGuard` is `safety_git_guard`.
    pub fn option_name(&self) -> String {
        crate::text::snake_case(self.name)
    }

    pub fn default_value(&self) -> Value {
        match self.kind {
            Kind::Flag { default } => default.into(),
            Kind::Choice { default, .. } => default.into(),
        }
    }

    /// The value that `raw` stands for, or `None` if it is blank or makes no sense.
    pub(super) fn read(&self, raw: &Value) -> Option<Value> {
        let text = raw.as_str().map_or_else(|| raw.to_string(), |text| text.trim().to_owned());
        match self.kind {
            Kind::Flag { .. } => match text.to_ascii_lowercase().as_str() {
                "1" | "on" | "true" | "yes" => Some(true.into()),
                "0" | "off" | "false" | "no" => Some(false.into()),
                _ => None,
            },
            Kind::Choice { among, .. } => {
                among.split(' ').find(|it| it.eq_ignore_ascii_case(&text)).map(Into::into)
            }
        }
    }

    /// The value that a person typed.
    pub fn parse(&self, text: &str) -> Result<Value> {
        self.read(&text.into()).ok_or_else(|| anyhow!("{} takes {}, not {text:?}", self.name, self.allowed()))
    }

    pub fn allowed(&self) -> String {
        match self.kind {
            Kind::Flag { .. } => "true or false".to_owned(),
            Kind::Choice { among, .. } => among.replace(' ', ", "),
        }
    }

    /// The consequence of going from `old` to `new`, if that needs the user's word.
    pub(super) fn warning(&self, _old: &Value, new: &Value) -> Option<&'static str> {
        let (risk, consequence) = self.risk?;
        let is_risky = match risk {
            Risk::TurningOff => new == false,
        };
        is_risky.then_some(consequence)
    }
}
