//! `init`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::api::kube::names;
use crate::api::kube::selector::parse_string;
use crate::cli::exit::Exit;
use crate::cli::output::text::{count, printable};
use crate::cli::session::Session;
use crate::diagnostic::{Report, Span};
use crate::files::interrupt;
use crate::files::{self, Resolved};
use crate::fleet::snapshot::Snapshot;
use crate::project::init::{self, FILE_NAMES, FoundManifest, Scaffold};
use crate::project::{Workspace, has_kustomization};
use crate::review::check;

#[derive(clap::Args)]
pub struct Arguments {
    /// A directory of manifests; each file becomes a policy. A directory with a kustomization
    /// becomes one policy, whose generator is written in the current directory
    #[arg(value_name = "DIR")]
    manifests: PathBuf,
    /// The labels of the clusters that get the policies, such as env=prod
    #[arg(long, value_name = "SELECTOR", value_parser = parse_selector)]
    selector: String,
    /// The namespace of the policies on the hub
    #[arg(long, value_name = "NAME", default_value = "policies", value_parser = parse_name)]
    namespace: String,
    /// The ManagedClusterSet to choose the clusters from
    #[arg(long, value_name = "NAME", default_value = "global", value_parser = parse_name)]
    cluster_set: String,
}

fn parse_selector(text: &str) -> Result<String, String> {
    let selector = parse_string(text, Span::NONE).map_err(|error| error.message)?;
    if selector.requirements().next().is_none() {
        return Err("an empty selector would mean every cluster".into());
    }
    Ok(text.into())
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    if !names::is_dns_label(text) {
        return Err("it must be at most 63 lower-case letters, digits and hyphens");
    }
    Ok(text.into())
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let Some(found) = report.accept(session.find(&arguments.manifests)) else {
        session.show(&report);
        return Ok(Exit::Failure);
    };
    let name = files::display(&found.path);
    anyhow::ensure!(found.is_directory(), "`{name}` is not a directory");
    refuse_existing(&found.path, &FILE_NAMES[..1])?;
    // A kustomization is wrapped whole, from outside.
    let start = session.workspace.start.directory();
    let is_kustomization = has_kustomization(&session.workspace, &found.path);
    let (target, manifests) = if is_kustomization {
        anyhow::ensure!(
            found.path != start && found.path.starts_with(start),
            "`{name}` has a kustomization; run `init` from a directory above it"
        );
        anyhow::ensure!(
            !has_kustomization(&session.workspace, start),
            "`{name}` has a kustomization, so the generator goes in the current directory, which \
             has one too; run `init` from a directory above `{name}` that has none"
        );
        (
            start,
            vec![FoundManifest::whole(&session.workspace, start, &found.path)],
        )
    } else {
        let manifests = init::manifests_in(&session.workspace, &found.path, &mut report);
        (&*found.path, manifests)
    };
    refuse_existing(target, &FILE_NAMES)?;
    if !session.show(&report) {
        return Ok(Exit::Failure);
    }
    anyhow::ensure!(!manifests.is_empty(), "`{name}` holds no manifest");

    let scaffold = Scaffold {
        title: &found.path.file_name().unwrap_or_default().to_string_lossy(),
        namespace: &arguments.namespace,
        selector: &arguments.selector,
        cluster_set: &arguments.cluster_set,
        manifests: &manifests,
    };
    if !write_if_sound(session, target, &scaffold)? {
        session.note("nothing was written; mend the manifests, and run `init` again");
        return Ok(Exit::Failure);
    }
    let mut text = String::new();
    for file in FILE_NAMES {
        text += &format!("wrote {}\n", printable(&files::display(&target.join(file))));
    }
    text += &format!(
        "This makes {}, to inform only. `policy-generator build` prints them for the hub.\n",
        count(manifests.len(), "policy")
    );
    session.print([text])?;
    Ok(Exit::Success)
}

fn refuse_existing(directory: &Path, names: &[&str]) -> anyhow::Result<()> {
    for path in names.iter().map(|name| directory.join(name)) {
        anyhow::ensure!(
            fs::symlink_metadata(&path).is_err(),
            "`{}` exists, and `init` overwrites nothing",
            files::display(&path)
        );
    }
    Ok(())
}

/// Writes the files and checks them. They stay only if that finds no error.
fn write_if_sound(session: &Session, target: &Path, scaffold: &Scaffold) -> anyhow::Result<bool> {
    let mut written = Vec::new();
    // The check may run kustomize, which a signal must be able to stop.
    let result = interrupt::uninterrupted(|| write(target, scaffold, &mut written))
        .map(|()| session.show(&check(session, target)));
    if !matches!(result, Ok(true)) {
        for path in written {
            fs::remove_file(path)?;
        }
    }
    result
}

fn write(target: &Path, scaffold: &Scaffold, written: &mut Vec<PathBuf>) -> anyhow::Result<()> {
    for (name, text) in FILE_NAMES.iter().zip(scaffold.files()) {
        let path = target.join(name);
        let cannot = || format!("cannot write `{}`", files::display(&path));
        let mut file = File::create_new(&path).with_context(cannot)?;
        written.push(path.clone());
        file.write_all(text.as_bytes()).with_context(cannot)?;
    }
    Ok(())
}

fn check(session: &Session, target: &Path) -> Report {
    let (mut report, old) = (Report::default(), &session.workspace);
    // The session's own may remember that there was no kustomization.
    let workspace = Workspace::new(old.engine, old.start, Default::default());
    let generator = Resolved::file(target.join(FILE_NAMES[0]));
    check::check(
        &workspace,
        &[generator],
        Vec::new(),
        &mut Snapshot::empty(None),
        &mut report,
    );
    report
}
