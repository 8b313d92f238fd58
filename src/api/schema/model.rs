//! One level of a schema.

use crate::yaml::{Entry, Node};

const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_TEXT: &str = "x-kubernetes-int-or-string";

#[derive(Clone, Copy)]
pub struct Schema<'a>(pub &'a Node);

impl<'a> Schema<'a> {
    /// Empty if any type will do.
    pub fn type_name(self) -> &'a str {
        match self.0.get("type") {
            Some(name) => name.text(),
            None if self.is_set(INT_OR_TEXT) => "int-or-text",
            None => "",
        }
    }

    pub fn format(self) -> &'a str {
        self.0["format"].text()
    }

    pub fn fields(self) -> &'a [Entry] {
        self.0["properties"].entries()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.0["properties"].get(name).map(Self)
    }

    pub fn items(self) -> Self {
        Self(&self.0["items"])
    }

    /// The schema of the values, if the keys are free.
    pub fn values(self) -> Option<Self> {
        self.0
            .get("additionalProperties")
            .filter(|it| it.is_map())
            .map(Self)
    }

    /// The fields without which the server refuses it, as they have no default.
    pub fn required(self) -> impl Iterator<Item = &'a str> {
        let names = self.0["required"].items().iter().map(Node::text);
        names.filter(move |name| self.field(name).is_none_or(|it| it.default().is_none()))
    }

    pub fn default(self) -> Option<&'a Node> {
        self.0["default"].non_null()
    }

    /// Empty if any value will do.
    pub fn words(self) -> &'a [Node] {
        self.0["enum"].items()
    }

    pub fn is_nullable(self) -> bool {
        self.is_set("nullable")
    }

    /// Whether the server takes a key that is not among its fields.
    pub fn takes_unknown(self, key: &str) -> bool {
        self.is_set(KEEPS_UNKNOWN)
            || self.is_set("additionalProperties")
            || (self.is_embedded_object() && is_standard(key))
    }

    pub fn is_embedded_object(self) -> bool {
        self.is_set("x-kubernetes-embedded-resource")
    }

    pub(super) fn is_set(self, flag: &str) -> bool {
        self.0[flag].text() == "true"
    }
}

/// Whether every object has this field, whatever its schema says.
pub(super) fn is_standard(key: &str) -> bool {
    matches!(key, "apiVersion" | "kind" | "metadata")
}

/// Making the schemas that no CRD gives.
pub mod build {
    use super::{INT_OR_TEXT, KEEPS_UNKNOWN};
    use crate::map;
    use crate::yaml::{Entry, Node};

    pub struct Field {
        pub name: &'static str,
        pub is_required: bool,
        pub schema: Node,
    }

    pub fn of_type(name: &str) -> Node {
        match name {
            "int-or-text" => map! { INT_OR_TEXT => true },
            name => map! { "type" => name },
        }
    }

    pub fn formatted(format: &str) -> Node {
        of_type("string").with("format", format)
    }

    pub fn word<'a>(words: impl IntoIterator<Item = &'a str>) -> Node {
        of_type("string").with("enum", Node::list(words))
    }

    pub fn list(items: Node) -> Node {
        of_type("array").with("items", items)
    }

    pub fn map_of(values: Node) -> Node {
        of_type("object").with("additionalProperties", values)
    }

    pub fn fields(fields: impl IntoIterator<Item = Field>) -> Node {
        let (mut properties, mut required) = (Vec::new(), Vec::new());
        for field in fields {
            required.extend(field.is_required.then_some(field.name));
            properties.push(Entry::new(field.name, field.schema));
        }
        map! {
            "type" => "object",
            "properties" => Node::map(properties),
            "required" => Node::list(required),
        }
    }

    /// The same mapping, which may have any other fields too.
    pub fn open(mapping: Node) -> Node {
        mapping.with(KEEPS_UNKNOWN, true)
    }
}
