//! What every command starts from and ends with: the disk, the environment, the user's paths and
//! the terminal.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Context;

use super::output::findings;
use super::output::progress::Progress;
use super::output::text::printable;
use crate::diagnostic::{Code, Finding, Location, Report, Result, Source, Sources, Span};
use crate::files::{self, Disk, Files, Resolved, Tree};
use crate::fleet::delivery::kept;
use crate::generate::Engine;
use crate::kustomize::{BuildSettings, KustomizeProgram};
use crate::project::{self, Start, Workspace};
use crate::work;
use crate::yaml::{self, Node};

/// `install` knows every version of this program by this name, so it must not change.
pub const FORCE_KUSTOMIZE: &str = "POLICY_GEN_FORCE_KUSTOMIZE";

#[derive(clap::Args)]
pub struct Global {
    /// Work as if started in DIR: it is the base directory of the generators' paths
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Also let generators read files below DIR [env: POLICY_GEN_ROOT]
    #[arg(long, value_name = "DIR", global = true)]
    root: Option<PathBuf>,
    /// The directory that stands for the ZTP image's source-crs, for PolicyGenTemplates
    #[arg(long, value_name = "DIR", global = true, hide_short_help = true)]
    source_crs: Option<PathBuf>,
    /// Say on standard error what is read and run
    #[arg(long, global = true)]
    debug: bool,
}

pub struct Session<'a> {
    pub workspace: Workspace<'a>,
    /// The mistakes in the settings file.
    pub settings_report: Report,
    working_directory: &'a Path,
    progress: Progress,
    unanswered: Mutex<Option<Vec<Finding>>>,
}

/// A variable, unless it is unset or empty.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn kustomize_settings(global: &Global) -> BuildSettings {
    let is_on = |name: &str| {
        env::var(name).is_ok_and(|value| value == "1" || yaml::boolean(&value) == Some(true))
    };
    BuildSettings {
        enable_helm: is_on("POLICY_GEN_ENABLE_HELM"),
        load_anywhere: is_on("POLICY_GEN_DISABLE_LOAD_RESTRICTORS"),
        always_hand_over: is_on(FORCE_KUSTOMIZE),
        program: path_variable("POLICY_GEN_KUSTOMIZE"),
        debug: global.debug,
    }
}

fn find_directory(disk: &Disk, from: &Path, path: &Path) -> anyhow::Result<PathBuf> {
    let found = disk
        .resolve(&from.join(path))
        .with_context(|| format!("cannot use the directory `{}`", path.display()))?;
    anyhow::ensure!(
        found.is_directory(),
        "`{}` is not a directory",
        path.display()
    );
    Ok(found.path)
}

impl<'a> Session<'a> {
    /// Sets up a session, and runs a command in it. `subject` is the argument whose repository
    /// gives the settings, for a command that heeds any.
    pub fn run<T>(
        global: &Global,
        subject: Option<&Path>,
        inventory: &[PathBuf],
        command: impl FnOnce(&Session) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let working_directory = env::current_dir().context("cannot find the working directory")?;
        let disk = Disk::starting_at(&working_directory);
        let chosen = global
            .directory
            .as_ref()
            .map(|path| find_directory(&disk, &working_directory, path))
            .transpose()?;
        let start = chosen
            .as_deref()
            .map_or(Start::WorkingDirectory(&working_directory), Start::Chosen);
        let root = global
            .root
            .clone()
            .or_else(|| path_variable("POLICY_GEN_ROOT"));
        let root = root
            .map(|path| find_directory(&disk, start.directory(), &path))
            .transpose()?;
        let sources = Arc::new(Sources::default());
        let (files, program) = (
            Files::new(&disk, &sources),
            KustomizeProgram::new(kustomize_settings(global)),
        );
        let engine = Engine {
            files: &files,
            program: &program,
            root: root.as_deref(),
        };
        let mut session = Session {
            workspace: Workspace::new(engine, start, Default::default()),
            settings_report: Report::default(),
            working_directory: &working_directory,
            progress: Progress::start(&sources),
            unanswered: Mutex::new(Some(Vec::new())),
        };
        if let Some(subject) = subject {
            let found = session.find(subject);
            let directory = found
                .as_ref()
                .map_or(start.directory(), Resolved::nearest_directory);
            session.workspace.settings =
                project::Settings::find(engine, directory, &mut session.settings_report);
        }
        if let Some(path) = &global.source_crs {
            session.workspace.settings.source_crs =
                Some(find_directory(&disk, start.directory(), path)?);
        }
        let named = session.find_all(inventory, &mut Report::default());
        session.workspace.settings.named_inventory = named.into_iter().map(|it| it.path).collect();
        let result = command(&session)?;
        kept::check()?;
        Ok(result)
    }

    pub fn sources(&self) -> &'a Sources {
        self.workspace.engine.files.sources
    }

    /// Finds an argument: in the `-C` directory if it is there, else in the working directory.
    pub fn find(&self, path: &Path) -> Result<Resolved> {
        let files = self.workspace.engine.files;
        let found = files.resolve(self.workspace.start.directory(), path, Span::NONE);
        found.or_else(|error| {
            files
                .tree
                .resolve(&self.working_directory.join(path))
                .map_err(|_| error)
        })
    }

    /// Finds the arguments that exist, and reports the others.
    pub fn find_all(&self, paths: &[PathBuf], report: &mut Report) -> Vec<Resolved> {
        paths
            .iter()
            .filter_map(|path| report.accept(self.find(path)))
            .collect()
    }

    /// The text of an argument. Unlike a manifest it may be a pipe, as in `<(git show ...)`.
    pub fn read(&self, path: &Path) -> Result<Arc<Source>> {
        if path == Path::new("-") {
            let bytes = files::read_limited(io::stdin().lock(), "<stdin>", 0)?;
            return files::decode("<stdin>".into(), bytes, self.sources());
        }
        let (name, bytes) = match self.find(path) {
            Ok(found) if found.is_directory() => {
                let error = Code::UnreadableFile
                    .at(Span::NONE, format!("`{}` is a directory", path.display()));
                return Err(
                    error.help("name a file; `policy-generator build DIR` builds a kustomization")
                );
            }
            Ok(found) => files::read_bytes(&found)?,
            Err(_) if may_be_unnamed_pipe(path) => files::read_bytes(&Resolved::file(path))?,
            Err(error) => return Err(error),
        };
        files::decode(name, bytes, self.sources())
    }

    pub fn documents(&self, path: &Path) -> Result<Vec<Node>> {
        yaml::parse(&*self.read(path)?)
    }

    /// Shows a report on standard error, and says whether it is free of errors.
    pub fn show(&self, report: &Report) -> bool {
        self.show_findings(&self.findings(report))
    }

    /// The findings of a report, without the warnings that the settings allow.
    pub fn findings(&self, report: &Report) -> Vec<Finding> {
        let is_shown = |finding: &Finding| !self.allows(finding.code, finding.location.as_ref());
        report.findings_if(self.sources(), is_shown)
    }

    pub fn allows(&self, code: Code, location: Option<&Location>) -> bool {
        let file = location.map(|location| self.path_of(location));
        self.workspace.settings.allows(code, file.as_deref())
    }

    /// The resolved path of the file that a finding is in.
    pub fn path_of(&self, location: &Location) -> PathBuf {
        self.working_directory.join(&location.file)
    }

    /// Makes the paths of findings as code hosts read them.
    pub fn start_paths_at_the_top(&self, findings: &mut [Finding]) {
        let workspace = path_variable("GITHUB_WORKSPACE").and_then(|it| self.find(&it).ok());
        for location in findings.iter_mut().flat_map(Finding::locations_mut) {
            let path = self.path_of(location);
            let top = files::repository_of(self.workspace.engine.files.tree, &path);
            let top = top.or(workspace.as_ref().map(|found| &*found.path));
            if let Some(within) = top.and_then(|top| path.strip_prefix(top).ok()) {
                location.file = within.to_string_lossy().into();
            }
        }
    }

    /// The errors that have been shown so far; `None` once there is output.
    pub fn errors_unless_answered(&self) -> Option<Vec<Finding>> {
        work::lock(&self.unanswered).take()
    }

    pub fn show_findings(&self, findings: &[Finding]) -> bool {
        if let Some(errors) = &mut *work::lock(&self.unanswered) {
            errors.extend(findings.iter().filter(|it| it.is_error()).cloned());
        }
        // They are incomplete, and the command ends with an error that says why.
        if kept::check().is_err() {
            return false;
        }
        self.progress.suspend(|| {
            if self.is_debugging() {
                for name in self.sources().names() {
                    eprintln!("debug: read {name:?}");
                }
            }
            findings::to_stderr(findings, self.sources());
        });
        !findings.iter().any(Finding::is_error)
    }

    pub fn is_debugging(&self) -> bool {
        self.workspace.engine.program.settings.debug
    }

    /// Says a line on standard error.
    pub fn note(&self, line: &str) {
        self.progress.suspend(|| eprintln!("{}", printable(line)));
    }

    /// Writes to standard output. A reader that stops early, such as `head`, is no failure.
    pub fn write(
        &self,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        self.progress.finish();
        kept::check()?;
        *work::lock(&self.unanswered) = None;
        let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match content(&mut out).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(cause).context("cannot write the output")
            }
            _ => Ok(()),
        }
    }

    pub fn print(&self, parts: impl IntoIterator<Item = impl AsRef<str>>) -> anyhow::Result<()> {
        self.write(|out| {
            parts
                .into_iter()
                .try_for_each(|part| out.write_all(part.as_ref().as_bytes()))
        })
    }

    pub fn print_json(&self, value: &impl serde::Serialize) -> anyhow::Result<()> {
        self.write(|out| {
            serde_json::to_writer(&mut *out, value)?;
            writeln!(out)
        })
    }
}

/// The link to an unnamed pipe opens, but does not resolve.
pub fn may_be_unnamed_pipe(path: &Path) -> bool {
    path.starts_with("/dev") || path.starts_with("/proc")
}
