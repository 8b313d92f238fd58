//! What an edit to a manifest does not do, and what it does only by deleting the object.

use rustc_hash::FxHashMap;

use super::effect::{Detail, Effect, Kind, ObjectName};
use super::replica::{Held, is_unresolved};
use super::targets::{has_secret_name, name_of};
use crate::comply;
use crate::diff::compare_fields;
use crate::ocm::configuration_policy::ObjectTemplate;
use crate::resolve::Managed;
use crate::secret;
use crate::template::Outcome;
use crate::yaml::{self, Node};

/// The effects of the entries that two versions of a template both have.
pub(super) fn of_edited_entries(old: &Held, new: &Held) -> Vec<Effect> {
    let mut effects = Vec::new();
    if !new.may_be_enforced() || old.object == new.object {
        return effects;
    }
    let (before, after) = (by_object(old), by_object(new));
    for entry in entries(new) {
        let name = name_of(entry.object());
        // Of several entries for one object, one may have what another drops.
        let (Some([earlier]), [_]) = (before.get(&name).map(|it| &it[..]), &after[&name][..])
        else {
            continue;
        };
        let is_written = !entry.object().name().is_empty() || entry.object_selector().is_some();
        if earlier.object() == entry.object()
            || earlier.is_must_not_have()
            || entry.is_must_not_have()
            || !is_written
        {
            continue;
        }
        let name = name.hidden_if(has_secret_name(entry.object()));
        if entry.may_recreate() {
            let doubt = "Its `recreateOption` lets it delete an object to create it anew.";
            let effect = Effect::new(Kind::Deletes, "", Detail::Object(name));
            effects.push(effect.unless(Some(doubt)));
            continue;
        }
        for (path, value) in leftovers(earlier.object(), entry) {
            let reason = "`musthave` removes nothing, so this stays. `mustonlyhave` removes it.";
            let text = format!("{name}: {path}: {}", yaml::emit_line(&value));
            effects.push(Effect::new(Kind::Keeps, reason, Detail::Text(text)));
        }
    }
    effects
}

fn entries<'a>(held: &Held<'a>) -> Vec<ObjectTemplate<'a>> {
    let sketch = held.received.sketch.as_ref();
    match (&held.received.managed, sketch, held.configuration()) {
        (Outcome::Done(Managed::Objects(entries)), ..) => {
            Vec::from_iter(entries.iter().map(|it| ObjectTemplate(&it.template)))
        }
        (Outcome::Undetermined(_), Some(sketch), _) if !sketch.has_guessed => {
            Vec::from_iter(sketch.entries.items().iter().map(ObjectTemplate))
        }
        (Outcome::Undetermined(_), _, Some(policy)) => policy.object_templates().collect(),
        _ => Vec::new(),
    }
}

fn by_object<'a>(held: &Held<'a>) -> FxHashMap<ObjectName, Vec<ObjectTemplate<'a>>> {
    let mut by_object: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for entry in entries(held) {
        let name = name_of(entry.object());
        by_object.entry(name).or_default().push(entry);
    }
    by_object
}

/// What enforcing an entry leaves of an object that was made from its earlier version, beyond what
/// the entry has.
fn leftovers(earlier: &Node, entry: ObjectTemplate) -> Vec<(String, Node)> {
    let prepared = |object: &Node| secret::mark(&object.without("status"));
    let wanted = prepared(entry.object());
    let template = comply::Template::new(
        &wanted,
        entry.0["complianceType"].text(),
        entry.0["metadataComplianceType"].text(),
    );
    let Ok(comparison) = template.compare(&prepared(earlier)) else {
        return Vec::new();
    };
    let has_template = |node: &Node| node.any(&|it| is_unresolved(it.text()));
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
