//! Reading exports: the hub's, and those of any number of clusters.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::session::Session;
use crate::api::kube::object::exported_objects;
use crate::diagnostic::{Code, Report, Result, Sources, Span};
use crate::files::{self, EntryKind, Resolved};
use crate::fleet::snapshot::{Coverage, Export, GatheredNamespaces, Origin, Spoke, SpokeObjects};
use crate::project::repository_boundary;
use crate::work;
use crate::yaml::{self, Node, Text};

/// Once this many bytes of the clusters' exports are held, the others are read when they are needed.
const MOST_HELD_BYTES: u64 = 4 << 20;

/// One file of an export.
#[derive(Clone)]
pub(super) struct ExportFile {
    path: PathBuf,
    /// `None` for a pipe, and for a file that is missing.
    resolved: Option<Resolved>,
    /// A must-gather also has reports, and answers that are no objects.
    is_in_directory: bool,
}

/// A cluster's export, and the claims in it unless it says nothing of those.
pub(super) struct ReadSpoke {
    pub name: Text,
    pub spoke: Spoke,
    pub claims: Option<Vec<Node>>,
    pub origins: Vec<Origin>,
}

/// The files that some paths name, and the YAML and JSON files below those that are directories.
pub(super) fn files_of(
    session: &Session,
    paths: &[PathBuf],
    report: &mut Report,
) -> Vec<ExportFile> {
    let mut all = Vec::new();
    for path in paths {
        let directory = session.find(path).ok().filter(Resolved::is_directory);
        let found = match &directory {
            Some(found) => data_files_below(session, found, report),
            None => vec![path.clone()],
        };
        all.extend(found.into_iter().map(|path| {
            ExportFile {
                resolved: session
                    .find(&path)
                    .ok()
                    .filter(|it| it.kind == EntryKind::File && path != Path::new("-")),
                path,
                is_in_directory: directory.is_some(),
            }
        }));
    }
    all
}

fn data_files_below(session: &Session, directory: &Resolved, report: &mut Report) -> Vec<PathBuf> {
    let boundary = repository_boundary(session.workspace.engine, &directory.path);
    let found = files::data_files_below(&directory.path, boundary.as_ref(), report);
    if found.is_empty() && !report.has_errors() {
        let message = format!(
            "`{}` holds no YAML or JSON file",
            files::display(&directory.path)
        );
        report.push(
            Code::InvalidInventory
                .at(Span::NONE, message)
                .help("name an export"),
        );
    }
    found
}

/// Each `NAME.yaml`, `NAME.json` and `NAME/` of a directory, with its name.
pub(super) fn spokes_in(
    session: &Session,
    directory: &Path,
    report: &mut Report,
) -> Vec<(Text, PathBuf)> {
    let Some(directory) = report.accept(session.find(directory)) else {
        return Vec::new();
    };
    if !directory.is_directory() {
        let message = format!("`{}` is no directory", files::display(&directory.path));
        report.push(
            Code::InvalidInventory
                .at(Span::NONE, message)
                .help("name one export with `--spoke NAME=PATH`"),
        );
        return Vec::new();
    }
    let mut spokes = BTreeMap::new();
    for file in data_files_below(session, &directory, report) {
        let within = files::relative(&directory.path, &file);
        let entry = directory
            .path
            .join(within.iter().next().unwrap_or_default());
        let name = if entry == file {
            entry.file_stem()
        } else {
            entry.file_name()
        };
        let name = Text::from(name.unwrap_or_default().to_string_lossy());
        if !name.starts_with('.') {
            spokes.insert(entry, name);
        }
    }
    spokes
        .into_iter()
        .map(|(path, name)| (name, path))
        .collect()
}

/// The objects of one server's files.
pub(super) fn objects_of(
    files: &[ExportFile],
    documents: impl Fn(&ExportFile) -> Result<Vec<Node>>,
    report: &mut Report,
) -> (Vec<Node>, GatheredNamespaces) {
    let (mut objects, mut gathered) = (Vec::new(), GatheredNamespaces::default());
    for file in files {
        for document in report.accept(documents(file)).unwrap_or_default() {
            let mut found = exported_objects(document.clone());
            if file.is_in_directory {
                found.retain(|it| Coverage::is_document(it) || it.resembles_object());
            }
            gathered.note(&file.path, &document, &found);
            objects.append(&mut found);
        }
    }
    (objects, gathered)
}

impl ExportFile {
    pub fn documents(&self, session: &Session) -> Result<Vec<Node>> {
        session.documents(&self.path)
    }

    /// The same without positions, so that the text need not be kept.
    fn bare_documents(&self) -> Result<Vec<Node>> {
        let (name, bytes) =
            files::read_bytes(self.resolved.as_ref().expect("only files are read again"))?;
        let source = files::decode(name, bytes, &Sources::default())?;
        yaml::parse_without_positions(&source.text)
    }
}

/// Memory does not grow with the number of exports, as most are only checked here.
pub(super) fn read_spokes(
    session: &Session,
    named: BTreeMap<Text, Vec<PathBuf>>,
    report: &mut Report,
) -> Vec<ReadSpoke> {
    let (mut bytes, mut all) = (0, Vec::new());
    for (name, paths) in named {
        let files = files_of(session, &paths, report);
        let size: Option<u64> = files
            .iter()
            .map(|it| Some(it.resolved.as_ref()?.size))
            .sum();
        let is_held = bytes < MOST_HELD_BYTES || size.is_none();
        bytes += size.unwrap_or_default();
        all.push((name, files, is_held));
    }
    let unheld = work::map(&all, 2, |(name, files, is_held)| {
        (!is_held).then(|| read_unheld(name, files)).flatten()
    });
    let mut spokes = Vec::new();
    for ((name, files, _), unheld) in all.into_iter().zip(unheld) {
        // One with a mistake is read again, to tell where that is.
        spokes.push(unheld.unwrap_or_else(|| {
            let objects = read_spoke(&name, &files, |it| it.documents(session), report);
            ReadSpoke {
                claims: objects.claims(),
                origins: objects.coverage.origins.clone(),
                spoke: Spoke::Held(Arc::new(objects.into_export(&name))),
                name,
            }
        }));
    }
    spokes
}

/// `None` if it has a mistake.
fn read_unheld(name: &Text, files: &[ExportFile]) -> Option<ReadSpoke> {
    let (files, own_name) = (files.to_vec(), name.clone());
    let read = move || {
        let (objects, report) =
            Report::gather(|it| read_spoke(&own_name, &files, ExportFile::bare_documents, it));
        (!report.has_errors()).then_some(objects)
    };
    let (first, cluster) = (read()?, name.clone());
    // A file that has changed meanwhile tells nothing.
    let again = move || read().map_or_else(Export::absent, |it| it.into_export(&cluster));
    Some(ReadSpoke {
        name: name.clone(),
        spoke: Spoke::ReadAgain(Arc::new(again)),
        claims: first.claims(),
        origins: first.coverage.origins,
    })
}

fn read_spoke(
    name: &str,
    files: &[ExportFile],
    documents: impl Fn(&ExportFile) -> Result<Vec<Node>>,
    report: &mut Report,
) -> SpokeObjects {
    let (objects, gathered) = objects_of(files, documents, report);
    let mut spoke = SpokeObjects::new(objects, report);
    spoke.coverage.gathered = gathered;
    check_objects(&spoke, report);
    for origin in &spoke.coverage.origins {
        let (actual, help) = match &origin.cluster {
            Some(cluster) if cluster != name => (
                format!("the cluster `{cluster}`"),
                "give it under that name",
            ),
            None if origin.is_hub => ("a hub".into(), "give it as `--inventory`"),
            _ => continue,
        };
        let message = format!("this export is of {actual}, but is given for `{name}`");
        report.push(Code::InvalidInventory.at(origin.span, message).help(help));
    }
    spoke
}

/// An object that cannot be filed would count as missing.
fn check_objects(spoke: &SpokeObjects, report: &mut Report) {
    let in_namespaces = spoke.objects.iter().filter(|it| !it.namespace().is_empty());
    let namespaced = FxHashSet::from_iter(in_namespaces.map(|it| (it.group(), it.object_kind())));
    for object in &spoke.objects {
        let (group, kind) = (object.group(), object.object_kind());
        let is_namespaced = || {
            let known = spoke.coverage.is_namespaced(group, kind);
            known.unwrap_or_else(|| namespaced.contains(&(group, kind)))
        };
        let message = if !object.has_identity() {
            "this needs `apiVersion`, `kind` and `metadata.name`".into()
        } else if object.namespace().is_empty() && is_namespaced() {
            format!("this `{kind}` needs `metadata.namespace`")
        } else {
            continue;
        };
        let error = Code::InvalidInventory.at(object.span, message);
        return report.push(error.help("give `--spoke` what `policy-generator export` writes"));
    }
}
