//! Running the demands on one object in turn.

use rustc_hash::FxHashMap;

use super::contested::contested;
use super::demand::{Demand, Knowledge, SUBSCRIPTION};
use crate::api::admission::writes::is_built_in;
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::fleet::controller::{self, Remedy, ServerEffect, WantedObject};
use crate::fleet::simulation::MOST_ROUNDS;
use crate::yaml::Node;

/// Keeps the time linear where thousands write to one object.
const MOST_TRIED: usize = 8;

/// Some demands that never come to rest.
#[derive(Clone)]
pub(super) struct Fight {
    /// Positions among the demands.
    pub parties: Vec<usize>,
    /// What each of them writes.
    pub causes: Vec<FightCause>,
    pub certainty: Certainty,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FightCause {
    /// With the path of a field, which may be empty.
    Field(String),
    Deletion,
    Recreation,
    Subscription,
    /// The second party forbids the namespace of the first one's object.
    Namespace,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    /// Only if what is undetermined turns out to differ.
    Supposed,
    /// Only if the server drops the zero values that they set.
    Possible,
    /// Unless the server's defaults satisfy both.
    Likely,
    Certain,
}

/// How the demands on one object are run.
#[derive(Clone, Copy, Default)]
pub(super) struct Rounds<'a> {
    pub start: Option<&'a Node>,
    pub drops_zero_values: bool,
    /// Whether stand-ins take the place of undetermined values, which are otherwise left out.
    pub supposes: bool,
    pub renew: Option<Renew<'a>>,
}

/// Resolves a demand again on the object as it is now.
type Renew<'a> = &'a dyn Fn(&Demand, Option<&Node>) -> Option<Demand>;

struct WriteResult {
    leaves: Option<Node>,
    is_certain: bool,
    is_recreation: bool,
}

/// The fights among some demands, two by two where that is enough. A demand that fights several
/// others is paired with one.
pub(super) fn fights(demands: &[&Demand], mut rounds: Rounds) -> Vec<Fight> {
    if demands[0].object.object_kind() == SUBSCRIPTION {
        let all = Vec::from_iter(0..demands.len());
        return vec![Fight::certain(all, FightCause::Subscription)];
    }
    let all = contested(demands);
    let mut among_all = rounds.in_either_order(demands, &all);
    if among_all.is_none() && is_built_in(demands[0].object.group()) {
        rounds.drops_zero_values = true;
        among_all = rounds.in_either_order(demands, &all);
    }
    let Some(among_all) = among_all else {
        return Vec::new();
    };
    let (mut pairs, mut is_paired) = (Vec::new(), vec![false; demands.len()]);
    let mut pair = |one: usize, others: &mut dyn Iterator<Item = &usize>| {
        if is_paired[one] {
            return;
        }
        for &other in others.filter(|&&other| other != one) {
            if let Some(pair) = rounds.in_either_order(demands, &[one.min(other), one.max(other)]) {
                (is_paired[one], is_paired[other]) = (true, true);
                return pairs.push(pair);
            }
        }
    };
    // Those that write the same field are tried first, which spares trying all pairs.
    let mut by_cause: FxHashMap<&FightCause, Vec<usize>> = FxHashMap::default();
    for (&party, cause) in among_all.parties.iter().zip(&among_all.causes) {
        by_cause.entry(cause).or_default().push(party);
    }
    for (&one, cause) in among_all.parties.iter().zip(&among_all.causes) {
        pair(one, &mut by_cause[cause].iter().chain(&among_all.parties));
    }
    // One that agrees with the demand before it has nothing to write, but has the same opponents.
    for one in all {
        pair(one, &mut among_all.parties.iter().take(MOST_TRIED));
    }
    if pairs.is_empty() {
        pairs.push(among_all);
    }
    pairs
}

/// What enforcing one demand leaves of an object; `None` if it changes nothing.
pub(super) fn enforce(demand: &Demand, live: Option<&Node>) -> Option<Option<Node>> {
    Some(Rounds::default().write(demand, live)?.leaves)
}

impl Fight {
    pub fn certain(parties: Vec<usize>, cause: FightCause) -> Self {
        Self {
            causes: vec![cause; parties.len()],
            parties,
            certainty: Certainty::Certain,
        }
    }
}

impl Rounds<'_> {
    fn in_either_order(self, demands: &[&Demand], order: &[usize]) -> Option<Fight> {
        let reversed = || Vec::from_iter(order.iter().rev().copied());
        let mut fight = self
            .run(demands, order)
            .or_else(|| self.run(demands, &reversed()))?;
        if !fight.parties.is_sorted() {
            fight.parties.reverse();
            fight.causes.reverse();
        }
        if self.supposes {
            fight.certainty = Certainty::Supposed;
        } else if self.drops_zero_values {
            fight.certainty = Certainty::Possible;
        }
        Some(fight)
    }

    /// What the last round shows, if it still has writes.
    fn run(self, demands: &[&Demand], order: &[usize]) -> Option<Fight> {
        let mut object = self.start.cloned();
        // The controller does not look at an object again until another has changed it.
        let mut last_writer = None;
        let mut fight = None;
        for _ in 0..MOST_ROUNDS {
            let at_start = object.clone();
            let (mut parties, mut causes, mut is_certain) = (Vec::new(), Vec::new(), true);
            for &position in order {
                if last_writer == Some(position) {
                    continue;
                }
                let Some(write) = self.write(demands[position], object.as_ref()) else {
                    continue;
                };
                parties.push(position);
                is_certain &= write.is_certain;
                causes.push(write.cause(object.as_ref()));
                (object, last_writer) = (write.leaves, Some(position));
            }
            if parties.is_empty() {
                return None;
            }
            let is_repeated = fight.is_some() && object == at_start && parties.len() > 1;
            fight = Some(Fight {
                parties,
                causes,
                certainty: if is_certain {
                    Certainty::Certain
                } else {
                    Certainty::Likely
                },
            });
            if is_repeated {
                break;
            }
        }
        fight
    }

    /// What enforcing one demand does; `None` if it changes nothing.
    fn write(self, demand: &Demand, live: Option<&Node>) -> Option<WriteResult> {
        let demand = match self.renew {
            Some(renew) if demand.is_templated => &renew(demand, live)?,
            _ => demand,
        };
        let (entry, wanted) = match &demand.knowledge {
            Knowledge::Guess if !self.supposes => return None,
            Knowledge::Part(whole) if self.supposes => {
                (ObjectTemplate(whole), ObjectTemplate(whole).object())
            }
            _ => (ObjectTemplate(&demand.entry), &demand.object),
        };
        let template = WantedObject::of(entry, wanted);
        if let Some(selector) = &demand.selector {
            let labels = live?.labels();
            let failure = selector.first_failure(|key| labels.get(key).map(Node::text));
            if failure.is_some() || (entry.is_must_not_have() && !template.matches(live?)) {
                return None;
            }
        }
        let certain = |leaves| WriteResult {
            leaves,
            is_certain: true,
            is_recreation: false,
        };
        let created = || Some(self.stored(wanted, None));
        let Some(live) = live else {
            return (!entry.is_must_not_have()).then(|| certain(created()));
        };
        if entry.is_must_not_have() {
            return Some(certain(None));
        }
        let comparison = template.compare(live).ok()?;
        let updated = self.stored(&comparison.request, Some(live));
        let remedy = comparison.remedy(live, entry.recreate_option());
        let leaves = match remedy {
            Remedy::Nothing | Remedy::Refused(_) => return None,
            _ if updated == *live => return None,
            Remedy::Update => Some(updated),
            Remedy::Recreate => created(),
        };
        Some(WriteResult {
            leaves,
            is_certain: comparison.effect == ServerEffect::Changed,
            is_recreation: remedy == Remedy::Recreate,
        })
    }

    fn stored(self, request: &Node, live: Option<&Node>) -> Node {
        let object = controller::stored(request, live);
        if self.drops_zero_values {
            return controller::without_zero_values(&object);
        }
        object
    }
}

impl WriteResult {
    fn cause(&self, before: Option<&Node>) -> FightCause {
        match (&self.leaves, before) {
            _ if self.is_recreation => FightCause::Recreation,
            (Some(after), Some(before)) => {
                FightCause::Field(controller::differing_field(after, before))
            }
            _ => FightCause::Deletion,
        }
    }
}
