//! The hub before or after the change.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use crate::api::kube::object::Identity;
use crate::fleet::delivery::Surroundings;
use crate::fleet::placement::{Hub, Preview};
use crate::fleet::snapshot::{Export, Inventory, Overlay};
use crate::template::{Lookup, Miss, ObjectKind, Stored};
use crate::yaml::Node;

/// The positions of the two sides in a pair.
pub(super) const BEFORE: usize = 0;
pub(super) const AFTER: usize = 1;

pub(super) struct HubVersion<'a> {
    pub preview: Preview<'a>,
    objects: HubObjects<'a>,
    now: Option<Timestamp>,
}

impl<'a> HubVersion<'a> {
    /// `gone` is what has been deleted from the hub, although the export may still have it.
    pub fn new(
        sources: &'a [Node],
        gone: &[&Node],
        inventory: &'a Inventory,
        exported: &'a Export,
        now: Option<Timestamp>,
    ) -> Self {
        let hub = Hub::after_removing(gone, inventory, sources, now);
        Self {
            preview: Preview::new(&hub, sources),
            objects: HubObjects {
                all: Overlay::new(sources, exported),
                gone: gone.iter().map(|object| object.identity()).collect(),
            },
            now,
        }
    }

    pub fn surroundings(&self) -> Surroundings<'_> {
        Surroundings {
            hub: &self.objects,
            now: self.now,
            shows_secrets: false,
        }
    }
}

/// What hub templates find.
struct HubObjects<'a> {
    all: Overlay<'a>,
    gone: FxHashSet<Identity>,
}

impl HubObjects<'_> {
    fn is_gone(&self, kind: ObjectKind, namespace: &str, name: &str) -> bool {
        !self.gone.is_empty()
            && self.gone.contains(&Identity {
                kind: kind.kind.into(),
                namespace: namespace.into(),
                name: name.into(),
                group: kind.group().into(),
            })
    }
}

impl Lookup for HubObjects<'_> {
    fn secret_makers(&self) -> &[crate::api::secret::Maker] {
        self.all.secret_makers()
    }

    fn is_namespaced(&self, kind: ObjectKind) -> Result<bool, Miss> {
        self.all.is_namespaced(kind)
    }

    fn get(&self, kind: ObjectKind, namespace: &str, name: &str) -> Result<Option<&Stored>, Miss> {
        if self.is_gone(kind, namespace, name) {
            return Ok(None);
        }
        self.all.get(kind, namespace, name)
    }

    fn list(&self, kind: ObjectKind, namespace: &str) -> Result<Vec<&Stored>, Miss> {
        let mut found = self.all.list(kind, namespace)?;
        found.retain(|it| !self.is_gone(kind, it.object.namespace(), it.object.name()));
        Ok(found)
    }
}
