//! The command line: arguments, a file for each command, and rendering for people and programs.

mod commands;
mod exit;
mod git;
mod inventory;
mod kubectl;
mod manual;
mod output;
mod placed;
mod repository_diff;
mod session;
mod sources;
mod versions;

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{
    build, check, diff, dry_run, explain, export, generate, init, install, migrate, preview,
    resolve, test,
};
use exit::Exit;
use output::text::printable;
use session::{Global, Session};

use crate::diagnostic::closest;

const ENVIRONMENT: &str = "\
Environment:
  POLICY_GEN_ENABLE_HELM=true                let manifest kustomizations use Helm
  POLICY_GEN_DISABLE_LOAD_RESTRICTORS=true   let them read files outside their directory
  POLICY_GEN_FORCE_KUSTOMIZE=true            build every kustomization with the real kustomize
  POLICY_GEN_KUSTOMIZE=PROGRAM               the kustomize or kubectl to run

Exit status: 0 on success, 1 for bad input, 2 for bad usage.";

/// Turns PolicyGenerator files and plain manifests into Open Cluster Management policies.
///
/// With files, it prints the objects; this is also how kustomize calls it as a plugin. With none,
/// it reads standard input: a ResourceList, as a KRM function, or bare PolicyGenerator documents.
#[derive(Parser)]
#[command(name = "policy-generator", version, after_help = ENVIRONMENT)]
struct Cli {
    /// Files of PolicyGenerator documents; `-` is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Option<Command>,
}

// Deferring spares the main job the cost of setting up every command's arguments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Print what `kustomize build --enable-alpha-plugins` would, with the warnings that it hides
    Build(build::Arguments),
    /// Report the mistakes in the generators, kustomizations and Policies below some paths
    Check(check::Arguments),
    /// Compare each build with its golden file, and check what `.policy-generator.yaml` expects
    Test(test::Arguments),
    /// Show which clusters get which policy
    Preview(preview::Arguments),
    /// Print the Policies as one cluster receives them, with their templates resolved
    Resolve(resolve::Arguments),
    /// Compare the meaning of two versions; exit 0 if equal, 1 if different, 2 on trouble
    Diff(diff::Arguments),
    /// Judge the policies on exported clusters, and show what enforcing would write; exit 1 if
    /// something is NonCompliant, 2 on trouble
    DryRun(dry_run::Arguments),
    /// Ask kubectl for the objects that the policies read or manage, for `--spoke` or `--inventory`
    Export(export::Arguments),
    /// Make a repository of policies from a directory of manifests
    Init(init::Arguments),
    /// Move from PlacementRules to Placements, on the same clusters
    Migrate(migrate::Arguments),
    /// Put this program where kustomize looks for the PolicyGenerator plugin
    Install(install::Arguments),
    /// Say what a diagnostic code or a field means
    Explain(explain::Arguments),
    /// Print the JSON Schema of a PolicyGenerator, for editors
    Schema {
        /// Print that of `.policy-generator.yaml` instead
        #[arg(long)]
        settings: bool,
    },
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

/// Runs the program with the process's own arguments.
pub fn main() -> ExitCode {
    // A mistyped command is taken for a file, and its options for unknown ones.
    let parsed = Cli::try_parse();
    if !parsed.as_ref().is_ok_and(|cli| cli.command.is_some())
        && let Some(exit) = refuse_mistyped()
    {
        return exit;
    }
    let cli = parsed.unwrap_or_else(|error| error.exit());
    let on_error = if matches!(cli.command, Some(Command::Diff(_) | Command::DryRun(_))) {
        Exit::Trouble
    } else {
        Exit::Failure
    };
    let subject = cli.command.as_ref().and_then(Command::subject);
    let result = Session::run(&cli.global, subject, |session| {
        // What is built does not depend on the settings, so they must not stop a sync.
        let needs_settings = !matches!(cli.command, Some(Command::Build(_)));
        if needs_settings && session.settings_report.has_errors() {
            session.show(&session.settings_report);
            return Ok(on_error);
        }
        cli.dispatch(session)
    });
    let exit = result.unwrap_or_else(|error| {
        eprintln!("error: {}", printable(&format!("{error:#}")));
        on_error
    });
    ExitCode::from(exit as u8)
}

impl Command {
    /// The argument that names the project, for a command that reads one.
    fn subject(&self) -> Option<&Path> {
        let path = match self {
            Self::Build(arguments) => &arguments.path,
            Self::Check(arguments) => arguments.paths.first()?,
            Self::Test(arguments) => arguments.paths.first()?,
            Self::Preview(arguments) => arguments.sources.first()?,
            Self::Resolve(arguments) => arguments.sources.first()?,
            Self::Diff(arguments) => arguments.subject(),
            Self::DryRun(arguments) => arguments.sources.first()?,
            Self::Export(arguments) => arguments.sources.first()?,
            Self::Migrate(arguments) => arguments.paths.first()?,
            _ => return None,
        };
        Some(path)
    }
}

/// Names the command that the first argument was meant to be, if that is no command and no file.
fn refuse_mistyped() -> Option<ExitCode> {
    let word = env::args_os().nth(1)?.into_string().ok()?;
    if word.contains(['.', '/']) || word.starts_with('-') || Path::new(&word).exists() {
        return None;
    }
    let cli = Cli::command();
    let names = cli.get_subcommands().map(clap::Command::get_name);
    let meant = closest(&word, names.chain(["help"])).filter(|meant| *meant != word)?;
    let word = printable(&word);
    eprintln!("error: `{word}` is no command or file; did you mean `{meant}`?");
    Some(ExitCode::from(Exit::Trouble as u8))
}

impl Cli {
    fn dispatch(&self, session: &Session) -> anyhow::Result<Exit> {
        let Some(command) = &self.command else {
            if self.files.is_empty() && io::stdin().is_terminal() {
                session.print([Self::command().render_help().to_string()])?;
                return Ok(Exit::Trouble);
            }
            return generate::run(session, &self.files);
        };
        if !self.files.is_empty() {
            Self::command()
                .error(
                    clap::error::ErrorKind::ArgumentConflict,
                    "files go after the command",
                )
                .exit();
        }
        match command {
            Command::Build(arguments) => build::run(session, arguments),
            Command::Check(arguments) => check::run(session, arguments),
            Command::Preview(arguments) => preview::run(session, arguments),
            Command::Resolve(arguments) => resolve::run(session, arguments),
            Command::Diff(arguments) => diff::run(session, arguments),
            Command::DryRun(arguments) => dry_run::run(session, arguments),
            Command::Export(arguments) => export::run(session, arguments),
            Command::Test(arguments) => test::run(session, arguments),
            Command::Init(arguments) => init::run(session, arguments),
            Command::Migrate(arguments) => migrate::run(session, arguments),
            Command::Install(arguments) => install::run(session, arguments),
            Command::Explain(arguments) => explain::run(session, arguments),
            Command::Schema { settings } => {
                let schema = if *settings {
                    crate::project::settings_schema()
                } else {
                    crate::config::schema::json_schema()
                };
                session.print([format!("{schema:#}\n")])?;
                Ok(Exit::Success)
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(
                    *shell,
                    &mut Self::command(),
                    "policy-generator",
                    &mut script,
                );
                session.write(|out| out.write_all(&script))?;
                Ok(Exit::Success)
            }
        }
    }
}
