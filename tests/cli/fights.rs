//! Enforced templates that undo each other, as `check` and `dry-run` find them.

use serde_json::{Value, json};

use crate::support::policy_text::*;
use crate::support::*;

fn sandbox(policies: &[&str]) -> Sandbox {
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    Sandbox::new(&[
        ("policies.yaml", &policies.concat()),
        ("fleet.yaml", &fleet),
        ("cluster.yaml", WHOLE_CLUSTER),
    ])
}

fn fights(sandbox: &Sandbox, command: &str) -> Vec<Value> {
    let line = format!("{command} policies.yaml --format json");
    let answer = sandbox.run(&Vec::from_iter(line.split(' '))).json();
    let mut found = items(&answer["diagnostics"]).to_vec();
    assert!(
        found.iter().all(|it| it["severity"] == "warning"),
        "{answer:#}"
    );
    found.retain(|diagnostic| diagnostic["code"] == "policies-fight");
    found
}

const CHECK: &str = "check";
const ON_FLEET: &str = "check --inventory fleet.yaml";
const DRY_RUN: &str = "dry-run --spoke one=cluster.yaml";

fn setting(value: &str) -> String {
    must_have(&config_map("c", &format!("k: {value}")))
}

#[test]
fn two_entries_fight_if_their_writes_never_stop() {
    let service = |spec: &str| object("Service", "s", &format!("spec: {{{spec}}}"));
    let have = |spec: &str| must_have(&service(spec));
    let only = |spec: &str| entry("mustonlyhave", &service(spec));
    let always = |spec: &str| entry("musthave, recreateOption: Always", &service(spec));
    let secret = |fields: &str| must_have(&object("Secret", "s", fields));
    let nameless = service("").replace("name: s, ", "");
    let cases = [
        (
            have("a: x"),
            have("a: y"),
            "rewrite `spec.a` of Service ops/s for ever",
        ),
        (have("a: x"), have("b: y"), ""),
        (have("a: 1Gi"), have("a: 1024Mi"), ""),
        (have("l: [x]"), have("l: [y]"), ""),
        (
            have("l: [{name: n, v: x}]"),
            have("l: [{name: n, v: y}]"),
            "`spec.l`",
        ),
        (only("a: x, b: y"), have("a: x"), ""),
        (
            only("a: x"),
            have("b: y"),
            "unless the API server's defaults",
        ),
        (
            have(""),
            entry("mustnothave", &service("")),
            "create and delete",
        ),
        (have(""), entry("mustnothave", &nameless), ""),
        (
            have(""),
            entry("mustnothave, objectSelector: {}", &nameless),
            "create and delete",
        ),
        (always("a: x"), always("b: y"), "delete and recreate"),
        (always("a: x"), have("b: y"), ""),
        (secret("stringData: {k: x}"), secret("data: {k: eA==}"), ""),
        (
            secret("stringData: {k: y}"),
            secret("data: {k: eA==}"),
            "`data.k`",
        ),
        (secret("type: a"), secret("type: b"), ""),
        (have("a: x"), have("a: y").replace("ops", "other"), ""),
    ];
    for (one, other, expected) in cases {
        let sandbox = sandbox(&[&policy("p", &configuration("p", &[&one, &other], ""), "")]);
        for command in [CHECK, DRY_RUN] {
            let found = fights(&sandbox, command);
            assert_eq!(
                found.len(),
                usize::from(!expected.is_empty()),
                "{one} {other}"
            );
            for fight in found {
                assert!(
                    fight["message"].as_str().unwrap().contains(expected),
                    "{fight}"
                );
            }
        }
    }
}

#[test]
fn without_an_inventory_policies_must_share_their_clusters_for_certain() {
    let both = simple_policy("a", &setting("x"), "") + &simple_policy("b", &setting("y"), "");
    let apart =
        |one: &str, other: &str| placed("one", one, &["a"], "") + &placed("two", other, &["b"], "");
    let cases = [
        (
            placed("one", "", &["a", "b"], ""),
            1,
            json!(["dev-1", "edge-1", "prod-1"]),
        ),
        (apart(&on_env("dev"), &on_env("dev")), 1, json!(["dev-1"])),
        (
            apart(&on_env("dev, prod"), &on_env("prod")),
            0,
            json!(["prod-1"]),
        ),
        (apart(&on_env("dev"), &on_env("prod")), 0, Value::Null),
        (String::new(), 0, Value::Null),
    ];
    for (placements, count, clusters) in cases {
        let sandbox = sandbox(&[&both, &placements]);
        assert_eq!(fights(&sandbox, CHECK).len(), count, "{placements}");
        let on_fleet = Value::from(fights(&sandbox, ON_FLEET));
        assert_eq!(on_fleet[0]["clusters"], clusters, "{placements}");
        assert_eq!(on_fleet[1], Value::Null);
    }

    let sandbox = sandbox(&[&both, &apart("numberOfClusters: 1", "")]);
    assert_eq!(fights(&sandbox, ON_FLEET), [(); 0].map(|()| Value::Null));
    let output = sandbox.run(&["check", "policies.yaml", "--inventory", "fleet.yaml"]);
    output.prints("fight over ConfigMap ops/c if the cluster gets and enforces both");
}

#[test]
fn contradictions_that_are_meant_are_not_reported() {
    let other = |fields: &str| simple_policy("b", &setting("y"), fields);
    let probe = |fields: &str| simple_policy("probe", &must_have(&config_map("d", "")), fields);
    let resting = configuration(
        "b",
        &[&setting("y")],
        "evaluationInterval: {compliant: never}",
    );
    let after_probe = other(&waits_for("Policy", "probe", "Compliant"));
    let cases = [
        (other("remediationAction: inform"), 0),
        (other("").replace("disabled: false", "disabled: true"), 0),
        (policy("b", &resting, ""), 0),
        (
            other(&waits_for("Policy", "probe", "NonCompliant")) + &probe(""),
            0,
        ),
        (
            after_probe.clone() + &probe(&waits_for("Policy", "a", "NonCompliant")),
            0,
        ),
        (after_probe + &probe(""), 1),
    ];
    for (others, count) in cases {
        let placement = placed("all", "", &["a", "b", "probe"], "");
        let sandbox = sandbox(&[&simple_policy("a", &setting("x"), ""), &others, &placement]);
        for command in [CHECK, ON_FLEET, DRY_RUN] {
            assert_eq!(
                fights(&sandbox, command).len(),
                count,
                "{command}: {others}"
            );
        }
    }
}

#[test]
fn a_binding_or_a_hub_template_starts_a_fight_on_some_clusters() {
    let enforcing = "bindingOverrides: {remediationAction: enforce}";
    let overridden = simple_policy("b", &setting("x"), "remediationAction: inform")
        + &placed("edge", &on_env("edge"), &["b"], enforcing);
    let templated = simple_policy("b", &setting("'{{hub .ManagedClusterLabels.env hub}}'"), "");
    for (other, clusters) in [
        (overridden, json!(["edge-1"])),
        (templated, json!(["edge-1", "prod-1"])),
    ] {
        let placement = placed("all", "", &["a", "b"], "");
        let sandbox = sandbox(&[&simple_policy("a", &setting("dev"), ""), &other, &placement]);
        assert!(fights(&sandbox, CHECK).is_empty());
        assert_eq!(fights(&sandbox, ON_FLEET)[0]["clusters"], clusters);
    }
}

#[test]
fn a_policy_that_differs_on_every_cluster_fights_where_it_disagrees() {
    let own_name = setting("'{{hub .ManagedClusterName hub}}'");
    let other = |value: &str| must_have(&config_map("d", &format!("k: {value}")));
    let fixed = configuration("a", &[&setting("edge-1"), &other("x")], "");
    let varying = configuration("b", &[&own_name, &other("y")], "");
    let (fixed, varying) = (policy("a", &fixed, ""), policy("b", &varying, ""));
    let sandbox = sandbox(&[&fixed, &varying, &placed("all", "", &["a", "b"], "")]);
    let found = fights(&sandbox, ON_FLEET);
    assert_eq!(found.len(), 2);
    assert_eq!(found[0]["clusters"], json!(["dev-1", "prod-1"]));
    assert_eq!(found[1]["clusters"], json!(["dev-1", "edge-1", "prod-1"]));
}

#[test]
fn namespace_selectors_meet_where_their_patterns_do() {
    let selecting = |name: &str, selector: &str| {
        let entry = setting(name).replace(", namespace: ops", "");
        let selector = format!("namespaceSelector: {{{selector}}}");
        policy(name, &configuration(name, &[&entry], &selector), "")
    };
    let cases = [
        ("include: ['app-*']", "include: [app-a]", 1),
        ("include: ['app-*']", "include: ['*']", 1),
        (
            "include: ['app-*'], exclude: [app-a]",
            "include: [app-a]",
            0,
        ),
        ("include: ['app-*']", "include: ['web-*']", 0),
        ("matchLabels: {a: b}", "matchLabels: {a: b}", 1),
        ("matchLabels: {a: b}", "matchLabels: {a: c}", 0),
    ];
    for (one, other, count) in cases {
        let placement = placed("all", "", &["a", "b"], "");
        let sandbox = sandbox(&[&selecting("a", one), &selecting("b", other), &placement]);
        assert_eq!(fights(&sandbox, CHECK).len(), count, "{one} and {other}");
    }

    let sandbox = sandbox(&[
        &selecting("a", "matchLabels: {}"),
        &selecting("b", "include: ['*']"),
    ]);
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: web}}";
    sandbox.write("cluster.yaml", format!("{WHOLE_CLUSTER}---\n{namespace}"));
    let found = fights(&sandbox, DRY_RUN);
    assert_eq!(found.len(), 1);
    assert!(found[0].to_string().contains("ConfigMap ops/c and 1 more"));
}

#[test]
fn one_subscription_takes_one_enforced_operator_policy() {
    let operator = |name: &str, action: &str, namespace: &str| {
        let template = format!(
            "{{apiVersion: policy.open-cluster-management.io/v1beta1, kind: OperatorPolicy, \
             metadata: {{name: {name}}}, spec: {{remediationAction: {action}, \
             complianceType: musthave, upgradeApproval: None, \
             subscription: {{name: quay, namespace: {namespace}}}}}}}"
        );
        policy(name, &template, "")
    };
    for (action, namespace, count) in [
        ("enforce", "ops", 1),
        ("inform", "ops", 0),
        ("enforce", "web", 0),
    ] {
        let (one, other) = (
            operator("a", "enforce", "ops"),
            operator("b", action, namespace),
        );
        let sandbox = sandbox(&[&one, &other, &placed("all", "", &["a", "b"], "")]);
        for command in [CHECK, DRY_RUN] {
            assert_eq!(
                fights(&sandbox, command).len(),
                count,
                "{action} {namespace}"
            );
        }
    }
}

#[test]
fn a_fight_that_needs_the_server_to_drop_values_is_undetermined() {
    let pod = |spec: &str| must_have(&object("Pod", "p", &format!("spec: {{{spec}}}")));
    let entries = [pod("hostPID: false, l: [a]"), pod("hostIPC: false, l: [b]")];
    let sandbox = sandbox(&[&policy(
        "p",
        &configuration("p", &[&entries[0], &entries[1]], ""),
        "",
    )]);
    let output = sandbox.run(&["check", "--strict", "policies.yaml"]).ok();
    output.prints("fight over Pod ops/p if the API server drops the zero values");
}

#[test]
fn either_policy_can_allow_a_fight() {
    let allowing = "namespace: policies, \
        annotations: {generator.policy.open-cluster-management.io/allow: policies-fight}";
    let one = simple_policy("a", &setting("x"), "").replace("namespace: policies", allowing);
    let other = simple_policy("b", &setting("y"), "");
    let sandbox = sandbox(&[&one, &other, &placed("all", "", &["a", "b"], "")]);
    assert!(fights(&sandbox, CHECK).is_empty());
}

fn messages(sandbox: &Sandbox, command: &str) -> String {
    let found = fights(sandbox, command);
    Vec::from_iter(found.iter().map(|it| it["message"].as_str().unwrap())).join("\n")
}

#[test]
fn an_unknown_value_hides_no_fight() {
    let other = simple_policy("b", &setting("y"), "");
    for unknown in ["'{{ now }}'", "'{{hub .ManagedClusterLabels.x hub}}'"] {
        let one = simple_policy("a", &setting(&format!("x, z: {unknown}")), "");
        assert!(messages(&sandbox(&[&one, &other]), DRY_RUN).contains("`data.k`"));

        let one = simple_policy("a", &setting(&format!("y, z: {unknown}")), "");
        assert_eq!(messages(&sandbox(&[&one, &other]), DRY_RUN), "");

        let sandbox = sandbox(&[&simple_policy("a", &setting(unknown), ""), &other]);
        assert_eq!(messages(&sandbox, DRY_RUN), "");
        let output = sandbox.run(&["dry-run", "policies.yaml", "--spoke", "one=cluster.yaml"]);
        output.prints("fight over ConfigMap ops/c if what is undetermined");
    }
}

#[test]
fn templates_and_selectors_are_resolved_again_after_writes() {
    let raw = |text: String| configuration("a", &[], &format!("object-templates-raw: {text:?}"));
    let exists = r#"(lookup "v1" "ConfigMap" "ops" "c")"#;
    let when =
        |test: &str, entry: &str| raw(format!("{{{{ if {test} }}}}\n- {entry}\n{{{{ end }}}}"));
    let namespace =
        |metadata: &str| format!("{{apiVersion: v1, kind: Namespace, metadata: {{{metadata}}}}}");
    let labelling = must_have(&namespace("name: ops, labels: {k: v}"));
    let anywhere = setting("x").replace(", namespace: ops", "");
    let selecting = configuration(
        "a",
        &[&anywhere],
        "namespaceSelector: {matchLabels: {k: v}}",
    );
    let cases = [
        (when(&format!("not {exists}"), &setting("x")), ""),
        (
            when(exists, &entry("mustnothave", &config_map("c", ""))),
            "create and delete",
        ),
        (selecting.clone(), ""),
        (
            stream(&[&selecting, &configuration("c", &[&labelling], "")]),
            "`data.k`",
        ),
        (
            configuration("a", &[&entry("mustnothave", &namespace("name: ops"))], ""),
            "enforce ConfigMap ops/c and forbid its namespace",
        ),
    ];
    for (one, expected) in cases {
        let other = simple_policy("b", &setting("y"), "");
        let sandbox = sandbox(&[&one, "\n", &other]);
        let selected = stream(&[&namespace("name: far, labels: {k: v}")]);
        sandbox.write("cluster.yaml", format!("{WHOLE_CLUSTER}{selected}"));
        let found = messages(&sandbox, DRY_RUN);
        assert!(found.contains(expected), "{one}: {found}");
        assert_eq!(found.is_empty(), expected.is_empty(), "{one}: {found}");
    }
}

#[test]
fn a_warning_names_all_that_fight_by_their_kind() {
    let bare = |name: &str, value: &str| stream(&[&configuration(name, &[&setting(value)], "")]);
    let sandbox = sandbox(&[
        &bare("a", "x"),
        &bare("b", "y"),
        &bare("c", "y"),
        &bare("d", "z"),
    ]);
    let found = messages(&sandbox, DRY_RUN);
    assert!(
        found.starts_with("the ConfigurationPolicies `a` and `b` rewrite"),
        "{found}"
    );
    assert!(found.contains("; `c` and `d` fight over it too"), "{found}");
}

#[test]
fn a_fight_is_found_among_many_that_each_write_a_field_of_their_own() {
    let writer = |name: &str, entry: &str| simple_policy(name, entry, "");
    let own_field = |n| must_have(&config_map("c", &format!("own{n}: x")));
    let names = Vec::from_iter((0..=40).map(|n| format!("p{n}")));
    let mut crowd = String::from_iter((0..40).map(|n| writer(&names[n], &own_field(n))));
    crowd += &placed("all", "", &Vec::from_iter(names.iter().map(|it| &**it)), "");
    let exact = entry("mustonlyhave", &config_map("c", "own0: x"));
    let other = must_have(&config_map("c", "own7: z"));
    let immutable = must_have(&object("ConfigMap", "c", "immutable: true"));
    let frozen = format!("{immutable}, {other}");
    let cases = [
        (own_field(7), false),
        (other, true),
        (exact, true),
        (frozen, false),
    ];
    for (further, fight) in cases {
        let found = fights(&sandbox(&[&crowd, &writer("p40", &further)]), CHECK);
        assert_eq!(!found.is_empty(), fight, "{further}");
    }
}
