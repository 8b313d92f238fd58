//! The files below some paths that could be sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::not_followed::{Form, NotFollowed};
use super::workspace::Workspace;
use crate::api::ocm::api::POLICY_GROUP;
use crate::diagnostic::{Report, Span};
use crate::files::{self, EntryKind, Resolved};
use crate::{kustomize, work};

/// The files that may hold objects, and the directories that have a kustomization. The charts that
/// have policies go into `not_followed`.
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
        for path in below {
            let name = path.file_name().unwrap_or_default().to_ascii_lowercase();
            if let Some(directory) = path.ancestors().find(|it| templates.contains(*it)) {
                let chart = directory
                    .parent()
                    .filter(|it| it.join("Chart.yaml").exists());
                if let Some(chart) = chart.filter(|_| mentions_policies(workspace, &path)) {
                    not_followed.insert(NotFollowed {
                        form: Form::Chart,
                        path: chart.into(),
                    });
                }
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

fn mentions_policies(workspace: &Workspace, path: &Path) -> bool {
    let file = workspace.engine.files.tree.resolve(path);
    file.is_ok_and(|file| files::text_to_search(&file).contains(&format!("{POLICY_GROUP}/v1")))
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
