//! The built-in references of `nameReferenceFieldSpecs` (kustomize v5.8.1).

use compact_str::format_compact;

use crate::kustomize::field_spec::FieldSpec;
use crate::kustomize::id::Gvk;

/// A field that holds the name of an object of the `referent` type.
#[derive(Clone, PartialEq)]
pub(super) struct ReferenceRule {
    pub referent: Gvk,
    pub field: FieldSpec,
}

const ADMISSION: &str = "admissionregistration.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";

const ACCOUNT: Gvk = Gvk::v1("ServiceAccount");
const CLAIM: Gvk = Gvk::v1("PersistentVolumeClaim");
const CLUSTER_ROLE: Gvk = Gvk::in_group(RBAC, "ClusterRole");
const CONFIG_MAP: Gvk = Gvk::v1("ConfigMap");
const PRIORITY_CLASS: Gvk = Gvk::new("scheduling.k8s.io", "v1", "PriorityClass");
const SECRET: Gvk = Gvk::v1("Secret");
const SERVICE: Gvk = Gvk::v1("Service");
const STORAGE_CLASS: Gvk = Gvk::new("storage.k8s.io", "v1", "StorageClass");
const VOLUME: Gvk = Gvk::v1("PersistentVolume");

/// The references to data in a pod's spec.
static POD_DATA: [(&str, Gvk); 13] = [
    ("containers/env/valueFrom/configMapKeyRef/name", CONFIG_MAP),
    ("containers/env/valueFrom/secretKeyRef/name", SECRET),
    ("containers/envFrom/configMapRef/name", CONFIG_MAP),
    ("containers/envFrom/secretRef/name", SECRET),
    ("imagePullSecrets/name", SECRET),
    (
        "initContainers/env/valueFrom/configMapKeyRef/name",
        CONFIG_MAP,
    ),
    ("initContainers/env/valueFrom/secretKeyRef/name", SECRET),
    ("initContainers/envFrom/configMapRef/name", CONFIG_MAP),
    ("initContainers/envFrom/secretRef/name", SECRET),
    ("volumes/configMap/name", CONFIG_MAP),
    ("volumes/projected/sources/configMap/name", CONFIG_MAP),
    ("volumes/projected/sources/secret/name", SECRET),
    ("volumes/secret/secretName", SECRET),
];

/// The other references in a pod's spec.
static POD_SETUP: [(&str, Gvk); 3] = [
    ("priorityClassName", PRIORITY_CLASS),
    ("serviceAccountName", ACCOUNT),
    ("volumes/persistentVolumeClaim/claimName", CLAIM),
];

/// A referrer, the path to some of its fields, and those fields with what each names.
type ReferrerRow = (Gvk, &'static str, &'static [(&'static str, Gvk)]);

#[rustfmt::skip]
static REFERRERS: &[ReferrerRow] = &[
    (Gvk::v1("Pod"), "spec/", &POD_DATA),
    (Gvk::kind("Pod"), "spec/", &POD_SETUP),
    (Gvk::kind("PodTemplate"), "template/spec/", &POD_DATA),
    (Gvk::kind("ReplicaSet"), "spec/template/spec/", &POD_DATA),
    (Gvk::kind("ReplicationController"), "spec/template/spec/", &POD_SETUP),
    (Gvk::kind("CronJob"), "spec/jobTemplate/spec/template/spec/", &POD_DATA),
    (Gvk::kind("CronJob"), "spec/jobTemplate/spec/template/spec/", &POD_SETUP),
    (Gvk::kind("DaemonSet"), "spec/template/spec/", &POD_DATA),
    (Gvk::kind("DaemonSet"), "spec/template/spec/", &POD_SETUP),
    (Gvk::kind("Deployment"), "spec/template/spec/", &POD_DATA),
    (Gvk::kind("Deployment"), "spec/template/spec/", &POD_SETUP),
    (Gvk::kind("Job"), "spec/template/spec/", &POD_DATA),
    (Gvk::kind("Job"), "spec/template/spec/", &POD_SETUP),
    (Gvk::kind("StatefulSet"), "spec/template/spec/", &POD_DATA),
    (Gvk::kind("StatefulSet"), "spec/template/spec/", &POD_SETUP),
    (Gvk::kind("StatefulSet"), "spec/volumeClaimTemplates/spec/", &[
        ("storageClassName", STORAGE_CLASS),
    ]),
    (Gvk::in_group("apps", "StatefulSet"), "spec/", &[("serviceName", SERVICE)]),
    (Gvk::new("serving.knative.dev", "v1", "Service"), "spec/template/spec/", &[
        ("containers/env/valueFrom/secretKeyRef/name", SECRET),
    ]),
    (Gvk::kind("HorizontalPodAutoscaler"), "spec/scaleTargetRef/", &[
        ("name", Gvk::kind("Deployment")),
        ("name", Gvk::kind("ReplicaSet")),
        ("name", Gvk::kind("ReplicationController")),
        ("name", Gvk::kind("StatefulSet")),
    ]),
    // kustomize does not follow `ingressClassName`.
    (Gvk::kind("Ingress"), "spec/", &[
        ("backend/serviceName", SERVICE),
        ("defaultBackend/service/name", SERVICE),
        ("rules/http/paths/backend/service/name", SERVICE),
        ("rules/http/paths/backend/serviceName", SERVICE),
        ("tls/secretName", SECRET),
    ]),
    (Gvk::kind("Ingress"), "metadata/annotations/", &[
        (r"ingress.kubernetes.io\/auth-secret", SECRET),
        (r"nginx.ingress.kubernetes.io\/auth-secret", SECRET),
        (r"nginx.ingress.kubernetes.io\/auth-tls-secret", SECRET),
        (r"nginx.ingress.kubernetes.io\/fastcgi-params-configmap", CONFIG_MAP),
    ]),
    (Gvk::kind("Node"), "spec/configSource/", &[("configMap", CONFIG_MAP)]),
    (Gvk::kind("PersistentVolume"), "spec/", &[
        ("azureFile/secretName", SECRET),
        ("storageClassName", STORAGE_CLASS),
    ]),
    (Gvk::kind("PersistentVolumeClaim"), "spec/", &[
        ("storageClassName", STORAGE_CLASS),
        ("volumeName", VOLUME),
    ]),
    (Gvk::kind("StorageClass"), "parameters/", &[
        ("adminSecretName", SECRET),
        ("secretName", SECRET),
        ("secretRef", SECRET),
        ("userSecretName", SECRET),
    ]),
    (Gvk::kind("ServiceAccount"), "", &[("imagePullSecrets/name", SECRET)]),
    (Gvk::kind("Role"), "rules/", &[("resourceNames", CONFIG_MAP), ("resourceNames", SECRET)]),
    (Gvk::kind("ClusterRole"), "rules/", &[
        ("resourceNames", CONFIG_MAP),
        ("resourceNames", SECRET),
        ("resourceNames", VOLUME),
    ]),
    (Gvk::in_group(RBAC, "RoleBinding"), "", &[
        ("roleRef/name", CLUSTER_ROLE),
        ("roleRef/name", Gvk::in_group(RBAC, "Role")),
        ("subjects", ACCOUNT),
    ]),
    (Gvk::in_group(RBAC, "ClusterRoleBinding"), "", &[
        ("roleRef/name", CLUSTER_ROLE),
        ("subjects", ACCOUNT),
    ]),
    (Gvk::in_group("apiregistration.k8s.io", "APIService"), "spec/", &[("service/name", SERVICE)]),
    (Gvk::in_group(ADMISSION, "MutatingWebhookConfiguration"), "webhooks/", &[
        ("clientConfig/service", SERVICE),
    ]),
    (Gvk::in_group(ADMISSION, "ValidatingWebhookConfiguration"), "webhooks/", &[
        ("clientConfig/service", SERVICE),
    ]),
    (Gvk::in_group(ADMISSION, "ValidatingAdmissionPolicyBinding"), "spec/", &[
        ("policyName", Gvk::in_group(ADMISSION, "ValidatingAdmissionPolicy")),
    ]),
];

/// The rules for the referrers that pass a test.
pub(super) fn built_in_rules(is_wanted: impl Fn(&Gvk) -> bool) -> Vec<ReferenceRule> {
    let mut rules = Vec::new();
    for (referrer, start, fields) in REFERRERS {
        if !is_wanted(referrer) {
            continue;
        }
        for (path, referent) in *fields {
            rules.push(ReferenceRule {
                referent: referent.clone(),
                field: FieldSpec {
                    gvk: referrer.clone(),
                    path: format_compact!("{start}{path}"),
                    creates: false,
                },
            });
        }
    }
    rules
}
