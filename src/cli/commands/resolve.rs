//! `resolve`.

use std::path::PathBuf;

use crate::cli::exit::Exit;
use crate::cli::output::failure::Form;
use crate::cli::output::resolved::{Delivered, Printer};
use crate::cli::placed::{self, Placed};
use crate::cli::session::Session;
use crate::cli::{inventory, sources};
use crate::diagnostic::Report;
use crate::fleet::delivery::{self, Findings, kept};
use crate::fleet::{FleetOptions, Mode};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "PATH", default_value = ".", help = sources::HELP)]
    pub sources: Vec<PathBuf>,
    /// The managed cluster to resolve the templates for
    #[arg(long, value_name = "NAME")]
    cluster: String,
    /// Take only this policy, as NAME or NAMESPACE/NAME, even if it is not placed there; repeatable
    #[arg(long, value_name = "NAME")]
    policy: Vec<String>,
    /// Print the bare objects that the policies ask for
    #[arg(long, conflicts_with = "format")]
    objects: bool,
    /// Print the values that come from Secrets
    #[arg(long)]
    show_secrets: bool,
    #[arg(long, value_enum, default_value = "yaml")]
    format: Format,
    #[command(flatten)]
    pub fleet: inventory::Arguments,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Yaml,
    Json,
}

impl Arguments {
    pub fn form_of_failure(&self) -> Option<Form> {
        (self.format == Format::Json).then_some(Form::ResolveJson)
    }
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    arguments.fleet.require_inventory(session)?;
    let mut report = Report::default();
    let mut loaded = sources::load(session, &arguments.sources, &mut report);
    let mut snapshot = arguments.fleet.load(session, &mut report);
    loaded.put_on(session, &mut snapshot, &mut report);
    let builds = &loaded.builds;
    let index = if report.has_errors() {
        None
    } else {
        report.accept(snapshot.inventory.find_cluster(&arguments.cluster))
    };
    let Some(index) = index else {
        report.append(loaded.failures());
        session.show(&report);
        return Ok(Exit::Failure);
    };
    let (cluster, shows_secrets) = (&snapshot.clusters()[index], arguments.show_secrets);
    let options = FleetOptions {
        shows_secrets,
        ..FleetOptions::default()
    };
    let fleets = placed::fleets(builds, &snapshot, options);
    let mut policies = placed::all(builds, &fleets);
    if !arguments.policy.is_empty() {
        // It may be in a build that is left out.
        let show_failures = |_: &_| _ = session.show(&loaded.failures());
        placed::keep_named(&mut policies, &arguments.policy).inspect_err(show_failures)?;
    }
    for Placed { reach, .. } in &policies {
        let is_meant = !arguments.policy.is_empty() || !reach.routes.by_bindings(index).is_absent();
        if is_meant && reach.is_refused() {
            for error in &reach.routes.refusals {
                report.push(error.clone());
            }
        }
    }
    policies.retain(|it| !arguments.policy.is_empty() || it.reach.modes[index] != Mode::Absent);

    let (mut delivered, mut diagnostics) = (Vec::new(), Vec::new());
    for Placed {
        build,
        fleet,
        reach,
    } in policies
    {
        let received = fleet
            .resolver(reach.policy)
            .on(cluster, snapshot.spoke(cluster).as_deref());
        kept::count(received.size());
        kept::check()?;
        let mut findings = Findings::new(reach.policy, session.sources(), shows_secrets);
        findings.add(&received, &cluster.name);
        diagnostics.extend(build.without_allowed(findings.finish()));
        delivered.push(Delivered {
            build: &build.label,
            policy: reach.policy,
            received,
            placing: reach.routes.placing(index),
        });
    }
    for diagnostic in delivery::merge(diagnostics) {
        report.push(diagnostic);
    }

    let has_failed_template = report.has_errors();
    report.append(loaded.failures());
    let findings = session.findings(&report);
    let has_failed = loaded.note_broken(session) || has_failed_template;
    let printer = Printer {
        cluster: &cluster.name,
        has_export: snapshot.has_spoke(&cluster.name),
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
    } else if !has_failed_template {
        session.print([printer.objects(&delivered)])?;
    }
    Ok(Exit::failure_if(has_failed))
}
