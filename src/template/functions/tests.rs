//! Runs the cases in `testdata/functions`, whose README gives their form.

use std::fs;
use std::path::{Path, PathBuf};

use super::{FUNCTIONS, find, names};
use crate::fleet::snapshot::{Coverage, Export};
use crate::template::{Dialect, Outcome, Setting, Template, Value};
use crate::yaml;

struct Case {
    name: String,
    template: String,
    expected: String,
}

fn directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/functions")
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for file in fs::read_dir(directory()).unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_none_or(|ending| ending != "txt") {
            continue;
        }
        for line in fs::read_to_string(path).unwrap().lines() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let [names, template, expected] = Vec::from_iter(line.split(" :: "))[..] else {
                panic!("this is not a case: {line}");
            };
            assert!(template.contains("FN"), "this calls nothing: {line}");
            for name in names.split(' ') {
                cases.push(Case {
                    name: name.into(),
                    template: template.replace("FN", name.rsplit('.').next().unwrap()),
                    expected: expected.replace(r"\n", "\n"),
                });
            }
        }
    }
    cases
}

fn result(template: &str, cluster: &Export) -> String {
    let mut setting = Setting::new(cluster, Value::missing());
    setting.now = Some("2024-03-09T14:05:06Z".parse().unwrap());
    setting.shows_secrets = true;
    setting.encrypts = template.contains("{{hub");
    let dialect = if setting.encrypts {
        Dialect::Hub
    } else {
        Dialect::ObjectTemplate
    };
    match Template::new(template.into(), dialect)
        .render(&setting)
        .outcome
    {
        Outcome::Done(Some(bytes)) => String::from_utf8(bytes).unwrap(),
        Outcome::Done(None) => "skipped".into(),
        Outcome::Failed(failure) => format!("fails: {}", failure.message),
        Outcome::Undetermined(_) => "undetermined".into(),
    }
}

#[test]
fn each_case_gives_its_result() {
    let text = fs::read_to_string(directory().join("cluster.yaml")).unwrap();
    let list = yaml::parse_first(yaml::Version::Usual, &text, usize::MAX).unwrap();
    let cluster = Export::new("the export", list["items"].items(), Coverage::default());
    let mut wrong = Vec::new();
    for Case {
        template, expected, ..
    } in cases()
    {
        let actual = result(&template, &cluster);
        let is_right = match expected.strip_prefix("fails: ") {
            Some(part) => actual.starts_with("fails: ") && actual.contains(part),
            None => actual == expected,
        };
        if !is_right {
            wrong.push(format!(
                "{template}\n  gives {actual:?}\n  and not {expected:?}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_function_and_method_has_a_case() {
    let cases = cases();
    let mut untested = Vec::from_iter(FUNCTIONS.keys());
    untested.retain(|name| !cases.iter().any(|case| case.name == **name));
    assert!(untested.is_empty(), "add cases for {untested:?}");
}

#[test]
fn every_function_of_the_controllers_has_one_valid_row() {
    let known = names().filter(|name| find(name, Dialect::ObjectTemplate).is_some());
    assert_eq!(known.count(), 256);
}
