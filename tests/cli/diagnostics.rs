//! Each kind of mistake gets its code and its line.

use crate::support::*;

const SECRET: &str =
    "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  password: hunter2\n";

fn with_policy(fields: &str) -> String {
    policies(&format!(
        "{{name: a, manifests: [{{path: cm.yaml}}], {fields}}}"
    ))
}

fn with_manifest(fields: &str) -> String {
    policies(&format!("{{name: a, manifests: [{{{fields}}}]}}"))
}

#[track_caller]
fn assert_reports(generator: &str, other_file: &str, expected: &str) {
    let sandbox = Sandbox::with_generator(generator);
    sandbox.write("m.yaml", other_file);
    let (heading, place) = expected.split_once(' ').unwrap();
    let output = sandbox.run(&["gen.yaml"]);
    let is_error = heading.starts_with("error");
    let is_as_expected = output.stderr.contains(heading)
        && output.stderr.contains(&format!("--> {place}:"))
        && output.code == Some(i32::from(is_error))
        && output.stdout.is_empty() == is_error;
    assert!(
        is_as_expected,
        "no {expected} for\n{generator}\n{other_file}\nbut {output:#?}"
    );
}

#[test]
fn mistakes_in_a_policy() {
    let cases = [
        ("serverity: low", "error[unknown-field]"),
        ("disabled: maybe", "error[wrong-type]"),
        ("categories: one", "error[wrong-type]"),
        ("severity: low, Severity: high", "error[duplicate-key]"),
        ("dependencies: [{kind: Policy}]", "error[missing-field]"),
        (
            "dependencies: [{name: b, kind: ConfigurationPolicy, namespace: x}]",
            "error[invalid-value]",
        ),
        ("dependencies: [{name: a}]", "error[dependency-cycle]"),
        ("extraDependencies: [{name: a}]", "error[dependency-cycle]"),
        (
            "policySets: [s], dependencies: [{name: s, kind: PolicySet}]",
            "error[dependency-cycle]",
        ),
        ("dependencies: [{name: Not_A_Name}]", "error[invalid-name]"),
        (
            "enforcementPlacement: {labelSelector: []}",
            "error[missing-field]",
        ),
        (
            "evaluationInterval: {compliant: 1d}",
            "error[invalid-value]",
        ),
        ("namespaceSelector: {include: ['']}", "error[invalid-value]"),
        ("objectSelector: n>3", "error[invalid-selector]"),
        ("policyLabels: {team: a b}", "error[invalid-label]"),
        ("policySets: [Not_A_Name]", "error[invalid-name]"),
        (
            "orderManifests: true, consolidateManifests: true",
            "error[conflicting-fields]",
        ),
        (
            "placement: {labelSelector: {a: b c}}",
            "error[invalid-label]",
        ),
        (
            "placement: {labelSelector: a, placementName: b}",
            "error[conflicting-fields]",
        ),
        (
            "placement: {placementName: b, claimSelector: a}",
            "error[conflicting-fields]",
        ),
        (
            "placement: {clusterSelector: a, clusterSets: [b]}",
            "error[conflicting-fields]",
        ),
        (
            "placement: {clusterSelector: n>3}",
            "error[invalid-selector]",
        ),
        ("placement: {numberOfClusters: -1}", "error[invalid-value]"),
        (
            "placement: {tolerations: [{value: x}]}",
            "error[invalid-value]",
        ),
        (
            "placement: {placementPath: cm.yaml}",
            "error[invalid-placement-file]",
        ),
        (
            "enforcementPlacement: {name: canary}",
            "error[missing-field]",
        ),
        (
            "placement: {labelSelector: a}, policySets: [s]",
            "error[set-on-every-cluster]",
        ),
        (
            "placement: {clusterSelector: {a: b c}}",
            "warning[suspect-selector]",
        ),
        (
            "placement: {clusterSelector: a}",
            "warning[legacy-placement]",
        ),
        ("placement: {name: b}", "warning[every-cluster]"),
        ("remediationAction: enforce", "warning[every-cluster]"),
        (
            "placement: {labelSelector: a}, generatePolicyPlacement: false",
            "warning[no-effect]",
        ),
        (
            "remediationAction: informonly, enforcementPlacement: {labelSelector: a}",
            "warning[no-effect]",
        ),
    ];
    for (fields, heading) in cases {
        assert_reports(&with_policy(fields), "", &format!("{heading} gen.yaml:6"));
    }
}

#[test]
fn mistakes_in_a_manifest() {
    let cases = [
        ("kind: [", "error[yaml-syntax] m.yaml:1"),
        ("a: 1\nb: {{ .x }}", "error[unquoted-template] m.yaml:2"),
        ("a: 1\na: 2", "error[duplicate-key] m.yaml:2"),
        ("# nothing", "error[invalid-manifest] gen.yaml:6"),
        ("- a", "error[invalid-manifest] m.yaml:1"),
        (
            "apiversion: v1\nkind: Pod",
            "error[invalid-manifest] m.yaml:1",
        ),
        (
            "apiVersion: policy.open-cluster-management.io/v1\nkind: Policy",
            "error[invalid-manifest] m.yaml:2",
        ),
        (
            "apiVersion: policy.open-cluster-management.io/v1\nkind: \
             CertificatePolicy\nmetadata: {name: c}\nspec: {severity: hi}",
            "error[invalid-value] m.yaml:4",
        ),
        (
            "apiVersion: v1\nkind: Pod\nversion: 4.10",
            "warning[number-changed] m.yaml:3",
        ),
        (
            "apiVersion: v1\nkind: Pod\nsite: '{{hub .Name }}'",
            "warning[broken-template] m.yaml:3",
        ),
        (
            "apiVersion: policy.open-cluster-management.io/v1\nkind: \
             ConfigurationPolicy\nmetadata: {name: c}\nspec: {remediationAction: inform, \
             evaluationInterval: {compliant: 1d}}",
            "error[invalid-value] m.yaml:4",
        ),
        (
            "apiVersion: v1\rkind: Pod\rkind: Pod",
            "error[duplicate-key] m.yaml:3",
        ),
        (SECRET, "warning[plain-secret] m.yaml:5"),
    ];
    for (manifest, expected) in cases {
        assert_reports(&with_manifest("path: m.yaml"), manifest, expected);
    }
    assert_reports(
        &with_manifest("path: nowhere.yaml"),
        "",
        "error[unreadable-file] gen.yaml:6",
    );
    assert_reports(
        &with_manifest("path: cm.yaml, severity: high"),
        "",
        "error[conflicting-fields] gen.yaml:6",
    );
    for patch in [
        "{kind: Secret}",
        "{data: [a]}",
        "{op: remove, path: /spec}",
        "{data: {$patch: drop}}",
        "{path: m.yaml, target: {}}",
    ] {
        assert_reports(
            &with_manifest(&format!("path: cm.yaml, patches: [{patch}]")),
            "",
            "error[invalid-patch] gen.yaml:6",
        );
    }
}

#[test]
fn mistakes_between_policies_and_sets() {
    let body = |policy: &str, set: &str| {
        let policies =
            format!("policies: [{{name: banner, manifests: [{{path: cm.yaml}}], {policy}}}]");
        generator(&format!(
            "policyDefaults: {{namespace: hub}}\n{policies}\npolicySets: [{{name: edge-set, \
             placement: {{labelSelector: a}}, {set}}}]"
        ))
    };
    assert_reports(
        &body("policySets: [egde-set]", ""),
        "",
        "error[near-miss-name] gen.yaml:6",
    );
    assert_reports(
        &body("", "policies: [bannr]"),
        "",
        "error[near-miss-name] gen.yaml:7",
    );
    assert_reports(
        &body("placement: {labelSelector: b}", "policies: [bannr]"),
        "",
        "warning[similar-name] gen.yaml:7",
    );
    assert_reports(
        &body("", "policies: [hub.banner]"),
        "",
        "error[near-miss-name] gen.yaml:7",
    );
    assert_reports(
        &body("", "policies: ['banner, audit']"),
        "",
        "error[invalid-name] gen.yaml:7",
    );
    let blank = body("placement: {labelSelector: b}", "policies: [banner]")
        .replace("labelSelector: a", "labelSelector: ' '");
    assert_reports(&blank, "", "error[set-on-every-cluster] gen.yaml:7");
    let two = |first: &str, second: &str| {
        policies(&format!(
            "{{manifests: [{{path: cm.yaml, name: c}}], {first}}}, {{manifests: [{{path: \
             cm.yaml, name: c}}], {second}}}"
        ))
    };
    assert_reports(
        &two("name: a", "name: a"),
        "",
        "error[duplicate-name] gen.yaml:6",
    );
    assert_reports(
        &two("name: a", "name: b"),
        "",
        "warning[template-name-shared] gen.yaml:6",
    );
    assert_reports(
        &two(
            "name: a, disabled: on",
            "name: b, dependencies: [{name: a}]",
        ),
        "",
        "warning[waits-for-disabled] gen.yaml:6",
    );
    let named = |name: &str, selector: &str| {
        format!("name: {name}, placement: {{name: p, labelSelector: {selector}}}")
    };
    assert_reports(
        &two(&named("a", "x"), &named("b", "z")),
        "",
        "error[duplicate-name] gen.yaml:6",
    );
    assert_reports(
        &two(&named("a", "x"), &named("b", "x")),
        "",
        "error[missing-field] gen.yaml:6",
    );
    assert_reports(
        &two(
            "name: a, placement: {labelSelector: x}",
            "name: b, placement: {clusterSelector: x}",
        ),
        "",
        "error[conflicting-fields] gen.yaml:6",
    );
}

#[test]
fn a_misspelt_field_is_not_also_reported_as_missing() {
    let output = Sandbox::with_generator(&policies("{name: a, manifest: [{path: cm.yaml}]}"))
        .run(&["gen.yaml"]);
    output
        .refused()
        .says("did you mean `manifests`?")
        .never_shows("missing-field");
}

#[test]
fn the_annotation_silences_warnings_and_nothing_else() {
    let allowing = |codes: &str| {
        let annotation = format!(
            "  name: gen\n  annotations: {{generator.policy.open-cluster-management.io/allow: \
             '{codes}'}}"
        );
        Sandbox::with_generator(
            &with_policy("placement: {clusterSelector: {a: b c}}")
                .replace("  name: gen", &annotation),
        )
        .run(&["gen.yaml"])
    };
    assert_eq!(
        allowing("legacy-placement, suspect-selector").ok().stderr,
        ""
    );
    allowing("legacy-placement").ok().says("suspect-selector");
    allowing("invalid-label")
        .refused()
        .says("not the code of a warning");
}

#[test]
fn a_secret_value_is_never_shown() {
    let manifests = [
        SECRET.replace("hunter2", "hunter2: x: ["),
        SECRET.replace("apiVersion: v1\n", ""),
        format!("{SECRET}  password: hunter2\n"),
    ];
    for manifest in manifests {
        let sandbox = Sandbox::new(&[
            ("gen.yaml", &with_manifest("path: m.yaml")),
            ("m.yaml", &manifest),
        ]);
        sandbox
            .run(&["gen.yaml"])
            .refused()
            .says("m.yaml:")
            .never_shows("hunter2");
        sandbox
            .run(&["check", "--format", "json"])
            .exits(1)
            .never_shows("hunter2");
    }
    for patch in [
        "{stringData: [hunter2]}",
        "{op: add, path: /data/a/b, value: hunter2}",
        "{stringData: {password: hunter2}, kind: Pod}",
    ] {
        let sandbox = Sandbox::new(&[
            (
                "gen.yaml",
                &with_manifest(&format!("path: m.yaml, patches: [{patch}]")),
            ),
            ("m.yaml", SECRET),
        ]);
        sandbox
            .run(&["gen.yaml"])
            .refused()
            .says("gen.yaml:6")
            .never_shows("hunter2");
    }
}

#[test]
fn users_text_cannot_drive_the_terminal() {
    Sandbox::with_generator(&with_policy(r#"severity: "\e[2Jx""#))
        .run(&["gen.yaml"])
        .refused()
        .never_shows("\x1b");
}

#[test]
fn a_placement_file_is_checked_as_the_hub_would() {
    let placement = |rest: &str| {
        format!("kind: Placement\nmetadata: {{name: p, namespace: hub}}\napiVersion: {rest}")
    };
    let generator = with_policy("placement: {placementPath: m.yaml}");
    assert_reports(
        &generator,
        &placement("apps/v1"),
        "error[invalid-placement-file] m.yaml:3",
    );
    let misplaced = placement(
        "cluster.open-cluster-management.io/v1beta1\nspec: {predicates: [{labelSelector: {}}]}",
    );
    assert_reports(&generator, &misplaced, "warning[suspect-selector] m.yaml:4");
}

#[test]
fn every_failing_patch_is_reported() {
    let generator =
        with_manifest("path: cm.yaml, patches: [{op: remove, path: /x}, {op: remove, path: /z}]");
    Sandbox::with_generator(&generator)
        .run(&["gen.yaml"])
        .refused()
        .says("`/x`")
        .says("`/z`");
}

#[test]
fn a_set_may_not_undo_a_placement_file_and_the_error_gives_the_lines_to_add() {
    let text = with_policy("placement: {placementPath: m.yaml}, policySets: [s]");
    let sandbox = Sandbox::with_generator(&text);
    sandbox.write(
        "m.yaml",
        "{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, metadata: \
         {name: p, namespace: hub}, spec: {}}",
    );
    let remedy = "- {name: s, placement: {placementPath: m.yaml}}";
    sandbox
        .run(&["gen.yaml"])
        .refused()
        .says("error[set-on-every-cluster]")
        .says(remedy);
    sandbox.write("gen.yaml", format!("{text}policySets:\n{remedy}"));
    let objects = sandbox.run(&["gen.yaml"]).ok().objects();
    assert_eq!(
        find(&objects, "PlacementBinding", "binding-s")["placementRef"]["name"],
        "p"
    );
}

#[test]
fn one_missing_directory_is_one_error() {
    let manifests =
        "{path: crs/a.yaml}, {path: crs/sub/b.yaml}, {path: ./crs/c.yaml}, {path: gone.yaml}";
    let sandbox =
        Sandbox::with_generator(&policies(&format!("{{name: a, manifests: [{manifests}]}}")));
    sandbox.write("cr/a.yaml", CONFIG_MAP);
    let output = sandbox
        .run(&["gen.yaml"])
        .refused()
        .says("any file in `crs`")
        .says("did you mean `cr`?");
    assert_eq!(
        output.says("`gone.yaml`").stderr.matches("error[").count(),
        2
    );
}

#[test]
fn a_field_at_the_wrong_level_is_shown_its_place() {
    let cases = [
        (
            with_policy("placementPath: p.yaml"),
            "it belongs under `placement`",
        ),
        (with_policy("namespace: other"), "`policyDefaults`"),
        (with_policy("patches: []"), "it belongs under `manifests`"),
        (
            with_manifest("path: cm.yaml, disabled: true"),
            "it belongs under `policies` or `policyDefaults`",
        ),
        (
            with_policy("placementKind: Placement"),
            "it belongs at the top level",
        ),
    ];
    for (generator, help) in cases {
        Sandbox::with_generator(&generator)
            .run(&["gen.yaml"])
            .refused()
            .says(help);
    }
}

#[test]
fn a_secret_s_public_parts_are_no_leak() {
    let certificate = SECRET.replace("password: hunter2", "tls.crt: public");
    let sandbox = Sandbox::new(&[
        ("gen.yaml", &with_manifest("path: m.yaml")),
        ("m.yaml", &certificate),
    ]);
    assert_eq!(sandbox.run(&["gen.yaml"]).ok().stderr, "");
    sandbox.write("m.yaml", certificate + "  tls.key: private\n");
    sandbox
        .run(&["gen.yaml"])
        .ok()
        .says("warning[plain-secret]")
        .says("m.yaml:6:");
}
