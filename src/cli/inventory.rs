//! The options that describe a fleet, for `preview`, `diff` and `migrate`.

use std::path::{Path, PathBuf};

use super::session::Session;
use crate::diagnostic::{Code, Report, Span, closest};
use crate::fleet::{Agent, Inventory};
use crate::kube::object::{expand_lists, is_object_list};
use crate::yaml::{self, Node};

#[derive(clap::Args)]
#[command(next_help_heading = "Fleet")]
#[group(skip)]
pub struct Arguments {
    /// What `kubectl get managedclusters,managedclustersets,managedclustersetbindings,placements -A -o yaml` prints
    #[arg(id = "inventory", long, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Take a cluster's claims from its own ClusterClaims and ClusterProperties
    #[arg(long, value_name = "NAME=FILE", value_parser = spoke, requires = "inventory")]
    spoke: Vec<(String, PathBuf)>,
    /// The agent's gates for --spoke, such as ClusterProperty=true
    #[arg(long, value_name = "GATE=BOOL", value_delimiter = ',', value_parser = gate)]
    feature_gates: Vec<(String, bool)>,
    /// The agent's limit on claims that are not reserved, for --spoke
    #[arg(long, value_name = "N", default_value_t = 20)]
    max_custom_cluster_claims: usize,
    /// The agent's endings of claims that are always reported, for --spoke
    #[arg(long, value_name = "SUFFIX", value_delimiter = ',')]
    reserved_cluster_claim_suffixes: Vec<String>,
    /// The time at which to judge `tolerationSeconds`, such as 2027-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    pub now: Option<jiff::Timestamp>,
}

fn spoke(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=')
        .map(|(name, file)| (name.into(), file.into()))
        .ok_or("write it as NAME=FILE")
}

fn gate(text: &str) -> Result<(String, bool), &'static str> {
    let (name, value) = text
        .split_once('=')
        .ok_or("write it as GATE=true or GATE=false")?;
    let known = ["ClusterClaim", "ClusterProperty"]
        .into_iter()
        .find(|known| known.eq_ignore_ascii_case(name.trim()));
    Ok((
        known
            .ok_or("the gates are ClusterClaim and ClusterProperty")?
            .into(),
        yaml::boolean(value).ok_or("a gate is true or false")?,
    ))
}

impl Arguments {
    /// The inventory, if one is named.
    pub fn load(&self, session: &Session, report: &mut Report) -> Option<Inventory> {
        self.files.first()?;
        let mut own = Report::default();
        let objects = |path: &Path, report: &mut Report| -> Vec<Node> {
            expand_lists(
                &report.accept(session.documents(path)).unwrap_or_default(),
                is_object_list,
            )
        };
        let exported = self
            .files
            .iter()
            .flat_map(|path| objects(path, &mut own))
            .collect();
        let mut inventory = Inventory::new(exported, &mut own);
        let agent = self.agent();
        let names: std::collections::BTreeSet<&str> =
            self.spoke.iter().map(|(name, _)| name.as_str()).collect();
        for name in names {
            let files = self.spoke.iter().filter(|(other, _)| other == name);
            let objects: Vec<Node> = files
                .flat_map(|(_, path)| objects(path, &mut own))
                .collect();
            let Some(index) = own.accept(find_cluster(&inventory, name)) else {
                continue;
            };
            if let Some(cluster) = own.accept(agent.report(&inventory.clusters[index], &objects)) {
                inventory.clusters[index] = cluster;
            }
        }
        report.append(own);
        Some(inventory)
    }

    fn agent(&self) -> Agent {
        let gate = |name: &str| {
            self.feature_gates
                .iter()
                .rfind(|(gate, _)| gate == name)
                .map(|(_, is_on)| *is_on)
        };
        Agent {
            reads_claims: gate("ClusterClaim").unwrap_or(true),
            reads_properties: gate("ClusterProperty").unwrap_or(false),
            max_custom_claims: self.max_custom_cluster_claims,
            reserved_suffixes: self.reserved_cluster_claim_suffixes.clone(),
        }
    }
}

pub fn find_cluster(inventory: &Inventory, name: &str) -> crate::diagnostic::Result<usize> {
    inventory.position(name).ok_or_else(|| {
        let error =
            Code::InvalidInventory.at(Span::NONE, format!("the inventory has no cluster `{name}`"));
        match closest(
            name,
            inventory
                .clusters
                .iter()
                .map(|cluster| cluster.name.as_str()),
        ) {
            Some(meant) => error.help(format!("did you mean `{meant}`?")),
            None => error,
        }
    })
}
