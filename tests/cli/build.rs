//! `build` with no kustomize to fall back on. `tests/hosts` compares it with the real one.

use crate::support::*;

fn project() -> Sandbox {
    Sandbox::new(&[
        (
            "kustomization.yaml",
            "resources: [policies]\nnamespace: hub-2\ncommonAnnotations: {wave: '1'}",
        ),
        ("policies/kustomization.yaml", "generators: [gen.yaml]"),
        (
            "policies/gen.yaml",
            &policies(
                "{name: a, remediationAction: enforce, manifests: [{path: one}, {path: two}]}",
            ),
        ),
        (
            "policies/one/kustomization.yaml",
            "resources: [../base]\nnamespace: one",
        ),
        (
            "policies/two/kustomization.yaml",
            "bases: [../base]\npatches: [{target: {name: m.*}, patch: '[{\"op\": \"remove\", \
             \"path\": \"/data\"}]'}]",
        ),
        ("policies/base/kustomization.yaml", "resources: [cm.yaml]"),
        ("policies/base/cm.yaml", CONFIG_MAP),
    ])
}

#[test]
fn the_common_subset_needs_no_kustomize_and_shows_warnings() {
    let output = project()
        .run(&["build", "--debug"])
        .ok()
        .says("warning[every-cluster]")
        .says("policies/gen.yaml:6");
    assert_eq!(
        output
            .stderr
            .matches("read \"policies/base/cm.yaml")
            .count(),
        1
    );
    let objects = output.objects();
    assert_eq!(
        objects
            .iter()
            .map(|object| object["kind"].as_str().unwrap())
            .collect::<Vec<_>>(),
        ["Placement", "PlacementBinding", "Policy"]
    );
    assert!(
        objects
            .iter()
            .all(|object| object["metadata"]["namespace"] == "hub-2"
                && object["metadata"]["annotations"]["wave"] == "1")
    );
    let [one, two] = &wrapped(&objects[2])[..] else {
        panic!()
    };
    assert!(
        one["metadata"]["namespace"] == "one"
            && one["data"]["text"] == "hello"
            && two.get("data").is_none()
    );
}

#[test]
fn anything_else_needs_the_real_program() {
    for extra in [
        "vars: [{name: A}]",
        "helmCharts: [{name: a}]",
        "transformers: ['{apiVersion: builtin, kind: HashTransformer, metadata: {name: a}}']",
    ] {
        println!("{extra}");
        let sandbox = project();
        sandbox.write(
            "policies/base/kustomization.yaml",
            format!("resources: [cm.yaml]\n{extra}"),
        );
        sandbox
            .run(&["build"])
            .refused()
            .says("needs kustomize")
            .says("policies/base/kustomization.yaml:2");
    }
    run(
        project()
            .command(&["build"])
            .env("POLICY_GEN_FORCE_KUSTOMIZE", "true"),
        "",
    )
    .refused()
    .says("needs kustomize");
}

#[test]
fn cycles_duplicates_and_files_from_elsewhere_are_errors() {
    let cases = [
        ("[../one]", "cycle"),
        ("[..]", "cycle"),
        ("[cm.yaml, ./cm.yaml]", "twice"),
        ("[../gen.yaml]", "outside the kustomization's directory"),
    ];
    for (resources, message) in cases {
        println!("{resources}");
        let sandbox = project();
        sandbox.write(
            "policies/base/kustomization.yaml",
            format!("resources: {resources}"),
        );
        sandbox
            .run(&["build"])
            .refused()
            .says(message)
            .says(".yaml:1");
    }
}
