//! `preview` as CSV and as Markdown: which controls apply to which clusters.

use std::io::{self, Write};

use jiff::Timestamp;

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
    out.write_all(CSV_HEADER.as_bytes())?;
    for placed in &selection.policies {
        let (policy, described) = (placed.reach.policy, descriptions(placed.reach.policy));
        let cells = [&placed.build.label, policy.namespace(), policy.name()]
            .into_iter()
            .chain(described.iter().map(String::as_str));
        let start = Vec::from_iter(cells.map(csv_cell)).join(",");
        let modes = selection
            .view
            .iter()
            .map(|&it| (names[it].as_str(), placed.reach.modes[it]));
        let mut rows = Vec::from_iter(modes.filter(|it| it.1 != Mode::Absent));
        if rows.is_empty() {
            rows.push(("", Mode::Absent));
        }
        for (cluster, mode) in rows {
            write!(out, "{start},{cluster},{},{date}\r\n", mode.name())?;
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
    out += "| Policy | Standards | Categories | Controls | Severity | Enforced on | Informs on | Undetermined on |\n|---|---|---|---|---|---|---|---|\n";
    for placed in &selection.policies {
        let clusters = [Mode::Enforce, Mode::Inform, Mode::Undetermined].map(|mode| {
            let own = selection
                .view
                .iter()
                .filter(|&&it| placed.reach.modes[it] == mode);
            Vec::from_iter(own.map(|&it| selection.clusters[it].name.as_str())).join(", ")
        });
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
