//! Building a kustomization in process. Follows `makeCustomizedResMap` and `accumulateTarget`
//! (kustomize v5.8.1).
//!
//! This has no side effects, so it can give up at any point that is not known to match kustomize.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::directory::Directory;
use super::entry::is_inline;
use super::generate::{RunGenerator, add_hashes, check_config, generate_data, generate_policies};
use super::output::printed;
use super::references::{ReferenceRules, follow_references};
use super::resource::{Origin, Resource};
use super::resource_set::ResourceSet;
use super::settings::BuildSettings;
use super::shape::strings;
use super::stop::{Stop, hand_over, invalid};
use super::{file, load, transform};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::files::{Files, Resolved};
use crate::work::{self, Memo};
use crate::yaml::{self, Node};

/// How deeply kustomizations may include each other.
const MAX_NESTING: usize = 64;

/// How often components may be applied to one set of objects. Each that lists another twice doubles
/// the count.
const MAX_COMPONENTS: usize = 100_000;

/// The most that one kustomization takes from its bases, by [`Resource::size`]. Each that lists
/// another twice doubles it.
const MAX_SIZE_OF_BASES: usize = 512 << 20;

/// How many objects with the name of another one kustomization reports.
const MOST_DUPLICATES: usize = 5;

/// Who asks for a kustomization.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// A generator, as a manifest. Plugins are off.
    Manifest,
    /// The user, with this program as the only plugin. The build goes on without a part that
    /// fails, so its result is whole only if [`Builder::into_errors`] gives none.
    Build(RunGenerator<'a>),
}

/// Builds kustomizations in process, each base once.
pub struct Builder<'a> {
    files: &'a Files<'a>,
    settings: &'a BuildSettings,
    purpose: Purpose<'a>,
    bases: Memo<OsString, Result<Arc<BuildPart>, Stop>>,
    errors: Mutex<Vec<Diagnostic>>,
}

/// What a kustomization and its components work on.
#[derive(Default)]
struct Accumulator {
    resources: ResourceSet,
    rules: ReferenceRules,
    components_applied: usize,
    size_of_bases: usize,
}

/// What a file or a base adds to the kustomization that lists it.
struct BuildPart {
    resources: Vec<Resource>,
    rules: ReferenceRules,
    /// Zero for a file, which has a limit of its own.
    size: usize,
}

impl<'a> Builder<'a> {
    pub fn new(files: &'a Files<'a>, settings: &'a BuildSettings, purpose: Purpose<'a>) -> Self {
        Self {
            files,
            settings,
            purpose,
            bases: Memo::default(),
            errors: Mutex::default(),
        }
    }

    /// The errors of the parts that were left out.
    pub fn into_errors(self) -> Vec<Diagnostic> {
        self.errors.into_inner().expect("no thread panics")
    }

    /// The result of one part, or `None` if it has failed and the build goes on without it.
    fn unless_left_out<T>(&self, result: Result<T, Stop>) -> Result<Option<T>, Stop> {
        match (result, self.purpose) {
            (Err(Stop::Error(error)), Purpose::Build(_)) if error.code != Code::LimitExceeded => {
                self.errors.lock().expect("no thread panics").push(error);
                Ok(None)
            }
            (result, _) => result.map(Some),
        }
    }

    /// The objects of a resolved directory, in file order. `span` is where it was named.
    pub fn build(&self, directory: &Path, span: Span) -> Result<Vec<Node>, Stop> {
        let built = self.build_with_origins(directory, span)?;
        Ok(built.into_iter().map(|(object, _)| object).collect())
    }

    /// The objects of [`Self::build`], each with what it was made from.
    pub fn build_with_origins(
        &self,
        directory: &Path,
        span: Span,
    ) -> Result<Vec<(Node, Origin)>, Stop> {
        if self.settings.always_hand_over {
            return hand_over(span, "POLICY_GEN_FORCE_KUSTOMIZE");
        }
        let directory = self.directory(directory);
        let mut accumulator = Accumulator::default();
        self.apply(
            directory,
            &file::read(directory, span)?,
            &[],
            &mut accumulator,
        )?;
        add_hashes(&mut accumulator.resources, span)?;
        let mut resources = accumulator.resources.into_vec();
        follow_references(&mut resources, &accumulator.rules)?;
        let mut shipped = Vec::with_capacity(resources.len());
        for resource in resources {
            if !resource.node.is_local_config() {
                shipped.push((printed(&resource.node)?, resource.origin));
            }
        }
        Ok(shipped)
    }

    /// The entries of `generators`, if they are all PolicyGenerators that nothing changes.
    pub(super) fn generators_as_written(
        &self,
        directory: &Path,
        entries: &Node,
    ) -> Result<Vec<Node>, Stop> {
        let configs = self.configs(self.directory(directory), entries, &[directory], true)?;
        configs.iter().try_for_each(check_config)?;
        Ok(configs.into_iter().map(|config| config.node).collect())
    }

    fn directory<'d>(&'d self, path: &'d Path) -> Directory<'d> {
        Directory {
            files: self.files,
            settings: self.settings,
            path,
        }
    }

    /// Takes one kustomization's steps, in kustomize's order. `parents` are the directories that
    /// led here.
    fn apply(
        &self,
        directory: Directory,
        kustomization: &Node,
        parents: &[&Path],
        accumulator: &mut Accumulator,
    ) -> Result<(), Stop> {
        let parents = &[parents, &[directory.path]].concat();
        // Transformers are read first, so that no generator runs for a build that they hand over.
        let mut transformers = transform::from_fields(kustomization, directory)?;
        for config in self.configs(directory, &kustomization["transformers"], parents, false)? {
            transformers.extend(transform::from_config(&config.node, directory)?);
        }
        let resources = strings(&kustomization["resources"])?;
        let entries = [resources, strings(&kustomization["bases"])?].concat();
        let mut duplicates = 0;
        let parts = work::map(&entries, work::MANY, |entry| {
            self.part(directory, entry, parents)
        });
        for (entry, part) in entries.iter().zip(parts) {
            let Some(part) = self.unless_left_out(part)? else {
                continue;
            };
            accumulator.size_of_bases += part.size;
            if accumulator.size_of_bases > MAX_SIZE_OF_BASES {
                let limit = MAX_SIZE_OF_BASES >> 20;
                let message = format!("the bases up to here give more than {limit} MiB of objects");
                let error = Code::LimitExceeded.at(entry.span, message);
                return Err(error.help("split the build").into());
            }
            for resource in &part.resources {
                let Err(error) = accumulator.resources.append(resource.clone()) else {
                    continue;
                };
                // A file or a base that is listed twice is one mistake, however many objects it has.
                duplicates += 1;
                if duplicates == MOST_DUPLICATES
                    || error.details.related.iter().all(|it| it.0 == error.span)
                {
                    return Err(error.into());
                }
                self.unless_left_out::<()>(Err(error.into()))?;
            }
            accumulator.rules.merge(&part.rules)?;
        }
        for entry in strings(&kustomization["configurations"])? {
            accumulator.rules.read(&directory.settings_file(entry)?)?;
        }
        generate_data(kustomization, directory, &mut accumulator.resources)?;
        if let Some(first) = strings(&kustomization["generators"])?.first() {
            let Purpose::Build(run) = self.purpose else {
                return hand_over(first.span, "a generator within a manifest");
            };
            let configs = self.configs(directory, &kustomization["generators"], parents, true)?;
            generate_policies(&configs, run, directory.path, &mut accumulator.resources)?;
        }
        for entry in strings(&kustomization["components"])? {
            self.apply_component(directory, entry, parents, accumulator)?;
        }
        for transformer in transformers {
            let applied = transformer.apply(&mut accumulator.resources, self.files.sources);
            if self.unless_left_out(applied)?.is_none() {
                // The later ones may rest on what this one would have done.
                break;
            }
        }
        Ok(())
    }

    /// A component is a kustomization that works on what its parent has gathered so far.
    fn apply_component(
        &self,
        parent: Directory,
        entry: &Node,
        parents: &[&Path],
        accumulator: &mut Accumulator,
    ) -> Result<(), Stop> {
        let found = parent.locate(entry)?;
        if !found.is_directory() {
            return wrong_entry(entry, "is a file, not a component", "name its directory");
        }
        check_nesting(entry, &found, parents)?;
        accumulator.components_applied += 1;
        if accumulator.components_applied > MAX_COMPONENTS {
            let message = format!("components are applied more than {MAX_COMPONENTS} times");
            return Err(Code::LimitExceeded.at(entry.span, message).into());
        }
        let directory = self.directory(&found.path);
        let kustomization = file::read(directory, entry.span)?;
        if !file::is_component(&kustomization) {
            let help = "list it under `resources`, or give it `kind: Component`";
            return wrong_entry(entry, "is not a component", help);
        }
        self.apply(directory, &kustomization, parents, accumulator)
    }

    /// One entry of `resources`: a file or a base.
    fn part(
        &self,
        parent: Directory,
        entry: &Node,
        parents: &[&Path],
    ) -> Result<Arc<BuildPart>, Stop> {
        let found = parent.locate(entry)?;
        if !found.is_directory() {
            return Ok(Arc::new(BuildPart {
                resources: load::resources(
                    &parent.documents_in(&found, entry)?,
                    self.files.sources,
                )?,
                rules: ReferenceRules::default(),
                size: 0,
            }));
        }
        check_nesting(entry, &found, parents)?;
        self.bases.recursive(found.path.clone().into(), || {
            let directory = self.directory(&found.path);
            let kustomization = file::read(directory, entry.span)?;
            if file::is_component(&kustomization) {
                return wrong_entry(entry, "is a component", "list it under `components`");
            }
            let mut accumulator = Accumulator::default();
            self.apply(directory, &kustomization, parents, &mut accumulator)?;
            let resources = accumulator.resources.into_vec();
            Ok(Arc::new(BuildPart {
                size: resources.iter().map(Resource::size).sum(),
                resources,
                rules: accumulator.rules,
            }))
        })
    }

    /// The configurations under `generators` or `transformers`. Inline ones come first.
    fn configs(
        &self,
        directory: Directory,
        field: &Node,
        parents: &[&Path],
        are_generators: bool,
    ) -> Result<Vec<Resource>, Stop> {
        let (inline, paths): (Vec<&Node>, Vec<&Node>) =
            strings(field)?.iter().partition(|entry| is_inline(entry));
        let mut configs = ResourceSet::default();
        for entry in inline {
            for config in load::configs(&yaml::parse_embedded(entry)?)? {
                configs.append(config)?;
            }
        }
        let read = |entry: &Node| {
            let found = directory.locate(entry)?;
            if found.is_directory() {
                return Ok(self.part(directory, entry, parents)?.resources.clone());
            }
            load::configs(&directory.documents_in(&found, entry)?)
        };
        for entry in paths {
            // Without a generator there are fewer objects, but without a transformer wrong ones.
            let listed = if are_generators {
                self.unless_left_out(read(entry))?.unwrap_or_default()
            } else {
                read(entry)?
            };
            for config in listed {
                configs.append(config)?;
            }
        }
        Ok(configs.into_vec())
    }
}

fn check_nesting(entry: &Node, found: &Resolved, parents: &[&Path]) -> Result<(), Stop> {
    if Path::new(entry.text()).is_absolute() {
        return hand_over(entry.span, "a directory with an absolute path");
    }
    if parents.iter().any(|parent| parent.starts_with(&found.path)) {
        let message = format!(
            "cycle: `{}` is, or contains, a kustomization that leads here",
            entry.text()
        );
        return invalid(entry.span, message, "remove this entry");
    }
    if parents.len() >= MAX_NESTING {
        let message = format!("bases are nested more than {MAX_NESTING} deep");
        return Err(Code::LimitExceeded.at(entry.span, message).into());
    }
    Ok(())
}

fn wrong_entry<T>(entry: &Node, problem: &str, help: &str) -> Result<T, Stop> {
    invalid(entry.span, format!("`{}` {problem}", entry.text()), help)
}
