//! The roots that hold policies, each with its build.

use rustc_hash::FxHashSet;

use super::roots::Found;
use super::shipped::{Build, Root};
use super::workspace::Workspace;
use crate::api::kube::object::Identity;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::work;

pub struct Shipment<'a> {
    pub found: &'a Found,
    pub build: Build,
}

impl Shipment<'_> {
    pub fn has_failed(&self) -> bool {
        self.build.report.has_errors()
    }
}

/// Builds each root that holds policies.
pub fn ship<'a>(
    workspace: &Workspace,
    found: &'a [Found],
    load: fn(&Workspace, &Root) -> Build,
) -> Vec<Shipment<'a>> {
    let to_build = Vec::from_iter(found.iter().filter(|found| found.holds_policies()));
    let mut shipments = work::map(&to_build, 2, |&found| Shipment {
        found,
        build: load(workspace, &found.root),
    });
    drop_rendered_copies(&mut shipments);
    shipments
}

/// Leaves out the files that hold a generator's output, such as golden files. Their mistakes are
/// the generator's.
fn drop_rendered_copies(shipments: &mut Vec<Shipment>) {
    if !shipments.iter().any(looks_rendered) {
        return;
    }
    let all = shipments
        .iter()
        .flat_map(|shipment| &shipment.build.shipped);
    let generated: FxHashSet<Identity> = all
        .filter(|shipped| shipped.generator().is_some())
        .map(|shipped| shipped.object.identity())
        .collect();
    shipments.retain(|shipment| {
        let repeats_output = shipment
            .found
            .written
            .iter()
            .any(|object| generated.contains(&object.identity()));
        !(repeats_output && looks_rendered(shipment))
    });
}

/// Whether this is a lone file whose Policies all have the annotation that a generator writes even
/// when it is empty.
fn looks_rendered(shipment: &Shipment) -> bool {
    let Found {
        root,
        generators,
        written,
        ..
    } = shipment.found;
    let mut policies = written.iter().filter_map(Policy::of).peekable();
    matches!(root, Root::Files(_))
        && generators.is_empty()
        && policies.peek().is_some()
        && policies.all(|policy| {
            policy
                .0
                .annotations()
                .get("policy.open-cluster-management.io/description")
                .is_some()
        })
}

/// The error for paths below which nothing ships.
pub fn no_policy() -> Diagnostic {
    let error = Code::NotAGenerator.at(Span::NONE, "no PolicyGenerator was found, and no Policy");
    error.help("name the files or directories that hold them")
}
