//! `dry-run`. The comparison itself has table tests beside it.

use serde_json::Value;

use crate::support::policy_text::*;
use crate::support::*;

const ON_ONE: [&str; 4] = ["dry-run", "policies.yaml", "--spoke", "dev-1=cluster.yaml"];

fn sandbox(policies: &str, objects: &[&str]) -> Sandbox {
    let cluster = format!("{WHOLE_CLUSTER}{}", stream(objects));
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    Sandbox::new(&[
        ("policies.yaml", policies),
        ("cluster.yaml", &cluster),
        ("fleet.yaml", &fleet),
    ])
}

fn dry_run(sandbox: &Sandbox, more: &[&str]) -> Output {
    sandbox.run(&[&ON_ONE, more].concat())
}

fn results(sandbox: &Sandbox, more: &[&str]) -> Vec<Value> {
    let answer = dry_run(sandbox, &[more, &["--format", "json"]].concat()).json();
    assert!(answer["results"][0].is_object(), "{answer:#}");
    items(&answer["results"]).to_vec()
}

/// Some fields of each item, as words.
fn words(items: &[Value], fields: &[&str]) -> String {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    let of_item =
        |item: &Value| Vec::from_iter(fields.iter().map(|key| text(&item[key]))).join(" ");
    Vec::from_iter(items.iter().map(of_item)).join(", ")
}

fn labelled(name: &str, tier: &str, data: &str) -> String {
    let labels = format!("namespace: ops, labels: {{tier: {tier}}}");
    config_map(name, data).replace("namespace: ops", &labels)
}

fn nameless(data: &str) -> String {
    config_map("x", data).replace("name: x, ", "")
}

#[test]
fn objects_are_found_by_name_selector_or_likeness() {
    let live = [
        labelled("a", "web", "k: one"),
        labelled("b", "web", "k: two"),
        labelled("c", "db", "k: two"),
    ];
    let selecting = |kind: &str, tier: &str, data: &str| {
        let selector = format!("{kind}, objectSelector: {{matchLabels: {{tier: {tier}}}}}");
        entry(&selector, &nameless(data))
    };
    let forbidding = |object: &str| entry("mustnothave", object);
    let cases = [
        (must_have(&config_map("a", "k: one")), "a true", ""),
        (must_have(&config_map("a", "k: two")), "a false", "update a"),
        (must_have(&config_map("d", "")), "d false", "create d"),
        (
            entry("mustonlyhave", &config_map("a", "")),
            "a false",
            "update a",
        ),
        (
            forbidding(&config_map("a", "k: other")),
            "a false",
            "delete a",
        ),
        (forbidding(&config_map("d", "")), "d true", ""),
        (must_have(&nameless("k: two")), "b true, c true", ""),
        (must_have(&nameless("k: three")), "- false", ""),
        (forbidding(&nameless("k: one")), "a false", ""),
        (
            selecting("musthave", "web", "k: one"),
            "a true, b false",
            "update b",
        ),
        (selecting("musthave", "none", "k: one"), "", ""),
        (
            selecting("mustnothave", "web", "k: two"),
            "b false",
            "delete b",
        ),
    ];
    for (entry, related, writes) in cases {
        let policy = configuration("p", &[&entry], "");
        let sandbox = sandbox(&policy, &live.each_ref().map(String::as_str));
        let result = &results(&sandbox, &[])[0];
        let found = words(items(&result["related"]), &["name", "compliant"]);
        assert_eq!(found, related, "{entry}");
        assert_eq!(words(items(&result["writes"]), &["verb", "name"]), writes);
        let is_violated = related.contains("false");
        assert_eq!(
            result["compliance"] == "NonCompliant",
            is_violated,
            "{entry}"
        );
        dry_run(&sandbox, &[]).exits(is_violated.into());
    }
}

#[test]
fn each_entry_sees_the_writes_before_it() {
    let namespace = must_have("{apiVersion: v1, kind: Namespace, metadata: {name: app-new}}");
    let everywhere = |data| must_have(&config_map("c", data).replace(", namespace: ops", ""));
    let entries = [&*namespace, &everywhere("a: x"), &everywhere("b: y")];
    let policy = configuration(
        "p",
        &entries,
        "namespaceSelector: {include: ['app-[m-o]*']}",
    );
    let result = &results(&sandbox(&policy, &[]), &[])[0];
    assert_eq!(
        words(items(&result["writes"]), &["verb", "namespace", "name"]),
        "create  app-new, create app-new c, update app-new c"
    );
    let data = &result["writes"][2]["object"]["data"];
    assert_eq!(*data, serde_json::json!({"a": "x", "b": "y"}));
}

#[test]
fn writes_that_a_server_refuses_are_told_apart() {
    let homeless = must_have(&config_map("c", "").replace("ops", "gone"));
    let policy = configuration("p", &[&homeless], "");
    dry_run(&sandbox(&policy, &[]), &[]).prints("REFUSED, as its namespace does not exist");

    let live = object("Secret", "s", "type: Opaque");
    let wanted = object("Secret", "s", "type: example.com/other");
    for (option, writes) in [("None", ""), ("IfRequired", "delete, create")] {
        let entry = entry(&format!("musthave, recreateOption: {option}"), &wanted);
        let result = &results(&sandbox(&configuration("p", &[&entry], ""), &[&live]), &[])[0];
        assert_eq!(result["compliance"], "NonCompliant");
        assert_eq!(words(items(&result["writes"]), &["verb"]), writes);
    }
}

#[test]
fn what_cannot_be_known_is_undetermined_with_its_reason() {
    let of_entry = |object: &str| simple_policy("p", &must_have(object), "");
    let other_kind = |kind: &str| {
        let template = configuration("p", &[], "").replace("ConfigurationPolicy", kind);
        let template = template.replace(
            "object-templates: []",
            "namespaceSelector: {include: [ops]}",
        );
        policy("p", &template, "")
    };
    let cases = [
        (
            of_entry(&object("Pod", "a", "")),
            "does not cover the kind `Pod`",
        ),
        (
            of_entry(&object("Service", "a", "spec: {flag: false}")),
            "`spec.flag`",
        ),
        (
            of_entry(&config_map(
                "a",
                "k: '{{hub .ManagedClusterLabels.env hub}}'",
            )),
            "--inventory",
        ),
        (other_kind("CertificatePolicy"), "`CertificatePolicy`"),
    ];
    for (policy, reason) in cases {
        let sandbox = sandbox(&policy, &[]);
        let live = [config_map("a", ""), object("Service", "a", "spec: {}")];
        sandbox.write("cluster.yaml", stream(&[&live[0], &live[1]]));
        let output = dry_run(&sandbox, &[]).ok();
        output.prints("Undetermined: policies/p").prints(reason);
        dry_run(&sandbox, &["--strict"]).exits(1);
    }
}

#[test]
fn a_violation_does_not_hide_that_another_part_is_undetermined() {
    let entries = [config_map("b", ""), object("Pod", "a", "")].map(|it| must_have(&it));
    let sandbox = sandbox(&configuration("p", &[&entries[0], &entries[1]], ""), &[]);
    sandbox.write("cluster.yaml", config_map("a", ""));
    let output = dry_run(&sandbox, &[]).exits(1);
    output.prints("undetermined in part: the cluster's export does not cover the kind `Pod`");
}

#[test]
fn a_template_that_never_reaches_its_controller_is_a_violation() {
    let present = must_have(&config_map("a", ""));
    let good = configuration("p", &[&present], "");
    let twice = format!("{good}}}, {{objectDefinition: {good}");
    let cases = [
        (
            good.replace("musthave", "musthav"),
            "not a valid `complianceType`",
        ),
        (
            good.replace("data: {}", "data: {k: '{{hub fail \"no\" hub}}'}"),
            "no",
        ),
        (twice, "have one name"),
    ];
    for (template, reason) in cases {
        let sandbox = sandbox(&policy("p", &template, ""), &[&config_map("a", "")]);
        let result = &results(&sandbox, &[])[0];
        assert_eq!(result["compliance"], "NonCompliant", "{template}");
        assert!(
            result["reason"].as_str().unwrap().contains(reason),
            "{result}"
        );
    }
    let both = policy("p", &good, "") + &policy("q", &good, "");
    let results = results(&sandbox(&both, &[&config_map("a", "")]), &[]);
    assert_eq!(
        words(&results, &["compliance"]),
        "Undetermined, Undetermined"
    );
}

#[test]
fn a_policy_that_the_hub_refuses_is_reported() {
    let sandbox = sandbox(
        &policy("p", &configuration("p", &[], ""), "dependences: []"),
        &[],
    );
    let output = dry_run(&sandbox, &["--strict"]).exits(1);
    output.says("the hub refuses this Policy");
}

#[test]
fn dependencies_follow_the_verdicts_and_then_the_export() {
    let present = must_have(&config_map("a", ""));
    let zero = must_have(&object("Service", "a", "spec: {flag: false}"));
    let others = [
        simple_policy("good", &present, ""),
        simple_policy("bad", &must_have(&config_map("b", "")), ""),
        simple_policy("unsure", &zero, ""),
        simple_policy(
            "waiting",
            &present,
            &waits_for("Policy", "bad", "Compliant"),
        ),
        simple_policy("cycle", &present, &waits_for("Policy", "p", "Compliant")),
        "---\n{apiVersion: policy.open-cluster-management.io/v1beta1, kind: PolicySet, \
         metadata: {name: set, namespace: policies}, spec: {policies: [good, bad]}}\n"
            .into(),
    ]
    .concat();
    let replicated = "{apiVersion: policy.open-cluster-management.io/v1, kind: Policy, \
        metadata: {name: policies.theirs, namespace: dev-1}, status: {compliant: Compliant}}";
    let live = [
        &config_map("a", ""),
        &object("Service", "a", "spec: {}"),
        replicated,
    ];
    let cases = [
        ("Policy", "good", "Compliant", "Compliant"),
        ("Policy", "bad", "Compliant", "Pending"),
        ("Policy", "bad", "NonCompliant", "Compliant"),
        ("Policy", "unsure", "Compliant", "Undetermined"),
        ("Policy", "waiting", "Compliant", "Pending"),
        ("Policy", "waiting", "Pending", "Compliant"),
        ("Policy", "cycle", "Compliant", "Pending"),
        ("Policy", "p", "Pending", "Undetermined"),
        ("Policy", "theirs", "Compliant", "Compliant"),
        ("Policy", "nowhere", "Compliant", "Pending"),
        ("ConfigurationPolicy", "good", "Compliant", "Compliant"),
        ("ConfigurationPolicy", "waiting", "Compliant", "Pending"),
        ("PolicySet", "set", "Compliant", "Pending"),
        ("PolicySet", "nowhere", "Compliant", "Undetermined"),
    ];
    for (kind, name, state, expected) in cases {
        let first = simple_policy("p", &present, &waits_for(kind, name, state));
        let result = &results(&sandbox(&(first + &others), &live), &[])[0];
        assert_eq!(result["compliance"], expected, "{kind} {name} {state}");
    }

    let ignoring = others.replace(
        "[{objectDefinition",
        "[{ignorePending: true, objectDefinition",
    );
    let first = simple_policy("p", &present, &waits_for("Policy", "waiting", "Compliant"));
    let result = &results(&sandbox(&(first + &ignoring), &live), &[])[0];
    assert_eq!(result["compliance"], "Compliant");
}

#[test]
fn an_inventory_places_the_policies_and_gives_the_labels() {
    let templated = config_map("a", "env: '{{hub .ManagedClusterLabels.env hub}}'");
    let policies = [
        simple_policy("all", &must_have(&templated), "remediationAction: inform"),
        simple_policy("prod", &must_have(&config_map("a", "")), ""),
        placed("all", "", &["all"], ""),
        placed("prod", &on_env("prod"), &["prod"], ""),
        placed(
            "enforce",
            &on_env("prod"),
            &["all"],
            "bindingOverrides: {remediationAction: enforce}",
        ),
    ];
    let sandbox = sandbox(&policies.concat(), &[&config_map("a", "env: dev")]);
    let more = [
        "--inventory",
        "fleet.yaml",
        "--spoke",
        "prod-1=cluster.yaml",
    ];
    assert_eq!(
        words(
            &results(&sandbox, &more),
            &["cluster", "policy", "enforced", "compliance"]
        ),
        "dev-1 policies/all false Compliant, prod-1 policies/all true NonCompliant, \
         prod-1 policies/prod true Compliant"
    );
}

#[test]
fn secrets_are_hidden_wherever_a_template_puts_them() {
    let copy = "'{{ fromSecret \"ops\" \"s\" \"k\" | base64dec }}'";
    let pod = |value: &str| {
        let env = format!("env: [{{name: A, value: {value}}}, {{name: B, value: public}}]");
        object(
            "Pod",
            "a",
            &format!("spec: {{containers: [{{name: c, {env}}}]}}"),
        )
    };
    let wanted = [
        config_map("a", &format!("k: {copy}")),
        config_map(copy, ""),
        config_map("a", &format!("{copy}: v")),
        pod(copy),
        object("Secret", "s", "stringData: {other: swordfish}"),
    ];
    let live = [
        // The value is `swordfish`.
        &*object("Secret", "s", "data: {k: c3dvcmRmaXNo}"),
        &config_map("a", "k: old-swordfish"),
        &pod("old-swordfish"),
    ];
    for wanted in wanted {
        let sandbox = sandbox(&configuration("p", &[&must_have(&wanted)], ""), &live);
        for format in ["text", "json"] {
            let output = dry_run(&sandbox, &["--format", format]).exits(1);
            output
                .prints("(hidden")
                .never_shows("swordfish")
                .never_shows("c3dvcmRm");
        }
        dry_run(&sandbox, &["--show-secrets", "--format", "json"]).prints("swordfish");
        dry_run(&sandbox, &["--show-secrets"]).never_shows("(hidden");
    }
}

#[test]
fn values_that_an_export_lacks_spoil_only_what_depends_on_them() {
    let secret = |fields: &str| object("Secret", "s", fields);
    let read = |action: &str| config_map("a", &format!("k: '{{{{ {action} }}}}'"));
    let cases = [
        (secret("stringData: {k: x}"), "Undetermined"),
        (secret("data: {k: eA==}"), "Undetermined"),
        (
            secret("data: {k: eA==}").replace("name: s, ", ""),
            "Undetermined",
        ),
        (secret("stringData: {k: x, other: y}"), "NonCompliant"),
        (secret("type: Opaque"), "Compliant"),
        (read("fromSecret \"ops\" \"s\" \"k\""), "Undetermined"),
        (read("copySecretData \"ops\" \"s\" | len"), "Undetermined"),
        (
            read("(lookup \"v1\" \"Secret\" \"ops\" \"s\").data | toJson | len"),
            "Undetermined",
        ),
        (
            read("(lookup \"v1\" \"Secret\" \"ops\" \"s\").type"),
            "Compliant",
        ),
    ];
    // As `export` leaves a value out, and as a must-gather does with `9 bytes long`.
    for value in ["(not exported)", "OSBieXRlcyBsb25n"] {
        let live = secret(&format!("type: Opaque, data: {{k: {value}}}"));
        for (wanted, expected) in &cases {
            let policy = configuration("p", &[&must_have(wanted)], "");
            let sandbox = sandbox(&policy, &[&live, &config_map("a", "k: Opaque")]);
            assert_eq!(
                results(&sandbox, &[])[0]["compliance"],
                *expected,
                "{wanted}"
            );
        }
    }
}

#[test]
fn a_must_gather_is_an_export() {
    let untyped = "{metadata: {name: a, namespace: ops}, data: {k: v}}";
    let policy = configuration("p", &[&must_have(&config_map("a", "k: v"))], "");
    let sandbox = Sandbox::new(&[
        ("policies.yaml", &policy),
        (
            "gathered/namespaces/ops/core/configmaps.yaml",
            &format!("apiVersion: v1\nkind: ConfigMapList\nitems: [{untyped}]"),
        ),
        ("gathered/etcd_info/members.json", "[{\"id\": 1}]"),
        ("gathered/namespaces/ops/pods/a/current.log", "{{{"),
    ]);
    let output = sandbox.run(&["dry-run", "policies.yaml", "--spoke", "one=gathered"]);
    output.ok().prints("1 Compliant");
}

#[test]
fn bad_input_is_trouble_and_gives_no_verdict() {
    let good = configuration("p", &[], "");
    let cases = [
        (&*good, "a: [", "cluster.yaml:1"),
        (&good, "---\n---\nkind: ConfigMap", "cluster.yaml:3"),
        (CONFIG_MAP, WHOLE_CLUSTER, "no policy"),
    ];
    for (policies, cluster, complaint) in cases {
        let sandbox = Sandbox::new(&[("policies.yaml", policies), ("cluster.yaml", cluster)]);
        assert_eq!(dry_run(&sandbox, &[]).exits(2).says(complaint).stdout, "");
        let answer = dry_run(&sandbox, &["--format", "json"]).exits(2).json();
        assert_eq!(answer["diagnostics"][0]["severity"], "error");
    }
    let sandbox = sandbox(&good, &[]);
    sandbox.run(&ON_ONE[..2]).exits(2).says("--spoke");
    dry_run(&sandbox, &["--spoke", "=cluster.yaml"]).exits(2);
}

#[test]
fn an_exports_text_cannot_drive_the_terminal() {
    let policy = configuration("p", &[&entry("mustonlyhave", &config_map("a", "k: v"))], "");
    let live = config_map("a", r#""\e[2J": "\e[31m\u202e""#);
    let output = dry_run(&sandbox(&policy, &[&live]), &[]).exits(1);
    output
        .prints("[31m")
        .never_shows("\x1b")
        .never_shows("\u{202e}");
}

const OPS: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: ops}}";

/// Forbids the ConfigMap `name` in the namespaces of a selector.
fn forbidding_in(selector: &str, name: &str) -> String {
    let anywhere = config_map(name, "").replace(", namespace: ops", "");
    let selector = format!("namespaceSelector: {{{selector}}}");
    configuration("p", &[&entry("mustnothave", &anywhere)], &selector)
}

fn forbidding(object: &str) -> String {
    configuration("p", &[&entry("mustnothave", object)], "")
}

#[test]
fn a_namespace_that_was_not_gathered_is_undetermined() {
    let cases = [
        (forbidding(&config_map("b", "")), "Compliant"),
        (
            forbidding(&config_map("b", "").replace("ops", "far")),
            "Undetermined",
        ),
        (
            forbidding(&config_map("b", "").replace("ops", "partial")),
            "Undetermined",
        ),
        (forbidding(&OPS.replace("ops", "far")), "Undetermined"),
        (forbidding_in("include: [ops]", "b"), "Compliant"),
        (forbidding_in("include: ['*']", "b"), "Undetermined"),
        (forbidding_in("include: ['*']", "a"), "NonCompliant"),
    ];
    for (policy, expected) in cases {
        let sandbox = Sandbox::new(&[
            ("policies.yaml", &policy),
            ("all/namespaces/ops/ops.yaml", OPS),
            (
                "all/namespaces/ops/core/configmaps.yaml",
                &config_map("a", ""),
            ),
            (
                "all/namespaces/partial/core/pods.yaml",
                &object("Pod", "a", "").replace("ops", "partial"),
            ),
        ]);
        let output = sandbox.run(&["dry-run", "policies.yaml", "--spoke", "one=all"]);
        assert!(
            output.stdout.starts_with(&format!("{expected}: p")),
            "{}",
            output.stdout
        );
    }
}

#[test]
fn a_namespace_that_holds_objects_exists() {
    let live = config_map("a", "").replace("ops", "far");
    let cases = [
        (forbidding_in("include: ['*']", "a"), "NonCompliant"),
        (forbidding_in("matchLabels: {k: v}", "a"), "Undetermined"),
        (forbidding(&OPS.replace("ops", "far")), "Undetermined"),
    ];
    for (policy, expected) in cases {
        let sandbox = sandbox(&policy, &[]);
        sandbox.write("cluster.yaml", stream(&[OPS, &live]));
        assert_eq!(
            results(&sandbox, &[])[0]["compliance"],
            expected,
            "{policy}"
        );
    }
}

#[test]
fn no_part_of_a_directory_is_ignored() {
    let live = config_map("a", "");
    let as_json = r#"[{"apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "a", "namespace": "ops"}}]"#;
    let cases = [
        ("elsewhere/a.yaml", &*live, 1),
        ("all/a.json", as_json, 1),
        ("all/a.YAML", &live, 1),
        ("all/a.yaml", &live.replace("apiVersion: v1, ", ""), 2),
        ("all/a.yaml", &live.replace(", namespace: ops", ""), 2),
    ];
    for (path, content, status) in cases {
        let sandbox = Sandbox::new(&[
            ("policies.yaml", &forbidding(&live)),
            ("all/cluster.yaml", WHOLE_CLUSTER),
            ("elsewhere/notes.txt", ""),
            (path, content),
        ]);
        for (target, link) in [("../elsewhere", "all/link"), ("../all", "elsewhere/back")] {
            std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
        }
        let output = sandbox.run(&["dry-run", "policies.yaml", "--spoke", "one=all"]);
        output.exits(status);
    }
}

#[test]
fn a_field_from_a_secret_is_hidden_in_the_writes_of_other_policies() {
    let copy = config_map("a", "k: '{{ fromSecret \"ops\" \"s\" \"k\" | base64dec }}'");
    let raw = format!(
        "object-templates-raw: {:?}",
        format!("- {}", must_have(&copy))
    );
    let fillers = [
        configuration("p", &[&must_have(&copy)], ""),
        configuration("p", &[], &raw),
    ];
    for filler in &fillers {
        for stored in ["k: c3dvcmRmaXNo", "k: (not exported)"] {
            for kind in ["musthave", "mustonlyhave"] {
                let other = configuration("q", &[&entry(kind, &config_map("a", "j: plain"))], "");
                let secret = object("Secret", "s", &format!("data: {{{stored}}}"));
                let live = [&*secret, &config_map("a", "k: swordfish")];
                let sandbox = sandbox(&stream(&[filler, &other]), &live);
                for format in ["text", "json"] {
                    let output = dry_run(&sandbox, &["--format", format]).exits(1);
                    output.prints("plain").never_shows("swordfish");
                }
            }
        }
    }
}

#[test]
fn text_says_each_failure_once() {
    let drill = must_have("{apiVersion: tools.example/v1, kind: Drill, metadata: {name: a}}");
    let unserved = "{apiVersion: generator.policy.open-cluster-management.io/v1, \
        kind: ExportCoverage, metadata: {name: more}, \
        kinds: [{group: tools.example, kind: Drill, versions: []}]}";
    let sandbox = sandbox(&configuration("p", &[&drill], ""), &[unserved]);
    let output = dry_run(&sandbox, &[]).exits(1);
    let output = output.prints("policies.yaml:1").prints("install its CRD");
    assert_eq!(output.stderr, "");
    let answer = dry_run(&sandbox, &["--format", "json"]).json();
    assert_eq!(answer["diagnostics"][0]["code"], "template-fails");
}

/// A labelled RoleBinding to a role, or a template for one if it has no name.
fn binding(metadata: &str, role: &str, subjects: &str) -> String {
    format!(
        "{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, \
         metadata: {{labels: {{tier: web}}, {metadata}}}, roleRef: {{name: {role}}}, \
         subjects: [{subjects}]}}"
    )
}

#[test]
fn an_earlier_object_hides_an_offender_only_as_it_does_on_a_cluster() {
    let selecting = "mustnothave, objectSelector: {matchLabels: {tier: web}}";
    let (one, three) = ("{name: bot}", "{name: bot}, {name: p}, {name: q}");
    let bot_first = "{name: bot, namespace: ci}, {name: ann}";
    let bot_last = "{name: ann}, {name: bot, namespace: ci}";
    let skipping = r#"'{{ skipObject (eq .ObjectName "a") }}admin'"#;
    let (in_ops, in_two) = ("[ops]", "[ops, web]");
    let cases = [
        (
            "mustnothave",
            "admin",
            one,
            bot_last,
            in_ops,
            "NonCompliant",
        ),
        ("mustnothave", "admin", one, bot_first, in_ops, "Compliant"),
        ("musthave", "admin", one, bot_last, in_ops, "Compliant"),
        // A list of three has room for a fourth item, unless it is a copy.
        ("mustnothave", "admin", three, bot_last, in_ops, "Compliant"),
        (
            "mustnothave",
            "admin",
            three,
            bot_last,
            in_two,
            "Undetermined",
        ),
        (
            "mustnothave",
            "admin",
            three,
            "{name: ann}",
            in_two,
            "NonCompliant",
        ),
        (selecting, "admin", three, bot_last, in_ops, "NonCompliant"),
        (selecting, skipping, one, bot_last, in_ops, "NonCompliant"),
        (selecting, skipping, one, bot_first, in_ops, "Compliant"),
    ];
    for (kind, role, subjects, earlier, namespaces, verdict) in cases {
        let entry = entry(kind, &binding("", role, subjects));
        let selector = format!("namespaceSelector: {{include: {namespaces}}}");
        let offenders = "{name: bot, namespace: ops}, {name: p}, {name: q}";
        let live = [
            "{apiVersion: v1, kind: Namespace, metadata: {name: web}}",
            &binding("name: a, namespace: ops", "view", earlier),
            &binding("name: b, namespace: ops", "admin", offenders),
        ];
        let sandbox = sandbox(&configuration("p", &[&entry], &selector), &live);
        let result = &results(&sandbox, &[])[0];
        assert_eq!(result["compliance"], verdict, "{entry} after {earlier}");
    }
}

#[test]
fn a_template_sees_the_context_that_the_controller_gives_it() {
    let selecting = "musthave, objectSelector: {matchLabels: {tier: web}}";
    let forbidding = "mustnothave, objectSelector: {matchLabels: {tier: web}}";
    let (in_ops, in_own) = (
        r#"namespace: '{{ "ops" }}'"#,
        "namespace: '{{ .Object.metadata.namespace }}'",
    );
    let if_old = r#"k: '{{ skipObject (ne (dig "data" "k" "" .Object) "old") }}new'"#;
    let in_both = "namespaceSelector: {include: [ops, web]}";
    let named = r#"name: '{{ "a" }}'"#;
    let named_in_ops = format!("name: a, {in_ops}");
    let of_namespace = "k: '{{ .ObjectNamespace }}'";
    let in_web = |object: String| object.replace("namespace: ops", "namespace: web");
    let usual = [
        labelled("a", "web", "k: old"),
        labelled("b", "web", "k: new"),
    ];
    let apart = [usual[0].clone(), in_web(labelled("b", "web", "k: old"))];
    let twins = [usual[0].clone(), in_web(labelled("a", "web", "k: old"))];
    let unselected = [labelled("a", "db", "k: old"), twins[1].clone()];
    let cases = [
        (
            selecting,
            in_ops,
            if_old,
            "",
            &usual,
            "NonCompliant: update ops a",
        ),
        (
            selecting,
            in_own,
            if_old,
            "",
            &apart,
            "NonCompliant: update ops a, update web b",
        ),
        (
            forbidding,
            in_own,
            "k: old",
            "",
            &usual,
            "NonCompliant: delete ops a",
        ),
        (forbidding, in_ops, "k: old", "", &unselected, "Compliant: "),
        (
            selecting,
            in_ops,
            if_old,
            "",
            &twins,
            "NonCompliant: update ops a",
        ),
        (selecting, in_own, if_old, "", &twins, "Undetermined: "),
        (
            selecting,
            "",
            if_old,
            in_both,
            &twins,
            "NonCompliant: update ops a, update web a",
        ),
        // The context has no namespace, so the template fails.
        (
            selecting,
            in_ops,
            of_namespace,
            "",
            &usual,
            "NonCompliant: ",
        ),
        // An object is not fetched by its name if its namespace is a template.
        ("musthave", &named_in_ops, if_old, "", &usual, "Compliant: "),
        // One resolution serves all, and only a random one keeps its name or namespace.
        (forbidding, in_ops, "k: new", "", &usual, "Undetermined: "),
        (
            "musthave",
            named,
            "k: old",
            in_both,
            &twins,
            "Undetermined: ",
        ),
        (
            "musthave",
            named,
            of_namespace,
            in_both,
            &twins,
            "NonCompliant: update ops a, update web a",
        ),
    ];
    for (kind, metadata, data, fields, live, expected) in cases {
        let object = config_map("x", data).replace("name: x, namespace: ops", metadata);
        let policy = configuration("p", &[&entry(kind, &object)], fields);
        let web = "{apiVersion: v1, kind: Namespace, metadata: {name: web}}";
        let result = &results(&sandbox(&policy, &[web, &live[0], &live[1]]), &[])[0];
        let writes = words(items(&result["writes"]), &["verb", "namespace", "name"]);
        let verdict = result["compliance"].as_str().unwrap();
        assert_eq!(format!("{verdict}: {writes}"), expected, "{policy}");
    }
}

#[test]
fn a_templated_kind_is_never_served() {
    let object = object(r#"'{{ "ConfigMap" }}'"#, "a", "");
    let policy = configuration("p", &[&entry("mustnothave", &object)], "");
    dry_run(&sandbox(&policy, &[]), &[])
        .exits(1)
        .prints("has no kind");
}

/// An enforced ConfigurationPolicy whose raw text has one entry, after a comment.
fn raw_configuration(name: &str, comment: &str, entry: &str) -> String {
    let text = Value::from(format!("# {comment}\n- {entry}\n"));
    let raw = format!("object-templates-raw: {text}");
    configuration(name, &[], "").replace("object-templates: []", &raw)
}

#[test]
fn raw_text_without_a_template_is_yaml_1_1() {
    let entry = must_have(&object("Gadget", "a", "spec: {on: yes, day: 2026-03-01}"));
    let old = serde_json::json!({"true": true, "day": "2026-03-01"});
    let new = serde_json::json!({"on": "yes", "day": "2026-03-01T00:00:00Z"});
    for (comment, expected) in [("", &old), ("{{hub 1 hub}}", &old), ("{{ 1 }}", &new)] {
        let policy = policy("p", &raw_configuration("p", comment, &entry), "");
        let result = &results(&sandbox(&policy, &[]), &[])[0];
        assert_eq!(
            result["writes"][0]["object"]["spec"], *expected,
            "{comment}"
        );
    }
}

#[test]
fn a_name_that_plain_raw_text_reads_as_a_boolean_fails_its_entry() {
    let policy = raw_configuration("p", "", &entry("mustnothave", &config_map("y", "")));
    let sandbox = sandbox(&policy, &[&config_map("'y'", "")]);
    dry_run(&sandbox, &[])
        .exits(1)
        .prints("is not text")
        .prints("delete 0");
}

#[test]
fn a_selector_in_plain_raw_text_is_made_of_strings() {
    let selecting = "mustnothave, objectselector: {matchLabels: {tier: yes}}";
    let policy = raw_configuration("p", "", &entry(selecting, &nameless("")));
    let live = [labelled("a", "'yes'", ""), labelled("b", "'true'", "")];
    let result = &results(&sandbox(&policy, &[&live[0], &live[1]]), &[])[0];
    assert_eq!(
        words(items(&result["writes"]), &["verb", "name"]),
        "delete b"
    );
}

#[test]
fn plain_raw_text_fights_over_what_it_reads_as_a_boolean() {
    let wanting = |value: &str| must_have(&object("Gadget", "a", &format!("spec: {{k: {value}}}")));
    for (other, fights) in [("'yes'", true), ("true", false)] {
        let raw = policy("p", &raw_configuration("p", "", &wanting("yes")), "");
        let policies = raw + &simple_policy("q", &wanting(other), "");
        let output = dry_run(&sandbox(&policies, &[]), &[]);
        assert_eq!(output.stderr.contains("policies-fight"), fights, "{other}");
    }
}
