//! What a setting is.

use std::marker::PhantomData;

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::{Kind, List};
use crate::os::json::Object;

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
    /// Read only from `settings.json`, so that a project's environment cannot change it.
    pub is_file_only: bool,
    variables: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Risk {
    TurningOff,
    TurningOn,
    AddingEntries,
    AnyChange,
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

    /// Without a value it reads as empty.
    pub const fn text(name: &'static str, default: Option<&'static str>, about: &'static str) -> Self {
        Self::new(name, Kind::Text { default }, about)
    }
}

impl Key<List> {
    pub const fn list(name: &'static str, default: Option<&'static str>, about: &'static str) -> Self {
        Self::new(name, Kind::Text { default }, about)
    }
}

impl Key<u64> {
    pub const fn count(name: &'static str, default: u64, about: &'static str) -> Self {
        Self::new(name, Kind::Count { default: Some(default), min: 0, max: u64::MAX }, about)
    }

    pub const fn at_least(self, min: u64) -> Self {
        self.within(min, u64::MAX)
    }

    pub const fn within(mut self, low: u64, high: u64) -> Self {
        if let Kind::Count { min, max, .. } = &mut self.spec.kind {
            (*min, *max) = (low, high);
        }
        self
    }
}

impl Key<Option<u64>> {
    pub const fn optional_count(name: &'static str, about: &'static str) -> Self {
        Self::new(name, Kind::Count { default: None, min: 0, max: u64::MAX }, about)
    }
}

impl Key<f64> {
    /// From zero to `max`.
    pub const fn number(name: &'static str, default: f64, max: f64, about: &'static str) -> Self {
        Self::new(name, Kind::Number { default: Some(default), min: 0.0, max }, about)
    }
}

impl Key<Option<f64>> {
    pub const fn positive(name: &'static str, about: &'static str) -> Self {
        Self::new(name, Kind::Number { default: None, min: 0.0, max: f64::INFINITY }, about)
    }
}

impl Key<Object> {
    pub const fn object(name: &'static str, about: &'static str) -> Self {
        Self::new(name, Kind::Object, about)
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
            is_file_only: false,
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

    pub const fn file_only(mut self) -> Self {
        self.spec.is_file_only = true;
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
        crate::text::snake_case(&self.name.replace("jevIntegrations", "jevIntegration"))
    }

    pub fn default_value(&self) -> Value {
        self.kind.default_value()
    }

    /// The value that a person typed.
    pub fn parse(&self, text: &str) -> Result<Value> {
        self.kind
            .parse(text)
            .ok_or_else(|| anyhow!("{} takes {}, not {text:?}", self.name, self.kind.allowed()))
    }

    /// The consequence of going from `old` to `new`, if that needs the user's word.
    pub(super) fn warning(&self, old: &Value, new: &Value) -> Option<&'static str> {
        let (risk, consequence) = self.risk?;
        let entries = |value: &Value| List::from(value.as_str().unwrap_or_default().replace(':', ","));
        let is_risky = match risk {
            Risk::TurningOff => new == false,
            Risk::TurningOn => new == true,
            Risk::AddingEntries => entries(new).iter().any(|entry| !entries(old).contains(entry)),
            Risk::AnyChange => new != old,
        };
        is_risky.then_some(consequence)
    }
}
