//! Findings for a person, and for GitHub Actions.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};

use super::repeats::without_repeats;
use super::text::{printable, some_of};
use crate::api::secret::{self, SecretText};
use crate::diagnostic::{Finding, LONGEST_LINE, Location, Sources, Span};
use crate::project::SETTINGS_FILE;
use crate::work::{self, Memo};

pub fn to_stderr(findings: &[Finding], sources: &Sources) {
    if !findings.is_empty() {
        // There is nowhere left to report a failure to.
        let _ = io::stderr().write_all(render(findings, sources, &io::stderr()).as_bytes());
    }
}

/// In the manner of rustc, and in colour if that suits the stream that the text is for.
pub fn render(findings: &[Finding], sources: &Sources, stream: &impl RawStream) -> String {
    let renderer = match AutoStream::choice(stream) {
        ColorChoice::Never => Renderer::plain(),
        _ => Renderer::styled(),
    };
    let excerpts = Excerpts {
        sources,
        secrets: Memo::default(),
    };
    let write = |finding: &Finding, out: &mut String| {
        out.push_str(&renderer.render(&[group(finding, excerpts.of(finding))]));
        out.push_str("\n\n");
    };
    work::in_chunks(&without_repeats(findings), write).concat()
}

/// A line of a file, and the bytes of it to underline.
struct Excerpt {
    number: usize,
    text: String,
    underlined: Range<usize>,
}

struct Excerpts<'a> {
    sources: &'a Sources,
    /// By the span of the whole source.
    secrets: Memo<Span, Arc<SecretText>>,
}

impl Excerpts<'_> {
    /// The line that a finding starts on, unless it could hold a secret or upset a terminal.
    fn of(&self, finding: &Finding) -> Option<Excerpt> {
        let span = finding.span;
        let source = self.sources.get(span).filter(|source| source.has_lines)?;
        let (number, bytes) = source.line_of(span);
        let line = &source.text[bytes.clone()];
        if line.len() > LONGEST_LINE || line.split('\t').any(|part| printable(part) != part) {
            return None;
        }
        if source.text[span.range()].contains("PRIVATE KEY-----")
            || line.contains("PRIVATE KEY-----")
        {
            return None;
        }
        let secrets = self
            .secrets
            .once(source.span, || Arc::new(secret::secrets_in(&source)));
        if secrets.overlaps(bytes.clone()) {
            return None;
        }
        let from = line.floor_char_boundary(span.range().start - bytes.start);
        let to = line.floor_char_boundary(from + span.range().len());
        let hides_value = secrets.may_have_strays && line[to..].starts_with(": ");
        let text = if hides_value {
            format!("{}: ...", &line[..to])
        } else {
            line.into()
        };
        Some(Excerpt {
            number,
            text,
            underlined: from..to,
        })
    }
}

fn group(finding: &Finding, excerpt: Option<Excerpt>) -> Group<'_> {
    let level = if finding.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let mut group = Group::with_title(
        level
            .primary_title(printable(&finding.message))
            .id(finding.code.name()),
    );
    match (&finding.location, excerpt) {
        (Some(location), Some(excerpt)) => {
            let snippet = Snippet::source(excerpt.text)
                .line_start(excerpt.number)
                .path(printable(&location.file));
            group =
                group.element(snippet.annotation(AnnotationKind::Primary.span(excerpt.underlined)));
        }
        (Some(location), None) => {
            group = group.element(Origin::path(printable(&location.to_string()).into_owned()))
        }
        (None, _) => {}
    }
    let mut notes: Vec<String> = finding.related.iter().map(ToString::to_string).collect();
    if !finding.clusters.is_empty() {
        notes.push(format!(
            "on {}",
            some_of(finding.clusters.iter().map(|name| name.as_str()), 5)
        ));
    }
    group = group.elements(
        notes
            .iter()
            .map(|note| Level::NOTE.message(printable(note).into_owned())),
    );
    group.elements(
        finding
            .help
            .as_ref()
            .map(|help| Level::HELP.message(printable(help))),
    )
}

/// Workflow commands that annotate the lines in a pull request.
pub fn github(findings: &[Finding]) -> String {
    without_repeats(findings).iter().map(annotation).collect()
}

/// GitHub shows ten annotations of each level, and only the text of the others, in the log.
fn annotation(finding: &Finding) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let mut properties = Vec::new();
    if let Some(location) = &finding.location {
        properties.push(format!(
            "file={}",
            data(&location.file).replace(':', "%3A").replace(',', "%2C")
        ));
        properties.extend(location.line.map(|line| format!("line={line}")));
        properties.extend(location.column.map(|column| format!("col={column}")));
    }
    let place = finding.location.as_ref().map(|place| format!("{place}: "));
    properties.push(format!("title={}", finding.code.name()));
    format!(
        "::{} {}::{}{}\n",
        finding.severity.name(),
        properties.join(","),
        data(&place.unwrap_or_default()),
        data(&finding.explanation())
    )
}

/// Lines as compilers print them.
pub fn short(findings: &[Finding]) -> String {
    let mut out = String::new();
    for finding in findings {
        let place = finding.location.as_ref().map_or(String::new(), |it| {
            format!(
                "{}:{}:{}: ",
                it.file,
                it.line.unwrap_or(1),
                it.column.unwrap_or(1)
            )
        });
        let (level, code) = (finding.severity.name(), finding.code.name());
        let clusters = some_of(finding.clusters.iter().map(|it| it.as_str()), 5);
        let clusters = if clusters.is_empty() {
            clusters
        } else {
            format!("on {clusters}: ")
        };
        out += &printable(&format!(
            "{place}{level}: {clusters}{} [{code}]",
            finding.explanation()
        ));
        out += "\n";
    }
    out
}

/// A code host refuses a whole report if one finding has no place, so the settings stand in.
pub fn place_for_code_host(finding: &Finding) -> Location {
    finding.location.clone().unwrap_or_else(|| Location {
        file: SETTINGS_FILE.into(),
        line: None,
        column: None,
    })
}
