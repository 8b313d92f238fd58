//! Whether a wanted value is close enough to the live one. Follows `deeplyEquivalent`,
//! `checkFieldsAreEquivalent` and `checkListsAreEquivalent` (config-policy-controller v0.19.0).

use super::fields::Fields;
use super::printed::{is_zero, printed, sorted};
use crate::api::kube::quantity::Amount;
use crate::yaml::Node;

/// One comparison in progress.
pub(super) struct Comparer {
    /// Whether a zero value equals a missing one: the controller's `zeroValueEqualsNil`.
    pub is_loose: bool,
    /// Whether the template has something that the object lacks. The controller then asks the
    /// server, even if the two are alike.
    pub has_missing_key: bool,
}

impl Comparer {
    pub fn new(is_loose: bool) -> Self {
        Self {
            is_loose,
            has_missing_key: false,
        }
    }

    /// For the value of a top-level key, and for an item that is being paired with a live one.
    pub fn alike(&mut self, wanted: &Node, live: &Node) -> bool {
        if wanted.is_map() {
            return live.is_map() && self.maps_alike(wanted, live, self.is_loose);
        }
        if wanted.is_list() {
            if live.is_null() {
                return wanted.is_empty();
            }
            // The controller swaps the two lists here.
            return live.is_list() && self.lists_alike(live, wanted);
        }
        if self.is_loose && wanted.is_null() != live.is_null() {
            return is_zero(wanted) || is_zero(live);
        }
        printed(wanted) == printed(live)
    }

    fn maps_alike(&mut self, wanted: &Node, live: &Node, is_loose: bool) -> bool {
        if wanted.is_clone_of(live) {
            return true;
        }
        if wanted.entries().len() < live.entries().len() {
            return false;
        }
        let live = Fields::of(live);
        let mut entries = wanted.entries().iter();
        entries.all(|entry| self.field_alike(&entry.value, live.get(&entry.key), is_loose))
    }

    pub fn field_alike(&mut self, wanted: &Node, live: Option<&Node>, is_loose: bool) -> bool {
        if wanted.is_map() {
            return match live {
                Some(live) if live.is_map() => self.maps_alike(wanted, live, is_loose),
                _ => is_loose && wanted.is_empty(),
            };
        }
        if wanted.is_list() {
            return match live {
                Some(live) if live.is_list() => self.lists_alike(wanted, live),
                _ => wanted.is_empty(),
            };
        }
        if wanted.is_string() {
            return live.is_some_and(|live| text_alike(wanted.text(), live));
        }
        match live.and_then(Node::non_null) {
            Some(live) => printed(wanted) == printed(live),
            None if wanted.is_null() => true,
            None => {
                self.has_missing_key = true;
                is_zero(wanted)
            }
        }
    }

    fn lists_alike(&mut self, wanted: &Node, live: &Node) -> bool {
        if wanted.is_clone_of(live) {
            return true;
        }
        if wanted.items().len() != live.items().len() {
            return false;
        }
        let mut pairs = sorted(wanted).into_iter().zip(sorted(live));
        pairs.all(|(wanted, live)| {
            if live.is_map() {
                wanted.is_map() && self.maps_alike(wanted, live, true)
            } else {
                printed(wanted) == printed(live)
            }
        })
    }
}

/// Any text that reads as a quantity is compared as one, whatever the field.
fn text_alike(wanted: &str, live: &Node) -> bool {
    if live.is_string() && live.text() == wanted {
        return true;
    }
    match Amount::read(wanted) {
        Some(amount) => live.is_string() && Amount::read(live.text()) == Some(amount),
        None => printed(live) == wanted,
    }
}
