//! What `diff` takes for a difference, and which clusters it names.

use serde_json::json;

use crate::support::*;

/// Diffs two generators of one policy. Each pair has the old side first.
fn diff(fields: [&str; 2], manifests: [&str; 2], options: &[&str]) -> Output {
    let sandbox = Sandbox::new(&[]);
    for (index, side) in ["old", "new"].into_iter().enumerate() {
        let policy = format!(
            "{{name: a, manifests: [{{path: m.yaml}}], {}}}",
            fields[index]
        );
        sandbox.write(&format!("{side}/gen.yaml"), policies(&policy));
        sandbox.write(&format!("{side}/m.yaml"), manifests[index]);
    }
    sandbox.run(&[&["diff", "old/gen.yaml", "new/gen.yaml"], options].concat())
}

/// Diffs two sources in a copy of `examples/fleet`.
fn diff_on_fleet(sandbox: &Sandbox, old: &str, new: &str, format: &str) -> Output {
    let format = format!("--format={format}");
    sandbox.run(&["diff", old, new, "--inventory=inventory.yaml", &format])
}

#[test]
fn spelling_and_key_order_are_no_difference() {
    let fields = [
        "placement: {labelSelector: 'b in (z,x),a=1'}, namespaceSelector: {matchLabels: {t: x}}",
        "placement: {labelSelector: \
           {matchLabels: {a: 1}, matchExpressions: [{key: b, operator: In, values: [z, x]}]}}, \
         namespaceSelector: {matchExpressions: [{key: t, operator: In, values: [x]}]}",
    ];
    let manifests = [
        "{kind: Pod, apiVersion: v1, n: 0x10}",
        "{apiVersion: 'v1', n: 16, kind: Pod}",
    ];
    diff(fields, manifests, &[]).ok().prints("No differences");

    let everywhere = ["", "placement: {labelSelector: {matchLabels: {}}}"];
    diff(everywhere, [CONFIG_MAP; 2], &[]).ok();
}

#[test]
fn a_comma_in_a_value_is_not_two_values() {
    let rule = |values: &str| {
        let requirement = format!("{{key: env, operator: In, values: {values}}}");
        format!("placement: {{clusterSelector: {{matchExpressions: [{requirement}]}}}}")
    };
    diff([&rule("[a, b]"), &rule("['a,b']")], [CONFIG_MAP; 2], &[])
        .exits(1)
        .prints("changed PlacementRule");
}

#[test]
fn a_change_is_shown_down_to_the_field() {
    let manifests = [CONFIG_MAP, &CONFIG_MAP.replace("hello", "bye")];
    let output = diff(["", ""], manifests, &["--format", "json"])
        .exits(1)
        .json();
    assert_eq!(items(&output["objects"]).len(), 1);
    let field = &output["objects"][0]["fields"][0];
    let path = field["path"].as_str().unwrap();
    assert!(
        path.ends_with("[ConfigMap ops/motd].objectDefinition.data.text"),
        "{path}"
    );
    assert_eq!(field["old"], "hello");
    assert_eq!(field["new"], "bye");

    diff(["", "generatePolicyPlacement: false"], [CONFIG_MAP; 2], &[])
        .exits(1)
        .prints("removed PlacementBinding hub/binding-a");
    diff(["", "severity: x"], [CONFIG_MAP; 2], &[]).exits(2);
}

#[test]
fn secrets_are_masked_in_every_format() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter1}}";
    let list =
        "{apiVersion: v1, kind: SecretList, metadata: {name: s}, items: [{data: {a: hunter1}}]}";
    let raw = format!("object-templates-raw: |\n  - objectDefinition:\n      {secret}\n");
    let annotation = "annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter1}";
    let applied = secret.replace("name: s", &format!("name: s, {annotation}"));
    let cases = [
        ("as last applied", [secret, &applied]),
        ("changed", [secret, &secret.replace("hunter1", "hunter2")]),
        ("added", [CONFIG_MAP, secret]),
        ("in a list", [CONFIG_MAP, list]),
        ("in raw text", [&raw, &raw.replace("hunter1", "hunter2")]),
    ];
    for (case, manifests) in cases {
        for format in ["text", "json", "markdown"] {
            let output = diff(["", ""], manifests, &["--format", format]);
            let shown = format!("{}{}", output.stdout, output.stderr);
            let row = format!("{case}, as {format}:\n{shown}");
            assert_eq!(output.code, Some(1), "{row}");
            assert!(output.stdout.contains("(hidden)"), "{row}");
            assert!(!shown.contains("hunter"), "{row}");
        }
    }
}

#[test]
fn users_text_stays_inside_its_code_block() {
    let hostile = CONFIG_MAP.replace("hello", "\"a\\n````\\n# heading\"");
    diff(["", ""], [CONFIG_MAP, &hostile], &["--format", "markdown"])
        .exits(1)
        .prints("`````diff\n")
        .prints("+ # heading\n`````\n");
}

#[test]
fn losses_that_prune_come_first() {
    let sandbox = Sandbox::copy_of("examples/fleet");
    let output = diff_on_fleet(&sandbox, "before", "after", "json")
        .exits(1)
        .json();
    let [first, second] = items(&output["policies"]) else {
        panic!("{output}")
    };
    assert_eq!(first["name"], "team-namespace");
    assert_eq!(first["pruned"], json!(["dev-1"]));
    assert_eq!(first["lost"], json!(["dev-1"]));
    assert_eq!(second["enforced"], json!(["prod-1"]));
    assert_eq!(second["noLongerEnforced"], json!(["dev-1"]));

    diff_on_fleet(&sandbox, "after", "before", "text")
        .exits(1)
        .prints("reaches 1 cluster, where it is enforced: dev-1")
        .never_shows("PRUNES");
}

#[test]
fn removing_a_placement_names_the_clusters() {
    let sandbox = Sandbox::copy_of("examples/fleet");
    sandbox.replace(
        "after/policy-generator.yaml",
        "labelSelector: env=prod",
        "placementName: placement-team-namespace",
    );
    diff_on_fleet(&sandbox, "before", "after", "text")
        .exits(1)
        .prints("PRUNES objects on 2 clusters");
}

#[test]
fn enforcing_one_more_template_names_the_clusters() {
    let sandbox = Sandbox::copy_of("examples/fleet");
    for (side, action) in [("before", "inform"), ("after", "enforce")] {
        let body = format!(
            "\
policyDefaults: {{namespace: policies}}
policies:
- name: a
  consolidateManifests: false
  placement: {{labelSelector: canary}}
  manifests:
  - {{path: namespace.yaml, remediationAction: enforce}}
  - {{path: quota.yaml, remediationAction: {action}}}"
        );
        sandbox.write(&format!("{side}/policy-generator.yaml"), generator(&body));
    }
    diff_on_fleet(&sandbox, "before", "after", "text")
        .exits(1)
        .prints("turns to enforce on 1 cluster: dev-1");
}

/// A placement on `env`, with a binding of the policy `elsewhere` that has this `metadata`.
fn bound_placement(env: &str, metadata: &str) -> String {
    format!(
        "\
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {{name: p, namespace: policies}}
spec:
  predicates: [{{requiredClusterSelector: {{labelSelector: {{matchLabels: {{env: {env}}}}}}}}}]
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata: {metadata}
placementRef: {{apiGroup: cluster.open-cluster-management.io, kind: Placement, name: p}}
subjects: [{{apiGroup: policy.open-cluster-management.io, kind: Policy, name: elsewhere}}]
"
    )
}

#[test]
fn a_policy_outside_the_sources_moves_with_its_placement() {
    let sandbox = Sandbox::copy_of("examples/fleet");
    for env in ["dev", "edge"] {
        let objects = bound_placement(env, "{name: b, namespace: policies}");
        sandbox.write(&format!("{env}.yaml"), objects);
    }
    let output = diff_on_fleet(&sandbox, "dev.yaml", "edge.yaml", "json");
    let policy = &output.exits(1).json()["policies"][0];
    assert_eq!(policy["name"], "elsewhere");
    assert_eq!(policy["lost"], json!(["dev-1"]));
    assert_eq!(policy["gained"], json!(["edge-1"]));
}

#[test]
fn a_binding_without_a_namespace_is_not_ignored() {
    let sandbox = Sandbox::copy_of("examples/fleet");
    let built = sandbox.run(&["build", "before"]).ok().stdout;
    let added = bound_placement("dev", "{name: b}");
    sandbox.write("new.yaml", format!("{built}---\n{added}"));
    diff_on_fleet(&sandbox, "before", "new.yaml", "text")
        .exits(2)
        .says("has no namespace");
    sandbox
        .run(&["preview", "new.yaml", "--inventory", "inventory.yaml"])
        .refused()
        .says("has no namespace");
}
