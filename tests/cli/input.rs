//! The ways in, and files as people save and type them.

use crate::support::*;

const BODY: &str = "policyDefaults:
  namespace: hub
  disabled: true
policies:
  - name: a
    remediationAction: enforce
    description: |
      Two
      lines.
    placement:
      labelSelector:
        matchLabels:
          version: \"4.10\"
    manifests:
      - path: cm.yaml";

#[test]
fn a_file_as_people_save_it_gives_the_same_output() {
    let sandbox = Sandbox::with_generator(&generator(BODY));
    let clean = sandbox.run(&["gen.yaml"]).ok().stdout;
    let savers: [fn(&str) -> Vec<u8>; 6] = [
        |text| format!("\u{feff}---\n{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
        |text| text.trim_end().into(),
        |text| format!("# A comment.\n---\n---\n{text}...\n---\n").into(),
    ];
    for (row, save) in savers.into_iter().enumerate() {
        println!("saver {row}");
        sandbox.write("gen.yaml", save(&generator(BODY)));
        sandbox.write("cm.yaml", save(CONFIG_MAP));
        assert_eq!(sandbox.run(&["gen.yaml"]).ok().stdout, clean);
    }
    let typings = [
        ("true", "Yes"),
        ("true", "'on'"),
        ("enforce", "ENFORCE"),
        ("matchLabels", "matchlabels"),
        ("\"4.10\"", "4.10"),
        ("policyDefaults", "policydefaults"),
    ];
    for (usual, typed) in typings {
        println!("typed as {typed}");
        sandbox.write("gen.yaml", generator(&BODY.replace(usual, typed)));
        assert_eq!(sandbox.run(&["gen.yaml"]).ok().stdout, clean, "{typed}");
    }
}

#[test]
fn text_in_another_encoding_is_refused_by_line() {
    let sandbox = Sandbox::with_generator(&generator(BODY));
    sandbox.write(
        "cm.yaml",
        [CONFIG_MAP.as_bytes(), b"  city: K\xf6ln\n"].concat(),
    );
    sandbox
        .run(&["gen.yaml"])
        .refused()
        .says("cm.yaml:8")
        .says("UTF-8");
    sandbox.write(
        "cm.yaml",
        CONFIG_MAP
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    sandbox
        .run(&["gen.yaml"])
        .refused()
        .says("cm.yaml:1")
        .says("UTF-8");
}

#[test]
fn files_stdin_and_another_directory_agree() {
    let sandbox = Sandbox::new(&[
        ("sub/gen.yaml", &generator(BODY)),
        ("sub/cm.yaml", CONFIG_MAP),
    ]);
    let expected = sandbox.run(&["-C", "sub", "gen.yaml"]).ok().stdout;
    assert_eq!(
        sandbox.run(&["-C", "sub", "sub/gen.yaml"]).ok().stdout,
        expected
    );
    assert_eq!(
        sandbox.pipe(&["-C", "sub"], &generator(BODY)).ok().stdout,
        expected
    );
    assert_eq!(
        sandbox
            .run(&["--debug", "-C", "sub", "gen.yaml"])
            .says("sub/cm.yaml")
            .stdout,
        expected
    );
    sandbox
        .run(&["sub/gen.yaml"])
        .refused()
        .says("the path is relative to `.`");
}

#[test]
fn bad_input_and_bad_usage_have_their_exit_codes() {
    let sandbox = Sandbox::with_generator(&generator(BODY));
    sandbox.run(&[]).refused().says("is empty");
    sandbox
        .run(&["gen.yaml", "missing.yaml"])
        .refused()
        .says("missing.yaml");
    sandbox
        .run(&["cm.yaml"])
        .refused()
        .says("not a PolicyGenerator");
    sandbox.run(&["--no-such-flag"]).exits(2);
    sandbox
        .run(&["--version"])
        .ok()
        .prints(env!("CARGO_PKG_VERSION"));
    sandbox.run(&["--help"]).ok().prints("preview");
}

#[test]
fn two_generators_may_not_make_different_objects_of_one_name() {
    let sandbox = Sandbox::with_generator(&generator(BODY));
    sandbox.write("other.yaml", generator(&BODY.replace("4.10", "4.11")));
    sandbox
        .run(&["gen.yaml", "other.yaml"])
        .refused()
        .says("Placement hub/placement-a");
}

#[test]
fn a_finding_about_a_binding_points_to_the_name_of_its_placement() {
    let sandbox = Sandbox::with_generator(&policies(
        "{name: a, manifests: [{path: cm.yaml}]}, \
         {name: b, manifests: [{path: cm.yaml}], placement: {placementName:\n  placement-aa}}",
    ));
    sandbox
        .run(&["check", "gen.yaml"])
        .prints("warning[dangling-reference]")
        .prints("gen.yaml:7:3");
}
