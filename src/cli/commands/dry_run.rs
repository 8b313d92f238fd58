//! `dry-run`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::api::ocm::policy::Policy;
use crate::cli::exit::Exit;
use crate::cli::output::failure::Form;
use crate::cli::output::verdicts::{Printer, unsaid};
use crate::cli::session::Session;
use crate::cli::{inventory, placed, sources};
use crate::diagnostic::Report;
use crate::fleet::compliance::Compliance;
use crate::project::Build;
use crate::review::dry_run::{self, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "PATH", default_value = ".", help = sources::HELP)]
    pub sources: Vec<PathBuf>,
    /// Show only this policy, as NAME or NAMESPACE/NAME; repeatable
    #[arg(long, value_name = "NAME")]
    policy: Vec<String>,
    /// Judge only this cluster; repeatable
    #[arg(long, value_name = "NAME")]
    cluster: Vec<String>,
    /// Exit 1 unless all is Compliant and there is no warning
    #[arg(long)]
    strict: bool,
    /// Print the values that come from Secrets
    #[arg(long)]
    show_secrets: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    pub fleet: inventory::Arguments,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Arguments {
    pub fn form_of_failure(&self) -> Option<Form> {
        (self.format == Format::Json).then_some(Form::DryRunJson)
    }
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    arguments.fleet.require_spoke(session)?;
    let mut report = Report::default();
    let mut loaded = sources::load(session, &arguments.sources, &mut report);
    let mut snapshot = arguments
        .fleet
        .only(&arguments.cluster)
        .load_or_spokes(session, &mut report);
    loaded.put_on(session, &mut snapshot, &mut report);
    sources::require_policies(&loaded.builds, &mut report);
    let can_go_on = !report.has_errors();
    report.append(loaded.failures());
    let printer = Printer {
        shows_secrets: arguments.show_secrets,
    };
    if !can_go_on {
        session.show(&report);
        return Ok(Exit::Trouble);
    }

    let mut outcome = dry_run::dry_run(
        &loaded.builds,
        &snapshot,
        arguments.show_secrets,
        session.sources(),
    );
    if !arguments.policy.is_empty() {
        // It may be in a build that is left out.
        let show_failures = |_: &_| _ = session.show(&loaded.failures());
        outcome.keep_to(
            &policies_named(&loaded.builds, &arguments.policy).inspect_err(show_failures)?,
        );
    }
    for diagnostic in outcome.diagnostics.drain(..) {
        report.push(diagnostic);
    }
    let findings = session.findings(&report);
    let (verdicts, doubts) = (&outcome.verdicts, &outcome.doubts);
    if arguments.format == Format::Json {
        session.show_findings(&[]);
        session.print_json(&printer.json(verdicts, &findings, doubts))?;
    } else {
        session.show_findings(&unsaid(&findings, verdicts));
        session.print(printer.text(snapshot.inventory.spokes.keys(), verdicts, doubts))?;
    }
    if loaded.note_broken(session) {
        return Ok(Exit::Trouble);
    }
    let fails = |verdict: &Verdict| match verdict.judgement.compliance {
        Compliance::NonCompliant => true,
        Compliance::Pending | Compliance::Undetermined => arguments.strict,
        Compliance::Compliant => false,
    };
    let has_remarks = !findings.is_empty() || !doubts.is_empty();
    let has_failed = !outcome.refused.is_empty() || verdicts.iter().any(fails);
    Exit::failure_if(has_failed || (arguments.strict && has_remarks)).now()
}

/// The policies that `--policy` names, as their verdicts do.
fn policies_named(builds: &[Build], names: &[String]) -> anyhow::Result<BTreeSet<String>> {
    let bare = Vec::from_iter(
        builds
            .iter()
            .flat_map(|it| Policy::around_each(&it.objects)),
    );
    let objects = builds.iter().flat_map(|it| &it.objects).chain(&bare);
    let (all, mut found) = (
        Vec::from_iter(objects.filter_map(Policy::of)),
        BTreeSet::new(),
    );
    for name in names {
        placed::require_named(all.iter().copied(), name)?;
        found.extend(
            all.iter()
                .filter(|it| it.is_named(name))
                .map(|it| it.shown_name()),
        );
    }
    Ok(found)
}
