//! Which objects more than one entry may be about, going by the policies' text. Most policies
//! share none, and so need not be resolved for any cluster.

use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::SUBSCRIPTION;
use crate::kube::names::{is_templated, possible_names};
use crate::ocm::policy::{Policy, Template};

/// A kind, and a name unless that may be any.
type Mention<'a> = (&'a str, Option<&'a str>);

#[derive(Default)]
pub(super) struct Overlap<'a> {
    counts: FxHashMap<Mention<'a>, usize>,
    by_kind: FxHashMap<&'a str, usize>,
}

impl<'a> Overlap<'a> {
    pub fn new(policies: &[Policy<'a>]) -> Self {
        let mut overlap = Self::default();
        let templates = policies.iter().flat_map(|policy| policy.templates());
        for mention in templates.flat_map(mentions) {
            *overlap.counts.entry(mention).or_default() += 1;
            *overlap.by_kind.entry(mention.0).or_default() += 1;
        }
        overlap
    }

    pub fn involves(&self, template: Template<'a>) -> bool {
        let count = |mention| self.counts.get(&mention).copied().unwrap_or_default();
        mentions(template)
            .into_iter()
            .any(|(kind, name)| match name {
                Some(_) => count((kind, name)) + count((kind, None)) > 1,
                None => self.by_kind[kind] > 1,
            })
    }
}

fn mentions<'a>(template: Template<'a>) -> Vec<Mention<'a>> {
    let literal = |name: &'a str| (!name.is_empty() && !is_templated(name)).then_some(name.trim());
    if let Some(subscription) = template.subscription() {
        return vec![(SUBSCRIPTION, literal(subscription["name"].text()))];
    }
    let Some(configuration) = template.as_configuration_policy() else {
        return Vec::new();
    };
    let mut mentions = Vec::new();
    for entry in configuration.object_templates() {
        let object = entry.object();
        if !object.name().is_empty() || entry.object_selector().is_some() {
            mentions.push((object.object_kind(), literal(object.name())));
        }
    }
    // Raw text may give a kind any number of times, so each counts twice.
    for kind in kinds_in(configuration.raw_templates().text()) {
        mentions.extend([(kind, None); 2]);
    }
    mentions
}

fn kinds_in(text: &str) -> FxHashSet<&str> {
    let words = Vec::from_iter(possible_names(text));
    let after_key = words.windows(2).filter(|pair| pair[0] == "kind");
    after_key.map(|pair| pair[1]).collect()
}
