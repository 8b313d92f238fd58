//! The first page of the help, and the answer to a mistyped command.

use std::env;
use std::path::Path;
use std::process::ExitCode;

use clap::Command;

use super::exit::Exit;
use super::output::text::printable;
use crate::diagnostic::closest;

const GROUPS: [(&str, &[&str]); 5] = [
    ("Make policies", &["init", "build", "migrate"]),
    ("Review a change", &["check", "test", "diff"]),
    (
        "Look at clusters",
        &["preview", "resolve", "dry-run", "export"],
    ),
    ("Set up", &["install", "schema", "completions"]),
    ("Learn more", &["explain"]),
];

const ENDING: &str = "\
Environment:
  POLICY_GEN_ENABLE_HELM=true                Let kustomizations of manifests use Helm
  POLICY_GEN_DISABLE_LOAD_RESTRICTORS=true   Let them read files outside their directory
  POLICY_GEN_FORCE_KUSTOMIZE=true            Build every kustomization with the real kustomize
  POLICY_GEN_KUSTOMIZE=PROGRAM               Run this kustomize or kubectl

Exit status: 0 on success, 1 for bad input, 2 for bad usage.";

/// The command line with its commands listed by job, which clap cannot do by itself.
pub fn grouped(cli: Command) -> Command {
    let heading = *cli.get_styles().get_header();
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_string();
    for (title, names) in GROUPS {
        template += &format!("\n{heading}{title}:{heading:#}\n");
        for command in names.iter().filter_map(|name| cli.find_subcommand(name)) {
            let about = command.get_about().unwrap_or_default();
            template += &format!("  {:13}{about}\n", command.get_name());
        }
    }
    template += &format!("  {:13}Print the options of a command\n", "help");
    template += &format!("\n{heading}Options:{heading:#}\n{{options}}\n\n{ENDING}");
    cli.help_template(template)
}

/// Names the command that the first argument was meant to be, if that is no command and no file.
pub fn refuse_mistyped(cli: impl FnOnce() -> Command) -> Option<ExitCode> {
    let word = env::args_os().nth(1)?.into_string().ok()?;
    if word.contains(['.', '/']) || word.starts_with('-') || Path::new(&word).exists() {
        return None;
    }
    let cli = cli();
    let names = cli.get_subcommands().map(Command::get_name);
    let meant = closest(&word, names.chain(["help"])).filter(|meant| *meant != word)?;
    let word = printable(&word);
    eprintln!("error: `{word}` is no command or file; did you mean `{meant}`?");
    Some(ExitCode::from(Exit::Trouble as u8))
}
