//! Every command that reads a project starts a generator's paths at the same directory.

use crate::support::*;

/// `config/gen.yaml`, with a manifest that says which directory it was read from in each of these
/// directories.
fn project(directories: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new(&[(
        "config/gen.yaml",
        &policies("{name: a, manifests: [{path: cm.yaml}]}"),
    )]);
    for directory in directories {
        sandbox.write(
            &format!("{directory}/cm.yaml"),
            CONFIG_MAP.replace("hello", &format!("from {directory}")),
        );
    }
    sandbox
}

#[track_caller]
fn assert_base(sandbox: &Sandbox, options: &[&str], base: &str) {
    let generator = sandbox.path("config/gen.yaml");
    let generator = generator.to_str().unwrap();
    let expected = sandbox.run(&["-C", base, generator]).ok().stdout;
    sandbox
        .pipe(&[options, &["diff", generator, "-"]].concat(), &expected)
        .ok();
    let checked = sandbox
        .run(&[options, &["--debug", "check", generator]].concat())
        .ok();
    checked.says(&format!(
        "read {:?}",
        format!("{base}/cm.yaml").trim_start_matches("./")
    ));
}

#[test]
fn the_chosen_directory_comes_first() {
    let sandbox = project(&[".", "config", "other"]);
    sandbox.write("kustomization.yaml", "generators: [config/gen.yaml]");
    assert_base(&sandbox, &["-C", "other"], "other");
    assert_base(&sandbox, &[], ".");
}

#[test]
fn a_kptfile_that_runs_the_generator_comes_next() {
    for function in [
        "{exec: anything, configPath: config/gen.yaml}",
        "{exec: policy-generator}",
    ] {
        let sandbox = project(&[".", "config"]);
        sandbox.write("Kptfile", format!("pipeline: {{mutators: [{function}]}}"));
        assert_base(&sandbox, &[], ".");
    }
}

#[test]
fn a_kpt_package_is_read_without_the_annotations_for_kpt() {
    let sandbox = Sandbox::copy_of("examples/kpt");
    let plain = sandbox
        .run(&["policy-generator.yaml"])
        .ok()
        .prints("local-config")
        .stdout;
    sandbox
        .pipe(&["diff", "policy-generator.yaml", "-"], &plain)
        .exits(1)
        .prints("local-config");
}

#[test]
fn otherwise_it_is_where_the_manifests_are() {
    assert_base(&project(&["."]), &[], ".");
    assert_base(&project(&["config"]), &[], "config");
    let both = project(&[".", "config"]);
    both.run(&["check"])
        .exits(1)
        .prints("error[ambiguous-base]");
    both.run(&["diff", "config/gen.yaml", "config/gen.yaml"])
        .exits(2)
        .says("error[ambiguous-base]");
    both.write("cm.yaml", both.read("config/cm.yaml"));
    both.run(&["check"]).ok();
}
