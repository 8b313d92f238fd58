//! What `diff` says to a person.

use std::collections::{BTreeMap, BTreeSet};

use super::field_lines::{field_lines, short_field_lines};
use super::hub_objects::{object_item, unsaid_items};
use super::outline::{Item, Outline, Section};
use super::shorten::shorten;
use super::text::{count, some_of};
use crate::fleet::snapshot::Cluster;
use crate::review::diff::{Detail, EffectGroup, EffectKind, Plan, PolicyPlan};

/// Text and Markdown name this many clusters in a list; JSON names all.
const MOST_NAMES: usize = 10;
/// If the clusters of a policy see more different things of one kind, a few stand for all.
const MOST_GROUPS: usize = 12;
const FEW: usize = 2;

pub struct Comparison<'a> {
    pub plan: Plan,
    /// `None` without an inventory.
    pub clusters: Option<&'a [Cluster]>,
    /// Whether text and Markdown show whole objects, however long the plan gets.
    pub is_full: bool,
}

impl Comparison<'_> {
    pub fn outline(&self) -> Outline {
        let section = |title, items| Section {
            title,
            is_folded: true,
            items,
        };
        let mut deletions = self.items(|it| it.kind.is_deletion() && it.is_certain);
        deletions.extend(self.items(|it| it.kind.is_deletion() && !it.is_certain));
        let on_hub = match self.is_full {
            true => self.plan.objects.iter().map(object_item).collect(),
            false => unsaid_items(&self.plan, FEW),
        };
        let mut idle = self.items(|it| it.kind == EffectKind::Keeps);
        idle.extend(self.by_cause(EffectKind::Unplaced));
        let mut sections = vec![
            Section {
                is_folded: false,
                ..section("Deletions", deletions)
            },
            section(
                "What breaks",
                self.items(|it| it.kind.is_break() || it.kind == EffectKind::StillFails),
            ),
            section("Undetermined", self.doubts()),
            section("What changes", self.items(|it| it.kind.is_change())),
            section(
                "What enforcing writes",
                self.items(|it| it.kind == EffectKind::Writes),
            ),
            section(
                "What turns NonCompliant",
                self.items(|it| it.kind == EffectKind::Violated),
            ),
            section("What will not happen", idle),
            section("On the hub", on_hub),
        ];
        for section in &mut sections {
            section.items.sort_by(|a, b| a.build.cmp(&b.build));
            if !self.is_full {
                shorten(section);
            }
        }
        Outline {
            sections,
            summary: self.summary() + &self.broken_builds(),
        }
    }

    fn items(&self, is_wanted: impl Fn(&EffectGroup) -> bool) -> Vec<Item> {
        let mut items = Vec::new();
        for policy in &self.plan.policies {
            let alike =
                |a: &EffectGroup, b: &EffectGroup| (a.kind, a.is_certain) == (b.kind, b.is_certain);
            for groups in policy.groups.chunk_by(alike) {
                if !is_wanted(&groups[0]) {
                    continue;
                }
                let shown = if self.is_full || groups.len() <= MOST_GROUPS {
                    groups.len()
                } else {
                    FEW
                };
                let unsaid = groups[..shown]
                    .iter()
                    .filter(|it| self.is_full || !is_said_elsewhere(policy, it));
                items.extend(unsaid.map(|it| self.item(policy, it)));
                items.extend(self.sum_of(policy, &groups[shown..]));
            }
        }
        items
    }

    fn item(&self, policy: &PolicyPlan, group: &EffectGroup) -> Item {
        let mut lines = Vec::new();
        for detail in &group.details {
            match detail {
                Detail::Object(name) if group.kind.is_deletion() => lines.push(format!("- {name}")),
                Detail::Object(name) => lines.push(format!("{name} stays")),
                Detail::Field(field) if self.is_full => lines.extend(field_lines(&field.change)),
                Detail::Field(field) => lines.extend(short_field_lines(&field.change)),
                Detail::Text(text) => lines.push(text.clone()),
                Detail::None => {}
            }
        }
        if group.kind == EffectKind::Reaches {
            lines.sort_by_key(|it| it.starts_with("holds"));
        }
        Item {
            reason: group.reason.clone(),
            lines,
            ..self.headed(policy, group, &group.clusters)
        }
    }

    /// One item for many groups, which tells where they differ but not how.
    fn sum_of(&self, policy: &PolicyPlan, groups: &[EffectGroup]) -> Option<Item> {
        let clusters = BTreeSet::from_iter(groups.iter().flat_map(|it| &it.clusters).copied());
        let mut places = BTreeSet::new();
        for detail in groups.iter().flat_map(|group| &group.details) {
            places.insert(match detail {
                Detail::Object(name) => format!("- {name}"),
                Detail::Field(field) => format!("@ {}", field.change.place),
                Detail::Text(text) => text.clone(),
                Detail::None => continue,
            });
        }
        let mut lines = Vec::from_iter(places);
        if lines.len() > MOST_NAMES / 2 {
            let more = lines.split_off(MOST_NAMES / 2).len();
            lines.push(format!("and {more} more"));
        }
        let ways = count(groups.len(), "further way");
        Some(Item {
            reason: format!("It does so in {ways}, which `--full` shows."),
            lines,
            ..self.headed(policy, groups.first()?, &Vec::from_iter(clusters))
        })
    }

    fn headed(&self, policy: &PolicyPlan, group: &EffectGroup, clusters: &[usize]) -> Item {
        let (mut predicate, preposition) = verb(group);
        if self.clusters.is_some() {
            predicate += &format!("{preposition} {}", count(clusters.len(), "cluster"));
        } else if preposition.is_empty() {
            predicate += " its clusters";
        }
        match group.kind {
            EffectKind::Reaches
                if policy
                    .groups
                    .iter()
                    .any(|it| enforces_on_arrival(it, group)) =>
            {
                predicate += ", where it is enforced"
            }
            EffectKind::ChangesEnforced => predicate += ", where it is enforced",
            EffectKind::Changes if policy.has_wave => {
                predicate += ", where it informs until TALM enforces it"
            }
            // Without an inventory, a binding may still enforce it.
            EffectKind::Changes if self.clusters.is_some() => {
                predicate += ", where it only informs"
            }
            _ => {}
        }
        Item {
            subject: policy.shown_name(),
            build: policy.build.clone(),
            predicate,
            names: self.names(clusters),
            ..Item::default()
        }
    }

    fn names(&self, indexes: &[usize]) -> String {
        let clusters = self.clusters.unwrap_or_default();
        let names = indexes.iter().map(|&index| clusters[index].name.as_str());
        some_of(names, MOST_NAMES)
    }

    /// An item for each cause, however many policies it holds for.
    fn by_cause(&self, kind: EffectKind) -> Vec<Item> {
        let mut causes: BTreeMap<_, (Vec<String>, BTreeSet<usize>)> = BTreeMap::new();
        for policy in &self.plan.policies {
            for group in policy.groups.iter().filter(|it| it.kind == kind) {
                let (policies, clusters) =
                    causes.entry((&*policy.build, &*group.reason)).or_default();
                policies.push(policy.shown_name());
                clusters.extend(&group.clusters);
            }
        }
        let mut items = Vec::new();
        for ((build, reason), (policies, clusters)) in causes {
            let clusters = Vec::from_iter(clusters);
            items.push(Item {
                subject: some_of(policies.iter().map(String::as_str), MOST_NAMES),
                predicate: self.on_clusters(clusters.len()).trim().into(),
                names: self.names(&clusters),
                reason: reason.into(),
                build: build.into(),
                ..Item::default()
            });
        }
        items
    }

    fn doubts(&self) -> Vec<Item> {
        // A doubt about the hub can touch every policy, so it goes before those about single ones.
        let mut items = Vec::from_iter(self.plan.doubts.iter().map(|doubt| Item {
            subject: doubt.clone(),
            ..Item::default()
        }));
        items.extend(self.by_cause(EffectKind::Undetermined));
        items
    }

    fn on_clusters(&self, number: usize) -> String {
        match self.clusters {
            Some(_) if number > 0 => format!(" on {}", count(number, "cluster")),
            _ => String::new(),
        }
    }

    fn broken_builds(&self) -> String {
        let names = self.plan.broken_builds.iter().map(String::as_str);
        match some_of(names, FEW) {
            names if self.plan.broken_builds.is_empty() => names,
            names => format!(" Left out, as unchanged and failing in both versions: {names}."),
        }
    }

    fn summary(&self) -> String {
        if self.plan.is_empty() {
            return "No differences.".into();
        }
        let clauses = [
            self.deletion_clause("deletes", true),
            self.deletion_clause("may delete", false),
            self.policy_clause("breaks", |it| it.kind.is_break() && it.is_certain),
            self.policy_clause("may break", |it| it.kind.is_break() && !it.is_certain),
            self.policy_clause("still breaks", |it| it.kind == EffectKind::StillFails),
            self.policy_clause("removes", |it| {
                it.kind == EffectKind::Leaves && it.is_certain
            }),
            self.policy_clause("changes", |it| {
                it.kind.is_change() && it.kind != EffectKind::Leaves && it.is_certain
            }),
            self.policy_clause("is undetermined for", EffectGroup::is_undetermined),
        ];
        let clauses = Vec::from_iter(clauses.into_iter().flatten());
        let mut text = format!("{} changed.", count(self.plan.objects.len(), "object"));
        match clauses.split_last() {
            Some((only, [])) => text += &format!(" This {only}."),
            Some((last, others)) => text += &format!(" This {} and {last}.", others.join(", ")),
            None if !self.plan.has_effects() && self.clusters.is_some() => {
                text += " Every cluster gets the same policies as before.";
            }
            None => {}
        }
        let groups = self.plan.policies.iter().flat_map(|it| &it.groups);
        match groups.filter(|it| it.kind == EffectKind::Unplaced).count() {
            0 => {}
            1 => text += " A changed policy is sent nowhere.",
            number => text += &format!(" {number} changed policies are sent nowhere."),
        }
        if self.clusters.is_none() {
            text += " Without `--inventory`, the clusters are undetermined.";
        } else if !self.plan.doubts.is_empty() {
            text += " What some of the changes do is undetermined.";
        }
        text
    }

    fn deletion_clause(&self, verb: &str, is_certain: bool) -> Option<String> {
        let (mut objects, mut clusters) = (BTreeSet::new(), BTreeSet::<usize>::new());
        let (mut is_found, mut is_countable) = (false, true);
        for group in self.plan.policies.iter().flat_map(|it| &it.groups) {
            if group.kind.is_deletion() && group.is_certain == is_certain {
                is_found = true;
                is_countable &= !group.details.is_empty();
                objects.extend(group.objects());
                clusters.extend(&group.clusters);
            }
        }
        let objects = if is_countable && objects.iter().all(|it| it.is_one_object()) {
            count(objects.len(), "object")
        } else {
            "an unknown number of objects".into()
        };
        is_found.then(|| format!("{verb} {objects}{}", self.on_clusters(clusters.len())))
    }

    fn policy_clause(&self, verb: &str, test: impl Fn(&EffectGroup) -> bool) -> Option<String> {
        let (mut policies, mut clusters) = (0, BTreeSet::new());
        for policy in &self.plan.policies {
            if policy.groups.iter().any(&test) {
                policies += 1;
                clusters.extend(policy.clusters(&test));
            }
        }
        let on_clusters = self.on_clusters(clusters.len());
        (policies > 0).then(|| format!("{verb} {}{on_clusters}", count(policies, "policy")))
    }
}

fn enforces_on_arrival(group: &EffectGroup, arrival: &EffectGroup) -> bool {
    (group.kind, arrival.kind) == (EffectKind::Enforces, EffectKind::Reaches)
        && group.details.is_empty()
        && (group.is_certain, &group.clusters) == (arrival.is_certain, &arrival.clusters)
}

/// Whether another item of the policy has all that a group tells.
fn is_said_elsewhere(policy: &PolicyPlan, group: &EffectGroup) -> bool {
    let mut others = policy.groups.iter();
    match group.kind {
        EffectKind::Enforces => others.any(|it| enforces_on_arrival(group, it)),
        // The object is as the old version has it, so it changes just as the policy does.
        EffectKind::Writes => others
            .filter(|it| it.kind == EffectKind::ChangesEnforced)
            .take(FEW)
            .any(|changes| {
                let lines = |detail: &Detail| match detail {
                    Detail::Field(field) => Some(field_lines(&field.change)),
                    _ => None,
                };
                let changed = BTreeSet::from_iter(changes.details.iter().filter_map(lines));
                group
                    .details
                    .iter()
                    .all(|it| lines(it).is_some_and(|it| changed.contains(&it)))
            }),
        _ => false,
    }
}

/// What a policy does, and the word that joins that to its clusters.
fn verb(group: &EffectGroup) -> (String, &'static str) {
    let (certain, possible, preposition) = match group.kind {
        EffectKind::Prunes => ("PRUNES objects", "prune objects", " on"),
        EffectKind::Deletes => ("DELETES objects", "delete objects", " on"),
        EffectKind::Fails => ("FAILS", "fail", " on"),
        EffectKind::Empties => ("goes empty", "go empty", " on"),
        EffectKind::Waits => ("is held back", "be held back", " on"),
        EffectKind::StillFails => ("still FAILS", "still fail", " on"),
        EffectKind::Fights => ("never comes to rest", "never come to rest", " on"),
        EffectKind::Unenforceable => ("cannot be enforced", "not be enforceable", " on"),
        EffectKind::Violated => ("turns NonCompliant", "turn NonCompliant", " on"),
        EffectKind::Writes => ("writes", "write", " on"),
        EffectKind::Leaves => ("leaves", "leave", ""),
        EffectKind::Enforces => ("turns to enforce", "turn to enforce", " on"),
        EffectKind::Reaches => ("reaches", "reach", ""),
        EffectKind::Informs => ("turns to inform", "turn to inform", " on"),
        EffectKind::InformsInPart => ("turns in part to inform", "turn in part to inform", " on"),
        EffectKind::Starts => ("is no longer held back", "stop being held back", " on"),
        EffectKind::ChangesEnforced | EffectKind::Changes => ("changes", "change", " on"),
        EffectKind::Keeps => ("leaves something behind", "leave something behind", " on"),
        _ => ("is undetermined", "be undetermined", " on"),
    };
    if group.is_certain {
        (certain.into(), preposition)
    } else {
        (format!("may {possible}"), preposition)
    }
}
