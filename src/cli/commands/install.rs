//! `install`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, bail};

use crate::cli::exit::Exit;
use crate::cli::output::text;
use crate::cli::session::{FORCE_KUSTOMIZE, Session, path_variable};
use crate::files;

/// Where kustomize looks for this plugin, below its plugin home.
const PLUGIN_PATH: &str = "policy.open-cluster-management.io/v1/policygenerator/PolicyGenerator";

#[derive(clap::Args)]
pub struct Arguments {
    /// Replace another program that is installed there, such as the Go generator
    #[arg(long)]
    force: bool,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let target = plugin_home()
        .context("set HOME or KUSTOMIZE_PLUGIN_HOME to say where plugins go")?
        .join(PLUGIN_PATH);
    let shown = text::printable(&target.to_string_lossy()).into_owned();
    let ours = std::env::current_exe()
        .and_then(fs::read)
        .context("cannot read this program")?;
    let existing = target.symlink_metadata().is_ok().then(|| {
        target
            .is_file()
            .then(|| fs::read(&target).ok())
            .flatten()
            .unwrap_or_default()
    });
    let outcome = match existing {
        None => "installed",
        Some(bytes) if bytes == ours => "already installed",
        Some(bytes) if is_a_version_of_this_program(&bytes) => "updated",
        Some(_) if arguments.force => "replaced another program",
        Some(_) => bail!("another program is installed at {shown}; pass --force to replace it"),
    };
    let directory = target.parent().unwrap_or(&target);
    fs::create_dir_all(directory)
        .and_then(|()| files::replace(&target, &ours, Permissions::from_mode(0o755)))
        .with_context(|| format!("cannot write {shown}"))?;
    session.print([format!(
        "{outcome}: {shown}\n`kustomize build --enable-alpha-plugins` now uses it\n"
    )])?;
    Ok(Exit::Success)
}

/// Told from a name that every version holds, since an unknown program must not be run.
fn is_a_version_of_this_program(bytes: &[u8]) -> bool {
    const NAME: &[u8] = FORCE_KUSTOMIZE.as_bytes();
    !bytes.starts_with(b"#!") && bytes.windows(NAME.len()).any(|window| window == NAME)
}

/// kustomize uses the first of its places that exists, so making an earlier one would hide the
/// user's other plugins.
fn plugin_home() -> Option<PathBuf> {
    let home = path_variable("HOME");
    let places = [
        path_variable("XDG_CONFIG_HOME").map(|config| config.join("kustomize/plugin")),
        home.as_ref()
            .map(|home| home.join(".config/kustomize/plugin")),
        home.as_ref().map(|home| home.join("kustomize/plugin")),
    ];
    let mut places = places.iter().flatten();
    path_variable("KUSTOMIZE_PLUGIN_HOME").or_else(|| {
        places
            .clone()
            .find(|place| place.is_dir())
            .or(places.next())
            .cloned()
    })
}
