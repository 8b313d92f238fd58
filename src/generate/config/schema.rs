//! The schema of the document, made from the types in `raw`.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

use super::raw::PolicyGenerator;

/// A JSON Schema for editors. It allows what people write, such as `4.10` for text and `yes` for a
/// Boolean.
pub fn json_schema() -> Value {
    let mut schema = generate(SchemaSettings::draft07(), allow_empty_fields);
    schema["required"] = json!(["apiVersion", "kind", "policyDefaults", "policies"]);
    schema
}

/// [`json_schema`] in the structural form that a CRD uses, where a field has one type or none.
pub fn openapi_schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.meta_schema = None);
    generate(settings, make_structural)
}

/// Any field may be left empty, but schemars knows only that it may be left out.
fn allow_empty_fields(schema: &mut Schema) {
    let Some(Value::Object(fields)) = schema.get_mut("properties") else {
        return;
    };
    for field in fields.values_mut() {
        let mut types = match &field["type"] {
            Value::Array(types) => types.clone(),
            only => vec![only.clone()],
        };
        types.push("null".into());
        field["type"] = types.into();
        if let Some(Value::Array(words)) = field.get_mut("enum") {
            words.extend([json!(""), Value::Null]);
        }
    }
}

fn make_structural(schema: &mut Schema) {
    const PRESERVE_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
    if let Some(&Value::Bool(takes_any_field)) = schema.get("additionalProperties") {
        schema.remove("additionalProperties");
        if takes_any_field {
            schema.insert(PRESERVE_UNKNOWN.into(), true.into());
        }
    }
    let Some(Value::Array(types)) = schema.get("type") else {
        return;
    };
    let usual = types[0].clone();
    if usual == "object" {
        schema.remove("type");
        schema.insert(PRESERVE_UNKNOWN.into(), true.into());
    } else {
        schema.remove("pattern");
        schema.insert("type".into(), usual);
    }
}

fn generate(settings: SchemaSettings, adjust: fn(&mut Schema)) -> Value {
    fn visit(schema: &mut Schema, adjust: fn(&mut Schema)) {
        if schema.as_bool().is_none() {
            transform_subschemas(&mut |inner: &mut Schema| visit(inner, adjust), schema);
            schema.remove("default");
            adjust(schema);
        }
    }
    let settings = settings.with(|settings| settings.inline_subschemas = true);
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<PolicyGenerator>();
    visit(&mut schema, adjust);
    schema.to_value()
}
