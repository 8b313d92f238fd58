//! `export`, with a script for kubectl. The real one is in the tests with hosts.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::policy_text::*;
use crate::support::*;

/// It logs each argument on a line. An argument that has a file in `errors/` fails, and one with a
/// file in `answers/` gets that. Any other call gets `objects.json`, whatever it asks for.
const KUBECTL: &str = r#"#!/bin/sh
printf '%s\n' "$@" >> log
show() { while IFS= read -r line; do printf '%s\n' "$line"; done < "$1"; }
answer=objects.json
for word; do if [ -f "answers/${word%%/*}" ]; then answer="answers/${word%%/*}"; fi; done
show "$answer"
for word; do if [ -f "errors/${word%%/*}" ]; then show "errors/${word%%/*}" >&2; exit 1; fi; done
"#;

const VERSIONS: &str = "apps/v1\ntools.example/v1\ntools.example/v2\nv1\n";
const RESOURCES: &str = "\
configmaps    cm       v1                 true    ConfigMap
namespaces    ns       v1                 false   Namespace
nodes         no       v1                 false   Node
secrets                v1                 true    Secret
deployments   deploy   apps/v1            true    Deployment
lathes                 tools.example/v2   false   Lathe
routes                 route.openshift.io/v1                           true    Route
clusterclaims          cluster.open-cluster-management.io/v1alpha1     false   ClusterClaim
managedclusters        cluster.open-cluster-management.io/v1           false   ManagedCluster
managedclustersets     cluster.open-cluster-management.io/v1beta2      false   ManagedClusterSet
managedclustersetbindings  cluster.open-cluster-management.io/v1beta2  true    ManagedClusterSetBinding
multiclusterhubs       operator.open-cluster-management.io/v1          true    MultiClusterHub
policies               policy.open-cluster-management.io/v1            true    Policy
configurationpolicies  policy.open-cluster-management.io/v1            true    ConfigurationPolicy
customresourcedefinitions  apiextensions.k8s.io/v1                     false   CustomResourceDefinition
";
const FORBIDDEN: &str = "Error from server (Forbidden): secrets is forbidden\n";

fn sandbox(policies: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[
        ("policies.yaml", policies),
        ("kubectl", KUBECTL),
        ("answers/api-versions", VERSIONS),
        ("answers/--no-headers", RESOURCES),
    ]);
    serve(&sandbox, &[]);
    fs::set_permissions(sandbox.path("kubectl"), Permissions::from_mode(0o755)).unwrap();
    sandbox
}

/// The objects of the server, beside the namespace `ops`.
fn serve(sandbox: &Sandbox, served: &[&str]) {
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: ops}}";
    let items = objects(&stream(&[&[namespace], served].concat()));
    sandbox.write(
        "objects.json",
        format!("{}\n", json!({"kind": "List", "items": items})),
    );
}

const CLAIM: &str = "{apiVersion: cluster.open-cluster-management.io/v1alpha1, kind: ClusterClaim, \
    metadata: {name: name}, spec: {value: dev-1}}";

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

/// What it covers of the kinds that are served, but for Namespaces, CRDs and running templates.
fn covered(output: &Output) -> String {
    let mut parts = Vec::new();
    for listed in items(&output.objects()[0]["kinds"]) {
        let kind = listed["kind"].as_str().unwrap();
        if listed["versions"] == json!([])
            || [
                "Namespace",
                "CustomResourceDefinition",
                "ConfigurationPolicy",
            ]
            .contains(&kind)
        {
            continue;
        }
        match listed["only"].as_array() {
            Some(only) => parts.extend(
                only.iter()
                    .map(|it| format!("{kind}:{}", it.as_str().unwrap())),
            ),
            None => parts.push(kind.into()),
        }
    }
    parts.join(" ")
}

const SECRET: &str = "{apiVersion: v1, kind: Secret, type: Opaque, data: {k: c3dvcmRmaXNo}, metadata: \
    {name: s, namespace: ops, managedFields: [{manager: kubectl}], annotations: {note: was swordfish, \
    kubectl.kubernetes.io/last-applied-configuration: swordfish, openshift.io/token-secret.value: swordfish}}}";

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
    let lathe =
        "{apiVersion: tools.example/v1, kind: Lathe, metadata: {name: big}, rpm: 900, guard: 'on'}";
    let definition = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: \
        lathes.tools.example}, spec: {versions: [{name: v1, schema: {openAPIV3Schema: {description: A lathe., \
        properties: {description: {type: string, description: Its use.}}}}}]}}";
    let running = "{apiVersion: policy.open-cluster-management.io/v1, kind: ConfigurationPolicy, metadata: {name: \
        lathe, namespace: dev-1, resourceVersion: '7', ownerReferences: [{kind: Policy, name: policies.lathe}]}, spec: \
        {remediationAction: enforce, object-templates: [{complianceType: musthave, objectDefinition: LATHE}]}, status: \
        {compliant: Compliant, lastEvaluated: now, history: [{message: x}], relatedObjects: [{object: {apiVersion: v1, \
        kind: ConfigMap, metadata: {name: old, namespace: ops}}, properties: {createdByPolicy: true, diff: swordfish}}]}}";
    let (running, related) = (running.replace("LATHE", lathe), config_map("old", "k: v"));
    serve(
        &sandbox,
        &[
            SECRET,
            lathe,
            definition,
            CLAIM,
            &running,
            &related,
            &config_map("stranger", ""),
        ],
    );
    let output = export(&sandbox, &[]).ok().never_shows("swordfish");
    let sample = fs::read_to_string(repository("testdata/export-2.yaml")).unwrap();
    let undated =
        |text: &str| Vec::from_iter(text.lines().filter(|it| !it.starts_with("date: "))).join("\n");
    assert_eq!(undated(&output.stdout), undated(&sample));
    export(&sandbox, &["--show-secrets"]).prints("c3dvcmRmaXNo");
}

fn dry_run(sandbox: &Sandbox, spoke: &str) -> Output {
    sandbox.run(&[
        "dry-run",
        "policies.yaml",
        "--spoke",
        spoke,
        "--now=2027-01-09T00:00:00Z",
    ])
}

#[test]
fn a_stored_export_keeps_its_meaning() {
    for sample in ["testdata/export-1.yaml", "testdata/export-2.yaml"] {
        dry_run(
            &sandbox(&three_policies()),
            &format!("dev-1={}", repository(sample).display()),
        )
        .prints("Undetermined: policies/secret")
        .prints("\nCompliant: policies/lathe")
        .prints("the cluster has no kind `Drill`");
    }
}

#[test]
fn an_export_says_what_it_is_and_covers_nothing_else() {
    let sample = fs::read_to_string(repository("testdata/export-2.yaml")).unwrap();
    let forbidding = simple_policy("p", &entry("mustnothave", &config_map("stranger", "")), "");
    let sandbox = sandbox(&forbidding);
    sandbox.write("dev-1.yaml", &sample);
    dry_run(&sandbox, "dev-1=dev-1.yaml")
        .says("the cluster's export is 3 days old (2027-01-05)")
        .prints("covers only other objects of the kind `ConfigMap`");
    dry_run(&sandbox, "prod-1=dev-1.yaml")
        .exits(2)
        .says("is of the cluster `dev-1`, but is given for `prod-1`");
    sandbox
        .run(&["preview", "policies.yaml", "--inventory=dev-1.yaml"])
        .refused()
        .says("is given for the hub");
    let ends = sample.match_indices('\n').map(|it| it.0 + 1);
    for end in ends
        .filter(|&it| it > 100 && !sample[..it].contains("ExportEnd"))
        .step_by(9)
    {
        sandbox.write("dev-1.yaml", &sample[..end]);
        dry_run(&sandbox, "dev-1=dev-1.yaml")
            .exits(2)
            .says("cut short");
    }
}

fn reading(action: &str) -> String {
    simple_policy(
        "p",
        &must_have(&config_map("c", &format!("k: '{action}'"))),
        "",
    )
}

#[test]
fn only_what_entries_templates_and_dependencies_name_is_asked_for() {
    let raw = "{{ if false }}\n- complianceType: musthave\n  objectDefinition:\n    \
        metadata: {name: d, namespace: ops}\n    kind: Deployment\n    apiVersion: apps/v1\n{{ end }}";
    let raw = configuration("p", &[], "").replace(
        "object-templates: []",
        &format!("object-templates-raw: {}", json!(raw)),
    );
    let in_a_branch = "{{hub if .ManagedClusterLabels.a hub}}{{hub else if .ManagedClusterLabels.b hub}}\
        {{ fromSecret \"ops\" \"s\" \"k\" }}{{hub else hub}}{{hub end hub}}";
    let selecting = "{complianceType: musthave, objectSelector: {matchLabels: {a: b}}, objectDefinition: {apiVersion: v1, kind: Secret}}";
    let named = |name| simple_policy("p", &must_have(&config_map(name, "")), "");
    let cases = [
        (
            reading(r#"{{ lookup "apps/v1" (print "Deploy" "ment") "ops" "" }}"#),
            "ConfigMap:ops/c Deployment:ops/*",
        ),
        (
            reading(r#"{{ lookup "v1" "Secret" "" "" "a=b" }}"#),
            "ConfigMap:ops/c Secret:*/?a=b",
        ),
        (
            reading(r#"{{ lookup "v1" (fromConfigMap "ops" "kinds" "k") "" "" }}"#),
            "ConfigMap:ops/c ConfigMap:ops/kinds Node",
        ),
        (reading(in_a_branch), "ConfigMap:ops/c Secret:ops/s"),
        (
            reading(r#"{{hub fromSecret "" "s" "k" hub}}"#),
            "ConfigMap:ops/c",
        ),
        (
            named("'{{hub .ManagedClusterName hub}}'"),
            "ConfigMap:ops/dev-1",
        ),
        (
            named("'{{hub .ManagedClusterLabels.a hub}}'"),
            "ConfigMap:ops/*",
        ),
        (policy("p", &raw, ""), "Deployment:ops/d"),
        (
            policy(
                "p",
                &configuration("p", &[selecting], "namespaceSelector: {include: ['o*']}"),
                "",
            ),
            "Secret:ops/?a=b",
        ),
        (
            policy(
                "p",
                &configuration("p", &[], ""),
                &waits_for("Policy", "theirs", "Compliant"),
            ),
            "Policy:dev-1/policies.theirs",
        ),
    ];
    for (policies, expected) in cases {
        let sandbox = sandbox(&policies);
        serve(&sandbox, &[CLAIM, &config_map("kinds", "k: Node")]);
        assert_eq!(covered(&export(&sandbox, &[]).ok()), expected, "{policies}");
    }
}

#[test]
fn many_names_take_one_list_unless_that_is_refused() {
    let entries = Vec::from_iter((0..120).map(|it| must_have(&config_map(&format!("c{it}"), ""))));
    let entries = Vec::from_iter(entries.iter().map(String::as_str));
    let sandbox = sandbox(&policy("p", &configuration("p", &entries, ""), ""));
    serve(
        &sandbox,
        &[&config_map("c7", ""), &config_map("stranger", "")],
    );
    let listed = export(&sandbox, &[])
        .ok()
        .prints("name: c7")
        .never_shows("stranger");
    assert!(!sandbox.read("log").contains("configmaps.v1./"));
    sandbox.replace("kubectl", "answer=objects.json", r#"case "$*" in *configmaps.v1.) echo 'Error from server' >&2; exit 1; esac; answer=objects.json"#);
    assert_eq!(
        export(&sandbox, &[]).ok().objects()[1..],
        listed.objects()[1..]
    );
    assert!(sandbox.read("log").contains("configmaps.v1./c119"));
}

#[test]
fn confidential_values_of_other_kinds_are_left_out() {
    let route = |fields| object("Route", "r", fields).replace("v1", "route.openshift.io/v1");
    let filling = reading(r#"{{ fromSecret "ops" "s" "k" }}"#);
    let sandbox = sandbox(&(filling + &simple_policy("route", &must_have(&route("")), "")));
    let copy = "namespace: ops, annotations: {kapp.k14s.io/original: swordfish}";
    let theirs = configuration(
        "theirs",
        &[&must_have(&config_map(
            "c",
            r#"a: swordfish, t: '$ocm_encrypted:swordfish'"#,
        ))],
        "",
    );
    serve(
        &sandbox,
        &[
            &route("spec: {host: shop.example, tls: {key: swordfish}}")
                .replace("namespace: ops", copy),
            &config_map("c", "k: swordfish, t: swordfish, mode: fast"),
            &theirs.replace("{name: theirs}", "{name: theirs, namespace: dev-1}"),
        ],
    );
    export(&sandbox, &[])
        .ok()
        .prints("shop.example")
        .prints("mode: fast")
        .prints("name: theirs")
        .never_shows("swordfish");
}

#[test]
fn the_export_of_a_hub_does_not_bring_back_what_the_sources_delete() {
    let group = "apiVersion: cluster.open-cluster-management.io";
    let binding = format!(
        "{{{group}/v1beta2, kind: ManagedClusterSetBinding, metadata: {{name: all, namespace: policies}}, spec: {{clusterSet: all}}}}"
    );
    let set = format!(
        "{{{group}/v1beta2, kind: ManagedClusterSet, metadata: {{name: all}}, spec: {{clusterSelector: {{selectorType: LabelSelector, labelSelector: {{}}}}}}}}"
    );
    let cluster = |labels| {
        format!(
            "{{{group}/v1, kind: ManagedCluster, metadata: {{name: dev-1, labels: {{{labels}}}}}, spec: {{hubAcceptsClient: true}}}}"
        )
    };
    let release = "{apiVersion: operator.open-cluster-management.io/v1, kind: MultiClusterHub, metadata: {name: m}, status: {currentVersion: 2.14.1}}";
    let values = |name| config_map(name, "k: v").replace("ops", "policies");
    let own = reading(r#"{{hub fromConfigMap "" .ManagedClusterName "k" hub}}"#)
        + &placed("dev", &on_env("dev"), &["p"], "");
    let sandbox = sandbox(&(own.clone() + &stream(&[&binding, &cluster("env: dev")])));
    serve(
        &sandbox,
        &[
            &binding,
            &set,
            &cluster("env: dev, vendor: x"),
            release,
            &values("dev-1"),
            &values("other"),
        ],
    );
    let output = export(&sandbox, &["--hub", "--kind=Deployment"])
        .ok()
        .prints("acmVersion: 2.14.1");
    assert_eq!(
        covered(&output),
        "ConfigMap:policies/dev-1 Deployment ManagedCluster ManagedClusterSet ManagedClusterSetBinding Policy:policies/p"
    );
    sandbox.write("hub.yaml", &output.stdout);
    for (sources, is_placed) in [
        (stream(&[&binding, &cluster("env: dev")]), true),
        (stream(&[&cluster("env: dev")]), false),
        (stream(&[&binding, &cluster("")]), false),
        (stream(&[&binding]), false),
    ] {
        sandbox.write("policies.yaml", own.clone() + &sources);
        let shown = sandbox
            .run(&[
                "preview",
                "policies.yaml",
                "--inventory=hub.yaml",
                "--format=json",
            ])
            .json();
        assert_eq!(
            shown["policies"][0].to_string().contains("dev-1"),
            is_placed,
            "{sources}"
        );
    }
    dry_run(&sandbox, "dev-1=hub.yaml")
        .exits(2)
        .says("is of a hub");
}

#[test]
fn a_cluster_that_fails_costs_only_its_own_file() {
    let sandbox = sandbox(&three_policies());
    sandbox.write(
        "answers/get-contexts",
        "prod-1\nprod-2\nprod-3\ndev-1\nprod/no:name\n",
    );
    sandbox.write("errors/--context=prod-2", "Unable to connect\n");
    sandbox.write("spokes/prod-2.yaml", "earlier");
    export(&sandbox, &["--contexts=prod*", "-o", "spokes"])
        .refused()
        .says("prod-2: FAILED")
        .says("exported 2 clusters; failed, so any earlier file stays: prod-2, prod/no:name");
    let files = files_below(&sandbox.path("spokes"));
    assert_eq!(
        Vec::from_iter(files.keys()),
        ["prod-1.yaml", "prod-2.yaml", "prod-3.yaml"]
    );
    assert_eq!(sandbox.read("spokes/prod-2.yaml"), "earlier");
    export(&sandbox, &["--contexts=test*", "-o", "spokes"])
        .refused()
        .says("no context");
}

#[test]
fn a_call_that_stalls_ends_with_a_message() {
    let sandbox = sandbox(&three_policies());
    sandbox.replace(
        "kubectl",
        "answer=objects.json",
        r#"case "$*" in *secrets*) /bin/sleep 60; esac; answer=objects.json"#,
    );
    export(&sandbox, &["--timeout=1"])
        .refused()
        .says("gave no answer in 1 s");
}

#[test]
fn a_kind_without_its_group_is_found_or_refused() {
    let sandbox = sandbox(&reading("x"));
    assert_eq!(
        covered(&export(&sandbox, &["--kind=Lathe"]).ok()),
        "ConfigMap:ops/c Lathe"
    );
    export(&sandbox, &["--kind=Saw"])
        .refused()
        .says("has no kind `Saw`");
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
    assert_eq!(covered(&output), "");
    output
        .says("Secret: not covered, or only in part: Error from server (Forbidden)")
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
    for resource in [
        "namespaces.v1.",
        "configurationpolicies.v1.policy.open-cluster-management.io",
    ] {
        sandbox.write(&format!("errors/{resource}"), FORBIDDEN);
    }
    sandbox.write("out.yaml", "earlier");
    let output = export(&sandbox, &["-o", "out.yaml"]);
    output.refused().says("no object could be read");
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

#[test]
fn what_is_withheld_does_not_come_out_another_way() {
    let filled = config_map("filled", r#"k: '{{ fromSecret "ops" "s" "k" }}'"#);
    let reader = r#"{{ (lookup "v1" "ConfigMap" "ops" (fromConfigMap "ops" "filled" "k")).kind }}"#;
    let disabled =
        simple_policy("a", &must_have(&filled), "").replace("disabled: false", "disabled: true");
    let sandbox = sandbox(&(disabled + &reading(reader)));
    let foreign = configuration(
        "foreign",
        &[&must_have(&config_map(
            "x",
            "url: 'db://u:swordfish@{{ .ObjectName }}'",
        ))],
        r#"object-templates-raw: "- data: {password: swordfish, h: '{{ now }}'}""#,
    )
    .replace("name: foreign", "name: foreign, namespace: dev-1");
    let live = config_map("filled", "k: swordfish")
        .replace("ops}", "ops, annotations: {a: c3dvcmRmaXNo}}");
    serve(&sandbox, &[CLAIM, &live, &foreign]);
    export(&sandbox, &[])
        .ok()
        .prints("{{ now }}")
        .never_shows("swordfish")
        .never_shows("c3dvcmRmaXNo");
    assert!(!sandbox.read("log").contains("swordfish"));
}

#[test]
fn a_heartbeat_is_undetermined_and_not_missing() {
    let node = |name: &str| {
        format!(
            "{{apiVersion: v1, kind: Node, metadata: {{{name}}}, status: {{lastUpdated: today}}}}"
        )
    };
    let sandbox = sandbox(&simple_policy("p", &entry("mustnothave", &node("")), ""));
    serve(&sandbox, &[&node("name: a")]);
    sandbox.write(
        "one.yaml",
        export(&sandbox, &[]).ok().never_shows("today").stdout,
    );
    dry_run(&sandbox, "one=one.yaml").prints("Undetermined");
}

#[test]
fn a_cluster_that_does_not_show_its_name_can_be_given_one() {
    let sandbox = sandbox(&three_policies());
    export(&sandbox, &[]).ok().says("use `--cluster`");
    export(&sandbox, &["--cluster=edge"])
        .ok()
        .prints("cluster: edge");
    serve(&sandbox, &[CLAIM]);
    export(&sandbox, &["--cluster=edge"])
        .refused()
        .says("`dev-1`");
}

#[test]
fn a_passing_fault_or_a_hub_without_clusters_writes_nothing() {
    let sandbox = sandbox(&three_policies());
    sandbox.write(
        "errors/secrets.v1.",
        "Error from server: etcdserver: request timed out\n",
    );
    export(&sandbox, &[]).refused().says("timed out");
    sandbox.write(
        "errors/managedclusters.v1.cluster.open-cluster-management.io",
        FORBIDDEN,
    );
    export(&sandbox, &["--hub"])
        .refused()
        .says("needs the ManagedClusters");
}
