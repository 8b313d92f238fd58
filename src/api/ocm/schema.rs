//! What the CRDs of the policy group accept.

use super::api::{POLICY_V1, POLICY_V1BETA1, RAW_TEMPLATES};
use super::vocabulary::*;
use Shape::{Anything, Boolean, Fields, Interval, List, Name, Text, TextMap, Word};

/// What a value must be.
pub enum Shape {
    /// A mapping with any content.
    Anything,
    Boolean,
    Text,
    /// Text that is not empty.
    Name,
    /// One of these spellings.
    Word(&'static [&'static str]),
    /// One side of an `evaluationInterval`.
    Interval,
    TextMap,
    List(&'static Shape),
    /// A mapping with no other fields than these.
    Fields(&'static [Field]),
}

pub struct Field {
    pub name: &'static str,
    pub is_required: bool,
    pub shape: Shape,
}

const fn required(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        is_required: true,
        shape,
    }
}

const fn optional(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        is_required: false,
        shape,
    }
}

/// A kind, the one version in which it is served, and its fields beside `apiVersion`, `kind`,
/// `metadata` and `status`.
pub struct Schema {
    pub kind: &'static str,
    pub api_version: &'static str,
    pub fields: &'static [Field],
}

impl Schema {
    /// The schema of a kind in the policy group.
    pub fn of(kind: &str) -> Option<&'static Self> {
        SCHEMAS.iter().find(|schema| schema.kind == kind)
    }
}

pub static SCHEMAS: [Schema; 5] = [
    Schema {
        kind: "Policy",
        api_version: POLICY_V1,
        fields: &[required("spec", POLICY)],
    },
    Schema {
        kind: "PolicySet",
        api_version: POLICY_V1BETA1,
        fields: &[required("spec", POLICY_SET)],
    },
    Schema {
        kind: "PlacementBinding",
        api_version: POLICY_V1,
        fields: BINDING,
    },
    Schema {
        kind: "ConfigurationPolicy",
        api_version: POLICY_V1,
        fields: &[required("spec", CONFIGURATION_POLICY)],
    },
    Schema {
        kind: "OperatorPolicy",
        api_version: POLICY_V1BETA1,
        fields: &[required("spec", OPERATOR_POLICY)],
    },
];

const ACTION: Shape = Word(&["inform", "Inform", "enforce", "Enforce"]);

const DEPENDENCIES: Shape = List(&Fields(&[
    required("apiVersion", Text),
    required("kind", Text),
    required("name", Text),
    optional("namespace", Text),
    required("compliance", Word(Compliance::WORDS)),
]));

const POLICY: Shape = Fields(&[
    optional("copyPolicyMetadata", Boolean),
    optional("dependencies", DEPENDENCIES),
    required("disabled", Boolean),
    optional(
        "hubTemplateOptions",
        Fields(&[optional("serviceAccountName", Text)]),
    ),
    required("policy-templates", List(&TEMPLATE)),
    optional("remediationAction", ACTION),
]);

const TEMPLATE: Shape = Fields(&[
    optional("extraDependencies", DEPENDENCIES),
    optional("ignorePending", Boolean),
    required("objectDefinition", Anything),
]);

const POLICY_SET: Shape = Fields(&[
    optional("description", Text),
    optional("exclusions", List(&EXCLUSION)),
    required("policies", List(&Name)),
]);

const EXCLUSION: Shape = Fields(&[
    required("clusterNames", List(&Name)),
    required("policyName", Name),
    optional("reason", Text),
]);

const BINDING: &[Field] = &[
    optional(
        "bindingOverrides",
        Fields(&[optional("remediationAction", Word(&["enforce", "Enforce"]))]),
    ),
    required("placementRef", PLACEMENT_REF),
    optional("subFilter", Word(&["restricted"])),
    required("subjects", List(&SUBJECT)),
];

const PLACEMENT_REF: Shape = Fields(&[
    required(
        "apiGroup",
        Word(&[
            "cluster.open-cluster-management.io",
            "apps.open-cluster-management.io",
        ]),
    ),
    required("kind", Word(PlacementKindName::WORDS)),
    required("name", Name),
]);

const SUBJECT: Shape = Fields(&[
    required("apiGroup", Word(&["policy.open-cluster-management.io"])),
    required("kind", Word(&["Policy", "PolicySet"])),
    required("name", Name),
]);

const EXPRESSIONS: Shape = List(&Fields(&[
    required("key", Text),
    required("operator", Text),
    optional("values", List(&Text)),
]));

const CONFIGURATION_POLICY: Shape = Fields(&[
    optional(
        "customMessage",
        Fields(&[optional("compliant", Text), optional("noncompliant", Text)]),
    ),
    optional(
        "evaluationInterval",
        Fields(&[
            optional("compliant", Interval),
            optional("noncompliant", Interval),
        ]),
    ),
    optional("namespaceSelector", NAMESPACE_SELECTOR),
    optional("object-templates", List(&OBJECT_TEMPLATE)),
    optional(RAW_TEMPLATES, Text),
    optional("pruneObjectBehavior", Word(PruneObjectBehavior::WORDS)),
    optional("remediationAction", ACTION),
    optional("severity", Word(Severity::WORDS)),
]);

const NAMESPACE_SELECTOR: Shape = Fields(&[
    optional("exclude", List(&Name)),
    optional("include", List(&Name)),
    optional("matchExpressions", EXPRESSIONS),
    optional("matchLabels", TextMap),
    optional("terminatingInclusion", Word(TerminatingInclusion::WORDS)),
]);

const OBJECT_TEMPLATE: Shape = Fields(&[
    required("complianceType", Word(ComplianceType::WORDS)),
    optional(
        "metadataComplianceType",
        Word(MetadataComplianceType::WORDS),
    ),
    required("objectDefinition", Anything),
    optional(
        "objectSelector",
        Fields(&[
            optional("matchExpressions", EXPRESSIONS),
            optional("matchLabels", TextMap),
        ]),
    ),
    optional("recordDiff", Word(RecordDiff::WORDS)),
    optional("recreateOption", Word(RecreateOption::WORDS)),
]);

const OPERATOR_POLICY: Shape = Fields(&[
    optional("complianceConfig", COMPLIANCE_CONFIG),
    required("complianceType", Word(OperatorComplianceType::WORDS)),
    optional("operatorGroup", Anything),
    optional("remediationAction", ACTION),
    optional("removalBehavior", REMOVAL_BEHAVIOR),
    optional("severity", Word(Severity::WORDS)),
    required("subscription", Anything),
    required("upgradeApproval", Word(UpgradeApproval::WORDS)),
    optional("versions", List(&Text)),
]);

const VERDICT: Shape = Word(&["Compliant", "NonCompliant"]);

const COMPLIANCE_CONFIG: Shape = Fields(&[
    optional("catalogSourceUnhealthy", VERDICT),
    optional("deploymentsUnavailable", VERDICT),
    optional("deprecationsPresent", VERDICT),
    optional("minorChannelUpgradeAvailable", VERDICT),
    optional("upgradesAvailable", VERDICT),
]);

const REMOVAL: Shape = Word(&["Keep", "Delete"]);

const REMOVAL_BEHAVIOR: Shape = Fields(&[
    optional("clusterServiceVersions", REMOVAL),
    optional("customResourceDefinitions", REMOVAL),
    optional("operatorGroups", Word(&["Keep", "DeleteIfUnused"])),
    optional("subscriptions", REMOVAL),
]);
