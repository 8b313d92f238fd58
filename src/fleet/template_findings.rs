//! What goes wrong in one policy's Go templates, on every cluster that gets it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::delivery::Findings;
use super::model::Fleet;
use super::reach::{Mode, PolicyReach};
use crate::diagnostic::{Diagnostic, Sources};
use crate::yaml::Text;

/// Why a policy's result on some clusters is not known.
#[derive(Serialize)]
pub struct Doubt {
    pub policy: String,
    pub reason: String,
    pub clusters: Vec<Text>,
}

impl Fleet<'_> {
    /// The findings on a policy's templates, and what stays undetermined.
    pub(crate) fn template_findings(
        &self,
        reach: &PolicyReach,
        sources: &Sources,
    ) -> (Vec<Diagnostic>, Vec<Doubt>) {
        let (policy, clusters) = (reach.policy, self.clusters());
        let mut resolver = self.resolver(policy);
        let mut findings = Findings::new(policy, sources, self.surroundings().shows_secrets);
        let on_any = resolver.on_any();
        findings.add_for_any(&on_any);
        let mut doubts: BTreeMap<String, Vec<Text>> = BTreeMap::new();
        if clusters.is_empty() && on_any.iter().any(|each| each.managed_doubt().is_some()) {
            let why = "templates read data that only `--inventory` and `--spoke` give";
            doubts.insert(why.into(), Vec::new());
        }
        drop(on_any);
        for (cluster, mode) in clusters.iter().zip(&reach.modes) {
            if *mode == Mode::Absent {
                continue;
            }
            let received = resolver.on(cluster, self.snapshot.spoke(cluster).as_deref());
            findings.add(&received, &cluster.name);
            let hub_doubt = received.iter().find_map(|template| template.hub.doubt());
            let own_doubt = || {
                received
                    .iter()
                    .find_map(|template| template.managed_doubt())
            };
            if let Some(why) = hub_doubt.or_else(own_doubt) {
                let clusters = doubts.entry(why.into()).or_default();
                clusters.push(cluster.name.clone());
            }
        }
        let mut diagnostics = findings.finish();
        if (0..clusters.len()).any(|index| reach.routes.placing(index).is_placed.is_err()) {
            for diagnostic in diagnostics
                .iter_mut()
                .filter(|each| !each.details.clusters.is_empty())
            {
                let help = diagnostic.help.get_or_insert_default();
                *help += "; whether each of these clusters gets the policy is undetermined";
            }
        }
        let doubts = doubts.into_iter().map(|(reason, clusters)| Doubt {
            policy: policy.full_name(),
            reason,
            clusters,
        });
        (diagnostics, doubts.collect())
    }
}
