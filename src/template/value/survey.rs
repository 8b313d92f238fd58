//! Collecting the marks, doubts and size of a value at every depth.

use super::{Data, Marks, Value, Why};
use crate::template::fault::Fault;
use crate::template::limits::{MAX_BYTES, MAX_DEPTH};
use crate::template::steps;

/// What a value holds at any depth. One that has been surveyed is small and shallow enough for
/// other code to recurse through, although it may share its parts.
#[derive(Default)]
pub struct Survey {
    pub marks: Marks,
    pub doubt: Option<Why>,
    /// The bytes of its strings and keys.
    pub text_size: usize,
    /// Roughly, in bytes, without those.
    structure_size: usize,
}

impl Survey {
    fn add(&mut self, value: &Value, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::too_deep());
        }
        steps::count_items(4);
        self.structure_size += 16;
        if self.structure_size + self.text_size > 4 * MAX_BYTES {
            return Err(Fault::too_large());
        }
        self.marks = self.marks.and(value.marks());
        if self.doubt.is_none() {
            self.doubt = value.doubt();
        }
        match &value.data {
            Data::String(bytes) | Data::Opaque(bytes) => self.text_size += bytes.len(),
            Data::List(list) => {
                for item in list.items() {
                    self.add(item, depth + 1)?;
                }
            }
            Data::Map(map) => {
                for (key, value) in map.entries() {
                    steps::count_steps(1);
                    self.structure_size += 32;
                    self.text_size += key.len();
                    self.add(&value, depth + 1)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Value {
    pub(in crate::template) fn survey(&self) -> Result<Survey, Fault> {
        let mut survey = Survey::default();
        survey.add(self, 0)?;
        Ok(survey)
    }

    /// Go's `reflect.DeepEqual` of surveyed values, to which types count.
    pub(in crate::template) fn is_deeply_equal(&self, other: &Value) -> bool {
        steps::count_items(1);
        if self.type_of() != other.type_of() {
            return false;
        }
        match (&self.data, &other.data) {
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Int(a, _), Data::Int(b, _)) => a == b,
            (Data::Float(a), Data::Float(b)) => a == b,
            (Data::String(a), Data::String(b)) => a.is_same_as(b),
            (Data::Time(a), Data::Time(b)) => a == b,
            (Data::Version(a), Data::Version(b)) => a.original == b.original,
            (Data::List(a), Data::List(b)) => {
                a.is_nil == b.is_nil
                    && a.items().len() == b.items().len()
                    && std::iter::zip(a.items(), b.items()).all(|(a, b)| a.is_deeply_equal(b))
            }
            (Data::Map(a), Data::Map(b)) => a.is_nil == b.is_nil && a.has_same_entries(b),
            _ => self.is_nil() && other.is_nil(),
        }
    }
}
