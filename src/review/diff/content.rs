//! How the copy that a cluster keeps differs, with its hub templates resolved.

use super::effect::{Detail, Effect, EffectKind};
use super::situation::PolicyVersions;
use crate::api::compare::{FieldChange, changed_fields};
use crate::api::ocm::policy::Policy;
use crate::fleet::delivery::{Replica, ReplicaTemplate};
use crate::template::HOLE;
use crate::yaml::Node;

/// `has_gap` says that a missing value has been reported already.
pub(super) fn changes(
    versions: &PolicyVersions,
    old: &Replica,
    new: &Replica,
    has_gap: bool,
) -> Vec<Effect> {
    let kind = if new.may_be_enforced() {
        EffectKind::ChangesEnforced
    } else {
        EffectKind::Changes
    };
    let mut effects = Vec::new();
    let mut has_doubt = false;
    for template in &new.templates {
        let earlier = old.named(template.object.name());
        if let Some(why) = doubt(versions, earlier, template) {
            effects.push(Effect::new(EffectKind::Undetermined, why, Detail::None));
            has_doubt = true;
        }
        if let Some(why) = earlier.and_then(|earlier| doubt_on_cluster(earlier, template)) {
            effects.push(Effect::new(EffectKind::Undetermined, why, Detail::None));
        }
        let reason = match (
            earlier.map(ReplicaTemplate::fails_on_hub),
            template.fails_on_hub(),
        ) {
            (Some(false), true) => "It fails on the hub, so the add-on removes it without pruning.",
            (Some(true), false) => "It no longer fails on the hub, and is applied.",
            _ => continue,
        };
        effects.push(Effect::new(kind, reason, Detail::Text(template.title())));
    }
    for mut field in changed_fields(&comparable(old, new), &comparable(new, old)) {
        let is_open = has_doubt && is_open(&field);
        for value in [&mut field.old, &mut field.new].into_iter().flatten() {
            *value = value.map_scalars(&without_holes);
        }
        if !versions.is_edited && !has_gap && is_emptied(&field) {
            let reason = "A hub template now gives an empty value.";
            let place = Detail::Text(field.place.clone());
            effects.push(Effect::new(EffectKind::Empties, reason, place));
        }
        effects.push(Effect::new(kind, "", field.into()).unless(is_open.then_some("")));
    }
    if let Some(object) = versions.managed_input {
        let why = format!(
            "Its hub templates may read {}, which a policy changes if it is enforced on the hub.",
            object.identity()
        );
        effects.push(Effect::new(EffectKind::Undetermined, why, Detail::None));
    }
    effects
}

/// Why it cannot be told whether the hub's result for a template is the same as before.
fn doubt(
    versions: &PolicyVersions,
    old: Option<&ReplicaTemplate>,
    new: &ReplicaTemplate,
) -> Option<String> {
    let earlier = || old?.received.hub.doubt();
    let why = new.received.hub.doubt().or_else(earlier)?;
    if let Some(object) = versions.changed_input {
        return Some(format!(
            "Its hub templates may read {}, which differs. Their result is not known: {why}.",
            object.identity()
        ));
    }
    let is_as_written = old.is_some_and(|old| hub_templates(old) == hub_templates(new));
    (!is_as_written).then(|| format!("Its hub templates differ. Their result is not known: {why}."))
}

/// The same for a template that the cluster resolves, which may newly fail there.
fn doubt_on_cluster(old: &ReplicaTemplate, new: &ReplicaTemplate) -> Option<String> {
    let why = new.received.managed_doubt()?;
    if new.received.hub.doubt().is_some() || old.object == new.object {
        return None;
    }
    let text = "Templates that the cluster resolves differ. Whether they work is not known";
    new.has_open_actions_beyond(old)
        .then(|| format!("{text}: {why}."))
}

fn hub_templates<'a>(template: &ReplicaTemplate<'a>) -> Vec<&'a str> {
    let mut texts = Vec::new();
    template.written.object().walk(&mut |node| {
        let keys = node.entries().iter().map(|entry| entry.key.as_str());
        texts.extend(keys.chain([node.text()]).filter(|it| it.contains("{{hub")));
    });
    texts
}

/// A copy as an object, with each template resolved as far as its other version is too.
fn comparable(copy: &Replica, other: &Replica) -> Node {
    let mut items = Vec::new();
    for template in &copy.templates {
        let twin = other.named(template.object.name()).unwrap_or(template);
        let object = match (&template.received.known_parts, &twin.received.known_parts) {
            (Some(known), Some(_)) => known,
            _ => template.written.object(),
        };
        items.push(template.written.with_object(object));
    }
    let object = Policy(&copy.policy.with_templates(items)).with_copied_metadata();
    if copy.placing.is_enforced_by_binding == Ok(true) {
        Policy(&object).enforced()
    } else {
        object
    }
}

fn is_open(field: &FieldChange) -> bool {
    let is_open = |node: &Node| node.text().contains("{{hub") || node.text().contains(HOLE);
    match (&field.old, &field.new) {
        (Some(old), Some(new)) => old.any(&is_open) || new.any(&is_open),
        _ => false,
    }
}

fn without_holes(scalar: &Node) -> Option<Node> {
    let text = scalar.text();
    text.contains(HOLE)
        .then(|| text.replace(HOLE, "(undetermined)").into())
}

fn is_emptied(field: &FieldChange) -> bool {
    let (Some(old), Some(new)) = (&field.old, &field.new) else {
        return false;
    };
    !old.is_empty() && new.is_empty()
}
