//! The objects that templates give on a cluster, with findings at the lines that were written.

use super::written::Wrapped;
use crate::api::kube::names::is_templated;
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::api::secret;
use crate::diagnostic::{Report, Span};
use crate::fleet::delivery::{Managed, Received};
use crate::template::Outcome;
use crate::yaml::{Entry, Node};

/// `written` has the policy's entries in order.
pub(super) fn check(
    written: &[Wrapped],
    received: &Received,
    rules: &dyn Fn(&Wrapped) -> Report,
) -> Report {
    let mut report = Report::default();
    for (position, template) in received.iter().enumerate() {
        let Outcome::Done(Managed::Objects(entries)) = &template.managed else {
            continue;
        };
        let start = written.partition_point(|it| it.template < position);
        let own = &written[start..written.partition_point(|it| it.template <= position)];
        let Some(first) = own.first() else { continue };
        let raw = first.configuration.raw_templates();
        for (index, entry) in entries.iter().enumerate() {
            let objects = match &entry.objects {
                Outcome::Done(objects) => objects,
                _ => std::slice::from_ref(ObjectTemplate(&entry.template).object()),
            };
            for object in objects {
                let wrap = |object: &Node| Wrapped {
                    item: entry.template.with("objectDefinition", object),
                    has_gaps: false,
                    ..first.clone()
                };
                if rules(&wrap(object)).is_empty() {
                    continue;
                }
                let origin = if raw.is_empty() {
                    own.get(index)
                } else {
                    origin_in_raw(own, object)
                };
                let origin = origin.map_or(raw, Wrapped::object);
                let mut found = rules(&wrap(&placed_like(object, origin, origin.span)));
                secret::conceal(&mut found, std::slice::from_ref(object));
                report.append(found);
            }
        }
    }
    report
}

fn origin_in_raw<'w, 'a>(written: &'w [Wrapped<'a>], object: &Node) -> Option<&'w Wrapped<'a>> {
    let mut alike = written
        .iter()
        .filter(|it| it.object().object_kind() == object.object_kind());
    let named = alike.clone().find(|it| it.object().name() == object.name());
    named.or_else(|| alike.find(|it| is_templated(it.object().name())))
}

/// A resolved value with the places of the written one, as far as that has the same keys.
fn placed_like(value: &Node, written: &Node, nearest: Span) -> Node {
    let span = if written.is_null() {
        nearest
    } else {
        written.span.or(nearest)
    };
    let placed = if value.is_map() {
        Node::map(value.entries().iter().map(|entry| {
            let key_span = written.entry(&entry.key).map_or(span, |it| it.key_span);
            let value = placed_like(&entry.value, &written[entry.key.as_str()], key_span);
            Entry {
                key: entry.key.clone(),
                key_span,
                value,
            }
        }))
    } else if value.is_list() {
        // A loop gives several items from the last one that is written.
        let origin = |position: usize| written.items().get(position).or(written.items().last());
        let items = value.items().iter().enumerate();
        Node::list(
            items.map(|(position, it)| placed_like(it, origin(position).unwrap_or(written), span)),
        )
    } else {
        return value.clone().at(span);
    };
    if value.is_secret() {
        placed.at(span).into_secret()
    } else {
        placed.at(span)
    }
}
