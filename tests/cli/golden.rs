//! Each directory of `testdata/cases` is run as `policy-generator policy-generator.yaml`.

use std::fs;

use crate::support::*;

#[test]
fn cases_give_their_expected_output() {
    let cases: Vec<_> = fs::read_dir(repository("testdata/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(cases.len() >= 8);
    for case in cases {
        let output = run(
            Sandbox::new(&[])
                .command(&["policy-generator.yaml"])
                .current_dir(&case),
            "",
        );
        assert_golden(&case.join("expected.yaml"), &output.stdout);
        assert_golden(&case.join("expected.stderr"), &output.stderr);
        assert_eq!(
            output.code,
            Some(i32::from(output.stdout.is_empty())),
            "{}",
            case.display()
        );
    }
}

#[test]
fn output_is_the_same_on_every_run_and_thread_count() {
    let policy = |n: usize| {
        let patch = format!("patches: [{{data: {{n: '{n}', ratio: 4.{n}0}}}}]");
        format!(
            "{{name: p{n}, placement: {{labelSelector: {{tier: t{}}}}}, manifests: [{{path: \
             cm.yaml, {patch}}}]}},",
            n % 7
        )
    };
    let list: String = (0..200).map(policy).collect();
    let body = format!(
        "placementBindingDefaults: {{name: b}}\npolicyDefaults: {{namespace: hub, placement: \
         {{name: shared}}}}\npolicies: [{list}]"
    );
    let sandbox = Sandbox::with_generator(&generator(&body));
    let outputs = ["1", "1", "2", "8"].map(|threads| {
        run(
            sandbox
                .command(&["gen.yaml"])
                .env("RAYON_NUM_THREADS", threads),
            "",
        )
        .ok()
    });
    assert_eq!(outputs[0].objects().len(), 200 + 7 + 7);
    assert!(
        outputs
            .iter()
            .all(|output| (&output.stdout, &output.stderr)
                == (&outputs[0].stdout, &outputs[0].stderr))
    );
}
