//! JSON as JavaScript programs write it and as people edit it.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use memchr::memmem::Finder;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::files;

pub type Object = Map<String, Value>;

/// The text with each lone surrogate escape replaced. JavaScript writes them when it cuts a string inside
/// an emoji, and a strict parser would refuse the whole document.
pub fn well_formed(bytes: &[u8]) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new("\\u"));
    let unit_at = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut repaired: Option<Vec<u8>> = None;
    let mut next = 0;
    for at in ESCAPE.find_iter(bytes) {
        let is_escape = || bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0;
        match unit_at(at).filter(|_| at >= next && is_escape()) {
            Some(0xD800..=0xDBFF) if matches!(unit_at(at + 6), Some(0xDC00..=0xDFFF)) => next = at + 12,
            Some(0xD800..=0xDFFF) => {
                repaired.get_or_insert_with(|| bytes.to_vec())[at..at + 6].copy_from_slice(b"\\ufffd");
            }
            _ => {}
        }
    }
    match repaired {
        Some(repaired) => String::from_utf8_lossy(&repaired).into_owned().into(),
        // The strict check is ten times as fast as the lossy one.
        None => str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from),
    }
}

/// Reads a JSON file. A missing or blank one gives the default.
pub fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    match files::read_text(path)? {
        Some(text) if !text.trim().is_empty() => {
            serde_json::from_str(&text).with_context(|| format!("{} is not valid", path.display()))
        }
        _ => Ok(T::default()),
    }
}

/// Fails if the file's `version` is past the one that we know, whatever else it holds.
pub fn ensure_version(path: &Path, known: u32) -> Result<()> {
    ensure_known(path, version(path)?, known)
}

/// The file's `version`, whatever else it holds, or 0 if it has none.
pub fn version(path: &Path) -> Result<u64> {
    Ok(read::<Object>(path)?.get("version").and_then(Value::as_u64).unwrap_or_default())
}

/// Like [`ensure_version`], for a caller that has parsed the file.
pub fn ensure_known(path: &Path, version: impl Into<u64>, known: u32) -> Result<()> {
    ensure!(version.into() <= u64::from(known), "a newer anti-hall wrote {}; use that one", path.display());
    Ok(())
}

/// The form in which we save files that people read.
pub fn pretty(object: &Object) -> String {
    format!("{:#}\n", Value::from(object.clone()))
}

/// The object under `key`, made in place of anything else.
pub fn child<'a>(parent: &'a mut Object, key: &str) -> &'a mut Object {
    let value = parent.entry(key).or_insert(Value::Null);
    if !value.is_object() {
        *value = Object::new().into();
    }
    value.as_object_mut().expect("it was just made an object")
}

#[cfg(test)]
mod tests {
    use super::well_formed;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let read = |json: &str| serde_json::from_str::<String>(&well_formed(json.as_bytes())).unwrap();
        assert_eq!(read(r#""a\ud83d b \uDE00""#), "a\u{fffd} b \u{fffd}");
        assert_eq!(read(r#""\ud83d\ud83d\ude00""#), "\u{fffd}😀");
        assert_eq!(read(r#""\\ud83d \\\ud83d""#), "\\ud83d \\\u{fffd}");
    }
}
