//! Building all that lies below some paths, and judging the result.

use rustc_hash::FxHashSet;

use crate::diagnostic::{Code, Report, Span};
use crate::files::Resolved;
use crate::ocm::api::POLICY_GROUP;
use crate::ocm::policy::Policy;
use crate::project::{self, Found, Workspace};
use crate::work;

/// How much was checked.
pub struct Checked {
    /// A generator counts once for each base directory that it is run from.
    pub generators: usize,
    pub written_policies: usize,
}

pub fn check(workspace: &Workspace, paths: &[Resolved], report: &mut Report) -> Checked {
    let found = project::discover(workspace, paths, report);
    let (judged, _others): (Vec<&Found>, Vec<&Found>) =
        found.iter().partition(|found| holds_policies(found));
    if judged.is_empty() && !report.has_errors() {
        let error =
            Code::NotAGenerator.at(Span::NONE, "no PolicyGenerator was found, and no Policy");
        report.push(error.help("name the files or directories that hold them"));
    }
    let builds = work::map(&judged, 2, |found| {
        let mut build = project::load(workspace, &found.root);
        project::trace(workspace, &found.root, &mut build);
        build
    });
    for build in builds {
        report.append(build.report);
    }
    count(&judged)
}

/// Placements alone may be for applications, so they make no root worth building.
fn holds_policies(found: &Found) -> bool {
    !found.generators.is_empty()
        || found.has_unreadable_parts
        || found
            .written
            .iter()
            .any(|object| object.group() == POLICY_GROUP)
}

fn count(judged: &[&Found]) -> Checked {
    let (mut generators, mut policies) = (FxHashSet::default(), FxHashSet::default());
    for found in judged {
        generators.extend(
            found
                .generators
                .iter()
                .map(|each| (each.document.span, each.document.name(), &each.base)),
        );
        policies.extend(
            found
                .written
                .iter()
                .filter_map(Policy::of)
                .map(|policy| policy.0.span),
        );
    }
    Checked {
        generators: generators.len(),
        written_policies: policies.len(),
    }
}
