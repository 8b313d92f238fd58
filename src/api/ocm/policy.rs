//! A Policy and its templates.

use rustc_hash::FxHashSet;

use super::action::Action;
use super::api::{CONSTRAINT_GROUP, DISABLE_TEMPLATES, POLICY_GROUP, POLICY_V1, WAVE};
use super::configuration_policy::ConfigurationPolicy;
use super::dependency::Dependency;
use crate::map;
use crate::yaml::{self, Entry, Node};

#[derive(Clone, Copy)]
pub struct Policy<'a>(pub &'a Node);

impl<'a> Policy<'a> {
    pub fn of(object: &'a Node) -> Option<Self> {
        object.is_a(POLICY_GROUP, "Policy").then_some(Self(object))
    }

    /// The Policies among some objects, each once, as several sources may ship the same.
    pub fn distinct_among(objects: &'a [Node]) -> Vec<Self> {
        let mut seen = FxHashSet::default();
        let policies = objects.iter().filter_map(Self::of);
        Vec::from_iter(policies.filter(|policy| seen.insert((policy.namespace(), policy.name()))))
    }

    fn spec(self) -> &'a Node {
        &self.0["spec"]
    }

    pub fn namespace(self) -> &'a str {
        self.0.namespace()
    }

    pub fn name(self) -> &'a str {
        self.0.name()
    }

    /// `namespace/name`.
    pub fn full_name(self) -> String {
        format!("{}/{}", self.namespace(), self.name())
    }

    /// The full name, or the name alone if it has no namespace.
    pub fn shown_name(self) -> String {
        match self.namespace() {
            "" => self.name().into(),
            _ => self.full_name(),
        }
    }

    /// Whether a user's NAME or NAMESPACE/NAME means this one.
    pub fn is_named(self, name: &str) -> bool {
        match name.split_once('/') {
            Some(parts) => parts == (self.namespace(), self.name()),
            None => name == self.name(),
        }
    }

    pub fn is_disabled(self) -> bool {
        yaml::boolean(self.spec()["disabled"].text()) == Some(true)
    }

    /// The action that overrides those of its templates, if it has one.
    pub fn action(self) -> Option<Action> {
        Action::of(self.stated_action())
    }

    /// Its action as it is written, which may be a template; null if it has none.
    pub fn stated_action(self) -> &'a Node {
        &self.spec()["remediationAction"]
    }

    /// The name of the account that hub templates read as; empty if there is none.
    pub fn service_account(self) -> &'a Node {
        &self.spec()["hubTemplateOptions"]["serviceAccountName"]
    }

    /// Whether a cluster's copy gets all of its labels and annotations.
    pub fn copies_metadata(self) -> bool {
        yaml::boolean(self.spec()["copyPolicyMetadata"].text()) != Some(false)
    }

    pub fn templates(self) -> impl Iterator<Item = Template<'a>> {
        self.spec()["policy-templates"].items().iter().map(Template)
    }

    pub fn template(self, position: usize) -> Template<'a> {
        Template(&self.spec()["policy-templates"].items()[position])
    }

    pub fn with_templates(self, templates: impl IntoIterator<Item = Node>) -> Node {
        self.0
            .with_path(&["spec", "policy-templates"], Node::list(templates))
    }

    /// The policy as a binding that overrides its action leaves it.
    pub fn enforced(self) -> Node {
        self.0.with_path(&["spec", "remediationAction"], "enforce")
    }

    /// The policy with only the labels and annotations that a cluster's copy gets.
    pub fn with_copied_metadata(self) -> Node {
        let mut copy = self.0.clone();
        if !self.copies_metadata() {
            for field in ["labels", "annotations"] {
                let is_copied = |entry: &Entry| entry.key.starts_with(POLICY_GROUP);
                copy = copy.with_metadata(field, self.0["metadata"][field].filtered(is_copied));
            }
        }
        copy
    }

    /// Its wave, if TALM may enforce it for that. TALM reads a cluster's copy, and skips one that is
    /// enforced already.
    pub fn wave(self) -> Option<&'a Node> {
        let is_rolled_out =
            self.copies_metadata() && self.action() != Some(Action::Enforce) && !self.is_disabled();
        self.0.annotations().get(WAVE).filter(|_| is_rolled_out)
    }

    /// The name of a cluster's copy.
    pub fn replicated_name(self) -> String {
        format!("{}.{}", self.namespace(), self.name())
    }

    /// Whether a cluster enforces any of it, where its copy has this action or none.
    pub fn is_enforced_under(self, action: Option<Action>) -> bool {
        // A policy that is known only by name has no templates to go by.
        if self.templates().next().is_none() {
            return action == Some(Action::Enforce);
        }
        self.templates()
            .any(|template| template.is_enforced_under(action))
    }

    /// Its own dependencies, then those of each template.
    pub fn dependencies(self) -> impl Iterator<Item = Dependency<'a>> {
        self.own_dependencies()
            .chain(self.templates().flat_map(Template::dependencies))
    }

    /// The dependencies that hold for every template.
    pub fn own_dependencies(self) -> impl Iterator<Item = Dependency<'a>> {
        self.spec()["dependencies"].items().iter().map(Dependency)
    }

    /// [`Self::around`] for each bare template among some objects.
    pub fn around_each(objects: &[Node]) -> Vec<Node> {
        objects.iter().filter_map(Self::around).collect()
    }

    /// A Policy that stands for a template which is applied to a cluster by itself.
    pub fn around(object: &Node) -> Option<Node> {
        if !is_ocm_template(object) {
            return None;
        }
        let names = |entry: &Entry| matches!(&*entry.key, "name" | "namespace");
        let templates = Node::list([map! { "objectDefinition" => object }]);
        let policy = map! {
            "apiVersion" => POLICY_V1,
            "kind" => "Policy",
            "metadata" => object["metadata"].filtered(names),
            "spec" => map! { "policy-templates" => templates },
        };
        // No hub resolves anything in it.
        Some(
            policy
                .with_annotation(DISABLE_TEMPLATES, "true")
                .at(object.span),
        )
    }
}

/// Whether an object is of a kind that one of OCM's controllers runs on a managed cluster.
pub fn is_ocm_template(object: &Node) -> bool {
    let kinds = ["ConfigurationPolicy", "OperatorPolicy", "CertificatePolicy"];
    object.group() == POLICY_GROUP && kinds.contains(&object.object_kind())
}

/// An item of `policy-templates`.
#[derive(Clone, Copy)]
pub struct Template<'a>(pub &'a Node);

impl<'a> Template<'a> {
    /// The object that the add-on creates on the cluster.
    pub fn object(self) -> &'a Node {
        &self.0["objectDefinition"]
    }

    pub fn dependencies(self) -> impl Iterator<Item = Dependency<'a>> {
        self.0["extraDependencies"].items().iter().map(Dependency)
    }

    pub fn with_object(self, object: &Node) -> Node {
        self.0.with("objectDefinition", object)
    }

    /// Whether it counts as Compliant while it waits.
    pub fn ignores_pending(self) -> bool {
        yaml::boolean(self.0["ignorePending"].text()) == Some(true)
    }

    /// The `subscription` of an OperatorPolicy.
    pub fn subscription(self) -> Option<&'a Node> {
        let is_operator = self.object().is_a(POLICY_GROUP, "OperatorPolicy");
        is_operator.then(|| &self.object()["spec"]["subscription"])
    }

    pub fn as_configuration_policy(self) -> Option<ConfigurationPolicy<'a>> {
        let object = self.object();
        object
            .is_a(POLICY_GROUP, "ConfigurationPolicy")
            .then_some(ConfigurationPolicy(object))
    }

    pub fn is_constraint(self) -> bool {
        self.object().group() == CONSTRAINT_GROUP
    }

    /// The field of its `spec` that the add-on writes the Policy's action into.
    pub fn action_field(self) -> &'static str {
        if self.is_constraint() {
            "enforcementAction"
        } else {
            "remediationAction"
        }
    }

    /// Its own action as it is written; null if it has none.
    pub fn stated_action(self) -> &'a Node {
        &self.object()["spec"][self.action_field()]
    }

    /// Whether a cluster enforces it, where the Policy's copy has this action or none.
    pub fn is_enforced_under(self, policy_action: Option<Action>) -> bool {
        let stated = self.stated_action();
        if Action::of(stated) == Some(Action::InformOnly) {
            return false;
        }
        match policy_action {
            Some(action) => action == Action::Enforce,
            // Gatekeeper denies unless it is told otherwise.
            None if self.is_constraint() => matches!(stated.text(), "" | "deny"),
            None => Action::of(stated) == Some(Action::Enforce),
        }
    }
}
