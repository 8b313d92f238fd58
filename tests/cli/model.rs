//! What the commands say of a policy that is refused, partly enforced, or named by a hub template.

use serde_json::{Value, json};

use crate::support::policy_text::*;
use crate::support::*;

const BY_CLUSTER: &str = "'base-{{hub .ManagedClusterName hub}}'";

fn inventory() -> String {
    let group = "apiVersion: cluster.open-cluster-management.io";
    let cluster = |env| {
        format!(
            "{{{group}/v1, kind: ManagedCluster, metadata: {{name: {env}, labels: {{env: {env}}}}}, \
             spec: {{hubAcceptsClient: true}}}}"
        )
    };
    stream(&[
        &cluster("dev"),
        &cluster("prod"),
        &format!(
            "{{{group}/v1beta2, kind: ManagedClusterSet, metadata: {{name: all}}, \
             spec: {{clusterSelector: {{selectorType: LabelSelector, labelSelector: {{}}}}}}}}"
        ),
        &format!(
            "{{{group}/v1beta2, kind: ManagedClusterSetBinding, \
             metadata: {{name: all, namespace: policies}}, spec: {{clusterSet: all}}}}"
        ),
    ])
}

fn sandbox(old: &str, new: &str) -> Sandbox {
    Sandbox::new(&[
        ("old.yaml", old),
        ("new.yaml", new),
        ("fleet.yaml", &inventory()),
        ("dev.yaml", WHOLE_CLUSTER),
        (".policy-generator.yaml", "allow: [outage-prunes]"),
    ])
}

fn run(sandbox: &Sandbox, words: &str) -> Output {
    sandbox.run(&Vec::from_iter(words.split(' ')))
}

fn on_fleet(sandbox: &Sandbox, words: &str) -> Output {
    run(sandbox, &format!("{words} --inventory fleet.yaml"))
}

fn codes(output: Output) -> Vec<Value> {
    let json = output.json();
    Vec::from_iter(
        items(&json["diagnostics"])
            .iter()
            .map(|it| it["code"].clone()),
    )
}

/// A ConfigurationPolicy that prunes the ConfigMap `object`.
fn pruning(name: &str, object: &str) -> String {
    let entry = must_have(&config_map(object, "a: b"));
    configuration(name, &[&entry], "pruneObjectBehavior: DeleteAll")
}

fn everywhere(policies: &[(&str, &str, &str)]) -> String {
    let names = Vec::from_iter(policies.iter().map(|it| it.0));
    let mut text = placed("all", "", &names, "");
    for (name, template, fields) in policies {
        text += &policy(name, template, fields);
    }
    text
}

#[test]
fn check_without_an_inventory_finds_cycles_unbound_policies_and_shared_names() {
    let [on_a, on_b] = ["a", "b"].map(|name| waits_for("Policy", name, "Compliant"));
    let [a, b] = ["a", "b"].map(|name| pruning(name, name));
    let on_template = waits_for("ConfigurationPolicy", "a", "Compliant");
    let on_trouble = waits_for("Policy", "a", "NonCompliant");
    let unbound = everywhere(&[("a", &a, "")]) + &policy("b", &b, "");
    let cases = [
        (
            everywhere(&[("a", &a, &on_b), ("b", &b, &on_a)]),
            "dependency-cycle",
        ),
        (
            everywhere(&[("a", &a, &on_b), ("b", &b, &on_template)]),
            "dependency-cycle",
        ),
        (everywhere(&[("a", &a, ""), ("b", &b, &on_trouble)]), ""),
        (unbound, "no-cluster"),
        (policy("a", &a, "") + &policy("b", &b, ""), ""),
        (
            everywhere(&[("a", &a, ""), ("b", &pruning("a", "b"), "")]),
            "template-name-shared",
        ),
    ];
    for (sources, code) in cases {
        let found = codes(run(&sandbox("", &sources), "check new.yaml --format json"));
        let expected = Vec::from_iter([code].into_iter().filter(|it| !it.is_empty()));
        assert_eq!(found, expected, "{sources}");
    }
}

#[test]
fn a_collision_is_said_once_and_goes_by_resolved_names() {
    let with = |name| {
        everywhere(&[
            ("a", &pruning(name, "a"), ""),
            ("b", &pruning(name, "b"), ""),
        ])
    };
    let check = |sources: String| {
        codes(on_fleet(
            &sandbox("", &sources),
            "check new.yaml --format json",
        ))
    };
    assert_eq!(check(with("same")), ["template-collision"]);
    assert_eq!(check(with(BY_CLUSTER)), ["template-collision"]);
    assert_eq!(check(with("'{{hub .PolicyMetadata.name hub}}'")), [""; 0]);
}

#[test]
fn a_dependency_finds_a_template_by_its_name_on_each_cluster() {
    let waits = waits_for("ConfigurationPolicy", "base-dev", "Compliant");
    let (base, app) = (pruning(BY_CLUSTER, "base"), pruning("app", "app"));
    let sandbox = sandbox(
        "",
        &everywhere(&[("base", &base, ""), ("app", &app, &waits)]),
    );
    let preview = on_fleet(&sandbox, "preview new.yaml --format json").json();
    assert_eq!(preview["findings"][0]["kind"], "missing-dependency");
    assert_eq!(preview["findings"][0]["clusters"], json!(["prod"]));
}

#[test]
fn a_policy_that_the_hub_refuses_goes_nowhere_and_leaves_the_old_one() {
    let old = everywhere(&[("p", &pruning("p", "a"), "")]);
    let new = everywhere(&[("p", &pruning("p", "b"), "remediationAction: always")]);
    let sandbox = sandbox(&old, &new);
    on_fleet(&sandbox, "preview new.yaml").prints("reaches no cluster: the hub refuses");
    on_fleet(&sandbox, "resolve new.yaml --cluster dev").exits(1);
    on_fleet(&sandbox, "dry-run new.yaml --spoke dev=dev.yaml").exits(1);
    let plan = on_fleet(&sandbox, "diff old.yaml new.yaml --format json").json();
    assert_eq!(plan["policies"][0]["pruned"], json!([]));
    assert_eq!(items(&plan["policies"][0]["broken"]).len(), 2);

    // The hub may still hold a version from before the refused one.
    sandbox.write("none.yaml", everywhere(&[("q", &pruning("q", "q"), "")]));
    on_fleet(&sandbox, "diff new.yaml none.yaml")
        .prints("ConfigMap ops/b")
        .prints("may hold an earlier one");
}

#[test]
fn preview_and_diff_name_the_templates_that_differ_in_enforcement() {
    let two = |first: &str, second: &str| {
        let [a, b] = [("a", first), ("b", second)]
            .map(|(name, action)| pruning(name, name).replace("enforce", action));
        everywhere(&[("p", &format!("{a}}}, {{objectDefinition: {b}"), "")])
    };
    let sandbox = sandbox(&two("inform", "enforce"), &two("enforce", "inform"));
    let preview = on_fleet(&sandbox, "preview new.yaml --format json").json();
    let on_dev = &preview["policies"][0]["clusters"][0];
    assert_eq!(on_dev["notEnforced"], json!(["ConfigurationPolicy b"]));
    let plan = on_fleet(&sandbox, "diff old.yaml new.yaml --format json").json();
    for key in ["enforced", "partlyNoLongerEnforced"] {
        assert_eq!(plan["policies"][0][key], json!(["dev", "prod"]));
    }
    let text = on_fleet(&sandbox, "diff old.yaml new.yaml").stdout;
    let (_, informs) = text.split_once("to inform").unwrap();
    assert!(
        informs
            .lines()
            .take(3)
            .any(|it| it.contains("ConfigurationPolicy b")),
        "{text}"
    );
}

#[test]
fn braces_are_text_where_templates_are_disabled() {
    let disabled = |name: &str| {
        let entry = must_have(
            &config_map("x", &format!("a: '{{{{ ${name} }}}}'")).replace(", namespace: ops", ""),
        );
        let annotations =
            "annotations: {policy.open-cluster-management.io/disable-templates: 'true'}";
        configuration(name, &[&entry], "namespaceSelector: {include: [ops]}").replace(
            &format!("name: {name}}}"),
            &format!("name: {name}, {annotations}}}"),
        )
    };
    let sources = everywhere(&[("a", &disabled("a"), ""), ("b", &disabled("b"), "")]);
    let found = codes(run(&sandbox("", &sources), "check new.yaml --format json"));
    assert_eq!(found, ["policies-fight"]);
}

#[test]
fn a_binding_that_the_hub_refuses_places_nothing() {
    let policy = policy("p", &pruning("p", "a"), "");
    let old = placed("all", "", &["p"], "") + &policy;
    let (placement, binding) = old.split_once("kind: PlacementBinding").unwrap();
    let renamed = binding.replacen("name: all", "name: Bad_Name", 1);
    let sandbox = sandbox(&old, &format!("{placement}kind: PlacementBinding{renamed}"));
    let plan = on_fleet(&sandbox, "diff old.yaml new.yaml --format json").json();
    assert_eq!(plan["policies"][0]["pruned"], json!(["dev", "prod"]));
    on_fleet(&sandbox, "preview new.yaml").prints("`Bad_Name` is not a valid");
}

#[test]
fn diff_tells_of_a_new_cycle_and_of_a_new_collision_without_an_inventory() {
    let [on_a, on_b] = ["a", "b"].map(|name| waits_for("Policy", name, "Compliant"));
    let [a, b] = ["a", "b"].map(|name| pruning(name, name));
    let old = everywhere(&[("a", &a, &on_b), ("b", &b, "")]);
    let cycle = everywhere(&[("a", &a, &on_b), ("b", &b, &on_a)]);
    run(&sandbox(&old, &cycle), "diff old.yaml new.yaml").prints("a -> b -> a");
    let collision = everywhere(&[("a", &a, &on_b), ("b", &pruning("a", "b"), "")]);
    run(&sandbox(&old, &collision), "diff old.yaml new.yaml")
        .prints("Only the one that came first");
}

#[test]
fn a_dependency_on_another_build_goes_by_where_that_places_it() {
    let waits = waits_for("Policy", "base", "Compliant");
    let base =
        placed("dev", &on_env("dev"), &["base"], "") + &policy("base", &pruning("base", "b"), "");
    let sandbox = Sandbox::new(&[
        (".policy-generator.yaml", "allow: [outage-prunes]"),
        (
            "app/all.yaml",
            &everywhere(&[("app", &pruning("app", "a"), &waits)]),
        ),
        ("app/kustomization.yaml", "resources: [all.yaml]"),
        ("base/all.yaml", &base),
        ("base/kustomization.yaml", "resources: [all.yaml]"),
        ("fleet.yaml", &inventory()),
    ]);
    let found = on_fleet(&sandbox, "check --format json").json();
    assert_eq!(found["diagnostics"][0]["code"], "missing-dependency");
    assert_eq!(found["diagnostics"][0]["clusters"], json!(["prod"]));
    on_fleet(&sandbox, "check app --strict").ok();
}

#[test]
fn an_external_secret_excuses_only_its_own_keys_and_clusters() {
    let maker = "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, \
        metadata: {name: db, namespace: ops}, spec: {data: [{secretKey: token, remoteRef: {key: one}}]}}";
    let reader = |value: &str| {
        let entry = must_have(&object(
            "Secret",
            "copy",
            &format!("data: {{a: '{value}'}}"),
        ));
        everywhere(&[("reader", &configuration("reader", &[&entry], ""), "")])
    };
    for (env, code) in [("dev", 0), ("prod", 1)] {
        let sources = reader(r#"{{ fromSecret "ops" "db" "token" }}"#)
            + &placed(env, &on_env(env), &["maker"], "")
            + &simple_policy("maker", &must_have(maker), "");
        on_fleet(
            &sandbox("", &sources),
            "check new.yaml --spoke dev=dev.yaml",
        )
        .exits(code);
    }

    let on_hub = stream(&[&maker.replace("ops", "policies")]);
    let old = reader(r#"{{hub fromSecret "" "db" "token" hub}}"#) + &on_hub;
    let sandbox = sandbox(&old, &old.replace("key: one", "key: two"));
    let secret = object("Secret", "db", "data: {token: YQ==}").replace("ops", "policies");
    sandbox.write("fleet.yaml", inventory() + &stream(&[&secret]));
    on_fleet(&sandbox, "diff old.yaml new.yaml").prints("made of ExternalSecret");
    sandbox.write("new.yaml", old.replace("\"token\"", "\"tokne\""));
    on_fleet(&sandbox, "check new.yaml").prints("template-missing-value");
}

#[test]
fn check_reads_a_pipe_and_refuses_an_empty_one() {
    let sandbox = Sandbox::new(&[]);
    let sound = everywhere(&[("p", &pruning("p", "a"), "")]);
    sandbox
        .pipe(&["check", "-"], &sound)
        .ok()
        .prints("checked 1 written policy");
    sandbox
        .pipe(&["check", "-"], &sound.replace("DeleteAll", "Always"))
        .exits(1)
        .prints("Always");
    sandbox.pipe(&["check", "-"], "").exits(1);
}

#[test]
fn check_judges_a_placement_in_its_own_file_only_if_a_binding_names_it() {
    let all = placed("all", &on_env("dev").replace("In,", "Within,"), &["p"], "");
    let (placement, binding) = all[4..].split_once("---\n").unwrap();
    let sandbox = Sandbox::new(&[
        ("placement.yaml", placement),
        ("policy.yaml", &policy("p", &pruning("p", "a"), "")),
    ]);
    sandbox.run(&["check", "--strict"]).ok();
    sandbox.write("binding.yaml", binding);
    sandbox
        .run(&["check", "--strict"])
        .exits(1)
        .prints("placement.yaml");
}
