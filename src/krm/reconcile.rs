//! Rendering in place: what was generated last time comes back as input, and is updated or pruned.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::list::{Edits, ResourceList};
use super::package::Package;
use super::{bookkeeping, marks, no_generator};
use crate::diagnostic::{Code, Report, Result};
use crate::generate::Engine;
use crate::object::{Identity, LOCAL_CONFIG};
use crate::yaml::Node;
use crate::{config, files, kustomize};

/// A generator and its place in the package.
struct Run<'a> {
    config: Node,
    /// The package that it belongs to, and that its output goes into.
    home: &'a Path,
    /// Its own item and file, unless it came from outside the package.
    item: Option<(usize, &'a Path)>,
}

impl Run<'_> {
    fn source(&self) -> Option<String> {
        self.item.map(|(_, file)| files::relative(self.home, file).to_string_lossy().into())
    }

    /// The directory of the kustomization that lists it, else its package's.
    fn base(&self, engine: Engine) -> PathBuf {
        let lists_it = |directory: &&Path| {
            let kustomization = kustomize::document(engine.files, directory).unwrap_or_default();
            let mut paths =
                kustomize::listed_paths(&kustomization).map(|entry| files::normalize(&directory.join(entry.text())));
            paths.any(|path| self.item.is_some_and(|(_, file)| file == path))
        };
        let above = self
            .item
            .iter()
            .flat_map(|(_, file)| file.ancestors().skip(1).take_while(|directory| *directory != self.home));
        above.into_iter().find(lists_it).unwrap_or(self.home).into()
    }
}

/// The item that is the same object as a generator. Two packages may hold one name, so the outermost wins.
pub(super) fn item_of(config: &Node, list: &ResourceList, package: &Package) -> Option<usize> {
    let is_twin = |item: &Node| {
        let same_file = bookkeeping::path(config).is_none_or(|path| bookkeeping::path(item) == Some(path));
        item.is_generator() && item.name() == config.name() && same_file
    };
    let twins = (0..list.items.len()).filter(|&index| is_twin(&list.items[index]));
    twins.min_by_key(|&index| {
        let depth = package.paths[index].as_ref().map(|file| package.package_of(file).as_os_str().len());
        (list.items[index].span != config.span, list.items[index]["policies"] != config["policies"], depth)
    })
}

pub(super) fn render(engine: Engine, list: &ResourceList, package: &Package, report: &mut Report) -> Edits {
    let run = |config: &Node| {
        let item = item_of(config, list, package).and_then(|index| Some((index, package.paths[index].as_deref()?)));
        Run {
            config: bookkeeping::strip(config),
            home: item.map_or(&*package.root, |(_, file)| package.package_of(file)),
            item,
        }
    };
    let runs: Vec<Run> = list.generators().into_iter().map(run).collect();
    if runs.is_empty() {
        report.push(no_generator(list));
    }
    let mut reconciler = Reconciler::new(list, package, &runs, report);
    for run in &runs {
        let mut own = Report::default();
        if own.accept(reconciler.check_name(run)).is_some() {
            for object in engine.generate(&run.config, &run.base(engine), &mut own) {
                let result = reconciler.put(&object, run);
                own.accept(result);
            }
            reconciler.check_local_config(run, &mut own);
        }
        own.silence(&config::allowed_warnings(&run.config, &mut Report::default()));
        report.append(own);
    }
    reconciler.edits
}

struct Reconciler<'a> {
    items: &'a [Node],
    package: &'a Package<'a>,
    /// Earlier output of the running generators, by package and file.
    previous: FxHashMap<(&'a Path, &'a str, &'a str), usize>,
    /// What is in the package for the hub, and is not ours to replace.
    others: FxHashMap<Identity, Node>,
    edits: Edits,
}

impl<'a> Reconciler<'a> {
    fn new(list: &ResourceList<'a>, package: &'a Package, runs: &[Run], report: &mut Report) -> Self {
        let home_of =
            |index: usize| package.paths[index].as_deref().map_or(&*package.root, |file| package.package_of(file));
        let generators = list.items.iter().enumerate().filter(|(_, item)| item.is_generator());
        let present: FxHashSet<_> = generators.map(|(index, item)| (home_of(index), item.name())).collect();
        let mut this = Self {
            items: list.items,
            package,
            previous: FxHashMap::default(),
            others: FxHashMap::default(),
            edits: Edits::default(),
        };
        let mut orphans = FxHashSet::default();
        for (index, item) in list.items.iter().enumerate() {
            let (home, owner) = (home_of(index), marks::owner(item));
            let is_running = runs.iter().any(|run| run.home == home && Some(run.config.name()) == owner);
            // The file that the owner stood in, if the owner is no longer among the items.
            let vacated = owner
                .filter(|owner| !present.contains(&(home, owner)))
                .and(marks::source(item))
                .map(|file| home.join(file));
            let is_gone = |file: &PathBuf| package.files.contains_key(file) || package.is_on_disk(file) == Some(false);
            if is_running || vacated.as_ref().is_some_and(is_gone) {
                this.previous.insert((home, item.object_kind(), item.name()), index);
                this.edits.removed.insert(index);
                continue;
            }
            if vacated.is_some() && !package.has_disk() && orphans.insert((home, owner)) {
                let message =
                    format!("the generator `{}` that made this is not among the items", owner.unwrap_or_default());
                report.push(
                    Code::OrphanedOutput
                        .at(item.span, message)
                        .help("if it is gone, delete its directory under `generated/`"),
                );
            }
            if !item.is_local_config() {
                this.others.insert(item.identity(), item.clone());
            }
        }
        this
    }

    /// The name marks the output and names its directory, so it must be fit for both.
    fn check_name(&self, run: &Run) -> Result<()> {
        let (name, span) = (run.config.name(), run.config["metadata"]["name"].span.or(run.config.span));
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) {
            let error =
                Code::InvalidName.at(span, "under kpt a generator needs a `metadata.name` that can name a directory");
            return Err(error.help(crate::names::SUBDOMAIN_RULE));
        }
        let in_home = |index: &usize| {
            self.package.paths[*index].as_deref().is_some_and(|file| self.package.package_of(file) == run.home)
        };
        let namesakes =
            (0..self.items.len()).filter(|&index| self.items[index].is_generator() && self.items[index].name() == name);
        if namesakes.filter(in_home).count() > 1 {
            let error = Code::DuplicateName.at(span, format!("two generators in this package are named `{name}`"));
            return Err(error.help("rename one, or each would prune the other's output"));
        }
        Ok(())
    }

    fn put(&mut self, object: &Node, run: &Run) -> Result<()> {
        let (owner, identity) = (run.config.name(), object.identity());
        let file = run.home.join("generated").join(owner).join(format!(
            "{}_{}.yaml",
            identity.kind.to_lowercase(),
            identity.name
        ));
        let path = files::relative(&self.package.root, &file).to_string_lossy().into_owned();
        if let Some(other) = self.others.get(&identity) {
            // A placement that is in the package already, as its own source or from another generator, needs no copy.
            if object.placement_kind().is_some() && other["spec"] == object["spec"] {
                return Ok(());
            }
            let error = Code::NotOurObject
                .at(object.span, format!("the package has a {identity} that this generator does not own"));
            return Err(error.help(format!("rename one, or delete `{}`", bookkeeping::path(other).unwrap_or("it"))));
        }
        let is_taken = match self.package.files.get(&file) {
            Some(indexes) => indexes.iter().any(|index| !self.edits.removed.contains(index)),
            None => self.package.may_come_from_disk(&file) && self.package.is_on_disk(&file) == Some(true),
        };
        if is_taken {
            let error = Code::NotOurObject
                .at(object.span, format!("`{path}` holds something that this generator does not own"));
            return Err(error.help("move it elsewhere, and keep `generated/` out of `.krmignore`"));
        }
        let previous = self.previous.get(&(run.home, object.object_kind(), object.name())).copied();
        let marked = marks::mark(object, owner, run.source().as_deref(), previous.map(|index| &self.items[index]));
        let is_unchanged = |&index: &usize| {
            self.package.paths[index].as_ref() == Some(&file)
                && self.items[index].without_annotations(|entry| bookkeeping::is_transient(&entry.key)) == marked
        };
        let placed =
            marked.with_annotation(bookkeeping::PATH, &*path).with_annotation(bookkeeping::LEGACY_PATH, &*path);
        match previous.filter(is_unchanged) {
            // Keeping the item keeps its text, with whatever order and comments others gave it.
            Some(index) => drop(self.edits.removed.remove(&index)),
            None => self.edits.added.push(placed.clone()),
        }
        self.others.insert(identity, placed);
        Ok(())
    }

    fn check_local_config(&self, run: &Run, report: &mut Report) {
        let used = std::mem::take(&mut *self.package.used.lock().expect("no thread panics"));
        for item in used.into_iter().chain(run.item.map(|(index, _)| index)).map(|index| &self.items[index]) {
            // A placement is meant for the hub.
            if !item.is_local_config() && item.placement_kind().is_none() {
                let warning = Code::NotLocalConfig.at(item.span, "`kpt live apply` would send this source to the hub");
                report.push(warning.help(format!("annotate it with `{LOCAL_CONFIG}: \"true\"`")));
            }
        }
    }
}
