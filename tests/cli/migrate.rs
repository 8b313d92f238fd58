use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

fn rule(spec: &str) -> String {
    format!(
        "apiVersion: apps.open-cluster-management.io/v1\nkind: PlacementRule\nmetadata: {{name: \
         edge, namespace: hub}}\nspec: {spec}\n"
    )
}

fn with_rule(spec: &str) -> Sandbox {
    let sandbox = Sandbox::with_generator(&policies(
        "{name: a, placement: {placementRulePath: rule.yaml}, manifests: [{path: cm.yaml}]}",
    ));
    sandbox.write("rule.yaml", rule(spec));
    sandbox
}

fn fleet(clusters: impl IntoIterator<Item = Value>) -> String {
    let global = json!({
        "apiVersion": "cluster.open-cluster-management.io/v1beta2",
        "kind": "ManagedClusterSet",
        "metadata": {"name": "global"},
        "spec": {"clusterSelector": {"selectorType": "LabelSelector", "labelSelector": {}}},
    });
    let items = Value::from_iter(clusters.into_iter().chain([global]));
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

fn cluster(name: &str, labels: Value, taints: Value, conditions: Value) -> Value {
    json!({
        "apiVersion": "cluster.open-cluster-management.io/v1", "kind": "ManagedCluster",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": taints},
        "status": {"conditions": conditions},
    })
}

#[test]
fn a_repository_is_rewritten_with_its_comments_and_only_once() {
    let sandbox = Sandbox::copy_of("testdata/migration/before");
    let before = sandbox.files();
    let dry = sandbox
        .run(&["migrate", "."])
        .ok()
        .prints("managedclustersets/bind")
        .prints("It widens Placement hub/other");
    assert!(sandbox.files() == before);
    assert_golden(&repository("testdata/migration/expected.txt"), &dry.stdout);
    sandbox.run(&["migrate", ".", "--write"]).ok();
    let after = sandbox.files();
    sandbox.run(&["check"]).ok().never_shows("legacy-placement");
    sandbox
        .run(&["migrate", ".", "--write"])
        .ok()
        .prints("Nothing to migrate");
    assert!(sandbox.files() == after && after != before);
}

#[test]
fn encodings_and_line_ends_are_kept() {
    let windows = |text: &[u8]| -> Vec<u8> {
        format!(
            "\u{feff}{}",
            String::from_utf8_lossy(text).replace('\n', "\r\n")
        )
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
    };
    let [clean, saved] = [(); 2].map(|()| Sandbox::copy_of("testdata/migration/before"));
    let originals = clean.files();
    originals
        .iter()
        .for_each(|(path, text)| saved.write(path, windows(text)));
    [&clean, &saved]
        .iter()
        .for_each(|sandbox| drop(sandbox.run(&["migrate", ".", "--write"]).ok()));
    let (clean, saved) = (clean.files(), saved.files());
    assert!(
        originals
            .keys()
            .all(|path| saved[path] == windows(&clean[path]))
    );
}

#[test]
fn what_has_no_faithful_translation_is_left_alone() {
    let rules = [
        ("{clusterReplicas: 2}", "clusterReplicas"),
        ("{schedulerName: mine}", "scheduler"),
        ("{clusterSelector: {matchLabels: {a: b c}}}", "b c"),
    ];
    let mut cases: Vec<(Sandbox, &str)> = rules
        .into_iter()
        .map(|(spec, reason)| (with_rule(spec), reason))
        .collect();
    let policy = |name: &str, placement: &str| {
        format!("{{name: {name}, placement: {{{placement}}}, manifests: [{{path: cm.yaml}}]}}")
    };
    cases.push((
        Sandbox::with_generator(&policies(&policy("a", "placementRuleName: elsewhere"))),
        "not among the files",
    ));
    let merged = policies(
        &[
            policy("a", "clusterSelector: {env: a}"),
            policy("b", "clusterSelector: {env: b}"),
        ]
        .join(","),
    );
    cases.push((
        Sandbox::with_generator(&merged.replace(
            "namespace: hub",
            "namespace: hub, placement: {name: shared}",
        )),
        "will move",
    ));
    let neighbours = [
        (
            "app.yaml",
            "{apiVersion: x/v1, kind: Subscription, metadata: {name: s, namespace: hub}, spec: \
             {placement: {placementRef: {kind: PlacementRule, name: edge}}}}",
            "uses the rule too",
        ),
        (
            "old.yaml",
            "{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, metadata: \
             {name: edge, namespace: hub}}",
            "exists already",
        ),
        (
            "kustomization.yaml",
            "generators: [gen.yaml]\npatches:\n- target: {kind: PlacementRule}\n  \
             patch: '- {op: add, path: /spec/clusterSelector, value: {matchLabels: {a: b}}}'",
            "would not mean the same",
        ),
        (
            "kustomization.yaml",
            "generators: [gen.yaml]\npatches:\n- target: {kind: Placement}\n  \
             patch: '- {op: add, path: /spec/numberOfClusters, value: 1}'",
            "would differ at spec.numberOfClusters",
        ),
        (
            "bind.yaml",
            "{apiVersion: policy.open-cluster-management.io/v1, kind: PlacementBinding, \
             metadata: {name: b}, placementRef: {apiGroup: apps.open-cluster-management.io, \
             kind: PlacementRule, name: edge}}",
            "no known namespace",
        ),
        (
            "other.yaml",
            &policies(
                &[
                    policy("b", "placementRuleName: edge"),
                    policy("c", "placementRuleName: lost"),
                ]
                .join(","),
            ),
            "hub/lost",
        ),
    ];
    for (path, text, reason) in neighbours {
        cases.push((with_rule("{}"), reason));
        let sandbox = &cases.last().unwrap().0;
        sandbox.write(
            "kustomization.yaml",
            format!("generators: [gen.yaml]\nresources: [{path}]"),
        );
        sandbox.write(path, text);
    }
    for (sandbox, reason) in cases {
        let before = sandbox.files();
        sandbox
            .run(&["migrate", ".", "--write"])
            .exits(1)
            .says("error[not-migrated]")
            .says(reason)
            .prints("gen.yaml:1");
        assert!(sandbox.files() == before, "{reason}");
    }
}

#[test]
fn nothing_is_written_if_a_policy_would_move() {
    let sandbox = with_rule("{}");
    sandbox.write(
        "fleet.json",
        fleet([cluster(
            "tainted",
            json!({}),
            json!([{"key": "repair", "effect": "NoSelect"}]),
            json!([]),
        )]),
    );
    let before = sandbox.files();
    let arguments = ["migrate", ".", "--write", "--inventory", "fleet.json"];
    sandbox
        .run(&[&arguments[..], &["--tolerations", "standard"]].concat())
        .refused()
        .says("would leave `tainted`");
    assert!(sandbox.files() == before);
    sandbox.write(
        "other.yaml",
        policies(
            "{name: b, manifests: [{path: cm.yaml}], placement: {tolerations: [{operator: \
            Exists}]}}",
        ),
    );
    let before = sandbox.files();
    for arguments in [&arguments[..], &arguments[..3]] {
        sandbox
            .run(arguments)
            .exits(1)
            .says("would widen Placement hub/placement-b");
        assert!(sandbox.files() == before);
    }
    sandbox.replace("other.yaml", "cm.yaml", "missing.yaml");
    sandbox
        .run(&arguments)
        .exits(1)
        .says("may widen a Placement of `other.yaml`");
    sandbox.replace("other.yaml", "missing.yaml", "cm.yaml");
    sandbox.replace(
        "other.yaml",
        "placement: {",
        "placement: {clusterSets: [blue], ",
    );
    sandbox.run(&arguments).ok().prints("Proved on 1 cluster");
}

#[test]
fn standard_tolerations_add_no_field_of_ours() {
    let sandbox = Sandbox::copy_of("examples/legacy-selectors");
    sandbox
        .run(&[
            "migrate",
            "policy-generator.yaml",
            "--write",
            "--tolerations",
            "standard",
        ])
        .ok()
        .prints("will lose its policies");
    let original = fs::read_to_string(repository(
        "examples/legacy-selectors/policy-generator.yaml",
    ))
    .unwrap();
    assert_eq!(
        sandbox.read("policy-generator.yaml"),
        original
            .replace("clusterSelectors", "labelSelector")
            .replace("clusterSelector", "labelSelector")
    );
}

fn random_selector(rng: &mut Rng) -> Value {
    let expression = match pick(rng, &["In", "NotIn", "Exists", "DoesNotExist"]) {
        operator @ ("In" | "NotIn") => {
            json!({"key": "env", "operator": operator, "values": [pick(rng, &["a", "b"])]})
        }
        operator => json!({"key": pick(rng, &["env", "gpu"]), "operator": operator}),
    };
    pick(
        rng,
        &[
            json!({}),
            json!({"matchLabels": {"env": "a"}}),
            json!({"matchExpressions": [expression]}),
            json!({"matchExpressions": [expression], "matchLabels": {"gpu": "x"}}),
        ],
    )
}

fn random_conditions(rng: &mut Rng) -> Value {
    let mut conditions = Vec::new();
    for _ in 0..rng.usize(..3) {
        let kind = pick(rng, &["ManagedClusterConditionAvailable", "Odd\"Type"]);
        conditions.push(json!({"type": kind, "status": pick(rng, &["True", "False"])}));
    }
    conditions.into()
}

/// An object with a random half of these fields.
fn some_fields(rng: &mut Rng, fields: Value) -> Value {
    fields
        .as_object()
        .unwrap()
        .clone()
        .into_iter()
        .filter(|_| rng.bool())
        .collect()
}

fn random_placement(rng: &mut Rng) -> Value {
    let [selector, other] = [random_selector(rng), random_selector(rng)];
    pick(
        rng,
        &[
            json!({}),
            json!({"clusterSelector": selector}),
            json!({"clusterSelectors": other}),
            json!({"placementRuleName": "listed"}),
            json!({"placementRulePath": "included.yaml"}),
        ],
    )
}

#[test]
fn random_rules_keep_their_clusters_on_random_fleets() {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let styled = |rng: &mut Rng, value: &Value| match rng.usize(..4) {
            0 => value.to_string(),
            1 => format!("{value:#}"),
            _ => serde_yaml::to_string(value).unwrap(),
        };
        let sandbox = Sandbox::new(&[
            ("cm.yaml", CONFIG_MAP),
            (
                "kustomization.yaml",
                "generators:\n- gen.yaml\nresources:\n- listed.yaml",
            ),
        ]);
        for name in ["listed", "included"] {
            let spec = json!({
                "clusterSelector": random_selector(rng),
                "clusterConditions": random_conditions(rng),
                "policies": [],
            });
            let mut rule =
                objects(&rule(&some_fields(rng, spec).to_string()).replace("edge", name)).remove(0);
            if rng.usize(..4) == 0 {
                rule["spec"]["clusters"] = json!([{"name": "c1"}, {"name": "c2"}]);
            }
            sandbox.write(&format!("{name}.yaml"), styled(rng, &rule));
        }
        let policy = |name: &str, placement: Value| {
            let manifests = json!([{"path": "cm.yaml"}]);
            json!({"name": name, "placement": placement, "manifests": manifests})
        };
        let mut document = objects(&generator("placementBindingDefaults: {name: bind}")).remove(0);
        document["policyDefaults"] =
            json!({"namespace": "hub", "placement": random_placement(rng)});
        document["policies"] = json!([
            policy("a", random_placement(rng)),
            policy("b", json!({"clusterSelector": {"env": "a"}})),
            policy("c", json!({}))
        ]);
        document["policySets"] =
            json!([{"name": "s", "policies": ["elsewhere"], "placement": random_placement(rng)}]);
        sandbox.write("gen.yaml", styled(rng, &document));
        let clusters = (0..12).map(|n| {
            let labels =
                json!({"name": format!("c{n}"), "env": pick(rng, &["a", "b"]), "gpu": "x"});
            let taints = (0..rng.usize(..2))
                .map(|_| json!({"key": "t", "effect": pick(rng, &["NoSelect", "NoSelectIfNew"])}))
                .collect();
            cluster(
                &format!("c{n}"),
                some_fields(rng, labels),
                taints,
                random_conditions(rng),
            )
        });
        sandbox.write("fleet.json", fleet(clusters));
        let reach = || {
            sandbox
                .run(&[
                    "preview",
                    ".",
                    "--inventory",
                    "fleet.json",
                    "--format",
                    "json",
                ])
                .ok()
                .json()["policies"]
                .take()
        };
        let before = reach();
        sandbox.run(&["migrate", ".", "--write"]).ok();
        assert_eq!(reach(), before, "seed {seed}");
        sandbox.run(&["build"]).ok().never_shows("PlacementRule");
    }
}

#[test]
fn only_a_set_binding_that_is_applied_counts() {
    let binding = "{apiVersion: cluster.open-cluster-management.io/v1beta2, kind: \
        ManagedClusterSetBinding, metadata: {name: global, namespace: hub}}";
    let sandbox = with_rule("{}");
    sandbox.write("docs/example.yaml", binding);
    sandbox
        .run(&["migrate", "."])
        .ok()
        .prints("+++ b/managedclustersetbinding.yaml");
    let sandbox = Sandbox::new(&[("kustomization.yaml", "resources: [a, b]")]);
    for team in ["a", "b"] {
        sandbox.write(
            &format!("{team}/kustomization.yaml"),
            "generators: [gen.yaml]",
        );
        sandbox.write(
            &format!("{team}/gen.yaml"),
            policies(&format!(
                "{{name: {team}, placement: {{clusterSelector: x}}, manifests: \
                [{{path: cm.yaml}}]}}"
            )),
        );
        sandbox.write(&format!("{team}/cm.yaml"), CONFIG_MAP);
    }
    sandbox
        .run(&["migrate", "a", "--write"])
        .ok()
        .never_shows("b/gen.yaml\n@");
    sandbox
        .run(&["migrate", "b", "--write"])
        .ok()
        .prints("Wrote 1 file");
    sandbox.run(&["build"]).ok().never_shows("PlacementRule");
}

#[test]
fn a_set_binding_that_would_break_an_overlay_is_listed_outermost() {
    let renaming = |name: &str| {
        format!(
            "resources: [../base]\npatches: [{{target: {{name: edge}}, \
             patch: '- {{op: replace, path: /metadata/name, value: {name}}}'}}]"
        )
    };
    let replacing = "resources: [../base]\nreplacements: [{sourceValue: x, \
        targets: [{select: {namespace: hub}, fieldPaths: [metadata.labels.team]}]}]";
    let labelled = rule("{}").replace("hub}", "hub, labels: {team: a}}");
    // The root would hold the binding twice, or the replacement would find no label on it.
    for overlays in [vec![renaming("a"), renaming("b")], vec![replacing.into()]] {
        let names = &["a", "b"][..overlays.len()];
        let sandbox = Sandbox::new(&[
            ("kustomization.yaml", &format!("resources: {names:?}")),
            ("base/kustomization.yaml", "resources: [rule.yaml]"),
            ("base/rule.yaml", &labelled),
        ]);
        for (name, overlay) in names.iter().zip(overlays) {
            sandbox.write(&format!("{name}/kustomization.yaml"), overlay);
        }
        sandbox
            .run(&["migrate", "."])
            .ok()
            .prints("+++ b/managedclustersetbinding.yaml")
            .never_shows("base/managedclustersetbinding.yaml");
    }
}

#[test]
fn what_a_kustomization_lists_is_followed() {
    let sandbox = Sandbox::copy_of("testdata/migration/before");
    sandbox.write(
        "team-a/kustomization.yaml",
        "generators: [policy-generator.yaml]\nresources: [../shared]",
    );
    sandbox
        .run(&["migrate", "team-a"])
        .exits(1)
        .says("lies outside the paths");
    fs::rename(
        sandbox.path("shared/rules.yaml"),
        sandbox.path("shared/rules"),
    )
    .unwrap();
    sandbox.replace("shared/kustomization.yaml", "rules.yaml", "rules");
    sandbox
        .run(&["migrate", "."])
        .ok()
        .prints("+++ b/shared/rules\n");
}

#[test]
fn comments_of_removed_fields_stay() {
    for spec in [
        "{policies: [ # one\n   'a #x'],\t# two\n  clusterSelector: {}}",
        "\n  policies: ['a #x']\t# one\n  # two\n  clusterSelector: {}",
    ] {
        let sandbox = with_rule(spec);
        sandbox.run(&["migrate", ".", "--write"]).ok();
        let text = sandbox.read("rule.yaml");
        assert!(
            text.contains("# one") && text.contains("# two") && !text.contains("#x"),
            "{text}"
        );
    }
}

#[test]
fn an_export_of_the_hub_among_the_files_is_no_source() {
    let mut live = cluster("one", json!({}), json!([]), json!([]));
    let written_by_hand = fleet([live.clone(), objects(&rule("{}")).remove(0)]);
    live["metadata"]["uid"] = json!("6f1c");
    let exported = fleet([live, objects(&rule("{}")).remove(0)]);
    for (inventory, option) in [
        (written_by_hand, &["--inventory", "hub.yaml"][..]),
        (exported, &[]),
    ] {
        let policy =
            "{name: a, placement: {placementRuleName: edge}, manifests: [{path: cm.yaml}]}";
        let sandbox = Sandbox::with_generator(&policies(policy));
        sandbox.write("hub.yaml", inventory);
        let before = sandbox.files();
        sandbox
            .run(&[&["migrate", ".", "--write"], option].concat())
            .exits(1)
            .says("not among the files");
        assert!(sandbox.files() == before);
    }
}

#[test]
fn a_generator_that_nothing_lists_has_no_place_for_its_set_binding() {
    let policy = "{name: a, placement: {clusterSelector: a=b}, manifests: [{path: cm.yaml}]}";
    let sandbox = Sandbox::new(&[("gen.yaml", &policies(policy)), ("cm.yaml", CONFIG_MAP)]);
    let before = sandbox.files();
    let output = sandbox.run(&["migrate", ".", "--write"]);
    output.exits(1).says("would select no cluster");
    assert!(sandbox.files() == before);
}

#[test]
fn rules_that_no_generator_names_are_migrated() {
    let binding = json!({
        "apiVersion": "policy.open-cluster-management.io/v1",
        "kind": "PlacementBinding",
        "metadata": {"name": "edge", "namespace": "hub"},
        "placementRef": {
            "apiGroup": "apps.open-cluster-management.io", "kind": "PlacementRule", "name": "edge",
        },
        "subjects": [
            {"apiGroup": "policy.open-cluster-management.io", "kind": "Policy", "name": "a"},
        ],
    });
    let sandbox = Sandbox::new(&[("alone.yaml", &format!("{}---\n{binding}\n", rule("{}")))]);
    sandbox.run(&["migrate", ".", "--write"]).ok();
    let migrated = objects(&sandbox.read("alone.yaml"));
    let kinds = Vec::from_iter(migrated.iter().map(|object| &object["kind"]));
    assert_eq!(
        kinds,
        ["Placement", "PlacementBinding", "ManagedClusterSetBinding"]
    );
    assert_eq!(migrated[1]["placementRef"]["kind"], "Placement");
}

#[test]
fn what_no_build_reads_still_holds_a_rule_back() {
    let binding = "kind: PlacementBinding\nplacementRef: {kind: PlacementRule, name: {{ .rule }}}";
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source:\n    \
                       path: .\n    kustomize: {patches: [{target: {kind: PlacementRule}}]}";
    let unplaced = "apiVersion: cluster.open-cluster-management.io/v1beta1\nkind: Placement\n\
                    metadata: {name: p}\nspec: {}\n---\n\
                    apiVersion: policy.open-cluster-management.io/v1\nkind: PlacementBinding\n\
                    metadata: {name: p}\nplacementRef:\n  kind: Placement\n  name: p\n  \
                    apiGroup: cluster.open-cluster-management.io";
    let cases = [
        ("chart/templates/binding.yaml", binding, "may bind `edge`"),
        ("application.yaml", application, "application.yaml:6"),
        ("unplaced.yaml", unplaced, "would widen Placement p"),
    ];
    for (path, text, reason) in cases {
        let sandbox = with_rule("{}");
        sandbox.write("chart/Chart.yaml", "name: chart");
        sandbox.write("chart/values.yaml", "rule: edge");
        sandbox.run(&["migrate", "."]).ok();
        sandbox.write(path, text);
        let before = sandbox.files();
        sandbox
            .run(&["migrate", ".", "--write"])
            .exits(1)
            .says(reason);
        assert!(sandbox.files() == before, "{path}");
    }
}

#[test]
fn modes_are_kept_and_a_read_only_file_is_refused() {
    let sandbox = with_rule("{}");
    let set_mode = |mode| {
        fs::set_permissions(sandbox.path("rule.yaml"), fs::Permissions::from_mode(mode)).unwrap()
    };
    set_mode(0o444);
    let before = sandbox.files();
    let output = sandbox.run(&["migrate", ".", "--write"]);
    output.refused().says("`rule.yaml`: it is read-only");
    assert!(sandbox.files() == before);

    set_mode(0o750);
    // Only root may give a file away.
    let _ = std::os::unix::fs::chown(sandbox.path("rule.yaml"), Some(4321), Some(4321));
    let attributes = || {
        let file = fs::metadata(sandbox.path("rule.yaml")).unwrap();
        (file.mode(), file.uid(), file.gid())
    };
    let original = attributes();
    sandbox.run(&["migrate", ".", "--write"]).ok();
    assert!(sandbox.read("rule.yaml").contains("kind: Placement\n"));
    assert_eq!(attributes(), original);
}

#[test]
fn a_binding_that_only_the_hub_has_fails_the_proof() {
    for (name, code) in [("binding-a", 0), ("by-hand", 1)] {
        let binding = json!({
            "apiVersion": "policy.open-cluster-management.io/v1", "kind": "PlacementBinding",
            "metadata": {"name": name, "namespace": "hub"},
            "placementRef": {
                "apiGroup": "apps.open-cluster-management.io",
                "kind": "PlacementRule",
                "name": "edge",
            },
        });
        let inventory = fleet([cluster("one", json!({}), json!([]), json!([])), binding]);
        let output = with_rule("{}")
            .pipe(&["migrate", ".", "--inventory", "-"], &inventory)
            .exits(code);
        assert_eq!(output.stderr.contains("hub/by-hand also uses"), code == 1);
    }
}

#[test]
fn the_policies_that_would_prune_while_they_are_rebound_are_named() {
    let prunes =
        "remediationAction: enforce, pruneObjectBehavior: DeleteAll, manifests: [{path: cm.yaml}]";
    let sandbox = Sandbox::with_generator(&policies(&format!(
        "{{name: a, placement: {{clusterSelectors: {{env: dev}}}}, manifests: [{{path: cm.yaml}}]}}, \
         {{name: b, placement: {{clusterSelectors: {{env: dev}}}}, {prunes}}}"
    )));
    let output = sandbox.run(&["migrate"]).ok();
    let line = output
        .stdout
        .lines()
        .find(|it| it.contains("would then delete their objects"));
    assert!(
        line.is_some_and(|it| it.ends_with("/b") && !it.contains("/a")),
        "{}",
        output.stdout
    );
}
