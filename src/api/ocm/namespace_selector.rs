//! A ConfigurationPolicy's `namespaceSelector`. Follows `filter` and `Matches` in `pkg/common`
//! (config-policy-controller v0.19.0).

use crate::api::kube::glob::{self, BadPattern};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct NamespaceSelector<'a>(pub &'a Node);

impl<'a> NamespaceSelector<'a> {
    /// The patterns of `include`.
    pub fn included(self) -> &'a [Node] {
        self.0["include"].items()
    }

    /// Whether this is certain to select every namespace that `other` does, on any cluster.
    pub fn covers(self, other: Self) -> bool {
        let is_within = |some: &[Node], all: &[Node]| some.iter().all(|it| all.contains(it));
        let includes_all = self.included().is_empty() || self.included().contains(&"*".into());
        let includes_as_much = includes_all
            || (!other.included().is_empty() && is_within(other.included(), self.included()));
        let rest = |selector: Self| selector.0.without("include").without("exclude");
        self.0 == other.0
            || (self.0.is_map()
                && other.0.is_map()
                && includes_as_much
                && is_within(self.0["exclude"].items(), other.0["exclude"].items())
                && (rest(self).is_empty() || rest(self) == rest(other)))
    }

    /// The only namespaces that it can select, if it spells them all out.
    pub fn listed(self) -> Option<Vec<&'a Node>> {
        let included = self.included();
        let is_pattern = |it: &Node| it.text().contains(['*', '?', '[', '\\', '{']);
        if included.is_empty() || included.iter().any(is_pattern) {
            return None;
        }
        let is_admitted = |it: &&Node| self.admits(it.text()).unwrap_or(true);
        Some(included.iter().filter(is_admitted).collect())
    }

    /// The part that is a label selector.
    pub fn labels(self) -> Node {
        self.0.filtered(|entry| entry.key.starts_with("match"))
    }

    /// Whether a name passes `include` and `exclude`.
    pub fn admits(self, name: &str) -> Result<bool, BadPattern> {
        let is_included = self.included().is_empty() || is_among(self.included(), name)?;
        Ok(is_included && !is_among(self.0["exclude"].items(), name)?)
    }

    /// Whether this selects namespaces that are being deleted, with the controller's default flags.
    pub fn takes_terminating(self) -> bool {
        self.0["terminatingInclusion"].text() != "Never"
    }
}

fn is_among(patterns: &[Node], name: &str) -> Result<bool, BadPattern> {
    for pattern in patterns {
        if glob::matches(pattern.text(), name)? {
            return Ok(true);
        }
    }
    Ok(false)
}
