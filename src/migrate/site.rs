//! The roots of the repository, built as they are today.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::generator;
use crate::api::ocm::api::PlacementKind;
use crate::api::ocm::binding::Binding;
use crate::diagnostic::Report;
use crate::files::{self, Resolved};
use crate::project::{self, Build, Found, Root, Workspace};
use crate::work;
use crate::yaml::{Node, Text};

/// One root and its build. Each site may go to a hub of its own, so each is proved by itself.
pub(super) struct Site {
    pub found: Found,
    pub build: Build,
}

impl Site {
    pub fn has_failed(&self) -> bool {
        self.build.report.has_errors()
    }

    /// The root's directory, if the root is a kustomization.
    pub fn kustomization(&self) -> Option<&Path> {
        match &self.found.root {
            Root::Kustomization(directory) => Some(directory),
            Root::Files(_) => None,
        }
    }

    /// The namespaces in which its files may put a Placement, for a site that cannot be built.
    pub fn namespaces_of_placements(&self, workspace: &Workspace) -> BTreeSet<Text> {
        let mut namespaces = BTreeSet::new();
        for document in &self.found.written {
            if document.placement_kind() == Some(PlacementKind::Placement) {
                namespaces.insert(document.namespace().into());
            }
        }
        for each in &self.found.generators {
            if each.document.is_generator() && !generator::has_legacy_fields(&each.document) {
                namespaces.insert(generator::namespace(&each.document).into());
            }
        }
        if let Some(root) = self.kustomization()
            && !namespaces.is_empty()
        {
            for listing in workspace.graph.with_bases(root) {
                namespaces.insert(listing.document["namespace"].text().into());
            }
        }
        namespaces.remove("");
        namespaces
    }

    pub fn objects(&self) -> impl Iterator<Item = &Node> {
        self.build.shipped.iter().map(|shipped| &shipped.object)
    }
}

/// Whether a document is a PlacementRule, or a binding to one.
pub(super) fn is_legacy(object: &Node) -> bool {
    let bound = Binding::of(object).and_then(Binding::placement);
    object.placement_kind().or(bound.map(|key| key.kind)) == Some(PlacementKind::PlacementRule)
}

/// The repositories that the paths lie in.
///
/// What lies beyond the paths is never changed, but it may patch a rule, share one, or have a
/// Placement that would widen.
pub(super) fn tops(workspace: &Workspace, paths: &[Resolved]) -> Vec<PathBuf> {
    let tops: BTreeSet<&Path> = paths.iter().map(|path| top_of(workspace, path)).collect();
    tops.into_iter().map(PathBuf::from).collect()
}

/// Every root of those repositories. If nothing there is legacy, only those with generators count.
pub(super) fn build_all(
    workspace: &Workspace,
    paths: &[Resolved],
    exports: &[PathBuf],
    report: &mut Report,
) -> Vec<Site> {
    let mut searched = Vec::from_iter(tops(workspace, paths).into_iter().map(Resolved::directory));
    searched.extend(paths.iter().filter(|path| !path.is_directory()).cloned());
    let mut found = project::discover(workspace, &searched, report);
    found.retain(|found| !matches!(&found.root, Root::Files(files) if exports.contains(&files[0])));
    if !found.iter().any(may_hold_legacy) {
        found.retain(|it| has_generator_below(it, paths));
    }
    let builds = work::map(&found, 2, |found| {
        let mut build = project::load_traced(workspace, &found.root);
        // Nothing can be proved of a build that lacks some of its objects.
        for error in std::mem::take(&mut build.other_plugins) {
            build.report.push(error);
        }
        build
    });
    found
        .into_iter()
        .zip(builds)
        .map(|(found, build)| Site { found, build })
        .collect()
}

/// A file that does not parse may be one.
pub(super) fn has_generator_below(found: &Found, paths: &[Resolved]) -> bool {
    let files = found.generators.iter().filter_map(|it| it.file.as_deref());
    let mut places = files.chain(found.has_unreadable_parts.then(|| found.root.path()));
    places.any(|place| paths.iter().any(|it| place.starts_with(&it.path)))
}

fn may_hold_legacy(found: &Found) -> bool {
    found.has_unreadable_parts
        || found.written.iter().any(is_legacy)
        || found.generators.iter().any(|each| {
            each.document.is_gen_template() || generator::has_legacy_fields(&each.document)
        })
}

/// The git repository that a path lies in, or else the outermost directory above it that has a
/// kustomization.
fn top_of<'a>(workspace: &Workspace, path: &'a Resolved) -> &'a Path {
    let directory = path.nearest_directory();
    let has_kustomization = |above: &&Path| workspace.graph.listing(above).is_some();
    files::repository_of(workspace.engine.files.tree, directory)
        .or_else(|| directory.ancestors().filter(has_kustomization).last())
        .unwrap_or(directory)
}
