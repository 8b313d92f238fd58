//! A field that takes one of a few words.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::api::ocm::vocabulary::Vocabulary;
use crate::diagnostic::Result;
use crate::yaml::Str;

/// A word as it was written.
#[derive(Deserialize)]
#[serde(transparent, bound = "")]
pub struct Word<V> {
    written: Str,
    #[serde(skip)]
    vocabulary: PhantomData<V>,
}

impl<V: Vocabulary> Word<V> {
    /// The checked word; `None` if it is empty.
    pub(super) fn checked(&self) -> Option<Result<Str>> {
        (!self.written.is_empty()).then(|| V::correct(&self.written))
    }
}

impl<V: Vocabulary> JsonSchema for Word<V> {
    fn schema_name() -> Cow<'static, str> {
        V::FIELD.into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": V::WORDS })
    }
}
