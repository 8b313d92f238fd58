//! What an API server makes of a request, as far as that is known without the kind's schema.
//!
//! A server drops zero values, restores defaults and respells quantities. A request that differs
//! from the live object only in such ways may or may not change it.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::fields::Fields;
use super::printed::{is_zero, printed};
use crate::api::kube::object::LAST_APPLIED;
use crate::api::kube::quantity::Amount;
use crate::yaml::{Entry, Kind, Node};

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// Whether an update changes the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ServerEffect {
    Unchanged,
    /// Only the server can tell.
    Unknown,
    /// The update changes the object, or is refused.
    Changed,
}

/// The object that a request leaves, before defaults. `live` is `None` for a new object.
pub fn stored(request: &Node, live: Option<&Node>) -> Node {
    let mut object = request.clone();
    // The fields that a server takes only through a subresource.
    let mut kept = vec!["status"];
    if object.is_a("", "Secret") {
        object = with_encoded_data(&object);
    } else if object.is_a("", "Namespace") {
        if live.is_none_or(|live| live.labels().get(NAME_LABEL).is_some()) {
            let name = object["metadata"]["name"].clone();
            object = object.with_path(&["metadata", "labels", NAME_LABEL], name);
        }
        kept.push("spec");
    }
    for key in kept {
        object = match live.and_then(|live| live.get(key)) {
            Some(value) => object.with(key, value),
            None => object.without(key),
        };
    }
    object
}

/// The object as a server stores it that drops every zero value that it may.
pub fn without_zero_values(object: &Node) -> Node {
    fn dropped(value: &Node) -> Node {
        let kept = value.filtered(|entry| !is_zero(&entry.value));
        kept.map_children(|child| Some(dropped(child)))
            .unwrap_or(kept)
    }
    let entries = object.entries().iter().map(|entry| match &*entry.key {
        "metadata" | "data" => entry.clone(),
        _ => entry.with_value(dropped(&entry.value)),
    });
    Node::map(entries)
}

fn with_encoded_data(secret: &Node) -> Node {
    let plain = Fields::of(&secret["stringData"]);
    let mut data = Vec::new();
    for entry in secret["data"].entries() {
        let value = &entry.value;
        if plain.get(&entry.key).is_some() {
            continue;
        }
        // Base64 may be folded into lines, which the server joins.
        if value.text().contains(['\r', '\n']) {
            let joined = value.text().replace(['\r', '\n'], "");
            data.push(entry.with_value(value.respelt(Kind::Quoted, joined)));
        } else {
            data.push(entry.clone());
        }
    }
    for entry in secret["stringData"].entries() {
        let value = &entry.value;
        // Anything but text is refused, so it must not come to equal what is there.
        if value.is_string() || value.is_null() {
            let encoded = BASE64_STANDARD.encode(value.text());
            data.push(entry.with_value(value.respelt(Kind::Quoted, encoded).into_secret()));
        } else {
            data.push(entry.clone());
        }
    }
    if data.is_empty() {
        return secret.without("stringData");
    }
    let mut data = Node::map(data).at(secret["data"].span);
    if secret["data"].is_secret() || secret["stringData"].is_secret() {
        data = data.into_secret();
    }
    secret.without("stringData").with("data", data)
}

pub(super) fn effect(request: &Node, live: &Node) -> ServerEffect {
    let request = stored(request, Some(live));
    let annotations = |object: &Node| object.annotations().without(LAST_APPLIED);
    let keeps_nulls = live.group().is_empty();
    if changes_entry(request.labels(), live.labels(), true)
        || changes_entry(&annotations(&request), &annotations(live), true)
        || changes_entry(&request["data"], &live["data"], keeps_nulls)
    {
        return ServerEffect::Changed;
    }
    of_value(&request.without("metadata"), &live.without("metadata"))
}

/// For mappings whose values a server keeps as they are, even empty ones. A built-in kind stores a
/// null as `""`, where a custom one may drop it.
fn changes_entry(request: &Node, live: &Node, keeps_nulls: bool) -> bool {
    let (request_fields, live_fields) = (Fields::of(request), Fields::of(live));
    let is_set = |entry: &Entry| match live_fields.get(&entry.key) {
        Some(old) if entry.value.is_null() => !old.is_empty(),
        Some(old) => *old != entry.value,
        None => keeps_nulls || !entry.value.is_null(),
    };
    let is_removed = |entry: &Entry| request_fields.get(&entry.key).is_none();
    request.entries().iter().any(is_set) || live.entries().iter().any(is_removed)
}

pub(super) fn of_value(request: &Node, live: &Node) -> ServerEffect {
    if request.is_map() && live.is_map() {
        return of_map(request, live);
    }
    if request.is_list() && live.is_list() && request.items().len() == live.items().len() {
        let pairs = request.items().iter().zip(live.items());
        let effects = pairs.map(|(request, live)| of_value(request, live));
        return effects.max().unwrap_or(ServerEffect::Unchanged);
    }
    if request == live {
        return ServerEffect::Unchanged;
    }
    let turns_off = request.kind() == Kind::Bool && live.kind() == Kind::Bool;
    if !turns_off && (is_blank(request) || is_same_amount(request, live)) {
        return ServerEffect::Unknown;
    }
    ServerEffect::Changed
}

fn of_map(request: &Node, live: &Node) -> ServerEffect {
    if request.is_clone_of(live) {
        return ServerEffect::Unchanged;
    }
    let mut effect = ServerEffect::Unchanged;
    if request.entries().len() != live.entries().len() {
        effect = ServerEffect::Unknown;
    }
    let live = Fields::of(live);
    for entry in request.entries() {
        effect = effect.max(match live.get(&entry.key) {
            Some(value) => of_value(&entry.value, value),
            None if is_blank(&entry.value) => ServerEffect::Unknown,
            None => ServerEffect::Changed,
        });
    }
    effect
}

/// Whether a server may drop all of this value.
fn is_blank(value: &Node) -> bool {
    if value.is_map() {
        return value.children().all(is_blank);
    }
    value.is_empty() || is_zero(value)
}

fn is_same_amount(request: &Node, live: &Node) -> bool {
    let amount = Amount::read(&printed(request));
    amount.is_some() && amount == Amount::read(&printed(live))
}
