//! Two versions of a repository, loaded and paired build by build.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::builds::{BuildVersion, Builds, Change, pair_builds};
use super::not_compared::Trees;
use super::repository_version::RepositoryVersion;
use crate::diagnostic::Report;
use crate::files::name_of;
use crate::project::{self, Supplier, Workspace};
use crate::review::sharing::Offers;
use crate::work;

struct Versions<'a> {
    old: RepositoryVersion<'a>,
    new: RepositoryVersion<'a>,
    trees: Trees<'a>,
}

/// Compares the builds that lie below some paths, read something there, or borrow from those.
pub fn compare_repositories(
    [old, new]: [(&Workspace, &Path); 2],
    paths: &[PathBuf],
    report: &mut Report,
) -> Change {
    let versions = Versions::find([old, new]);
    let Versions { old, new, .. } = &versions;
    let mut chosen = &old.roots_around(paths) | &new.roots_around(paths);
    let (mut builds, mut suppliers) = versions.load(&chosen);
    let mut borrowers = borrowing_otherwise(&suppliers, &chosen);
    if !borrowers.is_empty() {
        chosen.append(&mut borrowers);
        (builds, suppliers) = versions.load(&chosen);
    }
    let has_sources = builds.iter().any(|it| !it.is_empty())
        || [old, new].iter().any(|it| !it.not_followed().is_empty());
    if !has_sources && !new.report.has_errors() {
        report.push(project::no_policy(&BTreeSet::new()));
    }
    // What is wrong with the old side cannot be mended, and the change may be what mends it.
    report.append(new.report.clone());
    let mut change = Change {
        suppliers,
        is_of_repository: true,
        ..Change::default()
    };
    versions.sort_out_failures(&mut builds, &mut change, report);
    versions.keep_what_may_be_supplied(&mut change);
    let [before, after] = builds;
    (change.builds, change.doubts) = pair_builds(before, after);
    versions.add_unread_files(paths, &chosen, &mut change);
    change
}

/// The roots beside the chosen ones that borrow other objects than before, or get other clusters.
fn borrowing_otherwise(
    suppliers: &[Vec<Supplier>; 2],
    chosen: &BTreeSet<PathBuf>,
) -> BTreeSet<PathBuf> {
    let others = Vec::from_iter(suppliers[1].iter().filter(|it| !chosen.contains(&it.path)));
    if others.is_empty() {
        return BTreeSet::new();
    }
    let [old, new] = suppliers.each_ref().map(|it| Offers::new(it));
    let has_other_clusters = old.clusters() != new.clusters();
    let differs = |it: &&Supplier| {
        let borrowed = |offers: &Offers| offers.borrowed_by(&it.objects, &it.hubs, &[]);
        has_other_clusters || borrowed(&old) != borrowed(&new)
    };
    others
        .into_iter()
        .filter(differs)
        .map(|it| it.path.clone())
        .collect()
}

impl<'a> Versions<'a> {
    fn find([old, new]: [(&'a Workspace<'a>, &'a Path); 2]) -> Self {
        let (mut old, mut new) = work::both(
            true,
            || RepositoryVersion::find(old),
            || RepositoryVersion::find(new),
        );
        new.add_broken_roots_of(&old);
        old.add_broken_roots_of(&new);
        let trees = Trees {
            workspace: new.workspace,
            tops: [old.top, new.top],
        };
        Self { old, new, trees }
    }

    fn load(&self, chosen: &BTreeSet<PathBuf>) -> ([Builds; 2], [Vec<Supplier>; 2]) {
        let (old, new) = (&self.old, &self.new);
        let (before, after) = work::both(true, || old.load(new, chosen), || new.load(old, chosen));
        ([before.0, after.0], [before.1, after.1])
    }

    fn has_changed(&self, root: &Path) -> bool {
        let sides = [&self.old, &self.new];
        sides
            .iter()
            .any(|it| it.has_changed_input(root, &self.trees))
    }

    /// Leaves out the builds that fail as they did, and reports on those that differ.
    fn sort_out_failures(
        &self,
        [before, after]: &mut [Builds; 2],
        change: &mut Change,
        report: &mut Report,
    ) {
        let codes = |it: &BuildVersion| Vec::from_iter(it.report.iter().map(|error| error.code));
        after.retain(|path, build| {
            let earlier = before.get(path).filter(|it| codes(it) == codes(build));
            if build.objects.is_some() {
                if earlier.is_none_or(|it| it.objects != build.objects) {
                    report.append(build.report.clone());
                }
            } else if earlier.is_some() && !self.has_changed(path) {
                before.remove(path);
                change.broken_builds.push(name_of(path));
                return false;
            } else {
                change.failures.append(build.report.clone());
            }
            true
        });
    }

    /// What a changed root had is not gone for certain while that cannot be built.
    fn keep_what_may_be_supplied(&self, change: &mut Change) {
        let [old, new] = &mut change.suppliers;
        // A directory that its kustomization no longer lists counts as not applied.
        new.retain(|it| self.old.has_root(&it.path) || !self.old.has_part(&it.path));
        for supplier in new
            .iter_mut()
            .filter(|it| !it.is_built && self.has_changed(&it.path))
        {
            let earlier = old.iter().find(|it| it.path == supplier.path);
            supplier
                .objects
                .extend(earlier.into_iter().flat_map(|it| it.objects.clone()));
            change.strays.extend_from_slice(&supplier.objects);
        }
    }

    /// Accounts for the files that differ although no build reads them, or only another plugin.
    fn add_unread_files(&self, paths: &[PathBuf], chosen: &BTreeSet<PathBuf>, change: &mut Change) {
        let Self { old, new, trees } = self;
        let unread = Vec::from_iter(&old.unread_files(paths, new) | &new.unread_files(paths, old));
        let changed = work::map(&unread, work::MANY, |path| {
            let documents = || [old.documents_in(path), new.documents_in(path)].concat();
            trees.differs(path).then(|| (path.clone(), documents()))
        });
        let changed = Vec::from_iter(changed.into_iter().flatten());
        let documents = changed.iter().flat_map(|it| &it.1);
        change
            .strays
            .extend(documents.filter(|it| it.has_identity()).cloned());
        let not_followed = &old.not_followed() | &new.not_followed();
        change
            .doubts
            .extend(trees.doubts(&not_followed, paths, &changed));
        let around_plugins = &old.files_around_plugins(chosen) | &new.files_around_plugins(chosen);
        for file in around_plugins.iter().filter(|it| trees.differs(it)) {
            let file = file.display();
            let doubt = format!("`{file}` differs, and may change what another plugin makes.");
            change.doubts.push(doubt);
        }
    }
}
