//! Finding and running the real kustomize.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use super::Reason;
use crate::diagnostic::{Code, Diagnostic, Finding, Result};
use crate::files::{self, Documents, Files};
use crate::work::Memo;
use crate::yaml::{self, Node};

/// Where kustomize looks for this plugin, below its plugin home.
pub const PLUGIN_PATH: &str =
    "policy.open-cluster-management.io/v1/policygenerator/PolicyGenerator";

/// The variable that names a file to which this program, as a plugin, appends its findings. kustomize hides stderr.
pub const PLUGIN_REPORT: &str = "POLICY_GEN_PLUGIN_REPORT";

/// How kustomizations are built.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub enable_helm: bool,
    /// Lifts kustomize's rule that files lie below their kustomization.
    pub load_anywhere: bool,
    pub always_hand_over: bool,
    /// The kustomize or kubectl to run, if the user named one.
    pub program: Option<PathBuf>,
    /// Says on stderr what is run, and why.
    pub debug: bool,
}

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
        self.built.once(directory.into(), || {
            self.run(files, directory, reason, |command| {
                command.args(["--reorder", "none"])
            })
            .map(Documents::from)
        })
    }

    /// What `kustomize build` gives with this executable as its only plugin, and what that plugin found.
    pub fn build_with_plugin(
        &self,
        files: &Files,
        directory: &Path,
        reason: &Reason,
        root: Option<&Path>,
    ) -> (Result<Vec<Node>>, Vec<Finding>) {
        let home = match plugin_home() {
            Ok(home) => home,
            Err(cause) => {
                return (
                    Err(failed(
                        reason,
                        format!("cannot set up a plugin directory: {cause}"),
                    )),
                    Vec::new(),
                );
            }
        };
        let report = home.path().join("findings.json");
        let search_path = [home.path().join("bin")].into_iter().chain(search_path());
        let objects = self.run(files, directory, reason, |command| {
            command
                .arg("--enable-alpha-plugins")
                .envs([
                    ("KUSTOMIZE_PLUGIN_HOME", home.path()),
                    (PLUGIN_REPORT, &report),
                ])
                .envs(env::join_paths(search_path).map(|path| ("PATH", path)))
                .envs(root.map(|root| ("POLICY_GEN_ROOT", root)))
                .envs(self.path().map(|program| ("POLICY_GEN_KUSTOMIZE", program)))
        });
        let lines = fs::read_to_string(report).unwrap_or_default();
        let mut findings: Vec<Finding> = lines
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect();
        for location in findings.iter_mut().flat_map(Finding::locations_mut) {
            location.file = files::display(Path::new(&location.file));
        }
        (objects, findings)
    }

    fn run(
        &self,
        files: &Files,
        directory: &Path,
        reason: &Reason,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Vec<Node>> {
        let name = files::display(directory);
        let program = self.path().ok_or_else(|| {
            failed(
                reason,
                format!(
                    "`{name}` needs kustomize, because of {}, but none was found",
                    reason.what
                ),
            )
            .help("put kustomize or kubectl on PATH, or name one in POLICY_GEN_KUSTOMIZE")
        })?;
        if self.settings.debug {
            eprintln!(
                "debug: running {program:?} on {name:?}, because of {:?}",
                reason.what
            );
        }
        let cannot_run = |cause: std::io::Error| {
            failed(
                reason,
                format!("cannot run `{}`: {cause}", program.display()),
            )
        };
        let on_disk = files.tree.on_disk(directory).map_err(cannot_run)?;
        let mut command = Command::new(program);
        // The directory is the working directory, so that its name can never be taken for an option or a URL.
        command
            .current_dir(&on_disk.path)
            .args([subcommand(program).unwrap_or("build"), "."]);
        command
            .env_remove("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL")
            .stdin(Stdio::null());
        command.args(self.settings.enable_helm.then_some("--enable-helm"));
        command.args(
            self.settings
                .load_anywhere
                .then_some("--load-restrictor=LoadRestrictionsNone"),
        );
        let output = configure(&mut command).output().map_err(cannot_run)?;
        if !output.status.success() {
            let stderr = String::from_utf8_lossy(&output.stderr);
            let error = failed(
                reason,
                format!("kustomize could not build `{name}`: {}", complaint(&stderr)),
            );
            return Err(if stderr.contains("--enable-helm") {
                error.help("set POLICY_GEN_ENABLE_HELM=true")
            } else {
                error
            });
        }
        yaml::parse_embedded(&Node::from(&*String::from_utf8_lossy(&output.stdout)).at(reason.span))
    }
}

fn failed(reason: &Reason, message: String) -> Diagnostic {
    Code::KustomizeFailed.at(reason.span, message)
}

/// kustomize's error without its notices, cut where it starts to quote input, which could be a Secret.
fn complaint(stderr: &str) -> String {
    const QUOTES: [&str; 9] = [
        "[patch: ",
        "node contents",
        "map[",
        "data:",
        "Data:",
        "\"data\"",
        "stringData",
        "with config",
        "literal source",
    ];
    let is_notice =
        |line: &&str| line.starts_with("Flag --reorder") || line.starts_with("# Warning");
    let text = stderr
        .lines()
        .filter(|line| !is_notice(line))
        .collect::<Vec<_>>()
        .join(" ");
    let starts_word = |at: &usize| !text[..*at].ends_with("meta");
    match QUOTES
        .iter()
        .filter_map(|quote| {
            text.match_indices(quote)
                .map(|(at, _)| at)
                .find(starts_word)
        })
        .min()
    {
        Some(at) => format!(
            "{}... (run kustomize for the rest, which quotes the input)",
            &text[..at]
        ),
        None => text,
    }
}

/// A plugin home that holds only this executable.
fn plugin_home() -> std::io::Result<tempfile::TempDir> {
    let home = tempfile::tempdir()?;
    let (plugin, docker) = (
        home.path().join(PLUGIN_PATH),
        home.path().join("bin/docker"),
    );
    [&plugin, &docker]
        .iter()
        .filter_map(|path| path.parent())
        .try_for_each(fs::create_dir_all)?;
    symlink(env::current_exe()?, plugin)?;
    // The flag that enables this plugin also enables container functions, which kustomize starts through `docker`.
    fs::write(
        &docker,
        "#!/bin/sh\necho 'policy-generator runs no container functions' >&2\nexit 1\n",
    )?;
    fs::set_permissions(docker, fs::Permissions::from_mode(0o755))?;
    Ok(home)
}

fn search_path() -> Vec<PathBuf> {
    env::var_os("PATH")
        .map(|path| env::split_paths(&path).collect())
        .unwrap_or_default()
}

/// The user's choice, else the program that started this one, else the first on PATH.
fn find(settings: &Settings) -> Option<PathBuf> {
    let on_path = |name: &Path| {
        let is_program = |path: &PathBuf| {
            fs::metadata(path)
                .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        let found = search_path()
            .into_iter()
            .map(|directory| directory.join(name))
            .find(is_program);
        std::path::absolute(found?).ok()
    };
    if let Some(chosen) = &settings.program {
        let is_bare_name = chosen.components().count() == 1;
        return is_bare_name
            .then(|| on_path(chosen))
            .flatten()
            .or_else(|| std::path::absolute(chosen).ok());
    }
    let parent = fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id())).ok();
    let parent = parent.filter(|parent| subcommand(parent).is_some());
    parent.or_else(|| {
        ["kustomize", "kubectl", "oc"]
            .into_iter()
            .find_map(|name| on_path(Path::new(name)))
    })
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

    #[test]
    fn quoted_input_is_cut_from_errors() {
        let cut = complaint(
            "Flag --reorder is old\nError: bad metadata: x from [patch: \"stringData: hunter2\"]",
        );
        assert!(
            cut.starts_with("Error: bad metadata: x from ...") && !cut.contains("hunter2"),
            "{cut}"
        );
    }
}
