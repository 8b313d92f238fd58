//! Finding kustomize patches whose effect a migration would change.

use std::path::Path;

use regex::Regex;

use crate::diagnostic::Span;
use crate::files::{Documents, Files};
use crate::kustomize;
use crate::yaml::{self, Node};

/// Where a kustomization, or a component of it, changes what a rule selects or what a binding refers to.
pub(super) fn find_interfering(files: &Files, directory: &Path, kustomization: &Node) -> Option<Span> {
    let components = kustomization["components"]
        .items()
        .iter()
        .filter_map(|entry| files.tree.resolve(&directory.join(entry.text())).ok());
    let mut components = components.flat_map(|component| kustomize::with_bases(files, &component.path));
    find_in(files, directory, kustomization)
        .or_else(|| components.find_map(|path| find_in(files, &path, &kustomize::document(files, &path)?)))
}

fn find_in(files: &Files, directory: &Path, kustomization: &Node) -> Option<Span> {
    let content = |entry: &Node| -> Documents {
        let source = entry.get("path").or(entry.get("patch")).unwrap_or(entry);
        let file = files
            .tree
            .resolve(&directory.join(source.text()))
            .ok()
            .and_then(|file| files.documents(&file, Span::NONE).ok());
        file.unwrap_or_else(|| yaml::parse_embedded(source).unwrap_or_default().into())
    };
    let entries = |fields: [&'static str; 3]| fields.into_iter().flat_map(|field| kustomization[field].items());
    let patch = entries(["patches", "patchesStrategicMerge", "patchesJson6902"]).find(|entry| {
        content(entry).iter().any(|patch| {
            interferes(entry.get("target").unwrap_or(&crate::map! { "kind" => patch.object_kind() }), patch)
        })
    });
    let names_rules =
        |node: &Node| !node.is_generator() && mentions(node, &["PlacementRule", "apps.open-cluster-management.io"]);
    let other = || {
        entries(["replacements", "transformers", "configurations"])
            .find(|entry| names_rules(entry) || content(entry).iter().any(names_rules))
    };
    patch.or_else(other).map(|entry| entry.span)
}

fn interferes(target: &Node, patch: &Node) -> bool {
    let allows = |field: &str, value: &str| {
        target[field].is_empty()
            || Regex::new(&format!("^(?:{})$", target[field].text())).is_ok_and(|pattern| pattern.is_match(value))
    };
    let reaches = |group: &str, kind: &str| allows("group", group) && allows("kind", kind);
    let [rules, placements] =
        [("apps.open-cluster-management.io", "PlacementRule"), ("cluster.open-cluster-management.io", "Placement")]
            .map(|(group, kind)| reaches(group, kind));
    // A patch for one named Placement is for one that exists already.
    let tells_them_apart = rules != placements && (rules || target["name"].is_empty());
    tells_them_apart
        || (rules && mentions(patch, &["spec"]))
        || (reaches(crate::object::POLICY_GROUP, "PlacementBinding") && mentions(patch, &["placementRef"]))
        || (reaches(crate::object::POLICY_GROUP, "PolicyGenerator")
            && mentions(patch, &["placementRule", "clusterSelector"]))
}

fn mentions(node: &Node, words: &[&str]) -> bool {
    let holds = |text: &str| words.iter().any(|word| text.contains(word)) && !crate::files::has_yaml_extension(text);
    holds(node.text())
        || node.entries().iter().any(|entry| holds(&entry.key))
        || node.children().any(|child| mentions(child, words))
}
