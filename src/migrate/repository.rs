//! The paths seen as one repository: who defines each rule, who refers to it, and in which namespaces.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::diagnostic::{Report, Span};
use crate::files::Files;
use crate::generate::Engine;
use crate::kustomize;
use crate::project::{Found, Project, declares_kind};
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
}

impl Repository {
    pub fn read(engine: Engine, project: &Project, found: Vec<Found>, report: &mut Report) -> Self {
        let files = engine.files;
        let kustomizations: FxHashMap<_, _> = project
            .kustomizations
            .iter()
            .filter_map(|directory| Some((directory.clone(), kustomize::document(files, directory)?)))
            .collect();
        let mut listers: FxHashMap<PathBuf, Vec<PathBuf>> = FxHashMap::default();
        for directory in &project.kustomizations {
            let entries = kustomizations.get(directory).into_iter().flat_map(kustomize::listed_paths);
            for target in entries.filter_map(|entry| files.tree.resolve(&directory.join(entry.text())).ok()) {
                listers.entry(target.path).or_default().push(directory.clone());
            }
        }
        let mut written = Vec::new();
        for (file, text) in project.files_mentioning(&["placement", "managedclustersetbinding"]) {
            // A rule or a binding that cannot be read could be one that has to change with the rest.
            let documents = match files.documents(&file, Span::NONE) {
                Err(_)
                    if !["placementrule", "placementbinding"]
                        .iter()
                        .any(|kind| declares_kind(&text, kind) && text.contains("placementrule")) =>
                {
                    continue;
                }
                result => report.accept(result).unwrap_or_default(),
            };
            let homes = listers.get(&file.path).cloned().unwrap_or_default();
            let objects = crate::object::expand_lists(&documents, crate::object::is_object_list)
                .into_iter()
                .filter(|object| !object.is_generator());
            written.extend(objects.map(|object| Written { object, file: file.path.clone(), homes: homes.clone() }));
        }
        let outputs = work::map(&found, 4, |found| {
            Report::gather(|report| engine.generate(&found.document, &found.base, report))
        });
        let generators = found
            .into_iter()
            .zip(outputs)
            .map(|(found, (objects, report))| Generated { found, objects, report })
            .collect();
        Self { generators, written, kustomizations, listers }
    }

    /// Each chain of kustomizations that builds on `home`, from `home` outwards.
    fn chains<'a>(&'a self, home: &'a Path) -> Vec<Vec<&'a Path>> {
        let (mut complete, mut pending) = (Vec::new(), vec![vec![home]]);
        // The bound keeps a lattice of overlays from taking exponential time.
        while let Some(chain) = pending.pop().filter(|_| complete.len() < 10_000) {
            let outer = chain.last().and_then(|last| self.listers.get(*last)).into_iter().flatten();
            let longer: Vec<_> = outer
                .filter(|outer| !chain.contains(&outer.as_path()))
                .map(|outer| [&chain[..], &[outer]].concat())
                .collect();
            if longer.is_empty() { complete.push(chain) } else { pending.extend(longer) }
        }
        complete
    }

    /// The kustomizations that have a say in what `homes` list.
    pub fn builders<'a>(&'a self, homes: &'a [PathBuf]) -> impl Iterator<Item = (&'a Path, &'a Node)> {
        let directories: BTreeSet<&Path> = homes.iter().flat_map(|home| self.chains(home)).flatten().collect();
        directories.into_iter().filter_map(|directory| Some((directory, self.kustomizations.get(directory)?)))
    }

    /// The namespaces that an object of `homes` ends up in: the outermost kustomization's, or else its own.
    pub fn namespaces(&self, homes: &[PathBuf], own: &str) -> BTreeSet<Text> {
        let outermost = |chain: Vec<&Path>| {
            let set = chain
                .iter()
                .rev()
                .filter_map(|directory| Some(self.kustomizations.get(*directory)?["namespace"].text()));
            set.into_iter().find(|namespace| !namespace.is_empty()).unwrap_or(own).into()
        };
        if homes.is_empty() {
            [own.into()].into()
        } else {
            homes.iter().flat_map(|home| self.chains(home)).map(outermost).collect()
        }
    }

    /// Every object that reaches the hub, once for each namespace that it ends up in.
    pub fn hub_objects(&self) -> Vec<Node> {
        let generated =
            self.generators.iter().flat_map(|each| each.objects.iter().map(|object| (object, each.homes())));
        let all = generated.chain(self.written.iter().map(|each| (&each.object, &each.homes[..])));
        let relevant = all.filter(|(object, _)| {
            matches!(object.object_kind(), "Placement" | "PlacementBinding" | "ManagedClusterSetBinding")
        });
        relevant
            .flat_map(|(object, homes)| {
                self.namespaces(homes, object.namespace()).into_iter().map(|namespace| in_namespace(object, &namespace))
            })
            .collect()
    }
}

impl Generated {
    pub fn homes(&self) -> &[PathBuf] {
        if self.found.is_listed { std::slice::from_ref(&self.found.base) } else { &[] }
    }
}

pub(super) fn in_namespace(object: &Node, namespace: &str) -> Node {
    object.with_path(&["metadata", "namespace"], namespace)
}

/// Where a kustomization, or a patch or configuration that it names, deals with PlacementRules or legacy fields.
pub(super) fn mention_of_rules(files: &Files, directory: &Path, kustomization: &Node) -> Option<Span> {
    let mentions = |node: &Node| {
        let is_legacy =
            |text: &str| ["PlacementRule", "placementRule", "clusterSelector"].iter().any(|word| text.contains(word));
        let mut found = None;
        node.walk(&mut |node| {
            let is_word = |text: &str| is_legacy(text) && !crate::files::has_yaml_extension(text);
            found = found
                .or((is_word(node.text()) || node.entries().iter().any(|entry| is_word(&entry.key)))
                    .then_some(node.span));
        });
        found
    };
    let fields =
        ["patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers", "configurations"];
    fields.iter().flat_map(|field| kustomization[field].items()).find_map(|entry| {
        let file = files.tree.resolve(&directory.join(entry.get("path").unwrap_or(entry).text())).ok();
        let documents = file.and_then(|file| files.documents(&file, Span::NONE).ok()).unwrap_or_default();
        mentions(entry).or_else(|| documents.iter().filter(|document| !document.is_generator()).find_map(mentions))
    })
}
