//! How a cluster's agent reports its ClusterClaims and ClusterProperties to the hub.

use std::collections::BTreeMap;

use super::Cluster;
use crate::diagnostic::{Code, Result};
use crate::map;
use crate::ocm::api::CLUSTER_GROUP;
use crate::yaml::Node;

const RESERVED: [&str; 4] = [
    "id.k8s.io",
    "kubeversion.open-cluster-management.io",
    "platform.open-cluster-management.io",
    "product.open-cluster-management.io",
];

/// The settings of the registration agent.
pub struct Agent {
    pub reads_claims: bool,
    pub reads_properties: bool,
    pub max_custom_claims: usize,
    pub reserved_suffixes: Vec<String>,
}

impl Agent {
    /// The cluster as the hub would have it once its agent had reported `objects`.
    pub fn report(&self, cluster: &Cluster, objects: &[Node]) -> Result<Cluster> {
        let of_kind = |group, kind, is_read: bool| {
            objects
                .iter()
                .filter(move |object| is_read && object.is_a(group, kind))
        };
        // Properties come last, so that they win a clash.
        let read = of_kind(CLUSTER_GROUP, "ClusterClaim", self.reads_claims).chain(of_kind(
            "about.k8s.io",
            "ClusterProperty",
            self.reads_properties,
        ));
        let shared = read.filter(|object| {
            object
                .labels()
                .get("open-cluster-management.io/spoke-only")
                .is_none()
        });
        let by_name: BTreeMap<&str, &Node> = shared.map(|object| (object.name(), object)).collect();
        let is_reserved = |name: &str| {
            RESERVED.contains(&name)
                || self
                    .reserved_suffixes
                    .iter()
                    .any(|suffix| name.ends_with(suffix))
        };
        let (reserved, custom): (Vec<_>, Vec<_>) = by_name
            .into_values()
            .partition(|object| is_reserved(object.name()));
        let claim = |object: &Node| {
            match object["spec"]["value"].text() {
            value if (1..=1024).contains(&value.chars().count()) => {
                Ok(map! { "name" => object.name(), "value" => value })
            }
            _ => Err(Code::InvalidInventory
                .at(
                    object.span,
                    format!(
                        "the hub refuses the value of `{}`, and with it all of this cluster's claims",
                        object.name()
                    ),
                )
                .help("a value has 1 to 1024 characters")),
        }
        };
        let claims: Result<Vec<_>> = reserved
            .into_iter()
            .chain(custom.into_iter().take(self.max_custom_claims))
            .map(claim)
            .collect();
        Ok(Cluster::new(cluster.object.with_path(
            &["status", "clusterClaims"],
            Node::list(claims?),
        )))
    }
}
