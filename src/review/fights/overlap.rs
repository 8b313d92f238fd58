//! Which objects more than one entry may be about, going by the policies' text. Most policies
//! share none, and so need not be resolved for any cluster.

use rustc_hash::{FxHashMap, FxHashSet};

use super::demand::SUBSCRIPTION;
use crate::api::kube::names::{is_templated, kinds_in};
use crate::api::ocm::policy::{Policy, Template};

/// A kind, and a name unless that may be any.
type Mention<'a> = (&'a str, Option<&'a str>);

#[derive(Default)]
pub(super) struct Overlap<'a> {
    counts: FxHashMap<Mention<'a>, usize>,
    by_kind: FxHashMap<&'a str, usize>,
    /// The namespaces that some entry forbids, with `None` for one that may be any.
    forbidden: FxHashSet<Option<&'a str>>,
}

impl<'a> Overlap<'a> {
    pub fn new(policies: &[Policy<'a>]) -> Self {
        let mut overlap = Self::default();
        let templates = policies.iter().flat_map(|policy| policy.templates());
        let templates = Vec::from_iter(templates);
        overlap.forbidden = templates
            .iter()
            .copied()
            .flat_map(forbidden_namespaces)
            .collect();
        for mention in templates.into_iter().flat_map(mentions) {
            *overlap.counts.entry(mention).or_default() += 1;
            *overlap.by_kind.entry(mention.0).or_default() += 1;
        }
        overlap
    }

    pub fn involves(&self, template: Template<'a>) -> bool {
        if self.meets_forbidden_namespace(template) {
            return true;
        }
        let count = |mention| self.counts.get(&mention).copied().unwrap_or_default();
        mentions(template)
            .into_iter()
            .any(|(kind, name)| match name {
                Some(_) => count((kind, name)) + count((kind, None)) > 1,
                None => self.by_kind[kind] > 1,
            })
    }

    fn meets_forbidden_namespace(&self, template: Template<'a>) -> bool {
        let Some(configuration) = template.as_configuration_policy() else {
            return false;
        };
        if self.forbidden.is_empty() {
            return false;
        }
        let is_forbidden = |name: &'a str| {
            is_templated(name)
                || self.forbidden.contains(&None)
                || self.forbidden.contains(&Some(name))
        };
        let mut namespaces = configuration
            .object_templates()
            .map(|it| it.object().namespace());
        namespaces.any(|name| !name.is_empty() && is_forbidden(name))
            || !forbidden_namespaces(template).is_empty()
    }
}

fn literal(name: &str) -> Option<&str> {
    (!name.is_empty() && !is_templated(name)).then_some(name.trim())
}

fn forbidden_namespaces(template: Template<'_>) -> Vec<Option<&str>> {
    let Some(configuration) = template.as_configuration_policy() else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for entry in configuration.object_templates() {
        if entry.object().is_a("", "Namespace") && entry.is_must_not_have() {
            names.push(literal(entry.object().name()));
        }
    }
    let raw = configuration.raw_templates().text();
    if raw.to_ascii_lowercase().contains("mustnothave") && kinds_in(raw).contains(&"Namespace") {
        names.push(None);
    }
    names
}

fn mentions<'a>(template: Template<'a>) -> Vec<Mention<'a>> {
    if let Some(subscription) = template.subscription() {
        return vec![(SUBSCRIPTION, literal(subscription["name"].text()))];
    }
    let Some(configuration) = template.as_configuration_policy() else {
        return Vec::new();
    };
    let mut mentions = Vec::new();
    for entry in configuration.object_templates() {
        let object = entry.object();
        if entry.is_written() {
            mentions.push((object.object_kind(), literal(object.name())));
        }
    }
    // Raw text may give a kind any number of times, so each counts twice.
    for kind in kinds_in(configuration.raw_templates().text()) {
        mentions.extend([(kind, None); 2]);
    }
    mentions
}
