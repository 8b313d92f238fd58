//! Templates of one kind and name that meet on a cluster.

use std::collections::BTreeMap;

use super::preview::Preview;
use super::reach::PolicyReach;
use crate::api::ocm::api::name_span;
use crate::diagnostic::Span;
use crate::yaml::Text;

/// A policy that has a template of some name.
pub(super) struct Holder<'a> {
    pub reach: &'a PolicyReach<'a>,
    /// Where the template is named.
    span: Span,
}

/// By kind and name, which tell templates apart on a cluster.
pub(super) fn holders<'a>(preview: &'a Preview) -> BTreeMap<(&'a str, &'a str), Vec<Holder<'a>>> {
    let mut holders: BTreeMap<_, Vec<Holder>> = BTreeMap::new();
    for reach in &preview.policies {
        for object in reach.policy.templates().map(|template| template.object()) {
            let span = name_span(object).or(name_span(reach.policy.0));
            let alike = holders.entry((object.object_kind(), object.name()));
            alike.or_default().push(Holder { reach, span });
        }
    }
    holders
}

pub struct Collision {
    pub kind: Text,
    pub name: Text,
    /// Their full names, each once.
    pub policies: Vec<String>,
    /// Where the first two are named.
    pub spans: [Span; 2],
    pub clusters: Vec<usize>,
}

pub fn collisions(preview: &Preview) -> Vec<Collision> {
    collisions_among(preview, &Vec::from_iter(0..preview.clusters.len()))
}

/// Those on the clusters whose indexes are in `view`.
pub(super) fn collisions_among(preview: &Preview, view: &[usize]) -> Vec<Collision> {
    let is_on = |holder: &Holder, index: usize| holder.reach.outcomes[index].is_present();
    let mut found = Vec::new();
    for ((kind, name), mut holders) in holders(preview) {
        if holders.len() < 2 {
            continue;
        }
        let mut clusters = view.to_vec();
        clusters.retain(|&index| holders.iter().filter(|it| is_on(it, index)).count() > 1);
        holders.retain(|holder| clusters.iter().any(|&index| is_on(holder, index)));
        let [first, second, ..] = &holders[..] else {
            continue;
        };
        let mut policies = Vec::from_iter(holders.iter().map(|it| it.reach.policy.full_name()));
        policies.dedup();
        found.push(Collision {
            kind: kind.into(),
            name: name.into(),
            policies,
            spans: [first.span, second.span],
            clusters,
        });
    }
    found
}
