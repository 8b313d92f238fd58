//! Checking the calls of git and Helm that the real kustomize makes.
//!
//! kustomize puts a kustomization's text into their arguments unchecked, and some of their options
//! start programs. A remote base cannot be read beforehand, so kustomize finds this executable
//! under both names, and that starts the real program only for a harmless call.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::files;

/// The variable that names the temporary directory of the build.
const SCRATCH: &str = "POLICY_GEN_GUARDED";

/// Makes a command, which runs kustomize, start git and Helm through this executable.
pub(super) fn set_up(command: &mut Command, scratch: &Path) -> io::Result<()> {
    let programs = scratch.join("bin");
    if !programs.exists() {
        fs::create_dir(&programs)?;
        for name in ["git", "helm"] {
            symlink(env::current_exe()?, programs.join(name))?;
        }
    }
    let mut directories = vec![programs];
    directories.extend(search_path());
    let path = env::join_paths(directories).map_err(io::Error::other)?;
    command.env("PATH", path).env(SCRATCH, scratch);
    Ok(())
}

/// The directories of PATH. A relative one would now be looked for among the repository's files.
fn search_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    Vec::from_iter(env::split_paths(&path).filter(|directory| directory.is_absolute()))
}

/// If kustomize has started this process as git or Helm, it becomes that program. It returns only
/// the reason why it has not, or `None` if the process was started in any other way.
pub fn run_if_called() -> Option<String> {
    let scratch = PathBuf::from(env::var_os(SCRATCH)?);
    let mut arguments = env::args_os();
    let name = PathBuf::from(arguments.next()?).file_name()?.to_owned();
    let arguments = Vec::from_iter(arguments);
    let mut command = Command::new(&name);
    let checked = match name.to_str()? {
        "git" => check_git(&arguments),
        "helm" => {
            // With `configHome`, a kustomization would bring its own plugins for Helm to run.
            for variable in ["HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME"] {
                command.env(variable, scratch.join(variable));
            }
            check_helm(&arguments, &scratch)
        }
        _ => return None,
    };
    if let Err(refusal) = checked {
        return Some(refusal);
    }
    let mut directories = search_path();
    directories.retain(|directory| !directory.starts_with(&scratch));
    let found = which::which_in(&name, env::join_paths(&directories).ok(), "/");
    if found.is_err() {
        return Some(format!("{} is not on PATH", name.display()));
    }
    let cause = command
        .args(arguments)
        .envs(env::join_paths(directories).map(|path| ("PATH", path)))
        .env_remove(SCRATCH)
        .exec();
    Some(format!("cannot run {}: {cause}", name.display()))
}

/// kustomize's `ClonerUsingGitExec` (v5.8.1) ends `git fetch` with the `ref` of a URL.
fn check_git(arguments: &[OsString]) -> Result<(), String> {
    match arguments {
        [verb, .., reference] if verb == "fetch" => refuse_option(reference, "a `ref`"),
        _ => Ok(()),
    }
}

/// The arguments are those of kustomize's `AsHelmArgs` and `pullCommand` (v5.8.1).
fn check_helm(arguments: &[OsString], scratch: &Path) -> Result<(), String> {
    match arguments {
        [verb, release, chart, ..] if verb == "template" => {
            if release != "--generate-name" {
                refuse_option(release, "a `releaseName`")?;
            }
            check_chart(Path::new(chart), scratch)
        }
        [verb, rest @ ..] if verb == "pull" => {
            for (index, argument) in rest.iter().enumerate() {
                match &rest[index + 1..] {
                    [_, name, ..] if argument == "--repo" => refuse_option(name, "a chart's name")?,
                    [target, ..] if argument == "--untardir" => {
                        check_download(Path::new(target), scratch)?;
                    }
                    _ => {}
                }
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

fn refuse_option(argument: &OsStr, what: &str) -> Result<(), String> {
    if argument.as_encoded_bytes().starts_with(b"-") {
        return Err(format!("{what} must not start with `-`"));
    }
    Ok(())
}

fn check_download(target: &Path, scratch: &Path) -> Result<(), String> {
    let existing = target.ancestors().find(|it| it.symlink_metadata().is_ok());
    let place = existing.and_then(|it| it.canonicalize().ok());
    if place.is_some_and(|place| place.starts_with(scratch)) {
        return Ok(());
    }
    Err("a chart is downloaded only into a `chartHome` that is a relative path".into())
}

/// A template can print any file of its chart, and Helm follows links.
fn check_chart(chart: &Path, scratch: &Path) -> Result<(), String> {
    let top = chart.canonicalize().unwrap_or_else(|_| chart.into());
    let mut walk = ignore::WalkBuilder::new(chart);
    for entry in walk.standard_filters(false).follow_links(true).build() {
        // Helm reports what it cannot open.
        let Some(file) = entry.ok().and_then(|it| it.path().canonicalize().ok()) else {
            continue;
        };
        let is_own = file.starts_with(&top) && !files::is_in_git_directory(&file);
        if !is_own && !file.starts_with(scratch) {
            let name = chart.display();
            return Err(format!(
                "the chart `{name}` holds `.git`, or a link that leads out of it"
            ));
        }
    }
    Ok(())
}
