//! `explain`, `help`, and a mistyped command.

use policy_generator::diagnostic::Code;

use crate::support::*;

fn run(arguments: &[&str]) -> Output {
    Sandbox::new(&[]).run(arguments)
}

#[test]
fn every_code_has_a_cause_without_markup() {
    for code in Code::ALL {
        let output = run(&["explain", code.name()]).ok();
        let cause = output.stdout.split_once("Cause: ").unwrap().1;
        let is_plain = cause.lines().next().unwrap().len() > 10 && !cause.contains("](");
        assert!(is_plain, "{}", output.stdout);
    }
}

#[test]
fn a_topic_may_be_written_as_it_was_copied() {
    let cases = [
        ("warning[every-cluster]:", "reaches every cluster"),
        ("policies[0].manifests[].complianceType", "mustonlyhave"),
        ("PRUNEOBJECTBEHAVIOR", "policyDefaults.pruneObjectBehavior"),
        ("expect.reaches", "must get it"),
        ("policies", "Fields: "),
    ];
    for (topic, expected) in cases {
        run(&["explain", topic]).ok().prints(expected);
    }
    run(&["explain", "severty"]).refused().says("`severity`");
}

#[test]
fn a_mistyped_command_gets_the_near_one_unless_a_file_has_that_name() {
    run(&["help", "diff"]).ok().prints("--base");
    run(&["chek"]).exits(2).says("did you mean `check`?");
    run(&["dryrun", "--spoke", "a=b"])
        .exits(2)
        .says("`dry-run`");
    let generator = policies("{name: a, manifests: [{path: cm.yaml}]}");
    let sandbox = Sandbox::new(&[("chek", &generator), ("cm.yaml", CONFIG_MAP)]);
    sandbox.run(&["chek"]).ok().prints("kind: Policy");
}

#[test]
fn the_help_lists_every_command_once_under_a_job() {
    let help = run(&["--help"]).ok().prints("Review a change:").stdout;
    let script = run(&["completions", "fish"]).ok().stdout;
    let offers = script
        .lines()
        .filter(|line| line.contains("needs_command\" -a"));
    let commands = Vec::from_iter(offers.filter_map(|line| line.split('"').nth(3)));
    assert!(commands.len() >= 15, "{commands:?}");
    for command in commands {
        assert_eq!(
            help.matches(&format!("\n  {command}  ")).count(),
            1,
            "{command}"
        );
    }
}
