//! Content, which Claude Code writes as a string or as a list of blocks.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::host::payload::shaped;

pub enum Content<B = Part> {
    Text(String),
    Blocks(Vec<B>),
}

#[derive(Deserialize)]
pub struct Part {
    text: Option<String>,
}

impl Content {
    pub fn into_text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Blocks(parts) => parts.into_iter().filter_map(|it| it.text).collect::<Vec<_>>().join("\n"),
        }
    }
}

pub fn text_of(content: Option<&RawValue>) -> String {
    shaped(content).map(Content::into_text).unwrap_or_default()
}

/// By hand, since an untagged enum would first copy the value, and this is most of a transcript.
impl<'de, B: Deserialize<'de>> Deserialize<'de> for Content<B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Shape(PhantomData))
    }
}

struct Shape<B>(PhantomData<B>);

impl<'de, B: Deserialize<'de>> Visitor<'de> for Shape<B> {
    type Value = Content<B>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a string or a list of blocks")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Content::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(blocks)).map(Content::Blocks)
    }

    /// The result of a tool that ran on the server.
    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        IgnoredAny::deserialize(MapAccessDeserializer::new(fields)).map(|_| Content::Blocks(Vec::new()))
    }
}
