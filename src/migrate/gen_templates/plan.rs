//! Finding the files of PolicyGenTemplates that can be converted with proof.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::convert::{self, Additions, Converter, NewFiles};
use super::proof;
use crate::api::kube::object::Identity;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::files::{self, Resolved};
use crate::migrate::pending::FileChange;
use crate::migrate::proof::refusal;
use crate::migrate::site::Site;
use crate::project::Workspace;
use crate::yaml::Node;

#[derive(Default)]
pub struct Conversion {
    /// New sources first.
    pub changes: Vec<FileChange>,
    pub summary: ConversionSummary,
    /// The first template of each file that is left alone, with the reason.
    pub left_alone: Vec<(Span, Diagnostic)>,
}

#[derive(Default)]
pub struct ConversionSummary {
    /// The number of templates that become generators.
    pub templates: usize,
    /// The number of sources that are copied.
    pub copies: usize,
    /// The files with patches that the Go generator cannot apply.
    pub beyond_go: Vec<PathBuf>,
    /// The bindings that get another name, by their old one.
    pub renamed_bindings: BTreeSet<Identity>,
}

/// One file of templates.
struct Candidate {
    span: Span,
    templates: usize,
    change: FileChange,
    additions: Additions,
}

/// `refused` has the files whose PlacementRules could not be migrated afterwards, with the reason.
pub fn plan(
    workspace: &Workspace,
    paths: &[Resolved],
    sites: &[Site],
    on_hub: &[Node],
    refused: &BTreeMap<PathBuf, Diagnostic>,
) -> Conversion {
    let (mut candidates, mut taken) = (BTreeMap::new(), NewFiles::new());
    let mut left_alone = Vec::new();
    for (file, uses) in uses_by_file(sites, paths) {
        let outcome = match refused.get(file) {
            Some(why) => Err(why.clone()),
            None => candidate(workspace, file, &uses, &taken),
        };
        match outcome {
            Ok(candidate) => {
                taken.extend(candidate.additions.files.clone());
                candidates.insert(file, candidate);
            }
            Err(why) => left_alone.push((uses.span, why.or_at(uses.span))),
        }
    }
    // Each round leaves a file alone, so this ends.
    while !candidates.is_empty() {
        let changes = changes_of(&candidates);
        let files = Vec::from_iter(candidates.keys().copied());
        let proof = proof::prove(workspace, sites, on_hub, &files, &changes);
        if proof.failures.is_empty() {
            let beyond_go = candidates
                .values()
                .filter(|it| it.additions.needs_this_program);
            let summary = ConversionSummary {
                templates: candidates.values().map(|it| it.templates).sum(),
                copies: changes.len() - files.len(),
                beyond_go: beyond_go.map(|it| it.change.path.clone()).collect(),
                renamed_bindings: proof.renamed_bindings,
            };
            return Conversion {
                changes,
                summary,
                left_alone,
            };
        }
        for (file, why) in proof.failures {
            if let Some(candidate) = candidates.remove(file) {
                left_alone.push((candidate.span, why.or_at(candidate.span)));
            }
        }
    }
    Conversion {
        left_alone,
        ..Conversion::default()
    }
}

/// Where the templates of one file are run.
struct Uses<'a> {
    span: Span,
    /// The directories of the kustomizations that list it.
    bases: BTreeSet<&'a Path>,
    failure: Option<&'a Diagnostic>,
}

fn uses_by_file<'a>(sites: &'a [Site], paths: &[Resolved]) -> BTreeMap<&'a Path, Uses<'a>> {
    let is_requested = |file: &&Path| paths.iter().any(|it| file.starts_with(&it.path));
    let mut all = BTreeMap::new();
    for site in sites {
        for generator in &site.found.generators {
            let file = generator.file.as_deref().filter(is_requested);
            let Some(file) = file.filter(|_| generator.document.is_gen_template()) else {
                continue;
            };
            let uses = all.entry(file).or_insert(Uses {
                span: generator.document.span,
                bases: BTreeSet::new(),
                failure: None,
            });
            if site.kustomization().is_some() {
                uses.bases.extend(generator.base.as_deref());
                uses.failure = uses.failure.or(site.build.report.first_error());
            }
        }
    }
    all
}

fn candidate(
    workspace: &Workspace,
    file: &Path,
    uses: &Uses,
    taken: &NewFiles,
) -> Result<Candidate> {
    if let Some(error) = uses.failure {
        return Err(error.clone());
    }
    let files = workspace.engine.files;
    let documents = files.documents(&Resolved::file(file), Span::NONE)?;
    if let Some(other) = documents.iter().find(|it| !it.is_gen_template()) {
        let why = "this shares its file with a PolicyGenTemplate";
        return Err(refusal(other.span, why, "give it a file of its own"));
    }
    let mut additions = Additions::default();
    let mut generators = None;
    for base in &uses.bases {
        let sources = workspace.source_crs(base);
        let converter = &mut Converter {
            sources,
            taken,
            additions: &mut additions,
        };
        let own = convert_all(&documents, converter)?;
        if generators.as_ref().is_some_and(|earlier| *earlier != own) {
            let why = "kustomizations with different sources list this";
            return Err(refusal(Span::NONE, why, "give each a copy"));
        }
        generators = Some(own);
        for path in additions.files.keys().filter(|it| it.starts_with(base)) {
            check_directories(workspace, base, path)?;
        }
    }
    let Some(generators) = generators else {
        let why = "no kustomization lists this, so nothing can be proved of it";
        let help = "list it under `generators`, or delete it, or `exclude` it in the settings";
        return Err(refusal(Span::NONE, why, help));
    };
    let old = files
        .source(file)
        .map(|it| it.text.clone())
        .unwrap_or_default();
    let new = if generators.is_empty() {
        commented_out(&old)
    } else {
        heading(&old) + &convert::as_text(&generators)
    };
    let change = FileChange {
        path: file.into(),
        old: Some(old),
        new,
        is_preparation: false,
    };
    Ok(Candidate {
        span: uses.span,
        templates: generators.len(),
        change,
        additions,
    })
}

/// A generator for each document, or for none.
fn convert_all(documents: &[Node], converter: &mut Converter) -> Result<Vec<Node>> {
    let (mut generators, mut empty) = (Vec::new(), None);
    for document in documents {
        match convert::generator(document, converter)? {
            Some(generator) => generators.push(generator),
            None => empty = Some(document.span),
        }
    }
    match empty.filter(|_| !generators.is_empty()) {
        Some(span) => Err(refusal(
            span,
            "this has no `sourceFiles`",
            "add some, or remove it",
        )),
        None => Ok(generators),
    }
}

/// A new file must be reached through directories alone.
fn check_directories(workspace: &Workspace, base: &Path, file: &Path) -> Result<()> {
    for above in file.ancestors().take_while(|it| *it != base) {
        let found = workspace.engine.files.tree.resolve(above);
        if found.is_ok_and(|it| !it.is_directory()) || files::refuse_links(base, above).is_err() {
            let why = format!(
                "a source must be copied below `{}`, which is a file or a link",
                files::display(above)
            );
            return Err(refusal(Span::NONE, why, "rename that"));
        }
    }
    Ok(())
}

/// The comments before the first key, which are about the file.
fn heading(text: &str) -> String {
    let lines = text.split_inclusive('\n').filter(|it| it.trim() != "---");
    String::from_iter(lines.take_while(|it| it.starts_with('#') || it.trim().is_empty()))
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
