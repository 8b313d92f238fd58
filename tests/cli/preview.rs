//! The hub's rules, on a fleet of four.

use serde_json::{Value, json};

use crate::support::*;

const CLUSTERS: &str = r#"
apiVersion: v1
kind: List
items:
- apiVersion: &v1 cluster.open-cluster-management.io/v1
  kind: ManagedCluster
  metadata:
    name: a
    labels: {name: a, env: prod, nodes: "12", cluster.open-cluster-management.io/clusterset: blue}
  status:
    clusterClaims:
    - {name: id.k8s.io, value: one}
    - {name: clusterset.k8s.io, value: east}
    - {name: cores, value: "64"}
    conditions: [{type: Up, status: "True"}]
    allocatable: {cpu: 7500m}
    capacity: {cpu: "8"}
- apiVersion: *v1
  kind: ManagedCluster
  metadata: {name: b, labels: {name: b, env: dev, nodes: many}}
  status:
    clusterClaims:
    - {name: cluster.clusterset.k8s.io, value: one}
    - {name: clusterset.k8s.io, value: east}
    conditions: [{type: Up, status: "False"}]
    allocatable: {cpu: "16"}
    capacity: {cpu: "16"}
- apiVersion: *v1
  kind: ManagedCluster
  metadata: {name: c, labels: {env: prod, nodes: "007"}}
  spec: {taints: [{key: repair, value: x, effect: NoSelect, timeAdded: "2026-01-01T00:00:00Z"}]}
  status: {clusterClaims: [{name: clusterset.k8s.io, value: west}]}
- apiVersion: *v1
  kind: ManagedCluster
  metadata: {name: d, labels: {env: dev}}
  spec: {taints: [{key: new, effect: NoSelectIfNew}]}
- apiVersion: *v1
  kind: ManagedCluster
  metadata: {name: gone, deletionTimestamp: "2026-01-01T00:00:00Z"}
"#;

const CLUSTER_SETS: &str = "
apiVersion: v1
kind: List
items:
- apiVersion: &v2 cluster.open-cluster-management.io/v1beta2
  kind: ManagedClusterSet
  metadata: {name: blue}
- apiVersion: *v2
  kind: ManagedClusterSet
  metadata: {name: global}
  spec: {clusterSelector: {selectorType: LabelSelector, labelSelector: {}}}
- {apiVersion: *v2, kind: ManagedClusterSetBinding, metadata: {name: global, namespace: hub}}
- {apiVersion: *v2, kind: ManagedClusterSetBinding, metadata: {name: blue, namespace: hub}}
";

const ALL_UNDETERMINED: &str = "a? b? c? d? gone?";

/// A generator, and the fleet with these further objects on its hub.
fn sandbox(generator: &str, hub_objects: &str) -> Sandbox {
    let sandbox = Sandbox::with_generator(generator);
    let inventory = [CLUSTERS, CLUSTER_SETS, hub_objects].join("---\n");
    sandbox.write("fleet.yaml", inventory);
    sandbox
}

fn preview(sandbox: &Sandbox, options: &[&str]) -> Output {
    sandbox.run(&[&["preview", ".", "--inventory", "fleet.yaml"], options].concat())
}

fn preview_json(sandbox: &Sandbox, options: &[&str]) -> Value {
    let options = [&["--format", "json"], options].concat();
    preview(sandbox, &options).ok().json()
}

/// The first policy's clusters, with `!` for enforce and `?` for undetermined.
fn reach_in(preview: &Value) -> String {
    let policy = &preview["policies"][0];
    let mut names = Vec::new();
    for cluster in items(&policy["clusters"]) {
        let is_enforced = cluster["remediationAction"] == "enforce";
        let mark = if is_enforced { "!" } else { "" };
        names.push(format!("{}{mark}", cluster["name"].as_str().unwrap()));
    }
    for cluster in items(&policy["undetermined"]) {
        names.push(format!("{}?", cluster["name"].as_str().unwrap()));
    }
    names.join(" ")
}

fn reach(sandbox: &Sandbox, options: &[&str]) -> String {
    reach_in(&preview_json(sandbox, options))
}

fn policy(name: &str, fields: &str) -> String {
    format!("{{name: {name}, manifests: [{{path: cm.yaml}}], {fields}}}")
}

fn one_policy(fields: &str) -> String {
    policies(&policy("p", fields))
}

fn placement(name: &str, spec: &str) -> String {
    format!(
        "apiVersion: cluster.open-cluster-management.io/v1beta1\nkind: Placement\n\
         metadata: {{name: {name}, namespace: hub}}\nspec: {{{spec}}}\n"
    )
}

/// One policy, bound to a Placement on the hub.
fn with_placement(spec: &str) -> Sandbox {
    let generator = one_policy("placement: {placementName: x}");
    sandbox(&generator, &placement("x", spec))
}

/// The `predicates` field, with one for each label selector.
fn predicates(selectors: &[&str]) -> String {
    let predicate =
        |selector| format!("{{requiredClusterSelector: {{labelSelector: {selector}}}}}");
    let predicates: Vec<String> = selectors.iter().map(predicate).collect();
    format!("predicates: [{}]", predicates.join(", "))
}

fn cel_predicate(source: &str) -> String {
    let selector = format!("celSelector: {{celExpressions: ['{source}']}}");
    format!("predicates: [{{requiredClusterSelector: {{{selector}}}}}]")
}

#[test]
fn generated_placements_reach_their_clusters() {
    let cases = [
        ("labelSelector: env=prod", "a"),
        (
            "labelSelector: 'nodes>6', tolerations: [{operator: Exists}]",
            "a c",
        ),
        (
            "labelSelector: 'nodes<8', tolerations: [{operator: Exists}]",
            "c",
        ),
        ("claimSelector: 'cores>32'", "a"),
        (
            "claimSelector: {clusterset.k8s.io: east}, labelSelector: env=dev",
            "b",
        ),
        ("clusterSets: [blue]", "a"),
        ("clusterSets: [unbound]", ""),
        ("tolerations: [{key: repair, value: x}]", "a b c d?"),
        ("labelSelector: env=prod, numberOfClusters: 1", "a"),
        ("labelSelector: name, numberOfClusters: 1", "a? b?"),
        ("numberOfClusters: 0", ""),
        ("placementName: nowhere", ALL_UNDETERMINED),
    ];
    for (fields, expected) in cases {
        let generator = one_policy(&format!("placement: {{{fields}}}"));
        assert_eq!(reach(&sandbox(&generator, ""), &[]), expected, "{fields}");
    }
}

#[test]
fn a_policy_and_its_bindings_settle_the_action() {
    let cases = [
        ("enforcementPlacement: {labelSelector: env=dev}", "a b!"),
        (
            "remediationAction: informonly, enforcementPlacement: {labelSelector: name}",
            "a b",
        ),
        ("remediationAction: enforce", "a! b!"),
        ("disabled: true", ""),
    ];
    for (fields, expected) in cases {
        let generator = one_policy(&format!("placement: {{labelSelector: name}}, {fields}"));
        assert_eq!(reach(&sandbox(&generator, ""), &[]), expected, "{fields}");
    }
}

#[test]
fn a_namespace_without_a_cluster_set_reaches_nothing() {
    let generator = one_policy("").replace("namespace: hub", "namespace: other");
    preview(&sandbox(&generator, ""), &[])
        .ok()
        .prints("reaches no cluster")
        .prints("no ManagedClusterSetBinding");
}

#[test]
fn one_predicate_is_enough_but_all_must_be_valid() {
    let (a, b) = ("{matchLabels: {name: a}}", "{matchLabels: {name: b}}");
    let cases = [
        (predicates(&[a, b]), "a b"),
        (predicates(&[a, "{matchLabels: {env: a b}}"]), ""),
        (predicates(&["{env: prod}"]), ALL_UNDETERMINED),
    ];
    for (spec, expected) in cases {
        assert_eq!(reach(&with_placement(&spec), &[]), expected, "{spec}");
    }
}

#[test]
fn tolerations_follow_the_hubs_rules() {
    let cases = [
        ("operator: Exists, value: x", ""),
        ("key: '', operator: Exists", ""),
        ("key: repair, operator: exists", "a b d?"),
        ("operator: Exists, effect: NoSelectIfNew", "a b d"),
        ("operator: Exists, tolerationSeconds: 60", "a b c? d?"),
    ];
    for (fields, expected) in cases {
        let sandbox = with_placement(&format!("tolerations: [{{{fields}}}]"));
        assert_eq!(reach(&sandbox, &[]), expected, "{fields}");
    }
}

#[test]
fn a_toleration_expires() {
    let spec = "tolerations: [{key: repair, operator: Exists, tolerationSeconds: 60}]";
    let sandbox = with_placement(spec);
    let cases = [
        ("2026-01-01T00:00:59Z", "a b c d?"),
        ("2026-01-01T00:01:00Z", "a b d?"),
    ];
    for (now, expected) in cases {
        assert_eq!(reach(&sandbox, &["--now", now]), expected, "{now}");
    }
}

#[test]
fn a_count_keeps_the_best_by_score_and_name() {
    let named = predicates(&["{matchExpressions: [{key: name, operator: Exists}]}"]);
    let cases = [
        ("", "a"),
        ("{scoreCoordinate: {builtIn: ResourceAllocatableCPU}}", "b"),
        (
            "{scoreCoordinate: {builtIn: ResourceAllocatableCPU}, weight: -1}",
            "a",
        ),
        ("{scoreCoordinate: {builtIn: Steady}}", "a? b?"),
        ("{scoreCoordinate: {builtIn: Nonsense}}", ""),
    ];
    for (configuration, expected) in cases {
        let policy = format!("{{mode: Exact, configurations: [{configuration}]}}");
        let spec = format!("{named}, numberOfClusters: 1, prioritizerPolicy: {policy}");
        assert_eq!(reach(&with_placement(&spec), &[]), expected, "{spec}");
    }
}

#[test]
fn a_misconfigured_placement_selects_nothing() {
    let groups = |size| format!("decisionStrategy: {{groupStrategy: {{{size}}}}}");
    let ranking = |item| format!("prioritizerPolicy: {{configurations: [{{{item}}}]}}");
    let cases = [
        (groups("clustersPerDecisionGroup: '5'"), ""),
        (groups("clustersPerDecisionGroup: 5"), "a b d?"),
        (groups("clustersPerDecisionGroup: 5%"), "a b d?"),
        (ranking("scoreCoordinate: {type: AddOn}"), ""),
        (
            ranking("scoreCoordinate: {type: AddOn}, weight: 0"),
            "a b d?",
        ),
        (ranking("weight: 0"), ""),
    ];
    for (spec, expected) in cases {
        assert_eq!(reach(&with_placement(&spec), &[]), expected, "{spec}");
    }
}

#[test]
fn a_cluster_that_is_not_accepted_gets_nothing() {
    let sandbox = with_placement("");
    let refused = "  spec: {hubAcceptsClient: false}\n  metadata: {name: b,";
    sandbox.replace("fleet.yaml", "  metadata: {name: b,", refused);
    assert_eq!(reach(&sandbox, &[]), "a d?");
    preview(&sandbox, &["--cluster", "b"])
        .ok()
        .prints("the hub has not accepted the cluster");
}

#[test]
fn one_cause_is_said_once() {
    let three = |placement: &str| {
        let fields = format!("placement: {{{placement}}}");
        policies(&["p", "q", "r"].map(|name| policy(name, &fields)).join(", "))
    };
    let cases = [
        ("labelSelector: env=dev", "keeps out only clusters"),
        ("labelSelector: env=none", "matches `env=none`"),
    ];
    for (placement, cause) in cases {
        let output = preview(&sandbox(&three(placement), ""), &[])
            .ok()
            .prints("policies: hub/p, hub/q, hub/r");
        assert_eq!(output.stdout.matches(cause).count(), 1, "{}", output.stdout);
    }
}

#[test]
fn cel_runs_as_on_the_hub_or_is_undetermined() {
    let cases = [
        (r#"managedCluster.metadata.labels["name"] != "a""#, "b"),
        (r#"managedCluster.metadata.name.upperAscii() == "A""#, "a"),
        (r#"managedCluster.scores("x").size() > 0"#, "a? b? d?"),
        ("true || nosuch(1)", "a? b? d?"),
        (
            r#"managedCluster.metadata.name.matches("^\\w$") && matches("b", "b")"#,
            "a b d?",
        ),
        (
            r#"managedCluster.metadata.name.matches("(?x) a")"#,
            "a? b? d?",
        ),
        ("true || int(managedCluster.metadata.name) + 1 > 3.0", ""),
        ("1 < 2.0", ""),
        (r#""hé".matches("^h\\b\\W")"#, "a b d?"),
        (r#""a" in [1, "a"]"#, "a b d?"),
        (r#"1 in ["a"].map(x, x)"#, ""),
        ("managedCluster != 1", ""),
        (r#"true ? true : "no""#, ""),
        (r#"[1].existsOne(x, x == 1)"#, "a? b? d?"),
        (r#"cidr("10.0.0.0/8").isMask()"#, "a? b? d?"),
        (r#"managedCluster.metadata.`name` == "a""#, "a? b? d?"),
        (r#"!has(managedCluster.metadata.name.x)"#, "a? b? d?"),
        (
            r#"managedCluster.metadata.?labels.?name.orValue("") == "b""#,
            "b",
        ),
        ("1 +", ""),
    ];
    for (source, expected) in cases {
        let sandbox = with_placement(&cel_predicate(source));
        assert_eq!(reach(&sandbox, &[]), expected, "{source}");
    }
    preview(&with_placement(&cel_predicate("1 +")), &[])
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
        (
            "clusterReplicas: 1, resourceHint: {type: cpu, order: asc}",
            "c? d?",
        ),
        ("schedulerName: other", ALL_UNDETERMINED),
    ];
    let generator = one_policy("placement: {placementRuleName: x}");
    for (spec, expected) in cases {
        let rule = format!(
            "apiVersion: apps.open-cluster-management.io/v1\nkind: PlacementRule\n\
             metadata: {{name: x, namespace: hub}}\nspec: {{{spec}}}\n"
        );
        assert_eq!(reach(&sandbox(&generator, &rule), &[]), expected, "{spec}");
    }
}

#[test]
fn a_set_places_its_members_and_its_exclusions_are_undetermined() {
    let generator =
        one_policy("policySets: [s]") + "policySetDefaults: {placement: {labelSelector: name}}";
    let sandbox = sandbox(&generator, "");
    assert_eq!(reach(&sandbox, &[]), "a b");

    let rendered = sandbox.run(&["gen.yaml"]).ok().stdout.replace(
        "    policies:",
        "    exclusions: [{policyName: p, clusterNames: [a]}]\n    policies:",
    );
    let arguments = ["preview", "-", "--inventory=fleet.yaml", "--format=json"];
    let output = sandbox.pipe(&arguments, &rendered).ok();
    assert_eq!(reach_in(&output.json()), "b a?");
}

#[test]
fn a_binding_on_the_hub_counts_too() {
    let bound = one_policy("placement: {labelSelector: env=dev, tolerations: []}");
    let on_hub = sandbox(&bound, "").run(&["gen.yaml"]).ok().stdout;
    let unbound = one_policy("generatePolicyPlacement: false");
    assert_eq!(reach(&sandbox(&unbound, &on_hub), &[]), "b d?");
}

#[test]
fn bindings_that_the_inventory_does_not_cover_may_place_and_enforce() {
    let coverage = |only: &str| {
        format!(
            "{{apiVersion: generator.policy.open-cluster-management.io/v1, kind: ExportCoverage, \
        metadata: {{name: c}}, kinds: [{{group: policy.open-cluster-management.io, kind: PlacementBinding, only: [{only}]}}]}}\n"
        )
    };
    let unbound = one_policy("generatePolicyPlacement: false");
    assert_eq!(reach(&sandbox(&unbound, &coverage("hub/*")), &[]), "");
    assert!(reach(&sandbox(&unbound, &coverage("other/*")), &[]).starts_with("a? b?"));
}

#[test]
fn without_cluster_sets_a_match_is_undetermined() {
    let sandbox = sandbox(&one_policy("placement: {labelSelector: env=prod}"), "");
    sandbox.write("fleet.yaml", CLUSTERS);
    assert_eq!(reach(&sandbox, &[]), "a?");
}

#[test]
fn explanations_name_the_cause() {
    let sandbox = sandbox(&one_policy("placement: {labelSelector: env=prod}"), "");
    preview(&sandbox, &["--cluster", "b"])
        .ok()
        .prints("it needs `env=prod`, but the label is `dev`")
        .prints("ID: one, ClusterSet ID: east");
    preview(&sandbox, &["--policy", "hub/p"])
        .ok()
        .prints("the taint `repair` is not tolerated");
    preview(&sandbox, &["--cluster", "nowhere"]).refused();
}

#[test]
fn a_cluster_set_id_keeps_to_its_members() {
    let sandbox = sandbox(&one_policy(""), "");
    let east = preview_json(&sandbox, &["--clusterset-id", "east"]);
    assert_eq!(items(&east["clusters"]).len(), 2);
    preview(&sandbox, &["--clusterset-id", "west"])
        .refused()
        .says("has no cluster ID");
}

/// A sandbox with a finding of every kind. The name `web` begins those of two other policies.
fn with_findings() -> Sandbox {
    let generator = generator(
        "\
policyDefaults: {namespace: hub, placement: {labelSelector: name}}
policies:
- name: web
  manifests: [{path: cm.yaml}]
  dependencies: [{name: elsewhere}]
- name: web-1
  manifests: [{path: cm.yaml, name: same}]
  placement: {labelSelector: env=prod}
- name: web-2
  manifests: [{path: cm.yaml, name: same}]
  dependencies: [{name: web-1}]
- name: broken
  manifests: [{path: cm.yaml}]
  placement: {placementName: x}",
    );
    let invalid = placement("x", &predicates(&["{matchLabels: {env: a b}}"]));
    let two_ids = "\
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata: {name: e}
status:
  clusterClaims:
  - {name: id.k8s.io, value: former}
  - {name: cluster.clusterset.k8s.io, value: current}
";
    sandbox(&generator, &format!("{invalid}---\n{two_ids}"))
}

/// The text of a finding's line, from its column on.
fn text_at(sandbox: &Sandbox, finding: &Value) -> String {
    let index = |field: &str| finding[field].as_u64().unwrap() as usize - 1;
    let text = sandbox.read(finding["file"].as_str().unwrap());
    text.lines().nth(index("line")).unwrap()[index("column")..].into()
}

#[test]
fn a_finding_has_a_place_and_a_remedy() {
    let sandbox = with_findings();
    let expected = [
        json!(["invalid-placement", null, [], "env: a b}}}}]}"]),
        json!(["no-cluster", "hub/broken", [], "broken"]),
        json!(["unknown-dependency", "hub/web", ["a", "b"], "elsewhere}]"]),
        json!(["missing-dependency", "hub/web-2", ["b"], "web-1}]"]),
        json!(["template-collision", null, ["a"], "same}]"]),
        json!(["conflicting-id", null, ["e"], "current}"]),
        json!(["repeated-id", null, ["a", "b"], "one}"]),
    ];
    let mut found = Vec::new();
    for finding in items(&preview_json(&sandbox, &[])["findings"]) {
        assert_eq!(finding["severity"], "warning", "{finding}");
        assert!(finding["help"].is_string(), "{finding}");
        let text = text_at(&sandbox, finding);
        found.push(json!([
            finding["kind"],
            finding["policy"],
            finding["clusters"],
            text
        ]));
    }
    assert_eq!(found, expected);
    preview(&sandbox, &[])
        .ok()
        .prints("\n  hub/web-2 waits for Policy hub/web-1, which is absent from: b\n");
}

#[test]
fn a_policy_or_a_cluster_keeps_only_its_own_findings() {
    let sandbox = with_findings();
    let cases = [
        ("--policy=web", "unknown-dependency"),
        ("--policy=web-1", "template-collision"),
        (
            "--policy=hub/web-2",
            "missing-dependency template-collision",
        ),
        ("--policy=broken", "invalid-placement no-cluster"),
        ("--cluster=e", "conflicting-id"),
    ];
    for (option, expected) in cases {
        let preview = preview_json(&sandbox, &[option]);
        let kinds: Vec<&str> = items(&preview["findings"])
            .iter()
            .map(|finding| finding["kind"].as_str().unwrap())
            .collect();
        assert_eq!(kinds.join(" "), expected, "{option}");
    }
}

#[test]
fn placements_with_the_same_mistake_each_point_at_their_own() {
    let bound = |name| policy(name, &format!("placement: {{placementName: {name}}}"));
    let invalid = |name| placement(name, "tolerations: [{value: x}]");
    let generator = policies(&[bound("p"), bound("q")].join(", "));
    let sandbox = sandbox(&generator, &[invalid("p"), invalid("q")].join("---\n"));
    let preview = preview_json(&sandbox, &[]);
    let (first, second) = (&preview["findings"][0], &preview["findings"][1]);
    assert_eq!(second["kind"], "invalid-placement");
    assert_ne!(first["line"], second["line"]);
}

/// A sandbox whose export is in two files.
fn with_split_inventory() -> Sandbox {
    let sandbox = sandbox(&one_policy("placement: {labelSelector: env=prod}"), "");
    sandbox.write("clusters.yaml", CLUSTERS);
    sandbox.write("sets.yaml", CLUSTER_SETS);
    sandbox
}

fn run_line(sandbox: &Sandbox, line: &str) -> Output {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn the_inventory_option_takes_one_file_and_may_be_repeated() {
    let sandbox = with_split_inventory();
    for arguments in [
        "--inventory fleet.yaml gen.yaml",
        "--inventory clusters.yaml --inventory sets.yaml gen.yaml",
    ] {
        let output = run_line(&sandbox, &format!("preview --format json {arguments}"));
        assert_eq!(output.code, Some(0), "{arguments}: {}", output.stderr);
        assert_eq!(reach_in(&output.json()), "a", "{arguments}");
    }
}

#[test]
fn an_inventory_is_refused_as_a_source() {
    let sandbox = with_split_inventory();
    for file in ["clusters.yaml", "sets.yaml"] {
        run_line(
            &sandbox,
            &format!("preview . --inventory fleet.yaml {file}"),
        )
        .refused()
        .says(&format!("`{file}` looks like an inventory"))
        .says("repeat --inventory");
    }
}

#[test]
fn cluster_sets_may_ship_beside_policies_or_in_a_kustomization() {
    let sandbox = with_split_inventory();
    let rendered = sandbox.run(&["gen.yaml"]).ok().stdout;
    let generator = sandbox.read("gen.yaml");
    sandbox.write("rendered.yaml", format!("{rendered}---{CLUSTER_SETS}"));
    sandbox.write("mixed.yaml", format!("{generator}---{CLUSTER_SETS}"));
    sandbox.write("sets/kustomization.yaml", "resources: [sets.yaml]");
    sandbox.write("sets/sets.yaml", CLUSTER_SETS);
    for sources in ["rendered.yaml", "mixed.yaml", "gen.yaml sets"] {
        let output = run_line(
            &sandbox,
            &format!("preview {sources} --inventory fleet.yaml"),
        );
        assert_eq!(output.code, Some(0), "{sources}: {}", output.stderr);
    }
}

fn claim(name: &str, value: &str) -> String {
    format!(
        "---\napiVersion: cluster.open-cluster-management.io/v1alpha1\nkind: ClusterClaim\n\
         metadata: {{name: {name}}}\nspec: {{value: {value}}}\n"
    )
}

/// A property that contradicts the claim `zone`.
fn southern_property(labels: &str) -> String {
    format!(
        "---\napiVersion: about.k8s.io/v1alpha1\nkind: ClusterProperty\n\
         metadata: {{name: zone, labels: {{{labels}}}}}\nspec: {{value: south}}\n"
    )
}

/// Claims whose names come before `zone`.
fn earlier_claims(count: usize) -> String {
    (0..count).map(|n| claim(&format!("c{n}"), "x")).collect()
}

#[test]
fn a_spoke_reports_claims_as_its_agent_does() {
    let generator = one_policy("placement: {claimSelector: 'zone=north,id.k8s.io'}");
    let sandbox = sandbox(&generator, "");
    let own_claims = claim("zone", "north") + &claim("id.k8s.io", "x");
    let spoke_only = "open-cluster-management.io/spoke-only: ''";
    let gate: &[&str] = &["--feature-gates", "ClusterProperty=true"];
    let cases = [
        (
            "a property without its gate",
            southern_property(""),
            &[][..],
            "b",
        ),
        ("a property wins a clash", southern_property(""), gate, ""),
        (
            "a spoke-only property",
            southern_property(spoke_only),
            gate,
            "b",
        ),
        ("within the limit", earlier_claims(19), &[], "b"),
        ("beyond the limit", earlier_claims(20), &[], ""),
    ];
    for (case, objects, options, expected) in cases {
        sandbox.write("spoke.yaml", format!("{own_claims}{objects}"));
        let options = [&["--spoke", "b=spoke.yaml"], options].concat();
        assert_eq!(reach(&sandbox, &options), expected, "{case}");
    }
}
