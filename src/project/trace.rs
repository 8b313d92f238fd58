//! Finding the user's files behind a build that gave no positions: one that failed, or that the
//! real kustomize made.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::build::Build;
use super::load::load;
use super::root::Root;
use super::shipped::Shipped;
use super::workspace::Workspace;
use crate::api::kube::object::{expand_lists, is_object_list};
use crate::diagnostic::{Code, Report, Span};
use crate::files::Resolved;
use crate::kustomize::{Listing, Origin};
use crate::yaml::{self, Entry, Node};

/// Loads a root, with the origin of each object and the errors of each generator.
pub fn load_traced(workspace: &Workspace, root: &Root) -> Build {
    let mut build = load(workspace, root);
    trace(workspace, root, &mut build);
    build.objects = Vec::from_iter(build.shipped.iter().map(|each| each.object.clone()));
    build
}

/// Gives each object of a build its origin and its positions, where it lacks them.
///
/// A build leaves out a kustomization that has an error, so for one that failed this adds the errors of the generators
/// that it never ran.
fn trace(workspace: &Workspace, root: &Root, build: &mut Build) {
    let Root::Kustomization(directory) = root else {
        return;
    };
    warn_of_lost_values(workspace, directory, &mut build.report);
    if build.report.has_errors() {
        let (_, report) = Report::gather(|report| origins(workspace, directory, report));
        build.report.append(report);
    } else if build.shipped.iter().any(|each| each.origin.is_none()) {
        let origins = origins(workspace, directory, &mut Report::default());
        let mut by_kind: FxHashMap<&str, Vec<&Origin>> = FxHashMap::default();
        for origin in &origins {
            by_kind
                .entry(origin.object.object_kind())
                .or_default()
                .push(origin);
        }
        let listings = workspace.graph.with_bases(directory);
        for shipped in &mut build.shipped {
            let candidates = by_kind
                .get(shipped.object.object_kind())
                .map_or(&[][..], Vec::as_slice);
            if let Some(origin) = likeliest(&shipped.object, candidates) {
                *shipped = positioned(&shipped.object, origin, &listings);
            }
        }
    }
}

/// kustomize accepts a key twice in a kustomization, and drops its first value without a word.
fn warn_of_lost_values(workspace: &Workspace, directory: &Path, report: &mut Report) {
    let files = workspace.engine.files;
    for listing in workspace.graph.with_all_parts(directory) {
        let parsed = files.documents(&Resolved::file(&listing.file), Span::NONE);
        let Some(source) = parsed.err().and_then(|error| files.sources.get(error.span)) else {
            continue;
        };
        let (_, repeats) = Report::gather(|it| yaml::parse_with_repeats(&source, it));
        for repeat in repeats.iter().filter(|it| it.is_error()) {
            let message = format!("{}, and kustomize drops its first value", repeat.message);
            let warning = Code::NoEffect.at(repeat.span, message);
            report.push(warning.help("join the two, or remove one"));
        }
    }
}

/// Every object that the kustomizations list or generate. What the generators find goes into
/// `report`.
fn origins(workspace: &Workspace, directory: &Path, report: &mut Report) -> Vec<Origin> {
    let mut origins = Vec::new();
    for listing in workspace.graph.with_bases(directory) {
        for file in listing.resource_files() {
            let documents = workspace
                .engine
                .files
                .documents(file, Span::NONE)
                .unwrap_or_default();
            let objects = expand_lists(&documents, is_object_list);
            origins.extend(objects.into_iter().map(|object| Origin {
                object,
                generator: None,
            }));
        }
        for config in workspace.graph.configs(&listing, &mut Report::default()) {
            // The build has refused a file outside, and nothing more must be said of it.
            let is_outside =
                |file: &Path| !config.is_built && !file.starts_with(&listing.directory);
            let is_refused = !workspace.engine.program.settings.load_anywhere
                && config.file.as_deref().is_some_and(is_outside);
            if !config.document.makes_policies() || is_refused {
                continue;
            }
            let output = workspace.generate(&config.document, &listing.directory);
            // A kustomization of generators may supply what the file lacks.
            if !config.is_built {
                report.append(output.report.clone());
            }
            let generator = Some(config.document);
            origins.extend(output.objects.iter().map(|object| Origin {
                object: object.clone(),
                generator: generator.clone(),
            }));
        }
    }
    origins
}

/// The candidate that an object most likely came from. Overlays add to names, so its name is nearly
/// always a clue.
fn likeliest<'a>(object: &Node, candidates: &[&'a Origin]) -> Option<&'a Origin> {
    let is_namesake = |origin: &&Origin| object.name().contains(origin.object.name());
    let mut closest: Vec<&Origin> = candidates.iter().copied().filter(is_namesake).collect();
    if closest.is_empty() {
        // A patch has renamed it, or it came from a chart or a remote base.
        let has_its_content =
            |origin: &&Origin| origin.object.without("metadata") == object.without("metadata");
        closest = candidates.iter().copied().filter(has_its_content).collect();
    }
    closest.into_iter().rev().max_by_key(|origin| {
        (
            values_in_common(object, &origin.object),
            origin.object.name().len(),
        )
    })
}

fn values_in_common(a: &Node, b: &Node) -> usize {
    if !a.is_map() && !a.is_list() {
        return usize::from(a == b);
    }
    let in_items = a
        .items()
        .iter()
        .zip(b.items())
        .map(|(a, b)| values_in_common(a, b));
    let in_entries = a
        .entries()
        .iter()
        .zip(counterparts(a, b))
        .map(|(a, b)| b.map_or(0, |b| values_in_common(&a.value, &b.value)));
    in_items.chain(in_entries).sum()
}

/// For each entry of `mapping`, the entry of `other` that has its key.
fn counterparts<'a>(mapping: &Node, other: &'a Node) -> Vec<Option<&'a Entry>> {
    let by_key: FxHashMap<&str, _> = other
        .entries()
        .iter()
        .map(|entry| (entry.key.as_str(), entry))
        .collect();
    mapping
        .entries()
        .iter()
        .map(|entry| by_key.get(entry.key.as_str()).copied())
        .collect()
}

/// The object with its origin's positions. A name or namespace that differs points at the overlay
/// that set it.
fn positioned(object: &Node, origin: &Origin, listings: &[Arc<Listing>]) -> Shipped {
    let mut positioned = with_positions(object, &origin.object, object.span);
    let renaming = |value: &Node| {
        object.name().starts_with(value.text()) || object.name().ends_with(value.text())
    };
    let moving = |value: &Node| value.text() == object.namespace();
    let causes = [
        (
            "name",
            overlay_field(listings, &["nameSuffix", "namePrefix"], renaming),
        ),
        ("namespace", overlay_field(listings, &["namespace"], moving)),
    ];
    for (field, cause) in causes {
        let value = &object["metadata"][field];
        if value.text() != origin.object["metadata"][field].text() {
            positioned = positioned.with_path(&["metadata", field], value.clone().at(cause));
        }
    }
    Shipped {
        object: positioned,
        origin: Some(origin.clone()),
    }
}

/// The outermost of these fields whose value fits, or else the outermost kustomization as a whole.
fn overlay_field(listings: &[Arc<Listing>], fields: &[&str], fits: impl Fn(&Node) -> bool) -> Span {
    let mut values = listings
        .iter()
        .flat_map(|listing| fields.iter().map(|field| &listing.document[field]));
    let found = values.find(|value| !value.is_empty() && fits(value));
    found
        .or(listings.first().map(|outermost| &outermost.document))
        .map_or(Span::NONE, |node| node.span)
}

/// `node`, with each part at the position of the same part of `source`, or else at that of what
/// encloses it.
fn with_positions(node: &Node, source: &Node, enclosing: Span) -> Node {
    let span = source.span.or(enclosing);
    let missing = Node::default();
    if node.is_map() {
        let entries = node
            .entries()
            .iter()
            .zip(counterparts(node, source))
            .map(|(entry, same)| {
                let value = with_positions(
                    &entry.value,
                    same.map_or(&missing, |same| &same.value),
                    span,
                );
                let key_span = same.map_or(Span::NONE, |same| same.key_span).or(span);
                Entry {
                    key: entry.key.clone(),
                    key_span,
                    value,
                }
            });
        return Node::map(entries).at(span);
    }
    if node.is_list() {
        let items = node.items().iter().enumerate();
        let items = items.map(|(index, item)| {
            with_positions(item, source.items().get(index).unwrap_or(&missing), span)
        });
        return Node::list(items).at(span);
    }
    node.clone().at(span)
}
