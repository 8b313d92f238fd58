//! `preview`.

use std::cell::LazyCell;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::cli::exit::Exit;
use crate::cli::output::preview::{self, Selection};
use crate::cli::output::preview_json;
use crate::cli::session::Session;
use crate::cli::{inventory, placed, sources};
use crate::diagnostic::{Diagnostic, Report, Sources};
use crate::fleet::delivery::{self, Exports, Resolver};
use crate::fleet::placement;
use crate::fleet::snapshot::keep_to_cluster_set;
use crate::work;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "SOURCE", default_value = ".", help = sources::HELP)]
    pub sources: Vec<PathBuf>,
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
    arguments.fleet.require_inventory(session);
    let ((builds, mut report), (inventory, inventory_report)) = work::both(
        true,
        || Report::gather(|report| sources::load(session, &arguments.sources, report)),
        || Report::gather(|report| arguments.fleet.load(session, report).unwrap_or_default()),
    );
    report.append(inventory_report);
    placed::check_namespaces(&builds, &mut report);
    let view = match &arguments.clusterset_id {
        Some(id) => keep_to_cluster_set(&inventory.clusters, id, &mut report),
        None => Vec::from_iter(0..inventory.clusters.len()),
    };
    let chosen_cluster = match &arguments.cluster {
        Some(name) => report.accept(inventory.find_cluster(name)),
        None => None,
    };
    if !session.show(&report) {
        return Ok(Exit::Failure);
    }

    let (now, sources) = (arguments.fleet.now, session.sources());
    let mut previews = placed::previews(&builds, &inventory, now);
    let (exports, mut failures) = (LazyCell::new(|| Exports::new(Some(&inventory))), Vec::new());
    for (preview, build) in previews.iter_mut().zip(&builds) {
        if preview
            .policies
            .iter()
            .any(|it| Resolver::is_needed(it.policy))
        {
            let objects = &build.objects;
            failures.extend(delivery::follow_actions(
                preview, &exports, objects, now, sources,
            ));
        }
    }
    let mut findings = Vec::from_iter(previews.iter().flat_map(|it| placement::review(it, &view)));
    findings.extend(placement::review_clusters(&inventory.clusters, &view));
    let mut selection = Selection {
        clusters: &inventory.clusters,
        policies: placed::all(&builds, &previews),
        findings,
        view,
        explains: arguments.policy.is_some() || arguments.cluster.is_some(),
    };
    add_failures(&mut selection, failures, session.sources());
    selection.findings.retain(|finding| {
        let location = session.sources().location(finding.span);
        !session.allows(finding.code, location.as_ref())
    });
    if let Some(name) = &arguments.policy {
        keep_to_policy(&mut selection, name)?;
    }
    if let Some(index) = chosen_cluster {
        keep_to_cluster(&mut selection, index)?;
    }
    match arguments.format {
        Format::Text => session.print([preview::text(&selection)])?,
        Format::Json => {
            session.write(|out| preview_json::write(&selection, session.sources(), out))?
        }
    }
    Exit::Success.now()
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

/// Narrows a selection to the policies of one name, and the findings about them.
fn keep_to_policy(selection: &mut Selection, name: &str) -> anyhow::Result<()> {
    placed::keep_named(&mut selection.policies, name)?;
    let kept = selection.policies.iter();
    let kept: Vec<String> = kept.map(|it| it.reach.policy.full_name()).collect();
    selection.findings.retain(|finding| {
        let about = &finding.details.policies;
        about.iter().any(|policy| kept.contains(policy))
    });
    Ok(())
}

/// Narrows a selection to one cluster, and the findings on it.
fn keep_to_cluster(selection: &mut Selection, index: usize) -> anyhow::Result<()> {
    let name = &selection.clusters[index].name;
    anyhow::ensure!(
        selection.view.contains(&index),
        "`{name}` is not in that ClusterSet"
    );
    selection.view = vec![index];
    selection
        .findings
        .retain(|finding| finding.details.clusters.contains(name));
    Ok(())
}
