//! Checking the new text before it is written.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{self, Edit};
use super::set_binding::Added;
use super::units::Unit;
use super::{FileChange, Tolerations, rule};
use crate::diagnostic::{Code, Diagnostic, Report, Result, Sources, Span};
use crate::diff;
use crate::files::{self, Files, Resolved, Tree};
use crate::fleet::{Hub, Inventory, Verdict};
use crate::generate::Engine;
use crate::kube::object::{expand_lists, is_object_list};
use crate::ocm::api::{POLICY_GROUP, PlacementKey, PlacementKind};
use crate::ocm::binding::Binding;
use crate::work;
use crate::yaml::{self, Node};

/// The files that some units change.
pub(super) struct Changes(pub BTreeMap<PathBuf, FileChange>);

fn path_of(sources: &Sources, span: Span) -> PathBuf {
    sources
        .get(span)
        .and_then(|source| std::path::absolute(&source.name).ok())
        .unwrap_or_default()
}

impl Changes {
    pub fn of(units: &[&Unit], sources: &Sources) -> Self {
        let mut by_file: BTreeMap<PathBuf, Vec<&Edit>> = BTreeMap::new();
        for unit in units.iter().filter(|unit| !unit.edits.is_empty()) {
            by_file
                .entry(path_of(sources, unit.document.span))
                .or_default()
                .extend(&unit.edits);
        }
        let change = |(path, edits): (PathBuf, Vec<&Edit>)| {
            let old = sources.get(edits[0].span)?.text.clone();
            Some((
                path.clone(),
                FileChange {
                    path,
                    new: edit::apply(&old, edits),
                    old: Some(old),
                },
            ))
        };
        Self(by_file.into_iter().filter_map(change).collect())
    }

    /// For each unit, why its new text is not right, if it is not.
    pub fn check(
        &self,
        units: &[&Unit],
        engine: Engine,
        tolerations: Tolerations,
    ) -> Vec<Option<Diagnostic>> {
        let overlay = Overlay {
            base: engine.files.tree,
            changes: self,
        };
        let after = Files::new(&overlay, engine.files.sources);
        let objects = |files: &Files, path: &Path| {
            let documents = files.documents(&Resolved::file(path), Span::NONE);
            expand_lists(&documents.unwrap_or_default(), is_object_list)
        };
        // Each old object's new self. Through an alias, an edit could reach an object that was to stay as it is.
        let is_edited: FxHashSet<Span> = units.iter().map(|unit| unit.document.span).collect();
        let mut successors = FxHashMap::default();
        for path in self.0.keys() {
            let (old, new) = (objects(engine.files, path), objects(&after, path));
            if old.len() == new.len()
                && old
                    .iter()
                    .zip(&new)
                    .all(|(old, new)| is_edited.contains(&old.span) || old == new)
            {
                successors.extend(old.iter().map(|old| old.span).zip(new));
            }
        }
        work::map(units, 4, |unit| {
            let refuse = |why: String, help: &str| {
                Some(Code::NotMigrated.at(unit.document.span, why).help(help))
            };
            let successor = successors.get(&unit.document.span).filter(|new| {
                unit.expected
                    .as_ref()
                    .is_none_or(|expected| expected == *new)
            });
            let Some(successor) = successor else {
                return refuse(
                    "this file is laid out in a way that cannot be edited safely".into(),
                    "write out its aliases, or migrate it by hand",
                );
            };
            let before = unit.generated?;
            let (new, report) = Report::gather(|report| {
                Engine {
                    files: &after,
                    ..engine
                }
                .generate(successor, &before.found.base, report)
            });
            if let Some(error) = report.iter().find(|diagnostic| diagnostic.is_error()) {
                return refuse(
                    format!(
                        "with Placements this generator would fail: {}",
                        error.message
                    ),
                    "mend that, then migrate again",
                );
            }
            let expected: Vec<Node> = before
                .objects
                .iter()
                .map(|object| migrated(object, tolerations))
                .collect();
            let change = diff::compare(&expected, &new).into_iter().next()?;
            let field = change
                .fields
                .first()
                .map(|field| format!(" at {}", field.path))
                .unwrap_or_default();
            refuse(
                format!("migrating would also change {}{field}", change.identity),
                "migrate it by hand",
            )
        })
    }
}

/// What an object of a legacy generator is to become.
fn migrated(object: &Node, tolerations: Tolerations) -> Node {
    match object.placement_kind() {
        Some(PlacementKind::PlacementRule) => {
            rule::translate(object, tolerations).unwrap_or_default()
        }
        None if object.is_a(POLICY_GROUP, "PlacementBinding") => rule::rebound(object),
        _ => object.clone(),
    }
}

/// A tree as it will be after the changes.
struct Overlay<'a> {
    base: &'a dyn Tree,
    changes: &'a Changes,
}

impl Tree for Overlay<'_> {
    fn resolve(&self, path: &Path) -> io::Result<Resolved> {
        self.base.resolve(path)
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        self.base.list(directory)
    }

    fn load(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>> {
        match self.changes.0.get(&file.path) {
            Some(change) => {
                yaml::parse(&sources.add_derived(files::display(&file.path), change.new.clone()))
            }
            None => self.base.load(file, sources),
        }
    }
}

/// Reports each placement that would not certainly select the clusters that it does today.
///
/// Bindings keep their subjects, so every policy stays on its clusters if every bound placement does.
pub(super) fn prove(
    units: &[&Unit],
    added: &Added,
    on_hub: &[Node],
    inventory: &Inventory,
    now: Option<jiff::Timestamp>,
    report: &mut Report,
) {
    check_hub_bindings(units, inventory, report);
    let bound: FxHashSet<_> = on_hub
        .iter()
        .filter_map(Binding::of)
        .filter_map(Binding::placement)
        .collect();
    let widened = added
        .widened(on_hub)
        .into_iter()
        .filter(|object| PlacementKey::of(object).is_some_and(|key| bound.contains(&key)));
    let translations = units
        .iter()
        .flat_map(|unit| &unit.translations)
        .map(|(rule, placement)| (rule, placement));
    let (old, new): (Vec<&Node>, Vec<&Node>) = translations
        .chain(widened.map(|placement| (placement, placement)))
        .unzip();
    let schedules = |placements: &[&Node], extra: &[Node]| {
        let sources: Vec<Node> = on_hub
            .iter()
            .chain(extra)
            .chain(placements.iter().copied())
            .cloned()
            .collect();
        Hub::new(inventory, &sources, now).schedule(
            &placements
                .iter()
                .filter_map(|object| PlacementKey::of(object))
                .collect::<Vec<_>>(),
        )
    };
    for ((object, before), after) in old
        .iter()
        .zip(schedules(&old, &[]))
        .zip(schedules(&new, &added.objects))
    {
        let differs = |&index: &usize| {
            !matches!(
                (before.verdicts[index], after.verdicts[index]),
                (Verdict::In, Verdict::In) | (Verdict::Out(_), Verdict::Out(_))
            )
        };
        let mut moved = (0..inventory.clusters.len()).filter(differs);
        let Some(first) = moved.next() else { continue };
        let (cluster, others) = (&inventory.clusters[first], moved.count());
        let (verb, why) = match (before.verdicts[first], after.verdicts[first]) {
            (Verdict::Unknown(_), _) => ("may move on", before.explain(cluster, first)),
            (_, Verdict::Unknown(_)) => ("may move on", after.explain(cluster, first)),
            (Verdict::In, _) => ("would leave", after.explain(cluster, first)),
            _ => (
                "would also reach",
                format!("today {}", before.explain(cluster, first)),
            ),
        };
        let others = if others == 0 {
            String::new()
        } else {
            format!(" and {others} more")
        };
        let error = Code::MigrationUnproved.at(
            object.span,
            format!(
                "the policies of {} {verb} `{}`{others}: {why}",
                object.identity(),
                cluster.name
            ),
        );
        report.push(error.help("nothing is written; `clusterSets` keeps a Placement from widening, and `--tolerations all` keeps tainted clusters"));
    }
}

/// Reports each binding that only the hub has, and that would be left pointing at a deleted rule.
fn check_hub_bindings(units: &[&Unit], inventory: &Inventory, report: &mut Report) {
    let rules = units
        .iter()
        .flat_map(|unit| &unit.translations)
        .filter_map(|(rule, _)| PlacementKey::of(rule));
    let rules: FxHashSet<PlacementKey> = rules.collect();
    let generated = units
        .iter()
        .filter_map(|unit| unit.generated)
        .flat_map(|each| &each.objects);
    let objects = generated.chain(units.iter().map(|unit| &unit.document));
    let rebound: FxHashSet<_> = objects
        .filter_map(|object| Some((object.name(), Binding(object).placement()?.name)))
        .collect();
    for binding in &inventory.objects {
        let Some(rule) = Binding(binding)
            .placement()
            .filter(|key| rules.contains(key))
        else {
            continue;
        };
        if !rebound.contains(&(binding.name(), rule.name.clone())) {
            let message = format!(
                "on the hub, {} also uses {rule}, but it is not among the files",
                binding.identity()
            );
            let help = "nothing is written; add its file to the paths, or delete it from the hub";
            report.push(Code::MigrationUnproved.at(binding.span, message).help(help));
        }
    }
}
