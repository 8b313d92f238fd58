//! What `diff` says that a change does on each cluster.

use serde_json::Value;

use crate::support::*;

const PRUNING: &str = "remediationAction: enforce, pruneObjectBehavior: DeleteAll";
const ENFORCED: &str = "remediationAction: enforce";

fn namespace(name: &str) -> String {
    format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}")
}

fn config_map(metadata: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{{metadata}}}, data: {{{data}}}}}")
}

fn raw(text: &str) -> String {
    format!(
        "object-templates-raw: |\n  {}\n",
        text.replace('\n', "\n  ")
    )
}

/// One side of a change: policies, each with its fields and its manifest, and objects on the hub.
#[derive(Default)]
struct Side {
    policies: Vec<(&'static str, String, String)>,
    values: Option<String>,
}

impl Side {
    fn and(mut self, name: &'static str, fields: &str, manifest: &str) -> Self {
        self.policies.push((name, fields.into(), manifest.into()));
        self
    }

    /// Adds the ConfigMap `values` to the hub.
    fn with_values(self, data: &str) -> Self {
        let values = Some(config_map("name: values, namespace: policies", data));
        Self { values, ..self }
    }

    fn write(&self, sandbox: &Sandbox, directory: &str) {
        let mut body = "policyDefaults:\n  namespace: policies\n  \
            placement: {labelSelector: 'env in (dev,prod)'}\npolicies:\n"
            .to_string();
        for (name, fields, manifest) in &self.policies {
            body += &format!("- {{name: {name}, manifests: [{{path: {name}.yaml}}], {fields}}}\n");
            sandbox.write(&format!("{directory}/{name}.yaml"), manifest);
        }
        let mut kustomization = "generators: [gen.yaml]\n".to_string();
        if let Some(values) = &self.values {
            sandbox.write(&format!("{directory}/values.yaml"), values);
            kustomization += "resources: [values.yaml]\n";
        }
        sandbox.write(&format!("{directory}/gen.yaml"), generator(&body));
        sandbox.write(&format!("{directory}/kustomization.yaml"), kustomization);
    }
}

/// A side with the policy `p`.
fn side(fields: &str, manifest: &str) -> Side {
    Side::default().and("p", fields, manifest)
}

/// Both sides beside the inventory of `examples/fleet`, in which they reach dev-1 and prod-1.
fn sandbox(old: &Side, new: &Side) -> Sandbox {
    let sandbox = Sandbox::copy_of("examples/fleet");
    old.write(&sandbox, "old");
    new.write(&sandbox, "new");
    sandbox
}

fn diff(sandbox: &Sandbox, format: &str) -> Output {
    let format = format!("--format={format}");
    let arguments = ["diff", "old", "new", "--inventory=inventory.yaml", &format];
    sandbox.run(&arguments).exits(1)
}

/// The entry of the policy `p`, or null.
fn entry_of(plan: &Value) -> Value {
    let mut policies = items(&plan["policies"]).iter();
    let found = policies.find(|policy| policy["name"] == "p");
    found.cloned().unwrap_or_default()
}

fn entry(old: &Side, new: &Side) -> Value {
    entry_of(&diff(&sandbox(old, new), "json").json())
}

fn words(list: &Value) -> String {
    let words = list.as_array().into_iter().flatten();
    Vec::from_iter(words.map(|word| word.as_str().unwrap())).join(" ")
}

/// The objects that go, with `?` for those that only may.
fn deleted(entry: &Value) -> String {
    let mut names = Vec::new();
    for object in entry["deletes"].as_array().into_iter().flatten() {
        let [namespace, name] = ["namespace", "name"].map(|key| object[key].as_str().unwrap());
        let mark = if object["certain"] == true { "" } else { "?" };
        names.push(format!("{namespace}/{name}{mark}"));
    }
    names.join(" ")
}

#[test]
fn an_object_that_is_dropped_goes_by_the_new_settings() {
    let if_created = "remediationAction: enforce, pruneObjectBehavior: DeleteIfCreated";
    let cases = [
        (PRUNING, PRUNING, "/b"),
        ("", PRUNING, "/b"),
        (PRUNING, ENFORCED, ""),
        (PRUNING, "pruneObjectBehavior: DeleteAll", ""),
        (PRUNING, if_created, "/b?"),
    ];
    let both = [namespace("a"), namespace("b")].join("\n---\n");
    for (old, new, expected) in cases {
        let entry = entry(&side(old, &both), &side(new, &namespace("a")));
        assert_eq!(deleted(&entry), expected, "from {{{old}}} to {{{new}}}");
    }
}

#[test]
fn a_template_that_goes_prunes_by_its_old_settings() {
    let other = |fields| Side::default().and("q", fields, &namespace("a"));
    let renamed = format!("{PRUNING}, placement: {{labelSelector: env=prod}}");
    let cases = [
        (PRUNING, other(""), "dev-1 prod-1"),
        (ENFORCED, other(PRUNING), ""),
        ("pruneObjectBehavior: DeleteAll", other(PRUNING), ""),
        (PRUNING, side(&renamed, &namespace("a")), "dev-1"),
        (
            PRUNING,
            side("disabled: true", &namespace("a")),
            "dev-1 prod-1",
        ),
        (
            "pruneObjectBehavior: DeleteAll, enforcementPlacement: {labelSelector: canary}",
            other(""),
            "dev-1",
        ),
    ];
    for (old, new, expected) in cases {
        let entry = entry(&side(old, &namespace("a")), &new);
        assert_eq!(words(&entry["pruned"]), expected, "{old}");
        assert_eq!(words(&entry["mayPrune"]), "", "{old}");
    }
}

#[test]
fn another_version_of_an_object_is_another_object() {
    let widget =
        |version| format!("{{apiVersion: a.io/{version}, kind: W, metadata: {{name: w}}}}");
    let entry = entry(&side(PRUNING, &widget("v1")), &side(PRUNING, &widget("v2")));
    assert_eq!(deleted(&entry), "/w");
}

#[test]
fn a_namespace_that_is_no_longer_selected_loses_its_object() {
    let cases = [
        ("include: [a, b]", "include: [a]", "b/x"),
        ("include: [a, b]", "include: [a, b], exclude: [b]", "b/x"),
        ("include: [a]", "include: ['a*']", ""),
        ("include: ['a*']", "include: ['a*', 'b*']", ""),
        ("include: ['a*']", "include: [a]", "a*/x?"),
        ("include: [a]", "matchLabels: {team: a}", "a/x?"),
        ("matchLabels: {team: a}", "matchLabels: {team: b}", "*/x?"),
    ];
    for (old, new, expected) in cases {
        let [old_side, new_side] = [old, new].map(|selector| {
            let fields = format!("{PRUNING}, namespaceSelector: {{{selector}}}");
            side(&fields, &config_map("name: x", ""))
        });
        let entry = entry(&old_side, &new_side);
        assert_eq!(deleted(&entry), expected, "from {old} to {new}");
    }
}

#[test]
fn an_export_settles_what_a_selector_finds() {
    let [old, new] = ["'a*'", "'ab*'"].map(|pattern| {
        let fields = format!("{PRUNING}, namespaceSelector: {{include: [{pattern}]}}");
        side(&fields, &config_map("name: x", ""))
    });
    let sandbox = sandbox(&old, &new);
    sandbox.write(
        "dev.yaml",
        [namespace("ab"), namespace("ac")].join("\n---\n"),
    );
    let arguments = "diff old new --inventory=inventory.yaml --spoke=dev-1=dev.yaml --format=json";
    let output = sandbox.run(&Vec::from_iter(arguments.split(' ')));
    let entry = entry_of(&output.json());
    assert_eq!(deleted(&entry), "a*/x? ac/x");
    assert_eq!(words(&entry["pruned"]), "dev-1");
    assert_eq!(words(&entry["mayPrune"]), "prod-1");
}

#[test]
fn a_template_on_the_cluster_leaves_only_what_it_decides_in_doubt() {
    let claim = r#"{{ fromClusterClaim "name" }}"#;
    let named = |name: &str, value: &str| {
        config_map(
            &format!("namespace: n, name: '{name}'"),
            &format!("k: '{value}'"),
        )
    };
    let guarded = |value: &str| {
        let entry = format!(
            "- {{complianceType: musthave, objectDefinition: {} }}",
            named("x", value)
        );
        raw(&format!(
            "{{{{ if (fromClusterClaim \"a\") }}}}\n{entry}\n{{{{ end }}}}"
        ))
    };
    let cases = [
        (named("x", claim), named("x", "2"), String::new()),
        (named("x", claim), named("y", claim), "n/x".into()),
        (named(claim, "1"), named(claim, "2"), String::new()),
        (named(claim, "1"), named("y", "1"), format!("n/{claim}?")),
        (named("x", "1"), named(claim, "1"), "n/x?".into()),
        (guarded("1"), guarded("2"), "/*?".into()),
        (guarded("1"), namespace("a"), "/*? n/x?".into()),
    ];
    for (old, new, expected) in cases {
        let entry = entry(&side(PRUNING, &old), &side(PRUNING, &new));
        assert_eq!(deleted(&entry), expected, "from {old} to {new}");
    }
}

#[test]
fn mustnothave_deletes_where_it_is_newly_enforced() {
    let informs = "complianceType: mustnothave";
    let forbids = &format!("{informs}, {ENFORCED}");
    let cases = [
        (ENFORCED, forbids.as_str(), "dev-1 prod-1"),
        (informs, forbids, "dev-1 prod-1"),
        (ENFORCED, informs, ""),
        (forbids, &format!("{forbids}, severity: high"), ""),
        (
            &format!("{forbids}, placement: {{labelSelector: env=dev}}"),
            forbids,
            "prod-1",
        ),
    ];
    for (old, new, expected) in cases {
        let entry = entry(&side(old, &namespace("a")), &side(new, &namespace("a")));
        assert_eq!(words(&entry["pruned"]), expected, "from {old} to {new}");
    }
}

#[test]
fn an_unmet_dependency_prunes_all_that_is_behind_it() {
    let chain = |base: &str, manifest: &str, middle: &str| {
        let middle = format!("dependencies: [{{name: base}}], {middle}");
        let last = format!("{PRUNING}, dependencies: [{{name: middle}}]");
        Side::default()
            .and("base", base, manifest)
            .and("middle", &middle, &namespace("m"))
            .and("p", &last, &namespace("a"))
    };
    let (plain, only_dev) = (namespace("b"), "placement: {labelSelector: env=dev}");
    let failing = namespace(
        r#"'{{hub if eq .ManagedClusterName "dev-1" hub}}{{hub fail "no" hub}}{{hub end hub}}b'"#,
    );
    let excused = "ignorePending: true";
    let cases = [
        ("", chain(only_dev, &plain, ""), "prod-1", ""),
        (excused, chain(only_dev, &plain, excused), "", ""),
        ("", chain("", &failing, ""), "dev-1", ""),
        ("", chain("", &namespace("c"), ""), "", "dev-1 prod-1"),
        ("", chain("standards: [other]", &plain, ""), "", ""),
    ];
    for (row, (middle, new, pruned, may_prune)) in cases.into_iter().enumerate() {
        let entry = entry(&chain("", &plain, middle), &new);
        assert_eq!(words(&entry["pruned"]), pruned, "row {row}");
        assert_eq!(words(&entry["pending"]), pruned, "row {row}");
        assert_eq!(words(&entry["mayPrune"]), may_prune, "row {row}");
    }
}

#[test]
fn a_new_dependency_may_prune() {
    let waiting = format!("{PRUNING}, dependencies: [{{name: elsewhere}}]");
    let entry = entry(
        &side(PRUNING, &namespace("a")),
        &side(&waiting, &namespace("a")),
    );
    assert_eq!(deleted(&entry), "/a?");
}

/// A policy that reads its cluster's key of the ConfigMap `values`.
fn reader(data: &str) -> Side {
    let value = r#"k: '{{hub fromConfigMap "" "values" .ManagedClusterName hub}}'"#;
    side(PRUNING, &config_map("name: x, namespace: n", value)).with_values(data)
}

#[test]
fn a_value_changes_or_empties_only_where_it_is_read() {
    let old = reader("dev-1: a, prod-1: b");
    let cases = [
        ("dev-1: a, prod-1: c", "prod-1", ""),
        ("dev-1: a, prod-1: b, edge-1: c", "", ""),
        ("prod-1: b", "dev-1", "dev-1"),
        ("dev-1: '', prod-1: b", "dev-1", "dev-1"),
    ];
    for (data, changed, broken) in cases {
        let entry = entry(&old, &reader(data));
        assert_eq!(words(&entry["changed"]), changed, "{data}");
        assert_eq!(words(&entry["broken"]), broken, "{data}");
    }
}

#[test]
fn values_that_are_removed_are_gone_although_the_export_has_them() {
    let (old, mut new) = (reader("dev-1: a, prod-1: b"), reader(""));
    new.values = None;
    let sandbox = sandbox(&old, &new);
    let exported = sandbox.read("inventory.yaml") + "---\n" + &sandbox.read("old/values.yaml");
    sandbox.write("inventory.yaml", exported);
    let entry = entry_of(&diff(&sandbox, "json").json());
    assert_eq!(words(&entry["broken"]), "dev-1 prod-1");
    assert_eq!(deleted(&entry), "", "a failure on the hub prunes nothing");
    diff(&sandbox, "text").prints("new/p.yaml:1:");
}

#[test]
fn a_template_with_unknown_data_is_undetermined_only_if_it_may_read_the_change() {
    for (name, expected) in [("\"other\"", ""), (".ManagedClusterName", "dev-1 prod-1")] {
        let value = format!(r#"k: '{{{{hub fromConfigMap "" {name} "k" hub}}}}'"#);
        let manifest = config_map("name: x, namespace: n", &value);
        let [old, new] = ["a: b", "a: c"].map(|data| side("", &manifest).with_values(data));
        assert_eq!(
            words(&entry(&old, &new)["undetermined"]),
            expected,
            "{name}"
        );
    }
}

#[test]
fn what_musthave_drops_stays() {
    let role = |verbs: &str| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: r}}, \
             rules: [{{resources: [pods], verbs: [{verbs}]}}]}}"
        )
    };
    let map = |data| config_map("name: x, namespace: n", data);
    let exact = format!("{ENFORCED}, complianceType: mustonlyhave");
    let two = [namespace("a"), namespace("b")].join("\n---\n");
    let cases = [
        (ENFORCED, map("a: x, b: z"), map("a: x"), "n/x: data.b: z"),
        (
            ENFORCED,
            role("get, delete"),
            role("get"),
            "verbs[]: delete",
        ),
        (ENFORCED, two, namespace("a"), "Namespace b stays"),
        (ENFORCED, map("a: x"), map("a: z"), ""),
        (&exact, map("a: x, b: z"), map("a: x"), ""),
        ("", map("a: x, b: z"), map("a: x"), ""),
    ];
    for (fields, old, new, expected) in cases {
        let sandbox = sandbox(&side(fields, &old), &side(fields, &new));
        let output = diff(&sandbox, "text").prints(expected);
        let says_so = output.stdout.contains("What will not happen");
        assert_eq!(says_so, !expected.is_empty(), "{}", output.stdout);
    }
}

#[test]
fn an_added_policy_shows_what_it_holds() {
    let old = Side::default().and("q", "", &namespace("a"));
    let new = side("", CONFIG_MAP).and("q", "", &namespace("a"));
    let sandbox = sandbox(&old, &new);
    diff(&sandbox, "text")
        .prints("reaches 2 clusters: dev-1, prod-1\n    holds ConfigMap ops/motd")
        .never_shows("hello");
    sandbox
        .run(&["diff", "old", "new", "--full"])
        .prints("text: hello");
}

#[test]
fn without_an_inventory_the_objects_are_still_named() {
    let narrowed = format!("{PRUNING}, placement: {{labelSelector: env=prod}}");
    let cases = [
        (side(PRUNING, &namespace("b")), "/a"),
        (side(&narrowed, &namespace("a")), "/a?"),
    ];
    for (new, expected) in cases {
        let sandbox = sandbox(&side(PRUNING, &namespace("a")), &new);
        let output = sandbox.run(&["diff", "old", "new", "--format=json"]);
        assert_eq!(deleted(&entry_of(&output.json())), expected);
        sandbox
            .run(&["diff", "old", "new"])
            .prints("- Namespace a")
            .prints("the clusters are undetermined");
    }
}

#[test]
fn the_summary_says_what_is_undetermined() {
    let [old, new] = ["a", "b"].map(|name| side(PRUNING, &namespace(name)));
    let sandbox = sandbox(&old, &new);
    let cluster = "{apiVersion: cluster.open-cluster-management.io/v1, kind: ManagedCluster, \
                   metadata: {name: c, labels: {env: dev}}}";
    sandbox.write("inventory.yaml", cluster);
    diff(&sandbox, "text")
        .prints("the inventory has no ManagedClusterSets")
        .prints("This may delete 1 object on 1 cluster and is undetermined for 1 policy");

    let mut relabelled = side(PRUNING, &namespace("a"));
    relabelled.values = Some(cluster.into());
    diff(&self::sandbox(&old, &relabelled), "text")
        .prints("policies/p reaches 1 cluster, where it is enforced: c")
        .never_shows("same policies");
}

#[test]
fn thousands_of_clusters_fit_on_a_screen() {
    let manifest = |version: &str| {
        let data = format!("host: '{{{{hub .ManagedClusterName hub}}}}-{version}', v: {version}");
        config_map("name: x, namespace: n", &data)
    };
    let sandbox = sandbox(&side("", &manifest("a")), &side("", &manifest("b")));
    let mut inventory = sandbox.read("inventory.yaml");
    for index in 0..1000 {
        inventory += &format!(
            "---\n{{apiVersion: cluster.open-cluster-management.io/v1, kind: ManagedCluster, \
             metadata: {{name: c{index}, labels: {{env: dev}}}}}}\n"
        );
    }
    sandbox.write("inventory.yaml", inventory);
    let output = diff(&sandbox, "text").prints("changes on 1002 clusters");
    assert!(output.stdout.lines().count() < 50, "{}", output.stdout);
}

#[test]
fn markdown_cuts_anything_but_the_summary_and_deletions_first() {
    let stream = |prefix: &str| {
        let objects = (0..400).map(|index| namespace(&format!("{prefix}-{index}")));
        Vec::from_iter(objects).join("\n---\n")
    };
    let large = |letter: &str| {
        let keys = (0..60).map(|key| format!("k{key}: {}", letter.repeat(300)));
        config_map("name: x", &Vec::from_iter(keys).join(", "))
    };
    let [old, new] = ["a", "b"].map(|version| {
        let mut side = side(PRUNING, &stream(version));
        for name in ["q", "r", "s", "t", "u", "v"] {
            side = side.and(name, "", &large(version));
        }
        side
    });
    let output = sandbox(&old, &new)
        .run(&["diff", "old", "new", "--full", "--format=markdown"])
        .prints("This deletes 400 objects")
        .prints("- Namespace a-399\n")
        .prints("Cut to fit a comment");
    assert!(output.stdout.len() <= 65_536);
    let count = |tag| output.stdout.matches(tag).count();
    assert_eq!(count("<details>"), count("</details>"));
}

#[test]
fn a_secret_that_a_template_reads_stays_hidden() {
    let [old, new] = ["hunter1", "hunter2"].map(|password| {
        let read = r#"{{hub (lookup "v1" "Secret" "" "s").data.k | base64dec hub}}"#;
        let manifest = config_map(
            &format!("name: '{read}', namespace: n"),
            &format!("k: '{read}'"),
        );
        let mut side = side(PRUNING, &manifest);
        side.values = Some(format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: s, namespace: policies}}, \
             stringData: {{k: {password}}}}}"
        ));
        side
    });
    let sandbox = sandbox(&old, &new);
    for format in ["text", "json", "markdown"] {
        diff(&sandbox, format)
            .prints("(hidden)")
            .never_shows("hunter");
    }
    let entry = entry_of(&diff(&sandbox, "json").json());
    assert_eq!(deleted(&entry), "(hidden)/(hidden)");
}

#[test]
fn a_templated_compliance_type_may_delete() {
    let entry_with = |word: &str| {
        raw(&format!(
            "- complianceType: {word}\n  objectDefinition: {}",
            namespace("a")
        ))
    };
    let chosen = r#"{{ eq (fromClusterClaim "a") "b" | ternary "mustnothave" "musthave" }}"#;
    let [old, new] = ["musthave", chosen].map(|word| side(ENFORCED, &entry_with(word)));
    assert_eq!(deleted(&entry(&old, &new)), "/a?");
}

#[test]
fn a_policy_that_goes_by_what_another_changes_is_undetermined() {
    let labelled = |team| namespace(&format!("a, labels: {{team: {team}}}"));
    let values = |value| config_map("name: v, namespace: a", &format!("k: {value}"));
    let selecting = format!("{PRUNING}, namespaceSelector: {{matchLabels: {{team: x}}}}");
    let unplaced = config_map("name: x", "");
    let reading = config_map(
        "name: x, namespace: b",
        r#"k: '{{ fromConfigMap "a" "v" "k" }}'"#,
    );
    let both = "dev-1 prod-1";
    let cases = [
        (&*selecting, &unplaced, [labelled("x"), labelled("z")], both),
        (&selecting, &unplaced, [values(1), values(2)], ""),
        (ENFORCED, &reading, [values(1), values(2)], both),
        (ENFORCED, &reading, [labelled("x"), labelled("z")], ""),
        (ENFORCED, &values(1), [namespace("a"), namespace("c")], both),
    ];
    for (row, (fields, manifest, versions, expected)) in cases.into_iter().enumerate() {
        let [old, new] = versions.map(|other| side(fields, manifest).and("q", PRUNING, &other));
        assert_eq!(
            words(&entry(&old, &new)["undetermined"]),
            expected,
            "row {row}"
        );
    }
}

#[test]
fn an_edited_template_that_only_the_cluster_resolves_is_undetermined() {
    let reading = |name: &str, other: &str| {
        let data = format!(r#"k: '{{{{ fromConfigMap "a" "{name}" "k" }}}}', other: {other}"#);
        side("", &config_map("name: x, namespace: b", &data))
    };
    for (new, expected) in [(reading("w", "a"), "dev-1 prod-1"), (reading("v", "b"), "")] {
        assert_eq!(
            words(&entry(&reading("v", "a"), &new)["undetermined"]),
            expected
        );
    }
}

#[test]
fn a_refusal_or_a_taken_name_breaks_a_policy() {
    let template = |name: &str, field: &str| {
        format!(
            "{{apiVersion: policy.open-cluster-management.io/v1, kind: ConfigurationPolicy, \
             metadata: {{name: {name}}}, spec: {{remediationAction: inform, \
             {field}: None, object-templates: []}}}}"
        )
    };
    let with = |manifest: &str| side("", manifest).and("q", "", &namespace("a"));
    for new in [template("c", "prune"), template("q", "pruneObjectBehavior")] {
        let entry = entry(&with(&template("c", "pruneObjectBehavior")), &with(&new));
        assert_eq!(words(&entry["broken"]), "dev-1 prod-1", "{new}");
    }
}

#[test]
fn a_changed_policy_that_goes_nowhere_is_no_all_clear() {
    let [old, new] = ["a", "b"].map(|name| side(PRUNING, &namespace(name)));
    let sandbox = sandbox(&old, &new);
    sandbox.replace("inventory.yaml", "namespace: policies", "namespace: other");
    diff(&sandbox, "text")
        .prints("no ManagedClusterSetBinding gives its namespace a cluster set")
        .prints("1 object changed. A changed policy is sent nowhere.");
}

#[test]
fn the_summary_tells_a_removed_policy_from_a_changed_one() {
    let old = side("", &namespace("a")).and("q", "", &namespace("b"));
    let new = side("", &namespace("c"));
    diff(&sandbox(&old, &new), "text")
        .prints("This removes 1 policy on 2 clusters and changes 1 policy on 2 clusters.");
}

#[test]
fn a_doubt_about_the_hub_comes_before_those_about_single_policies() {
    let manifest = |key: &str| raw(&format!("{{{{ fromConfigMap \"a\" \"b\" \"{key}\" }}}}"));
    let [old, new] = ["x", "y"].map(|key| side(PRUNING, &manifest(key)));
    let sandbox = sandbox(&old, &new);
    sandbox.write("old/namespace.yaml", namespace("policies"));
    let kustomization = "generators: [gen.yaml]\nresources: [namespace.yaml]\n";
    sandbox.write("old/kustomization.yaml", kustomization);
    diff(&sandbox, "text").prints(
        "Undetermined\n  Namespace policies is removed. If that deletes it from the hub, its \
         policies go with it.\n  policies/p",
    );
}

#[test]
fn an_edit_that_leaves_a_template_failing_says_so() {
    let [old, new] =
        ["a", "b"].map(|it| side("", &namespace(&format!("'{{{{hub fail \"{it}\" hub}}}}'"))));
    assert_eq!(words(&entry(&old, &new)["broken"]), "");
    diff(&sandbox(&old, &new), "text").prints("still FAILS on 2 clusters");
}
