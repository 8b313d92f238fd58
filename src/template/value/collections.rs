//! Strings, lists and maps. They are shared, and count the memory that they hold and the work that
//! is done on them.

use std::borrow::Borrow;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::mem;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use super::{Data, Type, Value, Why};
use crate::template::limits::{hold, next_serial, release};
use crate::template::lookup::DataIndex;
use crate::template::steps;
use crate::yaml::Node;

/// Roughly what an allocation, an item or an entry takes beside its content.
const OVERHEAD: usize = 48;
/// A map takes a whole node of its tree, however few entries it has.
const MAP_OVERHEAD: usize = 16 * OVERHEAD;

const FIELDS: [&str; 6] = [
    "ManagedClusterName",
    "ManagedClusterLabels",
    "PolicyMetadata",
    "Object",
    "ObjectNamespace",
    "ObjectName",
];

/// A Go string, which need not be UTF-8.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(Rc<[u8]>);

impl Bytes {
    /// `==`, counted as work.
    pub(super) fn is_same_as(&self, other: &Bytes) -> bool {
        // Comparing is several times as quick as copying.
        steps::count_bytes(self.len().min(other.len()) / 4);
        self == other
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        hold(bytes.len() + OVERHEAD);
        steps::count_items(2);
        steps::count_bytes(bytes.len());
        Self(bytes.into())
    }
}

impl From<&str> for Bytes {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        if Rc::strong_count(&self.0) == 1 {
            release(self.0.len() + OVERHEAD);
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Borrow<[u8]> for Bytes {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

pub struct List {
    pub of_type: Type,
    items: Vec<Value>,
    /// What replaces the items once `sortAlpha` has had them, the one change that a list can
    /// undergo.
    pub sorted: OnceCell<Vec<Value>>,
    pub is_nil: bool,
}

impl List {
    pub(super) fn new(of_type: Type, items: Vec<Value>, is_nil: bool) -> Self {
        hold((items.len() + 1) * OVERHEAD);
        steps::count_items(4 + items.len());
        Self {
            of_type,
            items,
            sorted: OnceCell::new(),
            is_nil,
        }
    }

    pub fn items(&self) -> &[Value] {
        self.sorted.get().unwrap_or(&self.items)
    }

    fn take_all(&mut self) -> Vec<Value> {
        release(self.items.len() * OVERHEAD);
        mem::take(&mut self.items)
    }
}

/// Entries that are not values yet, and what turns one into a value.
type Unconverted = (Arc<DataIndex>, Box<dyn Fn(&str, &Node) -> Value>);

/// A map, which `set` and `merge` change for everyone who holds it.
pub struct Map {
    pub of_type: Type,
    pub is_nil: bool,
    /// Rises with each new map, to tell those that are older than an unknown branch.
    pub serial: u64,
    pub has_secret_key: Cell<bool>,
    entries: RefCell<BTreeMap<Bytes, Value>>,
    /// This stands for `entries` until the map is changed, or read as a whole.
    pub(super) unconverted: RefCell<Option<Unconverted>>,
    /// Set once it may have been changed in a way that is not known.
    doubt: RefCell<Option<Why>>,
    /// `None` unless it is watched and has been read only by key.
    keys_read: RefCell<Option<Vec<Bytes>>>,
}

impl Map {
    pub(super) fn new(of_type: Type, is_nil: bool) -> Self {
        hold(MAP_OVERHEAD);
        steps::count_steps(1);
        Self {
            of_type,
            is_nil,
            serial: next_serial(),
            has_secret_key: Cell::new(false),
            entries: RefCell::default(),
            unconverted: RefCell::default(),
            doubt: RefCell::default(),
            keys_read: RefCell::default(),
        }
    }

    pub fn get(&self, key: &[u8]) -> Option<Value> {
        count_search(key);
        if let Some(keys) = &mut *self.keys_read.borrow_mut()
            && !keys.iter().any(|read| **read == *key)
        {
            keys.push(key.into());
        }
        // Many keys count as reading all, to keep the search above quick. No label has so
        // long a key, and it would be kept with the result.
        self.keys_read
            .borrow_mut()
            .take_if(|keys| keys.len() > 64 || key.len() > 1024);
        if let Some((index, convert)) = &*self.unconverted.borrow() {
            let key = str::from_utf8(key).ok()?;
            return Some(convert(key, index.by_key.get(key)?));
        }
        self.entries.borrow().get(key).cloned()
    }

    fn convert_all(&self) {
        if let Some((index, convert)) = self.unconverted.take() {
            for (key, value) in &index.by_key {
                self.insert(key.as_str().into(), convert(key, value));
            }
        }
    }

    pub fn len(&self) -> usize {
        self.keys_read.take();
        match &*self.unconverted.borrow() {
            Some((index, _)) => index.by_key.len(),
            None => self.entries.borrow().len(),
        }
    }

    /// In the order of the keys' bytes; for a context, in that of the controllers' structs.
    pub fn entries(&self) -> Vec<(Bytes, Value)> {
        self.convert_all();
        let mut entries = Vec::with_capacity(self.len());
        for (key, value) in self.entries.borrow().iter() {
            entries.push((key.clone(), value.clone()));
        }
        steps::count_items(2 * entries.len());
        if self.of_type == Type::Context {
            entries
                .sort_by_key(|(key, _)| FIELDS.iter().position(|field| field.as_bytes() == &**key));
        }
        entries
    }

    pub(super) fn has_same_entries(&self, other: &Map) -> bool {
        self.convert_all();
        other.convert_all();
        let (own, others) = (self.entries.borrow(), other.entries.borrow());
        self.len() == other.len()
            && std::iter::zip(&*own, &*others)
                .all(|(a, b)| a.0.is_same_as(b.0) && a.1.is_deeply_equal(b.1))
    }

    pub fn insert(&self, key: Bytes, value: Value) {
        self.convert_all();
        count_search(&key);
        let replaced = self.entries.borrow_mut().insert(key, value.stored());
        if replaced.is_none() {
            hold(2 * OVERHEAD);
        }
    }

    pub fn remove(&self, key: &[u8]) {
        self.convert_all();
        count_search(key);
        let removed = self.entries.borrow_mut().remove(key);
        if removed.is_some() {
            release(2 * OVERHEAD);
        }
    }

    pub fn take_all(&self) -> Vec<Value> {
        self.unconverted.take();
        let entries = self.entries.take();
        release(entries.len() * 2 * OVERHEAD);
        entries.into_values().collect()
    }

    pub fn doubt(&self) -> Option<Why> {
        self.doubt.borrow().clone()
    }

    /// Makes the map unknown, and returns whether it was known until now.
    pub fn spoil(&self, why: &Why) -> bool {
        self.doubt.replace(Some(why.clone())).is_none()
    }

    pub(super) fn watch(&self) {
        self.keys_read.replace(Some(Vec::new()));
    }

    pub(super) fn keys_read(&self) -> Option<Vec<String>> {
        let keys = self.keys_read.borrow();
        let keys = keys.as_ref()?.iter();
        Some(
            keys.map(|key| String::from_utf8_lossy(key).into())
                .collect(),
        )
    }
}

fn count_search(key: &[u8]) {
    steps::count_items(4);
    steps::count_bytes(key.len());
}

impl Drop for List {
    fn drop(&mut self) {
        release(OVERHEAD);
        drop_flat(self.take_all());
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        release(MAP_OVERHEAD);
        drop_flat(self.take_all());
    }
}

/// A loop can nest values so deeply that dropping them recursively would overflow the stack.
fn drop_flat(mut pending: Vec<Value>) {
    while let Some(value) = pending.pop() {
        match value.data {
            Data::List(list) => {
                if let Some(mut list) = Rc::into_inner(list) {
                    pending.extend(list.take_all());
                }
            }
            Data::Map(map) => {
                if let Some(map) = Rc::into_inner(map) {
                    pending.extend(map.take_all());
                }
            }
            _ => {}
        }
    }
}
