//! `export`.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::builder::NonEmptyStringValueParser;

use crate::cli::exit::Exit;
use crate::cli::kubectl::Kubectl;
use crate::cli::output::text::{count, some_of};
use crate::cli::session::Session;
use crate::cli::sources;
use crate::diagnostic::Report;
use crate::files;
use crate::files::interrupt;
use crate::fleet::export::{self, Exported, Gathered, Listing, Request};
use crate::yaml::Text;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "SOURCE", default_value = ".", help = sources::HELP)]
    pub sources: Vec<PathBuf>,
    /// Export the hub, for `--inventory`, and not a managed cluster, for `--spoke`
    #[arg(long)]
    hub: bool,
    /// The context of the kubeconfig to read from, if not the current one
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    context: Option<String>,
    /// Write to this file, and not to standard output; `-o yaml` changes nothing, as in kubectl
    #[arg(long, short, value_name = "FILE", value_parser = parse_output)]
    output: Option<PathBuf>,
    /// Also export this kind, such as Node or Deployment.apps; repeatable
    #[arg(long, value_name = "KIND[.GROUP]", value_parser = parse_kind)]
    kind: Vec<(Text, Text)>,
    /// Keep the values of Secrets
    #[arg(long)]
    show_secrets: bool,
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

/// The group and the kind.
fn parse_kind(text: &str) -> Result<(Text, Text), &'static str> {
    let (kind, group) = text.split_once('.').unwrap_or((text, ""));
    if !kind.starts_with(|c: char| c.is_ascii_uppercase()) || text.contains(['/', ',']) {
        return Err("write the kind as in a manifest, and then its group, as in Deployment.apps");
    }
    Ok((group.into(), kind.into()))
}

fn kind_name(group: &str, kind: &str) -> String {
    format!("{kind}.{group}").trim_end_matches('.').into()
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let loaded = sources::load(session, &arguments.sources, &mut report);
    let builds = &loaded.builds;
    sources::require_policies(builds, &mut report);
    let can_go_on = !report.has_errors();
    report.append(loaded.failures());
    session.show(&report);
    if !can_go_on {
        return Ok(Exit::Failure);
    }
    let start = session.workspace.start.directory();
    let output = arguments.output.as_deref().filter(|it| *it != "-");
    let cannot_write = |path: &Path| format!("cannot write `{}`", path.display());
    if let Some(path) = output {
        files::refuse_links(start, &start.join(path)).with_context(|| cannot_write(path))?;
    }
    let request = Request {
        builds: &Vec::from_iter(builds.iter().map(|it| &it.objects[..])),
        side: if arguments.hub {
            Exported::Hub
        } else {
            Exported::Cluster
        },
        more_kinds: &arguments.kind,
        keeps_secrets: arguments.show_secrets,
    };
    let (program, context) = (arguments.kubectl.as_deref(), arguments.context.as_deref());
    let mut kubectl = Kubectl::connect(program, context, session.is_debugging())?;
    let mut done = 0;
    let gathered = export::gather(&request, &mut kubectl, |(group, kind), listing, left| {
        done += 1;
        let (name, state) = (kind_name(group, kind), describe(listing));
        session.note(&format!("[{done}/{}] {name}: {state}", done + left));
    })?;
    if gathered.is_all_refused() {
        bail!("no kind could be listed, so nothing is written; check the account's permissions");
    }

    let text = gathered.text();
    match output {
        Some(path) => write(&start.join(path), &text, arguments.show_secrets)
            .with_context(|| cannot_write(path))?,
        None => session.print([text])?,
    }
    session.note(&summary(&gathered));
    Ok(Exit::failure_if(loaded.note_broken(session)))
}

fn describe(listing: &Listing) -> String {
    match listing {
        Listing::Covered(kind, _) if !kind.is_served() => "not served".into(),
        Listing::Covered(_, objects) => count(objects.len(), "object"),
        Listing::NotCovered(why) => format!("not covered: {why}"),
    }
}

fn summary(gathered: &Gathered) -> String {
    let lacking = Vec::from_iter(
        gathered
            .not_covered()
            .map(|(group, kind)| kind_name(group, kind)),
    );
    let objects = count(gathered.objects().count(), "object");
    let kinds = count(gathered.kind_count() - lacking.len(), "kind");
    let mut line = format!("exported {objects} of {kinds}");
    if !lacking.is_empty() {
        let names = some_of(lacking.iter().map(String::as_str), 10);
        line += &format!("; not covered, so undetermined: {names}");
    }
    line
}

/// A new file is for its owner alone, since any object may hold something confidential.
fn write(path: &Path, text: &str, has_secrets: bool) -> io::Result<()> {
    let mut permissions = Permissions::from_mode(0o600);
    let mut target = path.to_path_buf();
    if let Ok(existing) = fs::metadata(path) {
        // A pipe or a device must not be replaced by a file.
        if !existing.is_file() {
            return fs::write(path, text);
        }
        target = fs::canonicalize(path)?;
        if !has_secrets {
            permissions = existing.permissions();
        }
    }
    interrupt::uninterrupted(|| files::replace(&target, text.as_bytes(), permissions))
}
