//! From PlacementRules to Placements, on the same clusters. This plans and checks; the caller writes.

mod edit;
mod generator;
mod patches;
mod repository;
mod rule;
mod scan;
mod set_binding;
mod units;
mod verify;

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::diagnostic::{Report, Span};
use crate::files::Resolved;
use crate::fleet::Inventory;
use crate::generate::Engine;
use crate::kube::object::Identity;
use crate::ocm::api::PlacementKey;
use crate::yaml::{Node, Text};
use repository::Repository;
pub use scan::Project;
use units::{Planner, Unit};
use verify::Changes;

/// Which taints the new Placements tolerate. A rule ignores them all.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Tolerations {
    /// Every taint, which keeps each policy on exactly its clusters
    All,
    /// Only `unavailable` and `unreachable`, in files that the Go generator v1.19.0 also reads
    Standard,
}

pub struct Options<'a> {
    pub tolerations: Tolerations,
    /// A fleet on which to prove that nothing moves.
    pub inventory: Option<&'a Inventory>,
    /// The files that it came from, resolved.
    pub exports: &'a [PathBuf],
    pub now: Option<jiff::Timestamp>,
}

pub struct FileChange {
    pub path: PathBuf,
    /// `None` for a new file.
    pub old: Option<String>,
    pub new: String,
}

/// What a migration would do.
#[derive(Default)]
pub struct Plan {
    pub changes: Vec<FileChange>,
    /// The rules that Placements replace.
    pub rules: BTreeSet<Identity>,
    /// The namespaces that are newly bound to the set `global`, and the other Placements there that this widens.
    pub bound_namespaces: BTreeSet<Text>,
    pub widened: Vec<Identity>,
    pub notes: BTreeSet<String>,
    /// Why some documents are left alone, and which those are. The rest of the plan holds without them.
    pub obstacles: Report,
    pub left_alone: Vec<Span>,
}

/// Plans the migration of the generators in `project`. If `report` gets an error, nothing may be written.
pub fn plan(engine: Engine, project: &Project, options: &Options, report: &mut Report) -> Plan {
    let repository = read_repository(engine, project, options.exports, report);
    let mut on_hub = options
        .inventory
        .map(|inventory| inventory.objects.clone())
        .unwrap_or_default();
    on_hub.extend(repository.hub_objects(project));
    let existing = on_hub.iter().filter_map(PlacementKey::of).collect();
    let planner = Planner {
        files: engine.files,
        repository: &repository,
        tolerations: options.tolerations,
    };
    let mut groups = planner.groups(project, &existing);
    let mut plan = Plan::default();
    // Dropping a group changes the text of files that it shares with others, so the rest are checked again.
    loop {
        for group in groups.extract_if(.., |group| {
            group.iter().any(|unit| !unit.obstacles.is_empty())
        }) {
            plan.left_alone
                .extend(group.iter().map(|unit| unit.document.span));
            group
                .into_iter()
                .flat_map(|unit| unit.obstacles)
                .for_each(|obstacle| plan.obstacles.push(obstacle));
        }
        let units: Vec<&Unit> = groups.iter().flatten().collect();
        let faults =
            Changes::of(&units, engine.files.sources).check(&units, engine, options.tolerations);
        if faults.iter().all(Option::is_none) {
            return finish(plan, &units, &on_hub, &planner, engine, options, report);
        }
        groups
            .iter_mut()
            .flatten()
            .zip(faults)
            .for_each(|(unit, fault)| unit.obstacles.extend(fault));
    }
}

/// More than the paths is read: each generator's whole base directory, and all that any kustomization there or above
/// builds. What lies there may share a rule, patch one, or bind the namespace already.
fn read_repository(
    engine: Engine,
    project: &Project,
    exports: &[PathBuf],
    report: &mut Report,
) -> Repository {
    let found = project.generators(engine.files, report);
    let built = Vec::from_iter(
        project
            .kustomizations
            .iter()
            .flat_map(|directory| scan::with_bases(engine.files, directory)),
    );
    let below_roots =
        |directory: &&PathBuf| project.roots.iter().any(|root| root.starts_with(directory));
    let related = found
        .iter()
        .map(|each| &each.base)
        .chain(built.iter().filter(|directory| !below_roots(directory)));
    let outside: BTreeSet<&PathBuf> = related
        .filter(|directory| !project.contains(directory))
        .collect();
    if outside.is_empty() {
        return Repository::read(engine, project, found, exports, report);
    }
    let roots: Vec<_> = project
        .roots
        .iter()
        .chain(outside)
        .map(|path| Resolved::directory(path.clone()))
        .collect();
    let wider = Project::scan(engine.files, &roots, report);
    Repository::read(
        engine,
        &wider,
        wider.generators(engine.files, report),
        exports,
        report,
    )
}

fn finish(
    plan: Plan,
    units: &[&Unit],
    on_hub: &[Node],
    planner: &Planner,
    engine: Engine,
    options: &Options,
    report: &mut Report,
) -> Plan {
    let added = set_binding::add(units, on_hub, planner.repository, engine.files);
    let listings: Vec<&Unit> = added.listings.iter().collect();
    let listing_changes = Changes::of(&listings, engine.files.sources);
    listing_changes
        .check(&listings, engine, options.tolerations)
        .into_iter()
        .flatten()
        .for_each(|fault| report.push(fault));
    if let Some(inventory) = options.inventory {
        verify::prove(units, &added, on_hub, inventory, options.now, report);
    }
    let new_files = added.files.iter().map(|(path, text)| FileChange {
        path: path.clone(),
        old: None,
        new: text.clone(),
    });
    let changes = Changes::of(units, engine.files.sources)
        .0
        .into_values()
        .chain(new_files)
        .chain(listing_changes.0.into_values());
    Plan {
        changes: changes.collect(),
        rules: units
            .iter()
            .flat_map(|unit| &unit.translations)
            .map(|(rule, _)| rule.identity())
            .collect(),
        bound_namespaces: added
            .objects
            .iter()
            .map(|binding| binding.namespace().into())
            .collect(),
        widened: added
            .widened(on_hub)
            .into_iter()
            .map(Node::identity)
            .collect(),
        notes: units
            .iter()
            .flat_map(|unit| &unit.notes)
            .chain(&added.notes)
            .cloned()
            .collect(),
        ..plan
    }
}
