//! Building a kustomization in process.
//!
//! This has no side effects, so it can give up at any point that is not known to match kustomize.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::entry::{is_inline, is_remote};
use super::file::Kustomization;
use super::resource::{self, Origin, Resource, as_output};
use super::settings::Settings;
use super::stop::{Stop, hand_over};
use super::{fields, patches, references};
use crate::diagnostic::{Code, Result, Span};
use crate::files::{Documents, Files, Resolved};
use crate::ocm::api::POLICY_V1;
use crate::work::{self, Memo};
use crate::yaml::{self, Node};

/// How deeply kustomizations may include each other.
const MAX_NESTING: usize = 64;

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
        let built = self.build_with_origins(directory, span)?;
        Ok(built.into_iter().map(|(object, _)| object).collect())
    }

    /// The same objects, each with what it was made from.
    pub fn build_with_origins(
        &self,
        directory: &Path,
        span: Span,
    ) -> Result<Vec<(Node, Origin)>, Stop> {
        if self.settings.always_hand_over {
            return hand_over(span, "POLICY_GEN_FORCE_KUSTOMIZE");
        }
        let mut resources = self.accumulate(directory, span, &[])?;
        references::follow_namespaces(&mut resources)?;
        let shipped = resources
            .into_iter()
            .filter(|resource| !resource.node.is_local_config());
        Ok(shipped
            .map(|resource| (as_output(&resource.node), resource.origin))
            .collect())
    }

    /// What kustomize has after this directory's own steps. `parents` are the directories that led
    /// here.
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
        if is_remote(entry.text()) {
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
        let outputs = work::map(&configs, work::MANY, |config| run(&config.node, directory));
        let mut resources = Vec::new();
        for (config, objects) in configs.iter().zip(outputs) {
            for object in objects {
                resource::check_object(&object)?;
                let mut resource = Resource::new(object);
                resource.origin.generator = Some(config.node.clone());
                resources.push(resource);
            }
        }
        Ok(resources)
    }

    fn generator_configs(&self, directory: &Path, entry: &Node) -> Result<Documents, Stop> {
        if is_inline(entry) {
            return Ok(yaml::parse_embedded(entry)?.into());
        }
        match self.locate(directory, entry)? {
            found if found.is_directory() => hand_over(entry.span, "a directory of generators"),
            found => self.read(directory, entry, &found),
        }
    }
}
