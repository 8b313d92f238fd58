//! What an edit to a manifest does not do.

use super::effect::{Detail, Effect, EffectKind};
use crate::api::compare::compare_fields;
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::api::secret;
use crate::fleet::controller;
use crate::fleet::delivery::{ReplicaTemplate, is_unresolved};
use crate::fleet::simulation::{ObjectName, entries_by_object};
use crate::template::HOLE;
use crate::yaml::{self, Node};

/// The effects of the entries that two versions of a template both have.
pub(super) fn of_edited_entries(old: &ReplicaTemplate, new: &ReplicaTemplate) -> Vec<Effect> {
    let mut effects = Vec::new();
    if !new.may_be_enforced() || old.object == new.object {
        return effects;
    }
    let (before, after) = (entries_by_object(old), entries_by_object(new));
    for entry in new.entries() {
        let name = ObjectName::of(entry.object());
        // Of several entries for one object, one may have what another drops.
        let (Some([earlier]), [_]) = (before.get(&name).map(|it| &it[..]), &after[&name][..])
        else {
            continue;
        };
        if earlier.object() == entry.object()
            || earlier.is_must_not_have()
            || entry.is_must_not_have()
            || !entry.is_written()
            || entry.may_recreate()
        {
            continue;
        }
        let name = ObjectName::shown(entry.object());
        let reason = if entry.0["complianceType"]
            .text()
            .eq_ignore_ascii_case("mustonlyhave")
        {
            "This stays, as the entry does not say that `labels` or `annotations` must be exact."
        } else {
            "`musthave` removes nothing, so this stays. `mustonlyhave` removes it."
        };
        let is_guess = new
            .received
            .partial
            .as_ref()
            .is_some_and(|it| it.has_guessed);
        let doubt = is_guess.then_some("Only the cluster tells whether the template gives it.");
        for (path, value) in kept_fields(earlier.object(), entry) {
            let text = format!("{name}: {path}: {}", yaml::emit_line(&value));
            let detail = Detail::Text(text.replace(HOLE, "(undetermined)"));
            effects.push(Effect::new(EffectKind::Keeps, reason, detail).unless(doubt));
        }
    }
    effects
}

/// What enforcing an entry leaves of an object that was made from its earlier version, beyond what
/// the entry has.
fn kept_fields(earlier: &Node, entry: ObjectTemplate) -> Vec<(String, Node)> {
    let prepared = |object: &Node| secret::mark_values(&object.without("status"));
    let wanted = prepared(entry.object());
    let template = controller::WantedObject::new(
        &wanted,
        entry.0["complianceType"].text(),
        entry.0["metadataComplianceType"].text(),
    );
    let Ok(comparison) = template.compare(&prepared(earlier)) else {
        return Vec::new();
    };
    let has_template = |node: &Node| node.any(&|it| is_unresolved(it));
    let mut found = Vec::new();
    for field in compare_fields(&wanted, &comparison.request) {
        match (field.old, field.new) {
            // An item with a template may well give the same as one that it replaces.
            (None, Some(value)) if !(field.path.ends_with(']') && has_template(&value)) => {
                found.push((field.path, value));
            }
            (Some(own), Some(all)) if !has_template(&own) && !has_template(&all) => {
                let appended = all.items().iter().skip(own.items().len());
                found.extend(appended.map(|item| (format!("{}[]", field.path), item.clone())));
            }
            _ => {}
        }
    }
    found
}
