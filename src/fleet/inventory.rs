//! What the hub holds: clusters, cluster sets, their bindings, and placements.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Report, Span};
use crate::ocm::api::CLUSTER_GROUP;
use crate::yaml::{Node, Text};

pub(super) const CLUSTER_SET_LABEL: &str = "cluster.open-cluster-management.io/clusterset";

/// A ManagedCluster.
#[derive(Clone)]
pub struct Cluster {
    pub name: Text,
    pub object: Node,
    labels: FxHashMap<Text, Text>,
    claims: FxHashMap<Text, Text>,
    pub(super) taints: Node,
    pub(super) is_deleting: bool,
}

impl Cluster {
    pub(super) fn new(object: Node) -> Self {
        // An inventory typed by hand may have `version: 4.10` where the hub would have a string.
        let as_text = |node: &Node| {
            node.map_scalars(&|scalar| (!scalar.is_string()).then(|| scalar.text().into()))
        };
        let mut object = object;
        for path in [["metadata", "labels"], ["status", "clusterClaims"]] {
            let value = object[path[0]][path[1]]
                .non_null()
                .map(as_text)
                .filter(|text| !text.is_clone_of(&object[path[0]][path[1]]));
            object = value.map_or(object.clone(), |value| object.with_path(&path, value));
        }
        let claim = |claim: &Node| (claim["name"].text().into(), claim["value"].text().into());
        Self {
            name: object.name().into(),
            labels: object
                .labels()
                .entries()
                .iter()
                .map(|entry| (entry.key.clone(), entry.value.text().into()))
                .collect(),
            claims: object["status"]["clusterClaims"]
                .items()
                .iter()
                .map(claim)
                .collect(),
            taints: object["spec"]["taints"].clone(),
            is_deleting: !object["metadata"]["deletionTimestamp"].is_empty(),
            object,
        }
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(Text::as_str)
    }

    pub fn claim(&self, name: &str) -> Option<&str> {
        self.claims.get(name).map(Text::as_str)
    }
}

/// An export from a hub.
#[derive(Default)]
pub struct Inventory {
    /// Sorted by name.
    pub clusters: Vec<Cluster>,
    /// Everything else in it.
    pub objects: Vec<Node>,
}

impl Inventory {
    /// Reads objects whose lists have been expanded. One that is there twice must be the same both times.
    pub fn new(mut objects: Vec<Node>, report: &mut Report) -> Self {
        let mut seen = FxHashMap::default();
        objects.retain(|object| {
            if object.object_kind().is_empty()
                || object.api_version().is_empty()
                || object.name().is_empty()
            {
                let error = Code::InvalidInventory.at(
                    object.span,
                    "this needs `apiVersion`, `kind` and `metadata.name`",
                );
                report.push(error.help(EXPORT_HELP));
            }
            let earlier = seen.insert(object.identity(), object.clone());
            if earlier.as_ref().is_some_and(|earlier| earlier != object) {
                let error = Code::InvalidInventory.at(
                    object.span,
                    format!("the inventory has two versions of {}", object.identity()),
                );
                report.push(error.help("export one hub, at one time"));
            }
            earlier.is_none()
        });
        let (clusters, objects): (Vec<_>, Vec<_>) = objects
            .into_iter()
            .partition(|object| object.is_a(CLUSTER_GROUP, "ManagedCluster"));
        if clusters.is_empty() && !report.has_errors() {
            let span = objects.first().map_or(Span::NONE, |object| object.span);
            report.push(
                Code::InvalidInventory
                    .at(span, "the inventory has no ManagedCluster")
                    .help(EXPORT_HELP),
            );
        }
        // A hub that keeps the set `default` puts every cluster without a set into it.
        let has_default_set = objects
            .iter()
            .any(|set| set.is_a(CLUSTER_GROUP, "ManagedClusterSet") && set.name() == "default");
        let cluster = |object: &Node| match has_default_set
            && object.labels()[CLUSTER_SET_LABEL].is_empty()
        {
            true => Cluster::new(
                object.with_path(&["metadata", "labels", CLUSTER_SET_LABEL], "default"),
            ),
            false => Cluster::new(object.clone()),
        };
        let mut clusters: Vec<Cluster> = clusters.iter().map(cluster).collect();
        clusters.sort_by(|a, b| a.name.cmp(&b.name));
        Self { clusters, objects }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.clusters
            .binary_search_by(|cluster| cluster.name.as_str().cmp(name))
            .ok()
    }
}

const EXPORT_HELP: &str = "export it with `kubectl get managedclusters,managedclustersets,managedclustersetbindings,placements -A -o yaml`";
