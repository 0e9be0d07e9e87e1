//! What an install added to a client's own settings, so that `uninstall` takes out that and no more.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::os::json::{self, Object};

const VERSION: u32 = 1;
pub const FILE_NAME: &str = ".anti-hall-install.json";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    version: u32,
    /// Settings that were unset until we set them, by dotted name, with our values.
    pub added_settings: Object,
}

impl Receipt {
    pub fn read(path: &Path) -> Result<Self> {
        json::ensure_version(path, VERSION)?;
        Ok(Self { version: VERSION, ..json::read(path)? })
    }

    pub fn text(&self) -> String {
        format!("{:#}\n", json!(self))
    }
}
