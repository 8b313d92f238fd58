//! `test`: golden files and expectations.

use crate::repository::{SETTINGS, motd, two_builds};
use crate::support::*;

const GOLDEN: &str = ".policy-generator/golden/prod/kustomization.golden";
const SECRET: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: n}, stringData: {k: hunter1}}";

fn updated() -> Sandbox {
    let sandbox = two_builds();
    sandbox.run(&["test", "--update"]).ok();
    sandbox
}

#[test]
fn a_golden_file_must_exist_and_mean_the_same() {
    let sandbox = two_builds();
    sandbox.run(&["test"]).exits(1).prints("has no golden file");
    sandbox.run(&["test", "--update"]).ok();
    let respelt = sandbox.read(GOLDEN).replace("hello", "'hello'");
    sandbox.write(GOLDEN, format!("\u{feff}{}", respelt.replace('\n', "\r\n")));
    let before = sandbox.files();
    sandbox
        .run(&["test", "--update"])
        .ok()
        .prints("2 golden files");
    assert!(before == sandbox.files());

    sandbox.replace("prod/cm.yaml", "hello", "bye");
    sandbox.run(&["test", "dev"]).ok();
    let output = sandbox.run(&["test"]).exits(1);
    output.prints("@ ConfigMap ops/motd: data.text\n    - hello\n    + bye\n");
}

#[test]
fn the_golden_file_of_a_build_that_is_gone_fails_until_it_is_deleted() {
    let sandbox = updated();
    std::fs::remove_dir_all(sandbox.path("prod")).unwrap();
    sandbox.run(&["test", "dev", "--update"]).ok();
    sandbox.run(&["test"]).exits(1).prints("is stale");
    sandbox.run(&["test", "--update"]).ok();
    assert!(!sandbox.path(".policy-generator/golden/prod").exists());
}

#[test]
fn an_error_in_one_build_costs_only_its_own_golden_file() {
    let sandbox = updated();
    sandbox.replace("prod/cm.yaml", "hello", "bye");
    sandbox.write("dev/cm.yaml", "kind: [");
    let broken = GOLDEN.replace("prod", "dev");
    let before = sandbox.read(&broken);
    let output = sandbox.run(&["test", "--update", "--junit", "results.xml"]);
    output.exits(1).says("yaml-syntax");
    assert_eq!(sandbox.read(&broken), before);
    assert!(sandbox.read(GOLDEN).contains("bye"));
    assert!(sandbox.read("results.xml").contains("errors=\"1\""));
}

#[test]
fn a_golden_file_is_the_same_whatever_a_secret_s_value() {
    let raw = format!("object-templates-raw: |\n  - objectDefinition: {SECRET}\n");
    let made = "secretGenerator: [{name: login, literals: [password=hunter1]}]";
    let user = "{apiVersion: v1, kind: Pod, metadata: {name: p}, \
        spec: {volumes: [{name: v, secret: {secretName: login}}]}}";
    let local = made.replace(
        "}]",
        ", options: {annotations: {config.kubernetes.io/local-config: 'true'}}}]",
    );
    let cases = [
        ("prod/cm.yaml", SECRET.to_string()),
        ("prod/cm.yaml", raw),
        ("prod/kustomization.yaml", made.into()),
        ("prod/kustomization.yaml", local),
    ];
    for (file, text) in cases {
        let sandbox = two_builds();
        sandbox.write("prod/pod.yaml", user);
        let lists = "generators: [gen.yaml]\nresources: [pod.yaml]\n";
        let start = if file.contains("kustomization") {
            lists
        } else {
            ""
        };
        sandbox.write(file, format!("{start}{text}"));
        sandbox.run(&["test", "--update"]).ok();
        let first = sandbox.read(GOLDEN);
        assert!(first.contains("(hidden)"), "{first}");
        sandbox.replace(file, "hunter1", "hunter2");
        sandbox.run(&["test"]).ok();
        std::fs::remove_file(sandbox.path(GOLDEN)).unwrap();
        sandbox.run(&["test", "--update"]).ok();
        assert_eq!(sandbox.read(GOLDEN), first);
    }
}

#[test]
fn a_golden_file_still_says_where_a_secret_is_read_from() {
    let sandbox = two_builds();
    let reference = r#"'{{hub fromSecret "" "first" "key" hub}}'"#;
    sandbox.write("prod/cm.yaml", SECRET.replace("hunter1", reference));
    sandbox.run(&["test", "--update"]).ok();
    sandbox.replace("prod/cm.yaml", "first", "second");
    sandbox.run(&["test"]).exits(1).prints("\"second\"");
}

#[test]
fn the_digests_of_version_1_count_until_an_update_removes_them() {
    let sandbox = Sandbox::copy_of("testdata/golden-1");
    let file = ".policy-generator/golden/shop/kustomization.golden";
    sandbox.replace("shop/secret.yaml", "example", "another");
    sandbox.run(&["test"]).exits(1).never_shows("another");
    sandbox.replace("shop/secret.yaml", "another", "example");
    sandbox.run(&["test"]).ok().says("--update` removes them");
    sandbox.run(&["test", "--update"]).ok();
    assert!(sandbox.read(file).contains("password: (hidden)\n"));
    sandbox.run(&["test"]).ok().never_shows("digests");
}

#[test]
fn golden_files_of_version_2_pass() {
    Sandbox::copy_of("testdata/golden-2").run(&["test"]).ok();
}

#[test]
fn no_golden_file_is_written_through_a_link() {
    let sandbox = two_builds();
    sandbox.write("elsewhere/kept", "");
    std::os::unix::fs::symlink("elsewhere", sandbox.path(".policy-generator")).unwrap();
    sandbox
        .run(&["test", "--update"])
        .exits(1)
        .says("is a link");
    assert!(!sandbox.path("elsewhere/golden").exists());
}

#[test]
fn golden_files_of_the_first_format_still_pass() {
    let sandbox = Sandbox::copy_of("testdata/golden-1");
    sandbox
        .run(&["test"])
        .ok()
        .prints("2 golden files and 1 expectation");
    sandbox.replace("shop/secret.yaml", "example", "another");
    sandbox.run(&["test"]).exits(1);
}

#[test]
fn only_a_certain_answer_meets_an_expectation() {
    let sandbox = two_builds();
    let fields = "placement: {labelSelector: env=prod}, enforcementPlacement: {labelSelector: env}";
    sandbox.write("prod/gen.yaml", motd("policies", fields));
    let count = motd("policies", "placement: {placementName: unknown}");
    sandbox.write("dev/gen.yaml", count.replace("motd", "unsure"));
    sandbox.write("good.yaml", CONFIG_MAP);
    sandbox.write("bad.yaml", CONFIG_MAP.replace("hello", "bye"));
    sandbox.write(
        "other.yaml",
        "{apiVersion: v1, kind: Node, metadata: {name: a}}",
    );
    sandbox.run(&["test", "--update"]).ok();
    let cases = [
        ("motd, reaches: [prod-1]", "good", ""),
        ("policies/motd, neverReaches: env=dev", "good", ""),
        ("motd, enforcedOnlyOn: env=prod", "good", ""),
        ("motd, compliesOn: [prod-1]", "good", ""),
        (
            "motd, reaches: env=prod",
            "good",
            "on prod-2 (in prod), it is absent",
        ),
        ("motd, neverReaches: [prod-1]", "good", "it is enforced"),
        ("motd, enforcedOnlyOn: []", "good", "it is enforced"),
        ("motd, compliesOn: [prod-1]", "bad", "it is NonCompliant"),
        ("motd, compliesOn: [prod-1]", "other", "it is Undetermined"),
        ("motd, compliesOn: [dev-1]", "good", "without an export"),
        ("unsure, reaches: [dev-1]", "good", "it is undetermined"),
        (
            "unsure, neverReaches: [dev-1]",
            "good",
            "it is undetermined",
        ),
        (
            "modt, neverReaches: [dev-1]",
            "good",
            "did you mean `motd`?",
        ),
        ("motd, neverReaches: [dev-9]", "good", "no cluster `dev-9`"),
        ("motd, neverReaches: dev-1", "good", "matches no cluster"),
        (
            "motd, build: dev, neverReaches: [dev-1]",
            "good",
            "that build has no such",
        ),
    ];
    for (expectation, export, failure) in cases {
        let settings = format!(
            "inventory: hub.yaml\nspokes: {{prod-1: {export}.yaml}}\n\
             expect: [{{policy: {expectation}}}]"
        );
        sandbox.write(SETTINGS, settings);
        let status = i32::from(!failure.is_empty());
        sandbox
            .run(&["test", "--update"])
            .prints(failure)
            .exits(status);
    }
    sandbox.write(SETTINGS, "expect: [{policy: motd, neverReaches: [dev-1]}]");
    sandbox
        .run(&["test"])
        .exits(1)
        .prints("without `inventory`");
}

#[test]
fn a_claim_that_names_no_cluster_is_an_error_beside_a_valid_one() {
    let sandbox = two_builds();
    for claim in ["reaches", "neverReaches", "enforcedOnlyOn", "compliesOn"] {
        let valid = if claim == "reaches" {
            "neverReaches"
        } else {
            "reaches"
        };
        for value in ["", "\n      # - dev-1", "null", "~", "' '", "[]", "[~]"] {
            if (claim, value) == ("enforcedOnlyOn", "[]") {
                continue;
            }
            let settings =
                format!("expect:\n  - policy: motd\n    {claim}: {value}\n    {valid}: [prod-1]\n");
            sandbox.write(SETTINGS, settings);
            sandbox
                .run(&["test"])
                .says("error[invalid-value]")
                .says(".policy-generator.yaml:3:")
                .says("write a list of names");
        }
    }
}

#[test]
fn junit_keeps_users_text_as_text() {
    let sandbox = updated();
    sandbox.replace("prod/cm.yaml", "hello", "\"</failure>&\\e\"");
    sandbox.run(&["test", "--junit", "results.xml"]).exits(1);
    let xml = sandbox.read("results.xml");
    assert!(
        xml.contains(r#"name="golden file" tests="2" failures="1""#),
        "{xml}"
    );
    assert!(
        xml.contains("&lt;/failure&gt;&amp;") && !xml.contains('\x1b'),
        "{xml}"
    );
}

#[test]
fn a_directory_is_tested_through_the_builds_that_read_it() {
    let sandbox = two_builds();
    sandbox.write("all/kustomization.yaml", "resources: [../prod]");
    sandbox.run(&["test", "--update"]).ok();
    sandbox.write(SETTINGS, "expect: [{policy: renamed, reaches: [prod-1]}]");
    let output = sandbox.run(&["test", "prod"]).ok().prints("1 golden file");
    output.says("1 expectation about no policy of these builds");
    sandbox.replace("prod/cm.yaml", "hello", "bye");
    sandbox
        .run(&["test", "prod/cm.yaml"])
        .exits(1)
        .prints("FAILED all");
}

#[test]
fn settings_that_are_not_read_are_named() {
    let sandbox = updated();
    sandbox.write("prod/.policy-generator.yaml", "");
    sandbox
        .run(&["test"])
        .ok()
        .says("`prod/.policy-generator.yaml` is not read");
    sandbox.write(".policy-generator.yml", "");
    sandbox.run(&["test"]).exits(1).says("rename it");
}
