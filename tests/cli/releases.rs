//! What policies may use on each release of ACM.

use crate::support::policy_text::*;
use crate::support::*;

fn with_value(text: &str) -> String {
    simple_policy(
        "p",
        &must_have(&config_map("a", &format!("k: '{text}'"))),
        "",
    )
}

#[test]
fn what_a_release_lacks_is_an_error_there_and_a_line_of_the_summary_without_one() {
    let selecting = entry("musthave, objectSelector: {}", &config_map("a", ""));
    let cases = [
        (
            with_value("{{hub trimPrefix \"a\" \"ab\" hub}}"),
            "trimPrefix",
            16,
        ),
        (
            with_value("{{hub splitList \"a\" \"\" | len hub}}"),
            "splitList",
            14,
        ),
        (
            with_value("{{ splitList \"a\" \"\" | len }}"),
            "splitList",
            13,
        ),
        (
            with_value("{{ if false }}{{ nospace \"\" }}{{ end }}"),
            "nospace",
            16,
        ),
        (with_value("{{ .ObjectName }}"), "ObjectName", 13),
        (simple_policy("p", &selecting, ""), "objectSelector", 13),
    ];
    for (policy, cause, minor) in cases {
        let sandbox = Sandbox::new(&[("p.yaml", &policy)]);
        let needs = format!("the sources need ACM 2.{minor}");
        sandbox.run(&["check"]).ok().prints(&needs).prints(cause);
        sandbox.write(".policy-generator.yaml", format!("acmVersion: 2.{minor}"));
        sandbox.run(&["check"]).ok().never_shows("need");
        sandbox.write(
            ".policy-generator.yaml",
            format!("acmVersion: v2.{}.3", minor - 1),
        );
        sandbox
            .run(&["check"])
            .exits(1)
            .prints(cause)
            .prints("1 error");
    }
    let sandbox = Sandbox::new(&[("p.yaml", &with_value("{{ trim \"toYaml\" }}"))]);
    sandbox.run(&["check"]).ok().never_shows("need");
    sandbox.write(".policy-generator.yaml", "acmVersion: latest");
    sandbox
        .run(&["check"])
        .says("is no release of ACM")
        .says(".policy-generator.yaml:1");
}

#[test]
fn the_earlier_of_the_export_and_the_setting_counts_in_every_command() {
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    let group = "apiVersion: generator.policy.open-cluster-management.io/v2";
    let policy =
        with_value("{{hub nospace \"a b\" hub}}") + &placed("dev", &on_env("dev"), &["p"], "");
    let sandbox = Sandbox::new(&[
        ("p.yaml", &policy),
        (".policy-generator.yaml", "acmVersion: \"2.16\""),
    ]);
    for (release, status) in [("2.16.1", 0), ("2.15.0", 1)] {
        let coverage = format!(
            "{{{group}, kind: ExportCoverage, metadata: {{name: c}}, hub: true, acmVersion: {release}}}"
        );
        let end = format!("{{{group}, kind: ExportEnd, metadata: {{name: end}}}}");
        sandbox.write("fleet.yaml", stream(&[&coverage, &fleet, &end]));
        for command in ["check p.yaml", "resolve p.yaml --cluster dev-1"] {
            let words = format!("{command} --inventory fleet.yaml");
            sandbox.run(&Vec::from_iter(words.split(' '))).exits(status);
        }
    }
}

#[test]
fn explain_knows_the_template_functions() {
    let output = Sandbox::new(&[]).run(&["explain", "toYaml"]).ok();
    output
        .prints("On the hub: from ACM 2.14")
        .prints("On a cluster: from ACM 2.13");
}
