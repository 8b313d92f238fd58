//! Passing diagnostics from this program, as kustomize's plugin, to the run of it that started
//! kustomize.
//!
//! kustomize hides a plugin's warnings, so they travel in a file, one JSON object a line.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::files::{self, Files};

/// The variable that names the file.
pub const PLUGIN_REPORT: &str = "POLICY_GEN_PLUGIN_REPORT";

#[derive(Serialize, Deserialize)]
struct Relayed {
    code: Code,
    place: Option<Place>,
    message: String,
    help: Option<String>,
    related: Vec<(Option<Place>, String)>,
    is_said_once: bool,
}

/// A span, in terms that hold in another process.
#[derive(Serialize, Deserialize)]
enum Place {
    File(PathBuf, Range<usize>),
    /// A text that no file holds.
    Named(String),
}

impl Place {
    fn of(span: Span, files: &Files) -> Option<Self> {
        let source = files.sources.get(span)?;
        if source.has_lines {
            Some(Self::File(files.path_of(span)?, span.range()))
        } else {
            Some(Self::Named(source.name.clone()))
        }
    }

    fn span(self, files: &Files) -> Span {
        match self {
            Self::File(path, range) => match files.source(&files::normalize(&path)) {
                Some(source) if range.end <= source.text.len() + 1 => source.span.with_range(range),
                _ => Span::NONE,
            },
            Self::Named(name) => files.sources.add_derived(name, String::new()).span,
        }
    }
}

/// Appends the plugin's diagnostics to the file at `path`.
pub fn send(report: &Report, files: &Files, path: &Path) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    for diagnostic in report.iter() {
        let related = diagnostic.details.related.iter();
        let relayed = Relayed {
            code: diagnostic.code,
            place: Place::of(diagnostic.span, files),
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            related: related
                .map(|(span, what)| (Place::of(*span, files), what.clone()))
                .collect(),
            is_said_once: diagnostic.details.is_said_once,
        };
        writeln!(file, "{}", serde_json::to_string(&relayed)?)?;
    }
    Ok(())
}

/// Adds what the plugin wrote to the file at `path`. There is no file if kustomize never ran it.
pub(super) fn receive(path: &Path, files: &Files, report: &mut Report) {
    let span = |place: Option<Place>| place.map_or(Span::NONE, |place| place.span(files));
    for line in fs::read_to_string(path).unwrap_or_default().lines() {
        let Ok(relayed) = serde_json::from_str::<Relayed>(line) else {
            continue;
        };
        let mut diagnostic = Diagnostic {
            help: relayed.help,
            ..relayed.code.at(span(relayed.place), relayed.message)
        };
        diagnostic.details.is_said_once = relayed.is_said_once;
        for (place, what) in relayed.related {
            diagnostic = diagnostic.related(span(place), what);
        }
        report.push(diagnostic);
    }
}
