//! The documents to change: legacy generators, rules, and the bindings to rules.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::edit::{Editor, TextEdit};
use super::options::Tolerations;
use super::site::{Site, is_legacy};
use super::{generator, rule};
use crate::api::kube::names::possible_names;
use crate::api::kube::object::{expand_lists, is_object_list};
use crate::api::ocm::api::{PlacementKey, PlacementKind};
use crate::api::ocm::binding::Binding;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::files::Files;
use crate::generate::config;
use crate::project::{Generator, Shipped};
use crate::yaml::{Node, Text};

/// The help for a build that fails today.
pub(super) const MEND_OR_EXCLUDE: &str =
    "mend it, or `exclude` it in the settings if you never apply it";

/// One document, with all that the builds make of it.
#[derive(Default)]
pub(super) struct Unit {
    pub document: Node,
    pub file: PathBuf,
    /// For a generator, the directory that its paths start at.
    pub base: Option<PathBuf>,
    /// The indexes of the sites that read the document.
    pub sites: Vec<usize>,
    pub rules: Vec<ShippedRule>,
    pub references: Vec<RuleReference>,
    /// The rule documents that a generator emits through `placementRulePath`.
    pub included: Vec<Span>,
    /// Whether something in another file depends on a rule that the document is or generates.
    pub is_shared: bool,
    /// For a rule, what its own text becomes.
    pub translation: Option<Node>,
    pub edits: Vec<TextEdit>,
    /// Whether the edits give a generator `tolerations`, which the Go generator does not have.
    pub gains_tolerations: bool,
    /// Why the document cannot be changed.
    pub obstacles: Vec<Diagnostic>,
}

/// A rule as one site ships it.
pub(super) struct ShippedRule {
    pub site: usize,
    pub rule: Node,
    /// The rule's namespace before any kustomization changed that.
    pub original_namespace: Text,
    /// The Placement that replaces the rule; null if nothing can.
    pub placement: Node,
}

/// A use of a rule by its name.
pub(super) struct RuleReference {
    pub site: usize,
    /// The rule's namespace; `None` where that cannot be told.
    pub namespace: Option<Text>,
    pub name: Text,
    pub span: Span,
}

impl Unit {
    fn add_site(&mut self, site: usize) {
        if self.sites.last() != Some(&site) {
            self.sites.push(site);
        }
    }

    fn add_reference(&mut self, site: usize, namespace: Option<&str>, name: &str, span: Span) {
        self.references.push(RuleReference {
            site,
            namespace: namespace.map(Text::from),
            name: name.into(),
            span,
        });
    }

    pub fn refuse(&mut self, span: Span, why: impl Into<String>, help: &str) {
        self.obstacles.push(
            Code::NotMigrated
                .at(span.or(self.document.span), why)
                .help(help),
        );
    }
}

/// The document that an object of a build comes from.
pub(super) fn source_of(shipped: &Shipped) -> &Node {
    shipped.generator().unwrap_or(shipped.original())
}

/// A unit for each legacy document of the sites, and for each other that uses a rule.
pub(super) fn collect(sites: &[Site], files: &Files, tolerations: Tolerations) -> Vec<Unit> {
    let mut collector = Collector {
        files,
        tolerations,
        units: Vec::new(),
        index_of: FxHashMap::default(),
    };
    for (index, site) in sites.iter().enumerate() {
        let mut read = Vec::new();
        for each in site
            .found
            .generators
            .iter()
            .filter(|each| generator::has_legacy_fields(&each.document))
        {
            read.extend(collector.add_generator(each));
        }
        for document in site
            .found
            .written
            .iter()
            .filter(|document| is_legacy(document))
        {
            read.push(collector.add_written(document));
        }
        for &unit in &read {
            collector.add_site(unit, index, site);
        }
        for shipped in &site.build.shipped {
            collector.add_shipped(shipped, index);
        }
    }
    collector.units
}

struct Collector<'a> {
    files: &'a Files<'a>,
    tolerations: Tolerations,
    units: Vec<Unit>,
    /// By the place of the document.
    index_of: FxHashMap<Span, usize>,
}

impl Collector<'_> {
    /// The index of a document's unit. If there is none yet, `prepare` fills in a new one.
    fn unit(&mut self, document: &Node, prepare: impl FnOnce(&mut Unit, &Self)) -> usize {
        if let Some(&index) = self.index_of.get(&document.span) {
            return index;
        }
        let file = self.files.path_of(document.span).unwrap_or_default();
        let mut unit = Unit {
            document: document.clone(),
            file,
            ..Unit::default()
        };
        prepare(&mut unit, self);
        self.index_of.insert(document.span, self.units.len());
        self.units.push(unit);
        self.units.len() - 1
    }

    fn add_written(&mut self, document: &Node) -> usize {
        self.unit(document, |unit, this| {
            let mut editor = Editor::new(this.files.sources, document);
            if let Some(binding) = Binding::of(document) {
                rule::rewrite_binding(&mut editor, binding);
            } else {
                match rule::translate(document, this.tolerations) {
                    Ok(placement) => {
                        rule::rewrite(&mut editor, document, unit.translation.insert(placement))
                    }
                    Err(obstacle) => unit.obstacles.push(obstacle),
                }
            }
            unit.edits = editor.edits;
        })
    }

    /// The indexes of the generator's unit and of those of the rules that it includes.
    fn add_generator(&mut self, found: &Generator) -> Vec<usize> {
        let document = &found.document;
        let index = self.unit(document, |unit, this| {
            unit.base = found.base.clone();
            if found.file.is_none() {
                let help = "move it to a file, then migrate again";
                unit.refuse(
                    document.span,
                    "this generator is written inside a kustomization",
                    help,
                );
            } else if let Some(model) = config::resolve(document, &mut Report::default()) {
                unit.obstacles
                    .extend(generator::check_not_merged(&model).err());
                let mut editor = Editor::new(this.files.sources, document);
                generator::rewrite(&mut editor, document);
                let renames = editor.edits.len();
                generator::tolerate(&mut editor, document, &model, this.tolerations);
                unit.gains_tolerations = editor.edits.len() > renames;
                unit.edits = editor.edits;
            }
        });
        let mut indexes = vec![index];
        for path in generator::references(document, "placementRulePath") {
            if let Some(rule) = self.included_rule(found, path) {
                indexes.push(self.add_written(&rule));
                self.units[index].included.push(rule.span);
            }
        }
        indexes
    }

    fn included_rule(&self, found: &Generator, path: &Node) -> Option<Node> {
        let file = found.base.as_ref()?.join(path.text());
        expand_lists(&self.files.documents_at(&file)?, is_object_list)
            .into_iter()
            .find(|object| object.placement_kind() == Some(PlacementKind::PlacementRule))
    }

    /// Records that a site reads a unit. A site that does not build proves nothing, and may use any
    /// rule that it names.
    fn add_site(&mut self, unit: usize, index: usize, site: &Site) {
        let unit = &mut self.units[unit];
        unit.add_site(index);
        let Some(error) = site.build.report.first_error() else {
            return;
        };
        let why = format!(
            "`{}` does not build: {}",
            site.found.root.name(),
            error.message
        );
        unit.refuse(error.span, why, MEND_OR_EXCLUDE);
        let document = unit.document.clone();
        let bound = Binding::of(&document).map(|binding| &binding.placement_ref()["name"]);
        for name in generator::references(&document, "placementRuleName").chain(bound) {
            unit.add_reference(index, None, name.text(), name.span);
        }
    }

    fn add_shipped(&mut self, shipped: &Shipped, site: usize) {
        let object = &shipped.object;
        if is_legacy(object) {
            self.add_legacy_object(shipped, site);
        }
        for (user, name) in other_uses_of_rules(object) {
            let index = self.unit(user, |unit, _| {
                let help = "point it at a Placement, or at a rule of its own, then migrate again";
                unit.refuse(
                    user.span,
                    format!("{} uses the rule too", object.identity()),
                    help,
                );
            });
            // What a policy creates may be in any namespace.
            let namespace = std::ptr::eq(user, object).then(|| object.namespace());
            self.units[index].add_reference(site, namespace, name, user.span);
        }
    }

    fn add_legacy_object(&mut self, shipped: &Shipped, site: usize) {
        let (object, source) = (&shipped.object, source_of(shipped));
        let index = self.unit(source, |unit, _| {
            let why = format!(
                "{} is as it is because of a patch, a chart or a remote base",
                object.identity()
            );
            unit.refuse(source.span, why, "migrate it by hand");
        });
        let unit = &mut self.units[index];
        unit.add_site(site);
        if let Some(binding) = Binding::of(object) {
            let name = &binding.placement_ref()["name"];
            unit.add_reference(site, Some(object.namespace()), name.text(), name.span);
            return;
        }
        let placement = rule::translate(object, self.tolerations).unwrap_or_else(|obstacle| {
            unit.obstacles.push(obstacle);
            Node::default()
        });
        let original_namespace = shipped.original().namespace().into();
        unit.rules.push(ShippedRule {
            site,
            rule: object.clone(),
            original_namespace,
            placement,
        });
    }
}

/// The names of the rules that an object uses other than as a PlacementBinding, each with the part
/// that names it.
///
/// An application's Subscription does so, and so does a binding that a policy creates.
fn other_uses_of_rules(object: &Node) -> Vec<(&Node, &str)> {
    let mut uses = Vec::new();
    if Binding::of(object).is_some() {
        return uses;
    }
    let is_policy = object.object_kind() == "Policy";
    object.walk(&mut |node| {
        let reference = &node["placementRef"];
        if reference.is_map() && matches!(reference.object_kind(), "PlacementRule" | "") {
            uses.push((
                if is_policy { reference } else { object },
                reference["name"].text(),
            ));
        }
        if node.text().contains("placementRef") && node.text().contains("PlacementRule") {
            // Raw templates cannot be read, so any word in them may be the name.
            uses.extend(possible_names(node.text()).map(|word| (node, word)));
        }
    });
    uses
}

impl ShippedRule {
    pub fn key(&self) -> PlacementKey {
        let (namespace, name) = (self.rule.namespace().into(), self.rule.name().into());
        PlacementKey {
            kind: PlacementKind::PlacementRule,
            namespace,
            name,
        }
    }
}
