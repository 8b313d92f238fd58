//! The options that describe a fleet, for the commands that take an inventory.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use super::exit::BadUsage;
use super::exports::{self, ReadSpoke};
use super::output::text::{count, some_of};
use super::session::Session;
use crate::api::ocm::cluster::ManagedCluster;
use crate::diagnostic::{Code, Report, Span, closest};
use crate::fleet::snapshot::{Agent, Inventory, Snapshot};
use crate::project::SETTINGS_FILE;
use crate::yaml::{self, Text};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Fleet")]
#[group(skip)]
pub struct Arguments {
    /// The hub's export, from `export --hub`; a file or a directory, repeatable
    #[arg(id = "inventory", long, value_name = "PATH")]
    pub files: Vec<PathBuf>,
    /// A managed cluster's export, from `export`; repeatable
    #[arg(long, value_name = "NAME=PATH", value_parser = parse_spoke)]
    spoke: Vec<Spoke>,
    /// A directory in which each NAME.yaml, NAME.json or NAME/ is as --spoke NAME=PATH
    #[arg(long, value_name = "DIR")]
    spokes: Vec<PathBuf>,
    /// The agent's gates for --spoke, such as ClusterProperty=true
    #[arg(long, value_name = "GATE=BOOL", value_delimiter = ',', value_parser = parse_gate, hide_short_help = true)]
    feature_gates: Vec<Gate>,
    /// The agent's limit on claims that are not reserved, for --spoke [default: 20]
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_custom_cluster_claims: Option<usize>,
    /// The agent's endings of claims that are always reported, for --spoke
    #[arg(
        long,
        value_name = "SUFFIX",
        value_delimiter = ',',
        hide_short_help = true
    )]
    reserved_cluster_claim_suffixes: Vec<String>,
    /// The time at which to judge `tolerationSeconds` and resolve templates, such as
    /// 2027-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    pub now: Option<Timestamp>,
    /// The only clusters whose exports are wanted, unless it is empty.
    #[arg(skip)]
    only: Vec<String>,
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

fn require(is_given: bool, option: &str, setting: &str) -> Result<(), BadUsage> {
    let message = || format!("this needs `{option}`, or `{setting}` in `{SETTINGS_FILE}`");
    is_given.then_some(()).ok_or_else(|| BadUsage(message()))
}

fn age(time: SignedDuration) -> String {
    match usize::try_from(time.as_mins()).unwrap_or_default() {
        minutes @ ..120 => count(minutes, "minute"),
        minutes @ ..2880 => count(minutes / 60, "hour"),
        minutes => count(minutes / 1440, "day"),
    }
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

    /// Leaves out the exports of all other clusters, unless none is named.
    pub fn only(&self, clusters: &[String]) -> Self {
        Self {
            only: clusters.to_vec(),
            ..self.clone()
        }
    }

    fn names_spokes(&self) -> bool {
        !self.spoke.is_empty() || !self.spokes.is_empty()
    }

    fn spokes_of_settings<'a>(&self, session: &'a Session) -> &'a [(Text, PathBuf)] {
        if self.names_spokes() {
            return &[];
        }
        &session.workspace.settings.spokes
    }

    pub fn require_inventory(&self, session: &Session) -> Result<(), BadUsage> {
        require(
            !self.files(session).is_empty(),
            "--inventory PATH",
            "inventory",
        )
    }

    /// Fails unless there is an export of some cluster.
    pub fn require_spoke(&self, session: &Session) -> Result<(), BadUsage> {
        require(
            self.names_spokes() || !self.spokes_of_settings(session).is_empty(),
            "--spoke NAME=PATH",
            "spokes",
        )
    }

    /// For a command that takes a cluster's export only beside the hub's.
    pub fn require_inventory_for_spokes(&self, session: &Session) -> Result<(), BadUsage> {
        if self.names_spokes() {
            self.require_inventory(session)
        } else {
            Ok(())
        }
    }

    /// The hub and its clusters. Without an inventory it is empty.
    pub fn load(&self, session: &Session, report: &mut Report) -> Snapshot {
        if self.files(session).is_empty() {
            return self.snapshot(session, Inventory::default(), false);
        }
        // An empty inventory is reported unless an error explains it, which only its own can.
        let mut own_report = Report::default();
        let mut inventory = read_inventory(session, self.files(session), &mut own_report);
        if self.files.is_empty() {
            for error in own_report.iter_mut() {
                error.span = error.span.or(session.workspace.settings.inventory_span);
            }
        }
        let left_out = self.apply_spokes(&mut inventory, session, &mut own_report);
        if !self.files.is_empty() && !self.spokes_of_settings(session).is_empty() {
            let mut note = format!(
                "the settings give {}",
                count(inventory.spokes.len(), "spoke")
            );
            if !left_out.is_empty() {
                note += &format!(
                    "; not used, as this inventory lacks the cluster: {}",
                    some_of(left_out.iter().map(Text::as_str), 5)
                );
            }
            session.note(&note);
        }
        report.append(own_report);
        self.note_ages(session, &inventory);
        self.snapshot(session, inventory, true)
    }

    /// The same from an earlier version of the hub's exports, unless that has errors.
    pub fn load_earlier(&self, session: &Session, files: &[PathBuf]) -> Option<Snapshot> {
        let (mut inventory, report) = Report::gather(|it| read_inventory(session, files, it));
        // It may lack a cluster that has an export now.
        self.apply_spokes(&mut inventory, session, &mut Report::default());
        (!report.has_errors()).then(|| self.snapshot(session, inventory, true))
    }

    /// As [`Self::load`], but without an inventory it has the clusters that have exports.
    pub fn load_or_spokes(&self, session: &Session, report: &mut Report) -> Snapshot {
        if !self.files(session).is_empty() {
            return self.load(session, report);
        }
        let spokes = self.read_spokes(session, report);
        if spokes.is_empty() {
            return self.snapshot(session, Inventory::default(), false);
        }
        let clusters = spokes.iter().map(|it| ManagedCluster::named(&it.name));
        let mut inventory = Inventory::new(clusters.collect(), report);
        for it in spokes {
            inventory
                .spoke_dates
                .extend(it.origins.iter().filter_map(|it| it.date));
            inventory.spokes.insert(it.name, it.spoke);
        }
        self.note_ages(session, &inventory);
        self.snapshot(session, inventory, false)
    }

    fn snapshot(&self, session: &Session, inventory: Inventory, knows_hub: bool) -> Snapshot {
        Snapshot::new(inventory, knows_hub, self.now).on_release(session.workspace.settings.release)
    }

    fn read_spokes(&self, session: &Session, report: &mut Report) -> Vec<ReadSpoke> {
        let mut all = self.spokes_of_settings(session).to_vec();
        all.extend(
            self.spoke
                .iter()
                .map(|it| (Text::from(&it.cluster), it.file.clone())),
        );
        for directory in &self.spokes {
            all.extend(exports::spokes_in(session, directory, report));
        }
        let mut named: BTreeMap<Text, Vec<PathBuf>> = BTreeMap::new();
        for (cluster, path) in all {
            named.entry(cluster).or_default().push(path);
        }
        let wanted = &self.only;
        for cluster in wanted.iter().filter(|it| !named.contains_key(it.as_str())) {
            let error =
                Code::InvalidInventory.at(Span::NONE, format!("there is no export of `{cluster}`"));
            report.push(
                error.help(match closest(cluster, named.keys().map(Text::as_str)) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => "name one with `--spoke NAME=PATH`".into(),
                }),
            );
        }
        named.retain(|name, _| wanted.is_empty() || wanted.iter().any(|it| it == name));
        exports::read_spokes(session, named, report)
    }

    /// Adds the export of each cluster that has one, whose claims replace the hub's. The result has the
    /// clusters of the settings that another inventory than theirs lacks.
    fn apply_spokes(
        &self,
        inventory: &mut Inventory,
        session: &Session,
        report: &mut Report,
    ) -> Vec<Text> {
        let (agent, mut left_out) = (self.agent(session), Vec::new());
        for ReadSpoke {
            name,
            spoke,
            claims,
            origins,
        } in self.read_spokes(session, report)
        {
            let found = inventory.find_cluster(&name);
            if found.is_err() && !self.files.is_empty() && !self.names_spokes() {
                left_out.push(name);
                continue;
            }
            let Some(index) = report.accept(found) else {
                continue;
            };
            let cluster = &mut inventory.clusters[index];
            if let Some(claims) = claims
                && let Some(reported) = report.accept(agent.report(cluster, &claims))
            {
                *cluster = reported;
            }
            inventory
                .spoke_dates
                .extend(origins.iter().filter_map(|it| it.date));
            inventory.spokes.insert(name, spoke);
        }
        left_out
    }

    fn note_ages(&self, session: &Session, inventory: &Inventory) {
        let now = self.now.unwrap_or_else(Timestamp::now);
        let of_hub = inventory.date();
        let of_clusters = match inventory.spoke_dates.len() {
            1 => "the cluster's export",
            _ => "the oldest export of a cluster",
        };
        let mut parts = Vec::new();
        for (subject, date) in [
            ("the inventory", of_hub),
            (of_clusters, inventory.spoke_dates.iter().copied().min()),
        ] {
            if let Some(date) = date {
                parts.push(format!(
                    "{subject} is {} old ({})",
                    age(now.duration_since(date)),
                    date.strftime("%F")
                ));
            }
        }
        if !parts.is_empty() {
            session.note(&parts.join("; "));
        }
    }

    fn agent(&self, session: &Session) -> Agent {
        let settings = &session.workspace.settings.agent;
        let mut suffixes = &self.reserved_cluster_claim_suffixes;
        if suffixes.is_empty() {
            suffixes = &settings.reserved_cluster_claim_suffixes;
        }
        let most = self
            .max_custom_cluster_claims
            .or(settings.max_custom_cluster_claims);
        let mut agent = Agent {
            reads_claims: settings.feature_gates.cluster_claim.unwrap_or(true),
            reads_properties: settings.feature_gates.cluster_property.unwrap_or(false),
            max_custom_claims: most.unwrap_or(20),
            reserved_suffixes: suffixes.clone(),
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

pub(super) fn read_inventory(
    session: &Session,
    files: &[PathBuf],
    report: &mut Report,
) -> Inventory {
    let files = exports::files_of(session, files, report);
    let (exported, gathered) = exports::objects_of(&files, |it| it.documents(session), report);
    let mut inventory = Inventory::new(exported, report);
    inventory.coverage.gathered = gathered;
    for origin in inventory.coverage.origins.iter().filter(|it| !it.is_hub) {
        let error = Code::InvalidInventory.at(
            origin.span,
            "this export is of a managed cluster, but is given for the hub",
        );
        report.push(error.help("give it as `--spoke`, or make it with `export --hub`"));
    }
    inventory
}
