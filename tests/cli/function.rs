//! ResourceLists on standard input. `tests/hosts` runs the real kustomize and kpt.

use serde_json::{Value, json};

use crate::support::*;

const HEAD: &str = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n";

fn config() -> Value {
    objects(&policies("{name: a, manifests: [{path: cm.yaml}]}")).remove(0)
}

fn kinds(list: &Value) -> Vec<&str> {
    items(&list["items"])
        .iter()
        .map(|item| item["kind"].as_str().unwrap())
        .collect()
}

/// An item as kpt passes it to a container, where no file can be read.
fn in_package(mut object: Value, path: &str) -> Value {
    object["metadata"]["annotations"] = json!({
        "internal.config.kubernetes.io/path": path,
        "internal.config.kubernetes.io/package-path": "/no/such/host/directory",
        "config.kubernetes.io/local-config": "true",
    });
    object
}

#[test]
fn items_pass_through_as_text() {
    let item = "  # Keep me.\n  - apiVersion: v1 # and me\n    \
        kind: Pod\n    spec: {mode: 0755, a: &x yes, b: *x}\n\n";
    let output = Sandbox::with_generator("")
        .pipe(
            &[],
            &format!("{HEAD}items:\n{item}functionConfig: {}\n", config()),
        )
        .ok()
        .prints(item);
    assert_eq!(
        kinds(&output.objects()[0]),
        ["Pod", "Policy", "Placement", "PlacementBinding"]
    );
}

#[test]
fn json_works_and_generators_may_be_items() {
    let list = json!({
        "apiVersion": "config.kubernetes.io/v1",
        "kind": "ResourceList",
        "items": [config()],
        "functionConfig": {"kind": "ConfigMap"},
    });
    let answer = Sandbox::with_generator("")
        .pipe(&[], &list.to_string())
        .ok()
        .objects()
        .remove(0);
    assert_eq!(
        kinds(&answer),
        ["PolicyGenerator", "Policy", "Placement", "PlacementBinding"]
    );
    assert_eq!(
        (&answer["items"][0], &answer["results"]),
        (&config(), &json!([]))
    );
}

#[test]
fn an_error_returns_the_items_and_says_where_it_is() {
    let list = json!({"kind": "ResourceList", "items": [in_package(config(), "gen.yaml")]});
    let output = Sandbox::with_generator("")
        .pipe(&[], &serde_yaml::to_string(&list).unwrap())
        .exits(1)
        .says("-C DIR");
    let answer = &output.objects()[0];
    assert_eq!(answer["items"], list["items"]);
    let result = &answer["results"][0];
    assert_eq!(result["severity"], "error");
    let message = result["message"].as_str().unwrap();
    assert!(message.starts_with("gen.yaml:9:"), "{message}");
    Sandbox::new(&[])
        .pipe(&[], &format!("{HEAD}items: []\n"))
        .exits(1)
        .says("is a PolicyGenerator");
}

#[test]
fn a_package_needs_no_disk() {
    let mut generator = config();
    generator["policies"][0]["manifests"] = json!([{"path": "app"}]);
    let items = [
        in_package(generator, "gen.yaml"),
        in_package(
            json!({"resources": ["cm.yaml"], "namespace": "moved"}),
            "app/kustomization.yaml",
        ),
        in_package(objects(CONFIG_MAP).remove(0), "app/cm.yaml"),
    ];
    let answer = Sandbox::new(&[])
        .pipe(
            &[],
            &json!({"kind": "ResourceList", "items": items}).to_string(),
        )
        .ok()
        .objects()
        .remove(0);
    let policy = &answer["items"][3];
    assert_eq!(
        wrapped(policy)[0]["metadata"],
        json!({"name": "motd", "namespace": "moved"})
    );
    assert_eq!(
        policy["metadata"]["annotations"]["config.kubernetes.io/path"],
        "generated/gen/policy_a.yaml"
    );
    assert!(!policy.to_string().contains("/no/such"));
}

fn pipe_items(items: &[Value]) -> Output {
    let list = json!({"kind": "ResourceList", "items": items});
    Sandbox::new(&[]).pipe(&[], &list.to_string())
}

/// A generator and its manifest, as kpt passes them to a container.
fn small_package() -> [Value; 2] {
    let manifest = objects(CONFIG_MAP).remove(0);
    [
        in_package(config(), "gen.yaml"),
        in_package(manifest, "cm.yaml"),
    ]
}

#[test]
fn both_names_of_the_resource_id_show_that_there_are_selectors() {
    for domain in ["internal.config.k8s.io", "internal.config.kubernetes.io"] {
        let mut items = small_package();
        for item in &mut items {
            item["metadata"]["annotations"][format!("{domain}/kpt-resource-id")] = json!("0");
        }
        pipe_items(&items).exits(1).says("withheld-source");
        vouch(&mut items[0], "nothing-unselected");
        pipe_items(&items).ok().says("orphaned-output");
    }
    pipe_items(&small_package())
        .ok()
        .never_shows("orphaned-output");
}

fn vouch(generator: &mut Value, statement: &str) {
    let key = format!("generator.policy.open-cluster-management.io/{statement}");
    generator["metadata"]["annotations"][key] = json!("true");
}

#[test]
fn an_unseen_directory_is_a_manifest_only_if_nothing_in_it_is_ignored() {
    let [mut generator, manifest] = small_package();
    generator["policies"][0]["manifests"] = json!([{"path": "app"}]);
    let mut items = [generator, in_package(manifest, "app/cm.yaml")];
    pipe_items(&items).exits(1).says("hides a file in `app`");

    // A container may happen to have a directory with the name of the host's.
    let unrelated = tempfile::tempdir().unwrap();
    for item in &mut items {
        let annotations = &mut item["metadata"]["annotations"];
        annotations["internal.config.kubernetes.io/package-path"] = json!(unrelated.path());
    }
    pipe_items(&items).exits(1).says("hides a file in `app`");

    vouch(&mut items[0], "nothing-ignored");
    pipe_items(&items)
        .ok()
        .prints("generated/gen/policy_a.yaml");
}

#[test]
fn an_unseen_kustomization_cannot_change_which_file_is_read() {
    let [generator, manifest] = small_package();
    let mut items = vec![in_package(generator, "app/gen.yaml"), manifest.clone()];
    pipe_items(&items).ok();
    items.push(in_package(manifest, "app/cm.yaml"));
    pipe_items(&items)
        .exits(1)
        .says("hides a kustomization in `app`");
}

#[test]
fn thousands_of_generators_take_linear_time() {
    let [template, manifest] = small_package();
    let mut items = vec![manifest];
    for number in 0..5000 {
        let name = format!("g{number}");
        let mut generator = in_package(template.clone(), &format!("{name}.yaml"));
        generator["metadata"]["name"] = json!(name);
        generator["policies"][0]["name"] = json!(name);
        items.push(generator);
    }
    let list = json!({"kind": "ResourceList", "items": items});
    let sandbox = Sandbox::new(&[("list.json", &list.to_string())]);
    // This takes a few seconds, and searching the items for each generator takes over a minute.
    let output = sandbox.host(
        "sh",
        &["-c", "ulimit -t 30; exec policy-generator < list.json"],
    );
    assert_eq!(
        output.ok().stdout.matches("kind: PlacementBinding").count(),
        5000
    );
}
