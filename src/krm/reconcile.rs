//! Rendering in place: what was generated last time comes back as input, and is updated or pruned.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::generators::{Generator, Generators, Owner};
use super::list::Edits;
use super::package::Package;
use crate::diagnostic::{Code, Report, Result};
use crate::files;
use crate::kpt::{bookkeeping, marks};
use crate::kube::object::Identity;
use crate::yaml::{Node, Text};

pub(super) const HIDDEN_OUTPUT_HELP: &str = "the function must see `generated/`: keep it out of \
    `.krmignore`, and let any `selectors` match it";

pub(super) struct Reconciler<'a, 'g> {
    package: &'a Package<'a>,
    generators: &'g Generators<'a>,
    /// Earlier output that is ours to replace or prune, by package, kind and name.
    earlier: FxHashMap<(&'a Path, Text, Text), usize>,
    /// What else is in the package for the hub.
    others: FxHashMap<Identity, Other>,
    edits: Edits,
}

/// An object that a generated one must not clash with.
#[derive(Clone)]
struct Other {
    object: Node,
    /// Its index, if it is an input item.
    item: Option<usize>,
}

/// What happens to a generated object when the package has another of its identity.
enum Clash {
    /// The other is an item that has moved from an idle generator to this one.
    Replaces(usize),
    /// The other serves as well.
    IsNotNeeded,
}

impl<'a, 'g> Reconciler<'a, 'g> {
    pub fn new(
        package: &'a Package<'a>,
        generators: &'g Generators<'a>,
        report: &mut Report,
    ) -> Self {
        let mut reconciler = Self {
            package,
            generators,
            earlier: FxHashMap::default(),
            others: FxHashMap::default(),
            edits: Edits::default(),
        };
        let mut missing_owners = FxHashSet::default();
        for (index, item) in package.items.iter().enumerate() {
            if reconciler.is_replaceable(index, &mut missing_owners, report) {
                let home = package.home_of(index);
                let key = (home, item.object_kind().into(), item.name().into());
                reconciler.earlier.insert(key, index);
                reconciler.edits.removed.insert(index);
            } else if !item.is_local_config() {
                let other = Other {
                    object: item.clone(),
                    item: Some(index),
                };
                reconciler.others.insert(item.identity(), other);
            }
        }
        reconciler
    }

    fn owner_of(&self, index: usize) -> Option<Owner<'a>> {
        let name = marks::owner(&self.package.items[index])?;
        let home = self.package.home_of(index);
        Some(Owner { home, name })
    }

    /// Whether the generator that made an item is running, or is known to be gone.
    fn is_replaceable(
        &self,
        index: usize,
        missing_owners: &mut FxHashSet<Owner<'a>>,
        report: &mut Report,
    ) -> bool {
        let item = &self.package.items[index];
        let Some(owner) = self.owner_of(index) else {
            return false;
        };
        if self.generators.is_running(owner) {
            return true;
        }
        let (None, Some(source)) = (self.generators.idle(owner), marks::source(item)) else {
            return false;
        };
        let file = owner.home.join(source);
        if self.package.has_file(&file) {
            return true;
        }
        if let Some(stored) = self.package.stored() {
            return !stored.exists(&file);
        }
        if missing_owners.insert(owner) {
            let name = owner.name;
            let message = format!("the generator `{name}` that made this is not among the items");
            let warning = Code::OrphanedOutput.at(item.span, message);
            report.push(warning.help("if it is gone, delete its directory under `generated/`"));
        }
        false
    }

    pub fn has_earlier_output(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// The first error is enough, as one cause, such as `selectors`, makes every object fail.
    pub fn put_all(&mut self, objects: &[Node], generator: &Generator<'a>) -> Result<()> {
        for object in objects {
            self.put(object, generator)?;
        }
        Ok(())
    }

    fn put(&mut self, object: &Node, generator: &Generator<'a>) -> Result<()> {
        let identity = object.identity();
        let file = generator.owner.file_for(object);
        let key = (
            generator.owner.home,
            identity.kind.clone(),
            identity.name.clone(),
        );
        let mut previous = self.earlier.remove(&key);
        if let Some(other) = self.others.get(&identity) {
            match self.settle(object, other)? {
                Clash::IsNotNeeded => return Ok(()),
                Clash::Replaces(index) => {
                    self.edits.removed.insert(index);
                    previous = Some(index);
                }
            }
        }
        self.check_vacant(&file, object)?;
        let marked = marks::mark(
            object,
            generator.owner.name,
            generator.source().as_deref(),
            previous.map(|index| &self.package.items[index]),
        );
        let placed = bookkeeping::with_path(&marked, &self.name_of(&file));
        match previous {
            // Keeping the item keeps its text, with whatever order and comments others gave it.
            Some(index) if self.is_unchanged(index, &marked, &file) => {
                self.edits.removed.remove(&index);
            }
            _ => self.edits.added.push(placed.clone()),
        }
        let other = Other {
            object: placed,
            item: None,
        };
        self.others.insert(identity, other);
        Ok(())
    }

    fn settle(&self, object: &Node, other: &Other) -> Result<Clash> {
        let mut rival = &other.object;
        // An idle generator's output may be out of date, so what it would make now counts.
        if let Some(index) = other.item
            && let Some(owner) = self.owner_of(index)
            && let Some(idle) = self.generators.idle(owner)
            && let Some(objects) = self.generators.objects_of(idle)
        {
            match objects.get(&object.identity()) {
                Some(current) => rival = current,
                None => return Ok(Clash::Replaces(index)),
            }
        }
        // A placement that is its own source, or that another generator makes too, needs no copy.
        if object.placement_kind().is_some() && rival["spec"] == object["spec"] {
            return Ok(Clash::IsNotNeeded);
        }
        let identity = object.identity();
        let message = format!("the package has a {identity} that this generator does not own");
        let file = bookkeeping::path(&other.object).unwrap_or("it");
        let error = Code::NotOurObject.at(object.span, message);
        Err(error.help(format!("rename one, or delete `{file}`")))
    }

    /// Refuses to put an object into a file that holds anything but what it replaces.
    fn check_vacant(&self, file: &Path, object: &Node) -> Result<()> {
        let occupants = self.package.items_in(file);
        let is_on_disk = || self.package.stored().is_some_and(|disk| disk.exists(file));
        let help = if occupants
            .iter()
            .any(|index| !self.edits.removed.contains(index))
        {
            "move that elsewhere"
        } else if occupants.is_empty() && is_on_disk() {
            HIDDEN_OUTPUT_HELP
        } else {
            return Ok(());
        };
        let name = self.name_of(file);
        let message =
            format!("`{name}` holds something that is not among this generator's own items");
        Err(Code::NotOurObject.at(object.span, message).help(help))
    }

    /// A file's path as kpt wants it.
    fn name_of(&self, file: &Path) -> String {
        let path = files::relative(self.package.root(), file);
        path.to_string_lossy().into()
    }

    fn is_unchanged(&self, index: usize, marked: &Node, file: &Path) -> bool {
        let item = &self.package.items[index];
        self.package.file_of(index) == Some(file)
            && item.without_annotations(|entry| bookkeeping::is_transient(&entry.key)) == *marked
    }

    /// Deals with the earlier output that nothing has replaced.
    pub fn finish(mut self, report: &mut Report) -> Edits {
        if report.has_errors() {
            return self.edits;
        }
        let mut stale: Vec<usize> = self.earlier.values().copied().collect();
        stale.sort_unstable();
        for index in stale {
            let item = &self.package.items[index];
            let generated = self.package.home_of(index).join("generated");
            if let Some(file) = self.package.file_of(index)
                && !file.starts_with(generated)
            {
                self.edits.removed.remove(&index);
                let message = "this has a generator's marks, but is not generated, and is kept";
                let warning = Code::OrphanedOutput.at(item.span, message);
                report.push(warning.help("delete it, or remove the marks to make it your own"));
                continue;
            }
            // A placement that another generator shares passes to that one.
            if item.placement_kind().is_some()
                && let Some((heir, object)) = self.generators.idle_maker_of(&item.identity())
            {
                report.accept(self.put(object, heir));
            }
        }
        self.edits
    }
}
