apiVersion: policy.open-cluster-management.io/v1
kind: PolicyGenerator
metadata:
  name: inheritance
policyDefaults:
  namespace: hub
  categories: [AC Access Control, AU Audit]
  standards: []
  description: From the defaults.
  policyAnnotations: {owner: platform}
  policyLabels: {wave: 10}
  configurationPolicyAnnotations: {note: "yes"}
  severity: High
  evaluationInterval: {compliant: 1h30m, noncompliant: 45s}
  customMessage: {compliant: fine}
  namespaceSelector:
    include: ["team-*"]
    matchExpressions: [{key: frozen, operator: DoesNotExist}]
  dependencies: [{name: base, namespace: other}]
  extraDependencies: [{name: certs, kind: CertificatePolicy, compliance: NonCompliant}]
  hubTemplateOptions: {serviceAccountName: reader}
  placement: {placementName: everywhere}
placementBindingDefaults: {name: all}
policies:
  - name: inherits
    manifests:
      - {path: namespace.yaml, complianceType: MustOnlyHave, metadataComplianceType: musthave, recordDiff: Log}
  - name: overrides
    disabled: true
    copyPolicyMetadata: false
    consolidateManifests: false
    policyAnnotations: {}
    dependencies:
    extraDependencies: []
    evaluationInterval: {compliant: ""}
    namespaceSelector: {exclude: [kube-*]}
    manifests:
      - {path: namespace.yaml, remediationAction: enforce, pruneObjectBehavior: DeleteAll, ignorePending: true}
      - {path: namespace.yaml, remediationAction: InformOnly, objectSelector: {matchLabels: {a: b}}, recreateOption: Always}
