//! Which lists merge, and by which keys.

use rustc_hash::FxHashMap;

use super::builtin::{KINDS, TYPES};
use super::field::MergeField;
use crate::api::kube::object::split_api_version;
use crate::diagnostic::{Code, Result, Span};
use crate::yaml::{Entry, Node, Text};

/// The merge keys that a user supplies: an OpenAPI document, or CustomResourceDefinitions.
#[derive(Default)]
pub struct CustomSchema {
    definitions: FxHashMap<Text, Node>,
    /// By group, version and kind.
    kinds: FxHashMap<[Text; 3], Node>,
    /// A CRD has no patch strategies, so its list types stand in for them.
    merges_by_list_type: bool,
}

impl CustomSchema {
    /// Reads the documents of a schema file.
    pub fn read(documents: &[Node]) -> Result<Self> {
        let mut schema = Self::default();
        for document in documents {
            if document.object_kind() == "CustomResourceDefinition" {
                schema.add_crd(&document["spec"]);
            }
            schema.add_definitions(&document["definitions"]);
            schema.add_definitions(&document["components"]["schemas"]);
        }
        let has_definitions = |document: &Node| document["definitions"].is_map();
        if schema.kinds.is_empty() && !documents.iter().any(has_definitions) {
            let error = Code::InvalidPatch.at(Span::NONE, "this file describes no kind");
            return Err(error.help(
                "name a CustomResourceDefinition, or an OpenAPI document with `definitions`",
            ));
        }
        Ok(schema)
    }

    fn add_definitions(&mut self, definitions: &Node) {
        for Entry { key, value, .. } in definitions.entries() {
            self.definitions.insert(key.clone(), value.clone());
            for kind in value["x-kubernetes-group-version-kind"].items() {
                let key = ["group", "version", "kind"].map(|field| kind[field].text().into());
                self.kinds.insert(key, value.clone());
            }
        }
    }

    fn add_crd(&mut self, spec: &Node) {
        self.merges_by_list_type = true;
        for version in spec["versions"].items() {
            let key = [&spec["group"], &version["name"], &spec["names"]["kind"]]
                .map(|part| part.text().into());
            self.kinds
                .insert(key, version["schema"]["openAPIV3Schema"].clone());
        }
    }

    /// Whether a patch merges into the list that has this schema.
    fn merges(&self, list: &Node) -> bool {
        let strategies = list["x-kubernetes-patch-strategy"].text();
        if strategies.split(',').any(|strategy| strategy == "merge") {
            return true;
        }
        self.merges_by_list_type && matches!(list["x-kubernetes-list-type"].text(), "map" | "set")
    }

    /// Follows `$ref`s; a chain that never ends describes nothing.
    fn dereference<'a>(&'a self, mut node: &'a Node) -> Option<&'a Node> {
        for _ in 0..16 {
            match node["$ref"].text().rsplit_once('/') {
                Some((_, name)) => node = self.definitions.get(name)?,
                None => return node.non_null(),
            }
        }
        None
    }
}

/// A position in the built-in schema and in the user's, moved in step with the merge.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    schema: Option<&'a CustomSchema>,
    custom: Option<&'a Node>,
    builtin: Option<&'static MergeField>,
}

impl<'a> Cursor<'a> {
    pub fn new(schema: Option<&'a CustomSchema>) -> Self {
        Self {
            schema,
            custom: None,
            builtin: None,
        }
    }

    /// Where no schema applies yet, a mapping with a known `apiVersion` and `kind` brings its own,
    /// at any depth.
    pub fn or_of_object(self, object: Option<&Node>) -> Self {
        if self.custom.is_some() || self.builtin.is_some() {
            return self;
        }
        let Some(object) = object else {
            return self;
        };
        let (api_version, kind) = (object.api_version(), object.object_kind());
        if api_version.is_empty() {
            return self;
        }
        let (group, version) = split_api_version(api_version);
        let custom = self
            .schema
            .and_then(|schema| schema.kinds.get(&[group, version, kind].map(Text::from)));
        let known = KINDS.binary_search_by_key(&(api_version, kind), |(api_version, kind)| {
            (api_version, kind.name)
        });
        Self {
            custom,
            builtin: known.ok().map(|index| &KINDS[index].1),
            ..self
        }
    }

    /// Whether the user's schema describes this position.
    pub fn is_custom(self) -> bool {
        self.custom.is_some()
    }

    pub fn field(self, name: &str) -> Self {
        let custom = self.custom.and_then(|node| {
            let own = node["properties"].get(name);
            self.schema?
                .dereference(own.unwrap_or(&node["additionalProperties"]))
        });
        let builtin = self
            .builtin
            .and_then(|parent| TYPES[parent.of].iter().find(|field| field.name == name));
        Self {
            custom,
            builtin,
            ..self
        }
    }

    pub fn item(self) -> Self {
        let custom = self
            .custom
            .and_then(|list| self.schema?.dereference(&list["items"]));
        Self { custom, ..self }
    }

    /// The merge keys of the list here, or `None` if a patch replaces it.
    pub fn merge_keys(self) -> Option<Vec<&'a str>> {
        if let (Some(schema), Some(list)) = (self.schema, self.custom)
            && schema.merges(list)
        {
            let keys = list["x-kubernetes-list-map-keys"].items();
            if !keys.is_empty() {
                return Some(keys.iter().map(Node::text).collect());
            }
            let key = list.get("x-kubernetes-patch-merge-key");
            return Some(Vec::from_iter(key.map(Node::text)));
        }
        Some(self.builtin?.keys?.to_vec())
    }
}
