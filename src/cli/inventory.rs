//! The options that describe a fleet, for the commands that take an inventory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::session::Session;
use crate::api::kube::object::exported_objects;
use crate::api::ocm::cluster::ManagedCluster;
use crate::diagnostic::{Code, Report, Span};
use crate::files;
use crate::fleet::snapshot::{self, Agent, Coverage, GatheredNamespaces, Inventory, Snapshot};
use crate::project::{SETTINGS_FILE, repository_boundary};
use crate::yaml::{self, Node};

#[derive(clap::Args)]
#[command(next_help_heading = "Fleet")]
#[group(skip)]
pub struct Arguments {
    /// What `kubectl get managedclusters,managedclustersets,managedclustersetbindings,placements
    /// -A -o yaml` prints, and whatever hub templates read; a file or a directory, repeatable
    #[arg(id = "inventory", long, value_name = "PATH")]
    pub files: Vec<PathBuf>,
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

    /// The hub and its clusters. Without an inventory it is empty.
    pub fn load(&self, session: &Session, report: &mut Report) -> Snapshot {
        if !self.spoke.is_empty() {
            self.require_inventory(session);
        }
        if self.files(session).is_empty() {
            return Snapshot::empty(self.now);
        }
        // An empty inventory is reported unless an error explains it, which only its own can.
        let mut own_report = Report::default();
        let mut inventory = read_inventory(session, self.files(session), &mut own_report);
        self.apply_spokes(&mut inventory, session, &mut own_report);
        report.append(own_report);
        Snapshot::new(inventory, true, self.now)
    }

    /// The same from an earlier version of the hub's exports, unless that has errors.
    pub fn load_earlier(&self, session: &Session, files: &[PathBuf]) -> Option<Snapshot> {
        let (mut inventory, report) = Report::gather(|it| read_inventory(session, files, it));
        // It may lack a cluster that has an export now.
        self.apply_spokes(&mut inventory, session, &mut Report::default());
        (!report.has_errors()).then(|| Snapshot::new(inventory, true, self.now))
    }

    /// As [`Self::load`], but without an inventory it has the clusters that have exports.
    pub fn load_or_spokes(&self, session: &Session, report: &mut Report) -> Snapshot {
        if !self.files(session).is_empty() {
            return self.load(session, report);
        }
        let spokes = self.spokes(session);
        if spokes.is_empty() {
            return Snapshot::empty(self.now);
        }
        let clusters = spokes.iter().map(|(name, _)| ManagedCluster::named(name));
        let mut inventory = Inventory::new(clusters.collect(), report);
        for (name, spoke) in self.read_spokes(session, report) {
            inventory.spokes.insert(name.into(), spoke);
        }
        Snapshot::new(inventory, false, self.now)
    }

    fn read_spokes<'a>(
        &'a self,
        session: &'a Session,
        report: &mut Report,
    ) -> Vec<(&'a str, snapshot::Spoke)> {
        let mut by_cluster: BTreeMap<&str, Vec<&Path>> = BTreeMap::new();
        for (cluster, file) in self.spokes(session) {
            by_cluster.entry(cluster).or_default().push(file);
        }
        let mut spokes = Vec::new();
        for (cluster, paths) in by_cluster {
            let (objects, gathered) = read_objects(session, &paths, report);
            let mut spoke = snapshot::Spoke::new(objects, report);
            spoke.coverage.gathered = gathered;
            check_objects(&spoke, report);
            spokes.push((cluster, spoke));
        }
        spokes
    }

    /// Adds the export of each cluster that `--spoke` names, whose claims replace the hub's.
    fn apply_spokes(&self, inventory: &mut Inventory, session: &Session, report: &mut Report) {
        let agent = self.agent();
        for (name, spoke) in self.read_spokes(session, report) {
            let Some(index) = report.accept(inventory.find_cluster(name)) else {
                continue;
            };
            let cluster = &mut inventory.clusters[index];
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

fn read_inventory(session: &Session, files: &[PathBuf], report: &mut Report) -> Inventory {
    let paths = Vec::from_iter(files.iter().map(PathBuf::as_path));
    let (exported, gathered) = read_objects(session, &paths, report);
    let mut inventory = Inventory::new(exported, report);
    inventory.coverage.gathered = gathered;
    inventory
}

/// An object that cannot be filed would count as missing.
fn check_objects(spoke: &snapshot::Spoke, report: &mut Report) {
    let in_namespaces = spoke.objects.iter().filter(|it| !it.namespace().is_empty());
    let namespaced = FxHashSet::from_iter(in_namespaces.map(|it| (it.group(), it.object_kind())));
    for object in &spoke.objects {
        let (group, kind) = (object.group(), object.object_kind());
        let is_namespaced = || {
            let known = spoke.coverage.is_namespaced(group, kind);
            known.unwrap_or_else(|| namespaced.contains(&(group, kind)))
        };
        let message = if !object.has_identity() {
            "this needs `apiVersion`, `kind` and `metadata.name`".into()
        } else if object.namespace().is_empty() && is_namespaced() {
            format!("this `{kind}` needs `metadata.namespace`")
        } else {
            continue;
        };
        let error = Code::InvalidInventory.at(object.span, message);
        return report.push(error.help("give `--spoke` what `policy-generator export` writes"));
    }
}

/// The objects of one server's files, and of the YAML and JSON files below its directories.
fn read_objects(
    session: &Session,
    paths: &[&Path],
    report: &mut Report,
) -> (Vec<Node>, GatheredNamespaces) {
    let (mut objects, mut gathered) = (Vec::new(), GatheredNamespaces::default());
    for &path in paths {
        let directory = session.find(path).ok().filter(|found| found.is_directory());
        let files = match &directory {
            Some(found) => {
                let boundary = repository_boundary(session.workspace.engine, &found.path);
                files::data_files_below(&found.path, boundary.as_ref(), report)
            }
            None => vec![path.to_path_buf()],
        };
        if files.is_empty() && !report.has_errors() {
            let message = format!("`{}` holds no YAML or JSON file", path.display());
            let error = Code::InvalidInventory.at(Span::NONE, message);
            report.push(error.help("name an export"));
        }
        for file in files {
            for document in report.accept(session.documents(&file)).unwrap_or_default() {
                let mut found = exported_objects(document.clone());
                if directory.is_some() {
                    // A must-gather also has reports, and answers that are no objects.
                    found.retain(|it| Coverage::is_document(it) || it.resembles_object());
                }
                gathered.note(&file, &document, &found);
                objects.append(&mut found);
            }
        }
    }
    (objects, gathered)
}
