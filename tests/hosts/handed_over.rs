//! A build that is handed over gives what kustomize gives when it runs this program as its plugin.

use std::os::unix::fs::symlink;

use crate::support::*;

const GENERATOR: &str = "{name: a, manifests: [{path: cm.yaml}]}";

/// Builds `directory` both ways, and returns our output.
#[track_caller]
fn agree(sandbox: &Sandbox, directory: &str) -> Output {
    sandbox.run(&["install"]).ok();
    let theirs = sandbox.host("kustomize", &["build", "--enable-alpha-plugins", directory]);
    let ours = sandbox.host(BINARY, &["build", "--debug", directory]).ok();
    assert_eq!(ours.objects(), theirs.ok().objects());
    ours.says("debug: running").prints("kind: Policy\n")
}

#[test]
fn generators_keep_their_place_and_their_origin() {
    let data = "configMapGenerator: [{name: made, literals: [a=b]}]";
    let inline = "{apiVersion: policy.open-cluster-management.io/v1, kind: PolicyGenerator, \
        metadata: {name: inline, namespace: n1}, policyDefaults: {namespace: hub}, \
        policies: [{name: b, manifests: [{path: cm.yaml}]}]}";
    let built_in = "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: own}, \
        files: [cm.yaml]}";
    let bases = [
        format!("generators: [gen.yaml, '{inline}']\ncomponents: [part]\n{data}"),
        format!("generators: ['{built_in}', gen.yaml]"),
        "Generators: [gen.yaml]\nnamePrefix: a-\nnamePrefix: b- # déjà vu".into(),
        "generators: [configs]".into(),
    ];
    let overlays = [
        "sortOptions: {order: fifo}",
        "buildMetadata: [originAnnotations]\nnameSuffix: -x",
    ];
    for (index, base) in bases.iter().enumerate() {
        for overlay in overlays {
            // kustomize would name the file of a built-in generator that we pass on inline.
            if index == 1 && overlay.contains("origin") {
                continue;
            }
            let local = "annotations: {config.kubernetes.io/local-config: 'true'}\n  name: gen";
            let sandbox = Sandbox::new(&[
                ("base/kustomization.yaml", base),
                ("base/gen.yaml", &policies(GENERATOR)),
                ("base/cm.yaml", CONFIG_MAP),
                ("base/part/cm.yaml", CONFIG_MAP),
                (
                    "base/part/kustomization.yaml",
                    "kind: Component\nresources: [cm.yaml]",
                ),
                (
                    "base/configs/gen.yaml",
                    &policies(GENERATOR).replace("name: gen", local),
                ),
                (
                    "base/configs/kustomization.yaml",
                    "resources: [gen.yaml]\npatches:\n- target: {kind: PolicyGenerator}\n  \
                     patch: '- {op: replace, path: /policies/0/name, value: patched}'",
                ),
                (
                    "prod/kustomization.yaml",
                    &format!("resources: [../base]\n{overlay}"),
                ),
            ]);
            agree(&sandbox, "prod");
        }
    }
}

#[test]
fn the_copy_has_what_links_and_plugins_lead_to() {
    let patch = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, \
        path: patches/off.yaml, target: {kind: Policy}}";
    let sandbox = Sandbox::new(&[
        (
            "prod/kustomization.yaml",
            "resources: [linked]\ntransformers: [../changes]\nvars: []",
        ),
        (
            "prod/patches/off.yaml",
            "- {op: replace, path: /spec/disabled, value: true}",
        ),
        ("changes/kustomization.yaml", "resources: [patch.yaml]"),
        ("changes/patch.yaml", patch),
        ("base/Kustomization", "generators: [gen.yaml]"),
        ("base/gen.yaml", &policies(GENERATOR)),
        ("base/cm.yaml", CONFIG_MAP),
    ]);
    symlink("../base", sandbox.path("prod/linked")).unwrap();
    let before = sandbox.files();
    agree(&sandbox, "prod").prints("disabled: true");
    assert_eq!(sandbox.files(), before);
}

#[test]
fn an_error_names_the_user_s_file_and_not_the_copy() {
    let sandbox = Sandbox::with_generator(&policies(GENERATOR));
    sandbox.write(
        "kustomization.yaml",
        "generators: [gen.yaml]\nresources: [gone.yaml]\nvars: []",
    );
    sandbox
        .host(BINARY, &["build"])
        .refused()
        .says(&format!(" {}", sandbox.path("gone.yaml").display()))
        .never_shows("scratch");
}
