//! The Go templates of the policies that ship, resolved as far as the data goes.

use jiff::Timestamp;

use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Diagnostic, Sources};
use crate::fleet::delivery::{self, Doubt, Exports, Resolver, Surroundings};
use crate::fleet::placement::{Hub, Preview};
use crate::fleet::snapshot::{Inventory, Overlay};
use crate::project::{Build, Shipped};
use crate::work;
use crate::yaml::Node;

/// What is known of the fleet, which may be nothing.
#[derive(Clone, Copy)]
pub struct Fleet<'a> {
    pub inventory: Option<&'a Inventory>,
    pub now: Option<Timestamp>,
}

/// What hub templates find once the objects of a root are applied.
pub(super) fn on_hub<'a>(objects: &'a [Node], fleet: Fleet, exports: &'a Exports) -> Overlay<'a> {
    // A controller adds to most kinds, so only these are on the hub just as they are written.
    let is_plain_data = |object: &&Node| object.is_a("", "ConfigMap") || object.is_a("", "Secret");
    let on_hub = objects
        .iter()
        .filter(|object| fleet.inventory.is_some() || is_plain_data(object));
    Overlay::new(on_hub, &exports.hub)
}

pub(super) fn check(
    build: &Build,
    fleet: Fleet,
    exports: &Exports,
    sources: &Sources,
) -> (Vec<Diagnostic>, Vec<Doubt>) {
    let shipped = &build.shipped;
    let is_templated = |each: &&Shipped| Policy::of(&each.object).is_some_and(Resolver::is_needed);
    let templated = Vec::from_iter(shipped.iter().filter(is_templated));
    if templated.is_empty() {
        return Default::default();
    }
    let objects = Vec::from_iter(shipped.iter().map(|each| each.object.clone()));
    let overlay = on_hub(&objects, fleet, exports);
    let surroundings = Surroundings {
        hub: &overlay,
        now: fleet.now,
        shows_secrets: false,
    };
    let preview = fleet
        .inventory
        .map(|inventory| Preview::new(&Hub::new(inventory, &objects, fleet.now), &objects));

    let results = work::map(&templated, 2, |shipped| {
        let policy = Policy(&shipped.object);
        let placed = preview.as_ref().and_then(|preview| {
            let reach = preview.policy(policy.namespace(), policy.name())?;
            Some((preview.clusters, &reach.outcomes[..]))
        });
        let (mut found, doubts) = delivery::survey(
            policy,
            placed.unwrap_or_default(),
            (surroundings, exports),
            sources,
            |_, _| {},
        );
        found.retain(|diagnostic| !shipped.allows(diagnostic));
        (
            Vec::from_iter(found.into_iter().map(|each| each.or_at(shipped.span()))),
            doubts,
        )
    });
    let (found, doubts): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    (found.concat(), doubts.into_iter().flatten().collect())
}
