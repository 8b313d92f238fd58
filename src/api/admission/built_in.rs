//! What a server refuses of common kinds although their fields fit the schema. Follows the
//! `Validate` functions of Kubernetes 1.34.

use crate::api::kube::names;
use crate::api::schema::{Required, Rules};
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Node;

/// The first that is found.
pub(super) fn problem(object: &Node, rules: Rules) -> Option<Diagnostic> {
    missing_field(object, rules)
        .or_else(|| restart_policy(object))
        .or_else(|| invalid_pair(object, rules))
}

fn at<'a>(object: &'a Node, path: &str) -> &'a Node {
    path.split('/').fold(object, |node, key| &node[key])
}

fn required_paths(object: &Node) -> &'static [&'static str] {
    match (object.group(), object.object_kind()) {
        ("apps", "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet") => {
            &["spec/selector", "spec/template/spec/containers"]
        }
        ("batch", "Job") => &[
            "spec/template/spec/containers",
            "spec/template/spec/restartPolicy",
        ],
        ("batch", "CronJob") => &[
            "spec/schedule",
            "spec/jobTemplate/spec/template/spec/containers",
        ],
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
            &["roleRef/kind", "roleRef/name"]
        }
        ("storage.k8s.io", "StorageClass") => &["provisioner"],
        ("", "Pod") => &["spec/containers"],
        ("", "PersistentVolumeClaim") => &["spec/accessModes", "spec/resources/requests/storage"],
        ("", "Service")
            if object["spec"]["type"].text() != "ExternalName"
                && object["spec"]["clusterIP"].text() != "None" =>
        {
            &["spec/ports"]
        }
        ("", "Secret")
            if object["type"].text() == "kubernetes.io/tls" && object["stringData"].is_null() =>
        {
            &["data/tls.crt", "data/tls.key"]
        }
        _ => &[],
    }
}

fn missing_field(object: &Node, rules: Rules) -> Option<Diagnostic> {
    let is_missing = |path: &&&str| {
        let mut node = object;
        for (depth, key) in path.split('/').enumerate() {
            if (rules.is_filled_later)(node.text())
                || node
                    .entries()
                    .iter()
                    .any(|it| (rules.is_filled_later)(&it.key))
            {
                return false;
            }
            node = &node[key];
            if node.is_null() {
                return rules.required == Required::Everywhere
                    || (rules.required == Required::BelowTop && depth > 0);
            }
        }
        false
    };
    let path = required_paths(object)
        .iter()
        .find(is_missing)?
        .replace('/', ".");
    let error = Code::MissingField.at(object["kind"].span, format!("it has no `{path}`"));
    Some(error.help("write all that creating it takes"))
}

fn restart_policy(object: &Node) -> Option<Diagnostic> {
    let (spec, allowed): (_, &[&str]) = match (object.group(), object.object_kind()) {
        ("batch", "Job") => (&object["spec"], &["OnFailure", "Never"]),
        ("batch", "CronJob") => (at(object, "spec/jobTemplate/spec"), &["OnFailure", "Never"]),
        ("apps", _) => (&object["spec"], &["Always"]),
        _ => return None,
    };
    let written = at(spec, "template/spec/restartPolicy");
    if !matches!(written.text(), "Always" | "OnFailure" | "Never")
        || allowed.contains(&written.text())
    {
        return None;
    }
    let message = format!("its `restartPolicy` cannot be `{}`", written.text());
    Some(
        Code::InvalidValue
            .at(written.span, message)
            .help(format!("write `{}`", allowed[0])),
    )
}

/// Labels, and the keys of a ConfigMap or a Secret.
fn invalid_pair(object: &Node, rules: Rules) -> Option<Diagnostic> {
    let is_invalid =
        |text: &str, is_valid: fn(&str) -> bool| !is_valid(text) && !(rules.is_filled_later)(text);
    for label in object.labels().entries() {
        if is_invalid(&label.key, names::is_label_key)
            || is_invalid(label.value.text(), names::is_label_value)
        {
            let error = Code::InvalidLabel.at(
                label.key_span,
                format!("the label `{}` is not valid", label.key),
            );
            return Some(
                error.help("in a value, use at most 63 letters, digits, `-`, `_` and `.`"),
            );
        }
    }
    let is_key = |key: &str| {
        key.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let has_keys = object.is_a("", "ConfigMap") || object.is_a("", "Secret");
    let mut keys = ["data", "stringData", "binaryData"]
        .into_iter()
        .flat_map(|it| object[it].entries());
    let entry = keys.find(|it| has_keys && is_invalid(&it.key, is_key))?;
    // The key of a Secret may be a part of a password that YAML has split.
    let error = Code::InvalidName.at(entry.key_span, "one of its keys is not valid");
    Some(error.help("use only letters, digits, `-`, `_` and `.`"))
}
