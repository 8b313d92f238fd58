//! Where the labels and annotations of a kustomization go. Follows `commonLabelFieldSpecs`,
//! `templateLabelFieldSpecs` and `commonAnnotationFieldSpecs` (kustomize v5.8.1).

use crate::kustomize::field_spec::{FieldSpec, created, existing};
use crate::kustomize::id::Gvk;

const ANY: Gvk = Gvk::kind("");
const CONTROLLER: Gvk = Gvk::v1("ReplicationController");
const CRON_JOB: Gvk = Gvk::in_group("batch", "CronJob");
const DAEMON_SET: Gvk = Gvk::kind("DaemonSet");
const DEPLOYMENT: Gvk = Gvk::kind("Deployment");
const JOB: Gvk = Gvk::in_group("batch", "Job");
const NETWORK_POLICY: Gvk = Gvk::in_group("networking.k8s.io", "NetworkPolicy");
const REPLICA_SET: Gvk = Gvk::kind("ReplicaSet");
const STATEFUL_SET: Gvk = Gvk::in_group("apps", "StatefulSet");

pub(super) static ANNOTATIONS: [FieldSpec; 9] = [
    created(ANY, "metadata/annotations"),
    created(CONTROLLER, "spec/template/metadata/annotations"),
    created(CRON_JOB, "spec/jobTemplate/metadata/annotations"),
    created(
        CRON_JOB,
        "spec/jobTemplate/spec/template/metadata/annotations",
    ),
    created(DAEMON_SET, "spec/template/metadata/annotations"),
    created(DEPLOYMENT, "spec/template/metadata/annotations"),
    created(JOB, "spec/template/metadata/annotations"),
    created(REPLICA_SET, "spec/template/metadata/annotations"),
    created(
        Gvk::kind("StatefulSet"),
        "spec/template/metadata/annotations",
    ),
];

pub(super) const OWN_LABELS: FieldSpec = created(ANY, "metadata/labels");

pub(super) static TEMPLATE_LABELS: [FieldSpec; 9] = [
    created(CONTROLLER, "spec/template/metadata/labels"),
    created(CRON_JOB, "spec/jobTemplate/metadata/labels"),
    created(CRON_JOB, "spec/jobTemplate/spec/template/metadata/labels"),
    created(DAEMON_SET, "spec/template/metadata/labels"),
    created(DEPLOYMENT, "spec/template/metadata/labels"),
    created(JOB, "spec/template/metadata/labels"),
    created(REPLICA_SET, "spec/template/metadata/labels"),
    created(STATEFUL_SET, "spec/template/metadata/labels"),
    created(STATEFUL_SET, "spec/volumeClaimTemplates[]/metadata/labels"),
];

static SELECTORS: [FieldSpec; 12] = [
    created(Gvk::v1("Service"), "spec/selector"),
    created(CONTROLLER, "spec/selector"),
    created(DAEMON_SET, "spec/selector/matchLabels"),
    created(DEPLOYMENT, "spec/selector/matchLabels"),
    created(REPLICA_SET, "spec/selector/matchLabels"),
    created(STATEFUL_SET, "spec/selector/matchLabels"),
    existing(CRON_JOB, "spec/jobTemplate/spec/selector/matchLabels"),
    existing(JOB, "spec/selector/matchLabels"),
    existing(
        Gvk::in_group("policy", "PodDisruptionBudget"),
        "spec/selector/matchLabels",
    ),
    existing(NETWORK_POLICY, "spec/podSelector/matchLabels"),
    existing(NETWORK_POLICY, "spec/ingress/from/podSelector/matchLabels"),
    existing(NETWORK_POLICY, "spec/egress/to/podSelector/matchLabels"),
];

/// The parts of a pod's spec that select other pods.
const SCHEDULING_TERMS: [&str; 5] = [
    "affinity/podAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
    "affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution",
    "affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
    "affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution",
    "topologySpreadConstraints",
];

pub(super) fn selector_labels() -> Vec<FieldSpec> {
    let mut specs = SELECTORS.to_vec();
    for term in SCHEDULING_TERMS {
        for gvk in [Gvk::in_group("apps", "Deployment"), STATEFUL_SET] {
            specs.push(FieldSpec {
                gvk,
                path: format!("spec/template/spec/{term}/labelSelector/matchLabels").into(),
                creates: false,
            });
        }
    }
    specs
}
