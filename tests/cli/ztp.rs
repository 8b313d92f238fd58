//! PolicyGenTemplates: building them, what TALM does with their policies, and migrating them.

use serde_json::{Value, json};

use crate::revision::{commit, diff, plan};
use crate::support::policy_text::placed;
use crate::support::*;

const WAVE: &str = "ran.openshift.io/ztp-deploy-wave";

const TUNING: &str = r#"apiVersion: example.com/v1
kind: Tuning
metadata:
  name: tuning-$mcp
  annotations: {ran.openshift.io/ztp-deploy-wave: "10"}
spec:
  cpus: $cpus
  nodes: {example.com/fast: ""}
  ports: [{name: a, mtu: 1500}, {name: b, mtu: 1500}]
"#;

fn template(name: &str, entries: &str) -> String {
    format!(
        "apiVersion: ran.openshift.io/v1\nkind: PolicyGenTemplate\n\
         metadata: {{name: {name}, namespace: ztp}}\n\
         spec:\n  bindingRules: {{site: 'a,b', du: ''}}\n  mcp: master\n  sourceFiles: [{entries}]\n"
    )
}

fn entry(fields: &str) -> String {
    format!("{{fileName: tuning.yaml, policyName: config, {fields}}}")
}

fn repository_with(entries: &str) -> Sandbox {
    Sandbox::new(&[
        ("kustomization.yaml", "generators: [site.yaml]\n"),
        ("site.yaml", &template("site", entries)),
        ("source-crs/tuning.yaml", TUNING),
    ])
}

fn built(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.run(&["build", "."]).ok().objects()
}

#[test]
fn an_overlay_is_merged_by_position_and_the_wave_moves_to_the_policy() {
    let objects = built(&repository_with(&entry("spec: {ports: [{mtu: 9000}]}")));
    let policy = find(&objects, "Policy", "site-config");
    assert_eq!(policy["metadata"]["annotations"][WAVE], "10");
    let expected = json!({
        "apiVersion": "example.com/v1",
        "kind": "Tuning",
        "metadata": {"name": "tuning-master"},
        "spec": {
            "nodes": {"example.com/fast": ""},
            "ports": [{"name": "a", "mtu": 9000}, {"name": "b", "mtu": 1500}],
        },
    });
    assert_eq!(wrapped(policy), [expected]);
    let rule = find(&objects, "PlacementRule", "site-placementrules");
    assert_eq!(
        rule["spec"]["clusterSelector"]["matchExpressions"],
        json!([
            {"key": "du", "operator": "Exists"},
            {"key": "site", "operator": "In", "values": ["a", "b"]},
        ])
    );
}

#[test]
fn what_the_plugin_drops_is_a_warning_and_its_crash_an_error() {
    let cases = [
        ("rules: []", Some("no-effect")),
        ("spec: {ports: null}", Some("no-effect")),
        ("spec: {nodes: {zone: a}}", Some("no-effect")),
        ("spec: {nodes: {example.com/slow: ''}}", None),
        ("spec: {ports: text}", Some("wrong-type")),
    ];
    for (fields, code) in cases {
        let sandbox = repository_with(&entry(fields));
        let findings = sandbox.run(&["check", "--format=short"]).stdout;
        let first = findings.lines().find(|it| it.starts_with("site.yaml:7:"));
        let found = first.and_then(|it| it.rsplit('[').next()?.strip_suffix(']'));
        assert_eq!(found, code, "{fields}: {findings}");
    }
}

#[test]
fn the_sources_of_the_image_are_named_by_a_setting_and_count_in_a_plan() {
    let sandbox = Sandbox::new(&[
        ("site/kustomization.yaml", "generators: [site.yaml]\n"),
        ("site/site.yaml", &template("site", &entry(""))),
        ("image/tuning.yaml", TUNING),
    ]);
    sandbox.run(&["check"]).exits(1).prints("`sourceCrs`");
    sandbox.run(&["check", "--source-crs", "image"]).ok();
    sandbox.write(".policy-generator.yaml", "sourceCrs: image\n");
    commit(&sandbox);
    diff(&sandbox, &[]).ok().prints("No differences");
    sandbox.replace("image/tuning.yaml", "name: b, mtu: 1500", "name: b, mtu: 9");
    diff(&sandbox, &[])
        .exits(1)
        .prints("ztp/site-config changes");
}

#[test]
fn a_source_outside_the_repository_is_refused() {
    let entries = "{fileName: ../../../../../../../etc/passwd, policyName: config}";
    let output = repository_with(entries).run(&["build", "."]);
    output.refused().says("site.yaml:7").never_shows("root:");
}

#[test]
fn only_a_policy_with_a_wave_may_be_enforced_by_talm() {
    for (has_wave, doubts) in [(true, 1), (false, 0)] {
        let sandbox = repository_with(&entry(""));
        if !has_wave {
            sandbox.replace("source-crs/tuning.yaml", WAVE, "note");
        }
        commit(&sandbox);
        let removal = entry("complianceType: mustnothave");
        sandbox.write("site.yaml", template("site", &removal));
        let plan = plan(&sandbox).to_string();
        assert_eq!(plan.matches("TALM").count().min(1), doubts, "{plan}");
    }
}

#[test]
fn check_reports_what_stops_a_rollout_and_a_placeholder_that_is_left() {
    let sandbox = repository_with(&entry(""));
    sandbox.run(&["check", "--strict"]).ok();
    sandbox.replace("source-crs/tuning.yaml", "mtu: 1500}]", "mtu: $mtu}]");
    sandbox.run(&["check"]).ok().prints("leftover-placeholder");
    sandbox.replace("source-crs/tuning.yaml", "\"10\"", "first");
    sandbox.run(&["check"]).ok().prints("stops-rollout");
}

/// The Policies, without the empty description that only a generator writes.
fn policies_of(sandbox: &Sandbox) -> Vec<Value> {
    let mut policies = built(sandbox);
    policies.retain(|it| it["kind"] == "Policy");
    for policy in &mut policies {
        let annotations = policy["metadata"]["annotations"].as_object_mut().unwrap();
        annotations.remove("policy.open-cluster-management.io/description");
    }
    policies
}

#[test]
fn a_migrated_template_gives_the_same_policies_from_unchanged_sources() {
    for fields in [
        "",
        "remediationAction: enforce, complianceType: mustnothave",
        "evaluationInterval: {compliant: never}, metadata: {name: other}",
        "spec: {cpus: '1', ports: [{}, {mtu: '9000'}, {name: 'yes'}]}",
        "spec: {extra: null}",
    ] {
        let sandbox = repository_with(&entry(fields));
        let before = policies_of(&sandbox);
        let migration = sandbox.run(&["migrate", ".", "--write"]).ok();
        migration.prints("PolicyGenerators replace 1 PolicyGenTemplate.");
        assert_eq!(policies_of(&sandbox), before, "{fields}");
        assert_eq!(sandbox.read("source-crs/tuning.yaml"), TUNING);
        assert!(sandbox.read("site.yaml").contains("kind: PolicyGenerator"));
        find(&built(&sandbox), "Placement", "site-placementrules");
        let again = sandbox.run(&["migrate", "."]);
        again.ok().prints("Nothing to migrate.");
    }
}

#[test]
fn a_migration_copies_the_sources_of_the_image_that_it_needs() {
    let sandbox = Sandbox::new(&[
        ("site/kustomization.yaml", "generators: [site.yaml]\n"),
        ("site/site.yaml", &template("site", &entry(""))),
        ("image/tuning.yaml", TUNING),
        ("image/unused.yaml", TUNING),
    ]);
    let arguments = ["migrate", "site", "--write", "--source-crs", "image"];
    sandbox.write("site/copied-crs", "");
    sandbox.run(&arguments).exits(1).says("is a file or a link");
    std::fs::remove_file(sandbox.path("site/copied-crs")).unwrap();
    sandbox.run(&arguments).ok().prints("a copy of 1 source");
    assert_eq!(sandbox.read("site/copied-crs/tuning.yaml"), TUNING);
    assert!(!sandbox.path("site/copied-crs/unused.yaml").exists());
    sandbox.run(&["build", "site"]).ok();
}

#[test]
fn a_template_that_cannot_be_wholly_migrated_is_left_as_it_is() {
    let sandbox = repository_with(&entry(""));
    let others = [
        ("bare.yaml", template("bare", "{fileName: tuning.yaml}")),
        (
            "mixed.yaml",
            template("a", &entry("")) + "---\n" + &template("b", ""),
        ),
        ("unlisted.yaml", template("unlisted", &entry(""))),
        (
            "jinja.yaml",
            template("jinja", "") + "# placementRule\n{% if a %}\n",
        ),
    ];
    for (path, text) in &others {
        sandbox.write(path, text);
    }
    sandbox.write("empty.yaml", template("empty", ""));
    let listing = "generators: [site.yaml, bare.yaml, mixed.yaml, empty.yaml]\n";
    sandbox.write("kustomization.yaml", listing);
    let output = sandbox.run(&["migrate", ".", "--write"]).exits(1);
    output.says("outside any policy").says("unlisted.yaml:1");
    for (path, text) in &others {
        assert_eq!(sandbox.read(path), *text);
    }
    assert!(sandbox.read("site.yaml").contains("labelSelector"));
    assert!(sandbox.read("empty.yaml").contains("# kind: PolicyGenT"));
    sandbox.run(&["build", "."]).ok();
}

#[test]
fn a_migration_takes_no_name_of_another_binding() {
    let sandbox = repository_with(&entry(""));
    let other = placed("binding-site-config", "", &["other"], "");
    sandbox.write(
        "hub.yaml",
        other.replace("namespace: policies", "namespace: ztp"),
    );
    let output = sandbox.run(&["migrate", ".", "--write"]).exits(1);
    output.says("would overwrite PlacementBinding ztp/binding-site-config");
    assert!(sandbox.read("site.yaml").contains("PolicyGenTemplate"));
}

#[test]
fn a_migration_keeps_the_heading_and_says_what_the_go_generator_cannot_read() {
    let allow = "generator.policy.open-cluster-management.io/allow";
    for (source, needs_us) in [
        (TUNING.into(), false),
        (TUNING.replace("name: tuning-$mcp", ""), true),
    ] {
        let sandbox = repository_with(&entry("metadata: {name: a}"));
        sandbox.write("source-crs/tuning.yaml", source);
        sandbox.replace(
            "site.yaml",
            "apiVersion",
            "---\n# Licence\n\n# Site\napiVersion",
        );
        sandbox.replace(
            "site.yaml",
            "ztp}",
            &format!("ztp, annotations: {{{allow}: no-cluster}}}}"),
        );
        let output = sandbox
            .run(&["migrate", ".", "--write", "--tolerations=standard"])
            .ok();
        assert_eq!(output.stdout.contains("need this program"), needs_us);
        let text = sandbox.read("site.yaml");
        assert!(text.starts_with("# Licence\n\n# Site\n"), "{text}");
        let metadata = json!({"name": "site", "annotations": {allow: "no-cluster"}});
        assert_eq!(objects(&text)[0]["metadata"], metadata);
    }
}

#[test]
fn a_lost_value_and_an_ignored_mustnothave_are_warnings() {
    for hash in ["$2y$10$abc", "$apr1$salt$abc"] {
        let sandbox = repository_with(&entry(""));
        sandbox.replace("source-crs/tuning.yaml", "$cpus", hash);
        sandbox.run(&["check"]).prints("the plugin removes `cpus`");
    }
    let bare = repository_with("{fileName: tuning.yaml, complianceType: mustnothave}");
    bare.run(&["check"]).prints("`mustnothave` is ignored");
}
