//! The docs say what the program does.

use std::fs;

use policy_generator::diagnostic::Code;

use crate::support::*;

fn page(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

#[test]
fn every_code_is_listed_and_no_other() {
    let page = page("docs/diagnostics.md");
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
            assert!(
                page.contains(&format!("{name}`")),
                "docs/configuration.md lacks `{name}`"
            );
            [field, &field["items"]]
                .into_iter()
                .for_each(|inner| check(inner, page));
        }
    }
    check(
        &policy_generator::config::schema::json_schema(),
        &page("docs/configuration.md"),
    );
}

/// In a `console` block, each `$ policy-generator ...` line is followed by what it prints; `...`
/// stands for more lines.
#[test]
fn console_blocks_show_real_output() {
    let mut commands = 0;
    for path in files_below(&repository("docs"))
        .into_keys()
        .map(|name| format!("docs/{name}"))
        .chain(["README.md".into()])
    {
        let page = page(&path);
        let blocks = page
            .split("```console\n")
            .skip(1)
            .filter_map(|rest| rest.split("```").next());
        for (command, shown) in blocks
            .flat_map(|block| block.split("$ policy-generator ").skip(1))
            .filter_map(|run| run.split_once('\n'))
        {
            let arguments: Vec<&str> = command.split(' ').collect();
            let output = run(
                Sandbox::new(&[])
                    .command(&arguments)
                    .current_dir(repository("")),
                "",
            );
            let printed = output.stderr + &output.stdout;
            assert!(
                shown.split("...\n").all(|part| printed.contains(part)),
                "{path}: `{command}` prints\n{printed}"
            );
            commands += 1;
        }
    }
    assert!(commands >= 5);
}

#[test]
fn the_readme_s_first_command_generates_policies() {
    let readme = page("README.md");
    let arguments = readme
        .lines()
        .find_map(|line| line.strip_prefix("cargo run --release -- "))
        .unwrap();
    let output = run(
        Sandbox::new(&[])
            .command(&arguments.split(' ').collect::<Vec<_>>())
            .current_dir(repository("")),
        "",
    );
    output.ok().prints("kind: Policy\n");
}

#[test]
fn the_golden_file_example_passes_and_can_fail() {
    let sandbox = Sandbox::copy_of("examples/golden");
    sandbox.host("sh", &["test.sh"]).ok();
    sandbox.replace("policy-generator.yaml", "prod,staging", "prod");
    sandbox
        .host("sh", &["test.sh"])
        .exits(1)
        .prints("+ env=prod");
    sandbox.host("sh", &["test.sh", "--update"]).ok();
}
