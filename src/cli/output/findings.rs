//! Findings for a person, and for GitHub Actions.

use std::io::{self, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::cli::output::text::printable;
use crate::diagnostic::{Finding, Location};
use crate::work;

pub fn to_stderr(findings: &[Finding]) {
    if !findings.is_empty() {
        // There is nowhere left to report a failure to.
        let _ = io::stderr().write_all(render(findings, io::stderr().is_terminal()).as_bytes());
    }
}

/// In the manner of rustc, in colour on a terminal unless NO_COLOR is set.
pub fn render(findings: &[Finding], is_terminal: bool) -> String {
    let has_colour =
        is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let renderer = if has_colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    work::in_chunks(findings, |finding, out| {
        out.extend([&*renderer.render(&[group(finding)]), "\n\n"])
    })
    .concat()
}

fn group(finding: &Finding) -> Group<'_> {
    let level = if finding.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let group = Group::with_title(
        level
            .primary_title(printable(&finding.message))
            .id(finding.code.name()),
    );
    let group = match &finding.location {
        Some(Location {
            file,
            line: Some(line),
            excerpt: Some((text, range)),
            ..
        }) if printable(&text.replace('\t', "")).len() <= text.len() => {
            let snippet = Snippet::source(text)
                .line_start(*line)
                .path(printable(file));
            group.element(snippet.annotation(AnnotationKind::Primary.span(range.clone())))
        }
        Some(location) => {
            group.element(Origin::path(printable(&location.to_string()).into_owned()))
        }
        None => group,
    };
    let notes = finding
        .related
        .iter()
        .map(|related| Level::NOTE.message(printable(&related.to_string()).into_owned()));
    group.elements(notes).elements(
        finding
            .help
            .as_ref()
            .map(|help| Level::HELP.message(printable(help))),
    )
}

/// A workflow command that annotates the line in a pull request.
pub fn github(finding: &Finding) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let mut properties = Vec::new();
    if let Some(Location {
        file, line, column, ..
    }) = &finding.location
    {
        properties.push(format!(
            "file={}",
            data(file).replace(':', "%3A").replace(',', "%2C")
        ));
        properties.extend(line.map(|line| format!("line={line}")));
        properties.extend(column.map(|column| format!("col={column}")));
    }
    properties.push(format!("title={}", finding.code.name()));
    format!(
        "::{} {}::{}\n",
        finding.severity.name(),
        properties.join(","),
        data(&finding.explanation())
    )
}
