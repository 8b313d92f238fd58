//! Limits, special files and the boundary.

use std::fs::File;
use std::os::unix::fs::symlink;

use crate::support::*;

fn reading(path: &str) -> Sandbox {
    Sandbox::with_generator(&policies(&format!(
        "{{name: a, manifests: [{{path: {path}}}]}}"
    )))
}

/// Runs under a cap of 512 MB and ten seconds of processor time, which only a runaway reaches.
fn capped(sandbox: &Sandbox) -> Output {
    sandbox.host(
        "sh",
        &[
            "-c",
            "ulimit -d 524288; ulimit -t 10; exec policy-generator gen.yaml",
        ],
    )
}

#[test]
fn input_past_a_limit_is_refused() {
    let laughs: String = (1..10)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    let stairs: String = (1..300)
        .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
        .collect();
    let manifests = [
        "[".repeat(100_000),
        "- ".repeat(100_000),
        format!("a0: &a0 x\n{laughs}"),
        format!("a0: &a0 x\n{stairs}"),
        format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(5000)),
    ];
    for (row, manifest) in manifests.into_iter().enumerate() {
        println!("manifest {row}");
        let sandbox = reading("m.yaml");
        sandbox.write("m.yaml", manifest);
        capped(&sandbox)
            .refused()
            .says("error[limit-exceeded]")
            .says("m.yaml:");
    }
    let sandbox = reading("m.yaml");
    File::create(sandbox.path("m.yaml"))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    capped(&sandbox)
        .refused()
        .says("larger than 128 MiB")
        .says("gen.yaml:6");
    let doubling: String = (0..60)
        .map(|n| format!("{{op: copy, from: /data, path: /data/k{n}}},"))
        .collect();
    capped(&reading(&format!("cm.yaml, patches: [{doubling}]")))
        .refused()
        .says("error[limit-exceeded]");
}

#[test]
fn input_at_the_nesting_limit_works() {
    let sandbox = reading("m.yaml, patches: [{data: {a: b}}]");
    sandbox.write(
        "m.yaml",
        format!(
            "{CONFIG_MAP}deep: {}x{}\n",
            "{a: ".repeat(199),
            "}".repeat(199)
        ),
    );
    capped(&sandbox).ok().prints("a: x");
}

#[test]
fn special_files_neither_hang_nor_crash() {
    for path in ["pipe.yaml", "loop.yaml", "device.yaml", "folder"] {
        println!("{path}");
        let sandbox = reading(path);
        sandbox.write("folder/a.yaml", CONFIG_MAP);
        sandbox.host("mkfifo", &["pipe.yaml", "folder/b.yaml"]).ok();
        symlink("loop.yaml", sandbox.path("loop.yaml")).unwrap();
        symlink("/dev/zero", sandbox.path("device.yaml")).unwrap();
        sandbox
            .run(&["--root", "/", "gen.yaml"])
            .refused()
            .says("error[unreadable-file]")
            .says("gen.yaml:6");
    }
}

#[test]
fn nothing_outside_the_boundary_is_read() {
    let entries = [
        "manifests: [{path: ../outside/cm.yaml}]",
        "manifests: [{path: link.yaml}]",
        "manifests: [{path: linked/cm.yaml}]",
        "manifests: [{path: folder}]",
        "manifests: [{path: linked}]",
        "manifests: [{path: cm.yaml, patches: [{path: link.yaml}]}]",
        "manifests: [{path: cm.yaml, openapi: {path: ../outside/schema.json}}]",
        "manifests: [{path: cm.yaml}], placement: {placementPath: ../outside/placement.yaml}",
    ];
    for entry in entries {
        println!("{entry}");
        let sandbox = Sandbox::new(&[
            ("base/gen.yaml", &policies(&format!("{{name: a, {entry}}}"))),
            ("base/cm.yaml", CONFIG_MAP),
            ("base/folder/empty.yaml", ""),
            ("outside/kustomization.yaml", "resources: [cm.yaml]"),
            ("outside/cm.yaml", CONFIG_MAP),
            ("outside/schema.json", r#"{"definitions": {}}"#),
            (
                "outside/placement.yaml",
                "{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, \
                 metadata: {name: p, namespace: hub}}",
            ),
        ]);
        for (target, link) in [
            ("outside/cm.yaml", "base/link.yaml"),
            ("outside/cm.yaml", "base/folder/a.yaml"),
            ("outside", "base/linked"),
        ] {
            symlink(sandbox.path(target), sandbox.path(link)).unwrap();
        }
        sandbox
            .run(&["--debug", "-C", "base", "gen.yaml"])
            .refused()
            .says("error[outside-boundary]")
            .never_shows("read \"outside");
        sandbox
            .run(&["-C", "base", "--root", "..", "gen.yaml"])
            .ok();
        run(
            sandbox
                .command(&["-C", "base", "gen.yaml"])
                .env("POLICY_GEN_ROOT", sandbox.root()),
            "",
        )
        .ok();
    }
    reading(".")
        .run(&["gen.yaml"])
        .refused()
        .says("is the base directory");
}

#[test]
fn a_kustomize_base_may_lie_anywhere() {
    let sandbox = Sandbox::new(&[
        (
            "app/gen.yaml",
            &policies("{name: a, manifests: [{path: overlay}]}"),
        ),
        ("app/overlay/kustomization.yaml", "resources: [../../base]"),
        ("base/kustomization.yaml", "resources: [cm.yaml]"),
        ("base/cm.yaml", CONFIG_MAP),
    ]);
    sandbox
        .run(&["-C", "app", "gen.yaml"])
        .ok()
        .prints("text: hello");
    // kustomize's own rule still holds: a file must lie below its kustomization.
    sandbox.write(
        "app/overlay/kustomization.yaml",
        "resources: [../../base/cm.yaml]",
    );
    sandbox
        .run(&["-C", "app", "gen.yaml"])
        .refused()
        .says("error[outside-boundary]");
}
