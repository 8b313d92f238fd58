//! Rendering in place: what was generated last time comes back as input, and is updated or pruned.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::earlier::{self, GeneratorOutput, MarkedItems};
use super::generators::{PackageGenerator, PackageGenerators};
use super::list::Edits;
use super::package::Package;
use crate::api::kube::object::Identity;
use crate::diagnostic::{Code, Report, Result};
use crate::files;
use crate::project::kpt::{bookkeeping, marks};
use crate::yaml::Node;

pub(super) const HIDDEN_OUTPUT_HELP: &str = "the function must see `generated/`: keep it out of \
    `.krmignore`, and let any `selectors` match it";

pub(super) struct Reconciler<'a, 'g> {
    package: &'a Package<'a>,
    generators: &'g PackageGenerators<'a>,
    /// Earlier output that nothing has replaced yet, by its package and identity.
    earlier: FxHashMap<(&'a Path, Identity), usize>,
    /// Items that have a generator's marks, but are the user's.
    copies: Vec<usize>,
    /// What the running generators make now.
    made: FxHashSet<Identity>,
    /// What else is in the package for the hub.
    others: FxHashMap<Identity, OtherObject>,
    edits: Edits,
}

/// An object that a generated one must not clash with.
#[derive(Clone)]
struct OtherObject {
    object: Node,
    /// The object's index, if it is an input item.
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
        generators: &'g PackageGenerators<'a>,
        made: &[GeneratorOutput<'a, 'g>],
        report: &mut Report,
    ) -> Self {
        let MarkedItems { output, copies } = MarkedItems::find(package, generators, made, report);
        let objects = made.iter().flat_map(|each| &each.objects);
        let mut reconciler = Self {
            package,
            generators,
            earlier: FxHashMap::default(),
            copies,
            made: objects.map(Node::identity).collect(),
            others: FxHashMap::default(),
            edits: Edits::default(),
        };
        for index in output {
            let key = (package.home_of(index), package.items[index].identity());
            reconciler.earlier.insert(key, index);
            reconciler.edits.removed.insert(index);
        }
        for (index, item) in package.items.iter().enumerate() {
            if !reconciler.edits.removed.contains(&index) && !item.is_local_config() {
                let other = OtherObject {
                    object: item.clone(),
                    item: Some(index),
                };
                reconciler.others.insert(item.identity(), other);
            }
        }
        reconciler
    }

    /// The first error is enough, as one cause, such as `selectors`, makes every object fail.
    pub fn put_all(&mut self, made: &GeneratorOutput<'a, 'g>) -> Result<()> {
        for object in &made.objects {
            self.put(object, made.generator)?;
        }
        Ok(())
    }

    fn put(&mut self, object: &Node, generator: &PackageGenerator<'a>) -> Result<()> {
        let identity = object.identity();
        let file = generator.owner.file_for(object);
        let key = (generator.owner.home, identity.clone());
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
        let previous = previous.or_else(|| self.predecessor_in(&file));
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
        let other = OtherObject {
            object: placed,
            item: None,
        };
        self.others.insert(identity, other);
        Ok(())
    }

    /// The earlier output in a vacant file, unless that object lives on elsewhere. It is the same
    /// object as the new one, with a namespace that the user or a later function has changed.
    fn predecessor_in(&self, file: &Path) -> Option<usize> {
        let index = *self.package.items_in(file).first()?;
        let identity = self.package.items[index].identity();
        if self.made.contains(&identity) || self.generators.idle_maker_of(&identity).is_some() {
            return None;
        }
        Some(index)
    }

    fn settle(&self, object: &Node, other: &OtherObject) -> Result<Clash> {
        let mut rival = &other.object;
        // An idle generator's output may be out of date, so what it would make now counts.
        if let Some(index) = other.item
            && let Some(owner) = earlier::owner_of(index, self.package)
            && earlier::is_in_place(owner, index, self.package)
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
        for &index in &self.copies {
            let message = "this has a generator's marks, but is not generated, and is kept";
            let warning = Code::OrphanedOutput.at(self.package.items[index].span, message);
            report.push(warning.help("delete it, or remove the marks to make it your own"));
        }
        let mut stale: Vec<usize> = self.earlier.values().copied().collect();
        stale.sort_unstable();
        for index in stale {
            let item = &self.package.items[index];
            // A placement that another generator shares passes to that one.
            if item.placement_kind().is_some()
                && let Some((heir, object)) = self.generators.idle_maker_of(&item.identity())
            {
                report.accept(self.put(object, heir));
            } else if let Some(file) = self.package.file_of(index) {
                self.edits.pruned.insert(self.name_of(file));
            }
        }
        self.edits
    }
}
