//! The results of `test` as JUnit XML.

use super::text::printable;

/// One thing that was tested.
pub struct Case {
    pub suite: &'static str,
    pub name: String,
    pub failure: Option<Failure>,
    /// Whether errors kept it from being tested.
    pub is_error: bool,
}

pub struct Failure {
    /// What follows the name in a sentence.
    pub message: String,
    /// Lines that are printable already.
    pub details: String,
}

pub fn document(cases: &[Case]) -> String {
    let mut out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n".to_string();
    for suite in cases.chunk_by(|a, b| a.suite == b.suite) {
        let (name, tests) = (suite[0].suite, suite.len());
        let errors = suite.iter().filter(|case| case.is_error).count();
        let failures = suite.iter().filter(|case| case.failure.is_some()).count() - errors;
        out += &format!(
            "  <testsuite name=\"{name}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\">\n"
        );
        for case in suite {
            let title = escaped(&printable(&case.name));
            out += &format!("    <testcase classname=\"{name}\" name=\"{title}\"");
            let Some(failure) = &case.failure else {
                out += "/>\n";
                continue;
            };
            let message = escaped(&printable(&failure.message));
            let details = escaped(&failure.details);
            let tag = if case.is_error { "error" } else { "failure" };
            out += &format!(">\n      <{tag} message=\"{message}\">{details}</{tag}>\n");
            out += "    </testcase>\n";
        }
        out += "  </testsuite>\n";
    }
    out + "</testsuites>\n"
}

fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '"' => out += "&quot;",
            // XML cannot hold these at all.
            '\u{FFFE}' | '\u{FFFF}' => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
    out
}
