//! Policy sets and their members.

use rustc_hash::FxHashMap;

use super::context::Context;
use super::placement::destination;
use crate::config::model::{Destination, Policy, PolicySet};
use crate::config::raw::{self, flag, given};
use crate::diagnostic::Spanned;

/// The declared sets, then those that policies only name.
pub(super) fn sets(
    context: &mut Context,
    declared: &[Spanned<raw::PolicySet>],
    defaults: &raw::SetOptions,
    policy_defaults: &Destination,
    policies: &[Policy],
) -> Vec<PolicySet> {
    let is_placed = flag(&defaults.generate_policy_set_placement).unwrap_or(true);
    let inherited = destination(context, &defaults.placements, &Destination::default(), true)
        .for_children(policy_defaults);
    let mut sets = Vec::new();
    for raw in declared {
        let is_placed = flag(&raw.options.generate_policy_set_placement).unwrap_or(is_placed);
        let destination = destination(context, &raw.options.placements, &inherited, is_placed);
        let Some(name) = context.required(&raw.name, raw.span, "name") else {
            continue;
        };
        let description = given(&raw.description)
            .map(|text| text.value.clone())
            .unwrap_or_default();
        let members = raw.policies.clone().unwrap_or_default();
        members
            .iter()
            .for_each(|member| context.check_name(member, "policy"));
        sets.push(PolicySet {
            name,
            description,
            members,
            is_declared: true,
            destination,
        });
    }
    let mut index_of: FxHashMap<_, _> = sets
        .iter()
        .enumerate()
        .map(|(index, set)| (set.name.value.clone(), index))
        .collect();
    for policy in policies {
        for name in policy.options.sets.iter() {
            let index = *index_of.entry(name.value.clone()).or_insert(sets.len());
            if index == sets.len() {
                let destination =
                    destination(context, &raw::Placements::default(), &inherited, is_placed);
                let (description, members) = Default::default();
                sets.push(PolicySet {
                    name: name.clone(),
                    description,
                    members,
                    is_declared: false,
                    destination,
                });
            }
            sets[index].members.push(policy.name.clone());
        }
    }
    for set in &mut sets {
        context.check_name(&set.name, "policy set");
        set.members.sort_by(|a, b| a.value.cmp(&b.value));
        set.members.dedup();
    }
    sets
}
