//! An export, indexed by kind, namespace and name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use compact_str::format_compact;
use rustc_hash::FxHashMap;

use super::coverage::Coverage;
use super::extent::Extent;
use super::marks::{OUTLINE, has_mark};
use super::view::{ClusterView, KnownNamespaces, NAMESPACE};
use crate::api::kube::object::split_api_version;
use crate::api::kube::scope;
use crate::api::schema::Definition;
use crate::api::secret;
use crate::template::{Lookup, Miss, ObjectKind, Stored, Wanted};
use crate::yaml::{Node, Text};
use crate::{map, work};

/// By `namespace/name`, which is the order of an API server's lists. An object may have been
/// exported in several versions.
type Shelf = BTreeMap<Text, Vec<Stored>>;

pub struct Export {
    /// What to call it in a sentence; `None` if there is no export at all.
    name: Option<&'static str>,
    /// The managed cluster that it is of.
    pub(in crate::fleet) cluster: Option<Text>,
    coverage: Coverage,
    /// By kind, and then by group.
    shelves: FxHashMap<Text, FxHashMap<Text, Shelf>>,
    /// The namespaces that hold objects, but whose own Namespace is not here.
    implied: OnceLock<BTreeSet<Text>>,
    /// The CRDs, by kind.
    definitions: FxHashMap<Text, Vec<Node>>,
}

impl Export {
    /// Of two objects with one name, the later counts.
    pub fn new<'a>(
        name: &'static str,
        objects: impl IntoIterator<Item = &'a Node>,
        coverage: Coverage,
    ) -> Self {
        let mut export = Self {
            name: Some(name),
            cluster: None,
            coverage,
            shelves: FxHashMap::default(),
            implied: OnceLock::new(),
            definitions: FxHashMap::default(),
        };
        let objects = Vec::from_iter(objects);
        let served = work::map(&objects, 64 * work::MANY, |it| Stored::new(as_served(it)));
        for (object, stored) in objects.into_iter().zip(served) {
            if let Some((_, kind)) = Definition::of(object).map(Definition::group_and_kind) {
                export
                    .definitions
                    .entry(kind.into())
                    .or_default()
                    .push(object.clone());
            }
            let groups = export
                .shelves
                .entry(object.object_kind().into())
                .or_default();
            let is_global = scope::is_cluster_scoped(object.group(), object.object_kind());
            let key = key(
                if is_global { "" } else { object.namespace() },
                object.name(),
            );
            let shelf = groups.entry(object.group().into()).or_default();
            shelf.entry(key).or_default().push(stored);
        }
        export
    }

    /// Stands for an export that was not given, so that all in it is undetermined.
    pub fn absent() -> Self {
        Self {
            name: None,
            cluster: None,
            coverage: Coverage::default(),
            shelves: FxHashMap::default(),
            implied: OnceLock::new(),
            definitions: FxHashMap::default(),
        }
    }

    fn shelf(&self, kind: ObjectKind) -> Option<&Shelf> {
        self.shelves.get(kind.kind)?.get(kind.group())
    }

    /// Whether an object of this kind that it lacks does not exist.
    fn covers(&self, kind: ObjectKind) -> bool {
        self.part_of(kind).is_none()
            && (self.shelf(kind).is_some() || self.coverage.names(kind.group(), kind.kind))
    }

    fn part_of(&self, kind: ObjectKind) -> Option<&Extent> {
        self.coverage.part_of(kind.group(), kind.kind)
    }

    /// Fails unless it holds all objects of a kind with a namespace and a name, of which an empty
    /// one stands for any.
    fn check_covered(&self, kind: ObjectKind, namespace: &str, name: &str) -> Result<(), Miss> {
        let Some(part) = self.part_of(kind) else {
            return match self.covers(kind) {
                true => self.check_gathered(kind, namespace),
                false => Err(self.not_covered(kind)),
            };
        };
        let lacks_namespace =
            || !namespace.is_empty() && matches!(self.get(NAMESPACE, "", namespace), Ok(None));
        if part.contains(namespace, name) || lacks_namespace() {
            return Ok(());
        } else if part.is_empty() {
            return Err(self.not_covered(kind));
        }
        // The names may have come from a Secret.
        let (export, kind) = (self.name.unwrap_or_default(), kind.kind);
        Err(Miss::Undetermined(format!(
            "{export} covers only other objects of the kind `{kind}`"
        )))
    }

    /// As [`Lookup::list`], but some may be outlines. With a name, it gives only those of that name.
    pub fn outlines(
        &self,
        kind: ObjectKind,
        namespace: &str,
        name: &str,
    ) -> Result<Vec<&Stored>, Miss> {
        self.check_served(kind)?;
        self.check_covered(kind, namespace, name)?;
        if !namespace.is_empty() && !name.is_empty() {
            return Ok(Vec::from_iter(self.held(kind, namespace, name)?));
        }
        let all = self.all_held(kind, namespace)?.into_iter().map(|it| it.1);
        Ok(all
            .filter(|it| name.is_empty() || it.object.name() == name)
            .collect())
    }

    /// Whether it has objects of a kind, or lists it by name.
    pub fn knows_of(&self, kind: ObjectKind) -> bool {
        self.shelf(kind).is_some() || self.coverage.listed(kind.group(), kind.kind).is_some()
    }

    /// The objects of that name that are here, in any namespace. Some may be outlines.
    pub fn held_by_name(&self, kind: ObjectKind, name: &str) -> Vec<&Node> {
        let all = self
            .shelf(kind)
            .into_iter()
            .flat_map(Shelf::values)
            .flatten();
        Vec::from_iter(all.map(|it| &it.object).filter(|it| it.name() == name))
    }

    fn check_whole(&self, stored: &Stored) -> Result<(), Miss> {
        if !has_mark(&stored.object, OUTLINE) {
            return Ok(());
        }
        let (export, kind) = (self.name.unwrap_or_default(), stored.object.object_kind());
        Err(Miss::Undetermined(format!(
            "{export} has only an outline of a `{kind}`"
        )))
    }

    fn not_covered(&self, kind: ObjectKind) -> Miss {
        let kind = kind.kind.replace('`', "'");
        Miss::Undetermined(match self.name {
            Some(name) => format!("{name} does not cover the kind `{kind}`"),
            None => format!("it reads the kind `{kind}` on a cluster of which there is no export"),
        })
    }

    fn implied(&self) -> &BTreeSet<Text> {
        self.implied.get_or_init(|| {
            let mut names = BTreeSet::new();
            let shelves = self.shelves.values().flat_map(FxHashMap::values);
            for key in shelves.flat_map(Shelf::keys) {
                names.extend(key.split('/').next().filter(|name| !name.is_empty()));
            }
            names.retain(|name| matches!(self.held(NAMESPACE, "", name), Ok(None)));
            names.into_iter().map(Text::from).collect()
        })
    }

    /// Fails unless it holds all objects of a covered kind in a namespace, or else in all.
    fn check_gathered(&self, kind: ObjectKind, namespace: &str) -> Result<(), Miss> {
        let gathered = &self.coverage.gathered;
        if !gathered.is_recognized() || self.coverage.names(kind.group(), kind.kind) {
            return Ok(());
        }
        let export = self.name.unwrap_or_default();
        if namespace.is_empty() {
            if is_namespace(kind) || self.is_namespaced(kind)? {
                let why = format!("{export} was gathered from only some namespaces");
                return Err(Miss::Undetermined(why));
            }
            return Ok(());
        }
        let holds_any = |shelf| within(shelf, namespace).next().is_some();
        if gathered.has(kind.kind, namespace) || self.shelf(kind).is_some_and(holds_any) {
            return Ok(());
        }
        // The namespace's name may have come from a Secret.
        Err(Miss::Undetermined(format!(
            "{export} did not gather the kind `{}` in that namespace",
            kind.kind
        )))
    }

    fn states_namespaces(&self) -> bool {
        self.coverage.names("", NAMESPACE.kind)
    }

    fn lacks_namespace(&self) -> Miss {
        let export = self.name.unwrap_or_default();
        Miss::Undetermined(format!(
            "{export} has objects in a namespace, but not its Namespace"
        ))
    }

    fn check_served(&self, kind: ObjectKind) -> Result<(), Miss> {
        let version = split_api_version(kind.api_version).1;
        let listed = self.coverage.listed(kind.group(), kind.kind);
        match listed.and_then(|listed| listed.versions.as_ref()) {
            Some(versions) if !versions.iter().any(|served| served == version) => {
                Err(Miss::NotServed)
            }
            _ => Ok(()),
        }
    }

    /// The object if it is here, whether or not its kind is covered.
    pub(super) fn held(
        &self,
        kind: ObjectKind,
        namespace: &str,
        name: &str,
    ) -> Result<Option<&Stored>, Miss> {
        let found = self
            .shelf(kind)
            .and_then(|shelf| shelf.get(&key(namespace, name)));
        found.map(|stored| in_version(stored, kind)).transpose()
    }

    /// The same for the objects of a namespace, with their keys.
    pub(super) fn all_held(
        &self,
        kind: ObjectKind,
        namespace: &str,
    ) -> Result<Vec<(&Text, &Stored)>, Miss> {
        let shelves = self.shelf(kind).into_iter();
        shelves
            .flat_map(|shelf| within(shelf, namespace))
            .map(|(key, stored)| Ok((key, in_version(stored, kind)?)))
            .collect()
    }
}

impl Lookup for Export {
    fn cluster_name(&self) -> Option<&str> {
        self.cluster.as_deref()
    }

    fn definition(&self, kind: ObjectKind) -> Option<Definition<'_>> {
        let mut all = self.definitions.get(kind.kind)?.iter().map(Definition);
        all.rfind(|it| it.group_and_kind().0 == kind.group())
    }

    fn is_absent(&self) -> bool {
        self.name.is_none()
    }

    fn is_namespaced(&self, kind: ObjectKind) -> Result<bool, Miss> {
        self.check_served(kind)?;
        if let Some(is_namespaced) = self.coverage.is_namespaced(kind.group(), kind.kind) {
            return Ok(is_namespaced);
        }
        match self.shelf(kind).and_then(|shelf| shelf.values().next()) {
            Some(stored) => Ok(!stored[0].object.namespace().is_empty()),
            None if self.covers(kind) => Ok(true),
            None => Err(self.not_covered(kind)),
        }
    }

    fn get(&self, kind: ObjectKind, namespace: &str, name: &str) -> Result<Option<&Stored>, Miss> {
        self.check_served(kind)?;
        match self.held(kind, namespace, name)? {
            Some(stored) => self.check_whole(stored).map(|()| Some(stored)),
            None if is_namespace(kind) && self.covers(kind) && self.implied().contains(name) => {
                Err(self.lacks_namespace())
            }
            None => self.check_covered(kind, namespace, name).map(|()| None),
        }
    }

    fn list_with(
        &self,
        kind: ObjectKind,
        namespace: &str,
        wanted: Wanted,
    ) -> Result<Vec<&Stored>, Miss> {
        self.check_served(kind)?;
        match wanted {
            Wanted::Matching(selector) if self.part_of(kind).is_some() => {
                self.check_covered(kind, namespace, &Extent::name_for(selector))?;
            }
            Wanted::All | Wanted::Matching(_) => self.check_covered(kind, namespace, "")?,
            Wanted::Any => {}
        }
        let all = Vec::from_iter(self.all_held(kind, namespace)?.into_iter().map(|it| it.1));
        if is_namespace(kind)
            && self.covers(kind)
            && !self.states_namespaces()
            && !self.implied().is_empty()
        {
            return Err(self.lacks_namespace());
        }
        all.iter().try_for_each(|it| self.check_whole(it))?;
        Ok(all)
    }
}

impl ClusterView for Export {
    fn known_namespaces(&self) -> Result<KnownNamespaces, Miss> {
        self.check_served(NAMESPACE)?;
        if !self.covers(NAMESPACE) && self.part_of(NAMESPACE).is_none_or(Extent::is_empty) {
            return Err(self.not_covered(NAMESPACE));
        }
        let mut by_name = BTreeMap::new();
        for name in self.implied() {
            // An export that says it has every Namespace leaves no labels to be discovered.
            let bare = || map! { "metadata" => map! { "name" => name } };
            by_name.insert(name.clone(), self.states_namespaces().then(bare));
        }
        for (_, Stored { object, .. }) in self.all_held(NAMESPACE, "")? {
            by_name.insert(object.name().into(), Some(object.clone()));
        }
        let doubt = match self.check_covered(NAMESPACE, "", "") {
            Err(Miss::Undetermined(why)) => Some(why),
            _ => None,
        };
        Ok(KnownNamespaces { by_name, doubt })
    }
}

fn is_namespace(kind: ObjectKind) -> bool {
    kind.kind == NAMESPACE.kind && kind.group().is_empty()
}

/// What is filed under a namespace. An empty one stands for all.
pub(super) fn within<'a, T>(
    by_key: &'a BTreeMap<Text, T>,
    namespace: &str,
) -> impl Iterator<Item = (&'a Text, &'a T)> + use<'a, T> {
    let prefix = if namespace.is_empty() {
        Text::default()
    } else {
        key(namespace, "")
    };
    let from = by_key.range(prefix.clone()..);
    from.take_while(move |(key, _)| key.starts_with(prefix.as_str()))
}

pub(super) fn key(namespace: &str, name: &str) -> Text {
    format_compact!("{namespace}/{name}")
}

/// Only an API server can convert an object to another version.
pub(super) fn in_version<'a>(versions: &'a [Stored], kind: ObjectKind) -> Result<&'a Stored, Miss> {
    if let Some(stored) = versions
        .iter()
        .rfind(|each| each.object.api_version() == kind.api_version)
    {
        return Ok(stored);
    }
    let held = versions[0].object.api_version();
    let (kind, wanted) = (kind.kind, kind.api_version);
    Err(Miss::Undetermined(format!(
        "a `{kind}` is read as `{wanted}`, but is known as `{held}`"
    )))
}

/// An object as a lookup gives it, with its secrets marked.
fn as_served(object: &Node) -> Node {
    let mut object = secret::recognize_elided(object.clone());
    if object.is_a("", "Secret") && object["stringData"].is_map() {
        let mut data = object["data"].clone();
        for entry in object["stringData"].entries() {
            data = data.with(&entry.key, BASE64_STANDARD.encode(entry.value.text()));
        }
        object = object.without("stringData").with("data", data);
    }
    secret::mark(&object)
}
