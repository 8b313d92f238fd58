//! Builds that share a hub: what each takes from the others, and the clusters that they describe.

mod borrower;
mod offers;

use std::path::Path;

pub use borrower::may_share_hub;
pub use offers::Offers;

use crate::diagnostic::Report;
use crate::files::Resolved;
use crate::fleet::snapshot::Snapshot;
use crate::project::{self, Build, Supplier, Workspace};
use crate::work;

/// Gives each build what it lacks and the rest of its repository supplies, and applies the
/// ManagedClusters of all. `searched` stands for the repository if there is none.
///
/// The result has a sentence for each cluster that could not be applied, and one for what is gone.
pub fn share_hub(
    workspace: &Workspace,
    searched: &[Resolved],
    builds: &mut [Build],
    snapshot: &mut Snapshot,
) -> Vec<String> {
    let suppliers = suppliers_beside(workspace, searched, builds);
    let offers = Offers::new(&suppliers);
    snapshot.inventory.remove_unsupplied(offers.supplies());
    let borrowed = work::map(&Vec::from_iter(&*builds), work::MANY, |build| {
        let hubs = workspace.settings.hubs_of(build.root());
        offers.borrowed_by(&build.objects, &hubs, &snapshot.inventory.objects)
    });
    for (build, borrowed) in builds.iter_mut().zip(borrowed) {
        build.borrowed = borrowed;
    }
    if !snapshot.knows_hub {
        return Vec::new();
    }
    let (clusters, undetermined) = offers.clusters();
    snapshot.inventory.apply_clusters(&clusters, &[]);
    let mut notes = Vec::from_iter(undetermined.into_iter().map(|(_, reason)| reason));
    if let [first, others @ ..] = &snapshot.inventory.gone[..] {
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(" and {} more", others.len())
        };
        notes.push(format!(
            "Left out of the inventory, as the sources no longer have it: {}{more}.",
            first.identity()
        ));
    }
    notes
}

/// The builds, and the other roots of their repository that have something for a hub.
pub fn suppliers_beside(
    workspace: &Workspace,
    searched: &[Resolved],
    builds: &[Build],
) -> Vec<Supplier> {
    let paths = match &workspace.settings.root {
        Some(root) => vec![Resolved::directory(root)],
        None => Vec::from_iter(searched.iter().filter(|it| it.is_directory()).cloned()),
    };
    let top: &Path = workspace
        .settings
        .root
        .as_deref()
        .unwrap_or(workspace.start.directory());
    // What is wrong elsewhere in the repository is not about these builds.
    let discovery = project::discover_all(workspace, &paths, &mut Report::default());
    project::suppliers(workspace, top, &discovery, builds)
}
