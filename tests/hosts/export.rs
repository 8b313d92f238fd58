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
        "create clusterrole reader --verb=get --resource=configmaps,namespaces",
        "create clusterrolebinding reader --clusterrole=reader --user=guest",
        "create role other -n ops --verb=get --resource=deployments --resource-name=other",
        "create rolebinding other -n ops --role=other --user=guest",
    ] {
        server.kubectl(&Vec::from_iter(line.split(' ')), "").ok();
    }
    export(&server, &["--context", "guest"])
        .ok()
        .says("Secret: not covered, or only in part: Error from server (Forbidden)")
        .says("not all covered, so undetermined: Namespace, Secret, ");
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

fn definition_of_running_templates() -> String {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let group = "policy.open-cluster-management.io";
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("configurationpolicies.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": "ConfigurationPolicy", "plural": "configurationpolicies"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}]}})
    .to_string()
}

#[test]
fn an_account_that_reads_only_what_is_named_gets_the_same_plan() {
    let server = ApiServer::start();
    server
        .kubectl(&["create", "-f", "-"], &definition_of_running_templates())
        .ok();
    server
        .kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "")
        .ok();
    let namespace =
        |name| format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}");
    let version = |names: &[&str]| {
        let entries = Vec::from_iter(names.iter().map(|it| {
            must_have(&config_map(
                it,
                r#"k: '{{ fromConfigMap "ops" "values" "k" }}'"#,
            ))
        }));
        configuration(
            "p",
            &Vec::from_iter(entries.iter().map(String::as_str)),
            "pruneObjectBehavior: DeleteIfCreated",
        )
    };
    let (old, new) = (
        version(&["made", "found", "kept"]),
        version(&["kept", "added"]),
    );
    let mut live = Vec::from(["ops", "dev-1", "elsewhere"].map(namespace));
    live.extend(["values", "made", "found", "kept"].map(|it| config_map(it, "k: v")));
    live.push(config_map("neighbour", "k: planted"));
    live.push(config_map("made", "k: planted").replace("ops", "elsewhere"));
    server
        .kubectl(
            &["create", "-f", "-"],
            &stream(&Vec::from_iter(live.iter().map(String::as_str))),
        )
        .ok();
    let mut running = objects(&old).remove(0);
    running["metadata"]["namespace"] = json!("dev-1");
    running["metadata"]["labels"] =
        json!({"policy.open-cluster-management.io/policy": "policies.p"});
    let related = ["made", "found", "kept"].map(|name| {
        let object = server.kubectl(&["get", "configmap", name, "-n", "ops", "-o", "json"], "").json();
        json!({"object": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "ops"}},
            "properties": {"createdByPolicy": name != "found", "uid": object["metadata"]["uid"]}})
    });
    running["status"] = json!({"compliant": "Compliant", "relatedObjects": related});
    server
        .kubectl(&["create", "-f", "-"], &running.to_string())
        .ok();
    for line in [
        "create role named -n ops --verb=get --resource=configmaps --resource-name=values \
         --resource-name=made --resource-name=found --resource-name=kept --resource-name=added",
        "create rolebinding named -n ops --role=named --user=guest",
        "create clusterrole running --verb=list --resource=configurationpolicies",
        "create clusterrolebinding running --clusterrole=running --user=guest",
    ] {
        server.kubectl(&Vec::from_iter(line.split(' ')), "").ok();
    }

    let sandbox = &server.sandbox;
    let write = |template: &str| {
        sandbox.write(
            "repo/policies.yaml",
            policy("p", template, "") + &placed("dev", &on_env("dev"), &["p"], ""),
        )
    };
    write(&old);
    sandbox.set_up_git();
    for line in [
        "-C repo init -q",
        "-C repo add .",
        "-C repo commit -qm first",
    ] {
        sandbox.host("git", &Vec::from_iter(line.split(' '))).ok();
    }
    write(&new);
    let export = |context| {
        let arguments = ["export", "repo", "--base=HEAD", "--context", context];
        run(&mut server.program(BINARY, &arguments), "")
            .ok()
            .never_shows("planted")
            .stdout
    };
    let narrow = export("guest");
    let all = [
        "get",
        "configmaps,namespaces,configurationpolicies",
        "-A",
        "-o",
        "yaml",
    ];
    let inventory = format!(
        "--inventory={}",
        repository("examples/fleet/inventory.yaml").display()
    );
    let plans = [narrow, server.kubectl(&all, "").stdout].map(|text| {
        sandbox.write("dev-1.yaml", text);
        let arguments = [
            "diff",
            "--base=HEAD",
            "repo",
            &inventory,
            "--spoke=dev-1=dev-1.yaml",
        ];
        sandbox
            .host(BINARY, &arguments)
            .exits(1)
            .prints("PRUNES objects")
            .prints("ops/found stays")
            .prints("creates ConfigMap ops/added")
            .stdout
    });
    assert_eq!(plans[0], plans[1]);

    let first = export("admin");
    let patch = r#"{"status": {"lastEvaluated": "2027-01-01T00:00:00Z", "history": [{"message": "again"}]}}"#;
    server
        .kubectl(
            &[
                "patch",
                "configurationpolicy",
                "p",
                "-n",
                "dev-1",
                "--type=merge",
                "-p",
                patch,
            ],
            "",
        )
        .ok();
    // Without a status subresource, the patch counts as a generation.
    let steady = |text: &str| {
        Vec::from_iter(
            text.lines()
                .filter(|it| !it.starts_with("date:") && !it.contains("generation:")),
        )
        .join("\n")
    };
    assert_eq!(steady(&first), steady(&export("admin")));
}

#[test]
fn an_api_that_is_down_is_not_covered() {
    let server = ApiServer::start();
    let service = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.tools.example}, spec: \
        {group: tools.example, version: v1, groupPriorityMinimum: 10, versionPriority: 10, service: {name: none, namespace: default}}}";
    server.sandbox.write(
        "policies.yaml",
        simple_policy("p", &entry("mustnothave", &lathe("")), ""),
    );
    export(&server, &[]).ok();
    assert_eq!(states(&results(&server)), ["NonCompliant"]);
    server
        .kubectl(&["create", "-f", "-"], &stream(&[service]))
        .ok();
    server
        .kubectl(
            &[
                "wait",
                "--for=condition=Available=False",
                "apiservice/v1.tools.example",
            ],
            "",
        )
        .ok();
    export(&server, &[])
        .ok()
        .says("its API group does not answer");
    assert_eq!(states(&results(&server)), ["Undetermined"]);
}
