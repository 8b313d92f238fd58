//! Telling a generator's earlier output from a user's copies of it, which carry the same marks.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::generators::{Owner, PackageGenerator, PackageGenerators};
use super::package::Package;
use crate::diagnostic::{Code, Report};
use crate::project::kpt::marks;
use crate::yaml::Node;

/// What a running generator has made now.
pub(super) struct GeneratorOutput<'a, 'g> {
    pub generator: &'g PackageGenerator<'a>,
    pub objects: Vec<Node>,
}

/// The items that have the marks of a generator which is running, or is known to be gone.
#[derive(Default)]
pub(super) struct MarkedItems {
    /// Earlier output, which is replaced or pruned.
    pub output: Vec<usize>,
    /// The user's copies of output, which are kept.
    pub copies: Vec<usize>,
}

impl MarkedItems {
    pub fn find<'a>(
        package: &'a Package,
        generators: &PackageGenerators<'a>,
        made: &[GeneratorOutput<'a, '_>],
        report: &mut Report,
    ) -> Self {
        let mut objects_by_owner = FxHashMap::default();
        for each in made {
            objects_by_owner.insert(each.generator.owner, each.objects.as_slice());
        }
        let mut earlier = Self::default();
        for (owner, indexes) in marked_items(package) {
            let mut settled = indexes.clone();
            if !generators.is_running(owner) {
                settled.retain(|&index| is_gone(owner, index, package, generators));
            }
            if settled.is_empty() {
                warn_if_missing(owner, indexes[0], package, generators, report);
                continue;
            }
            let objects = objects_by_owner.get(&owner).copied().unwrap_or_default();
            earlier.sort_out(owner, &settled, objects, package);
        }
        earlier.output.sort_unstable();
        earlier
    }

    fn sort_out(&mut self, owner: Owner, indexes: &[usize], objects: &[Node], package: &Package) {
        let mut rewritten: FxHashMap<PathBuf, &Node> = FxHashMap::default();
        for object in objects {
            rewritten.insert(owner.file_for(object), object);
        }
        let namespace = last_namespace(owner, indexes, objects, package);
        for &index in indexes {
            let item = &package.items[index];
            // Whatever was changed in an object, it is still the one that its file stands for.
            let is_rewritten = package.file_of(index).is_some_and(|file| {
                let successor = rewritten.get(file);
                package.items_in(file).len() == 1
                    && successor.is_some_and(|new| new.object_kind() == item.object_kind())
            });
            let is_in_namespace = namespace == Some(item.namespace());
            if is_rewritten || (is_in_namespace && is_in_place(owner, index, package)) {
                self.output.push(index);
            } else {
                self.copies.push(index);
            }
        }
    }
}

/// The generator that an item's marks name.
pub(super) fn owner_of<'a>(index: usize, package: &'a Package) -> Option<Owner<'a>> {
    let name = marks::owner(&package.items[index])?;
    let home = package.home_of(index);
    Some(Owner { home, name })
}

fn marked_items<'a>(package: &'a Package) -> FxHashMap<Owner<'a>, Vec<usize>> {
    let mut by_owner: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for index in 0..package.items.len() {
        if let Some(owner) = owner_of(index, package) {
            by_owner.entry(owner).or_default().push(index);
        }
    }
    by_owner
}

/// Whether an item is in the file that its owner would have written it to.
pub(super) fn is_in_place(owner: Owner, index: usize, package: &Package) -> bool {
    let item = &package.items[index];
    let Some(file) = package.file_of(index) else {
        return false;
    };
    if file == owner.file_for(item) {
        return true;
    }
    // A later function may have added a prefix or a suffix to the name.
    let written_name = owner.name_for(file, item.object_kind());
    package.items_in(file).len() == 1 && written_name.is_some_and(|name| item.name().contains(name))
}

/// The one namespace that a generator's output had after the last render, if that can be told.
///
/// That is the namespace of the new output, unless the user or a later function has changed it.
/// Then it is the one that most of the output has.
fn last_namespace<'p>(
    owner: Owner,
    indexes: &[usize],
    objects: &'p [Node],
    package: &'p Package,
) -> Option<&'p str> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for &index in indexes {
        if is_in_place(owner, index, package) {
            *counts.entry(package.items[index].namespace()).or_default() += 1;
        }
    }
    if let Some(object) = objects.first()
        && counts.contains_key(object.namespace())
    {
        return Some(object.namespace());
    }
    let highest = *counts.values().max()?;
    counts.retain(|_, count| *count == highest);
    if counts.len() > 1 {
        return None;
    }
    counts.into_keys().next()
}

/// Whether the generator that made an item is known to have been deleted or renamed.
fn is_gone<'a>(
    owner: Owner<'a>,
    index: usize,
    package: &Package,
    generators: &PackageGenerators<'a>,
) -> bool {
    let Some(file) = vacated_file(owner, index, package, generators) else {
        return false;
    };
    if package.has_file(&file) && !package.host.has_selectors {
        return true;
    }
    // `.krmignore` or `selectors` may have kept the generator out of the items.
    let Some(disk) = package.stored() else {
        return generators.is_config_file(&file);
    };
    let is_readable = package.stored_documents(&file).is_some();
    !disk.exists(&file) || (is_readable && disk.generator(&file, owner.name).is_none())
}

/// The file that an item's owner stood in, if the owner is no longer among the items.
fn vacated_file<'a>(
    owner: Owner<'a>,
    index: usize,
    package: &Package,
    generators: &PackageGenerators<'a>,
) -> Option<PathBuf> {
    if generators.idle(owner).is_some() {
        return None;
    }
    Some(owner.home.join(marks::source(&package.items[index])?))
}

/// Without the disk, a generator that is gone looks just like one that kpt has left out.
fn warn_if_missing<'a>(
    owner: Owner<'a>,
    index: usize,
    package: &Package,
    generators: &PackageGenerators<'a>,
    report: &mut Report,
) {
    if package.stored().is_none() && vacated_file(owner, index, package, generators).is_some() {
        let name = owner.name;
        let message = format!("the generator `{name}` that made this is not among the items");
        let warning = Code::OrphanedOutput.at(package.items[index].span, message);
        report.push(warning.help("if it is gone, delete its directory under `generated/`"));
    }
}
