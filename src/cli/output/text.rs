//! Text for a terminal.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::files;
use crate::fleet::Doubt;
use crate::project::NotFollowed;

/// A longer cell pushes the rest of its own row aside, and leaves the others alone.
const WIDEST_COLUMN: usize = 100;

/// Text in which no character can move the cursor, start a line or reverse what is shown.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(affects_terminal) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if affects_terminal(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// One line for a terminal, indented by two spaces for each level of `depth`.
pub fn line(depth: usize, text: &str) -> String {
    format!("{}{}\n", "  ".repeat(depth), printable(text))
}

fn affects_terminal(c: char) -> bool {
    let sets_direction = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    c.is_control() || sets_direction
}

/// `1 cluster`, `2 clusters`.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix("cy")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}cies"),
        _ => format!("{number} {noun}s"),
    }
}

/// The first few names, and how many more there are.
pub fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>, most: usize) -> String {
    let more = names.len().saturating_sub(most);
    let shown = names.take(most).collect::<Vec<_>>().join(", ");
    if more == 0 {
        shown
    } else {
        format!("{shown} and {more} more")
    }
}

/// Rows with their columns aligned.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut lines = vec![header.map(String::from)];
    for row in rows {
        lines.push(row.map(|cell| printable(&cell).into_owned()));
    }
    let mut widths = [0; N];
    for cells in &lines {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.chars().count().clamp(*width, WIDEST_COLUMN);
        }
    }
    let mut out = String::new();
    for cells in &lines {
        let mut line = String::new();
        for (width, cell) in widths.into_iter().zip(cells) {
            line += &format!("{cell:width$}  ");
        }
        out += line.trim_end();
        out.push('\n');
    }
    out
}

/// A line for each reason for which something could not be worked out.
pub fn doubt_lines(doubts: &[Doubt]) -> String {
    let mut by_reason: BTreeMap<&str, (BTreeSet<&str>, BTreeSet<&str>)> = BTreeMap::new();
    for doubt in doubts {
        let (policies, clusters) = by_reason.entry(&doubt.reason).or_default();
        policies.insert(&doubt.policy);
        clusters.extend(doubt.clusters.iter().map(|name| name.as_str()));
    }
    let mut lines = String::new();
    for (reason, (policies, clusters)) in by_reason {
        let mut subject = some_of(policies.into_iter(), 3);
        if !clusters.is_empty() {
            subject += &format!(" on {}", some_of(clusters.into_iter(), 3));
        }
        lines += &printable(&format!("undetermined: {subject}: {reason}"));
        lines.push('\n');
    }
    lines
}

/// A name with its build, which is empty if there is only one.
pub fn in_build(name: &str, build: &str) -> String {
    if build.is_empty() {
        name.into()
    } else {
        format!("{name} (in {build})")
    }
}

/// YAML documents, with a comment in the first that names the build, unless that is empty.
pub fn headed_by_build(documents: String, build: &str) -> String {
    if build.is_empty() {
        return documents;
    }
    // YAML ends a comment at these too.
    let build = printable(build).replace(['\u{2028}', '\u{2029}'], " ");
    documents.replacen("---\n", &format!("---\n# build: {build}\n"), 1)
}

/// A line for each form of the sources that a command has left out.
pub fn not_followed_lines<'a>(sources: impl IntoIterator<Item = &'a NotFollowed>) -> String {
    let mut out = String::new();
    for alike in Vec::from_iter(sources).chunk_by(|a, b| a.form == b.form) {
        let paths = Vec::from_iter(alike.iter().map(|it| files::display(&it.path)));
        let (form, paths) = (
            alike[0].form.name(),
            some_of(paths.iter().map(String::as_str), 5),
        );
        out += &line(
            0,
            &format!("not followed, as a {form} is not built: {paths}"),
        );
    }
    out
}
