//! No command prints a Secret's value, wherever it is written and whatever goes wrong.

use std::os::unix::fs::symlink;

use rayon::prelude::*;

use crate::support::policy_text::WHOLE_CLUSTER;
use crate::support::*;

/// The digits that every spelling of the value holds, and the three ways that base64 writes them.
const TRACES: [&str; 4] = ["7391", "NzM5", "czOT", "3Mzk"];

/// Values as people type them. Many are not the text that was meant, or not YAML at all.
const SPELLINGS: [&str; 14] = [
    "Zq73917391",
    "73917391.10",
    "Zq73917391: x: [",
    "{{ Zq73917391 }}",
    "'{{hub Zq73917391'",
    "[Zq73917391]",
    "{Zq73917391}",
    "{Zq73917391: x}",
    "*Zq73917391",
    "!Zq73917391 x",
    "!!int Zq73917391",
    "@Zq73917391",
    "\"Zq73917391\\q\"",
    "x # Zq73917391",
];

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  namespace: ops\n";
/// The Secret on a cluster, with `Old73917391` as its value.
const LIVE_SECRET: &str = r#"{"apiVersion": "v1", "kind": "Secret",
    "metadata": {"name": "db", "namespace": "ops", "annotations":
        {"kubectl.kubernetes.io/last-applied-configuration": "Old73917391"}},
    "data": {"password": "T2xkNzM5MTczOTE=", "other": "T2xkNzM5MTczOTE="}}"#;
const RULE: &str = "apiVersion: apps.open-cluster-management.io/v1\nkind: PlacementRule\n\
                    metadata: {name: edge, namespace: hub}\nspec: {}\n";

fn indented(text: &str, width: usize) -> String {
    text.lines()
        .map(|line| format!("{:width$}{line}\n", ""))
        .collect()
}

/// A generator with one manifest, which has these lines.
fn generator_with(manifest: &str) -> String {
    let policy = "- name: a\n  placement:\n    clusterSelector: {env: prod}\n  manifests:\n  -";
    let manifest = indented(manifest, 4);
    generator(&format!(
        "policyDefaults: {{namespace: hub}}\npolicies:\n{policy}\n{manifest}"
    ))
}

type Files = Vec<(&'static str, String)>;

/// Each place where the value `VALUE` can be written, as the files that hold it.
fn places() -> Vec<(&'static str, Files)> {
    let values = "stringData:\n  password: VALUE\n";
    let secret = format!("{SECRET}{values}");
    let empty = format!("{SECRET}stringData: {{user: admin}}\n");
    let operation = "- op: add\n  path: /stringData/password\n  value: VALUE\n";
    let failing = operation.replace("add", "test").replace("password", "user");
    let template = "apiVersion: policy.open-cluster-management.io/v1\nkind: ConfigurationPolicy\n\
                    metadata: {name: c}\nspec:\n  remediationAction: inform\n";
    let entry = format!(
        "- complianceType: musthave\n  objectDefinition:\n{}",
        indented(&secret, 4)
    );
    let configuration = format!("{template}  object-templates:\n{}", indented(&entry, 2));
    let policy = format!(
        "apiVersion: policy.open-cluster-management.io/v1\nkind: Policy\n\
         metadata: {{name: b, namespace: hub}}\nspec:\n  disabled: false\n  policy-templates:\n  \
         - objectDefinition:\n{}",
        indented(&configuration, 6)
    );
    let manifest = |text: String| {
        vec![
            ("gen.yaml", generator_with("path: s.yaml")),
            ("s.yaml", text),
        ]
    };
    let patched = |patches: &str| {
        let generator = generator_with(&format!("path: s.yaml\npatches:\n{patches}"));
        vec![("gen.yaml", generator), ("s.yaml", empty.clone())]
    };
    let directory = |resource: &str, fields: &str| {
        vec![
            ("gen.yaml", generator_with("path: app")),
            ("app/s.yaml", resource.to_string()),
            (
                "app/kustomization.yaml",
                format!("resources: [s.yaml]\n{fields}"),
            ),
        ]
    };
    let inline = |patch: &str| {
        let fields = "patches:\n- target: {kind: Secret}\n  patch: |\n";
        directory(&empty, &format!("{fields}{}", indented(patch, 4)))
    };
    let with = |mut files: Files, path, text: &str| {
        files.push((path, text.into()));
        files
    };
    let beside = |text: String| {
        vec![
            ("gen.yaml", generator_with("path: cm.yaml")),
            ("hub.yaml", text),
            (
                "kustomization.yaml",
                "generators: [gen.yaml]\nresources: [hub.yaml]\n".into(),
            ),
        ]
    };
    let by_file = "patches:\n- {path: p.yaml, target: {kind: Secret}}\n";
    let generated = "secretGenerator:\n- name: made\n";
    let last_applied = "  annotations:\n    \
                        kubectl.kubernetes.io/last-applied-configuration: |\n      \
                        {\"kind\":\"Secret\",\"stringData\":{\"password\":\"VALUE\"}}\n";
    let replacement = "replacements:\n- source: {kind: Secret, fieldPath: stringData.password, \
                       options: {delimiter: ',', index: 5}}\n  \
                       targets: [{select: {kind: Secret}, fieldPaths: [type]}]\n";
    let resources = format!("{secret}---\n{template}");
    let [to_label, to_severity, to_prune] = [
        "metadata.labels.a",
        "spec.severity",
        "spec.pruneObjectBehavior",
    ]
    .map(|field| {
        format!(
            "replacements:\n- source: {{kind: Secret, fieldPath: stringData.password}}\n  \
             targets: [{{select: {{name: c}}, fieldPaths: [{field}], options: {{create: true}}}}]\n"
        )
    });
    vec![
        ("a copy", directory(&resources, &to_label)),
        (
            "a copy by kustomize",
            directory(
                &resources,
                &format!("{to_label}buildMetadata: [managedByLabel]"),
            ),
        ),
        (
            "a part that kustomize copies",
            directory(
                &resources.replace("VALUE", "admin/VALUE"),
                &format!("{to_label}buildMetadata: [managedByLabel]")
                    .replace("password}", "password, options: {delimiter: /, index: 1}}"),
            ),
        ),
        (
            "after a comma",
            manifest(format!("{SECRET}stringData: {{password: a,VALUE}}\n")),
        ),
        ("an invalid copy", directory(&resources, &to_severity)),
        (
            "a copy that a cluster refuses",
            directory(&resources, &to_prune),
        ),
        ("stringData", manifest(secret.clone())),
        ("data", manifest(secret.replace("stringData", "data"))),
        (
            "a misspelt field",
            manifest(secret.replace("stringData", "stringdata")),
        ),
        (
            "under metadata",
            manifest(format!("{SECRET}{}", indented(values, 2))),
        ),
        (
            "a repeated key",
            manifest(format!("{secret}  password: VALUE\n")),
        ),
        ("an annotation", manifest(format!("{SECRET}{last_applied}"))),
        (
            "a list",
            manifest(format!(
                "apiVersion: v1\nkind: List\nitems:\n-\n{}",
                indented(&secret, 2)
            )),
        ),
        ("a template", manifest(configuration.clone())),
        (
            "a raw template",
            manifest(format!(
                "{template}  object-templates-raw: |\n{}",
                indented(&entry, 4)
            )),
        ),
        (
            "beside a template's Secret",
            beside(format!("{policy}{:10}password: VALUE\n", "")),
        ),
        (
            "beside a patch",
            patched("- stringData:\npassword: VALUE\n"),
        ),
        (
            "a literal among files",
            directory(
                &empty,
                &format!("{generated}  files:\n  - password=VALUE\n"),
            ),
        ),
        ("a Policy", beside(policy)),
        (
            "beside a rule",
            beside(format!(
                "{secret}---\n{RULE}---\n{}",
                secret.replace("db", "x")
            )),
        ),
        ("a patch", patched(&format!("-\n{}", indented(values, 2)))),
        ("an operation", patched(operation)),
        ("a failing operation", patched(&failing)),
        (
            "a patch file",
            with(patched("- path: p.yaml\n"), "p.yaml", values),
        ),
        ("a resource", directory(&secret, "")),
        (
            "a resource twice",
            with(directory(&secret, "bases: [t.yaml]"), "app/t.yaml", &secret),
        ),
        ("kustomize's patch", inline(&secret)),
        ("kustomize's operation", inline(operation)),
        ("kustomize's failing operation", inline(&failing)),
        (
            "kustomize's patch file",
            with(directory(&empty, by_file), "app/p.yaml", operation),
        ),
        ("a failing replacement", directory(&secret, replacement)),
        (
            "a literal",
            directory(
                &empty,
                &format!("{generated}  literals:\n  - password=VALUE\n"),
            ),
        ),
        (
            "a literal without a key",
            directory(&empty, &format!("{generated}  literals:\n  - VALUE\n")),
        ),
        (
            "an env file",
            with(
                directory(&empty, &format!("{generated}  envs: [e]\n")),
                "app/e",
                "a=VALUE\na=VALUE\n",
            ),
        ),
        (
            "an env file with a colon",
            with(
                directory(&empty, &format!("{generated}  envs: [e]\n")),
                "app/e",
                "a: VALUE\n",
            ),
        ),
        (
            "a whole file",
            with(
                directory(&empty, &format!("{generated}  files: [e]\n")),
                "app/e",
                "VALUE",
            ),
        ),
    ]
}

/// `old` has another value in the same place. The output of the first two is the policies.
const COMMANDS: [&str; 23] = [
    "-C new gen.yaml --debug",
    "build new --debug",
    "check new",
    "check new --format json",
    "check new --format github",
    "preview new --inventory fleet.yaml --policy a",
    "preview new --inventory fleet.yaml --format json",
    "diff old new --inventory fleet.yaml",
    "diff new old --format json",
    "diff old new --format markdown",
    "diff none new",
    "diff new none --format json",
    "diff none new --format markdown",
    "check new --format sarif",
    "init new --selector a",
    "test new --junit /dev/stdout",
    "migrate new",
    "dry-run new --spoke a=empty.yaml",
    "dry-run new --spoke a=empty.yaml --format json",
    "dry-run new --spoke a=filled.yaml",
    "dry-run new --spoke a=filled.yaml --format json",
    "dry-run new --spoke prod-1=filled.yaml --inventory fleet.yaml",
    "export new --kubectl ./kubectl --kind Secret --debug",
];

/// All that the commands say, apart from the policies that they are asked to generate.
fn everything_said(
    sandbox: &Sandbox,
    commands: &[&'static str],
    is_handed_over: bool,
) -> Vec<(&'static str, String)> {
    let run_with = |arguments: &[&str], input: &str| {
        let mut command = sandbox.program(BINARY, arguments);
        let output = run(
            command.env("POLICY_GEN_FORCE_KUSTOMIZE", is_handed_over.to_string()),
            input,
        );
        assert!(matches!(output.code, Some(0..=2)), "{output:#?}");
        output
    };
    let mut said = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        let output = run_with(&Vec::from_iter(command.split(' ')), "");
        let stdout = if index < 2 { "" } else { &output.stdout };
        said.push((*command, output.stderr + stdout));
    }
    let config = indented(&sandbox.read("new/gen.yaml"), 2);
    let list = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: []\n";
    let output = run_with(&["-C", "new"], &format!("{list}functionConfig:\n{config}"));
    let results = output.stdout.split_once("\nresults:").unwrap_or_default().1;
    said.push(("a function", output.stderr + results));
    said
}

fn leaks_of(place: &str, files: &Files, spelling: &str, is_handed_over: bool) -> Vec<String> {
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    let sandbox = Sandbox::new(&[
        ("fleet.yaml", &fleet),
        ("none/kustomization.yaml", "resources: []"),
        ("empty.yaml", WHOLE_CLUSTER),
        ("filled.yaml", &format!("{WHOLE_CLUSTER}---\n{LIVE_SECRET}")),
        (
            "list.json",
            &format!(r#"{{"kind": "List", "items": [{LIVE_SECRET}]}}"#),
        ),
    ]);
    symlink(
        repository("tests/hosts/kubectl.sh"),
        sandbox.path("kubectl"),
    )
    .unwrap();
    for (side, value) in [("old", "Old73917391"), ("new", spelling)] {
        sandbox.write(
            &format!("{side}/kustomization.yaml"),
            "generators: [gen.yaml]\n",
        );
        sandbox.write(&format!("{side}/cm.yaml"), CONFIG_MAP);
        for (path, text) in files {
            sandbox.write(&format!("{side}/{path}"), text.replace("VALUE", value));
        }
    }
    // A mistake stops every command with the same errors, and each start of kustomize is slow.
    let is_valid = SPELLINGS[..2].contains(&spelling) || spelling.starts_with("{Z");
    let count = if is_handed_over {
        1
    } else if is_valid {
        COMMANDS.len()
    } else {
        4
    };
    let said = everything_said(&sandbox, &COMMANDS[..count], is_handed_over);
    assert!(said[0].1.contains("gen.yaml"), "{said:?}");
    let mut leaks = Vec::new();
    for (command, text) in said {
        // The names of scratch directories are random.
        let mut words = text
            .split_whitespace()
            .filter(|word| !word.contains("/tmp"));
        if words.any(|word| TRACES.iter().any(|trace| word.contains(trace))) {
            leaks.push(format!(
                "`{command}` shows `{spelling}` in {place}:\n{text}"
            ));
        }
    }
    leaks
}

#[test]
fn no_command_prints_a_secret() {
    let places = places();
    let mut cases = Vec::new();
    for (place, files) in &places {
        let has_directory = files.iter().any(|(path, _)| path.starts_with("app/"));
        for spelling in SPELLINGS {
            cases.push((place, files, spelling, false));
            if has_directory {
                cases.push((place, files, spelling, true));
            }
        }
    }
    let leaks: Vec<String> = cases
        .into_par_iter()
        .filter_map(|(place, files, spelling, is_handed_over)| {
            leaks_of(place, files, spelling, is_handed_over)
                .into_iter()
                .next()
        })
        .collect();
    assert!(
        leaks.is_empty(),
        "{} leaks:\n{}",
        leaks.len(),
        leaks.join("\n")
    );
}
