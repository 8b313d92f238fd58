//! The roots of a repository that may supply what a build lacks, such as a placement or a ConfigMap.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::build::Build;
use super::found::Found;
use super::kustomization::objects_in_process;
use super::load::load;
use super::root::Root;
use super::roots::Discovery;
use super::workspace::Workspace;
use crate::api::kube::object::{expand_lists, is_object_list};
use crate::api::ocm::api::CLUSTER_GROUP;
use crate::api::ocm::binding::named_policies;
use crate::api::ocm::borrowed::is_value;
use crate::files::{self, Resolved};
use crate::yaml::{Node, Text};
use crate::{map, work};

/// What one root ships.
pub struct Supplier {
    /// From the top of the repository.
    pub path: PathBuf,
    /// The hubs that the settings put it on.
    pub hubs: Vec<Text>,
    pub objects: Vec<Node>,
    /// If not, it has only the objects that stand in its files, as they are written there.
    pub is_built: bool,
}

/// The builds, and each other root below `top` that has something for their hub.
///
/// Only what needs no other program is built for this, so nothing is downloaded.
pub fn suppliers(
    workspace: &Workspace,
    top: &Path,
    discovery: &Discovery,
    builds: &[Build],
) -> Vec<Supplier> {
    let mut built = FxHashMap::from_iter(builds.iter().map(|it| (it.root(), it)));
    let mut roots = may_supply(workspace, discovery);
    roots.extend(discovery.found.iter().filter(|it| it.is_reviewed()));
    let mut roots = Vec::from_iter(roots.into_iter().map(|it| (it, built.remove(&it.root))));
    let others = builds.iter().filter(|it| built.contains_key(it.root()));
    roots.extend(others.map(|it| (&it.found, Some(it))));
    work::map(&roots, work::MANY, |&(found, build)| {
        let of_build = |build: &Build| (!build.has_failed()).then(|| build.objects.clone());
        let objects = match (build, &found.root) {
            (Some(build), _) => of_build(build),
            (None, Root::Kustomization(directory)) => objects_in_process(workspace, directory),
            (None, root) => of_build(&load(workspace, root)),
        };
        Supplier {
            path: files::relative(top, found.root.path()),
            hubs: workspace.settings.hubs_of(&found.root),
            is_built: objects.is_some(),
            objects: objects.unwrap_or_else(|| {
                [found.written.clone(), written_values(workspace, found)].concat()
            }),
        }
    })
}

/// The roots without policies that have placements, clusters, or values in a namespace of policies.
pub fn may_supply<'a>(workspace: &Workspace, discovery: &'a Discovery) -> Vec<&'a Found> {
    let mut namespaces = FxHashSet::default();
    for found in discovery.found.iter().filter(|it| it.holds_policies()) {
        namespaces.extend(kustomized_namespaces(workspace, found));
        let generators = found.generators.iter().map(|it| &it.document);
        let of_generators = generators.map(|it| it["policyDefaults"]["namespace"].text());
        namespaces.extend(of_generators.map(Text::from));
        namespaces.extend(found.written.iter().map(|it| it.namespace().into()));
    }
    namespaces.remove("");
    let mut roots = Vec::from_iter(&discovery.found);
    roots.retain(|it| !it.is_reviewed() && !it.is_unapplied);
    let is_wanted = work::map(&roots, work::MANY, |found| {
        let is_for_policies = |it: &str| namespaces.contains(it);
        !found.written.is_empty()
            || found.contents.has_clusters
            || kustomized_namespaces(workspace, found)
                .iter()
                .any(|it| is_for_policies(it))
            || written_values(workspace, found)
                .iter()
                .any(|it| is_for_policies(it.namespace()))
    });
    let wanted = roots.into_iter().zip(is_wanted).filter(|it| it.1);
    wanted.map(|it| it.0).collect()
}

/// The objects of those files that some roots ship as they are, and so may lend.
pub(super) fn shared_objects_in(
    workspace: &Workspace,
    roots: &[Found],
    files: &[Resolved],
) -> Vec<Node> {
    let mut shipped = FxHashSet::default();
    for found in roots {
        match &found.root {
            Root::Files(paths) => shipped.extend(paths.iter().cloned()),
            Root::Kustomization(directory) => {
                for listing in workspace.graph.with_bases(directory) {
                    shipped.extend(listing.resource_files().map(|it| it.path.clone()));
                }
            }
        }
    }
    let mut objects = Vec::new();
    for file in files.iter().filter(|it| shipped.contains(&it.path)) {
        let documents = workspace.engine.files.export(file).unwrap_or_default();
        objects.extend(expand_lists(&documents, is_object_list));
    }
    objects
}

/// Whether a root may go by one of some objects of others, going by its text.
pub(super) fn may_borrow(found: &Found, objects: &[Node]) -> bool {
    let words = LazyCell::new(|| FxHashSet::from_iter(found.words()));
    objects.iter().any(|object| {
        let is_own =
            |it: &Node| (it.object_kind(), it.name()) == (object.object_kind(), object.name());
        let is_meant = if object.placement_kind().is_some() {
            words.contains(object.name())
        } else {
            is_value(object)
                || object.group() == CLUSTER_GROUP
                || named_policies(object)
                    .iter()
                    .any(|it| words.contains(it.text()))
        };
        is_meant && !found.written.iter().any(is_own)
    })
}

fn kustomized_namespaces(workspace: &Workspace, found: &Found) -> Vec<Text> {
    let Root::Kustomization(directory) = &found.root else {
        return Vec::new();
    };
    let listings = workspace.graph.with_bases(directory);
    let namespaces = listings.iter().map(|it| it.document["namespace"].text());
    namespaces.map(Text::from).collect()
}

/// The ConfigMaps and Secrets in a root's files. Those that it generates have only their names.
fn written_values(workspace: &Workspace, found: &Found) -> Vec<Node> {
    let (mut files, mut values) = (Vec::new(), Vec::new());
    match &found.root {
        _ if !found.contents.may_have_values => {}
        Root::Files(paths) => files.extend(paths.iter().map(Resolved::file)),
        Root::Kustomization(directory) => {
            for listing in workspace.graph.with_bases(directory) {
                files.extend(listing.resource_files().cloned());
                for (field, kind) in [
                    ("configMapGenerator", "ConfigMap"),
                    ("secretGenerator", "Secret"),
                ] {
                    for entry in listing.document[field].items() {
                        let metadata =
                            entry.filtered(|it| it.key == "name" || it.key == "namespace");
                        values.push(
                            map! { "apiVersion" => "v1", "kind" => kind, "metadata" => metadata },
                        );
                    }
                }
            }
        }
    }
    for file in files {
        let documents = workspace.engine.files.export(&file).unwrap_or_default();
        let objects = expand_lists(&documents, is_object_list);
        values.extend(objects.into_iter().filter(is_value));
    }
    values
}
