//! The objects that differ.

use std::collections::BTreeMap;

use serde::Serialize;

use super::fields::{FieldChange, compare_fields};
use super::meaning;
use crate::api::kube::object::Identity;
use crate::api::ocm::policy::Policy;
use crate::work;
use crate::yaml::{Node, Text};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Removed,
    Changed,
}

/// An object that differs.
#[derive(Serialize)]
pub struct ObjectChange {
    /// Its build, where a caller compares several.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub build: String,
    pub change: Change,
    pub kind: Text,
    pub namespace: Text,
    pub name: Text,
    #[serde(skip)]
    pub identity: Identity,
    pub fields: Vec<FieldChange>,
}

#[derive(Default)]
struct Versions<'a> {
    old: Option<&'a Node>,
    new: Option<&'a Node>,
}

/// The objects that differ, by kind, namespace and name.
pub fn compare(old: &[Node], new: &[Node]) -> Vec<ObjectChange> {
    let mut objects: BTreeMap<Identity, Versions> = BTreeMap::new();
    for object in old {
        objects.entry(object.identity()).or_default().old = Some(object);
    }
    for object in new {
        objects.entry(object.identity()).or_default().new = Some(object);
    }
    let objects = Vec::from_iter(objects);
    let changes = work::map(&objects, 4 * work::MANY, |(identity, versions)| {
        compare_versions(identity, versions)
    });
    changes.into_iter().flatten().collect()
}

fn compare_versions(identity: &Identity, versions: &Versions) -> Option<ObjectChange> {
    let (change, fields) = match (versions.old, versions.new) {
        (Some(old), Some(new)) => (Change::Changed, changed_fields(old, new)),
        (None, Some(new)) => (Change::Added, content_of(new)),
        (_, None) => (Change::Removed, Vec::new()),
    };
    if change == Change::Changed && fields.is_empty() {
        return None;
    }
    Some(ObjectChange {
        build: String::new(),
        change,
        kind: identity.kind.clone(),
        namespace: identity.namespace.clone(),
        name: identity.name.clone(),
        identity: identity.clone(),
        fields,
    })
}

/// The templates of a new policy, and nothing for any other kind.
fn content_of(object: &Node) -> Vec<FieldChange> {
    match Policy::of(object) {
        Some(policy) => changed_fields(&policy.with_templates([]), object),
        None => Vec::new(),
    }
}

/// The fields in which two versions of an object differ in meaning.
pub fn changed_fields(old: &Node, new: &Node) -> Vec<FieldChange> {
    // Most objects are untouched, and equality is much cheaper than respelling.
    if old == new {
        return Vec::new();
    }
    compare_fields(&meaning::of(old), &meaning::of(new))
}
