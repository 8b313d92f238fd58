//! Finding and running the real kustomize. It gets a copy of the files, and no leave to run plugins.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::complaint::complaint;
use super::copied_secrets::with_copies_marked;
use super::copy::{PrivateCopy, cannot_write};
use super::generators::{Generators, replace_generators, with_generator_as_origin};
use super::graph::Graph;
use super::guard;
use super::settings::Settings;
use super::stop::Reason;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::files::{self, Documents, Files};
use crate::interrupt;
use crate::yaml::{self, Node};

/// The real kustomize.
#[derive(Default)]
pub struct Program {
    pub settings: Settings,
    path: OnceLock<Option<PathBuf>>,
}

/// The real kustomize with the copy that it works on.
pub(super) struct Run<'a> {
    pub program: &'a Program,
    pub copy: &'a PrivateCopy<'a>,
    path: &'a Path,
    reason: &'a Reason,
}

impl Program {
    pub fn new(settings: Settings) -> Self {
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
                Ok(
                    with_copies_marked(objects, &[], run.copy.graph, &self.settings, directory)
                        .into(),
                )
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
            Ok(with_copies_marked(
                objects,
                &generated,
                run.copy.graph,
                &self.settings,
                directory,
            ))
        })
    }

    fn with_copy<T>(
        &self,
        files: &Files,
        directory: &Path,
        reason: &Reason,
        work: impl FnOnce(&Run) -> Result<T>,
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
            work(&Run {
                program: self,
                copy: &copy,
                path,
                reason,
            })
        });
        result.map_err(|error| error.or_at(reason.span))
    }
}

impl Run<'_> {
    /// The objects of a resolved directory. They take the position of the reason for this run.
    fn objects(&self, directory: &Path, options: &[&str]) -> Result<Vec<Node>> {
        let text = self.output(directory, options)?;
        yaml::parse_embedded(&Node::from(text).at(self.reason.span))
    }

    /// What kustomize prints for the copy of a resolved directory.
    pub fn output(&self, directory: &Path, options: &[&str]) -> Result<String> {
        let (program, reason) = (self.path, self.reason);
        let name = files::display(directory);
        if self.program.settings.debug {
            let place = self.copy.graph.files.sources.location(reason.span);
            let place = place.map(|place| format!(" at {:?}", place.to_string()));
            eprintln!(
                "debug: running {program:?} on {name:?}, because of {:?}{}",
                reason.what,
                place.unwrap_or_default()
            );
        }
        let output = interrupt::output_of(self.command(directory)?.args(options));
        let output = output.map_err(|cause| {
            failed(
                reason,
                format!("cannot run `{}`: {cause}", program.display()),
            )
        })?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into());
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let stderr = stderr.replace(&*self.copy.root.to_string_lossy(), "");
        let complaint = complaint(&stderr, self.copy.graph, directory);
        let error = failed(
            reason,
            format!("kustomize could not build `{name}`: {complaint}"),
        );
        if stderr.contains("--enable-helm") {
            return Err(error.help("set POLICY_GEN_ENABLE_HELM=true"));
        }
        if stderr.contains("external plugins disabled") {
            return Err(error.help(
                "no plugin is run but a PolicyGenerator that a local kustomization lists under \
                 `generators`; if you trust this one, pipe in the output of `kustomize build \
                 --enable-alpha-plugins --enable-exec`",
            ));
        }
        Err(error.help(format!(
            "the mistake may be elsewhere in that build; kustomize was run because of {}",
            reason.what
        )))
    }

    /// The command that builds its working directory. A directory's name can then never be taken
    /// for an option or a URL.
    fn command(&self, directory: &Path) -> Result<Command> {
        let scratch = self.copy.scratch.path();
        let mut command = Command::new(self.path);
        command
            .args([subcommand(self.path).unwrap_or("build"), "."])
            .current_dir(self.copy.place_of(directory))
            // kustomize leaves its own temporary files behind when it is stopped.
            .env("TMPDIR", scratch)
            .env_remove("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL");
        if self.program.settings.enable_helm {
            command.arg("--enable-helm");
        }
        if self.program.settings.load_anywhere {
            command.arg("--load-restrictor=LoadRestrictionsNone");
        }
        guard::set_up(&mut command, scratch).map_err(cannot_write)?;
        Ok(command)
    }
}

fn failed(reason: &Reason, message: String) -> Diagnostic {
    Code::KustomizeFailed.at(reason.span, message)
}

/// The user's choice, else the program that started this one, else the first on PATH.
fn find(settings: &Settings) -> Option<PathBuf> {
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

/// The subcommand that builds, for a program whose name, less any version, is known.
fn subcommand(program: &Path) -> Option<&'static str> {
    let name = program.file_name()?.to_str()?;
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || "._-v".contains(c)) {
        "kustomize" => Some("build"),
        "kubectl" | "oc" => Some("kustomize"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_programs_are_rerun() {
        let names = [
            "/bin/kustomize_v5.8.1",
            "kubectl.1.32",
            "oc",
            "kustomize-controller",
            "kubectl-foo",
            "kpt",
        ];
        let expected = [
            Some("build"),
            Some("kustomize"),
            Some("kustomize"),
            None,
            None,
            None,
        ];
        assert_eq!(names.map(|name| subcommand(Path::new(name))), expected);
    }
}
