//! The expectations that test a policy's logic.

use crate::support::policy_text::*;
use crate::support::*;

const SETTINGS: &str = ".policy-generator.yaml";
const RECEIVED: &str = ".policy-generator/received/dev-1/p.yaml.golden";

/// `size` is enforced on dev-1, and `audit` informs there and on prod-1.
fn sandbox(expectations: &str) -> Sandbox {
    let size = config_map(
        "a",
        "size: '{{hub if eq .ManagedClusterLabels.env \"dev\" hub}}small{{hub else hub}}large{{hub end hub}}', \
        key: '{{ fromSecret \"ops\" \"s\" \"k\" }}'",
    );
    let policies = simple_policy("size", &must_have(&size), "")
        + &simple_policy(
            "audit",
            &must_have(&config_map("b", "")),
            "remediationAction: inform",
        )
        + &placed("dev", &on_env("dev"), &["size"], "")
        + &placed("both", &on_env("dev, prod"), &["audit"], "");
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    Sandbox::new(&[
        ("p.yaml", &policies),
        ("hub.yaml", &fleet),
        (
            "dev-1.yaml",
            &stream(&[
                WHOLE_CLUSTER,
                &object("Secret", "s", "data: {k: aHVudGVyMg==}"),
            ]),
        ),
        (
            SETTINGS,
            &format!(
                "golden: false\ninventory: hub.yaml\nspokes: {{dev-1: dev-1.yaml}}\nexpect: [{expectations}]"
            ),
        ),
    ])
}

#[test]
fn a_pattern_stands_for_several_policies() {
    let cases = [
        ("policy: '*', neverEnforcedOn: [prod-1]", ""),
        (
            "policy: 'policies/*', neverEnforcedOn: [dev-1]",
            "policies/size: on dev-1, it is enforced",
        ),
        (
            "policy: 'x*', neverEnforcedOn: [dev-1]",
            "no build has such a policy",
        ),
        ("policy: '*', violatedOn: [dev-1]", ""),
        (
            "policy: '*', goldenOn: [edge-1]",
            "`edge-1` gets no such policy",
        ),
        (
            "policy: audit, violatedOn: [prod-1]",
            "undetermined without an export",
        ),
        ("policy: size, goldenOn: [prod-1]", "it is absent"),
    ];
    for (expectation, miss) in cases {
        sandbox(&format!("{{{expectation}}}"))
            .run(&["test"])
            .exits(i32::from(!miss.is_empty()))
            .prints(miss);
    }
    sandbox("")
        .run(&["test"])
        .exits(1)
        .says("there is nothing to test");
}

#[test]
fn a_template_that_fails_is_no_violation() {
    let sandbox = sandbox("{policy: size, violatedOn: [dev-1]}");
    sandbox.run(&["test"]).ok();
    sandbox.replace("p.yaml", "fromSecret", "fromSecrets");
    sandbox.run(&["test"]).exits(1).prints("a template fails");
}

#[test]
fn a_golden_file_holds_what_a_cluster_receives() {
    let sandbox = sandbox("{policy: '*', goldenOn: [dev-1]}");
    sandbox
        .run(&["test"])
        .exits(1)
        .prints("p.yaml on dev-1: has no golden file");
    sandbox.run(&["test", "--update"]).ok();
    let text = sandbox.read(RECEIVED);
    assert!(
        text.contains("size: small") && !text.contains("aHVudGVyMg"),
        "{text}"
    );
    // The sample stands for the files that users have stored.
    sandbox.write(
        RECEIVED,
        std::fs::read(repository("testdata/received-1.golden")).unwrap(),
    );
    sandbox.run(&["test"]).ok();

    sandbox.replace("p.yaml", "if eq", "if ne");
    sandbox.run(&["test"]).exits(1).prints("+ large");
    sandbox.replace("p.yaml", "if ne", "if nope");
    sandbox
        .run(&["test", "--update"])
        .exits(1)
        .prints("a template fails");
    assert!(sandbox.read(RECEIVED).contains("small"));
    sandbox.replace(SETTINGS, "goldenOn: [dev-1]", "neverReaches: [edge-1]");
    sandbox.run(&["test"]).exits(1).prints("is stale");
}

#[test]
fn another_inventory_keeps_the_spokes_of_the_settings() {
    let sandbox = sandbox("{policy: audit, violatedOn: [dev-1]}");
    sandbox
        .run(&["test", "--inventory", "hub.yaml"])
        .ok()
        .says("the settings give 1 spoke");
    sandbox.write(
        "other.yaml",
        sandbox.read("hub.yaml").replace("dev-1", "dev-2"),
    );
    sandbox
        .run(&["preview", "p.yaml", "--inventory", "other.yaml"])
        .ok()
        .says("lacks the cluster: dev-1");
}

#[test]
fn the_agent_can_be_described_in_the_settings() {
    let sandbox = sandbox("");
    sandbox.write(
        "dev-1.yaml",
        "{apiVersion: about.k8s.io/v1alpha1, kind: ClusterProperty, \
        metadata: {name: cluster.clusterset.k8s.io}, spec: {value: own-id}}",
    );
    sandbox.run(&["preview"]).ok().never_shows("own-id");
    sandbox.replace(
        SETTINGS,
        "golden: false",
        "agent: {featureGates: {ClusterProperty: true}}",
    );
    sandbox.run(&["preview"]).ok().prints("own-id");
    sandbox
        .run(&["preview", "--feature-gates=ClusterProperty=false"])
        .ok()
        .never_shows("own-id");
}
