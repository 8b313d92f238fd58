//! `diff` of a whole repository against a git revision.

use serde_json::{Value, json};

use crate::repository::{SETTINGS, motd, two_builds};
use crate::support::*;

pub const PRUNING: &str = "remediationAction: enforce, pruneObjectBehavior: DeleteAll, \
    placement: {labelSelector: env=prod}";

pub fn shell(sandbox: &Sandbox, script: &str) -> Output {
    sandbox.host("sh", &["-c", script]).ok()
}

pub fn commit(sandbox: &Sandbox) {
    sandbox.set_up_git();
    shell(sandbox, "git init -q && git add . && git commit -qm one");
}

/// The two builds, of which `prod` prunes.
pub fn committed() -> Sandbox {
    let sandbox = two_builds();
    sandbox.write("prod/gen.yaml", motd("policies", PRUNING));
    commit(&sandbox);
    sandbox
}

pub fn diff(sandbox: &Sandbox, options: &[&str]) -> Output {
    let arguments = [&["diff", "--base", "HEAD"], options].concat();
    sandbox.host("policy-generator", &arguments)
}

pub fn plan(sandbox: &Sandbox) -> Value {
    diff(sandbox, &["--format=json"]).exits(1).json()
}

#[test]
fn a_deleted_directory_prunes_and_the_checkout_is_only_read() {
    let sandbox = committed();
    diff(&sandbox, &[]).ok().prints("No differences");
    shell(&sandbox, "rm -r prod");
    let before = sandbox.files();
    let policy = &plan(&sandbox)["policies"][0];
    assert_eq!(policy["build"], "prod");
    assert_eq!(policy["pruned"][0], "prod-1");
    diff(&sandbox, &["prod"]).exits(1).prints("PRUNES");
    diff(&sandbox, &["dev"]).ok();
    diff(&sandbox, &["neither"]).exits(2);
    assert!(before == sandbox.files());
}

#[test]
fn what_only_moves_or_is_left_out_is_no_change() {
    let scripts = [
        "git mv prod production",
        "git worktree add -q inner",
        "mkdir all && echo 'resources: [../prod]' > all/kustomization.yaml",
        "echo 'prod export-ignore' > .gitattributes && git add . && git commit -qm two",
        "echo prod/cm.yaml > .gitignore && git rm -q --cached prod/cm.yaml && git commit -qm two",
    ];
    for script in scripts {
        let sandbox = committed();
        shell(&sandbox, script);
        let output = diff(&sandbox, &[]);
        assert_eq!(
            output.stdout, "No differences.\n",
            "{script}: {}",
            output.stderr
        );
    }
}

#[test]
fn a_submodule_is_compared_at_its_own_commit() {
    let sandbox = two_builds();
    sandbox.set_up_git();
    shell(
        &sandbox,
        "cd prod && git init -q && git add . && git commit -qm one",
    );
    commit(&sandbox);
    diff(&sandbox, &[]).ok();
    sandbox.replace("prod/cm.yaml", "hello", "bye");
    shell(&sandbox, "cd prod && git commit -qam two");
    assert_eq!(plan(&sandbox)["policies"][0]["changed"][0], "prod-1");
}

#[test]
fn a_build_that_failed_before_is_undetermined_and_one_that_fails_now_is_trouble() {
    let sandbox = committed();
    sandbox.write("prod/cm.yaml", "kind: [");
    diff(&sandbox, &[]).exits(2).says("prod/cm.yaml:1");
    shell(&sandbox, "git commit -qam two");
    sandbox.write("prod/cm.yaml", CONFIG_MAP);
    diff(&sandbox, &[])
        .exits(1)
        .prints("`prod` could not be built before")
        .prints("undetermined.");
}

#[test]
fn a_change_without_a_namespace_that_a_build_goes_by_is_undetermined() {
    let values = "{apiVersion: v1, kind: ConfigMap, metadata: {name: v}, data: {k: one}}";
    let placement = "{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, \
                     metadata: {name: x}, spec: {clusterSets: [one]}}";
    let reading = CONFIG_MAP.replace("hello", r#"'{{hub fromConfigMap "" "v" "k" hub}}'"#);
    let cases = [
        (values, "", &*reading, 1),
        (values, "", CONFIG_MAP, 0),
        (placement, "placement: {placementName: x}", CONFIG_MAP, 1),
        (placement, "", CONFIG_MAP, 0),
    ];
    for (outside, fields, manifest, status) in cases {
        let sandbox = two_builds();
        sandbox.write("other/object.yaml", outside);
        sandbox.write("prod/gen.yaml", motd("policies", fields));
        sandbox.write("prod/cm.yaml", manifest);
        commit(&sandbox);
        sandbox.replace("other/object.yaml", "one", "two");
        let output = diff(&sandbox, &[]).exits(status);
        assert_eq!(output.stdout.contains("outside its build"), status == 1);
    }
}

#[test]
fn a_revision_is_never_taken_for_an_option() {
    let sandbox = committed();
    for revision in ["--base=--all", "--base=nowhere"] {
        let output = sandbox.host("policy-generator", &["diff", revision]);
        output.exits(2).says("git has no commit");
    }
    let outside = two_builds();
    diff(&outside, &[]).exits(2).says("needs a git repository");
}

#[test]
fn two_directories_are_compared_build_by_build() {
    let sandbox = two_builds();
    shell(
        &sandbox,
        "mkdir old new && cp -r dev prod old && mv dev prod new",
    );
    sandbox.replace("new/prod/cm.yaml", "hello", "bye");
    sandbox
        .run(&["diff", "old", "new"])
        .exits(1)
        .prints("In prod\n\nWhat changes\n  policies/motd changes on 1 cluster");
    sandbox.write(SETTINGS, "exclude: [new/prod]");
    sandbox.run(&["diff", "old", "new"]).ok();
}

#[test]
fn a_build_that_loses_a_part_loses_its_policies() {
    let scripts = [
        "echo 'resources: []' > all/kustomization.yaml",
        "rm -r all",
        "echo 'resources: []' > prod/kustomization.yaml",
    ];
    for script in scripts {
        let sandbox = committed();
        sandbox.write("all/kustomization.yaml", "resources: [../prod]");
        commit(&sandbox);
        shell(&sandbox, script);
        let plan = plan(&sandbox);
        assert_eq!(plan["policies"][0]["pruned"][0], "prod-1", "{script}");
        assert_eq!(items(&plan["policies"]).len(), 1, "{script}");
        assert_eq!(items(&plan["undetermined"]).len(), 1, "{script}");
    }
}

#[test]
fn a_path_stands_for_the_builds_that_read_it() {
    let sandbox = committed();
    sandbox.replace("prod/cm.yaml", "hello", "bye");
    diff(&sandbox, &["prod/cm.yaml"]).exits(1).prints("+ bye");
    diff(&sandbox, &["dev/cm.yaml"]).ok();
}

#[test]
fn a_new_exclusion_hides_no_change_silently() {
    let sandbox = committed();
    shell(&sandbox, "echo 'exclude: [prod]' >> .policy-generator.yaml");
    let output = diff(&sandbox, &[]).exits(1).never_shows("PRUNES");
    output.prints("`prod` is newly excluded");
}

#[test]
fn a_branch_that_is_behind_is_compared_with_the_merge_base() {
    let sandbox = committed();
    shell(
        &sandbox,
        "git branch topic && git switch -qc ahead && git rm -qr prod && git commit -qm two",
    );
    shell(&sandbox, "git switch -q topic");
    let output = sandbox.host("policy-generator", &["diff", "--base", "ahead"]);
    output.ok().says("merge base").prints("No differences");
}

#[test]
fn a_sparse_checkout_removes_nothing_and_tells_of_what_differs_outside() {
    let sandbox = committed();
    shell(&sandbox, "git sparse-checkout set --no-cone '/*' '!/prod'");
    assert!(!sandbox.path("prod/gen.yaml").exists());
    diff(&sandbox, &[]).ok();

    shell(
        &sandbox,
        "git sparse-checkout disable && echo >> prod/gen.yaml && git commit -qam two",
    );
    shell(&sandbox, "git sparse-checkout set --no-cone '/*' '!/prod'");
    let output = sandbox.host("policy-generator", &["diff", "--base", "HEAD~"]);
    output
        .exits(1)
        .prints("outside the sparse checkout")
        .never_shows("PRUNES");
}

#[test]
fn an_ignored_file_of_any_name_that_a_build_reads_is_unchanged() {
    let sandbox = two_builds();
    let secret = "secretGenerator: [{name: tls, files: [tls.key]}]\n";
    sandbox.write(
        "prod/kustomization.yaml",
        sandbox.read("prod/kustomization.yaml") + secret,
    );
    sandbox.write("prod/tls.key", "key");
    sandbox.write(".gitignore", "*.key\n");
    commit(&sandbox);
    diff(&sandbox, &[]).ok();
}

#[test]
fn a_submodule_that_differs_and_is_not_checked_out_is_undetermined() {
    let sandbox = committed();
    shell(
        &sandbox,
        "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),vendor && git commit -qm two",
    );
    diff(&sandbox, &[]).ok();
    shell(&sandbox, "git update-index --force-remove vendor");
    diff(&sandbox, &[])
        .exits(1)
        .prints("The submodule `vendor` was not compared");
}

#[test]
fn sources_that_are_not_built_are_named_and_their_changes_undetermined() {
    let sandbox = two_builds();
    let policy = "apiVersion: policy.open-cluster-management.io/v1\nkind: {{ .Values.kind }}\n";
    let files = [
        ("chart/Chart.yaml", "name: chart\n"),
        ("chart/templates/policy.yaml", policy),
        ("chart/values.yaml", "kind: Policy\n"),
        ("values-prod.yaml", "kind: Policy\n"),
        ("envs/prod.yaml", "replicas: 1\n"),
        ("apps/chart.yaml", "kind: Application\npath: ./chart\n"),
        ("outer/Chart.yaml", "name: outer\n"),
        ("outer/charts/inner/Chart.yaml", "name: inner\n"),
        (
            "outer/charts/inner/templates/p.yaml",
            "apiVersion: cluster.open-cluster-management.io/v1beta1\n",
        ),
        ("roles/policy.yaml.j2", policy),
        (
            "wrapped/template.yaml",
            "kind: Template\nobjects: [{apiVersion: policy.open-cluster-management.io/v1, kind: Policy, spec: {}}]\n",
        ),
        (
            "sites/edge.yaml.j2",
            "kind: PolicyGenTemplate
",
        ),
    ];
    for (path, text) in files.into_iter().chain([("app/a.yaml", "kind: B\n")]) {
        sandbox.write(path, text);
    }
    commit(&sandbox);
    for command in [&["check"][..], &["test", "--update"]] {
        let output = sandbox.run(command).ok();
        output
            .prints("Helm chart is not built: chart, outer\n")
            .prints("another tool is not built: roles/policy.yaml.j2, sites/edge.yaml.j2, wrapped/template.yaml");
    }
    sandbox.write("app/a.yaml", "kind: C\n");
    diff(&sandbox, &[]).ok();
    for (path, text) in files {
        sandbox.write(path, format!("{text}b: c\n"));
        diff(&sandbox, &[])
            .exits(1)
            .prints(&format!("`{path}` differs"));
        sandbox.write(path, text);
    }
}

#[test]
fn a_build_that_is_as_broken_as_before_costs_only_itself() {
    let sandbox = two_builds();
    sandbox.write("old/kustomization.yaml", "generators: [gen.yaml]\n");
    sandbox.write("old/gen.yaml", motd("old", "severity: urgent"));
    commit(&sandbox);
    sandbox.write("prod/gen.yaml", motd("policies", PRUNING));
    assert_eq!(plan(&sandbox)["brokenBuilds"], serde_json::json!(["old"]));
    sandbox.write("old/gen.yaml", motd("other", "severity: urgent"));
    diff(&sandbox, &[]).exits(2).says("urgent");
}

#[test]
fn the_old_inventory_is_planned_against_the_new_and_stands_for_all_in_check() {
    let sandbox = committed();
    sandbox.replace("hub.yaml", "env: prod", "env: dev");
    let moved = plan(&sandbox);
    assert_eq!(moved["policies"][0]["build"], "prod");
    assert_eq!(moved["policies"][0]["pruned"], json!(["prod-1"]));
    assert_eq!(moved["policies"][1]["gained"], json!(["prod-1"]));
    assert_eq!(moved["undetermined"], json!([]));
    shell(&sandbox, "git mv hub.yaml new.yaml");
    sandbox.write(SETTINGS, "inventory: new.yaml\n");
    assert_eq!(plan(&sandbox), moved);
    shell(
        &sandbox,
        "git mv new.yaml hub.yaml && rm .policy-generator.yaml",
    );
    let named = diff(
        &sandbox,
        &["--inventory=hub.yaml", "--format=json", "hub.yaml"],
    );
    assert_eq!(named.exits(1).json(), moved);

    shell(&sandbox, "git checkout -q HEAD -- .");
    sandbox.replace("hub.yaml", "name: prod-1", "name: prod-3");
    let replaced = plan(&sandbox);
    assert_eq!(replaced["policies"][0]["gained"], json!(["prod-3"]));
    assert_eq!(replaced["policies"][0]["pruned"], json!([]));
    assert!(
        replaced["undetermined"][0]
            .as_str()
            .unwrap()
            .contains("no longer has prod-1")
    );
    assert_eq!(
        sandbox.run(&["check", "hub.yaml"]).stdout,
        sandbox.run(&["check"]).stdout
    );
}

#[test]
fn an_overlay_that_does_not_parse_is_an_error() {
    let sandbox = two_builds();
    sandbox.write("edge/kustomization.yaml", "resources: [../prod\n");
    sandbox
        .run(&["check"])
        .exits(1)
        .prints("edge/kustomization.yaml");
}

#[test]
fn an_exact_comparison_sees_what_a_forced_push_takes_back() {
    let sandbox = committed();
    shell(
        &sandbox,
        "git rm -qr prod && git commit -qm two && git tag two && git reset -q --hard HEAD^",
    );
    let against = |options: &[&str]| {
        sandbox.host(
            "policy-generator",
            &[&["diff", "--base=two"], options].concat(),
        )
    };
    against(&[]).ok().says("merge base");
    against(&["--exact"]).exits(1).prints("reaches 1 cluster");
}

#[test]
fn a_sparse_checkout_keeps_the_golden_files_of_what_it_lacks() {
    let sandbox = two_builds();
    sandbox.run(&["test", "--update"]).ok();
    commit(&sandbox);
    shell(&sandbox, "git sparse-checkout set dev .policy-generator");
    assert!(!sandbox.path("prod").exists());
    sandbox.host("policy-generator", &["test", "--update"]).ok();
    assert!(sandbox.path(".policy-generator/golden/prod").exists());
}

#[test]
fn a_file_that_git_comes_to_ignore_is_undetermined() {
    let sandbox = committed();
    shell(
        &sandbox,
        "echo dev/ > .gitignore && git rm -rq --cached dev",
    );
    diff(&sandbox, &[])
        .exits(1)
        .prints("a fresh clone lacks them");
}

#[test]
fn changed_settings_are_undetermined_in_both_forms() {
    let edits = [
        ("inventory: hub.yaml\nexclude: [dev/]\n", "newly excluded"),
        (
            "inventory: hub.yaml\nhubs: {one: [dev/]}\n",
            "`hubs` differs",
        ),
        ("allow: []\n", "no longer name an inventory"),
    ];
    for (settings, doubt) in edits {
        let sandbox = committed();
        shell(&sandbox, "git clone -q . ../old");
        sandbox.write(SETTINGS, settings);
        diff(&sandbox, &[]).exits(1).prints(doubt);
        sandbox.run(&["diff", "../old", "."]).exits(1).prints(doubt);
    }
}

#[test]
fn check_names_a_submodule_that_is_not_checked_out() {
    let sandbox = committed();
    sandbox.write(".gitmodules", "[submodule \"m\"]\n\tpath = vendor/m\n");
    shell(&sandbox, "mkdir -p vendor/m");
    sandbox
        .run(&["check"])
        .ok()
        .prints("missing submodule is not built: vendor/m");
}

#[test]
fn diff_does_not_repeat_the_warnings_of_an_unchanged_build() {
    let sandbox = two_builds();
    sandbox.replace(
        "dev/gen.yaml",
        "labelSelector: env=dev",
        "clusterSelectors: {env: dev}",
    );
    commit(&sandbox);
    diff(&sandbox, &[]).ok().never_shows("warning");
    sandbox.replace("dev/cm.yaml", "hello", "bye");
    diff(&sandbox, &[]).exits(1).says("warning");
}
