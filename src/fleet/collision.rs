//! Templates of one kind and name that meet on a cluster.

use rustc_hash::FxHashMap;

use super::dependencies::Provider;
use super::model::Fleet;
use crate::api::ocm::api::name_span;
use crate::diagnostic::Span;
use crate::yaml::Text;

pub struct Collision {
    pub kind: Text,
    pub name: Text,
    /// The name for a report, in which no secret may show.
    pub shown_name: Text,
    /// Their positions, each once, in the order of their names.
    pub policies: Vec<usize>,
    /// Where the first two are named.
    pub spans: [Span; 2],
    pub clusters: Vec<usize>,
}

impl Fleet<'_> {
    /// The collisions on the clusters whose indexes are in `view`.
    pub fn collisions(&self, view: &[usize]) -> Vec<Collision> {
        let mut found = Vec::new();
        for (key, holders) in self.shared_names() {
            let is_on = |it: &Provider, index| self.has_name_on(*it, &key.1, index);
            let mut clusters = view.to_vec();
            clusters.retain(|&index| holders.iter().filter(|it| is_on(it, index)).count() > 1);
            let mut holders = holders.clone();
            holders.retain(|holder| clusters.iter().any(|&index| is_on(holder, index)));
            found.extend(self.collision(key, holders, clusters));
        }
        found
    }

    /// Those between policies that share a placement, whichever clusters that selects.
    pub fn collisions_on_any(&self) -> Vec<Collision> {
        if self.shared_names().next().is_none() {
            return Vec::new();
        }
        let mut audiences_of = vec![Vec::new(); self.policies.len()];
        for (number, audience) in self.audiences().into_iter().enumerate() {
            for policy in audience.into_keys() {
                audiences_of[policy].push(number);
            }
        }
        let mut found = Vec::new();
        for (key, holders) in self.shared_names() {
            let mut first_holders = FxHashMap::default();
            for &holder in holders {
                let reach = &self.policies[holder.policy];
                if reach.routes.obstacle.is_some() || reach.variants().len() > 1 {
                    continue;
                }
                let mut audiences = audiences_of[holder.policy].iter();
                let other = audiences.find_map(|audience| {
                    let first = *first_holders.entry(audience).or_insert(holder);
                    (first.policy != holder.policy).then_some(first)
                });
                found
                    .extend(other.and_then(|it| self.collision(key, vec![it, holder], Vec::new())));
            }
        }
        found
    }

    /// Whether a template is on the cluster at `index` for certain, and under this name.
    fn has_name_on(&self, holder: Provider, name: &str, index: usize) -> bool {
        let reach = &self.policies[holder.policy];
        reach.is_placed(index) == Ok(true)
            && reach.templates_on(index)[holder.template.unwrap_or_default()].name() == Ok(name)
    }

    fn shared_names(&self) -> impl Iterator<Item = (&(Text, Text), &Vec<Provider>)> {
        let all = self.dependencies.named.iter();
        all.filter(|(_, holders)| holders.len() > 1)
    }

    fn collision(
        &self,
        (kind, name): &(Text, Text),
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
        let statuses = self.policies[policies[0]].variants().into_iter().flatten();
        let mut statuses = statuses.filter(|it| it.name() == Ok(name));
        Some(Collision {
            kind: kind.clone(),
            name: name.clone(),
            shown_name: statuses.next()?.shown_name.clone(),
            policies,
            spans,
            clusters,
        })
    }
}
