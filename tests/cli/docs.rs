//! The docs say what the program does.

use std::fs;

use policy_generator::diagnostic::Code;

use crate::revision::committed;
use crate::support::*;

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
    let shows_status = command.ends_with("$?\"");
    assert_eq!(
        output.code,
        Some(i32::from(fails && !shows_status)),
        "`{command}`"
    );
}

fn pages() -> Vec<String> {
    let names = files_below(&repository("docs")).into_keys();
    let mut paths = Vec::from_iter(names.map(|name| format!("docs/{name}")));
    paths.extend(
        [
            "README.md",
            "CHANGELOG.md",
            "CONTRIBUTING.md",
            "src/diagnostic/codes.md",
        ]
        .map(String::from),
    );
    paths
}

/// The example that the commands of the tutorial or of a guide work in.
fn example_of(path: &str) -> Option<String> {
    let example = path.strip_suffix(".md")?.replacen("docs/", "examples/", 1);
    (path.starts_with("docs/") && repository(&example).is_dir()).then_some(example)
}

#[test]
fn console_blocks_show_real_output() {
    let paths = pages().into_iter().filter(|it| example_of(it).is_none());
    let commands = Vec::from_iter(paths.flat_map(|path| commands_in(&page(&path))));
    for (line, shown) in &commands {
        let arguments = line.strip_prefix("policy-generator ").unwrap().split(' ');
        let sandbox = Sandbox::new(&[]);
        let mut command = sandbox.command(&Vec::from_iter(arguments));
        assert_shown(run(command.current_dir(repository("")), ""), line, shown);
    }
    assert!(commands.len() >= 5);
}

/// Their commands build on each other, so those of a page run in one copy of its example, in a shell.
#[test]
fn the_tutorial_and_the_guides_can_be_followed() {
    let mut count = 0;
    for path in pages() {
        let Some(example) = example_of(&path) else {
            continue;
        };
        let sandbox = Sandbox::copy_of(&example);
        sandbox.set_up_git();
        // An example may have a stand-in for kubectl.
        let programs = repository(&example).join(".bin");
        for (line, shown) in commands_in(&page(&path)) {
            let script = format!("PATH=\"{}:$PATH\"\n{line}", programs.display());
            assert_shown(sandbox.host("sh", &["-c", &script]), &line, &shown);
            count += 1;
        }
    }
    assert!(count >= 35);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |line: &str| {
        let words = line
            .strip_prefix('#')?
            .trim_start_matches('#')
            .trim()
            .to_lowercase();
        Some(
            words
                .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "")
                .replace(' ', "-"),
        )
    };
    for path in pages() {
        let text = page(&path);
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|it| it.split(')').next());
        for link in links.filter(|it| !it.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                repository(&path)
            } else {
                repository(&path).with_file_name(file)
            };
            assert!(target.exists(), "{path}: {link}");
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|it| anchor(it).as_deref() == Some(heading))
            };
            assert!(heading.is_empty() || has_heading(), "{path}: {link}");
        }
    }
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
