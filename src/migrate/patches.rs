//! Finding what a kustomization does that a migration would change, or cannot follow.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::scan;
use crate::diagnostic::{Report, Span};
use crate::files::{Documents, Files};
use crate::yaml::{self, Node};

/// Where a kustomization, or a component of it, changes what a rule selects or what a binding refers to.
pub(super) fn find_interfering(
    files: &Files,
    directory: &Path,
    kustomization: &Node,
) -> Option<Span> {
    find_in(files, directory, kustomization).or_else(|| {
        components(files, directory, kustomization)
            .find_map(|(path, node)| find_in(files, &path, &node))
    })
}

/// Whether a kustomization may move placements or bindings to another namespace other than by its own `namespace`.
pub(super) fn hides_namespace(files: &Files, directory: &Path, kustomization: &Node) -> bool {
    moves_objects(files, directory, kustomization)
        || components(files, directory, kustomization).any(|(path, component)| {
            !component["namespace"].is_empty() || moves_objects(files, &path, &component)
        })
}

fn moves_objects(files: &Files, directory: &Path, kustomization: &Node) -> bool {
    let may_reach =
        |target: &Node| target["kind"].is_empty() || target["kind"].text().contains("Placement");
    let patches = ["patches", "patchesJson6902"]
        .into_iter()
        .flat_map(|field| kustomization[field].items());
    let mut is_moved = patches
        .filter(|entry| may_reach(&entry["target"]))
        .any(|entry| {
            content(files, directory, entry)
                .iter()
                .any(|patch| mentions(patch, &["/metadata/namespace"]))
        });
    for entry in kustomization["replacements"].items() {
        for replacement in content(files, directory, entry).iter().chain([entry]) {
            replacement.walk(&mut |target| {
                is_moved |= may_reach(&target["select"])
                    && mentions(&target["fieldPaths"], &["metadata.namespace"]);
            });
        }
    }
    is_moved
        || (!kustomization["transformers"].is_empty()
            && scan::listed_configs(files, directory, &mut Report::default())
                .iter()
                .any(|listed| listed.document.object_kind() == "NamespaceTransformer"))
}

/// The components of a kustomization, however indirect, each with its directory.
fn components(
    files: &Files,
    directory: &Path,
    kustomization: &Node,
) -> impl Iterator<Item = (PathBuf, Node)> {
    let listed = kustomization["components"].items().iter();
    let found =
        listed.filter_map(move |entry| files.tree.resolve(&directory.join(entry.text())).ok());
    let all = found.flat_map(move |component| scan::with_bases(files, &component.path));
    all.filter_map(move |path| scan::document(files, &path).map(|document| (path, document)))
}

/// The documents of an entry that is a file or text.
fn content(files: &Files, directory: &Path, entry: &Node) -> Documents {
    let source = entry.get("path").or(entry.get("patch")).unwrap_or(entry);
    let file = files.tree.resolve(&directory.join(source.text())).ok();
    let documents = file.and_then(|file| files.documents(&file, Span::NONE).ok());
    documents.unwrap_or_else(|| yaml::parse_embedded(source).unwrap_or_default().into())
}

fn find_in(files: &Files, directory: &Path, kustomization: &Node) -> Option<Span> {
    let content = |entry: &Node| content(files, directory, entry);
    let entries = |fields: [&'static str; 3]| {
        fields
            .into_iter()
            .flat_map(|field| kustomization[field].items())
    };
    let patch = entries(["patches", "patchesStrategicMerge", "patchesJson6902"]).find(|entry| {
        content(entry).iter().any(|patch| {
            interferes(
                entry
                    .get("target")
                    .unwrap_or(&crate::map! { "kind" => patch.object_kind() }),
                patch,
            )
        })
    });
    let names_rules = |node: &Node| {
        !node.is_generator()
            && mentions(node, &["PlacementRule", "apps.open-cluster-management.io"])
    };
    let other = || {
        entries(["replacements", "transformers", "configurations"])
            .find(|entry| names_rules(entry) || content(entry).iter().any(names_rules))
    };
    patch.or_else(other).map(|entry| entry.span)
}

fn interferes(target: &Node, patch: &Node) -> bool {
    let allows = |field: &str, value: &str| {
        target[field].is_empty()
            || Regex::new(&format!("^(?:{})$", target[field].text()))
                .is_ok_and(|pattern| pattern.is_match(value))
    };
    let reaches = |group: &str, kind: &str| allows("group", group) && allows("kind", kind);
    let [rules, placements] = [
        ("apps.open-cluster-management.io", "PlacementRule"),
        ("cluster.open-cluster-management.io", "Placement"),
    ]
    .map(|(group, kind)| reaches(group, kind));
    // A patch for one named Placement is for one that exists already.
    let tells_them_apart = rules != placements && (rules || target["name"].is_empty());
    tells_them_apart
        || (rules && mentions(patch, &["spec"]))
        || (reaches(crate::ocm::api::POLICY_GROUP, "PlacementBinding")
            && mentions(patch, &["placementRef"]))
        || (reaches(crate::ocm::api::POLICY_GROUP, "PolicyGenerator")
            && mentions(patch, &["placementRule", "clusterSelector"]))
}

fn mentions(node: &Node, words: &[&str]) -> bool {
    let holds = |text: &str| {
        words.iter().any(|word| text.contains(word)) && !crate::files::has_yaml_extension(text)
    };
    holds(node.text())
        || node.entries().iter().any(|entry| holds(&entry.key))
        || node.children().any(|child| mentions(child, words))
}
