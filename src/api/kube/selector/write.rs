//! A selector in each of the places where it is written out.

use super::model::{Requirement, Selector, SelectorField, Test};
use crate::map;
use crate::yaml::{Entry, Node};

impl Requirement {
    /// A comparison is written as `Exists`, so that a hub too old for CEL still needs the key.
    fn expression(&self, empty_values: Option<Node>) -> Node {
        let operator = match self.test {
            Test::In(_) => "In",
            Test::NotIn(_) => "NotIn",
            Test::Exists | Test::Gt(_) | Test::Lt(_) => "Exists",
            Test::DoesNotExist => "DoesNotExist",
        };
        let values = self.test.values();
        let values = if values.is_empty() {
            empty_values
        } else {
            Some(Node::list(values))
        };
        map! { "key" => &self.key, "operator" => operator, "values" => values }
    }

    fn comparison(&self) -> Option<String> {
        match self.test {
            Test::Gt(bound) => Some(format!("> {bound}")),
            Test::Lt(bound) => Some(format!("< {bound}")),
            _ => None,
        }
    }
}

fn labels(requirements: &[Requirement]) -> Node {
    Node::map(
        requirements
            .iter()
            .map(|label| Entry::new(label.key.clone(), &label.test.values()[0])),
    )
}

impl SelectorField {
    fn as_given(&self, write: impl Fn(&[Requirement]) -> Node) -> Option<Node> {
        match self {
            Self::Absent => None,
            Self::Null => Some(Node::null()),
            Self::Given(requirements) => Some(write(requirements)),
        }
    }
}

const INTEGER: &str = r#".matches("^[+-]?[0-9]+$")"#;

impl Selector {
    /// The `labelSelector` of a Placement or the `clusterSelector` of a PlacementRule.
    pub fn to_label_selector(&self) -> Node {
        let expressions = |all: &[Requirement]| {
            Node::list(
                all.iter()
                    .map(|each| each.expression(each.empty_values.clone())),
            )
        };
        map! {
            "matchLabels" => self.match_labels.as_given(labels),
            "matchExpressions" => self.match_expressions.as_given(expressions),
        }
    }

    /// The `claimSelector` of a Placement, which has no `matchLabels`.
    pub fn to_claim_selector(&self) -> Node {
        let expressions = self.requirements().map(|each| each.expression(None));
        map! { "matchExpressions" => Node::list(expressions) }
    }

    /// The selector of a ConfigurationPolicy, in which every requirement has `values`.
    pub fn to_template_selector(&self) -> Node {
        let no_values = || Some(Node::list::<Node>([]));
        let expressions =
            |all: &[Requirement]| Node::list(all.iter().map(|each| each.expression(no_values())));
        let selector = map! {
            "matchLabels" => self.match_labels.as_given(labels),
            "matchExpressions" => self.match_expressions.as_given(expressions),
        };
        selector
            .filtered(|entry| !entry.value.is_null())
            .in_fixed_order()
    }

    /// One CEL expression for each comparison of a label. The guards keep other values from raising
    /// errors.
    pub fn label_comparisons(&self) -> impl Iterator<Item = String> {
        self.cel_expressions(|key, comparison| {
            let labels = "managedCluster.metadata.labels";
            format!(
                "has({labels}) && {key} in {labels} && {labels}[{key}]{INTEGER} && \
                 int({labels}[{key}]) {comparison}"
            )
        })
    }

    /// One CEL expression for each comparison of a claim.
    pub fn claim_comparisons(&self) -> impl Iterator<Item = String> {
        self.cel_expressions(|key, comparison| {
            let claims = "managedCluster.status.clusterClaims";
            format!(
                "has({claims}) && {claims}.exists(c, c.name == {key} && c.value{INTEGER} && \
                 int(c.value) {comparison})"
            )
        })
    }

    fn cel_expressions(&self, write: fn(&str, &str) -> String) -> impl Iterator<Item = String> {
        // A JSON string is also a CEL string.
        let quoted = |key: &str| serde_json::Value::from(key).to_string();
        self.requirements()
            .filter_map(move |each| Some(write(&quoted(&each.key), &each.comparison()?)))
    }
}
