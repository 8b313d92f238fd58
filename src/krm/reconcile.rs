//! Rendering in place: what was generated last time comes back as input, and is updated or pruned.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::list::{Edits, ResourceList};
use super::no_generator;
use super::package::Package;
use crate::diagnostic::{Code, Report, Result};
use crate::generate::Engine;
use crate::kpt::{bookkeeping, marks};
use crate::kube::object::{Identity, LOCAL_CONFIG};
use crate::kustomize::Graph;
use crate::yaml::{Node, Text};
use crate::{config, files, project};

/// A generator and its place in the package.
struct Run<'a> {
    config: Node,
    /// The package that it belongs to, and that its output goes into.
    home: &'a Path,
    /// Its own item and file, unless it came from outside the package.
    item: Option<(usize, &'a Path)>,
}

impl<'a> Run<'a> {
    fn new(config: &Node, index: Option<usize>, package: &'a Package) -> Self {
        let item = index.and_then(|index| Some((index, package.paths[index].as_deref()?)));
        Self {
            config: package.as_written(config, item.map(|(_, file)| file)),
            home: index.map_or(&*package.root, |index| package.home_of(index)),
            item,
        }
    }

    fn is(&self, home: &Path, name: &str) -> bool {
        self.config.name() == name && self.home == home
    }

    fn source(&self) -> Option<String> {
        self.item
            .map(|(_, file)| files::relative(self.home, file).to_string_lossy().into())
    }

    /// The directory of the kustomization that lists it, else its package's.
    fn base(&self, engine: Engine) -> PathBuf {
        let lister = self
            .item
            .and_then(|(_, file)| project::kustomization_running(&Graph::new(engine.files), file));
        lister
            .filter(|directory| directory.starts_with(self.home))
            .unwrap_or_else(|| self.home.into())
    }
}

/// The item that is the same object as a generator. Two packages may hold one name, so the outermost wins.
pub(super) fn item_of(config: &Node, list: &ResourceList, package: &Package) -> Option<usize> {
    let is_twin = |item: &Node| {
        let same_file =
            bookkeeping::path(config).is_none_or(|path| bookkeeping::path(item) == Some(path));
        item.is_generator() && item.name() == config.name() && same_file
    };
    let twins = (0..list.items.len()).filter(|&index| is_twin(&list.items[index]));
    // A configuration from outside is no subpackage's generator just because it has the same name.
    let in_root = |index: usize| package.home_of(index) == package.root;
    let twins = twins.filter(|&index| {
        in_root(index)
            || list.items[index].span == config.span
            || bookkeeping::path(config).is_some()
    });
    twins.min_by_key(|&index| {
        let depth = package.home_of(index).as_os_str().len();
        (
            list.items[index].span != config.span,
            list.items[index]["policies"] != config["policies"],
            depth,
        )
    })
}

pub(super) fn render(
    engine: Engine,
    list: &ResourceList,
    package: &Package,
    report: &mut Report,
) -> Edits {
    let run = |config: &Node| Run::new(config, item_of(config, list, package), package);
    let runs: Vec<Run> = list.generators().into_iter().map(run).collect();
    if runs.is_empty() {
        report.push(no_generator(list));
    }
    let mut reconciler = Reconciler::new(engine, list, package, &runs, report);
    for run in &runs {
        let mut own = Report::default();
        if own.accept(reconciler.check_name(run)).is_some() {
            let objects = engine.generate(&run.config, &run.base(engine), &mut own);
            reconciler.check_sources(run, &mut own);
            // The first is enough: one cause, such as `selectors`, makes every object fail.
            own.accept(
                objects
                    .iter()
                    .try_for_each(|object| reconciler.put(object, run)),
            );
        }
        own.silence(&config::allowed_warnings(
            &run.config,
            &mut Report::default(),
        ));
        report.append(own);
    }
    reconciler.finish(report)
}

struct Reconciler<'a> {
    engine: Engine<'a>,
    items: &'a [Node],
    package: &'a Package<'a>,
    /// The package's generators that are not running now.
    idle: Vec<Idle<'a>>,
    /// Earlier output that is ours to replace or prune, by package, kind and name.
    previous: FxHashMap<(PathBuf, Text, Text), usize>,
    /// What else is in the package for the hub, with its index if it is an input item.
    others: FxHashMap<Identity, (Node, Option<usize>)>,
    edits: Edits,
}

/// A generator that is consulted only when it and a running one may make the same object.
struct Idle<'a> {
    run: Run<'a>,
    objects: OnceCell<Option<FxHashMap<Identity, Node>>>,
}

impl Idle<'_> {
    /// What it would make now; `None` if it has an error.
    fn objects(&self, engine: Engine) -> Option<&FxHashMap<Identity, Node>> {
        let generate = || {
            let (objects, report) = Report::gather(|report| {
                engine.generate(&self.run.config, &self.run.base(engine), report)
            });
            (!report.has_errors()).then(|| {
                objects
                    .into_iter()
                    .map(|object| (object.identity(), object))
                    .collect()
            })
        };
        self.objects.get_or_init(generate).as_ref()
    }
}

impl<'a> Reconciler<'a> {
    fn new(
        engine: Engine<'a>,
        list: &ResourceList<'a>,
        package: &'a Package,
        runs: &[Run],
        report: &mut Report,
    ) -> Self {
        let generators = list
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.is_generator());
        let others = generators.map(|(index, item)| Run::new(item, Some(index), package));
        let idle = others.filter(|other| {
            !runs
                .iter()
                .any(|run| run.is(other.home, other.config.name()))
        });
        let idle = idle
            .map(|run| Idle {
                run,
                objects: OnceCell::new(),
            })
            .collect();
        let (previous, others, edits) = Default::default();
        let mut this = Self {
            engine,
            items: list.items,
            package,
            idle,
            previous,
            others,
            edits,
        };
        let mut orphans = FxHashSet::default();
        for (index, item) in list.items.iter().enumerate() {
            let (home, owner) = (package.home_of(index), marks::owner(item));
            let is_running = owner.is_some_and(|owner| runs.iter().any(|run| run.is(home, owner)));
            // The file that the owner stood in, if the owner is no longer among the items.
            let vacated = marks::source(item)
                .filter(|_| !is_running && this.owner_of(index).is_none())
                .map(|file| home.join(file));
            let is_gone = |file: &PathBuf| {
                package.files.contains_key(file) || package.is_on_disk(file) == Some(false)
            };
            if is_running || vacated.as_ref().is_some_and(is_gone) {
                this.previous.insert(
                    (home.into(), item.object_kind().into(), item.name().into()),
                    index,
                );
                this.edits.removed.insert(index);
                continue;
            }
            if vacated.is_some() && !package.has_disk() && orphans.insert((home, owner)) {
                let message = format!(
                    "the generator `{}` that made this is not among the items",
                    owner.unwrap_or_default()
                );
                report.push(
                    Code::OrphanedOutput
                        .at(item.span, message)
                        .help("if it is gone, delete its directory under `generated/`"),
                );
            }
            if !item.is_local_config() {
                this.others
                    .insert(item.identity(), (item.clone(), Some(index)));
            }
        }
        this
    }

    /// The idle generator that made an item.
    fn owner_of(&self, index: usize) -> Option<&Idle<'a>> {
        let owner = marks::owner(&self.items[index])?;
        self.idle
            .iter()
            .find(|idle| idle.run.is(self.package.home_of(index), owner))
    }

    /// The name marks the output and names its directory, so it must be fit for both.
    fn check_name(&self, run: &Run) -> Result<()> {
        let (name, span) = (
            run.config.name(),
            run.config["metadata"]["name"].span.or(run.config.span),
        );
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) {
            let error = Code::InvalidName.at(
                span,
                "under kpt a generator needs a `metadata.name` that can name a directory",
            );
            return Err(error.help(crate::kube::names::SUBDOMAIN_RULE));
        }
        let namesakes = (0..self.items.len())
            .filter(|&index| self.items[index].name() == name && self.items[index].is_generator());
        if namesakes
            .filter(|&index| self.package.home_of(index) == run.home)
            .count()
            > 1
        {
            let error = Code::DuplicateName.at(
                span,
                format!("two generators in this package are named `{name}`"),
            );
            return Err(error.help("rename one, or each would prune the other's output"));
        }
        Ok(())
    }

    /// Whether an object must be written although the package has one of its identity already.
    fn displaces(&mut self, object: &Node, other: &Node, index: Option<usize>) -> Result<bool> {
        let current = index
            .and_then(|index| self.owner_of(index)?.objects(self.engine))
            .map(|objects| objects.get(&object.identity()));
        match current.unwrap_or(Some(other)) {
            // It has moved from that generator to this one.
            None => Ok(index.is_some_and(|index| self.edits.removed.insert(index))),
            // A placement that is its own source, or that another generator makes too, needs no copy.
            Some(other) if object.placement_kind().is_some() && other["spec"] == object["spec"] => {
                Ok(false)
            }
            Some(_) => Err(Code::NotOurObject
                .at(
                    object.span,
                    format!(
                        "the package has a {} that this generator does not own",
                        object.identity()
                    ),
                )
                .help(format!(
                    "rename one, or delete `{}`",
                    bookkeeping::path(other).unwrap_or("it")
                ))),
        }
    }

    fn put(&mut self, object: &Node, run: &Run) -> Result<()> {
        let (owner, identity) = (run.config.name(), object.identity());
        let file = run.home.join("generated").join(owner).join(format!(
            "{}_{}.yaml",
            identity.kind.to_lowercase(),
            identity.name
        ));
        let path = files::relative(&self.package.root, &file)
            .to_string_lossy()
            .into_owned();
        let mut previous = self.previous.remove(&(
            run.home.into(),
            identity.kind.clone(),
            identity.name.clone(),
        ));
        if let Some((other, index)) = self.others.get(&identity).cloned() {
            if !self.displaces(object, &other, index)? {
                return Ok(());
            }
            previous = index;
        }
        let obstacle = match self.package.files.get(&file) {
            Some(indexes) => indexes
                .iter()
                .any(|index| !self.edits.removed.contains(index))
                .then_some("move that elsewhere"),
            None => (self.package.is_on_disk(&file) == Some(true)).then_some(HIDDEN_OUTPUT_HELP),
        };
        if let Some(help) = obstacle {
            let message =
                format!("`{path}` holds something that is not among this generator's own items");
            return Err(Code::NotOurObject.at(object.span, message).help(help));
        }
        let marked = marks::mark(
            object,
            owner,
            run.source().as_deref(),
            previous.map(|index| &self.items[index]),
        );
        let is_unchanged = |&index: &usize| {
            self.package.paths[index].as_ref() == Some(&file)
                && self.items[index]
                    .without_annotations(|entry| bookkeeping::is_transient(&entry.key))
                    == marked
        };
        let placed = marked
            .with_annotation(bookkeeping::PATH, &*path)
            .with_annotation(bookkeeping::LEGACY_PATH, &*path);
        match previous.filter(is_unchanged) {
            // Keeping the item keeps its text, with whatever order and comments others gave it.
            Some(index) => drop(self.edits.removed.remove(&index)),
            None => self.edits.added.push(placed.clone()),
        }
        self.others.insert(identity, (placed, None));
        Ok(())
    }

    /// Deals with the earlier output that nothing has replaced.
    fn finish(mut self, report: &mut Report) -> Edits {
        let mut stale: Vec<usize> = self
            .previous
            .values()
            .copied()
            .filter(|_| !report.has_errors())
            .collect();
        stale.sort_unstable();
        let idle = std::mem::take(&mut self.idle);
        for index in stale {
            let (item, directory) = (
                &self.items[index],
                self.package.home_of(index).join("generated"),
            );
            if self.package.paths[index]
                .as_ref()
                .is_some_and(|file| !file.starts_with(directory))
            {
                self.edits.removed.remove(&index);
                let warning = Code::OrphanedOutput.at(
                    item.span,
                    "this has a generator's marks, but is not generated, and is kept",
                );
                report.push(warning.help("delete it, or remove the marks to make it your own"));
                continue;
            }
            // A placement that another generator shares passes to that one.
            let heirs = idle.iter().filter(|_| item.placement_kind().is_some());
            if let Some((object, heir)) = heirs
                .into_iter()
                .find_map(|heir| Some((heir.objects(self.engine)?.get(&item.identity())?, heir)))
            {
                report.accept(self.put(object, &heir.run));
            }
        }
        self.edits
    }

    fn check_sources(&self, run: &Run, report: &mut Report) {
        let used = std::mem::take(&mut *self.package.used.lock().expect("no thread panics"));
        for item in used
            .into_iter()
            .chain(run.item.map(|(index, _)| index))
            .map(|index| &self.items[index])
        {
            // A placement is meant for the hub.
            if !item.is_local_config() && item.placement_kind().is_none() {
                let warning = Code::NotLocalConfig.at(
                    item.span,
                    "`kpt live apply` would send this source to the hub",
                );
                report.push(warning.help(format!("annotate it with `{LOCAL_CONFIG}: \"true\"`")));
            }
        }
        let is_selected = self
            .items
            .iter()
            .any(|item| item.annotations().get(bookkeeping::SELECTED).is_some());
        if is_selected && !self.package.has_disk() && self.previous.is_empty() {
            let warning = Code::OrphanedOutput.at(
                run.config.span,
                "`selectors` may hide earlier output, which would then be written twice",
            );
            report.push(warning.help(HIDDEN_OUTPUT_HELP));
        }
    }
}

const HIDDEN_OUTPUT_HELP: &str = "the function must see `generated/`: keep it out of `.krmignore`, and let any `selectors` match it";
