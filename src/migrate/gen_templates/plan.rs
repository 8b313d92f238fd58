//! Finding the files of PolicyGenTemplates that can be converted with proof.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::convert::{self, Additions};
use super::proof;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::files::{self, Resolved};
use crate::migrate::pending::{FileChange, Pending};
use crate::migrate::proof::refusal;
use crate::migrate::site::Site;
use crate::project::{self, Workspace};
use crate::work;

#[derive(Default)]
pub struct Conversion {
    /// New sources first.
    pub changes: Vec<FileChange>,
    /// The number of templates that become generators.
    pub templates: usize,
    pub has_operations: bool,
    /// The first template of each file that is left alone, with the reason.
    pub left_alone: Vec<(Span, Diagnostic)>,
}

/// One file of templates.
struct Candidate {
    span: Span,
    templates: usize,
    change: FileChange,
    /// The new files that it needs.
    additions: Additions,
}

/// `refused` has the files whose PlacementRules could not be migrated afterwards, with the reason.
pub fn plan(
    workspace: &Workspace,
    paths: &[Resolved],
    sites: &[Site],
    refused: &BTreeMap<PathBuf, Diagnostic>,
) -> Conversion {
    let mut conversion = Conversion::default();
    let (mut candidates, mut additions) = (BTreeMap::new(), Additions::default());
    for (file, uses) in uses_by_file(sites, paths) {
        let outcome = match refused.get(file) {
            Some(why) => Err(why.clone()),
            None => candidate(workspace, file, &uses, &mut additions),
        };
        match outcome {
            Ok(candidate) => _ = candidates.insert(file, candidate),
            Err(why) => conversion
                .left_alone
                .push((uses.span, why.or_at(uses.span))),
        }
    }
    // Each round leaves a file alone, so this ends.
    while !candidates.is_empty() {
        conversion.changes = changes_of(&candidates);
        let failures = prove(workspace, sites, &candidates, &conversion.changes);
        if failures.is_empty() {
            conversion.templates = candidates.values().map(|it| it.templates).sum();
            conversion.has_operations = candidates.values().any(|it| it.additions.has_operations);
            return conversion;
        }
        for (file, why) in failures {
            conversion.left_alone.extend(
                candidates
                    .remove(file)
                    .map(|it| (it.span, why.or_at(it.span))),
            );
        }
    }
    conversion.changes.clear();
    conversion
}

/// Where the templates of one file are run.
struct Uses<'a> {
    span: Span,
    bases: BTreeSet<&'a Path>,
    failure: Option<&'a Diagnostic>,
}

fn uses_by_file<'a>(sites: &'a [Site], paths: &[Resolved]) -> BTreeMap<&'a Path, Uses<'a>> {
    let mut all = BTreeMap::new();
    for site in sites {
        for generator in site
            .found
            .generators
            .iter()
            .filter(|it| it.document.is_gen_template())
        {
            let Some(file) = generator
                .file
                .as_deref()
                .filter(|file| paths.iter().any(|it| file.starts_with(&it.path)))
            else {
                continue;
            };
            let uses = all.entry(file).or_insert(Uses {
                span: generator.document.span,
                bases: BTreeSet::new(),
                failure: None,
            });
            uses.bases.extend(generator.base.as_deref());
            uses.failure = uses.failure.or(site.build.report.first_error());
        }
    }
    all
}

/// `all` has the new files of the other candidates, so that no name is given twice.
fn candidate(
    workspace: &Workspace,
    file: &Path,
    uses: &Uses,
    all: &mut Additions,
) -> Result<Candidate> {
    if let Some(error) = uses.failure {
        return Err(error.clone());
    }
    let files = workspace.engine.files;
    let documents = files.documents(&Resolved::file(file), Span::NONE)?;
    if let Some(other) = documents.iter().find(|it| !it.is_gen_template()) {
        return Err(refusal(
            other.span,
            "this shares its file with a PolicyGenTemplate",
            "give it a file of its own",
        ));
    }
    let old = files
        .source(file)
        .map(|it| it.text.clone())
        .unwrap_or_default();
    let (mut texts, mut templates) = (BTreeSet::new(), 0);
    all.has_operations = false;
    for base in &uses.bases {
        // The comments at the top are about the file.
        let lines = old.split_inclusive('\n');
        let heading = String::from_iter(lines.take_while(|it| it.starts_with('#')));
        let sources = workspace.source_crs(base);
        let mut generators = Vec::new();
        for document in documents.iter() {
            generators.extend(convert::generator(document, &sources, all)?);
        }
        templates = generators.len();
        if generators.is_empty() {
            texts.insert(commented_out(&old));
        } else {
            texts.insert(heading + &convert::as_text(&generators));
        }
    }
    let (Some(new), true) = (texts.pop_first(), texts.is_empty()) else {
        return Err(refusal(
            Span::NONE,
            "kustomizations with different sources list this",
            "give each a copy",
        ));
    };
    let mut additions = Additions {
        has_operations: all.has_operations,
        ..Additions::default()
    };
    for (path, text) in &all.files {
        let mut bases = uses
            .bases
            .iter()
            .filter_map(|it| Some((it, path.strip_prefix(it).ok()?)));
        if let Some((base, _)) = bases.find(|it| new.contains(&*it.1.to_string_lossy())) {
            let help = "make `source-crs` a directory with real files";
            files::refuse_links(base, path).map_err(|_| {
                refusal(Span::NONE, "a source would be written through a link", help)
            })?;
            additions.files.insert(path.clone(), text.clone());
        }
    }
    let change = FileChange {
        path: file.into(),
        old: Some(old),
        new,
        is_preparation: false,
    };
    Ok(Candidate {
        span: uses.span,
        templates,
        change,
        additions,
    })
}

/// kustomize accepts a file of comments under `generators`, so the kustomization can stay as it is.
fn commented_out(text: &str) -> String {
    let mut comments =
        String::from("# This template had no `sourceFiles`, so it gave no objects.\n");
    for line in text.lines() {
        comments += format!("# {line}").trim_end();
        comments.push('\n');
    }
    comments
}

fn changes_of(candidates: &BTreeMap<&Path, Candidate>) -> Vec<FileChange> {
    let added: BTreeMap<&PathBuf, &String> = candidates
        .values()
        .flat_map(|it| &it.additions.files)
        .collect();
    let added = added.into_iter().map(|(path, text)| FileChange {
        path: path.clone(),
        old: None,
        new: text.clone(),
        is_preparation: true,
    });
    added
        .chain(candidates.values().map(|it| it.change.clone()))
        .collect()
}

/// The files to leave alone. Every build counts, as one may read a directory that gains a file.
fn prove<'a>(
    workspace: &Workspace,
    sites: &[Site],
    candidates: &BTreeMap<&'a Path, Candidate>,
    changes: &[FileChange],
) -> Vec<(&'a Path, Diagnostic)> {
    let files = workspace.engine.files;
    let pending = Pending::new(files, std::iter::empty(), changes);
    let sound = Vec::from_iter(sites.iter().filter(|it| !it.has_failed()));
    let builds = pending.with_workspace(workspace, |after| {
        work::map(&sound, 2, |it| project::load_traced(after, &it.found.root))
    });
    let mut failures = Vec::new();
    for (site, after) in sound.iter().zip(&builds) {
        let mut faults = Vec::new();
        for error in after.report.iter().filter(|it| it.is_error()) {
            let why = format!(
                "as a PolicyGenerator this would not build: {}",
                error.message
            );
            faults.push((error.span, why));
        }
        for shipped in proof::differences(&site.build.shipped, &after.shipped)
            .into_iter()
            .filter(|_| !after.has_failed())
        {
            let why = format!(
                "a PolicyGenerator would not give the same {}",
                shipped.object.identity()
            );
            faults.push((shipped.generator().map_or(Span::NONE, |it| it.span), why));
        }
        let own = Vec::from_iter(
            site.found
                .generators
                .iter()
                .filter_map(|it| candidates.get_key_value(it.file.as_deref()?))
                .map(|it| *it.0),
        );
        let reason = |why: &str| {
            refusal(
                Span::NONE,
                why,
                "change that in the template first, or convert it by hand",
            )
        };
        let count = failures.len();
        for (span, why) in &faults {
            let file = files.path_of(*span).map(|it| files::normalize(&it));
            failures.extend(
                own.iter()
                    .find(|it| Some(**it) == file.as_deref())
                    .map(|it| (*it, reason(why))),
            );
        }
        if let Some((_, why)) = faults.first().filter(|_| failures.len() == count) {
            let all = if own.is_empty() {
                Vec::from_iter(candidates.keys().copied())
            } else {
                own
            };
            failures.extend(all.into_iter().map(|it| (it, reason(why))));
        }
    }
    failures
}
