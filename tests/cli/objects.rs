//! The objects that policies wrap: what `check` says of them, and which writes a schema stops.

use crate::support::policy_text::*;
use crate::support::*;

const DEFINITION: &str = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, \
    metadata: {name: tanks.example.com}, spec: {group: example.com, scope: Namespaced, \
    names: {kind: Tank, plural: tanks}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: \
    {type: object, properties: {spec: {type: object, required: [site], properties: {site: {type: string}, \
    litres: {type: integer, maximum: 90}, heated: {type: boolean}, \
    pipes: {type: array, x-kubernetes-list-type: set, items: {type: string}}, \
    fuel: {type: string, enum: [Oil, Gas], default: Oil}}}}}}}]}}";

fn tank(spec: &str) -> String {
    object("Tank", "a", &format!("spec: {{{spec}}}")).replace(": v1", ": example.com/v1")
}

fn on_cluster(policies: &str, live: &[&str]) -> Sandbox {
    let cluster = format!("{WHOLE_CLUSTER}---\n{DEFINITION}\n{}", stream(live));
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    let placed = format!("{policies}{}", placed("dev", &on_env("dev"), &["p"], ""));
    Sandbox::new(&[
        ("p.yaml", &placed),
        ("dev-1.yaml", &cluster),
        ("fleet.yaml", &fleet),
    ])
}

fn run_on_fleet(sandbox: &Sandbox, words: &str) -> Output {
    let words = format!("{words} --inventory fleet.yaml --spoke dev-1=dev-1.yaml");
    sandbox.run(&Vec::from_iter(words.split(' ')))
}

/// Each finding of `check` without exports, as its code, its line and its message.
fn findings(policies: &str) -> String {
    let sandbox = Sandbox::new(&[("p.yaml", policies)]);
    let answer = sandbox.run(&["check", "p.yaml", "--format=json"]).json();
    let line =
        |it: &serde_json::Value| format!("{} {} {}\n", it["code"], it["line"], it["message"]);
    String::from_iter(items(&answer["diagnostics"]).iter().map(line)).replace('"', "")
}

fn assert_one_or_none(policies: &str, expected: &str) {
    let found = findings(policies);
    assert_eq!(
        found.lines().count(),
        usize::from(!expected.is_empty()),
        "{policies}\n{found}"
    );
    assert!(found.contains(expected), "{policies}\n{found}");
}

#[test]
fn the_table_reports_only_what_no_newer_release_explains() {
    let service = |spec: &str| object("Service", "a", &format!("spec: {{{spec}}}"));
    let nameless = |object: &str| object.replace("name: a, ", "");
    let cases = [
        (
            must_have(&service("Type: NodePort")),
            "unknown field `Type`",
        ),
        (
            must_have(&service("type: Nodeport")),
            "is not a valid `type`",
        ),
        (must_have(&service("ports: {port: 80}")), "takes a list"),
        (
            must_have(&service("targetPort: 80")),
            "takes no `targetPort`",
        ),
        (
            must_have(&service("selector: {app: [a]}")),
            "`app` of `selector`",
        ),
        (must_have(&service("meshAffinity: true, type: Tunnel")), ""),
        (
            must_have(&service("ports: [{port: '${PORT}'}], type: null")),
            "",
        ),
        (entry("mustnothave", &service("Type: NodePort")), ""),
        (
            entry("mustnothave", &nameless(&service("Type: NodePort")))
                .replace("{complianceType", "{objectSelector: {}, complianceType"),
            "Compliant whatever exists",
        ),
        (
            must_have(&object("Configmap", "a", "")),
            "no cluster serves the kind `Configmap`",
        ),
        (
            must_have(&nameless(&service("ports: {port: 80}"))),
            "never complies",
        ),
        (
            must_have(&nameless(&service("ports: [{port: '80'}], Type: ''"))),
            "",
        ),
        (
            must_have(&config_map("a", "a/b: c")),
            "one of its keys is not valid",
        ),
        (must_have(&tank("anything: 1")), ""),
        (
            must_have("{apiVersion: v1, kind: Namespace, metadata: null}"),
            "matches any Namespace",
        ),
    ];
    for (entry, expected) in cases {
        assert_one_or_none(&simple_policy("p", &entry, ""), expected);
    }
}

fn with_raw(text: &str) -> String {
    let lines = String::from_iter(text.lines().map(|it| format!("    {it}\n")));
    format!(
        "apiVersion: policy.open-cluster-management.io/v1\nkind: ConfigurationPolicy\nmetadata: {{name: p}}\n\
         spec:\n  remediationAction: enforce\n  object-templates-raw: |\n{lines}"
    )
}

#[test]
fn a_raw_template_is_read_between_its_actions() {
    const START: &str = "{{- range (lookup \"v1\" \"Pod\" \"\" \"\").items }}\n- complianceType: musthave\n  \
        objectDefinition:\n    apiVersion: v1\n    kind: ConfigMap\n    metadata:\n      namespace: ops\n      \
        name: {{ .metadata.name }}\n";
    let cases = [
        ("    data: {k: v}", ""),
        ("    date: {k: v}", "refused-object 15 "),
        (
            "    {{- if .a }}\n    data: {}\n    {{- else }}\n    date: {}\n    {{- end }}",
            "refused-object 18 ",
        ),
        (
            "    {{- if .a }}\n    data: {}\n    {{- end }}\n    {{- if .b }}\n    data: {}\n    {{- end }}",
            "",
        ),
        ("    data: {}\n    data: {}", "template-fails 16 "),
        ("     data: {}", "template-fails 15 "),
        (
            "    data:\n    {{- if .a }}\n      k: v\n    {{- end }}\n    {{- if not .a }}\n      {}\n    {{- end }}",
            "",
        ),
        ("  data: {}", "`data` is no field of an entry"),
        ("    data:\n      {{ .data | toYaml | autoindent }}", ""),
    ];
    for (rest, expected) in cases {
        assert_one_or_none(
            &with_raw(&format!("{START}{rest}\n{{{{- end }}}}")),
            expected,
        );
    }
    let stray = format!(
        "{{{{ if (lookup \"v1\" \"Pod\" \"\" \"\").items }}}}\n  (( $a = 1 ))\n{{{{ end }}}}\n{START}{{{{- end }}}}"
    );
    assert_one_or_none(&with_raw(&stray), "template-fails");
}

#[test]
fn smaller_rules_spare_what_is_sound() {
    let secret = |fields: &str| must_have(&object("Secret", "a", fields));
    let read = "fromSecret \"ops\" \"b\" \"k\"";
    let role = |fields: &str| {
        must_have(&format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: a}}, \
            aggregationRule: {{clusterRoleSelectors: [{{}}]}}, {fields}}}"
        ))
    };
    let value = |text: &str| must_have(&config_map("a", text));
    let cases = [
        (
            secret(&format!("stringData: {{k: '{{{{ {read} }}}}'}}")),
            "encoded twice",
        ),
        (
            secret(&format!(
                "stringData: {{k: '{{{{ {read} | base64dec }}}}'}}"
            )),
            "",
        ),
        (
            secret(&format!("data: {{k: '{{{{ {read} | b64enc }}}}'}}")),
            "encoded twice",
        ),
        (secret(&format!("data: {{k: '{{{{ {read} }}}}'}}")), ""),
        (value("k: '{{ randAlpha 8 }}'"), "endless-rewrite"),
        (
            value("k: '{{ .Object.data.k | default (randAlpha 8) }}'"),
            "",
        ),
        (value("k: '{{ upper \"randAlpha\" }}'"), ""),
        (role("rules: [{verbs: [get]}]"), "endless-rewrite"),
        (role("rules: []"), ""),
        (
            value("k: '-----BEGIN CERTIFICATE----- AAAA -----END CERTIFICATE-----'"),
            "unreadable-value",
        ),
        (value("k.yaml: 'a: ['"), "unreadable-value"),
        (value("k.txt: 'a: ['"), ""),
        (
            value("k: '{{ .A }} {{ .B }} {{ .C }} {{ call .D }}'"),
            "more actions fail",
        ),
    ];
    for (entry, expected) in cases {
        assert_one_or_none(&simple_policy("p", &entry, ""), expected);
    }
}

fn operator(name: &str, subscription: &str, fields: &str) -> String {
    format!(
        "{{apiVersion: policy.open-cluster-management.io/v1beta1, kind: OperatorPolicy, metadata: {{name: {name}}}, \
         spec: {{remediationAction: enforce, complianceType: musthave, upgradeApproval: None, \
         subscription: {{name: {name}, namespace: ops, {subscription}}}, {fields}}}}}"
    )
}

#[test]
fn an_operator_policy_is_decoded_as_its_controller_does() {
    let cases = [
        ("Channel: stable, config: {env: [{name: A}]}", "", ""),
        ("chanel: stable", "", "unknown field `chanel`"),
        ("installPlanApproval: Manual", "", "may not set"),
        ("", "operatorGroup: {name: g, targetNamespaces: [a]}", ""),
        ("", "operatorGroup: {name: g, spec: {}}", "takes no `spec`"),
        (
            "",
            "operatorGroup: {name: g, namespace: other}",
            "is not the subscription's",
        ),
    ];
    for (subscription, fields, expected) in cases {
        assert_one_or_none(
            &policy("p", &operator("a", subscription, fields), ""),
            expected,
        );
    }
}

#[test]
fn two_operator_groups_count_where_their_policies_must_meet() {
    let grouped = |name: &str| {
        policy(
            name,
            &operator(name, "", &format!("operatorGroup: {{name: {name}}}")),
            "",
        )
    };
    for (clusters, expected) in [("dev, prod", "second-operator-group"), ("prod", "")] {
        let placements =
            placed("a", &on_env("dev"), &["a"], "") + &placed("b", &on_env(clusters), &["b"], "");
        assert_one_or_none(&(grouped("a") + &grouped("b") + &placements), expected);
    }
}

#[test]
fn a_catalog_tells_what_cannot_be_installed() {
    let package = "{apiVersion: packages.operators.coreos.com/v1, kind: PackageManifest, metadata: {name: a, namespace: olm}, \
        status: {catalogSource: main, defaultChannel: stable, channels: [{name: stable, entries: [{name: a.v2}]}]}}";
    let cases = [
        (operator("a", "", "versions: [a.v1, a.v2]"), "Undetermined"),
        (
            operator("a", "channel: fast, source: other", ""),
            "Undetermined",
        ),
        (operator("a", "channel: fast", ""), "has no channel `fast`"),
        (
            operator("a", "startingCSV: a.v1", ""),
            "has no version `a.v1`",
        ),
        (
            operator("a", "", "versions: [a.v1]"),
            "has none of its `versions`",
        ),
        (operator("b", "", ""), "no catalog has the package `b`"),
    ];
    for (template, expected) in cases {
        let sandbox = on_cluster(&policy("p", &template, ""), &[package]);
        run_on_fleet(&sandbox, "dry-run p.yaml").prints(expected);
        let warns = run_on_fleet(&sandbox, "check p.yaml")
            .ok()
            .stdout
            .contains("not-in-catalog");
        assert_eq!(warns, expected != "Undetermined", "{template}");
    }
}

#[test]
fn an_exported_definition_gives_errors_on_resolved_objects_too() {
    let cases = [
        ("site: x, colour: red", "error[unknown-field]"),
        ("litres: 91", "write at most 90"),
        ("pipes: [a, b, a]", "`pipes` has one item twice"),
        (
            "fuel: '{{hub .ManagedClusterName hub}}'",
            "`dev-1` is not a valid `fuel`",
        ),
    ];
    for (spec, expected) in cases {
        let sandbox = on_cluster(&simple_policy("p", &must_have(&tank(spec)), ""), &[]);
        run_on_fleet(&sandbox, "check p.yaml")
            .exits(1)
            .prints(expected)
            .prints("1 error, 0 warnings");
    }
}

#[test]
fn a_schema_decides_what_is_written() {
    let live = tank("site: x, litres: 5, fuel: Oil");
    // The kind of entry, its `spec`, whether the object exists, the verdict, and the writes.
    let cases = [
        ("musthave", "site: x", false, "NonCompliant", "create"),
        (
            "musthave",
            "litres: 6",
            false,
            "NonCompliant",
            "create refused",
        ),
        ("musthave", "litres: 6", true, "NonCompliant", "update"),
        (
            "musthave",
            "litres: 6, colour: null",
            true,
            "NonCompliant",
            "",
        ),
        (
            "musthave, recreateOption: Always",
            "colour: red",
            true,
            "NonCompliant",
            "",
        ),
        (
            "musthave, recreateOption: Always",
            "litres: 6",
            true,
            "NonCompliant",
            "delete, create refused",
        ),
        (
            "musthave, recreateOption: IfRequired",
            "site: x, fuel: Coal",
            true,
            "NonCompliant",
            "delete, create refused",
        ),
        ("mustonlyhave", "litres: 5", true, "NonCompliant", ""),
        (
            "mustonlyhave",
            "site: x, litres: 5, heated: null",
            true,
            "Compliant",
            "",
        ),
        ("musthave", "heated: false", true, "NonCompliant", "update"),
    ];
    for (kind, spec, exists, verdict, expected) in cases {
        let policy = simple_policy("p", &entry(kind, &tank(spec)), "");
        let sandbox = on_cluster(&policy, &[&*live][..usize::from(exists)]);
        let result = &run_on_fleet(&sandbox, "dry-run p.yaml --format=json").json()["results"][0];
        let writes = items(&result["writes"]).iter().map(|write| {
            let refused = if write["refused"].is_string() {
                " refused"
            } else {
                ""
            };
            format!("{}{refused}", write["verb"].as_str().unwrap())
        });
        let found = (
            result["compliance"].as_str().unwrap(),
            &*Vec::from_iter(writes).join(", "),
        );
        assert_eq!(found, (verdict, expected), "{kind}: {spec}");
    }
}

#[test]
fn the_plan_lists_an_object_that_is_not_created_again() {
    let policy = |spec| {
        simple_policy(
            "p",
            &entry("musthave, recreateOption: IfRequired", &tank(spec)),
            "",
        )
    };
    let sandbox = on_cluster(
        &policy("litres: 5"),
        &[&tank("site: x, litres: 5, fuel: Oil")],
    );
    sandbox.write(
        "new.yaml",
        sandbox.read("p.yaml").replace("litres: 5", "litres: 500"),
    );
    let plan = run_on_fleet(&sandbox, "diff p.yaml new.yaml").exits(1);
    plan.prints("Deletions")
        .prints("the server refuses the new one")
        .never_shows("comes back");
}

#[test]
fn a_refusal_shows_no_secret() {
    let filled = tank("site: x, fuel: '{{ fromSecret \"ops\" \"s\" \"k\" | base64dec }}'");
    let secret = object("Secret", "s", "data: {k: aHVudGVyMg==}");
    let sandbox = on_cluster(&simple_policy("p", &must_have(&filled), ""), &[&secret]);
    for command in ["dry-run p.yaml", "check p.yaml"] {
        run_on_fleet(&sandbox, command)
            .prints("is not a valid `fuel`")
            .never_shows("hunter2");
    }
    let key = config_map(
        "a",
        "k: '-----BEGIN PRIVATE KEY----- hunter2 -----END PRIVATE KEY-----'",
    );
    let sandbox = Sandbox::new(&[("p.yaml", &with_raw(&format!("- {}", must_have(&key))))]);
    sandbox
        .run(&["check"])
        .prints("unreadable-value")
        .never_shows("hunter2");
}

#[test]
fn a_workload_is_lost_if_its_entry_cannot_create_it() {
    let deployment = |spec: &str| {
        object("Deployment", "a", &format!("spec: {{{spec}}}")).replace(": v1", ": apps/v1")
    };
    let live = deployment("replicas: 1, selector: {}, template: {spec: {containers: [{name: a}]}}");
    let cases = [
        ("Always", "replicas: 2", "it has no `spec.selector`"),
        (
            "IfRequired",
            "template: {spec: {restartPolicy: Never}}",
            "`restartPolicy` cannot be `Never`",
        ),
    ];
    for (option, spec, expected) in cases {
        let entry = entry(
            &format!("musthave, recreateOption: {option}"),
            &deployment(spec),
        );
        let sandbox = on_cluster(&simple_policy("p", &entry, ""), &[&live]);
        run_on_fleet(&sandbox, "check p.yaml")
            .prints(expected)
            .prints("deletes it for good");
        run_on_fleet(&sandbox, "dry-run p.yaml")
            .prints("delete Deployment")
            .prints("REFUSED");
    }
}

#[test]
fn a_definition_in_a_policy_replaces_the_exported_one_only_if_it_is_enforced_there() {
    let wider = DEFINITION.replace("site: {", "colour: {type: string}, site: {");
    let coloured = simple_policy("p", &must_have(&tank("site: x, colour: red")), "");
    for (action, clusters, status) in [
        ("enforce", "dev", 0),
        ("inform", "dev", 1),
        ("enforce", "prod", 1),
    ] {
        let installer = simple_policy(
            "d",
            &must_have(&wider),
            &format!("remediationAction: {action}"),
        );
        let policies = format!(
            "{coloured}{installer}{}",
            placed("d", &on_env(clusters), &["d"], "")
        );
        run_on_fleet(&on_cluster(&policies, &[]), "check p.yaml").exits(status);
    }
    assert_one_or_none(
        &(coloured + &simple_policy("d", &must_have(DEFINITION), "")),
        "takes no `colour`",
    );
}

#[test]
fn the_defaults_of_rbac_are_no_difference() {
    let group = "rbac.authorization.k8s.io";
    let binding = |more: &str| {
        let fields = format!(
            "roleRef: {{kind: Role, name: r, {more}}}, subjects: [{{kind: User, name: u, {more}}}]"
        );
        object("RoleBinding", "a", &fields).replace(": v1", &format!(": {group}/v1"))
    };
    let policy = simple_policy("p", &entry("mustonlyhave", &binding("")), "");
    let sandbox = on_cluster(&policy, &[&binding(&format!("apiGroup: {group}"))]);
    run_on_fleet(&sandbox, "dry-run p.yaml")
        .ok()
        .prints("1 Compliant");
}

#[test]
fn a_constraint_goes_by_the_templates_of_its_build() {
    let template = "{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, \
        metadata: {name: hasteam}, spec: {crd: {spec: {names: {kind: HasTeam}}}}}";
    let cases = [
        ("v1beta1, kind: HasTeam", ""),
        ("v1beta1, kind: HasLimits", ""),
        ("v1beta1, kind: HasTeams", "defines the kind `HasTeams`"),
        ("v1, kind: HasTeam", "serves no constraint as `v1`"),
    ];
    for (kind, expected) in cases {
        let constraint =
            format!("{{apiVersion: constraints.gatekeeper.sh/{kind}, metadata: {{name: c}}}}");
        assert_one_or_none(
            &(policy("a", template, "") + &policy("b", &constraint, "")),
            expected,
        );
    }
}

#[test]
fn an_account_needs_a_role_for_what_it_reads() {
    let read = must_have(&config_map(
        "a",
        "k: '{{hub (lookup \"v1\" \"Pod\" \"web\" \"\").items | len hub}}'",
    ));
    let policy = simple_policy(
        "p",
        &read,
        "hubTemplateOptions: {serviceAccountName: reader}",
    );
    let rbac = "apiVersion: rbac.authorization.k8s.io/v1";
    for (namespace, resource, warns) in [
        ("web", "pods", false),
        ("web", "'*'", false),
        ("web", "Pod", true),
        ("db", "pods", true),
    ] {
        let metadata = format!("metadata: {{name: r, namespace: {namespace}}}");
        let roles = stream(&[
            &format!(
                "{{{rbac}, kind: Role, {metadata}, rules: [{{apiGroups: [''], resources: [{resource}], verbs: [list, watch]}}]}}"
            ),
            &format!(
                "{{{rbac}, kind: RoleBinding, {metadata}, roleRef: {{kind: Role, name: r}}, \
                subjects: [{{kind: Group, name: 'system:serviceaccounts:policies'}}]}}"
            ),
            "{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader, namespace: policies}}",
            WHOLE_CLUSTER,
        ]);
        let sandbox = on_cluster(&policy, &[]);
        sandbox.write("fleet.yaml", sandbox.read("fleet.yaml") + &roles);
        let output = run_on_fleet(&sandbox, "check p.yaml").ok();
        assert_eq!(
            output.stdout.contains("account-may-not-read"),
            warns,
            "{resource} in {namespace}"
        );
    }
}

#[test]
fn a_patch_warns_where_it_turns_a_number_into_text() {
    for (old, warns) in [("''", true), ("'5'", false), ("5", false)] {
        let generator =
            policies("{name: p, manifests: [{path: a.yaml, patches: [{spec: {litres: 7}}]}]}");
        let sandbox = Sandbox::new(&[
            ("gen.yaml", &generator),
            ("a.yaml", &tank(&format!("litres: {old}"))),
        ]);
        let output = sandbox.run(&["check", "gen.yaml"]).ok();
        assert_eq!(output.stdout.contains("becomes text"), warns, "{old}");
    }
}
