//! What an install added to a client's own settings, so that `uninstall` takes out that and no more.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::client_settings::Document;
use crate::os::json::{self, Object};

const VERSION: u32 = 1;
pub const FILE_NAME: &str = ".anti-hall-install.json";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    version: u32,
    /// Settings that were unset until we set them, by dotted name, with our values.
    pub added_settings: Object,
    /// Those that an install was about to set. A kill or a full disk may have stopped it.
    #[serde(skip_serializing_if = "Object::is_empty")]
    intended_settings: Object,
}

impl Receipt {
    /// An intended setting counts as added if it has reached the client's file at `settings`.
    pub(super) fn read<D: Document>(path: &Path, settings: &Path) -> Result<Self> {
        json::ensure_version(path, VERSION)?;
        let mut receipt = Self { version: VERSION, ..json::read(path)? };
        if let Ok(present) = D::read(settings) {
            let intended = std::mem::take(&mut receipt.intended_settings);
            receipt.added_settings.extend(intended.into_iter().filter(|(name, it)| present.holds(name, it)));
        }
        Ok(receipt)
    }

    /// What to save before the client's file changes, for a change after which `next` is true.
    pub fn on_the_way_to(&self, next: &Self) -> Self {
        let mut receipt = self.clone();
        let added = next.added_settings.clone().into_iter();
        receipt
            .intended_settings
            .extend(added.filter(|(name, it)| self.added_settings.get(name) != Some(it)));
        receipt
    }

    pub fn is_empty(&self) -> bool {
        self.added_settings.is_empty() && self.intended_settings.is_empty()
    }

    pub fn text(&self) -> String {
        format!("{:#}\n", json!(self))
    }
}
