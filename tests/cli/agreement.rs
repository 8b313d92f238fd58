//! `check`, `build` and `preview` give one answer on every example and golden case.

use std::collections::BTreeSet;

use policy_generator::diagnostic::Code;

use crate::codes::Case;
use crate::support::*;

/// What `check` may refuse although it builds, as one bad policy must not stop a whole sync.
const ONLY_IN_CHECK: [&str; 2] = ["error[policy-too-large]", "error[template-"];

/// Each error's heading, with its place.
fn errors(output: &Output) -> BTreeSet<String> {
    let text = [output.stderr.as_str(), &output.stdout].concat();
    let lines = Vec::from_iter(text.lines().chain([""]));
    let mut errors = BTreeSet::new();
    for pair in lines.windows(2) {
        if pair[0].starts_with("error[") {
            errors.insert(format!("{} {}", pair[0], pair[1].trim()));
        }
    }
    errors
}

/// Holds the three commands to one answer on a directory, and says whether it builds.
fn assert_agreement(name: &str, sandbox: &Sandbox) -> bool {
    let inventory = repository("examples/fleet/inventory.yaml");
    let options = [
        "--inventory",
        inventory.to_str().unwrap(),
        "--format",
        "json",
    ];
    let preview = |source| [&["preview", source][..], &options].concat();
    let (built, checked) = (sandbox.run(&["build"]), sandbox.run(&["check"]));
    let previewed = sandbox.run(&preview("."));

    let mut found = errors(&checked);
    assert_eq!(checked.code == Some(0), found.is_empty(), "{name}");
    found.retain(|error| !ONLY_IN_CHECK.iter().any(|code| error.starts_with(code)));
    assert_eq!(found, errors(&built), "{name}: check and build");
    assert_eq!(
        errors(&previewed),
        errors(&built),
        "{name}: preview and build"
    );
    assert_eq!(previewed.code, built.code, "{name}");
    if built.code != Some(0) {
        return false;
    }
    let of_output = sandbox.pipe(&preview("-"), &built.stdout).json();
    for part in ["policies", "clusters"] {
        assert!(of_output[part].is_array(), "{name}: {part}");
        assert_eq!(previewed.json()[part], of_output[part], "{name}: {part}");
    }
    let shipped = built
        .objects()
        .into_iter()
        .filter(|object| object["kind"] == "Policy");
    assert_eq!(
        shipped.count(),
        items(&of_output["policies"]).len(),
        "{name}"
    );
    true
}

#[test]
fn on_the_examples_and_golden_files() {
    let mut outcomes = Vec::new();
    for parent in ["examples", "testdata/cases"] {
        for path in files_below(&repository(parent)).into_keys() {
            let Some(directory) = path.strip_suffix("/policy-generator.yaml") else {
                continue;
            };
            let sandbox = Sandbox::copy_of(&format!("{parent}/{directory}"));
            // The expected output is no source.
            let _ = std::fs::remove_file(sandbox.path("expected.yaml"));
            if !sandbox.path("kustomization.yaml").exists() {
                sandbox.write(
                    "kustomization.yaml",
                    "generators: [policy-generator.yaml]\n",
                );
            }
            outcomes.push(assert_agreement(directory, &sandbox));
        }
    }
    assert!(outcomes.len() >= 15 && outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn on_the_case_of_each_code() {
    let mut compared = 0;
    for &code in Code::ALL {
        let case = Case::of(code);
        if case.sandbox.path("kustomization.yaml").exists() {
            assert_agreement(code.name(), &case.sandbox);
            compared += 1;
        }
    }
    assert!(compared >= 50);
}
