//! The limits on the work of a template, and on the results of all templates together.

use std::fs;

use crate::support::policy_text::*;
use crate::support::*;

const STEPS: &str = "limit of 5000000 steps";
const KEPT: &str = "limit of 256 MB for one command";
const LARGE_VALUE: &str = r#"a: '{{hub repeat 7000000 "a" hub}}'"#;

/// Checks a template, in which `$maybe` is undetermined.
fn check(template: &str) -> Output {
    let sandbox = Sandbox::with_generator(&policies("{name: a, manifests: [{path: m.yaml}]}"));
    sandbox.write(
        "m.yaml",
        format!("object-templates-raw: |\n  {{{{ $maybe := uuidv4 }}}}{template}\n"),
    );
    sandbox.run(&["check", "gen.yaml"])
}

/// Checks a loop around a call, which may use the variable `$s`. The call is only supposed, so the
/// loop goes on if it fails.
fn check_loop(s: &str, rounds: usize, call: &str) -> Output {
    println!("{call}");
    check(&format!(
        "{{{{ $s := {s} }}}}{{{{ range {rounds} }}}}{{{{ if $maybe }}}}{{{{ $_ := {call} }}}}\
         {{{{ end }}}}{{{{ end }}}}"
    ))
}

#[test]
fn what_aliases_add_counts_even_if_the_text_is_invalid() {
    let mut text = String::from("k0: &k0 [1, 1, 1, 1]");
    for level in 1..7 {
        let alias = format!("*k{}", level - 1);
        text += &format!("\nk{level}: &k{level} [{alias}, {alias}, {alias}, {alias}]");
    }
    for text in [text.clone(), text + "\n]"] {
        let literal = format!("{text:?}");
        check_loop(&literal, 2, "fromYaml $s").ok();
        check_loop(&literal, 300, "fromYaml $s").prints(STEPS);
    }
}

#[test]
fn work_counts_even_if_the_result_is_small() {
    let (long, longer) = (r#"repeat 20000 "a""#, r#"repeat 4000000 "a""#);
    for (s, rounds, call) in [
        (long, 1, r#"regexFindAll "a*b|a" $s -1"#),
        (longer, 1, r#"regexMatch "b(a{20}){20}" $s"#),
        (longer, 1, r#"printf (repeat 200 "%.0[1]s") $s"#),
        (longer, 100, r#"dig $s 0 (dict "a" 1)"#),
        (longer, 20, "isAbs $s"),
        ("0", 10, r#"indent 5000000 """#),
    ] {
        check_loop(s, rounds, call).prints(STEPS);
    }
}

#[test]
fn a_pattern_with_many_matches_pays_only_for_what_it_reads() {
    let lines = r#"repeat 10000 "key = value\n""#;
    check_loop(lines, 3, r#"regexReplaceAll `\s*=\s*` $s "=""#).ok();
}

#[test]
fn to_yaml_refuses_what_indenting_makes_too_long() {
    check(
        r#"{{ $v := repeat 300000 "a\n" }}{{ range 140 }}{{ $v = dict "k" $v }}{{ end }}{{ toYaml $v }}"#,
    )
    .prints("limit of 8 MB");
}

#[test]
fn the_hub_cannot_write_millions_of_words_for_the_cluster() {
    check(r#"{{hub print "{" "{ list " (repeat 500001 "1 ") "}" "}" hub}}"#)
        .prints("limit of 500000 words");
}

/// Forty policies for `dev-1` and the other clusters of the example, each with a large result.
fn large_policies() -> Sandbox {
    let names = Vec::from_iter((0..40).map(|index| format!("p{index}")));
    let mut text = placed(
        "all",
        "",
        &Vec::from_iter(names.iter().map(String::as_str)),
        "",
    );
    for name in &names {
        let entry = must_have(&config_map(name, LARGE_VALUE));
        text += &simple_policy(name, &entry, "");
    }
    let fleet = fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    Sandbox::new(&[
        ("policies.yaml", &text),
        ("fleet.yaml", &fleet),
        ("spoke.yaml", WHOLE_CLUSTER),
    ])
}

#[test]
fn a_command_that_would_keep_too_much_shows_no_result() {
    let sandbox = large_policies();
    for (command, exit) in [
        (
            "resolve policies.yaml --inventory fleet.yaml --cluster dev-1",
            1,
        ),
        ("dry-run policies.yaml --spoke dev-1=spoke.yaml", 2),
    ] {
        let output = sandbox.run(&Vec::from_iter(command.split(' ')));
        assert_eq!(output.exits(exit).says(KEPT).stdout, "");
    }
}

#[test]
fn the_results_of_one_policy_are_limited_together() {
    let entry = |index| {
        must_have(&config_map(
            &format!("c{index}"),
            r#"a: '{{ repeat 7000000 "a" }}'"#,
        ))
    };
    let entries = Vec::from_iter((0..12).map(entry));
    let entries = Vec::from_iter(entries.iter().map(String::as_str));
    let sandbox = Sandbox::with_generator(&policies("{name: a, manifests: [{path: m.yaml}]}"));
    sandbox.write("m.yaml", configuration("c", &entries, ""));
    sandbox
        .run(&["check", "gen.yaml"])
        .exits(1)
        .prints("limit of 64 MB of results for one policy on one cluster");
}
