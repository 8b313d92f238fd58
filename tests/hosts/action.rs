//! The GitHub Action, in clones such as `actions/checkout` makes.

use std::fs;

use serde_json::json;

use crate::action_runner::{Job, definition, run_action};
use crate::git::{commit, git};
use crate::support::*;

pub const BEFORE_PUSH: &str = "github.event.before";
pub const PULL_REQUEST_BASE: &str = "github.event.pull_request.base.sha";

/// The repository on GitHub. Its second commit changes the policy `common-catalog`.
struct Origin {
    files: Sandbox,
    first_commit: String,
}

impl Origin {
    fn new() -> Self {
        let files = Sandbox::copy_of("examples/ztp");
        let first_commit = commit(&files);
        git(&files, &["branch", "stable"]);
        files.replace("policies/common.yaml", "index:v2", "index:v3");
        commit(&files);
        Self {
            files,
            first_commit,
        }
    }

    fn checkout(&self, option: &str) -> Sandbox {
        let clone = Sandbox::new(&[]);
        let url = format!("file://{}", self.files.root().display());
        git(&clone, &["clone", option, &url, "."]);
        clone
    }

    /// The job for a push of everything after the first commit.
    fn push(&self, given: &[(&str, &str)]) -> Job {
        let event = [(BEFORE_PUSH, &*self.first_commit)];
        review(&self.checkout("--depth=1"), &[&event, given].concat())
    }
}

pub fn review(workspace: &Sandbox, given: &[(&str, &str)]) -> Job {
    run_action(workspace, &[&[("inputs.install", "false")], given].concat())
}

#[track_caller]
pub fn assert_plans_the_change(job: &Job) {
    assert!(
        job.summary.contains("index:v3"),
        "{}{:#?}",
        job.summary,
        job.log
    );
    assert_eq!(job.outputs["changed"], "true");
    assert_eq!(
        fs::read_to_string(&job.outputs["plan"]).unwrap(),
        job.summary
    );
}

#[test]
fn each_kind_of_base_is_fetched_into_a_shallow_clone() {
    let origin = Origin::new();
    for base in [
        (BEFORE_PUSH, &*origin.first_commit),
        (PULL_REQUEST_BASE, &origin.first_commit),
        ("github.event.merge_group.base_sha", &origin.first_commit),
        ("inputs.base", "stable"),
        ("inputs.base", "origin/stable"),
    ] {
        let clone = origin.checkout("--depth=1");
        assert_eq!(git(&clone, &["rev-list", "--all", "--count"]), "1");
        let job = review(&clone, &[base]);
        assert_plans_the_change(&job);
        job.log.ok().prints("checked 2 generators");
        assert_eq!(git(&clone, &["status", "--porcelain"]), "");
    }
}

#[test]
fn a_full_clone_stays_full() {
    let origin = Origin::new();
    let clone = origin.checkout("--single-branch");
    assert_plans_the_change(&review(&clone, &[("inputs.base", "stable")]));
    assert_eq!(
        git(&clone, &["rev-parse", "--is-shallow-repository"]),
        "false"
    );
}

#[test]
fn the_plan_of_a_pull_request_leaves_out_what_its_base_gained_since() {
    let origin = Origin::new();
    git(&origin.files, &["switch", "stable"]);
    origin
        .files
        .replace("policies/group-single-node.yaml", "\"10\"", "\"20\"");
    commit(&origin.files);
    git(&origin.files, &["merge", "--no-edit", "main"]);
    let clone = origin.checkout("--depth=1");
    let event = [
        ("GITHUB_REF", "refs/pull/1/merge"),
        ("GITHUB_SHA", &git(&clone, &["rev-parse", "HEAD"])),
        (PULL_REQUEST_BASE, &origin.first_commit),
    ];
    let job = review(&clone, &event);
    assert_plans_the_change(&job);
    assert!(!job.summary.contains("single-node"), "{}", job.summary);
}

#[test]
fn equal_sides_are_not_changed() {
    let job = Origin::new().push(&[("inputs.base", "HEAD")]);
    assert_eq!(job.outputs["changed"], "false");
    job.log.ok();
}

#[test]
fn findings_fail_the_job_and_the_plan_is_still_written() {
    let origin = Origin::new();
    let legacy = "clusterSelector: {matchLabels: {a: b}}";
    origin
        .files
        .replace("policies/common.yaml", "labelSelector: common=true", legacy);
    commit(&origin.files);
    for (strict, code) in [("false", 0), ("true", 1)] {
        let job = origin.push(&[("inputs.strict", strict)]);
        assert_plans_the_change(&job);
        job.log
            .exits(code)
            .prints("::warning file=policies/common.yaml,");
    }
}

#[test]
fn a_pull_request_fails_only_on_its_own_findings() {
    let origin = Origin::new();
    let (file, selector) = ("policies/common.yaml", "labelSelector: common=true");
    origin
        .files
        .replace(file, selector, "clusterSelector: {matchLabels: {a: b}}");
    let base = commit(&origin.files);
    origin.files.replace(file, "index:v3", "index{{nope}}");
    commit(&origin.files);
    let job = |given: &[(&str, &str)]| review(&origin.checkout("--depth=1"), given).log;
    job(&[("inputs.base", "HEAD"), ("inputs.strict", "true")])
        .ok()
        .prints("0 new errors");
    job(&[(PULL_REQUEST_BASE, &base)])
        .exits(1)
        .prints("1 new error")
        .never_shows("title=legacy-placement");
    job(&[("inputs.fail-on", "delete")]).exits(2);
}

#[test]
fn a_deletion_fails_the_job_only_if_that_is_asked_for() {
    let origin = Origin::new();
    let forbidding = "policyDefaults:\n  complianceType: mustnothave";
    origin
        .files
        .replace("policies/common.yaml", "policyDefaults:", forbidding);
    commit(&origin.files);
    origin.push(&[("inputs.fail-on", "breaks")]).log.ok();
    origin
        .push(&[("inputs.fail-on", "breaks, deletions")])
        .log
        .exits(1)
        .prints("`--fail-on` names: deletions;");
}

#[test]
fn what_does_not_build_is_annotated_and_fails_the_job() {
    let origin = Origin::new();
    origin
        .files
        .replace("policies/common.yaml", "manifests:", "manifest:");
    commit(&origin.files);
    let job = origin.push(&[]);
    assert!(
        job.summary.contains("could not be compared"),
        "{}",
        job.summary
    );
    assert_ne!(job.outputs["changed"], "false");
    job.log
        .exits(2)
        .prints("::error file=policies/common.yaml,line=13");
}

/// The job of a push, with a program whose `check` passes and whose `diff` runs a script.
fn push_with_diff(script: &str) -> Job {
    let program = format!("#!/bin/sh\n[ \"$1\" = diff ] || exit 0\n{script}\n");
    let programs = Sandbox::new(&[("policy-generator", &program)]);
    programs.host("chmod", &["+x", "policy-generator"]).ok();
    let inherited = std::env::var("PATH").unwrap();
    let path = format!("{}:{inherited}", programs.root().display());
    Origin::new().push(&[("PATH", &path)])
}

#[test]
fn a_plan_of_only_the_sound_builds_is_written_and_fails_the_job() {
    let job = push_with_diff("echo index:v3; exit 2");
    assert_plans_the_change(&job);
    assert!(job.summary.starts_with("**This plan is incomplete.**"));
    job.log.exits(2).prints("::error::cannot compare all");
}

#[test]
fn a_diff_that_prints_nothing_or_crashes_gives_no_plan() {
    for script in ["exit 2", "echo half a plan; exit 101"] {
        let job = push_with_diff(script);
        assert!(job.summary.starts_with("There is no plan"), "{script}");
        assert_eq!([&job.outputs["changed"], &job.outputs["plan"]], ["", ""]);
        job.log.exits(2);
    }
}

#[test]
fn the_first_push_of_a_branch_is_only_checked() {
    let job = Origin::new().push(&[(BEFORE_PUSH, &"0".repeat(40))]);
    assert!(job.summary.contains("nothing to compare with"));
    job.log.ok().prints("checked 2 generators");
}

#[test]
fn paths_and_the_inventory_are_taken_word_for_word() {
    let origin = Origin::new();
    let [directory, inventory] = ["-a $(touch ran) *", "-hub's export.yaml"];
    for (path, content) in files_below(&repository("examples/fleet/after")) {
        origin.files.write(&format!("{directory}/{path}"), content);
    }
    let export = fs::read(repository("examples/fleet/inventory.yaml")).unwrap();
    origin.files.write(inventory, export);
    commit(&origin.files);
    let only_one = [("inputs.paths", directory), ("inputs.inventory", inventory)];
    let job = origin.push(&only_one);
    assert!(
        job.summary.contains("prod-1"),
        "{}{:#?}",
        job.summary,
        job.log
    );
    assert!(!job.summary.contains("index:v3"), "{}", job.summary);

    let job = origin.push(&[("inputs.paths", &format!("{directory}\n\npolicies\n"))]);
    assert_plans_the_change(&job);
    job.log.ok().prints("checked 3 generators");
}

#[test]
fn a_wrong_input_fails_the_job() {
    let origin = Origin::new();
    for (input, value, message) in [
        ("inputs.strict", "yes", "'strict' must be true or false"),
        ("inputs.install", "no", "'install' must be true or false"),
        ("inputs.base", "absent", "cannot fetch the base"),
        ("inputs.base", "--all", "cannot fetch the base"),
    ] {
        origin.push(&[(input, value)]).log.exits(2).prints(message);
    }
}

/// The job of `uses: team/action@REF`, on a GitHub that is a directory.
fn install(github: &Sandbox, reference: &str) -> Job {
    Origin::new().push(&[
        ("inputs.install", "true"),
        ("github.action_repository", "team/action"),
        ("github.action_ref", reference),
        (
            "GITHUB_SERVER_URL",
            &format!("file://{}", github.root().display()),
        ),
    ])
}

#[test]
fn a_release_is_downloaded_and_verified() {
    let github = Sandbox::new(&[]);
    let release = "team/action/releases/download/v1.2.3";
    let asset = format!("{release}/policy-generator-linux-amd64");
    let program = format!("#!/bin/sh\necho released >&2\nexec '{BINARY}' \"$@\"\n");
    github.write(&asset, &program);
    let publish = format!("cd {release} && sha256sum policy-generator-* > SHA256SUMS");
    github.host("sh", &["-c", &publish]).ok();
    let job = install(&github, "v1.2.3");
    assert_plans_the_change(&job);
    job.log.ok().says("released");

    github.write(&asset, program + "# changed\n");
    let job = install(&github, "v1.2.3");
    assert_eq!(job.runner.read("path"), "");
    job.log.exits(2).prints("does not match the checksum");
}

#[test]
fn a_revision_without_a_release_is_compiled() {
    let job = install(&Sandbox::new(&[]), "v1");
    assert_plans_the_change(&job);
    let program = format!("{}/policy-generator", job.runner.read("path").trim());
    job.runner.host(&program, &["--version"]).ok();
}

/// actionlint checks the steps of workflows only, so the action's are made into one.
#[test]
fn the_steps_pass_actionlint_and_interpolate_nothing() {
    let action = definition();
    let steps = &action["runs"]["steps"];
    for step in items(steps) {
        assert!(!step["run"].as_str().unwrap().contains("${{"), "{step}");
    }
    let mut inputs = action["inputs"].clone();
    for input in inputs.as_object_mut().unwrap().values_mut() {
        input["type"] = "string".into();
    }
    let mut outputs = action["outputs"].clone();
    for output in outputs.as_object_mut().unwrap().values_mut() {
        *output = output["value"].take();
    }
    let workflow = json!({
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"action": {"runs-on": "ubuntu-24.04", "outputs": outputs, "steps": steps}},
    });
    let workflow = serde_yaml::to_string(&workflow).unwrap();
    let lint = |text: &str| run(&mut Sandbox::new(&[]).program("actionlint", &["-"]), text);
    lint(&workflow).ok();
    let mistyped = workflow.replace("inputs.base", "inputs.bsae");
    lint(&mistyped).exits(1).prints("bsae");
}

#[test]
fn an_input_that_has_become_a_link_out_of_the_workspace_is_not_read() {
    let clone = Origin::new().checkout("--depth=1");
    clone.write("../token", "token-of-the-job");
    std::os::unix::fs::symlink("../token", clone.path("hub.yaml")).unwrap();
    for input in ["inputs.inventory", "inputs.paths"] {
        let log = review(&clone, &[(input, "hub.yaml")]).log;
        log.prints("::error::an input is a link")
            .never_shows("token-of");
    }
}
