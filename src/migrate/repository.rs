//! The paths seen as one repository: who defines each rule, who refers to it, and in which namespaces.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::patches;
use super::scan;
use super::scan::{Found, Project};
use crate::diagnostic::{Report, Span};
use crate::generate::Engine;
use crate::work;
use crate::yaml::{Node, Text};

/// A generator, and what it makes today.
pub(super) struct Generated {
    pub found: Found,
    pub objects: Vec<Node>,
    pub report: Report,
}

/// An object that is written out in a file.
pub(super) struct Written {
    pub object: Node,
    pub file: PathBuf,
    /// The kustomizations that list the file.
    pub homes: Vec<PathBuf>,
}

pub(super) struct Repository {
    pub generators: Vec<Generated>,
    /// Everything in the files that mention placements or set bindings, but for generators.
    pub written: Vec<Written>,
    pub kustomizations: FxHashMap<PathBuf, Node>,
    /// The kustomizations that list each file or directory.
    listers: FxHashMap<PathBuf, Vec<PathBuf>>,
    /// The kustomizations that set namespaces in a way that is not followed.
    opaque: FxHashSet<PathBuf>,
}

impl Repository {
    pub fn read(
        engine: Engine,
        project: &Project,
        found: Vec<Found>,
        exports: &[PathBuf],
        report: &mut Report,
    ) -> Self {
        let files = engine.files;
        let kustomizations: FxHashMap<_, _> = project
            .kustomizations
            .iter()
            .filter_map(|directory| Some((directory.clone(), scan::document(files, directory)?)))
            .collect();
        let mut listers: FxHashMap<PathBuf, Vec<PathBuf>> = FxHashMap::default();
        for directory in &project.kustomizations {
            let entries = kustomizations
                .get(directory)
                .into_iter()
                .flat_map(scan::listed_paths);
            for target in
                entries.filter_map(|entry| files.tree.resolve(&directory.join(entry.text())).ok())
            {
                listers
                    .entry(target.path)
                    .or_default()
                    .push(directory.clone());
            }
        }
        let mut written = Vec::new();
        let mut candidates = project.files_mentioning(&["placement", "managedclustersetbinding"]);
        // A kustomization may list files of any name, anywhere.
        let mut unsearched: Vec<_> = listers
            .keys()
            .filter(|path| project.files.binary_search(path).is_err())
            .collect();
        unsearched.sort();
        let unsearched = unsearched
            .into_iter()
            .filter_map(|path| files.tree.resolve(path).ok())
            .filter(|file| !file.is_directory());
        candidates.extend(unsearched.map(|file| (file, String::new())));
        for (file, text) in candidates {
            // A rule or a binding that is applied, but cannot be read, could be one that has to change with the rest.
            let documents = match files.documents(&file, Span::NONE) {
                Err(_) if !listers.contains_key(&file.path) || !text.contains("placementrule") => {
                    continue;
                }
                result => report.accept(result).unwrap_or_default(),
            };
            let homes = listers.get(&file.path).cloned().unwrap_or_default();
            // A record of the hub is no source: a rule converted there would be deployed by nothing.
            if homes.is_empty() && (exports.contains(&file.path) || documents.iter().any(is_export))
            {
                continue;
            }
            let objects =
                crate::kube::object::expand_lists(&documents, crate::kube::object::is_object_list)
                    .into_iter()
                    .filter(|object| !object.is_generator());
            written.extend(objects.map(|object| Written {
                object,
                file: file.path.clone(),
                homes: homes.clone(),
            }));
        }
        let outputs = work::map(&found, 4, |found| {
            Report::gather(|report| engine.generate(&found.document, &found.base, report))
        });
        let generators = found
            .into_iter()
            .zip(outputs)
            .map(|(found, (objects, report))| Generated {
                found,
                objects,
                report,
            })
            .collect();
        let opaque = kustomizations
            .iter()
            .filter(|(path, node)| patches::hides_namespace(files, path, node));
        let opaque = opaque.map(|(path, _)| path.clone()).collect();
        Self {
            generators,
            written,
            kustomizations,
            listers,
            opaque,
        }
    }

    /// Each chain of kustomizations that builds on `home`, from `home` outwards.
    fn chains<'a>(&'a self, home: &'a Path) -> Vec<Vec<&'a Path>> {
        let (mut complete, mut pending) = (Vec::new(), vec![vec![home]]);
        // The bound keeps a lattice of overlays from taking exponential time.
        while let Some(chain) = pending.pop().filter(|_| complete.len() < 10_000) {
            let outer = chain
                .last()
                .and_then(|last| self.listers.get(*last))
                .into_iter()
                .flatten();
            let longer: Vec<_> = outer
                .filter(|outer| !chain.contains(&outer.as_path()))
                .map(|outer| [&chain[..], &[outer]].concat())
                .collect();
            if longer.is_empty() {
                complete.push(chain)
            } else {
                pending.extend(longer)
            }
        }
        complete
    }

    /// Whether another kustomization builds on this one.
    pub fn is_base(&self, home: &Path) -> bool {
        self.listers.contains_key(home)
    }

    /// The kustomizations that have a say in what `homes` list.
    pub fn builders<'a>(
        &'a self,
        homes: &'a [PathBuf],
    ) -> impl Iterator<Item = (&'a Path, &'a Node)> {
        let directories: BTreeSet<&Path> = homes
            .iter()
            .flat_map(|home| self.chains(home))
            .flatten()
            .collect();
        directories
            .into_iter()
            .filter_map(|directory| Some((directory, self.kustomizations.get(directory)?)))
    }

    /// The namespaces that an object of `homes` ends up in: the outermost kustomization's, or else its own. One that
    /// cannot be told is empty.
    pub fn namespaces(&self, homes: &[PathBuf], own: &str) -> BTreeSet<Text> {
        let outermost = |chain: Vec<&Path>| {
            let set_by = |directory: &&Path| match self.opaque.contains(*directory) {
                true => Some(""),
                false => Some(self.kustomizations.get(*directory)?["namespace"].text())
                    .filter(|text| !text.is_empty()),
            };
            chain.iter().rev().find_map(set_by).unwrap_or(own).into()
        };
        if homes.is_empty() {
            [own.into()].into()
        } else {
            homes
                .iter()
                .flat_map(|home| self.chains(home))
                .map(outermost)
                .collect()
        }
    }

    /// The placements and bindings that reach the hub, once for each namespace that they end up in.
    ///
    /// What no kustomization lists may be an example, an alternative or a policy's manifest. Such a generator counts
    /// only within `wanted`, and such a file only beside one.
    pub fn hub_objects(&self, wanted: &Project) -> Vec<Node> {
        let generators = self
            .generators
            .iter()
            .filter(|each| each.found.is_listed || each.is_within(wanted));
        let unlisted: BTreeSet<&Path> = generators
            .clone()
            .filter(|each| !each.found.is_listed)
            .map(|each| &*each.found.base)
            .collect();
        let generated =
            generators.flat_map(|each| each.objects.iter().map(|object| (object, each.homes())));
        let wrapped = self.wrapped_objects();
        let is_applied = |each: &&Written| {
            !wrapped.contains(&each.object.span)
                && (!each.homes.is_empty()
                    || each
                        .file
                        .parent()
                        .is_some_and(|parent| unlisted.contains(parent)))
        };
        let all = generated.chain(
            self.written
                .iter()
                .filter(is_applied)
                .map(|each| (&each.object, &each.homes[..])),
        );
        let relevant = all.filter(|(object, _)| {
            matches!(
                object.object_kind(),
                "Placement" | "PlacementBinding" | "ManagedClusterSetBinding"
            )
        });
        relevant
            .flat_map(|(object, homes)| {
                self.namespaces(homes, object.namespace())
                    .into_iter()
                    .map(|namespace| in_namespace(object, &namespace))
            })
            .collect()
    }

    /// The objects that policies carry to clusters.
    pub fn wrapped_objects(&self) -> FxHashSet<Span> {
        let policies = self.generators.iter().flat_map(|each| &each.objects);
        let templates = policies.flat_map(|policy| policy["spec"]["policy-templates"].items());
        templates
            .flat_map(|template| template["objectDefinition"]["spec"]["object-templates"].items())
            .map(|inner| inner["objectDefinition"].span)
            .collect()
    }
}

impl Generated {
    pub fn is_within(&self, project: &Project) -> bool {
        project.contains(self.found.file.as_ref().unwrap_or(&self.found.base))
    }

    pub fn homes(&self) -> &[PathBuf] {
        if self.found.is_listed {
            std::slice::from_ref(&self.found.base)
        } else {
            &[]
        }
    }
}

/// Whether this is a list of clusters as `kubectl get` prints it.
fn is_export(document: &Node) -> bool {
    let is_live_cluster =
        |item: &Node| item.object_kind() == "ManagedCluster" && !item["metadata"]["uid"].is_null();
    document["items"].items().iter().any(is_live_cluster)
}

pub(super) fn in_namespace(object: &Node, namespace: &str) -> Node {
    object.with_path(&["metadata", "namespace"], namespace)
}
