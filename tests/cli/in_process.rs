//! What building in process adds to kustomize's result: errors at the user's lines, and secrets
//! that stay hidden. `tests/hosts` compares the result itself with the real kustomize.

use crate::support::*;

const PASSWORD: &str = "hunter2";

/// A kustomization that lists `cm.yaml` on its first line.
fn with_fields(fields: &str) -> Sandbox {
    Sandbox::new(&[
        (
            "kustomization.yaml",
            &format!("resources: [cm.yaml]\n{fields}"),
        ),
        ("cm.yaml", CONFIG_MAP),
        ("base/kustomization.yaml", "resources: []"),
        (
            "part/kustomization.yaml",
            "kind: Component\ncomponents: [../part]",
        ),
    ])
}

fn replacing(source: &str, target: &str) -> String {
    format!("replacements:\n- source: {{{source}}}\n  targets:\n  - {{select: {{}}, {target}}}")
}

#[test]
fn mistakes_are_errors_at_their_line() {
    let data = "fieldPaths: [data.text]";
    let generating = |entry: &str| format!("configMapGenerator:\n- {{{entry}}}");
    let cases = [
        ("components: [base]".into(), "is not a component", 2),
        ("components: [cm.yaml]".into(), "is a file", 2),
        ("components: [part]".into(), "cycle", 2),
        ("bases: [part]".into(), "is a component", 2),
        ("configurations: [gone.yaml]".into(), "cannot read", 2),
        (replacing("kind: Pod", data), "matches no object", 3),
        (
            replacing("fieldPath: data.gone", data),
            "has nothing here",
            3,
        ),
        (
            replacing("options: {delimiter: o, index: 2}", data),
            "no part at index 2",
            3,
        ),
        (
            replacing("name: motd", "fieldPaths: [data.gone]"),
            "has no such field",
            5,
        ),
        (generating("literals: [a=b]"), "has no name", 3),
        (
            generating("name: a, behavior: merge"),
            "is not there to merge",
            3,
        ),
        (
            generating("name: motd, namespace: ops"),
            "is there already",
            3,
        ),
        (
            generating("name: a, literals: [a=1, a=2]"),
            "a second value",
            3,
        ),
        (
            generating("name: a, files: [base]"),
            "a directory, not a file",
            3,
        ),
        (
            generating("name: a, files: [a=b=c]"),
            "does not name a file",
            3,
        ),
    ];
    for (fields, message, line) in cases {
        println!("{fields}");
        with_fields(&fields)
            .run(&["build"])
            .refused()
            .says(message)
            .says(&format!("kustomization.yaml:{line}:"));
    }
}

#[test]
fn a_generator_reads_only_below_its_kustomization() {
    let sandbox = with_fields("");
    let generator = "secretGenerator: [{name: a, files: [../cm.yaml]}]";
    sandbox.write("base/kustomization.yaml", generator);
    let mut build = sandbox.command(&["build", "base"]);
    run(&mut build, "")
        .refused()
        .says("error[outside-boundary]");
    run(build.env("POLICY_GEN_DISABLE_LOAD_RESTRICTORS", "true"), "")
        .ok()
        .prints("cm.yaml: ");
}

#[test]
fn what_grows_without_bound_is_refused() {
    let doubling = "- source: {fieldPath: data.text}\n  targets: [{select: {}, fieldPaths: \
                    [data.text], options: {delimiter: ',', index: -1}}]\n";
    with_fields(&format!("replacements:\n{}", doubling.repeat(60)))
        .run(&["build"])
        .refused()
        .says("error[limit-exceeded]");

    let sandbox = with_fields("components: [c0]");
    for n in 0..40 {
        let text = format!("kind: Component\ncomponents: [../c{0}, ../c{0}]", n + 1);
        sandbox.write(&format!("c{n}/kustomization.yaml"), text);
    }
    sandbox.write("c40/kustomization.yaml", "kind: Component\ncomponents: []");
    sandbox
        .run(&["build"])
        .refused()
        .says("error[limit-exceeded]");

    let sandbox = with_fields("configMapGenerator: [{name: a, files: [huge]}]");
    let huge = std::fs::File::create(sandbox.path("huge")).unwrap();
    huge.set_len(1 << 30).unwrap();
    sandbox
        .run(&["build"])
        .refused()
        .says("error[limit-exceeded]");
}

#[test]
fn a_finding_on_a_changed_value_points_at_what_changed_it() {
    let suffixer = "transformers:\n- |\n  {apiVersion: builtin, kind: SuffixTransformer, \
                    metadata: {name: s}, suffix: -x, fieldSpecs: [{path: metadata/name}]}";
    let renamer = "replacements:\n- sourceValue: other\n  targets:\n  \
                   - select: {kind: Placement}\n    fieldPaths: [metadata.name]";
    let copier = "replacements:\n- source: {kind: ConfigMap, fieldPath: data.text}\n  \
                  targets: [{select: {kind: Policy}, fieldPaths: [spec.remediationAction]}]";
    let cases = [
        ("nameSuffix: -x", "kustomization.yaml:3:"),
        ("namePrefix: x-", "kustomization.yaml:3:"),
        (suffixer, "kustomization.yaml:5:"),
        (renamer, "kustomization.yaml:7:"),
        (copier, "cm.yaml:7:"),
    ];
    for (fields, place) in cases {
        println!("{fields}");
        let sandbox = with_fields(&format!("generators: [gen.yaml]\n{fields}"));
        sandbox.write(
            "gen.yaml",
            policies("{name: a, manifests: [{path: cm.yaml}]}"),
        );
        sandbox.run(&["check"]).prints(&format!("--> {place}"));
    }
}

/// A policy around a manifest directory in which a replacement fills a ConfigMap from `source`.
fn leaking(fields: &str, source: &str, target: &str, password: &str) -> Sandbox {
    let secret = format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{p: 'u:{password}'}}}}"
    );
    let replacement = format!(
        "replacements:\n- source: {{kind: Secret, {source}}}\n  targets:\n  - {{select: {{kind: \
         ConfigMap}}, {target}}}"
    );
    let patch =
        "patches: [{target: {}, patch: '[{\"op\": \"add\", \"path\": \"/x\", \"value\": 1}]'}]";
    Sandbox::new(&[
        ("kustomization.yaml", "generators: [gen.yaml]"),
        (
            "gen.yaml",
            &policies(
                "{name: a, manifests: [{path: app, patches: [{kind: ConfigMap, \
          apiVersion: v1, metadata: {name: motd, namespace: ops}, y: 1}]}]}",
            ),
        ),
        (
            "app/kustomization.yaml",
            &format!("resources: [base]\n{patch}"),
        ),
        (
            "app/base/kustomization.yaml",
            &format!("{fields}\n{replacement}"),
        ),
        ("app/base/cm.yaml", CONFIG_MAP),
        ("app/base/secret.yaml", &secret),
        ("app/base/p.env", &format!("p={password}")),
    ])
}

#[test]
fn diff_hides_what_a_replacement_copies_out_of_a_secret() {
    let listed = "resources: [cm.yaml, secret.yaml]";
    let generated = "resources: [cm.yaml]\nsecretGenerator: [{name: s, envs: [p.env], options: \
                     {disableNameSuffixHash: true}}]";
    let (whole, text) = ("fieldPath: stringData.p", "fieldPaths: [data.text]");
    let part = "fieldPath: stringData.p, options: {delimiter: ':', index: 1}";
    let cases = [
        (listed, whole, text),
        (listed, part, text),
        (
            listed,
            whole,
            "fieldPaths: [data.text], options: {delimiter: l, index: 1}",
        ),
        (
            listed,
            whole,
            "fieldPaths: [metadata.annotations.a], options: {create: true}",
        ),
        (listed, "fieldPath: stringData", "fieldPaths: [data]"),
        (generated, "fieldPath: data.p", text),
    ];
    for (fields, source, target) in cases {
        println!("{source} to {target}");
        let old = leaking(fields, source, target, "swordfish");
        let new = leaking(fields, source, target, PASSWORD);
        let output = old
            .run(&["diff", ".", new.root().to_str().unwrap(), "--root", "/"])
            .exits(1);
        assert_eq!(
            output.stdout.matches("(hidden)").count(),
            4,
            "{}",
            output.stdout
        );
        output
            .never_shows(PASSWORD)
            .never_shows("swordfish")
            .never_shows("aHVudGVyMg");
    }
}

#[test]
fn no_error_or_reason_quotes_a_generator_s_value() {
    let cases = [
        "literals: [hunter2]",
        "literals: [=hunter2]",
        "literals: [p=hunter2, p=hunter2]",
        "literals: [\"p=hunter2\\e\"]",
        "literals: [{p: hunter2}]",
        "literals: [p=hunter2], behavior: merge",
        "files: [p=hunter2]",
        "envs: [p=hunter2]",
        "envs: [twice.env]",
        "envs: [binary.env]",
    ];
    for inputs in cases {
        println!("{inputs}");
        let sandbox = with_fields(&format!("secretGenerator: [{{name: s, {inputs}}}]"));
        sandbox.write("twice.env", "hunter2\nhunter2");
        sandbox.write("binary.env", b"p=hunter2\xFF");
        sandbox
            .run(&["build", "--debug"])
            .refused()
            .says("kustomization.yaml:2:")
            .never_shows(PASSWORD);
    }
}
