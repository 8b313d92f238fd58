//! Finding the most that can be migrated with proof.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::gen_templates;
use super::migration::Migration;
use super::options::Options;
use super::pending::{FileChange, Pending};
use super::proof::{Proof, ProofFailure};
use super::set_binding::{self, BindingPosition};
use super::site::{self, Site};
use super::steps;
use super::units::{self, Unit};
use super::{fleet_proof, groups, unbuilt_uses};
use crate::diagnostic::{Code, Report, Span};
use crate::files::Resolved;
use crate::project::Workspace;

/// Plans the migration of what lies below resolved paths. If `report` gets an error, nothing may be
/// written.
pub fn plan(
    workspace: &Workspace,
    paths: &[Resolved],
    options: &Options,
    report: &mut Report,
) -> Migration {
    let sites = site::build_all(workspace, paths, options.exports, report);
    refuse_unreadable_rules(workspace, &sites, report);
    if report.has_errors() {
        return Migration::default();
    }
    let mut plan = plan_all(workspace, paths, &sites, options, report);
    // A misspelt field may be a legacy one, so nothing is known of a generator that fails.
    for site in sites
        .iter()
        .filter(|it| site::has_generator_below(&it.found, paths))
    {
        // A missing kustomize is no fault of a generator, and what is left alone has its reason already.
        let error = site
            .build
            .report
            .first_error()
            .filter(|it| it.code != Code::KustomizeFailed);
        if let Some(error) = error.filter(|_| plan.left_alone.is_empty()) {
            plan.obstacles.push(error.clone());
        }
    }
    plan
}

/// Converts the PolicyGenTemplates, and then migrates the rules of the result. A template whose rule
/// would stay is left alone, so that a file changes wholly or not at all.
fn plan_all(
    workspace: &Workspace,
    paths: &[Resolved],
    sites: &[Site],
    options: &Options,
    report: &mut Report,
) -> Migration {
    let files = workspace.engine.files;
    let mut refused = BTreeMap::new();
    // Each round leaves a file alone, so this ends.
    loop {
        let conversion = gen_templates::plan(workspace, paths, sites, options.on_hub(), &refused);
        let (mut plan, findings) = Report::gather(|report| {
            if conversion.changes.is_empty() {
                return plan_rules(workspace, paths, sites, options, report);
            }
            let pending = Pending::new(files, std::iter::empty(), &conversion.changes);
            pending.with_workspace(workspace, |converted| {
                let sites = site::build_all(converted, paths, options.exports, report);
                plan_rules(converted, paths, &sites, options, report)
            })
        });
        let refused_before = refused.len();
        for (file, why) in &plan.reasons {
            if conversion.changes.iter().any(|it| it.path == *file) {
                // The reason's own position is in a text that will not be written.
                let mut reason = Code::NotMigrated.at(Span::NONE, why.message.clone());
                reason.help = why.help.clone();
                refused.insert(file.clone(), reason);
            }
        }
        if refused.len() == refused_before {
            plan.merge_conversion(conversion);
            report.append(findings);
            return plan;
        }
    }
}

fn plan_rules(
    workspace: &Workspace,
    paths: &[Resolved],
    sites: &[Site],
    options: &Options,
    report: &mut Report,
) -> Migration {
    let scope = RequestedPaths::new(paths, sites);
    let files = workspace.engine.files;
    let mut units = units::collect(sites, files, options.tolerations);
    if !units.is_empty() {
        unbuilt_uses::refuse(&mut units, sites, &site::tops(workspace, paths), files);
    }
    let mut groups = groups::connect(units);
    groups.retain(|group| group.iter().any(|unit| scope.wants(unit, sites)));
    for unit in groups
        .iter_mut()
        .flatten()
        .filter(|unit| !unit.edits.is_empty() && !scope.may_edit(&unit.file))
    {
        unit.refuse(
            Span::NONE,
            "this would have to change, but lies outside the paths",
            "add its directory to the paths",
        );
    }

    let mut plan = Migration::default();
    let mut positions = vec![BindingPosition::default(); sites.len()];
    // Each round leaves a group alone or moves a set binding outwards, so this ends.
    loop {
        plan.leave_alone(&mut groups);
        let units: Vec<&Unit> = groups.iter().flatten().collect();
        if units.is_empty() {
            return plan;
        }
        let added = set_binding::add(workspace, sites, &positions, &units, &|path| {
            scope.may_edit(path)
        });
        let edits = units
            .iter()
            .flat_map(|unit| &unit.edits)
            .chain(&added.edits);
        let pending = Pending::new(files, edits, &added.files);
        let proof = Proof {
            workspace,
            sites,
            units: &units,
            added: &added,
            options,
        };
        let mut failures = proof.check_names();
        if failures.is_empty() {
            failures = proof.check_builds(&pending);
        }
        if failures.is_empty() {
            if let Some(inventory) = options.inventory {
                fleet_proof::prove(sites, &units, inventory, options, report);
            }
            plan.describe(sites, &units, &added, options);
            plan.interims = steps::interims(files, &units, &added.edits);
            plan.changes = in_order(&pending, &units);
            return plan;
        }
        drop(pending);
        act_on(failures, &mut groups, &mut positions);
    }
}

fn in_order(pending: &Pending, units: &[&Unit]) -> Vec<FileChange> {
    let migrated: BTreeSet<&PathBuf> = units.iter().map(|unit| &unit.file).collect();
    let mut changes = Vec::from_iter(pending.changes.values().cloned());
    for change in &mut changes {
        change.is_preparation = !migrated.contains(&change.path);
    }
    changes.sort_by_key(|change| (!change.is_preparation, change.old.is_some()));
    changes
}

/// A rule or a binding that cannot be read could be one that has to change with the rest.
fn refuse_unreadable_rules(workspace: &Workspace, sites: &[Site], report: &mut Report) {
    let files = workspace.engine.files;
    for site in sites.iter().filter(|site| site.found.has_unreadable_parts) {
        for error in site
            .build
            .report
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
        {
            let (Some(source), Some(path)) =
                (files.sources.get(error.span), files.path_of(error.span))
            else {
                continue;
            };
            let lines = source.text.lines().filter(|it| !it.trim().starts_with('#'));
            let text = String::from_iter(lines).to_ascii_lowercase();
            let is_legacy = text.contains("placementrule") || text.contains("clusterselector");
            if is_legacy && files.documents(&Resolved::file(path), Span::NONE).is_err() {
                report.push(error.clone());
            }
        }
    }
}

fn act_on(
    failures: Vec<ProofFailure>,
    groups: &mut [Vec<Unit>],
    positions: &mut [BindingPosition],
) {
    let mut units: Vec<&mut Unit> = groups.iter_mut().flatten().collect();
    for failure in failures {
        match failure {
            ProofFailure::Units(indexes, obstacle) => {
                for index in indexes {
                    // One reason is enough for a document, however many objects it shows in.
                    if units[index].obstacles.is_empty() {
                        let span = units[index].document.span;
                        units[index].obstacles.push(obstacle.clone().or_at(span));
                    }
                }
            }
            ProofFailure::Position(site) if positions[site] == BindingPosition::BesideRule => {
                positions[site] = BindingPosition::Outermost
            }
            ProofFailure::Position(site) if positions[site] == BindingPosition::Outermost => {
                positions[site] = BindingPosition::Nowhere
            }
            // The site adds nothing itself, so a base of it has gained a binding for the sake of
            // another site.
            ProofFailure::Position(_) => {
                let is_last_resort = !positions.contains(&BindingPosition::BesideRule);
                for position in positions
                    .iter_mut()
                    .filter(|position| **position != BindingPosition::Nowhere)
                {
                    *position = if is_last_resort {
                        BindingPosition::Nowhere
                    } else {
                        BindingPosition::Outermost
                    };
                }
            }
        }
    }
}

/// What the user asked to migrate.
struct RequestedPaths<'a> {
    paths: &'a [Resolved],
    /// The base directories of the generators below the paths, whose rule files may lie beside the
    /// paths.
    bases: BTreeSet<&'a Path>,
}

impl<'a> RequestedPaths<'a> {
    fn new(paths: &'a [Resolved], sites: &'a [Site]) -> Self {
        let mut scope = Self {
            paths,
            bases: BTreeSet::new(),
        };
        for generator in sites.iter().flat_map(|site| &site.found.generators) {
            if generator
                .file
                .as_ref()
                .is_some_and(|file| scope.contains(file))
            {
                scope.bases.extend(generator.base.as_deref());
            }
        }
        scope
    }

    fn contains(&self, path: &Path) -> bool {
        self.paths.iter().any(|root| path.starts_with(&root.path))
    }

    fn may_edit(&self, file: &Path) -> bool {
        self.contains(file)
            || file
                .ancestors()
                .any(|directory| self.bases.contains(directory))
    }

    /// Whether a unit is a legacy document below the paths, or one that a kustomization below them
    /// takes in.
    fn wants(&self, unit: &Unit, sites: &[Site]) -> bool {
        let mut roots = unit
            .sites
            .iter()
            .filter_map(|&site| sites[site].kustomization());
        !unit.sites.is_empty() && (self.contains(&unit.file) || roots.any(|it| self.contains(it)))
    }
}
