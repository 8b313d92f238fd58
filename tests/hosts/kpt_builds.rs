//! Manifest directories under real kpt: building its items in process gives what handing them over
//! does.

use serde_json::Value;

use crate::support::*;

const KUSTOMIZATION: &str = "\
resources: [banner.yaml]
components: [part]
namePrefix: x-
configMapGenerator: [{name: files, files: [cm.yaml, motd.txt]}]
secretGenerator: [{name: keys, literals: [a=b]}]
";

const COMPONENT: &str = "\
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
metadata: {name: part}
transformers: [copy.yaml]
";

const REPLACEMENT: &str = "\
apiVersion: builtin
kind: ReplacementTransformer
metadata: {name: copy}
replacements:
- source: {name: login-banner}
  targets: [{select: {kind: Secret}, fieldPaths: [metadata.labels.for], options: {create: true}}]
";

/// The wrapped objects after a render in which `earlier` functions run first.
fn rendered(earlier: &str, is_handed_over: bool) -> Vec<Value> {
    let sandbox = Sandbox::copy_of("examples/kpt");
    sandbox.replace(
        "policy-generator.yaml",
        "manifests/banner.yaml",
        "manifests",
    );
    sandbox.write("manifests/cm.yaml", format!("# As written.\n{CONFIG_MAP}"));
    sandbox.write("manifests/kustomization.yaml", KUSTOMIZATION);
    sandbox.write("manifests/motd.txt", "Not YAML: {\n");
    sandbox.write("manifests/part/kustomization.yaml", COMPONENT);
    sandbox.write("manifests/part/copy.yaml", REPLACEMENT);
    let ours = "{exec: policy-generator --debug, configPath: policy-generator.yaml}";
    let pipeline = format!("{{mutators: [{earlier}{ours}]}}");
    let head = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: a";
    sandbox.write("Kptfile", format!("{head}\npipeline: {pipeline}\n"));
    let arguments = ["fn", "render", "--allow-exec", "--truncate-output=false"];
    let mut kpt = sandbox.program("kpt", &arguments);
    let output = run(
        kpt.env("POLICY_GEN_FORCE_KUSTOMIZE", is_handed_over.to_string()),
        "",
    )
    .ok();
    assert_eq!(
        output.stderr.contains("debug: running"),
        is_handed_over,
        "{}",
        output.stderr
    );
    wrapped(&objects(&sandbox.read("generated/banner/policy_login-banner.yaml"))[0])
}

#[test]
fn a_file_gives_its_own_text_unless_a_function_has_changed_it() {
    let cases = [
        ("", "# As written.\n"),
        ("{exec: sed s/hello/Changed/}, ", "Changed"),
    ];
    for (earlier, expected) in cases {
        let objects = rendered(earlier, false);
        assert_eq!(objects, rendered(earlier, true), "after `{earlier}`");
        let [banner, files, keys] = &objects[..] else {
            panic!("after `{earlier}`: {objects:#?}")
        };
        assert_eq!(banner["metadata"]["name"], "x-login-banner");
        assert_eq!(keys["metadata"]["labels"]["for"], "login-banner");
        assert_eq!(files["data"]["motd.txt"], "Not YAML: {\n");
        let text = files["data"]["cm.yaml"].as_str().unwrap();
        assert!(text.contains(expected), "after `{earlier}`: {text}");
    }
}
