//! Starting the real kustomize on a copy, and reading its answer.

use std::path::Path;
use std::process::Command;

use super::complaint::complaint;
use super::copy::{PrivateCopy, cannot_write};
use super::guard;
use super::stop::Reason;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::files;
use crate::files::interrupt;
use crate::yaml::{self, Node};

/// The real kustomize with the copy that it works on.
pub(super) struct KustomizeRun<'a> {
    pub copy: &'a PrivateCopy<'a>,
    pub path: &'a Path,
    pub reason: &'a Reason,
}

impl KustomizeRun<'_> {
    /// The objects of a resolved directory. They take the position of the reason for this run.
    pub fn objects(&self, directory: &Path, options: &[&str]) -> Result<Vec<Node>> {
        let text = self.output(directory, options)?;
        yaml::parse_embedded(&Node::from(text).at(self.reason.span))
    }

    /// What kustomize prints for the copy of a resolved directory.
    pub fn output(&self, directory: &Path, options: &[&str]) -> Result<String> {
        let (program, reason) = (self.path, self.reason);
        let name = files::display(directory);
        if self.copy.settings.debug {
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
        if self.copy.settings.enable_helm {
            command.arg("--enable-helm");
        }
        if self.copy.settings.load_anywhere {
            command.arg("--load-restrictor=LoadRestrictionsNone");
        }
        guard::set_up(&mut command, scratch).map_err(cannot_write)?;
        Ok(command)
    }
}

pub(super) fn failed(reason: &Reason, message: String) -> Diagnostic {
    Code::KustomizeFailed.at(reason.span, message)
}

/// The subcommand that builds, for a program whose name, less any version, is known.
pub(super) fn subcommand(program: &Path) -> Option<&'static str> {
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
