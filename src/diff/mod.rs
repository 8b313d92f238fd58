//! What differs in meaning between two sets of objects, and what that does to the fleet.

mod fields;
mod impact;
mod meaning;

pub use fields::FieldChange;
pub use impact::{Impact, impact};

use std::collections::BTreeMap;

use serde::Serialize;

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

/// The objects that differ, by kind, namespace and name.
pub fn compare(old: &[Node], new: &[Node]) -> Vec<ObjectChange> {
    let mut pairs: BTreeMap<Identity, [Option<&Node>; 2]> = BTreeMap::new();
    for (side, objects) in [old, new].into_iter().enumerate() {
        objects
            .iter()
            .for_each(|object| pairs.entry(object.identity()).or_default()[side] = Some(object));
    }
    let changes = work::map(
        &Vec::from_iter(pairs),
        4 * work::MANY,
        |(identity, sides)| {
            let (change, fields) = match sides {
                [Some(old), Some(new)] if old == new => return None,
                [Some(old), Some(new)] => (
                    Change::Changed,
                    fields::compare(&meaning::of(old), &meaning::of(new)),
                ),
                [Some(_), None] => (Change::Removed, Vec::new()),
                [None, _] => (Change::Added, Vec::new()),
            };
            let Identity {
                kind,
                namespace,
                name,
                ..
            } = identity.clone();
            (change != Change::Changed || !fields.is_empty()).then(|| ObjectChange {
                change,
                kind,
                namespace,
                name,
                identity: identity.clone(),
                fields,
            })
        },
    );
    changes.into_iter().flatten().collect()
}
