//! From the fights on many objects and clusters to diagnostics, each said once.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bout::{Cause, Certainty, Fight};
use super::claim::Claim;
use super::contest::Contest;
use super::parties::Names;
use crate::api::kube::object::Identity;
use crate::api::ocm::api::name_span;
use crate::api::secret;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::fleet::delivery::Doubt;
use crate::yaml::Text;

type Origins = Vec<(usize, Span)>;

/// The fights between the same entries, whatever the object and the cluster.
struct Feud {
    origins: Origins,
    /// The object of the surest fight, and that fight.
    object: Identity,
    cause: Cause,
    certainty: Certainty,
    /// The positions of all the policies that fight over that object, these included.
    fighters: Rc<[usize]>,
    /// Of one cluster, so that a name which differs by cluster is not many objects.
    most_objects: usize,
    /// Whether it holds on some cluster that certainly gets all parties, or on any.
    is_placed: bool,
    clusters: BTreeSet<Text>,
    doubtful_clusters: BTreeSet<Text>,
}

#[derive(Default)]
pub(super) struct Tally {
    feuds: Vec<Feud>,
    positions: FxHashMap<Origins, usize>,
    confirmed: FxHashSet<Origins>,
}

impl Tally {
    /// Returns the positions of the feuds that the fights over one object belong to.
    pub fn add(&mut self, fights: &[Fight], contest: &Contest) -> Vec<usize> {
        let known = fights.iter().filter(|it| it.certainty >= Certainty::Likely);
        let parties = known.flat_map(|fight| &fight.parties);
        let fighters = BTreeSet::from_iter(parties.map(|&it| contest.claims[it].origin.0));
        let fighters = Rc::from_iter(fighters);
        let feuds = fights.iter().map(|it| self.add_one(it, contest, &fighters));
        BTreeSet::from_iter(feuds).into_iter().collect()
    }

    /// Whether the same entries are known to fight over some object of this cluster.
    pub fn is_confirmed(&self, fight: &Fight, contest: &Contest) -> bool {
        self.confirmed.contains(&origins(fight, contest))
    }

    /// Starts on another cluster, where templates may resolve differently.
    pub fn next_cluster(&mut self) {
        self.confirmed.clear();
    }

    fn add_one(&mut self, fight: &Fight, contest: &Contest, fighters: &Rc<[usize]>) -> usize {
        let parties = Vec::from_iter(fight.parties.iter().map(|&party| contest.claims[party]));
        let origins = origins(fight, contest);
        if fight.certainty >= Certainty::Likely {
            self.confirmed.insert(origins.clone());
        }
        let position = *self
            .positions
            .entry(origins.clone())
            .or_insert(self.feuds.len());
        let object = || identity(contest, &parties);
        match self.feuds.get_mut(position) {
            Some(feud) if feud.certainty >= fight.certainty => {}
            Some(feud) => {
                (feud.object, feud.fighters) = (object(), fighters.clone());
                (feud.cause, feud.certainty) = (fight.causes[0].clone(), fight.certainty);
            }
            None => self.feuds.push(Feud {
                origins,
                object: object(),
                cause: fight.causes[0].clone(),
                certainty: fight.certainty,
                fighters: fighters.clone(),
                most_objects: 0,
                is_placed: false,
                clusters: BTreeSet::new(),
                doubtful_clusters: BTreeSet::new(),
            }),
        }
        position
    }

    /// Records that a feud is over so many objects of a cluster, or of any.
    pub fn place(&mut self, feud: usize, objects: usize, cluster: Option<&Text>, is_sure: bool) {
        let feud = &mut self.feuds[feud];
        feud.most_objects = feud.most_objects.max(objects);
        feud.is_placed |= is_sure;
        if is_sure {
            feud.clusters.extend(cluster.cloned())
        } else {
            feud.doubtful_clusters.extend(cluster.cloned())
        }
    }

    pub fn finish(self, names: Names) -> (Vec<Diagnostic>, Vec<Doubt>) {
        let (mut diagnostics, mut doubts) = (Vec::new(), Vec::new());
        for feud in self.feuds {
            let (mut clusters, parties) = (feud.clusters.clone(), names.parties(&feud.policies()));
            let condition = if feud.certainty == Certainty::Supposed {
                "what is undetermined in their templates makes them disagree"
            } else if feud.certainty == Certainty::Possible {
                "the API server drops the zero values that they set"
            } else if !feud.is_placed {
                "the cluster gets and enforces both"
            } else {
                diagnostics.push(feud.diagnostic(names));
                continue;
            };
            clusters.extend(feud.doubtful_clusters.iter().cloned());
            doubts.push(Doubt {
                policy: names.policies[feud.origins[0].0].shown_name(),
                reason: format!("{parties} fight over {} if {condition}", feud.objects()),
                clusters: clusters.into_iter().collect(),
            });
        }
        (diagnostics, doubts)
    }
}

fn origins(fight: &Fight, contest: &Contest) -> Origins {
    fight
        .parties
        .iter()
        .map(|&party| contest.claims[party].origin)
        .collect()
}

/// A name that came from a Secret is hidden even where values are not.
fn identity(contest: &Contest, parties: &[&Claim]) -> Identity {
    let mut identity = secret::shown_identity(&parties[0].object, false);
    (identity.name, identity.namespace) = (contest.name.into(), contest.namespace.name.into());
    for party in parties {
        let shown = secret::shown_identity(&party.object, false);
        if shown.name == secret::PLACEHOLDER
            && party.forbidden_namespace().is_some()
            && contest.is_over_namespace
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

impl Feud {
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

    fn diagnostic(&self, names: Names) -> Diagnostic {
        let (all, policies) = (names.policies, self.policies());
        let (parties, objects) = (names.parties(&policies), self.objects());
        let mut message = match &self.cause {
            Cause::Subscription => format!("{parties} enforce {objects}, which makes each invalid"),
            Cause::Namespace => format!("{parties} enforce {objects} and forbid its namespace"),
            Cause::Deletion => format!("{parties} create and delete {objects} for ever"),
            Cause::Recreation => format!("{parties} delete and recreate {objects} for ever"),
            Cause::Field(path) if path.is_empty() => {
                format!("{parties} rewrite {objects} for ever")
            }
            Cause::Field(path) => format!("{parties} rewrite `{path}` of {objects} for ever"),
        };
        if self.certainty == Certainty::Likely {
            message += ", unless the API server's defaults satisfy both";
        }
        message += &names.others(&self.fighters, &policies);
        let help = match self.cause {
            Cause::Subscription => "enforce only one OperatorPolicy for it on each cluster",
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
