//! `diff`.

use std::path::PathBuf;

use serde_json::json;

use crate::cli::output::text::{count, printable, some_of};
use crate::cli::session::Session;
use crate::cli::{Exit, inventory};
use crate::diagnostic::Report;
use crate::diff::{self, Change, FieldChange, Impact, ObjectChange};
use crate::fleet::check_namespaces;
use crate::yaml::{self, Node};

/// Text and Markdown name this many clusters in a list; JSON names all.
const MOST_NAMES: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// A kustomization directory, a generator file, rendered YAML or `-`
    old: PathBuf,
    /// The same, after the change
    new: PathBuf,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    fleet: inventory::Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let old = &(session.load(std::slice::from_ref(&arguments.old), &mut report));
    // The old side's warnings are the new side's too, or have been dealt with.
    report.silence(crate::diagnostic::Code::ALL);
    let new = &(session.load(std::slice::from_ref(&arguments.new), &mut report));
    let inventory = &(arguments.fleet.load(session, &mut report));
    if inventory.is_some() {
        [old, new]
            .into_iter()
            .for_each(|side| check_namespaces(side, &mut report));
    }
    if !session.show(&report) {
        return Ok(Exit::Trouble);
    }
    let objects = diff::compare(old, new);
    let fleet = inventory.as_ref().filter(|_| !objects.is_empty());
    let impacts = fleet
        .map(|fleet| diff::impact(old, new, fleet, arguments.fleet.now))
        .unwrap_or_default();
    let unmoved = if inventory.is_some() && impacts.is_empty() {
        "; no cluster gains or loses a policy"
    } else {
        ""
    };
    let summary = if objects.is_empty() {
        "No differences.\n".into()
    } else {
        format!("{} changed{unmoved}.\n", count(objects.len(), "object"))
    };
    match arguments.format {
        Format::Json => session.print_json(
            &json!({ "equal": objects.is_empty(), "policies": impacts, "objects": objects }),
        )?,
        Format::Text => session.print([plain(&impacts, &objects), summary])?,
        Format::Markdown => session.print([markdown(&impacts, &objects), summary])?,
    };
    Ok(if objects.is_empty() {
        Exit::Success
    } else {
        Exit::Failure
    })
}

/// Each non-empty list of an impact: its meaning with the count, and the names.
fn effects(impact: &Impact) -> impl Iterator<Item = (String, String)> {
    let lists = impact
        .lists()
        .into_iter()
        .filter(|(_, clusters)| !clusters.is_empty());
    lists.map(|(verb, clusters)| {
        (
            format!("{verb} {}", count(clusters.len(), "cluster")),
            some_of(clusters.iter().map(|name| name.as_str()), MOST_NAMES),
        )
    })
}

fn heading(object: &ObjectChange) -> &'static str {
    match object.change {
        Change::Added => "added",
        Change::Removed => "removed",
        Change::Changed => "changed",
    }
}

/// A field's path, then its old lines behind `-` and its new ones behind `+`.
fn field_lines(field: &FieldChange) -> Vec<String> {
    let shown = |value: &Option<Node>| match value {
        Some(value) if value.text().contains('\n') => value.text().into(),
        Some(value) => yaml::emit(value),
        None => String::new(),
    };
    let (old, new) = (shown(&field.old), shown(&field.new));
    let lines = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&old, &new);
    let changes = lines
        .grouped_ops(2)
        .into_iter()
        .flatten()
        .flat_map(|operation| lines.iter_changes(&operation));
    let mut changes: Vec<String> = changes
        .map(|change| format!("{} {}", change.tag(), change.value().trim_end_matches('\n')))
        .collect();
    if changes.is_empty() {
        // Both sides are masked.
        changes = vec![
            format!("- {}", old.trim_end()),
            format!("+ {}", new.trim_end()),
        ];
    }
    [format!("@ {}", field.path)]
        .iter()
        .chain(&changes)
        .map(|line| printable(line).into())
        .collect()
}

fn plain(impacts: &[Impact], objects: &[ObjectChange]) -> String {
    let mut out = String::new();
    for impact in impacts {
        out += &format!(
            "{}\n",
            printable(&format!("{}/{}", impact.namespace, impact.name))
        );
        out.extend(
            effects(impact).map(|(effect, names)| format!("  {effect}: {}\n", printable(&names))),
        );
        out.push('\n');
    }
    for object in objects {
        out += &format!(
            "{} {}\n",
            heading(object),
            printable(&object.identity.to_string())
        );
        out.extend(
            object
                .fields
                .iter()
                .flat_map(field_lines)
                .map(|line| format!("  {line}\n")),
        );
    }
    out + if objects.is_empty() { "" } else { "\n" }
}

/// More backticks than any run of them in `text`, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or(0)
            .max(least),
    )
}

/// A code span, in which nothing is Markdown, HTML or a mention.
fn code(text: &str) -> String {
    let (text, fence) = (printable(text), fence(text, 1));
    let padding = if text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn markdown(impacts: &[Impact], objects: &[ObjectChange]) -> String {
    let mut out = String::new();
    if !impacts.is_empty() {
        out += "### Clusters\n\n";
        for impact in impacts {
            out += &format!(
                "- {}\n",
                code(&format!("{}/{}", impact.namespace, impact.name))
            );
            out.extend(
                effects(impact).map(|(effect, names)| format!("  - {effect}: {}\n", code(&names))),
            );
        }
        out.push('\n');
    }
    if !objects.is_empty() {
        out += "### Objects\n\n";
    }
    for object in objects {
        out += &format!(
            "**{}** {}\n\n",
            heading(object),
            code(&object.identity.to_string())
        );
        let lines: String = object
            .fields
            .iter()
            .flat_map(field_lines)
            .map(|line| line + "\n")
            .collect();
        if !lines.is_empty() {
            out += &format!("{0}diff\n{lines}{0}\n\n", fence(&lines, 3));
        }
    }
    out
}
