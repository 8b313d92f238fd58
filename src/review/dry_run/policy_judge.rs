//! One policy on some exports, as if its dependencies were met.

use std::sync::Arc;

use crate::diagnostic::{Finding, Sources};
use crate::fleet::compliance::{
    Compliance, Judgement, SecretFields, judge_by_catalog, judge_template,
};
use crate::fleet::delivery::{Findings, Replica, ReplicaTemplate, Surroundings, kept};
use crate::fleet::simulation::{Routing, Situation, reported_judgement};
use crate::fleet::snapshot::Export;
use crate::fleet::{Fleet, PolicyReach};
use crate::yaml::Text;

/// One policy on one cluster, whose situation has a judgement for each template.
pub(super) struct Delivered {
    pub situation: Situation,
    /// For each template.
    pub failures: Vec<Vec<Finding>>,
}

/// Resolves and judges one policy on one cluster after another.
pub(super) struct PolicyJudge<'a> {
    reach: &'a PolicyReach<'a>,
    pub findings: Findings<'a>,
    /// With the name of their cluster.
    pub secret_fields: Vec<(Text, SecretFields)>,
    results: kept::Slot,
    runaways: usize,
}

impl<'a> PolicyJudge<'a> {
    pub fn new(reach: &'a PolicyReach<'a>, fleet: &Fleet, sources: &'a Sources) -> Self {
        Self {
            reach,
            findings: Findings::new(reach.policy, sources, fleet.surroundings().shows_secrets),
            secret_fields: Vec::new(),
            results: kept::Slot::default(),
            runaways: 0,
        }
    }

    /// Each export comes with the index of its cluster.
    pub fn on(&mut self, exports: &[(usize, Arc<Export>)], fleet: &Fleet) -> Vec<Delivered> {
        let (policy, mut size, mut all) = (self.reach.policy, 0, Vec::new());
        let findings = &mut self.findings;
        let mut resolver = fleet.resolver(policy);
        resolver.runaways = self.runaways;
        for (index, export) in exports {
            let (cluster, placing) = (&fleet.clusters()[*index], self.reach.routes.placing(*index));
            let received = (!placing.is_absent()).then(|| resolver.on(cluster, Some(export)));
            let mut fields = SecretFields::default();
            for (position, written) in policy.templates().enumerate() {
                fields.add(written, received.as_ref().map(|it| &it[position]));
            }
            if !fields.is_empty() {
                self.secret_fields.push((cluster.name.clone(), fields));
            }
            let (mut judgements, mut failures) = (Vec::new(), Vec::new());
            if let Some(received) = &received {
                findings.add(received, &cluster.name);
                let replica = Replica::new(policy, placing, received);
                for template in &replica.templates {
                    judgements.push(judge(&replica, template, export, fleet.surroundings()));
                    failures.push(findings.failures(template.position, template.received));
                }
                // The verdicts keep what is written, and all else goes with these exports.
                if judgements.iter().any(|it| !it.writes.is_empty()) {
                    kept::count(received.size());
                } else {
                    size += received.size();
                    self.results.hold(size);
                }
            }
            let situation = Situation {
                routing: Routing::steady(placing),
                is_touched: true,
                has_other_data: false,
                received: [received.clone(), received],
                reported: None,
                judgements,
            };
            all.push(Delivered {
                situation,
                failures,
            });
        }
        self.runaways = resolver.runaways;
        all
    }
}

/// What is found of a template if its dependencies are met.
fn judge(
    replica: &Replica,
    template: &ReplicaTemplate,
    export: &Export,
    surroundings: Surroundings,
) -> Judgement {
    match replica.refusal(template) {
        Some(why) => Judgement::plain(Compliance::NonCompliant, why),
        None => reported_judgement(template, export)
            .or_else(|| judge_by_catalog(template.received, export, surroundings.shows_secrets))
            .unwrap_or_else(|| judge_template(template.received, export, surroundings)),
    }
}
