//! `diff`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::cli::exit::Exit;
use crate::cli::output::diff::Comparison;
use crate::cli::output::diff_json;
use crate::cli::output::failure::Form;
use crate::cli::session::Session;
use crate::cli::{inventory, versions};
use crate::diagnostic::Report;
use crate::review::diff::{Change, EffectKind, Plan, plan};

#[derive(clap::Args)]
#[command(
    override_usage = "policy-generator diff [OPTIONS] <OLD> <NEW>\n       \
    policy-generator diff [OPTIONS] --base <REV> [PATH]..."
)]
pub struct Arguments {
    /// OLD and NEW, each a repository, a kustomization directory, a generator file, rendered YAML
    /// or `-`; with --base, the paths to compare [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the working tree with the merge base of this git revision and HEAD
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Compare with REV itself, and not with its merge base, as after a forced push
    #[arg(long, requires = "base")]
    exact: bool,
    /// Exit 1 only if the plan has such items, and not for any difference
    #[arg(
        long,
        value_name = "KIND",
        value_enum,
        value_delimiter = ',',
        ignore_case = true
    )]
    fail_on: Vec<Harm>,
    /// Show whole objects, and shorten nothing to fit a screen
    #[arg(long)]
    full: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    pub fleet: inventory::Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Harm {
    /// An object is deleted, or may be
    Deletions,
    /// A template fails, is held back, fights, or cannot be enforced, or may
    Breaks,
    /// Some effect of the change is not known
    Undetermined,
}

impl Harm {
    fn is_in(self, plan: &Plan) -> bool {
        let mut kinds = plan
            .policies
            .iter()
            .flat_map(|it| &it.groups)
            .map(|it| it.kind);
        match self {
            Self::Deletions => kinds.any(EffectKind::is_deletion),
            Self::Breaks => kinds.any(EffectKind::is_break),
            Self::Undetermined => {
                !plan.doubts.is_empty() || kinds.any(|it| it == EffectKind::Undetermined)
            }
        }
    }
}

impl Arguments {
    pub fn form_of_failure(&self) -> Option<Form> {
        match self.format {
            Format::Text => None,
            Format::Json => Some(Form::DiffJson),
            Format::Markdown => Some(Form::Markdown),
        }
    }

    /// The path of the new side.
    pub fn subject(&self) -> &Path {
        self.paths.last().map_or(Path::new("."), |path| path)
    }
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    arguments.fleet.require_inventory_for_spokes(session)?;
    let mut report = Report::default();
    let (fleet, mut earlier) = (&arguments.fleet, None);
    let mut load_earlier = |tops: [&Path; 2], change: &mut Change| {
        if let Some(files) = versions::earlier_inventory(session, fleet, tops) {
            earlier = fleet.load_earlier(session, &files);
            if earlier.is_none() {
                let doubt = "The inventory differs, and had errors before, so both sides are planned on the new one.";
                change.doubts.push(doubt.into());
            }
        }
    };
    let mut change = match (&arguments.base, &arguments.paths[..]) {
        (None, [old, new]) => {
            let mut change = versions::of_paths(session, [old, new], &mut report)?;
            if let Some([old, new]) = versions::repositories(session, [old, new]) {
                load_earlier([&old.path, &new.path], &mut change);
            }
            change
        }
        (None, _) => anyhow::bail!("name the old and the new version, or give `--base REV`"),
        (Some(name), paths) => {
            let revision =
                versions::copy_revision(session, arguments.subject(), name, arguments.exact)?;
            let here = [PathBuf::from(".")];
            let paths = if paths.is_empty() { &here } else { paths };
            let mut change = versions::of_revision(session, &revision, paths, &mut report)?;
            load_earlier([&revision.copy, &revision.top], &mut change);
            change
        }
    };
    let snapshot = fleet.load(session, &mut report);
    if snapshot.knows_hub {
        change.require_namespaces();
    }
    let has_failures = change.failures.has_errors();
    let can_go_on = !(report.has_errors() || has_failures && change.builds.is_empty());
    report.append(change.failures.clone());
    session.show(&report);
    if !can_go_on {
        return Ok(Exit::Trouble);
    }

    let (plan, snapshots) = plan(&change, earlier, snapshot, session.sources());
    let comparison = Comparison {
        plan,
        clusters: snapshots.clusters(),
        is_full: arguments.full,
    };
    match arguments.format {
        Format::Text => session.print([comparison.outline().text()])?,
        Format::Json => session.print_json(&diff_json::document(&comparison))?,
        Format::Markdown => session.print([comparison.outline().markdown()])?,
    }
    if has_failures {
        return Ok(Exit::Trouble);
    }
    if arguments.fail_on.is_empty() {
        Exit::failure_if(!comparison.plan.is_empty()).now()
    }
    let found = arguments
        .fail_on
        .iter()
        .filter(|it| it.is_in(&comparison.plan));
    let names = Vec::from_iter(
        found
            .filter_map(ValueEnum::to_possible_value)
            .map(|it| it.get_name().to_string()),
    );
    if !names.is_empty() {
        session.note(&format!(
            "the plan has what `--fail-on` names: {}",
            names.join(", ")
        ));
    } else if Harm::Undetermined.is_in(&comparison.plan) {
        session.note("the plan passes, but its undetermined items may hide harm; `--fail-on undetermined` stops those");
    }
    Exit::failure_if(!names.is_empty()).now()
}
