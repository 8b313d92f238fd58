//! Builds that take placements, bindings, values and clusters from each other.

use serde_json::{Value, json};

use crate::repository::{SETTINGS, motd, two_builds};
use crate::revision::{commit, diff, plan, shell};
use crate::support::*;

const PRUNES: &str = "remediationAction: enforce, pruneObjectBehavior: DeleteAll";

fn placement(env: &str) -> String {
    format!(
        "apiVersion: cluster.open-cluster-management.io/v1beta1\nkind: Placement\n\
         metadata: {{name: shared}}\nspec:\n  predicates:\n  - requiredClusterSelector:\n      \
         labelSelector: {{matchLabels: {{env: {env}}}}}\n"
    )
}

fn binding(name: &str) -> String {
    format!(
        "---\napiVersion: policy.open-cluster-management.io/v1\nkind: PlacementBinding\n\
         metadata: {{name: {name}}}\nplacementRef: {{apiGroup: cluster.open-cluster-management.io, \
         kind: Placement, name: shared}}\nsubjects: [{{apiGroup: policy.open-cluster-management.io, \
         kind: Policy, name: motd}}]\n"
    )
}

/// Writes a kustomization that puts some objects into the namespace `policies`.
fn supply(sandbox: &Sandbox, directory: &str, objects: &str) {
    let kustomization = "namespace: policies\nresources: [objects.yaml]\n";
    sandbox.write(&format!("{directory}/kustomization.yaml"), kustomization);
    sandbox.write(&format!("{directory}/objects.yaml"), objects);
}

/// The one build `prod`, whose policy has these fields.
fn one_build(fields: &str) -> Sandbox {
    let sandbox = two_builds();
    std::fs::remove_dir_all(sandbox.path("dev")).unwrap();
    sandbox.write(
        "prod/gen.yaml",
        motd("policies", &format!("{PRUNES}, {fields}")),
    );
    sandbox
}

/// Each cluster that gets the first policy, or may.
fn clusters(sandbox: &Sandbox, source: &str) -> Vec<String> {
    let preview = sandbox
        .run(&["preview", source, "--format=json"])
        .ok()
        .json();
    let policy = &preview["policies"][0];
    let name = |it: &Value| it["name"].as_str().unwrap().to_string();
    let undetermined = items(&policy["undetermined"])
        .iter()
        .map(|it| format!("{}?", name(it)));
    items(&policy["clusters"])
        .iter()
        .map(name)
        .chain(undetermined)
        .collect()
}

#[test]
fn a_placement_of_another_directory_is_used_and_planned() {
    let sandbox = one_build("placement: {placementName: shared}");
    supply(&sandbox, "placements", &placement("prod"));
    for source in [".", "prod", "prod/gen.yaml"] {
        assert_eq!(clusters(&sandbox, source), ["prod-1"], "{source}");
    }
    commit(&sandbox);
    sandbox.replace("placements/objects.yaml", "prod", "dev");
    let moved = plan(&sandbox);
    assert_eq!(moved["policies"][0]["pruned"], json!(["prod-1"]));
    assert_eq!(moved["policies"][0]["gained"], json!(["dev-1"]));
    assert_eq!(moved["objects"][0]["build"], "placements");
    diff(&sandbox, &["placements"]).exits(1).prints("PRUNES");

    shell(&sandbox, "git checkout -q . && git mv placements elsewhere");
    diff(&sandbox, &[]).ok();
    shell(&sandbox, "git rm -qrf elsewhere");
    assert_eq!(plan(&sandbox)["policies"][0]["pruned"], json!(["prod-1"]));
}

#[test]
fn a_supplier_that_breaks_is_an_error_and_no_removal() {
    let sandbox = one_build("placement: {placementName: shared}");
    supply(&sandbox, "placements", &placement("prod"));
    commit(&sandbox);
    sandbox.replace(
        "placements/kustomization.yaml",
        "objects",
        "../gone/objects",
    );
    diff(&sandbox, &[])
        .exits(2)
        .prints("is not built")
        .never_shows("PRUNES");
}

#[test]
fn suppliers_that_differ_are_undetermined_until_the_settings_choose() {
    let by_name = one_build("placement: {placementName: shared}");
    let unbound = one_build("generatePolicyPlacement: false");
    for (sandbox, [east, west]) in [
        (by_name, [String::new(), String::new()]),
        (unbound, [binding("east"), binding("west")]),
    ] {
        supply(&sandbox, "east", &(placement("prod") + &east));
        assert_eq!(clusters(&sandbox, "prod"), ["prod-1"]);
        supply(&sandbox, "west", &(placement("dev") + &west));
        assert_eq!(
            clusters(&sandbox, "prod"),
            ["dev-1?", "edge-1?", "prod-1?", "prod-2?"]
        );
        sandbox
            .run(&["preview", "prod"])
            .ok()
            .prints("`east` and `west`");
        let hubs = "hubs: {one: [east/], two: [west/, prod/]}";
        sandbox.write(SETTINGS, format!("inventory: hub.yaml\n{hubs}\n"));
        assert_eq!(clusters(&sandbox, "prod"), ["dev-1"]);
    }
}

#[test]
fn overlays_of_one_policy_take_nothing_from_each_other() {
    let sandbox = two_builds();
    sandbox.write(
        "prod/gen.yaml",
        motd("policies", "generatePolicyPlacement: false"),
    );
    assert_eq!(clusters(&sandbox, "prod"), [""; 0]);
}

#[test]
fn values_of_another_directory_win_over_the_export() {
    let values = |data| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: v, namespace: policies}}, data: {{{data}}}}}\n"
        )
    };
    let sandbox = one_build("placement: {labelSelector: env=prod}");
    sandbox.replace(
        "prod/cm.yaml",
        "hello",
        r#"'{{hub fromConfigMap "" "v" "k" hub}}'"#,
    );
    sandbox.write(
        "hub.yaml",
        format!("{}---\n{}", sandbox.read("hub.yaml"), values("k: exported")),
    );
    supply(&sandbox, "values", &values("k: one"));
    supply(
        &sandbox,
        "unread",
        &values("k: one").replace("name: v", "name: w"),
    );
    let resolve = || sandbox.run(&["resolve", "--cluster=prod-1"]).ok();
    resolve().prints("text: one");
    commit(&sandbox);
    sandbox.replace("unread/objects.yaml", "one", "two");
    diff(&sandbox, &[]).ok();
    sandbox.replace("values/objects.yaml", "one", "two");
    assert_eq!(plan(&sandbox)["policies"][0]["changed"], json!(["prod-1"]));

    sandbox.replace("values/objects.yaml", "k:", "kk:");
    let checked = sandbox.run(&["check", "--strict", "values/objects.yaml"]);
    checked.exits(1).prints("template-missing-value");
    supply(&sandbox, "other", &values("k: three"));
    resolve().says("different versions of ConfigMap policies/v");
}

#[test]
fn a_managed_cluster_of_the_sources_wins_over_the_inventory() {
    let cluster = |name, labels| {
        format!(
            "apiVersion: cluster.open-cluster-management.io/v1\nkind: ManagedCluster\n\
             metadata: {{name: {name}, labels: {{{labels}}}}}\n"
        )
    };
    let sandbox = one_build("placement: {labelSelector: 'env=prod,!frozen'}");
    // The inventory has `env` of this one.
    sandbox.write("clusters/prod-1.yaml", cluster("prod-1", "tier: gold"));
    sandbox.write("clusters/edge-1.yaml", cluster("edge-1", "env: prod"));
    assert_eq!(clusters(&sandbox, "."), ["edge-1", "prod-1"]);
    commit(&sandbox);
    sandbox.replace("clusters/prod-1.yaml", "tier", "frozen");
    sandbox.write("clusters/edge-1.yaml", cluster("edge-1", ""));
    sandbox.write("clusters/new.yaml", cluster("new", "env: prod"));
    let policy = &plan(&sandbox)["policies"][0];
    assert_eq!(policy["pruned"], json!(["edge-1", "prod-1"]));
    assert_eq!(policy["gained"], json!(["new"]));
    sandbox.write(SETTINGS, "exclude: []\n");
    diff(&sandbox, &[])
        .exits(1)
        .prints("only `--inventory` tells");
}

#[test]
fn a_path_stands_for_the_builds_that_borrow_from_it() {
    let sandbox = one_build("placement: {placementName: shared}");
    supply(&sandbox, "lender", &placement("prod"));
    sandbox.replace(
        "lender/kustomization.yaml",
        "resources",
        "generators: [gen.yaml]\nresources",
    );
    sandbox.write(
        "lender/gen.yaml",
        motd("policies", "").replace("motd", "other"),
    );
    sandbox.write("lender/cm.yaml", CONFIG_MAP);
    commit(&sandbox);
    sandbox.replace("lender/objects.yaml", "prod", "dev");
    diff(&sandbox, &["lender"]).exits(1).prints("PRUNES");
    sandbox
        .run(&["check", "lender/objects.yaml"])
        .prints("2 generators");
    sandbox
        .run(&["check", "lender/cm.yaml"])
        .prints("1 generator");
}

#[test]
fn a_shared_file_that_does_not_parse_is_an_error_and_no_removal() {
    let values = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: v}\n";
    for (path, text) in [("placements", placement("prod")), ("values", values.into())] {
        let sandbox = one_build("placement: {placementName: shared}");
        supply(&sandbox, "placements", &placement("prod"));
        supply(&sandbox, "values", values);
        commit(&sandbox);
        sandbox.write(&format!("{path}/objects.yaml"), text + " bad: [\n");
        diff(&sandbox, &[])
            .exits(2)
            .says("yaml-syntax")
            .never_shows("PRUNES");
        if path == "placements" {
            sandbox.run(&["check"]).exits(1).prints("yaml-syntax");
        }
    }
}

#[test]
fn a_change_to_one_of_several_suppliers_is_never_no_difference() {
    let set_binding = |name: &str| {
        format!(
            "{{apiVersion: cluster.open-cluster-management.io/v1beta2, kind: ManagedClusterSetBinding, \
             metadata: {{name: {name}}}, spec: {{clusterSet: {name}}}}}"
        )
    };
    let sandbox = one_build("placement: {placementName: shared}");
    for name in ["a", "b"] {
        supply(&sandbox, name, &placement("prod"));
        supply(&sandbox, &format!("sets-{name}"), &set_binding(name));
    }
    commit(&sandbox);
    shell(&sandbox, "git rm -qr sets-a");
    diff(&sandbox, &[])
        .exits(1)
        .prints("ManagedClusterSetBinding policies/a");
    shell(&sandbox, "git reset -q --hard");
    let frozen =
        "annotations: {cluster.open-cluster-management.io/experimental-scheduling-disable: 'true'}";
    sandbox.replace(
        "b/objects.yaml",
        "name: shared",
        &format!("name: shared, {frozen}"),
    );
    diff(&sandbox, &[]).exits(1).prints("different versions");
    sandbox.write(SETTINGS, "exclude: [hub.yaml]\n");
    sandbox.run(&["check"]).says("different versions");
}
