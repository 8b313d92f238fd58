//! The generators, rules and bindings to change, in groups that must change together or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{Edit, Editor};
use super::repository::{Generated, Repository, Written, in_namespace};
use super::scan::Project;
use super::{Tolerations, generator, patches, rule};
use crate::config;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::files::Files;
use crate::ocm::api::{POLICY_GROUP, PlacementKey, PlacementKind};
use crate::ocm::binding::Binding;
use crate::yaml::{Node, Text};

const SET_A_NAMESPACE: &str = "set `metadata.namespace`, or `namespace` in a kustomization that lists it; one that a \
                               component, transformer, patch or replacement sets is not followed";

/// A rule's namespace and name on the hub.
type Key = (Text, Text);

/// One document to change.
#[derive(Default)]
pub(super) struct Unit<'a> {
    pub document: Node,
    pub homes: Vec<PathBuf>,
    pub file: PathBuf,
    /// For a generator, what it makes today.
    pub generated: Option<&'a Generated>,
    /// For any other, what its text must read as afterwards.
    pub expected: Option<Node>,
    /// The rules that it puts on the hub, each with the Placement that replaces it, in their final namespace.
    pub translations: Vec<(Node, Node)>,
    pub edits: Vec<Edit>,
    pub notes: Vec<String>,
    /// Why it cannot be changed.
    pub obstacles: Vec<Diagnostic>,
    defines: BTreeSet<Key>,
    names: Vec<(Key, Span)>,
    /// The rule documents that it emits through `placementRulePath`.
    includes: Vec<Span>,
    is_wanted: bool,
}

pub(super) struct Planner<'a> {
    pub files: &'a Files<'a>,
    pub repository: &'a Repository,
    pub tolerations: Tolerations,
}

impl<'a> Planner<'a> {
    /// The groups that hold a legacy generator of `wanted`, or a rule that such a generator's kustomization lists.
    pub fn groups(
        &self,
        wanted: &Project,
        existing: &FxHashSet<PlacementKey>,
    ) -> Vec<Vec<Unit<'a>>> {
        let is_built_by_wanted = |each: &Generated| {
            self.repository
                .builders(each.homes())
                .any(|(directory, _)| wanted.contains(directory))
        };
        let is_wanted = |each: &Generated| each.is_within(wanted) || is_built_by_wanted(each);
        let generators = self.repository.generators.iter();
        let wanted_homes: FxHashSet<_> = generators
            .clone()
            .filter(|each| is_wanted(each))
            .flat_map(Generated::homes)
            .collect();
        let legacy = generators.filter(|each| generator::has_legacy_fields(&each.found.document));
        let mut units: Vec<Unit> = legacy
            .map(|each| Unit {
                is_wanted: is_wanted(each),
                ..self.generator(each)
            })
            .collect();
        let wrapped = self.repository.wrapped_objects();
        for written in &self.repository.written {
            let Some(mut unit) = self.written(written) else {
                continue;
            };
            unit.is_wanted = !unit.defines.is_empty()
                && written.homes.iter().any(|home| wanted_homes.contains(home));
            if wrapped.contains(&written.object.span) {
                unit.refuse(
                    written.object.span,
                    "a policy wraps this object, so changing it would change that policy",
                    "migrate these by hand",
                );
            }
            units.push(unit);
        }
        self.add_included_rules(&mut units);
        let defined: FxHashSet<Key> = units
            .iter()
            .flat_map(|unit| &unit.defines)
            .cloned()
            .collect();
        let mut mentions = FxHashMap::default();
        let generators = self
            .repository
            .generators
            .iter()
            .filter(|each| each.is_within(wanted));
        let bases: FxHashSet<&Path> = generators.map(|each| &*each.found.base).collect();
        for unit in &mut units {
            if !wanted.contains(&unit.file)
                && !unit
                    .file
                    .ancestors()
                    .any(|directory| bases.contains(directory))
            {
                unit.refuse(
                    Span::NONE,
                    "this would have to change, but lies outside the paths",
                    "add its directory to the paths",
                );
            }
            unit.check_unplaced_names(&defined);
            unit.check_names(&defined, existing);
            let mut builders = self.repository.builders(&unit.homes);
            let mention = builders.find_map(|(directory, node)| {
                *mentions
                    .entry(directory.to_path_buf())
                    .or_insert_with(|| patches::find_interfering(self.files, directory, node))
            });
            drop(builders);
            if let Some(span) = mention {
                unit.refuse(
                    span,
                    "this patches PlacementRules or their bindings, and would act differently afterwards",
                    "fold the patch into the rule, then migrate again",
                );
            }
        }
        connect(units)
            .into_iter()
            .filter(|group| group.iter().any(|unit| unit.is_wanted))
            .collect()
    }

    /// Adds the rule files that generators name but the search did not cover, as they lie elsewhere or are not `*.yaml`.
    fn add_included_rules(&self, units: &mut Vec<Unit<'a>>) {
        let mut known: FxHashSet<Span> = units.iter().map(|unit| unit.document.span).collect();
        let generators: Vec<&Generated> = units.iter().filter_map(|unit| unit.generated).collect();
        for (file, object) in generators
            .into_iter()
            .flat_map(|each| self.included_rules(each))
        {
            if known.insert(object.span) {
                units.extend(self.written(&Written {
                    object,
                    file,
                    homes: Vec::new(),
                }));
            }
        }
    }

    fn included_rules(&self, each: &Generated) -> Vec<(PathBuf, Node)> {
        let read = |path: &Node| {
            let file = self
                .files
                .tree
                .resolve(&each.found.base.join(path.text()))
                .ok()?;
            let documents = crate::kube::object::expand_lists(
                &self.files.documents(&file, path.span).ok()?,
                crate::kube::object::is_object_list,
            );
            let rule = documents
                .into_iter()
                .find(|document| document.object_kind() == "PlacementRule")?;
            // A generator that failed may have named a file outside its boundary.
            (!each.report.has_errors()).then_some((file.path, rule))
        };
        generator::references(&each.found.document, "placementRulePath")
            .filter_map(read)
            .collect()
    }

    fn generator(&self, each: &'a Generated) -> Unit<'a> {
        let (document, homes) = (&each.found.document, each.homes());
        let mut unit = Unit {
            document: document.clone(),
            homes: homes.into(),
            file: each
                .found
                .file
                .clone()
                .unwrap_or_else(|| each.found.base.clone()),
            generated: Some(each),
            ..Unit::default()
        };
        let Some(model) = config::resolve(document, &mut Report::default()) else {
            return unit;
        };
        let namespaces = self.repository.namespaces(homes, &model.namespace);
        for name in generator::references(document, "placementRuleName") {
            unit.names.extend(
                namespaces
                    .iter()
                    .map(|namespace| ((namespace.clone(), name.text().into()), name.span)),
            );
        }
        unit.includes = self
            .included_rules(each)
            .into_iter()
            .map(|(_, rule)| rule.span)
            .collect();
        for rule in each
            .objects
            .iter()
            .filter(|object| object.placement_kind() == Some(PlacementKind::PlacementRule))
        {
            unit.define(rule, &namespaces, self.tolerations);
        }
        if let Some(error) = each.report.iter().find(|diagnostic| diagnostic.is_error()) {
            unit.refuse(
                error.span,
                &format!("the generator does not build: {}", error.message),
                "mend it, then migrate again",
            );
            // What it would have included is unknown, so no rule below its base may change without it.
            unit.includes = self
                .repository
                .written
                .iter()
                .filter(|written| written.file.starts_with(&each.found.base))
                .map(|written| written.object.span)
                .collect();
        } else if each.found.file.is_none() {
            unit.refuse(
                document.span,
                "this generator is written inside a kustomization",
                "move it to a file, then migrate again",
            );
        } else {
            unit.obstacles
                .extend(generator::check_not_merged(&model).err());
            let mut editor = Editor::new(self.files.sources, document);
            generator::rewrite(&mut editor, document, &model, self.tolerations);
            unit.edits = editor.edits;
        }
        unit
    }

    /// A unit for a rule, or for something that refers to one.
    fn written(&self, written: &Written) -> Option<Unit<'a>> {
        let Written {
            object,
            file,
            homes,
        } = written;
        let mut unit = Unit {
            document: object.clone(),
            homes: homes.clone(),
            file: file.clone(),
            ..Unit::default()
        };
        let mut references = Vec::new();
        object.walk(&mut |node| {
            references.extend(
                node.get("placementRef")
                    .filter(|to| matches!(to.object_kind(), "PlacementRule" | "")),
            )
        });
        let is_rule = object.placement_kind() == Some(PlacementKind::PlacementRule);
        if !is_rule && (references.is_empty() || object.is_a(POLICY_GROUP, "Policy")) {
            return None;
        }
        let namespaces = self.repository.namespaces(homes, object.namespace());
        let mut editor = Editor::new(self.files.sources, object);
        for reference in references {
            unit.names.extend(namespaces.iter().map(|namespace| {
                (
                    (namespace.clone(), reference["name"].text().into()),
                    reference.span,
                )
            }));
        }
        if is_rule {
            unit.expected = unit.define(object, &namespaces, self.tolerations);
            unit.expected
                .iter()
                .for_each(|placement| rule::rewrite(&mut editor, object, placement));
        } else if object.is_a(POLICY_GROUP, "PlacementBinding")
            && Binding(object).placement().is_some()
        {
            let rebound = unit.expected.insert(rule::rebound(object));
            for field in ["apiGroup", "kind"] {
                editor.rewrite(
                    object["placementRef"][field].span,
                    rebound["placementRef"][field].text(),
                );
            }
        } else {
            let message = format!("{} uses the rule too", object.identity());
            unit.refuse(
                object.span,
                &message,
                "point it at a Placement, or at a rule of its own, then migrate again",
            );
        }
        Some(Unit {
            edits: editor.edits,
            ..unit
        })
    }
}

impl Unit<'_> {
    /// A document that is edited for the sake of others.
    pub fn rewriting(document: &Node, expected: Option<Node>, edits: Vec<Edit>) -> Self {
        Self {
            document: document.clone(),
            expected,
            edits,
            ..Self::default()
        }
    }

    pub fn refuse(&mut self, span: Span, why: &str, help: &str) {
        self.obstacles.push(
            Code::NotMigrated
                .at(span.or(self.document.span), why)
                .help(help),
        );
    }

    /// Records a rule that this unit puts on the hub, and returns its Placement.
    fn define(
        &mut self,
        rule: &Node,
        namespaces: &BTreeSet<Text>,
        tolerations: Tolerations,
    ) -> Option<Node> {
        self.defines.extend(
            namespaces
                .iter()
                .map(|namespace| (namespace.clone(), rule.name().into())),
        );
        let placement = rule::translate(rule, tolerations)
            .map_err(|obstacle| self.obstacles.push(obstacle))
            .ok()?;
        self.notes.extend(rule::notes(rule, &placement));
        self.translations.extend(namespaces.iter().map(|namespace| {
            (
                in_namespace(rule, namespace),
                in_namespace(&placement, namespace),
            )
        }));
        Some(placement)
    }

    /// Without a namespace, a reference may be to any rule of its name, so it holds all of those back.
    fn check_unplaced_names(&mut self, defined: &FxHashSet<Key>) {
        for ((_, name), span) in self
            .names
            .extract_if(.., |((namespace, _), _)| namespace.is_empty())
            .collect::<Vec<_>>()
        {
            self.names.extend(
                defined
                    .iter()
                    .filter(|(_, other)| *other == name)
                    .map(|key| (key.clone(), span)),
            );
            self.refuse(
                span,
                &format!("this names a rule `{name}`, but has no known namespace to find it in"),
                SET_A_NAMESPACE,
            );
        }
    }

    fn check_names(&mut self, defined: &FxHashSet<Key>, existing: &FxHashSet<PlacementKey>) {
        for ((namespace, name), span) in self
            .names
            .clone()
            .into_iter()
            .filter(|(key, _)| !defined.contains(key))
        {
            let help = "add the directory that defines it to the paths, or convert it by hand and write `placementName`";
            self.refuse(
                span,
                &format!("the PlacementRule {namespace}/{name} is not among the files"),
                help,
            );
        }
        for (namespace, name) in self.defines.clone() {
            if namespace.is_empty() {
                self.refuse(
                    Span::NONE,
                    &format!("the rule `{name}` has no known namespace to bind a cluster set to"),
                    SET_A_NAMESPACE,
                );
            } else if existing.contains(&PlacementKey {
                kind: PlacementKind::Placement,
                namespace: namespace.clone(),
                name: name.clone(),
            }) {
                self.refuse(
                    Span::NONE,
                    &format!(
                        "a Placement {namespace}/{name} exists already, and would be overwritten"
                    ),
                    "rename the rule or the Placement",
                );
            }
        }
    }
}

/// Groups the units that share a rule or a document.
fn connect(units: Vec<Unit>) -> Vec<Vec<Unit>> {
    #[derive(PartialEq, Eq, Hash)]
    enum Link<'a> {
        Rule(&'a Key),
        Document(Span),
    }
    fn leader(leaders: &mut [usize], mut index: usize) -> usize {
        while leaders[index] != index {
            leaders[index] = leaders[leaders[index]];
            index = leaders[index];
        }
        index
    }
    let mut leaders = Vec::from_iter(0..units.len());
    // Two generators that each make their own rule of one name do not depend on each other.
    let named: FxHashSet<&Key> = units
        .iter()
        .flat_map(|unit| &unit.names)
        .map(|(key, _)| key)
        .collect();
    let mut first_with = FxHashMap::default();
    for (index, unit) in units.iter().enumerate() {
        let rules = unit
            .defines
            .iter()
            .chain(unit.names.iter().map(|(key, _)| key))
            .filter(|key| named.contains(key))
            .map(Link::Rule);
        for link in rules.chain(
            unit.includes
                .iter()
                .chain([&unit.document.span])
                .copied()
                .map(Link::Document),
        ) {
            let (a, b) = (
                leader(&mut leaders, *first_with.entry(link).or_insert(index)),
                leader(&mut leaders, index),
            );
            leaders[a.max(b)] = a.min(b);
        }
    }
    let mut groups: BTreeMap<usize, Vec<Unit>> = BTreeMap::new();
    for (index, unit) in units.into_iter().enumerate() {
        groups
            .entry(leader(&mut leaders, index))
            .or_default()
            .push(unit);
    }
    groups.into_values().collect()
}
