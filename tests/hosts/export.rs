//! `export` and `dry-run` against a real API server, through the real kubectl.

use serde_json::{Value, json};

use crate::server::ApiServer;
use crate::support::policy_text::*;
use crate::support::*;

/// A kind in two of its group's three versions.
fn definitions() -> String {
    let definition = |kind: &str, versions: &[&str]| {
        let plural = format!("{}s", kind.to_lowercase());
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let versions = Vec::from_iter(versions.iter().map(|name| {
            json!({"name": name, "served": true, "storage": *name == versions[0],
                "schema": {"openAPIV3Schema": schema}})
        }));
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.tools.example")},
            "spec": {"group": "tools.example", "scope": "Cluster", "versions": versions,
                "names": {"kind": kind, "plural": plural}}})
    };
    let (lathe, saw) = (
        definition("Lathe", &["v1", "v3"]),
        definition("Saw", &["v2"]),
    );
    stream(&[&lathe.to_string(), &saw.to_string()])
}

fn lathe(spec: &str) -> String {
    format!(
        "{{apiVersion: tools.example/v1, kind: Lathe, metadata: {{name: big}}, spec: {{{spec}}}}}"
    )
}

fn deployment(image: &str) -> String {
    let spec = format!(
        "spec: {{selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, \
         spec: {{containers: [{{name: app, image: '{image}'}}]}}}}}}"
    );
    object("Deployment", "web", &spec).replace("v1", "apps/v1")
}

fn role_binding(role: &str) -> String {
    let group = "rbac.authorization.k8s.io";
    let reference = format!("roleRef: {{apiGroup: {group}, kind: ClusterRole, name: {role}}}");
    object("RoleBinding", "team", &reference).replace("v1", &format!("{group}/v1"))
}

/// A server with objects that differ from what the policies in its sandbox want.
fn filled_server() -> ApiServer {
    let server = ApiServer::start();
    server.kubectl(&["apply", "-f", "-"], &definitions()).ok();
    let wait = ["wait", "--for=condition=Established", "crd", "--all"];
    server.kubectl(&wait, "").ok();
    let objects = stream(&[
        "{apiVersion: v1, kind: Namespace, metadata: {name: ops}}",
        &config_map(
            "settings",
            r#"mode: slow, odd: "\x7f\u0085 \U0001F600 yes""#,
        ),
        &config_map("exact", "kept: 'no', stray: x"),
        &config_map("forbidden", ""),
        &object("Secret", "db", "stringData: {password: old-swordfish}"),
        &deployment("app:1"),
        &role_binding("view"),
        &lathe("rpm: 600, guard: true"),
    ]);
    server.kubectl(&["apply", "-f", "-"], &objects).ok();

    let copied = "password: '{{ fromSecret \"ops\" \"db\" \"password\" | sha256sum }}'";
    let in_each_namespace = config_map("copy", copied).replace(", namespace: ops", "");
    let ordered = [
        must_have(&object("Secret", "db", "stringData: {password: swordfish}")),
        must_have("{apiVersion: v1, kind: Namespace, metadata: {name: app-new}}"),
        must_have(&in_each_namespace),
    ];
    let ordered = ordered.each_ref().map(String::as_str);
    let recreating = entry(
        "musthave, recreateOption: IfRequired",
        &role_binding("edit"),
    );
    let policies = [
        policy(
            "ordered",
            &configuration(
                "ordered",
                &ordered,
                "namespaceSelector: {include: ['app-*']}",
            ),
            "",
        ),
        simple_policy(
            "settings",
            &must_have(&config_map("settings", "mode: fast")),
            "",
        ),
        simple_policy(
            "exact",
            &entry("mustonlyhave", &config_map("exact", "kept: 'no'")),
            "",
        ),
        simple_policy(
            "forbidden",
            &entry("mustnothave", &config_map("forbidden", "")),
            "",
        ),
        simple_policy("image", &must_have(&deployment("app:2")), ""),
        simple_policy("binding", &recreating, ""),
        simple_policy("lathe", &must_have(&lathe("rpm: 900")), ""),
    ];
    server.sandbox.write("policies.yaml", policies.concat());
    server
}

fn export(server: &ApiServer, more: &[&str]) -> Output {
    let arguments = [&["export", "policies.yaml", "-o", "cluster.yaml"], more].concat();
    run(&mut server.program(BINARY, &arguments), "")
}

fn results(server: &ApiServer) -> Vec<Value> {
    let line = "dry-run policies.yaml --spoke one=cluster.yaml --show-secrets --format json";
    let answer = server.sandbox.run(&Vec::from_iter(line.split(' '))).json();
    items(&answer["results"]).to_vec()
}

fn states(results: &[Value]) -> Vec<&str> {
    Vec::from_iter(results.iter().map(|it| it["compliance"].as_str().unwrap()))
}

#[test]
fn a_cluster_complies_once_the_writes_are_applied() {
    let server = filled_server();
    export(&server, &["--show-secrets"]).ok();
    let before = results(&server);
    assert_eq!(states(&before), ["NonCompliant"; 7]);

    for write in before.iter().flat_map(|result| items(&result["writes"])) {
        let (verb, object) = match write["verb"].as_str().unwrap() {
            "update" => ("replace", write["object"].clone()),
            "create" => ("create", write["object"].clone()),
            verb => (
                verb,
                json!({"apiVersion": write["apiVersion"], "kind": write["kind"],
                    "metadata": {"name": write["name"], "namespace": write["namespace"]}}),
            ),
        };
        server.kubectl(&[verb, "-f", "-"], &object.to_string()).ok();
    }

    export(&server, &["--show-secrets"]).ok();
    let after = results(&server);
    assert_eq!(states(&after), ["Compliant"; 7], "{after:#?}");
    assert!(after.iter().all(|result| result["writes"] == json!([])));
    let exported = objects(&server.sandbox.read("cluster.yaml"));
    let settings = find(&exported, "ConfigMap", "settings");
    assert_eq!(settings["data"]["odd"], "\x7f\u{85} \u{1F600} yes");
    let mut kinds = items(&exported[0]["kinds"]).iter();
    let lathes = kinds.find(|it| it["kind"] == "Lathe").unwrap();
    assert_eq!(lathes["versions"], json!(["v1", "v3"]));

    export(&server, &[]).ok();
    let text = server.sandbox.read("cluster.yaml");
    for unwanted in ["swordfish", "c3dvcmRm", "managedFields", "last-applied"] {
        assert!(!text.contains(unwanted), "{unwanted}");
    }
    assert_eq!(
        states(&results(&server))[..2],
        ["Undetermined", "Compliant"]
    );
}

#[test]
fn what_an_account_may_not_read_is_undetermined() {
    let server = filled_server();
    for line in [
        "create clusterrole reader --verb=list --resource=configmaps,namespaces",
        "create clusterrolebinding reader --clusterrole=reader --user=guest",
        // One namespace is not enough to cover a kind.
        "create role local -n ops --verb=list --resource=deployments",
        "create rolebinding local -n ops --role=local --user=guest",
    ] {
        server.kubectl(&Vec::from_iter(line.split(' ')), "").ok();
    }
    export(&server, &["--context", "guest"])
        .ok()
        .says("Secret: not covered: Error from server (Forbidden)")
        .says("of 2 kinds; not covered, so undetermined: Secret, Deployment.apps, ");
    let results = results(&server);
    assert_eq!(states(&results)[1..4], ["NonCompliant"; 3]);
    assert_eq!(states(&results)[4..], ["Undetermined"; 3]);
    let reason = "the cluster's export does not cover the kind `Deployment`";
    assert_eq!(results[4]["reason"], reason);

    let earlier = server.sandbox.read("cluster.yaml");
    export(&server, &["--context=--help"])
        .refused()
        .says("--help");
    assert_eq!(server.sandbox.read("cluster.yaml"), earlier);
}

#[test]
#[ignore = "needs SUITES"]
fn the_export_of_a_hub_is_an_inventory() {
    let server = ApiServer::start();
    let crds = suites().join("crds");
    for arguments in [
        &["apply", "--server-side", "-f", crds.to_str().unwrap()][..],
        &["wait", "--for=condition=Established", "crd", "--all"],
        &["create", "namespace", "policies"],
    ] {
        server.kubectl(arguments, "").ok();
    }
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    server.kubectl(&["create", "-f", "-"], &fleet).ok();
    let sites = config_map("sites", "dev-1: lab").replace("ops", "policies");
    server
        .kubectl(&["create", "-f", "-"], &stream(&[&sites]))
        .ok();

    let site = "site: '{{hub fromConfigMap \"\" \"sites\" .ManagedClusterName hub}}'";
    let policies = simple_policy("p", &must_have(&config_map("c", site)), "")
        + &placed("dev", &on_env("dev"), &["p"], "");
    server.sandbox.write("policies.yaml", policies);
    export(&server, &["--hub"]).ok();
    let line = "resolve policies.yaml --inventory cluster.yaml --cluster dev-1 --objects";
    let output = server.sandbox.run(&Vec::from_iter(line.split(' ')));
    output.ok().prints("site: lab");
}
