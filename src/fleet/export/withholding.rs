//! The values that an export leaves out, beside those of Secrets.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::api::ocm::api::POLICY_GROUP;
use crate::api::secret;
use crate::fleet::compliance::SecretFields;
use crate::yaml::Node;

/// A group, a kind, and the path of a confidential field. A path goes through every item of a list.
const CONFIDENTIAL: [(&str, &str, &str); 10] = [
    (
        POLICY_GROUP,
        "ConfigurationPolicy",
        "status.relatedObjects.properties.diff",
    ),
    ("route.openshift.io", "Route", "spec.tls.key"),
    ("oauth.openshift.io", "OAuthClient", "secret"),
    ("oauth.openshift.io", "OAuthClient", "additionalSecrets"),
    ("oauth.openshift.io", "OAuthAccessToken", "authorizeToken"),
    ("oauth.openshift.io", "OAuthAccessToken", "refreshToken"),
    (
        MACHINES,
        "MachineConfig",
        "spec.config.passwd.users.passwordHash",
    ),
    (
        "imageregistry.operator.openshift.io",
        "Config",
        "spec.httpSecret",
    ),
    (
        "grafana.integreatly.org",
        "Grafana",
        "spec.config.security.admin_password",
    ),
    (
        "integreatly.org",
        "Grafana",
        "spec.config.security.admin_password",
    ),
];
const MACHINES: &str = "machineconfiguration.openshift.io";
/// The file of a MachineConfig that has the cluster's pull secret.
const PULL_SECRET: &str = "/var/lib/kubelet/config.json";

/// How the names of annotations end in which tools keep an earlier copy of the whole object.
const COPIES: [&str; 4] = [
    "/last-applied",
    "/last-applied-configuration",
    "/original",
    "/applied",
];

/// A shorter value is in other texts by chance.
const SHORTEST_COPY: usize = 6;

/// The object without the values that are confidential whatever the policies say.
pub(super) fn without_confidential(object: &Node) -> Node {
    let mut marked = secret::mark(object);
    for (_, _, path) in CONFIDENTIAL.iter().filter(|it| object.is_a(it.0, it.1)) {
        marked = mark_at(&marked, path);
    }
    if object.is_a(MACHINES, "MachineConfig") {
        let files = &marked["spec"]["config"]["storage"]["files"];
        let mark = |file: &Node| {
            (file["path"].text() == PULL_SECRET).then(|| mark_at(file, "contents.source"))
        };
        if let Some(files) = files.map_children(mark) {
            marked = marked.with_path(&["spec", "config", "storage", "files"], files);
        }
    }
    withhold(&marked)
}

/// The object without the fields that policies fill from Secrets.
pub(super) fn without_filled(object: &Node, fields: &SecretFields) -> Node {
    let marked = fields.marked(object);
    if marked.is_clone_of(object) {
        return marked;
    }
    withhold(&marked)
}

fn mark_at(node: &Node, path: &str) -> Node {
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    match node.get(key) {
        _ if path.is_empty() => node.map_scalars(&|it| Some(it.clone().into_secret())),
        Some(value) => node.with(key, mark_at(value, rest)),
        None if node.is_list() => Node::list(node.items().iter().map(|it| mark_at(it, path))),
        None => node.clone(),
    }
}

/// Leaves out what is marked, and each annotation that has a copy of that or of the object.
fn withhold(marked: &Node) -> Node {
    let mut values = Vec::new();
    if !marked.annotations().is_empty() {
        marked.walk(&mut |node| {
            if node.is_secret() && !secret::is_withheld(node) {
                let decoded = BASE64_STANDARD.decode(node.text()).unwrap_or_default();
                values.extend([
                    node.text().into(),
                    BASE64_STANDARD.encode(node.text()),
                    String::from_utf8_lossy(&decoded).trim().to_string(),
                ]);
            }
        });
    }
    values.retain(|it| it.len() >= SHORTEST_COPY);
    let mut object = marked.clone();
    for entry in marked.annotations().entries() {
        let has_value = values.iter().any(|it| entry.value.text().contains(it));
        if has_value || COPIES.iter().any(|it| entry.key.ends_with(it)) {
            object = object.with_annotation(&entry.key, entry.value.clone().into_secret());
        }
    }
    secret::withhold(&object)
}
