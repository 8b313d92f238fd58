//! What goes into a Policy's templates.

use serde_json::{Value, json};

use crate::support::*;

/// Generates the policy `a` with these fields, beside `cm.yaml` and an `m.yaml` of this text.
fn generate(fields: &str, manifest: &str) -> Output {
    let sandbox = Sandbox::with_generator(&policies(&format!("{{name: a, {fields}}}")));
    sandbox.write("m.yaml", manifest);
    sandbox.run(&["gen.yaml"])
}

fn policy_spec(output: Output) -> Value {
    output.ok().objects()[0]["spec"].take()
}

#[test]
fn kyverno_is_reported_on_with_either_kind_of_placement() {
    let manifest =
        "{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: k}}";
    for field in ["labelSelector", "clusterSelector"] {
        println!("{field}");
        let spec = policy_spec(generate(
            &format!("placement: {{{field}: a}}, manifests: [{{path: m.yaml}}]"),
            manifest,
        ));
        assert_eq!(
            spec["policy-templates"][1]["objectDefinition"]["metadata"],
            json!({"name": "inform-kyverno-k"})
        );
    }
}

#[test]
fn a_dependency_defaults_to_the_version_that_is_served() {
    let fields = "manifests: [{path: cm.yaml}], dependencies: [{name: x}, {name: s, kind: \
                  PolicySet}, {name: o, kind: operatorpolicy}, {name: c, kind: \
                  ConfigurationPolicy}]";
    let spec = policy_spec(generate(fields, ""));
    let mut versions = Vec::new();
    for dependency in items(&spec["dependencies"]) {
        let api_version = dependency["apiVersion"].as_str().unwrap();
        versions.push(api_version.split_once('/').unwrap().1);
    }
    assert_eq!(versions, ["v1", "v1beta1", "v1beta1", "v1"]);
}

#[test]
fn template_names_are_unique_across_kinds() {
    let certificate = "{apiVersion: policy.open-cluster-management.io/v1, kind: \
                       CertificatePolicy, metadata: {name: a}}";
    for first in ["cm.yaml", "m.yaml"] {
        println!("{first}");
        let fields = format!("manifests: [{{path: {first}}}, {{path: m.yaml}}]");
        generate(&fields, certificate)
            .refused()
            .says("error[duplicate-name]");
    }
    generate(
        "manifests: [{path: cm.yaml, name: other}, {path: m.yaml}]",
        certificate,
    )
    .ok();
}

#[test]
fn the_policy_s_action_never_overwrites_a_constraint_s() {
    let constraint = |name: &str, spec: &str| {
        format!(
            "---\n{{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: C, metadata: {{name: \
             {name}}}, spec: {{{spec}}}}}\n"
        )
    };
    // The policy's action, what one constraint states, the Policy's action, and what a silent
    // constraint gets.
    let cases = [
        ("enforce", "deny", json!("enforce"), Value::Null),
        ("inform", "warn", json!("inform"), Value::Null),
        ("enforce", "dryrun", Value::Null, json!("deny")),
        ("inform", "deny", Value::Null, json!("warn")),
    ];
    for (action, stated, on_policy, on_silent) in cases {
        println!("{action}, {stated}");
        let fields = format!(
            "remediationAction: {action}, informGatekeeperPolicies: false, manifests: [{{path: \
             m.yaml}}, {{path: cm.yaml}}]"
        );
        let manifest = constraint("stated", &format!("enforcementAction: {stated}"))
            + &constraint("silent", "");
        let spec = policy_spec(generate(&fields, &manifest));
        let enforcement = |index: usize| {
            &spec["policy-templates"][index]["objectDefinition"]["spec"]["enforcementAction"]
        };
        assert_eq!(
            json!([spec["remediationAction"], enforcement(0), enforcement(1)]),
            json!([on_policy, stated, on_silent])
        );
    }
}

#[test]
fn a_namespace_selector_takes_terminating_inclusion() {
    let fields = "namespaceSelector: {include: [a], terminatingInclusion: never}, manifests: \
                  [{path: cm.yaml}]";
    let spec = policy_spec(generate(fields, ""));
    let selector = &spec["policy-templates"][0]["objectDefinition"]["spec"]["namespaceSelector"];
    assert_eq!(
        *selector,
        json!({"include": ["a"], "terminatingInclusion": "Never"})
    );
}

#[test]
fn a_setting_that_reaches_nothing_gets_a_warning() {
    let constraint = "{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: C, metadata: {name: \
                      c}, spec: {enforcementAction: dryrun}}";
    let certificate = "{apiVersion: policy.open-cluster-management.io/v1, kind: \
                       CertificatePolicy, metadata: {name: c}, spec: {remediationAction: inform, \
                       severity: low}}";
    let raw = "object-templates-raw: '[]'";
    let cases = [
        ("remediationAction: enforce", constraint),
        ("remediationAction: enforce", certificate),
        ("severity: high", certificate),
        ("pruneObjectBehavior: DeleteAll", certificate),
        ("extraDependencies: [{name: x}]", constraint),
        ("complianceType: mustnothave", raw),
        ("recordDiff: Log", raw),
        ("objectSelector: a", CONFIG_MAP),
        ("gatekeeperEnforcementAction: warn", CONFIG_MAP),
    ];
    for (setting, manifest) in cases {
        println!("{setting} on {manifest}");
        let fields =
            format!("{setting}, informGatekeeperPolicies: false, placement: {{labelSelector: a}}");
        let field = setting.split(':').next().unwrap();
        let output = generate(
            &format!("{fields}, manifests: [{{path: m.yaml}}, {{path: m.yaml, name: x}}]"),
            "",
        );
        output.refused().never_shows("no-effect");
        let output = generate(
            &format!("{fields}, manifests: [{{path: m.yaml}}]"),
            manifest,
        );
        output
            .ok()
            .says(&format!("warning[no-effect]: `{field}` has no effect"));
    }
    let reaches_one = "severity: high, manifests: [{path: m.yaml}, {path: cm.yaml}]";
    assert_eq!(generate(reaches_one, certificate).ok().stderr, "");
    assert_eq!(
        generate("severity: Low, manifests: [{path: m.yaml}]", certificate)
            .ok()
            .stderr,
        ""
    );
}

#[test]
fn a_directory_that_gives_nothing_gets_a_warning() {
    let sandbox = Sandbox::with_generator(&policies(
        "{name: a, manifests: [{path: cm.yaml}, {path: outer}]}",
    ));
    sandbox.write("outer/inner/cm.yaml", CONFIG_MAP);
    sandbox
        .run(&["gen.yaml"])
        .ok()
        .says("warning[no-effect]: `outer` gives no object");
}

#[test]
fn a_schema_that_merges_no_list_gets_a_warning() {
    let manifest =
        "{path: m.yaml, openapi: {path: crd.yaml}, patches: [{spec: {arms: [{name: b}]}}]}";
    let sandbox =
        Sandbox::with_generator(&policies(&format!("{{name: a, manifests: [{manifest}]}}")));
    sandbox.write(
        "m.yaml",
        "{apiVersion: toys.test/v1, kind: Robot, metadata: {name: r}, spec: {arms: [{name: a}]}}",
    );
    let run_with = |kind: &str, arms: &str| {
        let schema = format!("{{properties: {{spec: {{properties: {{arms: {{{arms}}}}}}}}}}}");
        let spec = format!(
            "{{group: toys.test, names: {{kind: {kind}}}, versions: [{{name: v1, schema: \
             {{openAPIV3Schema: {schema}}}}}]}}"
        );
        sandbox.write(
            "crd.yaml",
            format!("{{kind: CustomResourceDefinition, spec: {spec}}}"),
        );
        sandbox.run(&["gen.yaml"]).ok()
    };
    let keyed = "x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]";
    assert_eq!(run_with("Robot", keyed).stderr, "");
    run_with("Droid", keyed).says("`crd.yaml` does not describe the kind");
    run_with("Robot", "type: array").says("`crd.yaml` gives no merge keys");
}
