//! The docs say what the program does.

use std::fs;

use policy_generator::diagnostic::Code;

use crate::revision::committed;
use crate::support::*;

const TUTORIAL: &str = "docs/tutorial.md";

fn page(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

#[test]
fn every_code_is_listed_and_no_other() {
    let page = page("src/diagnostic/codes.md");
    let listed: Vec<&str> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
        .collect();
    assert_eq!(
        listed,
        Code::ALL.iter().map(|code| code.name()).collect::<Vec<_>>()
    );
}

#[test]
fn every_field_is_in_the_reference() {
    fn check(schema: &serde_json::Value, page: &str) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            assert!(page.contains(&format!("{name}`")), "the docs lack `{name}`");
            // The long form of a selector is that of Kubernetes.
            if name != "matchExpressions" {
                check(field, page);
                check(&field["items"], page);
            }
        }
    }
    check(
        &policy_generator::generate::config::schema::json_schema(),
        &page("docs/reference/configuration.md"),
    );
    let settings = Sandbox::new(&[]).run(&["schema", "--settings"]).json();
    check(&settings, &page("docs/reference/repository.md"));
}

/// Whether `printed` is `shown`, in which a line `...` stands for any lines.
fn is_shown_as(printed: &str, shown: &str) -> bool {
    let mut parts = Vec::from_iter(shown.split("...\n")).into_iter();
    let Some(mut rest) = printed.strip_prefix(parts.next().unwrap()) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    for part in parts {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// The commands in the `console` blocks of a page, each with what it is shown to print.
fn commands_in(page: &str) -> Vec<(String, String)> {
    let mut commands = Vec::new();
    for rest in page.split("```console").skip(1) {
        let (block, _) = rest.split_once("```").unwrap();
        for session in block.trim_end().split("\n$ ").skip(1) {
            let session = format!("{session}\n");
            let ending = if session.contains("<<EOF\n") {
                "\nEOF\n"
            } else {
                "\n"
            };
            let (command, shown) = session.split_at(session.find(ending).unwrap() + ending.len());
            commands.push((command.trim_end().into(), shown.into()));
        }
    }
    commands
}

#[track_caller]
fn assert_shown(output: Output, command: &str, shown: &str) {
    let printed = output.stderr + &output.stdout;
    assert!(
        is_shown_as(&printed, shown),
        "`{command}` prints\n{printed}"
    );
    // `diff` exits with 1 if the two sides differ, and `dry-run` on a violation.
    let signs = ["error[", "NonCompliant: ", "FAILED "];
    let fails =
        signs.iter().any(|sign| shown.contains(sign)) || command.contains("generator diff ");
    assert_eq!(output.code, Some(i32::from(fails)), "`{command}`");
}

#[test]
fn console_blocks_show_real_output() {
    let mut paths = vec!["README.md".to_string()];
    let names = files_below(&repository("docs")).into_keys();
    paths.extend(names.map(|name| format!("docs/{name}")));
    paths.retain(|path| path != TUTORIAL);
    let commands = Vec::from_iter(paths.iter().flat_map(|path| commands_in(&page(path))));
    for (line, shown) in &commands {
        let arguments = line.strip_prefix("policy-generator ").unwrap().split(' ');
        let sandbox = Sandbox::new(&[]);
        let mut command = sandbox.command(&Vec::from_iter(arguments));
        assert_shown(run(command.current_dir(repository("")), ""), line, shown);
    }
    assert!(commands.len() >= 5);
}

/// Its commands build on each other, so they run in one copy of the example, in a shell.
#[test]
fn the_tutorial_can_be_followed() {
    let sandbox = Sandbox::copy_of("examples/tutorial");
    sandbox.set_up_git();
    let commands = commands_in(&page(TUTORIAL));
    for (line, shown) in &commands {
        assert_shown(sandbox.host("sh", &["-c", line]), line, shown);
    }
    assert!(commands.len() >= 10);
}

#[test]
fn the_job_for_gitlab_passes_a_harmless_change_and_stops_a_deletion() {
    let page = page("docs/guides/ci.md");
    let blocks = page
        .split("```yaml\n")
        .filter_map(|it| it.split("```").next());
    let job = &objects(
        blocks
            .filter(|it| it.contains("codequality"))
            .last()
            .unwrap(),
    )[0]["policies"];
    let lines = Vec::from_iter(items(&job["script"]).iter().map(|it| it.as_str().unwrap()));
    for (edit, status) in [("sed -i s/hello/bye/ prod/*.yaml", 0), ("rm -r prod", 1)] {
        let sandbox = committed();
        let script = format!(
            "{edit}\nCI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD\n{}",
            lines.join("\n")
        );
        sandbox.host("sh", &["-ec", &script]).exits(status);
        assert_eq!(
            sandbox.read(job["artifacts"]["reports"]["codequality"].as_str().unwrap()),
            "[]\n"
        );
        assert!(sandbox.read("plan.md").contains("motd"));
    }
}
