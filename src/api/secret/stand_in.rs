//! Stand-ins: words such as `NOT_EXPORTED_W0123456789abcdef` that take the place of opaque values.
//!
//! An opaque value is a Secret's value that is not at hand, or a string that is computed from one.
//! Its stand-in is a digest of its origin, so equal stand-ins mean equal values. Different ones
//! mean nothing. A stand-in is not base64, so a server refuses a Secret that has one.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::bytes::{Captures, Regex};
use sha2::{Digest, Sha256};

use crate::yaml::Node;

pub const STAND_IN_PREFIX: &str = "NOT_EXPORTED_";

static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("{STAND_IN_PREFIX}[WT][0-9a-f]{{16}}")).expect("the pattern is valid")
});

/// What an opaque value can do to the YAML that it is printed into.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// It stays within its field even without quotes, as base64 does.
    Word,
    /// It may be any text, so it needs quotes or a block.
    Text,
}

pub fn stand_in(shape: Shape, origin: &[&[u8]]) -> String {
    let mut digest = Sha256::new();
    for part in origin {
        digest.update((part.len() as u64).to_be_bytes());
        digest.update(part);
    }
    let mut word = String::from(STAND_IN_PREFIX);
    word.push(if shape == Shape::Word { 'W' } else { 'T' });
    word.extend(digest.finalize()[..8].iter().map(|it| format!("{it:02x}")));
    word
}

pub fn has_stand_in(text: impl AsRef<[u8]>) -> bool {
    STAND_IN.is_match(text.as_ref())
}

/// The shape of each stand-in in a text.
pub fn stand_ins(text: &[u8]) -> impl Iterator<Item = Shape> {
    STAND_IN.find_iter(text).map(|it| shape_of(it.as_bytes()))
}

pub fn replace_stand_ins(text: &[u8], change: impl Fn(&[u8], Shape) -> String) -> Vec<u8> {
    let change = |found: &Captures| change(&found[0], shape_of(&found[0]));
    STAND_IN.replace_all(text, change).into()
}

fn shape_of(stand_in: &[u8]) -> Shape {
    if stand_in.contains(&b'W') {
        Shape::Word
    } else {
        Shape::Text
    }
}

/// The text of a scalar that is opaque. A simulated write of `stringData` encodes its stand-ins.
pub fn opaque_text(scalar: &Node) -> Option<String> {
    if has_stand_in(scalar.text()) {
        return Some(scalar.text().into());
    }
    let encoded = scalar.is_secret().then(|| scalar.text())?;
    let decoded = BASE64_STANDARD.decode(encoded).ok()?;
    has_stand_in(&decoded).then(|| stand_in(Shape::Word, &[&decoded]))
}

pub fn is_opaque(scalar: &Node) -> bool {
    opaque_text(scalar).is_some()
}
