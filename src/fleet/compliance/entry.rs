//! One entry of `object-templates`: which live objects it meets, by name, selector or likeness.

use rustc_hash::FxHashMap;

use super::judgement::{Compliance, Judgement, Related, ShownObject};
use super::object::Inspection;
use super::withheld::at_best;
use crate::api::kube::object::Identity;
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::api::secret;
use crate::fleet::controller::{Capacity, WantedObject};
use crate::fleet::delivery::{Entry, matching, missed};
use crate::template::{Lookup, Miss, ObjectKind, Outcome, Stored};
use crate::work;
use crate::yaml::Node;

/// Fewer are judged sooner than threads are started.
const MANY_OBJECTS: usize = 500;

/// Judges the objects that an entry has been resolved to. The compliance and the reason of the
/// result are about the entry as a whole; each related object has its own.
pub(super) fn judge_entry(
    resolved: &Entry,
    cluster: &(dyn Lookup + Sync),
    shows_secrets: bool,
) -> Judgement {
    let entry = ObjectTemplate(&resolved.template);
    let objects = match &resolved.objects {
        Outcome::Done(objects) => objects,
        _ => &resolved.certain_objects,
    };
    let filtering_selector = entry
        .object_selector()
        .filter(|_| entry.is_must_not_have() && entry.object().name().is_empty());
    let has_copies = resolved.may_be_copied();
    // The loose check goes through a namespace in order, so that is the smallest piece of work.
    let pieces = Vec::from_iter(objects.chunk_by(|a, b| a.namespace() == b.namespace()));
    let threshold = if objects.len() < MANY_OBJECTS {
        usize::MAX
    } else {
        2
    };
    let parts = work::map(&pieces, threshold, |objects| {
        let mut inspection = Inspection {
            entry,
            cluster,
            shows_secrets,
            related: Vec::new(),
            writes: Vec::new(),
        };
        let trouble = match filtering_selector {
            Some(selector) => inspection.filtered(objects, selector),
            None => inspection.all(objects, has_copies),
        };
        (trouble, inspection.related, inspection.writes)
    });
    let first_trouble = parts.iter().find_map(|(trouble, ..)| trouble.as_ref());
    let mut judgement = first_trouble.map_or_else(|| of_trouble(&resolved.objects), of_trouble);
    for (_, mut related, mut writes) in parts {
        judgement.related.append(&mut related);
        judgement.writes.append(&mut writes);
    }
    let is_amiss = |related: &Related| related.compliance != Compliance::Compliant;
    if filtering_selector.is_some() && judgement.related.iter().any(is_amiss) {
        judgement.related.retain(is_amiss);
    }
    judgement
}

/// The controller reports a template that fails as a violation.
pub(super) fn of_trouble<T>(outcome: &Outcome<T>) -> Judgement {
    match outcome {
        Outcome::Done(_) => Judgement::default(),
        Outcome::Failed(failure) => Judgement::plain(Compliance::NonCompliant, &failure.message),
        Outcome::Undetermined(why) => Judgement::plain(Compliance::Undetermined, why),
    }
}

impl Inspection<'_> {
    /// An object that cannot be looked up does not keep the others from being judged.
    fn all(&mut self, objects: &[Node], has_copies: bool) -> Option<Outcome<()>> {
        let mut trouble = None;
        for wanted in objects {
            if let Err(miss) = self.one(wanted, has_copies) {
                trouble.get_or_insert_with(|| missed(miss, kind_of(wanted)));
            }
        }
        trouble
    }

    fn one(&mut self, wanted: &Node, has_copies: bool) -> Result<(), Miss> {
        let wanted = &self.scoped(wanted)?;
        let (kind, namespace) = (kind_of(wanted), wanted.namespace());
        if wanted.name().is_empty() {
            let all = self.cluster.list(kind, namespace)?;
            self.nameless(wanted, &all, has_copies);
        } else {
            let found = self.cluster.get(kind, namespace, wanted.name())?;
            self.named(wanted, found.map(Stored::to_update).as_ref());
        }
        Ok(())
    }

    fn scoped(&self, wanted: &Node) -> Result<Node, Miss> {
        if self.cluster.is_namespaced(kind_of(wanted))? {
            Ok(wanted.clone())
        } else {
            Ok(wanted.without_namespace())
        }
    }

    /// The objects of one namespace that a `mustnothave` selects, which are forbidden only if they
    /// match. For each, `determineDesiredObjects` (config-policy-controller after 0.19) takes a
    /// copy of its template through all that the selector finds there, even those that are skipped.
    fn filtered(&mut self, objects: &[Node], selector: &Node) -> Option<Outcome<()>> {
        let kind = kind_of(objects.first()?);
        let objects: Result<Vec<Node>, Miss> = objects.iter().map(|it| self.scoped(it)).collect();
        let objects = match objects {
            Ok(objects) => objects,
            Err(miss) => return Some(missed(miss, kind)),
        };
        let selected = match matching(self.cluster, kind, objects[0].namespace(), selector) {
            Outcome::Done(selected) => selected,
            trouble => return Some(trouble.map(drop)),
        };
        let names = selected.iter().map(|stored| stored.object.name());
        let positions: FxHashMap<&str, usize> = names.zip(0..).collect();
        let mut filter = Filter::new(self.entry, &objects[0], Capacity::Copied);
        // How many of the selected objects the filter has met.
        let mut met = 0;
        for wanted in &objects {
            let Some(&position) = positions.get(wanted.name()) else {
                self.relate(wanted, Compliance::Compliant, "does not match");
                continue;
            };
            if position < met || !filter.is_for(wanted) {
                (filter, met) = (Filter::new(self.entry, wanted, Capacity::Copied), 0);
            }
            if filter.template.can_carry() {
                for earlier in &selected[met..position] {
                    filter.matches(&earlier.object);
                }
            }
            met = position + 1;
            match filter.matches(&selected[position].object) {
                Some(true) => self.named(wanted, Some(&selected[position].to_update())),
                Some(false) => self.relate(wanted, Compliance::Compliant, "does not match"),
                None => self.may_match(wanted),
            }
        }
        None
    }

    fn may_match(&mut self, object: &Node) {
        let reason = format!("may match: {}", secret::WHY_WITHHELD);
        self.relate(object, Compliance::Undetermined, reason);
    }

    /// A template with neither a name nor a selector is never enforced. With `has_copies`, the
    /// namespace may get the decoded template or a copy, so a verdict must hold for both.
    fn nameless(&mut self, wanted: &Node, all: &[&Stored], has_copies: bool) {
        let start = self.related.len();
        self.search(wanted, all, Capacity::Decoded);
        if !has_copies || !WantedObject::of(self.entry, wanted).depends_on_capacity() {
            return;
        }
        let decoded = self.related.split_off(start);
        self.search(wanted, all, Capacity::Copied);
        let worst = |related: &[Related]| related.iter().map(|it| it.compliance).max();
        if worst(&decoded) != worst(&self.related[start..]) {
            self.related.truncate(start);
            let any = wanted.with_path(&["metadata", "name"], ShownObject::ANY);
            let reason = "may match: it depends on which namespace the controller takes first";
            self.relate(&any, Compliance::Undetermined, reason);
        }
    }

    fn search(&mut self, wanted: &Node, all: &[&Stored], capacity: Capacity) {
        let mut filter = Filter::new(self.entry, wanted, capacity);
        let (mut matching, mut doubtful) = (Vec::new(), Vec::new());
        for stored in all {
            match filter.matches(&stored.object) {
                Some(true) => matching.push(&stored.object),
                Some(false) => {}
                None => doubtful.push(&stored.object),
            }
        }
        let named = |name: &str| wanted.with_path(&["metadata", "name"], name);
        let is_forbidden = self.entry.is_must_not_have();
        match (&matching[..], is_forbidden) {
            ([], _) | ([_], false) if !doubtful.is_empty() => {
                for live in doubtful {
                    self.may_match(&named(live.name()));
                }
            }
            ([], true) => {
                let reason = "is absent, as it must be";
                self.relate(&named(ShownObject::ANY), Compliance::Compliant, reason);
            }
            ([], false) => {
                let reason = "is missing, and a template without a name creates nothing";
                self.relate(&named(ShownObject::ANY), Compliance::NonCompliant, reason);
            }
            ([live], false) => {
                let count = self.writes.len();
                self.existing(&filter.template, &named(live.name()), live);
                self.writes.truncate(count);
            }
            _ => {
                let (compliance, reason) = if is_forbidden {
                    (Compliance::NonCompliant, "matches, but must not")
                } else {
                    (Compliance::Compliant, "matches")
                };
                let subject = ShownObject::of(wanted, self.shows_secrets);
                for live in matching {
                    self.related.push(Related {
                        is_refused: false,
                        subject: ShownObject {
                            name: live.name().into(),
                            ..subject.clone()
                        },
                        compliance,
                        reason: reason.into(),
                        target: Identity {
                            name: live.name().into(),
                            ..wanted.identity()
                        },
                    });
                }
            }
        }
    }
}

fn kind_of(object: &Node) -> ObjectKind<'_> {
    ObjectKind::new(object.api_version(), object.object_kind())
}

/// The loose check on the objects of one namespace, in order, as in `buildNameList`
/// (config-policy-controller after 0.19).
struct Filter {
    wanted: Node,
    template: WantedObject,
    capacity: Capacity,
}

impl Filter {
    fn new(entry: ObjectTemplate, wanted: &Node, capacity: Capacity) -> Self {
        Self {
            wanted: wanted.clone(),
            template: WantedObject::of(entry, wanted),
            capacity,
        }
    }

    /// Whether another object of the entry differs from the first only in its name.
    fn is_for(&self, other: &Node) -> bool {
        let name = &other["metadata"]["name"];
        self.wanted.with_path(&["metadata", "name"], name) == *other
    }

    /// `None` if it depends on values that the export lacks.
    fn matches(&mut self, live: &Node) -> Option<bool> {
        let hoped = at_best(live, &self.wanted);
        let live = hoped.as_ref().unwrap_or(live);
        let matches = self.template.matches(live);
        self.template.carry_from(live, self.capacity);
        if matches && hoped.is_some() {
            return None;
        }
        Some(matches)
    }
}
