//! The objects on which a template enforces something new.

use super::effect::{Detail, Effect, EffectKind};
use crate::fleet::delivery::ReplicaTemplate;
use crate::fleet::simulation::object_name::{ObjectName, entries_by_object};

pub(super) fn writes(old: Option<&ReplicaTemplate>, new: &ReplicaTemplate) -> Vec<Effect> {
    let old = old.filter(|old| old.may_be_enforced());
    if !new.may_be_enforced() || old.is_some_and(|old| old.object == new.object) {
        return Vec::new();
    }
    let before = old.map(entries_by_object).unwrap_or_default();
    let mut effects = Vec::new();
    for entry in new.entries() {
        let object = entry.object();
        let earlier = before.get(&ObjectName::of(object));
        let earlier = earlier.map_or(&[][..], Vec::as_slice);
        if entry.is_must_not_have() || earlier.iter().any(|it| it.0 == entry.0) {
            continue;
        }
        let has_same_labels = match earlier {
            [] => object.labels().is_empty(),
            _ => earlier
                .iter()
                .any(|it| it.object().labels() == object.labels()),
        };
        let kind = if has_same_labels {
            EffectKind::Writes
        } else {
            EffectKind::Relabels
        };
        effects.push(Effect::new(
            kind,
            "",
            Detail::Object(ObjectName::shown(object)),
        ));
    }
    effects
}
