//! What a migration would do, and what it leaves alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::gen_templates::{Conversion, ConversionSummary};
use super::options::Options;
use super::pending::FileChange;
use super::proof::would_use_global;
use super::rebinding;
use super::rule::{self, Caveat};
use super::set_binding::{self, Added};
use super::site::Site;
use super::steps::Interim;
use super::units::Unit;
use crate::api::kube::object::Identity;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::yaml::Text;

/// What a migration would do.
#[derive(Default)]
pub struct Migration {
    /// New files first, then the kustomizations that list them, then the rest.
    pub changes: Vec<FileChange>,
    pub interims: Vec<Interim>,
    pub conversion: ConversionSummary,
    /// The rules that Placements replace.
    pub rules: BTreeSet<Identity>,
    /// The policies that prune if the hub withdraws them while their bindings change.
    pub pruning_policies: BTreeSet<String>,
    /// The namespaces that are newly bound to the set `global`, and the unbound Placements there
    /// that this widens.
    pub bound_namespaces: BTreeSet<Text>,
    pub widened: BTreeSet<Identity>,
    /// Whether any generator gets a field that the Go generator does not have.
    pub needs_this_program: bool,
    /// The names of the rules that each caveat holds for.
    pub caveats: BTreeMap<Caveat, BTreeSet<Text>>,
    pub notes: BTreeSet<String>,
    /// The roots that do not build, and whose files name nothing that changes.
    pub unbuilt: Vec<String>,
    /// Why some documents are left alone, and which those are. The rest of the plan holds without
    /// them.
    pub obstacles: Report,
    pub left_alone: Vec<Span>,
    /// One reason for each file in which a rule is left alone.
    pub(super) reasons: BTreeMap<PathBuf, Diagnostic>,
}

impl Migration {
    /// Makes one change of each file from the conversion and these changes, which build on it.
    pub(super) fn merge_conversion(&mut self, conversion: Conversion) {
        for earlier in conversion.changes {
            match self.changes.iter_mut().find(|it| it.path == earlier.path) {
                Some(later) => later.old = earlier.old,
                None => self.changes.push(earlier),
            }
        }
        self.changes
            .sort_by_key(|change| (!change.is_preparation, change.old.is_some()));
        self.conversion = conversion.summary;
        for (span, why) in conversion.left_alone {
            self.left_alone.push(span);
            self.obstacles.push(why);
        }
    }

    /// Takes out each group that has an obstacle.
    pub(super) fn leave_alone(&mut self, groups: &mut Vec<Vec<Unit>>) {
        let has_obstacle =
            |group: &mut Vec<Unit>| group.iter().any(|unit| !unit.obstacles.is_empty());
        for group in groups.extract_if(.., has_obstacle) {
            let first = group.iter().find_map(|unit| unit.obstacles.first());
            // A PolicyGenTemplate that was not converted has its reason already.
            for unit in group.iter().filter(|it| !it.document.is_gen_template()) {
                if !unit.sites.is_empty() {
                    self.left_alone.push(unit.document.span);
                }
                if let Some(reason) = unit.obstacles.first().or(first) {
                    self.reasons.insert(unit.file.clone(), reason.clone());
                }
                for obstacle in &unit.obstacles {
                    self.obstacles.push(obstacle.clone());
                }
            }
        }
    }

    pub(super) fn describe(
        &mut self,
        sites: &[Site],
        units: &[&Unit],
        added: &Added,
        options: &Options,
    ) {
        for shipped in units.iter().flat_map(|unit| &unit.rules) {
            self.rules.insert(shipped.rule.identity());
            for caveat in rule::caveats(&shipped.rule, options.tolerations) {
                self.caveats
                    .entry(caveat)
                    .or_default()
                    .insert(shipped.rule.name().into());
            }
        }
        self.pruning_policies = rebinding::pruning_policies(sites, &self.rules);
        self.needs_this_program = units.iter().any(|unit| unit.gains_tolerations);
        self.bound_namespaces = added
            .bound
            .iter()
            .map(|(_, namespace)| namespace.clone())
            .collect();
        let on_hub = set_binding::bound_namespaces(options.on_hub());
        for site in sites {
            let carried = set_binding::bound_namespaces(site.objects());
            let is_newly_bound = |namespace: &str| {
                self.bound_namespaces.contains(namespace)
                    && !carried.contains(namespace)
                    && !on_hub.contains(namespace)
            };
            let widened = site
                .objects()
                .filter(|object| would_use_global(object) && is_newly_bound(object.namespace()));
            self.widened.extend(widened.map(|object| object.identity()));
            for policy in site
                .objects()
                .filter_map(Policy::of)
                .filter(|policy| creates_a_rule(*policy))
            {
                self.notes.insert(format!(
                    "The Policy {} creates a PlacementRule, which is not migrated.",
                    policy.full_name()
                ));
            }
        }
        let failed = sites.iter().filter(|site| site.has_failed());
        self.unbuilt = failed.map(|site| site.found.root.name()).collect();
        for (site, namespace) in &added.lacking {
            let root = sites[*site].found.root.name();
            self.notes.insert(format!(
                "`{root}` relies on the inventory's set binding in \
                `{namespace}`, so apply it only to that hub."
            ));
        }
    }
}

fn creates_a_rule(policy: Policy) -> bool {
    policy
        .0
        .any(&|node| node.object_kind() == "PlacementRule" && node.get("spec").is_some())
}
