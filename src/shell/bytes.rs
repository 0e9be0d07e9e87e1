//! File names that are not UTF-8, carried through words without loss.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// A stray byte stands as the private-use character this far above it.
const OFFSET: u32 = 0xF_FE00;

fn stray_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(OFFSET)?).ok().filter(|byte| !byte.is_ascii())
}

pub fn text_of(name: impl AsRef<OsStr>) -> String {
    let mut text = String::new();
    for chunk in name.as_ref().as_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(OFFSET + u32::from(byte))));
    }
    text
}

pub fn path_of(text: &str) -> Cow<'_, Path> {
    if text.is_ascii() {
        return Path::new(text).into();
    }
    let mut bytes = Vec::new();
    for c in text.chars() {
        match stray_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Cow::Owned(OsString::from_vec(bytes).into())
}
