//! What the add-on makes of a Policy: which of its templates reach their controllers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::verdict::Verdict;
use crate::fleet::Known;
use crate::fleet::compliance::{Compliance, Judgement, ShownObject, judge_template};
use crate::fleet::delivery::{Replica, Surroundings};
use crate::fleet::snapshot::ClusterView;
use crate::yaml::Text;

/// One template on one cluster.
pub(super) struct Delivered {
    pub verdict: Verdict,
    /// Its real name. The verdict hides one that comes from a Secret.
    pub name: Known<Text>,
    /// Whether the verdict stands whatever the template waits for.
    pub is_final: bool,
    /// Whether it is kept from the cluster, so that what depends on it does not find it.
    pub is_rejected: bool,
}

/// For each policy of the fleet, its templates on one cluster; `None` if that does not get it.
pub(super) type OnCluster = Vec<Option<Vec<Delivered>>>;

pub(super) fn deliver(
    replica: &Replica,
    (cluster, export): (&Text, &(dyn ClusterView + Sync)),
    surroundings: Surroundings,
) -> Vec<Delivered> {
    let (is_placed, mut templates) = (replica.placing.is_placed, Vec::new());
    for template in &replica.templates {
        let refusal = replica.refusal(template);
        let is_rejected = refusal.is_some() || template.fails_on_hub();
        let mut judgement = match refusal {
            Some(why) => Judgement::plain(Compliance::NonCompliant, why),
            None => judge_template(template.received, export, surroundings),
        };
        if let Err(why) = is_placed {
            judgement.cast_doubt(&why.to_string());
        }
        let subject = ShownObject::of(template.object, surroundings.shows_secrets);
        let verdict = Verdict {
            build: Text::default(),
            cluster: cluster.clone(),
            policy: replica.policy.shown_name(),
            kind: subject.kind,
            template: subject.name,
            is_enforced: template.is_enforced.ok(),
            judgement,
            failures: Vec::new(),
        };
        templates.push(Delivered {
            verdict,
            name: template.name().map(Text::from),
            is_final: replica.repeated_name().is_some() || is_placed.is_err(),
            is_rejected,
        });
    }
    templates
}

/// Of two policies with a template of one kind and name, the cluster applies whichever came first.
pub(super) fn doubt_collisions(policies: &mut OnCluster) {
    let key = |it: &Delivered| Some((it.verdict.kind.clone(), it.name.clone().ok()?));
    let mut owners: FxHashMap<(Text, Text), usize> = FxHashMap::default();
    for templates in policies.iter().flatten() {
        for key in FxHashSet::from_iter(templates.iter().filter_map(key)) {
            *owners.entry(key).or_default() += 1;
        }
    }
    for template in policies.iter_mut().flatten().flatten() {
        let is_shared = key(template).is_some_and(|key| owners[&key] > 1);
        let judgement = &mut template.verdict.judgement;
        // The one that is not applied is NonCompliant too.
        if is_shared && judgement.compliance != Compliance::NonCompliant {
            judgement.cast_doubt("another policy has a template of this name, and one loses");
        }
    }
}
