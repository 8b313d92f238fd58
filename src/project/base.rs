//! The one rule for the directory that a generator's paths start at.

use std::path::{Path, PathBuf};

use super::settings::repository_boundary;
use super::workspace::{Start, Workspace};
use crate::diagnostic::{Code, Report, Result};
use crate::files;
use crate::generate::config;
use crate::generate::gen_template::SOURCE_CRS;
use crate::kustomize::Graph;
use crate::project::kpt::kptfile;
use crate::yaml::Node;

pub(super) struct Base {
    pub directory: PathBuf,
    /// Whether kpt runs the generator, and so takes its own annotations off the manifests.
    pub is_under_kpt: bool,
}

/// The directory of the nearest kustomization above a generator's file that runs it.
pub fn kustomization_running(graph: &Graph, file: &Path) -> Option<PathBuf> {
    let listings = file
        .ancestors()
        .skip(1)
        .filter_map(|directory| graph.listing(directory));
    for listing in listings {
        if graph.lists_config(&listing, file) {
            return Some(listing.directory.clone());
        }
    }
    None
}

/// The base directory of a generator that is run by itself. `file` is `None` for one that came
/// through a pipe.
///
/// It is `-C`; else the kustomization or the kpt package that runs the file; else whichever of the
/// file's directory and the working directory holds its manifests, or a kustomization above.
pub(super) fn find(workspace: &Workspace, generator: &Node, file: Option<&Path>) -> Result<Base> {
    let package = file.and_then(|file| kptfile::package_running(workspace.engine.files, file));
    let is_under_kpt = package.is_some();
    let directory = match (workspace.start, file) {
        (Start::Chosen(directory), _) | (Start::WorkingDirectory(directory), None) => {
            directory.into()
        }
        (Start::WorkingDirectory(working), Some(file)) => {
            match (kustomization_running(&workspace.graph, file), package) {
                // The nearer of the two is the longer path.
                (Some(kustomization), Some(package)) => kustomization.max(package),
                (Some(only), None) | (None, Some(only)) => only,
                (None, None) => holder_of_manifests(
                    workspace,
                    generator,
                    file.parent().unwrap_or(file),
                    working,
                )?
                .into(),
            }
        }
    };
    Ok(Base {
        directory,
        is_under_kpt,
    })
}

fn holder_of_manifests<'a>(
    workspace: &Workspace,
    generator: &Node,
    own: &'a Path,
    working: &'a Path,
) -> Result<&'a Path> {
    let boundary = repository_boundary(workspace.engine, own);
    let is_within = |directory: &Path| boundary.as_ref().is_none_or(|it| it.contains(directory));
    if generator.is_gen_template() {
        let has_sources = |it: &&Path| {
            workspace
                .engine
                .files
                .tree
                .resolve(&it.join(SOURCE_CRS))
                .is_ok()
        };
        let is_near = |it: &&Path| {
            boundary
                .as_ref()
                .map_or(it.starts_with(working), |_| is_within(it))
        };
        return Ok(own
            .ancestors()
            .take_while(is_near)
            .find(has_sources)
            .unwrap_or(own));
    }
    let mut above = own.ancestors().skip(1).take_while(|it| is_within(it));
    let above = above.find(|it| workspace.graph.listing(it).is_some());
    let working = if is_within(working) { working } else { own };
    if own == working && above.is_none() {
        return Ok(own);
    }
    let Some(model) = config::resolve(generator, &mut Report::default()) else {
        return Ok(own);
    };
    let manifests: Vec<_> = model
        .policies
        .iter()
        .flat_map(|policy| &policy.manifests)
        .collect();
    let found_in = |directory: &Path| {
        let exists = |path: &str| {
            workspace
                .engine
                .files
                .tree
                .resolve(&directory.join(path))
                .is_ok()
        };
        manifests
            .iter()
            .filter(|manifest| exists(&manifest.path))
            .count()
    };
    let (in_own, in_working) = (found_in(own), found_in(working));
    // A generator that is switched off in a kustomization still has the paths of that directory.
    if in_own.max(in_working) < manifests.len()
        && let Some(above) = above.filter(|it| found_in(it) == manifests.len())
    {
        return Ok(above);
    }
    // Where neither has them all, the one with more gives the errors that make sense.
    if in_working > in_own {
        return Ok(working);
    }
    if in_working < manifests.len() || own == working {
        return Ok(own);
    }
    let (from_own, from_working) = (
        workspace.generate(generator, own),
        workspace.generate(generator, working),
    );
    // A path that leaves the base directory is an error.
    let is_same = !from_own.report.has_errors() && from_own.objects == from_working.objects;
    if from_working.report.has_errors() || is_same {
        return Ok(own);
    }
    let message = format!(
        "both `{}` and the working directory hold this generator's manifests, and they give \
         different results",
        files::display(own)
    );
    let help = "name the base directory with `-C DIR`, or list the generator in a kustomization \
        or a Kptfile";
    Err(Code::AmbiguousBase
        .at(manifests[0].path.span, message)
        .help(help))
}
