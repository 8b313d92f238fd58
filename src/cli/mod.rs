//! The command line: arguments, a file for each command, and rendering for people and programs.

mod commands;
mod exit;
mod inventory;
mod kubectl;
mod output;
mod session;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{build, check, diff, dry_run, export, generate, install, migrate, preview, resolve};
use exit::Exit;
use output::text::printable;
use session::{Global, Session};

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
#[command(disable_help_subcommand = true)]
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
    /// Move from PlacementRules to Placements, on the same clusters
    Migrate(migrate::Arguments),
    /// Put this program where kustomize looks for the PolicyGenerator plugin
    Install(install::Arguments),
    /// Print the JSON Schema of a PolicyGenerator, for editors
    Schema,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

/// Runs the program with the process's own arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let on_error = if matches!(cli.command, Some(Command::Diff(_) | Command::DryRun(_))) {
        Exit::Trouble
    } else {
        Exit::Failure
    };
    let exit = Session::run(&cli.global, |session| cli.dispatch(session)).unwrap_or_else(|error| {
        eprintln!("error: {}", printable(&format!("{error:#}")));
        on_error
    });
    ExitCode::from(exit as u8)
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
            Command::Migrate(arguments) => migrate::run(session, arguments),
            Command::Install(arguments) => install::run(session, arguments),
            Command::Schema => {
                session.print([format!("{:#}\n", crate::config::schema::json_schema())])?;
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
