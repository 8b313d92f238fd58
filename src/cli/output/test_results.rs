//! What `test` says to a person.

use super::hub_objects::object_item;
use super::junit::{Case, Failure};
use super::text::{count, in_build, line, printable, some_of};
use crate::api::compare::ObjectChange;
use crate::diagnostic::{Finding, Location};
use crate::project::Expectation;
use crate::review::test::Miss;
use crate::yaml::Text;

pub const GOLDEN_FILES: &str = "golden file";
const EXPECTATIONS: &str = "expectation";
const LOADING: &str = "loading";

const MOST_MISSES: usize = 10;

/// Each failure, and then how much was tested.
pub fn text(cases: &[Case]) -> String {
    if cases.iter().any(|case| case.suite == LOADING) {
        return "nothing was tested or written, because of the errors\n".into();
    }
    let (mut out, mut failures) = (String::new(), 0);
    for case in cases {
        if let Some(Failure { message, details }) = &case.failure {
            let headline = format!("FAILED {}: {message}", case.name);
            out += &format!("{}\n{details}\n", printable(&headline));
            failures += 1;
        }
    }
    let [golden, expected] = [GOLDEN_FILES, EXPECTATIONS].map(|suite| {
        let own = cases.iter().filter(|case| case.suite == suite);
        count(own.count(), suite)
    });
    out + &format!("tested {golden} and {expected}: {failures} failed\n")
}

pub fn of_errors(findings: &[Finding]) -> Case {
    let lines = findings.iter().map(|it| line(0, &it.to_string()));
    Case {
        suite: LOADING,
        is_error: true,
        name: "the builds and the exports".into(),
        failure: Some(Failure {
            message: count(findings.len(), "error"),
            details: lines.collect(),
        }),
    }
}

/// For a build that fails while others are tested. The terminal has had its errors already.
pub fn of_broken(build: &str, errors: &[Finding]) -> Case {
    let first = errors.first().map(|it| line(1, &it.to_string()));
    Case {
        suite: "build",
        is_error: true,
        name: build.into(),
        failure: Some(Failure {
            message: "cannot be built, so nothing of it is tested or written".into(),
            details: first.unwrap_or_default(),
        }),
    }
}

pub fn of_changes(changes: &[ObjectChange]) -> String {
    let items = changes.iter().map(object_item);
    items.map(|item| item.text()).collect()
}

pub fn of_expectation(expectation: &Expectation, place: Option<Location>, misses: &[Miss]) -> Case {
    let mut details = String::new();
    for miss in misses.iter().take(MOST_MISSES) {
        let text = match some_of(miss.clusters.iter().map(Text::as_str), 10) {
            names if names.is_empty() => miss.reason.clone(),
            names => format!("on {}, {}", in_build(&names, &miss.build), miss.reason),
        };
        let policy = if miss.policy.is_empty() {
            String::new()
        } else {
            format!("{}: ", miss.policy)
        };
        details += &line(1, &(policy + &text));
    }
    if misses.len() > MOST_MISSES {
        details += &format!("  and {} more\n", misses.len() - MOST_MISSES);
    }
    let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
    Case {
        suite: EXPECTATIONS,
        is_error: false,
        name: expectation.title(),
        failure: (!misses.is_empty()).then(|| Failure {
            message: format!("is not met{place}"),
            details,
        }),
    }
}
