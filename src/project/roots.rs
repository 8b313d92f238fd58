//! Finding what ships from below some paths: each outermost kustomization, and each file that none
//! takes in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::base;
use super::found::{Found, Generator};
use super::inputs::Inputs;
use super::not_followed::{Form, NotFollowed};
use super::root::Root;
use super::scan::scan;
use super::survey::{Contents, Survey, survey};
use super::workspace::{Start, Workspace};
use crate::api::ocm::api::POLICY_GROUP;
use crate::diagnostic::{Report, closest};
use crate::files::{self, EntryKind, Resolved};
use crate::kustomize::{self, EdgeTarget, Listing, Role};
use crate::project::kpt::kptfile;
use crate::work;

/// Every root below resolved paths that leads to a generator or to an object for the hub.
///
/// For a file that no kustomization below the paths takes in, the nearest one above that does is a
/// root too.
pub fn discover(workspace: &Workspace, paths: &[Resolved], report: &mut Report) -> Vec<Found> {
    let mut found = discover_all(workspace, paths, report).found.clone();
    found.retain(|it| !it.is_empty());
    found
}

/// All below some paths that may bear on a policy.
pub struct Discovery {
    /// Sorted. Some have only objects that policies may go by, such as ConfigMaps.
    pub found: Vec<Found>,
    /// The sources of policies that no root builds.
    pub not_followed: BTreeSet<NotFollowed>,
    report: Report,
}

pub fn discover_all(
    workspace: &Workspace,
    paths: &[Resolved],
    report: &mut Report,
) -> Arc<Discovery> {
    let key = Vec::from_iter(paths.iter().map(|it| it.path.clone()));
    let discovery = workspace
        .discoveries
        .recursive(key, || Arc::new(search(workspace, paths)));
    report.append(discovery.report.clone());
    discovery
}

fn search(workspace: &Workspace, paths: &[Resolved]) -> Discovery {
    let mut report = Report::default();
    let mut not_followed = BTreeSet::new();
    let mut finder = Finder {
        workspace,
        surveys: FxHashMap::default(),
        found: Vec::new(),
        taken: FxHashSet::default(),
    };
    let (files, directories) = scan(workspace, paths, &mut not_followed, &mut report);
    let listings = work::map(&directories, work::MANY, |directory| {
        workspace.graph.listing(directory)
    });
    let listings: Vec<Arc<Listing>> = listings.into_iter().flatten().collect();
    finder.survey(files.iter());
    finder.add_outermost(&listings);
    let has_generator = |file: &&Resolved| !finder.surveys[&file.path].generators.is_empty();
    let (with_generators, others): (Vec<_>, Vec<_>) = files.iter().partition(has_generator);
    // Generators go first, as the files that they read are no roots of their own.
    for files in [with_generators, others] {
        finder.take_inputs_of_generators();
        for file in files {
            finder.add_file(&file.path, paths);
        }
    }
    finder.drop_manifest_directories();
    finder.mark_unapplied(paths);
    let wrapping = files
        .iter()
        .map(|it| &it.path)
        .filter(|it| finder.surveys[*it].has_wrapped_policy);
    let with_policies = finder.found.iter().filter(|it| it.holds_policies());
    let plugins = with_policies.flat_map(|it| &it.other_plugins);
    let others = wrapping
        .map(|it| (Form::Template, it))
        .chain(plugins.map(|it| (Form::Plugin, it)));
    not_followed.extend(others.map(|(form, path)| NotFollowed {
        form,
        path: path.clone(),
    }));
    let found = join_packages(workspace, finder.found);
    Inputs::drop_rendered(workspace, &found, &mut not_followed);
    Discovery {
        found,
        not_followed,
        report,
    }
}

struct Finder<'a> {
    workspace: &'a Workspace<'a>,
    surveys: FxHashMap<PathBuf, Survey>,
    found: Vec<Found>,
    /// The files and directories that are part of something else.
    taken: FxHashSet<PathBuf>,
}

impl Finder<'_> {
    fn survey<'f>(&mut self, files: impl Iterator<Item = &'f Resolved>) {
        let is_new = |file: &&Resolved| {
            file.kind == EntryKind::File && !self.surveys.contains_key(&file.path)
        };
        let files: Vec<&Resolved> = files.filter(is_new).collect();
        let tree = self.workspace.engine.files;
        let surveys = work::map(&files, work::MANY, |file| survey(tree, file));
        self.surveys
            .extend(files.iter().map(|file| file.path.clone()).zip(surveys));
    }

    fn add_outermost(&mut self, listings: &[Arc<Listing>]) {
        let mut is_part = FxHashSet::default();
        for edge in listings.iter().flat_map(|listing| &listing.edges) {
            if let EdgeTarget::Directory(directory) = &edge.target {
                is_part.insert(directory);
            }
        }
        // Kustomizations that list each other have no outermost one, so any that is still left
        // stands for them.
        let (parts, outermost): (Vec<_>, Vec<_>) = listings
            .iter()
            .partition(|listing| is_part.contains(&listing.directory));
        for listing in outermost.into_iter().chain(parts) {
            if !self.taken.contains(&listing.directory) {
                self.add_kustomization(&listing.directory);
            }
        }
    }

    /// Takes all that a kustomization reads, and makes it a root if any of that is for the hub.
    fn add_kustomization(&mut self, directory: &Path) {
        let graph = &self.workspace.graph;
        let mut found = Found::new(Root::Kustomization(directory.into()));
        for listing in graph.with_bases(directory) {
            self.survey(listing.resource_files());
            for file in listing.resource_files() {
                let Some(survey) = self.surveys.get(&file.path) else {
                    continue;
                };
                found.written.extend(survey.hub_objects.iter().cloned());
                found.has_unreadable_parts |= survey.error.is_some();
                found.contents.add(survey.contents);
                // A generator among the resources is not run, unless an outer kustomization takes
                // these as plugins.
                if survey.generators.is_empty() {
                    self.taken.insert(file.path.clone());
                }
                found.written.extend(survey.generators.iter().cloned());
            }
            let (configs, errors) = Report::gather(|report| graph.configs(&listing, report));
            let has_generators = listing.edges.iter().any(|edge| edge.field == "generators");
            found.has_unreadable_parts |= has_generators && errors.has_errors();
            found.has_unreadable_parts |=
                listing.document.is_null() && self.may_lead_to_hub_files(&listing);
            found.has_unreadable_parts |=
                has_misspelt_list(&listing) || self.has_lost_part(&listing);
            found.contents.may_have_values |= ["configMapGenerator", "secretGenerator"]
                .iter()
                .any(|field| !listing.document[field].is_empty());
            for config in configs {
                self.taken.extend(config.file.clone());
                if kustomize::is_for_other_plugin(&config.document) {
                    found
                        .other_plugins
                        .push(config.file.unwrap_or(listing.file.clone()));
                } else if config.document.makes_policies()
                    || config.document.group() == POLICY_GROUP
                {
                    let base = Some(listing.directory.clone());
                    found.generators.push(Generator {
                        document: config.document,
                        file: config.file,
                        base,
                    });
                }
            }
        }
        for part in graph.with_all_parts(directory) {
            self.taken.insert(part.directory.clone());
            self.taken.extend(
                graph
                    .auxiliary_files(&part)
                    .into_iter()
                    .map(|file| file.path),
            );
        }
        let is_component = graph.listing(directory).is_some_and(|it| it.is_component());
        if !found.is_empty() || (found.contents != Contents::default() && !is_component) {
            self.found.push(found);
        }
    }

    /// Whether it lists something that is missing from a directory with files for the hub.
    fn has_lost_part(&self, listing: &Listing) -> bool {
        listing.edges.iter().any(|edge| {
            let path = || files::normalize(&listing.directory.join(edge.written.text()));
            matches!(edge.target, EdgeTarget::Missing(_))
                && path().parent().is_some_and(|it| self.has_hub_files(it))
        })
    }

    fn mark_unapplied(&mut self, paths: &[Resolved]) {
        let generators = self.found.iter().flat_map(|it| &it.generators);
        let bases = FxHashSet::from_iter(generators.filter_map(|it| it.base.clone()));
        let has_owner =
            |it: &Path| bases.contains(it) || self.workspace.graph.listing(it).is_some();
        // What lies at the top says nothing of the directories below it.
        let is_below_top = |it: &&Path| {
            paths
                .iter()
                .any(|top| it.starts_with(&top.path) && *it != top.path)
        };
        for found in self.found.iter_mut().filter(|it| !it.holds_policies()) {
            if let Root::Files(files) = &found.root {
                let mut above = files[0].ancestors().skip(1);
                found.is_unapplied = self.surveys[&files[0]].is_inventory
                    || self.workspace.settings.describes_fleet(&files[0])
                    || above.next().is_some_and(has_owner)
                    || above.take_while(is_below_top).any(has_owner);
            }
        }
    }

    /// For a kustomization that does not parse, any of whose words may be the path of a base.
    fn may_lead_to_hub_files(&self, listing: &Listing) -> bool {
        let text = files::text_to_search(&Resolved::file(listing.file.clone()));
        let words = text.split(|c: char| c.is_whitespace() || "[],'\"".contains(c));
        let bases = FxHashSet::from_iter(words.filter(|word| word.starts_with("../")));
        self.has_hub_files(&listing.directory)
            || bases
                .iter()
                .any(|it| self.has_hub_files(&files::normalize(&listing.directory.join(it))))
    }

    fn has_hub_files(&self, directory: &Path) -> bool {
        self.surveys
            .iter()
            .any(|(path, survey)| !survey.is_empty() && path.starts_with(directory))
    }

    /// Adds a file that is for the hub, unless it is part of a root already.
    fn add_file(&mut self, path: &Path, paths: &[Resolved]) {
        let survey = &self.surveys[path];
        if self.taken.contains(path)
            || (survey.is_empty() && survey.contents == Contents::default())
        {
            return;
        }
        let has_generators = !self.surveys[path].generators.is_empty();
        // With `-C`, a generator that the user names is run from there, whatever lists it.
        let is_named = paths.iter().any(|root| root.path == path);
        let has_chosen_base =
            has_generators && is_named && matches!(self.workspace.start, Start::Chosen(_));
        let leads_to_root = !survey.is_empty() || survey.contents.has_templates;
        if leads_to_root
            && !has_chosen_base
            && let Some(directory) = self.taker_above(path, has_generators)
        {
            if !self.taken.contains(&directory) {
                self.add_kustomization(&directory);
            }
            return;
        }
        let survey = &self.surveys[path];
        let mut found = Found::new(Root::Files(vec![path.into()]));
        found.written = survey.hub_objects.clone();
        found.has_unreadable_parts = survey.error.is_some();
        found.contents = survey.contents;
        for document in &survey.generators {
            let base = base::find(self.workspace, document, Some(path))
                .ok()
                .map(|base| base.directory);
            found.generators.push(Generator {
                document: document.clone(),
                file: Some(path.into()),
                base,
            });
        }
        self.found.push(found);
    }

    /// The nearest kustomization above a file that runs it, lists it or patches with it. For a
    /// component, which is not meant to be built alone, it is the nearest above that uses the
    /// component.
    fn taker_above(&self, file: &Path, has_generators: bool) -> Option<PathBuf> {
        let graph = &self.workspace.graph;
        let takes = |listing: &Arc<Listing>| {
            let is_resource =
                !has_generators && listing.resource_files().any(|listed| listed.path == file);
            let mut plugins = listing
                .edges
                .iter()
                .filter(|edge| edge.role == Role::Plugin);
            is_resource
                || plugins.any(
                    |edge| matches!(&edge.target, EdgeTarget::File(listed) if listed.path == file),
                )
                || graph
                    .configs(listing, &mut Report::default())
                    .iter()
                    .any(|config| config.file.as_deref() == Some(file))
                || graph
                    .auxiliary_files(listing)
                    .iter()
                    .any(|used| used.path == file)
        };
        let mut above = file
            .ancestors()
            .skip(1)
            .filter_map(|directory| graph.listing(directory));
        let nearest = above.find(takes)?;
        let uses_it = |outer: &Arc<Listing>| {
            !outer.is_component()
                && graph
                    .with_bases(&outer.directory)
                    .iter()
                    .any(|part| Arc::ptr_eq(part, &nearest))
        };
        let user = if nearest.is_component() {
            above.find(uses_it)
        } else {
            None
        };
        Some(user.unwrap_or(nearest).directory.clone())
    }

    /// What a generator reads ships inside its policies, or through it, and not by itself.
    fn take_inputs_of_generators(&mut self) {
        let files = self.workspace.engine.files;
        for input in self.inputs_of_generators() {
            if input.is_directory() {
                let names = files.tree.list(&input.path).unwrap_or_default();
                self.taken
                    .extend(names.iter().map(|name| input.path.join(name)));
            } else {
                self.taken.insert(input.path);
            }
        }
    }

    fn drop_manifest_directories(&mut self) {
        let directories = self
            .inputs_of_generators()
            .into_iter()
            .filter(Resolved::is_directory);
        let parts =
            directories.flat_map(|directory| self.workspace.graph.with_bases(&directory.path));
        let wrapped: BTreeSet<Root> = parts
            .map(|listing| Root::Kustomization(listing.directory.clone()))
            .collect();
        self.found
            .retain(|found| !found.generators.is_empty() || !wrapped.contains(&found.root));
    }

    fn inputs_of_generators(&self) -> Vec<Resolved> {
        let mut generators = Vec::from_iter(self.found.iter().flat_map(|it| &it.generators));
        // Overlays often share a base that holds generators.
        let mut seen = FxHashSet::default();
        generators.retain(|it| seen.insert((it.document.span, it.document.name(), &it.base)));
        let inputs = generators.iter().flat_map(|it| it.inputs(self.workspace));
        inputs.collect()
    }
}

/// Whether a field is nearly one of those that lead to other files, which then go unseen.
fn has_misspelt_list(listing: &Listing) -> bool {
    let lists = ["resources", "components", "generators"];
    let is_slip = |key: &str| closest(key, lists).is_some_and(|meant| meant != key);
    listing
        .document
        .entries()
        .iter()
        .any(|entry| is_slip(&entry.key))
}

/// The files of one kpt package are applied together, so they become one root. The result is
/// sorted.
fn join_packages(workspace: &Workspace, all: Vec<Found>) -> Vec<Found> {
    let mut joined: Vec<Found> = Vec::new();
    let mut index_of_package = FxHashMap::default();
    for found in all {
        let package = match &found.root {
            Root::Files(paths) if !found.generators.is_empty() => {
                kptfile::package_running(workspace.engine.files, &paths[0])
            }
            _ => None,
        };
        let index = package.map_or(joined.len(), |package| {
            *index_of_package.entry(package).or_insert(joined.len())
        });
        let Some(first) = joined.get_mut(index) else {
            joined.push(found);
            continue;
        };
        if let (Root::Files(paths), Root::Files(more)) = (&mut first.root, found.root) {
            paths.extend(more);
        }
        first.generators.extend(found.generators);
        first.written.extend(found.written);
    }
    joined.sort_by(|a, b| a.root.cmp(&b.root));
    joined
}
