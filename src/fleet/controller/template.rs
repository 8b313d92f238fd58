//! A whole template against a whole object, one top-level key at a time. Follows `handleKeys`,
//! `handleSingleKey` and, for a template without a name, `buildNameList` (config-policy-controller
//! v0.19.0).

use base64::prelude::{BASE64_STANDARD, Engine};

use super::alike::Comparer;
use super::server::{ServerEffect, effect};
use crate::api::kube::object::LAST_APPLIED;
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::yaml::Node;

/// OpenShift sets these annotations on every Namespace.
const SECURITY_CONTEXT_PREFIX: &str = "openshift.io/sa.scc.";

/// An `objectDefinition`, and how it is compared.
#[derive(Clone, Debug)]
pub struct WantedObject {
    object: Node,
    /// Whether the compliance type is `mustonlyhave`.
    is_exact: bool,
    is_metadata_exact: bool,
}

/// How many items the controller's slice for a list of a template has room for.
#[derive(Clone, Copy)]
pub enum Capacity {
    /// The template was decoded from JSON, which appends one item at a time.
    Decoded,
    /// The template is a `DeepCopy`, which leaves no spare room.
    Copied,
}

impl Capacity {
    fn of(self, length: usize) -> usize {
        /// The steps by which `append` grows an `[]any` in Go 1.26.
        const STEPS: [usize; 12] = [0, 1, 2, 4, 8, 16, 32, 71, 143, 303, 591, 1023];
        match self {
            Self::Decoded => STEPS
                .into_iter()
                .find(|&step| step >= length)
                .unwrap_or(length),
            Self::Copied => length,
        }
    }
}

/// What the controller finds when it checks an object in full.
#[derive(Debug)]
pub struct ObjectComparison {
    /// The live object with the wanted values put in, which is what an update sends.
    pub request: Node,
    /// Enforcing sends the request unless this is `Unchanged`.
    pub effect: ServerEffect,
    /// A `status` that differs is a violation, but no reason to write.
    pub status_matches: bool,
}

/// The value that a top-level key should have.
struct Wanted {
    value: Node,
    is_alike: bool,
}

impl WantedObject {
    /// The compliance types are spelt as in the policy, and `metadata_compliance_type` may be
    /// empty.
    pub fn new(object: &Node, compliance_type: &str, metadata_compliance_type: &str) -> Self {
        let is_exact = |word: &str| word.eq_ignore_ascii_case("mustonlyhave");
        Self {
            object: object.clone(),
            is_exact: is_exact(compliance_type),
            is_metadata_exact: match metadata_compliance_type {
                "" => is_exact(compliance_type),
                word => is_exact(word),
            },
        }
    }

    /// One of the objects that an entry of `object-templates` has been resolved to.
    pub fn of(entry: ObjectTemplate, object: &Node) -> Self {
        let types = (entry.compliance_type(), entry.metadata_compliance_type());
        Self::new(object, types.0, types.1)
    }

    /// The full check, which a named or selected object gets. An error says why the controller
    /// cannot compare the two, which is a violation for which it writes nothing.
    pub fn compare(&self, live: &Node) -> Result<ObjectComparison, String> {
        let mut comparer = Comparer::new(false);
        let mut request = live.clone();
        let (mut differs, mut status_matches) = (false, true);
        for key in compared_keys(&self.object) {
            let is_exact = match key {
                "metadata" => self.is_metadata_exact,
                _ => self.is_exact,
            };
            let wanted = self.wanted(key, live, is_exact, &mut comparer)?;
            request = match key {
                "metadata" => with_metadata(&request, &wanted.value)?,
                _ => request.with(key, wanted.value),
            };
            match key {
                "status" => status_matches = wanted.is_alike,
                _ => differs |= !wanted.is_alike,
            }
        }
        if self.is_exact {
            let before = request.entries().len();
            request = request.filtered(|entry| self.keeps(&entry.key));
            differs |= request.entries().len() < before;
        }
        let effect = if differs || comparer.has_missing_key {
            effect(&request, live)
        } else {
            ServerEffect::Unchanged
        };
        Ok(ObjectComparison {
            request,
            effect,
            status_matches,
        })
    }

    /// The loose check, by which a template without a name finds its objects.
    pub fn matches(&self, live: &Node) -> bool {
        compared_keys(&self.object).all(|key| {
            let wanted = self.wanted(key, live, self.is_exact, &mut Comparer::new(true));
            wanted.is_ok_and(|wanted| wanted.is_alike)
        })
    }

    /// Changes the template as the loose check of `live` does, before it meets the next object.
    ///
    /// `mergeArrays` (config-policy-controller v0.19.0) writes merged items into the template's own
    /// top-level list, until an appended live item exceeds the capacity and Go moves the list.
    /// Lists inside a mapping are safe, as `mergeSpecs` copies the mapping first.
    pub fn carry_from(&mut self, live: &Node, capacity: Capacity) {
        if self.is_exact {
            return;
        }
        let before = self.object.clone();
        for key in compared_keys(&before) {
            let (written, found) = (&before[key], &live[key]);
            if written.is_list() && found.is_list() {
                let length = written.items().len();
                let merged = Comparer::new(true).merge_lists(written, found, capacity.of(length));
                self.object = self.object.with(key, Node::list(&merged.items()[..length]));
            }
        }
    }

    /// Whether enforcing it takes away fields that it does not have.
    pub fn removes_fields(&self) -> bool {
        self.is_exact || self.is_metadata_exact
    }

    /// Whether [`WantedObject::carry_from`] can change anything.
    pub fn can_carry(&self) -> bool {
        !self.is_exact && self.object.children().any(Node::is_list)
    }

    /// Whether the [`Capacity`] makes a difference to what is carried.
    pub fn depends_on_capacity(&self) -> bool {
        let mut lengths = self.object.children().map(|value| value.items().len());
        self.can_carry() && lengths.any(|length| Capacity::Decoded.of(length) > length)
    }

    /// Whether `mustonlyhave` leaves a top-level key in the object.
    fn keeps(&self, key: &str) -> bool {
        match key {
            "apiVersion" | "kind" | "metadata" | "status" => true,
            "secrets" | "imagePullSecrets" if self.object.is_a("", "ServiceAccount") => true,
            _ => self.object.get(key).is_some(),
        }
    }

    fn wanted(
        &self,
        key: &str,
        live: &Node,
        is_exact: bool,
        comparer: &mut Comparer,
    ) -> Result<Wanted, String> {
        if key == "metadata" {
            return Ok(self.wanted_metadata(live, is_exact, comparer));
        }
        let (written, found) = (&self.object[key], &live[key]);
        comparer.has_missing_key |= live.get(key).is_none();
        let is_collection = written.is_map() || written.is_list();
        if is_collection && !found.is_null() && written.describe() != found.describe() {
            let (written, found) = (written.describe(), found.describe());
            return Err(format!("`{key}` is {found}, but {written} in the template"));
        }
        let value = if is_collection && !is_exact {
            comparer.merge(written, found)
        } else {
            written.clone()
        };
        let is_alike = if key == "stringData" && live.object_kind() == "Secret" {
            comparer.alike(&value, &decoded(&live["data"]))
        } else {
            comparer.alike(&value, found)
        };
        Ok(Wanted { value, is_alike })
    }

    fn wanted_metadata(&self, live: &Node, is_exact: bool, comparer: &mut Comparer) -> Wanted {
        let mut value = compared_metadata(&self.object);
        let mut found = compared_metadata(live);
        if found["annotations"].is_empty() {
            found = found.without("annotations");
        }
        if !is_exact {
            value = comparer.merge(&value, &found);
        } else if self.object.is_a("", "Namespace") && value["annotations"].is_map() {
            for entry in found["annotations"].entries() {
                let key = &*entry.key;
                if key.starts_with(SECURITY_CONTEXT_PREFIX)
                    && value["annotations"].get(key).is_none()
                {
                    value = value.with_path(&["annotations", key], &entry.value);
                }
            }
        }
        let found = found.filtered(|entry| value.get(&entry.key).is_some());
        let is_alike = comparer.alike(&value, &found);
        Wanted { value, is_alike }
    }
}

fn compared_keys(object: &Node) -> impl Iterator<Item = &str> {
    let keys = object.entries().iter().map(|entry| &*entry.key);
    keys.filter(|key| !matches!(*key, "apiVersion" | "kind"))
}

fn compared_metadata(object: &Node) -> Node {
    let mut entries = Vec::new();
    for entry in object["metadata"].entries() {
        match &*entry.key {
            "labels" => entries.push(entry.clone()),
            "annotations" => entries.push(entry.with_value(entry.value.without(LAST_APPLIED))),
            _ => {}
        }
    }
    Node::map(entries)
}

fn with_metadata(object: &Node, wanted: &Node) -> Result<Node, String> {
    let mut object = object.clone();
    for entry in wanted.entries() {
        if !entry.value.is_map() || !entry.value.children().all(Node::is_string) {
            return Err(format!("`{}` must be a mapping of strings", entry.key));
        }
        object = object.with_metadata(&entry.key, entry.value.clone());
    }
    Ok(object)
}

/// A value that is not base64 stands for one that an export lacks, and stays as it is.
fn decoded(data: &Node) -> Node {
    let entries = data.entries().iter().map(|entry| {
        let Ok(bytes) = BASE64_STANDARD.decode(entry.value.text()) else {
            return entry.clone();
        };
        entry.with_value(String::from_utf8_lossy(&bytes).as_ref().into())
    });
    Node::map(entries)
}
