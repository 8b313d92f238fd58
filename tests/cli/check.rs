use serde_json::json;

use crate::support::*;

/// A clean generator below the kustomization that lists it, and an unlisted one with a warning.
fn tree() -> Sandbox {
    Sandbox::new(&[
        ("a/kustomization.yaml", "generators: [config/gen.yaml]"),
        (
            "a/config/gen.yaml",
            &policies("{name: a, manifests: [{path: cm.yaml}]}"),
        ),
        ("a/cm.yaml", CONFIG_MAP),
        (
            "b/gen.yml",
            &policies("{name: b, remediationAction: enforce, manifests: [{path: cm.yaml}]}"),
        ),
        ("b/cm.yaml", CONFIG_MAP),
        ("chart/template.yaml", "{{ if }} PolicyGenerator: ["),
    ])
}

#[test]
fn generators_are_found_with_their_base_directories() {
    let sandbox = tree();
    sandbox
        .run(&["check"])
        .ok()
        .prints("checked 2 generators: 0 errors, 1 warning")
        .never_shows("kind: Policy");
    sandbox.run(&["check", "--strict"]).exits(1);
    sandbox
        .run(&["check", "--strict", "a/config/gen.yaml"])
        .ok()
        .prints("checked 1 generator:");
    sandbox
        .run(&["check", "chart"])
        .exits(1)
        .prints("no PolicyGenerator was found");
}

#[test]
fn a_generator_that_is_broken_or_missing_is_an_error() {
    let sandbox = tree();
    sandbox.replace("b/gen.yml", "policies: [", "policies: [[");
    sandbox.replace("a/kustomization.yaml", "gen.yaml", "gen.yaml, gone.yaml");
    sandbox
        .run(&["check"])
        .exits(1)
        .prints("b/gen.yml:")
        .prints("gone.yaml");
}

#[test]
fn programs_can_read_the_report() {
    let sandbox = tree();
    sandbox.replace(
        "a/config/gen.yaml",
        "name: a,",
        "name: a, severity: \"5%\\nx\",",
    );
    let report = sandbox.run(&["check", "--format", "json"]).exits(1).json();
    let first = &report["diagnostics"][0];
    assert_eq!(
        json!([
            report["errors"],
            report["warnings"],
            first["code"],
            first["file"],
            first["line"]
        ]),
        json!([1, 1, "invalid-value", "a/config/gen.yaml", 6])
    );
    sandbox
        .run(&["check", "--format", "github"])
        .exits(1)
        .prints(
            "::error file=a/config/gen.yaml,line=6,col=32,title=invalid-value::\
            a/config/gen.yaml:6:32: `5%25\\nx`",
        );
}

#[test]
fn generators_that_run_together_are_checked_together() {
    let sandbox = tree();
    sandbox.write(
        "a/more.yaml",
        policies("{name: a, severity: high, manifests: [{path: cm.yaml}]}")
            .replace("name: gen", "name: more"),
    );
    sandbox.replace("a/kustomization.yaml", "gen.yaml", "gen.yaml, more.yaml");
    sandbox
        .run(&["check", "a"])
        .exits(1)
        .prints("has Policy hub/a twice");
    sandbox.replace("a/more.yaml", "PolicyGenerator", "PolicyGenrator");
    sandbox.run(&["check", "a"]).exits(1).prints("a/more.yaml:");
}
