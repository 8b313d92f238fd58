//! `preview`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::json;

use crate::cli::output::text::{count, printable, some_of, table};
use crate::cli::session::Session;
use crate::cli::{Exit, inventory};
use crate::diagnostic::{Report, closest};
use crate::fleet::{self, Cluster, Concern, Hub, Outcome, PolicyReach, Preview};
use crate::work;

/// With more clusters than this, their IDs are summed up by ClusterSet.
const MOST_CLUSTERS_LISTED: usize = 50;

#[derive(clap::Args)]
#[command(mut_arg("inventory", |argument| argument.required(true)))]
pub struct Arguments {
    /// Kustomization directories, generator files, rendered YAML or `-`
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// Explain why this cluster does or does not get each policy
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// Explain why each cluster does or does not get this policy, given as NAME or NAMESPACE/NAME
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Keep to the clusters whose `clusterset.k8s.io` claim is ID
    #[arg(long, value_name = "ID")]
    clusterset_id: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    fleet: inventory::Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "table")]
    Text,
    Json,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let ((sources, mut report), (inventory, inventory_report)) = work::both(
        true,
        || Report::gather(|report| session.load(&arguments.sources, report)),
        || Report::gather(|report| arguments.fleet.load(session, report).unwrap_or_default()),
    );
    let (sources, inventory) = (&(sources), &(inventory));
    report.append(inventory_report);
    fleet::check_namespaces(sources, &mut report);
    let mut view = match &arguments.clusterset_id {
        Some(id) => fleet::keep_to_cluster_set(&inventory.clusters, id, &mut report),
        None => Vec::from_iter(0..inventory.clusters.len()),
    };
    let chosen = arguments
        .cluster
        .as_ref()
        .and_then(|name| report.accept(inventory::find_cluster(inventory, name)));
    if !session.show(&report) {
        return Ok(Exit::Failure);
    }
    let preview = &(Preview::new(&Hub::new(inventory, sources, arguments.fleet.now), sources));
    let policies = choose_policies(preview, arguments.policy.as_deref())?;
    let mut concerns = fleet::review(preview, &view);
    if let Some(chosen) = chosen {
        anyhow::ensure!(
            view.contains(&chosen),
            "`{}` is not in that ClusterSet",
            inventory.clusters[chosen].name
        );
        view = vec![chosen];
        concerns.retain(|concern| concern.clusters.contains(&inventory.clusters[chosen].name));
    }
    if arguments.policy.is_some() {
        let is_about = |concern: &Concern, name: String| {
            concern
                .policy
                .as_ref()
                .map_or(concern.message.contains(&name), |own| *own == name)
        };
        concerns.retain(|concern| {
            policies
                .iter()
                .any(|policy| is_about(concern, policy.full_name()))
        });
    }
    let page = Page {
        clusters: preview.clusters,
        view,
        policies,
        concerns,
        explains: chosen.is_some() || arguments.policy.is_some(),
    };
    match arguments.format {
        Format::Json => session.write(|out| page.write_json(out)),
        Format::Text if page.explains => session.print([page.explanations(), page.findings()]),
        Format::Text => session.print([page.summary(), page.identities(), page.findings()]),
    }?;
    Exit::Success.now()
}

fn choose_policies<'a>(
    preview: &'a Preview<'a>,
    wanted: Option<&str>,
) -> anyhow::Result<Vec<&'a PolicyReach<'a>>> {
    let is_wanted = |policy: &&PolicyReach| {
        wanted.is_none_or(|name| name == policy.object.name() || name == policy.full_name())
    };
    let policies: Vec<_> = preview.policies.iter().filter(is_wanted).collect();
    if let Some(name) = wanted.filter(|_| policies.is_empty()) {
        let meant = closest(
            name,
            preview.policies.iter().map(|policy| policy.object.name()),
        );
        anyhow::bail!(
            "the sources have no policy `{name}`{}",
            meant
                .map(|meant| format!("; did you mean `{meant}`?"))
                .unwrap_or_default()
        );
    }
    Ok(policies)
}

/// What is to be shown.
struct Page<'a> {
    clusters: &'a [Cluster],
    /// Indexes of `clusters`.
    view: Vec<usize>,
    policies: Vec<&'a PolicyReach<'a>>,
    concerns: Vec<Concern>,
    explains: bool,
}

impl Page<'_> {
    fn with(&self, policy: &PolicyReach, test: impl Fn(Outcome) -> bool) -> Vec<usize> {
        self.view
            .iter()
            .copied()
            .filter(|&index| test(policy.outcomes[index]))
            .collect()
    }

    fn names(&self, indexes: &[usize]) -> String {
        some_of(
            indexes
                .iter()
                .map(|&index| self.clusters[index].name.as_str()),
            5,
        )
    }

    fn summary(&self) -> String {
        let rows = work::map(&self.policies, work::MANY, |policy| {
            let number =
                |outcome: Outcome| self.with(policy, |own| own == outcome).len().to_string();
            let clusters = self.with(policy, Outcome::is_present);
            let names = if clusters.is_empty() {
                "-".into()
            } else {
                self.names(&clusters)
            };
            [
                policy.full_name(),
                number(Outcome::Inform),
                number(Outcome::Enforce),
                number(Outcome::Undetermined),
                names,
            ]
        });
        let mut out = table(
            ["POLICY", "INFORM", "ENFORCE", "UNDETERMINED", "CLUSTERS"],
            rows,
        );
        for policy in &self.policies {
            let undetermined = self.with(policy, |outcome| outcome == Outcome::Undetermined);
            if let Some(&first) = undetermined.first() {
                let why = policy.explain(self.clusters, first).join("; ");
                out += &format!(
                    "\n{}\n",
                    printable(&format!(
                        "{} is undetermined on {}: {why}",
                        policy.full_name(),
                        self.names(&undetermined)
                    ))
                );
            }
        }
        out
    }

    fn identities(&self) -> String {
        let or_dash = |id: Option<&str>| id.unwrap_or("-").to_string();
        let clusters = || {
            self.view
                .iter()
                .map(|&index| (index, &self.clusters[index]))
        };
        if self.view.len() <= MOST_CLUSTERS_LISTED {
            let row = |(index, cluster): (usize, &Cluster)| {
                let policies = self
                    .policies
                    .iter()
                    .filter(|policy| policy.outcomes[index].is_present())
                    .count();
                [
                    cluster.name.to_string(),
                    or_dash(cluster.id()),
                    or_dash(cluster.cluster_set_id()),
                    policies.to_string(),
                ]
            };
            return format!(
                "\n{}",
                table(
                    ["CLUSTER", "ID", "CLUSTERSET ID", "POLICIES"],
                    clusters().map(row)
                )
            );
        }
        let mut sets: BTreeMap<_, [usize; 2]> = BTreeMap::new();
        for (_, cluster) in clusters() {
            sets.entry(cluster.cluster_set_id()).or_default()
                [usize::from(cluster.id().is_none())] += 1;
        }
        let rows = sets.into_iter().map(|(id, [with, without])| {
            [
                or_dash(id),
                (with + without).to_string(),
                without.to_string(),
            ]
        });
        format!(
            "\n{}`--cluster NAME` shows one cluster, and `--format json` all.\n",
            table(["CLUSTERSET ID", "CLUSTERS", "WITHOUT ID"], rows)
        )
    }

    /// For each policy, the clusters grouped by outcome and reason.
    fn explanations(&self) -> String {
        let mut lines = Vec::new();
        if let [index] = self.view[..] {
            let cluster = &self.clusters[index];
            let [id, set] = [cluster.id(), cluster.cluster_set_id()].map(|id| id.unwrap_or("none"));
            lines.push(format!(
                "Cluster {} (ID: {id}, ClusterSet ID: {set})",
                cluster.name
            ));
        }
        for policy in &self.policies {
            let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
            for &index in &self.view {
                let outcome = policy.outcomes[index];
                groups
                    .entry((
                        outcome == Outcome::Absent,
                        outcome.name(),
                        policy.explain(self.clusters, index),
                    ))
                    .or_default()
                    .push(index);
            }
            lines.extend([String::new(), policy.full_name()]);
            for ((_, outcome, reasons), indexes) in groups {
                lines.push(format!(
                    "  {outcome} on {}",
                    some_of(
                        indexes
                            .iter()
                            .map(|&index| self.clusters[index].name.as_str()),
                        20
                    )
                ));
                lines.extend(reasons.iter().map(|reason| format!("    {reason}")));
            }
        }
        lines
            .iter()
            .skip_while(|line| line.is_empty())
            .map(|line| format!("{}\n", printable(line)))
            .collect()
    }

    fn findings(&self) -> String {
        let line = |concern: &Concern| {
            let subject = concern
                .policy
                .as_ref()
                .map(|policy| format!("{policy} "))
                .unwrap_or_default();
            let clusters = if concern.clusters.is_empty() {
                String::new()
            } else {
                format!(
                    ": {}",
                    some_of(concern.clusters.iter().map(|name| name.as_str()), 5)
                )
            };
            format!(
                "  {}\n",
                printable(&format!("{subject}{}{clusters}", concern.message))
            )
        };
        match self.concerns.len() {
            0 => String::new(),
            number => {
                format!(
                    "\n{}:\n{}",
                    count(number, "finding"),
                    self.concerns.iter().map(line).collect::<String>()
                )
            }
        }
    }

    /// Written a few policies at a time, since all of it can run to hundreds of megabytes.
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let names: Vec<String> = self
            .clusters
            .iter()
            .map(|cluster| json!(cluster.name).to_string())
            .collect();
        out.write_all(b"{\"policies\":[")?;
        for (number, batch) in self.policies.chunks(4 * work::MANY).enumerate() {
            let texts = work::map(batch, work::MANY, |policy| self.policy_json(policy, &names));
            for (position, text) in texts.iter().enumerate() {
                write!(
                    out,
                    "{}{text}",
                    if number + position == 0 { "" } else { "," }
                )?;
            }
        }
        let clusters = self.view.iter().map(|&index| &self.clusters[index]);
        let clusters: Vec<_> = clusters
            .map(
                |cluster| json!({ "name": cluster.name, "id": cluster.id(), "clusterSetId": cluster.cluster_set_id() }),
            )
            .collect();
        writeln!(
            out,
            "],\"clusters\":{},\"findings\":{}}}",
            json!(clusters),
            json!(self.concerns)
        )
    }

    /// `names` are the clusters' names as JSON.
    fn policy_json(&self, policy: &PolicyReach, names: &[String]) -> String {
        let [mut present, mut undetermined, mut absent] = [const { String::new() }; 3];
        for &index in &self.view {
            let outcome = policy.outcomes[index];
            let list = match outcome {
                Outcome::Absent if !self.explains => continue,
                Outcome::Absent => &mut absent,
                Outcome::Undetermined => &mut undetermined,
                Outcome::Inform | Outcome::Enforce => &mut present,
            };
            list.extend([
                if list.is_empty() { "" } else { "," },
                "{\"name\":",
                &names[index],
            ]);
            if outcome.is_present() {
                list.extend([",\"remediationAction\":\"", outcome.name(), "\""]);
            }
            if self.explains || !outcome.is_present() {
                list.extend([
                    ",\"reason\":",
                    &json!(policy.explain(self.clusters, index).join("; ")).to_string(),
                ]);
            }
            list.push('}');
        }
        let absent = if self.explains {
            format!(",\"absent\":[{absent}]")
        } else {
            String::new()
        };
        let (namespace, name) = (
            json!(policy.object.namespace()),
            json!(policy.object.name()),
        );
        format!(
            "{{\"namespace\":{namespace},\"name\":{name},\"clusters\":[{present}],\"undetermined\":[{undetermined}]{absent}}}"
        )
    }
}
