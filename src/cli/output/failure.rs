//! The output of a run that has failed before it had an answer, for the programs that read it.

use serde_json::json;

use super::markdown::code_block;
use super::text::printable;
use super::{audit, check};
use crate::diagnostic::{Finding, Sources};
use crate::review::check::Checked;

/// `scripts/action-review.sh` looks for this line.
const NO_ANSWER: &str = "<!-- policy-generator: no answer -->";

#[derive(Clone, Copy)]
pub enum Form {
    Check(check::Format),
    PreviewJson,
    PreviewCsv,
    ResolveJson,
    DiffJson,
    DryRunJson,
    Markdown,
}

pub fn render(form: Form, errors: &[Finding]) -> String {
    let mut document = match form {
        Form::Check(format) => {
            let outcome = check::Outcome {
                checked: &Checked::default(),
                findings: errors,
                old: None,
                knows_hub: false,
            };
            return outcome.render(format, &Sources::default());
        }
        Form::PreviewCsv => return audit::CSV_HEADER.to_string() + &audit::csv_row_of_failure(""),
        Form::Markdown => {
            let lines = Vec::from_iter(
                errors
                    .iter()
                    .take(20)
                    .map(|it| printable(&it.to_string()).into_owned()),
            );
            return format!(
                "{NO_ANSWER}\n**There is no answer, because of these errors.**\n\n{}",
                code_block("text", &lines)
            );
        }
        Form::PreviewJson => json!({"policies": [], "clusters": [], "findings": []}),
        Form::ResolveJson => json!({"policies": []}),
        Form::DryRunJson => json!({"undetermined": [], "results": []}),
        Form::DiffJson => {
            json!({"equal": false, "policies": [], "objects": [], "undetermined": ["Errors kept the two versions from being compared."]})
        }
    };
    document["diagnostics"] = json!(errors);
    format!("{document}\n")
}
