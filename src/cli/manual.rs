//! What the docs say of each code, and the schemas of each field.

use serde_json::Value;

use crate::diagnostic::Code;
use crate::generate::config::schema::json_schema;
use crate::project::settings_schema;

const DIAGNOSTICS: &str = include_str!("../diagnostic/codes.md");

/// Its row in `codes.md`, with each link reduced to its words.
pub fn cause_of(code: Code) -> String {
    let start = format!("| `{}` | ", code.name());
    let row = DIAGNOSTICS
        .lines()
        .find_map(|line| line.strip_prefix(&start));
    let mut rest = row.unwrap_or_default().trim_end_matches([' ', '|']);
    let mut text = String::new();
    while let Some((before, link)) = rest.split_once("](") {
        let (plain, words) = before.rsplit_once('[').unwrap_or(("", before));
        text.extend([plain, words]);
        rest = link.split_once(')').map_or("", |(_, after)| after);
    }
    text + rest
}

/// A field of a generator or of the settings file.
pub struct Field {
    /// The keys that lead to it, joined by dots. The items of a list add nothing.
    pub path: String,
    pub schema: Value,
}

pub fn fields() -> Vec<Field> {
    let mut fields = Vec::new();
    for schema in [json_schema(), settings_schema()] {
        add_fields("", &schema, &mut fields);
    }
    fields
}

fn add_fields(prefix: &str, schema: &Value, fields: &mut Vec<Field>) {
    for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
        let path = format!("{prefix}{name}");
        fields.push(Field {
            path: path.clone(),
            schema: inner.clone(),
        });
        add_fields(&format!("{path}."), inner, fields);
    }
    let alternatives = schema["anyOf"].as_array().into_iter().flatten();
    for inner in schema.get("items").into_iter().chain(alternatives) {
        add_fields(prefix, inner, fields);
    }
}
