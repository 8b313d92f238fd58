//! Pointing each reference at the name and namespace that its object has in the end. Follows
//! `nameref.Filter` (kustomize v5.8.1).

use rustc_hash::{FxHashMap, FxHashSet};

use super::built_in::ReferenceRule;
use super::referents::{NameReference, Referents};
use super::rules::ReferenceRules;
use crate::kustomize::field_spec::update_items;
use crate::kustomize::id::{Gvk, Id};
use crate::kustomize::resource::Resource;
use crate::kustomize::scalar::{made_from, new_string, untyped_in_place_of};
use crate::kustomize::stop::{Stop, hand_over};
use crate::kustomize::unusual::check_object;
use crate::yaml::Node;

pub fn follow_references(resources: &mut [Resource], rules: &ReferenceRules) -> Result<(), Stop> {
    let mut rules_by_type = FxHashMap::default();
    for Resource { id, .. } in resources.iter() {
        rules_by_type
            .entry((&id.api_version, &id.kind))
            .or_insert_with(|| rules.for_referrer(id));
    }
    let all_rules = rules_by_type.values().flatten();
    let kinds: FxHashSet<&str> = all_rules.map(|rule| rule.referent.kind.as_str()).collect();
    if kinds.is_empty() {
        return Ok(());
    }
    let referents = Referents::new(resources, &kinds);
    let mut updates = Vec::new();
    for (position, referrer) in resources.iter().enumerate() {
        let rules = &rules_by_type[&(&referrer.id.api_version, &referrer.id.kind)];
        if let Some(node) = follow_all(referrer, rules, &referents)? {
            updates.push((position, node));
        }
    }
    for (position, node) in updates {
        resources[position].node = node;
    }
    Ok(())
}

/// The referrer's new object; `None` if it stays as it is.
fn follow_all(
    referrer: &Resource,
    rules: &[ReferenceRule],
    referents: &Referents,
) -> Result<Option<Node>, Stop> {
    if rules.is_empty() {
        return Ok(None);
    }
    let subject_namespaces = subject_namespaces(&referrer.node)?;
    let mut node = referrer.node.clone();
    for rule in rules {
        let updater = ReferenceUpdater {
            referents,
            referrer,
            subject_namespaces: &subject_namespaces,
            referent: &rule.referent,
            role: role_type(rule, &node)?,
        };
        let Some(changed) = rule
            .field
            .update(&node, &mut |field| updater.field(field))?
        else {
            continue;
        };
        // kustomize has some rules twice, so a new name that another object once had may move on.
        let again = rule
            .field
            .update(&changed, &mut |field| updater.field(field))?;
        if again.is_some() {
            return hand_over(node.span, "a reference to a name that two objects have had");
        }
        referrer.check_not_shared(&rule.field.last_key(), node.span)?;
        node = changed;
    }
    if node.is_clone_of(&referrer.node) {
        return Ok(None);
    }
    // kustomize takes the referrers in no fixed order, so others might see either name.
    if Id::of(&node) != referrer.id {
        return hand_over(node.span, "a `nameReference` that renames the referrer");
    }
    check_object(&node)?;
    Ok(Some(node))
}

fn subject_namespaces(object: &Node) -> Result<Vec<&str>, Stop> {
    let mut namespaces = Vec::new();
    if object.object_kind() != "RoleBinding" {
        return Ok(namespaces);
    }
    for subject in object["subjects"].items() {
        let is_text = |field: &str| subject.get(field).is_none_or(Node::is_string);
        if !subject.is_map() || !is_text("kind") || !is_text("namespace") {
            return hand_over(subject.span, "an incomplete subject");
        }
        if subject.object_kind() == "ServiceAccount" {
            namespaces.extend(subject.get("namespace").map(Node::text));
        }
    }
    Ok(namespaces)
}

fn role_type(rule: &ReferenceRule, object: &Node) -> Result<Option<Gvk>, Stop> {
    if !rule.field.path.ends_with("roleRef/name") {
        return Ok(None);
    }
    let role = &object["roleRef"];
    let (Some(group), Some(kind)) = (role.get("apiGroup"), role.get("kind")) else {
        return Ok(None);
    };
    if !group.is_string() || !kind.is_string() {
        return hand_over(role.span, "an incomplete `roleRef`");
    }
    Ok(Some(Gvk {
        group: group.text().into(),
        version: "".into(),
        kind: kind.text().into(),
    }))
}

/// Applies one rule to one referrer.
struct ReferenceUpdater<'a> {
    referents: &'a Referents<'a>,
    referrer: &'a Resource,
    subject_namespaces: &'a [&'a str],
    referent: &'a Gvk,
    role: Option<Gvk>,
}

impl ReferenceUpdater<'_> {
    fn field(&self, field: &Node) -> Result<Option<Node>, Stop> {
        if field.is_list() {
            update_items(field, &mut |item| self.reference(item))
        } else {
            self.reference(field)
        }
    }

    /// A reference is a name, or a mapping with a `name` and perhaps a `namespace`.
    fn reference(&self, node: &Node) -> Result<Option<Node>, Stop> {
        if node.is_null() {
            return Ok(None);
        }
        let name = if node.is_map() { &node["name"] } else { node };
        let namespace = node.get("namespace");
        if !name.is_scalar() || namespace.is_some_and(|namespace| !namespace.is_string()) {
            return hand_over(node.span, "an incomplete reference");
        }
        let reference = NameReference {
            referrer: self.referrer,
            subject_namespaces: self.subject_namespaces,
            referent: self.referent,
            role: self.role.as_ref(),
            name: name.text(),
            namespace: namespace.map(Node::text),
            is_mapping: node.is_map(),
            span: node.span,
        };
        let Some(found) = self.referents.find(&reference)? else {
            return Ok(None);
        };
        let metadata = &found.node["metadata"];
        if !node.is_map() {
            return updated(node, &metadata["name"]);
        }
        let mut changed: Option<Node> = None;
        for field in ["name", "namespace"] {
            if let Some(value) = updated(&node[field], &metadata[field])? {
                changed = Some(changed.as_ref().unwrap_or(node).with(field, value));
            }
        }
        Ok(changed)
    }
}

fn updated(old: &Node, new: &Node) -> Result<Option<Node>, Stop> {
    if new.is_null() || new.text() == old.text() {
        return Ok(None);
    }
    let value = if old.is_null() {
        new_string(new.text(), new.span)
    } else {
        untyped_in_place_of(old, new.text(), new.span)?
    };
    Ok(Some(made_from(value, new)))
}
