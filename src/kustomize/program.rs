//! Finding and running the real kustomize. It gets a copy of the files, and may run no plugins.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::copied_secrets::with_copies_marked;
use super::copy::PrivateCopy;
use super::generators::{Generators, replace_generators, with_generator_as_origin};
use super::graph::Graph;
use super::run::{KustomizeRun, failed, subcommand};
use super::settings::BuildSettings;
use super::stop::Reason;
use crate::diagnostic::Result;
use crate::files::{self, Documents, Files};
use crate::yaml::Node;

/// The real kustomize.
#[derive(Default)]
pub struct KustomizeProgram {
    pub settings: BuildSettings,
    path: OnceLock<Option<PathBuf>>,
}

impl KustomizeProgram {
    pub fn new(settings: BuildSettings) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// A manifest directory's objects in file order. Each directory is built once.
    pub fn build_manifests(
        &self,
        files: &Files,
        directory: &Path,
        reason: &Reason,
    ) -> Result<Documents> {
        files.built_once(directory, || {
            self.with_copy(files, directory, reason, |run| {
                let objects = run.objects(directory, &["--reorder", "none"])?;
                Ok(with_copies_marked(objects, &[], run.copy, directory).into())
            })
        })
    }

    /// What `kustomize build --enable-alpha-plugins` gives if this program is its only plugin.
    pub fn build_with_generators(
        &self,
        files: &Files,
        directory: &Path,
        reason: &Reason,
        generators: Generators,
    ) -> Result<Vec<Node>> {
        self.with_copy(files, directory, reason, |run| {
            let generated = replace_generators(run, generators)?;
            let mut objects = Vec::new();
            for object in run.objects(directory, &[])? {
                objects.push(with_generator_as_origin(object, &generated));
            }
            let generated = Vec::from_iter(generated.into_iter().flat_map(|it| it.objects));
            Ok(with_copies_marked(objects, &generated, run.copy, directory))
        })
    }

    fn with_copy<T>(
        &self,
        files: &Files,
        directory: &Path,
        reason: &Reason,
        work: impl FnOnce(&KustomizeRun) -> Result<T>,
    ) -> Result<T> {
        let Some(path) = self.path.get_or_init(|| find(&self.settings)) else {
            let name = files::display(directory);
            let message = format!(
                "`{name}` needs kustomize, because of {}, but none was found",
                reason.what
            );
            return Err(failed(reason, message)
                .help("put kustomize or kubectl on PATH, or name one in POLICY_GEN_KUSTOMIZE"));
        };
        let graph = &Graph::new(files);
        let result = PrivateCopy::of(graph, &self.settings, directory).and_then(|copy| {
            work(&KustomizeRun {
                copy: &copy,
                path,
                reason,
            })
        });
        result.map_err(|error| error.or_at(reason.span))
    }
}

/// The user's choice, else the program that started this one, else the first on PATH.
fn find(settings: &BuildSettings) -> Option<PathBuf> {
    // The program is started in another directory, where a relative path would not find it.
    let on_path = |name: &Path| std::path::absolute(which::which(name).ok()?).ok();
    if let Some(chosen) = &settings.program {
        return on_path(chosen).or_else(|| std::path::absolute(chosen).ok());
    }
    let parent = fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
    if let Ok(parent) = parent
        && subcommand(&parent).is_some()
    {
        return Some(parent);
    }
    ["kustomize", "kubectl", "oc"]
        .into_iter()
        .find_map(|name| on_path(Path::new(name)))
}
