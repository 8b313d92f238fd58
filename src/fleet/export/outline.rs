//! What an export keeps of an object.

use crate::api::actions::actions_in;
use crate::api::ocm::configuration_policy::ConfigurationPolicy;
use crate::fleet::delivery::is_unresolved;
use crate::fleet::snapshot::marks::OUTLINE;
use crate::template::ENCRYPTED;
use crate::yaml::{Entry, Node};

/// The keys whose values tell which object an entry is about.
const NAMING_KEYS: [&str; 5] = ["apiVersion", "kind", "name", "namespace", "complianceType"];

/// Only what a plan or a schema needs of a Policy, a running template, a CRD or a package.
pub(super) fn outline(object: &Node, is_on_hub: bool) -> Node {
    let (spec, status) = (&object["spec"], &object["status"]);
    let mut metadata = only(
        &object["metadata"],
        &[
            "name",
            "namespace",
            "generation",
            "deletionTimestamp",
            "labels",
        ],
    );
    if let [owner, ..] = object["metadata"]["ownerReferences"].items() {
        metadata = metadata.with(
            "ownerReferences",
            Node::list([only(owner, &["kind", "name"])]),
        );
    }
    let (spec, status) = match object.object_kind() {
        "CustomResourceDefinition" => {
            let is_prose = |key: &str, value: &Node| key == "description" && value.is_string();
            (
                without_keys(
                    &only(
                        spec,
                        &[
                            "group",
                            "names",
                            "scope",
                            "versions",
                            "preserveUnknownFields",
                        ],
                    ),
                    &is_prose,
                ),
                Node::null(),
            )
        }
        "ConfigurationPolicy" => {
            let related = status["relatedObjects"]
                .items()
                .iter()
                .map(|it| without_keys(it, &|key, _| key == "diff"));
            let status = only(status, &["compliant", "lastEvaluatedGeneration"])
                .with("relatedObjects", Node::list(related));
            (without_values(ConfigurationPolicy(object)), status)
        }
        "PackageManifest" => {
            let channels = status["channels"].items().iter().map(|channel| {
                let entries = channel["entries"]
                    .items()
                    .iter()
                    .map(|it| only(it, &["name"]));
                only(channel, &["name"]).with("entries", Node::list(entries))
            });
            let status = only(
                status,
                &["catalogSource", "catalogSourceNamespace", "defaultChannel"],
            );
            (Node::null(), status.with("channels", Node::list(channels)))
        }
        "Policy" if is_on_hub => {
            // Its annotations decide whether its hub templates are resolved.
            metadata = metadata.with("annotations", object.annotations());
            let clusters = status["status"]
                .items()
                .iter()
                .map(|it| only(it, &["clustername", "compliant"]));
            (
                spec.clone(),
                only(status, &["compliant", "placement"]).with("status", Node::list(clusters)),
            )
        }
        "Policy" => (Node::null(), only(status, &["compliant"])),
        _ => {
            let is_history = |key: &str, _: &Node| {
                ["history", "relatedObjects", "lastTransitionTime"].contains(&key)
            };
            (spec.clone(), without_keys(status, &is_history))
        }
    };
    let outline = only(object, &["apiVersion", "kind"])
        .with("metadata", metadata)
        .with("spec", spec)
        .with("status", status);
    outline
        .filtered(|it| !it.value.is_null())
        .with_annotation(OUTLINE, "true")
}

fn only(mapping: &Node, keys: &[&str]) -> Node {
    mapping.filtered(|entry| keys.contains(&&*entry.key))
}

fn without_keys(node: &Node, is_unwanted: &impl Fn(&str, &Node) -> bool) -> Node {
    let kept = if node.is_map() {
        node.filtered(|it| !is_unwanted(&it.key, &it.value))
    } else {
        node.clone()
    };
    let inner =
        kept.map_children(|child| (!child.is_scalar()).then(|| without_keys(child, is_unwanted)));
    inner.unwrap_or(kept)
}

/// The `spec` with the names of its objects and its Go templates, but not the values that it asks
/// for. It may be another team's, and the hub may have put a password there.
fn without_values(policy: ConfigurationPolicy) -> Node {
    let mut spec = policy.0["spec"].without("customMessage");
    if spec.get("object-templates").is_some() {
        let entries = policy.object_templates().map(|entry| {
            let object = entry.object();
            let mut kept = templated_fields(object).unwrap_or_else(|| Node::map([]));
            for key in ["apiVersion", "kind"] {
                kept = kept.with(key, &object[key]);
            }
            for name in only(&object["metadata"], &["name", "namespace"]).entries() {
                kept = kept.with_path(&["metadata", &name.key], &name.value);
            }
            entry.0.with("objectDefinition", kept)
        });
        spec = spec.with("object-templates", Node::list(entries));
    }
    if let Some(raw) = policy.raw_templates().non_empty() {
        spec = spec.with("object-templates-raw", templated_lines(raw.text()));
    }
    spec
}

/// `None` if nothing in it is a template. An item of a list keeps the name that it is found by.
fn templated_fields(node: &Node) -> Option<Node> {
    if node.is_map() {
        let kept = |it: &Entry| Some(it.with_value(templated_fields(&it.value)?));
        let fields = Node::map(node.entries().iter().filter_map(kept));
        let name = node
            .get("name")
            .filter(|_| !fields.is_empty() && fields.get("name").is_none());
        return name
            .map(|it| fields.with("name", it))
            .or(fields.non_empty().cloned());
    } else if node.is_list() {
        return Node::list(node.items().iter().filter_map(templated_fields))
            .non_empty()
            .cloned();
    }
    is_unresolved(node).then(|| templated_lines(node.text()).trim_end().into())
}

/// The keys and the actions of a text, and the values that name an object.
fn templated_lines(text: &str) -> String {
    let actions = actions_in(text).unwrap_or_default();
    let mut actions = actions.iter().map(|it| &it.range).peekable();
    let (mut kept, mut start) = (String::new(), 0);
    while start < text.len() {
        let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |it| from + it);
        // An action takes the lines that it reaches into with it.
        let (mut end, mut own) = (line_end(start), String::new());
        while let Some(action) = actions.next_if(|it| it.start < end) {
            own += &text[action.clone()];
            end = line_end(action.end);
        }
        let line = &text[start..end];
        start = end + 1;
        if line.contains(ENCRYPTED) {
            // As an action, it still tells which field is filled from a Secret.
            own += "{{ protect }}";
        }
        let (key, value) = line.split_once(':').unwrap_or_default();
        let word = key.trim_start_matches([' ', '-']);
        let is_key = !word.is_empty()
            && !word.contains([' ', '{'])
            && (value.is_empty() || value.starts_with(' '));
        let is_nesting = value.trim().is_empty() || value.trim().starts_with(['|', '>']);
        kept += &match (is_key, own.is_empty()) {
            (true, _) if is_nesting || NAMING_KEYS.contains(&word) => format!("{line}\n"),
            (true, true) => format!("{key}: ''\n"),
            (true, false) => format!("{key}: {own}\n"),
            (false, true) => String::new(),
            (false, false) => {
                let indentation = line.len() - line.trim_start_matches([' ', '-']).len();
                format!("{}{own}\n", &line[..indentation])
            }
        };
    }
    kept
}
