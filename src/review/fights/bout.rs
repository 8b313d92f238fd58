//! Running the claims on one object in turn.

use rustc_hash::FxHashMap;

use super::claim::{Claim, Knowledge, SUBSCRIPTION};
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::fleet::controller::{self, Effect, Remedy, Template};
use crate::yaml::Node;

/// Templates that agree come to rest within two or three rounds.
const MOST_ROUNDS: usize = 12;

/// Keeps the time linear where thousands write to one object.
const MOST_OPPONENTS: usize = 8;

/// Some claims that never come to rest.
#[derive(Clone)]
pub(super) struct Fight {
    /// Positions among the claims.
    pub parties: Vec<usize>,
    /// What each of them writes.
    pub causes: Vec<Cause>,
    pub certainty: Certainty,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Cause {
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

/// The object that is fought over.
#[derive(Clone, Copy, Default)]
pub(super) struct Ring<'a> {
    pub start: Option<&'a Node>,
    pub drops_zero_values: bool,
    /// Whether stand-ins take the place of undetermined values, which are otherwise left out.
    pub supposes: bool,
    pub renew: Option<Renew<'a>>,
}

/// Resolves a claim again on the object as it is now.
type Renew<'a> = &'a dyn Fn(&Claim, Option<&Node>) -> Option<Claim>;

struct Blow {
    leaves: Option<Node>,
    is_certain: bool,
    is_recreation: bool,
}

/// The fights among some claims, two by two where that is enough. A claim that fights several
/// others is paired with one.
pub(super) fn fights(claims: &[&Claim], mut ring: Ring) -> Vec<Fight> {
    let all = Vec::from_iter(0..claims.len());
    if claims[0].object.object_kind() == SUBSCRIPTION {
        return vec![Fight::certain(all, Cause::Subscription)];
    }
    let mut brawl = ring.in_either_order(claims, &all);
    if brawl.is_none() && controller::may_drop_zero_values(&claims[0].object) {
        ring.drops_zero_values = true;
        brawl = ring.in_either_order(claims, &all);
    }
    let Some(brawl) = brawl else {
        return Vec::new();
    };
    let (mut pairs, mut is_paired) = (Vec::new(), vec![false; claims.len()]);
    let mut pair = |one: usize, others: &mut dyn Iterator<Item = &usize>| {
        if is_paired[one] {
            return;
        }
        for &other in others.filter(|&&other| other != one) {
            if let Some(pair) = ring.in_either_order(claims, &[one.min(other), one.max(other)]) {
                (is_paired[one], is_paired[other]) = (true, true);
                return pairs.push(pair);
            }
        }
    };
    // Those that write the same field are tried first, which spares trying all pairs.
    let mut by_cause: FxHashMap<&Cause, Vec<usize>> = FxHashMap::default();
    for (&party, cause) in brawl.parties.iter().zip(&brawl.causes) {
        by_cause.entry(cause).or_default().push(party);
    }
    for (&one, cause) in brawl.parties.iter().zip(&brawl.causes) {
        pair(one, &mut by_cause[cause].iter().chain(&brawl.parties));
    }
    // One that agrees with the claim before it has nothing to write, but has the same opponents.
    for one in all {
        pair(one, &mut brawl.parties.iter().take(MOST_OPPONENTS));
    }
    if pairs.is_empty() {
        pairs.push(brawl);
    }
    pairs
}

/// What enforcing one claim leaves of an object; `None` if it changes nothing.
pub(super) fn enforce(claim: &Claim, live: Option<&Node>) -> Option<Option<Node>> {
    Some(Ring::default().strike(claim, live)?.leaves)
}

impl Fight {
    pub fn certain(parties: Vec<usize>, cause: Cause) -> Self {
        Self {
            causes: vec![cause; parties.len()],
            parties,
            certainty: Certainty::Certain,
        }
    }
}

impl Ring<'_> {
    fn in_either_order(self, claims: &[&Claim], order: &[usize]) -> Option<Fight> {
        let reversed = || Vec::from_iter(order.iter().rev().copied());
        let mut fight = self
            .run(claims, order)
            .or_else(|| self.run(claims, &reversed()))?;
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
    fn run(self, claims: &[&Claim], order: &[usize]) -> Option<Fight> {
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
                let Some(blow) = self.strike(claims[position], object.as_ref()) else {
                    continue;
                };
                parties.push(position);
                is_certain &= blow.is_certain;
                causes.push(blow.cause(object.as_ref()));
                (object, last_writer) = (blow.leaves, Some(position));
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

    /// What enforcing one claim does; `None` if it changes nothing.
    fn strike(self, claim: &Claim, live: Option<&Node>) -> Option<Blow> {
        let claim = match self.renew {
            Some(renew) if claim.is_templated => &renew(claim, live)?,
            _ => claim,
        };
        let (entry, wanted) = match &claim.knowledge {
            Knowledge::Guess if !self.supposes => return None,
            Knowledge::Part(whole) if self.supposes => {
                (ObjectTemplate(whole), ObjectTemplate(whole).object())
            }
            _ => (ObjectTemplate(&claim.entry), &claim.object),
        };
        let template = Template::of(entry, wanted);
        if let Some(selector) = &claim.selector {
            let labels = live?.labels();
            let failure = selector.first_failure(|key| labels.get(key).map(Node::text));
            if failure.is_some() || (entry.is_must_not_have() && !template.matches(live?)) {
                return None;
            }
        }
        let certain = |leaves| Blow {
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
        Some(Blow {
            leaves,
            is_certain: comparison.effect == Effect::Changed,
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

impl Blow {
    fn cause(&self, before: Option<&Node>) -> Cause {
        match (&self.leaves, before) {
            _ if self.is_recreation => Cause::Recreation,
            (Some(after), Some(before)) => Cause::Field(controller::differing_field(after, before)),
            _ => Cause::Deletion,
        }
    }
}
