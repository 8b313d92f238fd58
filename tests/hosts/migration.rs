//! `migrate` on random repositories, judged by kustomize, and cut short at each of its writes.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

const POLICY_GROUP: &str = "policy.open-cluster-management.io";
const RULE_GROUP: &str = "apps.open-cluster-management.io";
const CLUSTER_GROUP: &str = "cluster.open-cluster-management.io";
const ENVIRONMENTS: [&str; 3] = ["dev", "test", "prod"];

fn object(api_version: String, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "hub"}})
}

fn rule(name: &str, environment: &str) -> Value {
    let mut rule = object(format!("{RULE_GROUP}/v1"), "PlacementRule", name);
    rule["spec"] = json!({"clusterSelector": {"matchLabels": {"env": environment}}});
    rule
}

fn policy(name: &str) -> Value {
    let mut policy = object(format!("{POLICY_GROUP}/v1"), "Policy", name);
    policy["spec"] = json!({"disabled": false, "policy-templates": []});
    policy
}

/// Binds the policy of the same name.
fn binding(name: &str, group: &str, kind: &str, placement: &str) -> Value {
    let mut binding = object(format!("{POLICY_GROUP}/v1"), "PlacementBinding", name);
    binding["placementRef"] = json!({"apiGroup": group, "kind": kind, "name": placement});
    binding["subjects"] = json!([{"apiGroup": POLICY_GROUP, "kind": "Policy", "name": name}]);
    binding
}

fn set_binding(set: &str) -> Value {
    let api_version = format!("{CLUSTER_GROUP}/v1beta2");
    let mut binding = object(api_version, "ManagedClusterSetBinding", set);
    binding["spec"] = json!({"clusterSet": set});
    binding
}

/// Six clusters: two of each environment, of which one is tainted and the other in the set `blue`.
fn inventory() -> String {
    let cluster_wide = |version: &str, kind: &str, name: &str, spec: Value| {
        let api_version = format!("{CLUSTER_GROUP}/{version}");
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    };
    let all = json!({"clusterSelector": {"selectorType": "LabelSelector", "labelSelector": {}}});
    let mut objects = vec![
        cluster_wide("v1beta2", "ManagedClusterSet", "global", all),
        cluster_wide("v1beta2", "ManagedClusterSet", "blue", json!({})),
    ];
    for environment in ENVIRONMENTS {
        let taints = json!({"taints": [{"key": "repair", "effect": "NoSelect"}]});
        for (suffix, set, spec) in [("tainted", "red", taints), ("blue", "blue", json!({}))] {
            let name = format!("{environment}-{suffix}");
            let mut cluster = cluster_wide("v1", "ManagedCluster", &name, spec);
            cluster["metadata"]["labels"] =
                json!({"env": environment, format!("{CLUSTER_GROUP}/clusterset"): set});
            objects.push(cluster);
        }
    }
    stream(&objects)
}

fn stream(objects: &[Value]) -> String {
    let documents = objects
        .iter()
        .map(|each| serde_yaml::to_string(each).unwrap());
    documents.collect::<Vec<_>>().join("---\n")
}

/// A base with a legacy generator, or with a rule and its binding in separate files, or both.
fn write_base(sandbox: &Sandbox, rng: &mut Rng, name: &str) {
    let write = |file: &str, text: String| sandbox.write(&format!("bases/{name}/{file}"), text);
    let mut kustomization = json!({"resources": ["rule.yaml"]});
    let mut list = |file: &str| {
        let resources = kustomization["resources"].as_array_mut().unwrap();
        resources.push(file.into());
    };
    write("rule.yaml", stream(&[rule(name, pick(rng, &ENVIRONMENTS))]));
    let has_generator = rng.usize(..4) > 0;
    if !has_generator || rng.bool() {
        let bound = binding(name, RULE_GROUP, "PlacementRule", name);
        write("policy.yaml", stream(&[policy(name), bound]));
        list("policy.yaml");
    }
    if rng.usize(..8) == 0 {
        // The base may lie there unlisted, where it binds nothing.
        write("global.yaml", stream(&[set_binding("global")]));
        if rng.bool() && name == "base-0" {
            list("global.yaml");
        }
    }
    if has_generator {
        let selector = format!("clusterSelector: {{env: {}}}", pick(rng, &ENVIRONMENTS));
        let by_name = format!("placementRuleName: {name}");
        let placement = pick(
            rng,
            &[selector, by_name, "placementRulePath: own.yaml".into()],
        );
        if placement.contains("own.yaml") {
            write("own.yaml", stream(&[rule(&format!("{name}-own"), "prod")]));
        }
        write("cm.yaml", CONFIG_MAP.into());
        let manifests = "manifests: [{path: cm.yaml}]";
        let item = format!("{{name: made-{name}, placement: {{{placement}}}, {manifests}}}");
        write("gen.yaml", policies(&item));
        kustomization["generators"] = json!(["gen.yaml"]);
    }
    write("kustomization.yaml", stream(&[kustomization]));
}

/// Adds to an overlay one of the things that decide whether a migration keeps its clusters.
fn add_twist(sandbox: &Sandbox, rng: &mut Rng, directory: &str, kustomization: &mut Value) {
    let write = |file: &str, objects: &[Value]| {
        sandbox.write(&format!("{directory}/{file}"), stream(objects));
    };
    let mut patch = |kind: &str, path: &str, value: Value| {
        let operations = json!([{"op": "add", "path": path, "value": value}]);
        kustomization["patches"] =
            json!([{"target": {"kind": kind}, "patch": operations.to_string()}]);
    };
    match rng.usize(..14) {
        0 => patch("PlacementRule", "/spec/clusterSelector", json!({})),
        1 => patch("Placement", "/spec/numberOfClusters", json!(0)),
        2 => patch("Policy", "/spec/remediationAction", json!("enforce")),
        3 => patch(
            "ManagedClusterSetBinding",
            "/spec/clusterSet",
            json!("blue"),
        ),
        4 => patch(".*", "/metadata/namespace", json!("patched")),
        5..=7 => kustomization["namespace"] = json!(pick(rng, &["east", "west"])),
        8 => kustomization["labels"] = json!([{"pairs": {"team": "a"}}]),
        9 => kustomization["nameSuffix"] = json!("-x"),
        10 => {
            let component = json!({"kind": "Component", "namespace": "component"});
            write("part/kustomization.yaml", &[component]);
            kustomization["components"] = json!(["part"]);
        }
        11 => {
            let mut placement = object(format!("{CLUSTER_GROUP}/v1beta1"), "Placement", "narrow");
            placement["spec"] = pick(rng, &[json!({}), json!({"clusterSets": ["blue"]})]);
            let bound = binding("narrow", CLUSTER_GROUP, "Placement", "narrow");
            write(
                "narrow.yaml",
                &[policy("narrow"), placement, bound, set_binding("blue")],
            );
            let resources = kustomization["resources"].as_array_mut().unwrap();
            resources.push("narrow.yaml".into());
        }
        _ => {}
    }
}

/// Writes a repository, and returns the directories that are applied, each to a hub of its own.
fn write_repository(sandbox: &Sandbox, rng: &mut Rng) -> Vec<String> {
    let bases = Vec::from_iter((0..rng.usize(1..4)).map(|number| format!("base-{number}")));
    for base in &bases {
        write_base(sandbox, rng, base);
    }
    std::os::unix::fs::symlink("bases", sandbox.path("linked")).unwrap();
    let mut unused = BTreeSet::from_iter(&bases);
    let mut roots = Vec::new();
    for number in 0..rng.usize(..4) {
        let mut resources = Vec::new();
        for base in &bases {
            if rng.bool() || (resources.is_empty() && Some(base) == bases.last()) {
                unused.remove(base);
                resources.push(format!("../{}/{base}", pick(rng, &["bases", "linked"])));
            }
        }
        for layer in 0..rng.usize(1..3) {
            let directory = format!("overlay-{number}-{layer}");
            let mut kustomization = json!({"resources": resources});
            add_twist(sandbox, rng, &directory, &mut kustomization);
            sandbox.write(
                &format!("{directory}/kustomization.yaml"),
                stream(&[kustomization]),
            );
            resources = vec![format!("../{directory}")];
        }
        roots.push(resources[0].replace("../", ""));
    }
    roots.extend(unused.iter().map(|base| format!("bases/{base}")));
    roots
}

/// The policies of a root with their clusters, or `None` if kustomize cannot build it.
fn reach(sandbox: &Sandbox, root: &str) -> Option<Value> {
    let built = sandbox.host("kustomize", &["build", "--enable-alpha-plugins", root]);
    if built.code != Some(0) {
        return None;
    }
    let inventory = sandbox.home().join("inventory.yaml");
    let arguments = [
        "preview",
        "-",
        "--format",
        "json",
        "--inventory",
        inventory.to_str()?,
    ];
    Some(sandbox.pipe(&arguments, &built.stdout).json()["policies"].take())
}

fn prepared() -> Sandbox {
    let sandbox = Sandbox::new(&[(".git/HEAD", "")]);
    sandbox.run(&["install"]).ok();
    std::fs::write(sandbox.home().join("inventory.yaml"), inventory()).unwrap();
    sandbox
}

#[test]
fn random_repositories_keep_their_clusters() {
    let seeds = std::env::var("MIGRATION_SEEDS").map_or(40, |count| count.parse().unwrap());
    let mut outcomes: BTreeMap<&str, u64> = BTreeMap::new();
    for seed in 0..seeds {
        let sandbox = prepared();
        let roots = write_repository(&sandbox, &mut Rng::with_seed(seed));
        let reach_of_all = || Vec::from_iter(roots.iter().map(|root| reach(&sandbox, root)));
        let (before, files) = (reach_of_all(), sandbox.files());
        let output = sandbox.host(BINARY, &["migrate", ".", "--write"]);
        assert_eq!(reach_of_all(), before, "seed {seed}: {output:#?}");
        let migrated = sandbox.files();
        let outcome = if output.code == Some(0) {
            for root in &roots {
                sandbox
                    .host(BINARY, &["build", root])
                    .ok()
                    .never_shows("PlacementRule");
            }
            "migrated"
        } else {
            output.exits(1).says("error[not-migrated]");
            if migrated == files {
                "left alone"
            } else {
                "migrated in part"
            }
        };
        *outcomes.entry(outcome).or_default() += 1;
        sandbox.host(BINARY, &["migrate", ".", "--write"]);
        assert!(
            sandbox.files() == migrated,
            "seed {seed}: a second run changes files"
        );
    }
    println!("{outcomes:?}");
    assert!(outcomes["migrated"] >= seeds / 3 && outcomes.len() == 3);
}

#[test]
fn a_build_that_needs_kustomize_is_proved_on_the_new_text() {
    for (patched_kind, status) in [("Policy", 0), ("Placement", 1)] {
        let sandbox = spread_over_files();
        let operations = json!([{"op": "add", "path": "/spec/numberOfClusters", "value": 0}]);
        let patch = json!({"target": {"kind": patched_kind}, "patch": operations.to_string()});
        let kustomization = sandbox.read("kustomization.yaml");
        sandbox.write(
            "kustomization.yaml",
            format!("{kustomization}patches: [{patch}]\n"),
        );
        let mut command = sandbox.program(BINARY, &["migrate", ".", "--write", "--debug"]);
        let output = run(command.env("POLICY_GEN_FORCE_KUSTOMIZE", "true"), "").exits(status);
        assert!(
            output.stderr.matches("debug: running").count() >= 2,
            "{output:#?}"
        );
        assert_eq!(
            sandbox.read("rule.yaml").contains("PlacementRule"),
            status == 1
        );
    }
}

/// A repository in which a rule, its binding and a generator that names it are in three files.
fn spread_over_files() -> Sandbox {
    let sandbox = prepared();
    let item = "{name: made, placement: {placementRuleName: edge}, manifests: [{path: cm.yaml}]}";
    let bound = binding("written", RULE_GROUP, "PlacementRule", "edge");
    sandbox.write("gen.yaml", policies(item));
    sandbox.write("cm.yaml", CONFIG_MAP);
    sandbox.write("rule.yaml", stream(&[rule("edge", "prod")]));
    sandbox.write("policy.yaml", stream(&[policy("written"), bound]));
    let kustomization = "generators: [gen.yaml]\nresources: [rule.yaml, policy.yaml]\n";
    sandbox.write("kustomization.yaml", kustomization);
    sandbox
}

#[test]
fn a_migration_that_is_cut_short_moves_nothing_and_is_finished_by_the_next() {
    let whole = spread_over_files();
    let (original, expected) = (whole.files(), reach(&whole, "."));
    assert!(
        expected
            .as_ref()
            .unwrap()
            .to_string()
            .contains("prod-tainted")
    );
    whole.run(&["migrate", ".", "--write"]).ok();
    let migrated = whole.files();
    let calls = ["?rename,?renameat,?renameat2", "write", "?unlink,?unlinkat"];
    for (calls, fault) in calls.into_iter().flat_map(|calls| {
        ["error=ENOSPC", "signal=TERM", "signal=KILL"].map(|fault| (calls, fault))
    }) {
        // The fault strikes at the first such call, then at the second, until there is none left.
        for position in 1.. {
            let sandbox = spread_over_files();
            let log = sandbox.home().join("trace");
            let injection = format!("inject={calls}:{fault}:when={position}");
            let tracing = ["-f", "-o", log.to_str().unwrap(), "-e", &injection];
            sandbox.host(
                "strace",
                &[&tracing[..], &[BINARY, "migrate", ".", "--write"]].concat(),
            );
            let trace = std::fs::read_to_string(log).unwrap();
            if !["INJECTED", "--- SIGTERM", "killed by"]
                .iter()
                .any(|mark| trace.contains(mark))
            {
                assert!(position > 1, "{injection} never strikes");
                break;
            }
            assert_eq!(reach(&sandbox, "."), expected, "{injection}");
            let could_clean_up = fault != "signal=KILL" && !calls.contains("unlink");
            if could_clean_up {
                let files = sandbox.files();
                assert!(
                    files == original || files == migrated,
                    "{injection}: {:?}",
                    files.keys()
                );
            }
            sandbox.run(&["migrate", ".", "--write"]).ok();
            assert!(sandbox.files() == migrated, "{injection}");
        }
    }
}
