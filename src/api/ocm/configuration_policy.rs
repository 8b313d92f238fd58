//! A ConfigurationPolicy and the objects in it.

use super::api::RAW_TEMPLATES;
use super::namespace_selector::NamespaceSelector;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct ConfigurationPolicy<'a>(pub &'a Node);

impl<'a> ConfigurationPolicy<'a> {
    fn spec(self) -> &'a Node {
        &self.0["spec"]
    }

    pub fn object_templates(self) -> impl Iterator<Item = ObjectTemplate<'a>> {
        self.spec()["object-templates"]
            .items()
            .iter()
            .map(ObjectTemplate)
    }

    pub fn object_template(self, index: usize) -> Option<ObjectTemplate<'a>> {
        let items = self.spec()["object-templates"].items();
        items.get(index).map(ObjectTemplate)
    }

    /// The text of `object-templates-raw`; null if there is none.
    pub fn raw_templates(self) -> &'a Node {
        &self.spec()[RAW_TEMPLATES]
    }

    /// Whether the controller heeds the `namespaceSelector`. `exclude` alone selects nothing.
    pub fn selects_namespaces(self) -> bool {
        let selector = &self.spec()["namespaceSelector"];
        // A hub template may stand for the whole of it.
        selector.is_string()
            || !selector["include"].is_empty()
            || !selector["matchLabels"].is_null()
            || !selector["matchExpressions"].is_null()
    }

    /// The `namespaceSelector`, if the controller heeds it.
    pub fn namespace_selector(self) -> Option<NamespaceSelector<'a>> {
        let selector = NamespaceSelector(&self.spec()["namespaceSelector"]);
        self.selects_namespaces().then_some(selector)
    }

    pub fn pruning(self) -> Pruning {
        match self.spec()["pruneObjectBehavior"].text() {
            "" | "None" => Pruning::None,
            "DeleteIfCreated" => Pruning::IfCreated,
            "DeleteAll" => Pruning::All,
            _ => Pruning::Unknown,
        }
    }

    /// Whether the controller stops evaluating the policy once it is compliant.
    pub fn rests_when_compliant(self) -> bool {
        self.spec()["evaluationInterval"]["compliant"].text() == "never"
    }
}

/// Which of the objects that it no longer manages an enforced ConfigurationPolicy deletes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pruning {
    None,
    IfCreated,
    All,
    /// The value is a Go template.
    Unknown,
}

/// An item of `object-templates`.
#[derive(Clone, Copy)]
pub struct ObjectTemplate<'a>(pub &'a Node);

impl<'a> ObjectTemplate<'a> {
    /// The object that the cluster is compared with.
    pub fn object(self) -> &'a Node {
        &self.0["objectDefinition"]
    }

    pub fn object_selector(self) -> Option<&'a Node> {
        self.0["objectSelector"].non_null()
    }

    /// The controller writes nothing for an entry with neither a name nor a selector.
    pub fn is_written(self) -> bool {
        !self.object().name().is_empty() || self.object_selector().is_some()
    }

    /// Whether an update may be made by deleting the object and creating it again. A template may
    /// give any option.
    pub fn may_recreate(self) -> bool {
        !matches!(self.0["recreateOption"].text(), "" | "None")
    }

    pub fn compliance_type(self) -> &'a str {
        self.0["complianceType"].text()
    }

    /// Empty if `metadata` is compared like the rest.
    pub fn metadata_compliance_type(self) -> &'a str {
        self.0["metadataComplianceType"].text()
    }

    pub fn is_must_not_have(self) -> bool {
        self.compliance_type().eq_ignore_ascii_case("mustnothave")
    }

    pub fn is_must_only_have(self) -> bool {
        self.compliance_type().eq_ignore_ascii_case("mustonlyhave")
    }

    pub fn recreate_option(self) -> RecreateOption {
        match self.0["recreateOption"].text() {
            "Always" => RecreateOption::Always,
            "IfRequired" => RecreateOption::IfRequired,
            _ => RecreateOption::None,
        }
    }
}

/// When an object is deleted and created in place of an update.
#[derive(Clone, Copy, PartialEq)]
pub enum RecreateOption {
    None,
    IfRequired,
    Always,
}
