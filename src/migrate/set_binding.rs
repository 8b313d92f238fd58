//! The ManagedClusterSetBinding without which a namespace's Placements select nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::edit::Editor;
use super::repository::{Repository, in_namespace};
use super::units::Unit;
use crate::files::{self, Files};
use crate::kube::object::metadata;
use crate::map;
use crate::ocm::api::CLUSTER_GROUP;
use crate::yaml::{Node, Text};

/// The set that holds every cluster, as a rule's reach does.
pub(super) const GLOBAL: &str = "global";

/// The bindings that a migration adds.
#[derive(Default)]
pub(super) struct Added {
    /// New files and their text.
    pub files: Vec<(PathBuf, String)>,
    /// One for each namespace that they end up in.
    pub objects: Vec<Node>,
    /// The kustomizations that list them.
    pub listings: Vec<Unit<'static>>,
    pub notes: Vec<String>,
}

/// `on_hub` is what the repository and the inventory hold already.
pub(super) fn add(
    units: &[&Unit],
    on_hub: &[Node],
    repository: &Repository,
    files: &Files,
) -> Added {
    let is_global = |object: &&Node| {
        object.is_a(CLUSTER_GROUP, "ManagedClusterSetBinding") && object.name() == GLOBAL
    };
    // For each namespace, the file that binds it.
    let file_of = |binding: &Node| {
        files
            .sources
            .get(binding.span)
            .map(|source| source.name.clone())
            .unwrap_or_default()
    };
    let mut bound: BTreeMap<Text, String> = on_hub
        .iter()
        .filter(is_global)
        .map(|binding| (binding.namespace().into(), file_of(binding)))
        .collect();
    let mut added = Added::default();
    let mut listed: Vec<(&Node, Vec<String>)> = Vec::new();
    // Beside a rule that a kustomization lists, if there is one, so that the two are applied together.
    let (with_home, without): (Vec<&Unit>, Vec<&Unit>) =
        units.iter().partition(|unit| !unit.homes.is_empty());
    for unit in with_home.into_iter().chain(without) {
        let namespaces: BTreeSet<Text> = unit
            .translations
            .iter()
            .map(|(rule, _)| rule.namespace().into())
            .collect();
        let home = unit.homes.first().filter(|home| {
            let renames = |(_, node): (_, &Node)| {
                !node["namePrefix"].is_empty() || !node["nameSuffix"].is_empty()
            };
            !namespaces
                .iter()
                .any(|namespace| bound.contains_key(namespace))
                && !repository.builders(std::slice::from_ref(home)).any(renames)
        });
        let kustomization = home.and_then(|home| repository.kustomizations.get(home));
        for namespace in &namespaces {
            if let Some(file) = bound.get(namespace) {
                added.notes.push(format!("The Placements in `{namespace}` rely on the set binding in {file}; apply it to every hub that gets them."));
                added.notes.extend(unit.homes.iter().filter(|home| repository.is_base(home)).map(|home| {
                    let base = files::display(home);
                    format!("{base} is taken to be a base only. If it is also applied by itself, bind `global` in that namespace too.")
                }));
                continue;
            }
            let binding = map! {
                "apiVersion" => "cluster.open-cluster-management.io/v1beta2",
                "kind" => "ManagedClusterSetBinding",
                "metadata" => metadata(GLOBAL, namespace),
                "spec" => map! { "clusterSet" => GLOBAL },
            };
            // Overlays may take one listed file to several namespaces.
            let reached = repository.namespaces(
                home.map(std::slice::from_ref).unwrap_or_default(),
                namespace,
            );
            added.objects.extend(
                reached
                    .iter()
                    .map(|namespace| in_namespace(&binding, namespace)),
            );
            let path = added.free_path(
                home.map(PathBuf::as_path)
                    .or(unit.generated.map(|each| &*each.found.base))
                    .or(unit.file.parent())
                    .unwrap_or(&unit.file),
                files,
            );
            bound.extend(
                reached
                    .into_iter()
                    .map(|namespace| (namespace, files::display(&path))),
            );
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            match (
                kustomization,
                listed
                    .iter_mut()
                    .find(|(node, _)| Some(node.span) == kustomization.map(|own| own.span)),
            ) {
                (_, Some((_, names))) => names.push(name),
                (Some(kustomization), None) => listed.push((kustomization, vec![name])),
                (None, None) => added.notes.push(format!(
                    "No kustomization can list {}, so apply it yourself, under that name.",
                    files::display(&path)
                )),
            }
            added.files.push((
                path,
                Editor::new(files.sources, &unit.document).block(&binding, 0),
            ));
        }
    }
    for (kustomization, names) in listed {
        let mut editor = Editor::new(files.sources, kustomization);
        editor.append(kustomization, "resources", &Node::list(names.clone()));
        let resources = kustomization["resources"]
            .items()
            .iter()
            .cloned()
            .chain(names.into_iter().map(Node::from));
        let expected = Some(kustomization.with("resources", Node::list(resources)));
        added
            .listings
            .push(Unit::rewriting(kustomization, expected, editor.edits));
    }
    added
}

impl Added {
    fn free_path(&self, directory: &std::path::Path, files: &Files) -> PathBuf {
        let candidates = (1..).map(|n| {
            directory.join(format!(
                "managedclustersetbinding{}.yaml",
                if n == 1 {
                    String::new()
                } else {
                    format!("-{n}")
                }
            ))
        });
        let is_free = |path: &PathBuf| {
            files.tree.resolve(path).is_err() && self.files.iter().all(|(taken, _)| taken != path)
        };
        candidates
            .into_iter()
            .find(is_free)
            .expect("the candidates never end")
    }

    /// The other Placements that can choose from more clusters once these bindings exist.
    pub fn widened<'a>(&self, on_hub: &'a [Node]) -> Vec<&'a Node> {
        let mut seen = BTreeSet::new();
        let is_widened = |object: &&Node| {
            let sets = object["spec"]["clusterSets"].items();
            object.is_a(CLUSTER_GROUP, "Placement")
                && self
                    .objects
                    .iter()
                    .any(|binding| binding.namespace() == object.namespace())
                && (sets.is_empty() || sets.iter().any(|set| set.text() == GLOBAL))
        };
        on_hub
            .iter()
            .filter(is_widened)
            .filter(|object| seen.insert(object.identity()))
            .collect()
    }
}
