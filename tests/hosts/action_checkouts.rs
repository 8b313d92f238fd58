//! The GitHub Action, with each commit that a job may check out and each place that it may put it.

use crate::action::{BEFORE_PUSH, PULL_REQUEST_BASE, assert_plans_the_change, review};
use crate::action_runner::Job;
use crate::git::{commit, git};
use crate::support::*;

/// A pull request that changes `common-catalog`, whose base has since gained the policy `newer`.
struct PullRequest {
    origin: Sandbox,
    base: String,
    head: String,
    merge: String,
}

impl PullRequest {
    fn new() -> Self {
        Self::after(|_| {})
    }

    /// `history` starts on `main`, and may add to that and to `topic`.
    fn after(history: impl FnOnce(&Sandbox)) -> Self {
        let origin = Sandbox::copy_of("examples/ztp");
        commit(&origin);
        git(&origin, &["branch", "topic"]);
        history(&origin);
        git(&origin, &["switch", "main"]);
        let base = add_policy(&origin, "newer");
        git(&origin, &["switch", "topic"]);
        origin.replace("policies/common.yaml", "index:v2", "index:v3");
        let head = commit(&origin);
        git(&origin, &["switch", "--create", "merged", "main"]);
        git(&origin, &["merge", "--no-edit", "topic"]);
        let merge = git(&origin, &["rev-parse", "HEAD"]);
        Self {
            origin,
            base,
            head,
            merge,
        }
    }

    /// Fetches one commit and nothing else, as `actions/checkout` does.
    fn check_out_in(&self, workspace: &Sandbox, path: &str, commit: &str) {
        let url = format!("file://{}", self.origin.root().display());
        git(workspace, &["init", path]);
        for arguments in [
            &["remote", "add", "origin", &url][..],
            &["fetch", "--depth=1", "origin", commit],
            &["checkout", "--detach", "FETCH_HEAD"],
        ] {
            git(workspace, &[&["-C", path], arguments].concat());
        }
    }

    fn check_out(&self, path: &str, commit: &str) -> Sandbox {
        let workspace = Sandbox::new(&[]);
        self.check_out_in(&workspace, path, commit);
        workspace
    }

    /// The job of `pull_request_target`, whose own commit is the base.
    fn target(&self, workspace: &Sandbox, given: &[(&str, &str)]) -> Job {
        let event = [
            ("GITHUB_SHA", &*self.base),
            (PULL_REQUEST_BASE, &self.base),
            ("github.event.pull_request.head.sha", &self.head),
        ];
        review(workspace, &[&event, given].concat())
    }

    /// The job of `pull_request`, whose own commit is the merge.
    fn job(&self, workspace: &Sandbox, given: &[(&str, &str)]) -> Job {
        let event = [
            ("GITHUB_REF", "refs/pull/1/merge"),
            ("GITHUB_SHA", &self.merge),
        ];
        self.target(workspace, &[&event, given].concat())
    }
}

fn add_policy(origin: &Sandbox, name: &str) -> String {
    let policy = format!("{{name: {name}, manifests: [{{path: cm.yaml}}]}}");
    origin.write(&format!("{name}/gen.yaml"), policies(&policy));
    origin.write(&format!("{name}/cm.yaml"), CONFIG_MAP);
    commit(origin)
}

fn add_empty_commits(origin: &Sandbox, count: usize) {
    for _ in 0..count {
        git(origin, &["commit", "--allow-empty", "--message=Nothing"]);
    }
}

#[track_caller]
fn assert_plans_only_the_change(job: Job) {
    assert_plans_the_change(&job);
    assert!(!job.summary.contains("newer"), "{}", job.summary);
    job.log.ok();
}

#[test]
fn the_merge_and_the_head_give_the_same_plan_under_either_event() {
    let request = PullRequest::new();
    for commit in [&request.merge, &request.head] {
        assert_plans_only_the_change(request.job(&request.check_out(".", commit), &[]));
        assert_plans_only_the_change(request.target(&request.check_out(".", commit), &[]));
    }
}

#[test]
fn a_named_base_stands_for_the_merge_base_too() {
    let request = PullRequest::new();
    let workspace = request.check_out(".", &request.head);
    assert_plans_only_the_change(review(&workspace, &[("inputs.base", "main")]));
}

#[test]
fn no_more_history_is_fetched_than_the_merge_base_needs() {
    let request = PullRequest::after(|origin| {
        add_empty_commits(origin, 50);
        git(origin, &["branch", "--force", "topic"]);
    });
    let workspace = request.check_out(".", &request.head);
    assert_plans_only_the_change(request.job(&workspace, &[]));
    let is_shallow = git(&workspace, &["rev-parse", "--is-shallow-repository"]);
    assert_eq!(is_shallow, "true");
}

#[test]
fn an_older_ancestor_that_is_nearer_is_not_taken_for_the_merge_base() {
    let request = PullRequest::after(|origin| {
        git(origin, &["branch", "side"]);
        add_policy(origin, "newer-than-side");
        git(origin, &["branch", "--force", "topic"]);
        add_empty_commits(origin, 50);
        git(origin, &["switch", "side"]);
        origin.write("notes.txt", "side");
        commit(origin);
        git(origin, &["switch", "main"]);
        git(origin, &["merge", "--no-edit", "side"]);
    });
    assert_plans_only_the_change(request.job(&request.check_out(".", &request.head), &[]));
}

#[test]
fn the_job_may_commit_on_top_of_the_head() {
    let request = PullRequest::new();
    let workspace = request.check_out(".", &request.head);
    add_empty_commits(&workspace, 1);
    assert_plans_only_the_change(request.job(&workspace, &[]));
}

#[test]
fn a_pull_request_that_was_squashed_into_its_base_is_planned() {
    let request = PullRequest::new();
    git(&request.origin, &["switch", "main"]);
    git(&request.origin, &["merge", "--squash", "topic"]);
    let squashed = commit(&request.origin);
    let event = [
        ("GITHUB_SHA", &*squashed),
        ("github.event.pull_request.merge_commit_sha", &squashed),
    ];
    assert_plans_only_the_change(request.target(&request.check_out(".", &squashed), &event));
}

#[test]
fn history_that_cannot_be_fetched_gives_no_plan() {
    let request = PullRequest::new();
    let workspace = request.check_out(".", &request.head);
    git(&workspace, &["fetch", "--depth=1", "origin", "main"]);
    git(&workspace, &["remote", "set-url", "origin", "../absent"]);
    let job = request.job(&workspace, &[]);
    assert_eq!(job.outputs["plan"], "");
    job.log.exits(2).prints("fetch-depth: 0");
}

#[test]
fn a_checkout_of_the_base_fails_and_says_what_to_check_out() {
    let request = PullRequest::new();
    git(&request.origin, &["switch", "main"]);
    // The branch can be ahead of the event's base.
    let latest = add_policy(&request.origin, "latest");
    for commit in [&request.base, &latest] {
        for base in ["", "main"] {
            let given = [("GITHUB_SHA", &**commit), ("inputs.base", base)];
            let job = request.target(&request.check_out(".", commit), &given);
            assert!(job.summary.contains("is not checked out"), "{:?}", job.log);
            assert_eq!(job.outputs["changed"], "");
            job.log
                .exits(2)
                .prints("'ref: ${{ github.event.pull_request.head.sha }}'")
                .never_shows("0 errors");
        }
    }
}

#[test]
fn a_repository_below_the_workspace_is_annotated_from_its_own_top() {
    let request = PullRequest::after(|origin| {
        git(origin, &["switch", "topic"]);
        let legacy = "clusterSelector: {matchLabels: {a: b}}";
        origin.replace("policies/common.yaml", "labelSelector: common=true", legacy);
        commit(origin);
    });
    for commit in [&request.merge, &request.head] {
        for paths in [".", "policies", "src/my fleet", "./src/my fleet/policies/"] {
            let workspace = request.check_out("src/my fleet", commit);
            let job = request.job(&workspace, &[("inputs.paths", paths)]);
            assert_plans_the_change(&job);
            assert!(!job.summary.contains("newer"), "{}", job.summary);
            job.log.ok().prints("::warning file=policies/common.yaml,");
        }
    }
}

#[test]
fn the_inventory_may_lie_in_the_repository_or_beside_it() {
    let request = PullRequest::new();
    let export = std::fs::read(repository("examples/fleet/inventory.yaml")).unwrap();
    for path in ["hub.yaml", "fleet/hub.yaml"] {
        let workspace = request.check_out("fleet", &request.merge);
        workspace.write(path, &export);
        let job = request.job(&workspace, &[("inputs.inventory", "hub.yaml")]);
        assert_eq!(job.outputs["changed"], "true", "{:#?}", job.log);
    }
}

#[test]
fn one_of_several_repositories_must_be_named() {
    let request = PullRequest::new();
    for (other, message) in [("base", "several repositories"), (".", "lacks the pull")] {
        let workspace = request.check_out(other, &request.base);
        request.check_out_in(&workspace, "head", &request.head);
        request.target(&workspace, &[]).log.exits(2).prints(message);
        assert_plans_only_the_change(request.target(&workspace, &[("inputs.paths", "head")]));
    }
}

#[test]
fn a_link_from_the_repository_into_the_workspace_is_not_read() {
    let request = PullRequest::new();
    let workspace = request.check_out("fleet", &request.merge);
    workspace.write("token", "token-of-the-job");
    std::os::unix::fs::symlink("../token", workspace.path("fleet/hub.yaml")).unwrap();
    for input in ["inputs.inventory", "inputs.paths"] {
        for path in ["hub.yaml", "fleet/hub.yaml"] {
            let log = request.job(&workspace, &[(input, path)]).log;
            log.prints("::error::an input is a link")
                .never_shows("token-of");
        }
    }
}

#[test]
fn files_without_a_repository_are_checked_but_have_no_plan() {
    let job = review(&Sandbox::copy_of("examples/ztp"), &[(BEFORE_PUSH, "1a2b")]);
    job.log
        .exits(2)
        .prints("checked 2 generators")
        .prints("found no git repository");
}
