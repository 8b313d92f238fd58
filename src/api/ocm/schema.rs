//! What the CRDs of the policy group accept.

use std::sync::OnceLock;

use super::api::{POLICY_V1, POLICY_V1BETA1, RAW_TEMPLATES};
use super::vocabulary::*;
use crate::api::schema::Schema;
use crate::api::schema::build::{self, Field, fields, formatted, list, map_of, of_type, open};
use crate::yaml::Node;

/// A kind of the policy group, and the one version in which it is served.
pub struct PolicyKind {
    pub name: &'static str,
    pub api_version: &'static str,
    make: fn() -> Node,
    made: OnceLock<Node>,
}

pub static KINDS: [PolicyKind; 6] = [
    PolicyKind::new("Policy", POLICY_V1, || with_spec(policy())),
    PolicyKind::new("PolicySet", POLICY_V1BETA1, || with_spec(policy_set())),
    PolicyKind::new("PlacementBinding", POLICY_V1, binding),
    PolicyKind::new("ConfigurationPolicy", POLICY_V1, || {
        with_spec(configuration_policy())
    }),
    PolicyKind::new("OperatorPolicy", POLICY_V1BETA1, || {
        with_spec(operator_policy())
    }),
    PolicyKind::new("CertificatePolicy", POLICY_V1, || {
        with_spec(certificate_policy())
    }),
];

impl PolicyKind {
    const fn new(name: &'static str, api_version: &'static str, make: fn() -> Node) -> Self {
        let made = OnceLock::new();
        Self {
            name,
            api_version,
            make,
            made,
        }
    }

    pub fn named(kind: &str) -> Option<&'static Self> {
        KINDS.iter().find(|it| it.name == kind)
    }

    /// The schema leaves out `status`.
    pub fn schema(&self) -> Schema<'_> {
        Schema(self.made.get_or_init(self.make))
    }
}

fn required(name: &'static str, schema: Node) -> Field {
    let is_required = true;
    Field {
        name,
        is_required,
        schema,
    }
}

fn optional(name: &'static str, schema: Node) -> Field {
    let is_required = false;
    Field {
        name,
        is_required,
        schema,
    }
}

fn with_spec(spec: Node) -> Node {
    fields([required("spec", spec)])
}

fn anything() -> Node {
    open(of_type("object"))
}

fn boolean() -> Node {
    of_type("boolean")
}

fn text() -> Node {
    of_type("string")
}

fn name() -> Node {
    text().with("minLength", 1)
}

fn word(words: &[&str]) -> Node {
    build::word(words.iter().copied())
}

fn action() -> Node {
    word(&["inform", "Inform", "enforce", "Enforce"])
}

fn dependencies() -> Node {
    list(fields([
        required("apiVersion", text()),
        required("kind", text()),
        required("name", text()),
        optional("namespace", text()),
        required("compliance", word(Compliance::WORDS)),
    ]))
}

fn policy() -> Node {
    fields([
        optional("copyPolicyMetadata", boolean()),
        optional("dependencies", dependencies()),
        required("disabled", boolean()),
        optional(
            "hubTemplateOptions",
            fields([optional("serviceAccountName", text())]),
        ),
        required("policy-templates", list(template())),
        optional("remediationAction", action()),
    ])
}

fn template() -> Node {
    fields([
        optional("extraDependencies", dependencies()),
        optional("ignorePending", boolean()),
        required("objectDefinition", anything()),
    ])
}

fn policy_set() -> Node {
    fields([
        optional("description", text()),
        optional("exclusions", list(exclusion())),
        required("policies", list(name())),
    ])
}

fn exclusion() -> Node {
    fields([
        required("clusterNames", list(name())),
        required("policyName", name()),
        optional("reason", text()),
    ])
}

fn binding() -> Node {
    fields([
        optional(
            "bindingOverrides",
            fields([optional("remediationAction", word(&["enforce", "Enforce"]))]),
        ),
        required("placementRef", placement_ref()),
        optional("subFilter", word(&["restricted"])),
        required("subjects", list(subject())),
    ])
}

fn placement_ref() -> Node {
    fields([
        required(
            "apiGroup",
            word(&[
                "cluster.open-cluster-management.io",
                "apps.open-cluster-management.io",
            ]),
        ),
        required("kind", word(PlacementKindName::WORDS)),
        required("name", name()),
    ])
}

fn subject() -> Node {
    fields([
        required("apiGroup", word(&["policy.open-cluster-management.io"])),
        required("kind", word(&["Policy", "PolicySet"])),
        required("name", name()),
    ])
}

fn expressions() -> Node {
    list(fields([
        required("key", text()),
        required("operator", text()),
        optional("values", list(text())),
    ]))
}

fn configuration_policy() -> Node {
    fields([
        optional(
            "customMessage",
            fields([
                optional("compliant", text()),
                optional("noncompliant", text()),
            ]),
        ),
        optional(
            "evaluationInterval",
            fields([
                optional("compliant", formatted("interval")),
                optional("noncompliant", formatted("interval")),
            ]),
        ),
        optional("namespaceSelector", namespace_selector()),
        optional("object-templates", list(object_template())),
        optional(RAW_TEMPLATES, text()),
        optional("pruneObjectBehavior", word(PruneObjectBehavior::WORDS)),
        optional("remediationAction", action()),
        optional("severity", word(Severity::WORDS)),
    ])
}

fn namespace_selector() -> Node {
    fields([
        optional("exclude", list(name())),
        optional("include", list(name())),
        optional("matchExpressions", expressions()),
        optional("matchLabels", map_of(text())),
        optional("terminatingInclusion", word(TerminatingInclusion::WORDS)),
    ])
}

fn object_template() -> Node {
    fields([
        required("complianceType", word(ComplianceType::WORDS)),
        optional(
            "metadataComplianceType",
            word(MetadataComplianceType::WORDS),
        ),
        required("objectDefinition", anything()),
        optional(
            "objectSelector",
            fields([
                optional("matchExpressions", expressions()),
                optional("matchLabels", map_of(text())),
            ]),
        ),
        optional("recordDiff", word(RecordDiff::WORDS)),
        optional("recreateOption", word(RecreateOption::WORDS)),
    ])
}

fn operator_policy() -> Node {
    fields([
        optional("complianceConfig", compliance_config()),
        required("complianceType", word(OperatorComplianceType::WORDS)),
        optional("operatorGroup", anything()),
        optional("remediationAction", action()),
        optional("removalBehavior", removal_behavior()),
        optional("severity", word(Severity::WORDS)),
        required("subscription", anything()),
        required("upgradeApproval", word(UpgradeApproval::WORDS)),
        optional("versions", list(text())),
    ])
}

fn verdict() -> Node {
    word(&["Compliant", "NonCompliant"])
}

fn compliance_config() -> Node {
    fields([
        optional("catalogSourceUnhealthy", verdict()),
        optional("deploymentsUnavailable", verdict()),
        optional("deprecationsPresent", verdict()),
        optional("minorChannelUpgradeAvailable", verdict()),
        optional("upgradesAvailable", verdict()),
    ])
}

fn removal() -> Node {
    word(&["Keep", "Delete"])
}

fn removal_behavior() -> Node {
    fields([
        optional("clusterServiceVersions", removal()),
        optional("customResourceDefinitions", removal()),
        optional("operatorGroups", word(&["Keep", "DeleteIfUnused"])),
        optional("subscriptions", removal()),
    ])
}

/// From the CRD of stolostron/cert-policy-controller (6077229).
fn certificate_policy() -> Node {
    let selector = namespace_selector();
    let selector = selector.with(
        "properties",
        selector["properties"].without("terminatingInclusion"),
    );
    fields([
        optional("allowedSANPattern", name()),
        optional("disallowedSANPattern", name()),
        optional("labelSelector", map_of(name())),
        optional("maximumCADuration", formatted("hours")),
        optional("maximumDuration", formatted("hours")),
        optional("minimumCADuration", formatted("hours")),
        optional("minimumDuration", formatted("hours")),
        optional("namespaceSelector", selector),
        optional("remediationAction", action()),
        optional("severity", word(Severity::WORDS)),
    ])
}
