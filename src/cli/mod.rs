//! The command line: arguments, a file for each command, and rendering for people and programs.

mod commands;
mod exit;
mod exporter;
mod exports;
mod git;
mod help;
mod inventory;
mod kubectl;
mod manual;
mod output;
mod placed;
mod session;
mod sources;
mod versions;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::diagnostic::{Code, Finding, Sources, Span};
use commands::{
    build, check, diff, dry_run, explain, export, generate, init, install, migrate, preview,
    resolve, test,
};
use exit::{BadUsage, Exit};
use output::failure::{self, Form};
use output::text::printable;
use session::{Global, Session};

/// Turns PolicyGenerator files and plain manifests into Open Cluster Management policies.
///
/// With files and no command, it prints their objects, which is also how kustomize calls it as a
/// plugin. With neither, it reads standard input: generators, or a KRM function's ResourceList.
#[derive(Parser)]
#[command(name = "policy-generator", version, verbatim_doc_comment)]
#[command(override_usage = "policy-generator [OPTIONS] <COMMAND>\n       \
    policy-generator [OPTIONS] [FILE]...")]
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
    /// Print what `kustomize build --enable-alpha-plugins` would
    Build(build::Arguments),
    /// Report what the hub or a cluster would refuse
    Check(check::Arguments),
    /// Compare builds with their golden files, and check your expectations
    Test(test::Arguments),
    /// Show which clusters get which policy
    Preview(preview::Arguments),
    /// Print the policies as one cluster receives them
    Resolve(resolve::Arguments),
    /// Show what a change deletes, breaks and changes on each cluster
    #[command(
        after_help = "Exit status: 0 if equal, 1 if different or as --fail-on says, 2 on trouble."
    )]
    Diff(diff::Arguments),
    /// Show whether an exported cluster complies, and what enforcing would write
    #[command(after_help = "Exit status: 0, or 1 if something is NonCompliant, or 2 on trouble.")]
    DryRun(dry_run::Arguments),
    /// Export from a hub or a cluster what the other commands need, with kubectl
    Export(export::Arguments),
    /// Make a repository of policies from a directory of manifests
    Init(init::Arguments),
    /// Move from PolicyGenTemplates and PlacementRules to PolicyGenerators and Placements, with proof
    Migrate(migrate::Arguments),
    /// Put this program where kustomize looks for the PolicyGenerator plugin
    Install(install::Arguments),
    /// Say what a diagnostic code, a field or a template function means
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
    if let Some(refusal) = crate::kustomize::guard::run_if_called() {
        eprintln!("policy-generator: {}", printable(&refusal));
        return ExitCode::from(Exit::Failure as u8);
    }
    // A mistyped command is taken for a file, and its options for unknown ones.
    let parsed = Cli::try_parse();
    if !parsed.as_ref().is_ok_and(|cli| cli.command.is_some())
        && let Some(exit) = help::refuse_mistyped(Cli::command)
    {
        return exit;
    }
    // Parsing again shows the help or the error, and spares other runs the laying out of the help.
    let cli = parsed.unwrap_or_else(|error| {
        let again = help::grouped(Cli::command()).try_get_matches();
        again.err().unwrap_or(error).exit()
    });
    let on_error = if matches!(cli.command, Some(Command::Diff(_) | Command::DryRun(_))) {
        Exit::Trouble
    } else {
        Exit::Failure
    };
    let subject = cli.command.as_ref().and_then(Command::subject);
    let inventory = cli.command.as_ref().map_or(&[][..], Command::inventory);
    let form = cli.command.as_ref().and_then(Command::form_of_failure);
    let mut errors = Some(Vec::new());
    let result = Session::run(&cli.global, subject, inventory, |session| {
        // What is built does not depend on the settings, so they must not stop a sync.
        let needs_settings = !matches!(cli.command, Some(Command::Build(_)));
        let result = if needs_settings && session.settings_report.has_errors() {
            session.show(&session.settings_report);
            match &cli.command {
                Some(Command::Test(arguments)) => {
                    test::stop(session, arguments, &session.settings_report)
                }
                _ => Ok(on_error),
            }
        } else {
            cli.dispatch(session)
        };
        errors = session.errors_unless_answered();
        if let (Some(Form::Check(format)), Some(errors)) = (form, &mut errors)
            && format.is_for_code_host()
        {
            session.start_paths_at_the_top(errors);
        }
        result
    });
    let exit = result.unwrap_or_else(|error| {
        eprintln!("error: {}", printable(&format!("{error:#}")));
        let diagnostic = Code::CannotRun.at(Span::NONE, format!("{error:#}"));
        errors
            .iter_mut()
            .for_each(|it| it.push(Finding::new(&diagnostic, &Sources::default())));
        if error.is::<BadUsage>() {
            Exit::Trouble
        } else {
            on_error
        }
    });
    if let (Some(form), Some(errors)) = (form, errors) {
        // The exit status says that the run has failed, whether or not this can be written.
        _ = io::stdout().write_all(failure::render(form, &errors).as_bytes());
    }
    ExitCode::from(exit as u8)
}

impl Command {
    /// `None` if people read its output.
    fn form_of_failure(&self) -> Option<Form> {
        match self {
            Self::Check(it) => {
                (it.format != output::check::Format::Text).then_some(Form::Check(it.format))
            }
            Self::Preview(it) => it.form_of_failure(),
            Self::Resolve(it) => it.form_of_failure(),
            Self::Diff(it) => it.form_of_failure(),
            Self::DryRun(it) => it.form_of_failure(),
            _ => None,
        }
    }

    /// What `--inventory` names.
    fn inventory(&self) -> &[PathBuf] {
        match self {
            Self::Check(arguments) => &arguments.fleet.files,
            Self::Test(arguments) => &arguments.fleet.files,
            Self::Preview(arguments) => &arguments.fleet.files,
            Self::Resolve(arguments) => &arguments.fleet.files,
            Self::Diff(arguments) => &arguments.fleet.files,
            Self::DryRun(arguments) => &arguments.fleet.files,
            _ => &[],
        }
    }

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

impl Cli {
    fn dispatch(&self, session: &Session) -> anyhow::Result<Exit> {
        let Some(command) = &self.command else {
            if self.files.is_empty() && io::stdin().is_terminal() {
                session.print([help::grouped(Self::command()).render_help().to_string()])?;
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
                    crate::generate::config::schema::json_schema()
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
