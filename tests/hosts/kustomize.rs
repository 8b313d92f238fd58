//! As a plugin and a function under kustomize and kubectl, and handing directories over to them.

use std::os::unix::fs::PermissionsExt;

use policy_generator::{map, yaml};
use serde_json::json;

use crate::support::*;

const BUILD: [&str; 2] = ["build", "--enable-alpha-plugins"];

/// A kustomization with this field is never built in process.
const HANDED_OVER: &str = "vars: []";

fn installed(sandbox: Sandbox) -> Sandbox {
    sandbox.run(&["install"]).ok();
    sandbox
}

fn with_manifest_directory(kustomization: &str) -> Sandbox {
    let sandbox = Sandbox::with_generator(&policies(
        "{name: a, manifests: [{path: app}]}, {name: b, manifests: [{path: app/}]}",
    ));
    sandbox.write("app/kustomization.yaml", kustomization);
    sandbox.write(
        "app/cm.yaml",
        format!("{CONFIG_MAP}---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: ops}}}}"),
    );
    sandbox
}

fn program_path(name: &str) -> String {
    Sandbox::new(&[])
        .host("sh", &["-c", "command -v \"$0\"", name])
        .ok()
        .stdout
        .trim()
        .into()
}

#[test]
fn the_examples_give_the_same_objects_in_every_host() {
    for example in ["basic", "legacy-selectors", "name-suffix", "fleet/after"] {
        let sandbox = installed(Sandbox::copy_of(&format!("examples/{example}")));
        let expected = sandbox
            .host("kustomize", &BUILD)
            .ok()
            .prints("kind: Policy\n")
            .objects();
        assert_eq!(
            sandbox
                .host("kubectl", &["kustomize", "--enable-alpha-plugins"])
                .ok()
                .objects(),
            expected,
            "{example}"
        );
        assert_eq!(
            sandbox.host(BINARY, &["build"]).ok().objects(),
            expected,
            "{example}"
        );
    }
}

#[test]
fn the_function_runs_only_with_enable_exec() {
    let sandbox = Sandbox::copy_of("examples/kustomize-function");
    let objects = sandbox
        .host("kustomize", &[&BUILD[..], &["--enable-exec"]].concat())
        .ok()
        .prints("- \"4.10\"")
        .objects();
    assert_eq!(
        sandbox
            .run(&["build"])
            .ok()
            .says("warning[function-skipped]")
            .objects(),
        objects
    );
    assert_eq!(sandbox.host("kustomize", &BUILD).ok().stdout, "");
    sandbox.write(
        "kustomization.yaml",
        "resources: [namespace.yaml]\ntransformers: [policy-generator.yaml]",
    );
    sandbox
        .host("kustomize", &[&BUILD[..], &["--enable-exec"]].concat())
        .ok()
        .prints("kind: Namespace\nmetadata")
        .prints("kind: Policy\n");
    sandbox
        .host(BINARY, &["build"])
        .refused()
        .says("--enable-exec");
}

#[test]
fn a_name_suffix_keeps_bindings_intact() {
    let objects = Sandbox::copy_of("examples/name-suffix")
        .run(&["build"])
        .ok()
        .objects();
    let binding = find(&objects, "PlacementBinding", "binding-baseline-staging");
    find(
        &objects,
        "Placement",
        binding["placementRef"]["name"].as_str().unwrap(),
    );
    let set = find(
        &objects,
        "PolicySet",
        binding["subjects"][0]["name"].as_str().unwrap(),
    );
    find(
        &objects,
        "Policy",
        set["spec"]["policies"][0].as_str().unwrap(),
    );
}

#[test]
fn the_users_own_text_and_lines_survive_kustomize() {
    let text = policies(
        "\n  {name: a, manifests: [{path: cm.yaml}],\n   placement: {labelSelector: {v: 4.10, r: \
         007, d: 2026-03-01}}}",
    );
    let sandbox = installed(Sandbox::new(&[
        ("sub/gen.yaml", &text),
        ("sub/cm.yaml", CONFIG_MAP),
        ("sub/kustomization.yaml", "generators: [gen.yaml]"),
    ]));
    let build = || sandbox.host("kustomize", &[&BUILD[..], &["sub"]].concat());
    build()
        .ok()
        .prints("- \"4.10\"")
        .prints("- \"007\"")
        .prints("- \"2026-03-01\"");
    sandbox.write("sub/configs/gen.yaml", &text);
    sandbox.write(
        "sub/configs/kustomization.yaml",
        "resources: [gen.yaml]\nnamePrefix: x-",
    );
    sandbox.write("sub/kustomization.yaml", "generators: [configs]");
    build().ok().prints("- \"4.10\"");
    sandbox.replace("sub/configs/gen.yaml", "r: 007", "r: a b");
    build().refused().says("--> sub/configs/gen.yaml:8:");
    sandbox.replace("sub/configs/gen.yaml", "r: a b", "r: ");
    build().refused().says("`r` has no value");
    let patch = "patches: [{target: {kind: PolicyGenerator}, patch: '[{\"op\": \"add\", \
        \"path\": \"/policies/0/placement/labelSelector/r\", \"value\": 1.10}]'}]";
    sandbox.write(
        "sub/configs/kustomization.yaml",
        format!("resources: [gen.yaml]\n{patch}"),
    );
    build().refused().says("its spelling is lost");
}

#[test]
fn a_directory_goes_to_kustomize_once_and_keeps_file_order() {
    let sandbox = with_manifest_directory(&format!(
        "resources: [cm.yaml]\nnamePrefix: x-\n{HANDED_OVER}"
    ));
    let output = sandbox.host(BINARY, &["--debug", "gen.yaml"]).ok();
    assert_eq!(output.stderr.matches("debug: running").count(), 1);
    let names: Vec<_> = wrapped(&output.objects()[1])
        .iter()
        .map(|object| object["metadata"]["name"].clone())
        .collect();
    assert_eq!(names, ["x-motd", "ops"]);
    let with_kubectl = run(
        sandbox
            .program(BINARY, &["--debug", "gen.yaml"])
            .env("POLICY_GEN_KUSTOMIZE", "kubectl"),
        "",
    );
    assert_eq!(with_kubectl.ok().says("kubectl\" on").stdout, output.stdout);
}

#[test]
fn the_parent_kustomize_is_found_with_nothing_on_path() {
    let kustomization = format!("resources: [cm.yaml]\nnamePrefix: x-\n{HANDED_OVER}");
    let sandbox = installed(with_manifest_directory(&kustomization));
    // kustomize hides what its plugin says, so this shows that the directory needs a program.
    sandbox.run(&["gen.yaml"]).refused().says("needs kustomize");
    let mut build = sandbox.program(&program_path("kustomize"), &BUILD);
    run(build.env("PATH", ""), "").ok().prints("name: x-motd");
}

#[test]
fn helm_runs_only_when_enabled() {
    let sandbox = with_manifest_directory(
        "helmCharts: [{name: motd, releaseName: r, valuesInline: {text: from-helm}}]",
    );
    sandbox.write(
        "app/charts/motd/Chart.yaml",
        "apiVersion: v2\nname: motd\nversion: 1.0.0",
    );
    sandbox.write("app/charts/motd/values.yaml", "text: default");
    sandbox.write(
        "app/charts/motd/templates/cm.yaml",
        CONFIG_MAP.replace("hello", "{{ .Values.text }}"),
    );
    sandbox
        .host(BINARY, &["gen.yaml"])
        .refused()
        .says("POLICY_GEN_ENABLE_HELM=true")
        .says("app/kustomization.yaml:1");
    run(
        sandbox
            .program(BINARY, &["--debug", "gen.yaml"])
            .env("POLICY_GEN_ENABLE_HELM", "true"),
        "",
    )
    .ok()
    .says("debug: running")
    .prints("text: from-helm");
}

#[test]
fn a_build_that_is_handed_over_shows_findings_and_runs_no_other_plugin() {
    let sandbox = Sandbox::with_generator(&policies(
        "{name: a, remediationAction: enforce, manifests: [{path: cm.yaml}]}",
    ));
    sandbox.write(
        "kustomization.yaml",
        format!("generators: [gen.yaml]\nnamePrefix: x-\n{HANDED_OVER}"),
    );
    sandbox
        .host(BINARY, &["build", "--debug"])
        .ok()
        .says("debug: running")
        .prints("name: x-a")
        .says("warning[every-cluster]")
        .says("--> gen.yaml:6:");
    let other = sandbox
        .home()
        .join(".config/kustomize/plugin/example.com/v1/other/Other");
    sandbox.write(other.to_str().unwrap(), "#!/bin/sh\ntouch ran\n");
    std::fs::set_permissions(other, std::fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.write(
        "kustomization.yaml",
        "generators: [gen.yaml, '{apiVersion: example.com/v1, kind: Other, metadata: {name: o}}']",
    );
    sandbox
        .host(BINARY, &["build", "--debug"])
        .refused()
        .says("error[kustomize-failed]");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn any_string_reads_back_with_kubectl_s_yaml_1_1() {
    let holders = yaml::Node::list(awkward_strings(8000).iter().map(|text| holder_of(text)));
    let object = map! {
        "apiVersion" => "example.com/v1",
        "kind" => "Strings",
        "metadata" => map! { "name" => "s" },
        "spec" => &holders,
    };
    let sandbox = Sandbox::new(&[("strings.yaml", &yaml::emit(&object))]);
    let read = sandbox
        .host(
            "kubectl",
            &[
                "annotate",
                "--local",
                "-f",
                "strings.yaml",
                "a=b",
                "-o",
                "json",
            ],
        )
        .ok()
        .json();
    assert_eq!(items(&read["spec"]).len(), holders.items().len());
    for (read, written) in items(&read["spec"]).iter().zip(holders.items()) {
        assert_eq!(*read, json!(written));
    }
}

#[test]
fn a_template_s_name_is_checked_after_a_hand_over() {
    let sandbox = with_manifest_directory("resources: [cm.yaml]");
    sandbox.write(
        "app/cm.yaml",
        "{apiVersion: policy.open-cluster-management.io/v1, kind: CertificatePolicy, metadata: \
         {name: Bad_Name}}",
    );
    let mut command = sandbox.program(BINARY, &["--debug", "gen.yaml"]);
    let output = run(command.env("POLICY_GEN_FORCE_KUSTOMIZE", "true"), "");
    output
        .refused()
        .says("debug: running")
        .says("`Bad_Name` is not a valid CertificatePolicy name");
}

#[test]
fn check_finds_the_user_s_lines_behind_a_build_that_is_handed_over() {
    let sandbox = Sandbox::new(&[
        (
            "base/gen.yaml",
            &policies("{name: a, manifests: [{path: cm.yaml}]}"),
        ),
        (
            "base/cm.yaml",
            &CONFIG_MAP.replace("name: motd", "name: Motd"),
        ),
        ("base/kustomization.yaml", "generators: [gen.yaml]"),
        (
            "prod/kustomization.yaml",
            "resources: [../base]\nnameSuffix: -prod",
        ),
    ]);
    let mut command = sandbox.program(BINARY, &["check", "--debug"]);
    let output = run(command.env("POLICY_GEN_FORCE_KUSTOMIZE", "true"), "")
        .exits(1)
        .says("debug: running");
    output
        .prints("--> base/cm.yaml:4:")
        .prints("--> prod/kustomization.yaml:2:")
        .prints("renames the Placement `placement-a` to `placement-a-prod`")
        .prints("1 error, 1 warning");
}

#[test]
fn check_reports_every_generator_although_kustomize_stops_at_the_first() {
    let sandbox = Sandbox::new(&[("kustomization.yaml", "generators: [a.yaml, b.yaml]")]);
    for name in ["a", "b"] {
        let generator = policies(&format!(
            "{{name: {name}, manifests: [{{path: gone-{name}.yaml}}]}}"
        ));
        sandbox.write(
            &format!("{name}.yaml"),
            generator.replace("name: gen", &format!("name: {name}")),
        );
    }
    let mut command = sandbox.program(BINARY, &["check", "--debug"]);
    let output = run(command.env("POLICY_GEN_FORCE_KUSTOMIZE", "true"), "")
        .exits(1)
        .says("debug: running");
    output
        .prints("gone-a.yaml")
        .prints("gone-b.yaml")
        .prints("2 errors");
}
