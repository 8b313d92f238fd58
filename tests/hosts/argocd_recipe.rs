//! What the files in `examples/argocd` make of an installation of Argo CD.

use serde_json::{Value, json};

use crate::support::*;

pub const SIDECAR: &str = "config-management-plugin";
pub const KUSTOMIZE_PLUGIN: &str = "kustomize-plugin";
pub const REPO_SERVER: &str = "argocd-repo-server";
pub const ARGO_CD_IMAGE: &str = "registry.example.com/argocd:v3";

/// The volumes that upstream's manifests or the operator define.
const STOCK_VOLUMES: [&str; 10] = [
    "argocd-cmd-params-cm",
    "argocd-repo-server-mtls",
    "argocd-repo-server-tls",
    "gpg-keyring",
    "gpg-keys",
    "helm-working-dir",
    "plugins",
    "ssh-known-hosts",
    "tmp",
    "var-files",
];

pub struct Recipe {
    /// The `spec` of the repo server's pod.
    pub pod: Value,
    pub config_maps: Vec<Value>,
    pub build_options: String,
    /// The `spec.source` of the recipe's Application.
    pub source: Value,
}

impl Recipe {
    /// The recipe as a kustomize component.
    pub fn upstream(name: &str) -> Self {
        let sandbox = Sandbox::copy_of(&format!("examples/argocd/{name}"));
        let patch = objects(&sandbox.read("upstream/repo-server.yaml")).remove(0);
        assert_takes_no_stock_volume(&patch["spec"]["template"]["spec"]);
        let stock = json!({"apiVersion": "v1", "kind": "List", "items": [
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}},
            {
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {"name": REPO_SERVER},
                "spec": {"template": {"spec": stock_pod()}},
            },
        ]});
        sandbox.write("install.yaml", serde_yaml::to_string(&stock).unwrap());
        sandbox.write(
            "kustomization.yaml",
            "resources: [install.yaml]\ncomponents: [upstream]\n",
        );
        let built = sandbox.host("kustomize", &["build"]).ok().objects();
        let settings = &find(&built, "ConfigMap", "argocd-cm")["data"];
        Self {
            pod: find(&built, "Deployment", REPO_SERVER)["spec"]["template"]["spec"].clone(),
            build_options: text(&settings["kustomize.buildOptions"]).into(),
            source: application_source(&sandbox),
            config_maps: built,
        }
    }

    /// The recipe as the operator reads it: each list of `spec.repo` is appended to the pod's.
    pub fn openshift(name: &str) -> Self {
        let sandbox = Sandbox::copy_of(&format!("examples/argocd/{name}"));
        let files = files_below(&sandbox.path("openshift")).into_values();
        let written =
            Vec::from_iter(files.flat_map(|file| objects(str::from_utf8(&file).unwrap())));
        let spec = &find(&written, "ArgoCD", "openshift-gitops")["spec"];
        assert_takes_no_stock_volume(&spec["repo"]);
        let mut pod = stock_pod();
        for (field, added) in spec["repo"].as_object().unwrap() {
            let list = match field.as_str() {
                "initContainers" | "volumes" => &mut pod[field],
                "env" | "volumeMounts" => &mut pod["containers"][0][field],
                "sidecarContainers" => &mut pod["containers"],
                _ => panic!("what does the operator do with spec.repo.{field}?"),
            };
            *list = [items(list), items(added)].concat().into();
        }
        for container in pod["containers"].as_array_mut().unwrap() {
            if container["image"].is_null() {
                container["image"] = ARGO_CD_IMAGE.into();
            }
        }
        Self {
            pod,
            build_options: text(&spec["kustomizeBuildOptions"]).into(),
            source: application_source(&sandbox),
            config_maps: written,
        }
    }
}

/// The string, or nothing for a field that is absent.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn application_source(sandbox: &Sandbox) -> Value {
    objects(&sandbox.read("application.yaml"))[0]["spec"]["source"].clone()
}

/// A strategic merge would share such a volume without a word.
fn assert_takes_no_stock_volume(patch: &Value) {
    for volume in items(&patch["volumes"]) {
        assert!(!STOCK_VOLUMES.contains(&text(&volume["name"])), "{volume}");
    }
}

/// The parts of the stock pod that a recipe builds on. Like the real one, it has no
/// `securityContext` of its own for a container to inherit.
fn stock_pod() -> Value {
    json!({
        "containers": [{
            "name": REPO_SERVER,
            "image": ARGO_CD_IMAGE,
            "securityContext": {
                "runAsNonRoot": true,
                "allowPrivilegeEscalation": false,
                "capabilities": {"drop": ["ALL"]},
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "volumeMounts": [
                {"name": "tmp", "mountPath": "/tmp"},
                {"name": "plugins", "mountPath": "/home/argocd/cmp-server/plugins"},
            ],
        }],
        "volumes": STOCK_VOLUMES.map(|name| json!({"name": name, "emptyDir": {}})),
    })
}
