//! What every command starts from: the disk, the environment and the paths that the user typed.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::Global;
use super::output::{findings, progress};
use crate::diagnostic::{Code, Finding, Report, Result, Source, Sources, Span};
use crate::files::{self, Disk, Files, Resolved, Tree};
use crate::generate::Engine;
use crate::kustomize::{Program, Settings};
use crate::yaml::{self, Node};

#[derive(Clone, Copy)]
pub struct Session {
    pub engine: Engine<'static>,
    /// `-C`, or else the working directory; resolved.
    pub directory: &'static Path,
    pub has_chosen_directory: bool,
    working_directory: &'static Path,
}

/// Keeps a value until the process ends. Freeing a large run's trees would take a good part of its time.
pub fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// A variable, unless it is unset or empty.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

impl Session {
    pub(super) fn start(global: &Global) -> anyhow::Result<Self> {
        let is_on = |name: &str| {
            env::var(name).is_ok_and(|value| value == "1" || yaml::boolean(&value) == Some(true))
        };
        let program = keep(Program::new(Settings {
            enable_helm: is_on("POLICY_GEN_ENABLE_HELM"),
            load_anywhere: is_on("POLICY_GEN_DISABLE_LOAD_RESTRICTORS"),
            always_hand_over: is_on("POLICY_GEN_FORCE_KUSTOMIZE"),
            program: path_variable("POLICY_GEN_KUSTOMIZE"),
            debug: global.debug,
        }));
        let working_directory =
            keep(env::current_dir().context("cannot find the working directory")?);
        let disk = keep(Disk::starting_at(working_directory));
        let find = |from: &Path, path: &Path| {
            let found = disk
                .resolve(&from.join(path))
                .with_context(|| format!("cannot use the directory `{}`", path.display()))?;
            anyhow::ensure!(
                found.is_directory(),
                "`{}` is not a directory",
                path.display()
            );
            Ok(keep(found.path).as_path())
        };
        let directory = global
            .directory
            .as_ref()
            .map_or(Ok(working_directory.as_path()), |path| {
                find(working_directory, path)
            })?;
        let root = global
            .root
            .clone()
            .or_else(|| path_variable("POLICY_GEN_ROOT"))
            .map(|root| find(directory, &root))
            .transpose()?;
        let engine = Engine {
            files: keep(Files::new(disk, keep(Sources::default()))),
            program,
            root,
        };
        progress::start(engine.files.sources);
        Ok(Self {
            engine,
            directory,
            has_chosen_directory: global.directory.is_some(),
            working_directory,
        })
    }

    /// Finds an argument: in the `-C` directory if it is there, else in the working directory.
    pub fn find(&self, path: &Path) -> Result<Resolved> {
        let files = self.engine.files;
        files
            .resolve(self.directory, path, Span::NONE)
            .or_else(|error| {
                files
                    .tree
                    .resolve(&self.working_directory.join(path))
                    .map_err(|_| error)
            })
    }

    /// The text of an argument. Unlike a manifest it may be a pipe, as in `<(git show ...)`.
    pub fn read(&self, path: &Path) -> Result<Arc<Source>> {
        let (name, bytes) = match self.find(path) {
            _ if path == Path::new("-") => (
                "<stdin>".into(),
                files::read_limited(io::stdin().lock(), "<stdin>", 0)?,
            ),
            Ok(found) if found.is_directory() => {
                let error = Code::UnreadableFile
                    .at(Span::NONE, format!("`{}` is a directory", path.display()));
                return Err(
                    error.help("name a file; `policy-generator build DIR` builds a kustomization")
                );
            }
            Ok(found) => files::read_bytes(&found)?,
            // The link to an unnamed pipe opens, but does not resolve.
            Err(error) => files::read_bytes(&Resolved::file(path)).map_err(|_| error)?,
        };
        files::decode(name, bytes, self.engine.files.sources)
    }

    pub fn documents(&self, path: &Path) -> Result<Vec<Node>> {
        yaml::parse(&*self.read(path)?)
    }

    /// Shows a report on standard error, and says whether it is free of errors.
    pub fn show(&self, report: &Report) -> bool {
        self.show_findings(report.findings(self.engine.files.sources))
    }

    pub fn show_findings(&self, findings: Vec<Finding>) -> bool {
        let _hidden = progress::hide();
        if self.engine.program.settings.debug {
            self.engine
                .files
                .sources
                .names()
                .iter()
                .for_each(|name| eprintln!("debug: read {name:?}"));
        }
        findings::to_stderr(&findings);
        !findings.iter().any(Finding::is_error)
    }
}
