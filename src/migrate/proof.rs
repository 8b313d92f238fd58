//! Building every site on the edited text, and comparing it with what it must give.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::options::Options;
use super::pending::Pending;
use super::rule;
use super::set_binding::{Added, GLOBAL, bound_namespaces};
use super::site::Site;
use super::unbuilt_uses::mentions_placements;
use super::units::{MEND_OR_EXCLUDE, Unit, source_of};
use crate::api::compare::{self, Change};
use crate::api::kube::object::Identity;
use crate::api::ocm::api::{PlacementKey, PlacementKind};
use crate::api::ocm::binding::Binding;
use crate::api::ocm::cluster_set::ClusterSetBinding;
use crate::api::ocm::placement::Placement;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::files::Files;
use crate::project::{self, Root, Shipped, Workspace};
use crate::work;
use crate::yaml::Node;

/// What keeps a plan from being proved.
pub(super) enum ProofFailure {
    /// The units at these indexes cannot change.
    Units(Vec<usize>, Diagnostic),
    /// The site at this index does not get its set bindings from where they are listed.
    Position(usize),
}

pub(super) struct Proof<'a> {
    pub workspace: &'a Workspace<'a>,
    pub sites: &'a [Site],
    pub units: &'a [&'a Unit],
    pub added: &'a Added,
    pub options: &'a Options<'a>,
}

impl Proof<'_> {
    /// The faults that the files show without being built again.
    pub fn check_names(&self) -> Vec<ProofFailure> {
        let mut failures = self.check_clashes();
        failures.extend(self.check_widening());
        let on_hub = bound_namespaces(self.options.on_hub());
        for (site, namespace) in self
            .added
            .lacking
            .iter()
            .filter(|(_, namespace)| !on_hub.contains(namespace.as_str()))
        {
            let why = format!(
                "nothing that ships with `{}` could bind its namespace to the cluster set \
                 `global`, so its Placements would select no cluster",
                self.sites[*site].found.root.name()
            );
            let help = "list it in a kustomization within the paths that renames nothing; or \
                bind the namespace on the hub first, and pass `--inventory`";
            let units =
                self.units_shipping(|own, rule| own == *site && rule.namespace() == namespace);
            failures.push(ProofFailure::Units(units, refusal(Span::NONE, why, help)));
        }
        if self.options.inventory.is_some() {
            let why =
                "this rule has no known namespace, so nothing can be proved of it on the fleet";
            let help = "set `metadata.namespace`, or `namespace` in a kustomization that lists it";
            failures.push(ProofFailure::Units(
                self.units_shipping(|_, rule| rule.namespace().is_empty()),
                refusal(Span::NONE, why, help),
            ));
        }
        failures.retain(
            |failure| !matches!(failure, ProofFailure::Units(units, _) if units.is_empty()),
        );
        failures
    }

    /// The indexes of the units with a rule that passes a test of its site and itself.
    fn units_shipping(&self, test: impl Fn(usize, &Node) -> bool) -> Vec<usize> {
        let ships_one = |&index: &usize| {
            self.units[index]
                .rules
                .iter()
                .any(|shipped| test(shipped.site, &shipped.rule))
        };
        (0..self.units.len()).filter(ships_one).collect()
    }

    fn everything(&self) -> impl Iterator<Item = &Node> {
        self.sites
            .iter()
            .flat_map(Site::objects)
            .chain(self.options.on_hub())
    }

    /// A new Placement must not overwrite another.
    fn check_clashes(&self) -> Vec<ProofFailure> {
        let mut existing: FxHashMap<PlacementKey, Vec<&Node>> = FxHashMap::default();
        for placement in self.everything().filter_map(Placement::of) {
            existing
                .entry(PlacementKey::of(placement.0).expect("it is a placement"))
                .or_default()
                .push(placement.0);
        }
        let mut failures = Vec::new();
        for (index, unit) in self.units.iter().enumerate() {
            for shipped in &unit.rules {
                let key = PlacementKey {
                    kind: PlacementKind::Placement,
                    ..shipped.key()
                };
                let differs = |other: &&&Node| {
                    let same_but_for_spec = shipped.placement.with("spec", &other["spec"]);
                    !compare::compare(
                        &[same_but_for_spec],
                        std::slice::from_ref(&shipped.placement),
                    )
                    .is_empty()
                };
                if let Some(other) = existing.get(&key).into_iter().flatten().find(differs) {
                    let why = format!(
                        "a {} exists already, and would be overwritten",
                        other.identity()
                    );
                    let obstacle = refusal(Span::NONE, why, "rename the rule or the Placement");
                    failures.push(ProofFailure::Units(
                        vec![index],
                        obstacle.related(other.span, "it is here"),
                    ));
                }
            }
        }
        failures
    }

    /// Binding a namespace lets its other Placements choose from every cluster, in any site that
    /// shares its hub.
    fn check_widening(&self) -> Vec<ProofFailure> {
        let on_hub = bound_namespaces(self.options.on_hub());
        let mut newly_bound: BTreeSet<&str> = self
            .added
            .bound
            .iter()
            .map(|(_, namespace)| namespace.as_str())
            .collect();
        newly_bound.retain(|namespace| !on_hub.contains(namespace));
        let bound: FxHashSet<PlacementKey> = self
            .everything()
            .filter_map(Binding::of)
            .filter_map(Binding::placement)
            .collect();
        let mut failures = Vec::new();
        let mut refuse = |namespace: &str, obstacle: Diagnostic| {
            let needs_binding = |site, rule: &Node| {
                rule.namespace() == namespace
                    && self.added.bound.contains(&(site, namespace.into()))
            };
            failures.push(ProofFailure::Units(
                self.units_shipping(needs_binding),
                obstacle,
            ));
        };
        for site in self.sites {
            let carried = bound_namespaces(site.objects());
            for shipped in &site.build.shipped {
                let (object, namespace) = (&shipped.object, shipped.object.namespace());
                let is_bound = PlacementKey::of(object).is_some_and(|key| bound.contains(&key));
                let widens = is_bound && would_use_global(object) && !carried.contains(namespace);
                if !widens {
                    continue;
                }
                // An object without a namespace may be applied to any.
                let may_meet =
                    |own: &&str| *own == namespace || own.is_empty() || namespace.is_empty();
                for own in newly_bound.extract_if(.., may_meet) {
                    refuse(own, widening(shipped, own));
                }
            }
            let Some(error) = site.build.report.first_error() else {
                continue;
            };
            for namespace in site.namespaces_of_placements(self.workspace) {
                if newly_bound.remove(namespace.as_str()) {
                    let why = format!(
                        "binding the cluster set `global` to `{namespace}` may widen a Placement \
                         of `{}`, which does not build: {}",
                        site.found.root.name(),
                        error.message
                    );
                    refuse(&namespace, refusal(error.span, why, MEND_OR_EXCLUDE));
                }
            }
        }
        failures
    }

    /// The faults of the sites that build today, as they would be built afterwards.
    pub fn check_builds(&self, pending: &Pending) -> Vec<ProofFailure> {
        let index_of: FxHashMap<Span, usize> = self
            .units
            .iter()
            .enumerate()
            .map(|(index, unit)| (unit.document.span, index))
            .collect();
        let mut units_of_site = vec![Vec::new(); self.sites.len()];
        for (index, unit) in self.units.iter().enumerate() {
            for &site in &unit.sites {
                units_of_site[site].push(index);
            }
        }
        let indexes: Vec<usize> = (0..self.sites.len())
            .filter(|&index| !self.sites[index].has_failed())
            .collect();
        let failures = pending.with_workspace(self.workspace, |after| {
            work::map(&indexes, 2, |&index| {
                let (objects, report) = Report::gather(|report| {
                    project::load(after, &self.sites[index].found.root).into_objects(report)
                });
                let check = SiteCheck {
                    proof: self,
                    index,
                    index_of: &index_of,
                    own_units: &units_of_site[index],
                };
                match report.first_error() {
                    Some(error) => vec![check.failure(error, after.engine.files)],
                    None => check.compare(objects),
                }
            })
        });
        failures.into_iter().flatten().collect()
    }
}

/// The obstacle to binding `namespace`, which a bound Placement is or may be in.
fn widening(placement: &Shipped, namespace: &str) -> Diagnostic {
    let object = &placement.object;
    let mut why = format!(
        "binding the cluster set `global` would widen {}, and so move its policies",
        object.identity()
    );
    let mut help = "give it `clusterSets`; if the hub binds `global` there already, pass \
                    `--inventory` to show that";
    if namespace.is_empty() || object.namespace().is_empty() {
        why += ", if it goes to a rule's namespace; not both of them state theirs";
        help = "give it `clusterSets`, or state the namespaces of the Placement and the rules";
    }
    refusal(placement.span(), why, help)
}

/// Whether an object is a Placement that chooses from the set of all clusters once that is bound.
pub(super) fn would_use_global(object: &Node) -> bool {
    let sets = Placement::of(object).and_then(|placement| placement.cluster_sets().ok());
    sets.is_some_and(|sets| sets.is_empty() || sets.contains(&GLOBAL))
}

fn is_about_set_binding(error: &Diagnostic) -> bool {
    let kind = ClusterSetBinding::KIND;
    // The real kustomize gives its errors only as text.
    if error.code == Code::KustomizeFailed {
        return error.message.contains(kind);
    }
    error.details.object_kind.as_deref() == Some(kind)
}

pub(super) fn refusal(span: Span, why: impl Into<String>, help: &str) -> Diagnostic {
    Code::NotMigrated.at(span, why).help(help)
}

struct SiteCheck<'a> {
    proof: &'a Proof<'a>,
    index: usize,
    /// Every unit, by the place of its document.
    index_of: &'a FxHashMap<Span, usize>,
    own_units: &'a [usize],
}

impl SiteCheck<'_> {
    fn site(&self) -> &Site {
        &self.proof.sites[self.index]
    }

    /// The namespaces that the site is to bind through a kustomization or in its own file.
    fn newly_bound(&self) -> BTreeSet<&str> {
        let site = self.site();
        if matches!(site.found.root, Root::Files(_)) && !site.found.generators.is_empty() {
            // The files of a kpt package are applied without being listed.
            return BTreeSet::new();
        }
        let all = self
            .proof
            .added
            .bound
            .range((self.index, "".into())..(self.index + 1, "".into()));
        all.map(|(_, namespace)| namespace.as_str()).collect()
    }

    /// The units at fault: the suspects, else all that the site reads, else all.
    fn blame(&self, mut suspects: Vec<usize>, obstacle: Diagnostic) -> ProofFailure {
        if suspects.is_empty() {
            suspects = self.own_units.into();
        }
        if suspects.is_empty() {
            suspects = (0..self.proof.units.len()).collect();
        }
        ProofFailure::Units(suspects, obstacle)
    }

    fn failure(&self, error: &Diagnostic, files: &Files) -> ProofFailure {
        // A binding that is listed in a base may meet another, or itself, in an overlay.
        if is_about_set_binding(error) && !self.newly_bound().is_empty() {
            return ProofFailure::Position(self.index);
        }
        let file = files.path_of(error.span);
        let in_that_file = self
            .own_units
            .iter()
            .filter(|&&unit| Some(&self.proof.units[unit].file) == file.as_ref());
        let why = format!(
            "afterwards `{}` would not build: {}",
            self.site().found.root.name(),
            error.message
        );
        let help = "fold any patch of a rule or a binding into it, write out any aliases, then \
            migrate again";
        // The lines of the edited text are not those of the file.
        let has_lines = files
            .sources
            .get(error.span)
            .is_some_and(|source| source.has_lines);
        let span = if has_lines { error.span } else { Span::NONE };
        self.blame(in_that_file.copied().collect(), refusal(span, why, help))
    }

    fn compare(&self, mut built: Vec<Node>) -> Vec<ProofFailure> {
        let shipped = &self.site().build.shipped;
        let expected: Vec<Node> = shipped.iter().map(|each| self.successor(each)).collect();
        let by_identity: FxHashMap<Identity, &Shipped> =
            expected.iter().map(Node::identity).zip(shipped).collect();
        let is_added = |object: &mut Node| {
            ClusterSetBinding::of(object).is_some() && !by_identity.contains_key(&object.identity())
        };
        let added: Vec<Node> = built.extract_if(.., is_added).collect();
        let mut failures = Vec::new();
        let wanted = self.newly_bound();
        if added.len() != wanted.len() || BTreeSet::from_iter(bound_namespaces(&added)) != wanted {
            failures.push(ProofFailure::Position(self.index));
        }
        for change in compare::compare(&expected, &built) {
            let (root, object) = (self.site().found.root.name(), &change.identity);
            let why = match (change.change, change.fields.first()) {
                (Change::Changed, Some(field)) => format!(
                    "in `{root}`, {object} would not mean the same: it would differ at {}",
                    field.path
                ),
                (Change::Added, _) => format!("`{root}` would also ship {object}"),
                _ => format!("`{root}` would no longer ship {object}"),
            };
            let help = "something treats rules and Placements differently, or a policy wraps \
                this file; undo that, or migrate by hand";
            let suspects = by_identity
                .get(object)
                .map(|shipped| self.units_behind(shipped))
                .unwrap_or_default();
            let mut obstacle = refusal(Span::NONE, why, help);
            if let Some(patch) = self.suspect_patch() {
                obstacle = obstacle.related(patch, "this patch may be the cause");
            }
            failures.push(self.blame(suspects, obstacle));
        }
        failures
    }

    fn suspect_patch(&self) -> Option<Span> {
        let root = self.site().kustomization()?;
        for listing in self.proof.workspace.graph.with_bases(root) {
            let mut patches = listing.document["patches"].items().iter();
            if let Some(patch) = patches.find(|patch| mentions_placements(patch)) {
                return Some(patch.span);
            }
        }
        None
    }

    /// What must take the place of an object.
    fn successor(&self, shipped: &Shipped) -> Node {
        let object = &shipped.object;
        if !self.index_of.contains_key(&source_of(shipped).span) {
            return object.clone();
        }
        if object.placement_kind() == Some(PlacementKind::PlacementRule) {
            return rule::translate(object, self.proof.options.tolerations).unwrap_or_default();
        }
        Binding::of(object).map_or_else(|| object.clone(), rule::rebound)
    }

    /// The units that an object comes from, or wraps.
    fn units_behind(&self, shipped: &Shipped) -> Vec<usize> {
        let mut units = Vec::from_iter(self.index_of.get(&source_of(shipped).span).copied());
        shipped
            .object
            .walk(&mut |node| units.extend(self.index_of.get(&node.span)));
        units
    }
}
