//! Seeded objects and patches that collide often enough to exercise kustomize's rules.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::pick;

pub const NAMES: [&str; 4] = ["web", "db", "default", "web-2"];
pub const NAMESPACES: [&str; 3] = ["default", "blue", "green"];

/// Stands for a `>` block until the value is written as YAML.
const FOLDED: &str = "FOLDED";

/// An object with each field kept at these odds.
pub fn some_of(rng: &mut Rng, odds: f32, fields: Value) -> Value {
    fields
        .as_object()
        .unwrap()
        .clone()
        .into_iter()
        .filter(|_| rng.f32() < odds)
        .collect()
}

pub fn joined(mut first: Value, second: Value) -> Value {
    first
        .as_object_mut()
        .unwrap()
        .extend(second.as_object().unwrap().clone());
    first
}

/// Up to three items with distinct `key`s, in any order.
fn keyed<T: Into<Value> + Clone>(
    rng: &mut Rng,
    key: &str,
    values: &[T],
    mut rest: impl FnMut(&mut Rng) -> Value,
) -> Value {
    let mut values = values.to_vec();
    rng.shuffle(&mut values);
    values.truncate(rng.usize(..=3));
    values
        .into_iter()
        .map(|value| joined(json!({ key: value.into() }), rest(rng)))
        .collect()
}

pub fn pairs(rng: &mut Rng) -> Value {
    let value = pick(rng, &["x", "z", "1", "true"]);
    some_of(rng, 0.6, json!({"app": value, "tier": "front"}))
}

fn scalar(rng: &mut Rng) -> Value {
    pick(
        rng,
        &[
            json!(1),
            json!(2.5),
            json!(true),
            json!("3"),
            json!("text"),
            json!("two\nlines\n"),
            json!("{{ .x }}"),
            json!("host:80/path"),
            json!(FOLDED),
            json!(null),
        ],
    )
}

/// In a patch, sometimes a directive beside or in place of a mapping's fields.
fn directed(rng: &mut Rng, is_patch: bool, fields: Value) -> Value {
    match rng.usize(..12) {
        0 if is_patch => json!({"$patch": "delete"}),
        1 if is_patch => joined(fields, json!({"$patch": "replace"})),
        _ => fields,
    }
}

fn ports(rng: &mut Rng, key: &str, is_patch: bool) -> Value {
    let rest = |rng: &mut Rng| {
        let fields =
            json!({"protocol": pick(rng, &["TCP", "TCP", "UDP"]), "name": pick(rng, &NAMES)});
        joined(
            some_of(rng, 0.7, fields),
            directed(rng, is_patch, json!({})),
        )
    };
    keyed(rng, key, &[80, 443, 53], rest)
}

fn named(rng: &mut Rng) -> Value {
    json!({"name": pick(rng, &NAMES)})
}

fn pod(rng: &mut Rng, is_patch: bool) -> Value {
    let container = |rng: &mut Rng| {
        let mut env = keyed(rng, "name", &["A", "B", "C", "D"], |rng| {
            let value = json!({"value": scalar(rng)});
            directed(rng, is_patch, value)
        });
        match rng.usize(..10) {
            0 if is_patch => env
                .as_array_mut()
                .unwrap()
                .push(json!({"$patch": "replace"})),
            0 => env
                .as_array_mut()
                .unwrap()
                .push(json!({"name": "A", "value": "again"})),
            _ => {}
        }
        let fields = json!({
            "image": pick(rng, &NAMES),
            "args": [pick(rng, &NAMES)],
            "env": env,
            "envFrom": [{"configMapRef": named(rng)}, {"secretRef": named(rng)}],
            "ports": ports(rng, "containerPort", is_patch),
        });
        let fields = some_of(rng, 0.6, fields);
        directed(rng, is_patch, fields)
    };
    let selector =
        json!({"labelSelector": some_of(rng, 0.7, json!({"matchLabels": {"app": "x"}}))});
    let spec = json!({
        "containers": keyed(rng, "name", &["main", "side", "log"], container),
        "affinity": {
            "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [selector]},
        },
        "volumes": [
            {"name": "settings", "configMap": named(rng)},
            {"name": "keys", "secret": {"secretName": pick(rng, &NAMES)}},
        ],
        "topologySpreadConstraints": [joined(selector.clone(), json!({"topologyKey": "zone"}))],
        "serviceAccountName": pick(rng, &NAMES),
    });
    let template = json!({"metadata": {"labels": pairs(rng)}, "spec": some_of(rng, 0.7, spec)});
    some_of(rng, 0.8, template)
}

const KINDS: [(&str, &str); 27] = [
    ("apps/v1", "Deployment"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("batch/v1", "CronJob"),
    ("v1", "Service"),
    ("v1", "Service"),
    ("v1", "ConfigMap"),
    ("v1", "ConfigMap"),
    ("v1", "Secret"),
    ("rbac.authorization.k8s.io/v1", "Role"),
    ("autoscaling/v2", "HorizontalPodAutoscaler"),
    ("networking.k8s.io/v1", "Ingress"),
    ("example.com/v1", "Widget"),
    ("example.com/v1", "Gadget"),
    ("v1", "Namespace"),
    ("v1", "ServiceAccount"),
    ("v1", "ServiceAccount"),
    ("rbac.authorization.k8s.io/v1", "RoleBinding"),
    ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding"),
    ("rbac.authorization.k8s.io/v1", "ClusterRole"),
    (
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
    ),
    ("apiregistration.k8s.io/v1", "APIService"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    ("networking.k8s.io/v1", "NetworkPolicy"),
    ("policy/v1", "PodDisruptionBudget"),
    ("example.com/v1", "Widget"),
];

fn reference(rng: &mut Rng) -> Value {
    let namespace = json!({"namespace": pick(rng, &NAMESPACES)});
    joined(named(rng), some_of(rng, 0.7, namespace))
}

/// The fields of an object other than its type and metadata.
fn body(rng: &mut Rng, kind: &str, is_patch: bool) -> Value {
    match kind {
        "RoleBinding" | "ClusterRoleBinding" => {
            let subject = |rng: &mut Rng| {
                let kind = pick(rng, &["ServiceAccount", "ServiceAccount", "User"]);
                joined(json!({"kind": kind}), reference(rng))
            };
            let role = json!({
                "apiGroup": "rbac.authorization.k8s.io",
                "kind": pick(rng, &["Role", "ClusterRole"]),
            });
            json!({
                "subjects": [subject(rng), subject(rng), subject(rng)],
                "roleRef": joined(role, named(rng)),
            })
        }
        "Role" | "ClusterRole" => {
            json!({"rules": [{"resourceNames": [pick(rng, &NAMES), pick(rng, &NAMES)]}]})
        }
        "ValidatingWebhookConfiguration" => {
            let webhook = |rng: &mut Rng| json!({"clientConfig": {"service": reference(rng)}});
            json!({"webhooks": keyed(rng, "name", &NAMES, webhook)})
        }
        "ConfigMap" | "Secret" => {
            let texts = ["text", "7", "a.b.c", "<two>\nlines\n", FOLDED];
            let data = json!({"a": pick(rng, &texts), "b.conf": pick(rng, &texts)});
            json!({"data": some_of(rng, 0.8, data)})
        }
        _ => {
            let spec = spec(rng, kind, is_patch);
            json!({"spec": some_of(rng, 0.8, spec)})
        }
    }
}

fn spec(rng: &mut Rng, kind: &str, is_patch: bool) -> Value {
    match kind {
        "Deployment" | "StatefulSet" | "DaemonSet" => json!({
            "replicas": scalar(rng),
            "selector": {"matchLabels": pairs(rng)},
            "serviceName": pick(rng, &NAMES),
            "template": pod(rng, is_patch),
            "volumeClaimTemplates": [{"metadata": {"name": "disk"}}],
        }),
        "CronJob" => json!({"jobTemplate": {"spec": {"template": pod(rng, is_patch)}}}),
        "Service" => json!({"ports": ports(rng, "port", is_patch), "selector": pairs(rng)}),
        "NetworkPolicy" => json!({
            "podSelector": {"matchLabels": pairs(rng)},
            "ingress": [{"from": [{"podSelector": {"matchLabels": {}}}, {}]}],
        }),
        "PodDisruptionBudget" => json!({"selector": {"matchLabels": pairs(rng)}}),
        "HorizontalPodAutoscaler" => json!({"scaleTargetRef": named(rng)}),
        "Ingress" => json!({
            "defaultBackend": {"service": named(rng)},
            "tls": [{"secretName": pick(rng, &NAMES)}],
        }),
        "APIService" => json!({"service": reference(rng)}),
        "CustomResourceDefinition" => {
            json!({"conversion": {"webhook": {"clientConfig": {"service": reference(rng)}}}})
        }
        _ => {
            let inner = json!({"a": scalar(rng), "b": scalar(rng)});
            json!({
                "value": scalar(rng),
                "list": keyed(rng, "name", &NAMES, |rng| json!({"n": scalar(rng)})),
                "inner": directed(rng, is_patch, inner),
                "uses": reference(rng),
            })
        }
    }
}

fn extra_metadata(rng: &mut Rng) -> Value {
    let note = pick(
        rng,
        &[json!("a"), json!("b"), json!(7), json!(true), json!(FOLDED)],
    );
    let fields = json!({
        "labels": pairs(rng),
        "annotations": some_of(rng, 0.8, json!({"note": note})),
        "finalizers": [pick(rng, &NAMES)],
    });
    some_of(rng, 0.3, fields)
}

pub fn object(rng: &mut Rng) -> Value {
    let (api_version, kind) = pick(rng, &KINDS);
    let mut metadata = joined(json!({"name": pick(rng, &NAMES)}), extra_metadata(rng));
    if rng.bool() {
        metadata["namespace"] = pick(rng, &NAMESPACES).into();
    }
    if rng.usize(..12) == 0 {
        metadata["annotations"]["config.kubernetes.io/local-config"] =
            pick(rng, &["true", "false"]).into();
    }
    joined(
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}),
        body(rng, kind, false),
    )
}

pub fn merge_patch(rng: &mut Rng, target: &Value) -> Value {
    let identity = target["metadata"]
        .as_object()
        .unwrap()
        .clone()
        .into_iter()
        .filter(|(key, _)| key == "name" || key == "namespace");
    let metadata = joined(identity.collect(), extra_metadata(rng));
    let change = if rng.usize(..15) == 0 {
        json!({"$patch": "delete"})
    } else {
        body(rng, target["kind"].as_str().unwrap(), true)
    };
    joined(
        json!({"apiVersion": target["apiVersion"], "kind": target["kind"], "metadata": metadata}),
        change,
    )
}

pub fn json_patch(rng: &mut Rng) -> Value {
    let value = scalar(rng);
    let choices = [
        json!([{"op": "add", "path": "/extra", "value": value}]),
        json!([
            {"op": "replace", "path": "/extra", "value": {"a": [1, 2]}},
            {"op": "move", "from": "/extra/a/0", "path": "/extra/a/-"},
        ]),
        json!([
            {"op": "add", "path": "/extra", "value": [1]},
            {"op": "copy", "from": "/kind", "path": "/extra/0"},
            {"op": "remove", "path": "/extra/1"},
        ]),
        json!([{"op": "add", "path": "/metadata/annotations/a~1b", "value": "c"}]),
        json!([
            {"op": "add", "path": "/metadata/labels", "value": {"app": "z"}},
            {"op": "test", "path": "/metadata/labels/app", "value": "z"},
        ]),
        json!([{"op": "add", "path": "/metadata/namespace", "value": "green"}]),
        json!([{"op": "replace", "path": "/metadata/name", "value": pick(rng, &["db", "new"])}]),
    ];
    pick(rng, &choices)
}

/// As block YAML, in which a null is sometimes left out.
pub fn as_yaml(rng: &mut Rng, value: &Value) -> String {
    let mut text = String::new();
    let omits_nulls = rng.bool();
    for line in serde_yaml::to_string(value).unwrap().lines() {
        if let Some(start) = line.strip_suffix(FOLDED) {
            text += &folded_block(rng, start);
        } else if omits_nulls && let Some(key) = line.strip_suffix(": null") {
            text += &format!("{key}:\n");
        } else {
            text += &format!("{line}\n");
        }
    }
    text
}

/// `start` is the line up to the value.
fn folded_block(rng: &mut Rng, start: &str) -> String {
    let indent = " ".repeat(start.len() - start.trim_start_matches([' ', '-']).len() + 2);
    let mut block = format!(
        "{start}{}\n{indent}first\n",
        pick(rng, &[">", ">", ">-", ">+"])
    );
    for _ in 0..rng.usize(..4) {
        let lines = [
            "more words",
            "é",
            "",
            "",
            "  indented",
            "\ttab",
            "trailing ",
            "😀",
        ];
        block += &match pick(rng, &lines) {
            "" => "\n".into(),
            line => format!("{indent}{line}\n"),
        };
    }
    block
}
