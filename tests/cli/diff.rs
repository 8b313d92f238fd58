use serde_json::json;

use crate::support::*;

/// Diffs two generators of one policy with these fields, whose manifests are `old.yaml` and `new.yaml`.
fn diff(fields: [&str; 2], manifests: [&str; 2], options: &[&str]) -> Output {
    let sandbox = Sandbox::new(&[]);
    for (side, (fields, manifest)) in ["old", "new"]
        .into_iter()
        .zip(fields.into_iter().zip(manifests))
    {
        sandbox.write(
            &format!("{side}/gen.yaml"),
            policies(&format!(
                "{{name: a, manifests: [{{path: m.yaml}}], {fields}}}"
            )),
        );
        sandbox.write(&format!("{side}/m.yaml"), manifest);
    }
    sandbox.run(&[&["diff", "old/gen.yaml", "new/gen.yaml"], options].concat())
}

#[test]
fn spelling_and_key_order_are_no_difference() {
    let fields = [
        "placement: {labelSelector: 'b in (z,x),a=1'}, namespaceSelector: {matchLabels: {t: x}}",
        "placement: {labelSelector: {matchLabels: {a: 1}, matchExpressions: [{key: b, operator: In, values: [z, x]}]}}, \
         namespaceSelector: {matchExpressions: [{key: t, operator: In, values: [x]}]}",
    ];
    diff(
        fields,
        [
            "{kind: Pod, apiVersion: v1, n: 0x10}",
            "{apiVersion: 'v1', n: 16, kind: Pod}",
        ],
        &[],
    )
    .ok()
    .prints("No differences");
    diff(
        ["", "placement: {labelSelector: {matchLabels: {}}}"],
        [CONFIG_MAP; 2],
        &[],
    )
    .ok();
}

#[test]
fn a_change_is_shown_down_to_the_field() {
    let output = diff(
        ["", ""],
        [CONFIG_MAP, &CONFIG_MAP.replace("hello", "bye")],
        &["--format", "json"],
    )
    .exits(1)
    .json();
    let field = &output["objects"][0]["fields"][0];
    assert!(
        field["path"]
            .as_str()
            .unwrap()
            .ends_with("[ConfigMap ops/motd].objectDefinition.data.text")
    );
    assert_eq!(
        json!([field["old"], field["new"], items(&output["objects"]).len()]),
        json!(["hello", "bye", 1])
    );
    diff(["", "generatePolicyPlacement: false"], [CONFIG_MAP; 2], &[])
        .exits(1)
        .prints("removed PlacementBinding hub/binding-a");
    diff(["", "severity: x"], [CONFIG_MAP; 2], &[]).exits(2);
}

#[test]
fn secrets_are_masked_in_every_format() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter1}}";
    let raw = format!("object-templates-raw: |\n  - objectDefinition:\n      {secret}\n");
    let pairs = [
        [secret, &secret.replace("hunter1", "hunter2")],
        [CONFIG_MAP, secret],
        [
            CONFIG_MAP,
            "{apiVersion: v1, kind: SecretList, metadata: {name: s}, items: [{data: {a: hunter1}}]}",
        ],
        [&raw, &raw.replace("hunter1", "hunter2")],
    ];
    for (manifests, format) in pairs
        .into_iter()
        .flat_map(|pair| ["text", "json", "markdown"].map(|format| (pair, format)))
    {
        diff(["", ""], manifests, &["--format", format])
            .exits(1)
            .prints("(hidden)")
            .never_shows("hunter");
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
    let output = sandbox
        .run(&[
            "diff",
            "before",
            "after",
            "--inventory",
            "inventory.yaml",
            "--format",
            "json",
        ])
        .exits(1)
        .json();
    let [first, second] = items(&output["policies"]) else {
        panic!("{output}")
    };
    assert_eq!(
        json!([first["name"], first["pruned"], first["lost"]]),
        json!(["team-namespace", ["dev-1"], ["dev-1"]])
    );
    assert_eq!(
        json!([second["enforced"], second["noLongerEnforced"]]),
        json!([["prod-1"], ["dev-1"]])
    );
    let back = sandbox.run(&["diff", "after", "before", "--inventory", "inventory.yaml"]);
    back.exits(1)
        .prints("reaches 1 cluster: dev-1")
        .never_shows("PRUNES");
}

#[test]
fn removing_a_placement_or_enforcing_one_more_template_names_the_clusters() {
    let sandbox = Sandbox::copy_of("examples/fleet");
    let impact = || {
        sandbox
            .run(&["diff", "before", "after", "--inventory", "inventory.yaml"])
            .exits(1)
    };
    sandbox.replace(
        "after/policy-generator.yaml",
        "labelSelector: env=prod",
        "placementName: placement-team-namespace",
    );
    impact().prints("PRUNES objects on 2 clusters");
    for (side, action) in [("before", "inform"), ("after", "enforce")] {
        let manifests = format!(
            "{{path: namespace.yaml, remediationAction: enforce}}, {{path: quota.yaml, remediationAction: {action}}}"
        );
        let policy = format!(
            "{{name: a, consolidateManifests: false, placement: {{labelSelector: canary}}, manifests: [{manifests}]}}"
        );
        sandbox.write(
            &format!("{side}/policy-generator.yaml"),
            policies(&policy).replace("hub", "policies"),
        );
    }
    impact().prints("turns to enforce on 1 cluster: dev-1");
}

/// A placement on `env`, with a binding of the policy `elsewhere` that has this `metadata`.
fn bound_placement(env: &str, metadata: &str) -> String {
    format!(
        "apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {{name: p, namespace: policies}}
spec: {{predicates: [{{requiredClusterSelector: {{labelSelector: {{matchLabels: {{env: {env}}}}}}}}}]}}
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
        sandbox.write(
            &format!("{env}.yaml"),
            bound_placement(env, "{name: b, namespace: policies}"),
        );
    }
    let output = sandbox.run(&[
        "diff",
        "dev.yaml",
        "edge.yaml",
        "--inventory",
        "inventory.yaml",
        "--format",
        "json",
    ]);
    let policy = &output.exits(1).json()["policies"][0];
    assert_eq!(
        json!([policy["name"], policy["lost"], policy["gained"]]),
        json!(["elsewhere", ["dev-1"], ["edge-1"]])
    );
}

#[test]
fn a_binding_without_a_namespace_is_not_ignored() {
    let sandbox = Sandbox::copy_of("examples/fleet");
    let built = sandbox.run(&["build", "before"]).ok().stdout;
    sandbox.write(
        "new.yaml",
        format!("{built}---\n{}", bound_placement("dev", "{name: b}")),
    );
    sandbox
        .run(&[
            "diff",
            "before",
            "new.yaml",
            "--inventory",
            "inventory.yaml",
        ])
        .exits(2)
        .says("has no namespace");
    sandbox
        .run(&["preview", "new.yaml", "--inventory", "inventory.yaml"])
        .refused()
        .says("has no namespace");
}
