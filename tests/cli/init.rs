//! `init`.

use crate::support::*;

fn init(sandbox: &Sandbox, directory: &str) -> Output {
    sandbox.run(&["init", directory, "--selector", "env in (dev,prod),!canary"])
}

fn policy_names(sandbox: &Sandbox) -> Vec<String> {
    let mut policies = sandbox.run(&["build"]).ok().objects();
    policies.retain(|object| object["kind"] == "Policy");
    let name = |policy: &serde_json::Value| policy["metadata"]["name"].as_str().unwrap().into();
    policies.iter().map(name).collect()
}

#[test]
fn awkward_files_become_policies_that_pass_and_reach_clusters() {
    let long = format!("My App/{}.yaml", "x".repeat(80));
    let sandbox = Sandbox::new(&[
        ("My App/a_b.yaml", CONFIG_MAP),
        ("My App/a b.YML", CONFIG_MAP),
        (
            "My App/true.yaml",
            &CONFIG_MAP.replace("namespace: ops", "labels: {}"),
        ),
        (&long, CONFIG_MAP),
        ("My App/part/kustomization.yaml", "resources: [cm.yaml]"),
        ("My App/part/cm.yaml", CONFIG_MAP),
        ("My App/values.yaml", "replicas: 3"),
        ("My App/.hidden/cm.yaml", CONFIG_MAP),
    ]);
    init(&sandbox, "My App").ok().says("values.yaml");
    sandbox.run(&["check", "--strict"]).ok();
    assert_eq!(
        policy_names(&sandbox),
        ["a-b", "a-b-2", "part", "true", &"x".repeat(54)]
    );

    // The inventory binds no set to this namespace, so the binding that `init` wrote must do.
    let inventory = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    sandbox.write(
        "hub.txt",
        inventory.replace("namespace: policies", "namespace: other"),
    );
    let preview = sandbox.run(&["preview", "--inventory=hub.txt", "--format=json"]);
    for policy in items(&preview.ok().json()["policies"]) {
        let expected = serde_json::json!([{"name": "prod-1", "remediationAction": "inform"}]);
        assert_eq!(policy["clusters"], expected);
    }
}

#[test]
fn a_kustomization_is_wrapped_from_above() {
    let files = [
        ("app/kustomization.yaml", "resources: [cm.yaml]"),
        (
            "app/cm.yaml",
            &CONFIG_MAP.replace("namespace: ops", "labels: {}"),
        ),
    ];
    let sandbox = Sandbox::new(&files);
    init(&sandbox, "app").ok();
    sandbox.run(&["check", "--strict"]).ok();
    assert_eq!(policy_names(&sandbox), ["app"]);
}

#[test]
fn a_refusal_leaves_the_directory_as_it_was() {
    let cases = [
        ("hub.yaml", CONFIG_MAP, "overwrites nothing"),
        ("policy-generator.yaml", "", "overwrites nothing"),
        ("b.yaml", "kind: [", "yaml-syntax"),
        ("b.yaml", &policies(""), "is a PolicyGenerator already"),
        (
            "b.yaml",
            &CONFIG_MAP.replace("motd", "No Name"),
            "nothing was written",
        ),
    ];
    for (name, content, expected) in cases {
        let sandbox = Sandbox::new(&[("a.yaml", CONFIG_MAP), (name, content)]);
        let before = sandbox.files();
        init(&sandbox, ".").refused().says(expected);
        assert!(before == sandbox.files(), "{expected}");
    }
}

#[test]
fn it_needs_a_selector_that_selects_something() {
    let sandbox = Sandbox::new(&[("a.yaml", CONFIG_MAP)]);
    for options in [&[][..], &["--selector", " "], &["--selector", "a b"]] {
        sandbox.run(&[&["init", "."], options].concat()).exits(2);
    }
}
