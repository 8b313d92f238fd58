//! Templates of one kind and name that meet on a cluster.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::dependencies::Provider;
use super::model::Fleet;
use crate::api::ocm::api::name_span;
use crate::diagnostic::Span;
use crate::yaml::Text;

/// Thousands of policies may have one template name, each on a placement of its own.
const MOST_COMPARED: usize = 32;

pub struct Collision {
    pub kind: Text,
    /// There are several if a hub template gives each cluster another.
    pub names: BTreeSet<Text>,
    /// The name for a report, in which no secret may show. For several, it is the hub template.
    pub shown_name: Text,
    /// Their positions, each once, in the order of their names.
    pub policies: Vec<usize>,
    /// Where the first two are named.
    pub spans: [Span; 2],
    pub clusters: Vec<usize>,
}

/// The names that the same templates all have, each on some cluster.
struct SharedNames<'a> {
    kind: &'a Text,
    names: BTreeSet<Text>,
    holders: &'a [Provider],
}

impl Fleet<'_> {
    /// The collisions on the clusters whose indexes are in `view`.
    pub fn collisions(&self, view: &[usize]) -> Vec<Collision> {
        let mut found = Vec::new();
        for shared in self.shared_names() {
            let (mut clusters, mut met) = (Vec::new(), vec![false; shared.holders.len()]);
            let mut first_holders = FxHashMap::default();
            for &index in view {
                first_holders.clear();
                for (number, holder) in shared.holders.iter().enumerate() {
                    let Some(name) = self
                        .name_on(*holder, index)
                        .filter(|it| shared.names.contains(*it))
                    else {
                        continue;
                    };
                    let first = *first_holders.entry(name).or_insert(number);
                    if first != number {
                        (met[first], met[number]) = (true, true);
                        clusters.push(index);
                    }
                }
            }
            clusters.dedup();
            let holders = shared
                .holders
                .iter()
                .zip(met)
                .filter(|(_, has_met)| *has_met);
            found.extend(self.collision(&shared, holders.map(|it| *it.0).collect(), clusters));
        }
        found
    }

    /// Those between policies that share a placement, whichever clusters that selects.
    pub fn collisions_on_any(&self) -> Vec<Collision> {
        let all_shared = self.shared_names();
        if all_shared.is_empty() {
            return Vec::new();
        }
        let mut audiences_of = vec![Vec::new(); self.policies.len()];
        for (number, audience) in self.audiences().into_iter().enumerate() {
            for policy in audience.into_keys() {
                audiences_of[policy].push(number);
            }
        }
        let is_judged = |holder: &Provider| {
            let reach = &self.policies[holder.policy];
            reach.routes.obstacle.is_none() && reach.variants().len() <= 1
        };
        let mut found = Vec::new();
        for shared in &all_shared {
            let mut first_holders = FxHashMap::default();
            for (number, &holder) in shared.holders.iter().enumerate() {
                if !is_judged(&holder) {
                    continue;
                }
                let mut audiences = audiences_of[holder.policy].iter();
                let other = audiences.find_map(|audience| {
                    let first = *first_holders.entry(audience).or_insert(holder);
                    (first.policy != holder.policy).then_some(first)
                });
                let mut earlier = shared.holders[..number].iter().copied().take(MOST_COMPARED);
                let other = other.or_else(|| {
                    earlier.find(|it| {
                        it.policy != holder.policy
                            && is_judged(it)
                            && self.must_meet(it.policy, holder.policy)
                    })
                });
                found.extend(
                    other.and_then(|it| self.collision(shared, vec![it, holder], Vec::new())),
                );
            }
        }
        found
    }

    /// A template's name on the cluster at `index`, if that has it for certain.
    fn name_on(&self, holder: Provider, index: usize) -> Option<&str> {
        let reach = &self.policies[holder.policy];
        if reach.is_placed(index) != Ok(true) {
            return None;
        }
        reach.templates_on(index)[holder.template?].name().ok()
    }

    fn shared_names(&self) -> Vec<SharedNames<'_>> {
        let (mut all, mut positions) = (Vec::new(), FxHashMap::default());
        for ((kind, name), holders) in &self.dependencies.named {
            if holders.len() > 1 {
                let position = *positions.entry(holders).or_insert(all.len());
                if position == all.len() {
                    all.push(SharedNames {
                        kind,
                        names: BTreeSet::new(),
                        holders,
                    });
                }
                all[position].names.insert(name.clone());
            }
        }
        all
    }

    fn collision(
        &self,
        shared: &SharedNames,
        mut holders: Vec<Provider>,
        clusters: Vec<usize>,
    ) -> Option<Collision> {
        let policy = |holder: &Provider| self.policies[holder.policy].policy;
        holders.sort_by_key(|it| (policy(it).namespace(), policy(it).name()));
        let spans = [holders.first()?, holders.get(1)?].map(|it| {
            let template = policy(it).template(it.template.unwrap_or_default());
            name_span(template.object()).or(name_span(policy(it).0))
        });
        let mut policies = Vec::from_iter(holders.iter().map(|holder| holder.policy));
        policies.dedup();
        let (first, position) = (&self.policies[policies[0]], holders[0].template?);
        let mut shown_name = first.policy.template(position).object().name().into();
        if shared.names.len() == 1 {
            let mut statuses = first.variants().into_iter().map(|it| &it[position]);
            shown_name = statuses
                .find(|it| it.name.as_ref().ok() == shared.names.first())?
                .shown_name
                .clone();
        }
        Some(Collision {
            kind: shared.kind.clone(),
            names: shared.names.clone(),
            shown_name,
            policies,
            spans,
            clusters,
        })
    }
}
