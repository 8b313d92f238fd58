//! What `preview --format json` prints.

use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};

use super::preview::Selection;
use crate::cli::placed::Placed;
use crate::diagnostic::{Code, Diagnostic, Severity, Sources};
use crate::fleet::snapshot::Cluster;
use crate::fleet::{Mode, PolicyReach};
use crate::review::preview::subject;
use crate::work;
use crate::yaml::Text;

pub fn write(selection: &Selection, sources: &Sources, out: &mut dyn Write) -> io::Result<()> {
    let clusters = selection
        .view
        .iter()
        .map(|&index| &selection.clusters[index]);
    let findings = selection.findings.iter();
    let document = Document {
        policies: Policies(selection),
        clusters: clusters.map(ClusterEntry::new).collect(),
        findings: findings
            .map(|each| FindingEntry::new(each, sources))
            .collect(),
        broken_builds: &selection.broken_builds,
    };
    // serde writes a few bytes at a time, which is slow through a trait object.
    let mut out = BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, &document)?;
    writeln!(out)?;
    out.flush()
}

#[derive(Serialize)]
struct Document<'a> {
    policies: Policies<'a>,
    clusters: Vec<ClusterEntry<'a>>,
    findings: Vec<FindingEntry<'a>>,
    #[serde(rename = "brokenBuilds", skip_serializing_if = "<[_]>::is_empty")]
    broken_builds: &'a [&'a str],
}

/// Made and written a few at a time, since all of them can run to hundreds of megabytes.
struct Policies<'a>(&'a Selection<'a>);

impl Serialize for Policies<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let selection = self.0;
        let entries = selection.policies.chunks(work::MANY).flat_map(|batch| {
            work::map(batch, work::MANY, |&placed| {
                PolicyEntry::new(placed, selection)
            })
        });
        serializer.collect_seq(entries)
    }
}

#[derive(Serialize)]
struct PolicyEntry<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    build: &'a str,
    namespace: &'a str,
    name: &'a str,
    clusters: Vec<ModeEntry<'a>>,
    undetermined: Vec<ModeEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    absent: Option<Vec<ModeEntry<'a>>>,
}

impl<'a> PolicyEntry<'a> {
    fn new(Placed { build, reach, .. }: Placed<'a>, selection: &Selection<'a>) -> Self {
        let (mut clusters, mut undetermined, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        for &index in &selection.view {
            let list = match reach.modes[index] {
                Mode::Inform | Mode::Enforce => &mut clusters,
                Mode::Undetermined => &mut undetermined,
                Mode::Absent if selection.explains => &mut absent,
                Mode::Absent => continue,
            };
            list.push(ModeEntry::new(reach, selection, index));
        }
        Self {
            build: &build.label,
            namespace: reach.policy.namespace(),
            name: reach.policy.name(),
            clusters,
            undetermined,
            absent: selection.explains.then_some(absent),
        }
    }
}

/// One policy on one cluster.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ModeEntry<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    remediation_action: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The templates that only inform, although the policy is enforced.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_enforced: Vec<String>,
}

impl<'a> ModeEntry<'a> {
    fn new(reach: &PolicyReach, selection: &Selection<'a>, index: usize) -> Self {
        let mode = reach.modes[index];
        let needs_reason = selection.explains || mode == Mode::Undetermined;
        Self {
            name: &selection.clusters[index].name,
            remediation_action: mode.is_present().then(|| mode.name()),
            not_enforced: reach.informing_on(index),
            reason: needs_reason.then(|| reach.explain(index).join("; ")),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ClusterEntry<'a> {
    name: &'a str,
    id: Option<&'a str>,
    cluster_set_id: Option<&'a str>,
}

impl<'a> ClusterEntry<'a> {
    fn new(cluster: &'a Cluster) -> Self {
        Self {
            name: &cluster.name,
            id: cluster.id(),
            cluster_set_id: cluster.cluster_set_id(),
        }
    }
}

#[derive(Serialize)]
struct FindingEntry<'a> {
    kind: Code,
    severity: Severity,
    file: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    policy: Option<&'a str>,
    message: &'a str,
    help: Option<&'a str>,
    clusters: &'a [Text],
}

impl<'a> FindingEntry<'a> {
    fn new(finding: &'a Diagnostic, sources: &Sources) -> Self {
        let location = sources.location(finding.span);
        Self {
            kind: finding.code,
            severity: finding.code.severity(),
            line: location.as_ref().and_then(|location| location.line),
            column: location.as_ref().and_then(|location| location.column),
            file: location.map(|location| location.file),
            policy: subject(finding),
            message: &finding.message,
            help: finding.help.as_deref(),
            clusters: &finding.details.clusters,
        }
    }
}
