//! `preview`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::cli::exit::Exit;
use crate::cli::output::failure::Form;
use crate::cli::output::preview::{self, Selection};
use crate::cli::output::{audit, preview_json};
use crate::cli::session::Session;
use crate::cli::{inventory, placed, sources};
use crate::diagnostic::{Diagnostic, Report, Sources};
use crate::fleet::FleetOptions;
use crate::fleet::snapshot::keep_to_cluster_set;
use crate::fleet::{NO_EXAMINER, template_findings};
use crate::review;
use crate::work;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "PATH", default_value = ".", help = sources::HELP)]
    pub sources: Vec<PathBuf>,
    /// Explain why this cluster does or does not get each policy; repeatable
    #[arg(long, value_name = "NAME")]
    cluster: Vec<String>,
    /// Explain why each cluster does or does not get this policy, as NAME or NAMESPACE/NAME; repeatable
    #[arg(long, value_name = "NAME")]
    policy: Vec<String>,
    /// Keep to the clusters whose `clusterset.k8s.io` claim is ID
    #[arg(long, value_name = "ID")]
    clusterset_id: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    pub fleet: inventory::Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "table")]
    Text,
    Json,
    /// A row for each policy on each cluster, for an audit
    Csv,
    /// A row for each policy, for an audit
    Markdown,
}

impl Arguments {
    pub fn form_of_failure(&self) -> Option<Form> {
        match self.format {
            Format::Text => None,
            Format::Json => Some(Form::PreviewJson),
            Format::Csv => Some(Form::PreviewCsv),
            Format::Markdown => Some(Form::Markdown),
        }
    }
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    arguments.fleet.require_inventory(session)?;
    let ((mut loaded, mut report), (mut snapshot, inventory_report)) = work::both(
        true,
        || Report::gather(|report| sources::load(session, &arguments.sources, report)),
        || Report::gather(|report| arguments.fleet.load(session, report)),
    );
    report.append(inventory_report);
    loaded.put_on(session, &mut snapshot, &mut report);
    let (builds, inventory) = (&loaded.builds, &snapshot.inventory);
    let view = match &arguments.clusterset_id {
        Some(id) => keep_to_cluster_set(&inventory.clusters, id, &mut report),
        None => Vec::from_iter(0..inventory.clusters.len()),
    };
    let chosen = arguments
        .cluster
        .iter()
        .map(|name| inventory.find_cluster(name));
    let chosen = BTreeSet::from_iter(chosen.filter_map(|it| report.accept(it)));
    let can_go_on = !report.has_errors();
    report.append(loaded.failures());
    session.show(&report);
    if !can_go_on {
        return Ok(Exit::Failure);
    }

    let fleets = placed::fleets(builds, &snapshot, FleetOptions::default());
    let policies = placed::all(builds, &fleets);
    let reaches = policies.iter().map(|it| (it.fleet, it.reach));
    let (mut failures, _) = template_findings(reaches, &snapshot, session.sources(), NO_EXAMINER);
    failures.retain(Diagnostic::is_error);
    let mut findings = Vec::new();
    for (fleet, build) in fleets.iter().zip(builds) {
        let found = review::preview::on_policies(fleet, &view, &fleets, &FxHashSet::default());
        findings.extend(fleet.refused.iter().map(|(_, error)| error.clone()));
        findings.extend(build.without_allowed(found));
    }
    findings.extend(review::preview::on_clusters(&inventory.clusters, &view));
    let mut selection = Selection {
        clusters: &inventory.clusters,
        policies,
        findings,
        broken_builds: Vec::from_iter(loaded.broken.iter().map(|it| it.label.as_str())),
        view,
        explains: !arguments.policy.is_empty() || !chosen.is_empty(),
    };
    add_failures(&mut selection, failures, session.sources());
    selection.findings.retain(|finding| {
        let location = session.sources().location(finding.span);
        !session.allows(finding.code, location.as_ref())
    });
    if !arguments.policy.is_empty() {
        keep_to_policies(&mut selection, &arguments.policy)?;
    }
    if !chosen.is_empty() {
        keep_to_clusters(&mut selection, Vec::from_iter(chosen))?;
    }
    let date = inventory.date();
    match arguments.format {
        Format::Text => session.print([preview::text(&selection)])?,
        Format::Csv => session.write(|out| audit::write_csv(&selection, date, out))?,
        Format::Markdown => session.print([audit::markdown(&selection, date)])?,
        Format::Json => {
            session.write(|out| preview_json::write(&selection, session.sources(), out))?
        }
    }
    Exit::failure_if(loaded.note_broken(session)).now()
}

/// Adds the templates that fail on the clusters in view, in the words of the other findings.
fn add_failures(selection: &mut Selection, failures: Vec<Diagnostic>, sources: &Sources) {
    let in_view = FxHashSet::from_iter(
        selection
            .view
            .iter()
            .map(|&index| &selection.clusters[index].name),
    );
    for mut failure in failures {
        failure
            .details
            .clusters
            .retain(|name| in_view.contains(name));
        if !failure.details.clusters.is_empty() {
            let why = sources.located(failure.span, &failure.message);
            failure.message = format!("has a template that fails ({why})");
            selection.findings.push(failure);
        }
    }
}

/// Narrows a selection to the policies of some names, and the findings about them.
fn keep_to_policies(selection: &mut Selection, names: &[String]) -> anyhow::Result<()> {
    placed::keep_named(&mut selection.policies, names)?;
    let kept = selection.policies.iter();
    let kept: Vec<String> = kept.map(|it| it.reach.policy.full_name()).collect();
    selection.findings.retain(|finding| {
        let about = &finding.details.policies;
        about.iter().any(|policy| kept.contains(policy))
    });
    Ok(())
}

/// Narrows a selection to some clusters, and the findings on them.
fn keep_to_clusters(selection: &mut Selection, indexes: Vec<usize>) -> anyhow::Result<()> {
    let names = Vec::from_iter(indexes.iter().map(|&it| &selection.clusters[it].name));
    for (index, name) in indexes.iter().zip(&names) {
        anyhow::ensure!(
            selection.view.contains(index),
            "`{name}` is not in that ClusterSet"
        );
    }
    selection.view = indexes;
    selection
        .findings
        .retain(|it| it.details.clusters.iter().any(|it| names.contains(&it)));
    Ok(())
}
