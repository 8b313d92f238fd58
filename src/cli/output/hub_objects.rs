//! The objects that differ on the hub, as items of a report.

use rustc_hash::{FxHashMap, FxHashSet};

use super::field_lines::{field_lines, short_field_lines};
use super::outline::Item;
use super::text::some_of;
use crate::api::compare::{Change, FieldChange, ObjectChange};
use crate::review::diff::{Detail, EffectKind, Plan};

/// More objects of one kind that are added, removed, or changed alike take one item.
const MOST_LISTED: usize = 2;
const MOST_NAMES: usize = 10;

/// An object with all that differs in it.
pub fn object_item(object: &ObjectChange) -> Item {
    Item {
        lines: object.fields.iter().flat_map(field_lines).collect(),
        ..bare_item(object)
    }
}

fn bare_item(object: &ObjectChange) -> Item {
    Item {
        lead: match object.change {
            Change::Added => "added",
            Change::Removed => "removed",
            Change::Changed => "changed",
        },
        subject: object.identity.to_string(),
        build: object.build.clone(),
        ..Item::default()
    }
}

/// The objects without what the plan says of them already. It shows the first `shown_changes` of
/// the ways in which a policy changes.
pub(super) fn unsaid_items(plan: &Plan, shown_changes: usize) -> Vec<Item> {
    let mut shown: FxHashMap<[&str; 3], FxHashSet<&Detail>> = FxHashMap::default();
    for policy in &plan.policies {
        let changes = policy
            .groups
            .iter()
            .filter(|it| matches!(it.kind, EffectKind::Changes | EffectKind::ChangesEnforced));
        let details = changes.take(shown_changes).flat_map(|group| &group.details);
        shown.insert(
            [&policy.build, &policy.namespace, &policy.name],
            details.collect(),
        );
    }
    let mut items = Vec::new();
    for objects in plan
        .objects
        .chunk_by(|a, b| (&a.build, &a.kind) == (&b.build, &b.kind))
    {
        let (mut added, mut removed) = (Vec::new(), Vec::new());
        let (mut changed, mut positions) =
            (Vec::<(Vec<String>, Vec<_>)>::new(), FxHashMap::default());
        for object in objects {
            let shown = shown
                .get(&[&*object.build, &object.namespace, &object.name])
                .filter(|_| object.kind == "Policy");
            match object.change {
                Change::Added => added.push(object),
                Change::Removed => removed.push(object),
                Change::Changed => {
                    let is_new = |field: &&FieldChange| {
                        shown.is_none_or(|it| !it.contains(&Detail::from((*field).clone())))
                    };
                    let lines = Vec::from_iter(
                        object
                            .fields
                            .iter()
                            .filter(is_new)
                            .flat_map(short_field_lines),
                    );
                    if !lines.is_empty() {
                        let position = *positions.entry(lines.clone()).or_insert(changed.len());
                        if position == changed.len() {
                            changed.push((lines, Vec::new()));
                        }
                        changed[position].1.push(object);
                    }
                }
            }
        }
        for (lines, alike) in changed {
            items.extend(listed(&alike).into_iter().map(|it| Item {
                lines: lines.clone(),
                ..it
            }));
        }
        items.extend([added, removed].iter().flat_map(|it| listed(it)));
    }
    items
}

fn listed(objects: &[&ObjectChange]) -> Vec<Item> {
    if objects.len() <= MOST_LISTED {
        return objects.iter().map(|it| bare_item(it)).collect();
    }
    vec![Item {
        subject: objects[0].kind.to_string(),
        predicate: format!("({})", objects.len()),
        names: some_of(objects.iter().map(|it| it.name.as_str()), MOST_NAMES),
        ..bare_item(objects[0])
    }]
}
