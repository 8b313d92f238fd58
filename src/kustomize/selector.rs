//! The `target` of a patch, and the `select` and `reject` of a replacement. Follows
//! `resWrangler.Select` and the replacement filter's `applyReplacement` (kustomize v5.8.1).

use super::id::Id;
use super::index::{IndexKey, IndexTerm};
use super::pattern::SelectorRegex;
use super::resource::Resource;
use super::shape::{only_fields, optional_string};
use super::stop::{Stop, hand_over};
use crate::api::kube::object::split_api_version;
use crate::api::kube::selector::{self, Selector};
use crate::yaml::Node;

const FIELDS: [&str; 7] = [
    "group",
    "version",
    "kind",
    "name",
    "namespace",
    "labelSelector",
    "annotationSelector",
];

pub(super) struct ResourceSelector {
    group: SelectorRegex,
    version: SelectorRegex,
    kind: SelectorRegex,
    name: SelectorRegex,
    namespace: SelectorRegex,
    labels: Option<Selector>,
    annotations: Option<Selector>,
    pub terms: Vec<IndexTerm>,
}

impl ResourceSelector {
    pub fn parse(node: &Node) -> Result<Self, Stop> {
        only_fields(node, &FIELDS)?;
        let kind = SelectorRegex::parse(&node["kind"])?;
        let name = SelectorRegex::parse(&node["name"])?;
        let namespace = SelectorRegex::parse(&node["namespace"])?;
        let mut terms = Vec::from_iter(name.index_term(IndexKey::Name));
        terms.extend(namespace.index_term(IndexKey::Namespace));
        terms.extend(equalities(IndexKey::Label, node["labelSelector"].text()));
        terms.extend(equalities(
            IndexKey::Annotation,
            node["annotationSelector"].text(),
        ));
        terms.extend(kind.index_term(IndexKey::Kind));
        Ok(Self {
            group: SelectorRegex::parse(&node["group"])?,
            version: SelectorRegex::parse(&node["version"])?,
            kind,
            name,
            namespace,
            labels: pair_selector(&node["labelSelector"])?,
            annotations: pair_selector(&node["annotationSelector"])?,
            terms,
        })
    }

    /// A patch goes by the first and the present name, and apart from that by the first and the
    /// present namespace.
    pub fn selects_for_patch(&self, resource: &Resource) -> bool {
        let ids = [resource.original(), &resource.id];
        self.matches_type(&resource.id)
            && ids.iter().any(|id| self.name.matches(&id.name))
            && ids
                .iter()
                .any(|id| self.namespace.matches(id.selectable_namespace()))
            && self.matches_pairs(resource)
    }

    pub fn selects_for_replacement(&self, resource: &Resource) -> bool {
        self.matches_any_id(resource) && self.matches_pairs(resource)
    }

    /// Under `reject`, the identity and the labels each suffice.
    pub fn rejects(&self, resource: &Resource) -> bool {
        let patterns = [
            &self.group,
            &self.version,
            &self.kind,
            &self.name,
            &self.namespace,
        ];
        let has_identity = !patterns.into_iter().all(SelectorRegex::is_any);
        let has_pairs = self.labels.is_some() || self.annotations.is_some();
        (has_identity && self.matches_any_id(resource))
            || (has_pairs && self.matches_pairs(resource))
    }

    /// Here the present namespace counts as it is written, so none is not `default`.
    fn matches_any_id(&self, resource: &Resource) -> bool {
        let matches = |id: &Id, namespace: &str| {
            self.name.matches(&id.name) && self.namespace.matches(namespace)
        };
        let mut previous = resource.previous.iter();
        self.matches_type(&resource.id)
            && (matches(&resource.id, resource.node.namespace())
                || previous.any(|id| matches(id, id.selectable_namespace())))
    }

    fn matches_type(&self, id: &Id) -> bool {
        let (group, version) = split_api_version(&id.api_version);
        self.kind.matches(&id.kind) && self.group.matches(group) && self.version.matches(version)
    }

    fn matches_pairs(&self, resource: &Resource) -> bool {
        let holds = |selector: &Option<Selector>, mapping: &Node| {
            let value_of = |key: &str| mapping.get(key).map(Node::text);
            selector
                .as_ref()
                .is_none_or(|selector| selector.first_failure(value_of).is_none())
        };
        holds(&self.labels, resource.node.labels())
            && holds(&self.annotations, resource.node.annotations())
    }
}

fn pair_selector(node: &Node) -> Result<Option<Selector>, Stop> {
    let text = optional_string(node)?.text();
    if text.is_empty() {
        return Ok(None);
    }
    if text.contains("internal.config.kubernetes.io/") {
        return hand_over(node.span, "one of kustomize's own annotations");
    }
    match selector::parse_string(text, node.span) {
        Ok(selector) if selector.invalid_labels().next().is_none() => Ok(Some(selector)),
        _ => hand_over(node.span, "an invalid selector"),
    }
}

/// The terms of a selector that ask for one value.
fn equalities(index_key: IndexKey, selector: &str) -> Vec<IndexTerm> {
    let mut terms = Vec::new();
    for term in selector.split(',') {
        if let Some((key, value)) = term.split_once('=')
            && !term.contains(['!', '(', ')', '<', '>'])
        {
            let value = value.trim_start_matches('=').trim();
            terms.push(IndexTerm::exactly(
                index_key,
                format!("{}={value}", key.trim()),
            ));
        }
    }
    terms
}
