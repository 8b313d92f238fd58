//! Kustomizations: a common subset is built in process, and everything else by the real program.
//!
//! Building in process has no side effects, so it can give up at any point that is not known to match kustomize.

mod fields;
mod file;
mod listing;
mod order;
mod patches;
mod program;
mod references;
mod resource;

pub use file::{document, find_file, is_file_name};
pub use listing::{Listed, listed_configs, listed_paths, with_all_bases, with_bases};
pub use order::sort_like_kustomize;
pub use program::{PLUGIN_PATH, PLUGIN_REPORT, Program, Settings};
pub use resource::{Id, as_output, keeping_identity};

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic, Result, Span};
use crate::files::{self, Documents, Files, Resolved};
use crate::ocm::api::POLICY_V1;
use crate::work::{self, Memo};
use crate::yaml::{self, Node};
use file::Kustomization;
use resource::Resource;

/// How deeply kustomizations may include each other.
const MAX_NESTING: usize = 64;

/// Why building in process ended early.
#[derive(Clone, Debug)]
pub enum Stop {
    /// kustomize would fail too.
    Error(Diagnostic),
    /// Only the real program knows the result.
    HandOver(Reason),
}

/// What it is that needs the real program.
#[derive(Clone, Debug)]
pub struct Reason {
    pub span: Span,
    pub what: String,
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

fn hand_over<T>(span: Span, what: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::HandOver(Reason {
        span,
        what: what.into(),
    }))
}

/// Runs a PolicyGenerator that a kustomization in the given directory lists.
pub type RunGenerator<'a> = &'a (dyn Fn(&Node, &Path) -> Vec<Node> + Sync);

/// Who asks for a kustomization.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// A generator, as a manifest. Plugins are off.
    Manifest,
    /// The user, with this program as the only plugin.
    Build(RunGenerator<'a>),
}

/// Builds kustomizations in process, each base once.
pub struct Builder<'a> {
    files: &'a Files<'a>,
    settings: &'a Settings,
    purpose: Purpose<'a>,
    bases: Memo<OsString, Result<Arc<[Resource]>, Stop>>,
}

impl<'a> Builder<'a> {
    pub fn new(files: &'a Files<'a>, settings: &'a Settings, purpose: Purpose<'a>) -> Self {
        Self {
            files,
            settings,
            purpose,
            bases: Memo::default(),
        }
    }

    /// The objects of a resolved directory, in file order. `span` is where it was named.
    pub fn build(&self, directory: &Path, span: Span) -> Result<Vec<Node>, Stop> {
        let built = match self.settings.always_hand_over {
            true => hand_over(span, "POLICY_GEN_FORCE_KUSTOMIZE"),
            false => self
                .accumulate(directory, span, &[])
                .and_then(|mut resources| {
                    references::follow_namespaces(&mut resources)?;
                    let shipped = resources
                        .iter()
                        .filter(|resource| !resource.node.is_local_config());
                    Ok(shipped.map(|resource| as_output(&resource.node)).collect())
                }),
        };
        if let Err(Stop::HandOver(_)) = built {
            self.vet(directory)?;
        }
        built
    }

    /// What kustomize has after this directory's own steps. `parents` are the directories that led here.
    fn accumulate(
        &self,
        directory: &Path,
        span: Span,
        parents: &[&Path],
    ) -> Result<Vec<Resource>, Stop> {
        let kustomization = Kustomization::read(self.files, directory, span)?;
        let parents = [parents, &[directory]].concat();
        let parts = work::map(&kustomization.resources, work::MANY, |entry| {
            self.resources(directory, entry, &parents)
        });
        let mut resources = Vec::new();
        for part in parts {
            resources.extend_from_slice(&part?);
        }
        let generated = self.generate(directory, &kustomization.generators)?;
        resource::check_not_renamed(&resources, &generated)?;
        resources.extend(generated);
        resource::check_unique(&resources, Span::NONE)?;
        for patch in &kustomization.patches {
            patch.apply(&self.patch_documents(directory, patch)?, &mut resources)?;
        }
        fields::transform(&kustomization, &mut resources)?;
        for patch in &kustomization.late_patches {
            patch.apply(&self.patch_documents(directory, patch)?, &mut resources)?;
        }
        Ok(resources)
    }

    /// One entry of `resources`: a file or a base.
    fn resources(
        &self,
        directory: &Path,
        entry: &Node,
        parents: &[&Path],
    ) -> Result<Arc<[Resource]>, Stop> {
        let found = self.locate(directory, entry)?;
        if !found.is_directory() {
            return Ok(Resource::load(&self.read(directory, entry, &found)?)?.into());
        }
        if Path::new(entry.text()).is_absolute() {
            return hand_over(entry.span, "a base with an absolute path");
        }
        if parents.iter().any(|parent| parent.starts_with(&found.path)) {
            let message = format!(
                "cycle: `{}` is, or contains, a kustomization that leads here",
                entry.text()
            );
            return Err(Code::InvalidKustomization
                .at(entry.span, message)
                .help("remove this entry")
                .into());
        }
        if parents.len() >= MAX_NESTING {
            return Err(Code::LimitExceeded
                .at(
                    entry.span,
                    format!("bases are nested more than {MAX_NESTING} deep"),
                )
                .into());
        }
        self.bases.recursive(found.path.clone().into(), || {
            Ok(self.accumulate(&found.path, entry.span, parents)?.into())
        })
    }

    fn locate(&self, directory: &Path, entry: &Node) -> Result<Resolved, Stop> {
        if file::is_remote(entry.text()) {
            return hand_over(entry.span, "a remote resource");
        }
        Ok(self.files.resolve(directory, entry.text(), entry.span)?)
    }

    /// Reads a file under kustomize's load restriction.
    fn read(&self, directory: &Path, entry: &Node, file: &Resolved) -> Result<Documents, Stop> {
        if !self.settings.load_anywhere && !file.path.starts_with(directory) {
            let message = format!(
                "kustomize reads no file outside the kustomization's directory: `{}`",
                entry.text()
            );
            let help = "make its directory a base, or set POLICY_GEN_DISABLE_LOAD_RESTRICTORS=true";
            return Err(Code::OutsideBoundary
                .at(entry.span, message)
                .help(help)
                .into());
        }
        Ok(self.files.documents(file, entry.span)?)
    }

    fn patch_documents(&self, directory: &Path, patch: &patches::Patch) -> Result<Documents, Stop> {
        match patch.is_inline {
            true => Ok(yaml::parse_embedded(&patch.source)?.into()),
            false => self.read(
                directory,
                &patch.source,
                &self.locate(directory, &patch.source)?,
            ),
        }
    }

    fn generate(&self, directory: &Path, entries: &[Node]) -> Result<Vec<Resource>, Stop> {
        let Some(first) = entries.first() else {
            return Ok(Vec::new());
        };
        let Purpose::Build(run) = self.purpose else {
            return hand_over(first.span, "a generator within a manifest");
        };
        let mut configs = Vec::new();
        for entry in entries {
            configs.extend(
                self.generator_configs(directory, entry)?
                    .iter()
                    .cloned()
                    .map(Resource::new),
            );
        }
        for Resource { node, .. } in &configs {
            if node.api_version() != POLICY_V1 || node.object_kind() != "PolicyGenerator" {
                return hand_over(node.span, "another kind of generator");
            }
            resource::check_named(node)?;
        }
        resource::check_unique(&configs, Span::NONE)?;
        let objects = work::map(&configs, work::MANY, |config| run(&config.node, directory))
            .into_iter()
            .flatten();
        objects
            .map(|object| resource::check_object(&object).map(|()| Resource::new(object)))
            .collect()
    }

    fn generator_configs(&self, directory: &Path, entry: &Node) -> Result<Documents, Stop> {
        if file::is_inline(entry) {
            return Ok(yaml::parse_embedded(entry)?.into());
        }
        match self.locate(directory, entry)? {
            found if found.is_directory() => hand_over(entry.span, "a directory of generators"),
            found => self.read(directory, entry, &found),
        }
    }

    /// Before the real program runs, refuses the special files on which it would hang.
    fn vet(&self, directory: &Path) -> Result<()> {
        for base in with_bases(self.files, directory) {
            for entry in listed_paths(&file::document(self.files, &base).unwrap_or_default()) {
                if let Ok(found) = self.locate(&base, entry)
                    && found.kind == files::EntryKind::Special
                {
                    self.files.documents(&found, entry.span)?;
                }
            }
        }
        Ok(())
    }
}
