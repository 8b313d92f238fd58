//! Whether a template's dependencies let it be on the cluster.
//!
//! This follows `processDependencies` of governance-policy-framework-addon (322d55c).

use rustc_hash::FxHashMap;

use super::live::of_addon;
use super::model::{AFTER, BEFORE};
use super::run::Run;
use super::slot::{At, Status};
use super::states::{Course, States};
use crate::api::ocm::api::POLICY_GROUP;
use crate::api::ocm::dependency::{Awaited, reported_compliance};
use crate::fleet::Undetermined;
use crate::fleet::dependencies::Wait;
use crate::fleet::snapshot::Export;
use crate::template::{Miss, ObjectKind};

/// The strictest of its dependencies decides.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum GateState {
    #[default]
    Met,
    Unknown,
    Unmet,
}

#[derive(Clone, Default)]
pub(super) struct Gate {
    pub state: GateState,
    /// The dependency that decides, unless all are met.
    pub blocker: Option<Blocker>,
    /// One that may newly be unmet, if only for a moment.
    pub lapse: Option<Blocker>,
    /// Whether all may be met at some time after the new version has arrived.
    pub may_open: bool,
    /// Whether a dependency is gone, or may have turned to what is wanted.
    pub may_release: bool,
}

/// A dependency that is not met, or may not be.
#[derive(Clone, PartialEq)]
pub struct Blocker {
    pub awaited: String,
    pub wanted: States,
    pub found: States,
    pub note: Option<Note>,
}

/// What the states that a dependency finds do not tell.
#[derive(Clone, PartialEq)]
pub enum Note {
    VersionNotServed,
    KindNotServed,
    NoStatus,
    /// It is also asked for in another state.
    Conflict,
    /// The old version does not wait for it.
    New,
    /// A template of it fails.
    Fails,
    /// It is Pending, or a template that is not applied as it waits.
    Waits,
    /// The rest of a sentence that ends with what is waited for.
    Unknown(String),
}

type Found = (Course, Option<Note>);

fn wanted(wait: &Wait) -> States {
    States::named(wait.dependency.compliance()).unwrap_or_default()
}

impl Gate {
    fn add(&mut self, wait: &Wait, found: States, note: Option<Note>) {
        let state = match found {
            _ if !found.may_be(wanted(wait)) => GateState::Unmet,
            _ if found == wanted(wait) => GateState::Met,
            _ => GateState::Unknown,
        };
        if state > self.state {
            (self.state, self.blocker) = (state, Some(Blocker::new(wait, found, note)));
        }
    }

    fn add_conflicts(&mut self, waits: &[Wait]) {
        if waits.iter().all(|it| it.dependency.wants_compliant()) {
            return;
        }
        let mut asked = FxHashMap::default();
        for wait in waits {
            let first = *asked.entry(wait.awaited.parts()).or_insert(wanted(wait));
            if first != wanted(wait) {
                self.add(wait, first, Some(Note::Conflict));
                self.may_open = false;
            }
        }
    }
}

impl Blocker {
    fn new(wait: &Wait, found: States, note: Option<Note>) -> Self {
        Self {
            awaited: wait.awaited.to_string(),
            wanted: wanted(wait),
            found,
            note,
        }
    }
}

impl<'a> Run<'a> {
    pub(super) fn waits(&self, at: At, side: usize) -> &'a [Wait<'a>] {
        match self.slot(at).positions[side] {
            Some(position) => &self.simulation.waits(at.0, side)[position],
            None => &[],
        }
    }

    pub(super) fn gate_at_start(&self, at: At) -> Gate {
        let (waits, mut gate) = (self.waits(at, BEFORE), Gate::default());
        for wait in waits {
            let (course, note) = self.found(wait);
            gate.add(wait, course.start, note);
        }
        gate.add_conflicts(waits);
        gate
    }

    /// The gate of the new version; `None` if nothing about it has changed since the start.
    pub(super) fn gate_now(&self, at: At) -> Option<Gate> {
        let (slot, waits, earlier) = (self.slot(at), self.waits(at, AFTER), self.waits(at, BEFORE));
        let was_sent = slot.status_at_start != Status::NotSent;
        let is_old = |(index, wait): (usize, &Wait<'a>)| {
            was_sent
                && earlier
                    .get(index)
                    .into_iter()
                    .chain(earlier)
                    .any(|it| it.is_like(wait))
        };
        let all = Vec::from_iter(
            waits
                .iter()
                .enumerate()
                .map(|it| (it.1, is_old(it), self.found(it.1))),
        );
        let is_steady =
            |(_, is_old, (course, _)): &(_, bool, Found)| *is_old && course.turns == States::NONE;
        if was_sent && waits.len() == earlier.len() && all.iter().all(is_steady) {
            return None;
        }
        let mut gate = Gate {
            may_open: true,
            may_release: all.iter().filter(|it| it.1).count() < earlier.len(),
            ..Gate::default()
        };
        for (wait, is_old, (course, note)) in all {
            // A dependency that is new meets the state of the start too.
            let met_states = if is_old { course.turns } else { course.ever() };
            let stays_met = met_states.is_within(wanted(wait));
            gate.may_open &= (met_states | course.now).may_be(wanted(wait));
            gate.may_release |= is_old && self.may_have_improved(wait);
            if !stays_met && gate.lapse.is_none() {
                gate.lapse = Some(Blocker::new(
                    wait,
                    met_states,
                    (!is_old).then_some(Note::New),
                ));
            }
            if !(is_old && stays_met && slot.was_met) {
                gate.add(wait, course.now, note);
            }
        }
        gate.add_conflicts(waits);
        Some(gate)
    }

    fn may_have_improved(&self, wait: &Wait<'a>) -> bool {
        let (providers, _) = self.simulation.providers(wait);
        providers.iter().any(|it| self.policies[it].may_improve)
            || self.is_disturbed_outside(wait.awaited)
    }

    /// Whether each dependency of the new version may have been met when that arrived.
    pub(super) fn may_have_been_met(&self, at: At) -> bool {
        let mut waits = self.waits(at, AFTER).iter();
        self.slot(at).status_at_start != Status::Waiting
            && waits.all(|it| self.found(it).0.start.may_be(wanted(it)))
    }

    /// All that the wait may name must have been loaded.
    fn found(&self, wait: &Wait<'a>) -> Found {
        if !wait.dependency.is_served() {
            return (Course::steady(States::NONE), Some(Note::VersionNotServed));
        }
        let (providers, is_in_sources) = self.simulation.providers(wait);
        let found = match wait.awaited {
            Awaited::OnCluster { kind, name } => self.found_template(&providers, kind, name),
            _ => providers.first().map(|policy| self.found_policy(*policy)),
        };
        match found {
            Some(found) if found.0.ever() != States::ABSENT => found,
            // The export may have an old copy, which the sources take away.
            found if is_in_sources && !wait.is_met_by_absence() => {
                (Course::steady(States::ABSENT), found.and_then(|it| it.1))
            }
            _ => {
                let (states, note) = found_in_export(wait, self.export);
                let mut course = Course::steady(states);
                if self.is_disturbed_outside(wait.awaited) {
                    course.set(States::JUDGED);
                }
                (course, note)
            }
        }
    }

    fn found_policy(&self, policy: usize) -> Found {
        let run = &self.policies[&policy];
        let has = |status| run.slots.iter().any(|it| it.status == status);
        let note = if !run.sent.is_placed(AFTER) {
            None
        } else if has(Status::Failed) {
            Some(Note::Fails)
        } else {
            (run.course.now.may_be(States::PENDING) && has(Status::Waiting)).then_some(Note::Waits)
        };
        (run.course, note)
    }

    /// Several policies may have a template of the name, of which at most one is there.
    fn found_template(&self, providers: &[usize], kind: &str, name: &str) -> Option<Found> {
        let (mut courses, mut note) = (Vec::new(), None);
        for run in providers.iter().map(|it| &self.policies[it]) {
            if let Some(&position) = run.named.get(&(kind.into(), name.into())) {
                let slot = &run.slots[position];
                courses.push(slot.own);
                match slot.status {
                    Status::Waiting => note = Some(Note::Waits),
                    Status::Failed => note = Some(Note::Fails),
                    _ => {}
                }
                continue;
            }
            for slot in run
                .slots
                .iter()
                .filter(|it| it.name.is_none() && it.kind == kind)
            {
                let [start, now] = [slot.own.start, slot.own.now].map(|it| it | States::ABSENT);
                courses.push(Course {
                    start,
                    now,
                    ..slot.own
                });
                note = Some(Note::Unknown(format!(
                    "but {}",
                    Undetermined::TemplatedName
                )));
            }
        }
        let either = |part: fn(&Course) -> States| {
            let any = courses.iter().fold(States::NONE, |all, it| all | part(it));
            let may_all_be_absent = courses.iter().all(|it| part(it).may_be(States::ABSENT));
            if may_all_be_absent {
                any
            } else {
                any & (States::JUDGED | States::PENDING)
            }
        };
        let course = Course {
            start: either(|it| it.start),
            now: either(|it| it.now),
            turns: courses.iter().fold(States::NONE, |all, it| all | it.turns),
        };
        (!courses.is_empty()).then_some((course, note))
    }
}

/// What the sources do not have is as the export has it.
fn found_in_export(wait: &Wait, export: &Export) -> (States, Option<Note>) {
    let unknown = |why: &str| (States::ANY, Some(Note::Unknown(why.into())));
    let name = match wait.awaited {
        Awaited::Policy { namespace, name } => format!("{namespace}.{name}"),
        Awaited::Set { .. } => {
            return unknown("which is neither in the sources nor in the inventory");
        }
        Awaited::OnCluster { name, .. } => name.into(),
    };
    let Some((api_version, kind)) = wait.kind() else {
        return unknown("which only Gatekeeper can judge");
    };
    let kind = ObjectKind::new(api_version, kind);
    // Policies are in a namespace that is named after the cluster, or after its host's add-on.
    let named = match kind.group() {
        POLICY_GROUP => of_addon(export, kind, &name),
        _ => export.outlines(kind, wait.dependency.namespace(), &name),
    };
    let named = match named {
        Ok(named) => named.into_iter(),
        Err(Miss::NotServed) => return (States::NONE, Some(Note::KindNotServed)),
        Err(Miss::Undetermined(why)) => return unknown(&format!("but {why}")),
    };
    let mut reported = named.map(|stored| States::named(reported_compliance(&stored.object)));
    match reported.next() {
        None => (States::ABSENT, None),
        Some(first) if reported.any(|other| other != first) => {
            unknown("of which the export has several")
        }
        Some(None) => (States::NONE, Some(Note::NoStatus)),
        Some(Some(state)) => (state, None),
    }
}
