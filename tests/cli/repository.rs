//! Commands at the root of a repository, its settings, and what CI reads.

use serde_json::{Value, json};

use crate::support::policy_text::WHOLE_CLUSTER;
use crate::support::*;

/// A generator of the policy `motd` in a namespace.
pub fn motd(namespace: &str, fields: &str) -> String {
    generator(&format!(
        "policyDefaults: {{namespace: {namespace}}}\n\
         policies:\n- {{name: motd, manifests: [{{path: cm.yaml}}], {fields}}}\n"
    ))
}

/// The builds `dev` and `prod`, each with its own version of one policy, and an inventory.
pub fn two_builds() -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    for env in ["dev", "prod"] {
        let placement = format!("placement: {{labelSelector: env={env}}}");
        sandbox.write(&format!("{env}/gen.yaml"), motd("policies", &placement));
        sandbox.write(&format!("{env}/cm.yaml"), CONFIG_MAP);
        sandbox.write(
            &format!("{env}/kustomization.yaml"),
            "generators: [gen.yaml]\n",
        );
    }
    let inventory = std::fs::read(repository("examples/fleet/inventory.yaml")).unwrap();
    sandbox.write("hub.yaml", inventory);
    sandbox.write(SETTINGS, "inventory: hub.yaml\n");
    sandbox
}

pub const SETTINGS: &str = ".policy-generator.yaml";

fn builds_in(list: &Value) -> Vec<&str> {
    let builds = items(list).iter().map(|it| it["build"].as_str().unwrap());
    builds.collect()
}

#[test]
fn separate_builds_stay_separate() {
    let sandbox = two_builds();
    let preview = sandbox.run(&["preview", "--format=json"]).ok().json();
    assert_eq!(builds_in(&preview["policies"]), ["dev", "prod"]);
    assert_eq!(preview["policies"][1]["clusters"][0]["name"], "prod-1");
    assert_eq!(preview["findings"], json!([]));
    sandbox
        .run(&["preview"])
        .ok()
        .prints("policies/motd (in prod)");

    let resolved = sandbox.run(&["resolve", "--cluster=dev-1", "--format=json"]);
    assert_eq!(builds_in(&resolved.ok().json()["policies"]), ["dev"]);

    sandbox.write("empty.yaml", WHOLE_CLUSTER);
    let spokes = ["--spoke=prod-1=empty.yaml", "--spoke=dev-1=empty.yaml"];
    let judged = sandbox.run(&[&["dry-run", "--format=json"], &spokes[..]].concat());
    assert_eq!(
        builds_in(&judged.exits(1).json()["results"]),
        ["dev", "prod"]
    );
}

#[test]
fn build_prints_several_builds_only_if_one_hub_could_take_them() {
    let sandbox = two_builds();
    sandbox
        .run(&["build"])
        .refused()
        .says("each have their own Placement");
    sandbox.write("dev/gen.yaml", motd("other", ""));
    let output = sandbox.run(&["build"]).ok().prints("---\n# build: prod\n");
    assert_eq!(output.objects().len(), 6);
}

#[test]
fn a_changed_file_stands_for_each_build_that_reads_it() {
    let sandbox = two_builds();
    sandbox.write("dev/kustomization.yaml", "resources: [../base]\n");
    sandbox.write(
        "prod/kustomization.yaml",
        "{resources: [../base], nameSuffix: -P}",
    );
    sandbox.write("base/kustomization.yaml", "generators: [gen.yaml]\n");
    sandbox.write(
        "base/gen.yaml",
        motd("policies", "").replace("cm.yaml", "parts"),
    );
    sandbox.write("base/parts/cm.yaml", CONFIG_MAP);
    for env in ["dev", "prod"] {
        std::fs::remove_file(sandbox.path(&format!("{env}/gen.yaml"))).unwrap();
    }
    // Only the overlay `prod` gives an invalid name.
    for file in [
        "base/parts/cm.yaml",
        "base/gen.yaml",
        "base/kustomization.yaml",
        SETTINGS,
    ] {
        sandbox
            .run(&["check", file])
            .exits(1)
            .prints("invalid-name");
    }
    sandbox
        .run(&["check", "dev/kustomization.yaml", "dev/cm.yaml"])
        .ok()
        .prints("no policy is built from it: dev/cm.yaml\nchecked 1 generator");
}

#[test]
fn changed_files_may_be_deleted_ones_or_no_yaml_at_all() {
    let sandbox = two_builds();
    sandbox.write(
        "README.md",
        format!("Like this: [\n```\n{}```", policies("")),
    );
    sandbox.run(&["check", "README.md"]).ok();
    std::fs::remove_file(sandbox.path("dev/cm.yaml")).unwrap();
    let output = sandbox.run(&["check", "dev/cm.yaml"]).exits(1);
    output
        .prints("dev/gen.yaml:")
        .prints("checked 2 generators");
}

#[test]
fn a_generator_with_a_slip_in_its_kind_is_found() {
    let sandbox = two_builds();
    let generator = motd("other", "").replace("PolicyGenerator", "PolicyGenerater");
    sandbox.write("alone/gen.yaml", generator);
    let output = sandbox.run(&["check"]).exits(1);
    output.prints("did you mean `PolicyGenerator`?");
}

#[test]
fn settings_exclude_paths_and_allow_warnings() {
    let sandbox = two_builds();
    for env in ["dev", "prod"] {
        sandbox.write(
            &format!("{env}/gen.yaml"),
            motd(env, "remediationAction: enforce"),
        );
    }
    let cases = [
        ("", 2),
        ("exclude: [dev/]", 1),
        ("exclude: [./dev]", 1),
        ("allow: [every-cluster]", 0),
        ("allow: [no-effect]", 2),
        ("allow: [{code: every-cluster, paths: [prod]}]", 1),
        ("\u{feff}Allow:\r\n- Every-Cluster\r\n", 0),
    ];
    let built = sandbox.run(&["build", "dev"]).ok().stdout;
    for (settings, warnings) in cases {
        sandbox.write(SETTINGS, settings);
        let report = sandbox.run(&["check", "--format=json"]).ok().json();
        assert_eq!(report["warnings"], warnings, "{settings}");
        assert_eq!(sandbox.run(&["build", "dev"]).ok().stdout, built);
    }
}

#[test]
fn a_mistake_in_the_settings_has_its_line_and_stops_no_build() {
    let sandbox = two_builds();
    let cases = [
        ("exlude: [dev]", "did you mean `exclude`?"),
        ("allow: [yaml-syntax]", "not the code of a warning"),
        ("allow: [{code: no-effect, path: [a]}]", "unknown-field"),
        ("inventory: {a: b}", "is no path"),
        ("expect: [{policy: motd}]", "expects nothing"),
        (
            "expect: [{policy: motd, reaches: []}]",
            "does not name clusters",
        ),
        ("expect: [{policy: motd, neverReaches: }]", "has no value"),
        (
            "expect: [{policy: motd, reaches: 'a b'}]",
            "invalid-selector",
        ),
    ];
    for (settings, expected) in cases {
        sandbox.write(SETTINGS, settings);
        let output = sandbox.run(&["check"]).refused();
        output.says(expected).says(".policy-generator.yaml:1:");
        sandbox.run(&["build", "dev"]).ok();
    }
}

#[test]
fn the_schema_of_the_settings_takes_the_example_and_no_unknown_field() {
    let schema = Sandbox::new(&[]).run(&["schema", "--settings"]).ok().json();
    let page = std::fs::read_to_string(repository("docs/reference/repository.md")).unwrap();
    let example = page.split("```yaml\n").nth(1).unwrap().split("```").next();
    assert!(jsonschema::is_valid(&schema, &objects(example.unwrap())[0]));
    assert!(!jsonschema::is_valid(&schema, &json!({"exlude": []})));
}

/// Five generators with a legacy selector, in a git repository.
fn legacy_repository() -> Sandbox {
    let sandbox = Sandbox::new(&[(".git/HEAD", "")]);
    for index in 0..5 {
        let field = ["clusterSelector", "clusterSelectors"][index % 2];
        let placement = format!("placement: {{{field}: {{env: dev}}}}");
        sandbox.write(
            &format!("a b/{index}/gen.yaml"),
            motd(&format!("n{index}"), &placement),
        );
        sandbox.write(&format!("a b/{index}/cm.yaml"), CONFIG_MAP);
    }
    sandbox
}

#[test]
fn a_repeated_warning_is_one_entry_with_a_count() {
    let sandbox = legacy_repository();
    for format in ["--format=text", "--format=github"] {
        let output = sandbox.run(&["check", format]).ok().prints("(5 times)");
        assert_eq!(output.stdout.matches("legacy-placement").count(), 1);
        output.prints("0 errors, 5 warnings");
    }
    let report = sandbox.run(&["check", "--format=json"]).json();
    assert_eq!(items(&report["diagnostics"]).len(), 5);
}

#[test]
fn code_hosts_get_paths_from_the_top_of_the_repository() {
    let sandbox = legacy_repository();
    let check = |format| {
        let mut command = sandbox.command(&["check", format]);
        run(command.current_dir(sandbox.path("a b/3")), "").ok()
    };
    check("--format=github").prints("::warning file=a b/3/gen.yaml,line=7,");
    let run = &check("--format=sarif").json()["runs"][0];
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20b/3/gen.yaml");
    assert_eq!(place["region"]["startLine"], 7);
    assert_eq!(run["results"][0]["ruleId"], "legacy-placement");
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], "legacy-placement");
}
