//! `install`, `schema`, `completions` and `krm-fn.yaml`.

use std::fs;

use crate::support::*;
use policy_generator::generate::config::schema::openapi_schema;
use serde_json::json;

const PLUGIN_PATH: &str = "policy.open-cluster-management.io/v1/policygenerator/PolicyGenerator";

#[test]
fn another_program_is_replaced_only_by_force() {
    let sandbox = Sandbox::new(&[]);
    let target = sandbox
        .home()
        .join(".config/kustomize/plugin")
        .join(PLUGIN_PATH);
    sandbox
        .run(&["install"])
        .ok()
        .prints(&format!("installed: {}", target.display()));
    sandbox.run(&["install"]).ok().prints("already installed");
    fs::write(&target, "#!/bin/sh\n").unwrap();
    sandbox.run(&["install"]).refused().says("--force");
    assert_eq!(fs::read(&target).unwrap(), b"#!/bin/sh\n");
    sandbox
        .run(&["install", "--force"])
        .ok()
        .prints("replaced another program");
    assert!(fs::read(&target).unwrap() == fs::read(BINARY).unwrap());
}

#[test]
fn an_existing_plugin_home_is_not_shadowed() {
    let sandbox = Sandbox::new(&[]);
    fs::create_dir_all(sandbox.home().join("kustomize/plugin")).unwrap();
    run(
        sandbox
            .command(&["install"])
            .env("XDG_CONFIG_HOME", sandbox.path("xdg")),
        "",
    )
    .ok()
    .prints("home/kustomize/plugin");
    run(
        sandbox
            .command(&["install"])
            .env("KUSTOMIZE_PLUGIN_HOME", sandbox.path("own")),
        "",
    )
    .ok();
    assert!(sandbox.path("own").join(PLUGIN_PATH).is_file());
}

#[test]
fn the_schema_takes_the_examples_and_refuses_mistakes() {
    let schema = Sandbox::new(&[]).run(&["schema"]).ok().json();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let files = files_below(&repository("examples"))
        .into_iter()
        .chain(files_below(&repository("testdata")));
    for (path, text) in files
        .filter(|(path, _)| path.ends_with("/policy-generator.yaml") && !path.contains("errors"))
    {
        for document in objects(&String::from_utf8(text).unwrap()) {
            validator
                .validate(&document)
                .unwrap_or_else(|error| panic!("{path}: {error}"));
        }
    }
    for policy in [
        "{nmae: a}",
        "{severity: hgih}",
        "{disabled: maybe}",
        "{manifests: [{hubTemplateOptions: {}}]}",
    ] {
        assert!(
            !validator.is_valid(&objects(&policies(policy))[0]),
            "{policy}"
        );
    }
    assert!(
        schema["properties"]["policies"]["items"]["properties"]["severity"]["description"]
            .is_string()
    );
}

#[test]
fn the_function_definition_has_the_current_schema() {
    let path = repository("krm-fn.yaml");
    let mut definition = objects(&fs::read_to_string(&path).unwrap()).remove(0);
    assert_eq!(definition["kind"], "KRMFunctionDefinition");
    definition["spec"]["versions"][0]["schema"] = json!({ "openAPIV3Schema": openapi_schema() });
    assert_golden(&path, &serde_yaml::to_string(&definition).unwrap());
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        Sandbox::new(&[])
            .run(&["completions", shell])
            .ok()
            .prints("migrate")
            .prints("inventory");
    }
}
