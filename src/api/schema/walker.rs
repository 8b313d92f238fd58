//! Holding an object against a schema, as an API server with strict validation does.

use super::model::{Schema, is_standard};
use super::{collections, scalars};
use crate::diagnostic::{Code, Diagnostic, Span, or_list};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Rules {
    /// Whether the schema is the server's own. If not, a later release may have more fields and words,
    /// so only those that look like mistakes are reported.
    pub is_exact: bool,
    pub required: Required,
    /// Whether something fills in this key or value before the server sees it.
    pub is_filled_later: fn(&str) -> bool,
    /// Whether a controller decodes it into a Go type, and no server sees it as it is. A field's name
    /// may then be in any letter case, and an amount may be a fraction.
    pub is_decoded_by_go: bool,
    /// Whether the controller only compares it with other objects. `140` then matches `"140"`, and a
    /// zero value matches a field that is absent.
    pub is_only_compared: bool,
}

/// Where a required field must be present.
#[derive(Clone, Copy, PartialEq)]
pub enum Required {
    Nowhere,
    BelowTop,
    Everywhere,
}

impl Rules {
    pub const EXACT: Self = Self {
        is_exact: true,
        required: Required::Everywhere,
        is_filled_later: |_| false,
        is_decoded_by_go: false,
        is_only_compared: false,
    };
}

/// What is wrong with a mapping, each as an error whose message is the rest of a sentence about it.
/// An object's `apiVersion`, `kind` and `metadata` are not examined.
pub fn problems(mapping: &Node, schema: Schema, rules: Rules) -> Vec<Diagnostic> {
    let mut walker = Walker {
        rules,
        root: schema,
        path: Vec::new(),
        is_at_free_key: false,
        found: Vec::new(),
    };
    walker.fields(mapping, mapping.span, schema);
    walker.found
}

pub(super) struct Walker<'a> {
    pub rules: Rules,
    pub root: Schema<'a>,
    /// The keys that lead to the value in hand.
    pub path: Vec<&'a str>,
    /// Whether the last of them is the user's own, as that of a label is.
    is_at_free_key: bool,
    pub found: Vec<Diagnostic>,
}

impl<'a> Walker<'a> {
    /// What to call the value in hand.
    pub fn name(&self) -> String {
        match self.path[..] {
            [.., parent, key] if self.is_at_free_key => format!("`{key}` of `{parent}`"),
            [.., key] => format!("`{key}`"),
            [] => "it".into(),
        }
    }

    /// A server does not store the status that it is sent.
    pub fn is_in_status(&self) -> bool {
        self.path.first() == Some(&"status")
    }

    /// `place` is where to report what the value lacks.
    fn value(&mut self, node: &'a Node, place: Span, schema: Schema<'a>) {
        if (self.rules.is_filled_later)(node.text()) {
            return;
        }
        if let Some(problem) = scalars::problem(self, node, schema) {
            return self.found.push(problem.or_at(place));
        }
        if !self.is_in_status() {
            self.found
                .extend(collections::problem(self, node, place, schema));
        }
        if node.is_list() {
            self.items(node.items(), place, schema.items());
        } else if node.is_map() && schema.type_name() == "object" {
            self.fields(node, place, schema);
        }
    }

    fn items(&mut self, items: &'a [Node], place: Span, schema: Schema<'a>) {
        for (position, item) in items.iter().enumerate() {
            if item.is_null() && (!self.rules.is_exact || schema.is_nullable()) {
                continue;
            }
            let earlier = position
                .checked_sub(1)
                .filter(|_| !self.is_in_status())
                .map(|it| &items[it]);
            match earlier.and_then(|earlier| split_off(earlier, item, schema)) {
                Some(field) => {
                    let message = format!("this item of {} has no `{field}`", self.name());
                    let help = "if it belongs to the item before it, remove its `-`";
                    let error = Code::MissingField.at(item.span.or(place), message);
                    self.found.push(error.help(help));
                }
                None => self.value(item, item.span.or(place), schema),
            }
        }
    }

    fn fields(&mut self, mapping: &'a Node, place: Span, schema: Schema<'a>) {
        let is_top = self.path.is_empty();
        let mut missing = Vec::new();
        let needs_required = match self.rules.required {
            Required::Nowhere => false,
            Required::BelowTop => !is_top,
            Required::Everywhere => true,
        };
        if needs_required && !self.is_in_status() {
            // The server drops a null, so it counts as absent.
            let is_absent = |name: &&str| match mapping.get(name) {
                Some(value) => {
                    value.is_null() && !schema.field(name).is_some_and(Schema::is_nullable)
                }
                None => !(is_top && (is_standard(name) || *name == "status")),
            };
            missing.extend(schema.required().filter(is_absent));
        }
        let mut unknown = Vec::new();
        for entry in mapping.entries() {
            if (self.rules.is_filled_later)(&entry.key) {
                missing.clear();
            } else if is_top && is_standard(&entry.key) && !self.rules.is_decoded_by_go {
                continue;
            } else if let Some(inner) = self.field(schema, &entry.key) {
                if !entry.value.is_null() {
                    self.path.push(&entry.key);
                    let outer =
                        std::mem::replace(&mut self.is_at_free_key, schema.values().is_some());
                    self.value(&entry.value, entry.key_span.or(place), inner);
                    self.is_at_free_key = outer;
                    self.path.pop();
                }
            } else if !(schema.takes_unknown(&entry.key)
                || (self.rules.is_only_compared && is_zero(&entry.value)))
            {
                unknown.push(entry);
            }
        }
        if !unknown.is_empty() {
            // A misspelt field is one mistake, not also a missing one.
            let meant = self.unknown_fields(&unknown, place, schema);
            missing.retain(|name| !meant.contains(name));
        }
        if !missing.is_empty() {
            let message = format!("{} has no {}", self.name(), or_list(&missing));
            let error = Code::MissingField.at(place, message);
            self.found
                .push(error.help(advice_for_missing(&missing, schema)));
        }
    }

    fn field(&self, schema: Schema<'a>, key: &str) -> Option<Schema<'a>> {
        if self.rules.is_decoded_by_go {
            let found = schema.0["properties"].entry_in_any_case(key);
            return found.map(|it| Schema(&it.value)).or(schema.values());
        }
        // The `metadata` of an embedded object is that of any object, whatever the schema lists.
        let is_embedded = key == "metadata" && schema.is_embedded_object();
        let own = schema.field(key).filter(|_| !is_embedded);
        own.or_else(|| schema.values())
    }
}

fn is_zero(value: &Node) -> bool {
    value.is_empty() || matches!(&*value.canonical(), "0" | "false")
}

/// The required field that an item lacks, if that is all that the one before it has.
fn split_off<'a>(earlier: &Node, item: &Node, schema: Schema<'a>) -> Option<&'a str> {
    let [only] = earlier.entries() else {
        return None;
    };
    let lacks_it = !item.entries().is_empty() && item.get(&only.key).is_none();
    schema.required().find(|name| lacks_it && only.key == *name)
}

fn advice_for_missing(missing: &[&str], schema: Schema) -> String {
    let mut parts = Vec::new();
    for name in missing {
        parts.push(match schema.field(name) {
            Some(field) if field.type_name() == "boolean" => format!("`{name}: false`"),
            Some(field) if !field.words().is_empty() => {
                format!("`{name}`, as {}", or_list(&scalars::usual_spellings(field)))
            }
            _ => format!("`{name}`"),
        });
    }
    format!("add {}", parts.join("; and "))
}
