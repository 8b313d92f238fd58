//! How a cluster's agent reports its ClusterClaims and ClusterProperties to the hub.

use std::collections::BTreeMap;

use super::cluster::Cluster;
use crate::api::ocm::cluster::{Claim, ManagedCluster};
use crate::api::ocm::cluster_claim::ClusterClaim;
use crate::diagnostic::{Code, Result};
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
        let (reserved, mut custom): (Vec<_>, Vec<_>) = self
            .shared_claims(objects)
            .into_values()
            .partition(|object| self.is_reserved(object.claim().name));
        custom.truncate(self.max_custom_claims);
        let mut claims = Vec::new();
        for object in reserved.into_iter().chain(custom) {
            claims.push(accepted(object)?);
        }
        let reported = cluster.view().with_claims(&claims);
        Ok(Cluster::new(ManagedCluster(&reported)))
    }

    /// What the agent reads and may pass on, by name.
    fn shared_claims<'a>(&self, objects: &'a [Node]) -> BTreeMap<&'a str, ClusterClaim<'a>> {
        let mut read = Vec::new();
        if self.reads_claims {
            read.extend(objects.iter().filter_map(ClusterClaim::of));
        }
        // Properties come last, so that they win a clash.
        if self.reads_properties {
            read.extend(objects.iter().filter_map(ClusterClaim::of_property));
        }
        read.into_iter()
            .filter(|object| !object.is_spoke_only())
            .map(|object| (object.claim().name, object))
            .collect()
    }

    fn is_reserved(&self, name: &str) -> bool {
        let mut suffixes = self.reserved_suffixes.iter();
        RESERVED.contains(&name) || suffixes.any(|suffix| name.ends_with(suffix))
    }
}

fn accepted(object: ClusterClaim<'_>) -> Result<Claim<'_>> {
    let claim = object.claim();
    if (1..=1024).contains(&claim.value.text().chars().count()) {
        return Ok(claim);
    }
    let message = format!(
        "the hub refuses the value of `{}`, and with it all of this cluster's claims",
        claim.name
    );
    Err(Code::InvalidInventory
        .at(object.0.span, message)
        .help("a value has 1 to 1024 characters"))
}
