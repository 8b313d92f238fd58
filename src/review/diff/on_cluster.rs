//! How the hub sends one policy otherwise to one cluster: whether, with which action, and what.

use rustc_hash::FxHashSet;

use super::breakage::Breakage;
use super::effect::{Detail, Effect, EffectKind};
use super::situation::PolicyVersions;
use super::{content, kept_fields};
use crate::diagnostic::Sources;
use crate::fleet::delivery::{Replica, ReplicaTemplate};
use crate::fleet::placement::Placing;
use crate::fleet::simulation::{AFTER, BEFORE, Routing, Situation, Targets};

pub(super) struct EffectFinder<'a> {
    versions: &'a PolicyVersions<'a>,
    breakage: Breakage<'a>,
    has_inventory: bool,
}

impl<'a> EffectFinder<'a> {
    pub fn new(
        versions: &'a PolicyVersions<'a>,
        has_inventory: bool,
        sources: &'a Sources,
    ) -> Self {
        Self {
            versions,
            breakage: Breakage::new([BEFORE, AFTER].map(|side| versions.policy(side)), sources),
            has_inventory,
        }
    }

    /// An effect is certain if it follows from every way in which the cluster may get the policy.
    pub fn of(&mut self, situation: &Situation, doubt: &str) -> Vec<Effect> {
        let mut outcomes = Vec::new();
        for placings in possibilities(situation.routing) {
            outcomes.push(self.of_placings(placings, situation));
        }
        if outcomes.len() == 1 {
            return outcomes.remove(0);
        }
        // Without an inventory, the plan is about a cluster that gets the policy in the plain way.
        let deciding = if self.has_inventory {
            outcomes.len()
        } else {
            1
        };
        let sets: Vec<FxHashSet<&Effect>> = outcomes[..deciding]
            .iter()
            .map(FxHashSet::from_iter)
            .collect();
        let (mut effects, mut seen, mut has_doubt) = (Vec::new(), FxHashSet::default(), false);
        for effect in outcomes.iter().flatten().filter(|it| seen.insert(*it)) {
            if sets.iter().all(|set| set.contains(effect)) {
                effects.push(effect.clone());
                continue;
            }
            has_doubt = true;
            if self.has_inventory && !effect.kind.is_move() && effect.kind != EffectKind::Keeps {
                effects.push(effect.clone().unless(Some("")));
            }
        }
        if has_doubt {
            effects.push(Effect::of_unknown_placement(doubt));
        }
        effects
    }

    fn of_placings(&mut self, placings: [Placing; 2], situation: &Situation) -> Vec<Effect> {
        let versions = self.versions;
        let [old, new] = [BEFORE, AFTER].map(|side| {
            let received = situation.received[side].as_ref()?;
            let policy = versions
                .policy(side)
                .filter(|_| !placings[side].is_absent())?;
            Some(Replica::new(policy, placings[side], received))
        });
        let (old, new) = (old.as_ref(), new.as_ref());
        if let (Some(old), Some(new)) = (old, new)
            && !versions.is_edited
            && versions.managed_input.is_none()
            && is_same(old, new)
        {
            return Vec::new();
        }
        let mut effects = moves(old, new);
        let Some(new) = new else {
            return effects;
        };
        effects.extend(self.breakage.find(old, new));
        for template in &new.templates {
            if let Some(earlier) = old.and_then(|old| old.named(template.object.name())) {
                effects.extend(kept_fields::of_edited_entries(earlier, template));
            }
        }
        if let Some(old) = old {
            let has_gap = effects
                .iter()
                .any(|effect| effect.kind == EffectKind::Empties);
            effects.extend(content::changes(versions, old, new, has_gap));
        }
        effects
    }
}

/// The pairs of known placings that may be true. There is one, unless a placing is undetermined.
fn possibilities(routing: Routing) -> Vec<[Placing; 2]> {
    let mut pairs = Vec::new();
    for before in alternatives(routing.placings[BEFORE]) {
        for after in alternatives(routing.placings[AFTER]) {
            let can_leave = routing.may_leave || routing.placings[AFTER].is_absent();
            if before == after || (routing.may_move && (can_leave || !after.is_absent())) {
                pairs.push([before, after]);
            }
        }
    }
    pairs
}

/// The known placings that one stands for, the plainest first.
fn alternatives(placing: Placing) -> Vec<Placing> {
    let mut all = Vec::new();
    if placing.is_placed != Ok(false) {
        if placing.is_enforced_by_binding != Ok(true) {
            all.push(Placing::PLAIN);
        }
        if placing.is_enforced_by_binding != Ok(false) {
            all.push(Placing::ENFORCED);
        }
    }
    if placing.is_placed != Ok(true) {
        all.push(Placing::ABSENT);
    }
    all
}

/// A quick answer for the many clusters that a changed value does not reach.
fn is_same(old: &Replica, new: &Replica) -> bool {
    let mut pairs = old.templates.iter().zip(&new.templates);
    old.placing == new.placing
        && pairs.all(|(old, new)| {
            new.received.hub.doubt().is_none() && old.received.hub == new.received.hub
        })
}

fn moves(old: Option<&Replica>, new: Option<&Replica>) -> Vec<Effect> {
    let plain = |kind| Effect::new(kind, "", Detail::None);
    let Some(new) = new else {
        return Vec::from_iter(old.map(|_| plain(EffectKind::Leaves)));
    };
    let mut effects = Vec::new();
    let named = |kind, it: &ReplicaTemplate| Effect::new(kind, "", Detail::Text(it.title()));
    let (mut starting, mut stopping) = (Vec::new(), Vec::new());
    // The objects of a template that is renamed were enforced before too.
    let mut enforced = FxHashSet::default();
    for template in old.iter().flat_map(|it| &it.templates) {
        if template.may_be_enforced() && new.named(template.object.name()).is_none() {
            enforced.extend(holdings(template));
        }
    }
    for template in &new.templates {
        let earlier = old.and_then(|old| old.named(template.object.name()));
        let is_renamed =
            || !enforced.is_empty() && holdings(template).iter().all(|it| enforced.contains(it));
        match (
            earlier.map_or_else(is_renamed, ReplicaTemplate::may_be_enforced),
            template.may_be_enforced(),
        ) {
            (false, true) => starting.push(template),
            (true, false) => stopping.push(template),
            _ => {}
        }
    }
    let (was_enforced, is_enforced) = (
        old.is_some_and(Replica::may_be_enforced),
        new.may_be_enforced(),
    );
    let informs = if is_enforced {
        EffectKind::InformsInPart
    } else {
        EffectKind::Informs
    };
    for (kind, templates, is_whole) in [
        (
            EffectKind::Enforces,
            &starting,
            !was_enforced && is_enforced,
        ),
        (informs, &stopping, was_enforced && !is_enforced),
    ] {
        if is_whole || !templates.is_empty() {
            effects.push(plain(kind));
        }
        // The templates are named unless the change holds for all of them.
        if templates.len() < new.templates.len() {
            effects.extend(templates.iter().map(|it| named(kind, it)));
        }
    }
    if new.templates.iter().any(|it| it.is_enforced.is_err()) && !effects.is_empty() {
        let why = "Its `remediationAction` is a template whose result is not known.";
        effects = vec![Effect::new(EffectKind::Undetermined, why, Detail::None)];
        starting.retain(|it| it.is_enforced == Ok(true));
        effects.extend(starting.iter().map(|it| named(EffectKind::Enforces, it)));
    }
    if old.is_none() {
        effects.push(plain(EffectKind::Reaches));
        for template in &new.templates {
            let holds = |text| Effect::new(EffectKind::Reaches, "", Detail::Text(text));
            effects.extend(holdings(template).into_iter().map(holds));
        }
    }
    effects
}

fn holdings(template: &ReplicaTemplate) -> Vec<String> {
    let mut lines = Vec::new();
    for target in Targets::of(template).all {
        let verb = match (target.is_forbidden, &target.pattern) {
            (true, Some(_)) => "may forbid",
            (true, None) => "forbids",
            (false, _) => "holds",
        };
        lines.push(format!("{verb} {}", target.shown()));
    }
    if lines.is_empty() {
        lines.push(format!("holds {}", template.title()));
    }
    lines
}
