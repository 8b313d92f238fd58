//! What `check` finds in the objects that ship. `testdata/diagnostics` has the full text of each
//! code.

use crate::support::*;

/// Each finding as `code file:line`.
fn findings(sandbox: &Sandbox) -> Vec<String> {
    let report = sandbox.run(&["check", "--format", "json"]).json();
    let line = |finding: &serde_json::Value| {
        let [code, file] =
            ["code", "file"].map(|field| finding[field].as_str().unwrap_or_default());
        format!("{code} {file}:{}", finding["line"])
    };
    items(&report["diagnostics"]).iter().map(line).collect()
}

/// A Policy whose one template, on line 7, is this.
fn policy(name: &str, fields: &str, template: &str) -> String {
    format!(
        "apiVersion: policy.open-cluster-management.io/v1\nkind: Policy\n\
         metadata: {{name: {name}, namespace: hub}}\n\
         spec:\n  disabled: false\n  policy-templates:\n  \
         - objectDefinition: {template}\n  {fields}\n"
    )
}

fn template(kind: &str, spec: &str) -> String {
    let version = if kind == "OperatorPolicy" {
        "v1beta1"
    } else {
        "v1"
    };
    format!(
        "{{apiVersion: policy.open-cluster-management.io/{version}, kind: {kind}, \
         metadata: {{name: t}}, spec: {{{spec}}}}}"
    )
}

fn configuration(spec: &str) -> String {
    template(
        "ConfigurationPolicy",
        &format!("remediationAction: inform, {spec}"),
    )
}

fn holding(object: &str) -> String {
    configuration(&format!(
        "object-templates: [{{complianceType: musthave, objectDefinition: {{{object}}}}}]"
    ))
}

#[track_caller]
fn assert_template_gives(template: &str, code: &str) {
    let sandbox = Sandbox::new(&[("p.yaml", &policy("p", "", template))]);
    let expected = if code.is_empty() {
        vec![]
    } else {
        vec![format!("{code} p.yaml:7")]
    };
    assert_eq!(findings(&sandbox), expected, "{template}");
}

#[test]
fn templates_are_held_against_their_crds() {
    let operator = |spec: &str| {
        template(
            "OperatorPolicy",
            &format!("subscription: {{name: s}}, {spec}"),
        )
    };
    let cases = [
        (configuration("object-templates: []"), ""),
        (
            configuration("object-templates: [], severity: '{{hub .ManagedClusterName hub}}'"),
            "",
        ),
        (
            configuration("object-templates: [], severity: LOW"),
            "invalid-value",
        ),
        (
            configuration("object-templates: [], evaluationInterval: {compliant: Never}"),
            "invalid-value",
        ),
        (
            configuration("object-templates: [], namespaceSelector: {include: a}"),
            "wrong-type",
        ),
        (
            configuration("object-templates: [], object-templates-raw: '[]'"),
            "conflicting-fields",
        ),
        (configuration("object-template: []"), "unknown-field"),
        (configuration("severity: low"), "missing-field"),
        (
            configuration("object-templates: [{objectDefinition: {apiVersion: v1, kind: Node}}]"),
            "missing-field",
        ),
        (
            configuration("object-templates-raw: 'a: b'"),
            "invalid-manifest",
        ),
        (
            configuration("object-templates-raw: '{{ range . }}{{ end }}'"),
            "",
        ),
        (
            template(
                "ConfigurationPolicy",
                "remediationAction: InformOnly, object-templates: []",
            ),
            "",
        ),
        (
            template("ConfigurationPolicy", "object-templates: []"),
            "invalid-manifest",
        ),
        (
            operator("complianceType: musthave, upgradeApproval: None"),
            "",
        ),
        (
            operator("complianceType: MustHave, upgradeApproval: None"),
            "invalid-value",
        ),
        (operator("complianceType: musthave"), "missing-field"),
        (
            operator("complianceType: musthave, upgradeApproval: None, versions: [4.10]"),
            "wrong-type",
        ),
        (
            operator("complianceType: musthave, upgradeApproval: None").replace("v1beta1", "v1"),
            "invalid-value",
        ),
        ("{kind: ConfigurationPolicy}".into(), "invalid-manifest"),
    ];
    for (template, code) in cases {
        assert_template_gives(&template, code);
    }
}

#[test]
fn the_policy_s_action_stands_in_for_a_template_s() {
    let template = template(
        "ConfigurationPolicy",
        "remediationAction: audit, object-templates: []",
    );
    let sandbox = Sandbox::new(&[(
        "p.yaml",
        &policy("p", "remediationAction: inform", &template),
    )]);
    assert_eq!(findings(&sandbox), [""; 0]);
    assert_template_gives(&template, "invalid-value");
}

#[test]
fn objects_inside_templates_must_be_able_to_exist() {
    let role = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole";
    let cases = [
        ("kind: Namespace, metadata: {name: a}", "invalid-manifest"),
        (
            "apiVersion: v1, kind: Namespace, metadata: {name: a.b}",
            "invalid-name",
        ),
        (
            "apiVersion: v1, kind: Namespace, metadata: {name: '{{ now.Year }}'}",
            "",
        ),
        (
            "apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {v: 1}}",
            "wrong-type",
        ),
        (
            "apiVersion: v1, kind: Namespace, metadata: [a]",
            "wrong-type",
        ),
        (
            "apiVersion: v1, kind: Namespace, metadata: {name: a, spec: {}}",
            "suspect-object",
        ),
        (
            "apiVersion: v1, kind: Pod, metadata: {name: a, namespace: B}",
            "invalid-name",
        ),
        (
            "apiVersion: v1, kind: Pod, metadata: {name: a}",
            "no-namespace",
        ),
        (
            "apiVersion: toys.test/v1, kind: Robot, metadata: {name: a}",
            "",
        ),
        (&format!("{role}, metadata: {{name: 'system:Admin'}}"), ""),
        (&format!("{role}, metadata: {{name: a/b}}"), "invalid-name"),
    ];
    for (object, code) in cases {
        assert_template_gives(&holding(object), code);
    }
    let raw = "object-templates-raw: '[{objectDefinition: {apiVersion: v1, kind: Pod}}]'";
    for (selector, code) in [
        ("include: [a]", ""),
        ("matchLabels: {}", ""),
        ("exclude: [a]", "no-namespace"),
    ] {
        assert_template_gives(
            &configuration(&format!("{raw}, namespaceSelector: {{{selector}}}")),
            code,
        );
    }
}

#[test]
fn a_mistake_in_a_shared_manifest_is_said_once_and_stops_no_build() {
    let manifests = "manifests: [{path: cm.yaml}]";
    let sandbox = Sandbox::new(&[
        (
            "base/gen.yaml",
            &policies(&format!(
                "{{name: a, {manifests}}}, {{name: b, {manifests}}}"
            )),
        ),
        (
            "base/cm.yaml",
            &CONFIG_MAP.replace("name: motd", "name: Motd"),
        ),
        ("base/kustomization.yaml", "generators: [gen.yaml]"),
        (
            "dev/kustomization.yaml",
            "resources: [../base]\nnamespace: dev",
        ),
        (
            "prod/kustomization.yaml",
            "resources: [../base]\nnamespace: prod",
        ),
    ]);
    assert_eq!(findings(&sandbox), ["invalid-name base/cm.yaml:4"]);
    assert_eq!(sandbox.run(&["build", "prod"]).ok().stderr, "");
}

#[test]
fn names_are_judged_as_overlays_leave_them() {
    let sandbox = Sandbox::with_generator(
        &policies("{name: a, manifests: [{path: cm.yaml}]}").replace("hub", "TO_BE_SET"),
    );
    assert_eq!(findings(&sandbox), ["invalid-namespace gen.yaml:5"]);
    sandbox.write(
        "kustomization.yaml",
        "generators: [gen.yaml]\nnamespace: hub",
    );
    assert_eq!(findings(&sandbox), [""; 0]);
    sandbox.replace("kustomization.yaml", "hub", &"x".repeat(62));
    assert_eq!(findings(&sandbox), ["invalid-name gen.yaml:6"]);
    sandbox
        .run(&["check"])
        .exits(1)
        .prints("kustomization.yaml:2:12: this makes the namespace");
}

#[test]
fn a_reference_to_nothing_gets_the_near_name() {
    let with = |fields: &str| {
        let manifests = "manifests: [{path: cm.yaml}]";
        let both = format!("{{name: install, {manifests}}},\n {{name: b, {manifests}, {fields}}}");
        Sandbox::with_generator(&policies(&both))
    };
    let cases = [
        ("dependencies: [{name: instal}]", "did you mean `install`?"),
        (
            "dependencies: [{name: install, namespace: other}]",
            "there is one in the namespace `hub`",
        ),
        (
            "dependencies: [{name: install, kind: PolicySet}]",
            "did you mean the Policy of that name?",
        ),
        (
            "extraDependencies: [{name: instal, kind: ConfigurationPolicy}]",
            "did you mean `install`?",
        ),
        (
            "dependencies: [{name: unheard-of}]",
            "allow `dangling-reference`",
        ),
        (
            "placement: {placementName: placement-instal}",
            "did you mean `placement-install`?",
        ),
    ];
    for (fields, help) in cases {
        let sandbox = with(fields);
        assert_eq!(
            findings(&sandbox),
            ["dangling-reference gen.yaml:7"],
            "{fields}"
        );
        sandbox.run(&["check"]).ok().prints(help);
    }
    assert_eq!(
        findings(&with("placement: {placementName: on-the-hub}")),
        [""; 0]
    );
}

#[test]
fn a_reference_may_be_met_by_another_build_or_beyond_the_paths() {
    let waiting =
        policies("{name: a, dependencies: [{name: first}], manifests: [{path: cm.yaml}]}");
    let sandbox = Sandbox::new(&[("a/gen.yaml", &waiting), ("a/cm.yaml", CONFIG_MAP)]);
    assert_eq!(findings(&sandbox), ["dangling-reference a/gen.yaml:6"]);
    sandbox.run(&["check", "--strict", "a"]).ok();
    sandbox.write(
        "b/policy.yaml",
        policy("first", "", &configuration("object-templates: []")),
    );
    assert_eq!(findings(&sandbox), [""; 0]);
    // A build that fails may be the one that would have shipped it.
    sandbox.write(
        "b/policy.yaml",
        policies("{name: first, manifests: [{path: gone.yaml}]}"),
    );
    assert_eq!(findings(&sandbox), ["unreadable-file b/policy.yaml:6"]);
}

#[test]
fn an_overlay_that_breaks_references_gets_one_warning() {
    let list: String = (0..4)
        .map(|n| format!("{{name: p{n}, manifests: [{{path: cm.yaml}}]}},"))
        .collect();
    let ordered = policies(&list).replace("namespace: hub", "namespace: hub, orderPolicies: true");
    let sandbox = Sandbox::with_generator(&ordered);
    sandbox.write(
        "kustomization.yaml",
        "generators: [gen.yaml]\nnamespace: moved",
    );
    assert_eq!(
        findings(&sandbox),
        ["dangling-reference kustomization.yaml:2"]
    );
    sandbox
        .run(&["check"])
        .ok()
        .prints("moves the Policy `p0` to `moved`")
        .prints("nor do 2 more");
    let allow = "name: gen\n  annotations: {generator.policy.open-cluster-management.io/allow: \
        dangling-reference}";
    sandbox.replace("gen.yaml", "name: gen", allow);
    assert_eq!(findings(&sandbox), [""; 0]);
}

#[test]
fn separate_builds_may_share_a_name_only_for_one_object() {
    let sandbox = Sandbox::new(&[]);
    for side in ["a", "b"] {
        let placement = "placement: {name: fleet, labelSelector: env=dev}";
        sandbox.write(
            &format!("{side}/gen.yaml"),
            policies(&format!(
                "{{name: {side}, {placement}, manifests: [{{path: cm.yaml}}]}}"
            )),
        );
        sandbox.write(&format!("{side}/cm.yaml"), CONFIG_MAP);
    }
    assert_eq!(findings(&sandbox), [""; 0]);
    // A golden file is a copy of the output, even once it is stale.
    sandbox.write(
        "expected.yaml",
        sandbox.run(&["-C", "b", "gen.yaml"]).ok().stdout,
    );
    sandbox.replace("b/gen.yaml", "env=dev", "env=prod");
    assert_eq!(findings(&sandbox), ["name-in-two-builds b/gen.yaml:6"]);
}

#[test]
fn a_policy_may_be_too_large_to_apply_or_to_store() {
    let sandbox = Sandbox::with_generator(&policies("{name: a, manifests: [{path: cm.yaml}]}"));
    let with_text = |text: String| {
        sandbox.write("cm.yaml", CONFIG_MAP.replace("hello", &text));
        findings(&sandbox)
    };
    assert_eq!(with_text("x".repeat(250 << 10)), [""; 0]);
    assert_eq!(
        with_text("x<".repeat(50 << 10)),
        ["large-policy gen.yaml:6"]
    );
    assert_eq!(
        with_text("x".repeat(1540 << 10)),
        ["policy-too-large gen.yaml:6"]
    );
    let server_side =
        "policyAnnotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}, manifests";
    sandbox.replace("gen.yaml", "manifests", server_side);
    assert_eq!(with_text("x".repeat(300 << 10)), [""; 0]);
}

#[test]
fn only_what_ships_is_judged() {
    let broken = policy(
        "p",
        "",
        &configuration("object-templates: [], severity: hgih"),
    );
    let patch = "apiVersion: policy.open-cluster-management.io/v1\nkind: Policy\n\
                 metadata: {name: p, namespace: hub}\nspec: {disabled: true}";
    let mend = "- {op: remove, path: /spec/policy-templates/0/objectDefinition/spec/severity}";
    let sandbox = Sandbox::new(&[
        ("base/kustomization.yaml", "resources: [p.yaml]"),
        ("base/p.yaml", &broken),
        ("chart/Chart.yaml", "name: c"),
        ("chart/templates/p.yaml", &format!("{broken}{{{{ end }}}}")),
        ("reference/metadata.yaml", "parts: []"),
        ("reference/p.yaml", &broken),
    ]);
    assert_eq!(findings(&sandbox), ["invalid-value base/p.yaml:7"]);
    sandbox.write("prod/patch.yaml", patch);
    sandbox.write(
        "prod/kustomization.yaml",
        format!(
            "resources: [../base]\npatches:\n- path: patch.yaml\n- {{target: {{name: p}}, \
            patch: '{mend}'}}"
        ),
    );
    assert_eq!(findings(&sandbox), [""; 0]);
}

#[test]
fn a_generator_that_its_kustomization_fails_to_run_is_noticed() {
    let sandbox = Sandbox::with_generator(&policies("{name: a, manifests: [{path: cm.yaml}]}"));
    sandbox.write("kustomization.yaml", "generator: [gen.yaml]");
    assert_eq!(
        findings(&sandbox),
        ["kustomize-failed kustomization.yaml:1"]
    );
    sandbox.write("kustomization.yaml", "resources: [gen.yaml]");
    assert_eq!(findings(&sandbox), ["no-effect gen.yaml:4"]);
}

#[test]
fn final_placements_are_judged() {
    let cases = [
        (
            "predicates/0/requiredClusterSelector/labelselector",
            "{}",
            "suspect-selector",
        ),
        (
            "predicates/0/requiredClusterSelector/labelSelector",
            "{env: a}",
            "suspect-selector",
        ),
        ("tolerations", "[{operator: Is}]", "invalid-placement"),
    ];
    for (path, value, code) in cases {
        let sandbox = Sandbox::with_generator(&policies("{name: a, manifests: [{path: cm.yaml}]}"));
        let patch = format!("- {{op: add, path: /spec/{path}, value: {value}}}");
        sandbox.write("patch.yaml", patch);
        let patches = "patches: [{path: patch.yaml, target: {kind: Placement}}]";
        sandbox.write(
            "kustomization.yaml",
            format!("generators: [gen.yaml]\n{patches}"),
        );
        let found = findings(&sandbox);
        assert!(
            found.len() == 1 && found[0].starts_with(code),
            "{path}: {found:?}"
        );
    }
}

#[test]
fn a_misspelt_kind_is_an_error_in_yaml_and_in_json() {
    let written = policy("a", "", &template("Configurationpolicy", ""));
    let sandbox = Sandbox::new(&[("p.yaml", &written)]);
    assert_eq!(findings(&sandbox), ["invalid-value p.yaml:7"]);
    let sandbox = Sandbox::new(&[("p.json", &objects(&written)[0].to_string())]);
    assert_eq!(findings(&sandbox), ["invalid-value p.json:1"]);
}

fn web_policy() -> String {
    policy_text::policy("web", &policy_text::configuration("web", &[], ""), "")
}

#[test]
fn a_subject_with_a_suffix_too_many_is_reported_beside_a_failed_build() {
    for (subject, warns) in [("web", false), ("web-prod", true), ("elsewhere", false)] {
        let binding = policy_text::placed("all", "", &[subject], "");
        let sandbox = Sandbox::new(&[
            ("p.yaml", &web_policy()),
            ("binding.yaml", &binding),
            ("other/kustomization.yaml", "resources: [gone.yaml, p.yaml]"),
            ("other/p.yaml", &web_policy().replace("web", "db")),
        ]);
        assert_eq!(
            sandbox
                .run(&["check"])
                .exits(1)
                .stdout
                .contains("dangling-reference"),
            warns,
            "{subject}"
        );
    }
}

#[test]
fn a_rule_with_a_condition_that_no_cluster_has_is_suspect() {
    for (status, warns) in [("'True'", false), ("'true'", true), ("“True”", true)] {
        let rule = format!(
            "---\n{{apiVersion: apps.open-cluster-management.io/v1, kind: PlacementRule, \
            metadata: {{name: r}}, spec: {{clusterConditions: [{{type: Ready, status: {status}}}]}}}}"
        );
        let sandbox = Sandbox::new(&[("p.yaml", &(web_policy() + &rule))]);
        assert_eq!(
            sandbox
                .run(&["check"])
                .ok()
                .stdout
                .contains("suspect-selector"),
            warns,
            "{status}"
        );
    }
}
