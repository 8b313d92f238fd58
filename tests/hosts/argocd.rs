//! The recipes of `examples/argocd`, under the real repo server and the real API server.

use serde_json::{Value, json};

use crate::argocd_client::generate_manifests;
use crate::argocd_pod::Pod;
use crate::argocd_recipe::{KUSTOMIZE_PLUGIN, Recipe, SIDECAR};
use crate::git::commit;
use crate::server::ApiServer;
use crate::support::*;

fn assert_serves_the_ztp_example(recipe: &Recipe) {
    let pod = Pod::start(recipe);
    let project = Sandbox::copy_of("examples/ztp");
    let built = project.run(&["build", "policies"]).ok();
    let expected = built.prints("kind: Policy\n").objects();
    // The server remembers which commit a branch names, so each state is a repository of its own.
    let serve = |path: &str, old: &str, new: &str| {
        let project = Sandbox::copy_of("examples/ztp");
        project.replace(path, old, new);
        commit(&project);
        generate_manifests(pod.port, recipe, &project)
    };

    commit(&project);
    let served = generate_manifests(pod.port, recipe, &project);
    assert_eq!(served.as_ref(), Ok(&expected));

    // Only the real kustomize builds `images`, so the container has to have one.
    let handed_over = "images: [{name: unused, newTag: v1}]\nresources:";
    let served = serve("policies/kustomization.yaml", "resources:", handed_over);
    assert_eq!(served, Ok(expected));

    let complaint = serve("policies/common.yaml", "manifests:", "manifest:").unwrap_err();
    assert!(complaint.contains("common.yaml:13"), "{complaint}");
}

#[test]
fn the_sidecar_serves_upstream() {
    assert_serves_the_ztp_example(&Recipe::upstream(SIDECAR));
}

#[test]
fn the_sidecar_serves_openshift() {
    assert_serves_the_ztp_example(&Recipe::openshift(SIDECAR));
}

#[test]
fn the_kustomize_plugin_serves_upstream() {
    assert_serves_the_ztp_example(&Recipe::upstream(KUSTOMIZE_PLUGIN));
}

#[test]
fn the_kustomize_plugin_serves_openshift() {
    assert_serves_the_ztp_example(&Recipe::openshift(KUSTOMIZE_PLUGIN));
}

#[test]
fn every_patched_pod_is_admitted_as_restricted() {
    let server = ApiServer::start();
    let kubectl = |line: &str, input: &str| server.kubectl(&Vec::from_iter(line.split(' ')), input);
    for line in [
        "create namespace argocd",
        "label namespace argocd pod-security.kubernetes.io/enforce=restricted",
        "create serviceaccount default -n argocd",
    ] {
        kubectl(line, "").ok();
    }
    let submit = |spec: &Value| {
        let pod =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec});
        let line = "create --dry-run=server --validate=strict -n argocd -f -";
        kubectl(line, &pod.to_string())
    };
    for name in [SIDECAR, KUSTOMIZE_PLUGIN] {
        for Recipe { mut pod, .. } in [Recipe::upstream(name), Recipe::openshift(name)] {
            submit(&pod).ok().prints("pod/a created");
            // OpenShift refuses a user from outside the namespace's range.
            assert!(!pod.to_string().contains("runAsUser"), "{pod}");

            pod["initContainers"][0]["securityContext"] = json!({"runAsUser": 65534});
            submit(&pod)
                .exits(1)
                .says("violates PodSecurity \"restricted")
                .says("install-policy-generator");
        }
    }
}

/// The kubelet, which no test runs, holds `runAsNonRoot` against the image.
#[test]
fn the_user_of_the_image_is_a_number_other_than_root() {
    let image = std::fs::read_to_string(repository("Containerfile")).unwrap();
    let user = image.lines().find_map(|line| line.strip_prefix("USER "));
    let user = user.unwrap().split(':').next().unwrap();
    assert!(user.parse::<u32>().is_ok_and(|id| id != 0), "{user}");
}
