//! The policies of all builds, each with its clusters.

use jiff::Timestamp;

use super::sources::Bundle;
use crate::diagnostic::{Report, closest};
use crate::fleet::placement::{self, Hub, PolicyReach, Preview};
use crate::fleet::snapshot::Inventory;
use crate::work;

#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub bundle: &'a Bundle,
    pub reach: &'a PolicyReach<'a>,
}

impl Placed<'_> {
    /// Its full name, and its build where there are several.
    pub fn title(self) -> String {
        super::output::text::in_build(&self.reach.policy.full_name(), &self.bundle.build)
    }
}

pub fn check_namespaces(bundles: &[Bundle], report: &mut Report) {
    for bundle in bundles {
        placement::check_namespaces(&bundle.objects, report);
    }
}

/// One for each bundle, as each may go to a hub of its own.
pub fn previews<'a>(
    bundles: &'a [Bundle],
    inventory: &'a Inventory,
    now: Option<Timestamp>,
) -> Vec<Preview<'a>> {
    work::map(&Vec::from_iter(bundles), 2, |&bundle| {
        Preview::new(&Hub::new(inventory, &bundle.objects, now), &bundle.objects)
    })
}

pub fn all<'a>(bundles: &'a [Bundle], previews: &'a [Preview<'a>]) -> Vec<Placed<'a>> {
    let mut all = Vec::new();
    for (bundle, preview) in bundles.iter().zip(previews) {
        all.extend(
            preview
                .policies
                .iter()
                .map(|reach| Placed { bundle, reach }),
        );
    }
    all
}

/// Keeps the policies that `--policy` names, as NAME or NAMESPACE/NAME.
pub fn keep_named(policies: &mut Vec<Placed>, name: &str) -> anyhow::Result<()> {
    if !policies.iter().any(|it| it.reach.policy.is_named(name)) {
        let known = policies.iter().map(|it| it.reach.policy.name());
        let message = format!("the sources have no policy `{name}`");
        match closest(name, known) {
            Some(meant) => anyhow::bail!("{message}; did you mean `{meant}`?"),
            None => anyhow::bail!(message),
        }
    }
    policies.retain(|it| it.reach.policy.is_named(name));
    Ok(())
}
