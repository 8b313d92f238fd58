//! Policies and exports in a few words, for the tests of `dry-run`, fights and `export`.

const GROUP: &str = "policy.open-cluster-management.io";

/// An export that covers every kind, and has the namespace `ops`.
pub const WHOLE_CLUSTER: &str = "apiVersion: generator.policy.open-cluster-management.io/v1\n\
    kind: ExportCoverage\nmetadata: {name: coverage}\nallKinds: true\n\
    ---\n{apiVersion: v1, kind: Namespace, metadata: {name: ops}}\n";

/// An object of the core group in `ops`, with more fields.
pub fn object(kind: &str, name: &str, fields: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: {kind}, metadata: {{name: {name}, namespace: ops}}, {fields}}}"
    )
}

pub fn config_map(name: &str, data: &str) -> String {
    object("ConfigMap", name, &format!("data: {{{data}}}"))
}

/// An item of `object-templates`. More fields may follow the type.
pub fn entry(compliance_type: &str, object: &str) -> String {
    format!("{{complianceType: {compliance_type}, objectDefinition: {object}}}")
}

pub fn must_have(object: &str) -> String {
    entry("musthave", object)
}

/// An enforced ConfigurationPolicy with more fields in its `spec`.
pub fn configuration(name: &str, entries: &[&str], fields: &str) -> String {
    format!(
        "{{apiVersion: {GROUP}/v1, kind: ConfigurationPolicy, metadata: {{name: {name}}}, \
         spec: {{remediationAction: enforce, object-templates: [{}], {fields}}}}}",
        entries.join(", ")
    )
}

/// A Policy in `policies` around one template, with more fields in its `spec`.
pub fn policy(name: &str, template: &str, fields: &str) -> String {
    format!(
        "---\n{{apiVersion: {GROUP}/v1, kind: Policy, \
         metadata: {{name: {name}, namespace: policies}}, \
         spec: {{disabled: false, \
         policy-templates: [{{objectDefinition: {template}}}], {fields}}}}}\n"
    )
}

/// A Policy that enforces one entry.
pub fn simple_policy(name: &str, entry: &str, fields: &str) -> String {
    policy(name, &configuration(name, &[entry], ""), fields)
}

/// The field by which a Policy waits for one thing.
pub fn waits_for(kind: &str, name: &str, compliance: &str) -> String {
    let version = if kind == "PolicySet" { "v1beta1" } else { "v1" };
    format!(
        "dependencies: [{{apiVersion: {GROUP}/{version}, kind: {kind}, name: {name}, \
         compliance: {compliance}}}]"
    )
}

/// A Placement with this `spec`, and a binding of some policies to it with more fields.
pub fn placed(name: &str, spec: &str, policies: &[&str], fields: &str) -> String {
    let metadata = format!("metadata: {{name: {name}, namespace: policies}}");
    let subject = |name| format!("{{apiGroup: {GROUP}, kind: Policy, name: {name}}}");
    format!(
        "---\n{{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, \
         {metadata}, spec: {{{spec}}}}}\n\
         ---\n{{apiVersion: {GROUP}/v1, kind: PlacementBinding, {metadata}, placementRef: \
         {{apiGroup: cluster.open-cluster-management.io, kind: Placement, name: {name}}}, \
         subjects: [{}], {fields}}}\n",
        Vec::from_iter(policies.iter().map(subject)).join(", ")
    )
}

/// The `spec` of a Placement for some values of the label `env`.
pub fn on_env(values: &str) -> String {
    format!(
        "predicates: [{{requiredClusterSelector: {{labelSelector: \
         {{matchExpressions: [{{key: env, operator: In, values: [{values}]}}]}}}}}}]"
    )
}

pub fn stream(documents: &[&str]) -> String {
    String::from_iter(
        documents
            .iter()
            .map(|document| format!("---\n{document}\n")),
    )
}
