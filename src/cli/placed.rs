//! The policies of all builds, each with its clusters.

use crate::api::ocm::policy::Policy;
use crate::diagnostic::closest;
use crate::fleet::snapshot::Snapshot;
use crate::fleet::{Fleet, FleetOptions, PolicyReach};
use crate::project::Build;
use crate::work;

#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub build: &'a Build,
    pub fleet: &'a Fleet<'a>,
    pub reach: &'a PolicyReach<'a>,
}

impl Placed<'_> {
    /// Its full name, and its build where there are several.
    pub fn title(self) -> String {
        super::output::text::in_build(&self.reach.policy.full_name(), &self.build.label)
    }
}

/// One for each build, as each may go to a hub of its own.
pub fn fleets<'a>(
    builds: &'a [Build],
    snapshot: &'a Snapshot,
    options: FleetOptions<'a>,
) -> Vec<Fleet<'a>> {
    work::map(&Vec::from_iter(builds), 2, |&build| {
        let borrowed = Some(&build.borrowed);
        Fleet::with(
            &build.objects,
            snapshot,
            FleetOptions {
                borrowed,
                ..options
            },
        )
    })
}

/// By build, namespace and name.
pub fn all<'a>(builds: &'a [Build], fleets: &'a [Fleet<'a>]) -> Vec<Placed<'a>> {
    let mut all = Vec::new();
    for (build, fleet) in builds.iter().zip(fleets) {
        for position in fleet.sorted() {
            let reach = &fleet.policies[position];
            all.push(Placed {
                build,
                fleet,
                reach,
            });
        }
    }
    all
}

/// Keeps the policies that `--policy` names, as NAME or NAMESPACE/NAME.
pub fn keep_named(policies: &mut Vec<Placed>, names: &[String]) -> anyhow::Result<()> {
    for name in names {
        require_named(policies.iter().map(|it| it.reach.policy), name)?;
    }
    policies.retain(|it| names.iter().any(|name| it.reach.policy.is_named(name)));
    Ok(())
}

pub fn require_named<'a>(
    policies: impl Iterator<Item = Policy<'a>> + Clone,
    name: &str,
) -> anyhow::Result<()> {
    if policies.clone().any(|it| it.is_named(name)) {
        return Ok(());
    }
    let message = format!("the sources have no policy `{name}`");
    match closest(name, policies.map(Policy::name)) {
        Some(meant) => anyhow::bail!("{message}; did you mean `{meant}`?"),
        None => anyhow::bail!(message),
    }
}
