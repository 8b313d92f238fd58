//! `migrate`.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::{self, IsTerminal};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::Context;
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::cli::output::text::{count, printable, some_of};
use crate::cli::session::Session;
use crate::cli::{Exit, inventory};
use crate::diagnostic::Report;
use crate::files;
use crate::migrate::{self, FileChange, Options, Plan, Tolerations};
use crate::work;

#[derive(clap::Args)]
pub struct Arguments {
    /// Generator files or directories, taken together as one repository
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Change the files; without this, only the diff is printed
    #[arg(long)]
    write: bool,
    /// Which taints the new Placements tolerate
    #[arg(long, value_enum, default_value = "all")]
    tolerations: Tolerations,
    #[command(flatten)]
    fleet: inventory::Arguments,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let paths = session.find_all(&arguments.paths, &mut report);
    let project = migrate::Project::scan(session.workspace.engine.files, &paths, &mut report);
    let inventory = arguments.fleet.load(session, &mut report);
    let exports: Vec<_> = arguments
        .fleet
        .files
        .iter()
        .filter_map(|path| Some(session.find(path).ok()?.path))
        .collect();
    let options = Options {
        tolerations: arguments.tolerations,
        inventory: inventory.as_ref(),
        exports: &exports,
        now: arguments.fleet.now,
    };
    let mut plan = if report.has_errors() {
        Plan::default()
    } else {
        migrate::plan(session.workspace.engine, &project, &options, &mut report)
    };
    let may_proceed = !report.has_errors();
    report.append(std::mem::take(&mut plan.obstacles));
    let is_complete = session.show(&report);
    if !may_proceed {
        return Ok(Exit::Failure);
    }
    if arguments.write {
        write(&plan.changes)?;
    }
    let mut lines = if plan.rules.is_empty() {
        Vec::new()
    } else {
        advice(&plan, &options)
    };
    let left_alone: BTreeSet<_> = plan
        .left_alone
        .iter()
        .filter_map(|span| session.workspace.engine.files.sources.location(*span))
        .collect();
    if !left_alone.is_empty() {
        lines.extend([
            "".into(),
            "Left alone, for the reasons on standard error:".into(),
        ]);
        lines.extend(left_alone.iter().map(|location| format!("  {location}")));
    }
    lines.extend([
        "".into(),
        match (plan.changes.len(), arguments.write) {
            (0, _) if is_complete => "Nothing to migrate.".into(),
            (0, _) => "No file changes.".into(),
            (files, true) => format!("Wrote {}.", count(files, "file")),
            (files, false) => format!(
                "{} would change; pass --write to apply this.",
                count(files, "file")
            ),
        },
    ]);
    let mut parts = work::map(&plan.changes, work::MANY, unified_diff);
    parts.extend(
        lines
            .iter()
            .skip(usize::from(plan.changes.is_empty()))
            .map(|line| format!("{}\n", printable(line))),
    );
    session.print(parts)?;
    Ok(Exit::failure_if(!is_complete))
}

fn unified_diff(change: &FileChange) -> String {
    let (old, name) = (
        change.old.as_deref().unwrap_or_default(),
        files::display(&change.path),
    );
    let old_name = if change.old.is_some() {
        format!("a/{name}")
    } else {
        "/dev/null".into()
    };
    // A neighbouring line could hold a Secret's value.
    let context = if old.contains("Secret") || old.contains("stringData") {
        0
    } else {
        3
    };
    let mark = if fs::read(&change.path).is_ok_and(|bytes| bytes.starts_with("\u{feff}".as_bytes()))
    {
        "\u{feff}"
    } else {
        ""
    };
    let (old, new) = (format!("{mark}{old}"), format!("{mark}{}", change.new));
    let lines = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&old, &new);
    let diff = lines
        .unified_diff()
        .context_radius(context)
        .header(&old_name, &format!("b/{name}"))
        .to_string();
    // Only the exact bytes can be piped to `patch`.
    if io::stdout().is_terminal() {
        diff.lines()
            .map(|line| format!("{}\n", printable(line)))
            .collect()
    } else {
        diff
    }
}

fn advice(plan: &Plan, options: &Options) -> Vec<String> {
    let mut lines = vec![String::new()];
    lines.push(match (options.tolerations, options.inventory) {
        (_, Some(inventory)) => {
            format!("Proved on {}: every policy keeps its clusters.", count(inventory.clusters.len(), "cluster"))
        }
        (Tolerations::All, None) => {
            "The Placements tolerate every taint, so they select what the rules did. --inventory proves it.".into()
        }
        (Tolerations::Standard, None) => "This is not proved on a fleet; --inventory does that.".into(),
    });
    if options.tolerations == Tolerations::Standard {
        lines.push("The rules ignored taints. Now a cluster with any but `unavailable` and `unreachable` will lose its policies.".into());
    }
    lines
        .push("Overlays and bindings that are not among these files are not accounted for.".into());
    lines.extend(plan.notes.iter().cloned());
    if !plan.bound_namespaces.is_empty() {
        let namespaces = some_of(plan.bound_namespaces.iter().map(|name| name.as_str()), 20);
        lines.push(format!(
            "A ManagedClusterSetBinding binds the cluster set `global` to: {namespaces}."
        ));
        lines.push(
            "Applying it takes the permission `create` on `managedclustersets/bind` for `global`."
                .into(),
        );
        lines.push(
            "It widens every other Placement there that has no `clusterSets`, also those not in these files.".into(),
        );
        lines.extend(
            plan.widened
                .iter()
                .map(|placement| format!("  It widens {placement}.")),
        );
    }
    let rules: Vec<String> = plan
        .rules
        .iter()
        .map(|rule| format!("{}/{}", rule.namespace, rule.name))
        .collect();
    let order = [
        "",
        "Apply it in this order, with pruning off, so that no cluster loses a policy:",
        "  1. The ManagedClusterSetBindings.",
        "  2. The Placements. Wait until each has its decisions: kubectl get placements -A",
        "  3. The PlacementBindings, with everything else.",
        &format!(
            "  4. Only then delete the PlacementRules: {}",
            some_of(rules.iter().map(String::as_str), 20)
        ),
        "     A rule and its Placement share the names of their PlacementDecisions, so check those once more.",
    ];
    lines.extend(order.map(String::from));
    lines
}

/// Prepares every file before it replaces any, and replaces each in one step.
fn write(changes: &[FileChange]) -> anyhow::Result<()> {
    let stage = |change: &FileChange| -> io::Result<_> {
        let (old, permissions) = match change.old {
            Some(_) => (
                fs::read(&change.path)?,
                fs::metadata(&change.path)?.permissions(),
            ),
            None => (Vec::new(), Permissions::from_mode(0o644)),
        };
        Ok(
            files::staged(&change.path, &encode_like(&old, &change.new), permissions)?
                .into_temp_path(),
        )
    };
    let cannot_write =
        |change: &FileChange| format!("cannot write `{}`", files::display(&change.path));
    let staged: Vec<_> = changes
        .iter()
        .map(|change| stage(change).with_context(|| cannot_write(change)))
        .collect::<Result<_, _>>()?;
    staged
        .into_iter()
        .zip(changes)
        .try_for_each(|(file, change)| {
            file.persist(&change.path)
                .with_context(|| cannot_write(change))
        })
}

/// Text in the encoding, and with the byte order mark, of a file's old bytes.
fn encode_like(old: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(old).unwrap_or((encoding_rs::UTF_8, 0));
    let body: Vec<u8> = match encoding {
        _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    };
    [&old[..mark], &body].concat()
}
