//! From the fights on many objects and clusters to diagnostics, each said once.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bout::{Cause, Certainty, Fight};
use super::claim::Claim;
use super::contest::Contest;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::kube::object::Identity;
use crate::ocm::api::name_span;
use crate::ocm::policy::Policy;
use crate::resolve::Doubt;
use crate::secret;
use crate::yaml::Text;

type Origins = Vec<(usize, Span)>;

/// The fights between the same entries, whatever the object and the cluster.
struct Feud {
    origins: Origins,
    /// The object of the surest fight, and that fight.
    object: Identity,
    cause: Cause,
    certainty: Certainty,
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
}

impl Tally {
    /// Returns the position of the fight's feud.
    pub fn add(&mut self, fight: &Fight, contest: &Contest) -> usize {
        let parties = Vec::from_iter(fight.parties.iter().map(|&party| contest.claims[party]));
        let origins = Vec::from_iter(parties.iter().map(|claim| claim.origin));
        let position = *self
            .positions
            .entry(origins.clone())
            .or_insert(self.feuds.len());
        let object = || identity(contest, &parties);
        match self.feuds.get_mut(position) {
            Some(feud) if feud.certainty >= fight.certainty => {}
            Some(feud) => {
                feud.object = object();
                (feud.cause, feud.certainty) = (fight.causes[0].clone(), fight.certainty);
            }
            None => self.feuds.push(Feud {
                origins,
                object: object(),
                cause: fight.causes[0].clone(),
                certainty: fight.certainty,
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

    pub fn finish(self, policies: &[Policy]) -> (Vec<Diagnostic>, Vec<Doubt>) {
        let (mut diagnostics, mut doubts) = (Vec::new(), Vec::new());
        for feud in self.feuds {
            let (mut clusters, parties) = (feud.clusters.clone(), feud.parties(policies));
            let condition = if feud.certainty == Certainty::Possible {
                "the API server drops the zero values that they set"
            } else if !feud.is_placed {
                "the cluster gets and enforces both"
            } else {
                diagnostics.push(feud.diagnostic(policies));
                continue;
            };
            clusters.extend(feud.doubtful_clusters.iter().cloned());
            doubts.push(Doubt {
                policy: policies[feud.origins[0].0].shown_name(),
                reason: format!("{parties} fight over {} if {condition}", feud.objects()),
                clusters: clusters.into_iter().collect(),
            });
        }
        (diagnostics, doubts)
    }
}

/// A name that came from a Secret is hidden even where values are not.
fn identity(contest: &Contest, parties: &[&Claim]) -> Identity {
    let mut identity = secret::shown_identity(&parties[0].object, false);
    (identity.name, identity.namespace) = (contest.name.into(), contest.namespace.name.into());
    for party in parties {
        let shown = secret::shown_identity(&party.object, false);
        if shown.name == secret::PLACEHOLDER {
            identity.name = shown.name;
        }
        if shown.namespace == secret::PLACEHOLDER {
            identity.namespace = shown.namespace;
        }
    }
    identity
}

impl Feud {
    fn policies<'a>(&self, all: &[Policy<'a>]) -> Vec<Policy<'a>> {
        let mut seen = FxHashSet::default();
        let positions = self.origins.iter().map(|(policy, _)| *policy);
        let distinct = positions.filter(|&policy| seen.insert(policy));
        distinct.map(|policy| all[policy]).collect()
    }

    fn parties(&self, all: &[Policy]) -> String {
        match &self.policies(all)[..] {
            [only] => format!("two templates of the policy `{}`", only.name()),
            [one, other] => format!("the policies `{}` and `{}`", one.name(), other.name()),
            [one, others @ ..] => {
                format!("the policy `{}` and {} others", one.name(), others.len())
            }
            [] => String::new(),
        }
    }

    fn objects(&self) -> String {
        match self.most_objects {
            0 | 1 => self.object.to_string(),
            count => format!("{} and {} more", self.object, count - 1),
        }
    }

    fn diagnostic(&self, all: &[Policy]) -> Diagnostic {
        let (parties, objects) = (self.parties(all), self.objects());
        let mut message = match &self.cause {
            Cause::Subscription => format!("{parties} enforce {objects}, which makes each invalid"),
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
        let help = match self.cause {
            Cause::Subscription => "enforce only one OperatorPolicy for it on each cluster",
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
        let policies = self.policies(all).into_iter().map(Policy::full_name);
        diagnostic
            .on_clusters(self.clusters.iter().cloned().collect())
            .about_policies(policies.collect())
    }
}
