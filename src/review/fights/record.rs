//! From the fights on many objects and clusters to diagnostics, each said once.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::demand::Demand;
use super::parties::PolicyNames;
use super::rounds::{Certainty, Fight, FightCause};
use super::shared_object::SharedObject;
use crate::api::kube::object::Identity;
use crate::api::ocm::api::name_span;
use crate::api::secret;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::fleet::Doubt;
use crate::yaml::Text;

type Origins = Vec<(usize, Span)>;

/// The fights between the same entries, whatever the object and the cluster.
struct RecordedFight {
    origins: Origins,
    /// The object of the surest fight, and that fight.
    object: Identity,
    cause: FightCause,
    certainty: Certainty,
    /// The positions of all the policies that fight over that object, these included.
    policies_involved: Rc<[usize]>,
    /// Of one cluster, so that a name which differs by cluster is not many objects.
    most_objects: usize,
    /// Whether it holds on some cluster that certainly gets all parties, or on any.
    is_placed: bool,
    clusters: BTreeSet<Text>,
    doubtful_clusters: BTreeSet<Text>,
}

#[derive(Default)]
pub(super) struct FightRecord {
    recorded_fights: Vec<RecordedFight>,
    positions: FxHashMap<Origins, usize>,
    confirmed: FxHashSet<Origins>,
}

impl FightRecord {
    /// Returns the positions under which the fights over one object are recorded.
    pub fn add(&mut self, fights: &[Fight], shared_object: &SharedObject) -> Vec<usize> {
        let known = fights.iter().filter(|it| it.certainty >= Certainty::Likely);
        let parties = known.flat_map(|fight| &fight.parties);
        let policies_involved =
            BTreeSet::from_iter(parties.map(|&it| shared_object.demands[it].origin.0));
        let policies_involved = Rc::from_iter(policies_involved);
        let recorded_fights = fights
            .iter()
            .map(|it| self.add_one(it, shared_object, &policies_involved));
        BTreeSet::from_iter(recorded_fights).into_iter().collect()
    }

    /// Whether the same entries are known to fight over some object of this cluster.
    pub fn is_confirmed(&self, fight: &Fight, shared_object: &SharedObject) -> bool {
        self.confirmed.contains(&origins(fight, shared_object))
    }

    /// Starts on another cluster, where templates may resolve differently.
    pub fn next_cluster(&mut self) {
        self.confirmed.clear();
    }

    fn add_one(
        &mut self,
        fight: &Fight,
        shared_object: &SharedObject,
        policies_involved: &Rc<[usize]>,
    ) -> usize {
        let parties = Vec::from_iter(
            fight
                .parties
                .iter()
                .map(|&party| shared_object.demands[party]),
        );
        let origins = origins(fight, shared_object);
        if fight.certainty >= Certainty::Likely {
            self.confirmed.insert(origins.clone());
        }
        let position = *self
            .positions
            .entry(origins.clone())
            .or_insert(self.recorded_fights.len());
        let object = || identity(shared_object, &parties);
        match self.recorded_fights.get_mut(position) {
            Some(recorded) if recorded.certainty >= fight.certainty => {}
            Some(recorded) => {
                (recorded.object, recorded.policies_involved) =
                    (object(), policies_involved.clone());
                (recorded.cause, recorded.certainty) = (fight.causes[0].clone(), fight.certainty);
            }
            None => self.recorded_fights.push(RecordedFight {
                origins,
                object: object(),
                cause: fight.causes[0].clone(),
                certainty: fight.certainty,
                policies_involved: policies_involved.clone(),
                most_objects: 0,
                is_placed: false,
                clusters: BTreeSet::new(),
                doubtful_clusters: BTreeSet::new(),
            }),
        }
        position
    }

    /// Records that a fight is over so many objects of a cluster, or of any.
    pub fn place(
        &mut self,
        recorded: usize,
        objects: usize,
        cluster: Option<&Text>,
        is_sure: bool,
    ) {
        let recorded = &mut self.recorded_fights[recorded];
        recorded.most_objects = recorded.most_objects.max(objects);
        recorded.is_placed |= is_sure;
        if is_sure {
            recorded.clusters.extend(cluster.cloned())
        } else {
            recorded.doubtful_clusters.extend(cluster.cloned())
        }
    }

    pub fn finish(self, names: PolicyNames) -> (Vec<Diagnostic>, Vec<Doubt>) {
        let (mut diagnostics, mut doubts) = (Vec::new(), Vec::new());
        for recorded in self.recorded_fights {
            let (mut clusters, parties) = (
                recorded.clusters.clone(),
                names.parties(&recorded.policies()),
            );
            let condition = if recorded.certainty == Certainty::Supposed {
                "what is undetermined in their templates makes them disagree"
            } else if recorded.certainty == Certainty::Possible {
                "the API server drops the zero values that they set"
            } else if !recorded.is_placed {
                "the cluster gets and enforces both"
            } else {
                diagnostics.push(recorded.diagnostic(names));
                continue;
            };
            clusters.extend(recorded.doubtful_clusters.iter().cloned());
            doubts.push(Doubt {
                policy: names.policies[recorded.origins[0].0].shown_name(),
                reason: format!("{parties} fight over {} if {condition}", recorded.objects()),
                clusters: clusters.into_iter().collect(),
            });
        }
        (diagnostics, doubts)
    }
}

fn origins(fight: &Fight, shared_object: &SharedObject) -> Origins {
    fight
        .parties
        .iter()
        .map(|&party| shared_object.demands[party].origin)
        .collect()
}

/// A name that came from a Secret is hidden even where values are not.
fn identity(shared_object: &SharedObject, parties: &[&Demand]) -> Identity {
    let mut identity = secret::shown_identity(&parties[0].object, false);
    (identity.name, identity.namespace) = (
        shared_object.name.into(),
        shared_object.namespace.name.into(),
    );
    for party in parties {
        let shown = secret::shown_identity(&party.object, false);
        if shown.name == secret::PLACEHOLDER
            && party.forbidden_namespace().is_some()
            && shared_object.is_over_namespace
        {
            identity.namespace = shown.name;
        } else if shown.name == secret::PLACEHOLDER {
            identity.name = shown.name;
        }
        if shown.namespace == secret::PLACEHOLDER {
            identity.namespace = shown.namespace;
        }
    }
    identity
}

impl RecordedFight {
    /// Their positions, each once.
    fn policies(&self) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        let positions = self.origins.iter().map(|(policy, _)| *policy);
        positions.filter(|&policy| seen.insert(policy)).collect()
    }

    fn objects(&self) -> String {
        match self.most_objects {
            0 | 1 => self.object.to_string(),
            count => format!("{} and {} more", self.object, count - 1),
        }
    }

    fn diagnostic(&self, names: PolicyNames) -> Diagnostic {
        let (all, policies) = (names.policies, self.policies());
        let (parties, objects) = (names.parties(&policies), self.objects());
        let mut message = match &self.cause {
            FightCause::Subscription => {
                format!("{parties} enforce {objects}, which makes each invalid")
            }
            FightCause::Namespace => {
                format!("{parties} enforce {objects} and forbid its namespace")
            }
            FightCause::Deletion => format!("{parties} create and delete {objects} for ever"),
            FightCause::Recreation => format!("{parties} delete and recreate {objects} for ever"),
            FightCause::Field(path) if path.is_empty() => {
                format!("{parties} rewrite {objects} for ever")
            }
            FightCause::Field(path) => format!("{parties} rewrite `{path}` of {objects} for ever"),
        };
        if self.certainty == Certainty::Likely {
            message += ", unless the API server's defaults satisfy both";
        }
        message += &names.others(&self.policies_involved, &policies);
        let help = match self.cause {
            FightCause::Subscription => "enforce only one OperatorPolicy for it on each cluster",
            _ if policies.iter().any(|&it| names.is_bare(it)) => {
                "make them agree, or let one only inform"
            }
            _ => "make them agree, let one only inform, or place them on different clusters",
        };
        let place = |&(policy, span): &(usize, Span)| span.or(name_span(all[policy].0));
        let mut origins = self.origins.iter().rev();
        let span = origins.next().map_or(Span::NONE, place);
        let mut diagnostic = Code::PoliciesFight.at(span, message).help(help);
        for origin in origins.rev() {
            let what = format!("`{}` enforces it here", all[origin.0].name());
            diagnostic = diagnostic.related(place(origin), what);
        }
        let policies = policies.iter().map(|&it| all[it].full_name());
        diagnostic
            .on_clusters(self.clusters.iter().cloned().collect())
            .about_policies(policies.collect())
    }
}
