//! Leaving out the demands that have no field in dispute.
//!
//! Each write takes as long as the object is large. So running a thousand demands that each add a
//! field of their own would take quadratic time.

use rustc_hash::FxHashMap;

use super::demand::{Demand, Knowledge};
use crate::api::ocm::configuration_policy::{ObjectTemplate, RecreateOption};
use crate::fleet::controller::WantedObject;
use crate::yaml::Node;

/// Up to this many, all demands are run.
const FEW: usize = 16;

/// The positions of the demands that may be in a fight.
pub(super) fn contested(demands: &[&Demand]) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..demands.len());
    if demands.len() <= FEW || !demands.iter().all(|it| only_adds(it)) {
        return positions;
    }
    let mut fields = Field::default();
    for demand in demands {
        fields.add(&demand.object);
    }
    // The server moves a Secret's `stringData` into its `data`.
    if fields.below.contains_key("data") && fields.below.contains_key("stringData") {
        return positions;
    }
    positions.retain(|&it| fields.is_disputed_by(&demands[it].object));
    positions
}

/// Whether it sets its own fields, and can take away no others.
fn only_adds(demand: &Demand) -> bool {
    let entry = ObjectTemplate(&demand.entry);
    demand.knowledge == Knowledge::Whole
        && !demand.is_templated
        && demand.selector.is_none()
        // After this write, the server refuses the fields of the others.
        && demand.object["immutable"].is_null()
        && !entry.is_must_not_have()
        && !WantedObject::of(entry, &demand.object).removes_fields()
        && entry.recreate_option() == RecreateOption::None
}

/// What all the demands say of one path.
#[derive(Default)]
struct Field<'a> {
    /// The first value that is no mapping.
    value: Option<&'a Node>,
    has_other_values: bool,
    is_mapping: bool,
    below: FxHashMap<&'a str, Field<'a>>,
}

impl<'a> Field<'a> {
    fn add(&mut self, value: &'a Node) {
        if !value.is_map() {
            self.has_other_values |= *self.value.get_or_insert(value) != value;
        }
        self.is_mapping |= value.is_map();
        for entry in value.entries() {
            self.below.entry(&entry.key).or_default().add(&entry.value);
        }
    }

    /// For a value that has been added.
    fn is_disputed_by(&self, value: &Node) -> bool {
        let mut entries = value.entries().iter();
        self.has_other_values
            || (self.is_mapping && self.value.is_some())
            || entries.any(|it| self.below[&*it.key].is_disputed_by(&it.value))
    }
}
