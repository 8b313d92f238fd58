//! Policy sets and their members.

use rustc_hash::FxHashMap;

use super::context::ResolveContext;
use super::placement::destination;
use crate::diagnostic::Spanned;
use crate::generate::config::model::{Destination, Policy, PolicySetConfig};
use crate::generate::config::raw::{self, flag};
use crate::yaml::Text;

/// The declared sets, then those that policies only name.
pub(super) fn sets(
    context: &mut ResolveContext,
    declared: &[Spanned<raw::PolicySet>],
    defaults: &raw::SetOptions,
    policy_defaults: &Destination,
    policies: &[Policy],
) -> Vec<PolicySetConfig> {
    let is_placed = flag(&defaults.generate_policy_set_placement).unwrap_or(true);
    let inherited = destination(context, &defaults.placements, &Destination::default(), true)
        .for_children(policy_defaults);
    let mut sets = Vec::new();
    for raw in declared {
        sets.extend(declared_set(context, raw, &inherited, is_placed));
    }
    let undeclared = destination(context, &raw::Placements::default(), &inherited, is_placed);
    add_members(&mut sets, policies, &undeclared);
    for set in &mut sets {
        context.check_name(&set.name, "policy set");
        set.members.sort_by(|a, b| a.value.cmp(&b.value));
        set.members.dedup();
    }
    sets
}

fn declared_set(
    context: &mut ResolveContext,
    raw: &Spanned<raw::PolicySet>,
    inherited: &Destination,
    is_placed_by_default: bool,
) -> Option<PolicySetConfig> {
    let switch = flag(&raw.options.generate_policy_set_placement);
    let is_placed = switch.unwrap_or(is_placed_by_default);
    let destination = destination(context, &raw.options.placements, inherited, is_placed);
    let name = context.required(&raw.name, raw.span, "name")?;
    let members = raw.policies.clone().unwrap_or_default();
    for member in &members {
        context.check_name(member, "policy");
    }
    Some(PolicySetConfig {
        name,
        description: raw.description.clone().unwrap_or_default().value,
        members,
        is_declared: true,
        destination,
    })
}

/// Puts each policy into the sets that it names. One that is not declared goes to `destination`.
fn add_members(sets: &mut Vec<PolicySetConfig>, policies: &[Policy], destination: &Destination) {
    let mut index_of = FxHashMap::default();
    for (index, set) in sets.iter().enumerate() {
        index_of.insert(set.name.value.clone(), index);
    }
    for policy in policies {
        for name in policy.options.sets.iter() {
            let index = *index_of.entry(name.value.clone()).or_insert(sets.len());
            if index == sets.len() {
                sets.push(PolicySetConfig {
                    name: name.clone(),
                    description: Text::default(),
                    members: Vec::new(),
                    is_declared: false,
                    destination: destination.clone(),
                });
            }
            sets[index].members.push(policy.name.clone());
        }
    }
}
