//! The hash of its content that ends the name of a generated ConfigMap or Secret. Follows
//! `Hasher.Hash` (kustomize v5.8.1).

use std::collections::BTreeMap;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::diagnostic::Span;
use crate::kustomize::folded;
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::scalar::{made_from, untyped_in_place_of};
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::Node;

/// The hexadecimal digits, with stand-ins for those that could help to spell a word.
const DIGITS: &[u8; 16] = b"gh2k456789mbcdtf";

/// What Go's JSON escapes beyond the need.
const ESCAPED: [char; 5] = ['<', '>', '&', '\u{2028}', '\u{2029}'];

/// `span` is where the build was asked for.
pub fn add_hashes(resources: &mut ResourceSet, span: Span) -> Result<(), Stop> {
    for position in resources.find(&[], |resource| resource.needs_hash) {
        resources.edit(position, |resource, _| {
            let old = &resource.node["metadata"]["name"];
            let text = format!("{}-{}", old.text(), hash(&resource.node)?);
            let name = made_from(untyped_in_place_of(old, &text, old.span)?, old);
            let node = resource.node.with_path(&["metadata", "name"], name);
            resource.remember_id();
            resource.set(node, span)
        })?;
    }
    resources.hand_over_duplicates(span)
}

fn hash(object: &Node) -> Result<String, Stop> {
    let mut json = hashed_fields(object)?;
    for c in ESCAPED {
        json = json.replace(c, &format!("\\u{:04x}", u32::from(c)));
    }
    let digest = Sha256::digest(json);
    let nibbles = digest[..5].iter().flat_map(|byte| [byte >> 4, byte & 15]);
    Ok(nibbles
        .map(|nibble| char::from(DIGITS[usize::from(nibble)]))
        .collect())
}

/// The JSON that kustomize hashes. Its `name` is always empty.
fn hashed_fields(object: &Node) -> Result<String, Stop> {
    let mut fields = BTreeMap::from([
        ("kind", Value::from(object.object_kind())),
        ("name", Value::from("")),
        ("data", Value::from("")),
    ]);
    let mut more_data = "binaryData";
    if object.object_kind() == "Secret" {
        more_data = "stringData";
        if object.get("type").is_some_and(|value| !value.is_string()) {
            return hand_over(object.span, "the hash of a Secret whose type is not text");
        }
        fields.insert("type", object["type"].text().into());
    }
    for field in ["data", more_data] {
        if let Some(mapping) = object.get(field) {
            fields.insert(field, sorted_strings(mapping)?);
        }
    }
    Ok(Value::from_iter(fields).to_string())
}

fn sorted_strings(mapping: &Node) -> Result<Value, Stop> {
    // Versions of Go differ in how they escape these two.
    let is_text = |value: &Node| value.is_string() && !value.text().contains(['\u{8}', '\u{C}']);
    if !mapping.is_map() || !mapping.children().all(is_text) {
        return hand_over(mapping.span, "the hash of data that is not all text");
    }
    let mapping = folded::rewritten(mapping)?;
    let entries = mapping.entries().iter();
    let sorted: BTreeMap<&str, &str> = entries
        .map(|entry| (entry.key.as_str(), entry.value.text()))
        .collect();
    Ok(Value::from_iter(sorted))
}
