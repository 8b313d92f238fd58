//! Making, naming and sharing placements.

use std::collections::BTreeMap;

use compact_str::format_compact;
use rustc_hash::FxHashMap;

use super::placement_file;
use super::template::numbered;
use crate::config::{Choice, Generator, Placement, WrittenSelector};
use crate::diagnostic::{Code, Report, Spanned};
use crate::kube::names;
use crate::kube::object::metadata;
use crate::kube::selector::Selector;
use crate::manifest::Loader;
use crate::map;
use crate::ocm::api::{PlacementKind, UNAVAILABLE_TAINT, UNREACHABLE_TAINT};
use crate::yaml::{self, Node, Str, Text};

/// What a binding does for its subjects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Place,
    Enforce,
}

/// A policy or a policy set.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub kind: &'static str,
    pub name: &'a Str,
}

/// The subjects of each placement, in the order of its role and name.
pub(super) type Uses<'a> = BTreeMap<(Role, Text), Vec<Subject<'a>>>;

/// The placements to emit, and who uses which.
pub(super) fn place<'a>(
    generator: &'a Generator,
    loader: &Loader,
    report: &mut Report,
) -> (Vec<Node>, Uses<'a>) {
    let policies = generator.policies.iter().map(|policy| {
        (
            Subject {
                kind: "Policy",
                name: &policy.name,
            },
            &policy.destination,
        )
    });
    let sets = generator.sets.iter().map(|set| {
        (
            Subject {
                kind: "PolicySet",
                name: &set.name,
            },
            &set.destination,
        )
    });
    let subjects = policies.chain(sets);
    let mut placer = Placer {
        generator,
        loader,
        report,
        tolerations: standard_tolerations(),
        objects: Vec::new(),
        taken: FxHashMap::default(),
        files: FxHashMap::default(),
    };
    let mut uses = Uses::new();
    for role in [Role::Place, Role::Enforce] {
        let wanted = subjects
            .clone()
            .filter_map(|(subject, destination)| match role {
                Role::Place => destination
                    .is_placed
                    .then_some((subject, &*destination.placement)),
                Role::Enforce => Some((subject, destination.enforcement.as_deref()?)),
            });
        let mut latest = wanted
            .clone()
            .any(|(_, placement)| placement.default_name.is_some())
            .then(FxHashMap::default);
        for (subject, placement) in wanted {
            if let Some(name) = placer.name_for(placement, subject, role, latest.as_mut()) {
                uses.entry((role, name)).or_default().push(subject);
            }
        }
    }
    (placer.objects, uses)
}

/// What a generated Placement tolerates unless it says otherwise, so that a cluster that goes
/// offline keeps its policies.
pub fn standard_tolerations() -> Node {
    Node::list(
        [UNAVAILABLE_TAINT, UNREACHABLE_TAINT]
            .map(|key| map! { "key" => key, "operator" => "Exists" }),
    )
}

/// The latest generated placement for each way of writing one.
type Latest = FxHashMap<String, Text>;

struct Placer<'a> {
    generator: &'a Generator,
    loader: &'a Loader<'a>,
    report: &'a mut Report,
    tolerations: Node,
    objects: Vec<Node>,
    /// For each name, its index in `objects`, and whether the user chose it.
    taken: FxHashMap<Text, (usize, bool)>,
    /// The name of the placement in each file that has been read.
    files: FxHashMap<Text, Option<Text>>,
}

impl Placer<'_> {
    /// The name to bind to, making the placement if need be.
    fn name_for(
        &mut self,
        placement: &Placement,
        subject: Subject,
        role: Role,
        latest: Option<&mut Latest>,
    ) -> Option<Text> {
        let selector = match placement.target.as_ref().map(|target| &target.choice) {
            None => None,
            Some(Choice::Selector(selector)) => Some(selector),
            Some(Choice::Existing(name)) => return Some(name.value.clone()),
            Some(Choice::File(path)) => return self.file(path),
            Some(Choice::Invalid) => return None,
        };
        let key = if latest.is_some() {
            sharing_key(placement, selector)
        } else {
            String::new()
        };
        let name = match (&placement.name, &placement.default_name, &latest) {
            (Some(own), ..) => own.clone(),
            (None, Some(_), Some(latest)) if latest.contains_key(&key) => {
                return latest.get(&key).cloned();
            }
            (None, Some(default), Some(latest)) => {
                Spanned::new(numbered(default, latest.len() + 1), default.span)
            }
            _ => {
                let prefix = if role == Role::Place {
                    "placement"
                } else {
                    "enforcement"
                };
                Spanned::new(
                    format_compact!("{prefix}-{}", subject.name),
                    subject.name.span,
                )
            }
        };
        if let Some(latest) = latest {
            latest.insert(key, name.value.clone());
        }
        let kind = self.generator.placement_kind;
        let object = map! {
            "apiVersion" => Text::const_new(kind.api_version()),
            "kind" => kind.name(),
            "metadata" => metadata(&name, &self.generator.namespace),
            "spec" => self.spec(placement, selector.map(|written| &*written.selector)),
        };
        self.add(object.at(name.span), placement.name.is_some());
        Some(name.value)
    }

    fn file(&mut self, path: &Str) -> Option<Text> {
        if !self.files.contains_key(&path.value) {
            let object = placement_file::read(path, self.generator, self.loader, self.report);
            let object = self.report.accept(object);
            self.files.insert(
                path.value.clone(),
                object.as_ref().map(|object| object.name().into()),
            );
            self.add(object?, true);
        }
        self.files[&path.value].clone()
    }

    /// Emits a placement, unless the user has given its name to an equal one already.
    fn add(&mut self, object: Node, is_chosen: bool) {
        let (name, span) = (object.name(), object["metadata"]["name"].span);
        if let Some(&(index, was_chosen)) = self.taken.get(name) {
            if !(is_chosen || was_chosen) || self.objects[index] != object {
                let error =
                    Code::DuplicateName.at(span, format!("two placements would be named `{name}`"));
                self.report.push(error.help(
                    "give one another name, or give both the same `name` and selector to share it",
                ));
            }
            return;
        }
        if name.len() > names::LABEL_LENGTH
            && self.generator.placement_kind == PlacementKind::Placement
        {
            let error = Code::InvalidName.at(
                span,
                format!("the hub never schedules `{name}`, as its name is over 63 bytes"),
            );
            self.report
                .push(error.help("give the placement a shorter `name`"));
        }
        self.taken
            .insert(name.into(), (self.objects.len(), is_chosen));
        self.objects.push(object);
    }

    fn spec(&self, placement: &Placement, selector: Option<&Selector>) -> Node {
        let unwritten = if placement.has_empty_selector {
            Selector::default()
        } else {
            Selector::everything()
        };
        let labels = selector.unwrap_or(&unwritten);
        if self.generator.placement_kind == PlacementKind::PlacementRule {
            return map! { "clusterSelector" => selector.unwrap_or(&Selector::everything()).to_label_selector() };
        }
        let claims = placement
            .claims
            .as_ref()
            .map(|claims| &*claims.selector)
            .filter(|claims| !claims.matches_everything());
        let comparisons: Vec<_> = labels
            .label_comparisons()
            .chain(claims.into_iter().flat_map(Selector::claim_comparisons))
            .collect();
        let required = map! {
            "celSelector" => (!comparisons.is_empty()).then(|| map! { "celExpressions" => Node::list(comparisons) }),
            "claimSelector" => claims.map(Selector::to_claim_selector),
            "labelSelector" => labels.to_label_selector(),
        };
        let unless_empty = |list: Option<&Node>| list.filter(|list| !list.is_empty()).cloned();
        map! {
            "clusterSets" => unless_empty(placement.cluster_sets.as_ref()),
            "numberOfClusters" => placement.number_of_clusters.as_ref(),
            "predicates" => Node::list([map! { "requiredClusterSelector" => required }]),
            "tolerations" => unless_empty(placement.tolerations.as_ref().or(Some(&self.tolerations))),
        }
    }
}

/// Equal for two placements exactly when all of each was written the same way.
fn sharing_key(placement: &Placement, selector: Option<&WrittenSelector>) -> String {
    let written = map! {
        "labels" => selector.map(|selector| selector.written.clone()).or(placement.has_empty_selector.then(|| Node::map([]))),
        "claims" => placement.claims.as_ref().map(|claims| &claims.written),
        "sets" => placement.cluster_sets.as_ref(),
        "tolerations" => placement.tolerations.as_ref(),
        "number" => placement.number_of_clusters.as_ref(),
    };
    // `4.1` and `4.10` are one number but two labels.
    yaml::emit(&written.map_scalars(&|scalar| scalar.is_scalar().then(|| scalar.text().into())))
}
