//! Templates that report the violations of Gatekeeper constraints and Kyverno policies.

use crate::api::ocm::api::POLICY_V1;
use crate::generate::config::Policy;
use crate::map;
use crate::yaml::Node;

const CONSTRAINT_VERSION: &str = "constraints.gatekeeper.sh/v1beta1";

/// The ConfigurationPolicies that one manifest entry adds: Gatekeeper's, then Kyverno's.
pub(super) fn expand(objects: &[Node], policy: &Policy) -> Vec<Node> {
    let named = || objects.iter().filter(|object| !object.name().is_empty());
    let mut informers = Vec::new();
    if policy.options.inform_gatekeeper {
        for object in named() {
            if object.api_version() == CONSTRAINT_VERSION {
                informers.extend(gatekeeper(object, policy));
            }
        }
    }
    if policy.options.inform_kyverno {
        for object in named() {
            if is_kyverno_policy(object) {
                informers.push(kyverno(object, policy));
            }
        }
    }
    informers
}

fn is_kyverno_policy(object: &Node) -> bool {
    let kind = object.object_kind();
    match object.api_version() {
        "kyverno.io/v1" => matches!(kind, "ClusterPolicy" | "Policy"),
        "policies.kyverno.io/v1" => matches!(
            kind.strip_prefix("Namespaced").unwrap_or(kind),
            "ValidatingPolicy" | "MutatingPolicy" | "GeneratingPolicy" | "ImageValidatingPolicy"
        ),
        _ => false,
    }
}

fn gatekeeper(constraint: &Node, policy: &Policy) -> [Node; 2] {
    let no_violations = map! {
        "apiVersion" => CONSTRAINT_VERSION,
        "kind" => constraint.object_kind(),
        "metadata" => map! { "name" => constraint.name() },
        "status" => map! { "totalViolations" => 0 },
    };
    let denial = map! {
        "apiVersion" => "v1",
        "kind" => "Event",
        "metadata" => map! {
            "annotations" => map! {
                "constraint_action" => "deny",
                "constraint_kind" => constraint.object_kind(),
                "constraint_name" => constraint.name(),
                "event_type" => "violation",
            },
        },
    };
    [
        informer(
            "gatekeeper-audit",
            constraint,
            policy,
            "musthave",
            [no_violations],
        ),
        informer(
            "gatekeeper-admission",
            constraint,
            policy,
            "mustnothave",
            [denial],
        ),
    ]
}

fn kyverno(object: &Node, policy: &Policy) -> Node {
    let failure = |kind: &str| {
        map! {
            "apiVersion" => "wgpolicyk8s.io/v1alpha2",
            "kind" => kind,
            "results" => Node::list([map! { "policy" => object.name(), "result" => "fail" }]),
        }
    };
    informer(
        "kyverno",
        object,
        policy,
        "mustnothave",
        ["ClusterPolicyReport", "PolicyReport"].map(failure),
    )
}

fn informer<const N: usize>(
    topic: &str,
    subject: &Node,
    policy: &Policy,
    compliance_type: &str,
    objects: [Node; N],
) -> Node {
    let templates = objects
        .map(|object| map! { "complianceType" => compliance_type, "objectDefinition" => object });
    let name = Node::from(format!("inform-{topic}-{}", subject.name()))
        .at(subject["metadata"]["name"].span);
    map! {
        "apiVersion" => POLICY_V1,
        "kind" => "ConfigurationPolicy",
        "metadata" => map! { "name" => name },
        "spec" => map! {
            "namespaceSelector" => map! {
                "exclude" => Node::list(["kube-*"]),
                "include" => Node::list(["*"]),
            },
            "object-templates" => Node::list(templates),
            "remediationAction" => "inform",
            "severity" => &policy.template.severity,
        },
    }
}
