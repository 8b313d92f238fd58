//! What the hub holds: clusters, cluster sets, their bindings, and placements.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Coverage;
use super::cluster::Cluster;
use super::marks::{FROM_SOURCES, LABELS_FROM_SOURCES, has_mark};
use super::spoke::Spoke;
use crate::api::kube::object::Identity;
use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::diagnostic::{Code, Report, Result, Span, closest};
use crate::yaml::{Node, Text};

const EXPORT_HELP: &str = "export it with `kubectl get \
    managedclusters,managedclustersets,managedclustersetbindings,placements -A -o yaml`";

/// An export from a hub.
#[derive(Clone, Default)]
pub struct Inventory {
    /// Sorted by name.
    pub clusters: Vec<Cluster>,
    /// Everything else in it.
    pub objects: Vec<Node>,
    /// The ManagedClusters as they were exported, which is how a template finds them.
    pub exported_clusters: Vec<Node>,
    pub coverage: Coverage,
    /// The objects that the sources had when they were exported.
    from_sources: FxHashSet<Identity>,
    /// Those of them that the sources no longer have. They are not among the others.
    pub gone: Vec<Node>,
    /// Those clusters with only the labels that the sources gave them.
    applied_clusters: Vec<Node>,
    /// When each of the clusters' exports was made, if it says so.
    pub spoke_dates: Vec<Timestamp>,
    /// The exports of some of the clusters, by name.
    pub spokes: BTreeMap<Text, Spoke>,
}

impl Inventory {
    /// Reads objects whose lists have been expanded.
    pub fn new(mut objects: Vec<Node>, report: &mut Report) -> Self {
        let coverage = Coverage::extract(&mut objects, report);
        let (mut from_sources, mut applied_clusters) = (FxHashSet::default(), Vec::new());
        for object in objects.iter_mut().filter(|it| has_mark(it, FROM_SOURCES)) {
            from_sources.insert(object.identity());
            if let Some(keys) = object.annotations().get(LABELS_FROM_SOURCES) {
                let labels = object
                    .labels()
                    .filtered(|it| keys.text().split(',').any(|key| key == it.key));
                applied_clusters
                    .push(ManagedCluster::named(object.name()).with_metadata("labels", labels));
            }
            *object = object
                .without_annotations(|it| it.key == FROM_SOURCES || it.key == LABELS_FROM_SOURCES);
        }
        let (exported_clusters, objects): (Vec<Node>, Vec<Node>) = distinct(objects, report)
            .into_iter()
            .partition(|object| ManagedCluster::of(object).is_some());
        if exported_clusters.is_empty() && !report.has_errors() {
            let span = objects.first().map_or(Span::NONE, |object| object.span);
            let error = Code::InvalidInventory.at(span, "the inventory has no ManagedCluster");
            report.push(error.help(EXPORT_HELP));
        }
        let has_default_set = objects
            .iter()
            .filter_map(ClusterSet::of)
            .any(ClusterSet::is_default);
        let mut clusters = Vec::with_capacity(exported_clusters.len());
        for mut object in exported_clusters.iter().cloned() {
            if has_default_set {
                object = ManagedCluster(&object).with_default_set();
            }
            clusters.push(Cluster::new(ManagedCluster(&object)));
        }
        clusters.sort_by(|a, b| a.name.cmp(&b.name));
        Self {
            clusters,
            objects,
            exported_clusters,
            coverage,
            from_sources,
            applied_clusters,
            ..Self::default()
        }
    }

    /// Takes out the objects that came from the sources, unless `is_supplied` finds that they still do.
    pub fn remove_unsupplied(&mut self, is_supplied: impl Fn(&Node) -> bool) {
        if self.from_sources.is_empty() {
            return;
        }
        let is_gone =
            |it: &mut Node| self.from_sources.contains(&it.identity()) && !is_supplied(it);
        self.gone.extend(self.objects.extract_if(.., is_gone));
        self.gone
            .extend(self.exported_clusters.extract_if(.., is_gone));
        let names = FxHashSet::from_iter(
            self.gone
                .iter()
                .filter_map(ManagedCluster::of)
                .map(|it| it.0.name()),
        );
        self.clusters.retain(|it| !names.contains(&*it.name));
    }

    /// Applies ManagedClusters of the sources. `earlier` has the versions that were applied before.
    pub fn apply_clusters(&mut self, written: &[&Node], earlier: &[&Node]) {
        let at_export = std::mem::take(&mut self.applied_clusters);
        let at_export = FxHashMap::from_iter(at_export.iter().map(|it| (it.name(), it)));
        let earlier = FxHashMap::from_iter(earlier.iter().map(|it| (it.name(), *it)));
        let mut sets = self.objects.iter().filter_map(ClusterSet::of);
        let has_default_set = sets.any(ClusterSet::is_default);
        let (mut added, mut names) = (Vec::new(), FxHashSet::default());
        let mut applied = Vec::new();
        for &source in written {
            let position = Cluster::position(&self.clusters, source.name());
            let blank = ManagedCluster::named(source.name());
            let live = position.map_or(&blank, |it| &self.clusters[it].object);
            let mut object = live.clone();
            for versions in [&at_export, &earlier] {
                object = ManagedCluster(&object)
                    .after_applying(source, versions.get(source.name()).copied());
            }
            if has_default_set {
                object = ManagedCluster(&object).with_default_set();
            }
            let cluster = Cluster::new(ManagedCluster(&object));
            names.insert(source.name());
            applied.push(cluster.object.clone());
            match position {
                Some(position) => self.clusters[position] = cluster,
                None => added.push(cluster),
            }
        }
        self.exported_clusters
            .retain(|it| !names.contains(it.name()));
        self.exported_clusters.append(&mut applied);
        self.add_clusters(added);
    }

    pub fn remove_cluster(&mut self, name: &str) {
        self.clusters.retain(|it| it.name != name);
        self.exported_clusters.retain(|it| it.name() != name);
    }

    pub fn add_clusters(&mut self, mut clusters: Vec<Cluster>) {
        self.clusters.append(&mut clusters);
        self.clusters.sort_by(|a, b| a.name.cmp(&b.name));
    }

    /// The index of a cluster that the user named.
    /// That of the oldest of the hub's exports, if any has one.
    pub fn date(&self) -> Option<Timestamp> {
        self.coverage.origins.iter().filter_map(|it| it.date).min()
    }

    pub fn find_cluster(&self, name: &str) -> Result<usize> {
        if let Some(index) = Cluster::position(&self.clusters, name) {
            return Ok(index);
        }
        let message = format!("the inventory has no cluster `{name}`");
        let mut error = Code::InvalidInventory.at(Span::NONE, message);
        let names = self.clusters.iter().map(|cluster| cluster.name.as_str());
        if let Some(meant) = closest(name, names) {
            error = error.help(format!("did you mean `{meant}`?"));
        }
        Err(error)
    }
}

/// Each object once. One that is there twice must be the same both times.
fn distinct(objects: Vec<Node>, report: &mut Report) -> Vec<Node> {
    let mut seen = FxHashMap::default();
    let mut kept = Vec::with_capacity(objects.len());
    for object in objects {
        if [object.api_version(), object.object_kind(), object.name()].contains(&"") {
            let message = "this needs `apiVersion`, `kind` and `metadata.name`";
            let error = Code::InvalidInventory.at(object.span, message);
            report.push(error.help(EXPORT_HELP));
        }
        match seen.insert(object.identity(), object.clone()) {
            None => kept.push(object),
            Some(earlier) if earlier == object => {}
            Some(_) => {
                let message = format!("the inventory has two versions of {}", object.identity());
                let error = Code::InvalidInventory.at(object.span, message);
                report.push(error.help("export one hub, at one time"));
            }
        }
    }
    kept
}
