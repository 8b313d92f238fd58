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

/// In a `console` block, each `$ policy-generator ...` line is followed by what it prints.
#[test]
fn console_blocks_show_real_output() {
    let mut paths = vec!["README.md".to_string()];
    let names = files_below(&repository("docs")).into_keys();
    paths.extend(names.map(|name| format!("docs/{name}")));
    let mut commands = 0;
    for path in paths {
        for rest in page(&path).split("```console\n").skip(1) {
            let (block, _) = rest.split_once("```").unwrap();
            for session in block.split("$ policy-generator ").skip(1) {
                let (line, shown) = session.split_once('\n').unwrap();
                let sandbox = Sandbox::new(&[]);
                let mut command = sandbox.command(&Vec::from_iter(line.split(' ')));
                let output = run(command.current_dir(repository("")), "");
                let printed = output.stderr + &output.stdout;
                assert!(
                    is_shown_as(&printed, shown),
                    "{path}: `{line}` prints\n{printed}"
                );
                // `diff` exits with 1 if the two sides differ, and `dry-run` on a violation.
                let may_fail = shown.contains("error[")
                    || shown.contains("NonCompliant: ")
                    || line.starts_with("diff ");
                assert_eq!(output.code, Some(i32::from(may_fail)), "{path}: `{line}`");
                commands += 1;
            }
        }
    }
    assert!(commands >= 5);
}
