//! What `preview` prints for a person.

use std::collections::{BTreeMap, BTreeSet};

use super::text::{count, line, some_of, table};
use crate::cli::placed::Placed;
use crate::diagnostic::Diagnostic;
use crate::fleet::snapshot::Cluster;
use crate::fleet::{Mode, PolicyReach};
use crate::review::preview::{alike, sentence, subject};
use crate::work;
use crate::yaml::Text;

/// With more clusters than this, their IDs are summed up by ClusterSet.
const MOST_CLUSTERS_LISTED: usize = 50;
const MOST_NAMES: usize = 5;
const MOST_NAMES_EXPLAINED: usize = 20;

/// The part of a preview that the user asked to see.
pub struct Selection<'a> {
    /// All clusters of the inventory.
    pub clusters: &'a [Cluster],
    /// The indexes of those to show.
    pub view: Vec<usize>,
    pub policies: Vec<Placed<'a>>,
    pub findings: Vec<Diagnostic>,
    /// Whether every mode is given its reason.
    pub explains: bool,
    /// The builds whose policies it lacks.
    pub broken_builds: Vec<&'a str>,
}

pub fn text(selection: &Selection) -> String {
    let mut out = String::new();
    if selection.explains {
        out += &selection.explanations();
    } else {
        out += &selection.policy_table();
        out += &selection.partly_enforced();
        out += &selection.doubts();
        out.push('\n');
        if selection.view.len() <= MOST_CLUSTERS_LISTED {
            out += &selection.cluster_table();
        } else {
            out += &selection.cluster_set_table();
            out += "`--cluster NAME` shows one cluster, and `--format json` all.\n";
        }
    }
    if !selection.findings.is_empty() {
        out += &format!("\n{}:\n", count(selection.findings.len(), "finding"));
        out.extend(
            alike(&selection.findings)
                .iter()
                .map(|group| finding_lines(group)),
        );
    }
    out
}

/// What the clusters of one group have in common. The order of the fields is that of the groups.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Explanation {
    is_absent: bool,
    mode: &'static str,
    reasons: Vec<String>,
}

#[derive(Default)]
struct ClusterSetSize {
    members: usize,
    without_id: usize,
}

impl Selection<'_> {
    fn clusters_where(&self, reach: &PolicyReach, test: impl Fn(Mode) -> bool) -> Vec<usize> {
        let view = self.view.iter().copied();
        view.filter(|&index| test(reach.modes[index])).collect()
    }

    fn names(&self, indexes: &[usize], most: usize) -> String {
        let name = |&index: &usize| self.clusters[index].name.as_str();
        some_of(indexes.iter().map(name), most)
    }

    fn policy_table(&self) -> String {
        let header = ["POLICY", "INFORM", "ENFORCE", "UNDETERMINED", "CLUSTERS"];
        let rows = work::map(&self.policies, work::MANY, |&placed| {
            self.policy_row(placed)
        });
        table(header, rows)
    }

    fn policy_row(&self, placed: Placed) -> [String; 5] {
        let reach = placed.reach;
        let number = |wanted| self.clusters_where(reach, |own| own == wanted).len();
        let present = self.clusters_where(reach, Mode::is_present);
        let names = if present.is_empty() {
            "-".into()
        } else {
            self.names(&present, MOST_NAMES)
        };
        [
            placed.title(),
            number(Mode::Inform).to_string(),
            number(Mode::Enforce).to_string(),
            number(Mode::Undetermined).to_string(),
            names,
        ]
    }

    /// The templates that only inform where their policy counts as enforced.
    fn partly_enforced(&self) -> String {
        let lines = work::map(&self.policies, work::MANY, |placed| {
            let mut counts: BTreeMap<Vec<String>, usize> = BTreeMap::new();
            for &index in &self.view {
                let informing = placed.reach.informing_on(index);
                if !informing.is_empty() {
                    *counts.entry(informing).or_default() += 1;
                }
            }
            let mut lines = String::new();
            for (titles, clusters) in counts {
                let titles = some_of(titles.iter().map(String::as_str), MOST_NAMES);
                let (policy, clusters) = (placed.title(), count(clusters, "cluster"));
                lines += &line(1, &format!("{policy}, on {clusters}: {titles}"));
            }
            lines
        });
        match lines.concat() {
            none if none.is_empty() => none,
            lines => {
                format!("\nTemplates that only inform where their policy is enforced:\n{lines}")
            }
        }
    }

    /// A paragraph for each cause of doubt, going by a policy's first undetermined cluster.
    fn doubts(&self) -> String {
        let mut causes: BTreeMap<String, (Vec<String>, BTreeSet<usize>)> = BTreeMap::new();
        for placed in &self.policies {
            let reach = placed.reach;
            let undetermined = self.clusters_where(reach, |own| own == Mode::Undetermined);
            if let Some(&first) = undetermined.first() {
                let (policies, clusters) = causes.entry(reach.doubt(first)).or_default();
                policies.push(placed.title());
                clusters.extend(undetermined);
            }
        }
        let mut out = String::new();
        for (why, (policies, clusters)) in causes {
            let policies = some_of(policies.iter().map(String::as_str), MOST_NAMES);
            let clusters = self.names(&Vec::from_iter(clusters), MOST_NAMES);
            out += &format!("\n{}", line(0, &format!("Undetermined: {why}")));
            out += &line(1, &format!("policies: {policies}"));
            out += &line(1, &format!("clusters: {clusters}"));
        }
        out
    }

    fn cluster_table(&self) -> String {
        let mut rows = Vec::new();
        for &index in &self.view {
            let cluster = &self.clusters[index];
            let modes = self.policies.iter().map(|it| it.reach.modes[index]);
            let policies = modes.filter(|mode| mode.is_present()).count();
            rows.push([
                cluster.name.to_string(),
                cluster.id().unwrap_or("-").into(),
                cluster.cluster_set_id().unwrap_or("-").into(),
                policies.to_string(),
            ]);
        }
        table(["CLUSTER", "ID", "CLUSTERSET ID", "POLICIES"], rows)
    }

    fn cluster_set_table(&self) -> String {
        let mut sets: BTreeMap<Option<&str>, ClusterSetSize> = BTreeMap::new();
        for &index in &self.view {
            let cluster = &self.clusters[index];
            let size = sets.entry(cluster.cluster_set_id()).or_default();
            size.members += 1;
            if cluster.id().is_none() {
                size.without_id += 1;
            }
        }
        let mut rows = Vec::new();
        for (id, size) in sets {
            let id = id.unwrap_or("-").into();
            rows.push([id, size.members.to_string(), size.without_id.to_string()]);
        }
        table(["CLUSTERSET ID", "CLUSTERS", "WITHOUT ID"], rows)
    }

    fn explanations(&self) -> String {
        let mut paragraphs = Vec::new();
        if let [index] = self.view[..] {
            let cluster = &self.clusters[index];
            let name = &cluster.name;
            let id = cluster.id().unwrap_or("none");
            let set = cluster.cluster_set_id().unwrap_or("none");
            paragraphs.push(line(
                0,
                &format!("Cluster {name} (ID: {id}, ClusterSet ID: {set})"),
            ));
        }
        for &placed in &self.policies {
            paragraphs.push(self.explain_policy(placed));
        }
        paragraphs.join("\n")
    }

    /// A policy's clusters, grouped by mode and reason.
    fn explain_policy(&self, placed: Placed) -> String {
        let reach = placed.reach;
        let mut groups: BTreeMap<Explanation, Vec<usize>> = BTreeMap::new();
        for &index in &self.view {
            let mode = reach.modes[index];
            let explanation = Explanation {
                is_absent: mode == Mode::Absent,
                mode: mode.name(),
                reasons: reach.explain(index),
            };
            groups.entry(explanation).or_default().push(index);
        }
        let mut out = line(0, &placed.title());
        for (explanation, indexes) in groups {
            let names = self.names(&indexes, MOST_NAMES_EXPLAINED);
            out += &line(1, &format!("{} on {names}", explanation.mode));
            for reason in explanation.reasons {
                out += &line(2, &reason);
            }
        }
        out
    }
}

fn finding_lines(group: &[&Diagnostic]) -> String {
    let first = group[0];
    let policies = Vec::from_iter(group.iter().filter_map(|finding| subject(finding)));
    let mut text = format!("  {}", sentence(group));
    let clusters = &first.details.clusters;
    if !clusters.is_empty() {
        text += ": ";
        text += &some_of(clusters.iter().map(Text::as_str), MOST_NAMES);
    }
    let mut lines = line(0, &text);
    if policies.len() > 1 {
        let policies = some_of(policies.into_iter(), MOST_NAMES);
        lines += &line(2, &format!("policies: {policies}"));
    }
    lines
}
