//! `export`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;
use clap::builder::NonEmptyStringValueParser;

use crate::api::kube::names::{SUBDOMAIN_RULE, is_subdomain};
use crate::cli::exit::Exit;
use crate::cli::exporter::Exporter;
use crate::cli::git::Revision;
use crate::cli::kubectl::Program;
use crate::cli::session::Session;
use crate::cli::{inventory, sources, versions};
use crate::diagnostic::Report;
use crate::fleet::export::{self, Request, Side};
use crate::fleet::snapshot::Snapshot;
use crate::project::Supplier;
use crate::review::sharing::Offers;
use crate::yaml::{Node, Text};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "PATH", default_value = ".", help = sources::HELP)]
    pub sources: Vec<PathBuf>,
    /// Export the hub, for `--inventory`, and not a managed cluster, for `--spoke`
    #[arg(long)]
    hub: bool,
    /// The context of the kubeconfig to read from, if not the current one
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    context: Option<String>,
    /// Export every context that matches, such as 'prod-*', into the directory of --output
    #[arg(long, value_name = "PATTERN", requires = "output", conflicts_with_all = ["hub", "context"])]
    contexts: Option<String>,
    /// The name that the hub has for the cluster, if the cluster does not show it to your account
    #[arg(long, value_name = "NAME", conflicts_with_all = ["hub", "contexts"], value_parser = parse_name)]
    cluster: Option<String>,
    /// Write to this file, and not to standard output; `-o yaml` changes nothing, as in kubectl
    #[arg(long, short, value_name = "PATH", value_parser = parse_output)]
    output: Option<PathBuf>,
    /// Also take what this git revision reads, so that the export serves `diff --base REV`
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The hub's export, by which to resolve the names that hub templates compute; repeatable
    #[arg(long, value_name = "PATH", conflicts_with = "hub")]
    inventory: Vec<PathBuf>,
    /// Also export all of this kind, such as Node or Deployment.apps; repeatable
    #[arg(long, value_name = "KIND[.GROUP]", value_parser = parse_kind)]
    kind: Vec<(Text, Text)>,
    /// Keep the values of Secrets, and other confidential ones
    #[arg(long)]
    show_secrets: bool,
    /// Give up on a call of kubectl that is silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// The program to run [default: kubectl, or else oc]
    #[arg(long, value_name = "PROGRAM")]
    kubectl: Option<PathBuf>,
}

/// In kubectl, `-o` takes a format. Whoever types one here does not want a file of that name.
fn parse_output(text: &str) -> Result<PathBuf, String> {
    let format = text.split('=').next().unwrap_or(text).to_ascii_lowercase();
    match &*format {
        "yaml" | "yml" => Ok("-".into()),
        "json" | "kyaml" | "wide" | "name" | "jsonpath" | "go-template" | "custom-columns" => Err(
            format!("an export is always YAML; for a file of that name, write `./{text}`"),
        ),
        _ => Ok(text.into()),
    }
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    is_subdomain(text)
        .then(|| text.into())
        .ok_or(SUBDOMAIN_RULE)
}

/// The group and the kind.
fn parse_kind(text: &str) -> Result<(Text, Text), &'static str> {
    let (kind, group) = text.split_once('.').unwrap_or((text, ""));
    if !kind.starts_with(|c: char| c.is_ascii_uppercase()) || text.contains(['/', ',']) {
        return Err("write the kind as in a manifest, and then its group, as in Deployment.apps");
    }
    Ok((group.into(), kind.into()))
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let loaded = sources::load(session, &arguments.sources, &mut report);
    let mut suppliers = vec![loaded.suppliers(session)];
    let mut builds = Vec::new();
    let offers = Offers::new(&suppliers[0]);
    for build in &loaded.builds {
        let hubs = session.workspace.settings.hubs_of(build.root());
        builds.push(
            [
                &offers.borrowed_by(&build.objects, &hubs, &[]).objects[..],
                &build.objects,
            ]
            .concat(),
        );
    }
    match &arguments.base {
        Some(name) => suppliers.push(add_revision(
            session,
            arguments,
            name,
            &mut builds,
            &mut report,
        )?),
        None => sources::require_policies(&loaded.builds, &mut report),
    }
    let hub = hub_of(session, arguments, &mut report);
    let can_go_on = !report.has_errors();
    report.append(loaded.failures());
    session.show(&report);
    if !can_go_on {
        return Ok(Exit::Failure);
    }
    let exporter = Exporter {
        session,
        program: Program::find(
            arguments.kubectl.as_deref(),
            Duration::from_secs(arguments.timeout),
            session.is_debugging(),
        )?,
        request: Request {
            builds: &builds,
            side: if arguments.hub {
                Side::Hub
            } else {
                Side::Cluster
            },
            name: arguments.cluster.as_deref(),
            hub: &hub,
            more_kinds: &arguments.kind,
            keeps_secrets: arguments.show_secrets,
            max_bytes: export::MAX_BYTES,
        },
    };
    let output = arguments.output.as_deref().filter(|it| *it != "-");
    if let Some(path) = output {
        exporter.place(path)?;
    }
    let is_whole = match (&arguments.contexts, output) {
        (Some(pattern), Some(directory)) => exporter.fleet(pattern, directory)?,
        (Some(_), None) => bail!("`--contexts` needs a directory as `--output`"),
        (None, _) => exporter
            .one(arguments.context.as_deref(), output, &suppliers)
            .map(|()| true)?,
    };
    Ok(Exit::failure_if(loaded.note_broken(session) || !is_whole))
}

/// Adds the builds of a revision that differ from today's. The result has its suppliers.
fn add_revision(
    session: &Session,
    arguments: &Arguments,
    name: &str,
    builds: &mut Vec<Vec<Node>>,
    report: &mut Report,
) -> anyhow::Result<Vec<Supplier>> {
    let subject = session.find(&arguments.sources[0]);
    let directory = subject
        .as_ref()
        .map_or(session.workspace.start.directory(), |it| {
            it.nearest_directory()
        });
    let revision = Revision::copy(directory, name, false)?;
    // Today's warnings have been reported already.
    let mut own_report = Report::default();
    let change = versions::of_revision(session, &revision, &arguments.sources, &mut own_report)?;
    if own_report.has_errors() {
        report.append(own_report);
    }
    let [suppliers, _] = change.suppliers;
    let offers = Offers::new(&suppliers);
    for build in change.builds {
        let old = build.old.unwrap_or_default();
        let objects = [offers.borrowed_by(&old, &build.hubs, &[]).objects, old].concat();
        if !builds.contains(&objects) {
            builds.push(objects);
        }
    }
    Ok(suppliers)
}

/// The inventory of the settings may be yet to be made.
fn hub_of(session: &Session, arguments: &Arguments, report: &mut Report) -> Snapshot {
    let mut files = arguments.inventory.clone();
    if files.is_empty() && !arguments.hub {
        files.extend(
            session
                .workspace
                .settings
                .inventory
                .iter()
                .filter(|it| it.exists())
                .cloned(),
        );
    }
    if files.is_empty() {
        return Snapshot::empty(None);
    }
    Snapshot::new(
        inventory::read_inventory(session, &files, report),
        true,
        None,
    )
}
