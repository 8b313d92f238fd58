//! The objects that a change deletes from a cluster, and those that it leaves behind.

use std::cell::OnceCell;

use super::effect::{Detail, Effect, EffectKind};
use super::waiting::{Gate, Gates};
use crate::api::ocm::configuration_policy::Pruning;
use crate::fleet::delivery::{Replica, ReplicaTemplate};
use crate::fleet::simulation::target::{Inclusion, TargetObject};
use crate::fleet::simulation::targets::Targets;

const ACTION_UNKNOWN: &str = "Whether it is enforced depends on a template.";

/// One policy on one cluster.
struct Deletions<'a> {
    old: Option<&'a Replica<'a>>,
    new: Option<&'a Replica<'a>>,
    gates: &'a Gates,
    has_other_data: bool,
    /// The objects of all new templates.
    still_managed: OnceCell<Targets>,
    effects: Vec<Effect>,
}

/// `has_other_data` says that the hub templates may read other data than before.
pub(super) fn deletions(
    [old, new]: [Option<&Replica>; 2],
    gates: &Gates,
    has_other_data: bool,
) -> Vec<Effect> {
    let mut deletions = Deletions {
        old,
        new,
        gates,
        has_other_data,
        still_managed: OnceCell::new(),
        effects: Vec::new(),
    };
    deletions.find();
    deletions.effects
}

impl Deletions<'_> {
    fn find(&mut self) {
        // With a repeated name the add-on leaves the cluster as it is.
        if self.new.is_some_and(|new| new.repeated_name().is_some()) {
            return;
        }
        let mut forbidden = Targets::default();
        let mut running = Vec::new();
        if let Some(old) = self.old {
            let is_running =
                |it: &&ReplicaTemplate| !it.fails_on_hub() && !self.gates.was_closed(it.position);
            running.extend(old.templates.iter().filter(is_running));
            if old.templates.is_empty() && self.new.is_none() {
                let reason = "The policy leaves. It is in neither the sources nor the inventory, \
                              so whether it prunes is not known.";
                let effect = Effect::new(EffectKind::Prunes, "", Detail::None);
                self.effects.push(effect.unless(Some(reason)));
            }
        }
        for template in running {
            let targets = Targets::of(template);
            self.pruned_from(template, &targets);
            for target in targets.all {
                if target.is_forbidden && template.is_enforced == Ok(true) {
                    forbidden.push(target);
                }
            }
        }
        for template in self.new.into_iter().flat_map(|new| &new.templates) {
            self.forbidden_by(template, &forbidden);
        }
    }

    fn pruned_from(&mut self, old: &ReplicaTemplate, targets: &Targets) {
        let Some(copy) = self.new else {
            return self.withdraw(old, targets, "The policy leaves.", None);
        };
        let Some(new) = copy.named(old.object.name()) else {
            let cause = format!("Its {} is removed or renamed.", old.title());
            let doubt = "The add-on may leave it while the policy has no template at all.";
            return self.withdraw(
                old,
                targets,
                &cause,
                copy.templates.is_empty().then_some(doubt),
            );
        };
        match self.gates.after(new.position) {
            Gate::Closed(why) => {
                let cause = format!("It waits for {why}, so the add-on removes it.");
                return self.withdraw(old, targets, &cause, None);
            }
            Gate::MayClose(why) if prunes(old) => {
                let cause = format!("It waits for {why}.");
                let doubt = "The add-on removes it whenever that is not met.";
                self.withdraw(old, targets, &cause, Some(doubt));
            }
            _ => {}
        }
        // The add-on switches pruning off before it removes a template that fails on the hub.
        if !new.fails_on_hub() && new.may_be_enforced() && new.configuration().is_some() {
            self.dropped(old, targets, new);
        }
    }

    /// The template is deleted from the cluster as it was.
    fn withdraw(
        &mut self,
        old: &ReplicaTemplate,
        targets: &Targets,
        cause: &str,
        doubt: Option<&str>,
    ) {
        if prunes(old) {
            let doubt = doubt.or(self.gates.doubt_of_running(old.position));
            for target in &targets.all {
                let by_pattern = target.pattern.as_ref().map(|pattern| pattern.doubt);
                self.prune(target, [old, old], cause, doubt.or(by_pattern));
            }
        } else if old.is_enforced == Ok(true) && old.configuration().is_some() {
            for target in &targets.all {
                self.keep(target);
            }
        }
    }

    /// The template stays, and its new version decides on the objects that it no longer has.
    fn dropped(&mut self, old: &ReplicaTemplate, targets: &Targets, new: &ReplicaTemplate) {
        let kept = Targets::of(new);
        if kept.has_failed {
            return;
        }
        let refusal = "One of its entries is refused, which may stop the pruning.";
        for target in &targets.all {
            let mut cause = "It no longer has these objects.";
            let doubt = match kept.include(target, self.has_other_data) {
                Inclusion::All => continue,
                // One line stands for all that a raw template may no longer give.
                Inclusion::Unknown(_)
                    if targets.is_open_ended() && kept.has_pattern_named_as(target) =>
                {
                    continue;
                }
                Inclusion::Unknown(doubt) => {
                    cause = "It may no longer have these objects.";
                    Some(doubt)
                }
                Inclusion::InAnotherVersion if !prunes(new) => continue,
                Inclusion::InAnotherVersion => {
                    cause = "Their `apiVersion` changes, which the controller takes for a rename.";
                    None
                }
                Inclusion::None => kept.has_refused_entry.then_some(refusal),
            };
            if prunes(new) {
                self.prune(target, [old, new], cause, doubt);
            } else if doubt.is_none() && new.is_enforced == Ok(true) {
                self.keep(target);
            }
        }
    }

    /// `pruner` is the version of the template whose settings count.
    fn prune(
        &mut self,
        target: &TargetObject,
        [old, pruner]: [&ReplicaTemplate; 2],
        cause: &str,
        doubt: Option<&str>,
    ) {
        let was_kept_away =
            target.is_forbidden && !target.is_only_matched && old.is_enforced == Ok(true);
        let by_setting = match pruning(pruner) {
            _ if was_kept_away => return,
            Pruning::IfCreated if target.is_forbidden || target.is_only_matched => return,
            Pruning::IfCreated => Some("`DeleteIfCreated` takes only what the policy created."),
            Pruning::Unknown => Some("Its `pruneObjectBehavior` is a template."),
            _ if pruner.is_enforced.is_err() => Some(ACTION_UNKNOWN),
            _ => None,
        };
        let effect = Effect::new(EffectKind::Prunes, cause, Detail::Object(target.shown()));
        self.effects.push(effect.unless(doubt).unless(by_setting));
    }

    fn keep(&mut self, target: &TargetObject) {
        if target.is_forbidden || target.is_only_matched {
            return;
        }
        // An object that only moves to another template of the policy is still managed.
        let managed = self.still_managed.get_or_init(|| {
            let mut managed = Targets::default();
            for template in self.new.iter().flat_map(|new| &new.templates) {
                for target in Targets::of(template).all {
                    managed.push(target);
                }
            }
            managed
        });
        if managed.include(target, false) == Inclusion::All {
            return;
        }
        let reason = "Without `pruneObjectBehavior`, an object stays when a policy lets go of it.";
        let detail = Detail::Object(target.shown());
        self.effects
            .push(Effect::new(EffectKind::Keeps, reason, detail));
    }

    /// `earlier` has what the policy kept off the cluster already.
    fn forbidden_by(&mut self, new: &ReplicaTemplate, earlier: &Targets) {
        let gate = self.gates.after(new.position);
        if new.fails_on_hub() || !new.may_be_enforced() || matches!(gate, Gate::Closed(_)) {
            return;
        }
        for target in Targets::of(new).all {
            if !target.is_forbidden || target.is_only_matched {
                continue;
            }
            let by_dependency = self.gates.doubt_of_starting(new.position);
            let doubt = match earlier.include(&target, self.has_other_data) {
                Inclusion::All | Inclusion::InAnotherVersion => {
                    if !self.gates.may_open(new.position) {
                        continue;
                    }
                    Some("What it waits for changes, so it may now be applied.")
                }
                Inclusion::Unknown(doubt) => Some(doubt),
                Inclusion::None if new.is_enforced.is_err() => Some(ACTION_UNKNOWN),
                Inclusion::None => by_dependency,
            };
            let reason = "It enforces `mustnothave`.";
            let effect = Effect::new(EffectKind::Deletes, reason, Detail::Object(target.shown()));
            self.effects.push(effect.unless(doubt));
        }
    }
}

fn pruning(template: &ReplicaTemplate) -> Pruning {
    template
        .configuration()
        .map_or(Pruning::None, |it| it.pruning())
}

fn prunes(template: &ReplicaTemplate) -> bool {
    template.may_be_enforced() && pruning(template) != Pruning::None
}
