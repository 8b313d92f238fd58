//! `resolve`.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::cli::exit::Exit;
use crate::cli::output::resolved::{Delivered, Printer};
use crate::cli::placed::{self, Placed};
use crate::cli::session::Session;
use crate::cli::{inventory, sources};
use crate::diagnostic::{Finding, Report};
use crate::fleet::delivery::{self, Exports, Findings, Resolver, Surroundings, kept};
use crate::fleet::placement::Outcome;
use crate::fleet::snapshot::Overlay;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "SOURCE", default_value = ".", help = sources::HELP)]
    pub sources: Vec<PathBuf>,
    /// The managed cluster to resolve the templates for
    #[arg(long, value_name = "NAME")]
    cluster: String,
    /// Take only this policy, given as NAME or NAMESPACE/NAME, even if it is not placed there
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Print the bare objects that the policies ask for
    #[arg(long, conflicts_with = "format")]
    objects: bool,
    /// Print the values that come from Secrets
    #[arg(long)]
    show_secrets: bool,
    #[arg(long, value_enum, default_value = "yaml")]
    format: Format,
    #[command(flatten)]
    fleet: inventory::Arguments,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Yaml,
    Json,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    arguments.fleet.require_inventory(session);
    let mut report = Report::default();
    let builds = sources::load(session, &arguments.sources, &mut report);
    let inventory = arguments
        .fleet
        .load(session, &mut report)
        .unwrap_or_default();
    placed::check_namespaces(&builds, &mut report);
    let index = if report.has_errors() {
        None
    } else {
        report.accept(inventory.find_cluster(&arguments.cluster))
    };
    let Some(index) = index else {
        if arguments.format == Format::Json {
            let findings = session.findings(&report);
            session.print_json(&serde_json::json!({"diagnostics": findings, "policies": []}))?;
        } else {
            session.show(&report);
        }
        return Ok(Exit::Failure);
    };
    let (cluster, now, shows_secrets) = (
        &inventory.clusters[index],
        arguments.fleet.now,
        arguments.show_secrets,
    );
    let previews = placed::previews(&builds, &inventory, now);
    let mut policies = placed::all(&builds, &previews);
    match &arguments.policy {
        Some(name) => placed::keep_named(&mut policies, name)?,
        None => policies.retain(|it| it.reach.outcomes[index] != Outcome::Absent),
    }

    let exports = Exports::new(Some(&inventory));
    let hubs = Vec::from_iter(
        builds
            .iter()
            .map(|it| Overlay::new(&it.objects, &exports.hub)),
    );
    let hubs = FxHashMap::from_iter(builds.iter().map(|it| &it.label).zip(&hubs));
    let (mut delivered, mut diagnostics) = (Vec::new(), Vec::new());
    for Placed { build, reach } in policies {
        let surroundings = Surroundings {
            hub: hubs[&build.label],
            now,
            shows_secrets,
        };
        let received = Resolver::new(reach.policy, surroundings).on(cluster, exports.of(cluster));
        kept::count(received.size());
        kept::check()?;
        let mut findings = Findings::new(reach.policy, session.sources(), shows_secrets);
        findings.add(&received, &cluster.name);
        diagnostics.extend(findings.finish());
        delivered.push(Delivered {
            build: &build.label,
            policy: reach.policy,
            received,
            is_enforced_by_binding: reach.is_enforced_by_binding(&inventory.clusters, index)
                == Some(true),
            may_be_absent: reach.outcomes[index] == Outcome::Undetermined,
        });
    }
    for diagnostic in delivery::merge(diagnostics) {
        report.push(diagnostic);
    }

    let findings = session.findings(&report);
    let has_failed = findings.iter().any(Finding::is_error);
    let printer = Printer {
        cluster: &cluster.name,
        has_export: exports.of(cluster).is_some(),
        shows_secrets,
    };
    if arguments.format == Format::Json {
        session.show_findings(&[]);
        session.print_json(&printer.json(&delivered, &findings))?;
        return Ok(Exit::failure_if(has_failed));
    }
    session.show_findings(&findings);
    for line in printer.doubts(&delivered, arguments.objects) {
        eprintln!("{line}");
    }
    if !arguments.objects {
        session.print([printer.policies(&delivered)])?;
    } else if !has_failed {
        session.print([printer.objects(&delivered)])?;
    }
    Ok(Exit::failure_if(has_failed))
}
