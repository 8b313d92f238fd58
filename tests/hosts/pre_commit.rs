//! The hooks of `.pre-commit-hooks.yaml`, run by the real pre-commit.

use serde_json::{Value, json};

use crate::compiling::allow_cargo;
use crate::git::{AUTHOR, commit, git};
use crate::support::*;

const SYSTEM_HOOK: &str = "policy-generator-check-system";

/// A user's repository, with the builds `a` and `b`, and a repository of ours for it to name.
struct Project {
    files: Sandbox,
    _hooks: Sandbox,
}

impl Project {
    fn with_hook(hook: Value) -> Self {
        let hooks = Sandbox::new(&[]);
        for (path, content) in files_below(&repository("src")) {
            hooks.write(&format!("src/{path}"), content);
        }
        for path in [".pre-commit-hooks.yaml", "Cargo.toml", "Cargo.lock"] {
            hooks.write(path, std::fs::read(repository(path)).unwrap());
        }
        // Cargo.toml names this test.
        hooks.write("tests/hosts/main.rs", "");
        let repo = json!({"repo": hooks.root(), "rev": commit(&hooks), "hooks": [hook]});

        let files = Sandbox::new(&[]);
        files.write(
            ".pre-commit-config.yaml",
            json!({"repos": [repo]}).to_string(),
        );
        for build in ["a", "b"] {
            for (path, content) in files_below(&repository("examples/ztp/policies")) {
                files.write(&format!("{build}/{path}"), content);
            }
        }
        commit(&files);
        files.host("pre-commit", &["install"]).ok();
        Self {
            files,
            _hooks: hooks,
        }
    }

    /// git shows a hook's output on standard error.
    fn try_commit(&self) -> Output {
        git(&self.files, &["add", "--all"]);
        let arguments = [&AUTHOR[..], &["commit", "--message=Change"]].concat();
        run(allow_cargo(&mut self.files.program("git", &arguments)), "")
    }

    fn commit_unchecked(&self) {
        git(&self.files, &["commit", "--all", "--no-verify", "-mChange"]);
    }

    /// Commits everything unchecked, and runs the hook on what `HEAD` adds to a revision.
    fn check_since(&self, revision: &str) -> Output {
        // With no name at all, everything would be checked.
        self.files.write("notes.yaml", "zones: 2\n");
        git(&self.files, &["add", "--all"]);
        self.commit_unchecked();
        let arguments = ["run", "--from-ref", revision, "--to-ref", "HEAD"];
        self.files.host("pre-commit", &arguments)
    }

    fn break_manifest(&self, build: &str) {
        let path = format!("{build}/source-crs/scheduler.yaml");
        self.files.replace(&path, "name: cluster", "name: [cluster");
    }
}

#[test]
fn a_changed_manifest_has_its_build_checked_and_no_other() {
    let project = Project::with_hook(json!({"id": SYSTEM_HOOK}));
    project.break_manifest("b");
    let refused = project.try_commit().exits(1);
    refused.says("b/source-crs/scheduler.yaml:");

    project.commit_unchecked();
    project
        .files
        .replace("a/source-crs/catalog.yaml", "grpc", "internal");
    project.try_commit().ok().says("Passed");
}

#[test]
fn a_file_that_is_not_yaml_has_its_build_checked() {
    let project = Project::with_hook(json!({"id": SYSTEM_HOOK}));
    let generated = "configMapGenerator: [{name: site, namespace: hub, envs: [site.env]}]\n";
    let kustomization = project.files.read("a/kustomization.yaml") + generated;
    project.files.write("a/kustomization.yaml", kustomization);
    project.files.write("a/site.env", "ZONE=east\n");
    project.try_commit().ok();

    project.files.write("a/site.env", "ZONE=east\nZONE=west\n");
    // With no name at all, everything would be checked.
    project.files.write("notes.yaml", "zones: 2\n");
    project.try_commit().exits(1).says("ZONE");
}

#[test]
fn files_that_no_build_uses_pass_whatever_their_names() {
    let project = Project::with_hook(json!({"id": SYSTEM_HOOK}));
    project.break_manifest("b");
    project.commit_unchecked();
    for name in [
        "README.md",
        "--unknown",
        "-C.yaml",
        "two words.yaml",
        "a/$(x).txt",
    ] {
        project.files.write(name, "{{ not: [yaml\n");
    }
    project.files.write("logo.png", b"\x89PNG\0\xff");
    project.try_commit().ok().says("Passed");
}

#[test]
fn deleting_a_manifest_that_is_in_use_is_refused() {
    let project = Project::with_hook(json!({"id": SYSTEM_HOOK}));
    git(&project.files, &["rm", "a/source-crs/scheduler.yaml"]);
    project
        .try_commit()
        .exits(1)
        .says("a/group-single-node.yaml:");
}

#[test]
fn renaming_a_manifest_that_is_in_use_is_refused() {
    let project = Project::with_hook(json!({"id": SYSTEM_HOOK}));
    git(
        &project.files,
        &[
            "mv",
            "a/source-crs/scheduler.yaml",
            "a/source-crs/other.yaml",
        ],
    );
    project
        .try_commit()
        .exits(1)
        .says("a/group-single-node.yaml:")
        .says(": 1 error,");
}

#[test]
fn a_deletion_or_a_rename_in_a_range_of_commits_is_refused() {
    let manifest = "a/source-crs/scheduler.yaml";
    for change in [&["rm", manifest][..], &["mv", manifest, "other.yaml"]] {
        let project = Project::with_hook(json!({"id": SYSTEM_HOOK}));
        git(&project.files, change);
        project.commit_unchecked();
        let refused = project.check_since("HEAD~2").exits(1);
        refused.prints("a/group-single-node.yaml:");
    }
}

#[test]
fn what_only_the_start_of_a_range_has_gained_is_no_deletion() {
    let project = Project::with_hook(json!({"id": SYSTEM_HOOK}));
    project.break_manifest("b");
    project.commit_unchecked();
    git(&project.files, &["branch", "topic"]);
    project.files.write("README.md", "Policies\n");
    git(&project.files, &["add", "--all"]);
    project.commit_unchecked();
    git(&project.files, &["switch", "topic"]);
    project.check_since("main").ok().prints("Passed");
}

#[test]
fn a_user_can_make_warnings_fail() {
    for (arguments, code) in [(json!(["--"]), 0), (json!(["--strict", "--"]), 1)] {
        let project = Project::with_hook(json!({"id": SYSTEM_HOOK, "args": arguments}));
        project
            .files
            .replace("a/common.yaml", "labelSelector", "clusterSelector");
        project
            .files
            .replace("a/common.yaml", "common=true", "{matchLabels: {a: b}}");
        project.try_commit().exits(code);
    }
}

#[test]
fn pre_commit_compiles_the_program_for_the_other_hook() {
    let project = Project::with_hook(json!({"id": "policy-generator-check"}));
    project.break_manifest("a");
    let refused = project.try_commit().exits(1);
    refused.says("a/source-crs/scheduler.yaml:");
    let store = files_below(&project.files.home());
    assert!(
        store
            .keys()
            .any(|path| path.ends_with("/bin/policy-generator"))
    );
}

#[test]
fn the_hooks_differ_only_in_where_the_program_comes_from() {
    let manifest = std::fs::read_to_string(repository(".pre-commit-hooks.yaml")).unwrap();
    let mut hooks = items(&objects(&manifest)[0]).to_vec();
    for hook in &mut hooks {
        for field in ["id", "description", "language"] {
            hook[field].take();
        }
    }
    assert_eq!(hooks[0], hooks[1]);
    // In parallel, a build that uses several of the files would be reported several times.
    assert_eq!(hooks[0]["require_serial"], true);
}
