//! Finding and running the real kustomize.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use super::complaint::complaint;
use super::graph::{Graph, Listing, Target};
use super::relay::{self, PLUGIN_REPORT};
use super::settings::Settings;
use super::stop::Reason;
use crate::diagnostic::{Code, Diagnostic, Report, Result, Span};
use crate::files::{self, Documents, EntryKind, Files};
use crate::interrupt::{self, ScratchDirectory};
use crate::secret;
use crate::work::Memo;
use crate::yaml::{self, Node};

/// Where kustomize looks for this plugin, below its plugin home.
pub const PLUGIN_PATH: &str =
    "policy.open-cluster-management.io/v1/policygenerator/PolicyGenerator";

/// The real kustomize, run once for each directory.
#[derive(Default)]
pub struct Program {
    pub settings: Settings,
    path: OnceLock<Option<PathBuf>>,
    built: Memo<OsString, Result<Documents>>,
}

impl Program {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    fn path(&self) -> Option<&Path> {
        self.path.get_or_init(|| find(&self.settings)).as_deref()
    }

    /// A manifest directory's objects in file order, with no plugin enabled.
    pub fn build_manifests(
        &self,
        files: &Files,
        directory: &Path,
        reason: &Reason,
    ) -> Result<Documents> {
        let mut command = self.command(directory, reason)?;
        // Two trees may show one directory differently, and then each has its own place on disk.
        let place = place_on_disk(files, directory, reason)?;
        self.built.once(place.into(), || {
            command.args(["--reorder", "none"]);
            self.run(command, files, directory, reason)
                .map(Documents::from)
        })
    }

    /// What `kustomize build` gives with this executable as its only plugin. What that finds goes
    /// into `report`.
    pub fn build_with_plugin(
        &self,
        files: &Files,
        directory: &Path,
        reason: &Reason,
        root: Option<&Path>,
        report: &mut Report,
    ) -> Result<Vec<Node>> {
        let mut command = self.command(directory, reason)?;
        let home = plugin_home().map_err(|cause| {
            failed(reason, format!("cannot set up a plugin directory: {cause}"))
        })?;
        let root = root
            .map(|root| place_on_disk(files, root, reason))
            .transpose()?;
        let relayed = home.path().join("findings.json");
        let mut search_path = vec![home.path().join("bin")];
        search_path.extend(env::var_os("PATH").iter().flat_map(env::split_paths));
        command
            .arg("--enable-alpha-plugins")
            .env("KUSTOMIZE_PLUGIN_HOME", home.path())
            .env(PLUGIN_REPORT, &relayed)
            .envs(env::join_paths(search_path).map(|path| ("PATH", path)))
            .envs(root.map(|root| ("POLICY_GEN_ROOT", root)))
            .envs(self.path().map(|program| ("POLICY_GEN_KUSTOMIZE", program)));
        let objects = self.run(command, files, directory, reason);
        relay::receive(&relayed, files, report);
        objects
    }

    /// The command that builds its working directory. A directory's name can then never be taken
    /// for an option or a URL.
    fn command(&self, directory: &Path, reason: &Reason) -> Result<Command> {
        let Some(program) = self.path() else {
            let name = files::display(directory);
            let message = format!(
                "`{name}` needs kustomize, because of {}, but none was found",
                reason.what
            );
            return Err(failed(reason, message)
                .help("put kustomize or kubectl on PATH, or name one in POLICY_GEN_KUSTOMIZE"));
        };
        let mut command = Command::new(program);
        command.args([subcommand(program).unwrap_or("build"), "."]);
        command.env_remove("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL");
        if self.settings.enable_helm {
            command.arg("--enable-helm");
        }
        if self.settings.load_anywhere {
            command.arg("--load-restrictor=LoadRestrictionsNone");
        }
        Ok(command)
    }

    fn run(
        &self,
        mut command: Command,
        files: &Files,
        directory: &Path,
        reason: &Reason,
    ) -> Result<Vec<Node>> {
        let (name, program) = (
            files::display(directory),
            PathBuf::from(command.get_program()),
        );
        let graph = Graph::new(files);
        refuse_special_files(&graph, directory)?;
        if self.settings.debug {
            let place = files
                .sources
                .location(reason.span)
                .map(|place| format!(" at {:?}", place.to_string()));
            eprintln!(
                "debug: running {program:?} on {name:?}, because of {:?}{}",
                reason.what,
                place.unwrap_or_default()
            );
        }
        let cannot_run = |cause: std::io::Error| {
            failed(
                reason,
                format!("cannot run `{}`: {cause}", program.display()),
            )
        };
        // kustomize leaves its own temporary files behind when it is stopped.
        let scratch = ScratchDirectory::new().map_err(cannot_run)?;
        command
            .current_dir(place_on_disk(files, directory, reason)?)
            .env("TMPDIR", scratch.path());
        let output = interrupt::output_of(&mut command).map_err(cannot_run)?;
        if output.status.success() {
            let text = Node::from(&*String::from_utf8_lossy(&output.stdout)).at(reason.span);
            return Ok(with_copies_marked(
                yaml::parse_embedded(&text)?,
                &graph,
                directory,
            ));
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let error = failed(
            reason,
            format!(
                "kustomize could not build `{name}`: {}",
                complaint(&stderr, &graph, directory)
            ),
        );
        if stderr.contains("--enable-helm") {
            return Err(error.help("set POLICY_GEN_ENABLE_HELM=true"));
        }
        Err(error.help(format!(
            "the mistake may be elsewhere in that build; kustomize was run because of {}",
            reason.what
        )))
    }
}

/// A replacement may have copied a Secret's value into any object, and kustomize does not say so.
fn with_copies_marked(objects: Vec<Node>, graph: &Graph, directory: &Path) -> Vec<Node> {
    let listings = graph.with_all_parts(directory);
    let may_copy = |listing: &Arc<Listing>| {
        let fields = ["replacements", "transformers", "vars"];
        fields
            .iter()
            .any(|field| !listing.document[field].is_empty())
    };
    if !listings.iter().any(may_copy) {
        return objects;
    }
    // A Secret that is only local configuration is not in the output.
    let mut origins = objects.clone();
    for file in listings.iter().flat_map(|listing| listing.resource_files()) {
        origins.extend_from_slice(&graph.files.documents(file, Span::NONE).unwrap_or_default());
    }
    secret::mark_copies(&objects, &origins)
}

fn place_on_disk(files: &Files, directory: &Path, reason: &Reason) -> Result<PathBuf> {
    let place = files.tree.on_disk(directory);
    place.map_err(|error| error.or_at(reason.span))
}

fn failed(reason: &Reason, message: String) -> Diagnostic {
    Code::KustomizeFailed.at(reason.span, message)
}

/// kustomize would wait for ever on a FIFO or a device.
fn refuse_special_files(graph: &Graph, directory: &Path) -> Result<()> {
    for listing in graph.with_all_parts(directory) {
        for edge in &listing.edges {
            if let Target::File(file) = &edge.target
                && file.kind == EntryKind::Special
            {
                graph.files.documents(file, edge.written.span)?;
            }
        }
    }
    Ok(())
}

/// A plugin home that holds only this executable.
fn plugin_home() -> std::io::Result<ScratchDirectory> {
    let home = ScratchDirectory::new()?;
    let (plugin, docker) = (
        home.path().join(PLUGIN_PATH),
        home.path().join("bin/docker"),
    );
    [&plugin, &docker]
        .iter()
        .filter_map(|path| path.parent())
        .try_for_each(fs::create_dir_all)?;
    symlink(env::current_exe()?, plugin)?;
    // The flag that enables this plugin also enables container functions, which kustomize starts
    // through `docker`.
    fs::write(
        &docker,
        "#!/bin/sh\necho 'policy-generator runs no container functions' >&2\nexit 1\n",
    )?;
    fs::set_permissions(docker, fs::Permissions::from_mode(0o755))?;
    Ok(home)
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
