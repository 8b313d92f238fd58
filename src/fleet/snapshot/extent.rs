//! Some or all objects of one kind, by their namespaces and names.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::api::kube::selector::{Selector, parse_string};
use crate::diagnostic::Span;
use crate::yaml::{Node, Text};

/// An empty namespace or name stands for any, and `?` with a label selector in place of a name for
/// those that match. An export writes each part as `NAMESPACE/NAME` with `*` for any, or as `NAME`
/// for an object in any namespace or in none.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "Vec<Text>")]
pub struct Extent(BTreeSet<(Text, Text)>);

impl Extent {
    pub fn whole() -> Self {
        Self(BTreeSet::from([Default::default()]))
    }

    /// What stands for the objects that match.
    pub fn name_for(selector: &Selector) -> String {
        match selector.requirements().next() {
            Some(_) => format!("?{selector}"),
            None => String::new(),
        }
    }

    pub fn selector_in(name: &str) -> Option<&str> {
        name.strip_prefix('?')
    }

    pub fn is_whole(&self) -> bool {
        self.contains("", "")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, namespace: &str, name: &str) -> bool {
        let wider = [("", ""), (namespace, ""), ("", name), (namespace, name)];
        wider
            .iter()
            .any(|it| self.0.contains(&(it.0.into(), it.1.into())))
    }

    /// Whether an object is within it, by its name or by its labels.
    pub fn has(&self, object: &Node) -> bool {
        let matches = |(namespace, name): &(Text, Text)| {
            let selector = Self::selector_in(name).map(|it| parse_string(it, Span::NONE));
            let Some(Ok(selector)) = selector else {
                return false;
            };
            let label = |key: &str| object.labels().get(key).map(Node::text);
            ["", object.namespace()].contains(&namespace.as_str())
                && selector.first_failure(label).is_none()
        };
        self.contains(object.namespace(), object.name()) || self.0.iter().any(matches)
    }

    pub fn insert(&mut self, namespace: &str, name: &str) {
        self.0.insert((namespace.into(), name.into()));
    }

    /// Undoes an insertion.
    pub fn remove(&mut self, namespace: &str, name: &str) {
        self.0.remove(&(namespace.into(), name.into()));
    }

    /// The namespace and the name of each part that no other contains.
    pub fn parts(&self) -> impl Iterator<Item = (&str, &str)> {
        let parts = self.0.iter().map(|it| (it.0.as_str(), it.1.as_str()));
        parts.filter(|&part| match part {
            ("", "") => true,
            ("", _) | (_, "") => !self.is_whole(),
            (namespace, name) => !self.contains(namespace, "") && !self.contains("", name),
        })
    }

    pub fn append(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    pub(super) fn written(&self) -> impl Iterator<Item = String> {
        self.parts().map(|part| match part {
            (namespace, "") => format!("{namespace}/*"),
            ("", name) if Self::selector_in(name).is_some() => format!("*/{name}"),
            ("", name) => name.into(),
            (namespace, name) => format!("{namespace}/{name}"),
        })
    }
}

impl From<Vec<Text>> for Extent {
    fn from(written: Vec<Text>) -> Self {
        let mut extent = Self::default();
        for part in &written {
            let (namespace, name) = part.split_once('/').unwrap_or(("", part));
            let [namespace, name] = [namespace, name].map(|it| if it == "*" { "" } else { it });
            extent.insert(namespace, name);
        }
        extent
    }
}
