//! The options that describe a fleet, for the commands that take an inventory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::session::Session;
use crate::diagnostic::{Code, Report, Span};
use crate::files;
use crate::fleet::{self, Agent, Inventory};
use crate::kube::object::exported_objects;
use crate::ocm::cluster::ManagedCluster;
use crate::project::SETTINGS_FILE;
use crate::yaml::{self, Node};

#[derive(clap::Args)]
#[command(next_help_heading = "Fleet")]
#[group(skip)]
pub struct Arguments {
    /// What `kubectl get managedclusters,managedclustersets,managedclustersetbindings,placements
    /// -A -o yaml` prints, and whatever hub templates read; a file or a directory, repeatable
    #[arg(id = "inventory", long, value_name = "PATH")]
    files: Vec<PathBuf>,
    /// A cluster's own objects: its ClusterClaims, ClusterProperties and what its templates read
    #[arg(long, value_name = "NAME=PATH", value_parser = parse_spoke)]
    spoke: Vec<Spoke>,
    /// The agent's gates for --spoke, such as ClusterProperty=true
    #[arg(long, value_name = "GATE=BOOL", value_delimiter = ',', value_parser = parse_gate)]
    feature_gates: Vec<Gate>,
    /// The agent's limit on claims that are not reserved, for --spoke
    #[arg(long, value_name = "N", default_value_t = 20)]
    max_custom_cluster_claims: usize,
    /// The agent's endings of claims that are always reported, for --spoke
    #[arg(long, value_name = "SUFFIX", value_delimiter = ',')]
    reserved_cluster_claim_suffixes: Vec<String>,
    /// The time at which to judge `tolerationSeconds` and resolve templates, such as
    /// 2027-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    pub now: Option<jiff::Timestamp>,
}

/// An export from a managed cluster.
#[derive(Clone)]
struct Spoke {
    cluster: String,
    file: PathBuf,
}

/// A feature gate of the agent, and whether it is on.
#[derive(Clone, Copy)]
enum Gate {
    ClusterClaim(bool),
    ClusterProperty(bool),
}

fn missing(option: &str, setting: &str) -> ! {
    let message = format!("this needs `{option}`, or `{setting}` in `{SETTINGS_FILE}`\n");
    clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).exit()
}

fn parse_spoke(text: &str) -> Result<Spoke, &'static str> {
    let (cluster, file) = text.split_once('=').unwrap_or_default();
    if cluster.is_empty() || file.is_empty() {
        return Err("write it as NAME=PATH");
    }
    Ok(Spoke {
        cluster: cluster.into(),
        file: file.into(),
    })
}

fn parse_gate(text: &str) -> Result<Gate, &'static str> {
    let (name, value) = text
        .split_once('=')
        .ok_or("write it as GATE=true or GATE=false")?;
    let is_on = yaml::boolean(value).ok_or("a gate is true or false");
    match name.trim().to_ascii_lowercase().as_str() {
        "clusterclaim" => Ok(Gate::ClusterClaim(is_on?)),
        "clusterproperty" => Ok(Gate::ClusterProperty(is_on?)),
        _ => Err("the gates are ClusterClaim and ClusterProperty"),
    }
}

impl Arguments {
    /// The hub's exports: those that are named, or else those of the settings.
    pub fn files<'a>(&'a self, session: &'a Session) -> &'a [PathBuf] {
        if self.files.is_empty() {
            &session.workspace.settings.inventory
        } else {
            &self.files
        }
    }

    /// The same for the clusters' exports. Those of the settings are of their own hub's clusters.
    fn spokes<'a>(&'a self, session: &'a Session) -> Vec<(&'a str, &'a Path)> {
        if self.spoke.is_empty() && self.files.is_empty() {
            let spokes = session.workspace.settings.spokes.iter();
            return spokes.map(|(name, path)| (&**name, &**path)).collect();
        }
        let spokes = self.spoke.iter();
        spokes.map(|it| (&*it.cluster, &*it.file)).collect()
    }

    /// Stops with a usage error unless there is an inventory.
    pub fn require_inventory(&self, session: &Session) {
        if self.files(session).is_empty() {
            missing("--inventory PATH", "inventory");
        }
    }

    /// The same for an export of some cluster.
    pub fn require_spoke(&self, session: &Session) {
        if self.spokes(session).is_empty() {
            missing("--spoke NAME=PATH", "spokes");
        }
    }

    /// The inventory, if there is one.
    pub fn load(&self, session: &Session, report: &mut Report) -> Option<Inventory> {
        if !self.spoke.is_empty() {
            self.require_inventory(session);
        }
        if self.files(session).is_empty() {
            return None;
        }
        // An empty inventory is reported unless an error explains it, which only its own can.
        let mut own_report = Report::default();
        let mut exported = Vec::new();
        for path in self.files(session) {
            exported.extend(read_objects(session, path, &mut own_report));
        }
        let mut inventory = Inventory::new(exported, &mut own_report);
        self.apply_spokes(&mut inventory, session, &mut own_report);
        report.append(own_report);
        Some(inventory)
    }

    /// The inventory and `true`. Without one, it is just the clusters that have exports.
    pub fn load_or_spokes(&self, session: &Session, report: &mut Report) -> (Inventory, bool) {
        if !self.files(session).is_empty() {
            return (self.load(session, report).unwrap_or_default(), true);
        }
        let spokes = self.spokes(session);
        if spokes.is_empty() {
            return Default::default();
        }
        let clusters = spokes.iter().map(|(name, _)| ManagedCluster::named(name));
        let mut inventory = Inventory::new(clusters.collect(), report);
        for (name, objects) in self.read_spokes(session, report) {
            let spoke = fleet::Spoke::new(objects, report);
            inventory.spokes.insert(name.into(), spoke);
        }
        (inventory, false)
    }

    fn read_spokes<'a>(
        &'a self,
        session: &'a Session,
        report: &mut Report,
    ) -> BTreeMap<&'a str, Vec<Node>> {
        let mut by_cluster: BTreeMap<&str, Vec<Node>> = BTreeMap::new();
        for (cluster, file) in self.spokes(session) {
            let objects = read_objects(session, file, report);
            if let Some(stray) = objects.iter().find(|object| !object.has_identity()) {
                let message = "this needs `apiVersion`, `kind` and `metadata.name`";
                let error = Code::InvalidInventory.at(stray.span, message);
                report.push(error.help("give `--spoke` what `policy-generator export` writes"));
            }
            by_cluster.entry(cluster).or_default().extend(objects);
        }
        by_cluster
    }

    /// Adds the export of each cluster that `--spoke` names, whose claims replace the hub's.
    fn apply_spokes(&self, inventory: &mut Inventory, session: &Session, report: &mut Report) {
        let agent = self.agent();
        for (name, objects) in self.read_spokes(session, report) {
            let Some(index) = report.accept(inventory.find_cluster(name)) else {
                continue;
            };
            let (cluster, spoke) = (
                &mut inventory.clusters[index],
                fleet::Spoke::new(objects, report),
            );
            if !spoke.is_silent_on_claims()
                && let Some(reported) = report.accept(agent.report(cluster, &spoke.objects))
            {
                *cluster = reported;
            }
            inventory.spokes.insert(name.into(), spoke);
        }
    }

    fn agent(&self) -> Agent {
        let mut agent = Agent {
            reads_claims: true,
            reads_properties: false,
            max_custom_claims: self.max_custom_cluster_claims,
            reserved_suffixes: self.reserved_cluster_claim_suffixes.clone(),
        };
        for gate in &self.feature_gates {
            match *gate {
                Gate::ClusterClaim(is_on) => agent.reads_claims = is_on,
                Gate::ClusterProperty(is_on) => agent.reads_properties = is_on,
            }
        }
        agent
    }
}

/// The objects of a file, or of the YAML and JSON files below a directory.
fn read_objects(session: &Session, path: &Path, report: &mut Report) -> Vec<Node> {
    let mut paths = vec![path.to_path_buf()];
    let directory = session.find(path).ok().filter(|found| found.is_directory());
    if let Some(found) = &directory {
        paths = files::files_below(&found.path, report);
        paths.retain(|path| files::has_yaml_extension(path) || files::has_json_extension(path));
        paths.sort();
        if paths.is_empty() {
            let message = format!("`{}` holds no YAML or JSON file", path.display());
            report.push(
                Code::InvalidInventory
                    .at(Span::NONE, message)
                    .help("name an export"),
            );
        }
    }
    let mut documents = Vec::new();
    for path in paths {
        documents.extend(report.accept(session.documents(&path)).unwrap_or_default());
    }
    let mut objects = Vec::with_capacity(documents.len());
    for document in documents {
        objects.extend(exported_objects(document));
    }
    if directory.is_some() {
        // A must-gather also has reports, and answers of the server that are no objects.
        objects.retain(Node::has_identity);
    }
    objects
}
