//! The hub's rules, on a fleet of four.

use serde_json::{Value, json};

use crate::support::*;

const FLEET: &str = r#"
apiVersion: v1
kind: List
items:
- apiVersion: &v1 cluster.open-cluster-management.io/v1
  kind: ManagedCluster
  metadata: {name: a, labels: {name: a, env: prod, nodes: "12", cluster.open-cluster-management.io/clusterset: blue}}
  status:
    clusterClaims: [{name: id.k8s.io, value: one}, {name: clusterset.k8s.io, value: east}, {name: cores, value: "64"}]
    conditions: [{type: Up, status: "True"}]
    allocatable: {cpu: 7500m}
    capacity: {cpu: "8"}
- apiVersion: *v1
  kind: ManagedCluster
  metadata: {name: b, labels: {name: b, env: dev, nodes: many}}
  status:
    clusterClaims: [{name: cluster.clusterset.k8s.io, value: one}, {name: clusterset.k8s.io, value: east}]
    conditions: [{type: Up, status: "False"}]
    allocatable: {cpu: "16"}
    capacity: {cpu: "16"}
- apiVersion: *v1
  kind: ManagedCluster
  metadata: {name: c, labels: {env: prod, nodes: "007"}}
  spec: {taints: [{key: repair, value: x, effect: NoSelect, timeAdded: "2026-01-01T00:00:00Z"}]}
  status: {clusterClaims: [{name: clusterset.k8s.io, value: west}]}
- {apiVersion: *v1, kind: ManagedCluster, metadata: {name: d, labels: {env: dev}}, spec: {taints: [{key: new, effect: NoSelectIfNew}]}}
- {apiVersion: *v1, kind: ManagedCluster, metadata: {name: gone, deletionTimestamp: "2026-01-01T00:00:00Z"}}
- {apiVersion: &v2 cluster.open-cluster-management.io/v1beta2, kind: ManagedClusterSet, metadata: {name: blue}}
- {apiVersion: *v2, kind: ManagedClusterSet, metadata: {name: global}, spec: {clusterSelector: {selectorType: LabelSelector, labelSelector: {}}}}
- {apiVersion: *v2, kind: ManagedClusterSetBinding, metadata: {name: global, namespace: hub}}
- {apiVersion: *v2, kind: ManagedClusterSetBinding, metadata: {name: blue, namespace: hub}}
"#;

fn sandbox(generator: &str, hub_objects: &str) -> Sandbox {
    let sandbox = Sandbox::with_generator(generator);
    sandbox.write("fleet.yaml", format!("{FLEET}---\n{hub_objects}"));
    sandbox
}

fn preview(sandbox: &Sandbox, options: &[&str]) -> Output {
    sandbox.run(&[&["preview", ".", "--inventory", "fleet.yaml"], options].concat())
}

/// A policy's clusters, with `!` for enforce and `?` for undetermined.
fn reach(policy: &Value) -> String {
    let name = |cluster: &Value| cluster["name"].as_str().unwrap().to_string();
    let present = items(&policy["clusters"]).iter().map(|cluster| {
        name(cluster)
            + if cluster["remediationAction"] == "enforce" {
                "!"
            } else {
                ""
            }
    });
    present
        .chain(
            items(&policy["undetermined"])
                .iter()
                .map(|cluster| name(cluster) + "?"),
        )
        .collect::<Vec<_>>()
        .join(" ")
}

fn first_reach(sandbox: &Sandbox, options: &[&str]) -> String {
    reach(
        &preview(sandbox, &[&["--format", "json"], options].concat())
            .ok()
            .json()["policies"][0],
    )
}

fn one_policy(fields: &str) -> String {
    policies(&format!(
        "{{name: p, manifests: [{{path: cm.yaml}}], {fields}}}"
    ))
}

fn with_placement(spec: &str) -> Sandbox {
    let placement = format!(
        "{{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, metadata: {{name: x, namespace: hub}}, spec: {{{spec}}}}}"
    );
    sandbox(&one_policy("placement: {placementName: x}"), &placement)
}

#[test]
fn generated_placements_reach_their_clusters() {
    let all = "tolerations: [{operator: Exists}]";
    let cases = [
        ("placement: {labelSelector: env=prod}", "a"),
        (
            &format!("placement: {{labelSelector: 'nodes>6', {all}}}"),
            "a c",
        ),
        (
            &format!("placement: {{labelSelector: 'nodes<8', {all}}}"),
            "c",
        ),
        ("placement: {claimSelector: 'cores>32'}", "a"),
        (
            "placement: {claimSelector: {clusterset.k8s.io: east}, labelSelector: env=dev}",
            "b",
        ),
        ("placement: {clusterSets: [blue]}", "a"),
        ("placement: {clusterSets: [unbound]}", ""),
        (
            "placement: {tolerations: [{key: repair, value: x}]}",
            "a b c d?",
        ),
        (
            "placement: {labelSelector: env=prod, numberOfClusters: 1}",
            "a",
        ),
        (
            "placement: {labelSelector: name, numberOfClusters: 1}",
            "a? b?",
        ),
        ("placement: {numberOfClusters: 0}", ""),
        (
            "placement: {labelSelector: name}, enforcementPlacement: {labelSelector: env=dev}",
            "a b!",
        ),
        (
            "placement: {labelSelector: name}, remediationAction: informonly, enforcementPlacement: {labelSelector: name}",
            "a b",
        ),
        (
            "placement: {labelSelector: name}, remediationAction: enforce",
            "a! b!",
        ),
        ("placement: {placementName: nowhere}", "a? b? c? d? gone?"),
        ("disabled: true", ""),
    ];
    for (fields, expected) in cases {
        assert_eq!(
            first_reach(&sandbox(&one_policy(fields), ""), &[]),
            expected,
            "{fields}"
        );
    }
    let unbound = one_policy("").replace("namespace: hub", "namespace: other");
    preview(&sandbox(&unbound, ""), &[])
        .ok()
        .prints("reaches no cluster")
        .prints("no ManagedClusterSetBinding");
}

#[test]
fn placements_from_the_hub_follow_its_rules() {
    let cel = |source: &str| {
        format!(
            "predicates: [{{requiredClusterSelector: {{celSelector: {{celExpressions: ['{source}']}}}}}}]"
        )
    };
    let labels =
        |selector: &str| format!("{{requiredClusterSelector: {{labelSelector: {selector}}}}}");
    let by_cpu = "prioritizerPolicy: {mode: Exact, configurations: [{scoreCoordinate: {builtIn: ResourceAllocatableCPU}}]}";
    let named = labels("{matchExpressions: [{key: name, operator: Exists}]}");
    let cases = [
        (
            format!(
                "predicates: [{}, {}]",
                labels("{matchLabels: {name: a}}"),
                labels("{matchLabels: {name: b}}")
            ),
            "a b",
        ),
        (
            format!(
                "predicates: [{named}, {}]",
                labels("{matchLabels: {env: a b}}")
            ),
            "",
        ),
        (
            format!("predicates: [{}]", labels("{env: prod}")),
            "a? b? c? d? gone?",
        ),
        ("tolerations: [{operator: Exists, value: x}]".into(), ""),
        (
            "tolerations: [{key: repair, operator: exists}]".into(),
            "a b d?",
        ),
        (
            "tolerations: [{operator: Exists, tolerationSeconds: 60}]".into(),
            "a b c? d?",
        ),
        (
            format!(
                "predicates: [{named}], numberOfClusters: 1, prioritizerPolicy: {{mode: Exact}}"
            ),
            "a",
        ),
        (
            format!("predicates: [{named}], numberOfClusters: 1, {by_cpu}"),
            "b",
        ),
        (cel(r#"managedCluster.metadata.labels["name"] != "a""#), "b"),
        (
            cel(r#"managedCluster.metadata.name.upperAscii() == "A""#),
            "a",
        ),
        (cel(r#"managedCluster.scores("x").size() > 0"#), "a? b? d?"),
        (cel("true || nosuch(1)"), "a? b? d?"),
        (
            cel(r#"managedCluster.metadata.name.matches("^\\w$") && matches("b", "b")"#),
            "a b d?",
        ),
        (
            cel(r#"managedCluster.metadata.name.matches("(?x) a")"#),
            "a? b? d?",
        ),
        (
            cel("true || int(managedCluster.metadata.name) + 1 > 3.0"),
            "",
        ),
        ("tolerations: [{key: '', operator: Exists}]".into(), ""),
        (cel("1 < 2.0"), ""),
        (cel("1 +"), ""),
    ];
    for (spec, expected) in cases {
        assert_eq!(first_reach(&with_placement(&spec), &[]), expected, "{spec}");
    }
    let timed =
        with_placement("tolerations: [{key: repair, operator: Exists, tolerationSeconds: 60}]");
    assert_eq!(
        first_reach(&timed, &["--now", "2026-01-01T00:00:59Z"]),
        "a b c d?"
    );
    assert_eq!(
        first_reach(&timed, &["--now", "2026-01-01T00:01:00Z"]),
        "a b d?"
    );
    preview(&with_placement(&cel("1 +")), &[])
        .ok()
        .prints("Placement hub/x selects nothing");
}

#[test]
fn rules_ignore_sets_and_taints() {
    let cases = [
        ("", "a b c d"),
        (
            "clusterSelector: {matchLabels: {env: dev}}, clusters: [{name: a}, {name: c}]",
            "a",
        ),
        ("clusterConditions: [{type: Up, status: 'True'}]", "a c d"),
        ("clusterReplicas: 1", "a? b? c? d?"),
        ("clusterReplicas: 1, resourceHint: {type: cpu}", "b"),
        ("schedulerName: other", "a? b? c? d? gone?"),
    ];
    for (spec, expected) in cases {
        let rule = format!(
            "{{apiVersion: apps.open-cluster-management.io/v1, kind: PlacementRule, metadata: {{name: x, namespace: hub}}, spec: {{{spec}}}}}"
        );
        assert_eq!(
            first_reach(
                &sandbox(&one_policy("placement: {placementRuleName: x}"), &rule),
                &[]
            ),
            expected,
            "{spec}"
        );
    }
}

#[test]
fn a_set_places_its_members_but_for_exclusions() {
    let sandbox = sandbox(
        &format!(
            "{}policySetDefaults: {{placement: {{labelSelector: name}}}}",
            one_policy("policySets: [s]")
        ),
        "",
    );
    assert_eq!(first_reach(&sandbox, &[]), "a b");
    let rendered = sandbox.run(&["gen.yaml"]).ok().stdout.replace(
        "    policies:",
        "    exclusions: [{policyName: p, clusterNames: [a]}]\n    policies:",
    );
    let output = sandbox.pipe(
        &[
            "preview",
            "-",
            "--inventory",
            "fleet.yaml",
            "--format",
            "json",
        ],
        &rendered,
    );
    assert_eq!(reach(&output.ok().json()["policies"][0]), "b");
}

#[test]
fn findings_and_explanations_name_the_cause() {
    let policy = |name: &str, fields: &str| {
        format!("{{name: {name}, manifests: [{{path: cm.yaml, name: same}}], {fields}}}")
    };
    let list = [
        policy("p", "placement: {labelSelector: env=prod}"),
        policy(
            "q",
            "placement: {labelSelector: name}, dependencies: [{name: p}]",
        ),
    ];
    let sandbox = sandbox(&policies(&list.join(",")), "");
    let findings = preview(&sandbox, &["--format", "json"]).ok().json()["findings"].take();
    let summary: Vec<_> = items(&findings)
        .iter()
        .map(|finding| json!([finding["kind"], finding["clusters"]]))
        .collect();
    assert_eq!(
        json!(summary),
        json!([
            ["missing-dependency", ["b"]],
            ["template-collision", ["a"]],
            ["repeated-id", ["a", "b"]]
        ])
    );
    preview(&sandbox, &["--cluster", "b"])
        .ok()
        .prints("it needs `env=prod`, but the label is `dev`")
        .prints("ID: one, ClusterSet ID: east");
    preview(&sandbox, &["--policy", "hub/p"])
        .ok()
        .prints("the taint `repair` is not tolerated");
    preview(&sandbox, &["--cluster", "nowhere"]).refused();
    assert_eq!(
        items(
            &preview(&sandbox, &["--clusterset-id", "east", "--format", "json"])
                .ok()
                .json()["clusters"]
        )
        .len(),
        2
    );
    preview(&sandbox, &["--clusterset-id", "west"])
        .refused()
        .says("has no cluster ID");
}

#[test]
fn a_spoke_reports_claims_as_its_agent_does() {
    let entry = |kind: &str, name: &str, value: &str, labels: &str| {
        let group = if kind == "ClusterClaim" {
            "cluster.open-cluster-management.io"
        } else {
            "about.k8s.io"
        };
        format!(
            "---\n{{apiVersion: {group}/v1alpha1, kind: {kind}, metadata: {{name: {name}, labels: {{{labels}}}}}, spec: {{value: {value}}}}}\n"
        )
    };
    let sandbox = sandbox(
        &one_policy("placement: {claimSelector: 'zone=north,id.k8s.io'}"),
        "",
    );
    let reach_with = |spoke: String, options: &[&str]| {
        sandbox.write(
            "spoke.yaml",
            spoke + &entry("ClusterClaim", "id.k8s.io", "x", ""),
        );
        first_reach(&sandbox, &[&["--spoke", "b=spoke.yaml"], options].concat())
    };
    let (claim, gate) = (
        entry("ClusterClaim", "zone", "north", ""),
        ["--feature-gates", "ClusterProperty=true"],
    );
    let property =
        |labels: &str| claim.clone() + &entry("ClusterProperty", "zone", "south", labels);
    assert_eq!(reach_with(property(""), &[]), "b");
    assert_eq!(reach_with(property(""), &gate), "");
    assert_eq!(
        reach_with(property("open-cluster-management.io/spoke-only: ''"), &gate),
        "b"
    );
    let crowded = |count: usize| {
        claim.clone()
            + &(0..count)
                .map(|n| entry("ClusterClaim", &format!("c{n}"), "x", ""))
                .collect::<String>()
    };
    assert_eq!(
        (reach_with(crowded(19), &[]), reach_with(crowded(20), &[])),
        ("b".into(), "".into())
    );
}

#[test]
fn without_cluster_sets_a_match_is_undetermined() {
    let sandbox = sandbox(&one_policy("placement: {labelSelector: env=prod}"), "");
    sandbox.write(
        "fleet.yaml",
        &FLEET[..FLEET.find("- {apiVersion: &v2").unwrap()],
    );
    assert_eq!(first_reach(&sandbox, &[]), "a?");
}

#[test]
fn a_binding_on_the_hub_counts_too() {
    let bound = sandbox(
        &one_policy("placement: {labelSelector: env=dev, tolerations: []}"),
        "",
    )
    .run(&["gen.yaml"])
    .ok()
    .stdout;
    assert_eq!(
        first_reach(
            &sandbox(&one_policy("generatePolicyPlacement: false"), &bound),
            &[]
        ),
        "b d?"
    );
}
