//! What is still read and said beside something that is broken, or that is not followed.

use serde_json::json;

use crate::repository::{SETTINGS, motd, two_builds};
use crate::revision::{commit, committed, diff, shell};
use crate::support::policy_text::WHOLE_CLUSTER;
use crate::support::*;

const MISTAKE: &str = "'{{ nosuch }}'";

#[test]
fn every_command_goes_on_without_a_broken_build() {
    let sandbox = committed();
    sandbox.write("dev/cm.yaml", "kind: [");
    sandbox.replace("prod/cm.yaml", "hello", "bye");
    sandbox.write("empty.yaml", WHOLE_CLUSTER);
    let preview = sandbox
        .run(&["preview", "--format=json"])
        .exits(1)
        .says("dev/cm.yaml:1")
        .json();
    assert_eq!(preview["policies"][0]["build"], "prod");
    assert_eq!(preview["brokenBuilds"], json!(["dev"]));
    let resolved = sandbox.run(&["resolve", "--cluster=prod-1"]);
    resolved.exits(1).prints("text: bye").says("left out");
    let judged = sandbox.run(&["dry-run", "--spoke=prod-1=empty.yaml"]);
    judged.exits(2).prints("NonCompliant").says("left out");
    diff(&sandbox, &[])
        .exits(2)
        .prints("bye")
        .prints("`dev` has errors")
        .never_shows("leaves");
    sandbox.run(&["build"]).refused();
}

#[test]
fn check_reports_the_mistakes_beside_a_missing_file() {
    let first = "{name: a, manifests: [{path: gone.yaml}]}";
    let second = "{name: b, manifests: [{path: cm.yaml}]}";
    for (kustomization, items) in [
        ("generators: [gen.yaml]", format!("{first}, {second}")),
        ("generators: [gone.yaml, gen.yaml]", second.into()),
        (
            "resources: [gone.yaml]\ngenerators: [gen.yaml]",
            second.into(),
        ),
    ] {
        let sandbox = Sandbox::with_generator(&policies(&items));
        sandbox.write("kustomization.yaml", kustomization);
        sandbox.replace("cm.yaml", "hello", MISTAKE);
        let output = sandbox.run(&["check"]).exits(1);
        output
            .prints("gone.yaml")
            .prints("nosuch")
            .prints("2 errors");
        sandbox.run(&["build"]).refused();
    }
}

#[test]
fn a_kustomization_that_has_lost_its_base_is_no_removal() {
    let sandbox = two_builds();
    sandbox.write("apps/edge/kustomization.yaml", "resources: [../../prod]\n");
    commit(&sandbox);
    shell(&sandbox, "git mv prod production");
    diff(&sandbox, &[])
        .exits(2)
        .says("apps/edge")
        .never_shows("leaves");
    sandbox.run(&["check"]).exits(1).prints("apps/edge");
}

#[test]
fn another_plugin_is_named_and_the_rest_is_reviewed() {
    let sandbox = two_builds();
    let config = "{apiVersion: example.com/v1, kind: Vault, metadata: {name: v}, files: [key.txt]}";
    sandbox.write("prod/vault.yaml", config);
    sandbox.write("prod/key.txt", "one");
    sandbox.write(
        "prod/kustomization.yaml",
        "generators: [gen.yaml, vault.yaml]\n",
    );
    sandbox
        .run(&["check"])
        .ok()
        .prints("2 generators")
        .prints("not followed")
        .prints("prod/vault.yaml");
    sandbox.run(&["preview", "prod"]).ok().says("not followed");
    sandbox
        .run(&["build", "prod"])
        .refused()
        .says("another kustomize plugin");
    commit(&sandbox);
    diff(&sandbox, &[]).ok();
    for (file, old) in [("prod/key.txt", "one"), ("prod/vault.yaml", "Vault")] {
        sandbox.replace(file, old, "Other");
        diff(&sandbox, &[])
            .exits(1)
            .prints(&format!("`{file}` differs"));
    }
}

#[test]
fn a_template_outside_any_policy_is_checked_unless_it_is_a_manifest() {
    let template = "apiVersion: policy.open-cluster-management.io/v1\nkind: ConfigurationPolicy\n\
                    metadata: {name: c}\nspec: {remediationAction: inform, severity: urgent, object-templates: []}\n";
    let sandbox = two_builds();
    // This one is switched off in the generator beside it.
    sandbox.write("prod/unused.yaml", template);
    sandbox.run(&["check"]).ok();
    sandbox.write("direct/template.yaml", template);
    for path in [".", "direct", "direct/template.yaml"] {
        sandbox
            .run(&["check", path])
            .exits(1)
            .prints("urgent")
            .prints("1 error");
    }
    sandbox
        .pipe(&["check", "-"], template)
        .exits(1)
        .prints("urgent");
    commit(&sandbox);
    sandbox.replace("direct/template.yaml", "inform", "enforce");
    diff(&sandbox, &[]).exits(1).prints("it is in no Policy");
}

#[test]
fn a_repeated_key_is_an_error_only_where_its_reader_refuses_it_or_it_is_ambiguous() {
    let sandbox = two_builds();
    let rendered = sandbox.run(&["build", "prod"]).ok().stdout;
    let repeated = |value| {
        rendered.replace(
            "    disabled: false\n",
            &format!("    disabled: false\n    disabled: {value}\n"),
        )
    };
    sandbox
        .pipe(&["check", "-"], &repeated(false))
        .ok()
        .prints("repeated-key");
    sandbox
        .pipe(&["check", "-"], &repeated(true))
        .exits(1)
        .prints("duplicate-key");
    sandbox.write(
        "prod/kustomization.yaml",
        "generators: [a.yaml]\ngenerators: [gen.yaml]\n",
    );
    assert_eq!(sandbox.run(&["build", "prod"]).ok().stdout, rendered);
    sandbox
        .run(&["check", "prod"])
        .ok()
        .prints("drops its first value");
}

#[test]
fn placeholders_are_said_once() {
    let fields = "remediationAction: '${ACTION}', severity: '${LEVEL:-hunter2}'";
    let sandbox = Sandbox::with_generator(&motd("'${NAMESPACE}'", fields));
    let output = sandbox
        .run(&["check", "--format=json"])
        .exits(1)
        .never_shows("hunter2");
    let findings = output.json()["diagnostics"].clone();
    assert_eq!(items(&findings).len(), 1, "{findings}");
    let message = "placeholders are not filled in: `${ACTION}`, `${LEVEL}`, `${NAMESPACE}`";
    assert_eq!(findings[0]["message"], message);
}

#[test]
fn a_generator_that_is_switched_off_keeps_the_paths_of_its_kustomization() {
    let sandbox = two_builds();
    sandbox.write("prod/variants/gen.yaml", motd("other", ""));
    sandbox.run(&["check"]).prints("3 generators: 0 errors");
}

#[test]
fn an_allowed_placeholder_does_not_hide_another() {
    let sandbox = two_builds();
    for env in ["dev", "prod"] {
        let binding = format!(
            "apiVersion: policy.open-cluster-management.io/v1\nkind: PlacementBinding\n\
             metadata: {{name: b, namespace: {env}}}\nplacementRef: {{apiGroup: \
             cluster.open-cluster-management.io, kind: Placement, name: '${{P}}'}}\nsubjects: \
             [{{apiGroup: policy.open-cluster-management.io, kind: Policy, name: '${{P}}'}}]\n"
        );
        sandbox.write(&format!("{env}-binding.yaml"), binding);
    }
    let allow =
        "exclude: [hub.yaml]\nallow: [{code: dangling-reference, paths: [dev-binding.yaml]}]";
    sandbox.write(SETTINGS, allow);
    sandbox
        .run(&["check", "--strict"])
        .exits(1)
        .prints("prod-binding.yaml");
}

#[test]
fn check_reads_a_process_substitution() {
    let command = format!("bash -c \"'{BINARY}' check <('{BINARY}' build dev)\"");
    shell(&two_builds(), &command).prints("0 errors");
}

fn written_policy(name: &str, fields: &str) -> String {
    policy_text::simple_policy(
        name,
        &policy_text::must_have(&policy_text::config_map("a", "")),
        fields,
    )
}

#[test]
fn each_object_with_the_name_of_another_is_reported_but_a_repeated_file_once() {
    let two = written_policy("a", "") + &written_policy("b", "");
    let sandbox = Sandbox::new(&[
        ("one.yaml", &two),
        ("copy.yaml", &two),
        ("base/kustomization.yaml", "resources: [p.yaml]"),
        ("base/p.yaml", &two),
    ]);
    for (listed, errors) in [
        ("one.yaml, copy.yaml", "2 errors"),
        ("base, ./base/", "1 error,"),
    ] {
        sandbox.write("kustomization.yaml", format!("resources: [{listed}]"));
        sandbox
            .run(&["check", "kustomization.yaml"])
            .exits(1)
            .prints(errors);
    }
}

#[test]
fn an_object_under_generators_is_named() {
    let files = [
        (
            "kustomization.yaml",
            "resources: [p.yaml]\ngenerators: [cm.yaml]",
        ),
        ("cm.yaml", CONFIG_MAP),
        ("p.yaml", &written_policy("a", "")),
    ];
    Sandbox::new(&files)
        .run(&["check"])
        .exits(1)
        .prints("a ConfigMap is no generator");
}

#[test]
fn unknown_fields_are_reported_although_kustomize_fails() {
    let files = [
        (
            "kustomization.yaml",
            "resources: [p.yaml]\nvars: [{name: A}]",
        ),
        ("p.yaml", &written_policy("a", "severity: low")),
    ];
    let sandbox = Sandbox::new(&files);
    let mut command = sandbox.command(&["check"]);
    let output = run(command.env("POLICY_GEN_KUSTOMIZE", "false"), "");
    output
        .exits(1)
        .prints("kustomize-failed")
        .prints("takes no `severity`");
}
