//! What the add-on makes of a Policy: which of its templates reach their controllers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::template::judge_template;
use super::verdict::{Compliance, Judgement, ShownObject, Verdict};
use crate::api::admission::templates;
use crate::api::ocm::policy::{Policy, Template};
use crate::fleet::delivery::{Arrival, Received, Surroundings};
use crate::fleet::snapshot::ClusterView;
use crate::template::Outcome;
use crate::yaml::{Node, Text};

/// One policy on one cluster.
pub(super) struct Delivery {
    /// The Policy with the hub's results, as far as there are any.
    pub copy: Node,
    pub templates: Vec<Delivered>,
}

pub(super) struct Delivered {
    pub verdict: Verdict,
    /// Whether the verdict stands whatever the template waits for.
    pub is_final: bool,
    /// Whether it is kept from the cluster, so that what depends on it does not find it.
    pub is_rejected: bool,
}

impl Delivery {
    pub fn new(
        (policy, received): (Policy, &Received),
        (cluster, export): (&Text, &(dyn ClusterView + Sync)),
        arrival: Arrival,
        surroundings: Surroundings,
    ) -> Self {
        let items = policy.templates().zip(received.iter());
        let copy = policy.with_templates(items.map(|(item, result)| match &result.hub {
            Outcome::Done(object) => item.with_object(object),
            _ => item.0.clone(),
        }));
        let has_repeated_name = has_repeated_name(Policy(&copy));
        let mut templates = Vec::new();
        for (template, result) in Policy(&copy).templates().zip(received.iter()) {
            let refusal = match &result.hub {
                _ if has_repeated_name => {
                    Some("two templates of the policy have one name, so none is applied".into())
                }
                Outcome::Done(_) => templates::refusal(template, policy).map(|why| why.message),
                _ => None,
            };
            let is_rejected = refusal.is_some() || matches!(result.hub, Outcome::Failed(_));
            let mut judgement = match refusal {
                Some(why) => Judgement::plain(Compliance::NonCompliant, why),
                None => judge_template(result, export, surroundings),
            };
            if arrival.may_be_absent {
                judgement.cast_doubt("whether the cluster gets it is undetermined");
            }
            let subject = ShownObject::of(template.object(), surroundings.shows_secrets);
            let verdict = Verdict {
                build: Text::default(),
                cluster: cluster.clone(),
                policy: policy.shown_name(),
                kind: subject.kind,
                template: subject.name,
                is_enforced: arrival.enforces(template, policy),
                judgement,
                failures: Vec::new(),
            };
            templates.push(Delivered {
                verdict,
                is_final: has_repeated_name || arrival.may_be_absent,
                is_rejected: is_rejected && !arrival.may_be_absent,
            });
        }
        Self { copy, templates }
    }
}

fn has_repeated_name(policy: Policy) -> bool {
    let mut seen = FxHashSet::default();
    let mut names = policy.templates().map(|template| template.object().name());
    names.any(|name| !name.contains("{{") && !seen.insert(name))
}

/// Of two policies with a template of one kind and name, the cluster applies whichever came first.
pub(super) fn doubt_collisions(deliveries: &mut [Delivery]) {
    let mut owners: FxHashMap<(Text, Text), usize> = FxHashMap::default();
    let keys = |delivery: &Delivery| -> Vec<(Text, Text)> {
        let objects = Policy(&delivery.copy).templates().map(Template::object);
        Vec::from_iter(objects.map(|object| (object.object_kind().into(), object.name().into())))
    };
    for delivery in deliveries.iter() {
        for key in FxHashSet::from_iter(keys(delivery)) {
            *owners.entry(key).or_default() += 1;
        }
    }
    for delivery in deliveries {
        for (key, template) in keys(delivery).iter().zip(&mut delivery.templates) {
            let judgement = &mut template.verdict.judgement;
            // The one that is not applied is NonCompliant too.
            if owners[key] > 1 && judgement.compliance != Compliance::NonCompliant {
                judgement.cast_doubt("another policy has a template of this name, and one loses");
            }
        }
    }
}
