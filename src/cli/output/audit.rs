//! `preview` as CSV and as Markdown: which controls apply to which clusters.

use std::io::{self, Write};

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::markdown::code_span;
use super::preview::Selection;
use super::text::printable;
use crate::api::ocm::api::POLICY_GROUP;
use crate::api::ocm::policy::Policy;
use crate::api::secret;
use crate::fleet::Mode;

pub const CSV_HEADER: &str =
    "build,namespace,policy,standards,categories,controls,severity,cluster,mode,exported\r\n";

/// Its standards, categories, controls and severities.
fn descriptions(policy: Policy) -> [String; 4] {
    let annotation = |name: &str| {
        secret::hide(&policy.0.annotations()[&*format!("{POLICY_GROUP}/{name}")])
            .text()
            .to_string()
    };
    let mut severities = Vec::new();
    for object in policy.templates().map(|it| it.object()) {
        // A Gatekeeper constraint has it as an annotation.
        let stated = object["spec"]["severity"].non_empty();
        let stated = stated.unwrap_or(&object.annotations()[&*format!("{POLICY_GROUP}/severity")]);
        let severity = secret::hide(stated).text().to_lowercase();
        if !severity.is_empty() && !severities.contains(&severity) {
            severities.push(severity);
        }
    }
    [
        annotation("standards"),
        annotation("categories"),
        annotation("controls"),
        severities.join(", "),
    ]
}

/// The policies with a template that fails, each with one of its clusters.
fn failing<'a>(selection: &'a Selection) -> FxHashSet<(&'a str, &'a str)> {
    let mut pairs = FxHashSet::default();
    for finding in selection.findings.iter().filter(|it| it.is_error()) {
        for policy in &finding.details.policies {
            pairs.extend(
                finding
                    .details
                    .clusters
                    .iter()
                    .map(|it| (policy.as_str(), it.as_str())),
            );
        }
    }
    pairs
}

/// For a build whose policies are not known. It is empty if that is so of all.
pub fn csv_row_of_failure(build: &str) -> String {
    format!("{},,,,,,,,undetermined,\r\n", csv_cell(build))
}

fn date_in_words(date: Option<Timestamp>) -> String {
    date.map_or("unknown".into(), |it| it.strftime("%FT%TZ").to_string())
}

/// A spreadsheet runs a cell that starts like a formula, even in quotes.
fn csv_cell(text: &str) -> String {
    let text = printable(text);
    let is_formula = text
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let mark = if is_formula { "'" } else { "" };
    format!("\"{mark}{}\"", text.replace('"', "\"\""))
}

/// A policy that reaches no cluster has one row without a cluster.
pub fn write_csv(
    selection: &Selection,
    date: Option<Timestamp>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let date = date_in_words(date);
    let names = Vec::from_iter(selection.clusters.iter().map(|it| csv_cell(&it.name)));
    let failing = failing(selection);
    out.write_all(CSV_HEADER.as_bytes())?;
    for build in &selection.broken_builds {
        out.write_all(csv_row_of_failure(build).as_bytes())?;
    }
    for placed in &selection.policies {
        let (policy, described) = (placed.reach.policy, descriptions(placed.reach.policy));
        let cells = [&placed.build.label, policy.namespace(), policy.name()]
            .into_iter()
            .chain(described.iter().map(String::as_str));
        let start = Vec::from_iter(cells.map(csv_cell)).join(",");
        let (name, modes) = (policy.full_name(), &placed.reach.modes);
        let reached = Vec::from_iter(
            selection
                .view
                .iter()
                .filter(|&&it| modes[it] != Mode::Absent),
        );
        if reached.is_empty() {
            write!(out, "{start},,absent,{date}\r\n")?;
        }
        for &index in reached {
            let fails = failing.contains(&(&*name, &*selection.clusters[index].name));
            let mode = if fails { "fails" } else { modes[index].name() };
            write!(out, "{start},{},{mode},{date}\r\n", names[index])?;
        }
    }
    Ok(())
}

fn markdown_cell(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    // A backslash before a bar would take the escape from it.
    code_span(&text.replace("\\|", "\\ |")).replace('|', "\\|")
}

pub fn markdown(selection: &Selection, date: Option<Timestamp>) -> String {
    let mut out = format!("Date of the hub's export: {}\n\n", date_in_words(date));
    if !selection.broken_builds.is_empty() {
        out += &format!(
            "**Incomplete:** these builds fail, and are left out: {}\n\n",
            code_span(&selection.broken_builds.join(", "))
        );
    }
    let failing = failing(selection);
    out += "| Policy | Standards | Categories | Controls | Severity | Enforced on | Informs on | Undetermined on | Fails on |\n|---|---|---|---|---|---|---|---|---|\n";
    for placed in &selection.policies {
        let (name, mut clusters) = (placed.reach.policy.full_name(), [const { Vec::new() }; 4]);
        for &index in &selection.view {
            let cluster = selection.clusters[index].name.as_str();
            let column = match placed.reach.modes[index] {
                Mode::Absent => continue,
                _ if failing.contains(&(&*name, cluster)) => 3,
                Mode::Enforce => 0,
                Mode::Inform => 1,
                Mode::Undetermined => 2,
            };
            clusters[column].push(cluster);
        }
        let clusters = clusters.map(|it| it.join(", "));
        let cells = [placed.title()]
            .into_iter()
            .chain(descriptions(placed.reach.policy))
            .chain(clusters);
        out += &format!(
            "| {} |\n",
            Vec::from_iter(cells.map(|it| markdown_cell(&it))).join(" | ")
        );
    }
    out
}
