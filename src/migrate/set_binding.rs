//! The ManagedClusterSetBinding without which a namespace's Placements select nothing.
//!
//! Every site that ships a new Placement must ship that binding too, as no other site is known to
//! go to its hub.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{Editor, TextEdit};
use super::pending::FileChange;
use super::site::Site;
use super::units::{ShippedRule, Unit};
use crate::api::ocm::cluster_set::ClusterSetBinding;
use crate::files;
use crate::kustomize::Listing;
use crate::project::kpt::kptfile;
use crate::project::{Root, Workspace};
use crate::yaml::{Node, Text};

/// The set that holds every cluster, which is what a rule chooses from.
pub(super) const GLOBAL: &str = "global";

/// Where a site's binding is listed. Each is tried if the one before does not give the binding in
/// the build.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum BindingPosition {
    /// In the kustomization that lists the rule, so that it also serves that base when that is
    /// applied alone.
    #[default]
    BesideRule,
    Outermost,
    Nowhere,
}

/// The bindings that a migration adds.
#[derive(Default)]
pub(super) struct Added {
    pub files: Vec<FileChange>,
    pub edits: Vec<TextEdit>,
    /// Each site with a namespace that it newly binds.
    pub bound: BTreeSet<(usize, Text)>,
    /// Each site with a namespace that needs a binding, but has no place for one.
    pub lacking: BTreeSet<(usize, Text)>,
}

/// The binding of a namespace, which may be empty, to the set of all clusters.
pub(super) fn global_binding(namespace: &str) -> Node {
    ClusterSetBinding::object(GLOBAL, namespace)
}

/// The namespaces that some objects bind to the set of all clusters.
pub(super) fn bound_namespaces<'a>(
    objects: impl IntoIterator<Item = &'a Node>,
) -> FxHashSet<&'a str> {
    let bindings = objects.into_iter().filter_map(ClusterSetBinding::of);
    bindings
        .filter(|binding| binding.set_name() == GLOBAL)
        .map(ClusterSetBinding::namespace)
        .collect()
}

pub(super) fn add(
    workspace: &Workspace,
    sites: &[Site],
    positions: &[BindingPosition],
    units: &[&Unit],
    may_edit: &dyn Fn(&Path) -> bool,
) -> Added {
    let mut adder = Adder {
        workspace,
        sites,
        positions,
        may_edit,
        carried: sites
            .iter()
            .map(|site| bound_namespaces(site.objects()))
            .collect(),
        listed: BTreeMap::new(),
        added: Added::default(),
    };
    for unit in units {
        for shipped in &unit.rules {
            if adder.needs(shipped) && !adder.add_for(unit, shipped) {
                adder
                    .added
                    .lacking
                    .insert((shipped.site, shipped.rule.namespace().into()));
            }
        }
    }
    adder.finish()
}

struct Adder<'a> {
    workspace: &'a Workspace<'a>,
    sites: &'a [Site],
    positions: &'a [BindingPosition],
    may_edit: &'a dyn Fn(&Path) -> bool,
    /// For each site, the namespaces that it binds today.
    carried: Vec<FxHashSet<&'a str>>,
    /// For each directory, the names of its new files, and its kustomization if that is to list
    /// them.
    listed: BTreeMap<PathBuf, (Vec<String>, Option<Node>)>,
    added: Added,
}

impl Adder<'_> {
    fn needs(&self, shipped: &ShippedRule) -> bool {
        let namespace = shipped.rule.namespace();
        !self.carried[shipped.site].contains(namespace)
            && !self.added.bound.contains(&(shipped.site, namespace.into()))
    }

    fn record(&mut self, shipped: &ShippedRule) {
        self.added
            .bound
            .insert((shipped.site, shipped.rule.namespace().into()));
    }

    /// Adds a binding for a rule's site and namespace, and says whether there was a place for one.
    fn add_for(&mut self, unit: &Unit, shipped: &ShippedRule) -> bool {
        let (site, namespace) = (&self.sites[shipped.site], shipped.rule.namespace());
        match (&site.found.root, self.positions[shipped.site]) {
            (_, BindingPosition::Nowhere) => return false,
            (Root::Kustomization(_), BindingPosition::BesideRule)
                if self.add_beside_rule(unit, shipped) =>
            {
                return true;
            }
            (Root::Kustomization(root), _) => match self.workspace.graph.listing(root) {
                Some(listing) if (self.may_edit)(&listing.file) => {
                    self.add_file(root, Some(&listing), unit, namespace)
                }
                _ => return false,
            },
            // A JSON file holds one document.
            (Root::Files(_), _) if files::has_json_extension(&unit.file) => return false,
            (Root::Files(_), _) if site.found.generators.is_empty() => {
                let mut editor = Editor::new(self.workspace.engine.files.sources, &unit.document);
                editor.append_document(&global_binding(namespace));
                self.added.edits.extend(editor.edits);
            }
            // kpt applies every file of a package. Nothing applies a file beside a generator that
            // is run by itself.
            (Root::Files(_), _) => {
                match kptfile::package_running(self.workspace.engine.files, &unit.file) {
                    Some(package) if self.package_binds(&package, namespace) => return true,
                    Some(package) => self.add_file(&package, None, unit, namespace),
                    None => return false,
                }
            }
        }
        self.record(shipped);
        true
    }

    fn package_binds(&self, package: &Path, namespace: &str) -> bool {
        self.sites.iter().zip(&self.carried).any(|(site, carried)| {
            carried.contains(namespace)
                && matches!(&site.found.root, Root::Files(files) if files[0].starts_with(package))
        })
    }

    /// Lists the binding where the unit is listed, if no site that reads the unit would then have
    /// it twice.
    fn add_beside_rule(&mut self, unit: &Unit, shipped: &ShippedRule) -> bool {
        let wants_it_there = |other: &ShippedRule| {
            self.needs(other) && self.positions[other.site] == BindingPosition::BesideRule
        };
        if !unit.rules.iter().all(wants_it_there) {
            return false;
        }
        let mut listers = FxHashMap::default();
        for &site in &unit.sites {
            let Root::Kustomization(root) = &self.sites[site].found.root else {
                return false;
            };
            for listing in self.workspace.graph.with_bases(root) {
                let lists_it = match &unit.base {
                    Some(base) => *base == listing.directory,
                    None => listing.resource_files().any(|file| file.path == unit.file),
                };
                if lists_it {
                    listers.insert(listing.directory.clone(), listing);
                }
            }
        }
        let [lister] = &Vec::from_iter(listers.into_values())[..] else {
            return false;
        };
        self.add_file(
            &lister.directory,
            Some(lister),
            unit,
            &shipped.original_namespace,
        );
        for other in &unit.rules {
            self.record(other);
        }
        true
    }

    fn add_file(
        &mut self,
        directory: &Path,
        listing: Option<&Listing>,
        unit: &Unit,
        namespace: &str,
    ) {
        let files = self.workspace.engine.files;
        let kustomization = listing.map(|listing| listing.document.clone());
        let (names, _) = self
            .listed
            .entry(directory.into())
            .or_insert((Vec::new(), kustomization));
        let mut name = "managedclustersetbinding.yaml".to_string();
        let mut number = 1;
        while names.contains(&name) || files.tree.resolve(&directory.join(&name)).is_ok() {
            number += 1;
            name = format!("managedclustersetbinding-{number}.yaml");
        }
        let new = Editor::new(files.sources, &unit.document).block(&global_binding(namespace), 0);
        self.added.files.push(FileChange {
            path: directory.join(&name),
            old: None,
            new,
            is_preparation: true,
        });
        names.push(name);
    }

    fn finish(mut self) -> Added {
        for (names, kustomization) in self.listed.into_values() {
            if let Some(kustomization) = kustomization {
                let mut editor = Editor::new(self.workspace.engine.files.sources, &kustomization);
                editor.append(&kustomization, "resources", &Node::list(names));
                self.added.edits.extend(editor.edits);
            }
        }
        self.added
    }
}
