//! The files of a directory that become policies.

use std::path::{Path, PathBuf};

use crate::api::kube::object::{expand_lists, is_object_list};
use crate::api::ocm::api::RAW_TEMPLATES;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Report, Span};
use crate::project::{self, Root, Workspace};
use crate::yaml::Node;
use crate::{files, kustomize};

/// A file of manifests or a kustomization, which becomes one policy.
pub struct FoundManifest {
    /// From the directory that the generator is written to.
    pub path: String,
    pub objects: Vec<Node>,
}

impl FoundManifest {
    pub fn whole(workspace: &Workspace, from: &Path, kustomization: &Path) -> Self {
        // What keeps it from being built is reported when the result is checked.
        let build = project::load(workspace, &Root::Kustomization(kustomization.into()));
        Self {
            path: files::relative(from, kustomization)
                .to_string_lossy()
                .into(),
            objects: build.into_objects(&mut Report::default()),
        }
    }
}

/// Each YAML file with objects, and each outermost kustomization. Hidden paths are left out.
pub fn manifests_in(
    workspace: &Workspace,
    directory: &Path,
    report: &mut Report,
) -> Vec<FoundManifest> {
    let mut paths = files::files_below(directory, report);
    paths.retain(|path| {
        let within = files::relative(directory, path);
        !within
            .iter()
            .any(|name| name.as_encoded_bytes().starts_with(b"."))
    });
    paths.sort();
    let kustomizations = outermost_kustomizations(workspace, &paths);
    let holders = Vec::from_iter(paths.iter().filter_map(|it| holder_of(it)));
    let mut manifests = Vec::from_iter(
        kustomizations
            .iter()
            .map(|it| FoundManifest::whole(workspace, directory, it)),
    );
    let files = workspace.engine.files;
    for path in &paths {
        if !files::has_data_extension(path) || holders.iter().any(|holder| path.starts_with(holder))
        {
            continue;
        }
        let file = files.resolve(directory, path, Span::NONE);
        let documents = file.and_then(|file| files.documents(&file, Span::NONE));
        let objects = expand_lists(
            &report.accept(documents).unwrap_or_default(),
            is_object_list,
        );
        if let Some(made) = objects
            .iter()
            .find(|it| it.is_generator() || Policy::of(it).is_some())
        {
            let message = format!("this is a {} already", made.object_kind());
            let error = Code::InvalidManifest.at(made.span, message);
            report.push(error.help("name a directory of plain manifests"));
        } else if objects
            .iter()
            .any(|it| !it.object_kind().is_empty() || has_raw_templates(it))
        {
            let path = files::relative(directory, path).to_string_lossy().into();
            manifests.push(FoundManifest { path, objects });
        } else if let Some(first) = objects.first() {
            let warning = Code::SkippedFile.at(first.span, "this has no `kind`, and is left out");
            report.push(warning.help("if it is a manifest, add its `kind` and list it"));
        }
    }
    manifests
}

fn has_raw_templates(document: &Node) -> bool {
    document.get(RAW_TEMPLATES).is_some()
}

/// The directory of a kustomization's file.
fn holder_of(path: &Path) -> Option<&Path> {
    path.parent().filter(|_| kustomize::is_file_name(path))
}

fn outermost_kustomizations(workspace: &Workspace, paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut all = Vec::from_iter(
        paths
            .iter()
            .filter_map(|it| holder_of(it))
            .map(PathBuf::from),
    );
    let mut parts = Vec::new();
    for directory in &all {
        let listings = workspace.graph.with_bases(directory).into_iter();
        parts.extend(
            listings
                .map(|it| it.directory.clone())
                .filter(|it| it != directory),
        );
    }
    all.retain(|directory| !parts.contains(directory));
    all
}
