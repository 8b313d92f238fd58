//! A migration as a patch, and what to know before applying it.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::time::Duration;

use similar::{DiffOp, TextDiff};

use super::text::{count, line, printable, some_of};
use crate::api::secret;
use crate::diagnostic::Sources;
use crate::files::{self, Resolved};
use crate::migrate::{
    COPIED_CRS, Caveat, ConversionSummary, FileChange, Migration, Options, Tolerations,
};
use crate::work;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A unified diff of each file.
pub fn patches(changes: &[FileChange]) -> Vec<String> {
    work::map(changes, work::MANY, patch)
}

fn patch(change: &FileChange) -> String {
    let name = files::display(&change.path);
    let old_name = if change.old.is_some() {
        format!("a/{name}")
    } else {
        "/dev/null".into()
    };
    let on_disk = files::read_bytes(&Resolved::file(&change.path));
    let has_mark = on_disk.is_ok_and(|(_, bytes)| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()));
    let mark = if has_mark { BYTE_ORDER_MARK } else { "" };
    let old = [mark, change.old.as_deref().unwrap_or_default()].concat();
    let new = [mark, &change.new].concat();
    let lines = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(&old, &new);
    let [was_secret, is_secret] = [&old, &new].map(|it| secret_lines(it));
    let shows_secret = |it: &DiffOp| {
        was_secret[it.old_range()].contains(&true) || is_secret[it.new_range()].contains(&true)
    };
    let is_safe = |&context: &usize| {
        !lines
            .grouped_ops(context)
            .iter()
            .flatten()
            .any(shows_secret)
    };
    let Some(context) = [3, 1, 0].into_iter().find(is_safe) else {
        return format!(
            "The change to {} is not shown, as those lines could hold a secret.\n",
            printable(&name)
        );
    };
    let patch = lines
        .unified_diff()
        .context_radius(context)
        .header(&old_name, &format!("b/{name}"))
        .to_string();
    // Only the exact bytes can be piped to `patch`.
    if io::stdout().is_terminal() {
        printable_lines(patch.lines())
    } else {
        patch
    }
}

/// For each line as the diff counts them, whether it must not be shown.
fn secret_lines(text: &str) -> Vec<bool> {
    let secrets = secret::secrets_in(&Sources::default().add("", text.into()));
    let mut start = 0;
    let mut lines = Vec::new();
    for line in similar::DiffableStr::tokenize_lines(text) {
        lines.push(secrets.overlaps(start..start + line.len()));
        start += line.len();
    }
    lines
}

fn printable_lines(lines: impl Iterator<Item = impl AsRef<str>>) -> String {
    lines.map(|text| line(0, text.as_ref())).collect()
}

/// The paragraphs after the patches.
pub fn summary(plan: &Migration, options: &Options, is_written: bool, sources: &Sources) -> String {
    let mut paragraphs = vec![conversion(&plan.conversion)];
    if !plan.rules.is_empty() {
        paragraphs.extend([
            proof(plan, options),
            needs(plan),
            set_bindings(plan),
            order(plan),
            pruning(plan),
        ]);
    }
    let left_alone: BTreeSet<_> = plan
        .left_alone
        .iter()
        .filter_map(|span| sources.location(*span))
        .collect();
    if !left_alone.is_empty() {
        let mut lines = vec!["Left alone, for the reasons on standard error:".into()];
        lines.extend(left_alone.iter().map(|location| format!("  {location}")));
        paragraphs.push(lines);
    }
    let files = count(plan.changes.len(), "file");
    paragraphs.push(vec![match (plan.changes.is_empty(), is_written) {
        (true, _) if plan.obstacles.is_empty() => "Nothing to migrate.".into(),
        (true, _) => "No file changes.".into(),
        (false, true) => format!("Wrote {files}."),
        (false, false) => format!("{files} would change; pass --write to apply this."),
    }]);
    paragraphs.retain(|lines| !lines.is_empty());
    let texts: Vec<String> = paragraphs
        .iter()
        .map(|lines| printable_lines(lines.iter()))
        .collect();
    let separator = if plan.changes.is_empty() { "" } else { "\n" };
    format!("{separator}{}", texts.join("\n"))
}

fn conversion(summary: &ConversionSummary) -> Vec<String> {
    if summary.templates == 0 {
        return Vec::new();
    }
    let templates = count(summary.templates, "PolicyGenTemplate");
    let mut lines = vec![
        format!(
            "PolicyGenerators replace {templates}. Every build gives the same objects in \
             policies of the same names, with the same waves and actions."
        ),
        "Each Policy gains an empty description. Comments within the templates are not kept."
            .into(),
    ];
    if summary.copies > 0 {
        lines.push(format!(
            "`{COPIED_CRS}` gets a copy of {}. Commit it; a change to the original no longer \
             reaches the policy.",
            count(summary.copies, "source")
        ));
    }
    if !summary.renamed_bindings.is_empty() {
        let names = summary.renamed_bindings.iter().map(|it| it.to_string());
        lines.push(format!(
            "A binding of one policy gets another name, so delete these with the rules: {}",
            Vec::from_iter(names).join(", ")
        ));
    }
    if !summary.beyond_go.is_empty() {
        let names = summary.beyond_go.iter().map(|it| files::display(it));
        lines.push(format!(
            "These need this program, for patches that the Go generator cannot apply: {}",
            Vec::from_iter(names).join(", ")
        ));
    }
    lines
}

fn proof(plan: &Migration, options: &Options) -> Vec<String> {
    let mut lines = vec![
        "Every build gives what it gave before, with a Placement for each of these rules."
            .to_string(),
    ];
    lines.push(match (options.inventory, options.tolerations) {
        (Some(inventory), _) => format!(
            "Proved on {}: every policy keeps its clusters.",
            count(inventory.clusters.len(), "cluster")
        ),
        (None, Tolerations::All) => "The Placements tolerate every taint, so they select what \
            the rules did. --inventory proves it."
            .into(),
        (None, Tolerations::Standard) => {
            "This is not proved on a fleet; --inventory does that.".into()
        }
    });
    if options.tolerations == Tolerations::Standard {
        lines.push(
            "The rules ignored taints. Now a cluster with any but `unavailable` and \
            `unreachable` will lose its policies."
                .into(),
        );
    }
    if !plan.unbuilt.is_empty() {
        lines.push(format!(
            "That leaves out what does not build, though its files name nothing that changes: {}",
            some_of(plan.unbuilt.iter().map(String::as_str), 5)
        ));
    }
    lines.extend(plan.notes.iter().cloned());
    lines
}

fn needs(plan: &Migration) -> Vec<String> {
    let mut lines = Vec::new();
    if plan.needs_this_program {
        lines.push(
            "The generators now need this program, as the Go generator has no \
            `tolerations`. `--tolerations standard` avoids that."
                .into(),
        );
    }
    for (caveat, rules) in &plan.caveats {
        let what = match caveat {
            Caveat::AvoidableCel => {
                "These need OCM 1.0 on the hub, as they check `clusterConditions` with CEL. \
                 `--tolerations standard` avoids that"
            }
            Caveat::Cel => {
                "These need OCM 1.0 on the hub, as they check `clusterConditions` with CEL. No \
                 option avoids that"
            }
            Caveat::OnlineOnly => {
                "These leave out offline clusters as before, and now also those that have never \
                 reported"
            }
            Caveat::NameLabel => {
                "These match their `clusters` by the label `name`, as the rules did"
            }
        };
        lines.push(format!(
            "{what}: {}",
            some_of(rules.iter().map(|name| name.as_str()), 10)
        ));
    }
    lines
}

fn set_bindings(plan: &Migration) -> Vec<String> {
    if plan.bound_namespaces.is_empty() {
        return Vec::new();
    }
    let names = plan.bound_namespaces.iter().map(|name| {
        if name.is_empty() {
            "the namespace that you apply to"
        } else {
            name
        }
    });
    let mut lines = vec![
        format!(
            "A ManagedClusterSetBinding binds the cluster set `global` to: {}.",
            some_of(names, 20)
        ),
        "Applying it takes the permission `create` on `managedclustersets/bind` for `global`."
            .into(),
        "It widens every other Placement there that has no `clusterSets`, also those not in \
         these files."
            .into(),
    ];
    lines.extend(
        plan.widened
            .iter()
            .map(|placement| format!("  It widens {placement}, which no policy here is bound to.")),
    );
    lines
}

fn order(plan: &Migration) -> Vec<String> {
    let rules: Vec<String> = plan
        .rules
        .iter()
        .map(|rule| format!("{}/{}", rule.namespace, rule.name))
        .collect();
    let rules = some_of(rules.iter().map(|name| name.trim_start_matches('/')), 20);
    vec![
        "Apply it in this order, with pruning off, so that no cluster loses a policy:".into(),
        "  1. The ManagedClusterSetBindings.".into(),
        "  2. The Placements. Wait until each has its decisions: kubectl get placements -A".into(),
        "  3. The PlacementBindings, with everything else.".into(),
        format!("  4. Only then delete the PlacementRules: {rules}"),
        "     A rule and its Placement share the names of their PlacementDecisions, so check \
         those once more."
            .into(),
    ]
}

fn pruning(plan: &Migration) -> Vec<String> {
    if plan.pruning_policies.is_empty() {
        return Vec::new();
    }
    vec![
        "A binding that comes before its Placement's decisions withdraws its policies for a moment.".into(),
        format!(
            "These would then delete their objects: {}",
            some_of(plan.pruning_policies.iter().map(String::as_str), 20)
        ),
    ]
}
