//! One entry of `object-templates`: which live objects it meets, by name, selector or likeness.

use super::object::Inspection;
use super::verdict::{Compliance, Judgement, Related, Subject};
use super::withheld::at_best;
use crate::comply::Template;
use crate::ocm::configuration_policy::ObjectTemplate;
use crate::resolve::{Entry, missed};
use crate::secret;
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
    let is_filtered = entry.is_must_not_have()
        && entry.object_selector().is_some()
        && entry.object().name().is_empty();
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
        let trouble = inspection.all(objects, is_filtered);
        (trouble, inspection.related, inspection.writes)
    });
    let first_trouble = parts.iter().find_map(|(trouble, ..)| trouble.as_ref());
    let mut judgement = first_trouble.map_or_else(|| of_trouble(&resolved.objects), of_trouble);
    for (_, mut related, mut writes) in parts {
        judgement.related.append(&mut related);
        judgement.writes.append(&mut writes);
    }
    let is_amiss = |related: &Related| related.compliance != Compliance::Compliant;
    if is_filtered && judgement.related.iter().any(is_amiss) {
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
    fn all(&mut self, objects: &[Node], is_filtered: bool) -> Option<Outcome<()>> {
        let (mut trouble, mut filter) = (None, None);
        for wanted in objects {
            let kind = ObjectKind::new(wanted.api_version(), wanted.object_kind());
            if let Err(miss) = self.one(wanted, kind, is_filtered.then_some(&mut filter)) {
                trouble.get_or_insert_with(|| missed(miss, kind));
            }
        }
        trouble
    }

    fn one(
        &mut self,
        wanted: &Node,
        kind: ObjectKind,
        filter: Option<&mut Option<Filter>>,
    ) -> Result<(), Miss> {
        let wanted = &if self.cluster.is_namespaced(kind)? {
            wanted.clone()
        } else {
            wanted.without_namespace()
        };
        if wanted.name().is_empty() {
            return self.nameless(wanted, kind);
        }
        let found = self.cluster.get(kind, wanted.namespace(), wanted.name())?;
        let live = found.map(Stored::to_update);
        let (Some(filter), Some(live)) = (filter, &live) else {
            self.named(wanted, live.as_ref());
            return Ok(());
        };
        filter.take_if(|filter| !filter.is_for(wanted));
        let filter = filter.get_or_insert_with(|| Filter::new(self.entry, wanted));
        match filter.matches(live) {
            Some(true) => self.named(wanted, Some(live)),
            Some(false) => self.relate(wanted, Compliance::Compliant, "does not match"),
            None => self.may_match(wanted),
        }
        Ok(())
    }

    fn may_match(&mut self, object: &Node) {
        let reason = format!("may match: {}", secret::WHY_WITHHELD);
        self.relate(object, Compliance::Undetermined, reason);
    }

    /// A template with neither a name nor a selector is never enforced.
    fn nameless(&mut self, wanted: &Node, kind: ObjectKind) -> Result<(), Miss> {
        let mut filter = Filter::new(self.entry, wanted);
        let (mut matching, mut doubtful) = (Vec::new(), Vec::new());
        for stored in self.cluster.list(kind, wanted.namespace())? {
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
                self.relate(&named(Subject::ANY), Compliance::Compliant, reason);
            }
            ([], false) => {
                let reason = "is missing, and a template without a name creates nothing";
                self.relate(&named(Subject::ANY), Compliance::NonCompliant, reason);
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
                let subject = Subject::of(wanted, self.shows_secrets);
                for live in matching {
                    self.related.push(Related {
                        subject: Subject {
                            name: live.name().into(),
                            ..subject.clone()
                        },
                        compliance,
                        reason: reason.into(),
                    });
                }
            }
        }
        Ok(())
    }
}

/// The loose check on the objects of one namespace, in order.
struct Filter {
    wanted: Node,
    template: Template,
}

impl Filter {
    fn new(entry: ObjectTemplate, wanted: &Node) -> Self {
        Self {
            wanted: wanted.clone(),
            template: Template::of(entry, wanted),
        }
    }

    /// Whether another object of the entry differs from the first only in its name.
    fn is_for(&self, other: &Node) -> bool {
        let name = &other["metadata"]["name"];
        self.wanted.with_path(&["metadata", "name"], name) == *other
    }

    /// `None` if it depends on values that the export lacks.
    fn matches(&mut self, live: &Node) -> Option<bool> {
        match at_best(live, &self.wanted) {
            Some(hoped) if self.template.matches(&hoped) => None,
            Some(_) => Some(false),
            None => Some(self.template.matches(live)),
        }
    }
}
