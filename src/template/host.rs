//! The inputs of a run, and the part of its state that functions use.

use std::cell::Cell;
use std::ops::Range;
use std::rc::{Rc, Weak};

use jiff::Timestamp;

use super::dialect::Dialect;
use super::fault::Evaluated;
use super::lookup::Lookup;
use super::meter;
use super::note::{Concern, Note};
use super::steps;
use super::value::{Map, Marks, Value, Why};
use crate::api::ocm::release::Release;
use crate::api::secret::Maker;

/// The most notes that a run keeps, as a loop could make millions.
const MAX_NOTES: usize = 200;
/// The work of wording a note, in items.
const NOTE_COST: usize = 32;

/// All that a resolution depends on, beside the template.
#[derive(Clone)]
pub struct Setting<'a> {
    pub lookup: &'a dyn Lookup,
    pub secret_makers: &'a [Maker],
    /// The value of `.` at the start of the template.
    pub context: Value,
    pub now: Option<Timestamp>,
    /// `None` for one that has everything.
    pub release: Option<Release>,
    pub restriction: Option<&'a Restriction<'a>>,
    pub encrypts: bool,
    /// Whether messages may quote secret values.
    pub shows_secrets: bool,
    /// Which branch of an unknown condition goes into the partial result of the output.
    pub follows_else: bool,
}

impl<'a> Setting<'a> {
    pub fn new(lookup: &'a dyn Lookup, context: Value) -> Self {
        Self {
            lookup,
            secret_makers: &[],
            context,
            now: None,
            release: None,
            restriction: None,
            encrypts: false,
            shows_secrets: false,
            follows_else: false,
        }
    }
}

/// What the hub lets a policy without a service account read.
pub struct Restriction<'a> {
    /// Empty if it is not known.
    pub namespace: &'a str,
    /// The one ManagedCluster that may be read, if that is known.
    pub cluster: Option<&'a str>,
    /// Set once a run has depended on `cluster`.
    pub has_read_cluster: Cell<bool>,
}

/// A branch under an unknown condition, which the real controller may or may not run.
#[derive(Clone)]
pub struct Supposition {
    pub why: Why,
    /// How many variables there were at its start. Changing one of those makes it unknown.
    pub variables: usize,
    /// The serial number of the first map made in it. Changing an older map makes that unknown.
    pub first_map: u64,
}

/// A note that is made only if its value is printed.
struct Remark {
    note: Note,
    is_printed: bool,
    is_tested: bool,
}

pub struct Host<'a> {
    pub setting: &'a Setting<'a>,
    pub dialect: Dialect,
    pub supposition: Option<Supposition>,
    /// Why the result of the run is unknown, if it is.
    pub doubt: Option<Why>,
    pub is_skipped: bool,
    /// Whether the controller may discard the result, after `skipObject` or a syntax error.
    pub may_be_ignored: bool,
    /// The serial numbers of the maps that have been made unknown, and the positions of such
    /// variables, in order of time.
    pub spoiled_maps: Vec<u64>,
    pub spoiled_variables: Vec<usize>,
    pub notes: Vec<Note>,
    pub patterns_paid_for: Vec<String>,
    remarks: Vec<Remark>,
    /// The maps that were changed. They may form cycles, so they are emptied when the run ends.
    changed_maps: Vec<Weak<Map>>,
}

impl<'a> Host<'a> {
    pub fn new(setting: &'a Setting<'a>, dialect: Dialect) -> Self {
        meter::start_run();
        Self {
            setting,
            dialect,
            supposition: None,
            doubt: None,
            is_skipped: false,
            may_be_ignored: false,
            spoiled_maps: Vec::new(),
            spoiled_variables: Vec::new(),
            notes: Vec::new(),
            patterns_paid_for: Vec::new(),
            remarks: Vec::new(),
            changed_maps: Vec::new(),
        }
    }

    /// Whether the real controller gets to this point, and uses the result.
    pub fn is_certain(&self) -> bool {
        self.supposition.is_none() && !self.may_be_ignored
    }

    pub fn cast_doubt(&mut self, why: &Why) {
        self.doubt.get_or_insert_with(|| why.clone());
    }

    pub fn note(&mut self, note: Note) {
        steps::count_items(NOTE_COST + self.notes.len());
        let is_repeated = |other: &Note| other.at == note.at && other.concern == note.concern;
        if self.notes.len() < MAX_NOTES && !self.notes.iter().any(is_repeated) {
            self.notes.push(note);
        }
    }

    /// Keeps a note, and returns the marks that report it once a value with them is printed.
    pub fn remark(&mut self, note: Note, at: &Range<usize>) -> Marks {
        steps::count_items(NOTE_COST + self.remarks.len());
        let note = note.at(at.clone());
        let known = self.remarks.iter().position(|remark| remark.note == note);
        let index = known.unwrap_or(self.remarks.len());
        if index == MAX_NOTES || (note.concern == Concern::MissingValue && !self.is_certain()) {
            return Marks::default();
        }
        if known.is_none() {
            self.remarks.push(Remark {
                note,
                is_printed: false,
                is_tested: false,
            });
        }
        Marks {
            remark: Some(index as u16),
            ..Marks::default()
        }
    }

    /// Records that the template allows for this value being empty.
    pub fn test(&mut self, marks: Marks) {
        if let Some(index) = marks.remark {
            let remark = &mut self.remarks[usize::from(index)];
            remark.is_tested = remark.note.concern == Concern::MissingValue;
        }
    }

    pub fn print(&mut self, marks: Marks) {
        if let Some(index) = marks.remark {
            let is_certain = self.is_certain();
            let remark = &mut self.remarks[usize::from(index)];
            remark.is_printed |= is_certain || remark.note.concern != Concern::MissingValue;
        }
    }

    pub fn spoil(&mut self, map: &Map, why: &Why) {
        if map.spoil(why) {
            self.spoiled_maps.push(map.serial);
        }
    }

    /// Announces a change to a map. If that may not happen, the map is unknown from here on.
    pub fn change(&mut self, map: &Rc<Map>) -> Evaluated<()> {
        if let Some(Supposition { why, first_map, .. }) = self.supposition.clone()
            && map.serial < first_map
        {
            self.spoil(map, &why);
            return Err(why.into());
        }
        if Rc::weak_count(map) == 0 {
            // A weak reference keeps the allocation, so this has to count against some limit.
            meter::spend(10)?;
            self.changed_maps.push(Rc::downgrade(map));
        }
        Ok(())
    }

    /// Ends the run.
    pub fn into_notes(mut self) -> Vec<Note> {
        for map in self.changed_maps.iter().filter_map(Weak::upgrade) {
            map.take_all();
        }
        for remark in std::mem::take(&mut self.remarks) {
            if remark.is_printed && !remark.is_tested {
                self.note(remark.note);
            }
        }
        self.notes
    }
}
