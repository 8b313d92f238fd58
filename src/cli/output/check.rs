//! What `check` prints, in each format.

use std::io;

use serde::Serialize;

use super::text::{count, doubt_lines, not_followed_lines, printable, some_of};
use super::{code_quality, findings, sarif};
use crate::diagnostic::{Finding, Sources};
use crate::files;
use crate::fleet::Doubt;
use crate::review::check::{Checked, NeededRelease};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    /// One line for each finding, for editors
    Short,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// GitLab's code quality report
    Gitlab,
    /// For code scanning
    Sarif,
}

impl Format {
    /// Whether its paths start at the top of the repository.
    pub fn is_for_code_host(self) -> bool {
        matches!(self, Self::Github | Self::Gitlab | Self::Sarif)
    }
}

pub struct Outcome<'a> {
    pub checked: &'a Checked,
    pub findings: &'a [Finding],
    /// With `--base`, the findings that the revision had too.
    pub old: Option<&'a [Finding]>,
    pub knows_hub: bool,
}

#[derive(Clone, Copy, Serialize)]
struct Counts {
    errors: usize,
    warnings: usize,
}

impl Counts {
    fn of(findings: &[Finding]) -> Self {
        let errors = findings.iter().filter(|it| it.is_error()).count();
        let warnings = findings.len() - errors;
        Self { errors, warnings }
    }

    fn in_words(self, age: &str) -> String {
        let [errors, warnings] = ["error", "warning"].map(|noun| format!("{age}{noun}"));
        format!(
            "{}, {}",
            count(self.errors, &errors),
            count(self.warnings, &warnings)
        )
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    generators: usize,
    /// The Policies that were written by hand.
    policies: usize,
    #[serde(flatten)]
    counts: Counts,
    diagnostics: &'a [Finding],
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<Counts>,
    /// With `--base`, the builds that fail and are therefore only partly checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    broken_builds: Option<&'a [String]>,
    /// Absent without an inventory, when all that depends on a cluster is undetermined.
    #[serde(skip_serializing_if = "Option::is_none")]
    undetermined: Option<&'a [Doubt]>,
    /// The files among the paths that no policy is built from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unused: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_followed: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    needs_acm: Option<&'a NeededRelease>,
}

impl Outcome<'_> {
    pub fn render(&self, format: Format, sources: &Sources) -> String {
        match format {
            Format::Text => {
                findings::render(self.findings, sources, &io::stdout()) + &self.summary()
            }
            Format::Github => findings::github(self.findings) + &self.summary(),
            Format::Short => findings::short(self.findings) + &self.summary(),
            Format::Gitlab => format!("{}\n", code_quality::document(self.findings)),
            Format::Sarif => format!("{}\n", sarif::document(self.findings)),
            Format::Json => {
                serde_json::to_string(&self.document()).expect("its keys are text") + "\n"
            }
        }
    }

    fn document(&self) -> Document<'_> {
        let checked = self.checked;
        Document {
            generators: checked.generators,
            policies: checked.written_policies,
            counts: Counts::of(self.findings),
            diagnostics: self.findings,
            old: self.old.map(Counts::of),
            broken_builds: self.old.map(|_| &checked.failed_builds[..]),
            undetermined: self.knows_hub.then_some(&checked.doubts[..]),
            unused: Vec::from_iter(checked.unused.iter().map(|it| files::display(it))),
            not_followed: Vec::from_iter(
                checked
                    .not_followed
                    .iter()
                    .map(|it| files::display(&it.path)),
            ),
            needs_acm: checked.needed_release.as_ref(),
        }
    }

    pub fn summary(&self) -> String {
        let checked = self.checked;
        let mut out = doubt_lines(&checked.doubts) + &not_followed_lines(&checked.not_followed);
        if !checked.unused.is_empty() {
            let names = Vec::from_iter(checked.unused.iter().map(|it| files::display(it)));
            let names = some_of(names.iter().map(String::as_str), 5);
            out += &format!(
                "not checked, as no policy is built from it: {}\n",
                printable(&names)
            );
        }
        if let Some(NeededRelease { release, cause }) = &checked.needed_release {
            out += &format!(
                "the sources need ACM {release}, for `{cause}`; `acmVersion` in the settings says which the hub has\n"
            );
        }
        let (generators, policies) = (
            count(checked.generators, "generator"),
            count(checked.written_policies, "written policy"),
        );
        let what = match (checked.generators, checked.written_policies) {
            (_, 0) => generators,
            (0, _) => policies,
            _ => format!("{generators} and {policies}"),
        };
        let counts = Counts::of(self.findings);
        let Some(old) = self.old else {
            return out + &format!("checked {what}: {}\n", counts.in_words(""));
        };
        if !checked.failed_builds.is_empty() && counts.errors == 0 {
            let names = some_of(checked.failed_builds.iter().map(String::as_str), 5);
            out += &format!(
                "only partly checked, because of old errors: {}
",
                printable(&names)
            );
        }
        out + &format!(
            "checked {what}: {}; not shown: {}\n",
            counts.in_words("new "),
            Counts::of(old).in_words("old ")
        )
    }
}
