//! A ConfigMap or Secret while generators add to it.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::inputs::Input;
use crate::api::secret;
use crate::diagnostic::Span;
use crate::kustomize::scalar::{check_new_key, made_from, new_string};
use crate::kustomize::stop::{Stop, hand_over, invalid};
use crate::map;
use crate::yaml::{Budget, Entry, Kind, Node, Text};

/// kustomize breaks base64 into lines of this length.
const BASE64_WIDTH: usize = 70;

/// Entries by key, so that merging costs only as much as is merged in.
pub(super) type EntriesByKey = BTreeMap<Text, Entry>;

#[derive(Default)]
pub(super) struct Draft {
    pub kind: &'static str,
    pub name: Node,
    pub namespace: Node,
    pub labels: EntriesByKey,
    pub annotations: EntriesByKey,
    pub data: EntriesByKey,
    pub binary_data: EntriesByKey,
    pub secret_type: Option<Node>,
    pub is_immutable: bool,
    pub is_unhashed: bool,
    /// Whether `data` is written even if it is empty.
    pub keeps_empty_data: bool,
    pub span: Span,
}

impl Draft {
    /// What a generator can keep of an object. It drops every other field.
    pub fn of(object: &Node) -> Result<Self, Stop> {
        let metadata = &object["metadata"];
        Ok(Self {
            name: metadata["name"].clone(),
            namespace: metadata["namespace"].clone(),
            labels: text_pairs(object.labels())?,
            annotations: text_pairs(object.annotations())?,
            data: text_pairs(&object["data"])?,
            binary_data: text_pairs(&object["binaryData"])?,
            span: object.span,
            ..Self::default()
        })
    }

    pub fn add(&mut self, input: Input, budget: &mut Budget) -> Result<(), Stop> {
        let Input { key, value, span } = input;
        if self.data.contains_key(&key) || self.binary_data.contains_key(&key) {
            // After a slip in a Secret's literal, its key holds its value.
            let name = if self.kind == "Secret" {
                "a key".into()
            } else {
                format!("`{key}`")
            };
            let message = format!("this gives {name} a second value");
            return invalid(span, message, "remove one, or rename it");
        }
        check_new_key(&key, span)?;
        let (pairs, value) = match str::from_utf8(&value) {
            _ if self.kind == "Secret" => (&mut self.data, new_string(&base64(&value), span)),
            Ok(text) => (&mut self.data, new_string(checked_text(text, span)?, span)),
            Err(_) => (&mut self.binary_data, new_string(&base64(&value), span)),
        };
        budget
            .charge(&value, 0)
            .map_err(|error| error.or_at(span))?;
        let entry = Entry {
            key: key.clone(),
            key_span: span,
            value,
        };
        pairs.insert(key, entry);
        Ok(())
    }

    /// Takes all but the name from a later generator, like `CopyMergeMetaDataFieldsFrom` (kustomize
    /// v5.8.1). `merges` keeps the data that it does not set.
    pub fn absorb(&mut self, later: Draft, merges: bool) {
        if !merges {
            self.data.clear();
            self.binary_data.clear();
        }
        for (key, entry) in later.labels {
            let value = new_string(entry.value.text(), entry.value.span);
            self.labels.insert(key, entry.with_value(value));
        }
        self.annotations.extend(later.annotations);
        self.data.extend(later.data);
        self.binary_data.extend(later.binary_data);
        self.kind = later.kind;
        self.secret_type = later.secret_type;
        self.is_immutable = later.is_immutable;
        self.is_unhashed |= later.is_unhashed;
        self.keeps_empty_data = later.keeps_empty_data && !merges;
        // kustomize sets the name and namespace anew without quotes.
        for part in [&mut self.name, &mut self.namespace] {
            *part = part.respelt(Kind::Plain, part.text());
        }
    }

    pub fn into_object(self) -> Node {
        let span = self.span;
        let mapping = |pairs: EntriesByKey| Node::map(pairs.into_values()).at(span);
        let unless_empty = |node: Node| if node.is_empty() { None } else { Some(node) };
        let metadata = map! {
            "name" => self.name,
            "namespace" => unless_empty(self.namespace),
            "labels" => unless_empty(mapping(self.labels)),
            "annotations" => unless_empty(mapping(self.annotations)),
        };
        let data = if self.keeps_empty_data {
            Some(mapping(self.data))
        } else {
            unless_empty(mapping(self.data))
        };
        let object = map! {
            "apiVersion" => Node::from("v1").at(span),
            "kind" => Node::from(self.kind).at(span),
            "metadata" => metadata.at(span),
            "type" => self.secret_type,
            "data" => data,
            "binaryData" => unless_empty(mapping(self.binary_data)),
            "immutable" => self.is_immutable.then(|| Node::from(true).at(span)),
        };
        secret::mark(&object.at(span))
    }
}

/// The entries of a mapping, with each value as a new string.
fn text_pairs(mapping: &Node) -> Result<EntriesByKey, Stop> {
    if !mapping.is_map() && !mapping.is_null() {
        return hand_over(mapping.span, "data that is not a mapping");
    }
    let mut pairs = EntriesByKey::new();
    for entry in mapping.entries() {
        let value = &entry.value;
        check_new_key(&entry.key, entry.key_span)?;
        if !value.is_scalar() || value.canonical() != value.text() {
            return hand_over(value.span, "a generator that merges with what is not text");
        }
        let text = new_string(checked_text(value.text(), value.span)?, value.span);
        pairs.insert(entry.key.clone(), entry.with_value(made_from(text, value)));
    }
    Ok(pairs)
}

/// The labels or annotations of a generator's options, which kustomize puts in quotes.
pub(super) fn quoted_pairs(mapping: &Node) -> impl Iterator<Item = (Text, Entry)> {
    mapping.entries().iter().map(|entry| {
        let value = entry.value.respelt(Kind::Quoted, entry.value.text());
        (entry.key.clone(), entry.with_value(value))
    })
}

/// Hands over text that kustomize changes, or fails on, as it writes it and reads it back.
fn checked_text(text: &str, span: Span) -> Result<&str, Stop> {
    let is_odd = |c: char| {
        matches!(
            c,
            '\u{7F}'..='\u{9F}' | '\u{2028}' | '\u{2029}' | '\u{FFFE}' | '\u{FFFF}'
        )
    };
    let starts_with_tab = text.contains('\n') && text.trim_start_matches('\n').starts_with('\t');
    if starts_with_tab || text == "<<" || text.contains(is_odd) {
        return hand_over(span, "text that kustomize may not write out faithfully");
    }
    Ok(text)
}

fn base64(bytes: &[u8]) -> String {
    let encoded = BASE64_STANDARD.encode(bytes);
    if encoded.len() < BASE64_WIDTH {
        return encoded;
    }
    let mut lines = String::new();
    for start in (0..encoded.len()).step_by(BASE64_WIDTH) {
        lines.push_str(&encoded[start..encoded.len().min(start + BASE64_WIDTH)]);
        lines.push('\n');
    }
    lines
}
