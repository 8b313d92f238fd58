//! Which kinds live in a namespace, as far as that is known without a cluster.

/// The namespaced kinds of Kubernetes, and those of OpenShift and its operators that policies
/// commonly hold.
const NAMESPACED: [(&str, &[&str]); 17] = [
    (
        "",
        &[
            "ConfigMap",
            "Endpoints",
            "Event",
            "LimitRange",
            "PersistentVolumeClaim",
            "Pod",
            "PodTemplate",
            "ReplicationController",
            "ResourceQuota",
            "Secret",
            "Service",
            "ServiceAccount",
        ],
    ),
    (
        "apps",
        &[
            "ControllerRevision",
            "DaemonSet",
            "Deployment",
            "ReplicaSet",
            "StatefulSet",
        ],
    ),
    ("autoscaling", &["HorizontalPodAutoscaler"]),
    ("batch", &["CronJob", "Job"]),
    ("coordination.k8s.io", &["Lease"]),
    ("discovery.k8s.io", &["EndpointSlice"]),
    ("events.k8s.io", &["Event"]),
    ("networking.k8s.io", &["Ingress", "NetworkPolicy"]),
    ("policy", &["PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io", &["Role", "RoleBinding"]),
    ("apps.openshift.io", &["DeploymentConfig"]),
    ("build.openshift.io", &["BuildConfig"]),
    ("image.openshift.io", &["ImageStream"]),
    ("route.openshift.io", &["Route"]),
    (
        "monitoring.coreos.com",
        &["PodMonitor", "PrometheusRule", "ServiceMonitor"],
    ),
    (
        "operators.coreos.com",
        &[
            "CatalogSource",
            "ClusterServiceVersion",
            "InstallPlan",
            "OperatorGroup",
            "Subscription",
        ],
    ),
    (
        "cluster.open-cluster-management.io",
        &["ManagedClusterSetBinding", "Placement"],
    ),
];

/// Whether every object of this kind is certainly in a namespace.
pub fn is_namespaced(group: &str, kind: &str) -> bool {
    NAMESPACED
        .iter()
        .any(|(known, kinds)| *known == group && kinds.contains(&kind))
}

/// The cluster-scoped kinds of Kubernetes, OpenShift and OCM that policies commonly hold.
const CLUSTER_SCOPED: [(&str, &[&str]); 10] = [
    ("", &["Namespace", "Node", "PersistentVolume"]),
    (
        "admissionregistration.k8s.io",
        &[
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
        ],
    ),
    ("apiextensions.k8s.io", &["CustomResourceDefinition"]),
    ("networking.k8s.io", &["IngressClass"]),
    (
        "rbac.authorization.k8s.io",
        &["ClusterRole", "ClusterRoleBinding"],
    ),
    ("scheduling.k8s.io", &["PriorityClass"]),
    ("storage.k8s.io", &["CSIDriver", "StorageClass"]),
    (
        "config.openshift.io",
        &[
            "APIServer",
            "ClusterOperator",
            "ClusterVersion",
            "DNS",
            "Infrastructure",
            "Ingress",
            "Network",
            "OAuth",
            "Proxy",
        ],
    ),
    (
        "machineconfiguration.openshift.io",
        &["KubeletConfig", "MachineConfig", "MachineConfigPool"],
    ),
    (
        "cluster.open-cluster-management.io",
        &["ClusterClaim", "ManagedCluster", "ManagedClusterSet"],
    ),
];

/// Whether no object of this kind is ever in a namespace.
pub fn is_cluster_scoped(group: &str, kind: &str) -> bool {
    CLUSTER_SCOPED
        .iter()
        .any(|(known, kinds)| *known == group && kinds.contains(&kind))
}
