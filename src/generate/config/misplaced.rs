//! Advice for a field that exists, but not where it was written.

use std::sync::LazyLock;

use serde_json::Value;

use super::schema::json_schema;
use crate::diagnostic::or_list;

/// Every field of the document, as the keys that lead to it.
static FIELDS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let mut fields = Vec::new();
    collect(&json_schema(), &[], &mut fields);
    fields
});

fn collect(schema: &Value, path: &[String], fields: &mut Vec<Vec<String>>) {
    let mapping = schema.get("items").unwrap_or(schema);
    for (name, inner) in mapping["properties"].as_object().into_iter().flatten() {
        let path = [path, std::slice::from_ref(name)].concat();
        collect(inner, &path, fields);
        fields.push(path);
    }
}

/// Where `field` belongs, if it stands in a mapping whose own fields are `siblings`.
pub(super) fn advise_move(siblings: &[&str], field: &str) -> Option<String> {
    let mut holders: Vec<&str> = Vec::new();
    for path in FIELDS.iter() {
        match &path[..] {
            [only] if only.eq_ignore_ascii_case(field) => {
                return Some("it belongs at the top level".into());
            }
            [.., holder, last]
                if last.eq_ignore_ascii_case(field) && !holders.contains(&holder.as_str()) =>
            {
                holders.push(holder);
            }
            _ => {}
        }
    }
    // A holder that can stand right here needs only one more level of indentation. A set's
    // `policies` is a list of names, so it does not count as one.
    let is_policy_field = holders.contains(&"policyDefaults") || holders.contains(&"policies");
    if !is_policy_field && holders.iter().any(|holder| siblings.contains(holder)) {
        holders.retain(|holder| siblings.contains(holder));
    }
    // `enforcementPlacement` has the same fields as `placement`, and is far rarer.
    if holders.contains(&"placement") {
        holders.retain(|holder| *holder != "enforcementPlacement");
    }
    if holders.is_empty() || holders.len() > 3 {
        return None;
    }
    Some(format!("it belongs under {}", or_list(&holders)))
}
