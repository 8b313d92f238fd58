//! `diff` against `resolve`, run on each cluster before and after a random edit.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value;

use crate::support::*;

const CLUSTERS: [&str; 4] = ["dev-1", "edge-1", "prod-1", "prod-2"];
const SELECTORS: [&str; 4] = ["env", "env=prod", "env!=dev", "nodes>3"];
const KEYS: [&str; 4] = ["dev", "edge", "prod", "shared"];
const VALUES: [&str; 6] = [
    "one",
    "two",
    "{{hub .ManagedClusterName hub}}",
    r#"{{hub fromConfigMap "" "values" .ManagedClusterLabels.env hub}}"#,
    r#"{{hub fromConfigMap "" "values" "shared" hub}}"#,
    concat!(
        r#"{{hub if eq (fromConfigMap "" "values" .ManagedClusterLabels.env) "bad" hub}}"#,
        r#"{{hub fail "bad" hub}}{{hub end hub}}x"#
    ),
];
const NAMES: [&str; 3] = [
    "plain",
    "other",
    r#"{{hub fromConfigMap "" "values" .ManagedClusterLabels.env hub}}"#,
];

/// A project is a list of random choices, and an edit changes some of them.
struct Choices<'a>(std::slice::Iter<'a, usize>);

impl Choices<'_> {
    fn of<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.0.next().unwrap() % options.len()].clone()
    }
}

fn write_project(sandbox: &Sandbox, directory: &str, choices: &[usize]) {
    let mut choose = Choices(choices.iter());
    let write = |name: &str, text: String| sandbox.write(&format!("{directory}/{name}"), text);
    let object = |metadata: String, data: String| {
        format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{{metadata}}}, data: {{{data}}}}}\n"
        )
    };
    let data = KEYS.map(|key| format!("{key}: {}", choose.of(&["red", "green", "blue", "bad"])));
    write(
        "values.yaml",
        object("name: values, namespace: policies".into(), data.join(", ")),
    );
    let mut body = "policyDefaults: {namespace: policies}\npolicies:\n".to_string();
    for index in 0..3 {
        let mut manifest = String::new();
        for namespace in ["a", "b"] {
            let metadata = format!("name: '{}', namespace: {namespace}", choose.of(&NAMES));
            manifest += &object(metadata, format!("k: '{}'", choose.of(&VALUES)));
        }
        write(&format!("{index}.yaml"), manifest);
        body += &format!(
            "- {{name: p{index}{}, manifests: [{{path: {index}.yaml}}], remediationAction: {}, \
             pruneObjectBehavior: {}, placement: {{labelSelector: '{}'}}, {}}}\n",
            choose.of(&["", "", "", "-renamed"]),
            choose.of(&["inform", "enforce", "enforce"]),
            choose.of(&["None", "DeleteAll", "DeleteAll"]),
            choose.of(&SELECTORS),
            choose.of(&[
                "",
                "",
                "enforcementPlacement: {labelSelector: canary}",
                "disabled: true"
            ]),
        );
    }
    write("gen.yaml", generator(&body));
    write(
        "kustomization.yaml",
        "{generators: [gen.yaml], resources: [values.yaml]}".into(),
    );
}

/// What `resolve` says that a cluster receives, by the policy's name.
fn received(sandbox: &Sandbox, side: &str, cluster: &str) -> BTreeMap<String, Value> {
    let output = sandbox.run(&[
        "resolve",
        side,
        "--inventory=inventory.yaml",
        "--cluster",
        cluster,
    ]);
    let named = |policy: Value| (policy["metadata"]["name"].as_str().unwrap().into(), policy);
    output.objects().into_iter().map(named).collect()
}

fn template(policy: &Value) -> &Value {
    &policy["spec"]["policy-templates"][0]["objectDefinition"]
}

fn fails(policy: &Value) -> bool {
    !template(policy)["metadata"]["annotations"].is_null()
}

fn is_enforced(policy: &Value) -> bool {
    policy["spec"]["remediationAction"] == "enforce"
}

fn prunes(policy: &Value) -> bool {
    is_enforced(policy) && template(policy)["spec"]["pruneObjectBehavior"] == "DeleteAll"
}

fn object_names(policy: &Value) -> BTreeSet<String> {
    let objects = wrapped(policy).into_iter();
    objects.map(|it| it["metadata"].to_string()).collect()
}

/// The lists of a plan's entry that a cluster belongs in.
fn lists(old: Option<&Value>, new: Option<&Value>) -> Vec<&'static str> {
    let is_pruned = match (old.filter(|old| !fails(old)), new) {
        (Some(old), None) => prunes(old),
        (Some(old), Some(new)) => {
            !fails(new) && prunes(new) && !object_names(old).is_subset(&object_names(new))
        }
        (None, _) => false,
    };
    let (was_enforced, is_enforced) = (old.is_some_and(is_enforced), new.is_some_and(is_enforced));
    let answers = [
        ("pruned", is_pruned),
        ("lost", old.is_some() && new.is_none()),
        ("gained", old.is_none() && new.is_some()),
        ("changed", old.is_some() && new.is_some() && old != new),
        ("broken", new.is_some_and(fails) && !old.is_some_and(fails)),
        ("enforced", is_enforced && !was_enforced),
        (
            "noLongerEnforced",
            was_enforced && new.is_some() && !is_enforced,
        ),
    ];
    let holding = answers.into_iter().filter(|(_, holds)| *holds);
    holding.map(|(list, _)| list).collect()
}

#[test]
fn the_plan_names_the_clusters_whose_policies_differ() {
    let mut lists_seen = BTreeSet::new();
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let sandbox = Sandbox::copy_of("examples/fleet");
        let mut choices = Vec::from_iter((0..31).map(|_| rng.usize(..120)));
        write_project(&sandbox, "old", &choices);
        for _ in 0..rng.usize(1..6) {
            choices[rng.usize(..31)] = rng.usize(..120);
        }
        write_project(&sandbox, "new", &choices);

        let mut expected = BTreeSet::new();
        for cluster in CLUSTERS {
            let [old, new] = ["old", "new"].map(|side| received(&sandbox, side, cluster));
            for name in old.keys().chain(new.keys()) {
                for list in lists(old.get(name), new.get(name)) {
                    expected.insert(format!("{name} {list} {cluster}"));
                    lists_seen.insert(list);
                }
            }
        }
        let arguments = [
            "diff",
            "old",
            "new",
            "--inventory=inventory.yaml",
            "--format=json",
        ];
        let mut found = BTreeSet::new();
        for policy in items(&sandbox.run(&arguments).json()["policies"]) {
            for (list, clusters) in policy.as_object().unwrap() {
                let clusters = clusters.as_array().into_iter().flatten();
                for cluster in clusters.filter_map(Value::as_str) {
                    found.insert(format!(
                        "{} {list} {cluster}",
                        policy["name"].as_str().unwrap()
                    ));
                }
            }
        }
        assert_eq!(found, expected, "seed {seed}");
    }
    assert_eq!(lists_seen.len(), 7, "the edits give only {lists_seen:?}");
}
