//! The generators of a package: those that run now, and the idle ones that other steps run.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::host::DiskFallback;
use super::package::Package;
use super::{respelling, withheld};
use crate::api::kube::names::SUBDOMAIN_RULE;
use crate::api::kube::object::Identity;
use crate::api::ocm::api::name_span;
use crate::diagnostic::{Code, Report, Result};
use crate::generate::Engine;
use crate::generate::config;
use crate::kustomize::Graph;
use crate::project::kpt::bookkeeping;
use crate::project::original::recover_selectors;
use crate::yaml::Node;
use crate::{files, project};

/// A generator's name within its package, by which its output is marked.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Owner<'a> {
    /// The directory of the package, which the output goes into.
    pub home: &'a Path,
    pub name: &'a str,
}

impl Owner<'_> {
    /// The directory that holds the output.
    pub fn directory(&self) -> PathBuf {
        self.home.join("generated").join(self.name)
    }

    pub fn file_for(&self, object: &Node) -> PathBuf {
        let kind = object.object_kind().to_lowercase();
        let name = format!("{kind}_{}.yaml", object.name());
        self.directory().join(name)
    }

    /// The name of the object of this kind that a file was written for, if it is one of ours.
    pub fn name_for<'f>(&self, file: &'f Path, kind: &str) -> Option<&'f str> {
        if file.parent()? != self.directory() {
            return None;
        }
        let stem = file.file_name()?.to_str()?.strip_suffix(".yaml")?;
        stem.strip_prefix(&kind.to_lowercase())?.strip_prefix('_')
    }
}

pub(super) struct PackageGenerator<'a> {
    /// The generator without kpt's annotations, and with its selectors as its file spells them, if
    /// that can be read.
    pub config: Node,
    pub owner: Owner<'a>,
    /// The generator's own item, unless it came from outside the package.
    pub item: Option<usize>,
    /// The generator's file. `kpt fn render` names that even if `selectors` leave out the item.
    file: Option<PathBuf>,
    /// Whether kpt is known to have passed its selectors as they were written.
    is_spelling_certain: bool,
}

impl<'a> PackageGenerator<'a> {
    fn new(received: &'a Node, item: Option<usize>, package: &'a Package) -> Self {
        let name = received.name();
        let home = item.map_or(package.root(), |index| package.home_of(index));
        let file = match item {
            Some(index) => package.file_of(index).map(PathBuf::from),
            None => package.host.file_of(received),
        };
        let mut config = bookkeeping::strip(received);
        let mut is_spelling_certain = package.host.fallback == DiskFallback::Everything;
        if let (Some(stored), Some(file)) = (package.stored(), &file)
            && let Some(original) = stored.generator(file, name)
        {
            config = recover_selectors(&config, &original);
            is_spelling_certain |= !respelling::would_be_respelled(&original);
        }
        Self {
            config,
            owner: Owner { home, name },
            item,
            file,
            is_spelling_certain,
        }
    }

    /// Whether the generator silences a warning.
    pub fn allows(&self, code: Code) -> bool {
        config::allowed_warnings(&self.config, &mut Report::default()).contains(&code)
    }

    /// The file of its item, relative to its package.
    pub fn source(&self) -> Option<String> {
        self.item?;
        let path = files::relative(self.owner.home, self.file.as_ref()?);
        Some(path.to_string_lossy().into())
    }
}

/// What a generator makes.
type Objects = FxHashMap<Identity, Node>;

/// A generator that is consulted only when it and a running one may make the same object.
pub(super) struct IdleGenerator<'a> {
    pub generator: PackageGenerator<'a>,
    objects: OnceCell<Option<Objects>>,
}

pub(super) struct PackageGenerators<'a> {
    engine: Engine<'a>,
    package: &'a Package<'a>,
    /// The kustomizations that may list generators.
    graph: Graph<'a>,
    pub running: Vec<PackageGenerator<'a>>,
    /// Whether the `functionConfig` is the one that runs.
    is_one_chosen: bool,
    idle: Vec<IdleGenerator<'a>>,
    by_owner: FxHashMap<Owner<'a>, Namesakes>,
    /// The first idle generator that makes each object.
    idle_makers: OnceCell<FxHashMap<Identity, usize>>,
}

/// The generators of one name in one package. There should be only one.
#[derive(Default)]
struct Namesakes {
    items: usize,
    is_running: bool,
    first_idle: Option<usize>,
}

impl<'a> PackageGenerators<'a> {
    /// The `functionConfig` runs if it is a generator. Otherwise all among the items do.
    pub fn new(engine: Engine<'a>, function_config: &'a Node, package: &'a Package) -> Self {
        // A kustomization decides where a generator's paths start even if it is not selected.
        let graph = match package.stored() {
            Some(stored) if package.host.has_selectors => Graph::new(stored.disk),
            _ => Graph::new(engine.files),
        };
        let is_one_chosen = function_config.is_generator();
        let mut generators = Self {
            engine,
            package,
            graph,
            running: Vec::new(),
            is_one_chosen,
            idle: Vec::new(),
            by_owner: FxHashMap::default(),
            idle_makers: OnceCell::new(),
        };
        if is_one_chosen {
            let item = item_of_config(function_config, package);
            generators.add_running(PackageGenerator::new(function_config, item, package));
        }
        for (index, item) in package.items.iter().enumerate() {
            if !item.is_generator() {
                continue;
            }
            let generator = PackageGenerator::new(item, Some(index), package);
            let namesakes = generators.by_owner.entry(generator.owner).or_default();
            namesakes.items += 1;
            if !is_one_chosen {
                generators.add_running(generator);
            } else if !namesakes.is_running {
                namesakes.first_idle.get_or_insert(generators.idle.len());
                let objects = OnceCell::new();
                generators.idle.push(IdleGenerator { generator, objects });
            }
        }
        generators
    }

    fn add_running(&mut self, generator: PackageGenerator<'a>) {
        self.by_owner.entry(generator.owner).or_default().is_running = true;
        self.running.push(generator);
    }

    pub fn is_running(&self, owner: Owner<'a>) -> bool {
        let namesakes = self.by_owner.get(&owner);
        namesakes.is_some_and(|namesakes| namesakes.is_running)
    }

    /// Whether this is the file of the `functionConfig`, which kpt lets hold no other document.
    pub fn is_config_file(&self, file: &Path) -> bool {
        self.is_one_chosen && self.running[0].file.as_deref() == Some(file)
    }

    pub fn idle(&self, owner: Owner<'a>) -> Option<&IdleGenerator<'a>> {
        Some(&self.idle[self.by_owner.get(&owner)?.first_idle?])
    }

    /// The name marks the output and names its directory, so it must be fit for both.
    pub fn check_name(&self, generator: &PackageGenerator<'a>) -> Result<()> {
        let PackageGenerator { config, owner, .. } = generator;
        let name = owner.name;
        let span = name_span(config);
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) {
            let message = "under kpt a generator needs a `metadata.name` that can name a directory";
            return Err(Code::InvalidName.at(span, message).help(SUBDOMAIN_RULE));
        }
        if self.by_owner[owner].items > 1 {
            let message = format!("two generators in this package are named `{name}`");
            let error = Code::DuplicateName.at(span, message);
            return Err(error.help("rename one, or each would prune the other's output"));
        }
        Ok(())
    }

    pub fn generate(&self, generator: &PackageGenerator, report: &mut Report) -> Vec<Node> {
        let base = self.base_of(generator);
        let config = &generator.config;
        if !generator.is_spelling_certain {
            respelling::check(config, self.package.source, report);
        }
        if self.package.stored().is_none() {
            if self.package.host.has_selectors {
                report.accept(withheld::check_selectors(config));
            }
            let file = generator.file.as_deref();
            withheld::check_ignored(config, file, &base, self.engine.files, report);
        }
        self.engine.generate(config, &base, report)
    }

    /// The directory of the kustomization that lists a generator, else its package's.
    fn base_of(&self, generator: &PackageGenerator) -> PathBuf {
        if let Some(file) = &generator.file
            && let Some(directory) = project::kustomization_running(&self.graph, file)
            && directory.starts_with(generator.owner.home)
        {
            return directory;
        }
        generator.owner.home.into()
    }

    /// What an idle generator would make now, or `None` if it has an error.
    pub fn objects_of<'i>(&self, idle: &'i IdleGenerator) -> Option<&'i Objects> {
        let generate = || self.try_generate(&idle.generator);
        idle.objects.get_or_init(generate).as_ref()
    }

    fn try_generate(&self, generator: &PackageGenerator) -> Option<Objects> {
        let mut report = Report::default();
        let mut objects = Objects::default();
        for object in self.generate(generator, &mut report) {
            objects.insert(object.identity(), object);
        }
        (!report.has_errors()).then_some(objects)
    }

    /// The first idle generator that makes an object, and that object.
    pub fn idle_maker_of(&self, identity: &Identity) -> Option<(&PackageGenerator<'a>, &Node)> {
        let makers = self.idle_makers.get_or_init(|| self.find_idle_makers());
        let idle = &self.idle[*makers.get(identity)?];
        Some((&idle.generator, self.objects_of(idle)?.get(identity)?))
    }

    fn find_idle_makers(&self) -> FxHashMap<Identity, usize> {
        let mut makers = FxHashMap::default();
        for (position, idle) in self.idle.iter().enumerate() {
            let Some(objects) = self.objects_of(idle) else {
                continue;
            };
            for identity in objects.keys() {
                makers.entry(identity.clone()).or_insert(position);
            }
        }
        makers
    }
}

/// The item that is the same object as the `functionConfig`.
pub(super) fn item_of_config(config: &Node, package: &Package) -> Option<usize> {
    let mut twins = Vec::new();
    for (index, item) in package.items.iter().enumerate() {
        if !item.is_generator() || item.name() != config.name() {
            continue;
        }
        let is_in_place = match bookkeeping::path(config) {
            Some(path) => bookkeeping::path(item) == Some(path),
            // A name alone does not make a configuration from outside a subpackage's generator.
            None => package.home_of(index) == package.root(),
        };
        if is_in_place {
            twins.push(index);
        }
    }
    // Two packages may hold one name. Equal policies decide, and then the outermost wins.
    twins.into_iter().min_by_key(|&index| {
        let differs = package.items[index]["policies"] != config["policies"];
        (differs, package.home_of(index).as_os_str().len())
    })
}
