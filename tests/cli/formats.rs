//! Output for programs and for auditors.

use crate::support::policy_text::*;
use crate::support::*;

fn run_words(sandbox: &Sandbox, words: &str) -> Output {
    sandbox.run(&Vec::from_iter(words.split(' ')))
}

#[test]
fn a_run_that_fails_early_still_prints_its_format() {
    let policy = simple_policy("p", &must_have(&config_map("a", "")), "");
    for (settings, option, cause) in [
        ("inventory: gone.yaml", "", "gone.yaml"),
        ("inventori: x", "", "inventori"),
        ("{}", " -C gone", "gone"),
    ] {
        let sandbox = Sandbox::new(&[("p.yaml", &policy), (".policy-generator.yaml", settings)]);
        for command in [
            "check",
            "preview",
            "resolve --cluster a",
            "diff p.yaml p.yaml",
            "dry-run --spoke a=p.yaml",
        ] {
            let output = run_words(&sandbox, &format!("{command} --format json{option}"));
            assert_ne!(output.code, Some(0), "{command}");
            assert!(
                output.json()["diagnostics"].to_string().contains(cause),
                "{command}"
            );
            assert_ne!(output.json()["equal"], true);
        }
        let sarif = run_words(&sandbox, &format!("check --format sarif{option}"))
            .exits(1)
            .json();
        let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], ".policy-generator.yaml");
        let gitlab = run_words(&sandbox, &format!("check --format gitlab{option}"))
            .exits(1)
            .json();
        assert_eq!(gitlab[0]["location"]["path"], ".policy-generator.yaml");
        run_words(
            &sandbox,
            &format!("diff p.yaml p.yaml --format markdown{option}"),
        )
        .exits(2)
        .prints("There is no answer");
    }
    let sandbox = Sandbox::new(&[(".policy-generator.yaml", "inventori: x")]);
    run_words(&sandbox, "test --junit out.xml").exits(1);
    assert!(
        sandbox
            .read("out.xml")
            .contains("failures=\"0\" errors=\"1\"")
    );
    assert_eq!(
        run_words(&Sandbox::new(&[]), "preview --format json")
            .exits(2)
            .json()["diagnostics"][0]["code"],
        "cannot-run"
    );
}

#[test]
fn a_fingerprint_outlasts_a_move_and_is_unique() {
    let policies = ["a", "b"]
        .map(|name| simple_policy(name, &must_have(&config_map(name, "k: '{{ nope }}'")), ""))
        .concat();
    let sandbox = Sandbox::new(&[("p.yaml", &policies)]);
    let fingerprints = || {
        let report = run_words(&sandbox, "check --format gitlab").exits(1).json();
        Vec::from_iter(items(&report).iter().map(|it| it["fingerprint"].clone()))
    };
    let before = fingerprints();
    assert_ne!(before[0], before[1]);
    sandbox.write("p.yaml", format!("# moved\n{policies}"));
    assert_eq!(fingerprints(), before);
    let short = run_words(&sandbox, "check --format short").exits(1).stdout;
    assert!(
        short.starts_with("p.yaml:3:") && short.contains(": error: there is no function `nope`"),
        "{short}"
    );
}

#[test]
fn an_audit_has_each_policy_with_its_controls_and_no_formula() {
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    let items = "{name: p, manifests: [{path: cm.yaml}], standards: ['=1+1'], controls: ['a|\"b\"'], severity: High, \
        placement: {labelSelector: 'env in (dev,prod)'}, enforcementPlacement: {labelSelector: env=dev}}, \
        {name: q, manifests: [{path: cm.yaml}], placement: {labelSelector: env=none}}";
    let sandbox =
        Sandbox::with_generator(&policies(items).replace("namespace: hub", "namespace: policies"));
    sandbox.write("fleet.yaml", fleet);
    let start =
        "\"policies\",\"p\",\"'=1+1\",\"CM Configuration Management\",\"a|\"\"b\"\"\",\"high\"";
    let csv = run_words(
        &sandbox,
        "preview gen.yaml --inventory fleet.yaml --format csv",
    )
    .ok();
    csv.prints(&format!("{start},\"dev-1\",enforce,unknown\r\n"))
        .prints(&format!("{start},\"prod-1\",inform,"))
        .prints("\"low\",,absent,");
    let markdown = run_words(
        &sandbox,
        "preview gen.yaml --inventory fleet.yaml --format markdown",
    )
    .ok();
    markdown.prints("| `a\\|\"b\"` | `high` | `dev-1` | `prod-1` |  |");
}

#[test]
fn the_defaults_of_the_schema_are_those_of_generation() {
    let schema = Sandbox::new(&[]).run(&["schema"]).json();
    let fields = schema["properties"]["policyDefaults"]["properties"]
        .as_object()
        .unwrap();
    let output = |defaults: &str| {
        let text = policies(
            "{name: p, manifests: [{path: cm.yaml}, {path: cm.yaml}]}, {name: q, manifests: [{path: cm.yaml}]}",
        );
        let sandbox = Sandbox::with_generator(
            &text.replace("namespace: hub", &format!("namespace: hub{defaults}")),
        );
        sandbox.run(&["gen.yaml"]).ok().stdout
    };
    let defaults = fields
        .iter()
        .filter_map(|(name, it)| Some(format!(", {name}: {}", it.get("default")?)));
    let defaults = String::from_iter(defaults);
    assert!(defaults.matches(':').count() > 10);
    assert_eq!(output(&defaults), output(""));
    assert_eq!(
        fields["severity"]["anyOf"][0]["enum"],
        serde_json::json!(["low", "medium", "high", "critical"])
    );
}
