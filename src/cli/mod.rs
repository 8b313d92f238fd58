//! The command line: arguments, a file for each command, and rendering for people and programs.

mod commands;
mod inventory;
mod output;
mod session;

use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};

use commands::{build, check, diff, generate, install, migrate, preview};
use output::{progress, text};
use session::Session;

const ENVIRONMENT: &str = "\
Environment:
  POLICY_GEN_ENABLE_HELM=true                let manifest kustomizations use Helm
  POLICY_GEN_DISABLE_LOAD_RESTRICTORS=true   let them read files outside their directory
  POLICY_GEN_FORCE_KUSTOMIZE=true            build every kustomization with the real kustomize
  POLICY_GEN_KUSTOMIZE=PROGRAM               the kustomize or kubectl to run

Exit status: 0 on success, 1 for bad input, 2 for bad usage.";

/// Turns PolicyGenerator files and plain manifests into Open Cluster Management policies.
///
/// With files, it prints the objects; this is also how kustomize calls it as a plugin. With none, it reads standard
/// input: a ResourceList, as a KRM function, or bare PolicyGenerator documents.
#[derive(Parser)]
#[command(name = "policy-generator", version, after_help = ENVIRONMENT, disable_help_subcommand = true)]
pub struct Cli {
    /// Files of PolicyGenerator documents; `-` is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Args)]
struct Global {
    /// Work as if started in DIR: it is the base directory of the generators' paths
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Also let generators read files below DIR [env: POLICY_GEN_ROOT]
    #[arg(long, value_name = "DIR", global = true)]
    root: Option<PathBuf>,
    /// Say on standard error what is read and run
    #[arg(long, global = true)]
    debug: bool,
}

// Deferring spares the main job the cost of setting up every command's arguments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Print what `kustomize build --enable-alpha-plugins` would, with the warnings that it hides
    Build(build::Arguments),
    /// Report the mistakes of every generator below some paths
    Check(check::Arguments),
    /// Show which clusters get which policy
    Preview(preview::Arguments),
    /// Compare the meaning of two versions; exit 0 if equal, 1 if different, 2 on trouble
    Diff(diff::Arguments),
    /// Move from PlacementRules to Placements, on the same clusters
    Migrate(migrate::Arguments),
    /// Put this program where kustomize looks for the PolicyGenerator plugin
    Install(install::Arguments),
    /// Print the JSON Schema of a PolicyGenerator, for editors
    Schema,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

/// How a run ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Success = 0,
    /// Bad input; for `diff`, a difference.
    Failure = 1,
    /// Bad usage; for `diff`, anything that keeps it from comparing.
    Trouble = 2,
}

impl Cli {
    pub fn run(self) -> Exit {
        let on_error = if matches!(self.command, Some(Command::Diff(_))) {
            Exit::Trouble
        } else {
            Exit::Failure
        };
        self.dispatch().unwrap_or_else(|error| {
            progress::stop();
            eprintln!("error: {}", text::printable(&format!("{error:#}")));
            on_error
        })
    }

    fn dispatch(self) -> anyhow::Result<Exit> {
        let session = Session::start(&self.global)?;
        match self.command {
            None => generate::run(session, &self.files),
            Some(_) if !self.files.is_empty() => Self::command()
                .error(
                    clap::error::ErrorKind::ArgumentConflict,
                    "files go after the command",
                )
                .exit(),
            Some(Command::Build(arguments)) => build::run(session, &arguments),
            Some(Command::Check(arguments)) => check::run(session, &arguments),
            Some(Command::Preview(arguments)) => preview::run(session, &arguments),
            Some(Command::Diff(arguments)) => diff::run(session, &arguments),
            Some(Command::Migrate(arguments)) => migrate::run(session, &arguments),
            Some(Command::Install(arguments)) => install::run(&arguments),
            Some(Command::Schema) => {
                text::print([format!("{:#}\n", crate::config::schema::json_schema())])
            }
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut Self::command(),
                    "policy-generator",
                    &mut script,
                );
                text::print([String::from_utf8(script)?])
            }
        }
    }
}
