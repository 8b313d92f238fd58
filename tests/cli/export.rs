//! `export`, with a script for kubectl. The real one is in the tests with hosts.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::policy_text::*;
use crate::support::*;

/// It logs each argument on a line, and answers with the file that is named after the last.
const KUBECTL: &str = r#"#!/bin/sh
printf '%s\n' "$@" >> log
for last; do :; done
show() { while IFS= read -r line; do printf '%s\n' "$line"; done < "$1"; }
if [ -f "answers/$last" ]; then show "answers/$last"; else echo '{"kind":"List","items":[]}'; fi
if [ -f "errors/$last" ]; then show "errors/$last" >&2; exit 1; fi
"#;

const VERSIONS: &str = "apps/v1\ntools.example/v1\ntools.example/v2\ntools.example/v3\nv1\n";
const RESOURCES: &str = "\
configmaps    cm       v1                 true    ConfigMap
namespaces    ns       v1                 false   Namespace
nodes         no       v1                 false   Node
secrets                v1                 true    Secret
deployments   deploy   apps/v1            true    Deployment
lathes                 tools.example/v2   false   Lathe
";
const FORBIDDEN: &str = "Error from server (Forbidden): secrets is forbidden\n";

fn sandbox(policies: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[
        ("policies.yaml", policies),
        ("kubectl", KUBECTL),
        ("answers/api-versions", VERSIONS),
        ("answers/--no-headers", RESOURCES),
        (
            "errors/lathes.v3.tools.example",
            "error: the server doesn't have a resource type \"lathes\"\n",
        ),
    ]);
    fs::set_permissions(sandbox.path("kubectl"), Permissions::from_mode(0o755)).unwrap();
    sandbox
}

fn answer(sandbox: &Sandbox, resource: &str, object: Value) {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [object]});
    sandbox.write(&format!("answers/{resource}"), format!("{list:#}\n"));
}

fn export(sandbox: &Sandbox, more: &[&str]) -> Output {
    let arguments = [&["export", "policies.yaml", "--kubectl", "./kubectl"], more].concat();
    // The script was written a moment ago, so a child of another test may still hold it open.
    for _ in 0..100 {
        let output = sandbox.run(&arguments);
        if !output.stderr.contains("Text file busy") {
            return output;
        }
    }
    panic!("the script stays busy");
}

fn covered(output: &Output) -> String {
    let coverage = &output.objects()[0];
    let kinds = items(&coverage["kinds"]).iter();
    Vec::from_iter(kinds.map(|kind| kind["kind"].as_str().unwrap())).join(" ")
}

fn secret() -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "data": {"k": "c3dvcmRmaXNo"},
    "metadata": {"name": "s", "namespace": "ops", "managedFields": [{"manager": "kubectl"}],
        "annotations": {
            "kubectl.kubernetes.io/last-applied-configuration": "swordfish",
            "openshift.io/token-secret.value": "swordfish",
        }}})
}

/// A Secret, a kind in a version that is not the preferred one, and a kind that is not served.
fn three_policies() -> String {
    let tool = |kind: &str| {
        format!("{{apiVersion: tools.example/v1, kind: {kind}, metadata: {{name: big}}, rpm: 900}}")
    };
    simple_policy(
        "secret",
        &must_have(&object("Secret", "s", "data: {k: eA==}")),
        "",
    ) + &simple_policy("lathe", &must_have(&tool("Lathe")), "")
        + &simple_policy("drill", &entry("mustnothave", &tool("Drill")), "")
}

#[test]
fn what_is_written_is_the_stored_sample() {
    let sandbox = sandbox(&three_policies());
    answer(&sandbox, "secrets.v1.", secret());
    let lathe = json!({"apiVersion": "tools.example/v1", "kind": "Lathe",
        "metadata": {"name": "big"}, "rpm": 900, "guard": "on"});
    answer(&sandbox, "lathes.v1.tools.example", lathe);
    let output = export(&sandbox, &[]).ok().never_shows("swordfish");
    let sample = fs::read_to_string(repository("testdata/export-1.yaml")).unwrap();
    assert_eq!(output.stdout, sample);
    output.says("Drill.tools.example: not served");
    export(&sandbox, &["--show-secrets"]).prints("c3dvcmRmaXNo");
}

#[test]
fn a_stored_export_keeps_its_meaning() {
    let spoke = format!("one={}", repository("testdata/export-1.yaml").display());
    let output = sandbox(&three_policies()).run(&["dry-run", "policies.yaml", "--spoke", &spoke]);
    output
        .prints("Undetermined: policies/secret")
        .prints("\nCompliant: policies/lathe")
        .prints("the cluster has no kind `Drill`");
}

#[test]
fn the_kinds_come_from_entries_templates_and_dependencies() {
    let reading = |action: &str| {
        simple_policy(
            "p",
            &must_have(&config_map("c", &format!("k: '{action}'"))),
            "",
        )
    };
    let raw = "{{ range (lookup \"v1\" \"Node\" \"\" \
        \"{{hub .ManagedClusterName hub}}\").items }}\n\
        - complianceType: musthave\n  objectDefinition:\n    metadata: {name: d}\n    \
        roleRef:\n      kind: Role\n    kind: Deployment\n    apiVersion: apps/v1\n{{ end }}";
    let raw = configuration("p", &[], "").replace(
        "object-templates: []",
        &format!("object-templates-raw: {}", json!(raw)),
    );
    let waiting = waits_for("Policy", "theirs", "Compliant");
    let in_a_branch = "{{hub if .ManagedClusterLabels.a hub}}\
        {{hub else if .ManagedClusterLabels.b hub}}\
        {{ fromSecret \"ops\" \"s\" \"k\" }}{{hub else hub}}{{hub end hub}}";
    let on_hub = reading("{{hub fromSecret \"\" \"s\" \"k\" hub}}");
    let cases = [
        (
            reading("{{ lookup \"apps/v1\" (print \"Deploy\" \"ment\") \"\" \"\" }}"),
            "ConfigMap Namespace Deployment",
        ),
        (reading(in_a_branch), "ConfigMap Namespace Secret"),
        (on_hub.clone(), "ConfigMap Namespace"),
        (policy("p", &raw, ""), "Namespace Node Deployment"),
        (
            policy("p", &configuration("p", &[], ""), &waiting),
            "Namespace Policy",
        ),
    ];
    for (policies, expected) in cases {
        assert_eq!(
            covered(&export(&sandbox(&policies), &[]).ok()),
            expected,
            "{policies}"
        );
    }
    assert_eq!(
        covered(&export(&sandbox(&on_hub), &["--hub", "--kind", "Deployment.apps"]).ok()),
        "Secret Deployment PlacementRule ManagedCluster ManagedClusterSet \
         ManagedClusterSetBinding Placement PlacementBinding PolicySet"
    );

    let sandbox = sandbox(&reading(
        "{{ lookup \"v1\" (fromConfigMap \"ops\" \"c\" \"kind\") \"\" \"\" }}",
    ));
    let naming = json!({"apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "c", "namespace": "ops"}, "data": {"kind": "Node"}});
    answer(&sandbox, "configmaps.v1.", naming);
    assert_eq!(
        covered(&export(&sandbox, &[]).ok()),
        "ConfigMap Namespace Node"
    );
}

#[test]
fn it_only_reads_and_names_stay_arguments() {
    let sandbox = sandbox(&three_policies());
    export(&sandbox, &["--context=-a; touch $(b)"]).ok();
    let log = sandbox.read("log");
    let calls = Vec::from_iter(log.split("--context=-a; touch $(b)\n"));
    assert!(calls.len() > 4 && calls[0].is_empty(), "{log}");
    for call in &calls[1..] {
        assert!(
            call.starts_with("api-") || call.starts_with("get\n"),
            "{call}"
        );
    }
}

#[test]
fn a_kind_that_cannot_be_listed_is_not_covered() {
    let sandbox = sandbox(&three_policies());
    sandbox.write("errors/secrets.v1.", FORBIDDEN);
    let partial = "error: unable to retrieve the complete list of server APIs: \
        tools.example/v1: stale GroupVersion discovery: tools.example/v1\n";
    sandbox.write("errors/--no-headers", partial);
    let output = export(&sandbox, &[]).ok();
    assert_eq!(covered(&output), "Namespace");
    output
        .says("Secret: not covered: Error from server (Forbidden)")
        .says("so undetermined: Secret, Drill.tools.example, Lathe.tools.example");
}

#[test]
fn a_failure_writes_nothing() {
    let cases = [
        (
            "errors/api-versions",
            "Unable to connect\n",
            "reach the cluster",
        ),
        (
            "errors/--no-headers",
            "Unable to connect\n",
            "list the cluster's kinds",
        ),
        (
            "answers/--no-headers",
            "secrets true Secret\n",
            "list the cluster's kinds",
        ),
        ("errors/secrets.v1.", "unexpected EOF\n", "unexpected EOF"),
        (
            "answers/secrets.v1.",
            "{\"kind\": \"List\", \"items\": [\n",
            "not JSON",
        ),
        ("answers/secrets.v1.", "{}\n", "something else"),
    ];
    for (path, content, complaint) in cases {
        let sandbox = sandbox(&three_policies());
        sandbox.write(path, content);
        sandbox.write("out.yaml", "earlier");
        export(&sandbox, &[]).refused().says(complaint);
        export(&sandbox, &["-o", "out.yaml"]).refused();
        assert_eq!(sandbox.read("out.yaml"), "earlier");
    }
    let sandbox = Sandbox::new(&[("policies.yaml", &three_policies())]);
    let output = sandbox.run(&["export", "policies.yaml"]);
    output.refused().says("neither kubectl nor oc");
}

#[test]
fn a_file_with_secrets_is_for_its_owner_alone() {
    let sandbox = sandbox(&three_policies());
    let mode_after = |more: &[&str]| {
        export(&sandbox, &[&["--output", "out.yaml"], more].concat()).ok();
        let mode = fs::metadata(sandbox.path("out.yaml"))
            .unwrap()
            .permissions()
            .mode();
        fs::set_permissions(sandbox.path("out.yaml"), Permissions::from_mode(0o644)).unwrap();
        mode & 0o777
    };
    let modes = [
        mode_after(&[]),
        mode_after(&[]),
        mode_after(&["--show-secrets"]),
    ];
    assert_eq!(modes, [0o600, 0o644, 0o600]);
    assert!(sandbox.read("out.yaml").contains("ExportCoverage"));
}

#[test]
fn check_does_not_take_a_committed_export_for_a_source() {
    let sandbox = Sandbox::with_generator(&policies("{name: a, manifests: [{path: cm.yaml}]}"));
    let replica = simple_policy("policies.theirs", &must_have(&config_map("c", "")), "");
    sandbox.write("exports/dev-1.yaml", format!("{WHOLE_CLUSTER}{replica}"));
    sandbox.run(&["check"]).ok().prints("checked 1 generator:");
}

#[test]
fn an_export_that_could_list_nothing_fails() {
    let sandbox = sandbox(&simple_policy("p", &must_have(&config_map("a", "")), ""));
    sandbox.write("errors/configmaps.v1.", FORBIDDEN);
    sandbox.write("errors/namespaces.v1.", FORBIDDEN);
    sandbox.write("out.yaml", "earlier");
    let output = export(&sandbox, &["-o", "out.yaml"]);
    output.refused().says("no kind could be listed");
    assert_eq!(sandbox.read("out.yaml"), "earlier");
}

#[test]
fn a_format_of_kubectl_is_no_file_s_name() {
    let sandbox =
        sandbox(&std::fs::read_to_string(repository("testdata/golden-1/written.yaml")).unwrap());
    let export = |output: &str| sandbox.run(&["export", "--kubectl", "./kubectl", "-o", output]);
    export("yaml").ok().prints("kind: ExportCoverage");
    export("json").exits(2).says("always YAML");
    assert!(!sandbox.path("yaml").exists() && !sandbox.path("json").exists());
    export("./yaml").ok();
    assert!(sandbox.read("yaml").contains("kind: ExportCoverage"));

    std::os::unix::fs::symlink("policies.yaml", sandbox.path("link")).unwrap();
    export("link").refused().says("`link` is a link");
    assert!(!sandbox.read("policies.yaml").contains("ExportCoverage"));
}
