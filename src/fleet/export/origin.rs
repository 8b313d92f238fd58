//! Which cluster a server is, and which release of ACM it has.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::collect::Request;
use super::needs::Side;
use super::server::{ApiServer, Query, Taker};
use crate::api::kube::names::is_subdomain;
use crate::api::ocm::api::{CLUSTER_GROUP, POLICY_GROUP};
use crate::fleet::snapshot::Origin;
use crate::map;
use crate::yaml::{Node, Text};

const OPERATOR_GROUP: &str = "operator.open-cluster-management.io";

/// Where a cluster shows its name, the best first: a group, a kind, and the name of an object.
const NAMING: [(&str, &str, &str); 3] = [
    (CLUSTER_GROUP, "ClusterClaim", "name"),
    (OPERATOR_GROUP, "Klusterlet", "klusterlet"),
    (POLICY_GROUP, "ConfigurationPolicy", ""),
];

/// Keeps the one value that each object is asked for.
struct Values;

impl Taker for Values {
    fn take(&self, object: Node) -> Option<Node> {
        let value = match object.object_kind() {
            "ClusterClaim" => object["spec"]["value"].text(),
            "Klusterlet" => object["spec"]["clusterName"].text(),
            "MultiClusterHub" => object["status"]["currentVersion"].text(),
            _ => object.namespace(),
        };
        Some(map! { "value" => value })
    }

    fn give_back(&self, _: Vec<Node>) {}
}

/// The objects that tell the name and the release do not go into the export.
pub(super) fn origin(server: &dyn ApiServer, request: &Request) -> anyhow::Result<Origin> {
    let mut origin = Origin {
        date: Some(Timestamp::now()),
        is_hub: request.side == Side::Hub,
        ..Origin::default()
    };
    for source in NAMING {
        origin.cluster = only_value(server, source)?.filter(|it| is_subdomain(it));
        if origin.cluster.is_some() {
            break;
        }
    }
    if origin.cluster.is_none() {
        origin.cluster = request.name.map(Text::from);
    }
    if origin.is_hub {
        origin.acm_version = only_value(server, (OPERATOR_GROUP, "MultiClusterHub", ""))?;
    }
    Ok(origin)
}

fn only_value(
    server: &dyn ApiServer,
    (group, kind, name): (&str, &str, &str),
) -> anyhow::Result<Option<Text>> {
    let served = server.kind(group, kind).ok().and_then(|it| it.versions);
    let Some(version) = served.into_iter().flatten().next() else {
        return Ok(None);
    };
    let query = Query {
        group: group.into(),
        kind: kind.into(),
        version,
        namespace: "".into(),
        name: name.into(),
    };
    let answers = server.fetch(vec![query], &Values)?;
    let objects = answers
        .iter()
        .filter_map(|it| it.objects.as_ref().ok())
        .flatten();
    let mut values = BTreeSet::from_iter(objects.map(|it| Text::from(it["value"].text())));
    Ok(values
        .pop_first()
        .filter(|it| !it.is_empty() && values.is_empty()))
}
