//! The objects that differ.

use std::collections::BTreeMap;

use serde::Serialize;

use super::fields::{self, FieldChange};
use super::meaning;
use crate::kube::object::Identity;
use crate::work;
use crate::yaml::{Node, Text};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Removed,
    Changed,
}

/// An object that differs.
#[derive(Serialize)]
pub struct ObjectChange {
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
        (Some(old), Some(new)) => (Change::Changed, changed_fields(old, new)?),
        (Some(_), None) => (Change::Removed, Vec::new()),
        (None, _) => (Change::Added, Vec::new()),
    };
    Some(ObjectChange {
        change,
        kind: identity.kind.clone(),
        namespace: identity.namespace.clone(),
        name: identity.name.clone(),
        identity: identity.clone(),
        fields,
    })
}

/// `None` if both mean the same.
fn changed_fields(old: &Node, new: &Node) -> Option<Vec<FieldChange>> {
    // Most objects are untouched, and equality is much cheaper than respelling.
    if old == new {
        return None;
    }
    let fields = fields::compare(&meaning::of(old), &meaning::of(new));
    (!fields.is_empty()).then_some(fields)
}
