//! Limits, special files and the boundary.

use std::fs::File;
use std::os::unix::fs::symlink;

use crate::support::*;

fn reading(path: &str) -> Sandbox {
    Sandbox::with_generator(&policies(&format!(
        "{{name: a, manifests: [{{path: {path}}}]}}"
    )))
}

/// Runs under a cap of 512 MB and thirty seconds of processor time, which only a runaway reaches.
fn capped(sandbox: &Sandbox) -> Output {
    sandbox.host(
        "sh",
        &[
            "-c",
            "ulimit -d 524288; ulimit -t 30; exec policy-generator gen.yaml",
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
        .says("larger than 16 MiB")
        .says("gen.yaml:6");
    let doubling: String = (0..60)
        .map(|n| format!("{{op: copy, from: /data, path: /data/k{n}}},"))
        .collect();
    capped(&reading(&format!("cm.yaml, patches: [{doubling}]")))
        .refused()
        .says("error[limit-exceeded]");
}

#[test]
fn whatever_a_generator_reads_fits_under_the_cap_or_is_refused() {
    let with_list = |items: usize| format!("{CONFIG_MAP}list:\n- [{}]\n", "a,".repeat(items));
    let sandbox = reading("m.yaml");
    sandbox.write("m.yaml", with_list(8_000_000));
    capped(&sandbox)
        .refused()
        .says("more than 1000000 values")
        .says("m.yaml:");
    sandbox.write("m.yaml", with_list(990_000));
    assert_eq!(
        capped(&sandbox).ok().stdout.matches("- a\n").count(),
        990_000
    );

    let sandbox = reading("folder");
    for number in 0..20 {
        sandbox.write(&format!("folder/{number}.yaml"), with_list(400_000));
    }
    capped(&sandbox)
        .refused()
        .says("the manifests of a policy have more than")
        .says("gen.yaml:6");

    let policy = |number| format!("{{name: p{number}, manifests: [{{path: m.yaml}}]}},");
    let sandbox = Sandbox::with_generator(&policies(&String::from_iter((0..1000).map(policy))));
    sandbox.write(
        "m.yaml",
        format!("{CONFIG_MAP}  long: {}\n", "x".repeat(4 << 20)),
    );
    let output = capped(&sandbox)
        .refused()
        .says("would print more than 256 MiB")
        .says("gen.yaml:1");
    assert_eq!(output.stderr.matches("error[").count(), 1);
}

#[test]
fn a_long_series_of_patches_is_applied_in_order() {
    let patch = |number: usize| match number % 3 {
        0 => format!("{{data: {{k{number}: a, last: '{number}'}}}},"),
        1 => format!("{{op: add, path: /data/k{number}, value: b}},"),
        _ => format!("{{data: {{k{}: null}}}},", number - 2),
    };
    let patches = String::from_iter((0..30_000).map(patch));
    let output = capped(&reading(&format!("cm.yaml, patches: [{patches}]"))).ok();
    let data = &wrapped(&output.objects()[0])[0]["data"];
    assert_eq!(data.as_object().unwrap().len(), 10_000 + 2);
    assert_eq!(
        [&data["text"], &data["k1"], &data["last"]],
        ["hello", "b", "29997"]
    );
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

#[test]
fn kustomizations_that_each_take_the_last_twice_are_refused() {
    let sandbox = Sandbox::new(&[
        (
            "l0/a.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
        ),
        ("l0/kustomization.yaml", "resources: [a.yaml]"),
    ]);
    for level in 1..=25 {
        for side in ["a", "b"] {
            let text = format!("resources: [../../l{}]\nnamePrefix: {side}", level - 1);
            sandbox.write(&format!("l{level}/{side}/kustomization.yaml"), text);
        }
        sandbox.write(&format!("l{level}/kustomization.yaml"), "resources: [a, b]");
    }
    let script = "ulimit -d 1000000; exec policy-generator build l25";
    let output = sandbox.host("sh", &["-c", script]);
    output.refused().says("more than 512 MiB of objects");
}
