//! `check --base` and `diff --fail-on`.

use crate::revision::{commit, committed, diff, shell};
use crate::support::policy_text::*;
use crate::support::*;

fn with_mistake(policy: &str, function: &str) -> String {
    simple_policy(
        policy,
        &must_have(&config_map(policy, &format!("k: '{{{{ {function} }}}}'"))),
        "",
    )
}

fn check(sandbox: &Sandbox, more: &str) -> Output {
    sandbox.host(
        "sh",
        &["-c", &format!("policy-generator check --base HEAD {more}")],
    )
}

#[test]
fn only_the_findings_that_a_change_brings_fail_it() {
    let old = with_mistake("a", "nope");
    let cases = [
        ("sed -i '1i # moved' site/p.yaml", 0),
        ("git mv site renamed", 0),
        ("cp site/p.yaml site/copy.yaml", 1),
        ("sed -i s/nope/never/ site/p.yaml", 1),
        (
            "sed 's/name: a,/name: never,/' site/p.yaml > new.yaml && rm site/p.yaml",
            1,
        ),
        (
            "sed s/nope/never/ site/p.yaml > new.yaml && rm site/p.yaml",
            1,
        ),
    ];
    for (edit, status) in cases {
        let sandbox = Sandbox::new(&[("site/p.yaml", &old)]);
        commit(&sandbox);
        shell(&sandbox, edit);
        let answer = check(&sandbox, "--format json").exits(status).json();
        assert_eq!(answer["errors"], status, "{edit}");
        assert_eq!(
            answer["old"]["errors"],
            i32::from(!edit.contains("never")),
            "{edit}"
        );
    }
}

#[test]
fn an_old_error_that_names_a_path_is_old_from_any_directory_and_leaves_a_doubt() {
    let generator = policies("{name: p, manifests: [{path: gone/}]}");
    let sandbox = Sandbox::new(&[
        ("site/gen.yaml", &generator),
        ("site/kustomization.yaml", "generators: [gen.yaml]"),
    ]);
    commit(&sandbox);
    for words in ["", "-C site", "site/gen.yaml"] {
        check(&sandbox, words)
            .ok()
            .prints("0 new errors")
            .prints("1 old error")
            .prints("only partly checked, because of old errors: ");
    }
}

#[test]
fn a_finding_that_spreads_to_another_cluster_is_new() {
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    let failing = with_mistake("p", "").replace(
        "{{  }}",
        "{{hub if .ManagedClusterName hub}}{{hub fail \"no\" hub}}{{hub end hub}}",
    );
    let sandbox = Sandbox::new(&[
        (
            "p.yaml",
            &(failing + &placed("some", &on_env("dev"), &["p"], "")),
        ),
        ("hub.yaml", &fleet),
        (".policy-generator.yaml", "inventory: hub.yaml"),
    ]);
    commit(&sandbox);
    check(&sandbox, "").ok().prints("1 old error");
    sandbox.replace("p.yaml", "values: [dev]", "values: [dev, prod]");
    check(&sandbox, "").exits(1).prints("1 new error");

    sandbox.replace("p.yaml", "values: [dev, prod]", "values: [none]");
    sandbox.replace("p.yaml", "hub fail", "hub nope");
    shell(&sandbox, "git commit -qam two");
    sandbox.replace("p.yaml", "values: [none]", "values: [prod]");
    check(&sandbox, "").exits(1).prints("1 new error");
}

#[test]
fn the_plan_fails_only_on_the_kinds_that_are_named() {
    let cases = [
        ("sed -i s/hello/bye/ prod/*.yaml", [0, 0, 0]),
        ("rm -r prod", [1, 0, 0]),
        (
            "sed -i \"s/hello/'{{hub nope hub}}'/\" prod/*.yaml",
            [0, 1, 0],
        ),
        (
            "printf '\\nhubs: {a: [prod]}' >> .policy-generator.yaml",
            [0, 0, 1],
        ),
    ];
    for (edit, statuses) in cases {
        let sandbox = committed();
        shell(&sandbox, edit);
        diff(&sandbox, &[]).exits(1);
        let status = |kind| diff(&sandbox, &["--fail-on", kind]).code.unwrap();
        assert_eq!(
            ["deletions", "breaks", "undetermined"].map(status),
            statuses,
            "{edit}"
        );
    }
}

#[test]
fn migrate_fails_on_a_generator_that_does() {
    let sandbox = Sandbox::with_generator(&policies(
        "{name: p, manifests: [{path: cm.yaml}], placement: {clusterSelecter: {a: b}}}",
    ));
    sandbox
        .run(&["migrate"])
        .exits(1)
        .says("clusterSelecter")
        .never_shows("Nothing to migrate");
    sandbox.write("gen.yaml", policies("{name: p"));
    sandbox.run(&["migrate"]).exits(1).says("yaml-syntax");
}
