//! The files below some paths that could be sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::not_followed::{Form, NotFollowed};
use super::workspace::Workspace;
use crate::api::ocm::api::{CLUSTER_GROUP, POLICY_GROUP};
use crate::diagnostic::{Report, Span};
use crate::files::{self, EntryKind, Resolved};
use crate::{kustomize, work};

/// The files that may hold objects, and the directories that have a kustomization. What else may
/// have policies goes into `not_followed`.
pub(super) fn scan(
    workspace: &Workspace,
    paths: &[Resolved],
    not_followed: &mut BTreeSet<NotFollowed>,
    report: &mut Report,
) -> (Vec<Resolved>, Vec<PathBuf>) {
    let (mut candidates, mut directories) = (BTreeSet::new(), BTreeSet::new());
    for root in paths {
        let mut below = files::files_below(&root.path, report);
        below.retain(|file| !workspace.settings.excludes(file));
        let templates = template_directories(workspace, &below);
        let charts = below.iter().filter(|it| it.ends_with("Chart.yaml"));
        let charts = FxHashSet::from_iter(charts.filter_map(|it| it.parent().map(PathBuf::from)));
        for path in below {
            let name = path.file_name().unwrap_or_default().to_ascii_lowercase();
            let is_template = path.ancestors().any(|it| templates.contains(it));
            not_followed.extend(other_form(workspace, &path, is_template, &charts));
            if path.ends_with(".gitmodules") {
                not_followed.extend(missing_submodules(workspace, &path));
            } else if is_template {
                continue;
            } else if kustomize::is_file_name(&path) {
                directories.extend(path.parent().map(PathBuf::from));
            } else if path == root.path
                || files::has_yaml_extension(name)
                || files::has_json_extension(&path)
            {
                candidates.insert(path);
            }
        }
    }
    let resolved = work::map(&Vec::from_iter(candidates), work::MANY, |path| {
        workspace.engine.files.tree.resolve(path)
    });
    let is_within = |file: &Resolved| paths.iter().any(|root| file.path.starts_with(&root.path));
    let files = resolved
        .into_iter()
        .flatten()
        .filter(|file| file.kind == EntryKind::File && is_within(file));
    let by_path: BTreeMap<PathBuf, Resolved> =
        files.map(|file| (file.path.clone(), file)).collect();
    (by_path.into_values().collect(), Vec::from_iter(directories))
}

/// The extensions of the files from which other tools make YAML.
const TEMPLATE_EXTENSIONS: [&str; 12] = [
    "cue",
    "envsubst",
    "gotmpl",
    "j2",
    "jinja",
    "jinja2",
    "jsonnet",
    "libsonnet",
    "template",
    "tf",
    "tmpl",
    "tpl",
];

/// The chart or the template that a file shows to have policies or placements.
fn other_form(
    workspace: &Workspace,
    path: &Path,
    is_template: bool,
    charts: &FxHashSet<PathBuf>,
) -> Option<NotFollowed> {
    // A chart is rendered as a part of any chart around it.
    let chart = path.ancestors().filter(|it| charts.contains(*it)).last();
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let (form, source) = match chart {
        Some(chart) if is_template || path.ends_with("values.yaml") => (Form::Chart, chart),
        _ if TEMPLATE_EXTENSIONS.iter().any(|it| *it == extension) => (Form::Template, path),
        _ => return None,
    };
    let text = text_of(workspace, path);
    let has_group = |group| text.contains(&format!("{group}/v1"));
    let is_for_hub = has_group(POLICY_GROUP)
        || has_group(CLUSTER_GROUP)
        || text.contains("PlacementRule")
        || text.contains("PolicyGenTemplate");
    is_for_hub.then(|| NotFollowed {
        form,
        path: source.into(),
    })
}

/// The submodules of a `.gitmodules` whose directories are empty.
fn missing_submodules(workspace: &Workspace, file: &Path) -> Vec<NotFollowed> {
    let mut missing = Vec::new();
    for line in text_of(workspace, file).lines() {
        let Some((key, name)) = line.split_once('=') else {
            continue;
        };
        let path = file.with_file_name(name.trim());
        let is_empty = || {
            workspace
                .engine
                .files
                .tree
                .list(&path)
                .is_ok_and(|it| it.is_empty())
        };
        if key.trim() == "path"
            && !name.contains("..")
            && path.starts_with(file.with_file_name(""))
            && is_empty()
        {
            let form = Form::Submodule;
            missing.push(NotFollowed { form, path });
        }
    }
    missing
}

fn text_of(workspace: &Workspace, path: &Path) -> String {
    let file = workspace.engine.files.tree.resolve(path);
    file.map_or_else(|_| String::new(), |file| files::text_to_search(&file))
}

/// The directories whose files are templates for Helm or for `kubectl cluster-compare`, and so are
/// applied by nothing.
fn template_directories(workspace: &Workspace, paths: &[PathBuf]) -> FxHashSet<PathBuf> {
    let lists_parts = |path: &Path| {
        let files = workspace.engine.files;
        let file = files.resolve(path, path, Span::NONE);
        let documents = file.and_then(|file| files.documents(&file, Span::NONE));
        let documents = documents.unwrap_or_default();
        documents
            .first()
            .is_some_and(|document| document["parts"].is_list())
    };
    let mut directories = FxHashSet::default();
    for path in paths {
        if path.ends_with("Chart.yaml") {
            directories.insert(path.with_file_name("templates"));
        } else if path.ends_with("metadata.yaml") && lists_parts(path) {
            directories.extend(path.parent().map(PathBuf::from));
        }
    }
    directories
}
