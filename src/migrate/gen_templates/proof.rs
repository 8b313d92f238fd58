//! Whether a build with PolicyGenerators gives what it gave with PolicyGenTemplates.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::patches::are_same;
use crate::api::kube::object::Identity;
use crate::api::ocm::api::DESCRIPTION;
use crate::api::ocm::binding::Binding;
use crate::diagnostic::{Diagnostic, Span};
use crate::migrate::pending::{FileChange, Pending};
use crate::migrate::proof::refusal;
use crate::migrate::site::Site;
use crate::project::{self, Build, Shipped, Workspace};
use crate::yaml::{self, Node};
use crate::{files, work};

#[derive(Default)]
pub(super) struct Proof<'a> {
    /// The files to leave alone, with the reason.
    pub failures: Vec<(&'a Path, Diagnostic)>,
    pub renamed_bindings: BTreeSet<Identity>,
}

/// Every build counts, as one may read a directory that gains a file.
pub(super) fn prove<'a>(
    workspace: &Workspace,
    sites: &[Site],
    on_hub: &[Node],
    converted: &[&'a Path],
    changes: &[FileChange],
) -> Proof<'a> {
    let files = workspace.engine.files;
    let pending = Pending::new(files, std::iter::empty(), changes);
    let sound = Vec::from_iter(sites.iter().filter(|it| !it.has_failed()));
    let builds = pending.with_workspace(workspace, |after| {
        work::map(&sound, 2, |it| project::load_traced(after, &it.found.root))
    });
    let taken = bindings(sites.iter().flat_map(Site::objects).chain(on_hub));
    let mut proof = Proof::default();
    for (site, after) in sound.iter().zip(&builds) {
        let kept = bindings(after.shipped.iter().map(|it| &it.object));
        let own = bindings(site.objects());
        proof
            .renamed_bindings
            .extend(own.difference(&kept).cloned());
        for (span, why) in faults(site, after, &own, &taken) {
            let file = files.path_of(span).map(|it| files::normalize(&it));
            let help = "change that in the template first, or convert it by hand";
            for path in suspects(file.as_deref(), site, converted) {
                proof.failures.push((path, refusal(Span::NONE, &why, help)));
            }
        }
    }
    proof
}

fn bindings<'a>(objects: impl Iterator<Item = &'a Node>) -> BTreeSet<Identity> {
    let bindings = objects.filter(|it| Binding::of(it).is_some());
    bindings.map(Node::identity).collect()
}

/// What is wrong with a converted build, and where. `own` has the names of the build's bindings today, and
/// `taken` those of all.
fn faults(
    site: &Site,
    after: &Build,
    own: &BTreeSet<Identity>,
    taken: &BTreeSet<Identity>,
) -> Vec<(Span, String)> {
    let mut faults = Vec::new();
    for error in after.report.iter().filter(|it| it.is_error()) {
        let why = format!(
            "as a PolicyGenerator this would not build: {}",
            error.message
        );
        faults.push((error.span, why));
    }
    if after.has_failed() {
        return faults;
    }
    let place = |shipped: &Shipped| shipped.generator().map_or(Span::NONE, |it| it.span);
    for shipped in differences(&site.build.shipped, &after.shipped) {
        let name = shipped.object.identity();
        faults.push((
            place(shipped),
            format!("a PolicyGenerator would not give the same {name}"),
        ));
    }
    for shipped in &after.shipped {
        let name = shipped.object.identity();
        if taken.contains(&name) && !own.contains(&name) {
            faults.push((
                place(shipped),
                format!("a PolicyGenerator would overwrite {name}"),
            ));
        }
    }
    faults
}

/// The converted files that may have caused a fault: the one that it is in, or else those of its build,
/// or else all.
fn suspects<'a>(file: Option<&Path>, site: &Site, converted: &[&'a Path]) -> Vec<&'a Path> {
    if let Some(exact) = converted.iter().find(|it| Some(**it) == file) {
        return vec![exact];
    }
    let listed = site
        .found
        .generators
        .iter()
        .filter_map(|it| it.file.as_deref());
    let listed = BTreeSet::from_iter(listed);
    let own = Vec::from_iter(converted.iter().copied().filter(|it| listed.contains(it)));
    if own.is_empty() {
        converted.to_vec()
    } else {
        own
    }
}

/// The objects that differ in a way that counts. A generator adds an empty description, and has its own
/// name for a binding of one policy.
fn differences<'a>(before: &'a [Shipped], after: &'a [Shipped]) -> Vec<&'a Shipped> {
    let [before, after] =
        [before, after].map(|all| BTreeMap::from_iter(all.iter().map(|it| (key(&it.object), it))));
    let mut differing = Vec::new();
    for name in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        match (before.get(name), after.get(name)) {
            (Some(old), Some(new))
                if are_same(&comparable(&old.object), &comparable(&new.object)) => {}
            (old, new) => differing.extend(old.or(new)),
        }
    }
    differing
}

fn key(object: &Node) -> String {
    match Binding::of(object) {
        Some(_) => yaml::emit(&comparable(object)),
        None => format!("{} {}", object.group(), object.identity()),
    }
}

fn comparable(object: &Node) -> Node {
    if Binding::of(object).is_some() {
        let mut subjects = object["subjects"].items().to_vec();
        subjects.sort_by(|a, b| a["name"].text().cmp(b["name"].text()));
        return object
            .with("metadata", object["metadata"].without("name"))
            .with("subjects", Node::list(subjects));
    }
    match object
        .annotations()
        .get(DESCRIPTION)
        .filter(|it| it.is_empty())
    {
        Some(_) => object.with_metadata("annotations", object.annotations().without(DESCRIPTION)),
        None => object.clone(),
    }
}
