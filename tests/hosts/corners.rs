//! Corners of kustomize that random trees do not reach. Each is either built in process as
//! kustomize builds it, or handed over for the stated reason.

use rayon::prelude::*;

use crate::support::*;

const OBJECTS: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {a.b/c: x}}
spec:
  replicas: 1
  template:
    spec:
      containers:
      - {name: web, image: 'registry/web:1', envFrom: [{configMapRef: {name: settings}}]}
      - {name: web-log, image: 'registry/log:1'}
      - name: proxy # for the db
        image: registry/proxy:1
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  count: '3'
  json: '{\"a\": 1}'
  note: >
    one line
";

/// A replacement from a field of the ConfigMap to fields of `kind`.
fn copy(source: &str, kind: &str, paths: &str, options: &str) -> String {
    format!(
        "replacements:\n- source: {{kind: ConfigMap, fieldPath: {source}}}\n  targets:\n  \
         - select: {{kind: {kind}}}\n    fieldPaths: [{paths}]\n    options: {{{options}}}"
    )
}

fn image_of(item: &str) -> String {
    let path = format!("'spec.template.spec.containers.{item}.image'");
    copy(
        "data.count",
        "Deployment",
        &path,
        "delimiter: ':', index: 1",
    )
}

fn patch(target: &str, text: &str) -> String {
    format!("patches: [{{target: {{{target}}}, patch: \"{text}\"}}]")
}

/// Compares `build` with kustomize, and returns what `--debug` says.
fn build_both_ways(fields: &str) -> String {
    let sandbox = Sandbox::new(&[
        (
            "kustomization.yaml",
            &format!("resources: [objects.yaml]\n{fields}"),
        ),
        ("objects.yaml", OBJECTS),
    ]);
    let ours = sandbox.host(BINARY, &["build", "--debug"]);
    let theirs = sandbox.host("kustomize", &["build"]);
    assert_eq!(
        ours.code, theirs.code,
        "{fields}\n{}\n{}",
        ours.stderr, theirs.stderr
    );
    assert_eq!(ours.objects(), theirs.objects(), "{fields}");
    ours.stderr
}

#[test]
fn these_are_built_in_process() {
    let rename = "- {op: replace, path: /metadata/name, value: other}";
    let settings = "kind: ConfigMap\\nmetadata: {name: x, labels: {}, annotations: null}\\ndata:";
    let cases = [
        image_of("[name=web]"),
        image_of("[name=w.b-log]"),
        image_of("*"),
        copy("data.count", "Deployment", "spec.replicas", ""),
        copy("data.count", "Deployment", "spec.new", "create: true"),
        copy("data.count", "Deployment", r"'metadata.labels.a\.b/c'", ""),
        copy(
            "data.count",
            "ConfigMap",
            "data.count",
            "delimiter: '-', index: 9",
        ),
        copy("data", "Deployment", "spec.template", ""),
        patch("kind: ConfigMap", rename),
        patch("kind: ConfigMap, name: 'no such'", rename),
        patch("name: settings", &format!("{settings} {{count: '4'}}")),
        patch(
            "name: settings",
            &format!("{settings}\\n  note: |\\n    a\\n      b\\n    c"),
        ),
        format!("patchesJson6902: [{{target: {{name: settings}}, patch: '{rename}'}}]"),
        "configMapGenerator: [{name: settings, behavior: merge, literals: [count=4]}]".into(),
        "namePrefix: a-\nnamespace: b\nnamePrefix: c-\nnamespace: b".into(),
        "commonAnnotations: {a: b, a: c}\ncommonLabels: {d: e}\ncommonLabels: {f: g}".into(),
        "secretGenerator: [{name: empty}]\nconfigMapGenerator: [{name: empty}]".into(),
    ];
    cases.par_iter().for_each(|fields| {
        let debug = build_both_ways(fields);
        assert!(
            !debug.contains("debug: running") && !debug.contains("error"),
            "{fields}\n{debug}"
        );
    });
}

#[test]
fn these_are_handed_over_with_their_reason() {
    let merge = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, target: {}, \
                 patch: '{kind: Any, metadata: {name: any}}'}";
    let cases = [
        (
            copy("data.count", "Deployment", "spec.new", "create: true")
                + &format!("\ntransformers: [\"{merge}\"]"),
            "created a number",
        ),
        (image_of("[name=db]"), "a comment that"),
        (image_of("[name=^web$]"), "an unusual field path"),
        (
            copy("data.count", "ConfigMap", "data.json.a", ""),
            "leads into text",
        ),
        (
            copy("data.note", "Deployment", "spec.replicas", ""),
            "another type",
        ),
        (
            copy(
                "data.count",
                "ConfigMap",
                "data.count, data.json",
                "delimiter: '-', index: 9",
            ),
            "changes its own source",
        ),
        (
            "commonLabels: {k: v}\n".to_string()
                + &copy(
                    "data.count",
                    "Deployment",
                    "spec.selector.matchLabels.k",
                    "",
                ),
            "set in several places",
        ),
        (
            patch("name: web", "- {op: add, path: /kind, value: Job}"),
            "apiVersion or kind",
        ),
        (
            "configMapGenerator: [{name: a, literals: [80=web]}]".into(),
            "not plainly text",
        ),
        (
            "images: [{name: registry/web, newTag: '2'}]".into(),
            "the field `images`",
        ),
    ];
    cases.par_iter().for_each(|(fields, reason)| {
        let debug = build_both_ways(fields);
        let mut runs = debug
            .lines()
            .filter(|line| line.starts_with("debug: running"));
        let has_reason = |line: &str| line.contains(reason) && line.contains(".yaml:");
        assert!(runs.any(has_reason), "{fields}\n{debug}");
    });
}

#[test]
fn a_subject_follows_its_account_to_a_namespace_of_digits() {
    let objects = "\
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: '7'}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b},
 subjects: [{kind: ServiceAccount, name: a}]}";
    let sandbox = Sandbox::new(&[
        (
            "kustomization.yaml",
            "resources: [objects.yaml]\nnamePrefix: x-",
        ),
        ("objects.yaml", objects),
    ]);
    let ours = sandbox.run(&["build"]).ok().objects();
    assert_eq!(ours, sandbox.host("kustomize", &["build"]).ok().objects());
    assert_eq!(ours[1]["subjects"][0]["namespace"], "7");
}

#[test]
fn a_patch_in_brackets_must_be_json() {
    let errors = build_both_ways(&patch("name: web", "[{op: add, path: /a, value: b}]"));
    assert!(errors.contains("error[invalid-patch]"), "{errors}");
}

#[test]
fn a_generator_that_a_kustomization_changes_goes_to_kustomize() {
    let sandbox = Sandbox::new(&[
        ("kustomization.yaml", "generators: [configs]"),
        ("configs/kustomization.yaml", "resources: [gen.yaml]"),
        (
            "configs/gen.yaml",
            &policies("{name: a, manifests: [{path: cm.yaml}]}"),
        ),
        ("cm.yaml", CONFIG_MAP),
    ]);
    sandbox.run(&["build"]).ok().prints("name: a\n");
    let change = patch("", "- {op: replace, path: /policies/0/name, value: b}");
    sandbox.write(
        "configs/kustomization.yaml",
        format!("resources: [gen.yaml]\n{change}"),
    );
    sandbox
        .host(BINARY, &["build", "--debug"])
        .ok()
        .says("a generator that a kustomization changes")
        .prints("name: b\n");
}
